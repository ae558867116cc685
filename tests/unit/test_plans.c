/* What a plan promises beyond its values, on every target. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "harness.h"
#include "os/system.h"

static const reference_scan base = {.views = 38,
                                    .rows = 30,
                                    .columns = 32,
                                    .sod = 40,
                                    .sdd = 80,
                                    .pitch = {1, 1},
                                    .center = 15.8,
                                    .center_row = 14.5,
                                    .tilt = 1.5,
                                    .arc = 360,
                                    .filter = "ram-lak",
                                    .cutoff = 1,
                                    .size = {30, 30, 26},
                                    .voxel = {0.5, 0.5, 0.5},
                                    .mask = true};

static vxc_array made_with(const target *on, const vxc_array *views, const char *settings,
                           vxc_report *report) {
    vxc_options *options = options_for(&base, on->settings);
    apply(options, settings);
    vxc_array volume = reconstruct(views, options, report);
    vxc_options_destroy(options);
    return volume;
}

static void assert_same_bits(const vxc_array *a, const vxc_array *b) {
    assert_int_equal(elements(a), elements(b));
    assert_true(memcmp(a->data, b->data, elements(a) * sizeof(float)) == 0);
}

typedef struct {
    vxc_report *report;
    vxc_scan *scan;
    vxc_plan *plan;
} planned;

static planned plan_for(const target *on, const vxc_array *views, const char *settings) {
    planned job = {vxc_report_create()};
    vxc_options *options = options_for(&base, on->settings);
    apply(options, settings);
    assert_done(vxc_scan_wrap(&job.scan, views, options, job.report), job.report);
    assert_done(vxc_plan_create(&job.plan, job.scan, NULL, job.report), job.report);
    vxc_options_destroy(options);
    return job;
}

static void forget(planned *job) {
    vxc_plan_destroy(job->plan);
    vxc_scan_destroy(job->scan);
    vxc_report_destroy(job->report);
}

static double value_of(const vxc_report *report, const char *name) {
    const vxc_value *value = vxc_report_find(report, name);
    assert_non_null(value);
    return value ? value->numbers[0] : NAN;
}

/* Work that a capture had missed would leave the first scan's data in the second's volume. */
static void replays_on_new_data(void **state) {
    const target *on = usable_target(state);
    const char *settings = "batch=3 lanes=2";
    vxc_array views[] = {noise_views(&base, 1), noise_views(&base, 2)};
    vxc_array fresh[] = {made_with(on, &views[0], settings, NULL),
                         made_with(on, &views[1], settings, NULL)};
    assert_memory_not_equal(fresh[0].data, fresh[1].data, elements(&fresh[0]) * sizeof(float));
    planned job = plan_for(on, &views[0], settings);
    vxc_array volume = fresh[0];
    volume.data = allocate(elements(&volume), sizeof(float));
    for (int i = 0; i < 4; i++) {
        assert_done(vxc_plan_execute(job.plan, &views[i % 2], &volume, NULL, job.report),
                    job.report);
        assert_same_bits(&volume, &fresh[i % 2]);
        if (strstr(on->name, "graph") || strstr(on->name, "capture")) {
            bool updated = value_of(job.report, "graph-updates") > 0;
            assert_true(updated || strstr(on->name, "hip")); /* HIP 6 refuses every update */
            assert_int_equal(value_of(job.report, "graph-instantiations") > 0, i == 0 || !updated);
        }
    }
    forget(&job);
    free(volume.data);
    for (int i = 0; i < 2; i++) {
        free(views[i].data);
        free(fresh[i].data);
    }
}

