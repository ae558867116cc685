/* The blur against a sampled Gaussian, and on inputs whose result is known. */
#include <math.h>

#include "operations.h"

static const double limits[] = {0.005, 0.03, 0.06};

static void convolve(vxc_array *array, int axis, double sigma, int order, bool clamp) {
    int64_t length = array->shape[axis], inner = 1;
    for (int later = axis + 1; later < array->rank; later++)
        inner *= array->shape[later];
    int radius = (int)ceil(6 * sigma);
    double *taps = (double *)blank(VXC_FLOAT64, (shape){2 * radius + 1}).data + radius, area = 0;
    for (int k = -radius; k <= radius; k++) {
        double t = k / sigma, bell = exp(-t * t / 2);
        taps[k] = bell * (order == 0 ? 1 : order == 1 ? t / sigma : (t * t - 1) / (sigma * sigma));
        area += bell;
    }
    const double *from = array->data;
    *array = blank(VXC_FLOAT64, array->shape);
    for (int64_t i = 0, count = (int64_t)elements(array); i < count; i++) {
        int64_t n = i / inner % length;
        double sum = 0;
        for (int k = -radius; k <= radius; k++) {
            int64_t at = n + k < 0 ? 0 : n + k >= length ? length - 1 : n + k;
            sum += clamp || at == n + k ? taps[k] * from[i + (at - n) * inner] : 0;
        }
        ((double *)array->data)[i] = sum / area;
    }
}

static void check_blur(const target *on, const vxc_array *x, bool colour, double sigma, int order,
                       int axis, bool clamp) {
    vxc_array expected = converted(x, VXC_FLOAT64);
    for (int a = 0; a < x->rank - colour; a++)
        convolve(&expected, a, sigma, a == axis ? order : 0, clamp);
    const char *settings = TEXT("sigma=%g order=%d axis=%d edge=%s color=%s", sigma, order, axis,
                                clamp ? "clamp" : "zero", colour ? "yes" : "no");
    vxc_array actual = result_of(on, vxc_blur_create, x, settings);
    double peak = 0, limit = sigma < 1 && !order ? 1e-4 : limits[order];
    for (size_t i = 0; i < elements(x); i++)
        peak = fmax(peak, cabs(element(&expected, i)));
    assert_close(&actual, &expected, limit, settings);
    assert_each_close(&actual, &expected, limit * peak, settings);
}

static void follows_a_gaussian_on_noise_impulses_and_steps(void **state) {
    const target *on = usable_target(state);
    static const double sigmas[] = {0.9, 1, 1.5, 10, 100};
    for (int kind = 0; kind < 3; kind++) {
        vxc_array x = noise(VXC_FLOAT32, (shape){1201}, -1, 1, 1);
        for (size_t i = 0; kind && i < elements(&x); i++)
            set_element(&x, i, kind == 1 ? i == 511 : i >= 511);
        for (int s = 0; s < COUNT(sigmas); s++)
            for (int order = 0; order <= 2; order++)
                check_blur(on, &x, false, sigmas[s], order, 0, (s + order + kind) % 2);
    }
}

/* The shapes fall on both sides of each size at which an axis is cut or its lines are grouped. */
static void takes_any_shape(void **state) {
    const target *on = usable_target(state);
    static const struct {
        shape lengths;
        bool colour;
    } cases[] = {{{2}},
                 {{3, 2}},
                 {{2, 3, 4}},
                 {{33, 65}},
                 {{9, 531}},
                 {{531, 17}},
                 {{3, 1024}},
                 {{5, 19, 37}},
                 {{259, 15}},
                 {{131, 3}, true},
                 {{21, 30, 4}, true},
                 {{4, 5, 6, 3}, true},
                 {{3, 140, 2}, true}};
    for (int c = 0; c < COUNT(cases); c++) {
        vxc_array x = noise(VXC_FLOAT32, cases[c].lengths, -1, 1, (uint64_t)c);
        bool colour = cases[c].colour;
        for (int clamp = 0; clamp < 2; clamp++) {
            check_blur(on, &x, colour, 0.7, 0, 0, clamp);
            for (int axis = 0; axis < x.rank - colour; axis++)
                check_blur(on, &x, colour, 1.7, (c + axis + clamp) % 3, axis, clamp);
        }
    }
}

static void keeps_a_constant(void **state) {
    const target *on = usable_target(state);
    static const double sigmas[] = {0, 0.1, 1, 500};
    static const shape shapes[] = {{1}, {2}, {3}, {4}, {1, 1}, {4, 1, 3}, {2, 700}, {700, 18}};
    for (int i = 0; i < COUNT(shapes); i++)
        for (int s = 0; s < COUNT(sigmas); s++)
            for (int order = 0; order <= 2; order++) {
                vxc_array x = noise(VXC_FLOAT32, shapes[i], 7, 7, 0);
                vxc_array expected = order ? noise(VXC_FLOAT32, shapes[i], 0, 0, 0) : x;
                const char *settings = TEXT("sigma=%g order=%d axis=-1", sigmas[s], order);
                vxc_array actual = result_of(on, vxc_blur_create, &x, settings);
                assert_each_close(&actual, &expected, 7 * 1e-4 / pow(fmax(sigmas[s], 1), order),
                                  settings);
            }
}

static void measures_slope_and_curvature(void **state) {
    const target *on = usable_target(state);
    static const double sigmas[] = {0, 0.1, 0.5, 0.99, 1, 4};
    enum { MIDDLE = 100 };
    vxc_array x = blank(VXC_FLOAT32, (shape){2 * MIDDLE + 1});
    for (int n = -MIDDLE; n <= MIDDLE; n++)
        set_element(&x, MIDDLE + n, 2 + 3 * n + 2.5 * n * n);
    for (int s = 0; s < COUNT(sigmas); s++)
        for (int order = 1; order <= 2; order++) {
            vxc_array y =
                result_of(on, vxc_blur_create, &x, TEXT("sigma=%g order=%d", sigmas[s], order));
            assert_true(cabs(element(&y, MIDDLE) - (order == 1 ? 3 : 5)) < 1e-4);
        }
}

static void changes_nothing_at_sigma_zero(void **state) {
    vxc_array x = noise(VXC_FLOAT32, (shape){5, 70, 3}, -1, 1, 2);
    vxc_array y = result_of(usable_target(state), vxc_blur_create, &x, "sigma=0");
    assert_same_bits(&y, &x, "sigma=0");
}

static void is_linear(void **state) {
    const target *on = usable_target(state);
    assert_linear(on, vxc_blur_create, VXC_FLOAT32, (shape){37, 41}, "sigma=0.6", 1e-5);
    assert_linear(on, vxc_blur_create, VXC_FLOAT32, (shape){7, 9, 150}, "sigma=3 order=1 axis=2",
                  1e-5);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        OPERATION_TEST(follows_a_gaussian_on_noise_impulses_and_steps),
        OPERATION_TEST(takes_any_shape),
        OPERATION_TEST(keeps_a_constant),
        OPERATION_TEST(measures_slope_and_curvature),
        OPERATION_TEST(changes_nothing_at_sigma_zero),
        OPERATION_TEST(is_linear)};
    return run_on_devices(tests, COUNT(tests));
}
