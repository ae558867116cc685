#include "job/stack/register.h"

#include <math.h>
#include <stdlib.h>

#include "job/stack/joint.h"
#include "job/stack/members.h"
#include "os/system.h"

#define LEAST_STEP 0.1 /* of a scan's height: nearer, its own rings and shading would match */
#define MOST_ERROR 0.1 /* voxels: one standard error of a height that needs no warning */

typedef struct {
    vxc_joint joint;
    const vxc_options *options;
    vxc_place places[VXC_MAX_SCANS]; /* as the options have them */
    int order[VXC_MAX_SCANS];        /* in which members are placed, from the first */
    int neighbours[VXC_MAX_SCANS];   /* each member's, among those placed before it */
    vxc_seam seams[VXC_MAX_SCANS];
    double voxel[3];
    vxc_report *report;
} registering;

static bool is_open(const vxc_options *options, vxc_option_id id) {
    return options->at[id].is_auto || options->at[id].is_metadata;
}

static bool has_places(const vxc_options *options) {
    return !is_open(options, OPT_HEIGHTS) && !is_open(options, OPT_STACK_SHIFTS) &&
           !is_open(options, OPT_STACK_TURNS);
}

uint64_t vxc_registration_bytes(const vxc_job *stack, const vxc_job *member) {
    return stack->calibration || stack->dataset->scans < 2 || has_places(stack->options)
               ? 0
               : vxc_joint_bytes(member, 1);
}

#define NAME(self, index) \
    VXC_MEMBER_NAME((self)->joint.stack->dataset->members[index]->request->input, index)

static const char *unit_of(const registering *self) {
    return vxc_length_unit(self->joint.stack->grid);
}

static double step_to(const registering *self, int index) {
    return self->places[index].shift[VXC_Z] - self->places[self->neighbours[index]].shift[VXC_Z];
}

/* The nearest in height to any that is placed comes next, so stated heights need no order. */
static void find_neighbours(registering *self, int count) {
    bool placed[VXC_MAX_SCANS] = {true};
    for (int done = 1; done < count; done++) {
        double least = INFINITY;
        int neighbour = 0;
        for (int i = 0; i < count; i++)
            for (int j = 0; !placed[i] && j < count; j++) {
                double apart =
                    self->options->at[OPT_HEIGHTS].is_auto
                        ? abs(i - j)
                        : fabs(self->places[i].shift[VXC_Z] - self->places[j].shift[VXC_Z]);
                if (placed[j] && apart < least) {
                    least = apart;
                    self->order[done] = i;
                    neighbour = j;
                }
            }
        placed[self->order[done]] = true;
        self->neighbours[self->order[done]] = neighbour;
    }
}

static vxc_status search(vxc_seam *seam, registering *self, int index, double low, double high) {
    int neighbour = self->neighbours[index];
    double turn = self->places[index].turn - self->places[neighbour].turn;
    VXC_TRY(vxc_joint_choose(&self->joint, neighbour, index));
    return vxc_joint_search(
        seam, &self->joint,
        (vxc_overlap_range){{low, high}, is_open(self->options, OPT_STACK_TURNS) ? NAN : turn});
}

static bool tells_height(const vxc_seam *seam) {
    return vxc_seam_has_height(seam) && !seam->ambiguous;
}

/* Searches upward, downward, or with a `sense` of 0 both ways. */
static vxc_status search_freely(vxc_seam *seam, registering *self, int index, int sense) {
    VXC_TRY(vxc_joint_choose(&self->joint, self->neighbours[index], index));
    const vxc_scope *first = &self->joint.reliefs[0].scope, *second = &self->joint.reliefs[1].scope;
    double level = vxc_scope_middle(first) - vxc_scope_middle(second);
    double far = (vxc_scope_height(first) + vxc_scope_height(second)) / 2, near = LEAST_STEP * far;
    vxc_seam ways[2] = {0};
    if (sense >= 0)
        VXC_TRY(search(&ways[0], self, index, level + near, level + far));
    if (sense <= 0)
        VXC_TRY(search(&ways[1], self, index, level - far, level - near));
    bool down = vxc_seam_is_sharper(&ways[1], &ways[0]);
    *seam = ways[down];
    seam->ambiguous |= vxc_seam_rivals(&ways[!down], seam);
    return VXC_OK;
}

