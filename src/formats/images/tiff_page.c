#include "formats/images/tiff_page.h"

#include <stdlib.h>
#include <string.h>

static uint16_t short_tag(TIFF *tiff, uint32_t tag, uint16_t absent) {
    TIFFGetField(tiff, tag, &absent);
    return absent;
}

static uint32_t long_tag(TIFF *tiff, uint32_t tag, uint32_t absent) {
    TIFFGetField(tiff, tag, &absent);
    return absent;
}

/* 0 if there is no such type. */
static vxc_type type_of(uint16_t format, uint16_t bits) {
    if (format == SAMPLEFORMAT_UINT || format == SAMPLEFORMAT_VOID)
        return bits <= 8 ? VXC_UINT8 : bits <= 16 ? VXC_UINT16 : bits == 32 ? VXC_UINT32 : 0;
    if (format == SAMPLEFORMAT_INT)
        return bits == 8 ? VXC_INT8 : bits == 16 ? VXC_INT16 : bits == 32 ? VXC_INT32 : 0;
    return format != SAMPLEFORMAT_IEEEFP ? 0
           : bits == 32                  ? VXC_FLOAT32
           : bits == 64                  ? VXC_FLOAT64
                                         : 0;
}

/* The most bytes that one stored byte can give. */
static double most_expansion(TIFF *tiff) {
    switch (short_tag(tiff, TIFFTAG_COMPRESSION, COMPRESSION_NONE)) {
    case COMPRESSION_NONE: /* YCbCr may store its colours more coarsely */
        return short_tag(tiff, TIFFTAG_PHOTOMETRIC, 0) == PHOTOMETRIC_YCBCR ? 3 : 1;
    case COMPRESSION_PACKBITS:
        return 64;
    case COMPRESSION_DEFLATE:
    case COMPRESSION_ADOBE_DEFLATE:
        return VXC_DEFLATE_EXPANSION;
    case COMPRESSION_LZW:
        return 4096;
    default: /* a fax gives a blank row, of any width, one bit */
        return VXC_MAX_SIDE;
    }
}

