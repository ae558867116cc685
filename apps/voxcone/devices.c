#include <string.h>

#include "commands.h"
#include "progress.h"
#include "text.h"

static json_t *show_device(const cli_job *job, const char *backend, size_t index,
                           const vxc_device_info *device) {
    short_text memory = format_bytes((double)device->memory);
    if (strcmp(backend, "cpu") == 0)
        job_say(job, "  %zu: %s, %s, %s, %d threads", index, device->name, device->architecture,
                memory.text, device->processors);
    else
        job_say(job, "  %zu: %s, %s, %s, %d multiprocessors, %d copy engines", index, device->name,
                device->architecture, memory.text, device->processors, device->engines);
    return json_pack("{s:o, s:s, s:I, s:i, s:i}", "name", to_json_text(device->name),
                     "architecture", device->architecture, "memory", (json_int_t)device->memory,
                     "processors", device->processors, "engines", device->engines);
}

/* Goes on after a failure, so that every device is heard. */
static void check_device(cli_job *job, const vxc_devices *devices, size_t backend, size_t index,
                         json_t *entry) {
    double start = now();
    bool passed = vxc_devices_check(devices, backend, index, job->report) == VXC_OK;
    const char *problem = vxc_report_error(job->report);
    if (passed)
        job_say(job, "     check passed in %.1f s", now() - start);
    else
        job_say(job, "     check FAILED: %s", problem);
    if (!passed)
        job_fail(job, VXC_ERROR_DEVICE, "%s device %zu failed its check: %s",
                 vxc_devices_backend(devices, backend)->name, index, problem);
    json_object_set_new(entry, "check", json_string(passed ? "passed" : "failed"));
}

static json_t *show_backend(cli_job *job, const vxc_devices *devices, size_t index) {
    const vxc_backend_info *backend = vxc_devices_backend(devices, index);
    if (backend->built[0])
        job_say(job, "%s (built for %s)", backend->name, backend->built);
    else
        job_say(job, "%s (not in this build)", backend->name);
    if (backend->note[0])
        job_say(job, "  note: %s", backend->note);
    if (backend->problem[0])
        job_say(job, "  no devices: %s", backend->problem);
    if (backend->broken && job_flag(job, "check"))
        job_fail(job, VXC_ERROR_DEVICE, "%s cannot be checked: %s", backend->name,
                 backend->problem);

    json_t *list = json_array();
    const vxc_device_info *device;
    for (size_t i = 0; (device = vxc_devices_device(devices, index, i)); i++) {
        json_t *entry = show_device(job, backend->name, i, device);
        if (job_flag(job, "check") && progress_check(job) == VXC_OK)
            check_device(job, devices, index, i, entry);
        json_array_append_new(list, entry);
    }
    return json_pack("{s:s, s:s, s:o, s:o, s:s}", "name", backend->name, "built", backend->built,
                     "problem", to_json_text(backend->problem), "devices", list, "note",
                     backend->note);
}

static vxc_status run(cli_job *job) {
    vxc_devices *devices = NULL;
    TRY(vxc_devices_list(&devices, job->report));
    json_t *backends = json_array();
    for (size_t i = 0; vxc_devices_backend(devices, i); i++)
        json_array_append_new(backends, show_backend(job, devices, i));
    json_object_set_new(job->results, "backends", backends);
    vxc_devices_destroy(devices);
    TRY(progress_check(job));
    return job->error[0] ? VXC_ERROR_DEVICE : VXC_OK;
}

static const vxc_option flags[] = {
    {"check", NULL, NULL,
     "Test each device on a small phantom, with fast and exact and every executor; exit 1 if one "
     "fails"},
    {NULL},
};

const cli_command devices_command = {
    .name = "devices",
    .operands = "",
    .summary = "List the back ends and their devices",
    .details = "Shows each device's name, architecture, memory and engines, and for a back end "
               "that has no devices, the reason.",
    .examples = "  voxcone devices\n  voxcone devices --check\n",
    .flags = flags,
    .run = run,
};
