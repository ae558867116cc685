/* The fields of a text header that stands before packed pixels, or beside them. */
#pragma once

#include "data/source.h"
#include "formats/text/lines.h"

enum { VXC_MOST_FIELDS = 16, VXC_LONGEST_HEADER = 1 << 20 };

/* A field is known by its place in `keys`. Each of those lists its names, as in "Offset|Origin". */
typedef struct vxc_fields {
    const char *const *keys; /* NULL follows the last */
    const char *path;
    vxc_report *report;
    const char *values[VXC_MOST_FIELDS]; /* NULL where the header lacks the key */
} vxc_fields;

/* Keeps the value of the current line, if its key is wanted. */
void vxc_fields_take(vxc_fields *fields, const vxc_ini *ini);

vxc_status vxc_refuse_field(const vxc_fields *fields, int key, const char *remedy);

/* The place of the value in a list such as "raw|gzip", or -1. */
int vxc_field_choice(const vxc_fields *fields, int key, const char *list);

/* Leaves the numbers alone if the header lacks the key. */
vxc_status vxc_field_numbers(const vxc_fields *fields, int key, double *numbers, int count);

/* Sets a source's shape from `rank` numbers: the columns, the rows, and perhaps the images. */
vxc_status vxc_field_shape(const vxc_fields *fields, int key, vxc_source *source, int rank);

/* Finds the file that the value names. A path of another computer is never opened: its last part is
 * looked for beside the header. */
vxc_status vxc_field_file(const vxc_fields *fields, int key, char path[VXC_PATH_SIZE]);
