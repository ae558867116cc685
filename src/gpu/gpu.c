#include "gpu/gpu.h"

static bool present(const vxc_backend *backend) {
    return false;
}

static vxc_status list(const vxc_backend *backend, vxc_device_entry *entries, int capacity,
                       int *count, vxc_report *report) {
    return vxc_fail(report, VXC_ERROR_DEVICE, "cuda was left out of this build");
}

static vxc_status open_engine(const vxc_backend *backend, vxc_engine **engine,
                              const vxc_design *design, const vxc_tuning *tuning,
                              vxc_report *report) {
    return list(backend, NULL, 0, NULL, report);
}

const vxc_backend *vxc_cuda_backend(void) {
    static const vxc_backend backend = {"cuda", "", present, list, open_engine};
    return &backend;
}
