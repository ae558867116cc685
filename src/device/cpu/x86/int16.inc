/* Backprojection of single views from 16-bit cells, for `fast` on an upright detector.
 *
 * A register holds twice as many of these as floats, and one instruction interpolates between two
 * rows. A column of voxels sums a group of views as integers, in registers, in a unit that suits
 * the heaviest of them. WINDOW voxels read one load of 2 * WINDOW rows. The including file defines:
 *
 * - `track`, which says how a column of voxels reads one view.
 * - lay_track(), for a range of the voxels in each window, of which the first is at `height`. It
 *   moves windows that are off the detector onto the zeros around it.
 * - add_tracks(), for up to TRACK_RUN vectors of voxels, from the `first` window on. */

static bool narrow(vxc_view *view, const vxc_packed *layout, float *to) {
    float peak = 0, sum = 0;
    magnitudes seen = {0};
    for (ptrdiff_t i = 0; i < layout->columns * layout->stride; i += WIDTH)
        note_magnitudes(&seen, VECTOR(view->cells[i]));
    gather_magnitudes(&peak, &sum, &seen);
    const float unit = unit_for(peak, sum, layout, 1);
    if (!unit)
        return false;
    const ptrdiff_t lead = VXC_MARGIN + layout->stride;
    const float *cells = view->cells - lead;
    int16_t *words = (int16_t *)(to - lead);
    const __m256 gain = _mm256_set1_ps(1 / unit), lift = _mm256_set1_ps(dither_of(view));
    for (ptrdiff_t i = 0; i < layout->size; i += 16) {
        __m256i low = _mm256_cvtps_epi32(_mm256_fmadd_ps(_mm256_load_ps(cells + i), gain, lift));
        __m256i high =
            _mm256_cvtps_epi32(_mm256_fmadd_ps(_mm256_load_ps(cells + i + 8), gain, lift));
        _mm256_store_si256((__m256i *)(words + i),
                           _mm256_permute4x64_epi64(_mm256_packs_epi32(low, high), 0xD8));
    }
    view->cells = (const float *)(words + lead);
    view->unit = unit;
    return true;
}

/* Where a bundle falls in one view. Heights are in ROWs, from the first that is stored. */
typedef struct {
    float height[VXC_BUNDLE], step[VXC_BUNDLE]; /* of the tile's lowest voxel, and to the next */
    float weight[VXC_BUNDLE];                   /* of a word; 0 off the detector */
    float across[VXC_BUNDLE];
    int32_t offset[VXC_BUNDLE];                  /* of the left column */
    int32_t left[VXC_BUNDLE], right[VXC_BUNDLE]; /* as in column_pair */
} landing;

/* A view's projection of the places (x, y, 1) in the tile's lowest slice. */
typedef struct {
    float u[3], v[3], w[3], rise, unit;
    vxc_curve curve;
    const int16_t *cells;
} bearing;

static inline bearing bearing_of(const vxc_tile *tile, const vxc_view *view) {
    const vxc_projection *p = &view->projection;
    const double *voxel = tile->grid->voxel;
    double corner[3];
    for (int axis = 0; axis < 3; axis++)
        corner[axis] = vxc_grid_position(
            tile->grid, axis, axis == VXC_Z ? tile->first[axis] : vxc_anchor(tile, axis));
    return (bearing){{(float)(p->u[0] * voxel[0]), (float)(p->u[1] * voxel[1]),
                      (float)(vxc_dot(p->u, corner) + p->u[3])},
                     {(float)(p->v[0] * voxel[0]), (float)(p->v[1] * voxel[1]),
                      (float)(vxc_dot(p->v, corner) + p->v[3])},
                     {(float)(p->w[0] * voxel[0]), (float)(p->w[1] * voxel[1]),
                      (float)(vxc_dot(p->w, corner) + p->w[3])},
                     (float)(p->v[2] * tile->grid->voxel[VXC_Z]),
                     view->unit,
                     vxc_curve_of(&p->bend),
                     (const int16_t *)view->cells};
}

