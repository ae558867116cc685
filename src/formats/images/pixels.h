/* What the formats of images and arrays share. */
#pragma once

#include "formats/format.h"

/* A contiguous array as image formats see it: [page][row][column][sample]. */
typedef struct vxc_picture {
    void *data;
    vxc_type type;
    int pages, rows, columns, samples;
} vxc_picture;

/* The same memory, without an axis for a single page or a single sample. A palette's 8-bit RGB
 * pixels are first made grey, if they all are. */
vxc_stored_array vxc_picture_array(vxc_picture *picture, bool from_palette);

/* The reverse. False unless the array is one image, or with `stack` several, whose type comes no
 * later than `last_type`. */
bool vxc_array_picture(vxc_picture *picture, const vxc_stored_array *stored, vxc_type last_type,
                       bool stack);

/* Checks an array's type and shape, whether or not it has data. */
vxc_status vxc_stored_check(const vxc_array *array, const char *path, vxc_report *report);
size_t vxc_stored_bytes(const vxc_array *array);
vxc_status vxc_stored_allocate(vxc_array *array, vxc_report *report);

/* Whether pixels of `samples` elements each are grey: any red, green and blue are equal. */
bool vxc_is_grey(const void *data, size_t element_bytes, int samples, size_t count);

vxc_status vxc_refuse_colour(const char *path, vxc_report *report);

/* The most bytes that Deflate makes of one. */
enum { VXC_DEFLATE_EXPANSION = 1032 };

/* Refuses a file that is too small for the bytes of pixels that its header promises, given the
 * most that its compression can make of each byte. */
vxc_status vxc_require_room(const vxc_file *file, double bytes, double expansion,
                            vxc_report *report);
