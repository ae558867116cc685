/* BMP files, through stb_image and stb_image_write.
 *
 * stb_image loses the end of an OS/2 palette, misplaces the masks of some headers, refuses a gap
 * before true-colour pixels, takes unused bytes for alpha, and reads zeros past the end of a file.
 * So it is given each file's pixels under a header of the one kind that it reads well. */
#include <stdlib.h>
#include <string.h>

#include "io/array_formats.h"

/* The headers declare functions of the formats that are left out. */
#pragma GCC diagnostic ignored "-Wunused-function"

#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_STATIC
#define STBI_ONLY_BMP
#define STBI_NO_STDIO
#define STBI_NO_LINEAR
#define STBI_ASSERT(condition) ((void)0)
#include <stb_image.h>

#define STB_IMAGE_WRITE_IMPLEMENTATION
#define STB_IMAGE_WRITE_STATIC
#define STBI_WRITE_NO_STDIO
#include <stb_image_write.h>

/* Offsets in a file with a Windows header, and the lengths of headers from HEADER_AT. */
enum { START_AT = 10, HEADER_AT = 14, WIDTH_AT = 18, HEIGHT_AT = 22, PLANES_AT = 26, BITS_AT = 28 };
enum { COMPRESSION_AT = 30, MASKS_AT = 54, MASKS_END = 70 };
enum { OS2_HEADER = 12, V3_HEADER = 56, OS2_V2_HEADER = 64, V4_HEADER = 108 };
enum { PLAIN = 0, BIT_FIELDS = 3, ALPHA_BIT_FIELDS = 6, PALETTE_AT = HEADER_AT + V4_HEADER };

typedef struct {
    uint32_t start, length, bits, compression, masks[4];
    int32_t width, height; /* a negative height puts the top row first */
} bmp_header;

static uint32_t get(const unsigned char *bytes, int count) {
    uint32_t value = 0;
    while (count-- > 0)
        value = value << 8 | bytes[count];
    return value;
}

static void put(unsigned char *bytes, uint32_t value) {
    for (int i = 0; i < 4; i++)
        bytes[i] = (unsigned char)(value >> 8 * i);
}

static vxc_status refuse_compression(const bmp_header *header, const char *path,
                                     vxc_report *report) {
    char name[16] = "unknown";
    const char *names = header->length == OS2_V2_HEADER ? "RLE8|RLE4|Huffman|RLE24"
                                                        : "RLE8|RLE4|bit field|JPEG|PNG";
    if (header->compression <= (header->length == OS2_V2_HEADER ? 4u : 5u))
        vxc_list_item(name, sizeof name, names, (int)header->compression - 1);
    return vxc_refuse(report, "%s is a BMP with %s compression; save it uncompressed, or as PNG",
                      path, name);
}

