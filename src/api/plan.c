#include "api/plan.h"

#include <inttypes.h>
#include <stdlib.h>

#include "api/backends.h"
#include "api/record.h"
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

static vxc_status check_strict(const vxc_scan *scan, vxc_report *report) {
    return vxc_check_strict(vxc_integer(scan->options, OPT_STRICT), report);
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
    vxc_partition partition;
    vxc_status status = vxc_budget_cut(&partition, &plan->budget, NULL,
                                       self->equips ? array_destination(scan) : VXC_TO_DISK, report);
    plan->engine = partition.engine;
    plan->fold = partition.fold;
    if (status == VXC_OK && self->equips)
        status = vxc_team_create(&plan->team, &plan->budget.work, plan->budget.devices,
                                 &scan->levels, report);
    if (status == VXC_OK && self->equips)
        status = vxc_team_prepare(plan->team, &partition, report);
    vxc_partition_free(&partition);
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
    vxc_plan plan = {scan};
    vxc_status status = choose_backend(&plan, false, report);
    if (status == VXC_ERROR_MEMORY) { /* the scan may be meant for another machine */
        vxc_warn(report, "too-large", "%s", vxc_report_error(report));
        vxc_report_begin(report);
    } else if (status != VXC_OK) {
        return status;
    }
    VXC_TRY(check_strict(scan, report));
    return vxc_scan_draw(scan, &plan.engine, report);
}

static vxc_status make(vxc_plan *plan, vxc_report *report) {
    const vxc_scan *scan = plan->scan;
    double start = vxc_now();
    VXC_TRY(choose_backend(plan, true, report));
    VXC_TRY(vxc_record_make(&plan->record, scan, plan->budget.work.backend->name,
                            plan->engine.tuning.isa, report));
    vxc_report_time(report, "plan", vxc_now() - start);
    VXC_TRY(check_strict(scan, report));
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
    _Atomic int64_t bad_pixels;
} tally;

/* A slab that `strict` objects to is not kept, or a resumed run would let it through. */
static vxc_status note_slab(void *context, const vxc_slab *slab, int64_t bad_pixels) {
    tally *self = context;
    self->bad_pixels += bad_pixels;
    if (self->strict && (self->bad_pixels || self->pass->encoder->clipped))
        return VXC_ERROR_WARNING;
    return self->pass->spool ? vxc_spool_keep(self->pass->spool, slab) : VXC_OK;
}

vxc_status vxc_plan_run(vxc_plan *plan, const vxc_pass *pass, const vxc_run *run,
                        vxc_report *report) {
    const vxc_scan *scan = plan->scan;
    tally counts = {pass, vxc_integer(scan->options, OPT_STRICT)};
    const vxc_team_job job = {pass->partition, pass->views, pass->sink, note_slab, &counts};
    vxc_status status = vxc_team_run(plan->team, &job, run, report);
    if (status != VXC_OK && status != VXC_ERROR_WARNING)
        return status;
    int64_t bad = counts.bad_pixels;
    vxc_report_number(report, "bad-pixels", (double)bad, "measured");
    if (bad)
        vxc_warn(report, "bad-pixels",
                 "%" PRId64 " pixel readings were dead, not above the dark level, or not finite; "
                 "their neighbours stand in for them",
                 bad);
    vxc_values_clipped(&scan->values, pass->encoder->clipped,
                       vxc_volume_bytes(&scan->job.grid) / sizeof(float), report);
    VXC_TRY(check_strict(scan, report));
    return status;
}

vxc_status vxc_plan_conclude(vxc_plan *plan, vxc_status status, vxc_report *report) {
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
    vxc_sink *sink = vxc_encode_to_array(&encoder, volume->type, vxc_values_line(&scan->values),
                                         volume->data, vxc_slice_voxels(&scan->job.grid));
    vxc_partition partition;
    vxc_status status =
        vxc_budget_cut(&partition, &plan->budget, NULL, array_destination(scan), report);
    if (status == VXC_OK)
        status = vxc_plan_run(plan, &(vxc_pass){&partition, views, sink, &encoder}, run, report);
    vxc_partition_free(&partition);
    return vxc_plan_conclude(plan, status, report);
}

vxc_status vxc_plan_execute(vxc_plan *plan, const vxc_array *views, const vxc_array *volume,
                            const vxc_run *run, vxc_report *report) {
    vxc_report_begin(report);
    const vxc_scan *scan = plan->scan;
    int64_t shape[3];
    vxc_scan_volume_shape(scan, shape);
    VXC_TRY(vxc_array_check(volume, "volume", report));
    if (volume->type != scan->values.type)
        return vxc_refuse(report,
                          "volume: the array is %s, but output-type is %s; make them the same",
                          vxc_type_name(volume->type), vxc_type_name(scan->values.type));
    VXC_TRY(vxc_array_require(volume, "volume", volume->type, shape, report));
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
