#include "recon/partition.h"

#include <stdlib.h>

#include "plan/slabs.h"

/* Of a tight budget, views take this share and voxels the rest. Fewer views in a round mean more
 * trips through the slab, and thinner slabs mean more rows to filter twice. */
enum { VIEWS_SHARE = 4 };

static vxc_status open_slab(vxc_engine **engine, vxc_design *design, const vxc_partition *self,
                            const vxc_work *work, const vxc_slab *slab, vxc_report *report) {
    vxc_design_narrow(design, work->design, slab);
    return work->backend->open(work->backend, engine, design, &self->tuning, report);
}

/* Cuts at that thickness, and finds the need. Unless `thorough`, this stops at the first slab that
 * does not fit. */
static vxc_status try_cut(vxc_partition *self, const vxc_work *work, int thickness, bool thorough,
                          vxc_report *report) {
    self->count = vxc_cut_slabs(self->slabs, work->wanted, work->design->job.grid.size[VXC_Z],
                                self->fold, thickness);
    self->thickness = thickness;
    self->need = (vxc_need){0};
    self->rows = self->batches = self->thickest = 0;
    self->fits = true;
    for (int i = 0; i < self->count && (self->fits || thorough); i++) {
        vxc_design design;
        vxc_engine *engine = NULL;
        vxc_status status = open_slab(&engine, &design, self, work, &self->slabs[i], report);
        if (status == VXC_OK) {
            uint64_t voxels =
                engine->works_on_host && !work->in_place ? vxc_volume_bytes(&design.job.grid) : 0;
            self->engine = i ? self->engine : *engine;
            self->batches += VXC_DIVIDE_UP(engine->schedule.slots, engine->schedule.batch);
            self->need.host = VXC_MAX(self->need.host, engine->host_bytes + voxels);
            self->need.device = VXC_MAX(self->need.device, engine->device_bytes);
        }
        vxc_engine_destroy(engine);
        VXC_TRY(status);
        self->thickest = VXC_MAX(self->thickest, vxc_slab_slices(&self->slabs[i]));
        self->rows += design.stored_rows.count;
        self->fits =
            self->need.host <= work->host_budget && self->need.device <= work->device_budget;
    }
    return VXC_OK;
}

/* Finds the greatest thickness that fits, below one that does not; 0 if there is none. */
static vxc_status bisect(int *good, int bad, vxc_partition *self, const vxc_work *work,
                         vxc_report *report) {
    for (*good = 0; bad - *good > 1;) {
        int middle = (*good + bad) / 2;
        VXC_TRY(try_cut(self, work, middle, false, report));
        *(self->fits ? good : &bad) = middle;
    }
    return VXC_OK;
}

/* Takes the thinnest whole grains that need no more slabs than `most` does. */
static vxc_status even_out(vxc_partition *self, const vxc_work *work, int most, int grain,
                           vxc_report *report) {
    int slices = work->design->job.grid.size[VXC_Z];
    int thickness = most < grain ? most : most / grain * grain;
    int count = vxc_cut_slabs(self->slabs, work->wanted, slices, self->fold, thickness);
    while (count > 1 && thickness > grain &&
           vxc_cut_slabs(self->slabs, work->wanted, slices, self->fold, thickness - grain) == count)
        thickness -= grain;
    VXC_TRY(try_cut(self, work, thickness, false, report));
    return self->fits || thickness == most ? VXC_OK : try_cut(self, work, most, false, report);
}

static vxc_status squeeze(vxc_partition *self, const vxc_work *work, int bad, int grain,
                          vxc_report *report) {
    int good = 0;
    for (int pass = 0; pass < 2 && !good; pass++) {
        self->tuning.host_views = pass ? 1 : work->host_budget / VIEWS_SHARE + 1;
        self->tuning.device_views = pass ? 1 : work->device_budget / VIEWS_SHARE + 1;
        VXC_TRY(bisect(&good, bad + 1, self, work, report));
    }
    if (good)
        return even_out(self, work, good, grain, report);
    VXC_TRY(try_cut(self, work, 1, true, report));
    self->count = 0;
    self->fits = false;
    return VXC_OK;
}

/* Offers the engines what the slabs leave of the device's budget. Alignment and the host's tables
 * can put them just past a budget, so the offer is halved until they fit. */
static vxc_status use_spare(vxc_partition *self, const vxc_work *work, vxc_report *report) {
    self->tuning.device_spare = work->device_budget - self->need.device;
    for (int thickness = self->thickness;; self->tuning.device_spare /= 2) {
        VXC_TRY(try_cut(self, work, thickness, false, report));
        if (self->fits || !self->tuning.device_spare)
            return VXC_OK;
    }
}

vxc_status vxc_partition_make(vxc_partition *self, const vxc_work *work, vxc_report *report) {
    int slices = work->design->job.grid.size[VXC_Z], wanted = 0;
    *self = (vxc_partition){.slabs = calloc((size_t)slices, sizeof *self->slabs), work->tuning};
    if (!self->slabs)
        return vxc_no_memory(report);
    for (int slice = 0; slice < slices; slice++)
        wanted += !work->wanted || work->wanted[slice];

    vxc_engine *engine = NULL;
    vxc_status status =
        work->backend->open(work->backend, &engine, work->design, &work->tuning, report);
    if (status == VXC_OK)
        self->engine = *engine;
    vxc_engine_destroy(engine);
    VXC_TRY(status);
    const vxc_engine whole = self->engine;
    self->fold = whole.fold;

    /* Two slabs each let a quick worker take over from a slow one. */
    int most = work->workers > 1 ? VXC_DIVIDE_UP(wanted, 2 * work->workers) : 2 * slices;
    most = VXC_ROUND_UP(VXC_MAX(most, 1), whole.grain);
    most = work->to_disk ? VXC_MIN(most, whole.ample) : most;
    most = work->tuning.slab ? work->tuning.slab : most;
    VXC_TRY(work->tuning.slab ? try_cut(self, work, most, false, report)
                              : even_out(self, work, most, whole.grain, report));
    if (!self->fits)
        VXC_TRY(squeeze(self, work, most, whole.grain, report));
    return self->count && whole.device_bytes ? use_spare(self, work, report) : VXC_OK;
}

void vxc_partition_free(vxc_partition *partition) {
    free(partition->slabs);
    partition->slabs = NULL;
}
