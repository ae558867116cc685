/* Data that are hard for the CPU's 16-bit words, against the float64 reference. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "harness.h"

/* More than a target's `fast_error`, which is for white noise. */
#define WORDS_ERROR 5e-3

static const reference_scan base = {.views = 24,
                                    .rows = 36,
                                    .columns = 40,
                                    .sod = 47,
                                    .sdd = 94,
                                    .pitch = {1, 1},
                                    .center = 19.5,
                                    .center_row = 17.5,
                                    .arc = 360,
                                    .filter = "ram-lak",
                                    .cutoff = 1,
                                    .size = {40, 40, 36},
                                    .voxel = {0.5, 0.5, 0.5},
                                    .mask = true};

static const target *cpu_target(void **state) {
    const target *on = usable_target(state);
    if (!strstr(on->settings, "cpu"))
        skip();
    return on;
}

/* A cone's views are taken singly here, and those of a parallel beam as one sector. */
static reference_scan scan_for(bool parallel) {
    reference_scan scan = base;
    scan.parallel = parallel;
    scan.pitch[0] = scan.pitch[1] = parallel ? 0.5 : 1;
    return scan;
}

/* Of `fast`, over that many of the lowest slices. Frees the views. */
static double error_of(const target *on, const reference_scan *scan, vxc_array views, int slices) {
    double *integrals = widened(&views), *expected = reference_fdk(scan, integrals, true);
    vxc_options *options = options_for(scan, on->settings);
    vxc_array volume = reconstruct(&views, options, NULL);
    double error =
        relative_error(volume.data, expected, (size_t)slices * scan->size[0] * scan->size[1]);
    vxc_options_destroy(options);
    free(volume.data);
    free(expected);
    free(integrals);
    free(views.data);
    return error;
}

/* Words on the CPU take their unit from the brightest cell. A bead at the top must not spoil the
 * slices below it, whether words can hold it or not; nor must a view of zeros, or a faint one. */
static void bright_bead(void **state) {
    const target *on = cpu_target(state);
    const float beads[] = {30, 85, 150, 3e3F, 1e8F};
    for (int i = 0; i < 4 * COUNT(beads); i++) {
        reference_scan scan = scan_for(i / 2 % 2);
        scan.views = 12;
        scan.rows = 96;
        scan.center_row = 47.5;
        scan.voxel[0] = scan.voxel[1] = 1;
        memcpy(scan.size, (int[]){16, 16, 96}, sizeof scan.size);
        vxc_array views = noise_views(&scan, 6);
        float(*pixels)[96][40] = views.data;
        for (int view = 0; view < scan.views; view++) {
            float gain = view == 3 ? 0 : view == 4 ? 1e-6F : 1;
            for (int at = 0; at < 96 * 40; at++) {
                float *pixel = &pixels[view][at / 40][at % 40], x = (float)(at % 40) - 19.5F;
                *pixel = gain * (i % 2 ? *pixel : sqrtf(fmaxf(324 - x * x, 0)));
            }
            pixels[view][1][12 + view] += view % 3 ? gain * beads[i / 4] : 0;
        }
        double error = error_of(on, &scan, views, scan.size[2] / 2);
        if (!(error < WORDS_ERROR))
            fail_msg("the lower half is off by %g beside a bead of %g", error, beads[i / 4]);
    }
}

/* Every view of a pipe on the axis is the same, so words must not all be rounded the same way. */
static void faint_filling(void **state) {
    const target *on = cpu_target(state);
    const double fillings[] = {0.003, 0.004, 0.005}; /* of the wall's density */
    for (int i = 0; i < 2 * COUNT(fillings); i++) {
        reference_scan scan = scan_for(i % 2);
        scan.views = 120;
        scan.rows = 16;
        scan.center_row = 7.5;
        scan.columns = 128;
        scan.center = 63.5;
        scan.sod = 1000;
        scan.sdd = 2000;
        memcpy(scan.size, (int[]){12, 12, 14}, sizeof scan.size);
        vxc_array views = noise_views(&scan, 7);
        for (size_t at = 0; at < elements(&views); at++) {
            double x = (double)(at % 128) - scan.center;
            ((float *)views.data)[at] =
                (float)(sqrt(fmax(3600 - x * x, 0)) -
                        (1 - fillings[i / 2]) * sqrt(fmax(2500 - x * x, 0)));
        }
        double error = error_of(on, &scan, views, scan.size[2]);
        if (!(error < WORDS_ERROR))
            fail_msg("a filling of %g is off by %g", fillings[i / 2], error);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(bright_bead),
                                       cmocka_unit_test(faint_filling)};
    return run_on_targets(tests, COUNT(tests));
}
