/* What the readers of all formats do to stored pixels. */
#pragma once

#include "base/source.h"
#include "io/files.h"

/* Reverses the bytes of each element, in place. */
void vxc_swap_bytes(void *data, size_t element_bytes, size_t count);

/* Reads rows of an uncompressed image of the source's shape and type, which starts at `offset`. */
vxc_status vxc_read_plain_rows(const vxc_source *source, const char *path, uint64_t offset,
                               bool swapped, vxc_range rows, void *pixels, vxc_report *report);

/* Whether pixels of `samples` elements each are grey: any red, green and blue are equal. */
bool vxc_is_grey(const void *data, size_t element_bytes, int samples, size_t count);

vxc_status vxc_refuse_colour(const char *path, vxc_report *report);

/* The most bytes that Deflate makes of one. */
enum { VXC_DEFLATE_EXPANSION = 1032 };

/* Refuses a file that is too small for the bytes of pixels that its header promises, given the
 * most that its compression can make of each byte. */
vxc_status vxc_require_room(const vxc_file *file, double bytes, double expansion,
                            vxc_report *report);
