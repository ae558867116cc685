/* Where an HDF5 file keeps a scan: Data Exchange, NXtomo, or one bare stack. All need the lock. */
#pragma once

#include "io/hdf5_items.h"

#ifdef VXC_HAS_HDF5
/* Names of datasets and groups; "" for those that the file lacks. */
typedef struct vxc_hdf5_layout {
    char frames[3][VXC_HDF5_NAME]; /* by vxc_role */
    char key[VXC_HDF5_NAME];       /* gives each frame of the one stack its role */
    char angles[VXC_HDF5_NAME];
    char detector[VXC_HDF5_NAME], source[VXC_HDF5_NAME];
} vxc_hdf5_layout;

vxc_status vxc_hdf5_find(vxc_hdf5_layout *layout, const vxc_hdf5 *file, vxc_report *report);

/* The frames of a dataset that have one role. Free `indices`, also after a failure. */
typedef struct vxc_hdf5_frames {
    int count, total; /* with that role, and in the dataset */
    int late;         /* of that role, after the last view */
    int *indices;
    int rank, frame_axis;
    int rows, columns;
} vxc_hdf5_frames;

vxc_status vxc_hdf5_select(vxc_hdf5_frames *frames, const vxc_hdf5 *file,
                           const vxc_hdf5_layout *layout, vxc_role role, vxc_report *report);
#endif
