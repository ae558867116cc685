/* Resampling against its definition. */
#include <math.h>

#include "operations.h"

enum { WRAP, CLAMP, MIRROR, BORDER };
static const char *const addresses[] = {"wrap", "clamp", "mirror", "border"};

/* Walks an index back into the image, or returns -1. */
static int64_t inside(int64_t index, int64_t size, int address) {
    while (index < 0 || index >= size) {
        if (address == BORDER)
            return -1;
        if (address == MIRROR)
            index = index < 0 ? -1 - index : 2 * size - 1 - index;
        else if (address == WRAP)
            index += index < 0 ? size : -size;
        else
            index = index < 0 ? 0 : size - 1;
    }
    return index;
}

static double pixel(const vxc_array *image, double x, double y, size_t colour, int address) {
    int64_t column = inside((int64_t)floor(x), image->shape[1], address);
    int64_t row = inside((int64_t)floor(y), image->shape[0], address);
    int64_t colours = image->rank == 3 ? image->shape[2] : 1;
    if (column < 0 || row < 0)
        return 0;
    return creal(element(image, (row * image->shape[1] + column) * colours + colour));
}

static vxc_array mapped(const vxc_array *image, const double m[6], int width, int height,
                        bool linear, int address) {
    vxc_array result = blank(VXC_FLOAT32, (shape){height, width, image->shape[2]});
    size_t colours = image->rank == 3 ? image->shape[2] : 1;
    for (size_t i = 0; i < elements(&result); i++) {
        size_t c = i % colours, column = i / colours % width, row = i / colours / width;
        double x = m[0] * column + m[1] * row + m[2], y = m[3] * column + m[4] * row + m[5];
        double a = x - floor(x), b = y - floor(y), sum = 0;
        for (int down = 0; down < 2; down++)
            for (int right = 0; right < 2; right++)
                sum += (right ? a : 1 - a) * (down ? b : 1 - b) *
                       pixel(image, x + right, y + down, c, address);
        set_element(&result, i, linear ? sum : pixel(image, x + 0.5, y + 0.5, c, address));
    }
    return result;
}

/* With no `precision`, the point filter, which must give the very bits. */
static void check_map(const target *on, const vxc_array *image, const double m[6], int width,
                      int height, int address, const char *precision, double limit) {
    const char *settings =
        TEXT("matrix=%.17g,%.17g,%.17g,%.17g,%.17g,%.17g size=%d,%d address=%s color=%s %s%s", m[0],
             m[1], m[2], m[3], m[4], m[5], width, height, addresses[address],
             image->rank == 3 ? "yes" : "no", precision ? "precision=" : "interpolation=point",
             precision ? precision : "");
    vxc_array actual = result_of(on, vxc_resample_create, image, settings);
    vxc_array expected = mapped(image, m, width, height, precision, address);
    if (limit > 0)
        assert_close(&actual, &expected, limit, settings);
    else
        assert_same_bits(&actual, &expected, settings);
}

static void gives_a_ramp_back(void **state) {
    const target *on = usable_target(state);
    static const char *const shifts[] = {"0,0,1,0", "256,0,1,0", "-768,0,1,25600"};
    vxc_array ramp = blank(VXC_FLOAT32, (shape){256, 256});
    for (size_t i = 0; i < elements(&ramp); i++)
        set_element(&ramp, i, (double)i);
    for (int i = 0; i < COUNT(shifts); i++) {
        const char *settings = TEXT("interpolation=point address=wrap matrix=1,0,%s", shifts[i]);
        vxc_array back = result_of(on, vxc_resample_create, &ramp, settings);
        assert_same_bits(&back, &ramp, settings);
    }
    check_map(on, &ramp, (double[]){1, 0, 300, 0, 1, -519}, 256, 256, WRAP, NULL, 0);
}

static const shape images[] = {{1, 1},    {1, 5},      {3, 2},     {23, 37},
                               {16, 128}, {13, 11, 3}, {9, 14, 4}, {5, 6, 2}};

/* The matrices are exact in binary, and put many places halfway between two pixels. */
static void picks_the_nearest_pixel(void **state) {
    const target *on = usable_target(state);
    static const double matrices[][6] = {{0.875, 0.375, -20.5, -0.375, 1.125, -3.25},
                                         {0, -1, 10, 1, 0, -4}};
    for (int i = 0; i < COUNT(images); i++)
        for (int address = 0; address < COUNT(addresses); address++) {
            vxc_array image = noise(VXC_FLOAT32, images[i], -1, 1, (uint64_t)i);
            for (int m = 0; m < COUNT(matrices); m++)
                check_map(on, &image, matrices[m], 67, 29, address, NULL, 0);
        }
}

static void blends_within_each_precision(void **state) {
    const target *on = usable_target(state);
    static const double turn[] = {0.93, 0.31, -20.7, -0.29, 1.07, -3.3};
    for (int i = 0; i < COUNT(images); i++)
        for (int address = 0; address < COUNT(addresses); address++) {
            vxc_array image = noise(VXC_FLOAT32, images[i], 0, 1, (uint64_t)i);
            check_map(on, &image, turn, 67, 29, address, "fast", 5e-3);
            check_map(on, &image, turn, 67, 29, address, "exact", 1e-5);
        }
}

/* Long runs of pixels that never leave the image have loops of their own. */
static void magnifies_the_interior(void **state) {
    const target *on = usable_target(state);
    static const double zoom[] = {0x1.1p-5, 0x1p-6, 1.25, -0x1p-8, 0x1.3p-4, 2.5};
    for (int colours = 0; colours <= 4; colours++) {
        vxc_array image = noise(VXC_FLOAT32, (shape){12, 15, colours}, 0, 1, 5);
        check_map(on, &image, zoom, 261, 66, BORDER, NULL, 0);
        check_map(on, &image, zoom, 261, 66, BORDER, "exact", 1e-5);
    }
}

static void copies_at_whole_places_even_beside_infinity(void **state) {
    const target *on = usable_target(state);
    vxc_array image = noise(VXC_FLOAT32, (shape){7, 140}, -1, 1, 6);
    set_element(&image, 300, INFINITY);
    set_element(&image, 555, -0.0);
    vxc_array copy = result_of(on, vxc_resample_create, &image, "precision=exact");
    assert_same_bits(&copy, &image, "the identity");
}

static void is_linear(void **state) {
    assert_linear(usable_target(state), vxc_resample_create, VXC_FLOAT32, (shape){19, 33},
                  "matrix=0.9,0.1,-2.3,-0.1,0.9,1.7 address=mirror precision=exact", 1e-5);
}

int main(void) {
    const struct CMUnitTest tests[] = {OPERATION_TEST(gives_a_ramp_back),
                                       OPERATION_TEST(picks_the_nearest_pixel),
                                       OPERATION_TEST(blends_within_each_precision),
                                       OPERATION_TEST(magnifies_the_interior),
                                       OPERATION_TEST(copies_at_whole_places_even_beside_infinity),
                                       OPERATION_TEST(is_linear)};
    return run_on_devices(tests, COUNT(tests));
}
