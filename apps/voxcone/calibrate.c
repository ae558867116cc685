#include "commands.h"

static vxc_status run(cli_job *job) {
    vxc_scan *scan = NULL;
    TRY(vxc_scan_open(&scan, job->input, job->options, job->report));
    job_show_warnings(job);
    vxc_status status = vxc_scan_calibrate(scan, &job->run, job->report);
    vxc_scan_destroy(scan);
    TRY(status);

    job_show_warnings(job);
    job_say(job, "center = %-10s # confidence %.2f", job_text(job, "center"),
            job_number(job, "center-confidence"));
    job_say(job, "tilt = %-12s # confidence %.2f", job_text(job, "tilt"),
            job_number(job, "tilt-confidence"));
    job_say(job, "# The sense of rotation is %s.", job_text(job, "direction-check"));
    return VXC_OK;
}

const cli_command calibrate_command = {
    .name = "calibrate",
    .operands = "INPUT",
    .summary = "Find the center and the tilt from the projections, and check the angles",
    .details = "Takes the same INPUT and options as reconstruct, but for those of its output, and "
               "prints lines for scan.ini. It "
               "measures even what is stated, and warns if the projections contradict that, the "
               "sense of rotation or the angle of the last view. It exits with 1 if it cannot "
               "find the center.",
    .examples = "  voxcone calibrate scan.ini\n"
                "  voxcone calibrate 'raw/*.tif' --sod 120 --sdd 480 --pixel-size 0.1 --arc 360 "
                "--json\n",
    .takes_input = true,
    .uses = VXC_FOR_RECONSTRUCT,
    .refuses =
        (const char *const[]){"value-map", "output-type", "output-range", "report", "dot", "resume",
                              "part", "watch", "expect-views", "quiet-time", "watch-preview", NULL},
    .run = run,
};