static unsigned held_turn(const registering *self) {
    return (unsigned)!is_open(self->options, OPT_STACK_TURNS) << VXC_TURN;
}

/* The first joint that tells sets the sense, with which those before it are tried again. */
static vxc_status measure_heights(registering *self, int count) {
    int sense = 0, told = 0;
    double steps = 0;
    for (int i = 1, first_told = count; i < count + first_told - 1 && (i < count || sense); i++) {
        int index = i < count ? i : i - count + 1;
        vxc_seam *seam = &self->seams[index];
        VXC_TRY(search_freely(seam, self, index, sense));
        if (!tells_height(seam))
            continue;
        const vxc_relief *reliefs = self->joint.reliefs;
        double rise = seam->place.shift[VXC_Z] + vxc_scope_middle(&reliefs[1].scope) -
                      vxc_scope_middle(&reliefs[0].scope);
        first_told = VXC_MIN(first_told, i);
        sense = rise > 0 ? 1 : -1;
        VXC_TRY(vxc_joint_refine(seam, &self->joint, held_turn(self)));
        steps += seam->place.shift[VXC_Z];
        told++;
    }
    for (int i = 1; i < count; i++) {
        vxc_seam *seam = &self->seams[i];
        double error = seam->errors[VXC_Z] / self->voxel[VXC_Z];
        if (tells_height(seam) && error > MOST_ERROR)
            vxc_warn(
                self->report, "undetermined",
                "the overlap of %s and %s gives their step only to %.2g voxels; if the stage's "
                "heights are known, give them",
                NAME(self, i - 1), NAME(self, i), 2 * error);
        if (tells_height(seam))
            continue;
        char why[VXC_MESSAGE_SIZE];
        vxc_format(
            why, sizeof why, "the overlap of %.600s and %.600s cannot tell their heights: %s",
            NAME(self, i - 1), NAME(self, i),
            seam->ambiguous ? "the sample repeats along the axis, and several steps fit"
                            : "they share too little, or nothing in it changes along the axis");
        if (!told) {
            vxc_warn(self->report, "undetermined", "%s", why);
            return vxc_fail(self->report, VXC_ERROR_DATA,
                            "%s. Give `heights` in %s, and check that the inputs are in order", why,
                            unit_of(self));
        }
        vxc_warn(self->report, "undetermined",
                 "%s. The mean of the other steps, %.4g %s, is taken; "
                 "to change that, give `heights`",
                 why, steps / told, unit_of(self));
        VXC_TRY(search(seam, self, i, steps / told, steps / told));
        if (vxc_seam_agrees(seam))
            VXC_TRY(vxc_joint_refine(seam, &self->joint, held_turn(self) | 1U << VXC_Z));
        else
            *seam = (vxc_seam){0};
        seam->place.shift[VXC_Z] = steps / told;
    }
    return VXC_OK;
}

