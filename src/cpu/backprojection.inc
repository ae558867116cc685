/* Backprojection of views into a tile, for each instruction set's file to include after
 * filtering.inc.
 *
 * On an upright detector, a column of voxels sees one blend of two detector columns, at evenly
 * spaced heights. A vector of voxels then reads a short stretch of it, which is loaded whole and
 * permuted in registers, with no gather. Heights are fixed-point numbers, so that scalar addresses
 * and vector indices always agree, and so that a voxel's value does not depend on its tile.
 *
 * The including file defines add_vectors(), which does that for LANES voxels at a time and a
 * step of at most 2 rows. It may read VXC_MARGIN floats past the data. It also defines add_cells(),
 * for everything else. */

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
        for (int i = left; i < VXC_MIN(left + SIDE, tile->size[VXC_X]); i++) {
            int x = tile->first[VXC_X] + i;
            if (x < tile->spans[y].first || x >= tile->spans[y].first + tile->spans[y].count)
                continue;
            columns->x[columns->count] = vxc_grid_position(tile->grid, VXC_X, x);
            columns->y[columns->count] = vxc_grid_position(tile->grid, VXC_Y, y);
            columns->sums[columns->count++] =
                tile->sums + (ptrdiff_t)(row * tile->side + i) * tile->depth;
        }
    }
}

/* A voxel column's image, for k voxels above the slice where it starts: `at` + k `step`, over
 * 1 + k `nearing`. */
typedef struct {
    float at[2], step[2], nearing;
    float center[2]; /* in a packed view's columns, and from its row `row_offset` */
    float weight;
} slanting;

/* For a detector that is not upright, and for tall voxels. `first` is the tile's first k. Places
 * off the detector are moved onto the zeros around it. */
static inline void add_slanting(float *restrict sums, int count, const vxc_packed *layout,
                                const float *view, slanting line, int first, int row_offset) {
    int offsets[VXC_TILE_Z], stride = (int)layout->stride;
    float across[VXC_TILE_Z], along[VXC_TILE_Z], weights[VXC_TILE_Z];
    float right = (float)layout->columns;
    float bottom = (float)(-1 - row_offset), top = (float)(layout->rows - row_offset);
    for (int z = 0; z < count; z++) {
        float k = (float)(first + z), depth = 1 + k * line.nearing;
        float scale = 1 / (depth > VXC_LEAST_DEPTH ? depth : VXC_LEAST_DEPTH);
        float u = (line.at[0] + k * line.step[0]) * scale + line.center[0];
        float v = (line.at[1] + k * line.step[1]) * scale + line.center[1];
        u = u > -1 ? u : -1;
        u = u < right ? u : right;
        v = v > bottom ? v : bottom;
        v = v < top ? v : top;
        int column = (int)u - (u < (float)(int)u), row = (int)v - (v < (float)(int)v);
        across[z] = u - (float)column;
        along[z] = v - (float)row;
        weights[z] = line.weight * scale * scale;
        offsets[z] = column * stride + row + row_offset;
    }
    add_cells(sums, count, view, stride, weights, offsets, across, along);
}

static inline double clamp(double x, double low, double high) {
    x = x > low ? x : low;
    return x < high ? x : high;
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

    /* All that can be is worked out for the whole bundle at once, in vectors. Voxels from `start`
     * to `end` may see the detector; the others would only add zeros. */
    double column[BUNDLE], up[BUNDLE], scale[BUNDLE];
    float left_weight[BUNDLE], right_weight[BUNDLE];
    int whole[BUNDLE], step[BUNDLE], start[BUNDLE], end[BUNDLE];
    double u = p->u[2] * z + p->u[3], v = p->v[2] * z + p->v[3], rise = p->v[2] * voxel;
    double w = p->w[2] * z + p->w[3];
    double count = tile->size[VXC_Z], right = layout->columns, per_rise = 1 / rise;
    double lowest = -1.01 - row_offset, highest = layout->rows + 0.01 - row_offset;
    for (int i = 0; i < BUNDLE; i++) {
        double x = columns->x[i], y = columns->y[i],
               depth = clamp(p->w[0] * x + p->w[1] * y + w, 0.01, INFINITY);
        scale[i] = 1 / depth;
        column[i] = (p->u[0] * x + p->u[1] * y + u) * scale[i] + layout->center[VXC_COLUMN];
        up[i] = (p->v[0] * x + p->v[1] * y + v) * scale[i] + part;
        double place = clamp(column[i], -1, right), weight = scale[i] * scale[i];
        whole[i] = (int)(place + 1) - 1;
        right_weight[i] = (float)(weight * (place - whole[i]));
        left_weight[i] = (float)weight - right_weight[i];
        step[i] = (int)(clamp(rise * scale[i], 0, 3) * VXC_FIXED_ONE + 0.5);
        double below = (lowest - up[i]) * depth * per_rise - first + 1;
        double above = (highest - up[i]) * depth * per_rise - first + 1;
        start[i] = (int)clamp(below, 0, count);
        end[i] = (int)clamp(above, 0, count);
    }
    for (int i = 0; i < columns->count; i++)
        if (!layout->upright || step[i] > 2 * VXC_FIXED_ONE) {
            const slanting line = {
                {(float)(column[i] - layout->center[VXC_COLUMN]), (float)(up[i] - part)},
                {(float)(p->u[2] * voxel * scale[i]), (float)(rise * scale[i])},
                (float)(p->w[2] * voxel * scale[i]),
                {(float)layout->center[VXC_COLUMN], (float)part},
                (float)(scale[i] * scale[i])};
            add_slanting(columns->sums[i], VXC_ROUND_UP(tile->size[VXC_Z], 8), layout, view, line,
                         first, row_offset);
        } else if (start[i] < end[i] && column[i] > -1 && column[i] < right) {
            int from = start[i] & -LANES;
            int64_t height = (int64_t)(up[i] * VXC_FIXED_ONE) +
                             (int64_t)row_offset * VXC_FIXED_ONE +
                             (int64_t)(first + from) * step[i];
            add_vectors(columns->sums[i] + from, end[i] - from, view + whole[i] * layout->stride,
                        layout->stride, left_weight[i], right_weight[i], height, step[i]);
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

/* Both go eight slices at a time, so that a slice's pages are visited together. */
static void load(const vxc_tile *tile, const float *volume) {
    ptrdiff_t slice = (ptrdiff_t)vxc_slice_voxels(tile->grid);
    for (int z = 0; z < tile->size[VXC_Z]; z += 8)
        for (int row = 0; row < tile->size[VXC_Y]; row++)
            transpose(tile->sums + (ptrdiff_t)row * tile->side * tile->depth + z, tile->depth,
                      volume + tile_row_start(tile, row) + z * slice, slice,
                      VXC_MIN(8, tile->size[VXC_Z] - z), tile->size[VXC_X]);
}

static void store(const vxc_tile *tile, float *volume) {
    ptrdiff_t slice = (ptrdiff_t)vxc_slice_voxels(tile->grid);
    for (int z = 0; z < tile->size[VXC_Z]; z += 8)
        for (int row = 0; row < tile->size[VXC_Y]; row++)
            transpose(volume + tile_row_start(tile, row) + z * slice, slice,
                      tile->sums + (ptrdiff_t)row * tile->side * tile->depth + z, tile->depth,
                      tile->size[VXC_X], VXC_MIN(8, tile->size[VXC_Z] - z));
}
