/* Axes longer than a GPU's textures, and than the 65535 blocks of a grid's y and z. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "operations.h"

enum { LONGEST = 65536 };
enum { X, Y, Z, COLUMNS, ROWS, VIEWS, AXES };

static const reference_scan base = {.views = 2,
                                    .rows = 2,
                                    .columns = 4,
                                    .sod = 400,
                                    .sdd = 800,
                                    .pitch = {0.01, 0.01},
                                    .start = 20,
                                    .arc = 360,
                                    .filter = "ram-lak",
                                    .cutoff = 1,
                                    .size = {1, 1, 1},
                                    .voxel = {0.005, 0.005, 0.005}};

static reference_scan stretched(int axis) {
    reference_scan scan = base;
    if (axis <= Z) {
        scan.size[axis] = LONGEST;
        scan.voxel[axis] /= LONGEST;
    } else if (axis == COLUMNS) {
        scan.columns = 16400; /* a texture would need twice as many */
        scan.size[X] = 4;
    } else if (axis == ROWS) {
        scan.rows = LONGEST;
        scan.size[Z] = 3;
        scan.voxel[Z] = 163;
    } else {
        scan.views = LONGEST + 1;
    }
    scan.center = (scan.columns - 1) / 2.0;
    scan.center_row = (scan.rows - 1) / 2.0;
    return scan;
}

/* Noise along the rows, and a slope down them, since a float places row 65535 only coarsely. */
static vxc_array views_of(const reference_scan *scan) {
    vxc_array lines = noise(VXC_FLOAT32, (shape){scan->views, scan->columns}, 1, 2, 1);
    vxc_array views = blank(VXC_FLOAT32, (shape){scan->views, scan->rows, scan->columns});
    for (int i = 0; i < (int)elements(&views); i++) {
        int column = i % scan->columns, row = i / scan->columns % scan->rows;
        int view = i / scan->columns / scan->rows;
        ((float *)views.data)[i] = ((float *)lines.data)[view * scan->columns + column] *
                                   (1 + (float)row / (float)scan->rows);
    }
    return views;
}

static vxc_array made_with(const reference_scan *scan, const vxc_array *views,
                           const char *settings) {
    vxc_options *options = options_for(scan, settings);
    vxc_array volume = reconstruct(views, options, NULL);
    vxc_options_destroy(options);
    return volume;
}

static bool is_cpu(const target *on) {
    return strstr(on->settings, "backend=cpu");
}

static double *expected_of(const reference_scan *scan, const vxc_array *views) {
    if (scan->columns > base.columns) { /* the reference convolves directly, which takes long */
        vxc_array volume = made_with(scan, views, "backend=cpu precision=exact");
        double *expected = widened(&volume);
        free(volume.data);
        return expected;
    }
    double *integrals = widened(views), *expected = reference_fdk(scan, integrals, true);
    free(integrals);
    return expected;
}

static void fdk_takes_long_axes(void **state) {
    const target *on = usable_target(state);
    for (int axis = 0; axis < VIEWS; axis++) {
        if (axis == COLUMNS && is_cpu(on))
            continue;
        reference_scan scan = stretched(axis);
        vxc_array views = views_of(&scan), volume = made_with(&scan, &views, on->settings);
        double *expected = expected_of(&scan, &views);
        double error = relative_error(volume.data, expected, elements(&volume));
        if (!(error < 5e-3))
            fail_msg("with axis %d stretched, the volume is off by %g", axis, error);
        free(expected);
        free(volume.data);
    }
}

static double product(const vxc_array *a, const vxc_array *b) {
    double sum = 0;
    for (size_t i = 0; i < elements(a); i++)
        sum += (double)((float *)a->data)[i] * ((float *)b->data)[i];
    return sum;
}

static vxc_status make_projector(vxc_projector **projector, const target *on,
                                 const reference_scan *scan, vxc_report *report) {
    const int *size = scan->size;
    const double *voxel = scan->voxel;
    vxc_options *options = options_on(on, "sod=400 sdd=800 pixel-size=0.01 arc=360 start-angle=20");
    apply(options, TEXT("views=%d rows=%d columns=%d", scan->views, scan->rows, scan->columns));
    apply(options, TEXT("size=%d,%d,%d", size[X], size[Y], size[Z]));
    apply(options, TEXT("voxel-size=%g,%g,%g", voxel[X], voxel[Y], voxel[Z]));
    vxc_status status = vxc_projector_create(projector, options, report);
    vxc_options_destroy(options);
    return status;
}

static void the_projector_takes_long_axes(void **state) {
    const target *on = usable_target(state);
    static const int axes[] = {X, Y, Z, ROWS, VIEWS};
    vxc_report *report = vxc_report_create();
    for (int i = 0; i < COUNT(axes); i++) {
        reference_scan scan = stretched(axes[i]);
        int *size = scan.size;
        vxc_projector *projector = NULL;
        if (axes[i] == Y && !is_cpu(on)) {
            assert_int_equal(make_projector(&projector, on, &scan, report), VXC_ERROR_DEVICE);
            const char *limit = strstr(vxc_report_error(report), "at most ");
            assert_non_null(limit);
            size[Y] = limit ? (int)strtol(limit + strlen("at most "), NULL, 10) : 0;
            assert_true(size[Y] > 65500);
        }
        assert_done(make_projector(&projector, on, &scan, report), report);
        vxc_array volume = noise(VXC_FLOAT32, (shape){size[Z], size[Y], size[X]}, 1, 1, 0);
        vxc_array views = views_of(&scan), cast = blank(VXC_FLOAT32, views.shape);
        vxc_array smeared = blank(VXC_FLOAT32, volume.shape);
        assert_done(vxc_projector_forward(projector, &volume, &cast, NULL, report), report);
        assert_done(vxc_projector_adjoint(projector, &views, &smeared, NULL, report), report);
        double ratio = product(&cast, &views) / product(&smeared, &volume);
        /* Two rays are all that cross z, and a float places slice 65535 to 1/256 of a voxel. */
        if (!(fabs(ratio - 1) < (axes[i] == Z ? 2.0 / 256 : 1e-4)))
            fail_msg("with axis %d stretched, the products differ by %g", axes[i], ratio - 1);
        vxc_projector_destroy(projector);
    }
    vxc_report_destroy(report);
}

static void resampling_takes_long_axes(void **state) {
    const target *on = usable_target(state);
    static const shape shapes[] = {{2, LONGEST}, {LONGEST, 2}};
    for (int i = 0; i < COUNT(shapes); i++) {
        vxc_array x = noise(VXC_FLOAT32, shapes[i], -1, 1, 1);
        vxc_array y = result_of(on, vxc_resample_create, &x, "interpolation=point");
        assert_same_bits(&y, &x, "the identity");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {OPERATION_TEST(fdk_takes_long_axes),
                                       OPERATION_TEST(the_projector_takes_long_axes),
                                       OPERATION_TEST(resampling_takes_long_axes)};
    return run_on_devices(tests, COUNT(tests));
}
