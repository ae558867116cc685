#include "align/spline.h"

#include <string.h>

#include "core/vectorised.h"

typedef float four __attribute__((vector_size(4 * sizeof(float))));

/* The first of the 4 x 4 coefficients about a place, and how far that lies past the second. */
typedef struct {
    ptrdiff_t first;
    float past[2];
} cell;

static inline cell cell_of(const vxc_lookup *lookup, int column, int row) {
    const int sizes[] = {lookup->picture->columns, lookup->picture->rows};
    int whole[2];
    cell self;
    for (int i = 0; i < 2; i++) {
        const double *to = lookup->warp.to[i];
        double at = to[0] + to[2] * row + to[1] * column;
        at = VXC_CLAMP(at, 1, sizes[i] - 2.001);
        whole[i] = (int)at;
        self.past[i] = (float)(at - whole[i]);
    }
    self.first = (ptrdiff_t)(whole[VXC_ROW] - 1) * sizes[VXC_COLUMN] + whole[VXC_COLUMN] - 1;
    return self;
}

static inline four weights_at(float t) {
    return ((((four){-1, 3, -3, 1} * t + (four){3, -6, 3, 0}) * t + (four){-3, 0, 3, 0}) * t +
            (four){1, 4, 1, 0}) *
           (1.0F / 6);
}

static inline four slopes_at(float t) {
    return (((four){-1, 3, -3, 1} * t + (four){2, -4, 2, 0}) * t + (four){-1, 0, 1, 0}) * 0.5F;
}

static inline four blend(const four lines[4], four by) {
    return (lines[0] * by[0] + lines[1] * by[1]) + (lines[2] * by[2] + lines[3] * by[3]);
}

static inline float total(four terms) {
    return (terms[0] + terms[2]) + (terms[1] + terms[3]);
}

VXC_VECTORISED static void read(float *restrict values, float *restrict slopes,
                                const float *picture, const vxc_lookup *lookup) {
    const vxc_detector *view = lookup->view;
    ptrdiff_t stride = lookup->picture->columns, pixels = (ptrdiff_t)view->rows * view->columns;
    for (int row = 0, i = 0; row < view->rows; row++)
        for (int column = 0; column < view->columns; column++, i++) {
            const cell at = cell_of(lookup, column, row);
            four lines[4];
            for (int k = 0; k < 4; k++)
                memcpy(&lines[k], picture + at.first + k * stride, sizeof *lines);
            four across = weights_at(at.past[VXC_COLUMN]);
            four line = blend(lines, weights_at(at.past[VXC_ROW]));
            values[i] = total(line * across);
            if (!slopes)
                continue;
            slopes[i] = total(line * slopes_at(at.past[VXC_COLUMN]));
            slopes[pixels + i] = total(blend(lines, slopes_at(at.past[VXC_ROW])) * across);
        }
}

void vxc_spline_read(float *values, float *slopes, const float *picture, const vxc_lookup *lookup) {
    read(values, slopes, picture, lookup);
}

/* It goes down the columns, so that each store is over before its pixels are loaded again. */
VXC_VECTORISED static void spread(float *restrict picture, const float *values,
                                  const vxc_lookup *lookup) {
    const vxc_detector *view = lookup->view;
    ptrdiff_t stride = lookup->picture->columns;
    for (int column = 0; column < view->columns; column++)
        for (int row = 0; row < view->rows; row++) {
            const cell at = cell_of(lookup, column, row);
            four line = weights_at(at.past[VXC_COLUMN]) * values[row * view->columns + column];
            four down = weights_at(at.past[VXC_ROW]), sums;
            for (int k = 0; k < 4; k++) {
                memcpy(&sums, picture + at.first + k * stride, sizeof sums);
                sums += line * down[k];
                memcpy(picture + at.first + k * stride, &sums, sizeof sums);
            }
        }
}

void vxc_spline_spread(float *picture, const float *values, const vxc_lookup *lookup) {
    const vxc_detector *own = lookup->picture;
    memset(picture, 0, (size_t)own->rows * (size_t)own->columns * sizeof *picture);
    spread(picture, values, lookup);
}
