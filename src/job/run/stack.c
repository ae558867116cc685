/* Running a stack. Each member in turn makes the slices that it has a share in, on the stack's own
 * grid. A slice that several share waits in memory for the last of them. If there is not room for
 * all that would wait, the volume is made in several rounds. */
#include "job/run/plan.h"

#include <stdlib.h>

#include "job/stack/members.h"
#include "job/stack/register.h"
#include "os/system.h"

enum {
    WAITING_SHARE = 3
}; /* of the memory that is left, at most so little is for waiting slices */

typedef struct {
    const vxc_job *job;
    const vxc_reconstruction *recipe;
    vxc_place places[VXC_MAX_SCANS];
    vxc_blend blend;
    vxc_grid box;    /* before any crop */
    uint32_t *scans; /* for each slice, a bit for each member that has a share; 0 if not wanted */
    int slots;       /* slices that may wait */
    int slabs;
    vxc_allotment *allotment; /* NULL in a run */
    vxc_destination destination;

    /* The run, and the member at work. Its slice 0 is the volume's slice `first`. */
    vxc_sink sink;
    const vxc_transfer *to;
    const vxc_run *run;
    vxc_pages *sums;
    bool *wanted;
    int member, first;
    int64_t done, in_hand, total; /* slices, once for each member */
    int64_t shown;
    double resumed; /* iterations, of all the members so far */
} joining;

static bool is_shared(uint32_t scans) {
    return scans & (scans - 1);
}

static bool is_last(const joining *self, int slice) {
    return self->scans[slice] >> self->member == 1;
}

static bool is_widened(const joining *self) {
    return vxc_slice_voxels(&self->blend.wide) != vxc_slice_voxels(&self->blend.grid);
}

static vxc_status pass_on(vxc_sink *sink, int slice, const float *voxels, vxc_report *report) {
    if (sink->write)
        return sink->write(sink, slice, voxels, report);
    memcpy(sink->memory + (size_t)slice * sink->slice_voxels, voxels,
           sink->slice_voxels * sizeof *voxels);
    return VXC_OK;
}

static vxc_status take_slice(vxc_sink *sink, int index, const void *voxels, vxc_report *report) {
    joining *self = (joining *)((char *)sink - offsetof(joining, sink));
    int slice = self->first + index;
    if (!self->wanted[index])
        return VXC_OK;
    if (!is_shared(self->scans[slice]) && !is_widened(self))
        return pass_on(self->to->sink, slice, voxels, report);
    vxc_pages *sum = &self->sums[slice];
    if (!sum->data && !vxc_pages_take(sum, self->to->sink->slice_voxels * sizeof(float)))
        return vxc_no_memory(report);
    VXC_TRY(vxc_blend_add(sum->data, &self->blend, slice, self->member, voxels, report));
    if (!is_last(self, slice))
        return VXC_OK;
    vxc_status status = pass_on(self->to->sink, slice, sum->data, report);
    vxc_pages_free(sum);
    return status;
}

/* Of a member's slab, only the slices that wait for no other member are finished. */
static vxc_status note_slab(void *context, const vxc_slab *slab, int64_t bad_pixels) {
    const joining *self = context;
    for (const vxc_range *run = slab->runs; run < slab->runs + 2; run++)
        for (int first = run->first, end; first < run->first + run->count; first = end + 1) {
            for (end = first; end < run->first + run->count; end++)
                if (!self->wanted[end] || !is_last(self, self->first + end))
                    break;
            if (end > first)
                VXC_TRY(self->to->finished(self->to->context,
                                           &(vxc_slab){{{self->first + first, end - first}}}, 0));
        }
    return VXC_OK;
}

