/* Blurring one tile: moving segments into its lanes, filtering them, and moving them back. */

/* Compilers keep a recursion's state in registers only if it has a vector type. Two vectors at a
 * time hide the latency of each step. */
enum { FLOATS = LANES > 4 ? LANES : 4, VECTORS = FLOATS < VXC_BLUR_LANES ? 2 : 1 };
enum { CHUNK = FLOATS * VECTORS };
typedef float floats __attribute__((vector_size(FLOATS * sizeof(float)), may_alias));

static inline floats *vectors_at(float *rows, int row, int stride) {
    return (floats *)(rows + (ptrdiff_t)row * stride);
}

typedef struct {
    int64_t start; /* in the array */
    int samples;   /* fewer than the span at the end of an axis */
} extent;

static inline extent segment_extent(const vxc_cut *cut, int64_t segment) {
    if (cut->segments == 1)
        return (extent){segment * cut->length * cut->inner, cut->span};
    int64_t first = segment % cut->segments * cut->span;
    return (extent){(segment / cut->segments * cut->length + first) * cut->inner,
                    (int)VXC_MIN(cut->span, cut->length - first)};
}

/* How many segments, from this one, are whole and so evenly spaced; at least the one itself. */
static inline int alike_segments(const vxc_cut *cut, int64_t segment, int most) {
    if (cut->segments * cut->span == cut->length)
        return most;
    return (int)VXC_CLAMP(cut->segments - 1 - segment % cut->segments, 1, most);
}

static inline int tile_lanes(const vxc_blur_axis *axis, const vxc_blur_tile *tile) {
    return axis->transposed ? axis->stride : VXC_ROUND_UP(tile->columns, VXC_BLUR_LANES);
}

/* Rows lie too far apart for the processor to see the next ones coming. */
static inline void prefetch_row(const float *row, int count) {
    for (int i = 0; i < count; i += 16)
        __builtin_prefetch(row + i);
}

/* Lanes without a segment get zeros, and a short segment goes on as the axis does past its end. */
static void fill_tile(const vxc_blur_axis *axis, const vxc_blur_tile *tile, const vxc_cut *cut,
                      const float *array, float *rows) {
    enum { AHEAD = 4 };
    const ptrdiff_t stride = axis->stride;
    if (axis->transposed ? tile->segments < VXC_BLUR_LANES : tile->columns % VXC_BLUR_LANES)
        memset(rows, 0, (size_t)(cut->span * stride) * sizeof *rows);
    for (int i = 0, count; i < tile->segments; i += count) {
        count = alike_segments(cut, tile->first_segment + i, tile->segments - i);
        extent part = segment_extent(cut, tile->first_segment + i);
        const float *from = array + part.start + tile->first_column;
        if (axis->transposed)
            transpose(rows + i, VXC_BLUR_LANES, from, cut->span * cut->inner, count,
                      part.samples * tile->columns);
        else
            for (int n = 0; n < part.samples; n++) {
                if (n + AHEAD < part.samples)
                    prefetch_row(from + (n + AHEAD) * cut->inner, tile->columns);
                memcpy(rows + n * stride, from + n * cut->inner, tile->columns * sizeof *rows);
            }
        ptrdiff_t step = axis->transposed ? VXC_BLUR_LANES : 1;
        for (int n = part.samples; n < cut->span; n++)
            for (int c = 0; c < tile->columns; c++) {
                float *sample = rows + n * stride + c * step + i;
                *sample = axis->clamp ? sample[-stride] : 0;
            }
    }
}

static void empty_tile(const vxc_blur_axis *axis, const vxc_blur_tile *tile, const vxc_cut *cut,
                       float *array, const float *rows) {
    enum { PIECE = 128 }; /* rows that stay in the cache from one half of the lanes to the other */
    for (int i = 0, count; i < tile->segments; i += count) {
        count = alike_segments(cut, tile->first_segment + i, tile->segments - i);
        extent part = segment_extent(cut, tile->first_segment + i);
        float *to = array + part.start + tile->first_column;
        if (axis->transposed)
            for (ptrdiff_t n = 0, all = part.samples * tile->columns; n < all; n += PIECE)
                for (int j = 0; j < count; j += 8)
                    transpose(to + j * cut->span * cut->inner + n, cut->span * cut->inner,
                              rows + n * VXC_BLUR_LANES + i + j, VXC_BLUR_LANES,
                              (int)VXC_MIN(PIECE, all - n), VXC_MIN(8, count - j));
        else
            for (ptrdiff_t n = 0; n < part.samples; n++)
                memcpy(to + n * cut->inner, rows + n * axis->stride, tile->columns * sizeof *to);
    }
}

static inline vxc_cut seam_cut(const vxc_cut *cut) {
    return (vxc_cut){VXC_SEAM, cut->inner, 1, VXC_SEAM};
}

