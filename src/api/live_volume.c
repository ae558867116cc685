/* Taking the volume out of a live reconstruction: into an array, a file or a picture. */
#include <stdlib.h>

#include "api/corrections.h"
#include "api/live.h"
#include "api/pictures.h"
#include "api/record.h"
#include "base/system.h"
#include "io/partial.h"
#include "picture/tap.h"

enum { LONGEST_SIDE = 640, MOST_RUNS = 40 };

char *vxc_format_missing(char *text, size_t size, const bool *there, int count) {
    text[0] = '\0';
    for (int first = 0, runs = 0; first < count && runs <= MOST_RUNS; first++) {
        if (there[first])
            continue;
        int last = first;
        while (last + 1 < count && !there[last + 1])
            last++;
        size_t used = strlen(text);
        if (runs == MOST_RUNS)
            vxc_format(text + used, size - used, " and more");
        else if (last == first)
            vxc_format(text + used, size - used, "%s%d", runs ? ", " : "", first);
        else
            vxc_format(text + used, size - used, "%s%d to %d", runs ? ", " : "", first, last);
        runs++;
        first = last;
    }
    return text;
}

static double scale_so_far(const vxc_live *self) {
    return (double)self->scan->views->views / self->count;
}

static vxc_status check_array(const vxc_live *self, const vxc_array *volume, vxc_type type,
                              vxc_report *report) {
    int64_t shape[3];
    vxc_scan_volume_shape(self->scan, shape);
    return vxc_array_require(volume, "volume", type, shape, report);
}

vxc_status vxc_live_read(vxc_live *self, const vxc_array *volume, const vxc_run *run,
                         vxc_report *report) {
    vxc_report_begin(report);
    const vxc_grid *grid = &self->scan->job.grid;
    VXC_TRY(check_array(self, volume, VXC_FLOAT32, report));
    if (!self->count) {
        memset(volume->data, 0, vxc_volume_bytes(grid));
        return VXC_OK;
    }
    vxc_encoder encoder;
    vxc_sink *sink = vxc_encode_to_array(&encoder, VXC_FLOAT32, (vxc_line){scale_so_far(self), 0},
                                         volume->data, vxc_slice_voxels(grid));
    return vxc_stream_give(self->stream, sink, "write", run, report);
}

static vxc_status await_whole(vxc_live *self, const vxc_run *run, vxc_report *report) {
    int views = self->scan->views->views;
    char list[VXC_MESSAGE_SIZE / 2];
    if (self->count < views)
        return vxc_fail(report, VXC_ERROR_DATA, "%d of %d views are missing: %s",
                        views - self->count, views,
                        vxc_format_missing(list, sizeof list, self->added, views));
    double whole = 0;
    VXC_TRY(vxc_stream_settle(self->stream, &whole, run, report));
    vxc_report_number(report, "last-view-delay", whole - self->pushed, "measured");
    return VXC_OK;
}

static vxc_status give_whole(vxc_live *self, vxc_sink *sink, const vxc_encoder *encoder,
                             const vxc_run *run, vxc_report *report) {
    const vxc_scan *scan = self->scan;
    VXC_TRY(vxc_stream_give(self->stream, sink, "write", run, report));
    int64_t bad = self->engine->bad_pixels +
                  (self->feed.corrected ? vxc_corrected_bad_pixels(self->feed.corrected) : 0);
    vxc_publish_bad_pixels(bad, report);
    vxc_values_clipped(&scan->values, encoder->clipped,
                       vxc_volume_bytes(&scan->job.grid) / sizeof(float), report);
    return vxc_check_strict(scan->options, report);
}

vxc_status vxc_live_finish(vxc_live *self, const vxc_array *volume, const vxc_run *run,
                           vxc_report *report) {
    vxc_report_begin(report);
    const vxc_scan *scan = self->scan;
    VXC_TRY(check_array(self, volume, scan->values.type, report));
    VXC_TRY(await_whole(self, run, report));
    vxc_encoder encoder;
    vxc_sink *sink = vxc_encode_to_array(&encoder, volume->type, vxc_values_line(&scan->values),
                                         volume->data, vxc_slice_voxels(&scan->job.grid));
    return give_whole(self, sink, &encoder, run, report);
}

