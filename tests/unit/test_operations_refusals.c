/* Bad requests get a message that names the fault, and write nothing. */
#include <math.h>
#include <string.h>

#include "operations.h"

static const creator creators[] = {vxc_fft_create, vxc_blur_create, vxc_resample_create,
                                   vxc_batchnorm_create};

static void assert_refused(vxc_status status, const vxc_report *report, const char *word) {
    if (status != VXC_ERROR_INPUT || !strstr(vxc_report_error(report), word))
        fail_msg("wanted a refusal with \"%s\", but got status %d: %s", word, status,
                 vxc_report_error(report));
}

static void assert_no_plan(creator create, const vxc_array *input, vxc_options *options,
                           const char *word) {
    vxc_report *report = vxc_report_create();
    vxc_operation *operation = (vxc_operation *)report;
    assert_refused(create(&operation, input, options, report), report, word);
    assert_null(operation);
    vxc_report_destroy(report);
    vxc_options_destroy(options);
}

static void refuses_what_is_not_an_array(void **state) {
    const target *on = usable_target(state);
    static const vxc_array inputs[] = {{NULL, VXC_FLOAT32, 2, {0, 4}},
                                       {NULL, VXC_FLOAT32, 2, {4, 0}},
                                       {NULL, VXC_FLOAT32, 2, {4, -1}},
                                       {NULL, VXC_FLOAT32, 2, {1LL << 40, 1LL << 40}},
                                       {NULL, VXC_FLOAT32, 0},
                                       {NULL, VXC_FLOAT32, VXC_MAX_RANK + 1},
                                       {NULL, 0, 2, {4, 4}},
                                       {NULL, 99, 2, {4, 4}},
                                       {NULL, VXC_FLOAT32, 2, {4, 4}, .memory = 9}};
    for (int c = 0; c < COUNT(creators); c++)
        for (int i = 0; i < COUNT(inputs); i++)
            assert_no_plan(creators[c], &inputs[i], options_on(on, ""), "input");
}

static void refuses_options_that_do_not_fit_the_array(void **state) {
    const target *on = usable_target(state);
    static const struct {
        creator create;
        vxc_array input;
        const char *settings, *word;
    } cases[] = {
        {vxc_fft_create, {NULL, VXC_FLOAT32, 1, {8}}, "rank=2", "rank"},
        {vxc_fft_create, {NULL, VXC_COMPLEX64, 1, {5}}, "real=8", "inverse"},
        {vxc_fft_create, {NULL, VXC_COMPLEX64, 1, {5}}, "inverse=yes real=10", "8 or 9"},
        {vxc_blur_create, {NULL, VXC_COMPLEX64, 1, {8}}, "", "complex64"},
        {vxc_blur_create, {NULL, VXC_FLOAT32, 4, {2, 2, 2, 2}}, "", "axes"},
        {vxc_blur_create, {NULL, VXC_FLOAT32, 1, {3}}, "color=yes", "axes"},
        {vxc_blur_create, {NULL, VXC_FLOAT32, 2, {8, 8}}, "order=1", "axis"},
        {vxc_blur_create, {NULL, VXC_FLOAT32, 2, {8, 8}}, "order=1 axis=-3", "axis"},
        {vxc_blur_create, {NULL, VXC_UINT8, 3, {8, 8, 4}}, "order=1 axis=2", "axis"},
        {vxc_resample_create, {NULL, VXC_COMPLEX128, 2, {8, 8}}, "", "complex128"},
        {vxc_resample_create, {NULL, VXC_FLOAT32, 1, {8}}, "", "axes"},
        {vxc_resample_create, {NULL, VXC_FLOAT32, 3, {8, 8, 8}}, "", "color"},
        {vxc_resample_create, {NULL, VXC_FLOAT32, 2, {8, 8}}, "size=4,5,6", "size"},
        {vxc_resample_create, {NULL, VXC_FLOAT32, 2, {8, 8}}, "matrix=1e9,0,0,0,1,0", "matrix"},
        {vxc_batchnorm_create, {NULL, VXC_COMPLEX64, 2, {8, 8}}, "", "complex64"}};
    for (int i = 0; i < COUNT(cases); i++)
        assert_no_plan(cases[i].create, &cases[i].input, options_on(on, cases[i].settings),
                       cases[i].word);

    vxc_array x = blank(VXC_FLOAT32, (shape){4, 6});
    const vxc_array gammas[] = {noise(VXC_FLOAT32, (shape){4}, 1, 2, 0),
                                blank(VXC_FLOAT32, (shape){6})};
    for (int i = 0; i < COUNT(gammas); i++) {
        vxc_options *options = options_on(on, "");
        assert_int_equal(vxc_options_set_array(options, "gamma", &gammas[i], NULL), VXC_OK);
        assert_no_plan(vxc_batchnorm_create, &x, options, "gamma");
    }
}

