/* Reconstruction with arrays in device memory gives what it gives with host arrays. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "device/gpu/device.h"
#include "mirror.h"

static const reference_scan base = {.views = 12,
                                    .rows = 24,
                                    .columns = 16,
                                    .sod = 60,
                                    .sdd = 100,
                                    .pitch = {1, 1},
                                    .center = 7.5,
                                    .center_row = 11.5,
                                    .arc = 360,
                                    .filter = "ram-lak",
                                    .cutoff = 1,
                                    .size = {12, 12, 20},
                                    .voxel = {0.7, 0.7, 0.6},
                                    .mask = true};

static const target *gpu_target(void **state) {
    const target *on = usable_target(state);
    if (strstr(on->settings, "backend=cpu"))
        skip();
    return on;
}

/* A device array whose contents are still on their way, on `stream`. The simulator puts that work
 * off until something waits for it. */
typedef struct {
    mirror source, late;
} pending;

static pending start(const target *on, const vxc_array *host, void *const *stream) {
    vxc_array blank = *host;
    blank.data = allocate(1, bytes_of(host));
    pending array = {mirror_open(on, host), mirror_open(on, &blank)};
    vxc_gpu_enter(array.late.gpu, NULL);
    vxc_gpu_move(array.late.gpu, stream ? *stream : array.late.stream, VXC_COPY,
                 array.late.view.data, array.source.view.data, bytes_of(host));
    assert_int_equal(vxc_gpu_leave(array.late.gpu), VXC_OK);
    return array;
}

static void finish(pending *array) {
    mirror_close(&array->late);
    mirror_close(&array->source);
    free(array->late.host.data);
}

static void assert_same(const vxc_array *actual, const vxc_array *expected) {
    double *numbers = widened(expected);
    assert_true(relative_error(actual->data, numbers, elements(expected)) == 0);
    free(numbers);
}

/* Views with the strides of `form` go from the device to the device, and then to the host. Returns
 * the number of slabs. */
static int check(const target *on, const vxc_array *views, const vxc_array *form,
                 const char *settings) {
    vxc_options *options = options_for(&base, on->settings);
    apply(options, settings);
    vxc_report *report = vxc_report_create();
    vxc_array expected = reconstruct(form, options, report), volume = expected, seen = *form;
    volume.data = allocate(1, bytes_of(&volume));
    mirror made = mirror_open(on, &volume);
    pending given = start(on, views, NULL);
    const vxc_run run = {sizeof run, .stream = given.late.stream};
    seen.data = (char *)given.late.view.data + ((char *)form->data - (char *)views->data);
    seen.memory = given.late.view.memory;

    vxc_scan *scan = NULL;
    vxc_plan *plan = NULL;
    apply(options, "backend=auto");
    assert_done(vxc_scan_wrap(&scan, &seen, options, report), report);
    assert_done(vxc_plan_create(&plan, scan, &run, report), report);
    assert_done(vxc_plan_execute(plan, NULL, &made.view, &run, report), report);
    int slabs = (int)vxc_report_find(report, "slabs")->numbers[0];
    mirror_close(&made);
    assert_same(&volume, &expected);
    memset(volume.data, 0, bytes_of(&volume));
    assert_done(vxc_plan_execute(plan, NULL, &volume, &run, report), report);
    assert_same(&volume, &expected);
    vxc_plan_destroy(plan);
    vxc_scan_destroy(scan);
    finish(&given);
    vxc_report_destroy(report);
    vxc_options_destroy(options);
    free(expected.data);
    free(volume.data);
    return slabs;
}

static void takes_views_and_fills_volumes(void **state) {
    static const char *const settings[] = {"", "precision=exact bin=2", "rotate=90 flip=rows",
                                           "rings=mean", "value-map=0:-1000,0.02:0"};
    const target *on = gpu_target(state);
    vxc_array views = noise_views(&base, 1);
    for (int i = 0; i < COUNT(settings); i++)
        check(on, &views, &views, settings[i]);
    assert_true(check(on, &views, &views, "slab-slices=4") > 1);
    assert_true(check(on, &views, &views, "size=64,64,72 voxel-size=0.15 gpu-memory=1M") > 1);
    free(views.data);
}

/* The page's pictures need the slices on the host as well. */
static void writes_the_page(void **state) {
    const target *on = gpu_target(state);
    char settings[] = "force=yes report=/tmp/voxcone-page-XXXXXX.html",
         *path = strchr(settings, '/');
    assert_int_equal(close(mkstemps(path, 5)), 0);
    vxc_array views = noise_views(&base, 1);
    check(on, &views, &views, settings);
    assert_int_equal(unlink(path), 0);
    free(views.data);
}

