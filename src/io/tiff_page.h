/* One page of a TIFF file, through libtiff. */
#pragma once

#include "io/pixels.h"
#include "io/tiff_handle.h"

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

/* Like vxc_tiff_open, but leaves rows and columns as they are stored, whatever the tags say. */
vxc_status vxc_tiff_open_stored(vxc_source **source, const vxc_file *file, vxc_report *report);

/* Describes the current page. */
vxc_status vxc_tiff_measure(vxc_tiff_page *page, const vxc_tiff *handle, vxc_report *report);
bool vxc_tiff_is_thumbnail(const vxc_tiff *handle);

/* Describes it too, but refuses a kind that holds no grey values. */
vxc_status vxc_tiff_inspect(vxc_tiff_page *page, const vxc_tiff *handle, vxc_report *report);

/* Checks that the page's pixels lie inside the file. `plain_at` is their offset if they are one
 * array that needs no decoding, and otherwise 0. */
vxc_status vxc_tiff_locate(uint64_t *plain_at, const vxc_tiff *handle, const vxc_tiff_page *page,
                           vxc_report *report);

/* Decodes the strips or tiles that hold these rows of the current page, as its pixel type. */
vxc_status vxc_tiff_decode(const vxc_tiff *handle, const vxc_tiff_page *page, vxc_range rows,
                           void *pixels, vxc_report *report);
