/* The methods of reconstruction. To add one, write its file and list it in method.c. */
#pragma once

#include "engine/budget.h"
#include "engine/scheduler.h"
#include "methods/solver.h"

typedef struct vxc_method vxc_method;

/* A method, and the values of its options. */
typedef struct vxc_method_choice {
    const vxc_method *method;
    int iterations;
    bool unlimited; /* those are the default, which a solver that stops should never reach */
    double weight, tolerance;
    /* A crop is solved for with only the slices near it. That changes what a solver has reached
     * after a fixed count, so it is for one that converges. */
    bool local;
    bool from_fdk;
    vxc_window window; /* of that FDK */
    double interval;   /* seconds between checkpoints; infinite for none */
    bool thrifty;      /* as in vxc_checkpoint */
} vxc_method_choice;

/* All that a method is told. */
typedef struct vxc_reconstruction {
    vxc_method_choice choice;
    vxc_budget budget;
    vxc_grid box;      /* the design's grid before any crop */
    const bool *share; /* the wanted slices, and those of them that an earlier run made; or NULL */
    const char *scratch; /* a folder, or NULL for the system's */
    int threads;         /* that the workers share out */
} vxc_reconstruction;

struct vxc_method {
    const char *name; /* as in the `method` option */

    /* Spends the budget, as vxc_allot_slabs does. */
    vxc_status (*allot)(vxc_allotment *allotment, const vxc_reconstruction *job,
                        vxc_report *report);

    /* Makes the volume, given a scheduler for the budget's work. */
    vxc_status (*run)(const vxc_reconstruction *job, const vxc_allotment *allotment,
                      vxc_scheduler *scheduler, const vxc_transfer *transfer, const vxc_run *run,
                      vxc_report *report);

    const vxc_solver *solver; /* NULL unless it iterates */
};

/* Those of every method that has a solver. */
vxc_status vxc_iterative_allot(vxc_allotment *allotment, const vxc_reconstruction *job,
                               vxc_report *report);
vxc_status vxc_iterative_run(const vxc_reconstruction *job, const vxc_allotment *allotment,
                             vxc_scheduler *scheduler, const vxc_transfer *transfer,
                             const vxc_run *run, vxc_report *report);

/* NULL if there is none. */
const vxc_method *vxc_method_named(const char *name);
