#include <string.h>

#include "commands.h"
#include "console.h"

static vxc_status draw_sheet(cli_job *job, const char *vary, const char *output) {
    for (const cli_flag *flag = job->flags; flag < job->flags + job->flag_count; flag++)
        if (strcmp(flag->name, "vary") == 0 && flag->value != vary)
            return job_fail(job, VXC_ERROR_INPUT, "a sheet varies one option; give --vary once");
    const char *equals = strchr(vary, '=');
    if (!equals)
        return job_fail(job, VXC_ERROR_INPUT,
                        "vary `%s` is not OPTION=VALUES, such as center=500:520:2 or "
                        "filter=ram-lak,hann",
                        vary);
    char name[128];
    snprintf(name, sizeof name, "%.*s", (int)(equals - vary), vary);
    TRY(vxc_preview_stack(job->inputs, job->input_count, job->options, name, equals + 1, output,
                          &job->run, job->report));
    job_show_warnings(job);
    console_line(stderr, "Wrote %s, with %s values of %s", output, job_text(job, "tiles"), name);
    return VXC_OK;
}

static vxc_status draw_sections(cli_job *job, const char *output) {
    TRY(vxc_preview_stack(job->inputs, job->input_count, job->options, NULL, NULL, output,
                          &job->run, job->report));
    job_show_warnings(job);
    char voxels[64] = "at full resolution";
    if (job_number(job, "preview-step") > 1)
        snprintf(voxels, sizeof voxels, "with voxels %s times as large",
                 job_text(job, "preview-step"));
    console_line(stderr, "Wrote %s, %s, from %s of %s views at bin %s", output, voxels,
                 job_text(job, "preview-views"), job_text(job, "views"),
                 job_text(job, "preview-bin"));
    return VXC_OK;
}

static vxc_status run(cli_job *job) {
    const char *output = job_flag(job, "output"), *vary = job_flag(job, "vary");
    TRY(vary ? draw_sheet(job, vary, output) : draw_sections(job, output));
    result_text(job, "output", output);
    job_show_times(job);
    return VXC_OK;
}

const cli_command preview_command = {
    .name = "preview",
    .operands = "INPUT... -o PNG",
    .summary = "Draw three sections in seconds, or one slice over a range of an option",
    .details = "Reconstructs only three sections, where the sample is or through the middle of the "
               "roi, and "
               "labels them with voxel indices. A large scan is binned, and some of its views are "
               "left out. With --vary it draws one slice instead, at full resolution, once "
               "for each value and all in one grey window.",
    .examples = "  voxcone preview scan.ini -o sections.png\n"
                "  voxcone preview scan.ini -o center.png --vary center=500:520:2\n"
                "  voxcone preview scan.ini -o filter.png --vary filter=ram-lak,hann "
                "--slices 200:201\n",
    .takes_input = true,
    .takes_stack = true,
    .needs_output = true,
    .flags = (const vxc_option[]){{"output", "PNG", NULL, "The picture"},
                                  {"vary", "OPTION=VALUES", NULL,
                                   "FIRST:LAST:STEP, or a list with commas; with semicolons if the "
                                   "values have commas"},
                                  {NULL}},
    .uses = VXC_FOR_RECONSTRUCT,
    .refuses = (const char *const[]){"output-type", "output-range", "report", "dot", "resume",
                                     "checkpoint", "part", "watch", "expect-views", "quiet-time",
                                     "watch-preview", NULL},
    .run = run,
};
