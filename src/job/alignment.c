#include "job/alignment.h"

#include <stdlib.h>

#include "align/align.h"
#include "align/least.h"
#include "core/text.h"
#include "device/backends.h"
#include "job/resolve/motion.h"

static const char *const freedom_names[] = {"shifts sideways", "shifts up and down", "rolls",
                                            "errors in angle"};

/* It works on the CPU, so that every back end gets the same result. */
static vxc_aligning aligning_for(const vxc_job *job, const vxc_trajectory *still, bool tilts) {
    bool poses = vxc_chosen(job->options, OPT_ALIGN, "poses");
    return (vxc_aligning){.still = still,
                          .plate = job->settings->problem.plate,
                          .width = vxc_stated(job->options, OPT_ALIGN_WIDTH)
                                       ? vxc_number(job->options, OPT_ALIGN_WIDTH)
                                       : VXC_CLAMP(still->detector.columns / 8.0, 96, 256),
                          .leeway = {VXC_FREE, VXC_FREE,
                                     poses   ? VXC_FREE
                                     : tilts ? VXC_SHARED
                                             : VXC_HELD,
                                     poses ? VXC_FREE : VXC_HELD},
                          .backend = vxc_backend_for(VXC_MEMORY_HOST)};
}

uint64_t vxc_alignment_bytes(const vxc_job *job, int threads) {
    const vxc_aligning aligning =
        aligning_for(job, &job->settings->still, job->options->at[OPT_TILT].is_auto);
    return vxc_align_bytes(&aligning, threads);
}

static void add_moves(vxc_move *to, double sign, const vxc_move *from, int views) {
    for (int view = 0; view < views; view++)
        for (int f = 0; f < VXC_FREEDOMS; f++)
            to[view].by[f] += sign * from[view].by[f];
}

typedef struct {
    const vxc_job *job;
    const vxc_reader *reader;
    vxc_move *moves;
    bool loose[2];  /* the centre and the tilt, if they take up the mean of the moves */
    double axis[2]; /* those, in columns and degrees */
    bool has_moved; /* any move is not 0 */
    bool kept;      /* moves have been found, and improve the fit */
    bool tilted;    /* and the roll has shown in them */
} seeking;

/* Its doubts may come of the motion, so they are not told. */
static vxc_status start_axis(seeking *self) {
    vxc_reader quiet = *self->reader;
    quiet.report = vxc_report_create();
    if (!quiet.report)
        return vxc_no_memory(self->reader->report);
    double values[2];
    vxc_status status = vxc_measure_axis(&(vxc_axis){0}, values, self->loose, self->job,
                                         self->has_moved ? self->moves : NULL, &quiet);
    for (int i = 0; status == VXC_OK && i < 2; i++)
        self->axis[i] = self->loose[i] ? values[i] : self->axis[i];
    if (status != VXC_OK)
        vxc_report_set_error(self->reader->report, "%s", vxc_report_error(quiet.report));
    vxc_report_destroy(quiet.report);
    return status;
}

static void keep(seeking *self, vxc_move *changes, const vxc_trajectory *still) {
    vxc_move means = {0};
    add_moves(changes, -1, self->moves, still->views);
    vxc_least_moves(changes, &means, still, (bool[]){self->loose[0], false, self->loose[1], true});
    add_moves(self->moves, 1, changes, still->views);
    if (self->loose[0])
        self->axis[0] = vxc_round_center(self->axis[0] + means.by[VXC_RIGHT]);
    if (self->loose[1])
        self->axis[1] = vxc_round_tilt(self->axis[1] + means.by[VXC_ROLL] / VXC_DEGREE);
    self->kept = self->has_moved = true;
}

static void warn(const vxc_alignment *found, const vxc_aligning *asked, const int *numbers,
                 vxc_report *report) {
    char list[128] = "";
    for (int f = 0; f < VXC_FREEDOMS; f++)
        if (found->undetermined[f] && asked->leeway[f] == VXC_FREE)
            vxc_format(list + strlen(list), sizeof list - strlen(list), "%s%s", *list ? " or " : "",
                       freedom_names[f]);
    if (*list)
        vxc_warn(report, "undetermined",
                 "nothing in the views shows their %s, so those keep their start; a sample with "
                 "grains or a marker would",
                 list);
    if (!found->improves)
        vxc_warn(report, "alignment-dropped",
                 "the moves that were found make the views fit only %.1f%% better, so they are "
                 "dropped; the scan is still, or `align-width` is too small to see its motion",
                 100 * fmax(found->gain, 0));
    if (found->too_far)
        vxc_warn(
            report, "alignment-uncertain",
            "views seem to have moved by over %.0f%% of their width, which cannot be followed; "
            "check the geometry, skip bad views, or give rough `shifts` to start from",
            100 * VXC_FARTHEST_SHIFT);
    else if (found->lost)
        vxc_warn(report, "alignment-uncertain",
                 "view %d, counted from 0, matches nothing near its neighbours, and takes their "
                 "shifts%s; if it is blank or bad, say `skip-views %d`",
                 numbers[found->first_lost],
                 found->lost > 1
                     ? vxc_format((char[48]){0}, 48, ", and so do %d more", found->lost - 1)
                     : "",
                 numbers[found->first_lost]);
}

