#include "geometry/shortcuts/sectors.h"

#include <stdlib.h>

#define AGREED 2e-5       /* rows: views that differ by less are not stretched */
#define MOST_STRETCH 0.1  /* from one view of a sector to another */
#define MOST_TURN 0.2     /* radians from its middle; more would make the outermost slices ring */
#define LEAST_SCALE 0.7   /* which the sides of a curved detector come near */
enum { LEAST_VIEWS = 5 }; /* fewer are quicker one by one */
enum { PROBES = 5 };      /* columns at which a view is tried */

/* A column's rays as seen from above: the place nearest the axis, and a step of 1 mm along them. */
typedef struct {
    double nearest[2], along[2];
    double heights[2]; /* in the detector's plane, of the column's points 0 and 1 row up */
} trace;

static trace trace_of(const vxc_projection *view, double right) {
    double low[] = {right, 0}, high[] = {right, 1};
    vxc_flatten(low, &view->bend);
    vxc_flatten(high, &view->bend);
    double a = view->u[0] - low[0] * view->w[0], b = view->u[1] - low[0] * view->w[1];
    double per_length = 1 / sqrt(a * a + b * b);
    double distance = (low[0] * view->w[3] - view->u[3]) * per_length;
    a *= per_length;
    b *= per_length;
    return (trace){{a * distance, b * distance}, {-b, a}, {low[1], high[1]}};
}

static double at(const double row[4], double x, double y) {
    return row[0] * x + row[1] * y + row[3];
}

/* For the line of voxels that is so many mm along the trace. */
static vxc_stretching stretching_at(const vxc_sector *sector, const vxc_projection *view,
                                    const trace *rays, double mm) {
    double x = rays->nearest[0] + mm * rays->along[0], y = rays->nearest[1] + mm * rays->along[1];
    double own = 1 / at(view->w, x, y), shared = at(sector->w, x, y);
    double rise = view->v[2] * own / sector->v[2], pitch = rays->heights[1] - rays->heights[0];
    double shift = at(view->v, x, y) * own - rise * at(sector->v, x, y);
    return (vxc_stretching){rise * shared / pitch, (shift - rays->heights[0]) / pitch};
}

vxc_stretching vxc_stretching_of(const vxc_sector *sector, const vxc_projection *view,
                                 double right) {
    const trace rays = trace_of(view, right);
    return stretching_at(sector, view, &rays, 0);
}

typedef struct {
    double order; /* round the circle, or in time */
    int view;
    vxc_projection projection;
} member;

static int by_order(const void *a, const void *b) {
    const member *first = a, *second = b;
    return first->order != second->order ? (first->order > second->order ? 1 : -1)
                                         : first->view - second->view;
}

/* The mean of the projections, with its plane of depth 0 moved to the middle of the sources. A
 * source off that plane is what makes a voxel slip, so the slips then have a mean of zero. */
static vxc_sector mean_of(const vxc_trajectory *views, const member *members, int count) {
    vxc_sector mean = {0};
    double source[3] = {0};
    for (const member *each = members; each < members + count; each++) {
        for (int i = 0; i < 4; i++) {
            mean.v[i] += each->projection.v[i] / count;
            mean.w[i] += i == VXC_Z ? 0 : each->projection.w[i] / count;
        }
        for (int axis = 0; axis < 3; axis++)
            source[axis] += views->poses[each->view].source[axis] / count;
    }
    if (views->circle.parallel)
        return mean;
    double depth = -vxc_dot(mean.w, source);
    for (int axis = 0; axis < 3; axis++)
        mean.w[axis] /= depth;
    return mean;
}

/* The most rows by which stretching moves a pixel of the view, or NaN if the view does not suit the
 * sector. */
static double try_view(const vxc_sectoring *job, const vxc_sector *sector,
                       const vxc_projection *view) {
    const vxc_detector *detector = &job->views->detector;
    double moved = 0, slip = 0;
    for (int probe = 0; probe < PROBES; probe++) {
        double right =
            probe * (detector->columns - 1.0) / (PROBES - 1) - detector->center[VXC_COLUMN];
        const trace rays = trace_of(view, right);
        const vxc_stretching used = stretching_at(sector, view, &rays, 0);
        if (!(used.scale > LEAST_SCALE &&
              fabs(used.scale * (rays.heights[1] - rays.heights[0]) - 1) < MOST_STRETCH))
            return NAN;
        double off_axis = hypot(rays.nearest[0], rays.nearest[1]);
        double half = sqrt(fmax(job->radius * job->radius - off_axis * off_axis, 0));
        for (int side = -1; side <= 1; side += 2) {
            const vxc_stretching true_there = stretching_at(sector, view, &rays, side * half);
            for (int end = 0; end < 2; end++) {
                double own = detector->center[VXC_ROW] - end * (detector->rows - 1);
                double height = (own - used.shift) / used.scale;
                moved = fmax(moved, fabs(height - own));
                slip = fmax(slip, fabs(true_there.scale * height + true_there.shift - own));
            }
        }
    }
    double across = view->w[0] * sector->w[1] - view->w[1] * sector->w[0];
    double along = view->w[0] * sector->w[0] + view->w[1] * sector->w[1];
    bool stretches = job->may_stretch && fabs(across) <= MOST_TURN * along;
    return slip <= job->slip && (stretches || moved + slip < AGREED) ? moved + slip : NAN;
}

