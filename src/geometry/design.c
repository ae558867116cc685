#include "geometry/design.h"

#include <math.h>
#include <stdlib.h>

/* Fills the spans, and returns the largest radius that they can reach. */
static double mask_voxels(vxc_design *design) {
    const vxc_grid *grid = &design->job.grid;
    double radius = INFINITY, farthest = 0;
    for (int view = 0; view < vxc_distinct_views(&design->measured); view++) {
        vxc_projection seen = vxc_design_projection(design, view);
        radius = fmin(radius, VXC_SOURCE_CLEARANCE / hypot(seen.w[0], seen.w[1]));
    }
    if (design->job.mask)
        radius = fmin(radius, vxc_field_radius(design));
    int width = grid->size[VXC_X];
    double left = vxc_grid_position(grid, VXC_X, 0), step = grid->voxel[VXC_X];
    double widest = fmax(fabs(left), fabs(vxc_grid_position(grid, VXC_X, width - 1)));
    design->blind = true;
    for (int row = 0; row < grid->size[VXC_Y]; row++) {
        double y = vxc_grid_position(grid, VXC_Y, row);
        if (fabs(y) > radius * (1 + 1e-14)) /* a voxel on the rim is inside, however that rounds */
            continue;
        double half = sqrt(fmax(radius * radius - y * y, 0));
        double first = VXC_CLAMP(ceil((-half - left) / step - 1e-7), 0, width);
        double end = VXC_CLAMP(floor((half - left) / step + 1e-7) + 1, first, width);
        design->spans[row] = (vxc_range){(int)first, (int)(end - first)};
        design->blind &= end == first;
        farthest = fmax(farthest, fmin(radius, hypot(widest, y)));
    }
    return farthest;
}

/* In pixels: well within each precision, but above the rounding of numbers in a text file. */
#define EXACT_SLACK 2e-5
#define FAST_SLACK 1e-3
#define MOST_SLIP 0.05 /* of a curved detector's corner, when it is turned as if it were flat */

/* The most that a row of a matrix amounts to within `reach` mm of the origin. */
static double amount(const double row[4], double reach) {
    return (fabs(row[0]) + fabs(row[1]) + fabs(row[2])) * reach + fabs(row[3]);
}

static bool are_partners(const vxc_projection *a, vxc_projection b, vxc_pairing pairing,
                         double reach, double pixels, double slack) {
    for (int i = 0; i < 4; i++) {
        double sign = pairing >> i & 1 ? -1 : 1;
        b.u[i] -= sign * a->u[i] * (pairing == VXC_HALF_TURN ? 1 : -1);
        b.v[i] -= sign * a->v[i];
        b.w[i] -= sign * a->w[i];
    }
    return fmax(amount(b.u, reach), amount(b.v, reach)) + pixels * amount(b.w, reach) < slack;
}

/* Which shortcuts a scan's geometry allows. Each is judged by how far it would move a point at the
 * detector's corner, so the answers hold for any crop of the volume. This also parts the orbit's
 * pairs that are not true partners. */
static void find_symmetries(vxc_design *design) {
    const vxc_trajectory *geometry = &design->measured;
    const vxc_detector *detector = &geometry->detector;
    vxc_orbit *orbit = &design->orbit;
    double slack = design->job.exact ? EXACT_SLACK : FAST_SLACK;
    double pixels = VXC_MAX(detector->columns, detector->rows) / 2.0;
    double reach =
        vxc_at_axis(&geometry->circle, pixels * fmax(detector->pitch[0], detector->pitch[1]));
    bool plain = !detector->curved && !vxc_climbs(geometry); /* the kernels pair no others */
    design->square = design->upright = true;
    design->level = plain;
    for (int view = 0; view < geometry->views; view++) {
        vxc_projection p = vxc_design_projection(design, view);
        design->square &= fabs(p.w[2]) * reach * pixels < slack;
        design->upright &= design->square && fabs(p.u[2]) * reach < slack;
        design->level &=
            design->upright && amount((double[]){p.v[0], p.v[1], 0, p.v[3]}, reach) < slack;
        for (vxc_pairing pairing = VXC_FLIP_X; pairing < VXC_PAIRINGS; pairing++) {
            int other = orbit->views[view].partners[pairing];
            if (other > view && !(plain && are_partners(&p, vxc_design_projection(design, other),
                                                        pairing, reach, pixels, slack))) {
                orbit->views[view].partners[pairing] = orbit->views[other].partners[pairing] = -1;
                orbit->pairs[pairing]--;
            }
        }
    }
}