/* Takes each of a scanner's shifts with the sign that the measured ones have, if they are alike. */
static void adopt_signs(seeking *self, vxc_move *found, const vxc_move *listed,
                        const vxc_trajectory *still) {
    const bool centered[VXC_FREEDOMS] = {true};
    vxc_move means;
    vxc_least_moves(found, &means, still, centered);
    memcpy(self->moves, listed, (size_t)still->views * sizeof *listed);
    vxc_least_moves(self->moves, &means, still, centered);
    for (int i = 0; i < 2; i++) {
        double both = 0, theirs = 0, ours = 0;
        for (int view = 0; view < still->views; view++) {
            both += found[view].by[i] * self->moves[view].by[i];
            theirs += pow(self->moves[view].by[i], 2);
            ours += pow(found[view].by[i], 2);
        }
        bool alike = fabs(both) > fmax(0.5 * theirs, 0.5 * sqrt(theirs * ours));
        for (int view = 0; view < still->views; view++)
            self->moves[view].by[i] = alike ? copysign(1, both) * listed[view].by[i] : 0;
        self->has_moved |= alike;
        if (!alike && theirs > 0)
            vxc_warn(self->reader->report, "shifts-unused",
                     "the %s in %s are not applied, since the views do not show them with either "
                     "sign; `align none` skips this look, and `align shifts` measures the motion",
                     freedom_names[i], self->job->options->at[OPT_SHIFTS].origin);
    }
}

/* `moves` has room for two of each view. */
static vxc_status align(seeking *self, vxc_move *moves) {
    const vxc_job *job = self->job;
    vxc_trajectory still = job->settings->still;
    vxc_report *report = self->reader->report;
    size_t bytes = (size_t)still.views * sizeof *moves;
    vxc_move *listed = memcpy(moves + still.views, self->moves, bytes);
    bool signs_only = vxc_chosen(job->options, OPT_ALIGN, "none");
    if (vxc_has_scanner_shifts(job->options)) {
        for (int view = 0; view < still.views; view++)
            self->moves[view].by[VXC_RIGHT] = self->moves[view].by[VXC_DOWN] = 0;
        self->has_moved = false;
    }
    if (self->loose[0] || self->loose[1])
        VXC_TRY(start_axis(self));
    still.detector.center[VXC_COLUMN] = self->axis[0];
    still.detector.tilt = self->axis[1] * VXC_DEGREE;
    const vxc_aligning aligning = aligning_for(job, &still, self->loose[1]);
    vxc_alignment found;
    VXC_TRY(vxc_align(&found, memcpy(moves, self->moves, bytes), &aligning, self->reader));
    if (signs_only) {
        adopt_signs(self, moves, listed, &still);
        return VXC_OK;
    }
    warn(&found, &aligning, job->dataset->scan.numbers, report);
    vxc_report_number(report, "alignment-gain", round(1000 * fmax(found.gain, 0)) / 1000,
                      "measured");
    if (found.improves)
        keep(self, moves, &still);
    /* Else the tilt is still that of views that move, and the steadied ones show it better. */
    self->tilted = self->kept && !found.undetermined[VXC_ROLL];
    return VXC_OK;
}

/* Once the moves are known, the search for the axis only checks them and the angles. */
static vxc_status measure(seeking *self, vxc_axis *axis, double values[2], const bool wanted[2],
                          vxc_options *options) {
    const vxc_job *job = self->job;
    bool aligns = vxc_awaits_alignment(job->options);
    if (aligns) {
        vxc_move *spare = malloc(2 * (size_t)job->settings->still.views * sizeof *spare);
        vxc_status status = spare ? align(self, spare) : vxc_no_memory(self->reader->report);
        free(spare);
        VXC_TRY(status);
        VXC_TRY(vxc_moves_put(options, &job->dataset->scan, self->moves, self->reader->report));
    }
    const bool open[] = {wanted[0] && !self->kept, wanted[1] && !(self->tilted && self->loose[1])};
    if (wanted[0] || wanted[1])
        VXC_TRY(vxc_measure_axis(axis, values, open, job, self->has_moved ? self->moves : NULL,
                                 self->reader));
    for (int i = 0; !vxc_chosen(job->options, OPT_ALIGN, "none") && i < 2; i++)
        values[i] = (i ? self->tilted : self->kept) || !self->loose[i] ? self->axis[i] : values[i];
    axis->found |= self->kept;
    axis->tilt_found |= self->tilted && self->axis[1] != 0;
    return VXC_OK;
}

vxc_status vxc_measure_axis_and_moves(vxc_axis *axis, double values[2], const bool wanted[2],
                                      vxc_options *options, const vxc_job *job,
                                      const vxc_reader *reader) {
    seeking self = {job, reader, vxc_moves_of(job->options, &job->dataset->scan),
                    .has_moved = vxc_has_motion(job->options)};
    for (int i = 0; i < 2; i++) {
        vxc_option_id id = i ? OPT_TILT : OPT_CENTER;
        bool stated = vxc_stated(job->options, id) || vxc_stated(job->options, OPT_VECTORS);
        self.loose[i] = wanted[i] && (job->options->at[id].is_auto || !stated);
    }
    self.axis[0] = job->settings->still.detector.center[VXC_COLUMN];
    self.axis[1] = job->settings->still.detector.tilt / VXC_DEGREE;
    vxc_status status =
        self.moves ? measure(&self, axis, values, wanted, options) : vxc_no_memory(reader->report);
    free(self.moves);
    return status;
}
