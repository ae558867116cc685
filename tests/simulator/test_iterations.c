/* An iteration replays as a graph, and gives what the CPU gives. */
#include <stdlib.h>

#include "support.h"

static vxc_array solve(const char *method, const char *settings) {
    static float pixels[6 * 8 * 10];
    uint64_t seed = 1;
    for (int i = 0; i < COUNT(pixels); i++)
        pixels[i] = (float)uniform(&seed);
    const vxc_array views = vxc_array_3d(pixels, VXC_FLOAT32, 6, 8, 10);
    vxc_options *options = vxc_options_create();
    apply(options, "sod=40 sdd=80 pixel-size=1 arc=360 input-kind=attenuation precision=exact");
    apply(options, method);
    apply(options, settings);
    configure((sim_settings){.seed = 1});
    vxc_array volume = reconstruct(&views, options, NULL);
    vxc_options_destroy(options);
    return volume;
}

static void more_iterations_make_no_more_graphs(void **state) {
    const char *methods[] = {"method=sirt", "method=cgls", "method=tv"};
    for (int i = 0; i < COUNT(methods); i++) {
        vxc_array plain = solve(methods[i], "backend=cpu iterations=3");
        vxc_array few = solve(methods[i], "backend=cuda executor=graph iterations=3");
        const sim_counts before = counted();
        free(solve(methods[i], "backend=cuda executor=graph iterations=9").data);
        assert_true(before.instantiations > 0);
        assert_int_equal(counted().instantiations, before.instantiations);
        assert_int_equal(counted().updates, before.updates);
        double *expected = widened(&plain);
        assert_true(relative_error(few.data, expected, elements(&few)) < 1e-5);
        free(expected);
        free(few.data);
        free(plain.data);
    }
}

static void expect_the_cpus(const char *method, const char *settings) {
    vxc_array plain = solve(method, "backend=cpu"), found = solve(method, settings);
    double *expected = widened(&plain);
    assert_true(relative_error(found.data, expected, elements(&found)) < 1e-4);
    free(expected);
    free(found.data);
    free(plain.data);
}

static void mbir_gives_what_the_cpu_gives(void **state) {
    expect_the_cpus("method=mbir iterations=3", "backend=cuda executor=graph");
    expect_the_cpus("method=mbir iterations=2 voxel-size=0.25 size=2", "backend=cuda");
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(more_iterations_make_no_more_graphs),
                                       cmocka_unit_test(mbir_gives_what_the_cpu_gives)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
