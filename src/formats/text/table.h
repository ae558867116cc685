/* Tables of numbers, and lists of angles. */
#pragma once

#include <voxcone/array.h>

#include "core/files.h"

/* Numbers in rows of equal length. Free `numbers` with free(). */
typedef struct vxc_table {
    double *numbers;
    size_t rows;
} vxc_table;

/* Reads a text file with `columns` numbers on each line. Blank lines, comments and a header are
 * passed over. `what` says what a line should hold, for messages. An NPY file has rows for lines.
 */
vxc_status vxc_table_read(vxc_table *table, const char *path, int columns, const char *what,
                          vxc_report *report);

/* Reads one angle for each view. */
vxc_status vxc_angles_read(vxc_table *angles, const char *path, vxc_report *report);
