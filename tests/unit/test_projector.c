/* The forward projector on every target, against the phantom's exact line integrals. Those are held
 * to an independent projector by tests/cli/test_simulate.py. */
#include <stdlib.h>

#include "harness.h"

static vxc_array project(const char *scan, const char *settings) {
    vxc_report *report = vxc_report_create();
    vxc_options *options = vxc_options_create();
    vxc_simulation *simulation = NULL;
    apply(options, scan);
    apply(options, settings);
    assert_done(vxc_simulation_create(&simulation, options, report), report);
    vxc_array views = {.type = VXC_FLOAT32, .rank = 3};
    vxc_simulation_shapes(simulation, views.shape, (int64_t[3]){0});
    views.data = allocate(elements(&views), sizeof(float));
    assert_done(vxc_simulation_project(simulation, &views, NULL, report), report);
    vxc_simulation_destroy(simulation);
    vxc_options_destroy(options);
    vxc_report_destroy(report);
    return views;
}

/* The rays of these scans lead along x and y, and with the flat voxels along z too. */
static void voxels_cast_the_phantom(void **state) {
    const target *on = usable_target(state);
    const char *scans[] = {
        "projector=voxels columns=37 rows=33 views=9 size=150,170,140 voxel-size=0.125",
        "projector=voxels columns=20 views=5 sod=12 sdd=24 tilt=9 center=9.2 center-row=10.3 "
        "size=130,130,900 voxel-size=0.08,0.08,0.01 offset=0.1,-0.2,0.15 start-angle=20 rotate=90",
        "projector=voxels columns=24 views=3 sod=40 sdd=42 pixel-size=0.004 size=200 "
        "voxel-size=0.0005"};
    for (int i = 0; i < COUNT(scans); i++) {
        vxc_array exact = project(scans[i], "projector=exact"),
                  found = project(scans[i], on->settings);
        vxc_array on_cpu = project(scans[i], "backend=cpu");
        double *truth = widened(&exact), *alike = widened(&on_cpu);
        assert_true(relative_error(found.data, truth, elements(&found)) < 0.04);
        assert_true(relative_error(found.data, alike, elements(&found)) < 1e-5);
        free(alike);
        free(truth);
        free(on_cpu.data);
        free(found.data);
        free(exact.data);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(voxels_cast_the_phantom)};
    return run_on_targets(tests, COUNT(tests));
}
