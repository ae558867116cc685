#include "engine/partition.h"

#include <stdlib.h>

/* Of a tight budget, views take this share and voxels the rest. Fewer views in a subset mean more
 * trips through the slab, and thinner slabs mean more rows to filter twice. */
enum { VIEWS_SHARE = 4 };

void vxc_slab_design(vxc_design *design, const vxc_work *work, const vxc_slab *slab) {
    vxc_design_narrow(design, &work->design, slab);
    if (work->tuning.live && !work->to_disk) /* any view may be pushed */
        design->views = (vxc_range){0, design->measured.views};
}

void vxc_held_runs(vxc_range runs[2], const vxc_partition *partition, const vxc_design *slab) {
    vxc_design_stored_runs(slab, runs);
    if (partition->held_rows.count || !runs[0].count) {
        runs[0] = partition->held_rows.count ? partition->held_rows : runs[1];
        runs[1] = (vxc_range){0};
    }
}

static vxc_need held_need(const vxc_partition *self, const vxc_work *work, const vxc_design *slab) {
    vxc_range runs[2];
    vxc_held_runs(runs, self, slab);
    return self->holds ? work->holding.of(work->holding.context, runs, &self->tuning)
                       : (vxc_need){0};
}

/* Finds out what the back end chooses for a design. */
static vxc_status ask(vxc_fdk *choices, const vxc_work *work, const vxc_design *design,
                      const vxc_tuning *tuning, vxc_report *report) {
    vxc_fdk *fdk;
    vxc_status status = vxc_fdk_open(&fdk, work->backend, design, tuning, NULL, report);
    if (status == VXC_OK)
        *choices = *fdk;
    vxc_fdk_destroy(fdk);
    return status;
}

/* Turns the slabs round if the scan goes down. */
static void follow_scan(vxc_partition *self) {
    int rise = 0;
    for (int i = 1; i < self->count; i++) {
        const vxc_range before = self->views[i - 1], now = self->views[i];
        int step = 2 * (now.first - before.first) + now.count - before.count;
        rise += (step > 0) - (step < 0);
    }
    for (int i = 0, k = self->count - 1; rise < 0 && i < k; i++, k--) {
        const vxc_slab slab = self->slabs[i];
        const vxc_range views = self->views[i];
        self->slabs[i] = self->slabs[k];
        self->views[i] = self->views[k];
        self->slabs[k] = slab;
        self->views[k] = views;
    }
}

/* The most slabs, from any one on, that the views up to that one's last may open. */
static int most_together(const vxc_partition *self) {
    int most = 1;
    for (int i = 0; i < self->count; i++)
        for (int k = i + most; k < self->count; k++)
            if (self->views[k].first < self->views[i].first + self->views[i].count)
                most = k - i + 1;
    return most;
}

/* Makes the need that of as many slabs as a live run has open while its views come in order. */
static void open_together(vxc_partition *self, const vxc_work *work) {
    const vxc_need one = self->need;
    int together = most_together(self);
    uint64_t room = VXC_MIN(work->host_budget / VXC_MAX(one.host, 1), (uint64_t)self->count);
    self->room = (int)(one.device ? VXC_MIN(work->device_budget / one.device, room) : room);
    self->least = work->rereads ? 1 : together;
    self->fits = self->room >= self->least;
    uint64_t open = (uint64_t)VXC_CLAMP(self->room, self->least, together);
    self->need = (vxc_need){open * one.host, open * one.device};
}

/* Cuts at that thickness, and finds the need. Unless `thorough`, this stops at the first slab that
 * does not fit. */
