#include "api/panel.h"

#include <stdlib.h>
#include <string.h>

#include "api/corrections.h"
#include "api/pictures.h"

vxc_status vxc_panel_open(vxc_scan **result, vxc_line *map, const char *input,
                          const vxc_options *options, vxc_report *report) {
    static const vxc_option_id dropped[] = {OPT_VALUE_MAP, OPT_OUTPUT_TYPE, OPT_OUTPUT_RANGE,
                                            OPT_REPORT, OPT_DOT};
    VXC_TRY(vxc_scan_open(result, input, options, report));
    vxc_scan *scan = *result;
    VXC_TRY(vxc_scan_require_views(scan, report));
    if (map)
        *map = scan->values.map;
    for (int i = 0; i < VXC_COUNT(dropped); i++)
        vxc_options_clear(scan->options, dropped[i]);
    return vxc_values_resolve(&scan->values, scan->options, report);
}

static vxc_status redesign(vxc_scan *scan, vxc_report *report) {
    vxc_design_free(&scan->design);
    return vxc_design_make(&scan->design, &scan->job, report);
}

/* The options change too, since a measured centre makes the grid anew from them. */
vxc_status vxc_panel_slice(vxc_scan *scan, vxc_report *report) {
    int corner[3];
    vxc_scan_corner(scan, corner);
    vxc_grid *grid = &scan->job.grid;
    int half = grid->size[VXC_Z] / 2, slice = corner[VXC_Z] + half;
    const vxc_setting slices = {VXC_LEVEL_CALLER, "derived", .numbers = {slice, slice + 1}};
    vxc_options_put(scan->options, OPT_SLICES, &slices);
    memcpy(scan->options->at[OPT_ROI].numbers + 4, slices.numbers, 2 * sizeof(double));
    grid->first[VXC_Z] += half;
    grid->size[VXC_Z] = 1;
    return redesign(scan, report);
}

vxc_status vxc_panel_thin(vxc_scan *scan, const vxc_grid *grid, int stride, vxc_report *report) {
    VXC_TRY(vxc_source_thin(&scan->views, scan->views, scan->views, stride, report));
    vxc_geometry *geometry = &scan->job.geometry;
    geometry->views = VXC_DIVIDE_UP(geometry->views, stride);
    for (ptrdiff_t view = 0; view < geometry->views; view++) {
        geometry->angles[view] = geometry->angles[view * stride];
        if (geometry->frames)
            geometry->frames[view] = geometry->frames[view * stride];
    }
    scan->job.grid = *grid;
    VXC_TRY(redesign(scan, report));
    return vxc_scan_resolve_corrections(scan, report);
}

static float *duplicate(const float *values, size_t count) {
    float *copy = values ? malloc(count * sizeof *copy) : NULL;
    return copy ? memcpy(copy, values, count * sizeof *copy) : NULL;
}

vxc_status vxc_panel_share_levels(vxc_scan *scan, const vxc_scan *surveyed, vxc_report *report) {
    const vxc_levels *from = &surveyed->levels;
    size_t count = (size_t)surveyed->views->rows * (size_t)surveyed->views->columns;
    if (scan->views->rows != surveyed->views->rows ||
        scan->views->columns != surveyed->views->columns)
        return vxc_refuse(report, "the views changed size while they were being read");
    scan->levels = (vxc_levels){.counts = from->counts,
                                .uniform_gain = from->uniform_gain,
                                .least_count = from->least_count,
                                .dark = duplicate(from->dark, count),
                                .gain = duplicate(from->gain, count)};
    scan->has_levels = true;
    return from->gain && !(scan->levels.dark && scan->levels.gain) ? vxc_no_memory(report) : VXC_OK;
}

vxc_status vxc_panel_run(vxc_plane *plane, vxc_scan *scan, const vxc_run *run, vxc_report *report) {
    vxc_plan *plan;
    scan->solver.method = VXC_FDK; /* any other would solve the whole volume for each panel */
    VXC_TRY(vxc_plane_take(plane, report));
    VXC_TRY(vxc_plan_create(&plan, scan, run, report));
    const int *size = scan->job.grid.size;
    const vxc_array volume =
        vxc_array_3d(plane->values, VXC_FLOAT32, size[VXC_Z], size[VXC_Y], size[VXC_X]);
    vxc_status status = vxc_plane_count(plane) * sizeof(float) == vxc_volume_bytes(&scan->job.grid)
                            ? vxc_plan_execute(plan, NULL, &volume, run, report)
                            : vxc_refuse(report, "the volume changed size while it was surveyed");
    vxc_plan_destroy(plan);
    return status;
}
