/* Backprojection of views into a tile, for each instruction set's file to include after
 * filtering.inc.
 *
 * On an upright detector, a column of voxels sees one blend of two detector columns, at evenly
 * spaced heights. A vector of voxels then reads a short stretch of it, which is loaded whole and
 * permuted in registers, with no gather. Heights are fixed-point numbers, so that scalar addresses
 * and vector indices always agree, and so that a voxel's value does not depend on its tile.
 *
 * With LANES above 1, the including file defines add_vectors(), which is add_voxels() for a
 * multiple of LANES voxels and a step of at most 2. It may read VXC_MARGIN floats past the data. */

static inline void add_voxels(float *restrict sums, int count, const float *left, ptrdiff_t stride,
                              float left_weight, float right_weight, int64_t height, int64_t step) {
    for (int z = 0; z < count; z++, height += step) {
        const float *cell = left + (height >> VXC_FIXED_BITS);
        float fraction = (float)(height & (VXC_FIXED_ONE - 1)) * (1.F / VXC_FIXED_ONE);
        float below = left_weight * cell[0] + right_weight * cell[stride];
        float above = left_weight * cell[1] + right_weight * cell[stride + 1];
        sums[z] += below + fraction * (above - below);
    }
}

/* The first z, from 0 to `count`, at which height + z * step reaches `limit`. */
static inline int first_reaching(int64_t limit, int64_t height, int64_t step, int count) {
    if (height >= limit)
        return 0;
    if (height + (count - 1) * step < limit)
        return count;
    return (int)VXC_DIVIDE_UP(limit - height, step);
}

/* A square of a tile's columns, whose sums stay in the first-level cache. */
enum { SIDE = 4, BUNDLE = SIDE * SIDE };

typedef struct {
    double x[BUNDLE], y[BUNDLE];
    float *sums[BUNDLE];
    int count; /* of the columns that are in the volume and not masked */
} bundle;

static inline void gather_bundle(bundle *columns, const vxc_tile *tile, int left, int front) {
    *columns = (bundle){0};
    for (int row = front; row < VXC_MIN(front + SIDE, tile->size[VXC_Y]); row++) {
        int y = tile->first[VXC_Y] + row;
        for (int i = left; i < left + SIDE; i++) {
            int x = tile->first[VXC_X] + i;
            if (x < tile->spans[y].first || x >= tile->spans[y].first + tile->spans[y].count)
                continue;
            columns->x[columns->count] = vxc_grid_position(tile->grid, VXC_X, x);
            columns->y[columns->count] = vxc_grid_position(tile->grid, VXC_Y, y);
            columns->sums[columns->count++] =
                tile->sums + (ptrdiff_t)(row * VXC_TILE + i) * tile->depth;
        }
    }
}

static inline void add_upright(float *sums, int count, const vxc_packed *layout, const float *view,
                               double column, double weight, int64_t height, int64_t step) {
    if (!(column > -1 && column < layout->columns))
        return;
    int whole = (int)(column + 1) - 1;
    const float *left = view + whole * layout->stride;
    float right_weight = (float)(weight * (column - whole));
    float left_weight = (float)weight - right_weight;
    int start = first_reaching(-VXC_FIXED_ONE, height, step, count);
    int end = first_reaching((int64_t)layout->rows * VXC_FIXED_ONE, height, step, count);
#if LANES > 1
    if (step <= 2 * VXC_FIXED_ONE) {
        if (start >= end)
            return;
        start &= -LANES;
        add_vectors(sums + start, VXC_ROUND_UP(end, LANES) - start, left, layout->stride,
                    left_weight, right_weight, height + start * step, (int32_t)step);
        return;
    }
#endif
    add_voxels(sums + start, end - start, left, layout->stride, left_weight, right_weight,
               height + start * step, step);
}

/* On a tilted detector the column changes with z too. `first` is the tile's first z, in voxels from
 * where `at` holds. Places off the detector are moved onto the zeros around it. */
static inline void add_tilted(float *restrict sums, int count, const vxc_packed *layout,
                              const float *view, float weight, int first, const float at[2],
                              const float step[2], int row_offset) {
    int offsets[VXC_TILE_Z], stride = (int)layout->stride;
    float across[VXC_TILE_Z], along[VXC_TILE_Z];
    float right = (float)layout->columns;
    float bottom = (float)(-1 - row_offset), top = (float)(layout->rows - row_offset);
    for (int z = 0; z < count; z++) {
        float u = at[0] + (float)(first + z) * step[0], v = at[1] + (float)(first + z) * step[1];
        u = VXC_CLAMP(u, -1, right);
        v = VXC_CLAMP(v, bottom, top);
        int column = (int)u - (u < (float)(int)u), row = (int)v - (v < (float)(int)v);
        across[z] = u - (float)column;
        along[z] = v - (float)row;
        offsets[z] = column * stride + row + row_offset;
    }
    add_cells(sums, count, view, stride, weight, offsets, across, along);
}

