/* What lies behind a vxc_plan. */
#pragma once

#include "api/budget.h"
#include "api/page.h"
#include "io/partial.h"
#include "io/spool.h"
#include "recon/team.h"

/* An output that a plan has taken. */
typedef struct vxc_claim {
    char *path;
    vxc_report *identity;
    vxc_run run; /* for the sink, which is made before the run is known */
    vxc_partial *partial;
    bool *wanted; /* for each slice */
} vxc_claim;

struct vxc_plan {
    const vxc_scan *scan;
    vxc_budget budget;
    vxc_team *team;
    vxc_engine engine;  /* as in vxc_partition */
    int fold;           /* likewise */
    bool drawn;         /* the `dot` file appears with the first whole volume */
    vxc_report *record; /* for the files that it writes */
    vxc_claim claim;
};

/* One run of a plan. */
typedef struct vxc_pass {
    const vxc_allotment *allotment;
    const vxc_source *views;
    vxc_sink *sink; /* for floats */
    const vxc_encoder *encoder;
    vxc_tap *tap;     /* may be NULL */
    vxc_spool *spool; /* is told of finished slabs; may be NULL */
} vxc_pass;

/* Makes the slabs, and reports their bad pixels and clipped voxels. */
vxc_status vxc_plan_run(vxc_plan *plan, const vxc_pass *pass, const vxc_run *run,
                        vxc_report *report);

/* Passes a run's status on, after writing the files that describe it if it has succeeded. */
vxc_status vxc_plan_conclude(vxc_plan *plan, vxc_status status, vxc_page *page,
                             const vxc_source *views, vxc_report *report);

/* Gives up the plan's output, if it has one. Returns the slices that a later run could keep. */
int vxc_claim_release(vxc_claim *claim);
