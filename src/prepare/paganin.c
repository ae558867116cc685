/* Paganin's phase retrieval: a low-pass filter on the transmission. Its tails are long, so every
 * row is made from the whole view. */
#include <stdlib.h>

#include "cpu/fft.h"
#include "prepare/stage.h"

enum { LEAST_MARGIN = 16, DECAY_LENGTHS = 8 };
#define DARKEST 1e-7F /* the transform's rounding */

typedef struct {
    vxc_cpu_fft *forward, *inverse;
} transforms;

static bool has_small_factors(int number) {
    for (int factor = 2; factor <= 5; factor++)
        while (number % factor == 0)
            number /= factor;
    return number == 1;
}

/* The edges are repeated until the filter has died away, or for the view's own size. */
static int padded(const vxc_corrections *corrections, int axis) {
    int size = axis == VXC_ROW ? corrections->rows : corrections->columns;
    double margin = DECAY_LENGTHS * sqrt(corrections->paganin[axis]) / (2 * VXC_PI);
    int length = size == 1 ? 1 : size + 2 * (int)fmax(fmin(ceil(margin), size), LEAST_MARGIN);
    while (!has_small_factors(length))
        length++;
    return length;
}

static size_t image_floats(const vxc_corrections *corrections) {
    return VXC_ROUND_UP(
        (size_t)padded(corrections, VXC_ROW) * (size_t)padded(corrections, VXC_COLUMN), 16);
}

/* The padded image, and then its spectrum. */
static size_t spare_floats(const vxc_corrections *corrections) {
    return 2 * image_floats(corrections) + 2 * (size_t)padded(corrections, VXC_ROW);
}

static int halo(const vxc_corrections *corrections) {
    return corrections->rows;
}

static vxc_status plan(void **state, const vxc_corrections *corrections, vxc_report *report) {
    transforms *both = *state = calloc(1, sizeof *both);
    if (!both)
        return vxc_no_memory(report);
    vxc_fft_shape shape = {
        2, {padded(corrections, VXC_ROW), padded(corrections, VXC_COLUMN)}, 1, .real = true};
    VXC_TRY(vxc_cpu_fft_create(&both->forward, &shape, false, true, report));
    shape.inverse = true;
    return vxc_cpu_fft_create(&both->inverse, &shape, false, true, report);
}

static void release(void *state) {
    transforms *both = state;
    vxc_cpu_fft_destroy(both->forward);
    vxc_cpu_fft_destroy(both->inverse);
    free(both);
}

static void pad(float *image, int height, int width, const float *view, int rows, int columns) {
    for (int y = 0; y < height; y++) {
        float *line = image + (ptrdiff_t)y * width;
        if (y >= rows) {
            memcpy(line, image + (ptrdiff_t)vxc_padded_column(y, rows, height) * width,
                   (size_t)width * sizeof *line);
            continue;
        }
        for (int x = 0; x < columns; x++)
            line[x] = expf(-VXC_MAX(view[(ptrdiff_t)y * columns + x], -40));
        for (int x = columns; x < width; x++)
            line[x] = line[vxc_padded_column(x, columns, width)];
    }
}

VXC_VECTORISED static void apply(const vxc_stage_rows *band, const float *restrict from,
                                 float *restrict to) {
    const vxc_corrections *corrections = band->corrections;
    const transforms *both = band->state;
    int height = padded(corrections, VXC_ROW), width = padded(corrections, VXC_COLUMN);
    int columns = corrections->columns, half = width / 2 + 1;
    float *image = band->spare, *spectrum = image + image_floats(corrections);
    pad(image, height, width, from, corrections->rows, columns);
    vxc_cpu_fft_execute(both->forward, image, spectrum);
    float across = (float)(corrections->paganin[VXC_COLUMN] / width / width);
    float scale = (float)(1.0 / height / width);
    for (int y = 0; y < height; y++) {
        double frequency = (double)VXC_MIN(y, height - y) / height;
        float base = (float)(1 + corrections->paganin[VXC_ROW] * frequency * frequency);
        float(*line)[2] = (float(*)[2])spectrum + (ptrdiff_t)y * half;
        for (int x = 0; x < half; x++) {
            float gain = scale / (base + across * (float)x * (float)x);
            line[x][0] *= gain;
            line[x][1] *= gain;
        }
    }
    vxc_cpu_fft_execute(both->inverse, spectrum, image);
    for (int y = 0; y < band->want.count; y++, to += columns) {
        const float *line = image + (ptrdiff_t)(band->want.first + y) * width;
        for (int x = 0; x < columns; x++)
            to[x] = -vxc_log(VXC_MAX(line[x], DARKEST));
    }
}

const vxc_stage vxc_paganin_stage = {apply, halo, spare_floats, .open = plan, .close = release};
