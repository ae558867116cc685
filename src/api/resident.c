#include "api/resident.h"

#include <stdlib.h>

#include "api/backends.h"
#include "gpu/resident.h"

_Static_assert((int)VXC_MEMORY_CUDA == (int)VXC_BACKEND_CUDA &&
                   (int)VXC_MEMORY_HIP == (int)VXC_BACKEND_HIP,
               "a kind of memory is the index of its back end");

vxc_status vxc_source_wrap_anywhere(vxc_source **source, const vxc_array *array, const char *name,
                                    vxc_report *report) {
    VXC_TRY(vxc_array_check_anywhere(array, name, report));
    if (array->memory == VXC_MEMORY_HOST)
        return vxc_source_wrap(source, array, name, report);
    return vxc_source_on_device(source, vxc_backend_at((int)array->memory), array, name, report);
}

vxc_status vxc_scan_follow_views(vxc_scan *scan, vxc_report *report) {
    const vxc_stack *views = &scan->views->resident;
    if (!views->data)
        return VXC_OK;
    vxc_options *options = scan->options;
    int choice = 1 + (int)views->memory;
    if (!vxc_integer(options, OPT_BACKEND)) /* auto */
        vxc_options_put(options, OPT_BACKEND, &(vxc_setting){0});
    vxc_options_derive(options, OPT_BACKEND, "the views are there", &(double){choice});
    const vxc_setting *devices = &options->at[OPT_DEVICES];
    bool agrees = devices->list || !vxc_stated(options, OPT_DEVICES);
    for (size_t i = 0; devices->list && i < devices->list_count; i++)
        agrees &= (int)devices->list[i] == views->device;
    scan->tuning.device = views->device;
    if (agrees && vxc_integer(options, OPT_BACKEND) == choice)
        return VXC_OK;
    vxc_option_id id = agrees ? OPT_BACKEND : OPT_DEVICES;
    char text[64];
    return vxc_refuse(
        report, "the views are on %s device %d, but %s is %s%s; remove that, or move the views",
        vxc_backend_at((int)views->memory)->name, views->device, vxc_name(id),
        vxc_setting_text(text, sizeof text, options, id), VXC_WHERE(options, id));
}

vxc_status vxc_scan_await_stream(const vxc_scan *scan, const vxc_run *run, vxc_report *report) {
    const vxc_source *sources[] = {scan->views, scan->flats, scan->darks, scan->late_flats};
    for (int i = 0; i < VXC_COUNT(sources); i++)
        if (sources[i] && sources[i]->resident.data)
            VXC_TRY(vxc_gpu_await(vxc_backend_at((int)sources[i]->resident.memory),
                                  sources[i]->resident.device, VXC_RUN_MEMBER(run, stream),
                                  report));
    return VXC_OK;
}

vxc_status vxc_plan_admit(const vxc_plan *plan, const char *what, vxc_memory memory, int device,
                          const vxc_run *run, vxc_report *report) {
    if (memory == VXC_MEMORY_HOST)
        return VXC_OK;
    const vxc_backend *backend = vxc_backend_at((int)memory);
    const vxc_budget *budget = &plan->budget;
    for (int i = 0; i < budget->work.workers; i++)
        if (backend != budget->work.backend || budget->devices[i] != device)
            return vxc_refuse(
                report,
                "%s: the array is on %s device %d, but the plan runs on %s device %d; "
                "make one with `backend %s` and `devices %d`",
                what, backend->name, device, budget->work.backend->name, budget->devices[i],
                backend->name, device);
    return vxc_gpu_await(backend, device, VXC_RUN_MEMBER(run, stream), report);
}

/* For slices that had to come to the host, such as those that `report` shows. */
static vxc_status send_slice(vxc_sink *sink, int slice, const void *voxels, vxc_report *report) {
    const vxc_device_volume *volume = &sink->resident;
    size_t count = sink->slice_voxels;
    float *values = malloc(count * sizeof *values);
    if (!values)
        return vxc_no_memory(report);
    for (size_t i = 0; i < count; i++)
        values[i] = (float)(volume->slope * ((const float *)voxels)[i] + volume->intercept);
    vxc_status status =
        vxc_gpu_send(vxc_backend_at((int)volume->memory), volume->device,
                     volume->data + (size_t)slice * count, values, count * sizeof *values, report);
    free(values);
    return status;
}

vxc_sink *vxc_encode_anywhere(vxc_encoder *encoder, const vxc_scan *scan, const vxc_array *volume) {
    vxc_line line = vxc_values_line(&scan->values);
    size_t voxels = vxc_slice_voxels(&scan->job.grid);
    vxc_sink *sink = vxc_encode_to_array(encoder, volume->type, line, volume->data, voxels);
    if (volume->memory != VXC_MEMORY_HOST)
        *sink = (vxc_sink){
            voxels, .write = send_slice,
            .resident = {volume->data, line.slope, line.intercept, volume->memory, volume->device}};
    return sink;
}
