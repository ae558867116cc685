/* A stage that needs all views of a row, and so runs before the reconstruction. */
#pragma once

#include "correct/stage.h"

/* Keeps `rows` of the float `views`, corrects them, and gives a source of those rows alone. Of
 * `with` it uses the corrections, the pool and the budget. */
vxc_status vxc_first_pass(vxc_source **source, const vxc_source *views, const vxc_stage *stage,
                          const vxc_correcting *with, vxc_range rows, const vxc_run *run,
                          vxc_report *report);

/* Sets the two budgets. */
void vxc_first_pass_needs(vxc_corrected_bytes *needs, const vxc_stage *stage, vxc_range rows);
