#include <math.h>
#include <string.h>

#include "commands.h"

/* The centres and tilts belong in each scan's own file. */
static vxc_status show_stack(const cli_job *job) {
    static const char *const names[] = {"heights", "stack-shifts", "stack-turns", "center-by-scan",
                                        "tilt-by-scan"};
    for (size_t i = 0; i < COUNT(names); i++)
        if (vxc_report_find(job->report, names[i]))
            job_say(job, "%s%s = %s", strstr(names[i], "-by-scan") ? "# " : "", names[i],
                    job_text(job, names[i]));
    return VXC_OK;
}

/* The numbers that were `auto`. */
static void show_bench(const cli_job *job) {
    static const char *const names[][2] = {{"sdd", "sdd-error"},
                                           {"arc", "arc-error"},
                                           {"feed", "feed-error"},
                                           {"axis-lean", "axis-lean-error"},
                                           {"center-row", "center-row-error"}};
    for (size_t i = 0; i < COUNT(names); i++) {
        const vxc_value *value = vxc_report_find(job->report, names[i][0]);
        if (value && vxc_report_find(job->report, names[i][1]))
            job_say(job, "%s = %-*s # %s %s", value->name, 16 - (int)strlen(value->name),
                    job_text(job, value->name),
                    strcmp(value->origin, "assumed") ? "standard error" : "undetermined, to about",
                    job_text(job, names[i][1]));
    }
}

static void show_shifts(const cli_job *job) {
    const vxc_value *shifts = vxc_report_find(job->report, "view-shifts");
    double squares[2] = {0};
    for (int i = 0; shifts && i < shifts->count; i++)
        squares[i % 2] += 2 * shifts->numbers[i] * shifts->numbers[i] / shifts->count;
    if (squares[0] + squares[1] > 0)
        job_say(job, "# The views move by %.2f pixels sideways and %.2f up and down (RMS).%s",
                sqrt(squares[0]), sqrt(squares[1]),
                job_flag(job, "write-ini") ? "" : " --write-ini saves their shifts.");
}

static vxc_status run(cli_job *job) {
    vxc_scan *scan = NULL;
    TRY(vxc_scan_open_stack(&scan, job->inputs, job->input_count, job->options, job->report));
    job_show_warnings(job);
    const char *ini = job_flag(job, "write-ini");
    vxc_status status = ini ? vxc_scan_calibrate_to_ini(scan, ini, &job->run, job->report)
                            : vxc_scan_calibrate(scan, &job->run, job->report);
    vxc_scan_destroy(scan);
    TRY(status);

    job_show_warnings(job);
    if (vxc_report_find(job->report, "heights"))
        return show_stack(job);
    show_bench(job);
    show_shifts(job);
    if (!vxc_report_find(job->report, "center-confidence"))
        return VXC_OK;
    job_say(job, "center = %-10s # confidence %.2f", job_text(job, "center"),
            job_number(job, "center-confidence"));
    job_say(job, "tilt = %-12s # confidence %.2f", job_text(job, "tilt"),
            job_number(job, "tilt-confidence"));
    job_say(job, "# The sense of rotation is %s.", job_text(job, "direction-check"));
    return VXC_OK;
}

static const vxc_option flags[] = {
    {"write-ini", "FILE", NULL,
     "Write a scan.ini that states all that was found, with each view's moves beside it"},
    {NULL},
};

const cli_command calibrate_command = {
    .name = "calibrate",
    .operands = "INPUT...",
    .summary = "Find the center and the tilt from the projections, and check the angles",
    .details =
        "Takes the same INPUT and options as reconstruct, but for those of its output, and "
        "prints lines for scan.ini. It "
        "measures even what is stated, and warns if the projections contradict that, the "
        "sense of rotation or the angle of the last view. It exits with 1 if it cannot "
        "find the center. Of stacked scans it measures what is auto, and gives their places.",
    .examples = "  voxcone calibrate scan.ini\n"
                "  voxcone calibrate scan.ini --align shifts --write-ini aligned.ini\n"
                "  voxcone calibrate 'raw/*.tif' --sod 120 --sdd 480 --pixel-size 0.1 --arc 360 "
                "--json\n",
    .takes_input = true,
    .takes_stack = true,
    .flags = flags,
    .uses = VXC_FOR_RECONSTRUCT,
    .refuses = (const char *const[]){"value-map", "output-type", "output-range", "report", "dot",
                                     "resume", "checkpoint", "part", "watch", "expect-views",
                                     "quiet-time", "watch-preview", NULL},
    .run = run,
};
