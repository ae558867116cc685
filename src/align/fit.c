/* Nonlinear conjugate gradients on the sum of the misfits, with Gauss and Newton's length of step.
 *
 * Reconstructing, projecting and matching in turn would crawl along slow drifts, most of which a
 * slightly bent sample explains as well. Conjugate directions bend the scene and the moves at once.
 */
#include "align/fit.h"

#include <stdlib.h>

#include "align/prior.h"
#include "align/strain.h"
#include "device/cpu/fan.h"
#include "device/joseph.h"

/* Views in a turn for each voxel across the scene. The pictures are too smooth to need more. */
#define VIEWS_A_VOXEL 1.5

/* The mean of the differences is fixed to the detector, and this share of it is forgiven. The rest
 * leads the scene to take what a round sample shows in every view. */
#define FORGIVEN 0.95

/* Shares of the mean stiffness: what keeps a view that shows next to nothing from long steps, and
 * what draws rolls and turns to their start, where a sample that is askew would fit as well. */
#define DAMPING 0.02
#define SPRING 0.02

/* Shares of the rays that cross a usual voxel. One with fewer takes no longer steps; or is not yet
 * known well enough to keep. */
#define LEAST_COVER 0.2F
#define AMPLE_COVER 0.5F

/* A fresh scene takes some steps alone, since moves cannot be judged without it. Some steps later
 * it is sharp enough for the stiffness to be measured anew. */
enum { STEPS_ALONE = 4, STEPS_TO_SHARPEN = 12, FEWEST_VIEWS = 64, ROUGH_VIEWS = 24 };

/* What is kept for each view of the fit. */
typedef struct {
    vxc_stiffness stiffness;
    vxc_move gradient, before, downhill, direction;
    double sum;
} view_state;

typedef struct {
    vxc_fit *fit;
    const vxc_fitting *job;
    vxc_matching matching;
    vxc_outlook outlook;
    size_t voxels, pixels, picture; /* floats in the scene, in a view and in a picture */
    size_t stride;                  /* from one view's images to the next's */
    view_state *states;
    float *gradient, *before, *direction, *scale; /* of the voxels; `scale` is the preconditioner */
    float *pictures, *changes;                    /* the second also holds nudged and spread ones */
    float *images; /* of each view: a spare one, the difference, and its derivatives */
    vxc_prior prior;
    vxc_strain strain;
    bool joint, restarts;
    double slope, last_norm; /* of the misfit along the direction, and along the last `downhill` */
} descent;

int vxc_freedoms_followed(const vxc_leeway leeway[VXC_FREEDOMS]) {
    return leeway[VXC_TURN] ? VXC_FREEDOMS : leeway[VXC_ROLL] ? VXC_TURN : VXC_ROLL;
}

static int views_to_fit(const vxc_fitting *job) {
    const vxc_trajectory *still = job->scene->staging->still;
    double across = 2 * vxc_fov_radius(still) / job->scene->domain.job.grid.voxel[VXC_X];
    double wanted = fmax(VIEWS_A_VOXEL * across, FEWEST_VIEWS) * fmax(still->course.turns, 1);
    return (int)fmin(wanted, still->views);
}

uint64_t vxc_fit_floats(const vxc_fitting *job) {
    uint64_t images = 2 + (uint64_t)vxc_freedoms_followed(job->leeway);
    uint64_t view = images * vxc_pixels_of(&job->level->detector) +
                    2 * vxc_pixels_of(&job->scene->detector) + sizeof(view_state) / sizeof(float);
    const vxc_problem *scene = &job->scene->domain.job;
    return 5 * vxc_scene_voxels(job->scene) + vxc_ray_volume_floats(&scene->grid) +
           vxc_fans_floats(&(vxc_projecting){&scene->geometry}) +
           (uint64_t)(views_to_fit(job) + 1) * view;
}

void vxc_fit_free(vxc_fit *self) {
    free(self->views);
    free(self->pattern);
    *self = (vxc_fit){0};
}

