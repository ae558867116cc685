/* The arithmetic of slabs and shares, and the reading of a control group's limits. */
#include <sys/stat.h>

#include "device/slabs.h"
#include "harness.h"
#include "os/system.h"
#include "scratch.h"

enum { MOST = 40 };

static void cover(int *times, const vxc_slab *slab, int slices, int fold) {
    const vxc_range *runs = slab->runs;
    if (runs[1].count) /* their inner ends are images of each other */
        assert_int_equal(runs[0].first + runs[0].count - 1 + runs[1].first, fold);
    for (int i = 0; i < 2; i++)
        for (int slice = runs[i].first; slice < runs[i].first + runs[i].count; slice++) {
            assert_in_range(slice, 0, slices - 1);
            times[slice]++;
        }
}

static void each_wanted_slice_is_made_once(void **state) {
    uint64_t seed = 1;
    for (int trial = 0; trial < 3000; trial++) {
        int slices = 1 + (int)(uniform(&seed) * MOST), thickness = 1 + (int)(uniform(&seed) * MOST);
        int fold = trial % 3 ? (int)(uniform(&seed) * (2 * slices - 1)) : VXC_NO_FOLD;
        bool wanted[MOST];
        for (int slice = 0; slice < slices; slice++)
            wanted[slice] = trial % 2 || uniform(&seed) < 0.8;
        vxc_slab slabs[MOST];
        int made[MOST] = {0}, shared[MOST] = {0};
        for (int i = vxc_cut_slabs(slabs, wanted, slices, fold, thickness); i-- > 0;) {
            assert_in_range(vxc_slab_slices(&slabs[i]), 1, thickness);
            cover(made, &slabs[i], slices, fold);
        }
        for (int part = 0; part < thickness; part++) {
            vxc_slab share = vxc_share(slices, fold, part, thickness);
            const vxc_slab unfolded = vxc_share(slices, VXC_NO_FOLD, part, thickness);
            assert_int_equal(!vxc_slab_slices(&share), !vxc_slab_slices(&unfolded));
            cover(shared, &share, slices, fold);
        }
        for (int slice = 0; slice < slices; slice++) {
            assert_int_equal(made[slice], wanted[slice]);
            assert_int_equal(shared[slice], 1);
        }
    }
}

static void put(const char *name, const char *text) {
    char path[256];
    snprintf(path, sizeof path, "%s", name);
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, 0777);
    }
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
}

static void the_tightest_group_counts(void **state) {
    assert_true(vxc_cgroup_room(".") == UINT64_MAX);
    put("proc/self/cgroup", "0::/job/step\n");
    put("sys/fs/cgroup/job/step/memory.max", "max\n");
    assert_true(vxc_cgroup_room(".") == UINT64_MAX);
    put("sys/fs/cgroup/job/memory.max", "9000\n");
    put("sys/fs/cgroup/job/memory.stat", "anon_thp 5\nfile 7000\nanon 1000\n");
    assert_int_equal(vxc_cgroup_room("."), 8000);
    put("sys/fs/cgroup/memory.high", "6000\n"); /* as a container sees its own */
    assert_int_equal(vxc_cgroup_room("."), 6000);

    put("proc/self/cgroup", "5:cpu,cpuacct:/job\n4:memory:/old\n");
    put("sys/fs/cgroup/memory/old/memory.limit_in_bytes", "5000\n");
    put("sys/fs/cgroup/memory/old/memory.stat", "rss 1\ntotal_rss 300\n");
    assert_int_equal(vxc_cgroup_room("."), 4700);
    put("sys/fs/cgroup/memory/old/memory.stat", "total_rss 300\ntotal_shmem 700\n");
    assert_int_equal(vxc_cgroup_room("."), 4000);
}

static void a_quota_counts_as_processors(void **state) {
    put("proc/self/cgroup", "0::/pod/box\n");
    put("sys/fs/cgroup/pod/box/cpu.max", "max 100000\n");
    assert_int_equal(vxc_cgroup_processors("."), INT32_MAX);
    put("sys/fs/cgroup/pod/box/cpu.max", "400000 50000\n");
    assert_int_equal(vxc_cgroup_processors("."), 8);
    put("sys/fs/cgroup/pod/cpu.max", "250000 100000\n");
    assert_int_equal(vxc_cgroup_processors("."), 3);

    put("proc/self/cgroup", "6:cpuset:/set\n5:cpuacct,cpu:/old\n");
    put("sys/fs/cgroup/cpu/set/cpu.cfs_quota_us", "1000\n");
    put("sys/fs/cgroup/cpu/set/cpu.cfs_period_us", "1000\n");
    put("sys/fs/cgroup/cpu/old/cpu.cfs_quota_us", "-1\n");
    put("sys/fs/cgroup/cpu/old/cpu.cfs_period_us", "100000\n");
    assert_int_equal(vxc_cgroup_processors("."), INT32_MAX);
    put("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "200000\n"); /* as a container sees its own */
    put("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
    assert_int_equal(vxc_cgroup_processors("."), 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_wanted_slice_is_made_once),
                                       TEST(the_tightest_group_counts),
                                       TEST(a_quota_counts_as_processors)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
