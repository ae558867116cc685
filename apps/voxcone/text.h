/* Text for people: sizes, durations, and bytes that may not be UTF-8. */
#ifndef CLI_TEXT_H
#define CLI_TEXT_H

#include <stddef.h>

#include <voxcone/report.h>

typedef struct {
    char text[128];
} short_text;

short_text format_bytes(double bytes);
short_text format_duration(double seconds);

/* A value's numbers with fewer digits than its own text has; "" if it has none, or is NULL. */
short_text format_value(const vxc_value *value);

/* The bytes in the UTF-8 character at `text`, or 0 if no valid one starts there. */
size_t utf8_length(const char *text);

#endif
