/* The files in which scanners describe a scan. They give options at VXC_LEVEL_SCANNER. */
#pragma once

#include "base/options.h"
#include "io/files.h"
#include "io/images.h"

/* What is kept of such a file while a scan is opened. A zeroed one stands for no file. */
typedef struct vxc_scanner {
    const struct vxc_scanner_format *format;
    char path[VXC_PATH_SIZE];
    char miscount[VXC_MESSAGE_SIZE]; /* why the views must not be reconstructed, or "" */

    /* For the centre and the tilt: that option is `metadata`; the file's value starts a search. */
    bool trusted[2], starts[2];
} vxc_scanner;

/* Lays the scanner file under `options`. It is the one that `metadata` names, or INPUT, or the one
 * in that folder unless an INI file has `described` the scan. If there is one, `described` is set.
 */
vxc_status vxc_scanner_read(vxc_scanner *scanner, vxc_options *options, const char *input,
                            bool *described, vxc_inputs *inputs, vxc_report *report);

/* Compares the file with the views as they are stored, and completes what depends on them. It
 * also drops a closing frame. `views` is NULL if there are no images; `first` is their first file.
 */
vxc_status vxc_scanner_match(vxc_scanner *scanner, vxc_options *options, vxc_source *views,
                             const char *first, vxc_report *report);

/* Refuses options that need a scanner file, where there is none. */
vxc_status vxc_scanner_absent(const vxc_options *options, vxc_report *report);
