#include "engine/live_slabs.h"

#include <stdlib.h>

typedef struct {
    vxc_design design;
    vxc_fdk *fdk;
    vxc_stream *stream;
    int lacking; /* views */
    bool had[];  /* for each view of the scan */
} open_slab;

struct vxc_live_slabs {
    const vxc_work *work;
    vxc_partition partition;
    vxc_threads threads;
    int first;    /* that has not been closed */
    int extra;    /* open slabs that are not among those that room is kept for */
    int *lacking; /* for each view, the slabs that have yet to take it */
    int64_t bad_pixels;
    double idle_since; /* of the slabs that have been given out */
    struct {
        open_slab *open;
        bool closed;
    } slabs[];
};

static bool has_room_kept(const vxc_live_slabs *self, int index) {
    return index < self->first + self->partition.least;
}

static void release(vxc_live_slabs *self, int index) {
    open_slab *slab = self->slabs[index].open;
    if (slab) {
        vxc_stream_destroy(slab->stream);
        vxc_fdk_destroy(slab->fdk);
    }
    free(slab);
    self->slabs[index].open = NULL;
}

static vxc_status equip(vxc_live_slabs *self, int index, vxc_report *report) {
    const vxc_work *work = self->work;
    open_slab *slab = calloc(1, sizeof *slab + (size_t)work->design.measured.views);
    if (!slab)
        return vxc_no_memory(report);
    self->slabs[index].open = slab;
    vxc_slab_design(&slab->design, work, &self->partition.slabs[index]);
    slab->lacking = slab->design.views.count;
    VXC_TRY(vxc_fdk_open(&slab->fdk, work->backend, &slab->design, &self->partition.tuning,
                         self->threads.workers, report));
    return vxc_fdk_allocate(slab->fdk, work->flat_field, report);
}

static vxc_status start(vxc_live_slabs *self, int index, const vxc_run *run, vxc_report *report) {
    vxc_status status = self->slabs[index].open ? VXC_OK : equip(self, index, report);
    open_slab *slab = self->slabs[index].open;
    if (status == VXC_OK)
        status = vxc_stream_create(&slab->stream, slab->fdk, &self->threads, run, report);
    if (status == VXC_OK)
        self->extra += !has_room_kept(self, index);
    else
        release(self, index);
    return status;
}

static vxc_status set_up(vxc_live_slabs *self, vxc_report *report) {
    self->lacking = calloc((size_t)self->work->design.measured.views, sizeof *self->lacking);
    if (!self->lacking)
        return vxc_no_memory(report);
    for (int i = 0; i < self->partition.count; i++)
        for (int k = 0; k < self->partition.views[i].count; k++)
            self->lacking[self->partition.views[i].first + k]++;
    VXC_TRY(vxc_threads_create(&self->threads, self->work->tuning.threads, report));
    return equip(self, 0, report);
}

vxc_status vxc_live_slabs_create(vxc_live_slabs **result, const vxc_work *work,
                                 vxc_partition *partition, vxc_report *report) {
    vxc_live_slabs *self = *result =
        calloc(1, sizeof *self + (size_t)partition->count * sizeof *self->slabs);
    if (!self)
        return vxc_no_memory(report);
    self->work = work;
    self->partition = *partition;
    partition->slabs = NULL;
    partition->views = NULL;
    vxc_status status = set_up(self, report);
    if (status != VXC_OK) {
        vxc_live_slabs_destroy(self);
        *result = NULL;
    }
    return status;
}

void vxc_live_slabs_destroy(vxc_live_slabs *self) {
    if (!self)
        return;
    for (int i = 0; i < self->partition.count; i++)
        release(self, i);
    vxc_threads_destroy(&self->threads);
    vxc_partition_free(&self->partition);
    free(self->lacking);
    free(self);
}

vxc_status vxc_live_slabs_start(vxc_live_slabs *self, const vxc_run *run, vxc_report *report) {
    return start(self, 0, run, report);
}

const vxc_fdk *vxc_live_slabs_first(const vxc_live_slabs *self) {
    return self->slabs[0].open->fdk;
}

const vxc_threads *vxc_live_slabs_threads(const vxc_live_slabs *self) {
    return &self->threads;
}

static bool needs(const vxc_live_slabs *self, int index, int view) {
    const vxc_range views = self->partition.views[index];
    return view >= views.first && view < views.first + views.count;
}