static void arrays_take_mapped_values(void **state) {
    const target *on = usable_target(state);
    vxc_array views = noise_views(&base, 1), plain = made_with(on, &views, "", NULL);
    vxc_array mapped = made_with(on, &views, "value-map=0:-1000,1:3096", NULL), integers = plain;
    planned job = plan_for(on, &views, "value-map=0:-1000,1:3096 output-type=int16");
    integers.data = allocate(elements(&plain), sizeof(float));
    assert_int_equal(vxc_plan_execute(job.plan, NULL, &integers, NULL, job.report),
                     VXC_ERROR_INPUT);
    assert_non_null(strstr(vxc_report_error(job.report), "output-type is int16"));
    integers.type = VXC_INT16;
    assert_done(vxc_plan_execute(job.plan, NULL, &integers, NULL, job.report), job.report);
    for (size_t i = 0; i < elements(&plain); i++) {
        double expected = 4096.0 * ((float *)plain.data)[i] - 1000;
        assert_true(((float *)mapped.data)[i] == (float)expected);
        assert_true(((int16_t *)integers.data)[i] == rint(expected));
    }
    forget(&job);
    free(integers.data);
    free(mapped.data);
    free(plain.data);
    free(views.data);
}

static void hints_change_no_bit(void **state) {
    const target *on = usable_target(state);
    const char *hints[] = {"threads=1", "threads=5", "executor=streams", "lanes=1", "lanes=5"};
    vxc_array views = noise_views(&base, 1), expected = made_with(on, &views, "batch=2", NULL);
    for (int i = 0; i < COUNT(hints); i++) {
        vxc_options *options = options_for(&base, on->settings);
        apply(options, "batch=2");
        apply(options, hints[i]);
        vxc_array volume = reconstruct(&views, options, NULL);
        assert_same_bits(&volume, &expected);
        vxc_options_destroy(options);
        free(volume.data);
    }
    free(expected.data);
    free(views.data);
}

/* A GPU may take another kernel for a crop, and `fast` another unit for its cells, so there only
 * the rounding may differ. */
static void crops_match_the_whole(void **state) {
    const target *on = usable_target(state);
    vxc_array views = noise_views(&base, 1);
    for (int exact = 0; exact < 2; exact++) {
        vxc_array whole = made_with(on, &views, exact ? "precision=exact" : "", NULL);
        vxc_array crop =
            made_with(on, &views,
                      exact ? "precision=exact roi=3:22,9:30,19:24" : "roi=3:22,9:30,19:24", NULL);
        vxc_array cut = vxc_array_3d(allocate(elements(&crop), 4), VXC_FLOAT32, 5, 21, 19);
        for (int z = 0; z < 5; z++)
            for (int y = 0; y < 21; y++)
                memcpy((float *)cut.data + (z * 21 + y) * 19,
                       (float *)whole.data + ((z + 19) * 30 + y + 9) * 30 + 3, 19 * sizeof(float));
        double *expected = widened(&cut);
        if (exact && strstr(on->settings, "cpu"))
            assert_same_bits(&crop, &cut);
        assert_true(relative_error(crop.data, expected, elements(&crop)) < (exact ? 1e-5 : 1e-3));
        free(expected);
        free(cut.data);
        free(crop.data);
        free(whole.data);
    }
    free(views.data);
}

static void bad_pixels_are_mended_and_counted(void **state) {
    const target *on = usable_target(state);
    const float spoilt[] = {NAN, INFINITY, -INFINITY, 0, -3, 3e38F};
    const char *settings[] = {"input-kind=counts white-level=100 batch=1",
                              "input-kind=counts white-level=100 bin=2"};
    for (int i = 0; i < COUNT(settings); i++) {
        vxc_array views = noise_views(&base, 1);
        float *pixels = views.data;
        for (size_t at = 0; at < elements(&views); at++)
            pixels[at] = 40;
        vxc_array clean = made_with(on, &views, settings[i], NULL);
        for (int view = 0; view < base.views; view++)
            pixels[(view * base.rows + 15) * base.columns + view % 32] = spoilt[view % 6];
        vxc_report *report = vxc_report_create();
        vxc_array mended = made_with(on, &views, settings[i], report);
        assert_int_equal(value_of(report, "bad-pixels"), base.views);
        double *expected = widened(&clean);
        assert_true(relative_error(mended.data, expected, elements(&mended)) < 1e-5);
        vxc_report_destroy(report);
        free(expected);
        free(mended.data);
        free(clean.data);
        free(views.data);
    }
}

