/* What each format does for whole arrays, and what the formats share. */
#pragma once

#include <stdio.h>

#include "io/formats.h"

/* A contiguous array as image formats see it: [page][row][column][sample]. */
typedef struct vxc_picture {
    void *data;
    vxc_type type;
    int pages, rows, columns, samples;
} vxc_picture;

/* The same memory, without an axis for a single page or a single sample. */
vxc_array vxc_picture_array(const vxc_picture *picture, bool *colour);

/* Makes 8-bit RGB pixels grey, in place, if they all are. */
void vxc_picture_drop_grey(vxc_picture *picture);

/* Checks an array's type and shape, whether or not it has data. */
vxc_status vxc_stored_check(const vxc_array *array, const char *path, vxc_report *report);
size_t vxc_stored_bytes(const vxc_array *array);
vxc_status vxc_stored_allocate(vxc_array *array, vxc_report *report);

/* Each reads a whole file, and may give the array strides. The caller frees its data, also after a
 * failure. NPY files leave `colour` as it is. */
vxc_status vxc_npy_load(vxc_array *array, bool *colour, const vxc_file *file, vxc_report *report);
vxc_status vxc_tiff_load(vxc_array *array, bool *colour, const vxc_file *file, vxc_report *report);
vxc_status vxc_png_load(vxc_array *array, bool *colour, const vxc_file *file, vxc_report *report);
vxc_status vxc_bmp_load(vxc_array *array, bool *colour, const vxc_file *file, vxc_report *report);

/* Each writes the whole file of one page. False if the stream or the memory fails. */
bool vxc_png_encode(FILE *stream, const vxc_picture *picture);
bool vxc_bmp_encode(FILE *stream, const vxc_picture *picture);
