/* Backprojection of a sector's views together; see geometry/shortcuts/sectors.h.
 *
 * A column of voxels first sums two detector columns of each view. That takes only aligned loads
 * and multiply-adds, with the sums in registers. It then reads its heights from that one sum.
 *
 * With words, one instruction takes both columns. The including file says whether it HAS_WORDS, and
 * defines add_products() for them, which may be `fused` if it FUSES_WORDS. */

/* A view's projection of the tile's places. It counts from a column near them, so that floats are
 * fine enough on any detector. */
typedef struct {
    float u[3], w[3];
    float first, end; /* the columns of zeros on each side */
    float unit;
    int32_t origin; /* that column's offset */
    vxc_curve curve;
} aim;

/* Offsets count pairs of cells from the first view of a group, and so reach VXC_MOST_PACKED bytes
 * each way. */
enum { OFFSET_CELLS = 2 };

static inline aim aim_of(const vxc_tile *tile, const vxc_packed *layout, const vxc_view *view,
                         const float *cells) {
    const vxc_projection *p = &view->projection;
    const double corner[] = {vxc_grid_position(tile->grid, VXC_X, vxc_anchor(tile, VXC_X)),
                             vxc_grid_position(tile->grid, VXC_Y, vxc_anchor(tile, VXC_Y)), 0};
    double u = vxc_dot(p->u, corner) + p->u[3], w = vxc_dot(p->w, corner) + p->w[3];
    double middle = layout->center[VXC_COLUMN];
    double column =
        floor(clamp(u / clamp(w, VXC_LEAST_DEPTH, INFINITY) + middle, 0, layout->columns));
    aim result = {
        .u[2] = (float)(u + (middle - column) * w),
        .w[2] = (float)w,
        .first = (float)(-1 - column),
        .end = (float)(layout->columns - column),
        .unit = view->unit ? view->unit : 1,
        .origin =
            (int32_t)((view->cells - cells + (ptrdiff_t)column * layout->stride) / OFFSET_CELLS),
        .curve = {{(float)(p->bend.foot[VXC_COLUMN] + middle - column)}, (float)p->bend.turn}};
    for (int axis = VXC_X; axis <= VXC_Y; axis++) {
        result.u[axis] =
            (float)((p->u[axis] + (middle - column) * p->w[axis]) * tile->grid->voxel[axis]);
        result.w[axis] = (float)(p->w[axis] * tile->grid->voxel[axis]);
    }
    return result;
}

/* Where a bundle falls in one view. */
typedef struct {
    _Alignas(64) int32_t offsets[VXC_BUNDLE]; /* of the left column */
    float weights[2][VXC_BUNDLE];
    int32_t words[VXC_BUNDLE]; /* both weights */
} shadow;

/* Where it falls in a group of them. */
typedef struct {
    shadow views[VXC_SECTOR_GROUP];
    float units[VXC_BUNDLE]; /* of the sums of words */
    const float *cells;
    ptrdiff_t stride;
    ptrdiff_t lead;     /* cells from those in use to those that are fetched meanwhile */
    float *const *sums; /* of the bundle's voxels, which are also fetched meanwhile */
    int count, columns, slices;
} shadows;

VXC_PIXEL_FUNCTION void cast_shadow(shadow *restrict to, const vxc_bundle *restrict columns,
                                    const aim *restrict p, int stride, bool curved) {
#pragma GCC unroll 1 /* which leaves a loop to be vectorised */
    for (int i = 0; i < VXC_BUNDLE; i++) {
        float x = columns->places[VXC_X][i], y = columns->places[VXC_Y][i], up = 0;
        float scale = 1 / (p->w[0] * x + p->w[1] * y + p->w[2]);
        float place = (p->u[0] * x + p->u[1] * y + p->u[2]) * scale;
        if (curved)
            scale *= vxc_bend_image(&p->curve, &place, &up);
        place = place > p->first ? place : p->first;
        place = place < p->end ? place : p->end;
        int column = (int)(place - p->first) + (int)p->first;
        float weight = scale * scale * p->unit;
        to->offsets[i] = p->origin + column * (stride / OFFSET_CELLS);
        to->weights[1][i] = weight * (place - (float)column);
        to->weights[0][i] = weight - to->weights[1][i];
    }
}

/* Turns the weights into words, in a unit for each column of voxels. Their sum fits a word, so
 * that of the products cannot overflow. */
