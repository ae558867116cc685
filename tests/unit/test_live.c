/* Views that are pushed one by one. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "harness.h"
#include "scratch.h"

enum { VIEWS = 26, ROWS = 12, COLUMNS = 20, VOXELS = 18 * 18 * 10 };

static const reference_scan base = {.views = VIEWS,
                                    .rows = ROWS,
                                    .columns = COLUMNS,
                                    .sod = 40,
                                    .sdd = 80,
                                    .pitch = {1, 1},
                                    .center = 9.8,
                                    .center_row = 5.5,
                                    .arc = 360,
                                    .filter = "ram-lak",
                                    .cutoff = 1,
                                    .size = {18, 18, 10},
                                    .voxel = {0.5, 0.5, 0.5},
                                    .mask = true};

static vxc_options *live_options(const target *on, const reference_scan *scan,
                                 const char *settings) {
    vxc_options *options = options_for(scan, "views=26 rows=12 columns=20 precision=exact");
    apply(options, on->settings);
    apply(options, settings);
    return options;
}

static vxc_live *created(const vxc_options *options) {
    vxc_live *live = NULL;
    OK(vxc_live_create(&live, VXC_FLOAT32, options, NULL, report));
    return live;
}

static vxc_status push(vxc_live *live, const vxc_array *views, int index) {
    const vxc_array view = {(float *)views->data + (ptrdiff_t)index * ROWS * COLUMNS,
                            VXC_FLOAT32,
                            2,
                            {views->shape[1], views->shape[2]}};
    return vxc_live_push(live, index, &view, NULL, report);
}

static int shuffled(int turn) {
    return (7 * turn + 3) % VIEWS;
}

static void push_turns(vxc_live *live, const vxc_array *views, int first, int end) {
    for (int turn = first; turn < end; turn++)
        OK(push(live, views, shuffled(turn)));
}

static void assert_near(const float *actual, const vxc_array *expected, double limit) {
    double *numbers = widened(expected), error = relative_error(actual, numbers, VOXELS);
    free(numbers);
    if (!(error <= limit))
        fail_msg("the volume is off by %g", error);
}

static void any_order_gives_the_ordinary_volume(void **state) {
    const target *on = usable_target(state);
    static const struct {
        double arc, tilt, center, limit;
        const char *settings;
    } cases[] = {
        {360, 0, 9.8, 1e-5, ""},
        {360, 0, 9.5, 5e-3, "precision=fast"},
        {-230, 1.5, 9.8, 5e-3, "precision=fast"},
        {360, 1, 4.2, 1e-5, "bin=2 flip=rows"},
        {360, 0, 9.8, 1e-5, "rotate=90 outliers=yes smooth=1 beam-hardening=1,0.1"},
        {360, 0, 9.8, 1e-5, "paganin=100 energy=20 value-map=0:-1,1:3"},
    };
    float voxels[VOXELS];
    const vxc_array volume = vxc_array_3d(voxels, VXC_FLOAT32, 10, 18, 18);
    for (int i = 0; i < COUNT(cases); i++) {
        reference_scan scan = base;
        scan.arc = cases[i].arc;
        scan.tilt = cases[i].tilt;
        scan.center = cases[i].center;
        vxc_array views = noise_views(&scan, 1);
        if (strstr(cases[i].settings, "rotate"))
            views = vxc_array_3d(views.data, VXC_FLOAT32, VIEWS, COLUMNS, ROWS);
        vxc_options *options = live_options(on, &scan, cases[i].settings);
        vxc_array expected = reconstruct(&views, options, NULL);
        vxc_live *live = created(options);
        push_turns(live, &views, 0, VIEWS);
        OK(vxc_live_finish(live, &volume, NULL, report));
        assert_near(voxels, &expected, cases[i].limit);
        vxc_live_destroy(live);
        vxc_options_destroy(options);
        free(expected.data);
        free(views.data);
    }
}

/* FDK is linear, so the volume so far is that of a scan whose missing views are zeros. */
static void the_volume_so_far_is_the_scaled_sum(void **state) {
    vxc_options *options = live_options(usable_target(state), &base, "");
    vxc_array views = noise_views(&base, 2), some = noise_views(&base, 2);
    vxc_live *live = created(options);
    float voxels[VOXELS] = {[VOXELS / 2] = 1};
    const vxc_array volume = vxc_array_3d(voxels, VXC_FLOAT32, 10, 18, 18);
    OK(vxc_live_read(live, &volume, NULL, report));
    assert_memory_equal(voxels, (float[VOXELS]){0}, sizeof voxels);

    const int stops[] = {0, 1, 2, 13, 16, VIEWS};
    for (int i = 1; i < COUNT(stops); i++) {
        push_turns(live, &views, stops[i - 1], stops[i]);
        for (int turn = 0; turn < VIEWS; turn++)
            for (int k = 0, at = shuffled(turn) * ROWS * COLUMNS; k < ROWS * COLUMNS; k++, at++)
                ((float *)some.data)[at] =
                    turn < stops[i] ? ((float *)views.data)[at] * VIEWS / (float)stops[i] : 0;
        vxc_array expected = reconstruct(&some, options, NULL);
        OK(vxc_live_read(live, &volume, NULL, report));
        assert_near(voxels, &expected, 1e-5);
        assert_int_equal(vxc_live_missing(live, NULL, 0), VIEWS - stops[i]);
        free(expected.data);
    }
    vxc_live_destroy(live);
    vxc_options_destroy(options);
    free(views.data);
    free(some.data);
}

