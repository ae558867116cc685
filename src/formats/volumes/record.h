/* The record of how a volume was made, and the headers that hold it: text, and TIFF's. */
#pragma once

#include <jansson.h>

#include "formats/format.h"

/* Fifteen digits give back a number as it was typed. */
#define VXC_JSON_FLAGS (JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15))

/* A string for any bytes: as they are if they are UTF-8, and otherwise read as Latin-1. */
json_t *vxc_json_text(const char *text);

/* One flat object, with each value under its name. NULL if memory is exhausted. */
json_t *vxc_values_json(const vxc_report *values);

/* The same for the header's values, after the version. */
json_t *vxc_record_json(const vxc_volume_header *header);

/* The same with the tables that have a line for each view, which no header has room for. */
json_t *vxc_whole_record_json(const vxc_volume_header *header);

/* From the stored numbers to the values that they stand for. */
vxc_line vxc_record_rescaling(const vxc_volume_header *header);

/* Prints `json` and releases it. NULL counts as a lack of memory. */
void vxc_print_json(vxc_buffer *text, json_t *json, size_t flags);

/* Makes values that give this object again. */
vxc_status vxc_values_from_json(vxc_report **values, json_t *object, vxc_report *report);

typedef struct vxc_record_style {
    const char *separator;
    bool doubles_backslashes;
    size_t longest; /* characters in a value, past which it is cut; 0 for no limit */
} vxc_record_style;

/* Prints a line for each value: voxcone_NAME, the separator, and the value as JSON. That is ASCII
 * with no line break and no equals sign, so a path cannot pass for one of the format's keys. */
void vxc_print_record(vxc_buffer *text, const vxc_volume_header *header, vxc_record_style style);

/* Fills an empty buffer with all that comes before a TIFF's pixels. Those have 1 to 4 samples:
 * grey or RGB, perhaps with alpha. A voxel size of 0 leaves the scale unstated. With `ranged`, the
 * description ends in room for a display range, and the place of that is returned; else 0. */
size_t vxc_tiff_head(vxc_buffer *head, const vxc_volume_header *header, int samples, bool ranged);

/* A volume as one stack. */
vxc_status vxc_tiff_create(vxc_volume_file *volume, const vxc_output *output, vxc_report *report);
vxc_status vxc_tiff_finish(vxc_volume_file *volume, vxc_report *report);

/* Adds one of `count` grey images to a folder, under a name such as PREFIX0007.tif. */
vxc_status vxc_tiff_add_numbered(const vxc_temporary *folder, const char *prefix, int index,
                                 int count, const vxc_volume_header *header, const void *pixels,
                                 vxc_report *report);

/* Whether a name is of that kind. */
bool vxc_is_numbered(const char *name, const char *prefix, const char *ending);
