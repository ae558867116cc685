/* Summing a sector's views, two detector columns of each, for a bundle of places. That takes only
 * aligned loads and multiply-adds, with the sums in registers.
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
    union {
        float weights[2][VXC_BUNDLE];
        int32_t words[VXC_BUNDLE]; /* both, in their place */
    };
} shadow;

/* The columns of the views that the next bundles will need. Memory is too slow to wait for, and the
 * processor does not foresee them, so they are fetched a few lines at a time. */
enum { LEAD = 5 /* columns */ };
typedef struct {
    int sense;                          /* 1 if the bundles go to the right, or -1 */
    int turns;                          /* that a bundle gives for it, beside its sums */
    int32_t furthest[VXC_SECTOR_GROUP]; /* offset in each view's list, times the sense */
    bool begun;
    const float *columns[LEAD * VXC_SECTOR_GROUP];
    int done, count; /* of those */
    int rows[2], row;
    int pace; /* lines in a turn */
} fetching;

static inline void fetch_some(fetching *ahead) {
    int row = ahead->row;
    for (int left = ahead->pace; left > 0 && ahead->done < ahead->count;) {
        const float *column = ahead->columns[ahead->done];
        for (; row < ahead->rows[1] && left > 0; row += VXC_LINE, left--)
            __builtin_prefetch(column + row, 0, 2);
        if (row >= ahead->rows[1]) {
            row = ahead->rows[0];
            ahead->done++;
        }
    }
    ahead->row = row;
}

/* Where it falls in a group of them. */
typedef struct {
    shadow views[VXC_SECTOR_GROUP];
    float units[VXC_BUNDLE]; /* of the sums of words */
    const float *cells;
    ptrdiff_t stride, pitch; /* from column to column, in the views and in the sums */
    fetching ahead;
    float *const *sums; /* of the bundle's voxels, which are also fetched meanwhile */
    int count, columns, slices;
} shadows;

/* As vxc_bend_image, with the cosines taken into `scale`. */
static void bend_images(const vxc_curve *curve, vector *right, vector *up, vector *scale) {
    float lanes[3][WIDTH];
    VECTOR(*lanes[0]) = *right;
    VECTOR(*lanes[1]) = *up;
    const vxc_curve own = *curve;
    for (int i = 0; i < WIDTH; i++)
        lanes[2][i] = vxc_bend_image(&own, &lanes[0][i], &lanes[1][i]);
    *right = VECTOR(*lanes[0]);
    *up = VECTOR(*lanes[1]);
    *scale *= VECTOR(*lanes[2]);
}

