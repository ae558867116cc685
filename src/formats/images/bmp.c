/* BMP files. They are written by stb_image_write, but read here: stb_image loses the end of an OS/2
 * palette, misplaces the masks of some headers, and reads zeros past the end of a file. */
#include <stdlib.h>
#include <string.h>

#include "formats/images/pixels.h"

/* The header defines functions for the formats that are not used. */
#pragma GCC diagnostic ignored "-Wunused-function"
#define STB_IMAGE_WRITE_IMPLEMENTATION
#define STB_IMAGE_WRITE_STATIC
#define STBI_WRITE_NO_STDIO
#include <stb_image_write.h>

/* Offsets in a file with a Windows header, and the lengths of headers from HEADER_AT. */
enum { START_AT = 10, HEADER_AT = 14, WIDTH_AT = 18, COMPRESSION_AT = 30 };
enum { MASKS_AT = 54, MASKS_END = 70, OS2_HEADER = 12, V3_HEADER = 56, OS2_V2_HEADER = 64 };
enum { PLAIN = 0, BIT_FIELDS = 3, ALPHA_BIT_FIELDS = 6 };

typedef struct {
    uint32_t start, length, bits, compression, masks[4]; /* red, green, blue and alpha */
    int32_t width, height; /* a negative height puts the top row first */
} bmp_header;

static vxc_status read_header(bmp_header *header, const vxc_file *file, vxc_report *report) {
    unsigned char bytes[MASKS_END] = {0};
    VXC_TRY(vxc_file_read(file, bytes, VXC_MIN(file->bytes, sizeof bytes), 0, report));
    if (memcmp(bytes, "BM", 2) != 0)
        return vxc_refuse(report, "%s is not a BMP file; give it the ending of its format",
                          file->path);
    *header = (bmp_header){.start = vxc_little_endian(bytes + START_AT, 4),
                           .length = vxc_little_endian(bytes + HEADER_AT, 4)};
    VXC_TRY(vxc_file_require(file, HEADER_AT, VXC_MAX(header->length, OS2_HEADER), report));
    int side = header->length == OS2_HEADER ? 2 : 4;
    header->width = (int32_t)vxc_little_endian(bytes + WIDTH_AT, side);
    header->height = (int32_t)vxc_little_endian(bytes + WIDTH_AT + side, side);
    uint32_t bits = header->bits = vxc_little_endian(bytes + WIDTH_AT + 2 * side + 2, 2);
    if (header->length < OS2_HEADER || header->start < HEADER_AT + (uint64_t)header->length)
        return vxc_refuse(report, "%s has a damaged BMP header; copy it again", file->path);

    header->compression =
        header->length >= 20 ? vxc_little_endian(bytes + COMPRESSION_AT, 4) : PLAIN;
    bool alpha = header->compression == ALPHA_BIT_FIELDS;
    bool masks = (alpha || header->compression == BIT_FIELDS) && header->length != OS2_V2_HEADER;
    if (header->compression != PLAIN && !(masks && (bits == 16 || bits == 32))) {
        char name[16] = "unknown";
        const char *names = header->length == OS2_V2_HEADER ? "RLE8|RLE4|Huffman|RLE24"
                                                            : "RLE8|RLE4|bit field|JPEG|PNG";
        if (header->compression <= (header->length == OS2_V2_HEADER ? 4u : 5u))
            vxc_list_item(name, sizeof name, names, (int)header->compression - 1);
        return vxc_refuse(report,
                          "%s is a BMP with %s compression; save it uncompressed, or as PNG",
                          file->path, name);
    }
    for (int i = 0; i < 3; i++) /* unless the file has its own */
        header->masks[i] = bits == 16 ? 0x7C00U >> 5 * i : 0xFF0000U >> 8 * i;
    for (int i = 0; masks && i < (alpha || header->length >= V3_HEADER ? 4 : 3); i++) {
        header->masks[i] = vxc_little_endian(bytes + MASKS_AT + 4 * i, 4);
        if (__builtin_popcount(header->masks[i]) > 8)
            return vxc_refuse(report, "%s is a BMP with bit fields wider than 8; save it as PNG",
                              file->path);
    }
    if (bits != 1 && bits != 4 && bits != 8 && bits != 16 && bits != 24 && bits != 32)
        return vxc_refuse(report, "%s is a BMP of %u bits a pixel; save it with 24, or as PNG",
                          file->path, bits);
    return vxc_source_set_shape(&(vxc_source){0}, file->path, 1, llabs(header->height),
                                header->width, report);
}

