/* What a run says of itself: in its volume's record, to runs that resume it, and for Graphviz. */
#pragma once

#include "data/sink.h"
#include "job/job.h"

/* `record` may be NULL. */
vxc_volume_header vxc_header_of(const vxc_grid *grid, vxc_type type, const vxc_report *record);

/* The same with the type and the layout that the options ask of a file. */
vxc_volume_header vxc_output_header(const vxc_settings *settings, const vxc_grid *grid,
                                    const vxc_report *record);

/* Replaces `auto` in the report by what a back end has chosen, unless that is 0. */
void vxc_publish_choice(const vxc_job *job, vxc_option_id id, int choice, vxc_report *report);

/* Lists how a surveyed scan's volume is made. The report receives the volume's origin. */
vxc_status vxc_record_make(vxc_report **record, const vxc_job *job, const char *backend,
                           vxc_isa isa, vxc_report *report);

/* The identity is what two runs must have in common to make one volume. This is of the extents and
 * the options alone. */
uint64_t vxc_identity_digest(const vxc_dataset *dataset);

/* Gives the options that were asked for, and a digest of the angles, of the input files as they are
 * now, and of their roles. A scan with images in memory has no identity: that gives NULL, and
 * refuses `resume` and `part`. */
vxc_status vxc_identity_make(vxc_report **identity, const vxc_job *job, vxc_report *report);

/* Writes the file that `dot` names, if any. A GPU's choices of lanes and batch are kept. Without
 * choices, this only checks that the file can be written. */
vxc_status vxc_dot_write(const vxc_job *job, const vxc_fdk *chosen, vxc_report *report);
