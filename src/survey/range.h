/* Finding the range of a volume's values before it is made. */
#pragma once

#include "recon/fdk.h"

/* A job, and what it takes to run a coarser one like it. */
typedef struct vxc_range_survey {
    const vxc_job *job;
    const vxc_source *views;
    const vxc_levels *levels;
    const vxc_backend *backend;
    const vxc_tuning *tuning;
    const vxc_crew *crew;
} vxc_range_survey;

/* Gives the least and the greatest value of a coarse reconstruction, in 1/mm, moved apart to leave
 * room for the noise and the fine detail that it lacks. They always differ. */
vxc_status vxc_measure_range(double range[2], const vxc_range_survey *survey, const vxc_run *run,
                             vxc_report *report);
