#include "arrayops/reference.h"

#include <complex.h>
#include <stdlib.h>

enum { TASK_COST = 1 << 21, TASKS_PER_TICK = 16 };

typedef struct {
    void (*visit)(void *context, int64_t line, int worker);
    void *context;
    int64_t first, end, per_task;
} round_of_lines;

static vxc_status visit_lines(void *context, int64_t task, int worker) {
    const round_of_lines *round = context;
    int64_t first = round->first + task * round->per_task;
    for (int64_t line = first; line < VXC_MIN(first + round->per_task, round->end); line++)
        round->visit(round->context, line, worker);
    return VXC_OK;
}

/* Where one of the lines along the middle axis of [outer][length][inner] starts. */
static int64_t line_start(int64_t line, int64_t length, int64_t inner) {
    return line / inner * length * inner + line % inner;
}

/* Visits every line, and asks now and then whether to go on. `cost` is roughly the operations that
 * one line takes. A single line is given to worker 0. */
static vxc_status each_line(const vxc_reference *with, int64_t lines, int64_t cost,
                            void (*visit)(void *context, int64_t line, int worker), void *context) {
    round_of_lines round = {visit, context, .per_task = VXC_DIVIDE_UP(TASK_COST, cost)};
    int64_t per_round = round.per_task * TASKS_PER_TICK * vxc_pool_size(with->pool);
    for (; round.first < lines; round.first = round.end) {
        VXC_TRY(vxc_tick(with->run, "verify", round.first, lines, with->report));
        round.end = VXC_MIN(round.first + per_round, lines);
        vxc_pool_run(with->pool, VXC_DIVIDE_UP(round.end - round.first, round.per_task),
                     visit_lines, &round);
    }
    return VXC_OK;
}

/* The FFT: radix 2, with Bluestein's chirp for other lengths. */
typedef struct {
    double *data;
    int64_t length, inner;
    int64_t size; /* the power of two that is transformed */
    bool inverse;
    double complex *roots, *chirp, *chirp_spectrum, *lines;
} transform;

/* exp(-2 pi i part / whole), from an angle of at most pi in the widest type. */
static double complex turn(int64_t part, int64_t whole) {
    long double angle = -8 * atanl(1) * (2 * part > whole ? part - whole : part) / whole;
    return (double)cosl(angle) + (double)sinl(angle) * I;
}

static void radix_two(const transform *t, double complex *x) {
    for (int64_t i = 1, reversed = 0; i < t->size; i++) {
        int64_t bit = t->size / 2;
        for (; reversed & bit; bit /= 2)
            reversed ^= bit;
        reversed |= bit;
        if (i < reversed) {
            double complex kept = x[i];
            x[i] = x[reversed];
            x[reversed] = kept;
        }
    }
    for (int64_t half = 1, step = t->size / 2; half < t->size; half *= 2, step /= 2)
        for (int64_t start = 0; start < t->size; start += 2 * half)
            for (int64_t k = 0; k < half; k++) {
                double complex odd = x[start + half + k] * t->roots[k * step];
                x[start + half + k] = x[start + k] - odd;
                x[start + k] += odd;
            }
}

/* Since 2jk = j^2 + k^2 - (k - j)^2, a transform is a convolution between two chirps. */
static void bluestein(const transform *t, double complex *x) {
    for (int64_t k = 0; k < t->size; k++)
        x[k] = k < t->length ? x[k] * t->chirp[k] : 0;
    radix_two(t, x);
    for (int64_t k = 0; k < t->size; k++)
        x[k] = conj(x[k] * t->chirp_spectrum[k]);
    radix_two(t, x);
    for (int64_t k = 0; k < t->length; k++)
        x[k] = conj(x[k]) * t->chirp[k] / (double)t->size;
}

static void make_tables(const transform *t) {
    for (int64_t k = 0; k < t->size / 2; k++)
        t->roots[k] = turn(k, t->size);
    if (t->size == t->length)
        return;
    for (int64_t k = 0, square = 0; k < t->length; k++) {
        t->chirp[k] = turn(square, 2 * t->length);
        t->chirp_spectrum[k] = t->chirp_spectrum[k ? t->size - k : 0] = conj(t->chirp[k]);
        square = (square + 2 * k + 1) % (2 * t->length);
    }
    radix_two(t, t->chirp_spectrum);
}

