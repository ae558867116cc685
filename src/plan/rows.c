/* Which rows of the views reach a volume, or a slab of it. */
#include <math.h>

#include "plan/design.h"

/* The part of first..last that lies within `rows`, or the nearest row if none does. */
static vxc_range clip_rows(double first, double last, int rows) {
    first = VXC_CLAMP(first, 0, rows - 1);
    last = VXC_CLAMP(last, first, rows - 1);
    return (vxc_range){(int)first, (int)(last - first) + 1};
}

/* Widens `ends` to the highest and the lowest row that the grid's unmasked cylinder falls on. */
static void reach_of_cylinder(double ends[2], const vxc_design *design, const vxc_grid *grid) {
    double radius = design->radius;
    const vxc_geometry *geometry = &design->filtered;
    const vxc_detector *detector = &geometry->detector;
    double sod = geometry->sod, depth = geometry->parallel ? 0 : radius;
    double sideways = geometry->sdd * radius / sqrt(sod * sod - depth * depth);
    for (int corner = 0; corner < 8; corner++) {
        double z = vxc_grid_position(grid, VXC_Z, corner & 1 ? grid->size[VXC_Z] - 1 : 0);
        double along = z * geometry->sdd / (corner & 2 ? sod + depth : sod - depth);
        double across = corner & 4 ? sideways : -sideways;
        double up = along * cos(detector->tilt) - across * sin(detector->tilt);
        double row = detector->center[VXC_ROW] - up / detector->pitch[VXC_ROW];
        ends[0] = fmin(ends[0], row);
        ends[1] = fmax(ends[1], row);
    }
}

/* The same for any views, from the corners of the box within that cylinder. */
static void reach_of_box(double ends[2], const vxc_design *design, const vxc_grid *grid) {
    double radius = design->radius;
    for (int view = 0; view < design->filtered.views; view++) {
        vxc_projection seen = vxc_design_projection(design, view);
        for (int corner = 0; corner < 8; corner++) {
            double at[3];
            for (int axis = 0; axis < 3; axis++) {
                at[axis] =
                    vxc_grid_position(grid, axis, corner >> axis & 1 ? grid->size[axis] - 1 : 0);
                at[axis] = axis == VXC_Z ? at[axis] : VXC_CLAMP(at[axis], -radius, radius);
            }
            double w = vxc_dot(seen.w, at) + seen.w[3];
            double row =
                design->filtered.detector.center[VXC_ROW] - (vxc_dot(seen.v, at) + seen.v[3]) / w;
            ends[0] = w > 1 - VXC_SOURCE_CLEARANCE ? fmin(ends[0], row) : -INFINITY;
            ends[1] = w > 1 - VXC_SOURCE_CLEARANCE ? fmax(ends[1], row) : INFINITY;
        }
    }
}

typedef struct {
    vxc_range filtered, measured;
    bool blind;
} band;

static band band_of(const vxc_design *design, vxc_range slices) {
    const vxc_detector *detector = &design->filtered.detector;
    vxc_grid grid = design->job.grid;
    grid.first[VXC_Z] += slices.first;
    grid.size[VXC_Z] = slices.count;
    double ends[] = {INFINITY, -INFINITY};
    (vxc_is_circular(&design->filtered) ? reach_of_cylinder : reach_of_box)(ends, design, &grid);
    /* Rows are transformed in pairs, which must be the same pairs for every crop. */
    vxc_range rows = clip_rows(floor(ends[0]) - 1, floor(ends[1]) + 2, detector->rows);
    rows = clip_rows(rows.first & ~1, (rows.first + rows.count - 1) | 1, detector->rows);

    /* One more row each way holds the neighbours that mend a bad pixel. */
    int reach[2];
    vxc_rectifier_reach(&design->rectifier, design->measured.detector.columns, reach);
    return (band){rows,
                  clip_rows(rows.first + reach[0] - 1, rows.first + rows.count + reach[1],
                            design->measured.detector.rows),
                  ends[1] <= -1 || ends[0] >= detector->rows};
}

static int end_of(vxc_range range) {
    return range.first + range.count;
}

static void join(vxc_range *rows, vxc_range *gap, vxc_range top, vxc_range bottom, bool apart) {
    *gap = apart ? (vxc_range){top.count, bottom.first - end_of(top)} : (vxc_range){0};
    *rows = (vxc_range){top.first, end_of(bottom) - top.first - gap->count};
}

void vxc_design_narrow(vxc_design *part, const vxc_design *whole, const vxc_slab *slab) {
    band bottom = band_of(whole, slab->runs[0]);
    band top = slab->runs[1].count ? band_of(whole, slab->runs[1]) : bottom;
    bool apart = end_of(top.measured) < bottom.measured.first &&
                 end_of(top.filtered) < bottom.filtered.first;
    if (part != whole)
        *part = *whole;
    part->slab = *slab;
    part->job.grid.first[VXC_Z] += slab->runs[0].first;
    part->job.grid.size[VXC_Z] = vxc_slab_slices(slab);
    part->blind |= top.blind && bottom.blind;
    join(&part->filtered_rows, &part->filtered_gap, top.filtered, bottom.filtered, apart);
    join(&part->measured_rows, &part->measured_gap, top.measured, bottom.measured, apart);
    int bin = whole->job.bin;
    part->stored_rows =
        (vxc_range){part->measured_rows.first * bin, part->measured_rows.count * bin};
}

void vxc_design_stored_runs(const vxc_design *design, vxc_range runs[2]) {
    vxc_range rows = design->stored_rows;
    int before = design->measured_gap.first * design->job.bin;
    runs[0] = (vxc_range){rows.first, before};
    runs[1] = (vxc_range){rows.first + before + design->measured_gap.count * design->job.bin,
                          rows.count - before};
}
