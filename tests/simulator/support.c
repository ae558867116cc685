#include "support.h"

#include <dlfcn.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *control(const char *name) {
    static void *library;
    library = library ? library : dlopen("libcuda.so.1", RTLD_NOW);
    void *function = library ? dlsym(library, name) : NULL;
    if (!function) {
        fputs("Put the build's folder `simulator` in LD_LIBRARY_PATH, or use ctest.\n", stderr);
        exit(1);
    }
    return function;
}

void configure(sim_settings settings) {
    ((__typeof__(sim_configure) *)control("sim_configure"))(&settings);
}

sim_counts counted(void) {
    sim_counts counts;
    ((__typeof__(sim_count) *)control("sim_count"))(&counts);
    return counts;
}

int run_on_executors(const struct CMUnitTest *tests, int count) {
    static const char *const executors[] = {"streams", "capture", "graph"};
    int total = count * COUNT(executors);
    struct CMUnitTest *all = allocate((size_t)total, sizeof *all);
    char(*names)[128] = allocate((size_t)total, sizeof *names);
    for (int i = 0; i < total; i++) {
        const struct CMUnitTest *test = &tests[i / COUNT(executors)];
        const char *executor = executors[i % COUNT(executors)];
        snprintf(names[i], sizeof *names, "%s on %s", test->name, executor);
        all[i] = (struct CMUnitTest){names[i], test->test_func, .initial_state = (void *)executor};
    }
    int failures = _cmocka_run_group_tests("executors", all, (size_t)total, NULL, NULL);
    free(names);
    free(all);
    return failures;
}

job job_create(int views, const char *executor, const char *settings) {
    const reference_scan scan = {.views = views,
                                 .rows = 4,
                                 .columns = 8,
                                 .sod = 20,
                                 .sdd = 40,
                                 .pitch = {1, 1},
                                 .center = 3.6,
                                 .center_row = 1.5,
                                 .arc = 360,
                                 .filter = "ram-lak",
                                 .cutoff = 1,
                                 .size = {6, 6, 4},
                                 .voxel = {0.5, 0.5, 0.5}};
    configure((sim_settings){0});
    job work = {.report = vxc_report_create()};
    vxc_options *options = options_for(&scan, "backend=cuda executor=streams threads=1");
    apply(options, settings);
    for (int set = 0; set < 2; set++) {
        work.views[set] = noise_views(&scan, 1 + (uint64_t)set);
        for (int view = 0; view < views; view++)
            ((float *)work.views[set].data)[(view * scan.rows + 1) * scan.columns + set] = NAN;
        work.expected[set] = reconstruct(&work.views[set], options, NULL);
    }
    size_t bytes = elements(&work.expected[0]) * sizeof(float);
    assert_memory_not_equal(work.expected[0].data, work.expected[1].data, bytes);
    work.volume = work.expected[0];
    work.volume.data = allocate(bytes, 1);
    assert_done(vxc_options_set(options, "executor", executor, work.report), work.report);
    assert_done(vxc_scan_wrap(&work.scan, &work.views[0], options, work.report), work.report);
    vxc_options_destroy(options);
    return work;
}

void job_destroy(job *work) {
    vxc_scan_destroy(work->scan);
    vxc_report_destroy(work->report);
    free(work->volume.data);
    for (int set = 0; set < 2; set++) {
        free(work->views[set].data);
        free(work->expected[set].data);
    }
    assert_int_equal(counted().live, 0);
}

vxc_status job_run(job *work, vxc_plan *plan, int set) {
    memset(work->volume.data, 0xff, elements(&work->volume) * sizeof(float));
    return vxc_plan_execute(plan, &work->views[set], &work->volume, NULL, work->report);
}

bool job_is_right(const job *work, int set) {
    const vxc_value *bad = vxc_report_find(work->report, "bad-pixels");
    return bad && bad->numbers[0] == (double)work->views[set].shape[0] &&
           memcmp(work->volume.data, work->expected[set].data,
                  elements(&work->volume) * sizeof(float)) == 0;
}
