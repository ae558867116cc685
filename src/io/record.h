/* The record of how a volume was made, and the text headers that hold it. */
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "io/formats.h"

/* Fifteen digits give back a number as it was typed. */
#define VXC_JSON_FLAGS (JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15))

/* One flat object, with each value under its name. NULL if memory is exhausted. */
json_t *vxc_values_json(const vxc_report *values);

/* The same for the header's values, after the version. */
json_t *vxc_record_json(const vxc_volume_header *header);

/* For json_dumps, which may succeed without an object's key if an allocation fails. */
char *vxc_json_dump(const json_t *json, size_t flags);

/* Makes values that give this object again. */
vxc_status vxc_values_from_json(vxc_report **values, json_t *object, vxc_report *report);

/* A header that grows in memory. It must not move while it is open. */
typedef struct vxc_header_text {
    FILE *stream;
    char *data;
    size_t bytes;
    bool failed;
} vxc_header_text;

void vxc_header_open(vxc_header_text *text);
void vxc_header_print(vxc_header_text *text, const char *format, ...) VXC_PRINTF(2);

typedef struct vxc_record_style {
    const char *separator;
    bool doubles_backslashes;
    size_t longest; /* characters in a value, past which it is cut; 0 for no limit */
} vxc_record_style;

/* Prints a line for each value: voxcone_NAME, the separator, and the value as JSON. That is ASCII
 * with no line break and no equals sign, so a path cannot pass for one of the format's keys. */
void vxc_header_record(vxc_header_text *text, const vxc_volume_header *header,
                       vxc_record_style style);

/* Hands over the text, which has a NUL after its last byte. */
vxc_status vxc_header_close(vxc_header_text *text, vxc_preamble *preamble, vxc_report *report);
