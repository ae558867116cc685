/* Measuring where a stack's members stand, each against a neighbour. */
#pragma once

#include "job/calibration.h"

/* The job's calibration has its members. This gives numbers to the places in `options`. */
vxc_status vxc_stack_register(vxc_options *options, const vxc_job *stack, const vxc_run *run,
                              vxc_report *report);

/* The most that it takes for a while, with this member as one of the two. */
uint64_t vxc_registration_bytes(const vxc_job *stack, const vxc_job *member);