static vxc_status read_header(bmp_header *header, const vxc_file *file, vxc_report *report) {
    unsigned char bytes[MASKS_END] = {0};
    VXC_TRY(vxc_file_read(file, bytes, VXC_MIN(file->bytes, sizeof bytes), 0, report));
    if (memcmp(bytes, "BM", 2) != 0)
        return vxc_refuse(report, "%s is not a BMP file; give it the ending of its format",
                          file->path);
    *header = (bmp_header){get(bytes + START_AT, 4), get(bytes + HEADER_AT, 4)};
    VXC_TRY(vxc_file_require(file, HEADER_AT, VXC_MAX(header->length, OS2_HEADER), report));
    int side = header->length == OS2_HEADER ? 2 : 4;
    header->width = (int32_t)get(bytes + WIDTH_AT, side);
    header->height = (int32_t)get(bytes + WIDTH_AT + side, side);
    uint32_t bits = header->bits = get(bytes + WIDTH_AT + 2 * side + 2, 2);
    if (header->length < OS2_HEADER || header->start < HEADER_AT + (uint64_t)header->length)
        return vxc_refuse(report, "%s has a damaged BMP header; copy it again", file->path);

    header->compression = header->length >= 20 ? get(bytes + COMPRESSION_AT, 4) : PLAIN;
    bool alpha = header->compression == ALPHA_BIT_FIELDS;
    bool masks = (alpha || header->compression == BIT_FIELDS) && header->length != OS2_V2_HEADER;
    if (header->compression != PLAIN && !(masks && (bits == 16 || bits == 32)))
        return refuse_compression(header, file->path, report);
    for (int i = 0; masks && i < (alpha || header->length >= V3_HEADER ? 4 : 3); i++) {
        header->masks[i] = get(bytes + MASKS_AT + 4 * i, 4);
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

/* Fills zeroed memory with a V4 header, a whole palette if there is one, and the pixels. */
static vxc_status rewrite(unsigned char *to, size_t start, size_t bytes, const bmp_header *header,
                          const vxc_file *file, vxc_report *report) {
    put(to, 'B' | 'M' << 8);
    put(to + START_AT, (uint32_t)start);
    put(to + HEADER_AT, V4_HEADER);
    put(to + WIDTH_AT, (uint32_t)header->width);
    put(to + HEIGHT_AT, (uint32_t)header->height);
    put(to + PLANES_AT, 1);
    put(to + BITS_AT, header->bits);
    put(to + COMPRESSION_AT, header->compression == PLAIN ? PLAIN : BIT_FIELDS);
    for (int i = 0; i < 4; i++)
        put(to + MASKS_AT + 4 * i, header->masks[i]);

    size_t entry = header->length == OS2_HEADER ? 3 : 4, first = HEADER_AT + (size_t)header->length;
    size_t entries = VXC_MIN((header->start - first) / entry, (start - PALETTE_AT) / 4);
    if (header->bits <= 8 && !entries)
        return vxc_refuse(report, "%s is a BMP that lacks its palette; copy it again", file->path);
    for (size_t i = 0; i < entries; i++)
        VXC_TRY(vxc_file_read(file, to + PALETTE_AT + 4 * i, 3, first + entry * i, report));
    return vxc_file_read(file, to + start, bytes, header->start, report);
}

vxc_status vxc_bmp_load(vxc_array *array, bool *colour, const vxc_file *file, vxc_report *report) {
    bmp_header header;
    VXC_TRY(read_header(&header, file, report));
    size_t start = PALETTE_AT + (header.bits <= 8 ? 4 * 256 : 0), rows = (size_t)abs(header.height);
    size_t bytes = VXC_DIVIDE_UP((size_t)header.width * header.bits, 32) * 4 * rows;
    VXC_TRY(vxc_file_require(file, header.start, bytes, report));
    if (start + 4 * rows * header.width > INT32_MAX)
        return vxc_refuse(report, "%s is a BMP of over 2 GiB; save it as TIFF", file->path);
    unsigned char *plain = calloc(start + bytes, 1);
    if (!plain)
        return vxc_no_memory(report);

    vxc_picture picture = {.type = VXC_UINT8, .pages = 1, .samples = header.masks[3] ? 4 : 3};
    vxc_status status = rewrite(plain, start, bytes, &header, file, report);
    if (status == VXC_OK)
        picture.data = stbi_load_from_memory(plain, (int)(start + bytes), &picture.columns,
                                             &picture.rows, NULL, picture.samples);
    free(plain);
    VXC_TRY(status);
    if (!picture.data)
        return vxc_refuse(report, "%s cannot be read as a BMP (%s)", file->path,
                          stbi_failure_reason());
    if (header.bits <= 8)
        vxc_picture_drop_grey(&picture);
    *array = vxc_picture_array(&picture, colour);
    return VXC_OK;
}

static void take_bytes(void *stream, void *data, int count) {
    fwrite(data, 1, (size_t)count, stream);
}

bool vxc_bmp_encode(FILE *stream, const vxc_picture *picture) {
    return stbi_write_bmp_to_func(take_bytes, stream, picture->columns, picture->rows,
                                  picture->samples, picture->data) &&
           !ferror(stream);
}
