#include "plan/design.h"

#include <math.h>
#include <stdlib.h>

/* Fills the spans, and returns the largest radius that they can reach. */
static double mask_voxels(vxc_design *design) {
    const vxc_grid *grid = &design->job.grid;
    double radius = INFINITY, farthest = 0;
    for (int view = 0; view < (design->measured.frames ? design->measured.views : 1); view++) {
        vxc_projection seen = vxc_design_projection(design, view);
        radius = fmin(radius, VXC_SOURCE_CLEARANCE / hypot(seen.w[0], seen.w[1]));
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
    design->radius = mask_voxels(design);
    vxc_design_narrow(design, design, &(vxc_slab){{{0, job->grid.size[VXC_Z]}}});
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