/* No scanner says which way its heights count, so the first overlap that tells decides. */
static vxc_status settle_sense(registering *self, int count) {
    for (int i = 1; i < count; i++) {
        vxc_seam ways[2];
        double step = step_to(self, self->order[i]);
        VXC_TRY(vxc_joint_choose(&self->joint, self->neighbours[self->order[i]], self->order[i]));
        double slack = fmin(3 * self->joint.reliefs[0].grid.voxel[VXC_Z], fabs(step) / 2);
        for (int way = 0; way < 2; way++, step = -step)
            VXC_TRY(search(&ways[way], self, self->order[i], step - slack, step + slack));
        bool other = vxc_seam_is_sharper(&ways[1], &ways[0]);
        if (!vxc_seam_has_height(&ways[other]) || vxc_seam_rivals(&ways[!other], &ways[other]))
            continue;
        for (int k = 0; other && k < count; k++)
            self->places[k].shift[VXC_Z] = 0 - self->places[k].shift[VXC_Z];
        return VXC_OK;
    }
    vxc_warn(self->report, "sign-unverified",
             "the overlaps do not show whether the scans go up or down, so %s is taken to be %g mm "
             "up; if the parts are in the wrong order, give `heights`",
             NAME(self, 1), self->places[1].shift[VXC_Z]);
    return VXC_OK;
}

/* A height that is given is kept, and held against the overlap. */
static vxc_status measure_beside(registering *self, int index) {
    vxc_seam *seam = &self->seams[index], free = {0};
    double step = step_to(self, index);
    VXC_TRY(search(seam, self, index, step, step));
    if (vxc_seam_agrees(seam))
        free = vxc_overlap_fit(&self->joint.reliefs[0], &self->joint.reliefs[1], seam->place,
                               held_turn(self));
    if (!vxc_seam_has_height(&free))
        VXC_TRY(search_freely(&free, self, index, 0));
    bool is_near =
        fabs(free.place.shift[VXC_Z] - step) < 3 * self->joint.reliefs[0].grid.voxel[VXC_Z];
    bool told = tells_height(&free) &&
                (is_near || !vxc_seam_agrees(seam) || free.misfit < 0.8 * seam->misfit);
    if (told)
        VXC_TRY(vxc_joint_refine(&free, &self->joint, held_turn(self)));
    double wrong = fabs(free.place.shift[VXC_Z] - step);
    if (told && wrong > 0.5 * self->voxel[VXC_Z] + 3 * free.errors[VXC_Z])
        vxc_warn(self->report, "heights-contradicted",
                 "the step from %s to %s is given as %g %s, but their overlap shows %.5g; check "
                 "`heights`, or say `heights auto`",
                 NAME(self, self->neighbours[index]), NAME(self, index), step, unit_of(self),
                 free.place.shift[VXC_Z]);
    if (told)
        *seam = free;
    else if (vxc_seam_agrees(seam))
        VXC_TRY(vxc_joint_refine(seam, &self->joint, held_turn(self) | 1U << VXC_Z));
    else
        vxc_warn(
            self->report, "undetermined",
            "%s and %s show nothing alike where they meet, so they are not registered sideways "
            "or in angle; check `heights`, or give `stack-shifts` and `stack-turns`",
            NAME(self, self->neighbours[index]), NAME(self, index));
    if (!vxc_seam_agrees(seam))
        *seam = (vxc_seam){0};
    seam->place.shift[VXC_Z] = step;
    return VXC_OK;
}

/* To so few digits that typing them gives the same volume. */
static double rounded(double value, double step) {
    double scale = pow(10, ceil(-log10(step)));
    return round(value * scale) / scale + 0;
}

static vxc_status put_places(registering *self, vxc_options *options, int count) {
    double heights[VXC_MAX_SCANS], shifts[VXC_MAX_SCANS][2], turns[VXC_MAX_SCANS];
    bool measured = options->at[OPT_HEIGHTS].is_auto;
    for (int i = 0; i < count; i++) {
        int k = self->order[i];
        vxc_place *place = &self->places[k];
        const vxc_place found =
            i ? vxc_place_within(self->places[self->neighbours[k]], self->seams[k].place) : *place;
        place->turn = is_open(options, OPT_STACK_TURNS) ? found.turn : place->turn;
        for (int axis = 0; axis < 3; axis++)
            if (axis == VXC_Z ? measured : is_open(options, OPT_STACK_SHIFTS))
                place->shift[axis] = rounded(found.shift[axis], self->voxel[axis] / 200);
        heights[k] = place->shift[VXC_Z];
        memcpy(shifts[k], place->shift, sizeof shifts[k]);
        turns[k] = rounded(place->turn / VXC_DEGREE, 1e-4);
    }
    VXC_TRY(vxc_places_put(options, OPT_HEIGHTS, heights, count,
                           measured ? "measured" : options->at[OPT_HEIGHTS].origin, self->report));
    VXC_TRY(
        vxc_places_put(options, OPT_STACK_SHIFTS, shifts[0], 2 * count, "measured", self->report));
    return vxc_places_put(options, OPT_STACK_TURNS, turns, count, "measured", self->report);
}

