/* Making a packed view ready for its sector, and rounding it to words. */

/* Cubic convolution (R. Keys, 1981) takes 1 + SHARPNESS f (1 - f) times the usual share of the
 * second differences, at the fraction f. Interpolating twice blurs, and the excess is fitted to
 * give edges their width back. */
#define SHARPNESS 4.5F
#define OVERSHOOT (1.25F + SHARPNESS / 16) /* the most that it makes of a peak */

/* The most that a view's peak may be of its mean magnitude. Words then hold noise to 2e-3. */
#define MOST_CREST 160

/* The greatest magnitude and the sum of all, in each lane. */
typedef struct {
    integers peaks; /* the bits of magnitudes are in the same order as they */
    vector sums;
} magnitudes;

static inline void note_magnitudes(magnitudes *all, vector values) {
    const integers size = (integers)values & INT32_MAX;
    all->peaks += (size - all->peaks) & (size > all->peaks);
    all->sums += (vector)size;
}

static inline void gather_magnitudes(float *peak, float *sum, const magnitudes *all) {
    for (int i = 0; i < WIDTH; i++) {
        *peak = VXC_MAX(*peak, ((vector)all->peaks)[i]);
        *sum += all->sums[i];
    }
}

/* Returns what a word is to stand for, or 0 if words would be too coarse. They must hold
 * `headroom` times the peak. */
static inline float unit_for(float peak, float sum, const vxc_packed *layout, float headroom) {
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
    const vector bow = f - f * f;
    return b + f * slope - bow * (0.5F + SHARPNESS / 2 * bow) * (low + f * (high - low));
}

/* Joining samples by lines blurs them. Taking off half its variance's worth of the second
 * difference would cancel that, and this share fits sharp edges better. */
#define UNBLUR 0.625F

/* A vector of packed rows, in a view with a slant. */
typedef struct {
    const float *cells; /* of column 0 */
    double start, step; /* in the first, joined column i lies at the packed column start + i step */
    double slope, bend; /* and in each of the next, slope + i bend further on */
    vector weight;
} slanting_rows;

static inline slanting_rows slanting_rows_at(const vxc_joining *job, int row) {
    const double *center = job->packed->center, middle = job->joined->center[VXC_COLUMN];
    const vxc_slant slant = job->slant;
    const double up = row - (job->packed->bottom - center[VXC_ROW]);
    const double step = (1 - slant.keystone * up) / job->fineness,
                 bend = -slant.keystone / job->fineness;
    const vector scale = 1 - (float)slant.keystone * ((float)up + to_floats(counting()));
    return (slanting_rows){.cells = job->cells + row,
                           .start = center[VXC_COLUMN] + slant.shear * up - middle * step,
                           .step = step,
                           .slope = slant.shear - middle * bend,
                           .bend = bend,
                           .weight = scale * scale};
}

/* The rows' values in a joined column, on the lines between the packed ones. `blur` receives what
 * joining the new samples by lines will add, as a variance. */
static inline vector slanted_column(vector *blur, const slanting_rows *rows, const vxc_joining *job,
                                    int column) {
    const double first = rows->start + column * rows->step,
                 slope = rows->slope + column * rows->bend;
    const int base = (int)floor(first + VXC_MIN(slope, 0) * WIDTH) - 1;
    /* Rounding keeps these in order, so the first and the last bound them. */
    const vector places = (float)(first - base) + to_floats(counting()) * (float)slope;
    const integers whole = __builtin_convertvector(places, integers);
    const vector across = places - to_floats(whole), fine = across * (float)job->fineness;
    const vector part = fine - to_floats(__builtin_convertvector(fine, integers));
    *blur = part * (1 - part);
    const ptrdiff_t stride = job->packed->stride;
    const int ends[] = {base + whole[0], base + whole[WIDTH - 1]};
    const int last = VXC_MIN(VXC_MAX(ends[0], ends[1]), job->packed->columns - 1);
    vector left = {0}, right = {0};
    for (int at = VXC_MAX(VXC_MIN(ends[0], ends[1]), -1); at <= last; at++) {
        left += where(whole == at - base, VECTOR(rows->cells[at * stride]));
        right += where(whole == at - base, VECTOR(rows->cells[(at + 1) * stride]));
    }
    return rows->weight * (left + across * (right - left));
}