static inline void find_landing(landing *restrict to, const vxc_bundle *columns, const bearing *p,
                                const vxc_packed *layout) {
    float right = (float)layout->columns, middle = (float)layout->center[VXC_COLUMN];
    float level = (float)(layout->bottom - layout->center[VXC_ROW]), top = (float)layout->rows;
    for (int i = 0; i < VXC_BUNDLE; i += LANES) {
        vector x = VECTOR(columns->places[VXC_X][i]), y = VECTOR(columns->places[VXC_Y][i]);
        vector scale = 1 / (p->w[0] * x + p->w[1] * y + p->w[2]);
        vector place = (p->u[0] * x + p->u[1] * y + p->u[2]) * scale + middle;
        vector height = (p->v[0] * x + p->v[1] * y + p->v[2]) * scale + level;
        if (p->curve.turn != 0) {
            vector across = place - middle, along = height - level, nearness = scale;
            bend_images(&p->curve, &across, &along, &nearness);
            place = across + middle;
            height = along + level;
            scale = nearness;
        }
        integers seen = (place > -1) & (place < right) & (height < top) &
                        (height > (float)(-VXC_TILE_Z * VXC_INT16_STEP));
        place = where(seen, place);
        integers column = __builtin_convertvector(place, integers) + (place < 0);
        INTEGERS(to->offset[i]) = column * (int)layout->stride;
        VECTOR(to->across[i]) = place - __builtin_convertvector(column, vector);
        VECTOR(to->weight[i]) = where(seen, p->unit * scale * scale);
        VECTOR(to->height[i]) = height * (float)ROW;
        VECTOR(to->step[i]) = p->rise * (float)ROW * scale;
    }
}

typedef struct {
    const int16_t *cells;
    int columns, rows;
} patch;

/* The cells that a tile will read of the next views, to be fetched a detector column at a time.
 * Memory is too slow to wait for, and the processor does not foresee these. */
typedef struct {
    patch views[VXC_GROUP];
    int count;
    int pace; /* detector columns to fetch for each column of voxels */
} outlook;

static inline void look_out(outlook *self, const vxc_tile *tile, const vxc_packed *layout,
                            const vxc_view *view) {
    const bearing p = bearing_of(tile, view);
    float low[] = {INFINITY, INFINITY}, high[] = {-INFINITY, -INFINITY};
    for (int corner = 0; corner < 4; corner++) {
        float at[2];
        for (int axis = VXC_X; axis <= VXC_Y; axis++)
            at[axis] = vxc_side_place(tile, axis, corner >> axis & 1);
        float scale = 1 / VXC_MAX(p.w[0] * at[0] + p.w[1] * at[1] + p.w[2], VXC_LEAST_DEPTH);
        float u = (p.u[0] * at[0] + p.u[1] * at[1] + p.u[2]) * scale;
        float v = (p.v[0] * at[0] + p.v[1] * at[1] + p.v[2]) * scale;
        if (p.curve.turn != 0)
            scale *= vxc_bend_image(&p.curve, &u, &v);
        low[VXC_COLUMN] = VXC_MIN(low[VXC_COLUMN], u);
        high[VXC_COLUMN] = VXC_MAX(high[VXC_COLUMN], u);
        low[VXC_ROW] = VXC_MIN(low[VXC_ROW], v);
        high[VXC_ROW] = VXC_MAX(high[VXC_ROW], v + (float)tile->size[VXC_Z] * p.rise * scale);
    }
    double middle = layout->center[VXC_COLUMN], level = layout->bottom - layout->center[VXC_ROW];
    int left = (int)clamp(low[VXC_COLUMN] + middle, 0, layout->columns);
    int bottom = (int)clamp(low[VXC_ROW] + level, 0, layout->rows) & -32;
    int columns = (int)clamp(high[VXC_COLUMN] + middle + 2, 0, layout->columns) - left;
    if (!columns)
        return;
    int rows = (int)clamp(high[VXC_ROW] + level, 0, layout->rows) + 2 * WINDOW - bottom;
    self->views[self->count++] = (patch){p.cells + left * layout->stride + bottom, columns, rows};
    self->pace += columns;
}

static inline void fetch_ahead(outlook *self, ptrdiff_t stride) {
    for (int i = 0; i < self->pace && self->count; i++) {
        patch *last = &self->views[self->count - 1];
        for (int row = 0; row < last->rows; row += 32)
            __builtin_prefetch(last->cells + row, 0, 2);
        last->cells += stride;
        self->count -= !--last->columns;
    }
}

