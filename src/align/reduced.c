#include "align/reduced.h"

#include <stdlib.h>

#include "core/vectorised.h"
#include "operators/integrals.h"

/* In a level's own pixels: the Gaussian that keeps what they cannot hold from folding back into
 * them, and the distance from the outermost rows to the stored detector's edge. Columns may come
 * one nearer, if there is only air beyond. */
#define SIGMA 0.7
#define INSET 1.75

enum { COARSEST = 24 /* pixels across */, FEWEST_ROWS = 8, AMPLE_ROWS = 16 };

static vxc_reduced level_of(const vxc_detector *stored, double factor) {
    double square = factor * stored->pitch[VXC_COLUMN] / stored->pitch[VXC_ROW];
    double tall = stored->rows < FEWEST_ROWS
                      ? stored->rows
                      : fmax(fmin(square, (double)stored->rows / AMPLE_ROWS), 1);
    vxc_reduced level = {*stored, {factor, tall}};
    vxc_detector *own = &level.detector;
    int *counts[] = {&own->columns, &own->rows};
    for (int i = 0; i < 2; i++) {
        int count = VXC_MAX((int)(*counts[i] / level.factor[i] - 2 * (INSET - !i) + 1.001), 1);
        own->center[i] =
            (stored->center[i] - (*counts[i] - 1) / 2.0) / level.factor[i] + (count - 1) / 2.0;
        own->pitch[i] *= level.factor[i];
        *counts[i] = count;
    }
    return level;
}

vxc_pyramid vxc_pyramid_for(const vxc_trajectory *geometry, double width) {
    const vxc_detector *stored = &geometry->detector;
    double field = vxc_at_detector(&geometry->circle, 2 * vxc_fov_radius(geometry));
    double across =
        VXC_CLAMP(field / stored->pitch[VXC_COLUMN], stored->columns, 2.0 * stored->columns);
    width = fmin(width, across);
    vxc_pyramid pyramid = {VXC_CLAMP((int)log2(width / COARSEST) + 1, 1, VXC_MOST_LEVELS)};
    for (int i = 0; i < pyramid.count; i++)
        pyramid.levels[i] = level_of(stored, ldexp(across / width, pyramid.count - 1 - i));
    return pyramid;
}

uint64_t vxc_pyramid_floats(const vxc_pyramid *self, int views) {
    uint64_t floats = 0;
    for (int i = 0; i < self->count; i++)
        floats += (uint64_t)views * vxc_pixels_of(&self->levels[i].detector);
    return floats;
}

void vxc_pyramid_trim(vxc_pyramid *self, int views) {
    for (vxc_reduced *level = self->levels; level < self->levels + self->count; level++) {
        vxc_detector *own = &level->detector;
        size_t columns = (size_t)own->columns;
        if (columns < 3)
            continue;
        for (size_t row = 0; row < (size_t)views * (size_t)own->rows; row++)
            memmove(level->pixels + row * (columns - 2), level->pixels + row * columns + 1,
                    (columns - 2) * sizeof(float));
        own->columns -= 2;
        own->center[VXC_COLUMN]--;
    }
}

void vxc_pyramid_free(vxc_pyramid *self) {
    for (int i = 0; i < self->count; i++)
        free(self->levels[i].pixels);
}

/* For each new line, the weights of `taps` old ones in a row. The edges are repeated. */
typedef struct {
    int taps, *first;
    float *weights;
} kernel;

static bool make_kernel(kernel *self, const vxc_detector *from, const vxc_detector *to, int axis) {
    int old = axis ? from->rows : from->columns, count = axis ? to->rows : to->columns;
    double step = to->pitch[axis] / from->pitch[axis], sigma = SIGMA * step;
    int span = (int)ceil(8 * sigma);
    self->taps = VXC_MIN(span, old);
    self->first = malloc((size_t)count * sizeof *self->first);
    self->weights = calloc((size_t)count * (size_t)self->taps, sizeof *self->weights);
    for (int line = 0; self->first && self->weights && line < count; line++) {
        double at = from->center[axis] + (line - to->center[axis]) * step, sum = 0;
        int start = (int)ceil(at - span / 2.0), first = VXC_CLAMP(start, 0, old - self->taps);
        float *weights = self->weights + (ptrdiff_t)line * self->taps;
        for (int i = start; i < start + span; i++) {
            double weight = exp(-0.5 * pow((i - at) / sigma, 2));
            weights[VXC_CLAMP(i, 0, old - 1) - first] += (float)weight;
            sum += weight;
        }
        for (int i = 0; i < self->taps; i++)
            weights[i] /= (float)sum;
        self->first[line] = first;
    }
    return self->first && self->weights;
}

