/* Calibration of views in memory, through the public interface. */
#include <math.h>
#include <stdlib.h>

#include "harness.h"

enum { VIEWS = 60, COLUMNS = 64 };

#define CENTER 35.3

typedef struct {
    float pixels[VIEWS][COLUMNS];
    vxc_report *report;
    vxc_scan *scan;
} fixture;

/* One row of a parallel beam, through a Gaussian blob that is 12 pixels off the axis. */
static fixture *open_blob(double height, const char *settings) {
    fixture *self = allocate(1, sizeof *self);
    for (int view = 0; view < VIEWS; view++)
        for (int column = 0; column < COLUMNS; column++) {
            double away = column - CENTER - 12 * cos(2 * M_PI * view / VIEWS);
            self->pixels[view][column] = (float)(height * exp(-away * away / 8));
        }
    vxc_array views = vxc_array_3d(self->pixels, VXC_FLOAT32, VIEWS, 1, COLUMNS);
    vxc_options *options = vxc_options_create();
    apply(options, "beam=parallel arc=360 input-kind=attenuation");
    apply(options, settings);
    self->report = vxc_report_create();
    assert_done(vxc_scan_wrap(&self->scan, &views, options, self->report), self->report);
    vxc_options_destroy(options);
    return self;
}

static void close_blob(fixture *self) {
    vxc_scan_destroy(self->scan);
    vxc_report_destroy(self->report);
    free(self);
}

static double center_of(const fixture *self) {
    const vxc_value *value = vxc_report_find(self->report, "center");
    return value && value->count ? value->numbers[0] : NAN;
}

static void calibrating_leaves_the_geometry(void **state) {
    fixture *self = open_blob(1, "");
    assert_done(vxc_scan_calibrate(self->scan, NULL, self->report), self->report);
    assert_true(fabs(center_of(self) - CENTER) < 0.02);
    assert_done(vxc_scan_survey(self->scan, NULL, self->report), self->report);
    assert_true(center_of(self) == 31.5);
    close_blob(self);
}

static void an_array_may_ask_for_auto(void **state) {
    fixture *self = open_blob(1, "center=auto");
    assert_true(isnan(center_of(self)));
    assert_done(vxc_scan_survey(self->scan, NULL, self->report), self->report);
    assert_true(fabs(center_of(self) - CENTER) < 0.02);
    close_blob(self);
}

static void nothing_to_find(void **state) {
    fixture *self = open_blob(0, "");
    assert_int_equal(vxc_scan_calibrate(self->scan, NULL, self->report), VXC_ERROR_DATA);
    close_blob(self);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(calibrating_leaves_the_geometry),
                                       cmocka_unit_test(an_array_may_ask_for_auto),
                                       cmocka_unit_test(nothing_to_find)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
