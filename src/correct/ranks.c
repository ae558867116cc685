/* A bundle of columns is sorted at once, by a network, whose steps are the same for all of them. */
#include "correct/ranks.h"

#include <string.h>

#include "core/vectorised.h"
#include "os/common.h"

enum {
    BUNDLE = 16,
    VIEW_BITS = 29,
    AHEAD = 16 /* lines that are fetched before they are needed */
};

/* A value and its view are the bits of one positive double, which sorts by the first and then by
 * the second. Unlike integers of that size, doubles have a minimum in every instruction set. */
static inline double entry_of(float value, size_t view) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    bits ^= -(bits >> 31) | 1U << 31;
    uint64_t joined = (1ULL << 32 | bits) << VIEW_BITS | view;
    double entry;
    memcpy(&entry, &joined, sizeof entry);
    return entry;
}

static inline float value_of(double entry, uint32_t *view) {
    uint64_t joined;
    memcpy(&joined, &entry, sizeof joined);
    *view = (uint32_t)joined % (1U << VIEW_BITS);
    uint32_t bits = (uint32_t)(joined >> VIEW_BITS);
    bits ^= ((bits >> 31) - 1) | 1U << 31;
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

size_t vxc_ranks_spare_floats(size_t views, size_t columns) {
    return views * (2 * BUNDLE + VXC_ROUND_UP(columns, BUNDLE));
}

/* The view of each rank, as [rank][column of the bundle]. */
static uint32_t *order_of(const vxc_ranks *self, size_t first) {
    return (uint32_t *)self->spare + self->views * (2 * BUNDLE + first);
}

static inline void order(double *restrict low, double *restrict high) {
#pragma GCC unroll 1
    for (int i = 0; i < BUNDLE; i++) {
        double a = low[i], b = high[i];
        low[i] = a < b ? a : b;
        high[i] = a > b ? a : b;
    }
}

/* Batcher's merge exchange, with the letters of Knuth's algorithm 5.2.2 M. */
VXC_VECTORISED static void sort_bundle(double (*lines)[BUNDLE], size_t count) {
    size_t top = 1;
    while (2 * top < count)
        top *= 2;
    for (size_t p = top; p; p /= 2)
        for (size_t q = 2 * top, r = 0, d = p; q > p; q /= 2, r = p, d = q - p)
            for (size_t i = r; i + d < count; i = ((i + 1) & p) == r ? i + 1 : i + 1 + p)
                order(lines[i], lines[i + d]);
}

/* Lines are too far apart for the processor to foresee. */
static inline float *line_at(const vxc_ranks *self, size_t index, size_t first) {
    __builtin_prefetch(self->values + VXC_MIN(index + AHEAD, self->views - 1) * self->step + first);
    return self->values + index * self->step + first;
}

/* A whole bundle is copied without a call. */
static inline void copy(float *to, const float *from, size_t count) {
    if (count == BUNDLE)
        memcpy(to, from, BUNDLE * sizeof *to);
    else
        memcpy(to, from, count * sizeof *to);
}

VXC_VECTORISED static void rank_bundle(const vxc_ranks *self, size_t first, const float *offsets) {
    double(*entries)[BUNDLE] = (double(*)[BUNDLE])self->spare;
    size_t count = VXC_MIN(self->columns - first, BUNDLE);
    float line[BUNDLE] = {0}, less[BUNDLE] = {0};
    copy(less, offsets + first, count);
    for (size_t view = 0; view < self->views; view++) {
        copy(line, line_at(self, view, first), count);
#pragma GCC unroll 1
        for (int i = 0; i < BUNDLE; i++)
            entries[view][i] = entry_of(line[i] - less[i], view);
    }
    sort_bundle(entries, self->views);
    for (size_t rank = 0; rank < self->views; rank++) {
        uint32_t views[BUNDLE];
#pragma GCC unroll 1
        for (int i = 0; i < BUNDLE; i++)
            line[i] = value_of(entries[rank][i], &views[i]);
        memcpy(order_of(self, first) + rank * BUNDLE, views, sizeof views);
        copy(line_at(self, rank, first), line, count);
    }
}

void vxc_ranks_sort(const vxc_ranks *ranks, const float *offsets) {
    for (size_t first = 0; first < ranks->columns; first += BUNDLE)
        rank_bundle(ranks, first, offsets);
}

void vxc_ranks_restore(const vxc_ranks *ranks) {
    float(*lines)[BUNDLE] = (float(*)[BUNDLE])ranks->spare;
    for (size_t first = 0; first < ranks->columns; first += BUNDLE) {
        size_t count = VXC_MIN(ranks->columns - first, BUNDLE);
        const uint32_t *views = order_of(ranks, first);
        for (size_t rank = 0; rank < ranks->views; rank++, views += BUNDLE) {
            const float *line = line_at(ranks, rank, first);
            for (size_t i = 0; i < count; i++)
                lines[views[i]][i] = line[i];
        }
        for (size_t view = 0; view < ranks->views; view++)
            copy(line_at(ranks, view, first), lines[view], count);
    }
}
