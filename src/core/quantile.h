#pragma once

#include <stdlib.h>

static inline int vxc_compare_floats(const void *left, const void *right) {
    float a = *(const float *)left, b = *(const float *)right;
    return (a > b) - (a < b);
}

/* Sorts the values, of which there must be some, and returns the one that `share` lie below. */
static inline float vxc_quantile(float *values, size_t count, double share) {
    qsort(values, count, sizeof *values, vxc_compare_floats);
    return values[(size_t)(share * (double)(count - 1) + 0.5)];
}
