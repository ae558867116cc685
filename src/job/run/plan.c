#include "job/run/plan.h"

#include <inttypes.h>
#include <stdlib.h>

#include "correct/on_device.h"
#include "device/backends.h"
#include "device/gpu/resident.h"
#include "inspect/frames.h"
#include "job/run/record.h"
#include "os/system.h"
#include "store/spool.h"

int vxc_claim_release(vxc_claim *claim) {
    int finished = vxc_partial_close(claim->partial);
    vxc_report_destroy(claim->identity);
    free(claim->path);
    free(claim->share);
    free(claim->wanted);
    *claim = (vxc_claim){0};
    return finished;
}

void vxc_plan_destroy(vxc_plan *plan) {
    if (!plan)
        return;
    vxc_claim_release(&plan->claim);
    vxc_scheduler_destroy(plan->scheduler);
    vxc_report_destroy(plan->record);
    free(plan);
}

static vxc_destination array_destination(const vxc_job *job) {
    return vxc_values_are_plain(&job->settings->values) ? VXC_TO_FLOATS : VXC_TO_ARRAY;
}

static vxc_status try_backend(void *context, const vxc_backend *backend, vxc_report *report) {
    vxc_plan *plan = context;
    const vxc_job *job = &plan->job;
    VXC_TRY(vxc_recipe_make(&plan->recipe, job, backend, report));
    vxc_allotment run;
    vxc_status status = vxc_allot(&run, job, plan->recipe, NULL,
                                  plan->runs ? array_destination(job) : VXC_TO_DISK, report);
    plan->choices = run.partition.choices;
    plan->fold = run.partition.fold;
    if (status == VXC_OK && plan->runs)
        status = vxc_scheduler_create(&plan->scheduler, &plan->recipe.budget.work,
                                      vxc_iterates(job->settings) ? NULL : &run.partition, report);
    vxc_partition_free(&run.partition);
    return status;
}

static vxc_status choose_backend(vxc_plan *plan, vxc_report *report) {
    return vxc_backend_choose(vxc_backend_asked(plan->job.options), try_backend, plan, report);
}

vxc_status vxc_plan_check_memory(const vxc_job *job, vxc_report *report) {
    return choose_backend(&(vxc_plan){.job = *job}, report);
}

vxc_status vxc_plan_describe(const vxc_job *job, vxc_report *report) {
    if (vxc_awaits_geometry(job->settings))
        VXC_TRY(vxc_settings_check(job->settings, report));
    vxc_plan plan = {.job = *job};
    vxc_status status = choose_backend(&plan, report);
    if (status == VXC_ERROR_MEMORY) { /* the scan may be meant for another machine */
        vxc_warn(report, "too-large", "%s", vxc_report_error(report));
        vxc_report_begin(report);
    } else if (status != VXC_OK) {
        return status;
    }
    VXC_TRY(vxc_check_strict(job->options, report));
    return vxc_dot_write(job, &plan.choices, report);
}

static vxc_status make(vxc_plan *plan, vxc_report *report) {
    const vxc_job *job = &plan->job;
    double start = vxc_now();
    VXC_TRY(choose_backend(plan, report));
    VXC_TRY(vxc_record_make(&plan->record, job, plan->recipe.budget.work.backend->name,
                            plan->choices.tuning.isa, report));
    vxc_report_time(report, "plan", vxc_now() - start);
    VXC_TRY(vxc_check_strict(job->options, report));
    return vxc_dot_write(job, NULL, report);
}

vxc_status vxc_plan_make(vxc_plan **result, const vxc_job *job, vxc_report *report) {
    vxc_plan *plan = *result = malloc(sizeof *plan);
    if (!plan)
        return vxc_no_memory(report);
    *plan = (vxc_plan){.job = *job, .runs = true};
    vxc_status status = make(plan, report);
    if (status != VXC_OK) {
        vxc_plan_destroy(plan);
        *result = NULL;
    }
    return status;
}

vxc_status vxc_plan_admit(const vxc_plan *plan, const char *what, vxc_memory memory, int device,
                          const vxc_run *run, vxc_report *report) {
    if (memory == VXC_MEMORY_HOST)
        return VXC_OK;
    const vxc_backend *backend = vxc_backend_for(memory);
    const vxc_work *work = &plan->recipe.budget.work;
    for (int i = 0; i < work->workers; i++)
        if (backend != work->backend || work->devices[i] != device)
            return vxc_refuse(
                report,
                "%s: the array is on %s device %d, but the plan runs on %s device %d; "
                "make one with `backend %s` and `devices %d`",
                what, backend->name, device, work->backend->name, work->devices[i], backend->name,
                device);
    return vxc_gpu_await(backend, device, VXC_RUN_MEMBER(run, stream), report);
}

