/* The voxcone program: parses the command line, runs one command, and reports how it ended. */
#include "arguments.h"
#include "commands.h"
#include "program.h"

const char program_name[] = "voxcone";

const cli_command *const commands[] = {
    &demo_command,     &simulate_command,  &reconstruct_command,
    &info_command,     &calibrate_command, &preview_command,
    &view_command,     &batch_command,     &devices_command,
    &bench_command,    &fft_command,       &blur_command,
    &resample_command, &batchnorm_command, NULL,
};

int main(int argc, char **argv) {
    cli_job job = program_begin();
    vxc_status status = parse_arguments(&job, argc, argv);
    return program_end(&job, status == VXC_OK ? program_run(&job) : status);
}