static inline void weigh(shadows *all) {
    for (int i = 0; i < VXC_BUNDLE; i += WIDTH) {
        vector total = (vector){0} + 1e-32F;
        for (const shadow *on = all->views; on < all->views + all->count; on++)
            total += VECTOR(on->weights[0][i]) + VECTOR(on->weights[1][i]);
        const vector gain = (INT16_MAX - 1) / total;
        for (shadow *on = all->views; on < all->views + all->count; on++) {
            const vector share = VECTOR(on->weights[1][i]) * gain + 0.5F;
            const integers right = __builtin_convertvector(share, integers);
            const integers both =
                __builtin_convertvector(VECTOR(on->weights[0][i]) * gain + share, integers);
            INTEGERS(on->words[i]) = (both - right) + (right << 16);
        }
        VECTOR(all->units[i]) = total * (1.F / (INT16_MAX - 1));
    }
}

enum { RUN = 8 /* vectors that are summed at a time */, LEAD = 6 /* columns */ };
typedef enum { IN_FLOATS, IN_WORDS, IN_FUSED_WORDS } arithmetic;

/* Sums so many vectors, from `row` on, for each column of a bundle, after `done` rows. Short runs
 * take several columns at once, so that no sum waits for the one before. */
VXC_PIXEL_FUNCTION void sum_run(float *to, const shadows *all, ptrdiff_t row, ptrdiff_t done,
                                int vectors, arithmetic way) {
    const int together = vectors <= 2 ? 4 : vectors <= 4 ? 2 : 1;
    const ptrdiff_t stride = all->stride;
    const float *cells = all->cells + row;
    for (int first = 0; first < all->columns; first += together) {
        vector sums[RUN] = {0};
        integers totals[RUN] = {0};
        /* Memory is too slow to wait for, and the processor does not foresee these. Between them,
         * a bundle's columns fetch two runs. */
        const ptrdiff_t ahead =
            all->lead + (first & 1) * stride + (ptrdiff_t)(first / 2 % RUN) * WIDTH;
        for (int z = 0; together == 1 && done < all->slices && z < vectors * WIDTH; z += VXC_LINE)
            __builtin_prefetch(all->sums[first] + done + z, 0, 2);
        for (const shadow *on = all->views; on < all->views + all->count; on++) {
#pragma GCC unroll 4
            for (int i = 0; i < together; i++) {
                const float *left = cells + (ptrdiff_t)on->offsets[first + i] * OFFSET_CELLS;
                const int32_t words = on->words[first + i];
                __asm__("" : "+r"(left)); /* addresses with an index are slower */
                if (together == 1)
                    __builtin_prefetch(left + ahead, 0, 2);
#pragma GCC unroll 8
                for (int k = i * vectors; k < (i + 1) * vectors; k++, left += WIDTH)
                    if (way == IN_FLOATS)
                        sums[k] += on->weights[0][first + i] * VECTOR(*left) +
                                   on->weights[1][first + i] * VECTOR(left[stride]);
                    else
                        totals[k] = add_products(totals[k], left, words, way == IN_FUSED_WORDS);
            }
        }
#pragma GCC unroll 8
        for (int k = 0; k < together * vectors; k++) {
            const int i = first + k / vectors;
            VECTOR(to[i * stride + row + (ptrdiff_t)(k % vectors) * WIDTH]) =
                way == IN_FLOATS ? sums[k]
                                 : all->units[i] * __builtin_convertvector(totals[k], vector);
        }
    }
}

VXC_PIXEL_FUNCTION void sum_columns(float *to, const shadows *all, const int rows[2],
                                    arithmetic way) {
    const ptrdiff_t start = rows[0] & -WIDTH;
    ptrdiff_t row = start;
    for (; row + (ptrdiff_t)(RUN - 1) * WIDTH < rows[1]; row += (ptrdiff_t)RUN * WIDTH) {
        sum_run(to, all, row, row - start, RUN, way);
    }
    /* The rest is one run too, of a length that is known when it is compiled. */
#pragma GCC unroll 8
    for (int vectors = 1; vectors < RUN; vectors++)
        if (VXC_DIVIDE_UP(rows[1] - row, WIDTH) == vectors)
            sum_run(to, all, row, row - start, vectors, way);
}

/* A bundle's heights in a sector, in packed rows. Its voxels from `start` to `end` see those. */
typedef struct {
    double lowest[VXC_BUNDLE], step[VXC_BUNDLE];
    int start[VXC_BUNDLE], end[VXC_BUNDLE];
    int rows[2]; /* the first that any reads, and the end */
} ladders;

