/* What processes that make one volume have to share: a survey, and a machine. */
#include <stdlib.h>
#include <string.h>

#include "harness.h"

static const reference_scan base = {.views = 24,
                                    .rows = 12,
                                    .columns = 16,
                                    .sod = 40,
                                    .sdd = 80,
                                    .pitch = {1, 1},
                                    .center = 7.5,
                                    .center_row = 5.5,
                                    .arc = 360,
                                    .filter = "ram-lak",
                                    .cutoff = 1,
                                    .size = {16, 16, 12},
                                    .voxel = {0.5, 0.5, 0.5}};

enum { PIXELS = 24 * 12 * 16, VOXELS = 12 * 16 * 16 };

static vxc_scan *open_with(const char *settings, vxc_report *report) {
    static float pixels[PIXELS];
    for (int i = 0; i < PIXELS; i++)
        pixels[i] = (float)(i * 37 % 101 + (i % 16 == 5 ? 50 : 0)) / 100;
    const vxc_array views = {.data = pixels, .type = VXC_FLOAT32, .rank = 3, .shape = {24, 12, 16}};
    vxc_options *options = options_for(&base, "backend=cpu");
    vxc_scan *scan = NULL;
    apply(options, settings);
    assert_done(vxc_scan_wrap(&scan, &views, options, report), report);
    vxc_options_destroy(options);
    return scan;
}

static void make(uint16_t *voxels, vxc_scan *scan, vxc_report *report) {
    const vxc_array volume = {.data = voxels, .type = VXC_UINT16, .rank = 3, .shape = {12, 16, 16}};
    vxc_plan *plan = NULL;
    assert_done(vxc_plan_create(&plan, scan, NULL, report), report);
    assert_done(vxc_plan_execute(plan, NULL, &volume, NULL, report), report);
    vxc_plan_destroy(plan);
}

static void a_survey_fits_only_its_scan(void **state) {
    vxc_report *report = vxc_report_create();
    const char *settings = "rings=mean output-type=uint16";
    vxc_scan *first = open_with(settings, report), *second = open_with(settings, report);
    vxc_scan *other = open_with("rings=mean output-type=uint8", report);
    size_t size = 0;
    assert_int_equal(vxc_scan_export_survey(first, NULL, &size, report), VXC_ERROR_INPUT);
    uint16_t expected[VOXELS], found[VOXELS];
    make(expected, first, report);
    assert_done(vxc_scan_export_survey(first, NULL, &size, report), report);
    char *bytes = calloc(size + 1, 1);
    assert_int_equal(vxc_scan_export_survey(first, bytes, &(size_t){size - 1}, report),
                     VXC_ERROR_INPUT);
    assert_done(vxc_scan_export_survey(first, bytes, &size, report), report);

    const size_t wrong[] = {0, 100, size - 1, size + 1};
    for (size_t i = 0; i < COUNT(wrong); i++)
        assert_int_equal(vxc_scan_import_survey(second, bytes, wrong[i], report), VXC_ERROR_INPUT);
    bytes[200] ^= 1;
    assert_int_equal(vxc_scan_import_survey(second, bytes, size, report), VXC_ERROR_INPUT);
    bytes[200] ^= 1;
    assert_int_equal(vxc_scan_import_survey(other, bytes, size, report), VXC_ERROR_INPUT);
    assert_int_equal(vxc_scan_import_survey(first, bytes, size, report), VXC_ERROR_INPUT);

    assert_done(vxc_scan_import_survey(second, bytes, size, report), report);
    make(found, second, report);
    assert_string_equal(vxc_report_find(report, "output-range")->origin, "recorded");
    assert_memory_equal(found, expected, sizeof found);
    free(bytes);
    vxc_scan_destroy(first);
    vxc_scan_destroy(second);
    vxc_scan_destroy(other);
    vxc_report_destroy(report);
}

/* The tables depend on what was measured, and `metal auto` has none here. */
static void a_survey_holds_the_outline_and_the_prior(void **state) {
    const char *const cases[] = {"sample-diameter=auto metal=0.1 output-type=uint16",
                                 "metal=auto rings=mean output-type=uint16"};
    for (size_t i = 0; i < COUNT(cases); i++) {
        vxc_report *report = vxc_report_create();
        vxc_scan *first = open_with(cases[i], report), *second = open_with(cases[i], report);
        uint16_t expected[VOXELS], found[VOXELS];
        size_t size = 0;
        make(expected, first, report);
        assert_true(i || vxc_report_find(report, "metal-volume")->numbers[0] > 0);
        assert_done(vxc_scan_export_survey(first, NULL, &size, report), report);
        char *bytes = malloc(size);
        assert_done(vxc_scan_export_survey(first, bytes, &size, report), report);
        assert_done(vxc_scan_import_survey(second, bytes, size, report), report);
        make(found, second, report);
        assert_memory_equal(found, expected, sizeof found);
        free(bytes);
        vxc_scan_destroy(first);
        vxc_scan_destroy(second);
        vxc_report_destroy(report);
    }
}

/* The CPU, named three times, stands for three devices. */
static void parts_share_the_devices(void **state) {
    const struct {
        int index, count, devices;
    } cases[] = {{0, 1, 3}, {0, 2, 2}, {1, 2, 1}, {2, 3, 1}, {4, 5, 1}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        vxc_report *report = vxc_report_create();
        vxc_scan *scan = open_with("devices=0,0,0", report);
        vxc_part part = {cases[i].count, cases[i].count, cases[i].index, cases[i].count};
        assert_int_equal(vxc_scan_take_part(scan, &part, report), VXC_ERROR_INPUT);
        part.index = cases[i].index;
        assert_done(vxc_scan_take_part(scan, &part, report), report);
        assert_done(vxc_scan_describe(scan, report), report);
        assert_int_equal(vxc_report_find(report, "devices")->count, cases[i].devices);
        vxc_scan_destroy(scan);
        vxc_report_destroy(report);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_survey_fits_only_its_scan),
                                       cmocka_unit_test(a_survey_holds_the_outline_and_the_prior),
                                       cmocka_unit_test(parts_share_the_devices)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
