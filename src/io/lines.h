/* A text file, line by line. */
#pragma once

#include "io/files.h"

typedef struct vxc_lines {
    const char *path; /* borrowed */
    char *text, *next;
    int number; /* of the line last given, from 1 */
} vxc_lines;

/* Refuses a file that is too large, or is not text in UTF-8 or an 8-bit encoding. */
vxc_status vxc_lines_open(vxc_lines *lines, const char *path, vxc_report *report);
void vxc_lines_close(vxc_lines *lines);

/* The next line without the blanks around it, which the caller may change; NULL at the end. */
char *vxc_lines_next(vxc_lines *lines);
