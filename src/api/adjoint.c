/* The transpose of a plan's linear map, which is the gradient of a reconstruction. */
#include "api/method.h"
#include "api/resident.h"
#include "base/system.h"

#define DEVICE_SHARE 0.9 /* of its free memory */

static vxc_status check_linear(const vxc_scan *scan, vxc_report *report) {
    const struct {
        bool met;
        const char *need;
    } needs[] = {{!vxc_scan_iterates(scan), "`method fdk`"},
                 {!scan->counts, "`input-kind attenuation`"},
                 {scan->job.exact, "`precision exact`"},
                 {scan->values.type == VXC_FLOAT32, "`output-type float32`"},
                 {vxc_values_are_plain(&scan->values), "no `value-map`"},
                 {!vxc_corrections_any(&scan->corrections), "no corrections"}};
    for (int i = 0; i < VXC_COUNT(needs); i++)
        if (!needs[i].met)
            return vxc_refuse(report, "the adjoint needs a plan with %s; make one", needs[i].need);
    return VXC_OK;
}

/* Gives the shape of the views before they are oriented, and where that puts their pixels. */
static vxc_pixel_map stored_form(int64_t shape[3], const vxc_scan *scan) {
    const vxc_orientation steps[] = {vxc_resolve_orientation(scan->options), scan->fitted};
    const int sides[] = {scan->views->rows, scan->views->columns};
    int turned = (steps[0].turns + steps[1].turns) % 2, between = steps[1].turns % 2;
    shape[0] = scan->views->views;
    shape[1] = sides[turned];
    shape[2] = sides[!turned];
    return vxc_map_orient(vxc_orientation_map(steps[0], sides[turned], sides[!turned]), steps[1],
                          sides[between], sides[!between]);
}

/* The plan's own buffers stay, unless they could break a cap or leave too little. */
static vxc_status find_room(uint64_t *bytes, vxc_plan *plan, vxc_report *report) {
    const vxc_budget *budget = &plan->budget;
    const vxc_backend *backend = budget->work.backend;
    const vxc_options *options = plan->scan->options;
    uint64_t room = 0;
    if (backend->room)
        VXC_TRY(backend->room(backend, budget->devices[0], &room, report));
    *bytes = (uint64_t)(DEVICE_SHARE * (double)room);
    if (vxc_stated(options, OPT_GPU_MEMORY) || vxc_stated(options, OPT_MEMORY) ||
        (backend->room && *bytes < plan->engine.device_bytes)) {
        vxc_team_rest(plan->team);
        *bytes = VXC_MIN(budget->device, *bytes + plan->engine.device_bytes);
    }
    return VXC_OK;
}

vxc_status vxc_plan_adjoint(vxc_plan *plan, const vxc_array *volume, const vxc_array *views,
                            const vxc_run *run, vxc_report *report) {
    vxc_report_begin(report);
    const vxc_scan *scan = plan->scan;
    VXC_TRY(check_linear(scan, report));
    int64_t shape[3];
    vxc_scan_volume_shape(scan, shape);
    VXC_TRY(vxc_array_require_anywhere(volume, "volume", VXC_FLOAT32, shape, report));
    vxc_transposing job = {&scan->design,
                           volume,
                           views,
                           stored_form(shape, scan),
                           vxc_team_crew(plan->team)->workers,
                           plan->budget.devices[0]};
    VXC_TRY(vxc_array_require_anywhere(views, "views", VXC_FLOAT32, shape, report));
    VXC_TRY(vxc_plan_admit(plan, "volume", volume->memory, volume->device, run, report));
    VXC_TRY(vxc_plan_admit(plan, "views", views->memory, views->device, run, report));
    VXC_TRY(find_room(&job.device_bytes, plan, report));
    const vxc_backend *backend = plan->budget.work.backend;
    double start = vxc_now();
    VXC_TRY(backend->transpose(backend, &job, run, report));
    vxc_report_time(report, "compute", vxc_now() - start);
    return VXC_OK;
}
