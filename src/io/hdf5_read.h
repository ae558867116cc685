/* Scans in HDF5 files. */
#pragma once

#include "io/metadata.h"

/* By the path's ending. */
bool vxc_is_hdf5(const char *path);
bool vxc_is_nexus(const char *path);

/* The frames with that role. A file of frames alone, with no roles and no turning, has any role. */
vxc_status vxc_hdf5_frames_open(vxc_source **source, const char *path, vxc_role role,
                                vxc_report *report);

/* Gives `options` what the file knows and they do not state yet: flats, darks, angles, distances
 * and pitch. The files that its links lead to are added to `inputs`. */
vxc_status vxc_hdf5_fill_options(vxc_options *options, const char *path, vxc_inputs *inputs,
                                 vxc_report *report);
