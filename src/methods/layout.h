/* What is solved for to make one slab, and where its vectors are kept. */
#pragma once

#include "methods/domain.h"
#include "methods/method.h"
#include "operators/tiled.h"

/* One solve. */
typedef struct vxc_level {
    vxc_domain domain;
    bool tiled;          /* its vectors do not fit on the device */
    vxc_tiling tiling;   /* without a shelf */
    vxc_need guess_room; /* for the FDK that it starts from */
} vxc_level;

/* A small region of voxels that are finer than the pixels has two levels. The first solves for all
 * that the rays cross, at the pixels' size. What that has outside the region is taken off the line
 * integrals, and the second solves for the region alone. A. Ziegler, T. Nielsen and M. Grass,
 * "Iterative reconstruction of a region of interest for transmission tomography", Med. Phys. 35(4),
 * 2008. */
typedef struct vxc_layout {
    vxc_level levels[2];
    int count;
    vxc_range hole[3];   /* the second level's place in the first */
    bool partial;        /* the last level is less than what the whole box would need */
    vxc_detector tilted; /* that the views are turned upright from; all 0 if they are not */
    int subsets;
    bool filed; /* the vectors are in scratch files */
    vxc_need need;
    bool fits; /* else `need` is the least that would */
} vxc_layout;

/* Whether slabs can be solved apart. Every ray of laminography crosses all the slices. */
static inline bool vxc_is_divisible(const vxc_reconstruction *job) {
    return !job->choice.method->solver->whole &&
           !vxc_is_laminography(&job->budget.work.design.measured);
}

/* Whether a slab has to end where the whole box's domain does. What a solver has reached after a
 * fixed count depends on the lengths of the rays in it. */
static inline bool vxc_keeps_to_whole(const vxc_reconstruction *job, vxc_range slices) {
    return vxc_is_divisible(job) && !job->choice.local &&
           slices.count < job->budget.work.design.job.grid.size[VXC_Z];
}

/* For these slices of the design's grid, and a sample that reaches those edges: of the whole box's
 * rows if the slab keeps to that, or else of its own. `room` is what one worker may take. */
vxc_status vxc_layout_make(vxc_layout *layout, const vxc_reconstruction *job, vxc_range slices,
                           int edges, vxc_need room, vxc_report *report);

/* The FDK that a level starts from. A partial layout takes it from the scan's own views, and any
 * other from its line integrals. Free the work's design, also after a failure. */
vxc_status vxc_layout_guess(vxc_work *work, const vxc_layout *layout, const vxc_domain *domain,
                            const vxc_reconstruction *job, vxc_need room, vxc_report *report);

static inline vxc_projecting vxc_domain_projecting(const vxc_domain *domain) {
    return (vxc_projecting){.geometry = &domain->job.geometry, .grid = &domain->job.grid};
}

static inline size_t vxc_domain_pixels(const vxc_domain *domain) {
    const vxc_projecting job = vxc_domain_projecting(domain);
    return (size_t)job.geometry->views * vxc_view_floats(&job);
}
