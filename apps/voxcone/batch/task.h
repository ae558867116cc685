/* One scan of a batch, while it is open: whether it has to be made, and the receipt that says so.
 */
#ifndef CLI_BATCH_TASK_H
#define CLI_BATCH_TASK_H

#include "batch.h"

typedef struct {
    batch_scan *scan;
    cli_job job; /* its own options, report and warnings */
    vxc_scan *handle;
    json_t *identity, *receipt;
    json_t *kept; /* the report of the run that made the output, if that is to stay */
    bool drops;   /* slices that were made in another way */
} batch_task;

/* Opens the scan, reading headers only, and either sets `kept` or checks that the output can be
 * made. `caps` replace the stated caps on memory, unless they are NULL. This prints nothing. Close
 * the task, also after a failure. */
vxc_status task_open(batch_task *task, const cli_job *batch, batch_scan *scan, const double *caps);

/* Writes the volume, and its receipt. */
vxc_status task_write(batch_task *task, vxc_plan *plan);

/* Gives the scan its outcome and its report. */
void task_conclude(batch_task *task, vxc_status status);
void task_close(batch_task *task);

#endif
