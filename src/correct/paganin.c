/* Single-distance phase retrieval (Paganin et al., J. Microsc. 206, 33, 2002): a low-pass filter on
 * the transmission, 1 / (1 + sum of parameters[axis] * (cycles a pixel)^2). Its tails are long, so
 * every row is made from the whole view. */
#include <stdlib.h>

#include "correct/on_device.h"
#include "device/cpu/fft.h"

enum { LEAST_MARGIN = 16, DECAY_LENGTHS = 8 };
enum { BUNDLE = 8 }; /* columns of the spectrum that are filtered together: a line of the cache */
enum { AHEAD = 16 }; /* rows of it that are fetched before they are needed */
enum { RATIO, ENERGY, DISTANCE }; /* the options */
#define KEV_MM 1.239841984e-6     /* a photon's energy times its wavelength */

typedef float complex_float[2];

/* Of one row, and of a bundle of columns. FFTW's own plans for whole images take far longer. */
typedef struct {
    vxc_cpu_fft *forward[2], *inverse[2]; /* by the axis that is transformed */
} transforms;

/* The spare floats hold each row's spectrum, two bundles, and a row. */
typedef struct {
    int height, width;             /* with the padding */
    ptrdiff_t stride;              /* of the rows' spectra */
    size_t spectra, bundle, total; /* in floats */
} layout;

/* FFTW takes up to four times as long for lengths with more odd factors. */
static bool is_quick(int length) {
    while (length % 2 == 0)
        length /= 2;
    return length <= 5;
}

/* The edges are repeated until the filter has died away, or for the view's own size. */
static int padded(const vxc_stage *stage, int axis) {
    int size = axis == VXC_ROW ? stage->rows : stage->columns;
    double margin = DECAY_LENGTHS * sqrt(stage->parameters[axis]) / (2 * VXC_PI);
    int length = size == 1 ? 1 : size + 2 * (int)fmax(fmin(ceil(margin), size), LEAST_MARGIN);
    while (!is_quick(length))
        length++;
    return length;
}

static layout lay_out(const vxc_stage *stage) {
    layout parts = {padded(stage, VXC_ROW), padded(stage, VXC_COLUMN)};
    parts.stride = (ptrdiff_t)(VXC_DIVIDE_UP(parts.width / 2 + 1, BUNDLE) | 1) * BUNDLE;
    parts.spectra = 2 * (size_t)parts.stride * (size_t)stage->rows;
    parts.bundle = (size_t)parts.height * 2 * BUNDLE;
    parts.total = parts.spectra + 2 * parts.bundle + (size_t)parts.width;
    return parts;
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
    stage->needs.spare_floats = lay_out(stage).total;
    return VXC_OK;
}

static vxc_status plan(void **state, const vxc_stage *stage, vxc_report *report) {
    transforms *both = *state = calloc(1, sizeof *both);
    if (!both)
        return vxc_no_memory(report);
    for (int axis = 0; axis < 2; axis++) {
        bool along = axis == VXC_COLUMN;
        vxc_fft_shape shape = {1, {padded(stage, axis)}, along ? 1 : BUNDLE, .real = along};
        VXC_TRY(vxc_cpu_fft_create(&both->forward[axis], &shape, false, true, report));
        shape.inverse = true;
        VXC_TRY(vxc_cpu_fft_create(&both->inverse[axis], &shape, false, true, report));
    }
    return VXC_OK;
}

static void release(void *state) {
    transforms *both = state;
    for (int axis = 0; axis < 2; axis++) {
        vxc_cpu_fft_destroy(both->forward[axis]);
        vxc_cpu_fft_destroy(both->inverse[axis]);
    }
    free(both);
}

/* For x from -87 to 87, without a call, so that loops over it become vector code. Whole powers of 2
 * go into the exponent, and a series gives the rest. */
VXC_PIXEL_FUNCTION float exponential(float x) {
    int32_t exponent = (int32_t)(x * 1.44269504F + 127.5F);
    float twos = (float)(exponent - 127), power;
    float t = x - twos * 0.693359375F + twos * 2.12194440e-4F; /* ln 2 in two parts */
    float tail = 1.F / 24 + t * (1.F / 120 + t * (1.F / 720 + t * (1.F / 5040)));
    exponent <<= 23;
    memcpy(&power, &exponent, sizeof power);
    return power * (1 + t * (1 + t * (1.F / 2 + t * (1.F / 6 + t * tail))));
}

VXC_VECTORISED static void transmit(float *restrict line, int width, const float *integrals,
                                    int columns) {
    for (int x = 0; x < columns; x++)
        line[x] = exponential(-VXC_CLAMP(integrals[x], -40, 80));
    float first = line[0], last = line[columns - 1];
    for (int x = columns; x < width; x++)
        line[x] = vxc_padded_column(x, columns, width) ? last : first;
}

VXC_VECTORISED static void damp(complex_float *column, int height, float base, float rise,
                                float scale) {
    for (int y = 0; y < height; y++) {
        float cycles = (float)VXC_MIN(y, height - y);
        float gain = scale / (base + rise * cycles * cycles);
        column[y][0] *= gain;
        column[y][1] *= gain;
    }
}

