/* The executors state every edge that matters, and reuse what they have made. */
#include <string.h>

#include "support.h"

enum { SEEDS = 12 };

/* Five rounds, the last of them short, so that both banks are used again. */
enum { VIEWS = 38 };
static const char *const batches = "batch=3 lanes=2";

/* Whether a new plan is right, and is right again when replayed on new data. */
static bool is_right_with(job *work, sim_settings settings) {
    vxc_plan *plan = NULL;
    bool right = true;
    configure(settings);
    assert_done(vxc_plan_create(&plan, work->scan, NULL, work->report), work->report);
    for (int run = 0; right && run < 3; run++) {
        assert_done(job_run(work, plan, run % 2), work->report);
        right = job_is_right(work, run % 2);
    }
    vxc_plan_destroy(plan);
    return right;
}

static bool is_right_in_any_order(job *work, sim_settings settings) {
    for (settings.seed = 1; settings.seed <= SEEDS; settings.seed++)
        if (!is_right_with(work, settings))
            return false;
    return true;
}

static void any_order_gives_the_same_bits(void **state) {
    const struct {
        int views;
        const char *settings;
    } cases[] = {{VIEWS, batches},
                 {VIEWS, "batch=1 lanes=4"},
                 {VIEWS, "batch=3 lanes=3 precision=exact"},
                 {37, "batch=1 lanes=3 tilt=2"},
                 {37, "batch=4 lanes=1"},
                 {5, "batch=2 lanes=2"}};
    for (int i = 0; i < COUNT(cases); i++) {
        job work = job_create(cases[i].views, *state, cases[i].settings);
        if (!is_right_in_any_order(&work, (sim_settings){0}))
            fail_msg("%d views with %s", cases[i].views, cases[i].settings);
        job_destroy(&work);
    }
}

/* A built graph has no edge that follows from the others. Streams have many: a lane's order implies
 * some, and a launch implies a capture's forks and joins. */
static void a_missing_edge_shows(void **state) {
    job work = job_create(14, *state, "batch=4 lanes=2");
    vxc_plan *plan = NULL;
    configure((sim_settings){0});
    assert_done(vxc_plan_create(&plan, work.scan, NULL, work.report), work.report);
    assert_done(job_run(&work, plan, 0), work.report);
    vxc_plan_destroy(plan);
    int edges = (int)counted().edges, shown = 0;
    for (int edge = 1; edge <= edges; edge++)
        shown += !is_right_in_any_order(&work, (sim_settings){.drop_edge = edge});
    print_message("%d of %d edges show when dropped alone\n", shown, edges);
    assert_true(shown > 0);
    if (strcmp(*state, "graph") == 0)
        assert_int_equal(shown, edges);
    job_destroy(&work);
}

static void a_refused_update_instantiates_again(void **state) {
    job work = job_create(VIEWS, *state, batches);
    assert_true(is_right_with(&work, (sim_settings){0}));
    sim_counts usual = counted();
    assert_true(is_right_with(&work, (sim_settings){.refuse_updates = 1}));
    sim_counts refused = counted();
    assert_int_equal(usual.refusals, 0);
    assert_int_equal(usual.updates > 0, strcmp(*state, "streams") != 0);
    assert_int_equal(refused.refusals > 0, usual.updates > 0);
    assert_int_equal(refused.instantiations, usual.instantiations + refused.refusals);
    assert_true(is_right_in_any_order(&work, (sim_settings){.refuse_updates = 1}));
    job_destroy(&work);
}

/* What a first run takes must not grow with the number of rounds, and later runs take nothing. */
static void the_steady_state_takes_nothing(void **state) {
    sim_counts first[2];
    int64_t taken[2];
    for (int longer = 0; longer < 2; longer++) {
        job work = job_create(longer ? 62 : VIEWS, *state, batches);
        vxc_plan *plan = NULL;
        configure((sim_settings){0});
        assert_done(vxc_plan_create(&plan, work.scan, NULL, work.report), work.report);
        sim_counts planned = counted();
        assert_done(job_run(&work, plan, 0), work.report);
        first[longer] = counted();
        taken[longer] = (int64_t)(first[longer].allocations - planned.allocations);
        for (int run = 1; run < 4; run++) {
            assert_done(job_run(&work, plan, run % 2), work.report);
            assert_true(job_is_right(&work, run % 2));
        }
        assert_int_equal(counted().allocations, first[longer].allocations);
        assert_int_equal(counted().instantiations, first[longer].instantiations);
        assert_int_equal(counted().live, first[longer].live);
        vxc_plan_destroy(plan);
        job_destroy(&work);
    }
    assert_true(first[0].allocations > 0 && first[1].calls > first[0].calls);
    assert_int_equal(taken[1], taken[0]);
    assert_int_equal(first[1].instantiations, first[0].instantiations);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(any_order_gives_the_same_bits),
                                       cmocka_unit_test(a_missing_edge_shows),
                                       cmocka_unit_test(a_refused_update_instantiates_again),
                                       cmocka_unit_test(the_steady_state_takes_nothing)};
    return run_on_executors(tests, COUNT(tests));
}
