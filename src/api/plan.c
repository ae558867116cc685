#include <inttypes.h>
#include <stdlib.h>

#include "api/backends.h"
#include "api/corrections.h"
#include "api/page.h"
#include "api/record.h"
#include "base/system.h"
#include "base/text.h"
#include "io/outputs.h"
#include "recon/fdk.h"

struct vxc_plan {
    const vxc_scan *scan;
    vxc_crew crew;
    const vxc_backend *backend;
    vxc_design design; /* the engine's, which borrows from the scan's */
    vxc_engine *engine;
    bool drawn;         /* the `dot` file appears with the first whole volume */
    vxc_report *record; /* for the files that it writes */
};

void vxc_plan_destroy(vxc_plan *plan) {
    if (!plan)
        return;
    vxc_engine_destroy(plan->engine);
    vxc_report_destroy(plan->record);
    vxc_crew_destroy(&plan->crew);
    free(plan);
}

static vxc_status check_strict(const vxc_scan *scan, vxc_report *report) {
    return vxc_check_strict(vxc_integer(scan->options, OPT_STRICT), report);
}

/* The memory that writing to a file takes, beyond the engine's own. */
static uint64_t volume_bytes(const vxc_engine *engine) {
    return engine->works_on_host ? vxc_volume_bytes(&engine->design->job.grid) : 0;
}

static vxc_status check_room(const vxc_engine *engine, uint64_t bytes, vxc_report *report) {
    const int *size = engine->design->job.grid.size;
    uint64_t available = vxc_memory_available();
    if (bytes <= available)
        return VXC_OK;
    return vxc_fail(report, VXC_ERROR_MEMORY,
                    "a volume of %d x %d x %d voxels needs %s of memory, but %s is free; make a "
                    "part with `roi` or `slices`, or coarser voxels with `bin` or `voxel-size`",
                    size[0], size[1], size[2], VXC_BYTES(bytes), VXC_BYTES(available));
}

static void publish(const vxc_plan *plan, vxc_report *report) {
    const vxc_engine *engine = plan->engine;
    vxc_publish_choice(plan->scan, OPT_INSTRUCTION_SET, (int)engine->tuning.isa, report);
    vxc_publish_choice(plan->scan, OPT_EXECUTOR, (int)engine->tuning.executor, report);
    vxc_publish_choice(plan->scan, OPT_LANES, engine->tuning.lanes, report);
    vxc_publish_choice(plan->scan, OPT_BATCH, engine->tuning.batch, report);
    vxc_report_text(report, "device", engine->device, "derived");
    vxc_report_number(report, "batches",
                      ceil((double)engine->schedule.slots / engine->schedule.batch), "derived");
    vxc_report_number(report, "host-memory", (double)(engine->host_bytes + volume_bytes(engine)),
                      "derived");
    vxc_report_number(report, "device-memory", (double)engine->device_bytes, "derived");
}

/* A plan without threads is only being described, and takes no buffers. */
static vxc_status start_engine(void *context, const vxc_backend *backend, vxc_report *report) {
    vxc_plan *plan = context;
    const vxc_scan *scan = plan->scan;
    plan->backend = backend;
    bool corrected = vxc_corrections_any(&scan->corrections);
    plan->design = corrected ? vxc_corrected_design(&scan->design) : scan->design;
    const vxc_levels *levels = corrected ? &vxc_corrected_levels : &scan->levels;
    vxc_status status = backend->open(backend, &plan->engine, &plan->design, &scan->tuning, report);
    if (status == VXC_OK && plan->crew.workers)
        status = check_room(plan->engine, plan->engine->host_bytes, report);
    if (status == VXC_OK && plan->crew.workers)
        status =
            plan->engine->operations->allocate(plan->engine, levels, plan->crew.workers, report);
    if (status != VXC_OK) {
        vxc_engine_destroy(plan->engine);
        plan->engine = NULL;
    }
    return status;
}

static vxc_status choose_engine(vxc_plan *plan, vxc_report *report) {
    VXC_TRY(vxc_backend_choose(vxc_integer(plan->scan->options, OPT_BACKEND), start_engine, plan,
                               report));
    publish(plan, report);
    return VXC_OK;
}

vxc_status vxc_scan_describe(const vxc_scan *scan, vxc_report *report) {
    vxc_report_begin(report);
    if (!scan->views)
        return VXC_OK;
    if (vxc_scan_awaits_axis(scan))
        vxc_scan_check_design(scan, report);
    vxc_plan plan = {scan};
    VXC_TRY(choose_engine(&plan, report));
    uint64_t bytes = plan.engine->host_bytes + volume_bytes(plan.engine);
    if (bytes > vxc_memory_available())
        vxc_warn(report, "too-large", "this needs %s of memory, which is more than is free",
                 VXC_BYTES(bytes));
    vxc_status status = check_strict(scan, report);
    if (status == VXC_OK)
        status = vxc_scan_draw(scan, plan.engine, report);
    vxc_engine_destroy(plan.engine);
    return status;
}

