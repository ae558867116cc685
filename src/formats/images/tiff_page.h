/* One page of a TIFF file, through libtiff. */
#pragma once

#include <tiffio.h>

#include "formats/images/pixels.h"

/* A handle that never prints. It serves one thread, and must not move while it is open. */
typedef struct vxc_tiff {
    TIFF *tiff;
    const vxc_file *file; /* borrowed */
    uint64_t position;
    unsigned char header[16]; /* what libtiff is given for the start of the file */
    size_t header_bytes;
    char error[256]; /* libtiff's first complaint */
} vxc_tiff;

/* Starts at the directory with that offset, or with 0 at the first. Close with TIFFClose. */
vxc_status vxc_tiff_begin(vxc_tiff *handle, const vxc_file *file, uint64_t directory,
                          vxc_report *report);
vxc_status vxc_tiff_damaged(const vxc_tiff *handle, vxc_report *report);

typedef struct vxc_tiff_page {
    uint32_t rows, columns;
    vxc_type type; /* of the pixels once they are unpacked and looked up in any palette */
    uint16_t bits, samples;
    bool palette, tiled, compressed;
    bool planar;        /* each sample has its own strips or tiles */
    bool other_colours; /* neither grey nor RGB: YCbCr or CMYK, for example */
    bool min_is_white;
    uint16_t orientation;
    uint32_t block_rows, block_columns; /* of a tile or a strip */
} vxc_tiff_page;

/* Describes the current page. */
vxc_status vxc_tiff_measure(vxc_tiff_page *page, const vxc_tiff *handle, vxc_report *report);
bool vxc_tiff_is_thumbnail(const vxc_tiff *handle);

/* Describes it too, but refuses a kind that holds no grey values. */
vxc_status vxc_tiff_inspect(vxc_tiff_page *page, const vxc_tiff *handle, vxc_report *report);

/* Checks that the page's pixels lie inside the file. `plain_at` is their offset if they are one
 * array that needs no decoding, and otherwise 0. */
vxc_status vxc_tiff_locate(uint64_t *plain_at, const vxc_tiff *handle, const vxc_tiff_page *page,
                           vxc_report *report);

/* Decodes the strip or tile whose first pixel is in row `top` and column `left`. */
bool vxc_tiff_read_block(void *block, const vxc_tiff *handle, const vxc_tiff_page *page,
                         uint32_t top, uint32_t left, uint16_t plane);

/* Decodes the strips or tiles that hold these rows of the current page, as its pixel type. */
vxc_status vxc_tiff_decode(const vxc_tiff *handle, const vxc_tiff_page *page, vxc_range rows,
                           void *pixels, vxc_report *report);

/* Refuses a stack whose description says that it interleaves channels, and warns if it says that
 * the pages are no plain series, or their values not the true ones. */
vxc_status vxc_tiff_check_meaning(const vxc_image_file *image, const char *description,
                                  vxc_report *report);