/* Spreads the bits under a mask over 0 to 255, by repeating them. */
static uint8_t channel(uint32_t pixel, uint32_t mask) {
    int bits = __builtin_popcount(mask);
    uint32_t value = (pixel & mask) << __builtin_clz(mask) >> (32 - bits) << (8 - bits);
    for (; bits < 8; bits *= 2)
        value |= value >> bits;
    return (uint8_t)value;
}

static void decode_row(uint8_t *to, const uint8_t *from, const bmp_header *header,
                       const uint32_t palette[256], int samples) {
    size_t bits = header->bits;
    for (size_t at = 0; at < header->width * bits; at += bits) {
        uint32_t pixel = bits > 8
                             ? vxc_little_endian(from + at / 8, (int)bits / 8)
                             : palette[from[at / 8] >> (8 - bits - at % 8) & ((1U << bits) - 1)];
        for (int i = 0; i < samples; i++)
            *to++ = channel(pixel, header->masks[i]);
    }
}

static vxc_status load_bmp(vxc_stored_array *stored, const vxc_file *file, vxc_report *report) {
    bmp_header header;
    uint32_t palette[256] = {0};
    VXC_TRY(read_header(&header, file, report));
    size_t rows = (size_t)abs(header.height), columns = (size_t)header.width;
    size_t pitch = VXC_DIVIDE_UP(columns * header.bits, 32) * 4;
    VXC_TRY(vxc_file_require(file, header.start, rows * pitch, report));
    if (4 * rows * columns > INT32_MAX)
        return vxc_refuse(report, "%s is a BMP of over 2 GiB; save it as TIFF", file->path);
    if (!header.masks[0] || !header.masks[1] || !header.masks[2])
        return vxc_refuse(report, "%s cannot be read as a BMP (bad masks)", file->path);
    if (header.bits <= 8) {
        /* Entries that the file lacks stay black. */
        unsigned char bytes[4 * 256];
        size_t entry = header.length == OS2_HEADER ? 3 : 4,
               first = HEADER_AT + (size_t)header.length;
        size_t entries = VXC_MIN((header.start - first) / entry, 256);
        if (!entries)
            return vxc_refuse(report, "%s is a BMP that lacks its palette; copy it again",
                              file->path);
        VXC_TRY(vxc_file_read(file, bytes, entries * entry, first, report));
        for (size_t i = 0; i < entries; i++)
            palette[i] = vxc_little_endian(bytes + i * entry, 3);
    }

    int samples = header.masks[3] ? 4 : 3;
    uint8_t *pixels = malloc(rows * columns * samples), *row = malloc(pitch);
    vxc_status status = pixels && row ? VXC_OK : vxc_no_memory(report);
    for (size_t y = 0; status == VXC_OK && y < rows; y++) {
        size_t place = header.height < 0 ? y : rows - 1 - y;
        status = vxc_file_read(file, row, pitch, header.start + place * pitch, report);
        if (status == VXC_OK)
            decode_row(pixels + y * columns * samples, row, &header, palette, samples);
    }
    free(row);
    vxc_picture picture = {pixels, VXC_UINT8, 1, (int)rows, header.width, samples};
    *stored = vxc_picture_array(&picture, status == VXC_OK && header.bits <= 8);
    return status;
}

static void take_bytes(void *bytes, void *data, int count) {
    vxc_buffer_add(bytes, data, (size_t)count);
}

static bool encode_bmp(vxc_buffer *bytes, const vxc_stored_array *stored) {
    vxc_picture picture;
    bool fits = vxc_array_picture(&picture, stored, VXC_UINT8, false) && picture.samples != 2 &&
                4 * (int64_t)picture.rows * (picture.columns + 1) < INT32_MAX;
    if (fits && picture.data)
        stbi_write_bmp_to_func(take_bytes, bytes, picture.columns, picture.rows, picture.samples,
                               picture.data);
    return fits;
}

const vxc_file_format vxc_bmp_format = {.endings = ".bmp",
                                        .load = load_bmp,
                                        .encode = encode_bmp,
                                        .holds =
                                            "one grey, RGB or RGBA image of uint8, under 2 GiB"};