static inline void find_ladders(ladders *restrict to, const vxc_bundle *columns,
                                const vxc_tile *tile, const vxc_packed *layout,
                                const vxc_sector *sector) {
    const double *v = sector->v, *w = sector->w, level = layout->bottom - layout->center[VXC_ROW];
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
VXC_PIXEL_FUNCTION void read_heights(float *restrict sums, int count, const float *column,
                                     int64_t height, int32_t step, int parts) {
    const integers lanes = counting(), upper = lanes >= WIDTH / parts;
    const integers ramp = (lanes & (WIDTH / parts - 1)) * step;
    const int64_t half = (int64_t)step * (WIDTH / 2), advance = 2 * half;
    const int32_t fraction = VXC_FIXED_ONE - 1;
    integers starts = (int32_t)(height & fraction) + (upper & (int32_t)(half & fraction));
    for (int z = 0; z < count; z += WIDTH, height += advance) {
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
        VECTOR(sums[z]) += below + part * (above - below);
    }
}

/* Adds the voxels from `start` to `end` of one column, and perhaps some beside those. */
static inline void climb_ladder(float *sums, const float *column, double lowest, double step,
                                int start, int end) {
    if (step > 4 || end - start == 1) {
        for (int z = start; z < end; z++) {
            double height = lowest + z * step + 2;
            const float *cell = column + (ptrdiff_t)height - 2;
            sums[z] += cell[0] + (float)(height - (double)(ptrdiff_t)height) * (cell[1] - cell[0]);
        }
        return;
    }
    int from = start & -WIDTH;
    int64_t height = (int64_t)((lowest + from * step) * VXC_FIXED_ONE);
    if (step > 2)
        read_heights(sums + from, end - from, column, height, (int32_t)(step * VXC_FIXED_ONE + 0.5),
                     2);
    else
        read_heights(sums + from, end - from, column, height, (int32_t)(step * VXC_FIXED_ONE + 0.5),
                     1);
}

/* A thin tile reads one line of the cache from each column in its shadow, and asks for all at once.
 */
static inline void fetch_shadow(const aim *p, const vxc_tile *tile, const float *cells,
                                ptrdiff_t stride) {
    float least = p->end, most = p->first;
    for (int corner = 0; corner < 4; corner++) {
        float x = vxc_side_place(tile, VXC_X, corner & 1),
              y = vxc_side_place(tile, VXC_Y, corner & 2);
        float place = (p->u[0] * x + p->u[1] * y + p->u[2]) / (p->w[0] * x + p->w[1] * y + p->w[2]);
        least = place < least ? VXC_MAX(place, p->first) : least;
        most = place > most ? VXC_MIN(place, p->end) : most;
    }
    for (ptrdiff_t column = (ptrdiff_t)least; column <= (ptrdiff_t)most; column++)
        __builtin_prefetch(cells + (ptrdiff_t)p->origin * OFFSET_CELLS + column * stride, 0, 2);
}

static void add_sector(const vxc_tile *tile, const vxc_packed *layout, const vxc_view *views,
                       int count) {
    const ptrdiff_t stride = layout->stride;
    aim aims[VXC_SECTOR_GROUP];
    for (int view = 0; view < count; view++)
        aims[view] = aim_of(tile, layout, &views[view], views->cells);
    const aim *middle = &aims[count / 2];
    float onward = middle->u[!tile->along] * middle->w[2] - middle->w[!tile->along] * middle->u[2];
    shadows all = {.cells = views->cells,
                   .stride = stride,
                   .lead = (onward > 0 ? LEAD : -LEAD) * stride,
                   .count = count,
                   .slices = tile->size[VXC_Z]};

    for (const vxc_bundle *columns = tile->bundles; columns < tile->bundles + tile->count;
         columns++) {
        ladders heights;
        find_ladders(&heights, columns, tile, layout, views->sector);
        if (heights.rows[0] >= heights.rows[1])
            continue;
        for (int view = 0; columns == tile->bundles && all.slices <= VXC_LINE && view < count;
             view++)
            fetch_shadow(&aims[view], tile, all.cells + heights.rows[0], stride);
        all.columns = columns->count;
        all.sums = columns->sums;
        for (int view = 0; view < count; view++)
            if (aims[view].curve.turn != 0)
                cast_shadow(&all.views[view], columns, &aims[view], (int)stride, true);
            else
                cast_shadow(&all.views[view], columns, &aims[view], (int)stride, false);
        if (HAS_WORDS && views->unit) {
            weigh(&all);
            if (FUSES_WORDS)
                sum_columns(tile->columns, &all, heights.rows, IN_FUSED_WORDS);
            else
                sum_columns(tile->columns, &all, heights.rows, IN_WORDS);
        } else {
            sum_columns(tile->columns, &all, heights.rows, IN_FLOATS);
        }

        for (int i = 0; i < columns->count; i++) {
            if (heights.start[i] >= heights.end[i])
                continue;
            _Alignas(64) float values[VXC_TILE_Z];
            float *sums = columns->sums[i];
            if (tile->lattice)
                sums = memset(values, 0,
                              VXC_ROUND_UP((size_t)tile->size[VXC_Z], VXC_LINE) * sizeof *values);
            climb_ladder(sums, tile->columns + i * stride, heights.lowest[i], heights.step[i],
                         heights.start[i], heights.end[i]);
            if (tile->lattice) {
                const blended mix = shares_of(tile, columns, i);
                add_shared(columns->sums[i], values, &mix);
            }
        }
    }
}
