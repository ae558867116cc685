/* Leaving the slices that a watch has finished for an ordinary run to resume. */
#include "job/live/watch.h"
#include "job/run/record.h"

static bool was_used(const vxc_live *live, const vxc_arrival *file) {
    int view = file->taken ? vxc_live_index(live, file->view) : -1;
    return view >= 0 && vxc_live_slabs_used(live->slabs, view);
}

/* Lists the dataset's files, and then a path for each view, which is empty unless it was used. */
static vxc_status list_used(vxc_inputs *inputs, const vxc_watcher *self) {
    const vxc_inputs *others = &self->live->dataset->inputs;
    for (size_t i = 0; i < others->count; i++)
        VXC_TRY(vxc_inputs_add(inputs, others->paths[i], self->trial));
    const vxc_arrival *file = self->arrivals.files, *end = file + self->arrivals.count;
    for (int view = 0; view < self->arrivals.expected; view++) {
        bool there = file < end && file->view == view;
        VXC_TRY(vxc_inputs_add(inputs, there && was_used(self->live, file) ? file->path : "",
                               self->trial));
        file += there;
    }
    return VXC_OK;
}

static bool is_unchanged(const vxc_watcher *self) {
    bool same = vxc_files_stamp(&self->references) == self->reference_digest;
    for (size_t i = 0; same && i < self->arrivals.count; i++) {
        const vxc_arrival *file = &self->arrivals.files[i];
        same = !was_used(self->live, file) || vxc_file_stamp(file->path) == file->accepted;
    }
    return same;
}

/* Slices that `strict` objects to are not kept, or the resumed run would let them through. */
static bool hand_over(const vxc_watcher *self) {
    vxc_live *live = self->live;
    const vxc_range views = {(int)live->dataset->inputs.count, self->arrivals.expected};
    vxc_inputs inputs = {0};
    vxc_report *identity = NULL, *trial = self->trial;
    bool done = vxc_publish_flaws(&live->job, live->calibration->frames, vxc_live_bad_pixels(live),
                                  live->clipped, trial) == VXC_OK &&
                list_used(&inputs, self) == VXC_OK &&
                vxc_identity_make(&identity, &live->job, trial) == VXC_OK && identity &&
                vxc_partial_hand_over(live->partial, identity, &inputs, views, trial) == VXC_OK;
    vxc_report_destroy(identity);
    vxc_inputs_free(&inputs);
    return done && is_unchanged(self); /* which comes last, so that no change can slip between */
}

void vxc_watcher_hand_over(vxc_watcher *self) {
    vxc_live *live = self->live;
    int kept = 0;
    if (live && live->finished && live->partial && hand_over(self)) {
        kept = vxc_partial_close(live->partial);
        live->partial = NULL;
    }
    if (vxc_report_find(self->report, "finished-slices"))
        vxc_report_number(self->report, "finished-slices", kept, "counted");
}
