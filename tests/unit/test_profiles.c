/* The networks that sort columns and take medians, against the C library's sort. */
#include <math.h>
#include <stdlib.h>

#include "core/quantile.h"
#include "correct/profile.h"
#include "correct/ranks.h"
#include "harness.h"

/* Few values, so that many are equal. */
static float *coarse_noise(size_t count, uint64_t *seed) {
    float *values = allocate(count, sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = (float)floor(40 * uniform(seed)) / 8 - 2;
    return values;
}

/* A mark on each rank shows which view it goes back to. */
static void check_ranks(size_t views, size_t columns, uint64_t *seed) {
    size_t step = columns + 3;
    float *values = coarse_noise(views * step, seed), *offsets = coarse_noise(columns, seed);
    float *before = allocate(views * step, sizeof *before);
    for (size_t i = 0; i < views * step; i++)
        before[i] = values[i];
    const vxc_ranks ranks = {values, step, views, columns,
                             allocate(vxc_ranks_spare_floats(views, columns), sizeof(float))};
    vxc_ranks_sort(&ranks, offsets);
    for (size_t rank = 0; rank < views; rank++)
        for (size_t x = 0; x < columns; x++)
            values[rank * step + x] += 16 * (float)rank;
    vxc_ranks_restore(&ranks);
    for (size_t i = 0; i < views * step; i++) {
        size_t x = i % step, rank = 0;
        for (size_t other = x; other < views * step; other += step)
            rank += before[other] < before[i] || (before[other] == before[i] && other < i);
        assert_true(values[i] == before[i] + (x < columns ? 16 * (float)rank - offsets[x] : 0));
    }
    free(values);
    free(offsets);
    free(before);
    free(ranks.spare);
}

static void ranks_are_stable_and_go_back(void **state) {
    uint64_t seed = 1;
    for (size_t views = 1; views <= 70; views++)
        check_ranks(views, 1 + views % 35, &seed);
    check_ranks(721, 17, &seed);
}

/* Leaves what a box of five medians lacks. Columns near the ends come out wrong. */
static void take_detail(float *line, int count, int half) {
    float *medians = allocate((size_t)count, sizeof *medians), window[64];
    for (int x = half; x < count - half; x++) {
        for (int k = 0; k <= 2 * half; k++)
            window[k] = line[x - half + k];
        medians[x] = vxc_quantile(window, 2 * (size_t)half + 1, 0.5);
    }
    for (int x = 2; x < count - 2; x++)
        line[x] -=
            (medians[x - 2] + medians[x - 1] + medians[x] + medians[x + 1] + medians[x + 2]) / 5;
    free(medians);
}

static void detail_is_what_medians_leave(void **state) {
    uint64_t seed = 2;
    for (int half = 1; half <= 12; half++) {
        int count = 470 + 7 * half, end = 2 * half + 4;
        float *line = coarse_noise((size_t)count, &seed);
        float *detail = allocate((size_t)count, sizeof *detail);
        float *spare = allocate(vxc_detail_spare_floats(count, half), sizeof *spare);
        vxc_profile_detail(detail, line, count, half, spare);
        take_detail(line, count, half);
        take_detail(line, count, half);
        for (int x = end; x < count - end; x++)
            assert_true(fabsf(detail[x] - line[x]) < 1e-5F);
        free(line);
        free(detail);
        free(spare);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ranks_are_stable_and_go_back),
        cmocka_unit_test(detail_is_what_medians_leave),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