static vxc_status try_cut(vxc_partition *self, const vxc_work *work, int thickness, bool thorough,
                          vxc_report *report) {
    self->count = vxc_cut_slabs(self->slabs, work->wanted, work->design.job.grid.size[VXC_Z],
                                self->fold, thickness);
    self->thickness = thickness;
    self->need = (vxc_need){0};
    self->rows = self->batches = self->thickest = 0;
    self->fits = true;
    for (int i = 0; i < self->count && (self->fits || thorough); i++) {
        vxc_design design;
        vxc_fdk fdk;
        vxc_slab_design(&design, work, &self->slabs[i]);
        VXC_TRY(ask(&fdk, work, &design, &self->tuning, report));
        uint64_t voxels =
            fdk.op.works_on_host && !work->in_place ? vxc_volume_bytes(&design.job.grid) : 0;
        const vxc_need held = held_need(self, work, &design);
        self->views[i] = design.views;
        self->choices = i ? self->choices : fdk;
        self->batches += VXC_DIVIDE_UP(fdk.schedule.slots, fdk.schedule.batch);
        self->need.host = VXC_MAX(self->need.host, fdk.host_bytes + voxels + held.host);
        self->need.device = VXC_MAX(self->need.device, fdk.device_bytes + held.device);
        self->thickest = VXC_MAX(self->thickest, vxc_slab_slices(&self->slabs[i]));
        self->rows += design.stored_rows.count;
        self->fits =
            self->need.host <= work->host_budget && self->need.device <= work->device_budget;
    }
    if (self->fits || thorough)
        follow_scan(self);
    if (work->tuning.live && (self->fits || thorough))
        open_together(self, work);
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
    int slices = work->design.job.grid.size[VXC_Z];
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

/* Offers the operators what the slabs leave of the device's budget. Alignment and the host's tables
 * can put them just past a budget, so the offer is halved until they fit. */
static vxc_status use_spare(vxc_partition *self, const vxc_work *work, vxc_report *report) {
    self->tuning.device_spare = work->device_budget - self->need.device;
    for (int thickness = self->thickness;; self->tuning.device_spare /= 2) {
        VXC_TRY(try_cut(self, work, thickness, false, report));
        if (self->fits || !self->tuning.device_spare)
            return VXC_OK;
    }
}

/* Keeps to one thickness, and halves the buffers for views until the slabs fit. */
static vxc_status keep_thickness(vxc_partition *self, const vxc_work *work, int thickness,
                                 vxc_report *report) {
    for (vxc_tuning *tuning = &self->tuning;;) {
        VXC_TRY(try_cut(self, work, thickness, true, report));
        if (self->fits || tuning->host_views == 1)
            return VXC_OK;
        tuning->host_views =
            VXC_MAX((tuning->host_views ? tuning->host_views : self->choices.host_bytes) / 2, 1);
        if (self->need.device > work->device_budget || tuning->device_views)
            tuning->device_views = 2 * tuning->host_views;
    }
}

/* A slab as thick as a view sees has each view filtered two or three times. Views that come only
 * once need all their slabs open, and thinner ones waste less of that room. */
static vxc_status cut_live(vxc_partition *self, const vxc_work *work, vxc_report *report) {
    int slices = work->design.job.grid.size[VXC_Z];
    if (!work->to_disk)
        return keep_thickness(self, work, slices, report);
    VXC_TRY(ask(&self->choices, work, &work->design, &work->tuning, report));
    int grain = self->choices.grain, seen = VXC_MIN(vxc_design_seen(&work->design), slices);
    int most = seen < grain ? seen : seen / grain * grain;
    VXC_TRY(try_cut(self, work, most, false, report));
    if (self->fits)
        return VXC_OK;
    return work->rereads ? squeeze(self, work, most, grain, report)
                         : keep_thickness(self, work, VXC_DIVIDE_UP(most, 4), report);
}

vxc_status vxc_partition_make(vxc_partition *self, const vxc_work *work, vxc_report *report) {
    int slices = work->design.job.grid.size[VXC_Z], wanted = 0;
    *self = (vxc_partition){.slabs = calloc((size_t)slices, sizeof *self->slabs),
                            .views = calloc((size_t)slices, sizeof *self->views),
                            .tuning = work->tuning,
                            .fold = VXC_NO_FOLD,
                            .holds = work->holding.of,
                            .held_rows = work->held_rows};
    if (!self->slabs || !self->views)
        return vxc_no_memory(report);
    for (int slice = 0; slice < slices; slice++)
        wanted += !work->wanted || work->wanted[slice];

    if (work->tuning.live)
        return cut_live(self, work, report);
    VXC_TRY(ask(&self->choices, work, &work->design, &work->tuning, report));
    const vxc_fdk whole = self->choices;
    self->fold = whole.fold;

    /* Two slabs each let a quick worker take over from a slow one. */
    int most = work->workers > 1 ? VXC_DIVIDE_UP(wanted, 2 * work->workers) : 2 * slices;
    most = VXC_ROUND_UP(VXC_MAX(most, 1), whole.grain);
    most = work->to_disk || whole.holds_views ? VXC_MIN(most, whole.ample) : most;
    most = work->tuning.slab ? work->tuning.slab : most;
    VXC_TRY(work->tuning.slab ? try_cut(self, work, most, false, report)
                              : even_out(self, work, most, whole.grain, report));
    if (!self->fits)
        VXC_TRY(squeeze(self, work, most, whole.grain, report));
    return self->count && whole.device_bytes ? use_spare(self, work, report) : VXC_OK;
}

void vxc_partition_free(vxc_partition *partition) {
    free(partition->slabs);
    free(partition->views);
    partition->slabs = NULL;
    partition->views = NULL;
}
