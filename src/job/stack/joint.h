/* Registering two of a stack's members: all of each coarsely, and then a part of their overlap ever
 * more finely. */
#pragma once

#include "calibrate/overlap/overlap.h"
#include "job/calibration.h"

typedef struct vxc_joint {
    const vxc_job *stack;
    vxc_threads threads;
    const vxc_run *run;
    vxc_report *report;
    int trials;     /* so far */
    int members[2]; /* whose coarse reliefs these are */
    vxc_relief reliefs[2];
    double reaches[VXC_MAX_SCANS]; /* of each member's matter; 0 until it has had a relief */
} vxc_joint;

/* Turns a joint, which starts with no reliefs, to these two members. */
vxc_status vxc_joint_choose(vxc_joint *joint, int first, int second);
void vxc_joint_free(vxc_joint *joint);

/* The second member's place in the frame of the first, from the coarse reliefs. */
vxc_status vxc_joint_search(vxc_seam *seam, vxc_joint *joint, vxc_overlap_range range);

/* Refines a seam to the detector's pixels. What the overlap does not tell from 0 becomes 0. */
vxc_status vxc_joint_refine(vxc_seam *seam, vxc_joint *joint, unsigned held);

/* The voxels that a member's binned pixels give. */
void vxc_joint_voxel(double voxel[3], const vxc_job *member);

/* The most that a joint takes, with this member as one of the two. */
uint64_t vxc_joint_bytes(const vxc_job *member, int threads);