static void mistakes_change_nothing(void **state) {
    vxc_options *options =
        live_options(usable_target(state), &base, "output-type=uint16 output-range=-2,2");
    vxc_array views = noise_views(&base, 3);
    vxc_live *live = created(options);
    uint16_t stored[VOXELS];
    const vxc_array volume = vxc_array_3d(stored, VXC_UINT16, 10, 18, 18);
    for (int view = 0; view < VIEWS; view++)
        if (view != 2 && (view < 7 || view > 9))
            OK(push(live, &views, view));
    REFUSED(push(live, &views, 5), "view 5 has been pushed already");
    vxc_array wrong = {views.data, VXC_FLOAT32, 2, {COLUMNS, ROWS}};
    REFUSED(vxc_live_push(live, 2, &wrong, NULL, report), "12 rows and 20 columns");
    wrong = (vxc_array){views.data, VXC_UINT16, 2, {ROWS, COLUMNS}};
    REFUSED(vxc_live_push(live, 2, &wrong, NULL, report), "the array is uint16");
    REFUSED(vxc_live_push(live, 2, &views, NULL, report), "[26][12][20]");
    REFUSED(vxc_live_push(live, VIEWS, &wrong, NULL, report), "no view 26");
    REFUSED(vxc_live_push(live, -1, &wrong, NULL, report), "no view -1");
    REFUSED(vxc_live_read(live, &volume, NULL, report), "float32");

    int64_t missing[4] = {-1, -1, -1, -1};
    assert_int_equal(vxc_live_missing(live, missing, 3), 4);
    assert_memory_equal(missing, ((int64_t[]){2, 7, 8, -1}), sizeof missing);
    expect(vxc_live_finish(live, &volume, NULL, report), VXC_ERROR_DATA, "missing: 2, 7 to 9");
    expect(vxc_live_write(live, "a.npy", NULL, report), VXC_ERROR_DATA, "4 of 26");
    assert_int_not_equal(access("a.npy", F_OK), 0);
    while (vxc_live_missing(live, missing, 1))
        OK(push(live, &views, (int)missing[0]));

    REFUSED(vxc_live_write(live, "a.xyz", NULL, report), "names no format");
    OK(vxc_live_write(live, "a.npy", NULL, report));
    REFUSED(vxc_live_write(live, "a.npy", NULL, report), "force");
    OK(vxc_live_finish(live, &volume, NULL, report));
    vxc_array written;
    OK(vxc_array_load(&written, "a.npy", NULL, report));
    assert_int_equal(written.type, VXC_UINT16);
    assert_memory_equal(written.data, stored, sizeof stored);
    vxc_options *plain = live_options(*state, &base, "");
    vxc_array expected = reconstruct(&views, plain, NULL);
    for (int i = 0; i < VOXELS; i++)
        assert_true(fabs(stored[i] - (((float *)expected.data)[i] + 2) / 4 * 65535.0) < 1);
    vxc_array_free(&written);
    vxc_live_destroy(live);
    vxc_options_destroy(options);
    vxc_options_destroy(plain);
    free(expected.data);
    free(views.data);
}

