#include "cpu/sweep.h"

int64_t vxc_sweep_cut(vxc_sweep *sweep, int threads) {
    const int *size = sweep->design->job.grid.size;
    /* Wide tiles read less of each view for a voxel, if there are enough of them to go round. */
    int layers = sweep->tiles[VXC_Z] = VXC_DIVIDE_UP(size[VXC_Z], VXC_TILE_Z);
    double wide = (double)size[VXC_X] * size[VXC_Y] * layers / (VXC_TILE * VXC_TILE);
    sweep->side = wide >= 16 * threads ? VXC_TILE : VXC_TILE / 2;
    for (int axis = VXC_X; axis <= VXC_Y; axis++)
        sweep->tiles[axis] = VXC_DIVIDE_UP(size[axis], sweep->side);
    return (int64_t)sweep->tiles[VXC_X] * sweep->tiles[VXC_Y] * layers;
}

/* Goes along `axis`, a line after another. Returns the number of bundles. */
static int bundle_up(vxc_bundle *bundles, const vxc_tile *tile, const vxc_range *spans, int axis) {
    int taken = 0, at[2];
    for (at[!axis] = 0; at[!axis] < tile->size[!axis]; at[!axis]++)
        for (at[axis] = 0; at[axis] < tile->size[axis]; at[axis]++) {
            int x = tile->first[VXC_X] + at[VXC_X], y = tile->first[VXC_Y] + at[VXC_Y];
            if (x < spans[y].first || x >= spans[y].first + spans[y].count)
                continue;
            vxc_bundle *bundle = &bundles[taken / VXC_BUNDLE];
            int i = taken++ % VXC_BUNDLE;
            bundle->x[i] = vxc_grid_position(tile->grid, VXC_X, x);
            bundle->y[i] = vxc_grid_position(tile->grid, VXC_Y, y);
            bundle->sums[i] =
                tile->sums + (ptrdiff_t)(at[VXC_Y] * tile->side + at[VXC_X]) * tile->depth;
            bundle->count = i + 1;
        }
    vxc_bundle *last = &bundles[taken / VXC_BUNDLE];
    for (int i = taken % VXC_BUNDLE; i && i < VXC_BUNDLE; i++) {
        last->x[i] = last->x[0];
        last->y[i] = last->y[0];
    }
    int count = VXC_DIVIDE_UP(taken, VXC_BUNDLE);
    for (vxc_bundle *bundle = bundles; bundle < bundles + count; bundle++)
        for (int i = 0; i < VXC_BUNDLE; i++) {
            bundle->rough[VXC_X][i] = (float)bundle->x[i];
            bundle->rough[VXC_Y][i] = (float)bundle->y[i];
        }
    return count;
}

static vxc_tile tile_at(const vxc_sweep *sweep, int64_t index) {
    vxc_tile tile = {.grid = &sweep->design->job.grid, .side = sweep->side};
    for (int axis = 0; axis < 3; index /= sweep->tiles[axis++]) {
        int side = axis == VXC_Z ? VXC_TILE_Z : sweep->side;
        tile.first[axis] = (int)(index % sweep->tiles[axis]) * side;
        tile.size[axis] = VXC_MIN(side, tile.grid->size[axis] - tile.first[axis]);
    }
    tile.depth = (VXC_DIVIDE_UP(tile.size[VXC_Z], VXC_LINE) | 1) * VXC_LINE;
    return tile;
}

void vxc_sweep_tile(const vxc_sweep *sweep, int64_t index, float *scratch) {
    const vxc_routines *routines = sweep->routines;
    vxc_tile tile = tile_at(sweep, index);
    tile.sums = scratch;
    vxc_bundle bundles[2][VXC_TILE * VXC_TILE / VXC_BUNDLE];
    for (int axis = VXC_X; axis <= VXC_Y; axis++)
        tile.count = bundle_up(bundles[axis], &tile, sweep->design->spans, axis);
    if (!tile.count)
        return;

    /* Floats go on from the volume's sums, so that their bits do not depend on the rounds. Words
     * visit the volume only once. */
    if (sweep->blank || sweep->words)
        memset(scratch, 0, (size_t)tile.size[VXC_Y] * tile.side * tile.depth * sizeof *scratch);
    else
        routines->load(&tile, sweep->volume);

    /* A group's shadows of the tile stay in the second-level cache. Columns of voxels follow its
     * rays, so that each finds most of its cells in the first. */
    for (int done = 0; done < sweep->count; done += VXC_GROUP) {
        const vxc_view *views = sweep->views + done;
        int count = VXC_MIN(VXC_GROUP, sweep->count - done);
        const double *u = views[count / 2].projection.u;
        tile.bundles = bundles[fabs(u[VXC_X]) < fabs(u[VXC_Y]) ? VXC_X : VXC_Y];
        routines->add_floats(&tile, sweep->layout, views, count);
        if (sweep->words)
            routines->add_words(&tile, sweep->layout, views, count,
                                VXC_MIN(VXC_GROUP, sweep->count - done - count));
    }
    routines->store(&tile, sweep->volume, sweep->words);
}
