/* The transpose of FDK, by the dot-product test against the reconstruction itself. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "mirror.h"

static const reference_scan base = {.views = 10,
                                    .rows = 9,
                                    .columns = 14,
                                    .sod = 60,
                                    .sdd = 100,
                                    .pitch = {1, 1.2},
                                    .center = 6.5,
                                    .center_row = 4,
                                    .start = 10,
                                    .arc = 360,
                                    .filter = "ram-lak",
                                    .cutoff = 1,
                                    .size = {11, 12, 7},
                                    .voxel = {0.7, 0.6, 0.8},
                                    .mask = true};

static double dot(const vxc_array *a, const vxc_array *b) {
    double sum = 0;
    for (size_t i = 0; i < elements(a); i++)
        sum += (double)((float *)a->data)[i] * ((float *)b->data)[i];
    return sum;
}

/* The volume is noise plus the views' reconstruction, so that the product is far from 0. */
static void check_with(const target *on, const vxc_options *options, const reference_scan *scan,
                       bool mirrored) {
    uint64_t seed = 5;
    vxc_array views = noise_views(scan, 1), back = noise_views(scan, 2);
    vxc_report *report = vxc_report_create();
    vxc_array made = reconstruct(&views, options, report), volume = made;
    float *voxels = volume.data = allocate(elements(&made), sizeof *voxels);
    double size = sqrt(dot(&made, &made) / (double)elements(&made));
    assert_true(size > 0);
    for (size_t i = 0; i < elements(&made); i++)
        voxels[i] = (float)(((float *)made.data)[i] / size + 4 * uniform(&seed) - 2);

    vxc_scan *wrapped = NULL;
    vxc_plan *plan = NULL;
    assert_done(vxc_scan_wrap(&wrapped, &views, options, report), report);
    assert_done(vxc_plan_create(&plan, wrapped, NULL, report), report);
    mirror from = mirrored ? mirror_open(on, &volume) : (mirror){volume, volume};
    mirror to = mirrored ? mirror_open(on, &back) : (mirror){back, back};
    assert_done(vxc_plan_adjoint(plan, &from.view, &to.view, NULL, report), report);
    mirror_close(&from);
    mirror_close(&to);
    double ratio = dot(&views, &back) / dot(&made, &volume);
    if (!(fabs(ratio - 1) < 1e-5))
        fail_msg("the two products differ by %g", ratio - 1);
    vxc_plan_destroy(plan);
    vxc_scan_destroy(wrapped);
    vxc_report_destroy(report);
    free(views.data);
    free(back.data);
    free(made.data);
    free(voxels);
}

static vxc_options *exact_options(const target *on, const reference_scan *scan,
                                  const char *settings) {
    vxc_options *options = options_for(scan, on->settings);
    apply(options, "precision=exact");
    apply(options, settings);
    return options;
}

static void check(void **state, const reference_scan *scan, const char *settings) {
    const target *on = usable_target(state);
    vxc_options *options = exact_options(on, scan, settings);
    check_with(on, options, scan, false);
    check_with(on, options, scan, true);
    vxc_options_destroy(options);
}

static void holds_for_orbits(void **state) {
    static const char *const settings[] = {"",
                                           "arc=230",
                                           "arc=-360 filter=hann cutoff=0.8",
                                           "center=2.3",
                                           "center=10.6",
                                           "tilt=2 center-row=3.3",
                                           "mask=none size=24,20,19",
                                           "axis-lean=4 axis-shift=0.4",
                                           "detector=curved arc=230 tilt=1",
                                           "detector=curved center=2.3",
                                           "feed=4 arc=700",
                                           "feed=-3 arc=600 detector=curved"};
    for (int i = 0; i < COUNT(settings); i++)
        check(state, &base, settings[i]);
    reference_scan parallel = base;
    parallel.parallel = true;
    check(state, &parallel, "arc=180");
}

static void holds_for_crops_and_orientations(void **state) {
    static const char *const settings[] = {"roi=2:9,1:8,5:7", "bin=2", "bin=3 flip=rows",
                                           "rotate=90 center=4 center-row=6",
                                           "rotate=270 flip=columns bin=2 center=4"};
    for (int i = 0; i < COUNT(settings); i++)
        check(state, &base, settings[i]);
}

/* The detector wobbles, and its rows run along the axis, so the views are turned to fit. */
static void holds_for_vectors(void **state) {
    const target *on = usable_target(state);
    double vectors[10][12];
    for (int i = 0; i < base.views; i++) {
        double c = cos(0.62831853 * i), s = sin(0.62831853 * i), w = 0.05 * sin(3.0 * i);
        memcpy(vectors[i],
               (double[]){60 * s, -60 * c, w, -40 * s, 40 * c, -w, -w * c, -w * s, 1, c, s, w},
               sizeof vectors[i]);
    }
    vxc_options *options = vxc_options_create();
    apply(options, on->settings);
    apply(options, "input-kind=attenuation precision=exact");
    assert_int_equal(vxc_options_set_numbers(options, "vectors", vectors[0], 120, NULL), VXC_OK);
    check_with(on, options, &base, true);
    vxc_options_destroy(options);
}

static void holds_for_a_volume_past_the_cap(void **state) {
    const target *on = usable_target(state);
    vxc_options *options = exact_options(on, &base, "size=64,64,72 voxel-size=0.1 gpu-memory=1M");
    check_with(on, options, &base, false);
    vxc_options_destroy(options);
}

static void refuses_other_plans(void **state) {
    static const char *const cases[][2] = {{"precision=fast", "precision exact"},
                                           {"input-kind=counts white-level=2", "attenuation"},
                                           {"rings=mean", "corrections"},
                                           {"value-map=0:-1000,0.02:0", "value-map"},
                                           {"output-type=uint8 output-range=0,1", "output-type"},
                                           {"", "volume: needs a contiguous float32"}};
    const target *on = usable_target(state);
    vxc_array views = noise_views(&base, 1);
    vxc_report *report = vxc_report_create();
    for (int i = 0; i < COUNT(cases); i++) {
        vxc_options *options = exact_options(on, &base, cases[i][0]);
        vxc_scan *scan = NULL;
        vxc_plan *plan = NULL;
        assert_done(vxc_scan_wrap(&scan, &views, options, report), report);
        assert_done(vxc_plan_create(&plan, scan, NULL, report), report);
        assert_int_equal(vxc_plan_adjoint(plan, &views, &views, NULL, report), VXC_ERROR_INPUT);
        assert_non_null(strstr(vxc_report_error(report), cases[i][1]));
        vxc_plan_destroy(plan);
        vxc_scan_destroy(scan);
        vxc_options_destroy(options);
    }
    vxc_report_destroy(report);
    free(views.data);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(holds_for_orbits), cmocka_unit_test(holds_for_crops_and_orientations),
        cmocka_unit_test(holds_for_vectors), cmocka_unit_test(holds_for_a_volume_past_the_cap),
        cmocka_unit_test(refuses_other_plans)};
    return run_on_targets(tests, COUNT(tests));
}