/* Shows all the members as one stage. */
static int note_progress(void *user, const char *stage, int64_t done, int64_t total) {
    enum { SHARES = 1000 };
    joining *self = user;
    if (total > 0 &&
        (strcmp(stage, vxc_iterates(self->job->settings) ? "iterate" : "reconstruct") == 0))
        self->shown =
            VXC_MAX(self->shown, SHARES * self->done + SHARES * self->in_hand * done / total);
    return vxc_tick(self->run, "reconstruct", self->shown, SHARES * self->total, NULL) != VXC_OK;
}

/* What an iterative method may solve for: the stack's whole width, at the member's own heights. */
static vxc_grid box_of(const joining *self, const vxc_grid *grid, const vxc_scope *scope) {
    vxc_grid box = self->box;
    double first = grid->first[VXC_Z], last = first + grid->size[VXC_Z] - 1, ends[2];
    for (int i = 0; i < 2; i++)
        ends[i] = box.first[VXC_Z] +
                  VXC_CLAMP(round((scope->ends[i] - vxc_grid_position(&box, VXC_Z, 0)) /
                                  box.voxel[VXC_Z]),
                            0, box.size[VXC_Z] - 1);
    box.first[VXC_Z] = fmin(first, ends[0]);
    box.size[VXC_Z] = (int)lround(fmax(last, ends[1]) - box.first[VXC_Z]) + 1;
    memcpy(box.center, grid->center, sizeof box.center);
    return box;
}

static vxc_status pour(joining *self, vxc_range slices, vxc_allotment *allotment,
                       vxc_report *report) {
    vxc_sharing sharing;
    vxc_job member = vxc_member_job(&sharing, self->job, self->member);
    size_t slice_bytes = vxc_slice_voxels(&self->blend.grid) * sizeof(float);
    sharing.beside +=
        (uint64_t)(self->slots + is_widened(self) * self->recipe->threads) * slice_bytes;
    sharing.passing = vxc_registration_bytes(self->job, &member);
    vxc_settings settings = *member.settings; /* which borrows all but its geometry and design */
    vxc_problem *problem = &settings.problem;
    settings.design = (vxc_design){0};
    problem->grid = vxc_grid_crop(self->blend.wide, VXC_Z, slices);
    vxc_status status =
        vxc_place_scan(&problem->geometry, &problem->grid, &member.settings->problem.geometry,
                       self->places[self->member], report);
    if (status == VXC_OK)
        status = vxc_design_make(&settings.design, problem, report);
    member.settings = &settings;
    member.grid = &problem->grid;
    const vxc_run run = {sizeof run, note_progress, self, VXC_RUN_MEMBER(self->run, stream)};
    vxc_transfer to = {.sink = &self->sink, .finished = note_slab, .context = self};
    if (self->to)
        to.checkpoints = self->to->checkpoints;
    to.checkpoints.first = slices.first;
    to.checkpoints.key = vxc_hash(to.checkpoints.key, &self->member, sizeof self->member);
    const vxc_pouring pouring = {
        .like = self->recipe,
        .box = box_of(self, &problem->grid, &self->blend.scopes[self->member]),
        .wanted = self->wanted,
        .destination = self->destination == VXC_TO_DISK ? VXC_TO_DISK : VXC_TO_ARRAY,
        .to = self->to ? &to : NULL,
        .run = &run};
    if (status == VXC_OK)
        status = vxc_plan_pour(allotment, &member, &pouring, report);
    vxc_design_free(&settings.design);
    vxc_trajectory_free(&problem->geometry);
    return status;
}

