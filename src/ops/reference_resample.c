/* The reference resampling. */
#include "ops/reference.h"

#include <math.h>

#include "ops/reference_lines.h"

enum { WRAP, CLAMP, MIRROR, BORDER };

typedef struct {
    const double *from, *matrix;
    double *to;
    const int *from_size, *to_size;
    int colours, address;
    bool linear;
} mapping;

/* The pixel that stands at a whole place, or -1 for none. */
static int64_t pixel_at(double place, double size, int address) {
    if (place >= 0 && place < size)
        return (int64_t)place;
    if (address == BORDER)
        return -1;
    if (address == CLAMP)
        return place < 0 ? 0 : (int64_t)size - 1;
    double copy = floor(place / size), within = place - copy * size;
    return (int64_t)(address == MIRROR && fmod(copy, 2) != 0 ? size - 1 - within : within);
}

static void map_pixel(const mapping *m, double x, double y, double *to) {
    double left = floor(m->linear ? x : x + 0.5), top = floor(m->linear ? y : y + 0.5);
    double across = m->linear ? x - left : 0, down = m->linear ? y - top : 0;
    for (int c = 0; c < m->colours; c++)
        to[c] = 0;
    for (int j = 0; j < 2; j++)
        for (int i = 0; i < 2; i++) {
            double weight = (i ? across : 1 - across) * (j ? down : 1 - down);
            int64_t column = pixel_at(left + i, m->from_size[0], m->address);
            int64_t row = pixel_at(top + j, m->from_size[1], m->address);
            if (weight == 0 || column < 0 || row < 0)
                continue;
            for (int c = 0; c < m->colours; c++)
                to[c] += weight * m->from[(row * m->from_size[0] + column) * m->colours + c];
        }
}

static void map_row(void *context, int64_t row, int worker) {
    const mapping *m = context;
    const double *a = m->matrix, y = (double)row;
    for (int x = 0; x < m->to_size[0]; x++)
        map_pixel(m, a[0] * x + a[1] * y + a[2], a[3] * x + a[4] * y + a[5],
                  m->to + (row * m->to_size[0] + x) * m->colours);
}

vxc_status vxc_reference_resample(const vxc_reference *with, const double *from,
                                  const int from_size[2], double *to, const int to_size[2],
                                  int colours, const double matrix[6], bool linear, int address) {
    mapping m = {from, matrix, to, from_size, to_size, colours, address, linear};
    return vxc_each_line(with, to_size[1], (int64_t)to_size[0] * colours * 32, map_row, &m);
}
