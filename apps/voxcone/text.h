/* Text for people: sizes, durations, names, and bytes that may not be UTF-8. */
#ifndef CLI_TEXT_H
#define CLI_TEXT_H

#include <jansson.h>
#include <limits.h>
#include <stddef.h>

#include <voxcone/report.h>

#define PRINTF(index) __attribute__((format(printf, index, (index) + 1)))

typedef struct {
    char text[128];
} short_text;

short_text format_bytes(double bytes);
short_text format_duration(double seconds);

/* A value's numbers with fewer digits than its own text has; "" if it has none, or is NULL. */
short_text format_value(const vxc_value *value);

/* JSON is UTF-8 and paths need not be, so stray bytes are left out. NULL becomes null. */
json_t *to_json_text(const char *text);

/* Whole numbers become integers, and those that are not finite null. */
json_t *to_json_number(double number);

/* The name of the file that holds a .vgi's voxels; NULL for any other output. */
char *voxels_beside(char path[PATH_MAX], const char *output);

#endif