static inline void add_view(const bundle *columns, const vxc_tile *tile, const vxc_packed *layout,
                            const float *view, const vxc_projection *p) {
    /* Heights are counted from the slice nearest the middle of the uncropped volume. */
    const vxc_grid *grid = tile->grid;
    double anchor = floor(grid->first[VXC_Z]), voxel = grid->voxel[VXC_Z];
    double z = vxc_grid_position(grid, VXC_Z, -anchor);
    int first = (int)anchor + tile->first[VXC_Z];
    double middle = floor(layout->center[VXC_ROW]), part = middle - layout->center[VXC_ROW];
    int row_offset = layout->bottom - (int)middle;

    double scale[BUNDLE], column[BUNDLE], up[BUNDLE];
    double u = p->u[2] * z + p->u[3], v = p->v[2] * z + p->v[3];
    for (int i = 0; i < BUNDLE; i++) {
        double x = columns->x[i], y = columns->y[i];
        scale[i] = 1 / (p->w[0] * x + p->w[1] * y + p->w[3]);
        column[i] = (p->u[0] * x + p->u[1] * y + u) * scale[i] + layout->center[VXC_COLUMN];
        up[i] = (p->v[0] * x + p->v[1] * y + v) * scale[i] + part;
    }
    for (int i = 0; i < columns->count; i++) {
        double rise = p->v[2] * voxel * scale[i], weight = scale[i] * scale[i];
        if (layout->upright) {
            int64_t step = (int64_t)(rise * VXC_FIXED_ONE + 0.5);
            int64_t height = (int64_t)(up[i] * VXC_FIXED_ONE) +
                             (int64_t)row_offset * VXC_FIXED_ONE + first * step;
            add_upright(columns->sums[i], tile->size[VXC_Z], layout, view, column[i], weight,
                        height, step);
        } else {
            const float at[] = {(float)column[i], (float)up[i]};
            const float step[] = {(float)(p->u[2] * voxel * scale[i]), (float)rise};
            add_tilted(columns->sums[i], tile->depth, layout, view, (float)weight, first, at, step,
                       row_offset);
        }
    }
}

/* Views are taken a few at a time, so that the tile's shadows in them stay in the second-level
 * cache while its bundles take turns. */
static void backproject(const vxc_tile *tile, const vxc_packed *layout, const float *views,
                        const vxc_projection *projections, int count) {
    enum { GROUP = 8 };
    for (int group = 0; group < count; group += GROUP)
        for (int front = 0; front < tile->size[VXC_Y]; front += SIDE)
            for (int left = 0; left < tile->size[VXC_X]; left += SIDE) {
                bundle columns;
                gather_bundle(&columns, tile, left, front);
                for (int i = group; columns.count && i < VXC_MIN(group + GROUP, count); i++)
                    add_view(&columns, tile, layout, views + i * layout->size, &projections[i]);
            }
}

static ptrdiff_t tile_row_start(const vxc_tile *tile, int row) {
    const int *size = tile->grid->size, *first = tile->first;
    return ((ptrdiff_t)first[VXC_Z] * size[VXC_Y] + first[VXC_Y] + row) * size[VXC_X] +
           first[VXC_X];
}

static void load(const vxc_tile *tile, const float *volume) {
    ptrdiff_t slice = (ptrdiff_t)vxc_slice_voxels(tile->grid);
    for (int row = 0; row < tile->size[VXC_Y]; row++)
        transpose(tile->sums + (ptrdiff_t)row * VXC_TILE * tile->depth, tile->depth,
                  volume + tile_row_start(tile, row), slice, tile->size[VXC_Z], tile->size[VXC_X]);
}

static void store(const vxc_tile *tile, float *volume) {
    ptrdiff_t slice = (ptrdiff_t)vxc_slice_voxels(tile->grid);
    for (int z = 0; z < tile->size[VXC_Z]; z += 8)
        for (int row = 0; row < tile->size[VXC_Y]; row++)
            transpose(volume + tile_row_start(tile, row) + z * slice, slice,
                      tile->sums + (ptrdiff_t)row * VXC_TILE * tile->depth + z, tile->depth,
                      tile->size[VXC_X], VXC_MIN(8, tile->size[VXC_Z] - z));
}
