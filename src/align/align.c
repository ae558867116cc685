#include "align/align.h"

#include <stdlib.h>

/* A freedom shows if its derivative has this many times the strength that noise would give it. */
#define CLEAR 3.5

/* Moves that are fitted to noise, or to the scene's own faults, gain less than this. */
#define LEAST_GAIN 0.03

/* Slow drifts are found on the first level, where steps are cheap. */
enum { FIRST_STEPS = 60, MIDDLE_STEPS = 20, LAST_STEPS = 5, JUDGING_STEPS = 10 };

typedef struct {
    const vxc_aligning *job;
    vxc_staging staging;
    vxc_pyramid pyramid;
    vxc_leeway leeway[VXC_FREEDOMS]; /* the job's, less what has turned out not to show */
    double clarity[VXC_FREEDOMS];    /* the greatest on any level */
    vxc_fitting fitting;
    vxc_scene scene, coarser;
    vxc_fit fit;
} aligner;

static int steps_at(const aligner *self, int level) {
    if (level && level == self->pyramid.count - 1)
        return LAST_STEPS * (self->job->leeway[VXC_TURN] || level == 1 ? 2 : 1);
    return level ? MIDDLE_STEPS : FIRST_STEPS;
}

/* How far any view has moved, its roll included. */
static void find_reach(double reach[2], const vxc_trajectory *still, const vxc_move *moves) {
    const double arms[] = {still->detector.rows / 2.0, still->detector.columns / 2.0};
    for (int i = 0; i < 2; i++) {
        reach[i] = 0;
        for (const vxc_move *move = moves; move < moves + still->views; move++)
            reach[i] = fmax(reach[i], fabs(move->by[i]) + fabs(move->by[VXC_ROLL]) * arms[i]);
    }
}

/* Fits a level, from nothing if the fitting is `fresh`, and else from the level before. */
static vxc_status fit_level(aligner *self, int level) {
    const vxc_trajectory *still = self->job->still;
    vxc_fitting *fitting = &self->fitting;
    double reach[2], given[2], farthest = VXC_FARTHEST_SHIFT * still->detector.columns;
    find_reach(reach, still, fitting->moves);
    find_reach(given, still, fitting->starts);
    for (int i = 0; i < 2; i++)
        reach[i] = fmin(reach[i] + (fitting->fresh && fitting->leeway[i] ? farthest / 2 : 0),
                        given[i] + farthest);
    fitting->level = &self->pyramid.levels[level];
    self->coarser = self->scene;
    vxc_fit_free(&self->fit);
    VXC_TRY(vxc_scene_for(&self->scene, &self->staging, fitting->level, reach));
    VXC_TRY(vxc_scene_fill(&self->scene, fitting->fresh ? NULL : &self->coarser));
    vxc_scene_free(&self->coarser);
    VXC_TRY(vxc_fit_make(&self->fit, fitting));
    fitting->done += fitting->steps;
    return VXC_OK;
}

/* Noise would turn with the detector's pixels, and with the scene's voxels. */
static void note_clarity(aligner *self) {
    const vxc_detector *stored = &self->job->still->detector;
    const double *rough = self->fit.noise;
    double wide = pow(stored->columns, 2), high = pow(stored->rows, 2);
    const double noise[] = {rough[VXC_RIGHT], rough[VXC_DOWN],
                            (rough[VXC_DOWN] * wide + rough[VXC_RIGHT] * high) / 12,
                            rough[VXC_RIGHT] * wide / 16};
    for (int f = 0; f < VXC_FREEDOMS; f++) {
        double strength =
            fmin(self->fit.stiffness[f], f < VXC_ROLL ? self->fit.detail[f] : INFINITY);
        self->clarity[f] = fmax(self->clarity[f], strength / noise[f]);
    }
}

/* Rolls and turns wait for the second level, or they would stand in for shifts. */
static vxc_status climb_levels(aligner *self) {
    vxc_fitting *fitting = &self->fitting;
    memcpy(fitting->moves, fitting->starts, (size_t)self->job->still->views * sizeof(vxc_move));
    fitting->done = 0;
    for (int level = 0; level < self->pyramid.count; level++) {
        for (int f = 0; f < VXC_FREEDOMS; f++)
            fitting->leeway[f] =
                f < VXC_ROLL || level || self->pyramid.count == 1 ? self->leeway[f] : VXC_HELD;
        fitting->fresh = !level;
        fitting->steps = steps_at(self, level);
        VXC_TRY(fit_level(self, level));
        VXC_TRY(vxc_match_others(&self->fit, fitting));
        note_clarity(self);
    }
    return VXC_OK;
}

/* Makes a scene afresh for the start, and one for what was found, and compares how they fit. */
static vxc_status judge(aligner *self, vxc_alignment *result, vxc_move *starts) {
    vxc_fitting *fitting = &self->fitting;
    vxc_move *both[] = {starts, fitting->moves};
    double misfits[2];
    memset(fitting->leeway, VXC_HELD, sizeof fitting->leeway);
    fitting->fresh = true;
    fitting->steps = JUDGING_STEPS;
    for (int i = 0; i < 2; i++) {
        fitting->moves = both[i];
        VXC_TRY(fit_level(self, VXC_MAX(self->pyramid.count - 2, 0)));
        misfits[i] = self->fit.misfit;
    }
    result->gain = misfits[0] > 0 ? 1 - misfits[1] / misfits[0] : 0;
    result->improves = result->gain > LEAST_GAIN;
    return VXC_OK;
}

