/* What the commands of the array operations share: from IN, through one plan, to OUT. */
#ifndef CLI_ARRAY_JOB_H
#define CLI_ARRAY_JOB_H

#include "job.h"

typedef vxc_status (*operation_maker)(vxc_operation **operation, const vxc_array *input,
                                      const vxc_options *options, vxc_report *report);

vxc_status run_array_job(cli_job *job, operation_maker create);

#endif
