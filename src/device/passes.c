#include "device/passes.h"

/* A run of layers needs room for as many layers again, which arrive while it lasts. */
static void start_run(vxc_passes *self, int filtered, int left) {
    int most = VXC_MIN(self->ample, left * self->subset / 2);
    if (self->ring < self->layers)
        most = VXC_MIN(most, (self->ring - self->subset) / 2);
    most = VXC_MAX(most, self->subset + self->group - 1);
    int count = VXC_MIN(most, filtered - self->rest.layers.first);
    count = count < self->least && self->ring >= self->layers ? 0 : count;
    int end = self->rest.layers.first + count;
    int begun = !self->starts        ? count % self->group
                : end < self->layers ? end - self->starts[end]
                                     : 0;
    self->rest.layers.count = count - begun;
    self->rest.levels = (vxc_range){0, self->rest.layers.count ? self->levels : 0};
}

vxc_ring_pass vxc_next_pass(vxc_passes *self, int filtered, int left) {
    vxc_ring_pass *rest = &self->rest;
    if (!rest->levels.count)
        start_run(self, filtered, left);

    int64_t work = (int64_t)rest->layers.count * rest->levels.count;
    int64_t pace = (int64_t)self->subset * self->levels;
    int passes = (int)VXC_MIN(VXC_DIVIDE_UP(2 * work, pace), left);
    if (self->ring < self->layers) {
        int room = self->ring - (self->group - 1) - (filtered - rest->layers.first);
        passes = VXC_MIN(passes, room / self->subset);
    }
    int levels = VXC_ROUND_UP(VXC_DIVIDE_UP(rest->levels.count, VXC_MAX(passes, 1)), self->grain);
    vxc_ring_pass pass = {rest->layers, {rest->levels.first, VXC_MIN(levels, rest->levels.count)}};

    rest->levels.first += pass.levels.count;
    rest->levels.count -= pass.levels.count;
    if (!rest->levels.count)
        rest->layers = (vxc_range){rest->layers.first + rest->layers.count, 0};
    return pass;
}