vxc_status vxc_publish_flaws(const vxc_job *job, const vxc_source *frames, int64_t bad,
                             int64_t clipped, vxc_report *report) {
    if (frames)
        vxc_frames_publish(frames, &job->settings->design.measured, report);
    vxc_report_number(report, "bad-pixels", (double)bad, "measured");
    if (bad)
        vxc_warn(
            report, "bad-pixels",
            "%" PRId64 " pixel readings were dead, not above the dark level, or not finite; "
            "those behind dense parts are taken as one count, and neighbours stand in for the rest",
            bad);
    const vxc_values *values = &job->settings->values;
    double limits[2], voxels = (double)vxc_slice_voxels(job->grid) * job->grid->size[VXC_Z];
    vxc_type_limits(values->type, limits);
    const double *range = values->has_range ? values->range : limits;
    vxc_report_number(report, "clipped-voxels", (double)clipped, "measured");
    if (clipped)
        vxc_warn(
            report, "clipped-voxels",
            "%" PRId64 " voxels (%.2g%%) were clipped to the range from %g to %g; to keep "
            "them, give a wider output-range, or output-type float32 in a format that holds it",
            clipped, 100.0 * (double)clipped / voxels, range[0], range[1]);
    return vxc_check_strict(job->options, report);
}

/* One run of a plan. */
typedef struct {
    vxc_plan *plan;
    const vxc_source *views;
    bool other;               /* they are not the dataset's */
    const vxc_source *frames; /* the same, if they are watched for bad ones */
    vxc_source *own_frames;   /* those, if they are not the calibration's */
    const vxc_run *run;
    vxc_report *report;
    vxc_reconstruction recipe; /* the plan's, within what is left now */
    vxc_allotment allotment;
    vxc_page page;
    vxc_feed feed;
    vxc_encoder encoder;
    vxc_spool *spool;           /* NULL for an array */
    const vxc_transfer *onward; /* of the stack that this is a member of, or NULL */
    _Atomic int64_t mended;     /* by the method */
} pass;

static int64_t bad_pixels(const pass *self) {
    return self->mended +
           (self->feed.corrected ? vxc_corrected_bad_pixels(self->feed.corrected) : 0);
}

/* A slab that `strict` objects to is not kept, or a resumed run would let it through. */
static vxc_status note_slab(void *context, const vxc_slab *slab, int64_t mended) {
    pass *self = context;
    self->mended += mended;
    if (vxc_integer(self->plan->job.options, OPT_STRICT)) {
        vxc_report *so_far = vxc_report_create();
        vxc_status status = so_far
                                ? vxc_publish_flaws(&self->plan->job, self->frames,
                                                    bad_pixels(self), self->encoder.clipped, so_far)
                                : vxc_no_memory(self->report);
        vxc_report_destroy(so_far);
        VXC_TRY(status);
    }
    if (self->onward)
        return self->onward->finished(self->onward->context, slab, 0);
    return self->spool && vxc_slab_slices(slab) ? vxc_spool_keep(self->spool, slab) : VXC_OK;
}

/* An array on the host may have been refilled since the calibration, so it is watched anew. Other
 * views are left alone on a device, and where the plan has to be linear for its adjoint. */
static vxc_status watch_views(pass *self, vxc_pool *pool, vxc_report *report) {
    const vxc_job *job = &self->plan->job;
    const vxc_acquisition *scan = &job->dataset->scan;
    bool on_device = self->views->resident.data;
    if (self->other && (on_device || (!scan->counts && job->settings->problem.exact)))
        return VXC_OK;
    self->frames = job->calibration->frames;
    if (self->frames && !self->other && (on_device || *job->dataset->request->input))
        return VXC_OK;
    const vxc_watched watched = vxc_watched_of(job, self->views, &job->calibration->flat_field);
    vxc_status status = vxc_frames_open(&self->own_frames, watched, pool, report);
    self->frames = self->own_frames;
    return status == VXC_OK && self->other ? vxc_inspect_views(job, self->frames, pool, report)
                                           : status;
}

static vxc_checkpoint_place checkpoints_of(const pass *self) {
    if (self->onward)
        return self->onward->checkpoints;
    return self->spool ? vxc_partial_checkpoints(self->plan->claim.partial)
                       : (vxc_checkpoint_place){0};
}

