/* Finding the files that a folder or a pattern names, the series among them, and their kinds. */
#pragma once

#include "core/files.h"

/* Adds to `files` the paths in a folder, or matching a pattern, that `wanted` accepts, ordered by
 * the numbers in them. Hidden files are left out. */
vxc_status vxc_list_files(vxc_inputs *files, const char *path, bool (*wanted)(const char *path),
                          vxc_report *report);

/* Puts a list back into that order. */
void vxc_sort_files(vxc_inputs *files);

/* Like strcmp, but runs of digits compare by value, and letter case is ignored. */
int vxc_compare_numbered(const char *a, const char *b);

/* Moves the series of views to the front of an ordered list, gives its length, and checks its
 * numbering. `where` is the folder or pattern, for messages. */
vxc_status vxc_choose_series(vxc_inputs *files, size_t *count, const char *where, bool holes_warn,
                             vxc_report *report);

/* Names the files after the first `count`, which are the views. */
void vxc_warn_of_strays(const vxc_inputs *files, size_t count, const char *where,
                        vxc_report *report);

/* Whether a folder or pattern that gives `files` would also give `added`, were it of a wanted kind
 * and there. If so, `listed` receives its path as the listing would spell it. */
bool vxc_would_list(char listed[VXC_PATH_SIZE], const char *path, const vxc_inputs *files,
                    const char *added);

/* The same for a series that is still being written, and so may have holes or be empty. `counter`
 * says which run of digits counts the views. */
vxc_status vxc_choose_growing_series(vxc_inputs *files, size_t *count, int *counter,
                                     vxc_report *report);
uint64_t vxc_series_number(const char *path, int counter);

/* The name that a member of the series would have with another number. */
char *vxc_series_name(char *name, size_t size, const char *member, int counter, uint64_t number);

typedef enum { VXC_NAMED_OTHER, VXC_NAMED_FLAT, VXC_NAMED_DARK, VXC_NAMED_PREVIEW } vxc_named;

/* What the name of a file or a folder, without its path, says of the images in it. */
vxc_named vxc_named_as(const char *name);