void vxc_damping_of(double damping[VXC_FREEDOMS], const vxc_fit *fit, const vxc_fitting *job) {
    for (int f = 0; f < VXC_FREEDOMS; f++)
        damping[f] = job->leeway[f] == VXC_FREE ? DAMPING * fit->stiffness[f] : INFINITY;
}

static double spring_of(const vxc_fit *fit, const vxc_fitting *job, int freedom) {
    return freedom >= VXC_ROLL && job->leeway[freedom] == VXC_FREE
               ? SPRING * fit->stiffness[freedom]
               : 0;
}

vxc_move vxc_gradient_of(const vxc_fit *fit, const vxc_fitting *job, int view, const float *weighed,
                         const float *derivatives) {
    size_t pixels = vxc_pixels_of(&job->level->detector);
    vxc_move gradient = {0};
    for (int f = 0; f < vxc_freedoms_followed(job->leeway); f++)
        gradient.by[f] =
            vxc_inner(weighed, derivatives + (size_t)f * pixels, pixels) +
            spring_of(fit, job, f) * (job->moves[view].by[f] - job->starts[view].by[f]);
    return gradient;
}

static vxc_move *move_of(const descent *self, int64_t i) {
    return &self->job->moves[self->fit->views[i]];
}

static float *difference_of(const descent *self, int64_t i) {
    return self->images + (size_t)i * self->stride + self->pixels;
}

static float *derivative_of(const descent *self, int64_t i, int freedom) {
    return difference_of(self, i) + (size_t)(1 + freedom) * self->pixels;
}

static double dot(const vxc_move *a, const vxc_move *b) {
    return vxc_dot(a->by, b->by) + a->by[VXC_TURN] * b->by[VXC_TURN];
}

static double each_view(descent *self, vxc_task task) {
    double sum = 0;
    vxc_pool_run(self->job->scene->staging->pool, self->fit->count, task, self);
    for (int i = 0; i < self->fit->count; i++)
        sum += self->states[i].sum;
    return sum;
}

static void find_pattern(descent *self) {
    memset(self->fit->pattern, 0, self->pixels * sizeof(float));
    for (int i = 0; self->joint && i < self->fit->count; i++)
        vxc_add_scaled(self->fit->pattern, FORGIVEN / self->fit->count, difference_of(self, i),
                       self->pixels);
}

/* Gives C times the view's difference less the pattern, and keeps the view's part of the misfit. */
static const float *weigh_view(descent *self, int64_t i) {
    float *difference = difference_of(self, i), *weighed = difference - self->pixels;
    vxc_add_scaled(difference, -1, self->fit->pattern, self->pixels);
    self->states[i].sum = vxc_weigh(weighed, difference, &self->matching) +
                          vxc_inner(weighed, self->fit->pattern, self->pixels);
    return weighed;
}

static vxc_status compare_view(void *context, int64_t i, int worker) {
    descent *self = context;
    float *difference = difference_of(self, i);
    vxc_compare(difference, &self->matching, self->fit->views[i], *move_of(self, i),
                self->pictures + (size_t)i * self->picture,
                self->changes + (size_t)i * self->picture);
    if (self->restarts)
        self->states[i].stiffness =
            vxc_stiffness_of(derivative_of(self, i, 0), difference - self->pixels, &self->matching);
    return VXC_OK;
}

static vxc_status spread_view(void *context, int64_t i, int worker) {
    descent *self = context;
    view_state *state = &self->states[i];
    const float *weighed = weigh_view(self, i);
    const vxc_lookup lookup = vxc_lookup_of(&self->matching, *move_of(self, i));
    state->before = state->gradient;
    state->gradient = vxc_gradient_of(self->fit, self->job, self->fit->views[i], weighed,
                                      derivative_of(self, i, 0));
    vxc_spline_spread(self->changes + (size_t)i * self->picture, weighed, &lookup);
    return VXC_OK;
}