/* Has a member make its share of these slices, or without a sink only plan that. */
static vxc_status run_member(joining *self, vxc_range round, vxc_report *report) {
    int first = round.first, end = round.first + round.count;
    while (first < end && !(self->scans[first] >> self->member & 1))
        first++;
    while (first < end && !(self->scans[end - 1] >> self->member & 1))
        end--;
    if (first == end)
        return VXC_OK;
    self->first = first;
    self->in_hand = 0;
    for (int slice = first; slice < end; slice++)
        self->in_hand += self->wanted[slice - first] = self->scans[slice] >> self->member & 1;
    vxc_report *own = vxc_report_create();
    vxc_allotment each = {0}, *all = self->allotment;
    vxc_status status = own ? pour(self, (vxc_range){first, end - first}, &each, own) : VXC_OK;
    self->done += self->in_hand;
    const vxc_value *bad = vxc_report_find(own, "bad-pixels");
    int64_t bad_pixels = bad ? (int64_t)bad->numbers[0] : 0;
    const vxc_value *resumed = vxc_report_find(own, "resumed-iterations");
    if (resumed)
        vxc_report_number(report, resumed->name, self->resumed += resumed->numbers[0], "counted");
    if (all) {
        all->partition.choices = all->has_work ? all->partition.choices : each.partition.choices;
        self->slabs += each.partition.count;
        all->need = (vxc_need){VXC_MAX(all->need.host, each.need.host),
                               VXC_MAX(all->need.device, each.need.device)};
        all->has_work = true;
    }
    if (all)
        vxc_report_add_values(report, own);
    status =
        vxc_member_conclude(own, status, self->job->dataset->members[self->member]->request->input,
                            self->member, report);
    vxc_status counted = self->to && bad_pixels
                             ? self->to->finished(self->to->context, &(vxc_slab){0}, bad_pixels)
                             : VXC_OK;
    return status == VXC_OK ? counted : status;
}

/* The slices from `first` on, of which no more than `slots` wait at once. `most` receives that. */
static vxc_range next_round(const joining *self, int first, int slots, int *most) {
    int waiting[VXC_MAX_SCANS] = {0}, end = first;
    for (*most = 0; end < self->blend.grid.size[VXC_Z]; end++) {
        uint32_t scans = self->scans[end];
        for (int i = 0; is_shared(scans) && i < self->blend.count && scans >> i; i++)
            if (scans << (31 - i) && ++waiting[i] > slots)
                return (vxc_range){first, end - first};
        for (int i = 0; i < self->blend.count; i++)
            *most = VXC_MAX(*most, waiting[i]);
    }
    return (vxc_range){first, end - first};
}

static vxc_status run_members(joining *self, vxc_range round, vxc_report *report) {
    for (self->member = 0; self->member < self->blend.count; self->member++)
        VXC_TRY(run_member(self, round, report));
    return VXC_OK;
}

/* The scans' slices reach past a crop, so that it has the values of the whole. */
static void widen(joining *self) {
    vxc_grid *wide = &self->blend.wide;
    for (int axis = VXC_X; axis <= VXC_Y; axis++) {
        int before = (int)lround(wide->first[axis] - self->box.first[axis]);
        int after = VXC_MIN(self->box.size[axis] - before - wide->size[axis], VXC_BLEND_REACH);
        before = VXC_MIN(before, VXC_BLEND_REACH);
        *wide = vxc_grid_crop(*wide, axis, (vxc_range){-before, before + wide->size[axis] + after});
    }
}

static vxc_status begin(joining *self, const bool *wanted, vxc_report *report) {
    const vxc_job *job = self->job;
    int slices = job->grid->size[VXC_Z];
    self->box = job->settings->box.size[VXC_X] ? *job->grid : self->recipe->box;
    self->blend = (vxc_blend){job->dataset->scans, .masked = job->settings->problem.mask,
                              *job->grid, *job->grid};
    widen(self);
    vxc_places_of(self->places, job->settings);
    for (int i = 0; i < self->blend.count; i++) {
        const vxc_job member = vxc_member_job(&(vxc_sharing){0}, job, i);
        self->blend.scopes[i] = vxc_scope_of(&member.settings->design.measured, self->places[i]);
    }
    self->sink = (vxc_sink){vxc_slice_voxels(&self->blend.wide), .write = take_slice};
    self->scans = calloc((size_t)slices, sizeof *self->scans);
    self->sums = calloc((size_t)slices, sizeof *self->sums);
    self->wanted = calloc((size_t)slices, sizeof *self->wanted);
    if (!self->scans || !self->sums || !self->wanted)
        return vxc_no_memory(report);
    for (int slice = 0; slice < slices; slice++) {
        self->scans[slice] = !wanted || wanted[slice] ? vxc_blend_scans(&self->blend, slice) : 0;
        self->total += __builtin_popcount(self->scans[slice]);
    }
    return VXC_OK;
}

