#include "methods/domain.h"

#include <math.h>

#define WIDER 1.25                /* than the field of view */
#define WIDEST 3                  /* a plate's radius, in half diagonals of the detector */
#define STEEP (45.1 * VXC_DEGREE) /* past this lean, any sample is taken to be flat */
#define SIDE_SHARE 0.05 /* of the mean line integral, above which a side is not in the air */
#define END_SHARE 0.01  /* the same for the top and the bottom, which a thin holder may cross */

/* The lowest and the highest z of any ray within the cylinder. Matter beyond the height at which
 * the last row crosses the axis would pass that row as it turns toward the source, so where that
 * row is in the air, only the axis counts. */
static void find_heights(double ends[2], const vxc_trajectory *geometry, double radius, int edges) {
    const vxc_detector *detector = &geometry->detector;
    const double columns[] = {0, detector->center[VXC_COLUMN], detector->columns - 1};
    ends[0] = INFINITY;
    ends[1] = -INFINITY;
    for (int view = 0; view < geometry->views; view++) {
        const vxc_pose pose = vxc_view_pose(geometry, view);
        for (int i = 0; i < 2 * VXC_COUNT(columns); i++) {
            double a = columns[i / 2] - detector->center[VXC_COLUMN];
            double b = detector->center[VXC_ROW] - i % 2 * (detector->rows - 1), at[3], along[3];
            vxc_pixel_place(at, &pose, a, b);
            vxc_ray_to(along, &pose, at);
            double run = hypot(along[0], along[1]), slope = along[2] / run;
            double nearest = at[2] - slope * (at[0] * along[0] + at[1] * along[1]) / run;
            double rise = edges & (i % 2 ? VXC_BOTTOM : VXC_TOP) ? fabs(slope) * radius : 0;
            ends[0] = fmin(ends[0], nearest - rise);
            ends[1] = fmax(ends[1], nearest + rise);
        }
    }
}

/* Adds voxels until their centres are less than `slack` of one from both ends. */
static vxc_status extend(vxc_grid *grid, int axis, const double ends[2], double slack,
                         vxc_report *report) {
    double low = vxc_grid_position(grid, axis, 0) - ends[0];
    double high = ends[1] - vxc_grid_position(grid, axis, grid->size[axis] - 1);
    double before = fmax(ceil(low / grid->voxel[axis] - slack), 0);
    double size = before + grid->size[axis] + fmax(ceil(high / grid->voxel[axis] - slack), 0);
    if (!(size <= VXC_MAX_SIDE))
        return vxc_refuse(report,
                          "an iterative method solves for all that the rays cross, which is %.0f "
                          "voxels along %c, and the limit is %d; choose a larger voxel-size",
                          size, "xyz"[axis], VXC_MAX_SIDE);
    grid->first[axis] -= before;
    grid->size[axis] = (int)size;
    return VXC_OK;
}

/* Rays leave a flat sample by its faces, so its height is fixed and its radius follows. Without a
 * thickness, it may be as tall as the detector. */
static vxc_status fit_plate(vxc_domain *domain, const vxc_trajectory *geometry,
                            const vxc_plate *plate, int edges, double *field, vxc_report *report) {
    const vxc_detector *detector = &geometry->detector;
    vxc_grid *grid = &domain->job.grid;
    double tall = vxc_at_axis(&geometry->circle, detector->rows * detector->pitch[VXC_ROW] / 2);
    double ends[] = {geometry->course.heights[0] - tall, geometry->course.heights[1] + tall};
    for (int i = 0; plate->thickness > 0 && i < 2; i++)
        ends[i] = plate->middle + (i - 0.5) * plate->thickness;
    VXC_TRY(extend(grid, VXC_Z, ends, 0.99, report));
    ends[0] = vxc_grid_position(grid, VXC_Z, -0.5);
    ends[1] = vxc_grid_position(grid, VXC_Z, grid->size[VXC_Z] - 0.5);
    if (edges)
        *field = fmin(vxc_farthest_ray(&domain->job.geometry, ends) + grid->voxel[VXC_X],
                      WIDEST * hypot(vxc_fov_radius(geometry), tall));
    return VXC_OK;
}

vxc_status vxc_domain_cover(vxc_domain *domain, const vxc_trajectory *whole, const vxc_plate *plate,
                            int edges, vxc_report *report) {
    vxc_problem *job = &domain->job;
    double field = vxc_fov_radius(whole) * (edges & VXC_SIDES ? WIDER : 1);
    bool flat = plate->thickness > 0 || fabs(whole->circle.lean) > STEEP;
    if (flat)
        VXC_TRY(fit_plate(domain, whole, plate, edges, &field, report));
    field = fmin(field, VXC_SOURCE_CLEARANCE * whole->circle.sod);
    domain->radius = fmax(field, domain->radius);
    double ends[3][2] = {{-field, field}, {-field, field}, {INFINITY, -INFINITY}};
    if (!flat)
        find_heights(ends[VXC_Z], &job->geometry, domain->radius, edges);
    for (int axis = 0; axis < 3; axis++)
        VXC_TRY(extend(&job->grid, axis, ends[axis], axis == VXC_Z ? 0.01 : 0.99, report));
    return VXC_OK;
}

