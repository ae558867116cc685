#include "geometry/shortcuts/mesh.h"

#define RAY_STEP 0.5     /* pixels from one ray to the next */
#define LEVEL_STEP 0.7   /* the most that any view's image moves from one level to the next */
#define MOST_NEARING 0.5 /* nodes crowd toward the source, so voxels must keep this far off it */
#define MOST_SPREAD 0.3  /* the tangent of the angle from a sector's rays to a view's */
#define EXCESS 1.13      /* of the blur that is undone; it is fitted to the sharpest edges */

/* As measured: what a column of voxels costs in each sector, and what blending the nodes adds to
 * that; and what a view costs at a node. */
#define HEIGHTS_WORK 7.5
#define BLEND_WORK 5.0
#define NODE_WORK 1.3

/* How the image of a point at the axis moves across the columns, with x and with y. */
static double gradient(const vxc_projection *view, int axis) {
    return (view->u[axis] - view->u[3] / view->w[3] * view->w[axis]) / view->w[3];
}

static double columns_a_mm(const vxc_projection *view) {
    return hypot(gradient(view, VXC_X), gradient(view, VXC_Y));
}

/* The share of the axis's depth that is lost in 1 mm toward the source. */
static double nearing(const vxc_projection *view) {
    return hypot(view->w[VXC_X], view->w[VXC_Y]) / view->w[3];
}

double vxc_mesh_drift(const vxc_projection *sector, const vxc_projection *view) {
    return fabs(gradient(view, VXC_X) * gradient(sector, VXC_Y) -
                gradient(view, VXC_Y) * gradient(sector, VXC_X)) /
           columns_a_mm(sector);
}

/* In mm, at the axis. A view's weight falls with the depth, and must be as good as linear too. */
static double level_step(const vxc_meshing *job, const vxc_projection *sector, double drift) {
    double most = fmin(VXC_TILE * job->voxel[VXC_X], 1 / (32 * nearing(sector)));
    return fmin(LEVEL_STEP * job->pixel / drift, most);
}

double vxc_work_without_mesh(int views) {
    return 1 + HEIGHTS_WORK / views;
}

double vxc_work_by_mesh(const vxc_meshing *job, const vxc_projection *sector, int views,
                        double drift) {
    if (!(job->radius * nearing(sector) <= MOST_NEARING &&
          drift < MOST_SPREAD * columns_a_mm(sector)))
        return INFINITY;
    double along = level_step(job, sector, drift);
    double across = RAY_STEP * job->pixel / columns_a_mm(sector), voxels = VXC_TILE * VXC_TILE;
    /* On average a tile is as wide as its perimeter over pi, and each ray has nodes to spare. */
    double rays = 2 * VXC_TILE * (job->voxel[VXC_X] + job->voxel[VXC_Y]) / VXC_PI / across;
    double nodes = voxels * job->voxel[VXC_X] * job->voxel[VXC_Y] / (along * across) + 1.5 * rays;
    return NODE_WORK * nodes / voxels + (HEIGHTS_WORK + BLEND_WORK) / views;
}

vxc_mesh vxc_mesh_of(const vxc_meshing *job, const vxc_projection *sector, double drift,
                     int index) {
    const double *u = sector->u, *w = sector->w, *voxel = job->voxel;
    double step = level_step(job, sector, drift), length = columns_a_mm(sector);
    const double ray[] = {-gradient(sector, VXC_Y) / length, gradient(sector, VXC_X) / length};
    /* Levels are evenly spaced in 1 / depth, as the images in the other views are. */
    const double *deeper = nearing(sector) > 0 ? w : ray;
    double per_step = w[3] / (step * (deeper[VXC_X] * ray[VXC_X] + deeper[VXC_Y] * ray[VXC_Y]));
    double per_column = 1 / (RAY_STEP * job->pixel);
    vxc_mesh mesh = {.to = {{u[VXC_X] * per_column, u[VXC_Y] * per_column, u[3] * per_column},
                            {deeper[VXC_X] * per_step, deeper[VXC_Y] * per_step},
                            {w[VXC_X], w[VXC_Y], w[3]}},
                     .along = {step * ray[VXC_X], step * ray[VXC_Y]}};
    /* These steps spread any run of sectors evenly over a cell. */
    const double phases[] = {fmod(index * 0.7548776662, 1), fmod(index * 0.5698402910, 1)};
    for (int i = 0; i < 6; i++)
        mesh.to[i / 3][i % 3] += phases[i / 3] * mesh.to[2][i % 3];
    for (int i = 0; i < 3; i++) {
        double column[3];
        vxc_cross(column, mesh.to[(i + 1) % 3], mesh.to[(i + 2) % 3]);
        for (int row = 0; row < 3; row++)
            mesh.from[row][i] = column[row];
    }
    double nearest = 1 - job->radius * nearing(sector);
    double levels_a_mm = hypot(mesh.to[1][VXC_X], mesh.to[1][VXC_Y]) / w[3] / (nearest * nearest);
    mesh.deepest = (int)(VXC_TILE * hypot(voxel[VXC_X], voxel[VXC_Y]) * levels_a_mm) + 3;
    return mesh;
}

/* Linear interpolation between samples that are d apart has a variance of d^2 / 6, on average. */
double vxc_mesh_blur(const vxc_mesh *mesh, const vxc_projection *view) {
    if (!mesh->deepest)
        return 0;
    const vxc_projection rays = {.u = {mesh->to[0][VXC_X], mesh->to[0][VXC_Y], 0, mesh->to[0][2]},
                                 .w = {mesh->to[2][VXC_X], mesh->to[2][VXC_Y], 0, mesh->to[2][2]}};
    double across = columns_a_mm(view) / columns_a_mm(&rays);
    double along =
        gradient(view, VXC_X) * mesh->along[VXC_X] + gradient(view, VXC_Y) * mesh->along[VXC_Y];
    return EXCESS * (across * across + along * along) / 6;
}
