/* Text for people: sizes, durations, and bytes that may not be UTF-8. */
#ifndef CLI_TEXT_H
#define CLI_TEXT_H

#include <stddef.h>

typedef struct {
    char text[32];
} short_text;

short_text format_bytes(double bytes);
short_text format_duration(double seconds);

/* The bytes in the UTF-8 character at `text`, or 0 if no valid one starts there. */
size_t utf8_length(const char *text);

#endif