static int stop_when_told(void *user, const char *stage, int64_t done, int64_t total) {
    assert_in_range(done, 0, total);
    return --*(int *)user < 0;
}

static void a_cancelled_plan_runs_again(void **state) {
    const target *on = usable_target(state);
    vxc_array views = noise_views(&base, 1), expected = made_with(on, &views, "", NULL);
    vxc_array volume = expected;
    volume.data = allocate(elements(&volume), sizeof(float));
    planned job = plan_for(on, &views, "");
    for (int calls = 0; calls < 7; calls += 2) {
        vxc_run run = VXC_RUN_INIT;
        run.progress = stop_when_told;
        run.user = &(int){calls};
        assert_int_equal(vxc_plan_execute(job.plan, NULL, &volume, &run, job.report),
                         VXC_CANCELLED);
        assert_done(vxc_plan_execute(job.plan, NULL, &volume, NULL, job.report), job.report);
        assert_same_bits(&volume, &expected);
    }
    forget(&job);
    free(volume.data);
    free(expected.data);
    free(views.data);
}

static void wrong_arrays_are_refused(void **state) {
    const target *on = usable_target(state);
    vxc_array views = noise_views(&base, 1), fewer = views;
    planned job = plan_for(on, &views, "");
    vxc_array volume = vxc_array_3d(allocate(26UL * 30 * 30, 4), VXC_FLOAT32, 30, 30, 26);
    assert_int_equal(vxc_plan_execute(job.plan, NULL, &volume, NULL, job.report), VXC_ERROR_INPUT);
    assert_non_null(strstr(vxc_report_error(job.report), "[26][30][30]"));
    volume = vxc_array_3d(volume.data, VXC_FLOAT32, 26, 30, 30);
    fewer.shape[0]--;
    assert_int_equal(vxc_plan_execute(job.plan, &fewer, &volume, NULL, job.report),
                     VXC_ERROR_INPUT);
    assert_non_null(strstr(vxc_report_error(job.report), "not 37"));
    forget(&job);
    free(volume.data);
    free(views.data);
}

/* Takes 17 GiB, so it runs only where VOXCONE_TEST_LARGE names the target. */
static void volumes_past_32_bits(void **state) {
    const target *on = usable_target(state);
    const char *wanted = getenv("VOXCONE_TEST_LARGE");
    size_t slice = 2048UL * 2048;
    if (!wanted || !strstr(wanted, on->name) || vxc_memory_available() < 1100 * slice * 4)
        skip();
    reference_scan scan = base;
    scan.views = 2;
    scan.tilt = 0;
    memcpy(scan.size, (int[]){2048, 2048, 1028}, sizeof scan.size);
    memcpy(scan.voxel, (double[]){0.02, 0.02, 0.01}, sizeof scan.voxel);
    vxc_array views = noise_views(&scan, 1);
    vxc_options *options = options_for(&scan, on->settings);
    apply(options, "precision=exact");
    vxc_array whole = reconstruct(&views, options, NULL);
    const struct {
        const char *setting;
        size_t first;
    } slabs[] = {{"slices=511:514", 511}, {"slices=1025:1028", 1025}};
    for (int i = 0; i < COUNT(slabs); i++) {
        apply(options, slabs[i].setting);
        vxc_array slab = reconstruct(&views, options, NULL);
        double *expected = widened(&slab);
        assert_true(relative_error((float *)whole.data + slabs[i].first * slice, expected,
                                   3 * slice) < 1e-5);
        free(expected);
        free(slab.data);
    }
    vxc_options_destroy(options);
    free(whole.data);
    free(views.data);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(replays_on_new_data),
                                       cmocka_unit_test(arrays_take_mapped_values),
                                       cmocka_unit_test(hints_change_no_bit),
                                       cmocka_unit_test(crops_match_the_whole),
                                       cmocka_unit_test(bad_pixels_are_mended_and_counted),
                                       cmocka_unit_test(a_cancelled_plan_runs_again),
                                       cmocka_unit_test(wrong_arrays_are_refused),
                                       cmocka_unit_test(volumes_past_32_bits)};
    return run_on_targets(tests, COUNT(tests));
}
