/* A host program may have set a locale with a decimal comma. */
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "harness.h"

static void numbers_keep_their_point(void **state) {
    char folder[] = "/tmp/voxcone-locale-XXXXXX", text[256];
    assert_non_null(mkdtemp(folder));
    snprintf(text, sizeof text, "localedef -i de_DE -f UTF-8 %s/de_DE.UTF-8", folder);
    assert_int_equal(system(text), 0);
    setenv("LOCPATH", folder, 1);
    assert_non_null(setlocale(LC_ALL, "de_DE.UTF-8"));
    snprintf(text, sizeof text, "%.1f", 0.5);
    assert_string_equal(text, "0,5");

    vxc_report *report = vxc_report_create();
    vxc_options *options = vxc_options_create();
    assert_int_equal(vxc_options_set(options, "sod", "0,2", report), VXC_ERROR_INPUT);
    assert_non_null(strstr(vxc_report_error(report), "decimal comma"));
    apply(options, "columns=8 views=4 pixel-size=0.2");
    assert_done(vxc_options_set_numbers(options, "sod", &(double){12.5}, 1, report), report);
    vxc_simulation *simulation = NULL;
    assert_done(vxc_simulation_create(&simulation, options, report), report);
    snprintf(text, sizeof text, "%s/scan", folder);
    assert_done(vxc_simulation_write(simulation, text, NULL, report), report);
    vxc_report_destroy(report);

    report = vxc_report_create();
    vxc_scan *scan = NULL;
    assert_done(vxc_scan_open(&scan, text, NULL, report), report);
    assert_string_equal(vxc_report_find(report, "sod")->text, "12.5");
    assert_true(vxc_report_find(report, "pixel-size")->numbers[0] == 0.2);
    assert_string_equal(vxc_report_find(report, "voxel-size")->text, "0.1");

    vxc_scan_destroy(scan);
    vxc_simulation_destroy(simulation);
    vxc_options_destroy(options);
    vxc_report_destroy(report);
    setlocale(LC_ALL, "C");
    snprintf(text, sizeof text, "rm -r %s", folder);
    assert_int_equal(system(text), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(numbers_keep_their_point)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