/* Shears turn a curved detector only if that is by little. Without a tilt they serve only to mirror
 * slices, which takes a flat detector on a circle. */
static bool wants_rectifier(const vxc_design *design) {
    const vxc_trajectory *geometry = &design->measured;
    const vxc_detector *detector = &geometry->detector;
    if (design->job.exact || (detector->tilt == 0 && (detector->curved || vxc_climbs(geometry))))
        return false;
    double fan = detector->columns * detector->pitch[VXC_COLUMN] / geometry->circle.sdd / 2;
    double slip =
        fabs(detector->tilt) * fan * fan * fmax(detector->columns / 12.0, detector->rows / 4.0);
    return !detector->curved || slip < MOST_SLIP;
}

#define SECTOR_SLIP 0.2      /* of a voxel, or of 1.5 rows if that is less */
enum { LEAST_ROWS = 16 };    /* stretching rounds the ends of a column, which fewer are all near */
enum { TALLEST_VOXEL = 16 }; /* in rows; past this, summing whole columns is the slower way */

static vxc_status make_sectors(vxc_design *design, vxc_report *report) {
    const vxc_trajectory *views = &design->filtered;
    double tall = vxc_at_detector(&views->circle, design->job.grid.voxel[VXC_Z]) /
                  views->detector.pitch[VXC_ROW];
    bool may_stretch = vxc_may_resample(design) && design->measured.detector.rows >= LEAST_ROWS;
    bool may_stand_up = may_stretch && !views->detector.curved;
    if (design->job.exact || !(design->upright || may_stand_up) || tall > TALLEST_VOXEL)
        return VXC_OK;
    /* Halving the columns only for a mesh would cost what that saves. */
    bool halved = design->rectifier.plumb || !design->upright;
    const vxc_meshing meshing = {design->job.grid.voxel, design->radius,
                                 vxc_columns_a_pixel(design)};
    vxc_sectoring job = {.views = views,
                         .slanted = !design->upright,
                         .meshing = may_stretch && halved ? &meshing : NULL,
                         .orbit = &design->orbit,
                         .climb = &design->climb,
                         .radius = vxc_field_radius(design),
                         .slip = SECTOR_SLIP * fmin(tall, 1.5),
                         .may_stretch = may_stretch};
    VXC_TRY(vxc_sectors_make(&design->sectors, &job, report));
    job.meshing = NULL;
    return design->sectors.deepest && !vxc_climbs(views)
               ? vxc_sectors_make(&design->wide_sectors, &job, report)
               : VXC_OK;
}

vxc_gridding_job vxc_design_gridding(const vxc_design *design) {
    vxc_gridding_job job = {.views = &design->filtered,
                            .box = &design->job.grid,
                            .radius = design->radius,
                            .pixel = vxc_columns_a_pixel(design)};
    for (int y = 0; y < job.box->size[VXC_Y]; y++)
        job.voxels += design->spans[y].count;
    return job;
}

static vxc_gridding plan_gridding(const vxc_design *design) {
    const vxc_gridding_job job = vxc_design_gridding(design);
    bool possible =
        design->measured.circle.parallel && design->upright && !vxc_climbs(&design->measured);
    return possible && vxc_may_resample(design) ? vxc_gridding_of(&job) : (vxc_gridding){0};
}

static vxc_status make_filters(vxc_design *design, vxc_report *report) {
    const vxc_trajectory *geometry = &design->measured;
    const vxc_filter filter = {
        .length = design->length = vxc_padded_length(design->rectifier.width),
        .window = design->job.window,
        .cutoff = design->job.cutoff,
        .turn = geometry->detector.curved ? design->rectifier.spacing / geometry->circle.sdd : 0};
    design->response = malloc(vxc_response_floats(design) * sizeof *design->response);
    if (!design->response)
        return vxc_no_memory(report);
    if (vxc_climbs(geometry))
        VXC_TRY(vxc_filter_response(design->response + design->length, &filter, true, report));
    return vxc_filter_response(design->response, &filter, false, report);
}

