/* Vectors of the including file's LANES, where a compiler cannot be trusted to find them. */
#pragma once

#include <stdint.h>

enum { WIDTH = LANES < 4 ? 4 : LANES };

typedef float vector __attribute__((vector_size(4 * WIDTH)));
typedef int32_t integers __attribute__((vector_size(4 * WIDTH)));
typedef uint32_t unsigned_integers __attribute__((vector_size(4 * WIDTH), may_alias));
typedef float loose_vector __attribute__((vector_size(4 * WIDTH), aligned(4), may_alias));
typedef int32_t loose_integers __attribute__((vector_size(4 * WIDTH), aligned(4), may_alias));

/* The vector that starts at this element of an array. */
#define VECTOR(element) (*(loose_vector *)&(element))
#define INTEGERS(element) (*(loose_integers *)&(element))

/* Each lane's own number. */
static inline integers counting(void) {
    static const int32_t numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return INTEGERS(numbers[0]);
}

static inline vector to_floats(integers whole) {
    return __builtin_convertvector(whole, vector);
}

static inline vector where(integers mask, vector x) {
    return (vector)(mask & (integers)x);
}

/* Each gives `b` where `a` is NaN. The including file may name instructions that do so. */
#ifndef larger
static inline vector larger(vector a, vector b) {
    return (vector)(((a > b) & (integers)a) | (~(a > b) & (integers)b));
}

static inline vector smaller(vector a, vector b) {
    return (vector)(((a < b) & (integers)a) | (~(a < b) & (integers)b));
}
#endif

/* NaN becomes `low`. */
static inline vector clamped(vector x, float low, float high) {
    return smaller(larger(x, low - (vector){0}), high - (vector){0});
}
