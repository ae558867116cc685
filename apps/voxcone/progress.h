/* Progress on standard error, and stopping on a signal. */
#ifndef CLI_PROGRESS_H
#define CLI_PROGRESS_H

#include "job.h"

/* Catches signals, and makes `job->run` show progress and warnings, and cancel on a signal. */
void progress_start(cli_job *job);

/* Forgets the stages that have been shown, before another scan goes through them. */
void progress_restart(void);

/* A vxc_run that only cancels, for calls that are being timed. */
vxc_run progress_silent(void);

/* Whether a signal has asked to stop. */
bool progress_interrupted(void);

/* VXC_CANCELLED if one has. */
vxc_status progress_check(cli_job *job);

#endif