static void summarise_tile(const vxc_blur_axis *axis, const vxc_blur_tile *tile) {
    const int span = axis->cut.span, stride = axis->stride;
    fill_tile(axis, tile, &axis->cut, axis->from, tile->samples);
    for (int lane = 0; lane < tile_lanes(axis, tile); lane += CHUNK)
        for (int backward = 0; backward < 2; backward++) {
            floats sums[4][VECTORS] = {0};
            for (int n = 0; n < span; n++) {
                const floats *x =
                    vectors_at(tile->samples + lane, backward ? n : span - 1 - n, stride);
                for (int k = 0; k < 4; k++)
                    for (int v = 0; v < VECTORS; v++)
                        sums[k][v] += axis->powers[4 * n + k] * x[v];
            }
            for (int k = 0; k < 4; k++)
                for (int v = 0; v < VECTORS; v++)
                    vectors_at(tile->seams + lane, 4 * backward + k, stride)[v] = sums[k][v];
        }
    vxc_cut seams = seam_cut(&axis->cut);
    empty_tile(axis, tile, &seams, axis->seams, tile->seams);
}

/* Steps both sections, and returns `sum` plus their weighted states. */
static inline floats step_sections(const vxc_gaussian *f, floats state[4], floats x, floats sum) {
    for (int j = 0; j < 2; j++) {
        floats re = state[2 * j], im = state[2 * j + 1];
        state[2 * j] = x + f->pole[j][0] * re - f->pole[j][1] * im;
        state[2 * j + 1] = f->pole[j][1] * re + f->pole[j][0] * im;
        sum = sum + f->weight[j][0] * state[2 * j] - f->weight[j][1] * state[2 * j + 1];
    }
    return sum;
}

static void recurse(const vxc_blur_axis *axis, float *samples, float *seams, float *spare) {
    const vxc_gaussian f = *axis->filter;
    const int span = axis->cut.span, stride = axis->stride;
    const float middle = f.middle * f.sign;
    floats state[VECTORS][4];
    for (int k = 0; k < 4; k++)
        for (int v = 0; v < VECTORS; v++)
            state[v][k] = vectors_at(seams, 4 + k, stride)[v];
    for (int n = span - 1; n >= 0; n--)
        for (int v = 0; v < VECTORS; v++) {
            floats x = vectors_at(samples, n, stride)[v];
            vectors_at(spare, n, CHUNK)[v] = step_sections(&f, state[v], x, middle * x);
        }
    for (int k = 0; k < 4; k++)
        for (int v = 0; v < VECTORS; v++)
            state[v][k] = vectors_at(seams, k, stride)[v];
    for (int n = 0; n < span; n++)
        for (int v = 0; v < VECTORS; v++) {
            floats *x = vectors_at(samples, n, stride) + v;
            *x = step_sections(&f, state[v], *x, f.sign * vectors_at(spare, n, CHUNK)[v]);
        }
}

static void convolve(const vxc_blur_axis *axis, float *samples, float *seams, float *spare) {
    const vxc_gaussian f = *axis->filter;
    const int span = axis->cut.span, stride = axis->stride;
    const float *taps = f.taps + VXC_SHORT_RADIUS;
    float *line = spare + VXC_SHORT_RADIUS * CHUNK;
    for (int n = -VXC_SHORT_RADIUS; n < span + VXC_SHORT_RADIUS; n++) {
        const floats *x =
            n >= 0 && n < span
                ? vectors_at(samples, n, stride)
                : vectors_at(seams, VXC_SHORT_RADIUS + (n < 0 ? n : n - span), stride);
        for (int v = 0; v < VECTORS; v++)
            vectors_at(line, n, CHUNK)[v] = x[v];
    }
    for (int n = 0; n < span; n++)
        for (int v = 0; v < VECTORS; v++) {
            floats sum = taps[0] * vectors_at(line, n, CHUNK)[v];
            for (int k = 1; k <= VXC_SHORT_RADIUS; k++)
                if (taps[k] != 0) /* or a NaN would spread further than the filter reaches */
                    sum += taps[k] * (vectors_at(line, n + k, CHUNK)[v] +
                                      f.sign * vectors_at(line, n - k, CHUNK)[v]);
            vectors_at(samples, n, stride)[v] = sum;
        }
}

/* The seams of segments that span their whole axis. */
static void close_ends(const vxc_blur_axis *axis, float *samples, float *seams) {
    const vxc_gaussian *f = axis->filter;
    for (int end = 0; end < 2; end++)
        for (int v = 0; v < VECTORS; v++) {
            floats beyond = {0};
            if (axis->clamp)
                beyond = vectors_at(samples, end * (axis->cut.span - 1), axis->stride)[v];
            for (int k = 0; k < 4; k++)
                vectors_at(seams, 4 * end + k, axis->stride)[v] =
                    (f->recursive ? f->rest[k / 2][k % 2] : 1) * beyond;
        }
}

static void blur_tile(const vxc_blur_axis *axis, const vxc_blur_tile *tile) {
    vxc_cut seams = seam_cut(&axis->cut);
    fill_tile(axis, tile, &axis->cut, axis->from, tile->samples);
    if (axis->cut.segments > 1)
        fill_tile(axis, tile, &seams, axis->seams, tile->seams);
    for (int lane = 0; lane < tile_lanes(axis, tile); lane += CHUNK) {
        if (axis->cut.segments == 1)
            close_ends(axis, tile->samples + lane, tile->seams + lane);
        (axis->filter->recursive ? recurse : convolve)(axis, tile->samples + lane,
                                                       tile->seams + lane, tile->spare);
    }
    empty_tile(axis, tile, &axis->cut, axis->to, tile->samples);
}