VXC_PIXEL_FUNCTION void cast_shadow(shadow *restrict to, const vxc_bundle *restrict columns,
                                    const aim *restrict p, int stride, bool curved) {
    for (int i = 0; i < VXC_BUNDLE; i += WIDTH) {
        const vector x = VECTOR(columns->places[VXC_X][i]), y = VECTOR(columns->places[VXC_Y][i]);
        vector scale = 1 / (p->w[0] * x + (p->w[1] * y + p->w[2]));
        vector place = (p->u[0] * x + (p->u[1] * y + p->u[2])) * scale;
        if (curved)
            bend_images(&p->curve, &place, &(vector){0}, &scale);
        place = clamped(place, p->first, p->end);
        const integers column = __builtin_convertvector(place - p->first, integers) + (int)p->first;
        const vector weight = scale * scale * p->unit, right = weight * (place - to_floats(column));
        INTEGERS(to->offsets[i]) = p->origin + column * (stride / OFFSET_CELLS);
        VECTOR(to->weights[1][i]) = right;
        VECTOR(to->weights[0][i]) = weight - right;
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

enum { RUN = 8 /* vectors that are summed at a time */ };
typedef enum { IN_FLOATS, IN_WORDS, IN_FUSED_WORDS } arithmetic;

/* Sums so many vectors, from `row` on, for each column of a bundle, after `done` rows. Short runs
 * take several columns at once, so that no sum waits for the one before. */
VXC_PIXEL_FUNCTION void sum_run(float *to, shadows *all, ptrdiff_t row, ptrdiff_t done, int vectors,
                                arithmetic way) {
    const int together = vectors == 3 ? 2 : RUN / vectors;
    const ptrdiff_t stride = all->stride;
    const float *cells = all->cells + row;
    __asm__("" : "+r"(cells)); /* or each address is added up anew */
    for (int first = 0; first < all->columns; first += together) {
        vector sums[RUN] = {0};
        integers totals[RUN] = {0};
        fetch_some(&all->ahead);
        for (int i = first; done < all->slices && i < VXC_MIN(first + together, all->columns); i++)
            for (int z = 0; z < vectors * WIDTH; z += VXC_LINE)
                __builtin_prefetch(all->sums[i] + done + z, 0, 2);
        for (const shadow *on = all->views; on < all->views + all->count; on++) {
            const int32_t *offsets = on->offsets + first, *words = on->words + first;
            __asm__("" : "+r"(offsets), "+r"(words));
#pragma GCC unroll 8
            for (int i = 0; i < together; i++) {
                const float *left = cells + (ptrdiff_t)offsets[i] * OFFSET_CELLS;
                __asm__("" : "+r"(left)); /* addresses with an index are slower */
#pragma GCC unroll 8
                for (int k = i * vectors; k < (i + 1) * vectors; k++, left += WIDTH)
                    if (way == IN_FLOATS)
                        sums[k] += on->weights[0][first + i] * VECTOR(*left) +
                                   on->weights[1][first + i] * VECTOR(left[stride]);
                    else
                        totals[k] = add_products(totals[k], left, words[i], way == IN_FUSED_WORDS);
            }
        }
#pragma GCC unroll 8
        for (int k = 0; k < together * vectors; k++) {
            const int i = first + k / vectors;
            VECTOR(to[i * all->pitch + row + (ptrdiff_t)(k % vectors) * WIDTH]) =
                way == IN_FLOATS ? sums[k]
                                 : all->units[i] * __builtin_convertvector(totals[k], vector);
        }
    }
}

VXC_PIXEL_FUNCTION void sum_columns(float *to, shadows *all, const int rows[2], arithmetic way) {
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

static inline bool falls_on(const shadow *on, const aim *p, int stride) {
    const int32_t step = stride / OFFSET_CELLS, before = p->origin + (int)p->first * step;
    const int32_t after = p->origin + (int)p->end * step;
    int seen = 0;
    for (int i = 0; i < VXC_BUNDLE; i++)
        seen |= (on->offsets[i] != after) & ((on->offsets[i] != before) | (on->weights[1][i] != 0));
    return seen;
}

/* Lists the columns that are within LEAD of the bundle's, and have not been listed before. */
static inline void look_ahead(shadows *all, const int rows[2]) {
    fetching *ahead = &all->ahead;
    const int32_t step = (int32_t)all->stride / OFFSET_CELLS, sense = ahead->sense;
    int count = 0;
    for (int view = 0; view < all->count; view++) {
        const int32_t *offsets = all->views[view].offsets;
        int32_t used = VXC_MAX(sense * offsets[0], sense * offsets[all->columns / 2]);
        used = VXC_MAX(used, sense * offsets[all->columns - 1]);
        int32_t at = ahead->begun ? VXC_MAX(ahead->furthest[view], used) : used;
        while (at - used < LEAD * step)
            ahead->columns[count++] = all->cells + (ptrdiff_t)sense * (at += step) * OFFSET_CELLS;
        ahead->furthest[view] = at;
    }
    ahead->begun = true;
    ahead->done = 0;
    ahead->count = count;
    ahead->row = ahead->rows[0] = rows[0] & -VXC_LINE;
    ahead->rows[1] = rows[1];
    int lines = VXC_DIVIDE_UP(rows[1] - ahead->row, VXC_LINE);
    int turns = ahead->turns + all->columns * (lines * VXC_LINE / (RUN * WIDTH));
    ahead->pace = count * lines / VXC_MAX(turns, 1) + 1;
}

/* Sums those rows of the views, for each place in a bundle. Returns false, and does nothing, if it
 * is beside all of them, unless the sums are `needed`. */
static bool sum_views(float *to, shadows *restrict all, const vxc_bundle *restrict columns,
                      const aim *restrict aims, const int rows[2], bool words, bool needed) {
    const int stride = (int)all->stride;
    all->columns = columns->count;
    if (aims->curve.turn != 0)
        for (int view = 0; view < all->count; view++)
            cast_shadow(&all->views[view], columns, &aims[view], stride, true);
    else
        for (int view = 0; view < all->count; view++)
            cast_shadow(&all->views[view], columns, &aims[view], stride, false);
    for (int view = 0; !needed && view < all->count; view++)
        needed = falls_on(&all->views[view], &aims[view], stride);
    if (!needed)
        return false;
    if (rows[1] - rows[0] > 2 * VXC_LINE)
        look_ahead(all, rows);
    if (HAS_WORDS && words) {
        weigh(all);
        if (FUSES_WORDS)
            sum_columns(to, all, rows, IN_FUSED_WORDS);
        else
            sum_columns(to, all, rows, IN_WORDS);
    } else {
        sum_columns(to, all, rows, IN_FLOATS);
    }
    return true;
}
