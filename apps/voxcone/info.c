#include <inttypes.h>
#include <string.h>

#include "commands.h"
#include "text.h"

static void show_value(const cli_job *job, const vxc_value *value) {
    short_text numbers = format_value(value);
    if (numbers.text[0] && strstr(value->name, "memory"))
        numbers = format_bytes(value->numbers[0]);
    const char *text = numbers.text[0] ? numbers.text : value->text;
    job_say(job, strlen(text) > 32 ? "  %-16s %s  (%s)" : "  %-16s %-32s %s", value->name, text,
            value->origin);
}

static void show_options(const cli_job *job) {
    const char *group = "";
    const vxc_option *row;
    for (size_t i = 0; (row = vxc_option_at(i)); i++) {
        const vxc_value *value = vxc_report_find(job->report, row->name);
        if (!value || strcmp(row->group, "General") == 0)
            continue;
        if (strcmp(group, row->group) != 0)
            job_say(job, "%s", row->group);
        group = row->group;
        show_value(job, value);
    }
}

static bool is_scanners(const vxc_value *value) {
    return strncmp(value->name, "scanner-", strlen("scanner-")) == 0;
}

static void show_scanner(const cli_job *job) {
    const vxc_value *value;
    for (size_t i = 0, shown = 0; (value = vxc_report_value(job->report, i)); i++) {
        if (!is_scanners(value))
            continue;
        if (!shown++)
            job_say(job, "Settings of the scanner's own software, which are not applied");
        show_value(job, value);
    }
}

static int voxel_bytes(const cli_job *job) {
    const char *type = job_text(job, "output-type");
    return strstr(type, "32") ? 4 : strstr(type, "16") ? 2 : 1;
}

/* What the library worked out, as opposed to what an option can set. */
static void show_plan(const cli_job *job, const int64_t shape[3]) {
    double bytes = (double)shape[0] * (double)shape[1] * (double)shape[2] * voxel_bytes(job);
    if (!vxc_report_find(job->report, "columns") && bytes == 0) /* there are no images */
        return;
    job_say(job, bytes > 0 ? "Plan" : "Found");
    const vxc_value *value;
    const vxc_option *row;
    for (size_t i = 0; (value = vxc_report_value(job->report, i)); i++)
        if (vxc_option_find(&row, value->name, NULL) != VXC_OK && !is_scanners(value))
            show_value(job, value);
    if (bytes == 0) /* there is no geometry */
        return;
    job_say(job,
            "The volume has %" PRId64 " x %" PRId64 " x %" PRId64
            " voxels along x, y and z, and takes %s.",
            shape[2], shape[1], shape[0], format_bytes(bytes).text);
}

static vxc_status run(cli_job *job) {
    vxc_scan *scan = NULL;
    int64_t shape[3] = {0};
    vxc_status opened =
        vxc_scan_open_stack(&scan, job->inputs, job->input_count, job->options, job->report);
    if (opened != VXC_OK && vxc_report_find(job->report, "columns")) { /* the views were found */
        show_options(job);
        show_plan(job, shape);
    }
    TRY(opened);
    vxc_status status =
        job_flag(job, "inspect") ? vxc_scan_inspect(scan, &job->run, job->report) : VXC_OK;
    vxc_scan_volume_shape(scan, shape);
    if (status == VXC_OK)
        status = vxc_scan_describe(scan, job->report);
    if (status == VXC_OK && job_flag(job, "write-ini"))
        status = vxc_scan_write_ini(scan, job_flag(job, "write-ini"), job->report);
    vxc_scan_destroy(scan);

    /* The geometry is worth seeing even when, say, the back end cannot run. */
    show_options(job);
    show_scanner(job);
    show_plan(job, shape);
    return status;
}

static const vxc_option flags[] = {
    {"write-ini", "FILE", NULL,
     "Write it all as a scan.ini to edit, with any list of angles or vectors beside it"},
    {"inspect", NULL, NULL,
     "Read pixels too: measure what is auto, and look for faults in the views"},
    {NULL},
};

const cli_command info_command = {
    .name = "info",
    .operands = "INPUT...",
    .summary = "Show a scan's geometry, volume and memory plan, and where each value came from",
    .details =
        "Takes the same INPUT and options as reconstruct, and shows what that would do. "
        "It reads headers only, unless asked to inspect. Lengths are in mm and angles in degrees.",
    .examples = "  voxcone info scan.ini\n"
                "  voxcone info scan.ini --bin 2 --json\n"
                "  voxcone info scan.ini --inspect\n"
                "  voxcone info part.xtekct --write-ini scan.ini\n",
    .takes_input = true,
    .takes_stack = true,
    .flags = flags,
    .uses = VXC_FOR_RECONSTRUCT,
    .run = run,
};
