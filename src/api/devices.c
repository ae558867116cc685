/* The list of back ends and their devices. */
#include <stdlib.h>
#include <string.h>

#include "core/text.h"
#include "device/backends.h"

struct vxc_devices {
    struct {
        vxc_backend_info info;
        char problem[VXC_MESSAGE_SIZE];
        vxc_device_entry entries[VXC_MAX_DEVICES];
    } backends[VXC_BACKEND_COUNT];
};

/* A list gives each problem under its back end's name already. */
static const char *without_name(const char *message, const char *name) {
    size_t length = strlen(name);
    bool named = strncmp(message, name, length) == 0 && strncmp(message + length, ": ", 2) == 0;
    return named ? message + length + 2 : message;
}

vxc_status vxc_devices_list(vxc_devices **result, vxc_report *report) {
    vxc_report_begin(report);
    vxc_report *trial = vxc_report_create();
    vxc_devices *devices = *result = trial ? calloc(1, sizeof *devices) : NULL;
    for (int index = 0; devices && index < VXC_BACKEND_COUNT; index++) {
        const vxc_backend *backend = vxc_backend_at(index);
        vxc_device_entry *entries = devices->backends[index].entries;
        char *problem = devices->backends[index].problem;
        int count = 0;
        vxc_report_begin(trial);
        if (backend->list(backend, entries, VXC_MAX_DEVICES, &count, trial) != VXC_OK)
            count = 0;
        vxc_format(problem, VXC_MESSAGE_SIZE, "%s",
                   without_name(vxc_report_error(trial), backend->name));
        devices->backends[index].info = (vxc_backend_info){backend->name,
                                                           backend->built,
                                                           problem,
                                                           count,
                                                           backend->note ? backend->note : "",
                                                           !count && backend->present(backend)};
        for (int i = 0; i < count; i++) {
            entries[i].info.name = entries[i].name;
            entries[i].info.architecture = entries[i].architecture;
        }
    }
    vxc_report_destroy(trial);
    return devices ? VXC_OK : vxc_no_memory(report);
}

void vxc_devices_destroy(vxc_devices *devices) {
    free(devices);
}

const vxc_backend_info *vxc_devices_backend(const vxc_devices *devices, size_t backend) {
    return backend < VXC_BACKEND_COUNT ? &devices->backends[backend].info : NULL;
}

const vxc_device_info *vxc_devices_device(const vxc_devices *devices, size_t backend,
                                          size_t device) {
    const vxc_backend_info *info = vxc_devices_backend(devices, backend);
    return info && device < (size_t)info->devices ? &devices->backends[backend].entries[device].info
                                                  : NULL;
}
