#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "arguments.h"
#include "commands.h"
#include "console.h"
#include "text.h"

/* Having no GPU is no fault, so it raises no warning, but it explains the speed. */
static void explain_cpu(const cli_job *job) {
    const vxc_value *reason = vxc_report_find(job->report, "no-gpu");
    const vxc_warning *warning;
    for (size_t i = 0; (warning = vxc_report_warning(job->report, i)); i++)
        if (strcmp(warning->code, "gpu-unusable") == 0)
            return;
    if (reason)
        console_line(stderr, "Using the CPU; %s", reason->text);
}

static void explain_tiff(const cli_job *job) {
    const vxc_value *form = vxc_report_find(job->report, "large-tiff");
    if (form && strcmp(form->text, "bigtiff") == 0)
        console_line(stderr, "It is BigTIFF, which ImageJ itself cannot open; for that, use "
                             "--tiff-layout imagej");
    else if (form)
        console_line(stderr, "With --tiff-layout imagej, programs other than ImageJ may show only "
                             "its first slice");
}

static vxc_status run_plan(cli_job *job, vxc_plan *plan, const int64_t shape[3],
                           const char *output) {
    job_show_warnings(job);
    TRY(job->steps.claim(job, plan, output));
    explain_cpu(job);
    const vxc_value *heights = vxc_report_find(job->report, "heights");
    const char *several = heights && heights->count > 1 ? "a stack, whose first scan has " : "";
    console_line(stderr,
                 "Reconstructing %" PRId64 " x %" PRId64 " x %" PRId64
                 " voxels from %s%s views of %s x %s on %s",
                 shape[2], shape[1], shape[0], several, job_text(job, "views-used"),
                 job_text(job, "columns"), job_text(job, "rows"), job_text(job, "device"));
    if (job_number(job, "resumed-slices") > 0)
        console_line(stderr, "Keeping %s slices of an earlier run",
                     job_text(job, "resumed-slices"));
    vxc_status status = job->steps.write(job, plan, output);
    if (status == VXC_OK && job_number(job, "resumed-iterations") > 0)
        console_line(stderr, "Kept %s iterations of an earlier run",
                     job_text(job, "resumed-iterations"));
    if (status == VXC_OK && vxc_report_find(job->report, "converged"))
        console_line(stderr, "%s after %s iterations; the last changed the volume by %.2g%%",
                     job_number(job, "converged") > 0 ? "Converged" : "Stopped",
                     job_text(job, "iterations-used"), 100 * job_number(job, "change"));
    if (job_number(job, "finished-slices") > 0)
        console_line(stderr, "%s slices are finished; to keep them, run this again with --resume",
                     job_text(job, "finished-slices"));
    else if (job_number(job, "checkpoints") > 0)
        console_line(stderr, "Iterations are saved; to keep them, run this again with --resume");
    return status;
}

static vxc_status watch(cli_job *job, const char *output) {
    if (!command_takes(job->command, &(vxc_option){.name = "watch", .uses = VXC_FOR_RECONSTRUCT}))
        return job_fail(job, VXC_ERROR_INPUT,
                        "an INI file asks for `watch`, which ranks cannot share; remove it there, "
                        "or use voxcone");
    console_line(stderr, "Watching %s for %s views", job_text(job, "projections"),
                 job_text(job, "expect-views"));
    vxc_status status = vxc_watch(job->input, output, job->options, &job->run, job->report);
    if (status != VXC_OK && job_number(job, "finished-slices") > 0)
        console_line(stderr,
                     "%s slices are finished; to keep them, run this again once all views are "
                     "there, with --resume in place of --watch and its options",
                     job_text(job, "finished-slices"));
    TRY(status);
    explain_cpu(job);
    if (job_number(job, "restarts") > 0)
        console_line(stderr, "The volume was begun anew %s times, as files or their order changed",
                     job_text(job, "restarts"));
    return VXC_OK;
}

static vxc_status write_volume(cli_job *job, vxc_scan *scan, const char *output) {
    int64_t shape[3];
    vxc_plan *plan = NULL;
    TRY(job->steps.check(job, scan, output));
    TRY(vxc_plan_create(&plan, scan, &job->run, job->report));
    vxc_scan_volume_shape(scan, shape);
    if (vxc_report_find(job->report, "heights"))
        console_line(stderr, "Using heights %s, stack-shifts %s and stack-turns %s",
                     job_text(job, "heights"), job_text(job, "stack-shifts"),
                     job_text(job, "stack-turns"));
    else if (vxc_report_find(job->report, "center-confidence"))
        console_line(stderr, "Using center %s and tilt %s", job_text(job, "center"),
                     job_text(job, "tilt"));
    static const char *const others[] = {"sdd",
                                         "arc",
                                         "feed",
                                         "axis-lean",
                                         "center-row",
                                         "beam-hardening",
                                         "sample-diameter",
                                         "sample-x",
                                         "sample-y",
                                         "metal"};
    for (size_t i = 0; i < COUNT(others); i++) {
        const vxc_value *value = vxc_report_find(job->report, others[i]);
        if (value && strcmp(value->origin, "measured") == 0)
            console_line(stderr, "Using %s %s", value->name, job_text(job, value->name));
    }
    vxc_status status = run_plan(job, plan, shape, output);
    vxc_plan_destroy(plan);
    return status;
}