static bool lacks(const vxc_live_slabs *self, int index, int view) {
    const open_slab *slab = self->slabs[index].open;
    return needs(self, index, view) && !self->slabs[index].closed && !(slab && slab->had[view]);
}

/* `more` slabs are about to be opened beside those that are. */
static bool has_room(const vxc_live_slabs *self, int index, int more) {
    return self->slabs[index].open || has_room_kept(self, index) ||
           self->partition.least + self->extra + more < self->partition.room;
}

vxc_demand vxc_live_slabs_demand(const vxc_live_slabs *self, int view) {
    vxc_demand demand = {0};
    for (int i = self->first, more = 0; demand.ready + demand.waiting < self->lacking[view]; i++) {
        if (!lacks(self, i, view))
            continue;
        ++*(has_room(self, i, more) ? &demand.ready : &demand.waiting);
        more += !self->slabs[i].open && !has_room_kept(self, i);
    }
    return demand;
}

static vxc_status add_to(vxc_live_slabs *self, int index, const vxc_source *source,
                         const int *views, int count, const vxc_run *run, vxc_report *report) {
    int due[VXC_LIVE_AT_ONCE], wanted = 0;
    for (int i = 0; i < count; i++)
        if (lacks(self, index, views[i]))
            due[wanted++] = views[i];
    if (!wanted || !has_room(self, index, 0))
        return VXC_OK;
    if (!self->slabs[index].open)
        VXC_TRY(start(self, index, run, report));
    open_slab *slab = self->slabs[index].open;
    vxc_status status = vxc_stream_add(slab->stream, source, due, wanted, slab->had, run, report);
    for (int i = 0; i < wanted; i++) {
        slab->lacking -= slab->had[due[i]];
        self->lacking[due[i]] -= slab->had[due[i]];
    }
    return status;
}

vxc_status vxc_live_slabs_add(vxc_live_slabs *self, const vxc_source *source, const int *views,
                              int count, const vxc_run *run, vxc_report *report) {
    for (int i = self->first; i < self->partition.count; i++)
        VXC_TRY(add_to(self, i, source, views, count, run, report));
    return VXC_OK;
}

static vxc_status settle(vxc_live_slabs *self, int index, const vxc_run *run, vxc_report *report) {
    double since = 0;
    VXC_TRY(vxc_stream_settle(self->slabs[index].open->stream, &since, run, report));
    self->idle_since = VXC_MAX(self->idle_since, since);
    return VXC_OK;
}

vxc_status vxc_live_slabs_settle(vxc_live_slabs *self, double *idle_since, const vxc_run *run,
                                 vxc_report *report) {
    for (int i = self->first; i < self->partition.count; i++)
        if (self->slabs[i].open)
            VXC_TRY(settle(self, i, run, report));
    *idle_since = self->idle_since;
    return VXC_OK;
}

vxc_status vxc_live_slabs_give(vxc_live_slabs *self, int index, vxc_sink *sink, const char *stage,
                               const vxc_run *run, vxc_report *report) {
    VXC_TRY(settle(self, index, run, report));
    return vxc_stream_give(self->slabs[index].open->stream, sink, stage, run, report);
}

int vxc_live_slabs_whole(const vxc_live_slabs *self, vxc_slab *slices) {
    for (int i = self->first; i < self->partition.count; i++)
        if (self->slabs[i].open && !self->slabs[i].open->lacking) {
            *slices = self->partition.slabs[i];
            return i;
        }
    return -1;
}

void vxc_live_slabs_close(vxc_live_slabs *self, int index) {
    self->bad_pixels += self->slabs[index].open->fdk->bad_pixels;
    release(self, index);
    self->slabs[index].closed = true;
    while (self->first < self->partition.count && self->slabs[self->first].closed)
        self->first++;
    self->extra = 0;
    for (int i = self->first; i < self->partition.count; i++)
        self->extra += self->slabs[i].open && !has_room_kept(self, i);
}

bool vxc_live_slabs_used(const vxc_live_slabs *self, int view) {
    bool used = false;
    for (int i = 0; !used && i < self->partition.count; i++)
        used = self->slabs[i].closed && needs(self, i, view);
    return used;
}

int64_t vxc_live_slabs_bad_pixels(const vxc_live_slabs *self) {
    int64_t count = self->bad_pixels;
    for (int i = self->first; i < self->partition.count; i++)
        count += self->slabs[i].open ? self->slabs[i].open->fdk->bad_pixels : 0;
    return count;
}
