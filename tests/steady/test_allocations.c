/* Requests for memory or a thread are refused in turn: one alone, and all from there on. */
#include <stdlib.h>
#include <string.h>

#include "jobs.h"
#include "ledger.h"
#include "operations.h"

static void check_refusal(const trial *right, long request, bool lasting) {
    trial run = {right->job, right->on, "trial"};
    ledger before = ledger_read();
    ledger_refuse(request, lasting);
    run_trial(&run);
    const char *call = ledger_relent();
    const char *what = TEXT("in `%s`, refusing request %ld (%s)%s", run.job->name, request,
                            call ? call : "not made", lasting ? " and the rest" : "");
    assert_balanced(before, what);
    collect_files(&run);
    if (run.status == VXC_OK) {
        if (!same_results(&run, right))
            fail_msg("%s goes unnoticed, and changes the result", what);
        return;
    }
    if (run.status != VXC_ERROR_MEMORY && !strstr(run.error, "memory"))
        fail_msg("%s gives status %d, `%s`", what, run.status, run.error);
    /* A page is written after the volume, which is then whole. */
    if (run.files && !(strstr(run.job->settings, "report=") && run.files == right->files))
        fail_msg("%s fails, but leaves an output", what);
}

/* Most requests repeat the chain of calls of an earlier one, as in a loop. The first job takes
 * those too, and so do the others if VOXCONE_TEST_LARGE names the target. */
static void each_request_may_be_refused(void **state) {
    const target *on = usable_target(state);
    const char *large = getenv("VOXCONE_TEST_LARGE");
    for (const job *work = good_jobs; work->name; work++) {
        bool every = work == good_jobs || (large && strstr(large, on->name));
        if (!every && work->output && !strstr(on->settings, "backend=cpu"))
            continue; /* files are handled alike for every back end */
        trial right;
        ledger_survey();
        run_alone(&right, work, on);
        long requests = ledger_requests(), refusals = 0;
        ledger_relent();
        for (long request = 1; request <= requests; request++)
            if (every || ledger_was_new(request)) {
                check_refusal(&right, request, false);
                if (ledger_was_new(request) && (every || refusals % 4 == 0))
                    check_refusal(&right, request, true);
                refusals++;
            }
        print_message("%s: %ld of %ld requests\n", work->name, refusals, requests);
        assert_true(refusals > 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {JOB_TEST(each_request_may_be_refused)};
    return run_on_devices(tests, COUNT(tests));
}
