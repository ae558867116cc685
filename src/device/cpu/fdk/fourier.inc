/* The inner loops of the Fourier method, with a slice in each lane of a vector.
 *
 * Every transform is a forward one, so terms are stored as their conjugates; a slice is the real
 * part of their sum either way. */

static inline int wrapped(int index, int period) {
    return (index % period + period) % period;
}

/* Gives a band's heights of each column in the period, with the spoke's middle column first. */
static void take_rows(vxc_column *to, const vxc_fourier *fourier, const vxc_packed *layout,
                      const vxc_view *view, int band) {
    const vxc_grid *grid = &fourier->design->job.grid;
    const vxc_spoke *spoke = &fourier->tables.spokes[view->term];
    const double *v = view->projection.v, step = v[2] * grid->voxel[VXC_Z];
    const double lowest = v[2] * vxc_grid_position(grid, VXC_Z, band * VXC_BAND) + v[3] +
                          layout->bottom - layout->center[VXC_ROW];
    const int period = fourier->design->gridding.period,
              slices = VXC_MIN(grid->size[VXC_Z] - band * VXC_BAND, VXC_BAND);
    const int start = (int)clamp((-1.01 - lowest) / step + 1, 0, slices);
    const int end = (int)clamp((layout->rows + 0.01 - lowest) / step + 1, 0, slices);
    memset(to, 0, (size_t)period * sizeof *to);
    int column = VXC_MAX(spoke->first, 0), place = wrapped(column - spoke->middle, period);
    for (; start < end && column < VXC_MIN(spoke->first + period, layout->columns); column++) {
        climb_ladder(to[place], view->cells + column * layout->stride, lowest, step, start, end,
                     NULL);
        place = place + 1 < period ? place + 1 : 0;
    }
}

VXC_PIXEL_FUNCTION point point_at(const vxc_point *from, int lane) {
    return (point){VECTOR(from->re[lane]), VECTOR(from->im[lane])};
}

VXC_PIXEL_FUNCTION void put_point(vxc_point *to, int lane, point value) {
    VECTOR(to->re[lane]) = value.re;
    VECTOR(to->im[lane]) = value.im;
}

static inline void turn_on(double phase[2], const double by[2]) {
    double re = phase[0] * by[0] - phase[1] * by[1];
    phase[1] = phase[0] * by[1] + phase[1] * by[0];
    phase[0] = re;
}

/* With Z the transform of the even and the odd columns as one, the row's own is
 * (Z[k] + conj Z[-k]) / 2 - i exp(-2 pi i k / period) (Z[k] - conj Z[-k]) / 2.
 * That is then moved by the spoke's fraction. */
static void take_spectra(const vxc_fourier *fourier, const vxc_packed *layout, const vxc_view *view,
                         vxc_point *scratch) {
    const vxc_design *design = fourier->design;
    const vxc_twiddles *twiddles = &fourier->along_rows;
    const int half = twiddles->points;
    const double angle = VXC_PI / half, fraction = fourier->tables.spokes[view->term].fraction;
    const double steps[2][2] = {{cos(angle * fraction), sin(angle * fraction)},
                                {cos(angle * (fraction - 1)), sin(angle * (fraction - 1))}};
    for (int band = 0; band * VXC_BAND < design->job.grid.size[VXC_Z]; band++) {
        vxc_point *to = fourier->spectra +
                        ((ptrdiff_t)band * design->measured.views + view->term) * fourier->stored;
        take_rows((vxc_column *)scratch, fourier, layout, view, band);
        transform(twiddles, (vxc_column *)scratch, false);
        double even[] = {0.5, 0}, odd[] = {0, -0.5};
        for (int k = 0; k < fourier->stored; k++, turn_on(even, steps[0]), turn_on(odd, steps[1])) {
            const float of_own[] = {(float)(even[0] + odd[0]), (float)(even[1] + odd[1])};
            const float of_mirror[] = {(float)(even[0] - odd[0]), (float)(even[1] - odd[1])};
            const vxc_point *own = scratch + twiddles->places[k < half ? k : 0];
            const vxc_point *mirror = scratch + twiddles->places[k ? half - k : 0];
            for (int lane = 0; lane < VXC_BAND; lane += WIDTH) {
                point other = point_at(mirror, lane);
                other.im = -other.im;
                const point sum =
                    plus(turned(point_at(own, lane), of_own), 1, turned(other, of_mirror));
                put_point(to + k, lane, (point){sum.re, -sum.im});
            }
        }
    }
}

/* Some lines of the grid. Each has the cell before its first, and three after its last. */
typedef struct {
    vxc_point *cells;
    ptrdiff_t pitch;
    int first, count;
} stripe;