static void it_may_be_dropped_at_any_time(void **state) {
    vxc_options *options = live_options(usable_target(state), &base, "");
    vxc_array views = noise_views(&base, 4);
    for (int pushed = 0; pushed <= VIEWS; pushed += 13) {
        vxc_live *live = created(options);
        push_turns(live, &views, 0, pushed);
        assert_int_equal(vxc_live_missing(live, NULL, 0), VIEWS - pushed);
        vxc_live_destroy(live);
    }
    vxc_options_destroy(options);
    free(views.data);
}

static void what_it_cannot_do_is_refused_by_name(void **state) {
    const target *on = usable_target(state);
    static const char *const cases[][2] = {
        {"center=auto", "`center auto`"},
        {"tilt=auto", "`tilt auto`"},
        {"rings=mean", "`rings mean`"},
        {"drift=air", "`drift air`"},
        {"beam-hardening=auto", "`beam-hardening auto`"},
        {"output-type=uint8", "`output-range auto`"},
        {"part=1/2", "`part 1/2`"},
        {"resume=yes", "`resume yes`"},
        {"devices=0,0", "one device"},
    };
    vxc_live *live = NULL;
    for (int i = 0; i < COUNT(cases); i++) {
        vxc_options *options = live_options(on, &base, cases[i][0]);
        REFUSED(vxc_live_create(&live, VXC_FLOAT32, options, NULL, report), cases[i][1]);
        assert_null(live);
        vxc_options_destroy(options);
    }
    vxc_options *options = vxc_options_create();
    apply(options, "sod=40 sdd=80 pixel-size=1 arc=360 views=8 columns=8");
    REFUSED(vxc_live_create(&live, VXC_UINT16, options, NULL, report), "`rows`");
    apply(options, "rows=8");
    REFUSED(vxc_live_create(&live, VXC_UINT16, options, NULL, report), "`center`");
    REFUSED(vxc_live_create(&live, VXC_COMPLEX64, options, NULL, report), "type");
    vxc_options_destroy(options);
}

static void the_need_that_a_refusal_names_will_do(void **state) {
    const target *on = usable_target(state);
    const char *name = strstr(on->settings, "cpu") ? "memory" : "gpu-memory";
    vxc_options *options = live_options(on, &base, "size=128,128,32 threads=1");
    vxc_live *live = NULL;
    OK(vxc_options_set(options, name, "1M", report));
    assert_int_equal(vxc_live_create(&live, VXC_FLOAT32, options, NULL, report), VXC_ERROR_INPUT);
    const char *need = strstr(vxc_report_error(report), "needs ");
    assert_non_null(need);
    long least = need ? strtol(need + strlen("needs "), NULL, 10) : 0;
    char cap[32];
    snprintf(cap, sizeof cap, "%ldM", least - 1);
    OK(vxc_options_set(options, name, cap, report));
    REFUSED(vxc_live_create(&live, VXC_FLOAT32, options, NULL, report), name);
    snprintf(cap, sizeof cap, "%ldM", least);
    OK(vxc_options_set(options, name, cap, report));
    vxc_live_destroy(created(options));
    vxc_options_destroy(options);
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(any_order_gives_the_ordinary_volume),
                                       TEST(the_volume_so_far_is_the_scaled_sum),
                                       TEST(mistakes_change_nothing),
                                       TEST(it_may_be_dropped_at_any_time),
                                       TEST(what_it_cannot_do_is_refused_by_name),
                                       TEST(the_need_that_a_refusal_names_will_do)};
    return run_on_targets(tests, COUNT(tests));
}
