/* Making a packed view ready for its sector, and rounding it to words. */

/* Cubic convolution (R. Keys, 1981) takes this many times the usual share of the second
 * differences. Interpolating twice blurs, and the excess is fitted to give edges their width back.
 */
#define SHARPNESS 1.5F
#define OVERSHOOT (1 + SHARPNESS / 4) /* the most that it makes of a peak */

/* The most that a view's peak may be of its mean magnitude. Words then hold noise to 2e-3. */
#define MOST_CREST 160

/* Returns what a word is to stand for, or 0 if words would be too coarse. They must hold
 * `headroom` times the peak. */
static float find_unit(const vxc_packed *layout, const float *cells, float headroom) {
    integers peaks = {0}; /* the bits of magnitudes are in the same order as they */
    vector sums = {0};
    for (int column = 0; column < layout->columns; column++, cells += layout->stride) {
        vector own = {0};
        for (int row = 0; row < layout->rows; row += WIDTH) {
            const integers size = INTEGERS(cells[row]) & INT32_MAX;
            peaks += (size - peaks) & (size > peaks);
            own += (vector)size;
        }
        sums += own;
    }
    float peak = 0, sum = 0;
    for (int i = 0; i < WIDTH; i++) {
        peak = VXC_MAX(peak, ((vector)peaks)[i]);
        sum += sums[i];
    }
    float unit = peak * headroom / (INT16_MAX - 2);
    return unit > 1e-28F && peak * (float)layout->filled <= MOST_CREST * sum ? unit : 0;
}

/* What is added before rounding to words. A round sample gives the same view again and again, and
 * its rounding errors would add up. Steps of the golden ratio spread any run of views evenly over a
 * unit, and zeros stay zeros. */
static inline float dither_of(const vxc_view *view) {
    return (float)remainder(view->term * 0.6180339887498949, 1);
}

/* The values at `height` + `steps`. That height counts from the lowest cell that may be read. */
enum { LOWEST_CELL = 1 - VXC_MARGIN };
static inline vector stretched(const float *column, double height, vector steps) {
    const float *window = column + LOWEST_CELL + (ptrdiff_t)height - 1;
    const vector places = steps + (float)(height - (double)(ptrdiff_t)height);
    const integers whole = __builtin_convertvector(places, integers);
    const vector f = places - __builtin_convertvector(whole, vector);
    const vector a = pick(window, whole), b = pick(window, whole + 1);
    const vector c = pick(window, whole + 2), d = pick(window, whole + 3);
    const vector slope = c - b, low = slope - (b - a), high = d - c - slope;
    return b + f * (slope + (f - 1) * (SHARPNESS / 2) * (low + f * (high - low)));
}

static void join_sector(vxc_view *view, const vxc_packed *layout, float *to, float *scratch) {
    const ptrdiff_t rows = layout->rows, stride = layout->stride;
    const double level = layout->bottom - layout->center[VXC_ROW];
    view->unit = HAS_WORDS ? find_unit(layout, view->cells, OVERSHOOT) : 0;
    const float unit = view->unit, gain = unit ? 1 / unit : 0;
    const float dither = dither_of(view);
    const bool moves = view->sector->stretched;
    unsigned_integers *left = memset(scratch, 0, (size_t)rows * sizeof *scratch);
    memset(to - stride, 0, (size_t)rows * sizeof *to);
    for (ptrdiff_t column = 0; column <= layout->columns; column++) {
        const float *from = view->cells + column * stride;
        const vxc_stretching by =
            moves ? vxc_stretching_of(view->sector, &view->projection,
                                      (double)column - layout->center[VXC_COLUMN])
                  : (vxc_stretching){1, 0};
        const vector steps = to_floats(counting()) * (float)by.scale;
        const double start = level + by.shift - by.scale * level - LOWEST_CELL;
        for (ptrdiff_t row = 0; row < rows; row += WIDTH) {
            double height =
                clamp(start + by.scale * (double)row, 0, (double)rows + 1 - LOWEST_CELL);
            vector values = VECTOR(from[row]);
            if (moves)
                values = stretched(from, height, steps);
            if (!unit) {
                VECTOR(to[column * stride + row]) = values;
                continue;
            }
            /* Adding 1.5 * 2^23 leaves the nearest integer in a float's low bits. */
            const unsigned_integers right = (unsigned_integers)(values * gain + dither + 0x1.8p23F)
                                            << 16;
            INTEGERS(to[(column - 1) * stride + row]) = (integers)(left[row / WIDTH] >> 16 | right);
            left[row / WIDTH] = right;
        }
    }
    view->cells = to;
}
