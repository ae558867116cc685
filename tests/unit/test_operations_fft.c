/* The FFT against its definition, and the identities that follow from it. */
#include <math.h>

#include "operations.h"

static const vxc_type types[] = {VXC_FLOAT32, VXC_FLOAT64, VXC_COMPLEX64, VXC_COMPLEX128};

static const struct {
    int rank;
    shape lengths;
} cases[] = {{1, {1}},        {1, {2}},          {1, {3, 1}},   {1, {5, 7}}, {1, {101}},
             {1, {2, 3, 64}}, {1, {11001, 3}},   {2, {1, 1}},   {2, {9, 2}}, {2, {3, 6, 11}},
             {3, {1, 4, 1}},  {3, {2, 5, 3, 8}}, {3, {4, 7, 9}}};

static double limit_of(vxc_type type) {
    return type == VXC_FLOAT32 || type == VXC_COMPLEX64 ? 2e-6 : 1e-13;
}

/* The defining sum along each axis, of which the last keeps `width` frequencies. */
static vxc_array summed(const vxc_array *input, int rank, int64_t width) {
    vxc_array x = converted(input, VXC_COMPLEX128);
    for (int64_t axis = x.rank - 1, inner = 1; axis >= x.rank - rank; inner *= x.shape[axis--]) {
        int64_t length = x.shape[axis], kept = axis == x.rank - 1 ? width : length;
        const double complex *from = x.data;
        x.shape[axis] = kept;
        x = blank(VXC_COMPLEX128, x.shape);
        for (int64_t i = 0; i < (int64_t)elements(&x); i++) {
            int64_t k = i / inner % kept, start = i / inner / kept * length * inner + i % inner;
            double complex sum = 0;
            for (int64_t n = 0; n < length; n++)
                sum += from[start + n * inner] *
                       cexp(-2 * M_PI * I * (double)(n * k % length) / (double)length);
            set_element(&x, (size_t)i, sum);
        }
    }
    return x;
}

/* In a half spectrum, most frequencies stand for their mirror images too. */
static double energy(const vxc_array *array, int64_t full_width) {
    int64_t width = array->shape[array->rank - 1];
    long double sum = 0;
    for (size_t i = 0; i < elements(array); i++) {
        int64_t k = (int64_t)i % width;
        sum += pow(cabs(element(array, i)), 2) * (k && full_width - k >= width ? 2 : 1);
    }
    return (double)sum;
}

static void check_transform(const target *on, vxc_type type, int rank, const shape lengths) {
    vxc_array x = noise(type, lengths, -1, 1, 7);
    bool real = type < VXC_COMPLEX64;
    int64_t width = x.shape[x.rank - 1];
    const char *forward = TEXT("rank=%d", rank);
    vxc_array spectrum = result_of(on, vxc_fft_create, &x, forward);
    vxc_array expected = summed(&x, rank, real ? width / 2 + 1 : width);
    assert_int_equal(vxc_type_size(spectrum.type), vxc_type_size(type) * (real ? 2 : 1));
    assert_close(&spectrum, &expected, limit_of(type), forward);

    double ratio = energy(&spectrum, width) / energy(&x, width);
    for (int axis = x.rank - rank; axis < x.rank; axis++)
        ratio /= (double)x.shape[axis];
    assert_true(fabs(ratio - 1) <= limit_of(type));

    const char *inverse = real ? TEXT("rank=%d inverse=yes real=%d", rank, (int)width)
                               : TEXT("rank=%d inverse=yes", rank);
    vxc_array back = result_of(on, vxc_fft_create, &spectrum, inverse);
    assert_int_equal(back.type, type);
    assert_close(&back, &x, limit_of(type), inverse);
}

static void matches_the_sum_keeps_energy_and_comes_back(void **state) {
    const target *on = usable_target(state);
    for (int c = 0; c < COUNT(cases); c++)
        for (int t = 0; t < COUNT(types); t++)
            check_transform(on, types[t], cases[c].rank, cases[c].lengths);
}

static void is_linear(void **state) {
    const target *on = usable_target(state);
    for (int t = 0; t < COUNT(types); t++)
        for (int rank = 1; rank <= 3; rank++)
            assert_linear(on, vxc_fft_create, types[t], (shape){3, 5, 14},
                          TEXT("rank=%d inverse=%s", rank, rank == 2 ? "yes" : "no"),
                          limit_of(types[t]));
}

/* As in NumPy, whatever keeps a half spectrum from being a real array's is dropped. */
static void takes_any_half_spectrum(void **state) {
    const target *on = usable_target(state);
    for (int width = 8; width <= 9; width++) {
        vxc_array half = noise(VXC_COMPLEX128, (shape){3, 4, 5}, -1, 1, 3);
        vxc_array expected = blank(VXC_FLOAT64, (shape){3, 4, width});
        for (int i = 0; i < 3 * 4 * width; i++) {
            int image = i / width / 4, y = i / width % 4, x = i % width;
            double complex sum = 0;
            for (int v = 0; v < 4; v++)
                for (int u = 0; u < 5; u++)
                    sum += element(&half, (image * 4 + v) * 5 + u) * (2 * u % width ? 2 : 1) *
                           cexp(2 * M_PI * I * (v * y / 4.0 + (double)u * x / width));
            set_element(&expected, i, sum / (4 * width));
        }
        const char *settings = TEXT("rank=2 inverse=yes real=%d", width);
        vxc_array actual = result_of(on, vxc_fft_create, &half, settings);
        assert_close(&actual, &expected, 1e-13, settings);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {OPERATION_TEST(matches_the_sum_keeps_energy_and_comes_back),
                                       OPERATION_TEST(is_linear),
                                       OPERATION_TEST(takes_any_half_spectrum)};
    return run_on_devices(tests, COUNT(tests));
}
