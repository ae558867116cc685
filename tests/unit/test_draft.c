/* `precision draft` against the float64 reference, in every form that a GPU's layers take. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "harness.h"

/* Of the waves in the views, along rows and along columns, in radians a pixel. */
#define FREQUENCY 0.4

/* A ray is at most a quarter of a pixel out of place, at a tile's side, and so 1 / sqrt(3) of that
 * on average. Where neighbouring views agree those errors cancel, and what is left is the corners
 * of the reference's broken lines, which are 0.6% of a wave. The blur of a second interpolation
 * would add 0.7%, if it were not taken back. */
#define ERROR_FOR_UNLIKE_VIEWS (FREQUENCY * 0.25 / 1.732)
#define ERROR_FOR_LIKE_VIEWS 0.006

static const reference_scan base = {.views = 200,
                                    .rows = 24,
                                    .columns = 24,
                                    .sod = 40,
                                    .sdd = 80,
                                    .pitch = {1, 1},
                                    .center = 11.5,
                                    .center_row = 11.5,
                                    .arc = 360,
                                    .filter = "ram-lak",
                                    .cutoff = 1,
                                    .size = {35, 36, 35},
                                    .voxel = {0.22, 0.22, 0.22},
                                    .mask = true};

static vxc_array waves(const reference_scan *scan, bool alike) {
    vxc_array views = noise_views(scan, 1);
    float *pixel = views.data;
    uint64_t seed = 2;
    for (int view = 0; view < scan->views; view++) {
        double angle = 2 * M_PI * (alike ? (double)view / scan->views : uniform(&seed));
        double phase = 2 * sin(angle), strength = exp(1.5 * cos(angle + 1));
        for (int row = 0; row < scan->rows; row++)
            for (int column = 0; column < scan->columns; column++)
                *pixel++ = (float)(strength * sin(FREQUENCY * (column + row) + phase));
    }
    return views;
}

/* Frees the views, and returns whether they were merged. */
static bool compare(const target *on, const reference_scan *scan, vxc_array views, double limit,
                    const char *settings) {
    vxc_options *options = options_for(scan, on->settings);
    apply(options, settings);
    vxc_array fast = reconstruct(&views, options, NULL);
    apply(options, "precision=draft");
    vxc_array draft = reconstruct(&views, options, NULL);
    double *integrals = widened(&views), *expected = reference_fdk(scan, integrals, true);
    double error = relative_error(draft.data, expected, elements(&draft));
    if (!(error < limit))
        fail_msg("draft is off by %g for %d views with %s", error, scan->views, settings);
    bool merged = memcmp(fast.data, draft.data, elements(&fast) * sizeof(float)) != 0;
    vxc_options_destroy(options);
    free(expected);
    free(integrals);
    free(draft.data);
    free(fast.data);
    free(views.data);
    return merged;
}

static bool conform(const target *on, const reference_scan *scan, bool alike,
                    const char *settings) {
    return compare(on, scan, waves(scan, alike),
                   alike ? ERROR_FOR_LIKE_VIEWS : ERROR_FOR_UNLIKE_VIEWS, settings);
}

static bool is_gpu(const target *on) {
    return !strstr(on->settings, "backend=cpu");
}

static void symmetries(void **state) {
    const target *on = usable_target(state);
    for (int form = 0; form < (is_gpu(on) ? 5 : 1); form++) {
        reference_scan scan = base;
        scan.offset[0] = form & 1 ? 0.4 : 0;
        scan.offset[1] = form & 1 ? -0.3 : 0;
        scan.offset[2] = form & 2 ? 0.37 : 0;
        scan.size[2] = form & 2 ? 18 : 35;
        scan.parallel = form == 3;
        scan.voxel[1] *= form % 3 ? 1 : 0.8;
        if (form == 4) {
            scan.views++;
            scan.tilt = 2;
            scan.center = 12.1;
        }
        assert_true(conform(on, &scan, true, "") == is_gpu(on));
    }
}

static void caps_and_slabs(void **state) {
    const target *on = usable_target(state);
    assert_true(conform(on, &base, false, "slab-slices=12 batch=3") == is_gpu(on));
    assert_true(conform(on, &base, true, "gpu-memory=2M") == is_gpu(on));
    assert_false(conform(on, &base, true, "gpu-memory=400K"));
}

/* A row of the detector that is level with a slice stays in it, whatever the windows' height. */
static void a_thin_plate_stays_sharp(void **state) {
    const target *on = usable_target(state);
    for (int slices = 12; slices < 16; slices++) {
        reference_scan scan = base;
        scan.parallel = slices % 2;
        scan.voxel[2] = scan.parallel ? 1 : 0.5;
        scan.size[2] = slices & ~1;
        scan.sod = 30 * slices;
        scan.sdd = 2 * scan.sod;
        vxc_array views = noise_views(&scan, 1);
        for (size_t i = 0; i < elements(&views); i++)
            ((float *)views.data)[i] =
                i / 24 % 24 == 11 ? sqrtf(fmaxf(100 - powf((float)(i % 24) - 11.5F, 2), 0)) : 0;
        assert_true(compare(on, &scan, views, ERROR_FOR_LIKE_VIEWS, "") == is_gpu(on));
    }
}

static void sparse_views_are_not_merged(void **state) {
    reference_scan scan = base;
    scan.views = 20;
    assert_false(conform(usable_target(state), &scan, false, ""));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(symmetries), cmocka_unit_test(caps_and_slabs),
        cmocka_unit_test(a_thin_plate_stays_sharp), cmocka_unit_test(sparse_views_are_not_merged)};
    return run_on_devices(tests, COUNT(tests));
}
