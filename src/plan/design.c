#include "plan/design.h"

#include <math.h>
#include <stdlib.h>

/* Voxels are always masked this close to the source's circle, where their weight has no bound. */
#define SOURCE_CLEARANCE 0.95

/* Fills the spans, and returns the largest radius that they can reach. */
static double mask_voxels(vxc_design *design) {
    const vxc_grid *grid = &design->job.grid;
    double radius = INFINITY, farthest = 0;
    for (int view = 0; view < (design->measured.frames ? design->measured.views : 1); view++) {
        vxc_projection seen = vxc_design_projection(design, view);
        radius = fmin(radius, SOURCE_CLEARANCE / hypot(seen.w[0], seen.w[1]));
    }
    if (design->job.mask)
        radius = fmin(radius, vxc_fov_radius(&design->measured));
    int width = grid->size[VXC_X];
    double left = vxc_grid_position(grid, VXC_X, 0), step = grid->voxel[VXC_X];
    double widest = fmax(fabs(left), fabs(vxc_grid_position(grid, VXC_X, width - 1)));
    design->blind = true;
    for (int row = 0; row < grid->size[VXC_Y]; row++) {
        double y = vxc_grid_position(grid, VXC_Y, row);
        if (fabs(y) > radius)
            continue;
        double half = sqrt(radius * radius - y * y);
        double first = VXC_CLAMP(ceil((-half - left) / step - 1e-7), 0, width);
        double end = VXC_CLAMP(floor((half - left) / step + 1e-7) + 1, first, width);
        design->spans[row] = (vxc_range){(int)first, (int)(end - first)};
        design->blind &= end == first;
        farthest = fmax(farthest, fmin(radius, hypot(widest, y)));
    }
    return farthest;
}

/* The part of first..last that lies within `rows`, or the nearest row if none does. */
static vxc_range clip_rows(double first, double last, int rows) {
    first = VXC_CLAMP(first, 0, rows - 1);
    last = VXC_CLAMP(last, first, rows - 1);
    return (vxc_range){(int)first, (int)(last - first) + 1};
}

/* Widens `ends` to the highest and the lowest row that a cylinder of this radius falls on. */
static void reach_of_cylinder(double ends[2], const vxc_design *design, double radius) {
    const vxc_grid *grid = &design->job.grid;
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

/* The same for any views, from the corners of the box within that radius. */
static void reach_of_box(double ends[2], const vxc_design *design, double radius) {
    const vxc_grid *grid = &design->job.grid;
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
            ends[0] = w > 1 - SOURCE_CLEARANCE ? fmin(ends[0], row) : -INFINITY;
            ends[1] = w > 1 - SOURCE_CLEARANCE ? fmax(ends[1], row) : INFINITY;
        }
    }
}

static void choose_rows(vxc_design *design, double radius) {
    const vxc_detector *detector = &design->filtered.detector;
    double ends[] = {INFINITY, -INFINITY};
    (vxc_is_circular(&design->filtered) ? reach_of_cylinder : reach_of_box)(ends, design, radius);
    double top = ends[0], bottom = ends[1];
    design->blind |= bottom <= -1 || top >= detector->rows;
    /* Rows are transformed in pairs, which must be the same pairs for every crop. */
    vxc_range rows = clip_rows(floor(top) - 1, floor(bottom) + 2, detector->rows);
    rows = clip_rows(rows.first & ~1, (rows.first + rows.count - 1) | 1, detector->rows);
    design->filtered_rows = rows;

    /* One more row each way holds the neighbours that mend a bad pixel. */
    int reach[2], bin = design->job.bin;
    vxc_rectifier_reach(&design->rectifier, design->measured.detector.columns, reach);
    rows = clip_rows(rows.first + reach[0] - 1, rows.first + rows.count + reach[1],
                     design->measured.detector.rows);
    design->measured_rows = rows;
    design->stored_rows = (vxc_range){rows.first * bin, rows.count * bin};
}

