#include "recon/banks.h"

enum { WRITE_BYTES = 256 << 20 }; /* between two chances to cancel */

vxc_status vxc_read_view(void *pixels, const vxc_design *design, const vxc_source *source, int view,
                         vxc_report *report) {
    vxc_range runs[2];
    vxc_design_stored_runs(design, runs);
    for (int i = 0; i < 2; i++) {
        if (runs[i].count)
            VXC_TRY(source->read(source, view, runs[i], pixels, report));
        pixels = (char *)pixels + (size_t)runs[i].count * vxc_source_row_bytes(source);
    }
    return VXC_OK;
}

vxc_status vxc_deliver(vxc_delivery *self, const vxc_piece pieces[2], vxc_report *report) {
    size_t voxels = self->sink->slice_voxels;
    int most = (int)VXC_DIVIDE_UP(WRITE_BYTES / sizeof(float), voxels);
    for (const vxc_piece *piece = pieces; piece < pieces + 2; piece++) {
        /* A piece lies within one run of the slab. */
        int first = vxc_slab_slice(&self->design->slab, piece->slices.first);
        for (int done = 0; done < piece->slices.count; done += most) {
            vxc_range slices = {first + done, VXC_MIN(most, piece->slices.count - done)};
            VXC_TRY(vxc_sink_write(self->sink, slices, piece->voxels + (size_t)done * voxels,
                                   self->pool, report));
            self->written += slices.count;
            VXC_TRY(vxc_tick(self->run, self->stage, self->written,
                             self->design->job.grid.size[VXC_Z], report));
        }
    }
    return VXC_OK;
}
