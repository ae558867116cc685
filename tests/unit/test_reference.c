/* The float64 reference against an analytic phantom, so that a wrong weight cannot hide in both it
 * and the library. The phantom is a rod along z with a Gaussian profile. FDK is exact for that in
 * every slice, and what is left is the blur of linear interpolation. */
#include <stdio.h>
#include <stdlib.h>

#include "harness.h"
#include "misalignment.h"
#include "vec3.h"

#define SIGMA 2.5
#define BLUR 3e-3
static const vec3 ROD = {.x = 3, .y = -2};

/* The fan is 50 degrees wide, so that a wrong cosine shows. */
static const reference_scan base = {.views = 90,
                                    .rows = 40,
                                    .columns = 128,
                                    .sod = 35,
                                    .sdd = 70,
                                    .pitch = {0.5, 1.5},
                                    .center = 64.2,
                                    .center_row = 19.2,
                                    .start = 10,
                                    .arc = 360,
                                    .filter = "ram-lak",
                                    .cutoff = 1,
                                    .size = {16, 16, 3},
                                    .voxel = {1, 1, 4},
                                    .offset = {1, -1, 0}};

static double profile(double distance) {
    return exp(-distance * distance / (2 * SIGMA * SIGMA));
}

static double *line_integrals(const reference_scan *scan) {
    double *integrals = allocate((size_t)scan->views * scan->rows * scan->columns, sizeof(double));
    for (int view = 0, i = 0; view < scan->views; view++) {
        reference_pose pose = reference_pose_of(scan, view);
        for (int row = 0; row < scan->rows; row++)
            for (int column = 0; column < scan->columns; column++, i++) {
                vec3 pixel = reference_pixel(scan, &pose, row, column);
                vec3 ray = unit(scan->parallel ? pose.source : minus(pixel, pose.source));
                double miss = cross(minus(pixel, ROD), unit(from_above(ray))).z;
                integrals[i] = SIGMA * sqrt(2 * M_PI) * profile(miss) / norm(from_above(ray));
            }
    }
    return integrals;
}

/* `limit` is for the worst voxel, as a fraction of the rod's peak. */
static void check(const reference_scan *scan, bool rectify, double limit) {
    double *integrals = line_integrals(scan), *volume = reference_fdk(scan, integrals, rectify);
    for (int i = 0; i < 16 * 16 * 3; i++) {
        int column = i % 16, row = i / 16 % 16;
        vec3 voxel = {.x = column - 7.5 + scan->offset[0], .y = row - 7.5 + scan->offset[1]};
        double error = fabs(volume[i] - profile(norm(minus(voxel, ROD))));
        if (!(error < limit))
            fail_msg("voxel %d is off by %g", i, error);
    }
    free(volume);
    free(integrals);
}

static void full_and_short_scans(void **state) {
    const double arcs[] = {360, 240, -280};
    for (int i = 0; i < COUNT(arcs); i++) {
        reference_scan scan = base;
        scan.arc = arcs[i];
        check(&scan, false, BLUR);
    }
}

static void offset_detectors(void **state) {
    for (int side = 0; side < 2; side++) {
        reference_scan scan = base;
        scan.columns = 88;
        scan.center = side ? 64.2 : 23.4;
        scan.tilt = side ? -3 : 0;
        check(&scan, side, BLUR);
    }
}

static void a_tilted_detector_turned_upright(void **state) {
    reference_scan scan = base;
    scan.tilt = 8;
    check(&scan, true, BLUR);
}

static void shifted_and_leaning_axes(void **state) {
    for (int i = 0; i < 4; i++) {
        reference_scan scan = base;
        scan.parallel = i % 2;
        scan.pitch[0] = scan.parallel ? 0.25 : 0.5;
        scan.arc = i < 2 ? 360 : -250;
        scan.shift = 1.5;
        scan.lean = 12;
        /* Parker's weights of opposite rays no longer quite add to one in a cone that leans. */
        check(&scan, false, i == 2 ? 2 * BLUR : BLUR);
    }
}

static void poses_view_by_view(void **state) {
    const misalignment faults[] = {{.jump = 3, .roll = 1}, {.yaw = 12}, {.wobble = 1}};
    for (int i = 0; i < 2 * COUNT(faults); i++) {
        reference_scan scan = base;
        scan.parallel = i % 2;
        scan.pitch[0] = scan.parallel ? 0.25 : 0.5;
        reference_pose *poses = misaligned(&scan, &faults[i / 2]);
        scan.poses = poses;
        check(&scan, false, BLUR);
        free(poses);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(full_and_short_scans), cmocka_unit_test(offset_detectors),
        cmocka_unit_test(a_tilted_detector_turned_upright),
        cmocka_unit_test(shifted_and_leaning_axes), cmocka_unit_test(poses_view_by_view)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
