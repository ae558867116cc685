/* Sinks that write a volume to files, which appear only when they are whole. */
#pragma once

#include "formats/format.h"

/* Creates a volume in the format that the path's ending names. All that can be known to fail, such
 * as a lack of rights or of room, fails here. The sink is the start of a vxc_volume_file. */
vxc_status vxc_sink_create(vxc_sink **sink, const vxc_output *output,
                           const vxc_volume_header *header, vxc_report *report);

/* Adds all that is not voxels, but leaves the output under its temporary name. */
vxc_status vxc_volume_complete(vxc_volume_file *volume, vxc_report *report);

/* Waits until all that has been written is on the disk. */
vxc_status vxc_volume_sync(const vxc_volume_file *volume, vxc_report *report);
