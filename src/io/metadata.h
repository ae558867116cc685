/* Text that describes a scan: scan.ini, lists of angles, tables of numbers. */
#pragma once

#include "base/options.h"
#include "io/images.h"

/* Reads the [scan] section of an INI file into fresh `options`, as settings of that level. Paths
 * are made relative to the file, and each origin names the file and the line. */
vxc_status vxc_ini_read(vxc_options *options, const char *path, vxc_level level,
                        vxc_report *report);

/* Reads what INPUT says into fresh `options`, at VXC_LEVEL_SCAN. INPUT is a scan.ini, a folder that
 * holds one INI file, or images. Afterwards `projections` is set: by the file, or else to the
 * file's folder, or to INPUT itself. A metadata file is added to `inputs`, and `described` tells
 * whether there was one. */
vxc_status vxc_input_read(vxc_options *options, const char *input, vxc_inputs *inputs,
                          bool *described, vxc_report *report);

/* Numbers in rows of equal length. Free `numbers` with free(). */
typedef struct vxc_table {
    double *numbers;
    size_t rows;
} vxc_table;

/* Reads a text file with `columns` numbers on each line. Blank lines, comments and a header are
 * passed over. `what` says what a line should hold, for messages. */
vxc_status vxc_table_read(vxc_table *table, const char *path, int columns, const char *what,
                          vxc_report *report);

/* Reads one angle for each view from a text file or a one-dimensional NPY file. */
vxc_status vxc_angles_read(vxc_table *angles, const char *path, vxc_report *report);