VXC_PIXEL_FUNCTION void straighten_rows(vxc_joining *job, int row, bool slanted) {
    const vxc_joining own = *job;
    const slanting_rows rows = slanting_rows_at(&own, row);
    const ptrdiff_t stride = own.packed->stride;
    const int last = own.joined->columns - 1;
    magnitudes seen = {0};
    vector blur = {0}, next_blur = {0};
    vector next =
        slanted ? slanted_column(&next_blur, &rows, &own, 0) : (vector)VECTOR(*rows.cells);
    vector here = next;
    for (int column = 0; column <= last; column++) {
        const vector before = here;
        const int onward = VXC_MIN(column + 1, last);
        here = next;
        blur = next_blur;
        next = slanted ? slanted_column(&next_blur, &rows, &own, onward)
                       : (vector)VECTOR(rows.cells[onward * stride]);
        const vector sharp = here + UNBLUR * (own.blur + blur) * (here + here - before - next);
        VECTOR(own.upright[column * stride + row]) = sharp;
        note_magnitudes(&seen, sharp);
    }
    gather_magnitudes(&job->peak, &job->sum, &seen);
}

static void straighten(vxc_joining *job, int first) {
    for (int row = first; row < first + VXC_BAND; row += WIDTH)
        if (job->slanted)
            straighten_rows(job, row, true);
        else
            straighten_rows(job, row, false);
}

/* A column of floats, or of words in pairs with those in `left`, which it then replaces. */
VXC_PIXEL_FUNCTION void join_column(const vxc_view *view, const vxc_joining *job, int column,
                                    float *to, unsigned_integers *left, float dither, bool leans) {
    const vxc_packed *joined = job->joined;
    const float *from = job->upright + column * job->packed->stride;
    const float unit = view->unit, gain = unit ? 1 / unit : 0;
    const bool moves = job->stretched;
    const vxc_stretching by = moves ? vxc_stretching_of(view->sector, &view->projection,
                                                        column - joined->center[VXC_COLUMN])
                                    : (vxc_stretching){1, 0};
    const double lowest = by.shift - by.scale * (joined->bottom - joined->center[VXC_ROW]);
    const double level = job->packed->bottom - job->packed->center[VXC_ROW] - LOWEST_CELL;
    const double highest = job->packed->rows + 1 - LOWEST_CELL, keystone = job->slant.keystone;
    const vector even = to_floats(counting()) * (float)by.scale;
    to += (column - (unit != 0)) * joined->stride;
    for (int row = 0, rows = joined->rows; row < rows; row += WIDTH) {
        const double up = lowest + by.scale * row, depth = 1 + keystone * up;
        const double height = level + (leans ? up / depth : up);
        const vector steps =
            leans ? even / ((float)(depth * depth) + (float)(depth * keystone) * even) : even;
        const vector values =
            moves ? stretched(from, clamp(height, 0, highest), steps) : (vector)VECTOR(from[row]);
        if (!unit) {
            VECTOR(to[row]) = values;
            continue;
        }
        /* Adding 1.5 * 2^23 leaves the nearest integer in a float's low bits. */
        const unsigned_integers right = (unsigned_integers)(values * gain + dither + 0x1.8p23F)
                                        << 16;
        INTEGERS(to[row]) = (integers)(left[row / WIDTH] >> 16 | right);
        left[row / WIDTH] = right;
    }
}

static void join_sector(vxc_view *view, const vxc_joining *joining, float *to, float *scratch) {
    const vxc_joining job = *joining;
    const ptrdiff_t stride = job.joined->stride;
    const size_t bytes = (size_t)job.joined->rows * sizeof *to;
    view->unit = HAS_WORDS ? unit_for(job.peak, job.sum, job.joined, OVERSHOOT) : 0;
    view->cells = to;
    const vxc_view own = *view;
    const float dither = dither_of(view);
    unsigned_integers *left = memset(scratch, 0, bytes);
    memset(to - stride, 0, bytes);
    for (int column = 0; column <= job.joined->columns; column++)
        if (job.slant.keystone != 0)
            join_column(&own, &job, column, to, left, dither, true);
        else
            join_column(&own, &job, column, to, left, dither, false);
    memset(to + (job.joined->columns + !own.unit) * stride, 0, bytes);
}
