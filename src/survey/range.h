/* Finding the range of a volume's values before it is made. */
#pragma once

#include "survey/coarse.h"

/* Gives the least and the greatest value of a coarse reconstruction, in 1/mm, moved apart to leave
 * room for the noise and the fine detail that it lacks. They always differ. */
vxc_status vxc_measure_range(double range[2], const vxc_coarse_survey *survey, const vxc_run *run,
                             vxc_report *report);
