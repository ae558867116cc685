/* Numbers to and from text, with a decimal point whatever the host program's locale. */
#pragma once

#include <stdarg.h>

#include "base/report.h"

enum { VXC_MESSAGE_SIZE = 2048, VXC_PATH_SIZE = 4096 };

/* Like snprintf, but these return `text`. */
char *vxc_format(char *text, size_t size, const char *format, ...) VXC_PRINTF(3);
char *vxc_vformat(char *text, size_t size, const char *format, va_list arguments)
    __attribute__((format(printf, 3, 0)));

/* Joins numbers with commas, each with the fewest digits that read back the same. */
char *vxc_format_numbers(char *text, size_t size, const double *numbers, int count);

/* A count of bytes in words, such as "1.5 GiB". The result lives until the end of the block. */
#define VXC_BYTES(bytes) vxc_format_bytes((char[32]){0}, (double)(bytes))
char *vxc_format_bytes(char text[32], double bytes);

/* Reads a finite decimal number at *cursor, with the blanks around it, and moves past them. */
bool vxc_scan_number(const char **cursor, double *number);

/* Cuts blanks from both ends, in place. */
char *vxc_trim(char *text);

/* Ignores letter case. */
bool vxc_ends_with(const char *text, const char *ending);

/* Item `index` of a list such as "fov|none", and the index of an item or -1. */
char *vxc_list_item(char *text, size_t size, const char *list, int index);
int vxc_list_index(const char *list, const char *item);

/* The number of single-letter changes that turn one short word into the other. */
int vxc_edit_distance(const char *a, const char *b);
