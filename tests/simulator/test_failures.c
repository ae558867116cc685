/* Every driver call fails in turn. Those made once in a process are left to the program's tests. */
#include <string.h>

#include "support.h"

/* Clean-up has nobody to tell, and an update that fails counts as refused. The context is asked for
 * in updates too. */
static bool may_go_unreported(const char *call) {
    const char *const kinds[] = {"Destroy", "PopCurrent", "GetCurrent", "ExecUpdate",
                                 "NodeSetParams"};
    for (int i = 0; i < COUNT(kinds); i++)
        if (strstr(call, kinds[i]))
            return true;
    return false;
}

static void assert_names_the_cause(const job *work, vxc_status status) {
    const char *call = counted().failed, *message = vxc_report_error(work->report);
    const char *cause = call && strstr(call, "cufft") ? "error 5 of libcufft" : SIM_FAILURE;
    if (!call || status != VXC_ERROR_DEVICE || !strstr(message, cause))
        fail_msg("a failure of %s gave status %d: %s", call ? call : "nothing", status, message);
}

/* Returns whether the job made that many calls. */
static bool survives(job *work, int call) {
    vxc_plan *plan = NULL;
    configure((sim_settings){.seed = call, .fail_call = call});
    vxc_status status = vxc_plan_create(&plan, work->scan, NULL, work->report);
    if (status == VXC_OK)
        status = job_run(work, plan, 0);
    const char *failed = counted().failed;
    if (status != VXC_OK)
        assert_names_the_cause(work, status);
    else if (!job_is_right(work, 0) || (failed && !may_go_unreported(failed)))
        fail_msg("call %d, %s, failed unnoticed", call, failed);

    if (plan && failed) {
        assert_done(job_run(work, plan, 1), work->report);
        if (!job_is_right(work, 1))
            fail_msg("call %d, %s, has spoilt the plan", call, failed);
    }
    vxc_plan_destroy(plan);
    sim_counts counts = counted();
    if (counts.live || counts.misuses)
        fail_msg("call %d, %s, led to %d leaks and %d misuses", call, counts.failed,
                 (int)counts.live, (int)counts.misuses);
    return counts.failed;
}

/* Four rounds, the last of them short, so that graphs are updated too. */
static void each_call_may_fail(void **state) {
    job work = job_create(26, *state, "batch=4 lanes=2");
    int call = 1;
    while (survives(&work, call))
        call++;
    print_message("%d calls\n", call - 1);
    assert_true(call > 200);
    assert_int_equal(counted().updates > 0, strcmp(*state, "streams") != 0);
    job_destroy(&work);
}

/* Memory is short when a plan is made, and then runs out between its slabs. */
static void memory_may_run_out(void **state) {
    job work = job_create(26, *state, "batch=4 lanes=2 slab-slices=2");
    vxc_plan *holder = NULL, *plan = NULL;
    assert_done(vxc_plan_create(&holder, work.scan, NULL, work.report), work.report);
    int64_t each = (int64_t)vxc_report_find(work.report, "device-memory")->numbers[0];
    int64_t held = counted().live;
    configure((sim_settings){.memory = each / 2});
    assert_int_equal(vxc_plan_create(&plan, work.scan, NULL, work.report), VXC_ERROR_MEMORY);
    assert_non_null(strstr(vxc_report_error(work.report), "of device memory"));
    assert_int_equal(counted().live, held);

    configure((sim_settings){.memory = 3 * each});
    assert_done(vxc_plan_create(&plan, work.scan, NULL, work.report), work.report);
    configure((sim_settings){.memory = each / 2});
    assert_int_equal(job_run(&work, plan, 0), VXC_ERROR_MEMORY);
    assert_non_null(strstr(vxc_report_error(work.report), "of device memory"));
    assert_int_equal(counted().live, held);
    configure((sim_settings){.memory = 3 * each});
    assert_done(job_run(&work, plan, 0), work.report);
    vxc_plan_destroy(plan);
    vxc_plan_destroy(holder);
    job_destroy(&work);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_call_may_fail),
                                       cmocka_unit_test(memory_may_run_out)};
    return run_on_executors(tests, COUNT(tests));
}