/* Adds a sector of these views, if they all suit it, or leaves them single if they are few. */
static bool try_sector(vxc_sectors *sectors, const vxc_sectoring *job, const member *members,
                       int count) {
    if (count < LEAST_VIEWS)
        return true;
    vxc_sector sector = mean_of(job->views, members, count);
    double moved = 0;
    for (int i = 0; i < count; i++) {
        double own = try_view(job, &sector, &members[i].projection);
        if (isnan(own))
            return false;
        moved = fmax(moved, own);
    }
    for (int i = 0; i < count; i++)
        sectors->of[members[i].view] = sectors->count;
    sector.stretched = moved >= AGREED;
    if (sector.stretched)
        sectors->reach = VXC_MAX(sectors->reach, (int)ceil(moved) + VXC_STRETCHING_ROWS);
    sectors->members += count;
    sectors->list[sectors->count++] = sector;
    return true;
}

static vxc_range part_of(int count, int parts, int64_t part) {
    int first = (int)(part * count / parts);
    return (vxc_range){first, (int)((part + 1) * count / parts) - first};
}

/* Whether so many equal parts make sectors, but for a few. The views at a part's ends are the
 * furthest from its mean, so only those are tried. */
static bool are_enough(int parts, const vxc_sectoring *job, const member *members, int count) {
    int failures = 0;
    for (int part = 0; part < parts && failures <= parts / 8; part++) {
        const vxc_range own = part_of(count, parts, part);
        const member *first = members + own.first, *last = first + own.count - 1;
        const vxc_sector sector = mean_of(job->views, first, own.count);
        failures +=
            own.count >= LEAST_VIEWS && (isnan(try_view(job, &sector, &first->projection)) ||
                                         isnan(try_view(job, &sector, &last->projection)));
    }
    return failures <= parts / 8;
}

/* Cuts the views into about the fewest equal parts that make sectors, and at least so many. A part
 * that fails, as at a hole in the scan, is cut by itself. */
static void divide(vxc_sectors *sectors, const vxc_sectoring *job, const member *members, int count,
                   int parts) {
    while (!are_enough(parts, job, members, count))
        parts = VXC_MIN(parts + 1 + parts / 16, count);
    for (int part = 0; part < parts; part++) {
        const vxc_range own = part_of(count, parts, part);
        if (!try_sector(sectors, job, members + own.first, own.count))
            divide(sectors, job, members + own.first, own.count, 2);
    }
}

vxc_status vxc_sectors_make(vxc_sectors *sectors, const vxc_sectoring *job, vxc_report *report) {
    int views = job->views->views;
    const vxc_climb_view *climbing = job->climb->views;
    *sectors = (vxc_sectors){.of = malloc((size_t)views * sizeof *sectors->of),
                             .list = malloc((size_t)views * sizeof *sectors->list)};
    member *members = malloc((size_t)views * sizeof *members);
    if (!sectors->of || !sectors->list || !members) {
        free(members);
        return vxc_no_memory(report);
    }
    for (int view = 0; view < views; view++) {
        const vxc_pose pose = vxc_view_pose(job->views, view);
        sectors->of[view] = -1;
        members[view] = (member){climbing ? view : job->orbit->views[view].position, view,
                                 vxc_projection_of(&pose)};
    }
    qsort(members, (size_t)views, sizeof *members, by_order);
    /* In a scan that climbs, a sector's views must also have the same shares. */
    for (int first = 0, end = 1; first < views; end++)
        if (end == views || (climbing && climbing[end].place != climbing[first].place)) {
            divide(sectors, job, members + first, end - first, 1);
            first = end;
        }
    free(members);
    return VXC_OK;
}

void vxc_sectors_free(vxc_sectors *sectors) {
    free(sectors->of);
    free(sectors->list);
}