/* Takes a bundle of columns out of the rows' spectra, and puts the wanted rows back filtered. */
static void filter_bundle(const vxc_stage_rows *band, const layout *parts, int first) {
    const vxc_stage *stage = band->stage;
    const transforms *both = band->state;
    int height = parts->height;
    complex_float *spectra = (complex_float *)band->spare + first;
    complex_float *columns = (complex_float *)(band->spare + parts->spectra);
    complex_float *waves = columns + parts->bundle / 2;
    for (int y = 0; y < height; y++) {
        ptrdiff_t row = y < stage->rows ? y : vxc_padded_column(y, stage->rows, height);
        __builtin_prefetch(spectra + VXC_MIN(y + AHEAD, stage->rows - 1) * parts->stride);
        for (ptrdiff_t i = 0; i < BUNDLE; i++)
            memcpy(columns[i * height + y], spectra[row * parts->stride + i], sizeof *columns);
    }
    vxc_cpu_fft_execute(both->forward[VXC_ROW], columns, waves);
    for (int i = 0; i < BUNDLE; i++) {
        double frequency = (double)(first + i) / parts->width;
        damp(waves + (ptrdiff_t)i * height, height,
             (float)(1 + stage->parameters[VXC_COLUMN] * frequency * frequency),
             (float)(stage->parameters[VXC_ROW] / height / height),
             (float)(1.0 / height / parts->width));
    }
    vxc_cpu_fft_execute(both->inverse[VXC_ROW], waves, columns);
    for (ptrdiff_t y = band->want.first; y < band->want.first + band->want.count; y++)
        for (ptrdiff_t i = 0; i < BUNDLE; i++)
            memcpy(spectra[y * parts->stride + i], columns[i * height + y], sizeof *columns);
}

VXC_VECTORISED static void apply(const vxc_stage_rows *band, const float *restrict from,
                                 float *restrict to) {
    const transforms *both = band->state;
    const layout parts = lay_out(band->stage);
    int columns = band->stage->columns, half = parts.width / 2 + 1;
    complex_float *spectra = (complex_float *)band->spare;
    float *line = band->spare + parts.spectra + 2 * parts.bundle;
    for (ptrdiff_t y = 0; y < band->stage->rows; y++) {
        complex_float *spectrum = spectra + y * parts.stride;
        transmit(line, parts.width, from + y * columns, columns);
        vxc_cpu_fft_execute(both->forward[VXC_COLUMN], line, spectrum);
        memset(spectrum + half, 0, (size_t)(parts.stride - half) * sizeof *spectrum);
    }
    for (int first = 0; first < half; first += BUNDLE)
        filter_bundle(band, &parts, first);
    for (ptrdiff_t y = 0; y < band->want.count; y++, to += columns) {
        vxc_cpu_fft_execute(both->inverse[VXC_COLUMN],
                            spectra + (band->want.first + y) * parts.stride, line);
        for (int x = 0; x < columns; x++)
            to[x] = -vxc_log(VXC_MAX(line[x], VXC_DARKEST));
    }
}

/* Of a padded view, or of its spectrum, which is a little larger. */
static size_t padded_floats(const vxc_stage *stage) {
    return (size_t)padded(stage, VXC_ROW) * (size_t)(padded(stage, VXC_COLUMN) + 2);
}

/* Views, their spectra, and the transforms' work area. */
static size_t device_floats(const vxc_stage *stage, int views) {
    return 3 * VXC_ROUND_UP((size_t)views * padded_floats(stage), VXC_TEXTURE_ALIGNMENT);
}

static void record(const vxc_stage_batch *batch) {
    const vxc_stage *stage = batch->stage;
    const int height = padded(stage, VXC_ROW), width = padded(stage, VXC_COLUMN);
    const size_t third = device_floats(stage, batch->most_views) / 3;
    float *views = batch->spare, *spectra = views + third;
    const vxc_fft_shape plane = {2, {height, width}, batch->most_views, .real = true};
    vxc_fft_shape shape =
        height > 1 ? plane : (vxc_fft_shape){1, {width}, plane.batch, .real = true};
    const vxc_extent work = {spectra + third, third * sizeof(float)};

    vxc_view_band band = batch->band;
    band.to = views;
    band.to_step = (int64_t)height * width;
    band.want = (vxc_range){0, height};
    band.width = width;
    vxc_launch_band(batch, "transmit", &band);
    vxc_launch_transform(batch, &shape, spectra, views, work);
    band.to = spectra;
    band.width = width / 2 + 1;
    band.to_step = 2 * (int64_t)height * band.width;
    vxc_launch_band(batch, "damp_waves", &band);
    shape.inverse = true;
    vxc_launch_transform(batch, &shape, views, spectra, work);
    band = batch->band;
    band.from = views;
    band.from_step = (int64_t)height * width;
    band.pitch = width;
    vxc_launch_band(batch, "take_logarithm", &band);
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
    .record = record,
    .device_floats = device_floats,
};
