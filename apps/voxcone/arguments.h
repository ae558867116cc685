/* From the command line to a job. */
#ifndef CLI_ARGUMENTS_H
#define CLI_ARGUMENTS_H

#include "job.h"

/* Sets the job's command, input, flags and options. `json` is set even if this fails, and the
 * command may be missing only if `help` or `version` is set. */
vxc_status parse_arguments(cli_job *job, int argc, char **argv);

/* Whether the command takes this row of the option table. */
bool command_takes(const cli_command *command, const vxc_option *row);

/* Sets in `options` those flags from the option table that are `wanted`; NULL wants all. */
vxc_status apply_flags(cli_job *job, vxc_options *options, bool (*wanted)(const vxc_option *row));

#endif