static vxc_array counts(vxc_type type, int views, int least) {
    vxc_array array = vxc_array_3d(NULL, type, views, base.rows, base.columns);
    uint16_t *pixels = array.data = allocate(elements(&array), sizeof *pixels);
    uint64_t seed = (uint64_t)least;
    for (size_t i = 0; i < elements(&array); i++)
        pixels[i] = (uint16_t)(least + 1000 * uniform(&seed));
    return array;
}

/* The white level is measured, so the survey reads the views too. */
static void surveys_views_of_any_type_and_strides(void **state) {
    const target *on = gpu_target(state);
    for (int i = 0; i < 2; i++) {
        vxc_array views = counts(i ? VXC_INT16 : VXC_UINT16, base.views, 9000), form = views;
        check(on, &views, &form, "input-kind=counts");
        form.data = (uint16_t *)views.data + base.views - 1;
        memcpy(form.strides, (int64_t[]){-1, base.views, (int64_t)base.views * base.rows},
               3 * sizeof(int64_t));
        check(on, &views, &form, "input-kind=counts");
        free(views.data);
    }
}

/* A plan of host views waits for flats, other views, and an earlier write to the volume. */
static void waits_for_each_array(void **state) {
    const target *on = gpu_target(state);
    vxc_array views = counts(VXC_UINT16, base.views, 9000), flat = counts(VXC_UINT16, 2, 12000);
    vxc_options *options = options_for(&base, on->settings);
    vxc_report *report = vxc_report_create();
    apply(options, "input-kind=counts");
    assert_done(vxc_options_set_array(options, "flat", &flat, report), report);
    vxc_array expected = reconstruct(&views, options, report), volume = expected;
    volume.data = allocate(1, bytes_of(&volume));

    void *const standard = NULL;
    pending late_flat = start(on, &flat, &standard);
    vxc_scan *scan = NULL;
    vxc_plan *plan = NULL;
    assert_done(vxc_options_set_array(options, "flat", &late_flat.late.view, report), report);
    assert_done(vxc_scan_wrap(&scan, &views, options, report), report);
    assert_done(vxc_plan_create(&plan, scan, NULL, report), report);
    for (int named = 0; named < 2; named++) {
        pending other = start(on, &views, named ? NULL : &standard);
        const vxc_run run = {sizeof run, .stream = named ? other.late.stream : NULL};
        assert_done(vxc_plan_execute(plan, &other.late.view, &volume, &run, report), report);
        assert_same(&volume, &expected);
        finish(&other);
        memset(volume.data, 0, bytes_of(&volume));
    }
    pending cleared = start(on, &volume, NULL);
    const vxc_run run = {sizeof run, .stream = cleared.late.stream};
    assert_done(vxc_plan_execute(plan, NULL, &cleared.late.view, &run, report), report);
    mirror_close(&cleared.late);
    assert_same(&cleared.late.host, &expected);
    mirror_close(&cleared.source);
    vxc_plan_destroy(plan);
    vxc_scan_destroy(scan);
    finish(&late_flat);
    vxc_report_destroy(report);
    vxc_options_destroy(options);
    void *taken[] = {views.data, flat.data, expected.data, volume.data, cleared.late.host.data};
    for (int i = 0; i < COUNT(taken); i++)
        free(taken[i]);
}

static void refuses_another_device(void **state) {
    static const char *const cases[][2] = {{"devices=1", "but devices is 1"},
                                           {"backend=cpu", "but backend is cpu"}};
    const target *on = gpu_target(state);
    vxc_array views = noise_views(&base, 1);
    mirror copy = mirror_open(on, &views);
    vxc_report *report = vxc_report_create();
    vxc_scan *scan = NULL;
    for (int i = 0; i < COUNT(cases); i++) {
        vxc_options *options = options_for(&base, cases[i][0]);
        assert_int_equal(vxc_scan_wrap(&scan, &copy.view, options, report), VXC_ERROR_INPUT);
        assert_non_null(strstr(vxc_report_error(report), cases[i][1]));
        vxc_options_destroy(options);
    }
    vxc_options *options = options_for(&base, "backend=cpu size=16,24,12");
    vxc_plan *plan = NULL;
    assert_done(vxc_scan_wrap(&scan, &views, options, report), report);
    assert_done(vxc_plan_create(&plan, scan, NULL, report), report);
    assert_int_equal(vxc_plan_execute(plan, NULL, &copy.view, NULL, report), VXC_ERROR_INPUT);
    assert_non_null(strstr(vxc_report_error(report), "the plan runs on cpu"));
    vxc_plan_destroy(plan);
    vxc_scan_destroy(scan);
    vxc_options_destroy(options);
    vxc_report_destroy(report);
    mirror_close(&copy);
    free(views.data);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(takes_views_and_fills_volumes),
                                       cmocka_unit_test(surveys_views_of_any_type_and_strides),
                                       cmocka_unit_test(waits_for_each_array),
                                       cmocka_unit_test(writes_the_page),
                                       cmocka_unit_test(refuses_another_device)};
    return run_on_targets(tests, COUNT(tests));
}
