/* The INI dialects of scanners, whose lines have any length and whose values hold any character. */
#pragma once

#include "io/lines.h"
#include "io/scanner_format.h"

typedef struct vxc_keys {
    vxc_reading *reading;
    vxc_lines lines;
    struct vxc_key *keys;
    size_t count;
    int open_line; /* the last line, if nothing ends it; else 0 */
} vxc_keys;

/* Close it also after a failure. Fields live until then. */
void vxc_keys_open(vxc_keys *keys, vxc_reading *reading, const char *path);
void vxc_keys_close(vxc_keys *keys);

/* Sections and keys match in any letter case. An empty value counts as none. */
vxc_field vxc_keys_text(const vxc_keys *keys, const char *section, const char *key);
vxc_field vxc_keys_number(const vxc_keys *keys, const char *section, const char *key);

/* A number that the file must have. */
vxc_field vxc_keys_need(const vxc_keys *keys, const char *section, const char *key);

/* Sets an option to such a number, and returns the number. */
double vxc_keys_take(const vxc_keys *keys, vxc_option_id id, const char *section, const char *key);
