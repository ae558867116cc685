/* The commands, each defined in the file of its name. */
#ifndef CLI_COMMANDS_H
#define CLI_COMMANDS_H

#include "job.h"

extern const cli_command demo_command, simulate_command, reconstruct_command, info_command,
    calibrate_command, preview_command, view_command, devices_command, bench_command;

extern const cli_command batch_command;

/* These are in operations.c. */
extern const cli_command fft_command, blur_command, resample_command, batchnorm_command;

/* Each program defines its name, and its commands in the order of the help, ending with NULL. */
extern const char program_name[];
extern const cli_command *const commands[];

#endif