static vxc_status hold_views(void *context, vxc_held **held, const vxc_holding *wanted) {
    const pass *self = context;
    vxc_correcting from =
        vxc_correcting_of(self->feed.views, self->plan->job.calibration, wanted->readers, 0);
    from.corrections = &self->feed.corrections;
    return vxc_correct_on_device(held, &from, wanted);
}

static vxc_status make_slabs(pass *self, vxc_sink *sink, vxc_report *report) {
    const vxc_plan *plan = self->plan;
    const vxc_allotment *allotment = &self->allotment;
    vxc_transfer transfer = {.sink = vxc_tap_before(self->page.tap, sink),
                             .finished = note_slab,
                             .hold = hold_views,
                             .context = self,
                             .checkpoints = checkpoints_of(self)};
    if (plan->job.dataset->scans) {
        const vxc_pouring pouring = {.like = &self->recipe,
                                     .wanted = self->spool ? plan->claim.wanted : NULL,
                                     .destination = self->spool ? VXC_TO_DISK : VXC_TO_ARRAY,
                                     .to = &transfer,
                                     .run = self->run};
        return vxc_stack_run(&plan->job, &pouring, allotment->waiting, report);
    }
    if (!allotment->kept)
        vxc_scheduler_release(plan->scheduler);
    vxc_pool *readers = vxc_scheduler_threads(plan->scheduler)->readers;
    VXC_TRY(watch_views(self, readers, report));
    const vxc_correcting from =
        vxc_correcting_of(self->frames ? self->frames : self->views, plan->job.calibration, readers,
                          allotment->first_pass);
    const vxc_trial trial = {.job = &plan->job.settings->problem,
                             .from = from,
                             .backend = vxc_backend_for(VXC_MEMORY_HOST),
                             .tuning = &plan->job.settings->tuning,
                             .threads = vxc_scheduler_threads(plan->scheduler)};
    VXC_TRY(vxc_feed_open(&self->feed, from, self->other ? &trial : NULL,
                          allotment->partition.holds ? NULL : &allotment->rows, self->run, report));
    transfer.views = self->feed.views;
    return plan->recipe.choice.method->run(&plan->recipe, allotment, plan->scheduler, &transfer,
                                           self->run, report);
}

static vxc_status to_sink(pass *self, vxc_sink *sink, vxc_report *report) {
    const vxc_job *job = &self->plan->job;
    const vxc_stack *own = &job->dataset->scan.stored->resident;
    if (!self->other)
        VXC_TRY(vxc_plan_admit(self->plan, "views", own->memory, own->device, self->run, report));
    vxc_status status = self->allotment.has_work ? make_slabs(self, sink, report) : VXC_OK;
    int64_t bad = bad_pixels(self);
    vxc_feed_close(&self->feed);
    /* Buffers serve the next run only if there is one slab. Under a cap, writing needs the room. */
    if (self->allotment.partition.count > 1 || vxc_stated(job->options, OPT_MEMORY))
        vxc_scheduler_release(self->plan->scheduler);
    vxc_status flaws =
        status == VXC_OK || status == VXC_ERROR_WARNING
            ? vxc_publish_flaws(job, self->frames, bad, self->encoder.clipped, report)
            : VXC_OK;
    vxc_source_destroy(self->own_frames);
    return flaws == VXC_OK ? status : flaws;
}

static vxc_status to_array(pass *self, const vxc_array *volume, vxc_report *report) {
    vxc_line line = vxc_values_line(&self->plan->job.settings->values);
    size_t voxels = vxc_slice_voxels(self->plan->job.grid);
    vxc_sink *sink = vxc_encode_to_array(&self->encoder, volume->type, line, volume->data, voxels);
    if (volume->memory != VXC_MEMORY_HOST)
        *sink = vxc_sink_on_device((vxc_device_volume){.data = volume->data,
                                                       .slope = line.slope,
                                                       .intercept = line.intercept,
                                                       .memory = volume->memory,
                                                       .device = volume->device},
                                   voxels);
    return to_sink(self, sink, report);
}

static vxc_status to_disk(pass *self, vxc_partial *partial, vxc_report *report) {
    const vxc_job *job = &self->plan->job;
    const vxc_values *values = &job->settings->values;
    bool compresses = vxc_integer(job->options, OPT_COMPRESSION);
    const vxc_spool_job task = {.target = vxc_partial_sink(partial),
                                .slices = job->grid->size[VXC_Z],
                                .slice_bytes = vxc_stored_slice_bytes(job),
                                .slots = self->allotment.spool_slots,
                                .writers = compresses ? self->recipe.threads : VXC_SPOOL_WRITERS,
                                .keep = vxc_partial_keep,
                                .hasten = vxc_partial_hasten,
                                .context = partial,
                                .report = report};
    VXC_TRY(vxc_spool_start(&self->spool, &task));
    vxc_sink *sink = vxc_encode_to_sink(&self->encoder, values->type, vxc_values_line(values),
                                        vxc_spool_sink(self->spool));
    vxc_status status = to_sink(self, sink, report);
    double start = vxc_now();
    vxc_status written = vxc_spool_stop(self->spool);
    int missing = 0;
    if (status == VXC_OK)
        status = written == VXC_OK ? vxc_partial_finish(partial, &missing, report) : written;
    if (status == VXC_OK)
        vxc_report_number(report, "missing-slices", missing, "counted");
    vxc_report_time(report, "write", vxc_now() - start);
    return status;
}

