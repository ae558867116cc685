/* Giving the columns of a tile their shares of a group of views, in a scan that climbs. */

/* Works out a leg's shares of a column that has the tile's heights. */
static void find_shares(vxc_shares *to, const vxc_tile *tile, float x, float y) {
    const vxc_lattice *lattice = tile->lattice;
    const vxc_sight sight = vxc_leg_sight(lattice->redundancy, lattice->leg, x, y);
    float bottom = (float)vxc_grid_position(tile->grid, VXC_Z, tile->first[VXC_Z]);
    float step = (float)tile->grid->voxel[VXC_Z], claims[VXC_TILE_Z];
    int lines = VXC_DIVIDE_UP(tile->size[VXC_Z], VXC_LINE);
    to->first = VXC_LINE * (int)VXC_CLAMP((sight.low - bottom) / step / VXC_LINE, 0, (float)lines);
    to->end =
        VXC_LINE * (int)VXC_CLAMP((sight.high - bottom) / step / VXC_LINE + 1, 0, (float)lines);
    memset(to->at, 0, (size_t)lines * VXC_LINE * sizeof *to->at);
    if (to->end > to->first) {
        /* Heights count from the middle of the uncropped volume, so that any crop has the same
         * bits. */
        double anchor = floor(tile->grid->first[VXC_Z]);
        const vxc_column_points points = {x, y,
                                          (float)vxc_grid_position(tile->grid, VXC_Z, -anchor),
                                          step, (int)anchor + tile->first[VXC_Z] + to->first};
        vxc_leg_shares(to->at + to->first, claims, to->end - to->first, lattice->redundancy,
                       lattice->leg, points);
    } else {
        to->first = VXC_TILE_Z;
        to->end = 0;
    }
    to->known = true;
}

/* A column's shares are a blend of those at the corners of its cell. */
typedef struct {
    const float *corners[4];
    float weights[4];
    vxc_range voxels; /* outside which they are 0, in whole cache lines */
} blended;

VXC_PIXEL_FUNCTION blended shares_of(const vxc_tile *tile, const vxc_bundle *columns, int i) {
    vxc_lattice *lattice = tile->lattice;
    vxc_shares *node = lattice->nodes;
    if (lattice->cell == 1) {
        find_shares(node, tile, (float)columns->x[i], (float)columns->y[i]);
        return (blended){{node->at, node->at, node->at, node->at},
                         {1},
                         {node->first, VXC_MAX(node->end - node->first, 0)}};
    }
    int shift = __builtin_ctz((unsigned)lattice->cell), first = VXC_TILE_Z, end = 0;
    int x = (int)columns->places[VXC_X][i] & (tile->side - 1);
    int y = (int)columns->places[VXC_Y][i] & (tile->side - 1);
    float right = (float)(x * (VXC_MOST_CELL >> shift) & (VXC_MOST_CELL - 1)) / VXC_MOST_CELL;
    float back = (float)(y * (VXC_MOST_CELL >> shift) & (VXC_MOST_CELL - 1)) / VXC_MOST_CELL;
    blended mix = {.weights = {(1 - right) * (1 - back), right * (1 - back), (1 - right) * back,
                               right * back}};
#pragma GCC unroll 4
    for (int corner = 0; corner < 4; corner++) {
        int a = (x >> shift) + (corner & 1), b = (y >> shift) + (corner >> 1);
        node = &lattice->nodes[b * ((tile->side >> shift) + 1) + a];
        if (!node->known)
            find_shares(
                node, tile,
                (float)vxc_grid_position(tile->grid, VXC_X, tile->first[VXC_X] + (a << shift)),
                (float)vxc_grid_position(tile->grid, VXC_Y, tile->first[VXC_Y] + (b << shift)));
        mix.corners[corner] = node->at;
        first = VXC_MIN(first, node->first);
        end = VXC_MAX(end, node->end);
    }
    mix.voxels = (vxc_range){first, VXC_MAX(end - first, 0)};
    return mix;
}

static inline vector shares_at(const blended *mix, int z) {
    vector share = mix->weights[0] * VECTOR(mix->corners[0][z]);
    for (int corner = 1; corner < 4; corner++)
        share += mix->weights[corner] * VECTOR(mix->corners[corner][z]);
    return share;
}

/* Adds `values`, times their shares, to `sums`. */
static inline void add_shared(float *restrict sums, const float *values, const blended *mix) {
    const blended own = *mix;
    for (int z = own.voxels.first; z < own.voxels.first + own.voxels.count; z += WIDTH)
        VECTOR(sums[z]) += shares_at(&own, z) * VECTOR(values[z]);
}
