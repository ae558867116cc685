/* What the tests on the simulator share. */
#pragma once

#include <stdbool.h>

#include "control.h"
#include "harness.h"

/* These end the program if the driver that is found is not the simulator. */
void configure(sim_settings settings);
sim_counts counted(void);

/* Runs the tests once for each executor, whose name is their state. */
int run_on_executors(const struct CMUnitTest *tests, int count);

/* Two sets of views of one shape, their volumes by way of streams, and a scan for one executor. */
typedef struct job {
    vxc_array views[2], expected[2], volume;
    vxc_report *report;
    vxc_scan *scan;
} job;

/* A tiny scan of that many views. Each set has a bad pixel in every view. */
job job_create(int views, const char *executor, const char *settings);
void job_destroy(job *work);

/* Reconstructs one set of views into a spoilt volume. */
vxc_status job_run(job *work, vxc_plan *plan, int set);

/* Whether the last run gave the expected bits, and counted the bad pixels. */
bool job_is_right(const job *work, int set);
