/* A libtiff handle that never prints, and that can start at any page. */
#pragma once

#include <tiffio.h>

#include "io/files.h"

/* A handle serves one thread, and must not move while it is open. */
typedef struct vxc_tiff {
    TIFF *tiff;
    const vxc_file *file; /* borrowed */
    uint64_t position;
    unsigned char header[16]; /* what libtiff is given for the start of the file */
    size_t header_bytes;
    char error[256]; /* libtiff's first complaint */
} vxc_tiff;

/* Starts at the directory with that offset, or with 0 at the first. Close with TIFFClose. */
vxc_status vxc_tiff_begin(vxc_tiff *handle, const vxc_file *file, uint64_t directory,
                          vxc_report *report);
vxc_status vxc_tiff_damaged(const vxc_tiff *handle, vxc_report *report);
