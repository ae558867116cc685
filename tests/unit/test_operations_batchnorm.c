/* Batch normalisation against two passes in float64. */
#include <math.h>

#include "operations.h"

enum { OUTPUT, MEAN, VARIANCE, RESULTS };

static void expect(vxc_array expected[RESULTS], const vxc_array *x, const vxc_array *gamma,
                   const vxc_array *beta, double epsilon) {
    size_t count = (size_t)x->shape[0], positions = elements(x) / count;
    for (size_t p = 0; p < positions; p++) {
        double mean = 0, variance = 0;
        for (size_t n = 0; n < count; n++)
            mean += creal(element(x, n * positions + p));
        mean /= (double)count;
        for (size_t n = 0; n < count; n++)
            variance += pow(creal(element(x, n * positions + p)) - mean, 2) / (double)count;
        for (size_t i = p; i < count * positions; i += positions)
            set_element(&expected[OUTPUT], i,
                        element(gamma, p % elements(gamma)) * (element(x, i) - mean) /
                                sqrt(variance + epsilon) +
                            element(beta, p % elements(beta)));
        set_element(&expected[MEAN], p, mean);
        set_element(&expected[VARIANCE], p, variance);
    }
}

static void check(const target *on, const vxc_array *x, bool per_position, double epsilon) {
    shape sample = {1};
    for (int axis = 1; axis < x->rank; axis++)
        sample[axis - 1] = x->shape[axis];
    vxc_array gamma = noise(VXC_FLOAT32, (shape){1}, -1.5, -1.5, 0);
    vxc_array beta = noise(VXC_FLOAT32, (shape){1}, 0.25, 0.25, 0);
    vxc_options *options = options_on(on, TEXT("gamma=-1.5 beta=0.25 epsilon=%g", epsilon));
    vxc_report *report = vxc_report_create();
    if (per_position) {
        gamma = noise(VXC_FLOAT32, sample, -2, 2, 11);
        beta = noise(VXC_FLOAT64, sample, -1, 1, 12);
        assert_done(vxc_options_set_array(options, "gamma", &gamma, report), report);
        assert_done(vxc_options_set_array(options, "beta", &beta, report), report);
    }
    vxc_array actual[RESULTS], expected[RESULTS];
    for (int i = 0; i < RESULTS; i++) {
        actual[i] = blank(VXC_FLOAT32, i == OUTPUT ? x->shape : sample);
        expected[i] = blank(VXC_FLOAT64, actual[i].shape);
    }
    vxc_operation *operation = NULL;
    assert_done(vxc_batchnorm_create(&operation, x, options, report), report);
    assert_done(vxc_batchnorm_execute(operation, x, &actual[OUTPUT], &actual[MEAN],
                                      &actual[VARIANCE], NULL, report),
                report);
    vxc_operation_destroy(operation);
    vxc_report_destroy(report);
    vxc_options_destroy(options);

    expect(expected, x, &gamma, &beta, epsilon);
    assert_close(&actual[OUTPUT], &expected[OUTPUT], 1e-5, "the output");
    assert_close(&actual[MEAN], &expected[MEAN], 2e-7, "the mean");
    if (x->shape[0] == 1)
        assert_each_close(&actual[VARIANCE], &expected[VARIANCE], 0, "the variance");
    else
        assert_close(&actual[VARIANCE], &expected[VARIANCE], 1e-5, "the variance");
}

/* Mean 1000 and deviation 1, where squares summed in float32 lose everything. */
static vxc_array far_from_zero(const shape lengths) {
    return noise(VXC_FLOAT32, lengths, 1000 - sqrt(3), 1000 + sqrt(3), (uint64_t)lengths[0]);
}

static void takes_any_count(void **state) {
    const target *on = usable_target(state);
    static const int counts[] = {1, 2, 3, 7, 16, 17, 33, 128, 129, 513, 1025, 2049, 4100};
    for (int i = 0; i < COUNT(counts); i++) {
        vxc_array x = far_from_zero((shape){counts[i], 11});
        check(on, &x, i % 2, 1e-6);
    }
}

static void takes_any_shape(void **state) {
    const target *on = usable_target(state);
    static const shape shapes[] = {{1},      {5},      {200003},     {50001, 3}, {9, 256},
                                   {9, 257}, {1, 300}, {6, 2, 3, 5}, {5, 9001}};
    for (int i = 0; i < COUNT(shapes); i++)
        for (int per_position = 0; per_position < 2; per_position++) {
            vxc_array x = far_from_zero(shapes[i]);
            check(on, &x, per_position, per_position ? 0.5 : 1e-6);
        }
}

/* The first sample is a natural origin for the sums, and here the worst one. */
static void withstands_an_outlier(void **state) {
    vxc_array x = far_from_zero((shape){3000, 5});
    for (size_t p = 0; p < 5; p++)
        set_element(&x, p, 0);
    check(usable_target(state), &x, false, 1e-6);
}

static void turns_a_constant_into_beta(void **state) {
    const target *on = usable_target(state);
    static const shape shapes[] = {{1, 3}, {7, 300}, {2500, 2}};
    for (int i = 0; i < COUNT(shapes); i++)
        for (int soft = 0; soft < 2; soft++) {
            vxc_array x = noise(VXC_FLOAT32, shapes[i], 1000.1, 1000.1, 0);
            vxc_array beta = noise(VXC_FLOAT32, shapes[i], 3, 3, 0);
            const char *settings = soft ? "beta=3" : "beta=3 epsilon=0";
            vxc_array y = result_of(on, vxc_batchnorm_create, &x, settings);
            assert_same_bits(&y, &beta, settings);
        }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        OPERATION_TEST(takes_any_count), OPERATION_TEST(takes_any_shape),
        OPERATION_TEST(withstands_an_outlier), OPERATION_TEST(turns_a_constant_into_beta)};
    return run_on_devices(tests, COUNT(tests));
}
