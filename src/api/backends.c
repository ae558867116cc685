#include "api/backends.h"

#include "base/text.h"
#include "cpu/cpu.h"
#include "gpu/gpu.h"

const vxc_backend *vxc_backend_at(int index) {
    if (index == VXC_BACKEND_HIP)
        return vxc_hip_backend();
    return index == VXC_BACKEND_CUDA ? vxc_cuda_backend() : &vxc_cpu_backend;
}

/* Sets *chosen if a GPU back end has taken the work. Having no GPU is no fault, but having one that
 * cannot be used is worth a warning. */
static vxc_status try_gpus(const vxc_backend **chosen, vxc_attempt attempt, void *context,
                           vxc_report *report) {
    char reasons[VXC_MESSAGE_SIZE] = "", before[VXC_MESSAGE_SIZE];
    char faults[VXC_BACKEND_COUNT][VXC_MESSAGE_SIZE] = {""};
    vxc_report *trial = vxc_report_create();
    if (!trial)
        return vxc_no_memory(report);
    for (int index = VXC_BACKEND_CPU + 1; !*chosen && index < VXC_BACKEND_COUNT; index++) {
        const vxc_backend *backend = vxc_backend_at(index);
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
        if (!*chosen)
            vxc_format(reasons, sizeof reasons, "%s%s%s",
                       vxc_format(before, sizeof before, "%s", reasons), *reasons ? "; " : "",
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

vxc_status vxc_backend_choose(int choice, vxc_attempt attempt, void *context, vxc_report *report) {
    if (choice)
        return attempt(context, vxc_backend_at(choice - 1), report);
    const vxc_backend *chosen = NULL;
    VXC_TRY(try_gpus(&chosen, attempt, context, report));
    if (!chosen) {
        chosen = &vxc_cpu_backend;
        VXC_TRY(attempt(context, chosen, report));
    }
    vxc_report_text(report, "backend", chosen->name, "derived");
    return VXC_OK;
}
