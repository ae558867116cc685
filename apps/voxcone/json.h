/* The one object that --json prints. */
#ifndef CLI_JSON_H
#define CLI_JSON_H

#include "job.h"

/* All of a report's, as `warnings` lists them. */
json_t *warnings_json(const vxc_report *report);

/* NULL if memory is exhausted. */
json_t *job_json(const cli_job *job, vxc_status status);

void print_json(const cli_job *job, vxc_status status);

#endif