/* Holds the freedoms that do not show, and says whether any of them was loose. */
static bool hold_unclear(aligner *self, vxc_alignment *result) {
    bool any = false;
    for (int f = 0; f < VXC_FREEDOMS; f++)
        if (self->leeway[f] && !(self->clarity[f] > CLEAR)) {
            any = result->undetermined[f] = true;
            self->leeway[f] = VXC_HELD;
        }
    return any;
}

/* A blank view runs off as far as it is let, and would take the field of view with it. */
static void recall_lost(aligner *self, vxc_alignment *result) {
    const vxc_fitting *fitting = &self->fitting;
    double farthest = VXC_FARTHEST_SHIFT * self->job->still->detector.columns;
    for (int view = 0; view < self->job->still->views; view++) {
        const vxc_move guess = vxc_guess_for(fitting, view);
        vxc_move *move = &fitting->moves[view];
        if (fabs(move->by[VXC_RIGHT] - guess.by[VXC_RIGHT]) <= farthest &&
            fabs(move->by[VXC_DOWN] - guess.by[VXC_DOWN]) <= farthest)
            continue;
        for (int f = 0; f < VXC_FREEDOMS; f++)
            if (self->leeway[f] == VXC_FREE)
                move->by[f] = (f < VXC_ROLL ? guess : fitting->starts[view]).by[f];
        if (!result->lost++)
            result->first_lost = view;
    }
}

static vxc_status align(aligner *self, vxc_alignment *result, vxc_move *moves,
                        const vxc_reader *reader) {
    const vxc_trajectory *still = self->job->still;
    const vxc_reduced *finest = &self->pyramid.levels[self->pyramid.count - 1];
    vxc_trajectory reduced = *still;
    reduced.detector = finest->detector;
    VXC_TRY(vxc_pyramid_fill(&self->pyramid, still, reader));
    self->staging.edges = vxc_edges_reached(&reduced, finest->pixels);
    if (self->staging.edges & VXC_SIDES || vxc_offset_side(still))
        vxc_pyramid_trim(&self->pyramid, still->views);
    for (int level = 0; level < self->pyramid.count; level++)
        self->fitting.total += steps_at(self, level);
    for (int f = VXC_DOWN; reduced.detector.rows == 1 && f <= VXC_ROLL; f++) {
        result->undetermined[f] = self->leeway[f];
        self->leeway[f] = VXC_HELD;
    }
    VXC_TRY(climb_levels(self));
    bool again = hold_unclear(self, result);
    if (!self->leeway[VXC_RIGHT] && !self->leeway[VXC_DOWN])
        return VXC_OK;
    if (again)
        VXC_TRY(climb_levels(self));
    recall_lost(self, result);
    VXC_TRY(judge(self, result, moves));
    for (int view = 0; view < still->views; view++) {
        const vxc_move *found = &self->fitting.moves[view];
        for (int i = 0; i < 2; i++)
            result->too_far |= result->improves && fabs(found->by[i] - moves[view].by[i]) >
                                                       VXC_FARTHEST_SHIFT * still->detector.columns;
        moves[view] = *found;
    }
    return VXC_OK;
}

static aligner aligner_for(const vxc_aligning *job) {
    aligner self = {job,
                    {job->still, job->plate, VXC_ALL_EDGES, job->backend},
                    vxc_pyramid_for(job->still, job->width),
                    .fitting.total = 2 * JUDGING_STEPS};
    memcpy(self.leeway, job->leeway, sizeof self.leeway);
    memcpy(self.fitting.leeway, job->leeway, sizeof self.leeway);
    return self;
}

vxc_status vxc_align(vxc_alignment *result, vxc_move *moves, const vxc_aligning *job,
                     const vxc_reader *reader) {
    aligner self = aligner_for(job);
    vxc_move *found = malloc((size_t)job->still->views * sizeof *found);
    self.staging.pool = reader->pool;
    self.staging.report = reader->report;
    self.fitting.scene = &self.scene;
    self.fitting.moves = found;
    self.fitting.starts = moves;
    self.fitting.run = reader->run;
    *result = (vxc_alignment){0};
    vxc_status status = found ? align(&self, result, moves, reader) : vxc_no_memory(reader->report);
    vxc_pyramid_free(&self.pyramid);
    vxc_scene_free(&self.scene);
    vxc_scene_free(&self.coarser);
    vxc_fit_free(&self.fit);
    free(found);
    return status;
}

/* At worst the sample reaches every edge, and the views have moved as far as they may. */
uint64_t vxc_align_bytes(const vxc_aligning *job, int threads) {
    aligner self = aligner_for(job);
    double farthest = VXC_FARTHEST_SHIFT * job->still->detector.columns;
    self.fitting.level = &self.pyramid.levels[self.pyramid.count - 1];
    self.fitting.scene = &self.scene;
    if (vxc_scene_for(&self.scene, &self.staging, self.fitting.level,
                      (double[]){farthest, farthest}) != VXC_OK)
        return 0; /* and aligning will say why */
    uint64_t each = 2 * vxc_slice_voxels(&self.scene.domain.job.grid) +
                    (2 + VXC_FREEDOMS) * vxc_pixels_of(&self.scene.detector);
    uint64_t floats = vxc_pyramid_floats(&self.pyramid, job->still->views) +
                      vxc_fit_floats(&self.fitting) + (uint64_t)threads * each;
    return floats * sizeof(float) + 3 * (uint64_t)job->still->views * sizeof(vxc_move);
}
