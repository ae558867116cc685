/* Vo, Atwood and Drakopoulos's way with stripes that vary with the angle. Once each column is
 * sorted over the views, neighbours of one rank have seen nearly the same, so a pixel's fault is
 * found anew at each brightness. */
#include "prepare/stage.h"
#include "prepare/stripes.h"

enum { DIGITS = 256 };

/* A column is broken if its mean fault over the ranks is past this line integral, and this many
 * times that of each neighbour. */
#define BROKEN 0.05F
#define BROKEN_RATIO 4

typedef struct {
    uint32_t key;
    int32_t view;
} entry;

/* Two lists of entries, each rank's view, three lines, and what finding them takes.
 */
static size_t spare_floats(const vxc_corrections *corrections) {
    size_t views = (size_t)corrections->views, columns = (size_t)corrections->columns;
    return 4 * views + views * columns + 3 * columns + vxc_stripes_spare_floats(corrections);
}

/* Integers in the order of the floats. */
static uint32_t key_of(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits >> 31 ? ~bits : bits | 1U << 31;
}

/* A radix sort, which keeps equal values in the order of their views. */
static void sort(entry *list, entry *other, int count) {
    for (int shift = 0; shift < 32; shift += 8) {
        int starts[DIGITS + 1] = {0};
        for (int i = 0; i < count; i++)
            starts[(list[i].key >> shift) % DIGITS + 1]++;
        for (int digit = 1; digit < DIGITS; digit++)
            starts[digit] += starts[digit - 1];
        for (int i = 0; i < count; i++)
            other[starts[(list[i].key >> shift) % DIGITS]++] = list[i];
        entry *sorted = other;
        other = list;
        list = sorted;
    }
}

/* Such a column's readings are out of order too, so its neighbours stand in for it. */
static void replace_broken(float *sinogram, size_t step, size_t views, const float *faults,
                           size_t columns) {
    for (size_t x = 1; x + 1 < columns; x++)
        if (faults[x] > BROKEN && faults[x] > BROKEN_RATIO * fmaxf(faults[x - 1], faults[x + 1]))
            for (size_t at = x; at < views * step; at += step)
                sinogram[at] = 0.5F * (sinogram[at - 1] + sinogram[at + 1]);
}

static void correct(const vxc_corrections *corrections, int row, float *sinogram, size_t step,
                    float *spare) {
    size_t views = (size_t)corrections->views, columns = (size_t)corrections->columns;
    entry *list = (entry *)spare;
    int32_t *order = (int32_t *)(list + 2 * views); /* [column][rank] */
    float *faults = spare + (4 + columns) * views;
    float *stripes = faults + columns, *profile = stripes + columns;
    memset(faults, 0, columns * sizeof *faults);
    /* With the steady stripes gone first, the sample's edges stand out in each rank, and are kept.
     */
    memset(profile, 0, columns * sizeof *profile);
    for (size_t view = 0; view < views; view++)
        for (size_t x = 0; x < columns; x++)
            profile[x] += sinogram[view * step + x] / (float)views;
    vxc_find_stripes(stripes, profile, corrections, row, profile + columns);
    for (size_t view = 0; view < views; view++)
        for (size_t x = 0; x < columns; x++)
            sinogram[view * step + x] -= stripes[x];

    for (size_t x = 0; x < columns; x++) {
        for (size_t view = 0; view < views; view++)
            list[view] = (entry){key_of(sinogram[view * step + x]), (int32_t)view};
        sort(list, list + views, corrections->views);
        for (size_t rank = 0; rank < views; rank++)
            order[x * views + rank] = list[rank].view;
    }
    for (size_t rank = 0; rank < views; rank++) {
        for (size_t x = 0; x < columns; x++)
            profile[x] = sinogram[(size_t)order[x * views + rank] * step + x];
        vxc_find_stripes(stripes, profile, corrections, row, profile + columns);
        for (size_t x = 0; x < columns; x++) {
            sinogram[(size_t)order[x * views + rank] * step + x] = profile[x] - stripes[x];
            faults[x] += fabsf(stripes[x]) / (float)views;
        }
    }
    replace_broken(sinogram, step, views, faults, columns);
}

const vxc_stage vxc_rings_sort_stage = {.spare_floats = spare_floats, .first_pass = correct};
