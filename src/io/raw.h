/* Files of bare pixels, whose shape the user gives. */
#pragma once

#include "io/files.h"
#include "io/images.h"

/* Whether the path has one of the endings that are usual for such files. */
bool vxc_is_raw(const char *path);

/* The file holds a header, and then any whole number of images. */
vxc_status vxc_raw_stack_open(vxc_source **source, const vxc_file *file, const vxc_raw_layout *raw,
                              vxc_report *report);
