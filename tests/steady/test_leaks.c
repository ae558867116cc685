/* A long-lived program makes plan after plan, and may pin its own arrays. */
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "device/backends.h"
#include "device/gpu/device.h"
#include "jobs.h"
#include "ledger.h"
#include "operations.h"
#include "os/system.h"

enum { PLANS = 1000 };

/* Opens the target's device, unless that is the CPU. */
static bool open_gpu(vxc_gpu *gpu, const target *on) {
    if (strstr(on->settings, "backend=cpu"))
        return false;
    const char *name = strstr(on->settings, "backend=hip") ? "hip" : "cuda";
    assert_int_equal(vxc_gpu_open(gpu, (const vxc_vendor *)vxc_backend_named(name), 0, NULL),
                     VXC_OK);
    return true;
}

/* The whole process as the system sees it, with what other libraries hold. */
typedef struct {
    long resident, heap, device; /* KiB; the last is what is free */
    long threads;
} usage;

static usage measure(const target *on) {
    usage now = {0};
    /* A sanitizer keeps freed memory for a while, and looks for leaks itself. */
#if !defined __SANITIZE_ADDRESS__ && !defined __SANITIZE_THREAD__
    malloc_trim(0);
    struct mallinfo2 heap = mallinfo2();
    now.heap = (long)(heap.uordblks + heap.hblkhd) >> 10;
    FILE *file = fopen("/proc/self/statm", "r");
    assert_int_equal(fscanf(file, "%*d %ld", &now.resident), 1);
    fclose(file);
    now.resident *= getpagesize() >> 10;
#endif
    vxc_gpu gpu;
    size_t available = 0;
    if (open_gpu(&gpu, on)) {
        vxc_gpu_enter(&gpu, NULL);
        assert_true(VXC_GPU(&gpu, free_memory, &available));
        assert_int_equal(vxc_gpu_leave(&gpu), VXC_OK);
    }
    now.device = (long)(available >> 10);
    usleep(20000); /* a joined thread stays listed for a moment */
    now.threads = count_entries("/proc/self/task");
    return now;
}

static void run_jobs(const trial *expected, int count, int total) {
    for (int i = 0; count && i < total; i++) {
        const trial *first = &expected[i % count];
        trial run = {first->job, first->on, "trial"};
        run_trial(&run);
        collect_files(&run);
        if (!same_results(&run, first))
            fail_msg("run %d, of `%s`, differs from the first: %s", i, run.job->name, run.error);
    }
}

static void a_thousand_plans_leave_nothing(void **state) {
    const target *on = usable_target(state);
    const job *jobs[MOST_JOBS];
    static trial expected[MOST_JOBS];
    int count = 0;
    for (int i = 0, listed = list_jobs(jobs); i < listed; i++)
        if (strcmp(jobs[i]->name, "preview") != 0) /* whose time goes to drawing */
            run_alone(&expected[count++], jobs[i], on);
    run_jobs(expected, count, 4 * count); /* libraries and drivers fill their caches */

    usage before = measure(on);
    ledger held = ledger_read();
    const char *every = getenv("VOXCONE_TEST_EVERY");
    int plans = PLANS / (every ? (int)strtol(every, NULL, 10) : 1);
    run_jobs(expected, count, plans);
    assert_balanced(held, "the series");
    usage after = measure(on);
    print_message("KiB gained in %d jobs: %ld resident, %ld of the heap, %ld on the device\n",
                  plans, after.resident - before.resident, after.heap - before.heap,
                  before.device - after.device);
    assert_int_equal(after.threads, before.threads);
    assert_true(after.resident - before.resident < 4096);
    assert_true(after.heap - before.heap < 512);
    assert_true(before.device - after.device <= 2048); /* a driver takes pages of this size */
}

/* Pinning them again would fail, and so would the caller's unpinning after ours. */
static void arrays_may_be_pinned_already(void **state) {
    const target *on = usable_target(state);
    vxc_gpu gpu;
    if (!open_gpu(&gpu, on))
        skip();
    static const char *const settings[] = {"precision=fast", "slab-slices=2",
                                           "method=sirt iterations=1"};
    vxc_report *report = vxc_report_create();
    for (int i = 0; i < COUNT(settings); i++) {
        vxc_options *options = vxc_options_create();
        apply(options, TEXT(GEOMETRY " white-level=4000 %s %s", on->settings, settings[i]));
        vxc_array expected = reconstruct(&counts, options, NULL), arrays[] = {counts, expected};
        vxc_pages pages[2];
        vxc_gpu_enter(&gpu, report);
        for (int k = 0; k < 2; k++) {
            assert_true(vxc_pages_take(&pages[k], bytes_of(&arrays[k])));
            assert_true(VXC_GPU(&gpu, pin, arrays[k].data = pages[k].data, pages[k].bytes));
        }
        assert_done(vxc_gpu_leave(&gpu), report);
        memcpy(arrays[0].data, counts.data, bytes_of(&counts));

        vxc_scan *scan = NULL;
        vxc_plan *plans[2] = {NULL};
        assert_done(vxc_scan_wrap(&scan, &arrays[0], options, report), report);
        for (int k = 0; k < 2; k++) {
            memset(arrays[1].data, 0xff, pages[1].bytes);
            assert_done(vxc_plan_create(&plans[k], scan, NULL, report), report);
            assert_done(vxc_plan_execute(plans[k], NULL, &arrays[1], NULL, report), report);
            assert_close(&arrays[1], &expected, strstr(settings[i], "sirt") ? 1e-5 : 0,
                         settings[i]);
        }
        vxc_plan_destroy(plans[0]);
        vxc_plan_destroy(plans[1]);
        vxc_scan_destroy(scan);

        vxc_gpu_enter(&gpu, report);
        for (int k = 0; k < 2; k++) {
            assert_true(VXC_GPU(&gpu, unpin, pages[k].data));
            vxc_pages_free(&pages[k]);
        }
        assert_done(vxc_gpu_leave(&gpu), report);
        vxc_options_destroy(options);
        free(expected.data);
    }
    vxc_report_destroy(report);
}

int main(void) {
    mallopt(M_ARENA_MAX, 1); /* malloc_trim leaves the free top of any other arena resident */
    const struct CMUnitTest tests[] = {JOB_TEST(a_thousand_plans_leave_nothing),
                                       JOB_TEST(arrays_may_be_pinned_already)};
    return run_on_devices(tests, COUNT(tests));
}