vxc_status vxc_plan_pour(vxc_allotment *allotment, const vxc_job *job, const vxc_pouring *pouring,
                         vxc_report *report) {
    const vxc_budget *like = &pouring->like->budget;
    vxc_plan plan = {.job = *job};
    VXC_TRY(vxc_recipe_make(&plan.recipe, job, like->work.backend, report));
    plan.recipe.box = pouring->box;
    plan.recipe.budget.host.bytes = like->host.bytes;
    pass self = {.plan = &plan,
                 .views = job->views,
                 .run = pouring->run,
                 .report = report,
                 .onward = pouring->to};
    vxc_status status =
        vxc_allot(&self.allotment, job, plan.recipe, pouring->wanted, pouring->destination, report);
    if (status == VXC_OK && pouring->to)
        status = vxc_scheduler_create(&plan.scheduler, &plan.recipe.budget.work, NULL, report);
    if (status == VXC_OK && pouring->to)
        status = to_sink(&self, pouring->to->sink, report);
    vxc_scheduler_destroy(plan.scheduler);
    vxc_partition_free(&self.allotment.partition);
    *allotment = self.allotment;
    return status;
}

/* The slices of an output on a tmpfs take memory that was free when the plan was made. */
static vxc_reconstruction beside_output(const vxc_plan *plan) {
    vxc_reconstruction recipe = plan->recipe;
    recipe.share = plan->claim.share;
    uint64_t taken = 0;
    for (int slice = 0; slice < plan->job.grid->size[VXC_Z]; slice++)
        taken += plan->claim.wanted[slice] * recipe.budget.slice_bytes;
    if (vxc_partial_is_in_memory(plan->claim.partial))
        recipe.budget.host.bytes =
            VXC_MIN(recipe.budget.host.bytes, vxc_host_cap(&plan->job, taken));
    return recipe;
}

vxc_status vxc_plan_fill(vxc_plan *plan, const vxc_source *views, const vxc_array *volume,
                         const vxc_run *run, vxc_report *report) {
    const vxc_job *job = &plan->job;
    if (volume && (vxc_part_of(job).count || vxc_integer(job->options, OPT_RESUME)))
        return vxc_refuse(report, "`part` and `resume` are for a volume in a file; remove them");
    char output[VXC_PATH_SIZE]; /* the page names it after the claim has been given up */
    pass self = {.plan = plan,
                 .views = views ? views : job->views,
                 .other = views != NULL,
                 .report = report,
                 .run = run,
                 .page = {.job = job,
                          .record = plan->record,
                          .volume = volume
                                        ? NULL
                                        : vxc_format(output, sizeof output, "%s", plan->claim.path),
                          .replaces = plan->owns_side_files || (!volume && job->sharing->joins)}};
    self.recipe = volume ? plan->recipe : beside_output(plan);
    vxc_status status =
        vxc_allot(&self.allotment, job, self.recipe, volume ? NULL : plan->claim.wanted,
                  volume ? array_destination(job) : VXC_TO_DISK, report);
    if (status == VXC_OK)
        status = vxc_page_begin(&self.page, report);
    if (status == VXC_OK)
        status =
            volume ? to_array(&self, volume, report) : to_disk(&self, plan->claim.partial, report);
    vxc_partition_free(&self.allotment.partition);
    if (!volume && status != VXC_OK)
        vxc_report_number(report, "checkpoints", vxc_partial_sweep(plan->claim.partial), "counted");
    int finished = volume ? 0 : vxc_claim_release(&plan->claim);
    if (!volume && status != VXC_OK)
        vxc_report_number(report, "finished-slices", finished, "counted");
    VXC_TRY(vxc_page_end(&self.page, status, self.views, vxc_scheduler_threads(plan->scheduler),
                         report));
    if (!plan->owns_side_files)
        VXC_TRY(vxc_dot_write(job, &plan->choices, report));
    plan->owns_side_files = true;
    return VXC_OK;
}