/* Turns the views' weights into words, in a unit for each column of voxels. */
static inline void weigh_landings(landing *landings, int count, float *restrict units) {
    for (int i = 0; i < VXC_BUNDLE; i += LANES) {
        vector heaviest = (vector){0} + 1e-32F;
        for (const landing *on = landings; on < landings + count; on++) {
            integers more = VECTOR(on->weight[i]) > heaviest;
            heaviest = where(more, VECTOR(on->weight[i])) + where(~more, heaviest);
        }
        const vector gain = INT16_MAX / heaviest;
        for (landing *on = landings; on < landings + count; on++) {
            vector share = VECTOR(on->weight[i]) * gain;
            integers both = __builtin_convertvector(share + 0.5F, integers);
            integers right =
                __builtin_convertvector(share * VECTOR(on->across[i]) + 0.5F, integers);
            INTEGERS(on->left[i]) = (both - right) * BOTH_WORDS;
            INTEGERS(on->right[i]) = right * BOTH_WORDS;
        }
        VECTOR(units[i]) = heaviest * (32768.F / INT16_MAX / (ROW - 1));
    }
}

static void add_group(const vxc_bundle *columns, const vxc_tile *tile, const vxc_packed *layout,
                      const bearing *bearings, int count, outlook *next) {
    float units[VXC_BUNDLE];
    landing landings[VXC_GROUP];
    for (int view = 0; view < count; view++)
        find_landing(&landings[view], columns, &bearings[view], layout);
    weigh_landings(landings, count, units);

    const int rows = layout->rows;
    const ptrdiff_t stride = layout->stride;
    for (int i = 0; i < columns->count; i++) {
        track tracks[2 * VXC_GROUP], *end = tracks;
        fetch_ahead(next, stride);
        const blended mix = tile->lattice ? shares_of(tile, columns, i)
                                          : (blended){.voxels = {0, tile->size[VXC_Z]}};
        const int depth = mix.voxels.count, windows = VXC_DIVIDE_UP(depth, WINDOW);
        if (!depth)
            continue;
        for (int z = 0; tile->lattice && z < depth; z += VXC_LINE)
            __builtin_prefetch(columns->sums[i] + mix.voxels.first + z, 1);
        for (int view = 0; view < count; view++) {
            const landing *on = &landings[view];
            if (!(on->left[i] | on->right[i]))
                continue;
            const column_pair pair = {bearings[view].cells + on->offset[i],
                                      {on->left[i], on->right[i]}};
            float step = on->step[i], height = on->height[i] + (float)mix.voxels.first * step;
            if (step <= 2 * ROW) {
                lay_track(end, height, step, (vxc_range){0, WINDOW}, windows, rows);
                end++->columns = pair;
                continue;
            }
            /* A window has two rows for each voxel, so taller ones take two turns. */
            for (int first = 0; first < WINDOW; first += WINDOW / 2) {
                lay_track(end, height + (float)first * step, step, (vxc_range){first, WINDOW / 2},
                          windows, rows);
                end++->columns = pair;
            }
        }
        if (end == tracks)
            continue;
        _Alignas(64) float values[VXC_TILE_Z];
        float *sums = columns->sums[i];
        if (tile->lattice)
            sums = memset(values + mix.voxels.first, 0, (size_t)depth * sizeof *values);
        int z = 0;
        for (; z + (TRACK_RUN - 1) * LANES < depth; z += TRACK_RUN * LANES)
            add_tracks(sums + z, units[i], tracks, end, stride, z / WINDOW, TRACK_RUN);
            /* The rest is one run too, of a length that is known when it is compiled. */
#pragma GCC unroll 8
        for (int vectors = 1; vectors < TRACK_RUN; vectors++)
            if (VXC_DIVIDE_UP(depth - z, LANES) == vectors)
                add_tracks(sums + z, units[i], tracks, end, stride, z / WINDOW, vectors);
        if (tile->lattice)
            add_shared(columns->sums[i], values, &mix);
    }
}

static void add_int16(const vxc_tile *tile, const vxc_packed *layout, const vxc_view *views,
                      int count, int next) {
    outlook ahead = {0};
    for (int i = count + next - 1; i >= count; i--)
        if (views[i].unit && !views[i].sector)
            look_out(&ahead, tile, layout, &views[i]);
    ahead.pace = VXC_DIVIDE_UP(ahead.pace, tile->count * VXC_BUNDLE);
    bearing bearings[VXC_GROUP];
    for (int i = 0; i < count; i++)
        bearings[i] = bearing_of(tile, &views[i]);
    for (int i = 0; i < tile->count; i++)
        add_group(&tile->bundles[i], tile, layout, bearings, count, &ahead);
}
