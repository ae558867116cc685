/* The scans that should take the CPU's shortcuts do. tests/cli/test_shortcuts.py has their results.
 */
#include "geometry/constructors.h"
#include "geometry/design.h"
#include "harness.h"

enum { SIDE = 256, MOST_VIEWS = 1440 };

typedef struct {
    int views; /* in a turn and its only one, or in each of two if there is a feed */
    double lean, tilt, feed, voxel;
} scan;

typedef struct {
    int sectors, members, meshes;
} counts;

static counts sectors_of(scan given) {
    double angles[MOST_VIEWS];
    const vxc_trajectory outline = {
        .views = given.views * (given.feed > 0 ? 2 : 1),
        .detector = {.columns = SIDE,
                     .rows = SIDE,
                     .pitch = {2, 2},
                     .center = {127.5, 127.5},
                     .tilt = given.tilt * VXC_DEGREE},
        .circle = {.sod = 600, .sdd = 1200, .lean = given.lean * VXC_DEGREE}};
    for (int view = 0; view < outline.views; view++)
        angles[view] = 2 * VXC_PI * view / given.views;
    vxc_problem job = {.pixel_type = VXC_FLOAT32,
                       .bin = 1,
                       .mask = true,
                       .cutoff = 1,
                       .grid = {.size = {SIDE, SIDE, 1},
                                .voxel = {given.voxel, given.voxel, given.voxel},
                                .first = {-127.5, -127.5, 0}}};
    assert_int_equal(given.feed > 0
                         ? vxc_trajectory_helix(&job.geometry, outline, angles, given.feed, NULL)
                         : vxc_trajectory_circle(&job.geometry, outline, angles, NULL),
                     VXC_OK);
    vxc_design design;
    assert_int_equal(vxc_design_make(&design, &job, NULL), VXC_OK);
    counts found = {design.sectors.count, design.sectors.members};
    for (int i = 0; i < found.sectors; i++)
        found.meshes += design.sectors.list[i].mesh.deepest > 0;
    vxc_design_free(&design);
    vxc_trajectory_free(&job.geometry);
    return found;
}

static void dense_views_have_meshes(void **state) {
    const scan scans[] = {{720, .tilt = 0.5, .voxel = 1},
                          {720, .lean = 20, .voxel = 1},
                          {720, .tilt = 0.5, .feed = 200, .voxel = 1}};
    for (int i = 0; i < VXC_COUNT(scans); i++) {
        const counts found = sectors_of(scans[i]);
        const int views = scans[i].feed > 0 ? 1440 : 720;
        assert_in_range(found.members, views - 4, views);
        assert_in_range(found.sectors, views / VXC_SECTOR_GROUP, views / 8);
        assert_int_equal(found.meshes, found.sectors);
    }
}

static void coarse_voxels_and_whole_columns_have_none(void **state) {
    const scan scans[] = {{360, .tilt = 0.5, .voxel = 2}, {720, .voxel = 1}};
    for (int i = 0; i < VXC_COUNT(scans); i++) {
        const counts found = sectors_of(scans[i]);
        assert_int_equal(found.members, scans[i].views);
        assert_int_equal(found.meshes, 0);
    }
}

static void a_few_views_are_joined_only_if_they_lean(void **state) {
    assert_int_equal(sectors_of((scan){24, .voxel = 1}).members, 0);
    assert_int_equal(sectors_of((scan){24, .lean = 1, .voxel = 1}).members, 24);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(dense_views_have_meshes),
                                       cmocka_unit_test(coarse_voxels_and_whole_columns_have_none),
                                       cmocka_unit_test(a_few_views_are_joined_only_if_they_lean)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
