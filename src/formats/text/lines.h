/* A text file, line by line. */
#pragma once

#include "core/files.h"

typedef struct vxc_lines {
    const char *path; /* borrowed */
    char *text, *next;
    int number; /* of the line last given, from 1 */
} vxc_lines;

/* Lines of a text that stays the caller's, and is changed. A byte-order mark is passed over. */
vxc_lines vxc_lines_in(char *text, const char *path);

/* Refuses a file that is too large, or has zero bytes as UTF-16 does. No byte is changed. */
vxc_status vxc_lines_open(vxc_lines *lines, const char *path, vxc_report *report);
void vxc_lines_close(vxc_lines *lines);

/* The next line without the blanks around it, which the caller may change; NULL at the end. */
char *vxc_lines_next(vxc_lines *lines);

/* Lines of `key = value` under `[section]` headings. Its strings lie in the text of `lines`. */
typedef struct vxc_ini {
    vxc_lines lines;

    /* People may write `key: value`, and start a comment with a blank and a semicolon. In the files
     * of programs, those characters are part of a key or a value. */
    bool by_hand;

    /* The current line. It has no key if it is a heading, or malformed. */
    const char *section; /* stays as it is until the first heading */
    char *key, *value;
    size_t length;
    bool malformed;
} vxc_ini;

/* Moves to the next line that is neither blank nor a comment. False at the end. */
bool vxc_ini_next(vxc_ini *ini);
