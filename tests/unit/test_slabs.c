/* Slabs, shares and caps. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "harness.h"

static const reference_scan base = {.views = 22,
                                    .rows = 64,
                                    .columns = 20,
                                    .sod = 40,
                                    .sdd = 80,
                                    .pitch = {1, 1},
                                    .center = 9.8,
                                    .center_row = 31.5,
                                    .arc = 360,
                                    .filter = "ram-lak",
                                    .cutoff = 1,
                                    .size = {18, 18, 60},
                                    .voxel = {0.5, 0.5, 0.5},
                                    .mask = true};

static vxc_array made_with(const target *on, const reference_scan *scan, const vxc_array *views,
                           const char *precision, const char *settings, vxc_report *report) {
    vxc_options *options = options_for(scan, on->settings);
    apply(options, precision);
    apply(options, settings);
    vxc_array volume = reconstruct(views, options, report);
    vxc_options_destroy(options);
    return volume;
}

static double value_of(const vxc_report *report, const char *name) {
    const vxc_value *value = vxc_report_find(report, name);
    assert_non_null(value);
    return value ? value->numbers[0] : NAN;
}

/* Each slice is judged alone, so that a seam cannot hide. */
static void check_splits(const target *on, const reference_scan *scan, const char *precision,
                         const char *const *splits, double limit) {
    vxc_report *report = vxc_report_create();
    vxc_array views = noise_views(scan, 3);
    for (int row = 12; row < scan->rows - 12; row++)
        ((float *)views.data)[row * scan->columns + 5] = NAN;
    vxc_array whole = made_with(on, scan, &views, precision, "", report);
    double *expected = widened(&whole), bad = value_of(report, "bad-pixels");
    assert_true(bad > 0);
    size_t slice = (size_t)scan->size[0] * (size_t)scan->size[1];
    for (; *splits; splits++) {
        vxc_array cut = made_with(on, scan, &views, precision, *splits, report);
        assert_true(value_of(report, "slabs") > 1);
        assert_true(value_of(report, "bad-pixels") == bad);
        for (size_t at = 0; at < elements(&cut); at += slice) {
            double error = relative_error((float *)cut.data + at, expected + at, slice);
            if (!(error <= limit))
                fail_msg("with %s %s, slice %zu is off by %g", precision, *splits, at / slice,
                         error);
        }
        free(cut.data);
    }
    free(expected);
    free(whole.data);
    free(views.data);
    vxc_report_destroy(report);
}

static void slabs_equal_the_whole(void **state) {
    const target *on = usable_target(state);
    const char *splits[] = {"slab-slices=1", "slab-slices=7", "slab-slices=59", NULL};
    check_splits(on, &base, "precision=exact", splits, 3e-5);
    check_splits(on, &base, "precision=fast", splits + 1, 5e-3);
}

/* A GPU then mirrors slabs of unequal runs, with a slice in the source's plane. */
static void so_they_do_off_centre(void **state) {
    const target *on = usable_target(state);
    const char *splits[] = {"slab-slices=10", NULL};
    reference_scan scan = base;
    scan.size[2] = 51;
    scan.offset[2] = 1.5;
    scan.center_row = 33;
    check_splits(on, &scan, "precision=exact", splits, 3e-5);
    scan.center_row = 33.3;
    scan.tilt = 2;
    check_splits(on, &scan, "precision=fast", splits, 5e-3);
    check_splits(on, &scan, "precision=exact", splits, 3e-5);
}

static void one_device_may_be_named_often(void **state) {
    const target *on = usable_target(state);
    const char *splits[] = {"devices=0,0", "devices=0,0,0,0,0,0,0,0,0,0", NULL};
    check_splits(on, &base, "precision=exact", splits, 3e-5);
    reference_scan thin = base; /* with more devices than slices */
    thin.size[2] = 5;
    splits[1] = "devices=0,0,0,0,0,0,0,0,0,0 slab-slices=1";
    check_splits(on, &thin, "precision=exact", splits + 1, 3e-5);
}

/* The cap is swept down until it is refused, with the least that does. */
static void device_memory_stays_within_its_cap(void **state) {
    const target *on = usable_target(state);
    if (strstr(on->settings, "cpu"))
        skip();
    reference_scan scan = base;
    scan.size[0] = scan.size[1] = 128;
    scan.voxel[0] = scan.voxel[1] = 0.07;
    scan.views = 4;
    vxc_report *report = vxc_report_create();
    vxc_array views = noise_views(&scan, 4);
    vxc_array whole = made_with(on, &scan, &views, "precision=exact", "", NULL);
    double *expected = widened(&whole);
    for (int kibibytes = 2048; kibibytes >= 256; kibibytes /= 8) {
        char cap[32];
        snprintf(cap, sizeof cap, "gpu-memory=%dK", kibibytes);
        vxc_array cut = made_with(on, &scan, &views, "precision=exact", cap, report);
        assert_true(value_of(report, "device-memory") <= kibibytes << 10);
        assert_true(relative_error(cut.data, expected, elements(&cut)) < 3e-5);
        free(cut.data);
    }
    vxc_options *options = options_for(&scan, on->settings);
    apply(options, "gpu-memory=64K");
    vxc_scan *opened = NULL;
    vxc_plan *plan = NULL;
    assert_done(vxc_scan_wrap(&opened, &views, options, report), report);
    assert_int_equal(vxc_plan_create(&plan, opened, NULL, report), VXC_ERROR_INPUT);
    assert_non_null(strstr(vxc_report_error(report), "the least that will do is 1M"));
    vxc_scan_destroy(opened);
    vxc_options_destroy(options);
    free(expected);
    free(whole.data);
    free(views.data);
    vxc_report_destroy(report);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(slabs_equal_the_whole),
                                       cmocka_unit_test(so_they_do_off_centre),
                                       cmocka_unit_test(one_device_may_be_named_often),
                                       cmocka_unit_test(device_memory_stays_within_its_cap)};
    return run_on_targets(tests, COUNT(tests));
}