static vxc_status end(joining *self, vxc_status status) {
    for (int slice = 0; self->sums && slice < self->job->grid->size[VXC_Z]; slice++)
        vxc_pages_free(&self->sums[slice]);
    free(self->scans);
    free(self->sums);
    free(self->wanted);
    return status;
}

/* Of the members that do not fit, the one that needs most; or -1. */
static int neediest_misfit(joining *self, vxc_range all) {
    int neediest = -1;
    uint64_t most = 0;
    for (self->member = 0; self->member < self->blend.count; self->member++) {
        *self->allotment = (vxc_allotment){0};
        if (run_member(self, all, NULL) == VXC_OK)
            continue;
        uint64_t bytes;
        vxc_cap_passed(&bytes, &self->recipe->budget, self->allotment->need);
        neediest = neediest < 0 || bytes > most ? self->member : neediest;
        most = VXC_MAX(most, bytes);
    }
    return neediest;
}

/* Fewer slices wait until every member fits; but not for an iterative method, which would solve
 * anew in each round. Heights that are yet to be measured will bring at least one. */
static vxc_status allot(joining *self, vxc_report *report) {
    const vxc_range all = {0, self->blend.grid.size[VXC_Z]};
    bool iterates = vxc_iterates(self->job->settings);
    uint64_t room = vxc_host_room(&self->recipe->budget, 0) / WAITING_SHARE / sizeof(float);
    next_round(self, 0, all.count, &self->slots);
    if (!iterates)
        self->slots = (int)VXC_MIN(room / vxc_slice_voxels(self->job->grid), (uint64_t)self->slots);
    self->slots = VXC_MAX(self->slots, 1);
    while ((self->member = neediest_misfit(self, all)) >= 0) {
        if (iterates || self->slots == 1) {
            VXC_TRY(run_member(self, all, report));
            break;
        }
        self->slots /= 2;
    }
    *self->allotment = (vxc_allotment){.waiting = self->slots, .partition.fold = VXC_NO_FOLD};
    self->slabs = 0;
    VXC_TRY(run_members(self, all, report));
    vxc_publish_need(self->allotment->need, report);
    if (!iterates)
        vxc_report_number(report, "slabs", self->slabs, "derived");
    return VXC_OK;
}

vxc_status vxc_stack_allot(vxc_allotment *allotment, const vxc_job *job,
                           const vxc_reconstruction *recipe, const bool *wanted,
                           vxc_destination destination, vxc_report *report) {
    joining self = {
        .job = job, .recipe = recipe, .allotment = allotment, .destination = destination};
    vxc_status status = begin(&self, wanted, report);
    return end(&self, status == VXC_OK ? allot(&self, report) : status);
}

vxc_status vxc_stack_run(const vxc_job *job, const vxc_pouring *pouring, int waiting,
                         vxc_report *report) {
    joining self = {.job = job,
                    .recipe = pouring->like,
                    .slots = waiting,
                    .destination = pouring->destination,
                    .to = pouring->to,
                    .run = pouring->run};
    vxc_status status = begin(&self, pouring->wanted, report);
    if (status == VXC_OK && vxc_blend_is_blind(&self.blend))
        vxc_warn(report, "empty-volume",
                 "no voxel is both in the field of view and level with any of the scans, so the "
                 "volume is all zeros; check offset, roi and heights");
    for (vxc_range round = {0}; status == VXC_OK && round.first < job->grid->size[VXC_Z];
         round.first += round.count) {
        round = next_round(&self, round.first, waiting, &(int){0});
        status = run_members(&self, round, report);
    }
    return end(&self, status);
}
