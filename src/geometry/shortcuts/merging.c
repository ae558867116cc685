#include "geometry/shortcuts/merging.h"

#include <math.h>

enum { MOST_GROUP = 16, LEAST_TILE = 16, MOST_TILE = 128, MARGIN = 2 /* in samples */ };

#define MOST_SHIFT 0.25 /* in pixels, of a ray at a tile's side, from where it belongs */
#define MOST_COST 0.7
#define LEAST_DEPTH 0.3 /* of a tile's corner, as a share of the axis's */

/* The farthest that a view lies from the middle of its group's first and last, in radians. */
static double widest_turn(const vxc_design *design, vxc_pairing pairing, int group) {
    const vxc_trajectory *geometry = &design->measured;
    double widest = 0, first = 0, turn = 0, low = 0, high = 0;
    for (int view = 0, taken = 0; view < geometry->views; view++) {
        if (!vxc_leads(design, pairing, view))
            continue;
        if (taken++ % group == 0) {
            first = geometry->angles[view];
            low = high = 0;
        }
        turn = remainder(geometry->angles[view] - first, 2 * VXC_PI);
        low = fmin(low, turn);
        high = fmax(high, turn);
        widest = fmax(widest, fmax(high - turn / 2, turn / 2 - low));
    }
    return widest;
}

/* Sizes the windows for the worst tile. Returns the samples that a usual one has for each of its
 * voxels, or infinity if tiles come too near the source. */
static double fit_window(vxc_merging *self, const vxc_design *design) {
    const vxc_grid *grid = &design->job.grid;
    vxc_projection seen = vxc_design_projection(design, 0);
    double columns = hypot(seen.u[0], seen.u[1]), nearing = hypot(seen.w[0], seen.w[1]);
    double corner = self->tile * hypot(grid->voxel[VXC_X], grid->voxel[VXC_Y]) / 2;
    double reach = design->radius + corner, depth = 1 - reach * nearing;
    if (depth - corner * nearing < LEAST_DEPTH)
        return INFINITY;
    double zoom = 1 / (1 - corner * nearing / depth);
    double slant = hypot(1, (reach + fabs(seen.u[3]) / columns) * nearing / depth);
    double across = 2 * corner * columns * (design->rectifier.plumb ? 1 : 2);

    double height = 0; /* in slices from the source's plane */
    const vxc_slab *slab = &design->slab;
    for (int end = 0; end < 2; end++) {
        int slice = vxc_slab_slice(slab, end * (vxc_slab_slices(slab) - 1)) - slab->runs[0].first;
        height = fmax(height, fabs(vxc_grid_position(grid, VXC_Z, slice)) / grid->voxel[VXC_Z]);
    }
    double rows = 2 * seen.v[2] * grid->voxel[VXC_Z];
    double halo = 2 * (height + VXC_BAND_LEVELS) * (zoom - 1);
    double width = across * zoom * slant, length = rows * (VXC_BAND_LEVELS + halo);
    if (fmax(width, length) > VXC_MAX_SIDE)
        return INFINITY;
    self->window[VXC_COLUMN] = (int)ceil(width) + 2 * MARGIN + 2;
    self->window[VXC_ROW] = (int)ceil(length) + 2 * MARGIN + 2;
    return (across + 2 * MARGIN) * (rows * (VXC_BAND_LEVELS + halo / 4) + 2 * MARGIN) /
           (self->tile * self->tile * VXC_BAND_LEVELS);
}

vxc_merging vxc_merging_of(const vxc_design *design, vxc_pairing pairing) {
    vxc_merging best = {1, .cost = MOST_COST};
    const vxc_trajectory *geometry = &design->measured;
    if (!design->job.may_merge || !design->level || !geometry->circular)
        return best;
    const double *voxel = design->job.grid.voxel;
    double pixel = vxc_at_axis(&geometry->circle, geometry->detector.pitch[VXC_COLUMN]);
    for (int group = 2; group <= MOST_GROUP; group++) {
        double shift =
            widest_turn(design, pairing, group) * fmax(voxel[VXC_X], voxel[VXC_Y]) / pixel;
        for (int tile = LEAST_TILE; tile <= MOST_TILE && shift * tile / 2 <= MOST_SHIFT;
             tile *= 2) {
            vxc_merging trial = {group, tile};
            trial.cost = fit_window(&trial, design) + 1.0 / group;
            best = trial.cost < best.cost ? trial : best;
        }
    }
    return best;
}
