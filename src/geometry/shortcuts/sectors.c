#include "geometry/shortcuts/sectors.h"

#include <stdlib.h>

#define AGREED 2e-5       /* rows: views that differ by less are not stretched */
#define MOST_STRETCH 0.1  /* from one view of a sector to another */
#define MOST_TURN 0.2     /* radians from its middle; more would make the outermost slices ring */
#define LEAST_SCALE 0.7   /* which the sides of a curved detector come near */
#define MOST_KEYSTONE 0.1 /* by which a leaning detector's outermost rows are scaled */
#define MOST_SHEAR 0.25   /* columns for each row */
enum { LEAST_VIEWS = 5 }; /* fewer are quicker one by one, if they are upright */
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
    const vxc_projection *mean = &sector->mean;
    double own = 1 / at(view->w, x, y), shared = at(mean->w, x, y);
    double rise = view->v[2] * own / mean->v[2], pitch = rays->heights[1] - rays->heights[0];
    double shift = at(view->v, x, y) * own - rise * at(mean->v, x, y);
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
    vxc_slant slant;
    vxc_projection projection; /* stood upright */
} member;

static int by_order(const void *a, const void *b) {
    const member *first = a, *second = b;
    return first->order != second->order ? (first->order > second->order ? 1 : -1)
                                         : first->view - second->view;
}

/* Moves the planes of column 0 and of depth 0 to the middle of the sources, and lays the plane of
 * height 0 along them, which slopes in a helix. A source off those planes is what makes a voxel
 * slip, so the slips then have a mean of zero. */
static void fit_to_sources(vxc_projection *mean, const vxc_trajectory *views, const member *members,
                           int count) {
    double middle[3] = {0}, rise = 0, run = 1e-12;
    for (int i = 0; i < 3 * count; i++)
        middle[i % 3] += views->poses[members[i / 3].view].source[i % 3] / count;
    for (const member *each = members; each < members + count; each++) {
        const double *source = views->poses[each->view].source;
        double right = vxc_dot(mean->u, source) - vxc_dot(mean->u, middle);
        rise += right * (vxc_dot(mean->v, source) - vxc_dot(mean->v, middle));
        run += right * right;
    }
    double depth = -vxc_dot(mean->w, middle) / mean->w[3];
    for (int axis = VXC_X; axis <= VXC_Y; axis++) {
        mean->w[axis] /= depth;
        mean->v[axis] -= rise / run * mean->u[axis];
    }
    mean->u[3] = -vxc_dot(mean->u, middle);
    mean->v[3] = -vxc_dot(mean->v, middle);
}

static vxc_sector mean_of(const vxc_trajectory *views, const member *members, int count) {
    vxc_projection mean = {0};
    for (const member *each = members; each < members + count; each++)
        for (int i = 0; i < 4; i++) {
            mean.u[i] += i == VXC_Z ? 0 : each->projection.u[i] / count;
            mean.v[i] += each->projection.v[i] / count;
            mean.w[i] += i == VXC_Z ? 0 : each->projection.w[i] / count;
        }
    if (!views->circle.parallel)
        fit_to_sources(&mean, views, members, count);
    return (vxc_sector){mean};
}

/* Steps from the principal point to the first or the last column, or row. */
static double right_of(const vxc_detector *detector, double share) {
    return share * (detector->columns - 1) - detector->center[VXC_COLUMN];
}

static double up_of(const vxc_detector *detector, int end) {
    return detector->center[VXC_ROW] - end * (detector->rows - 1);
}

/* The most columns by which standing the view upright moves a pixel, or NaN if it slants too much.
 */
static double try_slant(const vxc_detector *detector, vxc_slant slant) {
    double moved = 0;
    for (int corner = 0; corner < 4; corner++) {
        double right = right_of(detector, corner & 1), up = up_of(detector, corner >> 1);
        if (!(fabs(slant.keystone * up) < MOST_KEYSTONE && fabs(slant.shear) < MOST_SHEAR))
            return NAN;
        moved = fmax(moved, fabs((right - slant.shear * up) / (1 - slant.keystone * up) - right));
    }
    return moved;
}

/* The most rows by which stretching moves a pixel of the view, or NaN if the view does not suit the
 * sector. */
static double try_view(const vxc_sectoring *job, const vxc_sector *sector, const member *own) {
    const vxc_detector *detector = &job->views->detector;
    const vxc_projection *view = &own->projection;
    double moved = 0, slip = 0;
    if (isnan(try_slant(detector, own->slant)))
        return NAN;
    for (int probe = 0; probe < PROBES; probe++) {
        const trace rays = trace_of(view, right_of(detector, probe / (PROBES - 1.0)));
        const vxc_stretching used = stretching_at(sector, view, &rays, 0);
        if (!(used.scale > LEAST_SCALE &&
              fabs(used.scale * (rays.heights[1] - rays.heights[0]) - 1) < MOST_STRETCH))
            return NAN;
        double off_axis = hypot(rays.nearest[0], rays.nearest[1]);
        double half = sqrt(fmax(job->radius * job->radius - off_axis * off_axis, 0));
        for (int side = -1; side <= 1; side += 2) {
            const vxc_stretching true_there = stretching_at(sector, view, &rays, side * half);
            for (int end = 0; end < 2; end++) {
                double up = vxc_upright_height(own->slant, up_of(detector, end));
                double height = (up - used.shift) / used.scale;
                moved = fmax(moved, fabs(height - up_of(detector, end)));
                slip = fmax(slip, fabs(true_there.scale * height + true_there.shift - up));
            }
        }
    }
    const double *w = sector->mean.w;
    double across = view->w[0] * w[1] - view->w[1] * w[0];
    double along = view->w[0] * w[0] + view->w[1] * w[1];
    bool stretches = job->may_stretch && fabs(across) <= MOST_TURN * along;
    return slip <= job->slip && (stretches || moved + slip < AGREED) ? moved + slip : NAN;
}

