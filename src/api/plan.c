#include "api/plan.h"

#include <stdlib.h>

#include "api/backends.h"
#include "api/corrections.h"
#include "api/method.h"
#include "api/record.h"
#include "api/resident.h"
#include "base/system.h"
#include "base/text.h"

void vxc_plan_destroy(vxc_plan *plan) {
    if (!plan)
        return;
    vxc_claim_release(&plan->claim);
    vxc_team_destroy(plan->team);
    vxc_report_destroy(plan->record);
    free(plan);
}

static vxc_destination array_destination(const vxc_scan *scan) {
    return vxc_values_are_plain(&scan->values) ? VXC_TO_FLOATS : VXC_TO_ARRAY;
}

typedef struct {
    vxc_plan *plan;
    bool equips; /* else the plan is only being described, for a run to the disk */
} attempt;

static vxc_status try_backend(void *context, const vxc_backend *backend, vxc_report *report) {
    const attempt *self = context;
    vxc_plan *plan = self->plan;
    const vxc_scan *scan = plan->scan;
    VXC_TRY(vxc_budget_make(&plan->budget, scan, backend, report));
    vxc_allotment run;
    vxc_status status = vxc_budget_allot(
        &run, &plan->budget, NULL, self->equips ? array_destination(scan) : VXC_TO_DISK, report);
    plan->engine = run.partition.engine;
    plan->fold = run.partition.fold;
    if (status == VXC_OK && self->equips)
        status = vxc_team_create(&plan->team, &plan->budget.work, plan->budget.devices,
                                 plan->budget.levels, report);
    if (status == VXC_OK && self->equips && !vxc_scan_iterates(scan))
        status = vxc_team_prepare(plan->team, &run.partition, report);
    vxc_partition_free(&run.partition);
    if (status != VXC_OK) {
        vxc_team_destroy(plan->team);
        plan->team = NULL;
    }
    return status;
}

static vxc_status choose_backend(vxc_plan *plan, bool equips, vxc_report *report) {
    return vxc_backend_choose(vxc_integer(plan->scan->options, OPT_BACKEND), try_backend,
                              &(attempt){plan, equips}, report);
}

vxc_status vxc_scan_check_memory(const vxc_scan *scan, vxc_report *report) {
    return choose_backend(&(vxc_plan){scan}, false, report);
}

vxc_status vxc_scan_describe(const vxc_scan *scan, vxc_report *report) {
    vxc_report_begin(report);
    if (!scan->views)
        return VXC_OK;
    if (vxc_scan_awaits_axis(scan))
        vxc_scan_check_design(scan, report);
    vxc_plan plan = {scan};
    vxc_status status = choose_backend(&plan, false, report);
    if (status == VXC_ERROR_MEMORY) { /* the scan may be meant for another machine */
        vxc_warn(report, "too-large", "%s", vxc_report_error(report));
        vxc_report_begin(report);
    } else if (status != VXC_OK) {
        return status;
    }
    VXC_TRY(vxc_check_strict(scan->options, report));
    return vxc_scan_draw(scan, &plan.engine, report);
}

static vxc_status make(vxc_plan *plan, vxc_report *report) {
    const vxc_scan *scan = plan->scan;
    double start = vxc_now();
    VXC_TRY(choose_backend(plan, true, report));
    VXC_TRY(vxc_record_make(&plan->record, scan, plan->budget.work.backend->name,
                            plan->engine.tuning.isa, report));
    vxc_report_time(report, "plan", vxc_now() - start);
    VXC_TRY(vxc_check_strict(scan->options, report));
    return vxc_scan_draw(scan, NULL, report);
}

vxc_status vxc_plan_create(vxc_plan **result, vxc_scan *scan, const vxc_run *run,
                           vxc_report *report) {
    *result = NULL;
    VXC_TRY(vxc_scan_survey(scan, run, report));
    vxc_plan *plan = *result = calloc(1, sizeof *plan);
    if (!plan)
        return vxc_no_memory(report);
    plan->scan = scan;
    vxc_status status = make(plan, report);
    if (status != VXC_OK) {
        vxc_plan_destroy(plan);
        *result = NULL;
    }
    return status;
}

typedef struct {
    const vxc_pass *pass;
    bool strict;
    vxc_feed feed;
    _Atomic int64_t mended; /* by the engines */
} tally;

static int64_t bad_pixels(const tally *self) {
    return self->mended +
           (self->feed.corrected ? vxc_corrected_bad_pixels(self->feed.corrected) : 0);
}

/* A slab that `strict` objects to is not kept, or a resumed run would let it through. */
static vxc_status note_slab(void *context, const vxc_slab *slab, int64_t mended) {
    tally *self = context;
    self->mended += mended;
    if (self->strict && (bad_pixels(self) || self->pass->encoder->clipped))
        return VXC_ERROR_WARNING;
    return self->pass->spool ? vxc_spool_keep(self->pass->spool, slab) : VXC_OK;
}

static vxc_status make_slabs(vxc_plan *plan, tally *counts, const vxc_run *run,
                             vxc_report *report) {
    const vxc_pass *pass = counts->pass;
    const vxc_allotment *allotment = pass->allotment;
    if (!allotment->partition.count)
        return VXC_OK;
    if (!allotment->kept)
        vxc_team_rest(plan->team);
    VXC_TRY(vxc_feed_open(&counts->feed, plan->scan, pass->views, allotment->rows,
                          allotment->first_pass, vxc_team_crew(plan->team)->readers, run, report));
    const vxc_team_job job = {&allotment->partition, counts->feed.views,
                              vxc_tap_before(pass->tap, pass->sink), note_slab, counts};
    return vxc_team_run(plan->team, &job, run, report);
}

