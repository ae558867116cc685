/* Small jobs that go through the whole public interface, and free all that they made. They assert
 * nothing, so that any thread may run them. */
#pragma once

#include <stdbool.h>

#include "inputs.h"

enum { MOST_JOBS = 32, MOST_VALUES = 2 * VIEWS * ROWS * COLUMNS };

typedef struct trial trial;

typedef struct job {
    const char *name;
    vxc_status (*work)(trial *self);
    const char *settings;
    const char *input, *output; /* NULL for arrays in memory */
    const char *cause;          /* words of its error, if it fails when it is left alone */
    vxc_status status;
    bool scatters; /* so that on a GPU its last bits vary */
} job;

/* One run of a job. */
struct trial {
    const job *job;
    const target *on;
    const char *folder; /* for its files; no other trial may use it meanwhile */
    vxc_scan *shared;   /* a surveyed scan for `from_scan` to take */

    vxc_options *options;
    vxc_report *report;
    char output[128];

    uint64_t files; /* a hash of those that a user would take for results; 0 if there are none */
    float values[MOST_VALUES]; /* its results in memory, aligned for complex numbers too */
    vxc_status status;
    char error[512];
};

/* The jobs that succeed, up to a NULL name. */
extern const job good_jobs[];

/* Lists those, and some that are made to fail. Returns their number. */
int list_jobs(const job *jobs[MOST_JOBS]);

/* Plans `shared`, or else opens the job's own scan. */
vxc_status from_scan(trial *self);

/* Runs the job. */
void run_trial(trial *self);

/* Notes the files that it has left, and removes them. */
void collect_files(trial *self);

/* Both, for a job that nothing disturbs. Fails the test unless it ends as it should. */
void run_alone(trial *self, const job *work, const target *on);

bool same_results(const trial *found, const trial *expected);
