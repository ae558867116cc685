/* Reading the heights of a column of voxels from the sum of a sector's views. */

/* A bundle's heights in a sector, in packed rows. Its voxels from `start` to `end` see those. */
typedef struct {
    double lowest[VXC_BUNDLE], step[VXC_BUNDLE];
    int start[VXC_BUNDLE], end[VXC_BUNDLE];
    int rows[2]; /* the first that any reads, and the end */
} ladders;

static inline void find_ladders(ladders *restrict to, const vxc_bundle *columns,
                                const vxc_tile *tile, const vxc_packed *layout,
                                const vxc_sector *sector) {
    const double *v = sector->mean.v, *w = sector->mean.w;
    const double level = layout->bottom - layout->center[VXC_ROW];
    double bottom = v[2] * vxc_grid_position(tile->grid, VXC_Z, tile->first[VXC_Z]) + v[3];
    double rise = v[2] * tile->grid->voxel[VXC_Z], per_rise = 1 / rise;
    double count = tile->size[VXC_Z], rows = layout->rows;
    int first = layout->rows, end = 0;
#pragma GCC unroll 1
    for (int i = 0; i < VXC_BUNDLE; i++) {
        double x = columns->x[i], y = columns->y[i];
        double depth = clamp(w[0] * x + w[1] * y + w[3], 0.01, INFINITY), scale = 1 / depth;
        double lowest = (v[0] * x + v[1] * y + bottom) * scale + level, step = rise * scale;
        to->lowest[i] = lowest;
        to->step[i] = step;
        to->start[i] = (int)clamp((-1.01 - lowest) * depth * per_rise + 1, 0, count);
        to->end[i] = (int)clamp((rows + 0.01 - lowest) * depth * per_rise + 1, 0, count);
        int low = (int)clamp(lowest - 0.01, 0, rows);
        int high = (int)clamp(lowest + (count - 1) * step + 2.01, 0, rows);
        first = VXC_MIN(first, low);
        end = VXC_MAX(end, high);
    }
    to->rows[0] = first;
    to->rows[1] = end;
}

/* A window holds two rows for each lane, so taller voxels take a vector in two `parts`. Heights are
 * fixed-point numbers, as in add_vectors(). */
VXC_PIXEL_FUNCTION void read_heights(float *restrict sums, int first, int end, const float *column,
                                     int64_t height, int32_t step, int parts, const blended *mix) {
    const integers lanes = counting(), upper = lanes >= WIDTH / parts;
    const integers ramp = (lanes & (WIDTH / parts - 1)) * step;
    const int64_t half = (int64_t)step * (WIDTH / 2), advance = 2 * half;
    const int32_t fraction = VXC_FIXED_ONE - 1;
    integers starts = (int32_t)(height & fraction) + (upper & (int32_t)(half & fraction));
    for (int z = first; z < end; z += WIDTH, height += advance) {
        starts &= fraction;
        const integers places = starts + ramp, rows = places >> VXC_FIXED_BITS;
        starts += (int32_t)(advance & fraction);
        const float *window = column + (height >> VXC_FIXED_BITS);
        vector below = pick(window, rows), above = pick(window, rows + 1);
        if (parts == 2) {
            window = column + ((height + half) >> VXC_FIXED_BITS);
            below = (vector)(((integers)below & ~upper) | ((integers)pick(window, rows) & upper));
            above =
                (vector)(((integers)above & ~upper) | ((integers)pick(window, rows + 1) & upper));
        }
        /* The fraction has a float's 23 bits, so under the exponent of 1 it is 1 + itself. */
        const vector part = (vector)((places & fraction) | 0x3F800000) - 1;
        const vector value = below + part * (above - below);
        VECTOR(sums[z]) += mix ? shares_at(mix, z) * value : value;
    }
}

/* Adds the voxels from `start` to `end` of one column, and perhaps some beside those. `mix` has
 * their shares, or is NULL. */
VXC_PIXEL_FUNCTION void climb_ladder(float *sums, const float *column, double lowest, double step,
                                     int start, int end, const blended *mix) {
    if (step > 4 || end - start == 1) {
        for (int z = start; z < end; z++) {
            double height = lowest + z * step + 2;
            const float *cell = column + (ptrdiff_t)height - 2;
            float value =
                cell[0] + (float)(height - (double)(ptrdiff_t)height) * (cell[1] - cell[0]);
            sums[z] += mix ? shares_at(mix, z & -WIDTH)[z % WIDTH] * value : value;
        }
        return;
    }
    int from = start & -WIDTH;
    int64_t height = (int64_t)((lowest + from * step) * VXC_FIXED_ONE);
    int32_t fixed = (int32_t)(step * VXC_FIXED_ONE + 0.5);
    if (step > 2)
        read_heights(sums, from, end, column, height, fixed, 2, mix);
    else
        read_heights(sums, from, end, column, height, fixed, 1, mix);
}

static __attribute__((noinline)) void add_shared_heights(const vxc_tile *tile,
                                                         const vxc_bundle *columns, int i,
                                                         const float *sum, double lowest,
                                                         double step, int start, int end) {
    const blended mix = shares_of(tile, columns, i);
    climb_ladder(columns->sums[i], sum, lowest, step, start, end, &mix);
}

/* Gives column `i` of a bundle its heights of a sum of views. */
VXC_PIXEL_FUNCTION void add_heights(const vxc_tile *tile, const vxc_bundle *columns, int i,
                                    const float *sum, double lowest, double step, int start,
                                    int end) {
    if (tile->lattice)
        add_shared_heights(tile, columns, i, sum, lowest, step, start, end);
    else
        climb_ladder(columns->sums[i], sum, lowest, step, start, end, NULL);
}
