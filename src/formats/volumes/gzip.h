/* A volume of a head and packed slices, as one gzip stream. These serve as a format's members. */
#pragma once

#include "formats/format.h"

/* For `create`, once it has filled `head`. */
vxc_status vxc_gzip_create(vxc_volume_file *volume, const vxc_output *output, vxc_report *report);
vxc_status vxc_gzip_write(const vxc_volume_file *volume, int slice, const void *voxels,
                          vxc_report *report);
vxc_status vxc_gzip_finish(vxc_volume_file *volume, vxc_report *report);
