/* The reference batch normalisation: the mean first, and then the variance about it. */
#include "ops/reference.h"

#include <math.h>

#include "ops/reference_lines.h"

enum { GROUP = 64 }; /* positions that are taken together, so that rows are read in order */

typedef struct {
    double *data;
    int64_t count, positions;
    double epsilon;
} batch;

static void normalise_group(void *context, int64_t group, int worker) {
    const batch *b = context;
    double *x = b->data + group * GROUP, sums[GROUP] = {0}, squares[GROUP] = {0};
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
        for (int i = 0; i < width; i++)
            if (squares[i] != 0)
                x[n * b->positions + i] /= sqrt(squares[i] / (double)b->count + b->epsilon);
}

vxc_status vxc_reference_batchnorm(const vxc_reference *with, double *data, int64_t count,
                                   int64_t positions, double epsilon) {
    return vxc_each_line(with, VXC_DIVIDE_UP(positions, GROUP), 8 * count * GROUP, normalise_group,
                         &(batch){data, count, positions, epsilon});
}