/* Sets the views, the rows and the least radius. */
static vxc_status look_at(vxc_domain *domain, const vxc_design *design, const vxc_grid *box,
                          vxc_report *report) {
    vxc_problem *job = &domain->job;
    *job = design->job;
    job->grid = *box;
    job->exact = false; /* which may add rows, and must not change the problem */
    vxc_design whole;
    vxc_status status = vxc_design_make(&whole, job, report);
    domain->rows = whole.measured_rows.count < 1 ? (vxc_range){0, 1} : whole.measured_rows;
    domain->views = vxc_climbs(&job->geometry) ? whole.views : (vxc_range){0, job->geometry.views};
    domain->radius = whole.radius;
    vxc_design_free(&whole);
    return status;
}

vxc_status vxc_rows_seeing(vxc_range *rows, const vxc_design *design, const vxc_grid *box,
                           vxc_report *report) {
    vxc_domain domain;
    VXC_TRY(look_at(&domain, design, box, report));
    *rows = domain.rows;
    return VXC_OK;
}

vxc_status vxc_domain_make(vxc_domain *domain, const vxc_design *design, const vxc_grid *box,
                           int edges, vxc_report *report) {
    VXC_TRY(look_at(domain, design, box, report));
    vxc_problem *job = &domain->job;
    *job = (vxc_problem){.geometry = vxc_trajectory_part(design->measured, domain->views),
                         .pixel_type = VXC_FLOAT32,
                         .bin = 1,
                         .grid = *box,
                         .mask = true,
                         .exact = design->job.exact,
                         .window = design->job.window,
                         .cutoff = design->job.cutoff};
    vxc_detector *detector = &job->geometry.detector;
    detector->rows = domain->rows.count;
    detector->center[VXC_ROW] -= domain->rows.first;
    VXC_TRY(vxc_domain_cover(domain, &design->measured, &design->job.plate, edges, report));
    for (int axis = 0; axis < 3; axis++)
        domain->corner[axis] = (int)lround(design->job.grid.first[axis] - job->grid.first[axis]);
    return VXC_OK;
}

void vxc_domain_spans(const vxc_domain *domain, vxc_range *spans) {
    const vxc_grid *grid = &domain->job.grid;
    double left = vxc_grid_position(grid, VXC_X, 0), step = grid->voxel[VXC_X];
    double radius = domain->radius + 1e-3 * step;
    for (int row = 0; row < grid->size[VXC_Y]; row++) {
        double y = vxc_grid_position(grid, VXC_Y, row);
        double half = sqrt(fmax(radius * radius - y * y, 0));
        double first = VXC_CLAMP(ceil((-half - left) / step), 0, grid->size[VXC_X]);
        double end = VXC_CLAMP(floor((half - left) / step) + 1, first, grid->size[VXC_X]);
        spans[row] = (vxc_range){(int)first, half > 0 ? (int)(end - first) : 0};
    }
}

static double sum_of(const float *values, int count, int stride) {
    double sum = 0;
    for (ptrdiff_t i = 0; i < count; i++)
        sum += values[i * stride];
    return sum;
}

/* The short side of an offset detector is always in the sample. */
vxc_rim vxc_rim_of(const vxc_trajectory *geometry, const float *view) {
    int columns = geometry->detector.columns, rows = geometry->detector.rows;
    int offset = vxc_offset_side(geometry), stride = VXC_DIVIDE_UP(columns, 16);
    double total = 0, samples = 0;
    for (ptrdiff_t row = 0; row < rows; row++)
        for (int column = stride / 2; column < columns; column += stride, samples++)
            total += fabsf(view[row * columns + column]);
    double side = fmax(offset > 0 ? 0 : sum_of(view, rows, columns),
                       offset < 0 ? 0 : sum_of(view + columns - 1, rows, columns));
    return (vxc_rim){side / rows, sum_of(view, columns, 1) / columns,
                     sum_of(view + (ptrdiff_t)(rows - 1) * columns, columns, 1) / columns,
                     total / samples, 1};
}

vxc_rim vxc_rims_joined(vxc_rim a, vxc_rim b) {
    return (vxc_rim){fmax(a.side, b.side), fmax(a.top, b.top), fmax(a.bottom, b.bottom),
                     a.sum + b.sum, a.views + b.views};
}

int vxc_rim_edges(vxc_rim rim) {
    double mean = rim.sum / rim.views;
    return (rim.side > SIDE_SHARE * mean ? VXC_SIDES : 0) |
           (rim.top > END_SHARE * mean ? VXC_TOP : 0) |
           (rim.bottom > END_SHARE * mean ? VXC_BOTTOM : 0);
}

int vxc_edges_reached(const vxc_trajectory *geometry, const float *integrals) {
    size_t each = (size_t)geometry->detector.rows * (size_t)geometry->detector.columns;
    vxc_rim all = {0};
    for (size_t view = 0; view < (size_t)geometry->views; view++)
        all = vxc_rims_joined(all, vxc_rim_of(geometry, integrals + view * each));
    return vxc_rim_edges(all);
}