/* Terms of a spoke that are in line both in the spectrum and on the grid. */
typedef struct {
    int first, end;
    int64_t origin, pace[2];   /* term k is at x = origin + k pace[0], y = k pace[1] */
    const vxc_point *spectrum; /* and is spectrum[k * way], times the matrix */
    int way;
    float matrix[2][2];
} term_run;

static inline void spread_run(const stripe *onto, const vxc_fourier *fourier, term_run run) {
    enum { COARSER = VXC_SPOKE_BITS - VXC_WINDOW_BITS, PLACES = 1 << VXC_WINDOW_BITS };
    const vxc_gridding_tables *tables = &fourier->tables;
    const int64_t around = (int64_t)fourier->along[VXC_Y].points << VXC_SPOKE_BITS;
    const stripe lines = *onto;
    int64_t x = run.origin + run.first * run.pace[VXC_X], y = run.first * run.pace[VXC_Y] % around;
    for (int k = run.first; k < run.end; k++, x += run.pace[VXC_X], y += run.pace[VXC_Y]) {
        while (y < 0)
            y += around;
        while (y >= around)
            y -= around;
        const vxc_point *term = run.spectrum + (ptrdiff_t)k * run.way;
        __builtin_prefetch(term[fourier->stored].re); /* the next view's are needed next */
        __builtin_prefetch(term[fourier->stored].im);
        const float *across = tables->weights[(x >> COARSER) & (PLACES - 1)];
        float along[VXC_WINDOW_CELLS];
        memcpy(along, tables->weights[(y >> COARSER) & (PLACES - 1)], sizeof along);
        const int line = (int)(x >> VXC_SPOKE_BITS) - lines.first;
        const int from = VXC_MAX(-line, 0), to = VXC_MIN(lines.count - line, VXC_WINDOW_CELLS);
        for (int lane = 0; lane < VXC_BAND; lane += WIDTH) {
            const point stored = scaled(tables->gains[k], point_at(term, lane));
            const point value = {run.matrix[0][0] * stored.re + run.matrix[0][1] * stored.im,
                                 run.matrix[1][0] * stored.re + run.matrix[1][1] * stored.im};
            vxc_point *cells = lines.cells + (line + from) * lines.pitch + (y >> VXC_SPOKE_BITS);
            for (int i = from; i < to; i++, cells += lines.pitch) {
                const point share = scaled(across[i], value);
                for (int j = 0; j < VXC_WINDOW_CELLS; j++)
                    put_point(cells + j, lane, plus(point_at(cells + j, lane), along[j], share));
            }
        }
    }
}

/* The first term that is at `place` or past it, or `limit` if there is none before. */
static inline int first_from(int64_t place, int64_t pace, int limit) {
    return place <= 0 ? 0 : (int)VXC_MIN((place + pace - 1) / pace, limit);
}

/* A wave and its mirror image have the same real part, so a spoke is folded to and fro between
 * x = 0 and the middle of the grid. */
static void spread_spoke(const stripe *onto, const vxc_fourier *fourier, const vxc_spoke *spoke,
                         const vxc_point *spectrum) {
    const vxc_gridding *plan = &fourier->design->gridding;
    const int64_t one = (int64_t)1 << VXC_SPOKE_BITS, half = plan->cells[VXC_X] / 2 * one;
    const int64_t pace = VXC_MAX(llabs(spoke->pace[VXC_X]), 1);
    const int64_t low = VXC_MAX(onto->first - VXC_WINDOW_CELLS + 1, 0) * one;
    const int64_t high = VXC_MIN((onto->first + onto->count) * one, half);
    for (int64_t fold = 0; fold * half < pace * plan->frequencies; fold++) {
        const bool back = fold % 2;
        const int64_t zero = (fold + back) * half;
        const int sign = back != (spoke->pace[VXC_X] < 0) ? -1 : 1;
        int first = first_from(back ? zero - high : zero + low, pace, plan->frequencies);
        int end = first_from(back ? zero - low : zero + high, pace, plan->frequencies);
        term_run run = {.first = first,
                        .end = VXC_MIN(end, fourier->stored),
                        .origin = back ? zero : -zero,
                        .pace = {back ? -pace : pace, sign * spoke->pace[VXC_Y]},
                        .spectrum = spectrum,
                        .way = 1,
                        .matrix = {{1, 0}, {0, (float)sign}}};
        if (run.first < run.end)
            spread_run(onto, fourier, run);
        if (VXC_MAX(first, fourier->stored) >= end)
            continue;
        /* An alias is the conjugate of the term as far below the period, moved by a whole turn. */
        const float re = spoke->turn[0], im = spoke->turn[1];
        run.first = VXC_MAX(first, fourier->stored);
        run.end = end;
        run.spectrum += plan->period;
        run.way = -1;
        memcpy(run.matrix, (float[2][2]){{re, -im}, {(float)-sign * im, (float)-sign * re}},
               sizeof run.matrix);
        spread_run(onto, fourier, run);
    }
}

