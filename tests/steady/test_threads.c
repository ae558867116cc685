/* Jobs that run at once give what each gives alone. CI also runs this under ThreadSanitizer. */
#include <fftw3.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "jobs.h"
#include "operations.h"

typedef struct {
    trial run;
    char folder[16];
    pthread_t thread;
} runner;

static pthread_barrier_t gate;

static void *start(void *argument) {
    runner *self = argument;
    pthread_barrier_wait(&gate);
    run_trial(&self->run);
    collect_files(&self->run);
    return NULL;
}

/* Runs `copies` of each job at once. Each is run alone only afterwards, so that they also race for
 * what the library does at its first use. */
static void race(const job *const *jobs, int count, int copies, const target *on,
                 vxc_scan *shared) {
    int total = count * copies;
    runner *runners = allocate((size_t)total, sizeof *runners);
    pthread_barrier_init(&gate, NULL, (unsigned)total);
    for (int i = 0; i < total; i++) {
        runner *self = &runners[i];
        snprintf(self->folder, sizeof self->folder, "%d", i);
        self->run = (trial){jobs[i / copies], on, self->folder, shared};
        assert_int_equal(pthread_create(&self->thread, NULL, start, self), 0);
    }
    for (int i = 0; i < total; i++)
        pthread_join(runners[i].thread, NULL);
    pthread_barrier_destroy(&gate);
    trial expected;
    for (int i = 0; i < total; i++) {
        const trial *run = &runners[i].run;
        if (i % copies == 0)
            run_alone(&expected, run->job, on);
        if (!same_results(run, &expected))
            fail_msg("`%s` differs among others: %s", run->job->name, run->error);
    }
    free(runners);
}

/* The simulated cuFFT plans with FFTW too, outside the library's lock. */
static const target *safe_target(void **state) {
    const target *on = usable_target(state);
#ifdef HAS_SIMULATOR
    if (!strstr(on->settings, "backend=cpu")) {
        fftw_make_planner_thread_safe();
        fftwf_make_planner_thread_safe();
    }
#endif
    return on;
}

static void every_kind_of_job(void **state) {
    const target *on = safe_target(state);
    const job *jobs[MOST_JOBS];
    race(jobs, list_jobs(jobs), 2, on, NULL);
}

static void plans_of_one_scan(void **state) {
    const target *on = safe_target(state);
    for (const job *work = good_jobs; work->name; work++) {
        /* Its plans would all write the same page. */
        if (work->work != from_scan || strstr(work->settings, "report="))
            continue;
        vxc_report *report = vxc_report_create();
        vxc_options *options = vxc_options_create();
        vxc_scan *scan = NULL;
        apply(options, TEXT("threads=2 %s %s", on->settings, work->settings));
        assert_done(work->input ? vxc_scan_open(&scan, work->input, options, report)
                                : vxc_scan_wrap(&scan, &counts, options, report),
                    report);
        assert_done(vxc_scan_survey(scan, NULL, report), report);
        race(&work, 1, 3, on, scan);
        vxc_scan_destroy(scan);
        vxc_options_destroy(options);
        vxc_report_destroy(report);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {JOB_TEST(every_kind_of_job), JOB_TEST(plans_of_one_scan)};
    return run_on_targets(tests, COUNT(tests));
}