vxc_status vxc_design_make(vxc_design *design, const vxc_problem *job, vxc_report *report) {
    *design = (vxc_design){*job, job->geometry, job->geometry};
    design->measured.detector = vxc_detector_binned(&job->geometry.detector, job->bin);
    design->overlap = vxc_overlap_of(&design->measured);
    VXC_TRY(vxc_rectifier_make(&design->rectifier, &design->measured.detector,
                               design->overlap.margins, wants_rectifier(design), report));
    design->filtered.detector = design->rectifier.upright;
    VXC_TRY(vxc_orbit_measure(&design->orbit, job->geometry.angles, job->geometry.views, report));
    if (vxc_climbs(&job->geometry))
        VXC_TRY(
            vxc_climb_make(&design->climb, &design->orbit, &design->measured, job->exact, report));
    find_symmetries(design);

    design->spans = calloc((size_t)job->grid.size[VXC_Y], sizeof *design->spans);
    if (!design->spans)
        return vxc_no_memory(report);
    design->radius = mask_voxels(design);
    VXC_TRY(make_sectors(design, report));
    design->gridding = plan_gridding(design);
    vxc_design_narrow(design, design, &(vxc_slab){{{0, job->grid.size[VXC_Z]}}});
    return make_filters(design, report);
}

void vxc_design_free(vxc_design *design) {
    free(design->rectifier.level);
    free(design->rectifier.plumb);
    vxc_orbit_free(&design->orbit);
    vxc_climb_free(&design->climb);
    vxc_sectors_free(&design->sectors);
    vxc_sectors_free(&design->wide_sectors);
    free(design->response);
    free(design->spans);
    *design = (vxc_design){0};
}

vxc_range vxc_design_complete(const vxc_design *design) {
    const vxc_trajectory *geometry = &design->measured;
    vxc_cover cover;
    if (vxc_climbs(geometry))
        cover = vxc_cover_of(&design->climb.redundancy, design->radius);
    else
        vxc_heights_in_view(cover.heights, geometry, design->radius);
    const vxc_grid *grid = &design->job.grid;
    double bottom = vxc_grid_position(grid, VXC_Z, 0), size = grid->size[VXC_Z];
    int first = (int)VXC_CLAMP(ceil((cover.heights[0] - bottom) / grid->voxel[VXC_Z]), 0, size);
    int end = (int)VXC_CLAMP(floor((cover.heights[1] - bottom) / grid->voxel[VXC_Z]) + 1, 0, size);
    return end > first ? (vxc_range){first, end - first} : (vxc_range){0, 0};
}

int vxc_design_seen(const vxc_design *design) {
    const vxc_trajectory *geometry = &design->measured;
    double seen =
        vxc_at_axis(&geometry->circle, geometry->detector.rows * geometry->detector.pitch[VXC_ROW]);
    return (int)VXC_CLAMP(ceil(seen / design->job.grid.voxel[VXC_Z]), 1, VXC_MAX_SIDE);
}

int vxc_design_span(const vxc_design *design) {
    int slices = design->job.grid.size[VXC_Z];
    return vxc_climbs(&design->measured) ? VXC_MIN(16 * vxc_design_seen(design), slices) : slices;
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
static vxc_weights parallel_weights(const vxc_design *design, int view, double share) {
    const vxc_pose *mm = &design->measured.poses[view];
    double run = hypot(mm->source[VXC_X], mm->source[VXC_Y]);
    double spacing = design->rectifier.spacing * sqrt(vxc_dot(mm->right, mm->right));
    return (vxc_weights){.inward = {(float)(share * run / spacing)}};
}

vxc_weights vxc_design_weights(const vxc_design *design, int term) {
    const vxc_orbit *orbit = &design->orbit;
    const vxc_trajectory *geometry = &design->measured;
    int view = vxc_term_view(design, term);
    /* A whole circle measures every ray twice, unless the detector is offset. */
    double repeats = orbit->full && !design->overlap.side && !vxc_climbs(geometry) ? 2 : 1;
    double share = orbit->views[view].share / repeats, position = orbit->views[view].position;
    if (term != view) /* which leaves 1 / (2 pi sod) of the cone's gain */
        share = design->rectifier.spacing / (2 * VXC_PI * geometry->circle.sdd);
    vxc_weights weights = design->measured.circle.parallel ? parallel_weights(design, view, share)
                                                           : cone_weights(design, view, share);
    weights.curved = geometry->detector.curved;
    weights.hilbert = term != view;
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