/* An iterative method makes the whole volume as one slab. */
static vxc_status iterate(vxc_plan *plan, tally *counts, const vxc_run *run, vxc_report *report) {
    const vxc_pass *pass = counts->pass;
    vxc_pool *pool = vxc_team_crew(plan->team)->workers;
    if (pass->spool && !plan->claim.wanted[0]) /* an earlier run has made it */
        return VXC_OK;
    VXC_TRY(vxc_feed_open(&counts->feed, plan->scan, pass->views, pass->allotment->rows,
                          pass->allotment->first_pass, pool, run, report));
    VXC_TRY(vxc_method_run(&plan->budget, counts->feed.views, vxc_tap_before(pass->tap, pass->sink),
                           pool, &counts->mended, run, report));
    return note_slab(counts, &(vxc_slab){{{0, plan->scan->job.grid.size[VXC_Z]}}}, 0);
}

vxc_status vxc_plan_run(vxc_plan *plan, const vxc_pass *pass, const vxc_run *run,
                        vxc_report *report) {
    const vxc_scan *scan = plan->scan;
    const vxc_stack *views = &pass->views->resident;
    VXC_TRY(vxc_plan_admit(plan, "views", views->memory, views->device, run, report));
    tally counts = {pass, vxc_integer(scan->options, OPT_STRICT)};
    vxc_status status =
        (vxc_scan_iterates(scan) ? iterate : make_slabs)(plan, &counts, run, report);
    int64_t bad = bad_pixels(&counts);
    vxc_feed_close(&counts.feed);
    /* Only a lone slab's buffers can serve again, and a finish may need the room. */
    if (pass->allotment->partition.count > 1 || vxc_stated(scan->options, OPT_MEMORY))
        vxc_team_rest(plan->team);
    if (status != VXC_OK && status != VXC_ERROR_WARNING)
        return status;
    vxc_publish_bad_pixels(bad, report);
    vxc_values_clipped(&scan->values, pass->encoder->clipped,
                       vxc_volume_bytes(&scan->job.grid) / sizeof(float), report);
    VXC_TRY(vxc_check_strict(scan->options, report));
    return status;
}

vxc_status vxc_plan_conclude(vxc_plan *plan, vxc_status status, vxc_page *page,
                             const vxc_source *views, vxc_report *report) {
    status = vxc_page_end(page, status, views, vxc_team_crew(plan->team)->readers, report);
    if (status == VXC_OK && !plan->drawn)
        status = vxc_scan_draw(plan->scan, &plan->engine, report);
    plan->drawn |= status == VXC_OK;
    return status;
}

static vxc_status check_alike(const vxc_source *other, const vxc_source *own, vxc_report *report) {
    if (other->views == own->views && other->rows == own->rows && other->columns == own->columns &&
        vxc_pixel_type(other->stored) == vxc_pixel_type(own->stored))
        return VXC_OK;
    return vxc_refuse(report,
                      "the plan is for %d %s views of %d x %d pixels, not %d %s views of %d x %d; "
                      "make another plan",
                      own->views, vxc_type_name(own->stored), own->columns, own->rows, other->views,
                      vxc_type_name(other->stored), other->columns, other->rows);
}

static vxc_status fill(vxc_plan *plan, const vxc_source *views, const vxc_array *volume,
                       const vxc_run *run, vxc_report *report) {
    const vxc_scan *scan = plan->scan;
    vxc_encoder encoder;
    vxc_sink *sink = vxc_encode_anywhere(&encoder, scan, volume);
    vxc_page page = {scan, plan->record, NULL, plan->drawn};
    vxc_allotment allotment;
    vxc_status status =
        vxc_budget_allot(&allotment, &plan->budget, NULL, array_destination(scan), report);
    if (status == VXC_OK)
        status = vxc_page_begin(&page, report);
    if (status == VXC_OK)
        status = vxc_plan_run(plan, &(vxc_pass){&allotment, views, sink, &encoder, page.tap}, run,
                              report);
    vxc_partition_free(&allotment.partition);
    return vxc_plan_conclude(plan, status, &page, views, report);
}

vxc_status vxc_plan_execute(vxc_plan *plan, const vxc_array *views, const vxc_array *volume,
                            const vxc_run *run, vxc_report *report) {
    vxc_report_begin(report);
    const vxc_scan *scan = plan->scan;
    int64_t shape[3];
    vxc_scan_volume_shape(scan, shape);
    VXC_TRY(vxc_array_check_anywhere(volume, "volume", report));
    if (volume->type != scan->values.type)
        return vxc_refuse(report,
                          "volume: the array is %s, but output-type is %s; make them the same",
                          vxc_type_name(volume->type), vxc_type_name(scan->values.type));
    if (volume->memory != VXC_MEMORY_HOST && volume->type != VXC_FLOAT32)
        return vxc_refuse(report, "volume: on a device it must be float32; remove output-type");
    VXC_TRY(vxc_array_require_anywhere(volume, "volume", volume->type, shape, report));
    VXC_TRY(vxc_plan_admit(plan, "volume", volume->memory, volume->device, run, report));
    if (vxc_stated(scan->options, OPT_PART) || vxc_integer(scan->options, OPT_RESUME))
        return vxc_refuse(report, "`part` and `resume` are for a volume in a file; remove them");
    if (!views)
        return fill(plan, scan->views, volume, run, report);
    vxc_source *other = NULL;
    vxc_status status = vxc_scan_wrap_views(&other, scan, views, report);
    if (status == VXC_OK)
        status = check_alike(other, scan->views, report);
    if (status == VXC_OK)
        status = fill(plan, other, volume, run, report);
    vxc_source_destroy(other);
    return status;
}
