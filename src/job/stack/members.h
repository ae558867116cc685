/* What all that is done to a stack needs: its members as jobs, their places and their reports. */
#pragma once

#include "engine/blend.h"
#include "job/calibration.h"

/* The options that hold the places. */
enum { VXC_PLACE_OPTIONS = 3 };
extern const vxc_option_id vxc_place_options[VXC_PLACE_OPTIONS];

/* The count of numbers that one of those has for so many scans. */
static inline int vxc_place_numbers(vxc_option_id id, int scans) {
    return id == OPT_STACK_SHIFTS ? 2 * scans : scans;
}

/* Reads the places from a stack's options. Shifts and turns that are yet to be measured are 0. */
void vxc_places_of(vxc_place places[VXC_MAX_SCANS], const vxc_settings *stack);

/* Gives numbers to one of those options, if it has yet to be measured. */
vxc_status vxc_places_put(vxc_options *options, vxc_option_id id, const double *numbers, int count,
                          const char *origin, vxc_report *report);

/* The job of one member. `sharing` is filled in, and must outlive it. */
vxc_job vxc_member_job(vxc_sharing *sharing, const vxc_job *stack, int index);

/* Its input, or words for one in memory. The text lives until the end of the block. */
#define VXC_MEMBER_NAME(input, index) vxc_member_name((char[32]){0}, input, index)
const char *vxc_member_name(char text[32], const char *input, int index);

/* Passes on the error and the warnings of a member's report, under its name, and its times and any
 * values that are new. This destroys that report, which may be NULL, and returns the status. */
vxc_status vxc_member_conclude(vxc_report *own, vxc_status status, const char *input, int index,
                               vxc_report *report);

/* Reports the members' numbers for an option, as NAME-by-scan, if any of them was measured. */
void vxc_members_publish(const vxc_job *stack, vxc_option_id id, vxc_report *report);

/* Reports the moves that were found for each member's views. */
void vxc_members_publish_motion(const vxc_job *stack, vxc_report *report);

/* Puts into `own` what such a record says of one member. */
void vxc_member_recall(vxc_report *own, const vxc_report *record, int index);

/* Whether each member measures that option for itself. */
bool vxc_is_each_scans_own(vxc_option_id id);

/* What a stage measures is shared, or the scans would differ in value; but not if it depends on
 * all, and so on which part of the sample is in view. */
bool vxc_is_shared_by_scans(vxc_option_id id);

/* Completes a stack's calibration, which has its members and its places. */
vxc_status vxc_stack_assemble(vxc_calibration *made, const vxc_dataset *stack, vxc_report *report);