/* Pictures follow the voxels by themselves, but not the angles. */
static vxc_status find_gradient(descent *self, bool anew) {
    vxc_scene *scene = self->job->scene;
    vxc_outlook nudged = self->outlook;
    nudged.nudge = vxc_nudge(scene);
    if (anew || self->job->leeway[VXC_TURN])
        VXC_TRY(vxc_scene_apply(scene, self->outlook, false, scene->voxels, self->pictures));
    if (self->job->leeway[VXC_TURN])
        VXC_TRY(vxc_scene_apply(scene, nudged, false, scene->voxels, self->changes));
    each_view(self, compare_view);
    for (int f = 0; self->restarts && f < VXC_FREEDOMS; f++) {
        self->fit->stiffness[f] = 0;
        for (int i = 0; i < self->fit->count; i++)
            self->fit->stiffness[f] += self->states[i].stiffness.of[f][f] / self->fit->count;
    }
    find_pattern(self);
    each_view(self, spread_view);
    float *older = self->before;
    self->before = self->gradient;
    self->gradient = older;
    VXC_TRY(vxc_scene_apply(scene, self->outlook, true, self->gradient, self->changes));
    return self->joint ? vxc_prior_pull(&self->prior, self->gradient) : VXC_OK;
}

static void point_moves_downhill(descent *self) {
    double damping[VXC_FREEDOMS];
    vxc_move shared = {0};
    int count = self->fit->count;
    vxc_damping_of(damping, self->fit, self->job);
    for (int f = 0; f < VXC_FREEDOMS; f++)
        for (int i = 0; self->job->leeway[f] == VXC_SHARED && i < count; i++)
            shared.by[f] -= self->states[i].gradient.by[f] / count / self->fit->stiffness[f];
    for (view_state *state = self->states; state < self->states + count; state++) {
        state->downhill = vxc_newton_step(state->stiffness, damping, state->gradient);
        for (int f = 0; f < VXC_FREEDOMS; f++)
            state->downhill.by[f] += isfinite(shared.by[f]) ? shared.by[f] : 0;
    }
}

static bool stretches(const descent *self) {
    return self->joint && !self->job->fresh && self->job->leeway[VXC_DOWN] &&
           vxc_climbs(self->job->scene->staging->still);
}

static void point_stretch_downhill(descent *self, double *norm, double *overlap) {
    const vxc_fit *fit = self->fit;
    vxc_strain_begin(&self->strain, self->gradient);
    for (int i = 0; i < fit->count; i++)
        vxc_strain_pull(&self->strain, fit->views[i], self->states[i].gradient.by[VXC_DOWN]);
    vxc_strain_solve(&self->strain, fit->count * fit->stiffness[VXC_DOWN], norm, overlap);
    for (int i = 0; i < fit->count; i++)
        self->states[i].downhill.by[VXC_DOWN] += vxc_strain_shift(&self->strain, fit->views[i]);
}

/* By the rule of Polak and Ribiere. */
static void choose_direction(descent *self) {
    view_state *states = self->states;
    if (self->joint)
        point_moves_downhill(self);
    for (size_t i = 0; i < self->voxels; i++)
        self->before[i] *= self->scale[i];
    double overlap = vxc_inner(self->before, self->gradient, self->voxels);
    float *uphill = self->before; /* which has served */
    for (size_t i = 0; i < self->voxels; i++)
        uphill[i] = self->scale[i] * self->gradient[i];
    double norm = vxc_inner(uphill, self->gradient, self->voxels);
    for (int i = 0; i < self->fit->count; i++) {
        norm -= dot(&states[i].downhill, &states[i].gradient);
        overlap -= dot(&states[i].downhill, &states[i].before);
    }
    if (stretches(self))
        point_stretch_downhill(self, &norm, &overlap);
    float kept = self->restarts || !(self->last_norm > 0)
                     ? 0
                     : (float)fmax((norm - overlap) / self->last_norm, 0);
    self->last_norm = norm;
    for (size_t i = 0; i < self->voxels; i++)
        self->direction[i] = kept * self->direction[i] - uphill[i];
    if (stretches(self))
        vxc_strain_voxels(&self->strain, self->direction);
    self->slope = vxc_inner(self->direction, self->gradient, self->voxels);
    for (int i = 0; i < self->fit->count; i++) {
        for (int f = 0; f < VXC_FREEDOMS; f++)
            states[i].direction.by[f] = kept * states[i].direction.by[f] + states[i].downhill.by[f];
        self->slope += dot(&states[i].direction, &states[i].gradient);
    }
}

