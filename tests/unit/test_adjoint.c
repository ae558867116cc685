/* The public projector: its adjoint, its geometries, and the arrays that it takes. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "harness.h"
#include "mirror.h"

typedef struct {
    vxc_report *report;
    vxc_options *options;
    vxc_projector *projector;
    vxc_array views, volume;
} bench;

static vxc_array filled(const int64_t sides[3], uint64_t seed) {
    return noise(VXC_FLOAT32, (shape){sides[0], sides[1], sides[2]}, -0.4, 0.6, seed);
}

static bench open_with(vxc_options *options, const target *on, const char *scan) {
    bench self = {vxc_report_create(), options};
    int64_t views[3], volume[3];
    apply(options, scan);
    apply(options, on->settings);
    assert_done(vxc_projector_create(&self.projector, options, self.report), self.report);
    vxc_projector_shapes(self.projector, views, volume);
    self.views = filled(views, 1);
    self.volume = filled(volume, 2);
    return self;
}

static void close_bench(bench *self) {
    vxc_projector_destroy(self->projector);
    vxc_options_destroy(self->options);
    vxc_report_destroy(self->report);
    free(self->views.data);
    free(self->volume.data);
}

static double dot(const vxc_array *a, const vxc_array *b) {
    double sum = 0;
    for (size_t i = 0; i < elements(a); i++)
        sum += (double)((float *)a->data)[i] * ((float *)b->data)[i];
    return sum;
}

static void products_agree(void **state) {
    const target *on = usable_target(state);
    const char *scans[] = {"sod=60 sdd=120 flip=rows",
                           "sod=60 sdd=120 flip=columns mask=fov",
                           "sod=60 sdd=120 rotate=90 tilt=3",
                           "sod=60 sdd=120 bin=2 roi=1:7,2:8,3:20 views=1",
                           "beam=parallel arc=180 rotate=180 axis-shift=1",
                           "sod=15 sdd=30 detector=curved flip=columns",
                           "sod=15 sdd=30 detector=curved rotate=270 feed=3"};
    for (int i = 0; i < COUNT(scans); i++) {
        vxc_options *options = vxc_options_create();
        apply(options, "views=5 columns=18 rows=52 pixel-size=1");
        bench b = open_with(options, on, scans[i]);
        vxc_array views = filled(b.views.shape, 3), volume = filled(b.volume.shape, 4);
        assert_done(vxc_projector_forward(b.projector, &b.volume, &views, NULL, b.report),
                    b.report);
        assert_done(vxc_projector_adjoint(b.projector, &b.views, &volume, NULL, b.report),
                    b.report);
        double ratio = dot(&views, &b.views) / dot(&volume, &b.volume);
        if (!(fabs(ratio - 1) < 1e-5))
            fail_msg("%s: the products are off by %g", scans[i], ratio - 1);
        free(views.data);
        free(volume.data);
        close_bench(&b);
    }
}

static double error_with(const target *on, const char *scan, const char *voxels) {
    vxc_options *options = vxc_options_create();
    vxc_simulation *simulation = NULL;
    apply(options, "views=3 start-angle=10 columns=22 rows=26 pixel-size=1 center=10.1 "
                   "center-row=13.2");
    apply(options, voxels);
    bench b = open_with(options, on, scan);
    assert_done(vxc_simulation_create(&simulation, options, b.report), b.report);
    assert_done(vxc_simulation_truth(simulation, &b.volume, NULL, b.report), b.report);
    assert_done(vxc_simulation_project(simulation, &b.views, NULL, b.report), b.report);
    double *exact = widened(&b.views);
    assert_done(vxc_projector_forward(b.projector, &b.volume, &b.views, NULL, b.report), b.report);
    double error = relative_error(b.views.data, exact, elements(&b.views));
    free(exact);
    vxc_simulation_destroy(simulation);
    close_bench(&b);
    return error;
}

static void finer_voxels_come_closer(void **state) {
    const target *on = usable_target(state);
    const char *scans[] = {"sod=60 sdd=120 flip=rows",
                           "sod=60 sdd=120 rotate=90 flip=columns tilt=4",
                           "sod=60 sdd=120 rotate=180"};
    for (int i = 0; i < COUNT(scans); i++) {
        double coarse = error_with(on, scans[i], "size=24 voxel-size=0.5");
        double fine = error_with(on, scans[i], "size=150 voxel-size=0.08");
        if (!(fine < 0.5 * coarse && fine < 0.06))
            fail_msg("%s: the error goes from %g to %g", scans[i], coarse, fine);
    }
}

static void device_arrays_give_the_same(void **state) {
    const target *on = usable_target(state);
    bench b =
        open_with(vxc_options_create(), on, "beam=parallel arc=180 views=4 columns=9 rows=50");
    for (int back = 0; back < 2; back++) {
        vxc_array *from = back ? &b.views : &b.volume, *to = back ? &b.volume : &b.views;
        vxc_status (*way)(vxc_projector *, const vxc_array *, const vxc_array *, const vxc_run *,
                          vxc_report *) = back ? vxc_projector_adjoint : vxc_projector_forward;
        vxc_array other = filled(to->shape, 5);
        assert_done(way(b.projector, from, to, NULL, b.report), b.report);
        mirror input = mirror_open(on, from), output = mirror_open(on, &other);
        const vxc_run run = {sizeof run, .stream = output.stream};
        assert_done(way(b.projector, &input.view, &output.view, &run, b.report), b.report);
        mirror_close(&output);
        mirror_close(&input);
        assert_memory_equal(other.data, to->data, elements(to) * sizeof(float));
        free(other.data);
    }
    close_bench(&b);
}

static void mistakes_are_named(void **state) {
    const target *on = usable_target(state);
    bench b = open_with(vxc_options_create(), on, "beam=parallel arc=180 views=4 columns=9 rows=5");
    assert_int_equal(vxc_projector_forward(b.projector, &b.views, &b.views, NULL, b.report),
                     VXC_ERROR_INPUT);
    assert_non_null(strstr(vxc_report_error(b.report), "[5][9][9]"));
    const char *cases[][2] = {
        {"devices=0,0", "devices"}, {"smooth=1", "smooth"}, {"center=auto", "center"}};
    for (int i = 0; i < COUNT(cases); i++) {
        vxc_projector *refused = NULL;
        apply(b.options, cases[i][0]);
        assert_int_equal(vxc_projector_create(&refused, b.options, b.report), VXC_ERROR_INPUT);
        assert_non_null(strstr(vxc_report_error(b.report), cases[i][1]));
    }
    close_bench(&b);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(products_agree), cmocka_unit_test(finer_voxels_come_closer),
        cmocka_unit_test(device_arrays_give_the_same), cmocka_unit_test(mistakes_are_named)};
    return run_on_devices(tests, COUNT(tests));
}