static int least_views(const vxc_sectoring *job) {
    return job->slanted ? 1 : LEAST_VIEWS;
}

static double most_drift(const vxc_sector *sector, const member *members, int count) {
    double drift = 0;
    for (int i = 0; i < count; i++)
        drift = fmax(drift, vxc_mesh_drift(&sector->mean, &members[i].projection));
    return drift;
}

/* The rays that the views' sides cross, within the radius. */
static vxc_range rays_in_view(const vxc_sectoring *job, const vxc_mesh *mesh, const member *members,
                              int count) {
    const vxc_detector *detector = &job->views->detector;
    double least = INFINITY, most = -INFINITY, radius = job->meshing->radius;
    for (const member *each = members; each < members + count; each++)
        for (int side = -1; side <= 1; side += 2) {
            double beyond = side * (try_slant(detector, each->slant) + 1);
            const trace edge = trace_of(&each->projection, right_of(detector, side > 0) + beyond);
            double off_axis = hypot(edge.nearest[0], edge.nearest[1]);
            double half = sqrt(fmax(radius * radius - off_axis * off_axis, 0));
            for (int end = -1; end <= 1; end += 2) {
                double ray = vxc_mesh_ray(mesh, edge.nearest[0] + end * half * edge.along[0],
                                          edge.nearest[1] + end * half * edge.along[1]);
                least = fmin(least, ray);
                most = fmax(most, ray);
            }
        }
    return (vxc_range){(int)floor(least) - 1, (int)(ceil(most) - floor(least)) + 3};
}

static void give_mesh(vxc_sector *sector, vxc_sectors *sectors, const vxc_sectoring *job,
                      const member *members, int count) {
    double drift = most_drift(sector, members, count);
    int group = VXC_MIN(count, VXC_SECTOR_GROUP);
    if (!(vxc_work_by_mesh(job->meshing, &sector->mean, group, drift) <
          vxc_work_without_mesh(group)))
        return;
    sector->mesh = vxc_mesh_of(job->meshing, &sector->mean, drift, sectors->count);
    sector->mesh.rays = rays_in_view(job, &sector->mesh, members, count);
    sectors->deepest = VXC_MAX(sectors->deepest, sector->mesh.deepest);
    sectors->widest = VXC_MAX(sectors->widest, sector->mesh.rays.count);
}

/* Adds a sector of these views, if they all suit it, or leaves them single if they are few. */
static bool try_sector(vxc_sectors *sectors, const vxc_sectoring *job, const member *members,
                       int count) {
    if (count < least_views(job))
        return true;
    vxc_sector sector = mean_of(job->views, members, count);
    double moved = 0, aside = 0;
    for (int i = 0; i < count; i++) {
        double own = try_view(job, &sector, &members[i]);
        if (isnan(own))
            return count == 1;
        moved = fmax(moved, own);
        aside = fmax(aside, try_slant(&job->views->detector, members[i].slant));
    }
    for (int i = 0; i < count; i++)
        sectors->of[members[i].view] = sectors->count;
    if (moved >= AGREED)
        sectors->reach = VXC_MAX(sectors->reach, (int)ceil(moved) + VXC_STRETCHING_ROWS);
    sectors->margin = VXC_MAX(sectors->margin, job->slanted ? (int)ceil(aside) + 1 : 0);
    if (job->meshing)
        give_mesh(&sector, sectors, job, members, count);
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
        failures += own.count >= VXC_MAX(least_views(job), 2) &&
                    (isnan(try_view(job, &sector, first)) || isnan(try_view(job, &sector, last)));
    }
    return failures <= parts / 8;
}

/* A narrower sector has a coarser mesh. This gives the number of views, up to `most`, that makes
 * the least work, as judged by those in the middle. */
static int quickest_size(const vxc_sectoring *job, const member *members, int count, int most) {
    int size = most, group = VXC_MIN(most, VXC_SECTOR_GROUP);
    double least = vxc_work_without_mesh(group);
    const member *middle = members + (count - group) / 2;
    const vxc_sector sector = mean_of(job->views, middle, group);
    double drift = most_drift(&sector, middle, group);
    for (int views = LEAST_VIEWS; job->meshing && views <= group; views++) {
        double work =
            vxc_work_by_mesh(job->meshing, &sector.mean, views, drift * (views - 1) / (group - 1));
        size = work < least ? views : size;
        least = fmin(work, least);
    }
    return size;
}

/* Cuts the views into about the fewest equal parts that make sectors, and at least so many; or into
 * more, if that is quicker. A part that fails, as at a hole in the scan, is cut by itself. */
static void divide(vxc_sectors *sectors, const vxc_sectoring *job, const member *members, int count,
                   int parts) {
    while (!are_enough(parts, job, members, count))
        parts = VXC_MIN(parts + 1 + parts / 16, count);
    int size = quickest_size(job, members, count, VXC_DIVIDE_UP(count, parts));
    parts = VXC_MAX(parts, VXC_DIVIDE_UP(count, size));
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
        const vxc_projection real = vxc_projection_of(&pose);
        const vxc_slant slant = job->slanted ? vxc_slant_of(&real) : (vxc_slant){0};
        sectors->of[view] = -1;
        members[view] = (member){climbing ? view : job->orbit->views[view].position, view, slant,
                                 vxc_stood_upright(real, slant)};
    }
    qsort(members, (size_t)views, sizeof *members, by_order);
    /* In a scan that climbs, a sector's views must also have the same shares. */
    for (int first = 0, end = 1; first < views; end++)
        if (end == views || (climbing && climbing[end].wide != climbing[first].wide)) {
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
