/* A scan's line integrals as a problem for the solvers. */
#pragma once

#include "backend/backend.h"
#include "plan/domain.h"
#include "recon/solvers.h"

typedef struct vxc_iterative_job {
    const vxc_solver *solver;
    const vxc_domain *domain;
    const vxc_backend *backend;
    const vxc_tuning *tuning;
    vxc_pool *pool;
} vxc_iterative_job;

/* The bytes that a run takes on the host, beside its two arrays, and on a device. */
void vxc_iterative_needs(const vxc_iterative_job *job, uint64_t *host, uint64_t *device);

/* Improves `volume`, and reports the residuals. Both arrays are the domain's, on the host. */
vxc_status vxc_iterative_run(const vxc_iterative_job *job, float *volume, const float *integrals,
                             const vxc_run *run, vxc_report *report);

static inline size_t vxc_domain_pixels(const vxc_domain *domain) {
    const vxc_geometry *geometry = &domain->job.geometry;
    return (size_t)geometry->views * (size_t)geometry->detector.rows *
           (size_t)geometry->detector.columns;
}
