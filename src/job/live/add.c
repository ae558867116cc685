/* Giving a live reconstruction its views. Each is judged as it comes, without waiting for its
 * neighbours, and the latest good one stands in for a bad one. */
#include <stdlib.h>

#include "inspect/frames.h"
#include "job/live/live.h"
#include "os/system.h"

static int compare(const void *left, const void *right) {
    return *(const int *)left - *(const int *)right;
}

int vxc_live_index(const vxc_live *self, int view) {
    const int *numbers = self->dataset->scan.numbers;
    const int *found =
        bsearch(&view, numbers, (size_t)self->job.views->views, sizeof view, compare);
    return found ? (int)(found - numbers) : -1;
}

vxc_demand vxc_live_demand(const vxc_live *self, int view) {
    int used = vxc_live_index(self, view);
    return used >= 0 && self->slabs ? vxc_live_slabs_demand(self->slabs, used) : (vxc_demand){0};
}

vxc_status vxc_live_prepare(vxc_live *self, vxc_report *report) {
    const vxc_source *stored = &self->stored;
    for (int view = 0; view < stored->views; view++)
        self->added[view] = vxc_live_index(self, view) < 0;
    self->stand_in_pixels = malloc((size_t)stored->rows * vxc_source_row_bytes(stored));
    if (!self->stand_in_pixels)
        return vxc_no_memory(report);
    const vxc_array image = vxc_array_3d(self->stand_in_pixels, vxc_pixel_type(stored->stored), 1,
                                         stored->rows, stored->columns);
    VXC_TRY(vxc_source_wrap(&self->stand_in, &image, "view", report));
    return vxc_sample_create(&self->sample, self->job.views, report);
}

/* Measures and checks what had to wait for a view. */
static vxc_status take_first(vxc_live *self, const vxc_source *image, const vxc_run *run,
                             vxc_report *report) {
    self->first = image;
    vxc_status status = self->slabs ? vxc_check_views(&self->job, self->job.views, NULL, report)
                                    : vxc_live_start(self, run, report);
    self->first = NULL;
    VXC_TRY(status);
    return vxc_check_strict(self->job.options, report);
}

/* `views` are stored ones, and `used` their indices among those that are used. */
static vxc_status add(vxc_live *self, const int *views, const int *used, int count,
                      const vxc_run *run, vxc_report *report) {
    if (!self->count)
        VXC_TRY(take_first(self, self->given[views[0]], run, report));
    const vxc_source *latest = self->stand_in;
    for (int i = 0; i < count; i++) {
        bool again = self->added[views[i]];
        bool good = !vxc_is_left_out(self->calibration->frames, used[i]);
        if (!again)
            VXC_TRY(vxc_frames_admit(&good, self->calibration->frames, used[i], report));
        latest = self->given[views[i]] = good ? self->given[views[i]] : latest;
        if (!again)
            VXC_TRY(vxc_sample_take(self->sample, self->job.views, used[i],
                                    &self->calibration->flat_field, report));
    }
    vxc_status status = vxc_live_slabs_add(self->slabs, self->feed.views, used, count, run, report);
    for (int i = 0; i < count; i++) {
        if (self->added[views[i]] || vxc_live_demand(self, views[i]).ready)
            continue;
        self->added[views[i]] = true;
        self->count++;
    }
    if (latest != self->stand_in)
        VXC_TRY(
            latest->read(latest, 0, (vxc_range){0, latest->rows}, self->stand_in_pixels, report));
    return status;
}

vxc_status vxc_live_add(vxc_live *self, const int *views, vxc_source *const *images, int count,
                        const vxc_run *run, vxc_report *report) {
    int stored[VXC_LIVE_AT_ONCE], used[VXC_LIVE_AT_ONCE], wanted = 0;
    for (int i = 0; i < count; i++)
        if ((used[wanted] = vxc_live_index(self, views[i])) >= 0)
            self->given[stored[wanted++] = views[i]] = images[i];
    if (!wanted)
        return VXC_OK;
    for (int i = 0; i < wanted; i++)
        self->pushed = self->added[stored[i]] ? self->pushed : vxc_now();
    vxc_status status = add(self, stored, used, wanted, run, report);
    for (int i = 0; i < wanted; i++)
        self->given[stored[i]] = NULL;
    return status;
}
