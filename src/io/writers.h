/* The registry of formats for volumes, and what each has to work with. */
#pragma once

#include "io/draft.h"
#include "io/formats.h"

/* Gives the bytes that come before packed voxels of that type, in the host's byte order. */
typedef vxc_status (*vxc_describer)(vxc_preamble *preamble, const vxc_volume_header *header,
                                    vxc_type type, vxc_report *report);

/* What every sink for files starts with. */
typedef struct vxc_file_sink {
    vxc_sink sink;
    vxc_volume_header header; /* with its type stated */
    size_t slice_bytes;
    vxc_draft draft;
    vxc_draft companion; /* the second file of a pair */
    uint64_t start;      /* of the voxels, if they are packed in `draft` */
    vxc_preamble preamble;

    /* Adds all that is not voxels to the drafts. It may be called again, by another process too. */
    vxc_status (*complete)(struct vxc_file_sink *self, vxc_report *report);
    void *state; /* the format's own, which is freed with the sink */
} vxc_file_sink;

static inline uint64_t vxc_file_sink_bytes(const vxc_file_sink *self) {
    return (uint64_t)self->header.size[2] * self->slice_bytes;
}

/* A sink's `write` to begin with, for voxels that are packed from `start` on. Its `complete` writes
 * the preamble. */
vxc_status vxc_write_packed(vxc_sink *sink, int slice, const void *voxels, vxc_report *report);

/* Waits until all that has been written is on the disk. */
vxc_status vxc_file_sink_sync(vxc_sink *sink, vxc_report *report);

/* Begins a format that is a preamble before packed voxels. */
vxc_status vxc_begin_packed(vxc_file_sink *self, const vxc_output *output, vxc_describer describe,
                            vxc_report *report);

/* Each line names the function vxc_begin_NAME, which starts the drafts, and replaces `write` and
 * `complete` where it must. Messages list the endings that are marked true. A shell completes a
 * store's name with a slash. */
#define VXC_VOLUME_FORMATS(FORMAT) \
    FORMAT(".tif", tiff, true)     \
    FORMAT(".tiff", tiff, false)   \
    FORMAT(".nrrd", nrrd, true)    \
    FORMAT(".mha", mha, true)      \
    FORMAT(".npy", npy, true)      \
    FORMAT(".h5", hdf5, true)      \
    FORMAT(".hdf5", hdf5, false)   \
    FORMAT(".zarr", zarr, true)    \
    FORMAT(".zarr/", zarr, false)  \
    FORMAT(".vgi", vgi, true)      \
    FORMAT("/", slices, false)

#define VXC_DECLARE_BEGIN(ending, name, listed) \
    vxc_status vxc_begin_##name(vxc_file_sink *self, const vxc_output *output, vxc_report *report);
VXC_VOLUME_FORMATS(VXC_DECLARE_BEGIN)
