#include "program.h"

#include <stdlib.h>

#include "commands.h"
#include "console.h"
#include "help.h"
#include "json.h"
#include "progress.h"

enum { EXIT_BAD_INPUT = 2 };

static vxc_status check_alone(cli_job *job, vxc_scan *scan, const char *output) {
    return vxc_scan_check_output(scan, output, job->report);
}

static vxc_status claim_alone(cli_job *job, vxc_plan *plan, const char *output) {
    return vxc_plan_claim(plan, output, job->report);
}

static vxc_status write_alone(cli_job *job, vxc_plan *plan, const char *output) {
    return vxc_plan_write(plan, output, &job->run, job->report);
}

cli_job program_job(void) {
    return (cli_job){.options = vxc_options_create(),
                     .report = vxc_report_create(),
                     .steps = {check_alone, claim_alone, write_alone},
                     .results = json_object(),
                     .totals = json_object(),
                     .warnings = json_array(),
                     .started = now()};
}

cli_job program_begin(void) {
    /* Whole lines, so that those of several runs can share a log. */
    setvbuf(stderr, NULL, _IOLBF, BUFSIZ);
    return program_job();
}

vxc_status program_run(cli_job *job) {
    if (job->help) {
        if (!console_is_muted())
            show_help(job);
        return VXC_OK;
    }
    if (job->version) {
        job_say(job, "%s %s", program_name, vxc_version());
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
    if (job->json && !console_is_muted())
        print_json(job, status);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        console_line(stderr, "voxcone: error: cannot write to standard output");
        return EXIT_FAILURE;
    }
    return status == VXC_OK ? 0 : status == VXC_ERROR_INPUT ? EXIT_BAD_INPUT : EXIT_FAILURE;
}

void program_free(cli_job *job) {
    json_decref(job->warnings);
    json_decref(job->totals);
    json_decref(job->results);
    vxc_report_destroy(job->report);
    vxc_options_destroy(job->options);
    free(job->flags);
    free(job->inputs);
}

int program_end(cli_job *job, vxc_status status) {
    int code = finish(job, status);
    program_free(job);
    return code;
}
