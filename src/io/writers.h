/* The formats that hold a volume. outputs.c has their registry. */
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

vxc_status vxc_nrrd_describe(vxc_preamble *preamble, const vxc_volume_header *header, vxc_type type,
                             vxc_report *report);
vxc_status vxc_mha_describe(vxc_preamble *preamble, const vxc_volume_header *header, vxc_type type,
                            vxc_report *report);

/* These start the drafts, and replace `write` and `complete` where they must. */
vxc_status vxc_slices_begin(vxc_file_sink *self, const vxc_output *output, vxc_report *report);
vxc_status vxc_hdf5_begin(vxc_file_sink *self, const vxc_output *output, vxc_report *report);
vxc_status vxc_vgi_begin(vxc_file_sink *self, const vxc_output *output, vxc_report *report);
vxc_status vxc_zarr_begin(vxc_file_sink *self, const vxc_output *output, vxc_report *report);