/* 0 if the system does not say. */
static double resident_bytes(void) {
    char line[128] = "";
    FILE *file = fopen("/proc/self/statm", "re");
    const char *second = file && fgets(line, sizeof line, file) ? strchr(line, ' ') : NULL;
    if (file)
        fclose(file);
    return second ? strtod(second, NULL) * (double)sysconf(_SC_PAGESIZE) : 0;
}

/* What stays resident once the plan and the scan are freed is the driver's, and its libraries'. */
static void note_driver(cli_job *job, double bytes) {
    bytes = bytes > 0 ? bytes : 0;
    json_object_set_new(job->results, "driver-memory", json_integer((json_int_t)bytes));
    if (job_flag(job, "memory"))
        console_line(stderr, "The GPU's driver took %s of host memory beside the cap",
                     format_bytes(bytes).text);
}

static vxc_status run(cli_job *job) {
    const char *output = job_flag(job, "output");
    vxc_scan *scan = NULL;
    vxc_options_suit_output(job->options, output);
    TRY(vxc_scan_open_stack(&scan, job->inputs, job->input_count, job->options, job->report));
    job_show_warnings(job);
    double before = resident_bytes();
    vxc_status status =
        job_number(job, "watch") > 0 ? watch(job, output) : write_volume(job, scan, output);
    vxc_scan_destroy(scan);
    TRY(status);
    if (job_number(job, "device-memory") > 0)
        note_driver(job, resident_bytes() - before);

    result_text(job, "output", output);
    job_show_warnings(job);
    if (job_number(job, "missing-slices") > 0) {
        if (job_number(job, "part-slices") == 0)
            console_line(stderr, "Part %s has no slices; the others make all of %s",
                         job_text(job, "part"), output);
        else
            console_line(stderr,
                         "Made part %s of %s, which appears when the other %s slices are there",
                         job_text(job, "part"), output, job_text(job, "missing-slices"));
        job_show_times(job);
        return VXC_OK;
    }
    console_line(stderr, "Wrote %s, with voxels of %s %s", output,
                 format_value(vxc_report_find(job->report, "voxel-size")).text,
                 job_text(job, "length-unit"));
    if (vxc_report_find(job->report, "output-range"))
        console_line(stderr, "Its %s spans the output-range %s", job_text(job, "output-type"),
                     job_text(job, "output-range"));
    job_show_times(job);
    explain_tiff(job);
    return VXC_OK;
}

const cli_command reconstruct_command = {
    .name = "reconstruct",
    .operands = "INPUT... -o OUTPUT",
    .summary = "Turn a scan into a volume",
    .details = "INPUT is a scan.ini, a scanner's file, a folder of images or with such a file, a "
               "quoted pattern, or a stack in one TIFF, NPY, MetaImage, HDF5 or raw file. Several "
               "are scans of one sample at different heights, and are joined. The "
               "options below are also keys in the [scan] section of scan.ini, except config, "
               "force, resume, part and those that name an output; flags beat --config, which "
               "beats scan.ini. "
               "The volume is the array [z][y][x], in 1/mm, and appears only when it is whole.",
    .examples = "  voxcone reconstruct scan.ini -o volume.tif\n"
                "  voxcone reconstruct scan.ini -o trial.tif --slices 200:201 --center 511.3\n"
                "  voxcone reconstruct scan.ini -o volume.tif --watch --expect-views 720 "
                "--center 511.3\n"
                "  voxcone reconstruct bottom/ middle/ top/ -o volume.tif --heights auto\n"
                "  voxcone reconstruct 'raw/*.tif' -o slices/ --sod 120 --sdd 480 "
                "--pixel-size 0.1 --arc 360\n",
    .takes_input = true,
    .takes_stack = true,
    .needs_output = true,
    .flags =
        (const vxc_option[]){
            {"output", "OUTPUT", NULL,
             "The volume: a name that ends with .tif, .nrrd, .mha, .npy, .h5, "
             ".zarr, .vgi, .nii or .nii.gz; with .dcm for a folder of DICOM slices, "
             "or with / for one of TIFF slices"},
            {NULL}},
    .uses = VXC_FOR_RECONSTRUCT,
    .run = run,
};
