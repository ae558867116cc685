/* The voxcone program: parses the command line, runs one command, and reports how it ended. */
#include <stdlib.h>

#include "arguments.h"
#include "commands.h"
#include "console.h"
#include "help.h"
#include "json.h"
#include "progress.h"

enum { EXIT_BAD_INPUT = 2 };

const cli_command *const commands[] = {
    &demo_command,
    &simulate_command,
    &reconstruct_command,
    &info_command,
    &calibrate_command,
    &preview_command,
    &devices_command,
    &bench_command,
    &fft_command,
    &blur_command,
    &resample_command,
    &batchnorm_command,
    NULL,
};

static vxc_status run(cli_job *job, int argc, char **argv) {
    TRY(parse_arguments(job, argc, argv));
    if (job->help) {
        show_help(job);
        return VXC_OK;
    }
    if (job->version) {
        job_say(job, "voxcone %s", vxc_version());
        return VXC_OK;
    }
    progress_start(job);
    return job->command->run(job);
}

static int finish(cli_job *job, vxc_status status) {
    job_show_warnings(job);
    console_clear_status();
    if (status == VXC_CANCELLED)
        console_line(stderr, "voxcone: cancelled");
    else if (status != VXC_OK)
        console_line(stderr, "voxcone: error: %s", job_error(job));
    if (job->json)
        print_json(job, status);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        console_line(stderr, "voxcone: error: cannot write to standard output");
        return EXIT_FAILURE;
    }
    return status == VXC_OK ? 0 : status == VXC_ERROR_INPUT ? EXIT_BAD_INPUT : EXIT_FAILURE;
}

int main(int argc, char **argv) {
    /* Whole lines, so that those of several runs can share a log. */
    setvbuf(stderr, NULL, _IOLBF, BUFSIZ);
    cli_job job = {.options = vxc_options_create(),
                   .report = vxc_report_create(),
                   .results = json_object(),
                   .warnings = json_array(),
                   .started = now()};
    int code = finish(&job, run(&job, argc, argv));
    json_decref(job.warnings);
    json_decref(job.results);
    vxc_report_destroy(job.report);
    vxc_options_destroy(job.options);
    free(job.flags);
    return code;
}
