#include "methods/method.h"

/* Filtered backprojection: the adjoint of operators/fdk.h, applied once to each slab. */
static vxc_status allot(vxc_allotment *allotment, const vxc_reconstruction *job,
                        vxc_report *report) {
    return vxc_allot_slabs(allotment, &job->budget, report);
}

static vxc_status reconstruct(const vxc_reconstruction *job, const vxc_allotment *allotment,
                              vxc_scheduler *scheduler, const vxc_transfer *transfer,
                              const vxc_run *run, vxc_report *report) {
    return vxc_scheduler_run(scheduler, &allotment->partition, transfer, run, report);
}

extern const vxc_solver vxc_sirt, vxc_cgls, vxc_tv, vxc_mbir;
static const vxc_method methods[] = {{"fdk", allot, reconstruct},
                                     {"sirt", vxc_iterative_allot, vxc_iterative_run, &vxc_sirt},
                                     {"cgls", vxc_iterative_allot, vxc_iterative_run, &vxc_cgls},
                                     {"tv", vxc_iterative_allot, vxc_iterative_run, &vxc_tv},
                                     {"mbir", vxc_iterative_allot, vxc_iterative_run, &vxc_mbir}};

const vxc_method *vxc_method_named(const char *name) {
    for (int i = 0; i < VXC_COUNT(methods); i++)
        if (strcmp(methods[i].name, name) == 0)
            return &methods[i];
    return NULL;
}