/* Puts the change of the difference along the direction in the place of the difference. */
static vxc_status change_view(void *context, int64_t i, int worker) {
    descent *self = context;
    const vxc_lookup lookup = vxc_lookup_of(&self->matching, *move_of(self, i));
    vxc_spline_read(difference_of(self, i), NULL, self->changes + (size_t)i * self->picture,
                    &lookup);
    for (int f = 0; f < self->matching.freedoms; f++)
        vxc_add_scaled(difference_of(self, i), self->states[i].direction.by[f],
                       derivative_of(self, i, f), self->pixels);
    return VXC_OK;
}

static vxc_status measure_view(void *context, int64_t i, int worker) {
    weigh_view(context, i);
    return VXC_OK;
}

static vxc_status take_step(descent *self) {
    const vxc_fitting *job = self->job;
    const vxc_fit *fit = self->fit;
    VXC_TRY(vxc_scene_apply(job->scene, self->outlook, false, self->direction, self->changes));
    each_view(self, change_view);
    find_pattern(self);
    double curvature = each_view(self, measure_view);
    if (self->joint)
        VXC_TRY(vxc_prior_bend(&self->prior, &curvature, self->direction));
    for (int f = 0; f < VXC_FREEDOMS; f++)
        for (int i = 0; i < fit->count; i++)
            curvature += spring_of(fit, job, f) * pow(self->states[i].direction.by[f], 2);
    double length = curvature > 0 ? -self->slope / curvature : 0;
    vxc_add_scaled(job->scene->voxels, length, self->direction, self->voxels);
    vxc_add_scaled(self->pictures, length, self->changes, (size_t)fit->count * self->picture);
    for (int f = 0; f < VXC_FREEDOMS; f++) {
        bool shared = job->leeway[f] == VXC_SHARED;
        for (int i = 0; i < (shared ? job->scene->staging->still->views : fit->count); i++)
            job->moves[shared ? i : fit->views[i]].by[f] +=
                length * self->states[shared ? 0 : i].direction.by[f];
    }
    return VXC_OK;
}

static vxc_status cover_view(void *context, int64_t i, int worker) {
    descent *self = context;
    const vxc_lookup lookup = vxc_lookup_of(&self->matching, *move_of(self, i));
    float *even = difference_of(self, i);
    for (size_t k = 0; k < self->pixels; k++)
        even[k] = (float)(self->job->scene->domain.job.grid.voxel[VXC_X] / VXC_PI);
    vxc_spline_spread(self->changes + (size_t)i * self->picture, even, &lookup);
    return VXC_OK;
}

/* A'CA is close to the cover: A'1 times a voxel's edge over pi. */
static vxc_status find_scale(descent *self, bool continues) {
    float *cover = self->scale;
    each_view(self, cover_view);
    VXC_TRY(vxc_scene_apply(self->job->scene, self->outlook, true, cover, self->changes));
    double sum = 0;
    for (size_t i = 0; i < self->voxels; i++)
        sum += cover[i];
    float usual = (float)(vxc_inner(cover, cover, self->voxels) / sum);
    if (continues)
        vxc_scene_continue(self->job->scene, cover, AMPLE_COVER * usual);
    const int *size = self->job->scene->domain.job.grid.size;
    float least = LEAST_COVER * usual;
    for (int line = 0; line < size[VXC_Y] * size[VXC_Z]; line++, cover += size[VXC_X]) {
        const vxc_range span = self->job->scene->spans[line % size[VXC_Y]];
        for (int x = span.first; x < span.first + span.count; x++)
            cover[x] = 1 / VXC_MAX(cover[x], least);
    }
    return VXC_OK;
}

/* Differences of neighbouring pixels stand for the derivative. `spare` holds two images. */
static double roughness(const descent *self, const float *image, int axis, float *spare) {
    const vxc_detector *own = &self->job->level->detector;
    size_t columns = (size_t)own->columns, step = axis == VXC_ROW ? columns : 1;
    for (size_t k = 0; k < self->pixels; k++) {
        bool last = axis == VXC_ROW ? k + step >= self->pixels : (k + 1) % columns == 0;
        spare[k] = last ? 0 : image[k + step] - image[k];
    }
    return vxc_weigh(spare + self->pixels, spare, &self->matching) /
           pow(self->job->level->factor[axis], 2);
}

