/* Single-distance phase retrieval (Paganin et al., J. Microsc. 206, 33, 2002): a low-pass filter on
 * the transmission, 1 / (1 + sum of parameters[axis] * (cycles a pixel)^2). Its tails are long, so
 * every row is made from the whole view. */
#include <stdlib.h>

#include "correct/stage.h"
#include "device/cpu/fft.h"

enum { LEAST_MARGIN = 16, DECAY_LENGTHS = 8 };
enum { RATIO, ENERGY, DISTANCE }; /* the options */
#define KEV_MM 1.239841984e-6     /* a photon's energy times its wavelength */
#define DARKEST 1e-7F             /* the transform's rounding */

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
static int padded(const vxc_stage *stage, int axis) {
    int size = axis == VXC_ROW ? stage->rows : stage->columns;
    double margin = DECAY_LENGTHS * sqrt(stage->parameters[axis]) / (2 * VXC_PI);
    int length = size == 1 ? 1 : size + 2 * (int)fmax(fmin(ceil(margin), size), LEAST_MARGIN);
    while (!has_small_factors(length))
        length++;
    return length;
}

static size_t image_floats(const vxc_stage *stage) {
    return VXC_ROUND_UP((size_t)padded(stage, VXC_ROW) * (size_t)padded(stage, VXC_COLUMN), 16);
}

/* A cone beam acts as a parallel one whose distance and pixels are less by the magnification. */
static vxc_status configure(vxc_stage *stage, vxc_option_value *options, const vxc_stage_scan *scan,
                            vxc_report *report) {
    if (!stage->on)
        return VXC_OK;
    const vxc_circle *circle = &scan->geometry->circle;
    if (!options[DISTANCE].stated && circle->sdd > circle->sod)
        options[DISTANCE] =
            (vxc_option_value){.numbers = {circle->sdd - circle->sod}, .derived = true};
    double energy = options[ENERGY].numbers[0], distance = options[DISTANCE].numbers[0];
    const char *missing = !energy ? "`energy`, in keV"
                          : !distance
                              ? "`propagation-distance`, in mm from the sample to the detector"
                          : scan->in_pixels ? "`pixel-size`"
                                            : NULL;
    if (missing)
        return vxc_refuse(report, "paganin%s needs %s", options[RATIO].where, missing);
    double shrink = vxc_at_axis(circle, 1);
    double area = VXC_PI * KEV_MM / energy * distance * shrink * options[RATIO].numbers[0];
    for (int axis = 0; axis < 2; axis++)
        stage->parameters[axis] =
            fmin(area / pow(scan->geometry->detector.pitch[axis] * shrink, 2), 1e30);
    stage->needs.halo = stage->rows;
    /* The padded image, and then its spectrum. */
    stage->needs.spare_floats = 2 * image_floats(stage) + 2 * (size_t)padded(stage, VXC_ROW);
    return VXC_OK;
}

static vxc_status plan(void **state, const vxc_stage *stage, vxc_report *report) {
    transforms *both = *state = calloc(1, sizeof *both);
    if (!both)
        return vxc_no_memory(report);
    vxc_fft_shape shape = {2, {padded(stage, VXC_ROW), padded(stage, VXC_COLUMN)}, 1, .real = true};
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
    const vxc_stage *stage = band->stage;
    const transforms *both = band->state;
    int height = padded(stage, VXC_ROW), width = padded(stage, VXC_COLUMN);
    int columns = stage->columns, half = width / 2 + 1;
    float *image = band->spare, *spectrum = image + image_floats(stage);
    pad(image, height, width, from, stage->rows, columns);
    vxc_cpu_fft_execute(both->forward, image, spectrum);
    float across = (float)(stage->parameters[VXC_COLUMN] / width / width);
    float scale = (float)(1.0 / height / width);
    for (int y = 0; y < height; y++) {
        double frequency = (double)VXC_MIN(y, height - y) / height;
        float base = (float)(1 + stage->parameters[VXC_ROW] * frequency * frequency);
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

const vxc_stage_kind vxc_paganin_stage = {
    .options =
        {[RATIO] =
             {VXC_STAGE_OPTION(
                  "paganin", "DELTA/BETA", "0",
                  "Single-distance phase retrieval, for a material with this ratio; needs energy"),
              VXC_NUMBERS(1, 0, 1e7)},
         [ENERGY] = {VXC_STAGE_OPTION("energy", "KEV", NULL, "The photons' energy, for paganin"),
                     VXC_NUMBERS(1, 1e-3, 1e4)},
         [DISTANCE] = {VXC_STAGE_OPTION("propagation-distance", "MM", "sdd - sod",
                                        "From the sample to the detector, for paganin"),
                       VXC_LENGTHS(1, 1e-9)}},
    .configure = configure,
    .open = plan,
    .close = release,
    .apply = apply,
};
