/* The last of a job's four values: a back end, its memory, and how the volume is cut up. */
#pragma once

#include "job/pictures/pictures.h"
#include "job/resolve/resolve.h"
#include "store/partial.h"

/* All that a job's method is told. It borrows from the job. */
vxc_status vxc_recipe_make(vxc_reconstruction *recipe, const vxc_job *job,
                           const vxc_backend *backend, vxc_report *report);

/* Where a run's voxels go. */
typedef enum { VXC_TO_FLOATS, VXC_TO_ARRAY, VXC_TO_DISK } vxc_destination;

/* Has the method spend the budget on the wanted slices, and reports the plan. Free the partition,
 * also after a failure. */
vxc_status vxc_allot(vxc_allotment *allotment, const vxc_job *job, vxc_reconstruction recipe,
                     const bool *wanted, vxc_destination destination, vxc_report *report);

/* Reports what an operator has chosen, and a run's need. */
void vxc_publish_fdk(const vxc_job *job, const vxc_fdk *fdk, vxc_report *report);
void vxc_publish_need(vxc_need need, vxc_report *report);

/* An output that a plan has taken. */
typedef struct vxc_claim {
    char *path;
    vxc_report *identity;
    vxc_run run; /* for the sink, which is made before the run is known */
    vxc_partial *partial;
    bool *share, *wanted; /* for each slice: whether it is this run's, and is also missing */
} vxc_claim;

struct vxc_plan {
    vxc_job job;
    bool runs; /* else it is only being described, for a run to the disk */
    vxc_reconstruction recipe;
    vxc_fdk choices;    /* what the back end has chosen, such as its batches */
    int fold;           /* where slabs are mirrored; see device/slabs.h */
    vxc_report *record; /* for the files that it writes */

    /* What its runs use, and leave behind. */
    vxc_scheduler *scheduler;
    vxc_claim claim;
    bool owns_side_files; /* `report` and `dot`, which appear with its first whole volume */
};

/* The job has a calibration, and its values must outlive the plan. */
vxc_status vxc_plan_make(vxc_plan **plan, const vxc_job *job, vxc_report *report);

/* These need no calibration. Each reports the plan of a run to the disk. The first fails if that
 * would not fit its caps, and the second is vxc_scan_describe. */
vxc_status vxc_plan_check_memory(const vxc_job *job, vxc_report *report);
vxc_status vxc_plan_describe(const vxc_job *job, vxc_report *report);

/* Reconstructs into an array that has been checked, or without one into the output that the plan
 * has claimed. `views` is NULL for the dataset's. */
vxc_status vxc_plan_fill(vxc_plan *plan, const vxc_source *views, const vxc_array *volume,
                         const vxc_run *run, vxc_report *report);

/* A run into another run's sink. */
typedef struct vxc_pouring {
    const vxc_reconstruction *like; /* the other run's, for its back end and its cap */
    vxc_grid box;                   /* the job's grid before any crop */
    const bool *wanted;
    vxc_destination destination;
    const vxc_transfer *to; /* without views; or NULL, only to plan */
    const vxc_run *run;
} vxc_pouring;

/* Plans a member of a stack, runs it, and frees all that it took. The allotment has no slabs. */
vxc_status vxc_plan_pour(vxc_allotment *allotment, const vxc_job *job, const vxc_pouring *pouring,
                         vxc_report *report);

/* What stands in for a method's two steps, for a stack. The pouring's box is not used. */
vxc_status vxc_stack_allot(vxc_allotment *allotment, const vxc_job *job,
                           const vxc_reconstruction *recipe, const bool *wanted,
                           vxc_destination destination, vxc_report *report);
vxc_status vxc_stack_run(const vxc_job *job, const vxc_pouring *pouring, int waiting,
                         vxc_report *report);

/* Refuses an array on a device if the plan runs elsewhere, and waits until it can be used. */
vxc_status vxc_plan_admit(const vxc_plan *plan, const char *what, vxc_memory memory, int device,
                          const vxc_run *run, vxc_report *report);

/* Reports bad pixels and clipped voxels, warns of any, and holds that against `strict`. */
vxc_status vxc_publish_flaws(const vxc_job *job, const vxc_source *frames, int64_t bad,
                             int64_t clipped, vxc_report *report);

/* Gives up the plan's output, if it has one. Returns the slices that a later run could keep. */
int vxc_claim_release(vxc_claim *claim);

/* Checks an output before anything long is done. `earlier` receives the record of a run that has
 * begun the volume, or NULL. Destroy it. */
vxc_status vxc_check_volume(vxc_report **earlier, const vxc_job *job, const char *output,
                            vxc_report *report);
