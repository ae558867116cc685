/* Text, and numbers in it, which have a decimal point whatever the host program's locale.
 *
 * Text is kept as bytes: keys, numbers and units are matched as bytes, and paths are never decoded.
 * Only where Unicode is needed, as in JSON, are bytes that are not UTF-8 left out. */
#pragma once

#include <stdarg.h>

#include "os/common.h"

enum { VXC_MESSAGE_SIZE = 2048 };

/* Like snprintf, but these return `text`. */
char *vxc_format(char *text, size_t size, const char *format, ...) VXC_PRINTF(3);
char *vxc_vformat(char *text, size_t size, const char *format, va_list arguments)
    __attribute__((format(printf, 3, 0)));

/* Adds to the text that is there, after `separator` unless that text is empty. */
char *vxc_append(char *text, size_t size, const char *separator, const char *format, ...)
    VXC_PRINTF(4);

/* Bytes that grow in memory, with a NUL after the last. It starts zeroed, and its owner frees
 * `data`. A lack of memory sets `failed`, so only the finished buffer needs a check. */
typedef struct vxc_buffer {
    char *data;
    size_t bytes, capacity;
    bool failed;
} vxc_buffer;

/* Adds those bytes, or zeros if `data` is NULL. Returns where they lie, or NULL after a failure. */
void *vxc_buffer_add(vxc_buffer *buffer, const void *data, size_t bytes);

/* Adds formatted text, of up to twice the length of a path. */
void vxc_print(vxc_buffer *buffer, const char *format, ...) VXC_PRINTF(2);

/* Joins numbers with commas, each with the fewest digits that read back the same. */
char *vxc_format_numbers(char *text, size_t size, const double *numbers, int count);

/* A count of bytes in words, such as "1.5 GiB". The result lives until the end of the block. */
#define VXC_BYTES(bytes) vxc_format_bytes((char[32]){0}, (double)(bytes))
char *vxc_format_bytes(char text[32], double bytes);

/* Reads a finite decimal number at *cursor, with the blanks around it, and moves past them. */
bool vxc_scan_number(const char **cursor, double *number);

/* Cuts blanks from both ends, in place. */
char *vxc_trim(char *text);

/* Like strcmp and strncmp, but blind to the case of ASCII letters, in every locale. */
int vxc_compare_start(const char *a, const char *b, size_t length);
#define vxc_compare_words(a, b) vxc_compare_start(a, b, SIZE_MAX)

/* Whether the text has one of the endings in a list such as ".tif|.tiff", in any letter case. */
bool vxc_ends_with(const char *text, const char *endings);

/* Item `index` of a list such as "fov|none", and the index of an item or -1. */
char *vxc_list_item(char *text, size_t size, const char *list, int index);
int vxc_list_index(const char *list, const char *item);

/* The number of single-letter changes that turn one short word into the other. */
int vxc_edit_distance(const char *a, const char *b);