/* Blends rows, and stores each new one as a column. Twice that reduces an image. */
VXC_VECTORISED static void blend_and_turn(float *restrict to, int rows, const float *restrict from,
                                          int columns, const kernel *with, float *restrict sums) {
    for (ptrdiff_t row = 0; row < rows; row++) {
        memset(sums, 0, (size_t)columns * sizeof *sums);
        for (ptrdiff_t i = 0; i < with->taps; i++) {
            const float *line = from + (with->first[row] + i) * columns;
            float weight = with->weights[row * with->taps + i];
            for (int column = 0; column < columns; column++)
                sums[column] += weight * line[column];
        }
        for (ptrdiff_t column = 0; column < columns; column++)
            to[column * rows + row] = sums[column];
    }
}

typedef struct {
    vxc_pyramid *pyramid;
    const vxc_reader *reader;
    int bin;
    vxc_detector binned;
    kernel kernels[VXC_MOST_LEVELS][2];
} reducing;

static vxc_status reduce_view(void *context, int64_t view, int worker) {
    const reducing *self = context;
    const vxc_reader *reader = self->reader;
    const vxc_detector *binned = &self->binned;
    size_t pixels = vxc_pixels_of(binned);
    if (!worker)
        VXC_TRY(vxc_tick(reader->run, "align-read", view, reader->views->views, reader->report));
    float *image = malloc((2 * pixels + (size_t)(binned->columns + binned->rows)) * sizeof *image);
    if (!image)
        return vxc_no_memory(reader->report);
    float *turned = image + pixels, *sums = turned + pixels;
    vxc_status status = vxc_read_integrals(image, reader->views, reader->levels, self->bin,
                                           (int)view, (vxc_range){0, binned->rows}, reader->report);
    for (int i = 0; status == VXC_OK && i < self->pyramid->count; i++) {
        const vxc_reduced *level = &self->pyramid->levels[i];
        const vxc_detector *own = &level->detector;
        blend_and_turn(turned, own->rows, image, binned->columns, &self->kernels[i][VXC_ROW], sums);
        blend_and_turn(level->pixels + (size_t)view * vxc_pixels_of(own), own->columns, turned,
                       own->rows, &self->kernels[i][VXC_COLUMN], sums);
    }
    free(image);
    return status;
}

vxc_status vxc_pyramid_fill(vxc_pyramid *pyramid, const vxc_trajectory *geometry,
                            const vxc_reader *reader) {
    const double *finest = pyramid->levels[pyramid->count - 1].factor;
    reducing self = {pyramid, reader, VXC_CLAMP((int)(fmin(finest[0], finest[1]) / 2), 1, 64)};
    self.binned = vxc_detector_binned(&geometry->detector, self.bin);
    bool whole = true;
    for (int i = 0; i < pyramid->count; i++) {
        vxc_reduced *level = &pyramid->levels[i];
        level->pixels =
            malloc((size_t)geometry->views * vxc_pixels_of(&level->detector) * sizeof(float));
        for (int axis = 0; axis < 2; axis++)
            whole &= make_kernel(&self.kernels[i][axis], &self.binned, &level->detector, axis) &&
                     level->pixels;
    }
    vxc_status status = whole ? vxc_pool_run(reader->pool, geometry->views, reduce_view, &self)
                              : vxc_no_memory(reader->report);
    for (int i = 0; i < 2 * pyramid->count; i++) {
        free(self.kernels[i / 2][i % 2].first);
        free(self.kernels[i / 2][i % 2].weights);
    }
    return status;
}
