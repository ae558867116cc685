/* Where an HDF5 file keeps a scan: Data Exchange, NXtomo, or one bare stack. */
#pragma once

#include "formats/hdf5/items.h"
#include "formats/scanners/reading.h"

/* Gives what the file knows and no option states yet: flats, darks, angles, distances and pitch.
 * The files that its links lead to are added to the inputs. */
void vxc_hdf5_describe(vxc_reading *reading);

#ifdef VXC_HAS_HDF5
/* Names of datasets and groups; "" for those that the file lacks. */
typedef struct vxc_hdf5_layout {
    char frames[3][VXC_HDF5_NAME];  /* by vxc_role */
    char key[VXC_HDF5_NAME];        /* gives each frame of the one stack its role */
    char control[VXC_HDF5_NAME];    /* marks the frames that were taken only to check alignment */
    char dark_value[VXC_HDF5_NAME]; /* stands for the darks, if there are none */
    char angles[VXC_HDF5_NAME];
    char detector[VXC_HDF5_NAME], source[VXC_HDF5_NAME], sample[VXC_HDF5_NAME];
    bool in_metres; /* lengths without units are, as Data Exchange lays down */
} vxc_hdf5_layout;

/* This and the functions below need the lock. */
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

/* What turns the stored images upright. Warns of any rotation that it leaves out. */
vxc_orientation vxc_hdf5_mounting(const vxc_hdf5 *file, const char *detector, vxc_report *report);
#endif
