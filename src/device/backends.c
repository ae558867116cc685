#include "device/backends.h"

#include "core/text.h"
#include "device/cpu/cpu.h"
#include "device/gpu/gpu.h"

const vxc_backend *vxc_backend_at(int index) {
    static const vxc_backend *const all[VXC_BACKEND_COUNT] = {&vxc_cpu_backend, &vxc_cuda.backend,
                                                              &vxc_hip.backend};
    return all[index];
}

const vxc_backend *vxc_backend_named(const char *name) {
    for (int index = 0; index < VXC_BACKEND_COUNT; index++)
        if (strcmp(vxc_backend_at(index)->name, name) == 0)
            return vxc_backend_at(index);
    return NULL;
}

const vxc_backend *vxc_backend_for(vxc_memory memory) {
    for (int index = 0; index < VXC_BACKEND_COUNT; index++)
        if (vxc_backend_at(index)->memory == memory)
            return vxc_backend_at(index);
    return NULL;
}

/* Sets *chosen if a GPU back end has taken the work. Having no GPU is no fault, but having one that
 * cannot be used is worth a warning. */
static vxc_status try_gpus(const vxc_backend **chosen, vxc_attempt attempt, void *context,
                           vxc_report *report) {
    char reasons[VXC_MESSAGE_SIZE] = "";
    char faults[VXC_BACKEND_COUNT][VXC_MESSAGE_SIZE] = {""};
    vxc_report *trial = vxc_report_create();
    if (!trial)
        return vxc_no_memory(report);
    for (int index = 0; !*chosen && index < VXC_BACKEND_COUNT; index++) {
        const vxc_backend *backend = vxc_backend_at(index);
        if (backend->memory == VXC_MEMORY_HOST)
            continue;
        vxc_report_begin(trial);
        vxc_status status = attempt(context, backend, trial);
        if (status == VXC_ERROR_INPUT) { /* which the CPU would hide */
            vxc_report_set_error(report, "%s", vxc_report_error(trial));
            vxc_report_destroy(trial);
            return status;
        }
        if (status == VXC_OK)
            *chosen = backend;
        else if (backend->present(backend))
            vxc_format(faults[index], sizeof faults[index], "%s", vxc_report_error(trial));
        size_t used = strlen(reasons);
        vxc_format(reasons + used, sizeof reasons - used, "%s%s", used ? "; " : "",
                   vxc_report_error(trial));
    }
    for (int index = 0; index < VXC_BACKEND_COUNT; index++)
        if (*faults[index])
            vxc_warn(report, "gpu-unusable", "%s; %s is used instead", faults[index],
                     *chosen ? (*chosen)->name : "the CPU");
    if (!*chosen)
        vxc_report_text(report, "no-gpu", reasons, "derived");
    vxc_report_destroy(trial);
    return VXC_OK;
}

vxc_status vxc_backend_choose(const vxc_backend *named, vxc_attempt attempt, void *context,
                              vxc_report *report) {
    if (named)
        return attempt(context, named, report);
    const vxc_backend *chosen = NULL;
    VXC_TRY(try_gpus(&chosen, attempt, context, report));
    if (!chosen) {
        chosen = &vxc_cpu_backend;
        VXC_TRY(attempt(context, chosen, report));
    }
    vxc_report_text(report, "backend", chosen->name, "derived");
    return VXC_OK;
}
