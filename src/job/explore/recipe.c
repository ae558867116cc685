/* What repeats an explorer's volume in a whole run: its options, or a command line. */
#include <stdlib.h>

#include "core/text.h"
#include "job/explore/explorer.h"
#include "job/pictures/pictures.h"
#include "job/resolve/motion.h"
#include "job/stack/members.h"

/* Moves that were measured fit in no option, so they are measured again from the same start. */
static bool can_be_stated(const vxc_job *job, vxc_option_id id) {
    bool starts_moves = vxc_is_aligned(job->options) && (id == OPT_CENTER || id == OPT_TILT);
    return id != OPT_ALIGN && !starts_moves && !(job->dataset->scans && vxc_is_each_scans_own(id));
}

vxc_status vxc_explorer_options(const vxc_explorer *self, vxc_options *options,
                                vxc_report *report) {
    vxc_report_begin(report);
    VXC_TRY(vxc_require_scan(self, report));
    vxc_options given = *self->options; /* which borrows the paths */
    given.at[OPT_STRICT] = self->strict;
    vxc_status status = vxc_options_overlay(options, &given, report);
    options->keeper = NULL; /* since they may outlast it */
    for (vxc_option_id id = 0; id < OPT_COUNT; id++)
        if (self->found[id] && can_be_stated(&self->whole.job, id))
            vxc_hold(options, &self->whole, id);
    return status;
}

vxc_status vxc_explorer_command(const vxc_explorer *self, const char *output, vxc_report *report) {
    vxc_report_begin(report);
    VXC_TRY(vxc_require_scan(self, report));
    vxc_job job = self->whole.job;
    vxc_options options = *job.options; /* which borrows the paths */
    for (vxc_option_id id = 0; id < OPT_COUNT; id++)
        if (vxc_row(id)->changes & VXC_OF_OUTPUT) /* a panel has dropped these */
            options.at[id] = self->options->at[id];
    options.at[OPT_STRICT] = self->strict;
    job.options = &options;
    vxc_buffer line = {0};
    vxc_print_repeat(&line, &job, output);
    vxc_buffer_add(&line, "", 1);
    if (!line.failed)
        vxc_report_text(report, "command", line.data, "derived");
    free(line.data);
    return line.failed ? vxc_no_memory(report) : VXC_OK;
}