static void refuses_a_bad_sigma(void **state) {
    static const double sigmas[] = {-1, -1e-30, 1e300, INFINITY, NAN};
    vxc_options *options = options_on(usable_target(state), "");
    vxc_report *report = vxc_report_create();
    for (int i = 0; i < COUNT(sigmas); i++) {
        assert_refused(vxc_options_set_numbers(options, "sigma", &sigmas[i], 1, report), report,
                       "sigma");
        assert_refused(vxc_options_set(options, "sigma", TEXT("%g", sigmas[i]), report), report,
                       "sigma");
    }
    vxc_report_destroy(report);
    vxc_options_destroy(options);
}

enum { FAULTS = 7 };

static vxc_array faulty(vxc_array array, int fault) {
    array.type = fault == 0 ? VXC_INT32 : array.type;
    array.shape[1] = fault == 1 ? array.shape[1] - 1 : fault == 2 ? 0 : array.shape[1];
    array.rank -= fault == 3;
    array.data = fault == 4 ? NULL : (char *)array.data + (fault == 5);
    array.memory = fault == 6 ? VXC_MEMORY_CUDA : array.memory;
    array.device = fault == 6 ? 99 : 0;
    return array;
}

static void refuses_arrays_that_differ_from_the_plan(void **state) {
    const target *on = usable_target(state);
    vxc_array x = noise(VXC_FLOAT32, (shape){4, 6}, -1, 1, 1);
    vxc_report *report = vxc_report_create();
    for (int c = 0; c < COUNT(creators); c++) {
        vxc_operation *operation = plan_on(on, creators[c], &x, "");
        vxc_array y = blank_output(operation);
        for (int fault = 0; fault < FAULTS; fault++) {
            vxc_array bad_x = faulty(x, fault), bad_y = faulty(y, fault);
            assert_refused(vxc_operation_execute(operation, &bad_x, &y, NULL, report), report,
                           "input");
            assert_refused(vxc_operation_execute(operation, &x, &bad_y, NULL, report), report,
                           "output");
        }
        vxc_array too_short = blank(VXC_FLOAT32, (shape){5});
        assert_refused(vxc_batchnorm_execute(operation, &x, &y, NULL, &too_short, NULL, report),
                       report, "variance");
        assert_blank(&too_short);
        assert_blank(&y);

        execute(operation, &x, &y, NULL);
        assert_done(vxc_operation_verify(operation, &x, &y, NULL, report), report);
        vxc_operation_destroy(operation);
    }
    vxc_report_destroy(report);
}

int main(void) {
    const struct CMUnitTest tests[] = {OPERATION_TEST(refuses_what_is_not_an_array),
                                       OPERATION_TEST(refuses_options_that_do_not_fit_the_array),
                                       OPERATION_TEST(refuses_a_bad_sigma),
                                       OPERATION_TEST(refuses_arrays_that_differ_from_the_plan)};
    return run_on_devices(tests, COUNT(tests));
}