static void find_roughness(descent *self) {
    vxc_fit *fit = self->fit;
    int count = VXC_MIN(fit->count, ROUGH_VIEWS);
    for (int64_t k = 0; k < count; k++) {
        int64_t i = k * fit->count / count;
        float *difference = difference_of(self, i), *view = difference - self->pixels;
        memcpy(view, fit->pattern, self->pixels * sizeof *view);
        vxc_add_scaled(view, 1, self->job->level->pixels + (size_t)fit->views[i] * self->pixels,
                       self->pixels);
        for (int axis = 0; axis < 2; axis++) {
            fit->detail[axis] += roughness(self, view, axis, derivative_of(self, i, 0)) / count;
            fit->noise[axis] +=
                roughness(self, difference, axis, derivative_of(self, i, 0)) / count;
        }
    }
}

static vxc_status descend(descent *self) {
    const vxc_fitting *job = self->job;
    int alone = job->fresh ? STEPS_ALONE : 1;
    for (int step = 0; step < job->steps; step++) {
        VXC_TRY(
            vxc_tick(job->run, "align", job->done + step, job->total, job->scene->staging->report));
        self->joint = step >= alone;
        self->restarts = !step || step == alone || (job->fresh && step == STEPS_TO_SHARPEN);
        bool anew = !step || (job->fresh && self->restarts);
        if (anew)
            VXC_TRY(find_scale(self, step > 0));
        if (self->joint && self->restarts)
            self->prior = vxc_prior_of(job->scene, self->scale);
        VXC_TRY(find_gradient(self, anew));
        choose_direction(self);
        VXC_TRY(take_step(self));
    }
    self->restarts = false;
    if (job->leeway[VXC_TURN])
        VXC_TRY(
            vxc_scene_apply(job->scene, self->outlook, false, job->scene->voxels, self->pictures));
    each_view(self, compare_view);
    find_pattern(self);
    self->fit->misfit = each_view(self, measure_view) / self->fit->count;
    find_roughness(self);
    return VXC_OK;
}

vxc_status vxc_fit_make(vxc_fit *fit, const vxc_fitting *job) {
    const vxc_scene *scene = job->scene;
    int count = views_to_fit(job), freedoms = vxc_freedoms_followed(job->leeway);
    descent self = {fit, job, .voxels = vxc_scene_voxels(scene),
                    .pixels = vxc_pixels_of(&job->level->detector),
                    .picture = vxc_pixels_of(&scene->detector)};
    self.stride = (size_t)(2 + freedoms) * self.pixels;
    *fit =
        (vxc_fit){count, malloc((size_t)count * sizeof(int)), malloc(self.pixels * sizeof(float))};
    self.states = calloc((size_t)count, sizeof *self.states);
    float *floats =
        calloc(4 * self.voxels + (size_t)count * (2 * self.picture + self.stride), sizeof *floats);
    vxc_status status = fit->views && fit->pattern && self.states && floats
                            ? vxc_matching_make(&self.matching, job->level, scene, freedoms)
                            : vxc_no_memory(scene->staging->report);
    if (status == VXC_OK)
        status = vxc_strain_make(&self.strain, scene);
    if (status == VXC_OK) {
        for (int64_t i = 0; i < count; i++)
            fit->views[i] = (int)(i * (scene->staging->still->views - 1) / VXC_MAX(count - 1, 1));
        self.outlook = (vxc_outlook){fit->views, count, job->moves};
        self.gradient = floats;
        self.before = self.gradient + self.voxels;
        self.direction = self.before + self.voxels;
        self.scale = self.direction + self.voxels;
        self.pictures = self.scale + self.voxels;
        self.changes = self.pictures + (size_t)count * self.picture;
        self.images = self.changes + (size_t)count * self.picture;
        status = descend(&self);
    }
    free(self.matching.even);
    free(self.strain.pulls);
    free(self.states);
    free(floats);
    return status;
}
