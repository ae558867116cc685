/* Helices and curved detectors on every target, against a sample whose line integrals are exact. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "harness.h"
#include "vec3.h"

#define DEGREE (3.14159265358979323846 / 180)

enum { COLUMNS = 32, SIDE = 24, SLICES = 37 };

typedef struct {
    int views, rows;
    double arc, feed, sod; /* the detector is twice as far, and its pitch is 2 */
    bool curved;
    double center, tilt;
} helix;

/* Smooth blobs, which coarse pixels can resolve: the value at the centre, the centre and the radii.
 * Each falls as (1 - r^2)^2. */
static const struct {
    double value;
    vec3 center, radii;
} blobs[] = {
    {1, {1, -1, 0}, {13, 12, 200}}, {1, {5, 3, 6}, {7, 7, 8}}, {-0.5, {-4, -4, -9}, {7, 7, 8}}};

static vec3 over(vec3 a, vec3 b) {
    return (vec3){a.x / b.x, a.y / b.y, a.z / b.z};
}

static double line_integral(vec3 source, vec3 ray) {
    double sum = 0;
    for (int i = 0; i < COUNT(blobs); i++) {
        vec3 start = over(minus(source, blobs[i].center), blobs[i].radii),
             step = over(ray, blobs[i].radii);
        double inside = 1 - dot(start, start) + pow(dot(start, step), 2) / dot(step, step);
        sum += blobs[i].value * 16 / 15 * pow(fmax(inside, 0), 2.5) *
               sqrt(dot(ray, ray) / dot(step, step));
    }
    return sum;
}

static vxc_array views_of(const helix *scan) {
    vxc_array views =
        vxc_array_3d(allocate((size_t)scan->views * (size_t)scan->rows * COLUMNS, sizeof(float)),
                     VXC_FLOAT32, scan->views, scan->rows, COLUMNS);
    float *pixel = views.data;
    for (int view = 0; view < scan->views; view++) {
        double step = scan->arc / scan->views, t = view * step * DEGREE, sdd = 2 * scan->sod;
        const vec3 source = {scan->sod * sin(t), -scan->sod * cos(t),
                             scan->feed * (view - (scan->views - 1) / 2.0) * step / 360};
        for (int row = 0; row < scan->rows; row++)
            for (int column = 0; column < COLUMNS; column++) {
                double a = 2 * (column - scan->center), b = scan->rows - 1 - 2.0 * row;
                double depth = scan->curved ? sdd * cos(a / sdd) : sdd, tilt = scan->tilt * DEGREE;
                a = scan->curved ? sdd * sin(a / sdd) : a;
                double across = a * cos(tilt) - b * sin(tilt);
                *pixel++ = (float)line_integral(source, (vec3){across * cos(t) - depth * sin(t),
                                                               across * sin(t) + depth * cos(t),
                                                               a * sin(tilt) + b * cos(tilt)});
            }
    }
    return views;
}

static vxc_options *options_of(const target *on, const helix *scan, const char *more) {
    char text[400];
    snprintf(text, sizeof text,
             "input-kind=attenuation pixel-size=2 size=%d,%d,%d voxel-size=1 arc=%g feed=%g sod=%g "
             "sdd=%g "
             "detector=%s center=%g tilt=%g",
             SIDE, SIDE, SLICES, scan->arc, scan->feed, scan->sod, 2 * scan->sod,
             scan->curved ? "curved" : "flat", scan->center, scan->tilt);
    vxc_options *options = vxc_options_create();
    apply(options, on->settings);
    apply(options, text);
    apply(options, more);
    return options;
}

static vxc_array made(const target *on, const helix *scan, const vxc_array *views,
                      const char *more) {
    vxc_options *options = options_of(on, scan, more);
    vxc_array volume = reconstruct(views, options, NULL);
    vxc_options_destroy(options);
    return volume;
}

/* The worst voxel within 11 mm of the axis and `height` of the middle. */
static double worst_error(const vxc_array *volume, double height) {
    const float *voxel = volume->data;
    double worst = 0;
    for (int i = 0; i < SIDE * SIDE * SLICES; i++) {
        int row = i / SIDE % SIDE, slice = i / SIDE / SIDE;
        const vec3 at = {i % SIDE - (SIDE - 1) / 2.0, row - (SIDE - 1) / 2.0,
                         slice - (SLICES - 1) / 2.0};
        double truth = 0;
        for (int k = 0; k < COUNT(blobs); k++) {
            vec3 unit = over(minus(at, blobs[k].center), blobs[k].radii);
            truth += blobs[k].value * pow(fmax(1 - dot(unit, unit), 0), 2);
        }
        if (hypot(at.x, at.y) < 11 && fabs(at.z) <= height)
            worst = fmax(worst, fabs(voxel[i] - truth));
    }
    return worst;
}

