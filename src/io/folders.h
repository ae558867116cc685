/* Walking through the folders that outputs are made in. */
#pragma once

#include "base/common.h"

/* Is given each entry of a folder, as a descriptor of the folder and a name. */
typedef bool (*vxc_visitor)(const void *context, int folder, const char *name);

/* False, with errno set, if the folder cannot be read or a visit returns false. `parent` may be
 * AT_FDCWD. */
bool vxc_visit(const void *context, int parent, const char *path, vxc_visitor visit);

/* A link to a folder is not one. */
bool vxc_is_subfolder(int folder, const char *name);

/* Each takes a file, a folder with all that is in it, or a path that leads nowhere. */
void vxc_remove_tree(const char *path);
uint64_t vxc_tree_bytes(const char *path);
