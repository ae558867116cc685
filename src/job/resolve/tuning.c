#include "job/resolve/resolve.h"

#include "os/system.h"

int vxc_resolve_threads(vxc_options *options) {
    vxc_options_derive(options, OPT_THREADS, "derived", &(double){vxc_processor_count()});
    return vxc_integer(options, OPT_THREADS);
}

vxc_status vxc_resolve_tuning(vxc_tuning *tuning, vxc_options *options, const vxc_stack *views,
                              vxc_report *report) {
    *tuning = (vxc_tuning){.threads = vxc_resolve_threads(options),
                           .isa = (vxc_isa)vxc_integer(options, OPT_INSTRUCTION_SET),
                           .executor = (vxc_executor_kind)vxc_integer(options, OPT_EXECUTOR),
                           .lanes = vxc_integer(options, OPT_LANES),
                           .batch = vxc_integer(options, OPT_BATCH),
                           .slab = vxc_integer(options, OPT_SLAB_SLICES)};
    if (!views->data)
        return VXC_OK;
    const vxc_backend *backend = vxc_backend_for(views->memory);
    int choice = vxc_choice_index(OPT_BACKEND, backend->name);
    if (!vxc_backend_asked(options))
        vxc_options_put(options, OPT_BACKEND, &(vxc_setting){0});
    vxc_options_derive(options, OPT_BACKEND, "the views are there", &(double){choice});
    const vxc_setting *devices = &options->at[OPT_DEVICES];
    bool agrees = devices->list || !vxc_stated(options, OPT_DEVICES);
    for (size_t i = 0; devices->list && i < devices->list_count; i++)
        agrees &= (int)devices->list[i] == views->device;
    tuning->device = views->device;
    if (agrees && vxc_backend_asked(options) == backend)
        return VXC_OK;
    vxc_option_id id = agrees ? OPT_BACKEND : OPT_DEVICES;
    char text[64];
    return vxc_refuse(
        report, "the views are on %s device %d, but %s is %s%s; remove that, or move the views",
        backend->name, views->device, vxc_name(id),
        vxc_setting_text(text, sizeof text, options, id), VXC_WHERE(options, id));
}

vxc_status vxc_lone_device(int *device, vxc_device_entry *entry, const vxc_options *options,
                           const vxc_backend *backend, const char *user, vxc_report *report) {
    const vxc_setting *setting = &options->at[OPT_DEVICES];
    vxc_device_entry entries[VXC_MAX_DEVICES];
    int present = 0;
    VXC_TRY(backend->list(backend, entries, VXC_MAX_DEVICES, &present, report));
    *device = setting->list ? (int)setting->list[0] : 0;
    if (vxc_stated(options, OPT_DEVICES) &&
        (setting->list ? (int)setting->list_count : present) > 1)
        return vxc_refuse(report, "devices%s names several, but %s runs on one; name that one",
                          VXC_WHERE(options, OPT_DEVICES), user);
    if (*device >= present)
        return vxc_refuse(report,
                          "devices%s names device %d, but %s has %d, counted from 0; "
                          "`voxcone devices` lists them",
                          VXC_WHERE(options, OPT_DEVICES), *device, backend->name, present);
    *entry = entries[*device];
    return VXC_OK;
}