static const helix scans[] = {
    {.views = 200, .rows = 16, .arc = 1200, .feed = 17, .sod = 90, .center = 15.5},
    {.views = 300, .rows = 16, .arc = -2700, .feed = 7, .sod = 90, .center = 15.2, .curved = true},
    {.views = 200,
     .rows = 16,
     .arc = 1200,
     .feed = -17,
     .sod = 45,
     .center = 15.9,
     .curved = true,
     .tilt = -2},
    {.views = 200, .rows = 16, .arc = 1440, .feed = 13, .sod = 90, .center = 15.5, .tilt = -1},
    {.views = 300, .rows = 20, .arc = 1800, .feed = 12, .sod = 90, .center = 8.3},
    {.views = 60, .rows = 44, .arc = 360, .sod = 40, .center = 15.3, .curved = true},
    {.views = 60, .rows = 44, .arc = 240, .sod = 40, .center = 15.3, .curved = true, .tilt = 0.2},
    {.views = 60, .rows = 44, .arc = 360, .sod = 40, .center = 22.6, .curved = true}};

/* Interpolation alone flattens the peak of a blob this small by 3% of the rod's value. */
static void values_are_true(void **state) {
    const target *on = usable_target(state);
    for (const helix *scan = scans; scan < scans + COUNT(scans); scan++) {
        vxc_array views = views_of(scan);
        for (int exact = 0; exact < 2; exact++) {
            vxc_array volume = made(on, scan, &views, exact ? "precision=exact" : "");
            double error = worst_error(&volume, scan->feed != 0 ? SLICES : 1);
            if (!(error < 0.04))
                fail_msg("scan %d, exact %d: off by %g", (int)(scan - scans), exact, error);
            free(volume.data);
        }
        free(views.data);
    }
}

static void assert_alike(vxc_array volume, vxc_array wanted, double limit, const helix *scan) {
    double *expected = widened(&wanted),
           error = relative_error(volume.data, expected, elements(&volume));

    if (!(error < limit))
        fail_msg("scan %d differs by %g", (int)(scan - scans), error);
    free(expected);
    free(volume.data);
    free(wanted.data);
}

static void targets_and_slabs_agree_on_noise(void **state) {
    const target *on = usable_target(state),
                 portable = {.settings = "backend=cpu instruction-set=portable"};
    for (const helix *scan = scans; scan < scans + COUNT(scans); scan += 2) {
        vxc_array views = noise_views(&(reference_scan){scan->views, scan->rows, COLUMNS}, 1);
        assert_alike(made(on, scan, &views, "precision=exact slab-slices=20"),
                     made(&portable, scan, &views, "precision=exact"), 2e-4, scan);
        assert_alike(made(on, scan, &views, "slab-slices=13"), made(on, scan, &views, ""), 5e-3,
                     scan);
        free(views.data);
    }
}

/* Here views are grouped, their shares are blended between columns of voxels, and in the last box a
 * GPU takes slices in twos. */
static void fast_is_close_to_exact_with_many_views_and_rows(void **state) {
    const target *on = usable_target(state);
    const helix scan = {
        .views = 360, .rows = 24, .arc = 720, .feed = 22, .sod = 140, .center = 15.5};
    vxc_array views = views_of(&scan);
    static const char *const boxes[] = {"filter=ram-lak", "size=40,40,9 voxel-size=0.5,0.5,2",
                                        "size=8,8,290 voxel-size=3,3,0.09",
                                        "size=40,36,22 voxel-size=0.2,0.2,1 slices=3:20"};
    for (int i = 0; i < COUNT(boxes); i++) {
        char text[100];
        snprintf(text, sizeof text, "precision=exact %s", boxes[i]);
        assert_alike(made(on, &scan, &views, boxes[i]), made(on, &scan, &views, text), 3e-3, scans);
    }
    free(views.data);
}

static void pushed_views_may_come_in_any_order(void **state) {
    const target *on = usable_target(state);
    vxc_array views = views_of(scans), whole = made(on, scans, &views, "");
    vxc_options *options = options_of(on, scans, "views=200 rows=16 columns=32");
    vxc_report *report = vxc_report_create();
    vxc_live *live;
    assert_done(vxc_live_create(&live, VXC_FLOAT32, options, NULL, report), report);
    for (int64_t i = 0; i < scans->views; i++) {
        int64_t index = i < 100 ? i : 100 + i * 37 % 100;
        const vxc_array view = vxc_array_3d((float *)views.data + index * scans->rows * COLUMNS,
                                            VXC_FLOAT32, 1, scans->rows, COLUMNS);
        assert_done(vxc_live_push(live, index, &view, NULL, report), report);
    }
    vxc_array volume = whole;
    volume.data = allocate(elements(&whole), sizeof(float));
    assert_done(vxc_live_finish(live, &volume, NULL, report), report);
    assert_alike(volume, whole, 5e-4, scans);
    vxc_live_destroy(live);
    vxc_report_destroy(report);
    vxc_options_destroy(options);
    free(views.data);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_are_true), cmocka_unit_test(targets_and_slabs_agree_on_noise),
        cmocka_unit_test(fast_is_close_to_exact_with_many_views_and_rows),
        cmocka_unit_test(pushed_views_may_come_in_any_order)};
    return run_on_targets(tests, COUNT(tests));
}