/* Without a trial reconstruction the sample's width is not known, and only the axis counts. */
static void check_gaps(const registering *self, int count) {
    const vxc_job *stack = self->joint.stack;
    for (int i = 1; i < count; i++) {
        const int pair[] = {self->neighbours[self->order[i]], self->order[i]};
        vxc_scope scopes[2];
        for (int k = 0; k < 2; k++)
            scopes[k] =
                vxc_scope_of(&stack->calibration->members[pair[k]]->settings.design.measured,
                             self->places[pair[k]]);
        double radius = vxc_scopes_meet(&scopes[0], &scopes[1]);
        double reach = fmin(self->joint.reaches[pair[0]], self->joint.reaches[pair[1]]);
        if (radius < 0)
            vxc_warn(
                self->report, "stack-gap",
                "%s and %s do not meet, so the slices between them are empty or too low; check "
                "`heights`",
                NAME(self, pair[0]), NAME(self, pair[1]));
        else if (radius < reach - 2 * self->voxel[VXC_X])
            vxc_warn(self->report, "stack-gap",
                     "where %s and %s meet, every view sees only %.3g %s from the axis, but the "
                     "sample reaches %.3g; beyond, values there are too low. Scan in smaller steps",
                     NAME(self, pair[0]), NAME(self, pair[1]), radius, unit_of(self), reach);
    }
}

static vxc_status measure(registering *self, int count) {
    const vxc_job *stack = self->joint.stack;
    vxc_sharing sharing;
    const vxc_job first = vxc_member_job(&sharing, stack, 0);
    sharing.passing = vxc_joint_bytes(&first, 1);
    VXC_TRY(vxc_threads_create(&self->joint.threads, vxc_affordable_threads(&first), self->report));
    if (self->options->at[OPT_HEIGHTS].is_auto)
        return measure_heights(self, count);
    if (self->options->at[OPT_HEIGHTS].is_metadata)
        VXC_TRY(settle_sense(self, count));
    for (int i = 1; i < count; i++)
        VXC_TRY(measure_beside(self, self->order[i]));
    return VXC_OK;
}

vxc_status vxc_stack_register(vxc_options *options, const vxc_job *stack, const vxc_run *run,
                              vxc_report *report) {
    int count = stack->dataset->scans;
    double start = vxc_now();
    registering self = {
        .joint = {stack, .run = run, .report = report}, .options = options, .report = report};
    const vxc_job first = vxc_member_job(&(vxc_sharing){0}, stack, 0);
    vxc_joint_voxel(self.voxel, &first);
    vxc_places_of(self.places, stack->settings);
    find_neighbours(&self, count);
    vxc_status status = count < 2 || has_places(options) ? VXC_OK : measure(&self, count);
    vxc_joint_free(&self.joint);
    if (vxc_stated(options, OPT_MEMORY))
        vxc_release_free_heap();
    vxc_report_time(report, "register", vxc_now() - start);
    VXC_TRY(status);
    VXC_TRY(self.joint.trials ? vxc_tick(run, "register", 1, 1, report) : VXC_OK);
    VXC_TRY(put_places(&self, options, count));
    check_gaps(&self, count);
    return VXC_OK;
}