static inline void add_point(vxc_point *to, const vxc_point *from) {
    for (int lane = 0; lane < VXC_BAND; lane += WIDTH)
        put_point(to, lane, plus(point_at(to, lane), 1, point_at(from, lane)));
}

static void grid_stripe(const vxc_fourier *fourier, int band, int index, vxc_point *scratch) {
    const vxc_twiddles *twiddles = &fourier->along[VXC_Y];
    const int views = fourier->design->measured.views, cells = twiddles->points;
    const int height = fourier->design->job.grid.size[VXC_Y];
    const stripe lines = {scratch, cells + VXC_WINDOW_CELLS, index * VXC_STRIPE,
                          VXC_MIN(fourier->lines - index * VXC_STRIPE, VXC_STRIPE)};
    memset(scratch, 0, (size_t)(lines.count * lines.pitch) * sizeof *scratch);
    for (int view = 0; view < views; view++)
        spread_spoke(&lines, fourier, &fourier->tables.spokes[view],
                     fourier->spectra + ((ptrdiff_t)band * views + view) * fourier->stored);
    for (int i = 0; i < lines.count; i++) {
        vxc_point *line = scratch + i * lines.pitch + 1;
        add_point(line + cells - 1, line - 1);
        add_point(line, line + cells);
        add_point(line + 1, line + cells + 1);
        transform(twiddles, (vxc_column *)line, false);
        for (int y = 0, at = cells - height / 2; y < height; y++, at++) {
            const vxc_point *from = line + twiddles->places[at < cells ? at : at - cells];
            vxc_point *to = fourier->halfway +
                            ((ptrdiff_t)(y / 2) * fourier->lines + lines.first + i) * 2 + y % 2;
            for (int lane = 0; lane < VXC_BAND; lane += WIDTH)
                put_point(to, lane, scaled(fourier->tables.tapers[VXC_Y][y], point_at(from, lane)));
        }
    }
}

/* With their mirror images both rows are real, so they go through one transform as its two parts.
 */
static void finish_rows(const vxc_fourier *fourier, int band, int pair, vxc_point *scratch,
                        float *volume) {
    const vxc_design *design = fourier->design;
    const vxc_twiddles *twiddles = &fourier->along[VXC_X];
    const int *size = design->job.grid.size, cells = twiddles->points;
    const int rows = VXC_MIN(size[VXC_Y] - 2 * pair, 2),
              slices = VXC_MIN(size[VXC_Z] - band * VXC_BAND, VXC_BAND);
    const vxc_point *from = fourier->halfway + (ptrdiff_t)pair * fourier->lines * 2;
    memset(scratch, 0, (size_t)cells * sizeof *scratch);
    for (int x = -1; x < fourier->lines - 1; x++, from += 2) {
        vxc_point *own = scratch + (x < 0 ? cells + x : x),
                  *mirror = scratch + (x > 0 ? cells - x : -x);
        for (int lane = 0; lane < VXC_BAND; lane += WIDTH) {
            const point a = point_at(from, lane),
                        b = rows == 2 ? point_at(from + 1, lane) : (point){0};
            put_point(own, lane, plus(point_at(own, lane), 1, (point){a.re - b.im, a.im + b.re}));
            put_point(mirror, lane,
                      plus(point_at(mirror, lane), 1, (point){a.re + b.im, b.re - a.im}));
        }
    }
    transform(twiddles, (vxc_column *)scratch, false);

    const ptrdiff_t slice = (ptrdiff_t)vxc_slice_voxels(&design->job.grid);
    vxc_column *line = (vxc_column *)(scratch + cells);
    for (int row = 0; row < rows; row++) {
        const ptrdiff_t y = 2 * pair + row;
        const vxc_range span = design->spans[y];
        for (int x = 0, at = cells - size[VXC_X] / 2; x < size[VXC_X]; x++, at++) {
            const vxc_point *sum = scratch + twiddles->places[at < cells ? at : at - cells];
            const int kept = x >= span.first && x < span.first + span.count ? -1 : 0;
            for (int lane = 0; lane < VXC_BAND; lane += WIDTH)
                INTEGERS(line[x][lane]) =
                    kept & (integers)(fourier->tables.tapers[VXC_X][x] *
                                      VECTOR((row ? sum->im : sum->re)[lane]));
        }
        transpose(volume + (ptrdiff_t)band * VXC_BAND * slice + y * size[VXC_X], slice, *line,
                  VXC_BAND, size[VXC_X], slices);
    }
}