vxc_status vxc_tiff_measure(vxc_tiff_page *page, const vxc_tiff *handle, vxc_report *report) {
    TIFF *tiff = handle->tiff;
    uint16_t photometric = short_tag(tiff, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
    uint16_t format = short_tag(tiff, TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT);
    uint16_t compression = short_tag(tiff, TIFFTAG_COMPRESSION, COMPRESSION_NONE);
    *page =
        (vxc_tiff_page){.rows = long_tag(tiff, TIFFTAG_IMAGELENGTH, 0),
                        .columns = long_tag(tiff, TIFFTAG_IMAGEWIDTH, 0),
                        .bits = short_tag(tiff, TIFFTAG_BITSPERSAMPLE, 1),
                        .samples = short_tag(tiff, TIFFTAG_SAMPLESPERPIXEL, 1),
                        .palette = photometric == PHOTOMETRIC_PALETTE,
                        .other_colours = photometric > PHOTOMETRIC_PALETTE,
                        .min_is_white = photometric == PHOTOMETRIC_MINISWHITE,
                        .orientation = short_tag(tiff, TIFFTAG_ORIENTATION, ORIENTATION_TOPLEFT),
                        .tiled = TIFFIsTiled(tiff),
                        .compressed = compression != COMPRESSION_NONE};
    page->planar =
        page->samples > 1 && short_tag(tiff, TIFFTAG_PLANARCONFIG, 0) == PLANARCONFIG_SEPARATE;
    page->type = type_of(format, page->bits);
    uint32_t strip_rows = long_tag(tiff, TIFFTAG_ROWSPERSTRIP, page->rows);
    page->block_rows =
        page->tiled ? long_tag(tiff, TIFFTAG_TILELENGTH, 0) : VXC_MIN(strip_rows, page->rows);
    page->block_columns = page->tiled ? long_tag(tiff, TIFFTAG_TILEWIDTH, 0) : page->columns;
    VXC_TRY(vxc_source_set_shape(&(vxc_source){0}, handle->file->path, 1, page->rows, page->columns,
                                 report));
    if (!page->bits || !page->block_rows || !page->block_columns ||
        VXC_MAX(page->block_rows, page->block_columns) > VXC_MAX_SIDE)
        return vxc_tiff_damaged(handle, report);

    if (!page->type || (page->palette && page->type > VXC_UINT16))
        return vxc_refuse(report,
                          "%s has pixels of %d bits in sample format %d; save it as integers of up "
                          "to 32 bits, or as floats of 32 or 64",
                          handle->file->path, page->bits, format);
    if (!TIFFIsCODECConfigured(compression))
        return vxc_refuse(report,
                          "%s uses TIFF compression %d, which this libtiff cannot decode; save it "
                          "uncompressed",
                          handle->file->path, compression);
    if (long_tag(tiff, TIFFTAG_IMAGEDEPTH, 1) > 1)
        return vxc_refuse(report,
                          "%s holds a volume in one page; save it with a page for each image",
                          handle->file->path);
    uint32_t rows = page->tiled ? VXC_ROUND_UP(page->rows, page->block_rows) : page->rows;
    uint32_t columns = VXC_ROUND_UP(page->columns, page->block_columns);
    return vxc_require_room(handle->file, (double)rows * columns * page->samples * page->bits / 8,
                            most_expansion(tiff), report);
}

static vxc_status refuse_planes(const vxc_tiff *handle, const vxc_tiff_page *page,
                                vxc_report *report) {
    return vxc_refuse(report,
                      "%s is a colour image of %d planes; save it as grey pages (in tifffile, "
                      "with photometric='minisblack')",
                      handle->file->path, page->samples);
}

vxc_status vxc_tiff_inspect(vxc_tiff_page *page, const vxc_tiff *handle, vxc_report *report) {
    VXC_TRY(vxc_tiff_measure(page, handle, report));
    if (page->planar && page->samples > 2 &&
        short_tag(handle->tiff, TIFFTAG_PHOTOMETRIC, 0) != PHOTOMETRIC_RGB)
        return refuse_planes(handle, page, report);
    if (page->other_colours || page->samples > 4 ||
        (page->samples > 1 && (page->palette || page->bits != 8 * vxc_type_size(page->type))))
        return vxc_refuse_colour(handle->file->path, report);
    return VXC_OK;
}

bool vxc_tiff_is_thumbnail(const vxc_tiff *handle) {
    return long_tag(handle->tiff, TIFFTAG_SUBFILETYPE, 0) & FILETYPE_REDUCEDIMAGE;
}

static size_t block_row_bytes(const vxc_tiff_page *page) {
    return VXC_DIVIDE_UP(
        (size_t)page->block_columns * (page->planar ? 1 : page->samples) * page->bits, 8);
}

/* The last strip may be short; tiles are always whole. */
static size_t block_bytes(const vxc_tiff_page *page, uint32_t top) {
    uint32_t rows = page->tiled ? page->block_rows : VXC_MIN(page->block_rows, page->rows - top);
    return rows * block_row_bytes(page);
}

vxc_status vxc_tiff_locate(uint64_t *plain_at, const vxc_tiff *handle, const vxc_tiff_page *page,
                           vxc_report *report) {
    TIFF *tiff = handle->tiff;
    bool plain = !page->compressed && !page->tiled && !page->palette && page->samples == 1 &&
                 page->bits == 8 * vxc_type_size(page->type) &&
                 short_tag(tiff, TIFFTAG_FILLORDER, FILLORDER_MSB2LSB) == FILLORDER_MSB2LSB;
    uint64_t start = TIFFGetStrileOffset(tiff, 0), next = start;
    uint32_t block = 0;
    for (uint32_t top = 0; top < page->rows; top += page->block_rows)
        for (uint32_t left = 0; left < page->columns; left += page->block_columns, block++) {
            uint64_t offset = TIFFGetStrileOffset(tiff, block);
            uint64_t bytes =
                page->compressed ? TIFFGetStrileByteCount(tiff, block) : block_bytes(page, top);
            if (!offset || !bytes)
                return vxc_refuse(report, "%s has no pixels for row %u; copy it again",
                                  handle->file->path, top);
            VXC_TRY(vxc_file_require(handle->file, offset, bytes, report));
            plain &= offset == next;
            next = offset + bytes;
        }
    *plain_at = plain ? start : 0;
    return VXC_OK;
}

/* The value of `bits` bits, up to 16, that starts at bit `at`, counted from the top of a byte. */
static unsigned packed_value(const unsigned char *row, size_t at, unsigned bits) {
    size_t end = VXC_DIVIDE_UP(at + bits, 8);
    uint32_t window = 0;
    for (size_t byte = at / 8; byte < end; byte++)
        window = window << 8 | row[byte];
    return window >> (8 * end - at - bits) & ((1u << bits) - 1);
}

/* Turns `count` stored pixels into grey values. False if any has a colour. */
static bool convert_row(void *to, const unsigned char *from, size_t count,
                        const vxc_tiff_page *page, uint16_t *const palette[3]) {
    size_t size = vxc_type_size(page->type);
    if (!page->palette && page->bits == 8 * size) {
        int samples = page->planar ? 1 : page->samples;
        vxc_copy_pixels(to, from, page->type, samples, (int64_t)count);
        return vxc_is_grey(from, size, samples, count);
    }
    for (size_t i = 0; i < count; i++) {
        unsigned value = page->bits == 16 ? (unsigned)vxc_element(from, VXC_UINT16, (int64_t)i)
                                          : packed_value(from, i * page->bits, page->bits);
        if (page->palette) {
            if (palette[0][value] != palette[1][value] || palette[0][value] != palette[2][value])
                return false;
            /* Entries have 16 bits, but some programs store 8-bit greys in them unscaled. */
            value = palette[0][value];
            value = size == 1 && value > UINT8_MAX ? value >> 8 : value;
        }
        if (size == 1)
            ((uint8_t *)to)[i] = (uint8_t)value;
        else
            ((uint16_t *)to)[i] = (uint16_t)value;
    }
    return true;
}

bool vxc_tiff_read_block(void *block, const vxc_tiff *handle, const vxc_tiff_page *page,
                         uint32_t top, uint32_t left, uint16_t plane) {
    TIFF *tiff = handle->tiff;
    tmsize_t bytes = (tmsize_t)block_bytes(page, top);
    tmsize_t got =
        page->tiled
            ? TIFFReadEncodedTile(tiff, TIFFComputeTile(tiff, left, top, 0, plane), block, bytes)
            : TIFFReadEncodedStrip(tiff, TIFFComputeStrip(tiff, top, plane), block, bytes);
    return got == bytes;
}

static vxc_status decode_blocks(const vxc_tiff *handle, const vxc_tiff_page *page, vxc_range rows,
                                char *pixels, unsigned char *block, vxc_report *report) {
    TIFF *tiff = handle->tiff;
    uint16_t *palette[3] = {0};
    if (page->palette &&
        !TIFFGetField(tiff, TIFFTAG_COLORMAP, &palette[0], &palette[1], &palette[2]))
        return vxc_tiff_damaged(handle, report);
    size_t pixel_bytes = vxc_type_size(vxc_pixel_type(page->type));
    uint32_t first = (uint32_t)rows.first, end = first + (uint32_t)rows.count;
    for (uint32_t top = first - first % page->block_rows; top < end; top += page->block_rows)
        for (uint32_t left = 0; left < page->columns; left += page->block_columns) {
            /* Reads the first plane. If there are three, `block` has room to compare the others
             * with it. */
            size_t bytes = block_bytes(page, top);
            uint16_t planes = page->planar && page->samples >= 3 ? 3 : 1;
            for (uint16_t plane = 0; plane < planes; plane++) {
                if (!vxc_tiff_read_block(plane ? block + bytes : block, handle, page, top, left,
                                         plane))
                    return vxc_tiff_damaged(handle, report);
                if (plane && memcmp(block, block + bytes, bytes) != 0)
                    return refuse_planes(handle, page, report);
            }
            size_t count = VXC_MIN(page->block_columns, page->columns - left);
            uint32_t bottom = VXC_MIN(top + page->block_rows, end);
            for (uint32_t row = VXC_MAX(top, first); row < bottom; row++) {
                char *to = pixels + ((size_t)(row - first) * page->columns + left) * pixel_bytes;
                if (!convert_row(to, block + (row - top) * block_row_bytes(page), count, page,
                                 palette))
                    return vxc_refuse_colour(handle->file->path, report);
            }
        }
    return VXC_OK;
}

vxc_status vxc_tiff_decode(const vxc_tiff *handle, const vxc_tiff_page *page, vxc_range rows,
                           void *pixels, vxc_report *report) {
    unsigned char *block = calloc(1 + page->planar, block_bytes(page, 0));
    vxc_status status =
        block ? decode_blocks(handle, page, rows, pixels, block, report) : vxc_no_memory(report);
    free(block);
    return status;
}