/* The inverse is the forward transform between two conjugations. */
static void transform_line(void *context, int64_t line, int worker) {
    const transform *t = context;
    double *data = t->data + 2 * line_start(line, t->length, t->inner);
    double complex *x = t->lines + worker * t->size;
    double sign = t->inverse ? -1 : 1;
    for (int64_t k = 0; k < t->length; k++)
        x[k] = data[2 * k * t->inner] + sign * data[2 * k * t->inner + 1] * I;
    (t->size == t->length ? radix_two : bluestein)(t, x);
    for (int64_t k = 0; k < t->length; k++) {
        data[2 * k * t->inner] = creal(x[k]);
        data[2 * k * t->inner + 1] = sign * cimag(x[k]);
    }
}

vxc_status vxc_reference_fft(const vxc_reference *with, int64_t outer, int64_t length,
                             int64_t inner, bool inverse) {
    transform t = {with->numbers, length, inner, 1, inverse};
    while (t.size < (length & (length - 1) ? 2 * length - 1 : length))
        t.size *= 2;
    int workers = outer * inner == 1 ? 1 : vxc_pool_size(with->pool);
    t.roots = calloc((size_t)t.size * (2 + workers), sizeof *t.roots);
    if (!t.roots)
        return vxc_no_memory(with->report);
    t.chirp = t.roots + t.size / 2;
    t.chirp_spectrum = t.roots + t.size;
    t.lines = t.roots + 2 * t.size;
    make_tables(&t);
    vxc_status status = each_line(with, outer * inner, 32 * t.size, transform_line, &t);
    free(t.roots);
    return status;
}

enum { PIECE = 256 }; /* outputs that are summed together, so that one long line is shared too */

/* The blur: a direct convolution. */
typedef struct {
    double *from; /* a copy of the data, with each line contiguous */
    double *to;
    int64_t length, inner, radius, pieces;
    bool clamp;
    double *taps;  /* y[n] is the sum of taps[k] * x[n + k], for k from -radius to radius */
    double *tails; /* tails[k] is the sum of the taps from k on, for k from 1 */
    double sign;   /* of taps[-k] / taps[k] */
} convolution;

/* Away from the middle, samples count relative to the first, which so never underflows. */
static void make_taps(convolution *c, double sigma, int order) {
    double *taps = c->taps, first = sigma > 0 ? exp(-0.5 / (sigma * sigma)) : 0;
    double area = 1, spread = 0, gain = 0;
    for (int64_t k = 1; k <= c->radius; k++) {
        taps[k] = k == 1 ? 1 : exp(-0.5 * (double)(k * k - 1) / (sigma * sigma));
        area += 2 * first * taps[k];
        spread += 2 * first * taps[k] * (double)(k * k);
    }
    for (int64_t k = 1; k <= c->radius; k++) {
        double at = (double)k;
        taps[k] *= order == 0 ? first : order == 1 ? at : at * at - spread / area;
        gain += taps[k] * (order == 1 ? 2 * at : at * at);
    }
    c->sign = order == 1 ? -1 : 1;
    for (int64_t k = c->radius; k >= 1; k--) {
        taps[k] /= order ? gain : area;
        taps[-k] = c->sign * taps[k];
        c->tails[k] = c->tails[k + 1] + taps[k];
    }
    taps[0] = order == 0 ? 1 / area : order == 1 ? 0 : -2 * c->tails[1];
}

/* All that lies beyond an end is one value, so its taps are taken together. */
static void convolve_piece(void *context, int64_t piece, int worker) {
    const convolution *c = context;
    int64_t line = piece / c->pieces, first = piece % c->pieces * PIECE;
    int64_t end = VXC_MIN(first + PIECE, c->length);
    const double *x = c->from + line * c->length;
    double sums[PIECE] = {0};
    for (int64_t k = VXC_MAX(-c->radius, 1 - end); k <= VXC_MIN(c->radius, c->length - 1 - first);
         k++)
        for (int64_t n = VXC_MAX(first, -k); n < VXC_MIN(end, c->length - k); n++)
            sums[n - first] += c->taps[k] * x[n + k];
    double *y = c->to + line_start(line, c->length, c->inner);
    for (int64_t n = first; n < end; n++) {
        double sum = sums[n - first];
        if (c->clamp && n < c->radius)
            sum += c->sign * c->tails[n + 1] * x[0];
        if (c->clamp && c->length - n <= c->radius)
            sum += c->tails[c->length - n] * x[c->length - 1];
        y[n * c->inner] = sum;
    }
}

static void gather_line(void *context, int64_t line, int worker) {
    const convolution *c = context;
    const double *from = c->to + line_start(line, c->length, c->inner);
    for (int64_t n = 0; n < c->length; n++)
        c->from[line * c->length + n] = from[n * c->inner];
}

