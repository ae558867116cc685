/* A slab reads only the views that see it, and gets the same voxels as if it had read them all. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "device/backends.h"
#include "engine/scheduler.h"
#include "geometry/constructors.h"
#include "harness.h"

enum { VIEWS = 48, ROWS = 8, COLUMNS = 24, SIDE = 16, SLICES = 32, SLAB = 4 };

typedef struct {
    vxc_source source;
    _Atomic int reads;
} counted;

static vxc_status read_noise(const vxc_source *source, int view, vxc_range rows, void *pixels,
                             vxc_report *report) {
    ((counted *)source)->reads++;
    for (int i = 0; i < rows.count * COLUMNS; i++)
        ((float *)pixels)[i] = (float)sin(1.7 * view + 0.9 * (rows.first * COLUMNS + i));
    return VXC_OK;
}

/* The source and the detector rise along the volume as they turn. */
static vxc_pose rising(const vxc_trajectory *outline, const void *context, int view,
                       double *angle) {
    const vxc_trajectory *circle = context;
    vxc_pose pose = circle->poses[view];
    double height = (view / (VIEWS - 1.0) - 0.5) * SLICES;
    pose.source[VXC_Z] += height;
    pose.principal[VXC_Z] += height;
    *angle = circle->angles[view];
    return pose;
}

/* Returns the number of reads. */
static int run_in_slabs(float *volume, vxc_work work, int slab) {
    counted views = {.source = {.views = VIEWS,
                                .rows = ROWS,
                                .columns = COLUMNS,
                                .stored = VXC_FLOAT32,
                                .read = read_noise}};
    vxc_report *report = vxc_report_create();
    work.tuning.slab = slab;
    assert_done(vxc_reconstruct_once(work, &views.source, volume, NULL, report), report);
    vxc_report_destroy(report);
    return views.reads;
}

static void slabs_leave_out_views_that_miss_them(void **state) {
    const char *settings = usable_target(state)->settings;
    const char *backend = strstr(settings, "=cuda")  ? "cuda"
                          : strstr(settings, "=hip") ? "hip"
                                                     : "cpu";
    double angles[VIEWS];
    for (int view = 0; view < VIEWS; view++)
        angles[view] = 2 * VXC_PI * view / VIEWS;
    const vxc_trajectory outline = {
        .views = VIEWS,
        .detector = {.columns = COLUMNS, .rows = ROWS, .pitch = {2, 2}, .center = {11.5, 3.5}},
        .circle = {.sod = 100, .sdd = 200}};
    vxc_problem job = {
        .pixel_type = VXC_FLOAT32,
        .bin = 1,
        .exact = true,
        .cutoff = 1,
        .grid = {.size = {SIDE, SIDE, SLICES}, .voxel = {1, 1, 1}, .first = {-7.5, -7.5, -15.5}}};
    vxc_trajectory circle;
    assert_int_equal(vxc_trajectory_circle(&circle, outline, angles, NULL), VXC_OK);
    assert_int_equal(vxc_trajectory_make(&job.geometry, outline, rising, &circle, NULL), VXC_OK);
    vxc_work work = {.flat_field = &(vxc_flat_field){.uniform_gain = 1},
                     .backend = vxc_backend_named(backend),
                     .tuning.threads = 2,
                     .workers = 1,
                     .host_budget = 1 << 30,
                     .device_budget = 1 << 30};
    assert_int_equal(vxc_design_make(&work.design, &job, NULL), VXC_OK);

    size_t voxels = (size_t)SIDE * SIDE * SLICES;
    float *whole = allocate(voxels, sizeof *whole), *cut = allocate(voxels, sizeof *cut);
    int terms = VIEWS;
    for (int view = 0; view < VIEWS; view++)
        terms += vxc_hilbert_term(&work.design, view) >= 0;
    assert_int_equal(run_in_slabs(whole, work, SLICES), terms);
    assert_in_range(run_in_slabs(cut, work, SLAB), terms, terms * SLICES / SLAB / 2);
    const vxc_array array = vxc_array_3d(whole, VXC_FLOAT32, SLICES, SIDE, SIDE);
    double *expected = widened(&array);
    assert_true(relative_error(cut, expected, voxels) <= (strcmp(backend, "cpu") == 0 ? 0 : 1e-5));
    free(expected);
    free(whole);
    free(cut);
    vxc_design_free(&work.design);
    vxc_trajectory_free(&job.geometry);
    vxc_trajectory_free(&circle);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(slabs_leave_out_views_that_miss_them)};
    return run_on_devices(tests, COUNT(tests));
}
