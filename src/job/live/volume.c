/* Taking the volume out of a live reconstruction: into an array or a picture. */
#include "job/live/live.h"
#include "job/pictures/pictures.h"

enum { LONGEST_SIDE = 640, MOST_RUNS = 40 };

char *vxc_format_missing(char *text, size_t size, const bool *there, int count) {
    text[0] = '\0';
    for (int first = 0, runs = 0; first < count && runs <= MOST_RUNS; first++) {
        if (there[first])
            continue;
        int last = first;
        while (last + 1 < count && !there[last + 1])
            last++;
        if (runs == MOST_RUNS)
            vxc_append(text, size, " ", "and more");
        else
            vxc_append(text, size, ", ", last == first ? "%d" : "%d to %d", first, last);
        runs++;
        first = last;
    }
    return text;
}

static double scale_so_far(const vxc_live *self) {
    return (double)self->job.views->views / self->count;
}

static vxc_status check_array(const vxc_live *self, const vxc_array *volume, vxc_type type,
                              vxc_report *report) {
    if (self->streams)
        return vxc_refuse(report,
                          "the slices go to %s as they are finished, so the volume is not in "
                          "memory; read that file once it has been written",
                          self->output);
    int64_t shape[3];
    vxc_volume_shape(self->job.settings, shape);
    return vxc_array_require(volume, "volume", type, shape, report);
}

vxc_status vxc_live_read(vxc_live *self, const vxc_array *volume, const vxc_run *run,
                         vxc_report *report) {
    vxc_report_begin(report);
    const vxc_grid *grid = self->job.grid;
    VXC_TRY(check_array(self, volume, VXC_FLOAT32, report));
    if (!self->count) {
        memset(volume->data, 0, vxc_volume_bytes(grid));
        return VXC_OK;
    }
    vxc_encoder encoder;
    vxc_sink *sink = vxc_encode_to_array(&encoder, VXC_FLOAT32, (vxc_line){scale_so_far(self), 0},
                                         volume->data, vxc_slice_voxels(grid));
    return vxc_live_slabs_give(self->slabs, 0, sink, "write", run, report);
}

vxc_status vxc_live_await_whole(vxc_live *self, const vxc_run *run, vxc_report *report) {
    int views = self->job.views->views;
    char list[VXC_MESSAGE_SIZE / 2];
    if (self->count < views)
        return vxc_fail(report, VXC_ERROR_DATA, "%d of %d views are missing: %s",
                        views - self->count, views,
                        vxc_format_missing(list, sizeof list, self->added, self->stored.views));
    double whole = 0;
    VXC_TRY(vxc_live_slabs_settle(self->slabs, &whole, run, report));
    vxc_report_number(report, "last-view-delay", fmax(whole - self->pushed, 0), "measured");
    return VXC_OK;
}

int64_t vxc_live_bad_pixels(const vxc_live *self) {
    return vxc_live_slabs_bad_pixels(self->slabs) +
           (self->feed.corrected ? vxc_corrected_bad_pixels(self->feed.corrected) : 0);
}

vxc_status vxc_live_publish_flaws(vxc_live *self, int64_t clipped, vxc_report *report) {
    VXC_TRY(vxc_check_views(&self->job, self->job.views, self->sample, report));
    return vxc_publish_flaws(&self->job, self->calibration->frames, vxc_live_bad_pixels(self),
                             clipped, report);
}

vxc_status vxc_live_finish(vxc_live *self, const vxc_array *volume, const vxc_run *run,
                           vxc_report *report) {
    vxc_report_begin(report);
    VXC_TRY(check_array(self, volume, self->job.settings->values.type, report));
    VXC_TRY(vxc_live_await_whole(self, run, report));
    vxc_encoder encoder;
    vxc_sink *sink =
        vxc_encode_to_array(&encoder, volume->type, vxc_values_line(&self->job.settings->values),
                            volume->data, vxc_slice_voxels(self->job.grid));
    VXC_TRY(vxc_live_slabs_give(self->slabs, 0, sink, "write", run, report));
    return vxc_live_publish_flaws(self, encoder.clipped, report);
}

static vxc_status drop_slice(vxc_sink *sink, int slice, const void *voxels, vxc_report *report) {
    return VXC_OK;
}

vxc_status vxc_live_tap(vxc_tap **tap, const vxc_job *job, vxc_report *report) {
    int corner[3];
    vxc_volume_corner(job->settings, corner);
    return vxc_tap_create(tap, job->grid, corner, LONGEST_SIDE, report);
}

static vxc_status sections_so_far(vxc_plane sections[3], vxc_live *self, const vxc_run *run,
                                  vxc_report *report) {
    vxc_tap *tap = NULL;
    VXC_TRY(vxc_live_tap(&tap, &self->job, report));
    vxc_sink nowhere = {vxc_slice_voxels(self->job.grid), NULL, drop_slice};
    vxc_status status =
        vxc_live_slabs_give(self->slabs, 0, vxc_tap_before(tap, &nowhere), "preview", run, report);
    if (status == VXC_OK)
        status = vxc_tap_sections(tap, sections, report);
    vxc_tap_destroy(tap);
    return status;
}

vxc_status vxc_live_draw(vxc_live *self, const char *path, const vxc_run *run, vxc_report *report) {
    const vxc_job *job = &self->job;
    vxc_plane sections[3] = {0};
    vxc_status status = self->streams ? vxc_tap_sections(self->tap, sections, report)
                                      : sections_so_far(sections, self, run, report);
    vxc_line map = job->settings->values.map;
    map.slope *= self->streams ? 1 : scale_so_far(self);
    char note[96];
    vxc_format(note, sizeof note, "%d of %d views", self->count, job->views->views);
    if (self->streams)
        vxc_append(note, sizeof note, ", ", "%d of %d slices", self->finished,
                   job->grid->size[VXC_Z]);
    const vxc_sheet sheet = {sections, 3, vxc_picture_unit(job->grid), map, note};
    if (status == VXC_OK)
        status = vxc_sheet_write(&(vxc_output){path, true, &self->inputs}, &sheet, report);
    vxc_planes_free(sections, 3);
    return status;
}
