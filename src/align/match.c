/* Matching single views to a scene that is known, by the method of Gauss and Newton. */
#include <stdlib.h>

#include "align/fit.h"

/* In a level's pixels: the step at which a match has settled, and how far from its neighbours a
 * view may have lost its way on a coarser level. */
#define SETTLED 0.002
#define ASTRAY 2.5

enum { MOST_STEPS = 12, TURNING_ROUNDS = 2, NEIGHBOURS = 7 };

typedef struct {
    const vxc_fit *fit;
    const vxc_fitting *job;
    vxc_matching matching;
    vxc_outlook outlook;
    float *pictures, *nudged;
    vxc_move *guesses; /* for each view of the outlook, what its neighbours suggest */
} matcher;

static double apart(const vxc_reduced *level, const vxc_move *a, const vxc_move *b) {
    return hypot((a->by[VXC_RIGHT] - b->by[VXC_RIGHT]) / level->factor[VXC_COLUMN],
                 (a->by[VXC_DOWN] - b->by[VXC_DOWN]) / level->factor[VXC_ROW]);
}

vxc_move vxc_guess_for(const vxc_fitting *job, int view) {
    int views = job->scene->staging->still->views, count = VXC_MIN(NEIGHBOURS, views);
    int first = VXC_CLAMP(view - count / 2, 0, views - count);
    vxc_move guess = job->moves[view];
    for (int f = 0; f < 2; f++) {
        double sorted[NEIGHBOURS] = {0};
        for (int i = 0; i < count; i++) {
            double change = job->moves[first + i].by[f] - job->starts[first + i].by[f];
            int k = i;
            for (; k > 0 && sorted[k - 1] > change; k--)
                sorted[k] = sorted[k - 1];
            sorted[k] = change;
        }
        guess.by[f] = job->starts[view].by[f] + sorted[count / 2];
    }
    return guess;
}

/* Goes downhill from the view's move, and returns the misfit. The picture is taken as linear in the
 * angle. `spare` holds the images of a comparison, and one more. */
static double descend(const matcher *self, int64_t index, float *spare) {
    const vxc_reduced *level = self->job->level;
    size_t pixels = vxc_pixels_of(&level->detector);
    size_t first = (size_t)index * vxc_pixels_of(&self->job->scene->detector);
    float *difference = spare + pixels, *derivatives = difference + pixels;
    int view = self->outlook.views[index], freedoms = self->matching.freedoms;
    vxc_move *move = &self->job->moves[view];
    vxc_stiffness stiffness;
    double damping[VXC_FREEDOMS], projected = move->by[VXC_TURN], length = INFINITY, misfit = 0;
    vxc_damping_of(damping, self->fit, self->job);
    for (int step = 0; step < MOST_STEPS && length > SETTLED; step++) {
        vxc_compare(difference, &self->matching, view, *move, self->pictures + first,
                    self->nudged + first);
        if (!step)
            stiffness = vxc_stiffness_of(derivatives, spare, &self->matching);
        if (freedoms > VXC_TURN)
            vxc_add_scaled(difference, move->by[VXC_TURN] - projected,
                           derivatives + VXC_TURN * pixels, pixels);
        vxc_add_scaled(difference, -1, self->fit->pattern, pixels);
        misfit = vxc_weigh(spare, difference, &self->matching);
        const vxc_move by = vxc_newton_step(
            stiffness, damping, vxc_gradient_of(self->fit, self->job, view, spare, derivatives));
        length = hypot(apart(level, &by, &(vxc_move){0}),
                       hypot(by.by[VXC_ROLL], by.by[VXC_TURN]) * level->detector.columns / 4);
        for (int f = 0; f < freedoms; f++)
            move->by[f] += by.by[f] / fmax(length, 1);
    }
    return misfit;
}

/* A view that is astray also starts from its neighbours, and keeps the better match. */
static vxc_status match_view(void *context, int64_t index, int worker) {
    const matcher *self = context;
    const vxc_reduced *level = self->job->level;
    float *spare = malloc((2 + VXC_FREEDOMS) * vxc_pixels_of(&level->detector) * sizeof *spare);
    if (!spare)
        return vxc_no_memory(self->job->scene->staging->report);
    vxc_move *move = &self->job->moves[self->outlook.views[index]];
    double misfit = descend(self, index, spare);
    const vxc_move own = *move;
    if (apart(level, &own, &self->guesses[index]) > ASTRAY) {
        *move = self->guesses[index];
        *move = descend(self, index, spare) < misfit ? *move : own;
    }
    free(spare);
    return VXC_OK;
}

static vxc_status match_some(matcher *self) {
    const vxc_fitting *job = self->job;
    const vxc_scene *scene = job->scene;
    bool turns = job->leeway[VXC_TURN];
    vxc_outlook nudged = self->outlook;
    nudged.nudge = vxc_nudge(scene);
    VXC_TRY(vxc_tick(job->run, "align", job->done, job->total, scene->staging->report));
    for (int round = 0; round < (turns ? TURNING_ROUNDS : 1); round++) {
        for (int i = 0; i < self->outlook.count; i++)
            self->guesses[i] = vxc_guess_for(job, self->outlook.views[i]);
        VXC_TRY(vxc_scene_apply(scene, self->outlook, false, scene->voxels, self->pictures));
        if (turns)
            VXC_TRY(vxc_scene_apply(scene, nudged, false, scene->voxels, self->nudged));
        VXC_TRY(vxc_pool_run(scene->staging->pool, self->outlook.count, match_view, self));
    }
    return VXC_OK;
}

/* They go as many at a time as the fit had, and so in less memory. */
static vxc_status match_all(matcher *self, int *views) {
    const vxc_fit *fit = self->fit;
    const vxc_fitting *job = self->job;
    int all = job->scene->staging->still->views;
    self->nudged = self->pictures + (size_t)fit->count * vxc_pixels_of(&job->scene->detector);
    self->outlook = (vxc_outlook){views, 0, job->moves};
    for (int view = 0, next = 0; view < all; view++) {
        const vxc_move guess = vxc_guess_for(job, view);
        bool fitted = next < fit->count && fit->views[next] == view;
        next += fitted;
        if (!fitted || apart(job->level, &job->moves[view], &guess) > ASTRAY)
            views[self->outlook.count++] = view;
        if (self->outlook.count == fit->count || (self->outlook.count && view == all - 1)) {
            VXC_TRY(match_some(self));
            self->outlook.count = 0;
        }
    }
    return VXC_OK;
}

vxc_status vxc_match_others(const vxc_fit *fit, const vxc_fitting *job) {
    size_t count = (size_t)fit->count;
    int *views = malloc(count * sizeof *views);
    matcher self = {fit, job,
                    .pictures =
                        malloc(2 * count * vxc_pixels_of(&job->scene->detector) * sizeof(float)),
                    .guesses = malloc(count * sizeof(vxc_move))};
    vxc_status status = views && self.pictures && self.guesses
                            ? vxc_matching_make(&self.matching, job->level, job->scene,
                                                vxc_freedoms_followed(job->leeway))
                            : vxc_no_memory(job->scene->staging->report);
    if (status == VXC_OK)
        status = match_all(&self, views);
    free(self.matching.even);
    free(self.guesses);
    free(self.pictures);
    free(views);
    return status;
}
