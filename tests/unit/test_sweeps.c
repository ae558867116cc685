/* Whatever the sizes, passes give every level every layer once and in order, and never read a layer
 * that is not in the ring. */
#include <stdlib.h>

#include "device/passes.h"
#include "harness.h"

static int up_to(uint64_t *seed, int most) {
    return 1 + (int)(uniform(seed) * most) % most;
}

/* Returns the layers that are left for the parts. */
static int follow(vxc_passes sweeps) {
    int rounds = VXC_DIVIDE_UP(sweeps.layers, sweeps.subset);
    int *added = allocate((size_t)sweeps.levels, sizeof *added);
    for (int round = 0; round < rounds; round++) {
        int filtered = round * sweeps.subset, oldest = filtered;
        for (int level = 0; level < sweeps.levels; level++)
            oldest = VXC_MIN(oldest, added[level]);
        assert_true(VXC_MIN(filtered + sweeps.subset, sweeps.layers) - oldest <= sweeps.ring);

        vxc_ring_pass pass = vxc_next_pass(&sweeps, filtered, rounds - round);
        assert_true(pass.layers.first + pass.layers.count <= filtered);
        int end = pass.layers.first + pass.layers.count;
        assert_int_equal(sweeps.starts ? sweeps.starts[end] : end / sweeps.group * sweeps.group,
                         end);
        assert_int_equal(pass.levels.first % sweeps.grain, 0);
        assert_true(pass.levels.first + pass.levels.count <= sweeps.levels);
        for (int i = 0; i < pass.levels.count; i++) {
            assert_int_equal(added[pass.levels.first + i], pass.layers.first);
            added[pass.levels.first + i] += pass.layers.count;
        }
    }
    for (int level = 0; level < sweeps.levels; level++)
        assert_int_equal(added[level], sweeps.rest.layers.first);
    free(added);
    return sweeps.layers - sweeps.rest.layers.first;
}

static void any_sizes_are_swept_whole(void **state) {
    uint64_t seed = 1;
    for (int i = 0; i < 20000; i++) {
        vxc_passes sweeps = {up_to(&seed, 300), up_to(&seed, 70), up_to(&seed, 20)};
        sweeps.ample = up_to(&seed, 80);
        sweeps.group = i % 2 ? 1 : up_to(&seed, 16);
        sweeps.least = i % 5 ? 0 : up_to(&seed, sweeps.ample);
        sweeps.grain = up_to(&seed, 16);
        sweeps.ring =
            vxc_least_ring(sweeps.subset, sweeps.group) + up_to(&seed, i % 3 * 50 + 1) - 1;
        sweeps.ring = VXC_MIN(sweeps.ring, sweeps.layers);
        int starts[300], size = 0;
        for (int layer = 0; i % 4 == 0 && layer < sweeps.layers; layer++, size--) {
            starts[layer] = size ? starts[layer - 1] : layer;
            size = size ? size : up_to(&seed, sweeps.group);
            sweeps.starts = starts;
        }
        assert_true(follow(sweeps) > 0);
    }
}

static void a_large_ring_holds_work_back(void **state) {
    vxc_passes sweeps = {720, 512, 16, .ring = 720, .ample = 64, .group = 1, .grain = 16};
    assert_in_range(follow(sweeps), 330, 420);
    sweeps.ring = 304;
    assert_in_range(follow(sweeps), 224, 304);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(any_sizes_are_swept_whole),
                                       cmocka_unit_test(a_large_ring_holds_work_back)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
