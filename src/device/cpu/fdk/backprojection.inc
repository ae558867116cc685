/* Backprojection of single views into a tile.
 *
 * On an upright detector, a column of voxels sees one blend of two detector columns, at evenly
 * spaced heights. A vector of voxels then reads a short stretch of it, which is loaded whole and
 * permuted in registers, with no gather. Heights are fixed-point numbers, so that scalar addresses
 * and vector indices always agree, and so that a voxel's value does not depend on its tile.
 *
 * The including file defines add_vectors(), which does that for LANES voxels at a time and a
 * step of at most 2 rows. It may read VXC_MARGIN floats past the data. It also defines add_cells(),
 * for everything else. */
#include "device/cpu/fdk/sharing.inc"

/* A voxel column's image, for k voxels above the slice where it starts: `at` + k `step`, over
 * 1 + k `nearing`. */
typedef struct {
    float at[2], step[2], nearing;
    float center[2]; /* in a packed view's columns, and from its row `row_offset` */
    float weight;
    vxc_curve curve;
} slanting;

/* For a detector that is not upright, and for tall voxels. `first` is the tile's first k. Places
 * off the detector are moved onto the zeros around it. */
VXC_PIXEL_FUNCTION void add_slanting(float *restrict sums, int count, const vxc_packed *layout,
                                     const float *view, slanting line, int first, int row_offset,
                                     bool curved) {
    int offsets[VXC_TILE_Z], stride = (int)layout->stride;
    float across[VXC_TILE_Z], along[VXC_TILE_Z], weights[VXC_TILE_Z];
    float right = (float)layout->columns;
    float bottom = (float)(-1 - row_offset), top = (float)(layout->rows - row_offset);
    for (int z = 0; z < count; z++) {
        float k = (float)(first + z), depth = 1 + k * line.nearing;
        float scale = 1 / (depth > VXC_LEAST_DEPTH ? depth : VXC_LEAST_DEPTH);
        float u = (line.at[0] + k * line.step[0]) * scale + line.center[0];
        float v = (line.at[1] + k * line.step[1]) * scale + line.center[1];
        if (curved) {
            u -= line.center[0];
            v -= line.center[1];
            scale *= vxc_bend_image(&line.curve, &u, &v);
            u += line.center[0];
            v += line.center[1];
        }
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

/* An upright view that is curved is `bent` for each column of voxels, and any other for each voxel.
 */
VXC_PIXEL_FUNCTION void add_view(const vxc_bundle *columns, const vxc_tile *tile,
                                 const vxc_packed *layout, const float *view,
                                 const vxc_projection *p, bool bent) {
    const vxc_curve curve = vxc_curve_of(&p->bend);
    /* Heights are counted from the slice nearest the middle of the uncropped volume. */
    const vxc_grid *grid = tile->grid;
    double anchor = floor(grid->first[VXC_Z]), voxel = grid->voxel[VXC_Z];
    double z = vxc_grid_position(grid, VXC_Z, -anchor);
    int first = (int)anchor + tile->first[VXC_Z];
    double middle = floor(layout->center[VXC_ROW]), part = middle - layout->center[VXC_ROW];
    int row_offset = layout->bottom - (int)middle;

    /* All that can be is worked out for the whole bundle at once, in vectors. Voxels from `start`
     * to `end` may see the detector; the others would only add zeros. */
    double column[VXC_BUNDLE], up[VXC_BUNDLE], scale[VXC_BUNDLE];
    float left_weight[VXC_BUNDLE], right_weight[VXC_BUNDLE];
    int whole[VXC_BUNDLE], step[VXC_BUNDLE], start[VXC_BUNDLE], end[VXC_BUNDLE];
    double u = p->u[2] * z + p->u[3], v = p->v[2] * z + p->v[3], rise = p->v[2] * voxel;
    double w = p->w[2] * z + p->w[3];
    double count = tile->size[VXC_Z], right = layout->columns, per_rise = 1 / rise;
    double lowest = -1.01 - row_offset, highest = layout->rows + 0.01 - row_offset;
    for (int i = 0; i < VXC_BUNDLE; i++) {
        double x = columns->x[i], y = columns->y[i],
               depth = clamp(p->w[0] * x + p->w[1] * y + w, 0.01, INFINITY);
        scale[i] = 1 / depth;
        column[i] = (p->u[0] * x + p->u[1] * y + u) * scale[i] + layout->center[VXC_COLUMN];
        up[i] = (p->v[0] * x + p->v[1] * y + v) * scale[i] + part;
        if (bent) {
            float across = (float)(column[i] - layout->center[VXC_COLUMN]), along = 0;
            double cosine = vxc_bend_image(&curve, &across, &along);
            column[i] = across + layout->center[VXC_COLUMN];
            up[i] = (up[i] - part) * cosine + along + part;
            scale[i] *= cosine;
            depth /= cosine;
        }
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
                (float)(scale[i] * scale[i]),
                curve};
            int depth = VXC_ROUND_UP(tile->size[VXC_Z], 8);
            if (curve.turn != 0 && !bent)
                add_slanting(columns->sums[i], depth, layout, view, line, first, row_offset, true);
            else
                add_slanting(columns->sums[i], depth, layout, view, line, first, row_offset, false);
        } else if (start[i] < end[i] && column[i] > -1 && column[i] < right) {
            int from = start[i] & -LANES;
            int64_t height = (int64_t)(up[i] * VXC_FIXED_ONE) +
                             (int64_t)row_offset * VXC_FIXED_ONE +
                             (int64_t)(first + from) * step[i];
            add_vectors(columns->sums[i] + from, end[i] - from, view + whole[i] * layout->stride,
                        layout->stride, left_weight[i], right_weight[i], height, step[i]);
        }
}

static void add_to_bundle(const vxc_bundle *columns, const vxc_tile *tile, const vxc_packed *layout,
                          const vxc_view *views, int count) {
    for (const vxc_view *view = views; view < views + count; view++)
        if (view->projection.bend.turn != 0 && layout->upright)
            add_view(columns, tile, layout, view->cells, &view->projection, true);
        else
            add_view(columns, tile, layout, view->cells, &view->projection, false);
}

/* Sums the views by themselves, and then gives each column its shares of them. */
static void share_with_bundle(const vxc_bundle *columns, const vxc_tile *tile,
                              const vxc_packed *layout, const vxc_view *views, int count) {
    _Alignas(64) float values[VXC_BUNDLE][VXC_TILE_Z];
    vxc_bundle apart = *columns;
    size_t bytes = VXC_ROUND_UP((size_t)tile->size[VXC_Z], VXC_LINE) * sizeof(float);
    for (int i = 0; i < columns->count; i++)
        apart.sums[i] = memset(values[i], 0, bytes);
    add_to_bundle(&apart, tile, layout, views, count);
    for (int i = 0; i < columns->count; i++) {
        const blended mix = shares_of(tile, columns, i);
        add_shared(columns->sums[i], values[i], &mix);
    }
}

static void add_views(const vxc_tile *tile, const vxc_packed *layout, const vxc_view *views,
                      int count) {
    for (int i = 0; i < tile->count; i++)
        (tile->lattice ? share_with_bundle : add_to_bundle)(&tile->bundles[i], tile, layout, views,
                                                            count);
}

/* A tile passes to and from the volume in blocks of a few rows of a few slices, which touch few
 * pages of the one and few cache lines of the other. */
enum { BLOCK_ROWS = 4, BLOCK_SLICES = 8 };

typedef enum { LOAD, STORE, ADD } passage;

static inline void move_row(float *sums, float *voxels, const vxc_tile *tile, int slices,
                            passage way) {
    ptrdiff_t slice = (ptrdiff_t)vxc_slice_voxels(tile->grid);
    int width = tile->size[VXC_X];
    if (way == LOAD) {
        transpose(sums, tile->depth, voxels, slice, slices, width);
        return;
    }
    _Alignas(64) float block[BLOCK_SLICES][VXC_TILE];
    transpose(block[0], VXC_TILE, sums, tile->depth, width, BLOCK_SLICES);
    for (int z = 0; z < slices; z++, voxels += slice) {
        /* The processor does not foresee the rows of the next block of slices. */
        for (int x = 0; x < width; x += VXC_LINE)
            __builtin_prefetch(voxels + BLOCK_SLICES * slice + x, 1, 2);
        for (int x = 0; x < width; x++)
            voxels[x] = way == ADD ? voxels[x] + block[z][x] : block[z][x];
    }
}

static inline void move_tile(const vxc_tile *tile, float *volume, passage way) {
    const int *size = tile->size, *first = tile->first;
    ptrdiff_t width = tile->grid->size[VXC_X], slice = (ptrdiff_t)vxc_slice_voxels(tile->grid);
    volume += first[VXC_Z] * slice + first[VXC_Y] * width + first[VXC_X];
    for (int front = 0; front < size[VXC_Y]; front += BLOCK_ROWS)
        for (int z = 0; z < size[VXC_Z]; z += BLOCK_SLICES)
            for (ptrdiff_t y = front; y < VXC_MIN(front + BLOCK_ROWS, size[VXC_Y]); y++)
                move_row(tile->sums + y * tile->side * tile->depth + z,
                         volume + z * slice + y * width, tile,
                         VXC_MIN(BLOCK_SLICES, size[VXC_Z] - z), way);
}

static void load(const vxc_tile *tile, const float *volume) {
    move_tile(tile, (float *)volume, LOAD);
}

static void store(const vxc_tile *tile, float *volume, bool adding) {
    if (adding)
        move_tile(tile, volume, ADD);
    else
        move_tile(tile, volume, STORE);
}