vxc_status vxc_reference_blur(const vxc_reference *with, int64_t outer, int64_t length,
                              int64_t inner, double sigma, int order, bool clamp) {
    int64_t radius = (int64_t)ceil(7 * sigma) + (order > 0), lines = outer * inner;
    double *copy = calloc((size_t)(lines * length + 3 * radius + 3), sizeof *copy);
    if (!copy)
        return vxc_no_memory(with->report);
    convolution c = {copy, with->numbers, length, inner, radius, VXC_DIVIDE_UP(length, PIECE),
                     clamp};
    c.taps = copy + lines * length + radius;
    c.tails = c.taps + radius + 1;
    make_taps(&c, sigma, order);
    vxc_status status = each_line(with, lines, 8 * length, gather_line, &c);
    if (status == VXC_OK)
        status = each_line(with, lines * c.pieces, PIECE * VXC_MIN(2 * radius + 1, length),
                           convolve_piece, &c);
    free(copy);
    return status;
}

typedef struct {
    const double *from, *matrix;
    double *to;
    vxc_resample_job job;
} mapping;

/* The pixel that stands at a whole place, or -1 for none. */
static int64_t pixel_at(double place, double size, int address) {
    if (place >= 0 && place < size)
        return (int64_t)place;
    if (address == VXC_BORDER)
        return -1;
    if (address == VXC_CLAMP_TO_EDGE)
        return place < 0 ? 0 : (int64_t)size - 1;
    double copy = floor(place / size), within = place - copy * size;
    return (int64_t)(address == VXC_MIRROR && fmod(copy, 2) != 0 ? size - 1 - within : within);
}

static void map_pixel(const mapping *m, double x, double y, double *to) {
    double left = floor(m->job.linear ? x : x + 0.5), top = floor(m->job.linear ? y : y + 0.5);
    double across = m->job.linear ? x - left : 0, down = m->job.linear ? y - top : 0;
    for (int c = 0; c < m->job.colours; c++)
        to[c] = 0;
    for (int j = 0; j < 2; j++)
        for (int i = 0; i < 2; i++) {
            double weight = (i ? across : 1 - across) * (j ? down : 1 - down);
            int64_t column = pixel_at(left + i, m->job.from[0], m->job.address);
            int64_t row = pixel_at(top + j, m->job.from[1], m->job.address);
            if (weight == 0 || column < 0 || row < 0)
                continue;
            for (int c = 0; c < m->job.colours; c++)
                to[c] += weight * m->from[(row * m->job.from[0] + column) * m->job.colours + c];
        }
}

static void map_row(void *context, int64_t row, int worker) {
    const mapping *m = context;
    const double *a = m->matrix, y = (double)row;
    for (int x = 0; x < m->job.to[0]; x++)
        map_pixel(m, a[0] * x + a[1] * y + a[2], a[3] * x + a[4] * y + a[5],
                  m->to + (row * m->job.to[0] + x) * m->job.colours);
}

vxc_status vxc_reference_resample(const vxc_reference *with, const double *from,
                                  const vxc_resample_job *job, const double matrix[6]) {
    return each_line(with, job->to[1], (int64_t)job->to[0] * job->colours * 32, map_row,
                     &(mapping){from, matrix, with->numbers, *job});
}

enum { GROUP = 64 }; /* positions that are taken together, so that rows are read in order */

typedef struct {
    double *data;
    const vxc_batchnorm_job *job;
} batch;

/* The mean first, and then the variance about it. */
static void normalise_group(void *context, int64_t group, int worker) {
    const vxc_batchnorm_job *b = ((const batch *)context)->job;
    double *x = ((const batch *)context)->data + group * GROUP, sums[GROUP] = {0},
           squares[GROUP] = {0};
    int64_t width = VXC_MIN(GROUP, b->positions - group * GROUP);
    for (int64_t n = 0; n < b->count; n++)
        for (int i = 0; i < width; i++)
            sums[i] += x[n * b->positions + i];
    for (int64_t n = 0; n < b->count; n++)
        for (int i = 0; i < width; i++) {
            double *value = &x[n * b->positions + i];
            *value -= sums[i] / (double)b->count;
            squares[i] += *value * *value;
        }
    for (int64_t n = 0; n < b->count; n++)
        for (int64_t i = 0, at = group * GROUP; i < width; i++, at++) {
            double *value = &x[n * b->positions + i];
            *value /= squares[i] != 0 ? sqrt(squares[i] / (double)b->count + b->epsilon) : 1;
            *value = *value * (b->gammas ? b->gammas[at] : b->gamma) +
                     (b->betas ? b->betas[at] : b->beta);
        }
}

vxc_status vxc_reference_batchnorm(const vxc_reference *with, const vxc_batchnorm_job *job) {
    return each_line(with, VXC_DIVIDE_UP(job->positions, GROUP), 8 * job->count * GROUP,
                     normalise_group, &(batch){with->numbers, job});
}