vxc_status vxc_design_make(vxc_design *design, const vxc_job *job, vxc_report *report) {
    *design = (vxc_design){*job, job->geometry, job->geometry};
    design->measured.detector = vxc_detector_binned(&job->geometry.detector, job->bin);
    design->overlap = vxc_overlap_of(&design->measured);
    VXC_TRY(vxc_rectifier_make(&design->rectifier, &design->measured.detector,
                               design->overlap.margins, !job->exact, report));
    design->filtered.detector = design->rectifier.upright;
    VXC_TRY(vxc_orbit_measure(&design->orbit, job->geometry.angles, job->geometry.views, report));
    vxc_design_find_symmetries(design);

    design->length = vxc_padded_length(design->rectifier.width);
    design->response = malloc((size_t)design->length * sizeof *design->response);
    design->spans = calloc((size_t)job->grid.size[VXC_Y], sizeof *design->spans);
    if (!design->response || !design->spans)
        return vxc_no_memory(report);
    choose_rows(design, mask_voxels(design));
    return vxc_ramp_response(design->response, design->length, job->window, job->cutoff, report);
}

void vxc_design_free(vxc_design *design) {
    vxc_rectifier_free(&design->rectifier);
    vxc_orbit_free(&design->orbit);
    free(design->response);
    free(design->spans);
    *design = (vxc_design){0};
}

/* FDK weights a ray by its cosine to the line from the source to the axis. A detector that leans
 * spreads its rows unevenly, which makes up for the lean's share of that cosine; so only the turn
 * of the detector about z is left in `inward`. */
static vxc_weights cone_weights(const vxc_design *design, int view, double share) {
    const vxc_detector *detector = &design->measured.detector;
    vxc_pose pose = vxc_view_pose(&design->measured, view);
    double normal[3], distance = vxc_pose_normal(normal, &pose), aside[3];
    for (int axis = 0; axis < 3; axis++)
        aside[axis] = pose.source[axis] - pose.principal[axis];
    double p = sqrt(vxc_dot(pose.right, pose.right)), q = sqrt(vxc_dot(pose.up, pose.up));
    double level = hypot(normal[0], normal[1]), depth = -vxc_dot(normal, pose.source);
    const double sideways[] = {normal[1] / level, -normal[0] / level, 0};
    double facing = -(normal[0] * pose.source[0] + normal[1] * pose.source[1]) / level;
    double turned = -vxc_dot(sideways, pose.source);
    double a = vxc_dot(sideways, pose.right) / p / level,
           b = vxc_dot(sideways, pose.up) / q / level;

    double spacing = design->rectifier.spacing * p / detector->pitch[VXC_COLUMN];
    double gain = share * distance / (depth * depth * spacing);
    return (vxc_weights){
        {(float)(detector->center[VXC_COLUMN] + vxc_dot(aside, pose.right) / (p * p)),
         (float)(detector->center[VXC_ROW] - vxc_dot(aside, pose.up) / (q * q))},
        {(float)(p / distance), (float)(q / distance)},
        {(float)(gain * facing), (float)(gain * turned * a), (float)(gain * turned * b)},
        {(float)(-gain * turned), (float)(gain * facing * a), (float)(gain * facing * b)}};
}

/* A leaning axis lengthens every ray's path through a slice. */
static vxc_weights parallel_weights(const vxc_design *design, double share) {
    return (vxc_weights){
        .inward = {(float)(share * cos(design->measured.lean) / design->rectifier.spacing)}};
}

vxc_weights vxc_design_weights(const vxc_design *design, int view) {
    const vxc_orbit *orbit = &design->orbit;
    /* A whole turn measures every ray twice, unless the detector is offset. */
    double repeats = orbit->full && !design->overlap.side ? 2 : 1;
    double share = orbit->views[view].share / repeats, position = orbit->views[view].position;
    vxc_weights weights = design->measured.parallel ? parallel_weights(design, share)
                                                    : cone_weights(design, view, share);
    weights.from_start = (float)position;
    weights.to_end = (float)(orbit->arc - position);
    if (design->overlap.side)
        vxc_overlap_weigh(&weights, &design->overlap, &design->measured, view);
    return weights;
}

vxc_projection vxc_design_projection(const vxc_design *design, int view) {
    vxc_pose pose = vxc_view_pose(&design->filtered, view);
    return vxc_projection_of(&pose);
}

size_t vxc_design_view_bytes(const vxc_design *design) {
    return (size_t)design->stored_rows.count * (size_t)design->job.geometry.detector.columns *
           vxc_type_size(design->job.pixel_type);
}
