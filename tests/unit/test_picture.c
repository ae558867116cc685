/* The tap, a preview's thinned views, and the page of a plan that works in memory. */
#include <math.h>
#include <sys/stat.h>

#include <voxcone/voxcone.h>

#include "job/pictures/panel.h"
#include "present/tap.h"
#include "scratch.h"

enum { NX = 12, NY = 8, NZ = 16, SLICE = NX * NY };

static const vxc_grid grid = {{NX, NY, NZ}, {1, 1, 1}};
static float volume[NZ][NY][NX];

static float ramp(double x, double y, double z) {
    return (float)(1 + x + 16 * y + 256 * z);
}

static vxc_tap *tap_on_ramp(int longest) {
    for (int z = 0; z < NZ; z++)
        for (int y = 0; y < NY; y++)
            for (int x = 0; x < NX; x++)
                volume[z][y][x] = ramp(x, y, z);
    vxc_tap *tap;
    OK(vxc_tap_create(&tap, &grid, (int[]){0, 0, 100}, longest, report));
    return tap;
}

static void slabs_pass_through_in_any_order(void **state) {
    static float copy[NZ][NY][NX];
    vxc_tap *tap = tap_on_ramp(8); /* which halves x and z */
    vxc_pool *pool;
    OK(vxc_pool_create(&pool, 3, report));
    vxc_sink memory = vxc_sink_in_memory(copy[0][0], SLICE), *sink = vxc_tap_before(tap, &memory);
    for (int first = NZ - 4; first >= 0; first -= 4)
        OK(vxc_sink_write(sink, (vxc_range){first, 4}, volume[first][0], pool, report));
    assert_memory_equal(copy, volume, sizeof volume);

    vxc_plane cuts[3];
    OK(vxc_tap_sections(tap, cuts, report));
    assert_string_equal(cuts[0].label, "z = 108");
    for (int j = 0; j < 8; j++) {
        for (int i = 0; i < 6; i++) {
            assert_true(cuts[0].values[j * 6 + i] == ramp(2 * i + 0.5, j, 8));
            assert_true(cuts[1].values[j * 6 + i] == ramp(2 * i + 0.5, 4, 2 * j + 1));
        }
        for (int i = 0; i < 8; i++)
            assert_true(cuts[2].values[j * 8 + i] == ramp(6, i, 2 * j + 1));
    }
    vxc_planes_free(cuts, 3);
    vxc_pool_destroy(pool);
    vxc_tap_destroy(tap);
}

static void unseen_slices_stay_unknown(void **state) {
    vxc_tap *tap = tap_on_ramp(16);
    vxc_tap_see(tap, 12, volume[12][0]);
    vxc_tap_see(tap, 15, volume[15][0]);
    vxc_tap_see(tap, 15, volume[15][0]);
    assert_int_equal(vxc_tap_seen(tap), 2);
    vxc_plane cuts[3];
    OK(vxc_tap_sections(tap, cuts, report));
    assert_string_equal(cuts[0].label, "z = 112");
    assert_true(cuts[0].values[0] == ramp(0, 0, 12));
    for (int z = 0; z < NZ; z++)
        assert_int_equal(!isnan(cuts[1].values[z * NX]), z == 12 || z == 15);

    /* Each of the two slices fills a fraction of the range, at one end of it. */
    double shares[3], range[2];
    vxc_tap_histogram(tap, shares, 3, range);
    assert_true(fabs(shares[0] - 0.5) + shares[1] + fabs(shares[2] - 0.5) < 1e-9);
    assert_true(fabs(range[0] / ramp(0, 0, 12) - 1) < 0.004);
    assert_true(fabs(range[1] / ramp(NX - 1, NY - 1, 15) - 1) < 0.004);
    vxc_planes_free(cuts, 3);
    vxc_tap_destroy(tap);
}

static vxc_options *plain_options(void) {
    static const char *const settings[][2] = {{"sod", "100"},      {"sdd", "200"},
                                              {"pixel-size", "1"}, {"arc", "360"},
                                              {"backend", "cpu"},  {"input-kind", "attenuation"}};
    vxc_options *options = vxc_options_create();
    for (int i = 0; i < VXC_COUNT(settings); i++)
        OK(vxc_options_set(options, settings[i][0], settings[i][1], report));
    return options;
}

static vxc_plane bottom_slice(const vxc_array *views, int stride) {
    vxc_options *options = plain_options();
    vxc_panel panel = {0};
    OK(vxc_dataset_open(&panel.dataset, VXC_TO_RECONSTRUCT, NULL, views, options, report));
    vxc_grid slice = panel.dataset->settings.problem.grid;
    slice.size[VXC_Z] = 1;
    OK(vxc_panel_cut(&panel, &slice, stride, report));
    OK(vxc_panel_calibrate(&panel, NULL, false, NULL, report));
    vxc_plane plane = {.size = {NX, NX}};
    plane.values = calloc((size_t)NX * NX, sizeof(float));
    OK(vxc_panel_run(plane.values, (size_t)NX * NX, &panel, NULL, report));
    vxc_panel_free(&panel);
    vxc_options_destroy(options);
    return plane;
}

static void thinned_views_keep_their_angles(void **state) {
    for (int i = 0; i < NZ * SLICE; i++)
        volume[i / SLICE][i / NX % NY][i % NX] = (float)(i * i % 17);
    const vxc_array all = vxc_array_3d(volume, VXC_FLOAT32, NZ, NY, NX);
    const vxc_array half = {volume, VXC_FLOAT32, 3, {NZ / 2, NY, NX}, {2 * SLICE, NX, 1}};
    vxc_plane made[] = {bottom_slice(&all, 2), bottom_slice(&half, 1), bottom_slice(&all, 1)};
    assert_memory_equal(made[0].values, made[1].values, sizeof(float[NX][NX]));
    assert_memory_not_equal(made[0].values, made[2].values, sizeof(float[NX][NX]));
    vxc_planes_free(made, 3);
}

static void a_plan_replaces_only_its_own_page(void **state) {
    static float pixels[6][NZ][NX], made[NZ][NX][NX];
    vxc_options *options = plain_options();
    OK(vxc_options_set(options, "report", "run.html", report));
    const vxc_array views = vxc_array_3d(pixels, VXC_FLOAT32, 6, NZ, NX);
    const vxc_array result = vxc_array_3d(made, VXC_FLOAT32, NZ, NX, NX);
    vxc_scan *scan;
    vxc_plan *first, *second;
    OK(vxc_scan_wrap(&scan, &views, options, report));
    OK(vxc_plan_create(&first, scan, NULL, report));
    OK(vxc_plan_create(&second, scan, NULL, report));
    OK(vxc_plan_execute(first, NULL, &result, NULL, NULL));
    struct stat before, after;
    assert_int_equal(stat("run.html", &before), 0);
    OK(vxc_plan_execute(first, &views, &result, NULL, report));
    assert_int_equal(stat("run.html", &after), 0);
    assert_int_not_equal(before.st_ino, after.st_ino);
    REFUSED(vxc_plan_execute(second, NULL, &result, NULL, report), "run.html exists");
    vxc_plan_destroy(first);
    vxc_plan_destroy(second);
    vxc_scan_destroy(scan);
    vxc_options_destroy(options);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(slabs_pass_through_in_any_order), TEST(unseen_slices_stay_unknown),
        TEST(thinned_views_keep_their_angles), TEST(a_plan_replaces_only_its_own_page)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