/* It has no identity, so nothing can resume it. A scan that has no views yet has no size. */
static vxc_partial_job job_for(const vxc_scan *scan, const char *output, const vxc_report *record) {
    const vxc_grid least = {.size = {1, 1, 1}, .voxel = {1, 1, 1}};
    return (vxc_partial_job){
        {output ? output : "", vxc_integer(scan->options, OPT_FORCE), &scan->inputs},
        vxc_header_of(scan->views ? &scan->job.grid : &least, scan->values.type, record),
        .fold = VXC_NO_FOLD};
}

vxc_status vxc_live_check_output(const vxc_scan *scan, const char *output, vxc_report *report) {
    const vxc_partial_job job = job_for(scan, output, NULL);
    vxc_report *earlier = NULL;
    vxc_status status = vxc_partial_check(&earlier, &job, report);
    vxc_report_destroy(earlier);
    return status;
}

static vxc_status fill(vxc_live *self, vxc_partial *partial, const vxc_run *run,
                       vxc_report *report) {
    const vxc_scan *scan = self->scan;
    const vxc_slab all = {{{0, scan->job.grid.size[VXC_Z]}}};
    bool *wanted = calloc((size_t)all.runs[0].count, sizeof *wanted);
    vxc_status status =
        wanted ? vxc_partial_claim(partial, &all, wanted, report) : vxc_no_memory(report);
    free(wanted);
    VXC_TRY(status);
    vxc_encoder encoder;
    vxc_sink *sink = vxc_encode_to_sink(&encoder, scan->values.type, vxc_values_line(&scan->values),
                                        vxc_partial_sink(partial));
    VXC_TRY(give_whole(self, sink, &encoder, run, report));
    VXC_TRY(vxc_partial_keep(partial, &all, report));
    return vxc_partial_finish(partial, &(int){0}, report);
}

vxc_status vxc_live_write(vxc_live *self, const char *output, const vxc_run *run,
                          vxc_report *report) {
    vxc_report_begin(report);
    VXC_TRY(await_whole(self, run, report));
    double start = vxc_now();
    vxc_partial_job job = job_for(self->scan, output, self->record);
    job.output.pool = self->crew.readers;
    job.output.run = run;
    uint64_t held = self->budget.fixed + self->engine->host_bytes +
                    (self->engine->works_on_host ? vxc_volume_bytes(&self->scan->job.grid) : 0);
    job.output.memory = self->budget.host - VXC_MIN(held, self->budget.host - 1);
    vxc_partial *partial = NULL;
    vxc_status status = vxc_partial_open(&partial, &job, report);
    if (status == VXC_OK)
        status = fill(self, partial, run, report);
    vxc_partial_close(partial);
    vxc_report_time(report, "write", vxc_now() - start);
    return status;
}

static vxc_status drop_slice(vxc_sink *sink, int slice, const void *voxels, vxc_report *report) {
    return VXC_OK;
}

vxc_status vxc_live_draw(vxc_live *self, const char *path, const vxc_run *run, vxc_report *report) {
    const vxc_scan *scan = self->scan;
    int corner[3];
    vxc_scan_corner(scan, corner);
    vxc_tap *tap = NULL;
    VXC_TRY(vxc_tap_create(&tap, &scan->job.grid, corner, LONGEST_SIDE, report));
    vxc_sink nowhere = {vxc_slice_voxels(&scan->job.grid), NULL, drop_slice};
    vxc_plane sections[3] = {0};
    vxc_status status =
        vxc_stream_give(self->stream, vxc_tap_before(tap, &nowhere), "preview", run, report);
    if (status == VXC_OK)
        status = vxc_tap_sections(tap, sections, report);
    vxc_tap_destroy(tap);
    char note[64];
    const vxc_sheet sheet = {
        sections,
        3,
        vxc_scan_unit(scan),
        {scan->values.map.slope * scale_so_far(self), scan->values.map.intercept},
        vxc_format(note, sizeof note, "%d of %d views", self->count, scan->views->views)};
    if (status == VXC_OK)
        status = vxc_sheet_write(&(vxc_output){path, true, &scan->inputs}, &sheet, report);
    vxc_planes_free(sections, 3);
    return status;
}
