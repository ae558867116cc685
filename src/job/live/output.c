/* A live reconstruction's file. A scan that climbs writes each slab once it has had its views, and
 * any other its one slab at the end. */
#include <stdlib.h>

#include "job/live/live.h"
#include "job/run/record.h"
#include "os/system.h"

/* It has no identity until it is handed over. Settings that have no views yet have no size. */
static vxc_partial_job output_for(const vxc_settings *settings, const vxc_inputs *inputs,
                                  const char *output, const vxc_report *record) {
    const vxc_grid least = {.size = {1, 1, 1}, .voxel = {1, 1, 1}}, *grid = &settings->problem.grid;
    return (vxc_partial_job){
        {output ? output : "", vxc_integer(settings->options, OPT_FORCE), inputs},
        vxc_output_header(settings, grid->size[VXC_X] ? grid : &least, record),
        .fold = VXC_NO_FOLD};
}

vxc_status vxc_live_check_output(const vxc_settings *settings, const vxc_inputs *inputs,
                                 const char *output, vxc_report *report) {
    const vxc_partial_job task = output_for(settings, inputs, output, NULL);
    vxc_report *earlier = NULL;
    vxc_status status = vxc_partial_check(&earlier, &task, report);
    vxc_report_destroy(earlier);
    return status;
}

vxc_status vxc_live_claim(vxc_live *self, const char *output, vxc_report *report) {
    vxc_partial_job task = output_for(self->job.settings, &self->inputs, output, self->record);
    task.output.pool = vxc_live_slabs_threads(self->slabs)->readers;
    task.output.run = &self->finishing;
    task.output.memory = VXC_MAX(vxc_host_room(&self->recipe.budget, self->held), 1);
    VXC_TRY(vxc_partial_open(&self->partial, &task, report));
    const vxc_slab all = {{{0, self->job.grid->size[VXC_Z]}}};
    bool *wanted = calloc((size_t)all.runs[0].count, sizeof *wanted);
    vxc_status status =
        wanted ? vxc_partial_claim(self->partial, &all, wanted, report) : vxc_no_memory(report);
    free(wanted);
    return status;
}

static vxc_status write_slab(vxc_live *self, int index, int64_t *clipped, const vxc_run *run,
                             vxc_report *report) {
    const vxc_values *values = &self->job.settings->values;
    vxc_encoder encoder;
    vxc_sink *sink = vxc_encode_to_sink(&encoder, values->type, vxc_values_line(values),
                                        vxc_partial_sink(self->partial));
    VXC_TRY(vxc_live_slabs_give(self->slabs, index, vxc_tap_before(self->tap, sink), "write", run,
                                report));
    *clipped = encoder.clipped;
    return VXC_OK;
}

vxc_status vxc_live_flush(vxc_live *self, const vxc_run *run, vxc_report *report) {
    vxc_slab slab;
    for (int index; self->partial && (index = vxc_live_slabs_whole(self->slabs, &slab)) >= 0;) {
        double start = vxc_now();
        int64_t clipped = 0;
        VXC_TRY(write_slab(self, index, &clipped, run, report));
        VXC_TRY(vxc_partial_keep(self->partial, &slab, report));
        vxc_live_slabs_close(self->slabs, index);
        self->clipped += clipped;
        self->finished += vxc_slab_slices(&slab);
        vxc_report_time(report, "write", vxc_now() - start);
    }
    if (self->streams)
        vxc_report_number(report, "finished-slices", self->finished, "counted");
    return VXC_OK;
}

static vxc_status write_whole(vxc_live *self, const char *output, const vxc_run *run,
                              vxc_report *report) {
    int64_t clipped = 0;
    VXC_TRY(vxc_live_claim(self, output, report));
    VXC_TRY(write_slab(self, 0, &clipped, run, report));
    VXC_TRY(vxc_live_publish_flaws(self, clipped, report));
    const vxc_slab all = {{{0, self->job.grid->size[VXC_Z]}}};
    VXC_TRY(vxc_partial_keep(self->partial, &all, report));
    return vxc_partial_finish(self->partial, &(int){0}, report);
}

static vxc_status write_rest(vxc_live *self, vxc_report *report) {
    VXC_TRY(vxc_live_publish_flaws(self, self->clipped, report));
    return self->partial ? vxc_partial_finish(self->partial, &(int){0}, report) : VXC_OK;
}

vxc_status vxc_live_write(vxc_live *self, const char *output, const vxc_run *run,
                          vxc_report *report) {
    vxc_report_begin(report);
    output = output ? output : self->output;
    if (self->streams && strcmp(output, self->output) != 0)
        return vxc_refuse(report, "the slices have gone to %s, so they cannot be written to %s",
                          self->output, output);
    VXC_TRY(vxc_live_flush(self, run, report));
    VXC_TRY(vxc_live_await_whole(self, run, report));
    double start = vxc_now();
    self->finishing =
        (vxc_run){sizeof(vxc_run), VXC_RUN_MEMBER(run, progress), VXC_RUN_MEMBER(run, user)};
    vxc_status status =
        self->streams ? write_rest(self, report) : write_whole(self, output, run, report);
    if (status == VXC_OK || !self->streams) {
        vxc_partial_close(self->partial);
        self->partial = NULL;
    }
    vxc_report_time(report, "write", vxc_now() - start);
    return status;
}

void vxc_live_drop_output(vxc_live *self) {
    if (vxc_partial_close(self->partial))
        vxc_partial_discard(self->output, NULL);
    self->partial = NULL;
}
