/* The compressed chunks of an HDF5 volume, and their index. The library would take them one at a
 * time from one process, and a kill could leave its index broken, so they bypass it. */
#pragma once

#include "formats/volumes/chunks.h"

/* The chunk's extent along x (axis 0) or y. */
static inline int vxc_hdf5_chunk_side(const vxc_volume_header *header, int axis) {
    return vxc_chunk_side(header->size[axis], VXC_CHUNK_SIDE);
}

/* The index starts at the volume's `offset`, and the chunks follow it. */
uint64_t vxc_hdf5_index_bytes(const vxc_volume_header *header);

/* The first is for a file in which the library has just laid out an empty dataset, with the shuffle
 * and deflate filters, in its earliest format. The second is for one that another run has begun. */
vxc_status vxc_hdf5_chunks_begin(const vxc_volume_file *volume, vxc_report *report);
vxc_status vxc_hdf5_chunks_check(const vxc_volume_file *volume, vxc_report *report);

vxc_status vxc_hdf5_chunks_write(const vxc_volume_file *volume, int slice, const void *voxels,
                                 vxc_report *report);
vxc_status vxc_hdf5_chunks_finish(const vxc_volume_file *volume, vxc_report *report);