static vxc_status make(vxc_plan *plan, vxc_report *report) {
    const vxc_scan *scan = plan->scan;
    double start = vxc_now();
    VXC_TRY(vxc_crew_create(&plan->crew, scan->tuning.threads, report));
    VXC_TRY(choose_engine(plan, report));
    VXC_TRY(vxc_record_make(&plan->record, scan, plan->backend->name, plan->engine->tuning.isa,
                            report));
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

static vxc_status reconstruct(vxc_plan *plan, const vxc_source *views, vxc_sink *sink,
                              const vxc_encoder *encoder, const vxc_run *run, vxc_report *report) {
    VXC_TRY(
        vxc_scan_run_corrected(plan->scan, plan->engine, &plan->crew, views, sink, run, report));
    int64_t bad = plan->engine->bad_pixels;
    vxc_report_number(report, "bad-pixels", (double)bad, "measured");
    if (bad)
        vxc_warn(report, "bad-pixels",
                 "%" PRId64 " pixel readings were dead, not above the dark level, or not finite; "
                 "their neighbours stand in for them",
                 bad);
    const vxc_grid *grid = &plan->scan->job.grid;
    vxc_values_clipped(&plan->scan->values, encoder->clipped,
                       vxc_volume_bytes(grid) / sizeof(float), report);
    return check_strict(plan->scan, report);
}

/* Passes a run's status on, after drawing the pipeline if this is the first to succeed. */
static vxc_status conclude(vxc_plan *plan, vxc_status status, vxc_report *report) {
    if (status == VXC_OK && !plan->drawn)
        status = vxc_scan_draw(plan->scan, plan->engine, report);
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

/* For a run that cannot work in the caller's array. The engine's buffers are taken, but may not be
 * touched yet. */
static vxc_status check_own_volume(const vxc_plan *plan, vxc_report *report) {
    const vxc_engine *engine = plan->engine;
    return engine->works_on_host
               ? check_room(engine, volume_bytes(engine) + engine->host_bytes, report)
               : VXC_OK;
}

vxc_status vxc_plan_execute(vxc_plan *plan, const vxc_array *views, const vxc_array *volume,
                            const vxc_run *run, vxc_report *report) {
    vxc_report_begin(report);
    const vxc_scan *scan = plan->scan;
    int64_t shape[3];
    vxc_scan_volume_shape(scan, shape);
    VXC_TRY(vxc_array_check(volume, "volume", report));
    if (volume->type != plan->scan->values.type)
        return vxc_refuse(report,
                          "volume: the array is %s, but output-type is %s; make them the same",
                          vxc_type_name(volume->type), vxc_type_name(plan->scan->values.type));
    VXC_TRY(vxc_array_require(volume, "volume", volume->type, shape, report));
    vxc_encoder encoder;
    vxc_sink *sink =
        vxc_encode_to_array(&encoder, volume->type, vxc_values_line(&plan->scan->values),
                            volume->data, vxc_slice_voxels(&scan->job.grid));
    if (!sink->memory)
        VXC_TRY(check_own_volume(plan, report));
    vxc_page page = {scan, plan->record, NULL, plan->drawn};
    VXC_TRY(vxc_page_begin(&page, report));
    vxc_source *other = NULL;
    vxc_status status = views ? vxc_scan_wrap_views(&other, scan, views, report) : VXC_OK;
    if (status == VXC_OK && other)
        status = check_alike(other, scan->views, report);
    const vxc_source *source = other ? other : scan->views;
    if (status == VXC_OK)
        status = reconstruct(plan, source, vxc_tap_before(page.tap, sink), &encoder, run, report);
    status = vxc_page_end(&page, status, source, plan->crew.readers, report);
    vxc_source_destroy(other);
    return conclude(plan, status, report);
}

static vxc_status create_sink(vxc_sink **sink, const vxc_plan *plan, const char *output,
                              const vxc_run *run, vxc_report *report) {
    const vxc_scan *scan = plan->scan;
    const vxc_volume_header header =
        vxc_header_of(&scan->job.grid, scan->values.type, plan->record);
    const vxc_output target = {output ? output : "", vxc_integer(scan->options, OPT_FORCE),
                               &scan->inputs, plan->crew.workers, run};
    VXC_TRY(check_own_volume(plan, report));
    VXC_TRY(vxc_page_check(&(vxc_page){scan, plan->record, output, plan->drawn}, report));
    return vxc_sink_create(sink, &target, &header, report);
}

vxc_status vxc_plan_can_write(const vxc_plan *plan, const char *output, vxc_report *report) {
    vxc_report_begin(report);
    vxc_sink *sink = NULL;
    vxc_status status = create_sink(&sink, plan, output, NULL, report);
    vxc_sink_destroy(sink);
    return status;
}

vxc_status vxc_plan_write(vxc_plan *plan, const char *output, const vxc_run *run,
                          vxc_report *report) {
    vxc_report_begin(report);
    vxc_sink *sink = NULL;
    VXC_TRY(create_sink(&sink, plan, output, run, report));
    vxc_encoder encoder;
    vxc_sink *floats = vxc_encode_to_sink(&encoder, plan->scan->values.type,
                                          vxc_values_line(&plan->scan->values), sink);
    vxc_page page = {plan->scan, plan->record, output, plan->drawn};
    vxc_status status = vxc_page_begin(&page, report);
    floats = vxc_tap_before(page.tap, floats);
    if (status == VXC_OK)
        status = reconstruct(plan, plan->scan->views, floats, &encoder, run, report);
    double start = vxc_now();
    if (status == VXC_OK)
        status = sink->finish(sink, report);
    vxc_sink_destroy(sink);
    vxc_report_time(report, "write", vxc_now() - start);
    status = vxc_page_end(&page, status, plan->scan->views, plan->crew.readers, report);
    return conclude(plan, status, report);
}
