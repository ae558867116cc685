/* What the iterative methods share: cutting the wanted slices into slabs, handing those to the
 * devices, and reporting how the iterations went. Slabs are solved apart, and overlap. Where none
 * that is worth solving fits its device, the projector works in tiles; see operators/tiled.h. */
#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "device/slabs.h"
#include "methods/slab.h"
#include "os/thread.h"

enum { CURVE = 65 /* numbers in the report */, SHARES = 1000 /* of a slice, in progress */ };

#define MOST_WORK 3.0 /* of slabs that overlap, over the whole's; past that, tiles are taken */

/* What the devices and `slab-slices` ask for. */
static int first_thickness(const vxc_reconstruction *job) {
    const vxc_work *work = &job->budget.work;
    int slices = work->design.job.grid.size[VXC_Z], wanted = 0;
    if (!vxc_is_divisible(job))
        return slices;
    for (int slice = 0; slice < slices; slice++)
        wanted += !work->wanted || work->wanted[slice];
    int thickness = VXC_MAX(VXC_DIVIDE_UP(wanted, work->workers), 1);
    return work->tuning.slab ? VXC_MIN(work->tuning.slab, thickness) : thickness;
}

static int workers_of(const vxc_reconstruction *job, const vxc_allotment *run) {
    return VXC_CLAMP(run->partition.count, 1, job->budget.work.workers);
}

/* What the host holds throughout, beside the fixed bytes and the workers'. */
static uint64_t held_bytes(const vxc_allotment *run) {
    return run->first_pass + VXC_TRAITS_BYTES;
}

static vxc_need room_of(const vxc_reconstruction *job, const vxc_allotment *run) {
    return (vxc_need){vxc_host_room(&job->budget, held_bytes(run)) / (uint64_t)workers_of(job, run),
                      job->budget.work.device_budget};
}

static vxc_status refuse(const vxc_reconstruction *job, const vxc_layout *layout, vxc_need need,
                         vxc_report *report) {
    uint64_t bytes;
    const vxc_cap *cap = vxc_cap_passed(&bytes, &job->budget, need);
    cap = cap ? cap : &job->budget.host;
    const int *size = layout->levels[0].domain.job.grid.size;
    bool capped = cap->stated < (double)bytes;
    return vxc_fail(report, capped ? VXC_ERROR_INPUT : VXC_ERROR_MEMORY,
                    "method %s needs %" PRIu64 "M of %s, but %s %" PRIu64 "M. It solves for all "
                    "that the rays cross, in slices of up to %d x %d voxels; allow that much, or "
                    "use `bin`, or failing that a larger voxel-size",
                    job->choice.method->name, VXC_DIVIDE_UP(bytes, VXC_MEBIBYTE), cap->name,
                    capped ? "the cap is" : "there is only", cap->bytes / VXC_MEBIBYTE, size[VXC_X],
                    size[VXC_Y]);
}

typedef struct {
    vxc_layout last;
    int thickness;
    bool fits, filed, tiled;
    double rays; /* that an iteration of every slab traces */
} outcome;

/* Whether the sample leaves the field is not known yet, so this allows for it. */
static vxc_status try_slabs(outcome *found, vxc_allotment *run, const vxc_reconstruction *job,
                            int thickness, vxc_report *report) {
    const vxc_budget *budget = &job->budget;
    const vxc_design *design = &budget->work.design;
    const vxc_range all = {0, design->job.grid.size[VXC_Z]};
    vxc_slab *slabs = run->partition.slabs;
    int count = vxc_cut_slabs(slabs, budget->work.wanted, all.count, VXC_NO_FOLD, thickness);
    vxc_layout *layout = &found->last;
    *found = (outcome){.thickness = thickness, .fits = true};
    run->partition.count = count;
    VXC_TRY(vxc_layout_make(layout, job, count ? slabs->runs[0] : all, VXC_ALL_EDGES,
                            room_of(job, run), report));
    run->rows = layout->partial || count > 1 ? (vxc_range){0, design->measured.detector.rows}
                                             : layout->levels[0].domain.rows;
    const vxc_first_pass pass = budget->first_pass(budget->context, run->rows);
    run->first_pass = pass.full <= vxc_host_room(budget, 0) / 4 ? pass.full : pass.least;
    vxc_need most = {0};
    for (int i = 0; i < count; i++) {
        VXC_TRY(vxc_layout_make(layout, job, slabs[i].runs[0], VXC_ALL_EDGES, room_of(job, run),
                                report));
        most = (vxc_need){VXC_MAX(most.host, layout->need.host),
                          VXC_MAX(most.device, layout->need.device)};
        found->fits &= layout->fits;
        found->filed |= layout->filed;
        found->tiled |= layout->levels[0].tiled || layout->levels[1].tiled;
        found->rays += (double)vxc_domain_pixels(&layout->levels[0].domain);
    }
    most.host = held_bytes(run) + (uint64_t)workers_of(job, run) * most.host;
    run->need = (vxc_need){budget->fixed + VXC_MAX(most.host, budget->passing),
                           (uint64_t)budget->sharers * most.device};
    found->fits &= run->need.host <= budget->host.bytes;
    return VXC_OK;
}

/* Thinner slabs keep the vectors on the device, and each that is finished outlives a kill. */
static vxc_status search_slabs(outcome *found, vxc_allotment *run, const vxc_reconstruction *job,
                               vxc_report *report) {
    int first = first_thickness(job);
    VXC_TRY(try_slabs(found, run, job, first, report));
    if (!found->tiled || !vxc_is_divisible(job))
        return VXC_OK;
    double most = MOST_WORK * found->rays;
    for (int cuts = 2; cuts <= first && found->rays <= most; cuts += VXC_DIVIDE_UP(cuts, 4)) {
        VXC_TRY(try_slabs(found, run, job, VXC_DIVIDE_UP(first, cuts), report));
        if (found->fits && !found->tiled && found->rays <= most)
            return VXC_OK;
    }
    return try_slabs(found, run, job, first, report);
}

/* A resumed run cuts as an unbroken one would, so that its checkpoints fit. */
static vxc_status choose_slabs(outcome *found, vxc_allotment *run, const vxc_reconstruction *job,
                               vxc_report *report) {
    const vxc_work *work = &job->budget.work;
    size_t bytes = (size_t)work->design.job.grid.size[VXC_Z] * sizeof *job->share;
    if (!job->share || memcmp(job->share, work->wanted, bytes) == 0)
        return search_slabs(found, run, job, report);
    vxc_reconstruction unbroken = *job;
    unbroken.budget.work.wanted = job->share;
    VXC_TRY(search_slabs(found, run, &unbroken, report));
    return try_slabs(found, run, job, found->thickness, report);
}

/* A ray touches only the voxels beside it, and those that few rays touch stay near their start.
 * Turning carries the rays across a slice, and a helix along z too, so voxels may be half as
 * large that way. */
static void check_voxels(const vxc_reconstruction *job, vxc_report *report) {
    const vxc_design *design = &job->budget.work.design;
    const vxc_trajectory *geometry = &design->measured;
    const vxc_method *method = job->choice.method;
    bool swept = geometry->course.kind == VXC_HELIX;
    for (int axis = geometry->detector.rows > 1 ? VXC_Z : VXC_Y; axis >= 0; axis--) {
        double pitch = geometry->detector.pitch[axis == VXC_Z ? VXC_ROW : VXC_COLUMN];
        double share = design->job.grid.voxel[axis] / vxc_at_axis(&geometry->circle, pitch);
        double least = method->solver->finest / (axis == VXC_Z && !swept ? 1 : 2);
        if (share < 0.999 * least) {
            char name = "xyz"[axis];
            vxc_warn(
                report, "fine-voxels",
                "voxels are %.2g of a pixel along %c, so rays pass between them, and method %s "
                "may leave some too low or at zero; add `start-from fdk`, or give a "
                "voxel-size of at least %.2g pixels",
                share, name, method->name, least);
            return;
        }
    }
}

vxc_status vxc_iterative_allot(vxc_allotment *run, const vxc_reconstruction *job,
                               vxc_report *report) {
    size_t slices = (size_t)job->budget.work.design.job.grid.size[VXC_Z];
    run->partition =
        (vxc_partition){.slabs = malloc(slices * sizeof(vxc_slab)), .fold = VXC_NO_FOLD};
    if (!run->partition.slabs)
        return vxc_no_memory(report);
    outcome found;
    VXC_TRY(choose_slabs(&found, run, job, report));
    run->has_work = run->partition.count;
    run->kept = true;
    if (!found.fits)
        return refuse(job, &found.last, run->need, report);
    if (!job->choice.from_fdk)
        check_voxels(job, report);
    vxc_report_number(report, "slabs", run->partition.count, "derived");
    const char *place = found.filed ? "scratch" : found.tiled ? "host" : "device";
    vxc_report_text(report, "vectors-kept", place, "derived");
    return VXC_OK;
}

typedef struct team team;

typedef struct {
    team *all;
    vxc_threads threads;
    vxc_thread thread;
    vxc_range slices;              /* of the slab in hand */
    _Atomic int64_t done, in_hand; /* shares of finished slabs, and of the present one */
} worker;

/* Worker 0 is the calling thread. */
struct team {
    vxc_slab_job job; /* what all the slabs have in common */
    const vxc_partition *partition;
    const vxc_transfer *to;
    worker workers[VXC_MAX_DEVICES];
    int64_t total;
    _Atomic int taken, busy, resumed;
    _Atomic vxc_status status;
    vxc_mutex lock; /* for the next one */
    /* The slab that took the most iterations, or else has the most matter. */
    vxc_slab_result slowest;
};

/* Keeps the first failure. */
static void note(team *self, vxc_status status) {
    atomic_compare_exchange_strong(&self->status, &(vxc_status){VXC_OK}, status);
}

static void tell_caller(team *self) {
    int64_t done = 0;
    for (int i = 0; i < VXC_MAX_DEVICES; i++)
        done += self->workers[i].done + self->workers[i].in_hand;
    if (self->status == VXC_OK)
        note(self, vxc_tick(self->job.run, "iterate", VXC_MIN(done, self->total), self->total,
                            self->job.report));
}

/* Shows all the slabs as one stage. */
static int note_progress(void *user, const char *stage, int64_t done, int64_t total) {
    worker *self = user;
    if (strcmp(stage, "iterate") == 0)
        self->in_hand = VXC_MAX(self->in_hand, done * SHARES * self->slices.count / total);
    if (self == self->all->workers)
        tell_caller(self->all);
    return self->all->status != VXC_OK;
}

static vxc_status make_slab(worker *self, const vxc_slab *slab) {
    team *all = self->all;
    const vxc_run shared = {.size = sizeof shared, .progress = note_progress, .user = self};
    vxc_slab_job job = all->job;
    job.slices = self->slices = slab->runs[0];
    job.device = job.job->budget.work.devices[self - all->workers];
    job.threads = &self->threads;
    job.run = all->partition->count > 1 ? &shared : job.run;
    job.tells = self == all->workers;
    vxc_slab_result result = {0};
    vxc_status status = vxc_slab_solve(&result, &job);
    all->resumed += result.history.resumed;
    self->in_hand = 0;
    self->done += (int64_t)SHARES * job.slices.count;
    if (status == VXC_OK && all->to->finished)
        status = all->to->finished(all->to->context, slab, result.bad_pixels);
    vxc_lock(&all->lock);
    int lead = result.history.count - all->slowest.history.count;
    if (lead > 0 || (lead == 0 && result.norm > all->slowest.norm)) {
        const vxc_slab_result before = all->slowest;
        all->slowest = result;
        result = before;
    }
    vxc_unlock(&all->lock);
    vxc_slab_result_free(&result);
    return status;
}

static void *make_slabs(void *argument) {
    worker *self = argument;
    team *all = self->all;
    for (int index; all->status == VXC_OK && (index = all->taken++) < all->partition->count;)
        note(all, make_slab(self, &all->partition->slabs[index]));
    all->busy--;
    return NULL;
}

static void work(team *self, int count) {
    vxc_report *report = self->job.report;
    worker *workers = self->workers, *started = workers + 1;
    for (; started < workers + count && self->status == VXC_OK; started++) {
        started->all = self;
        note(self, vxc_threads_create(&started->threads, self->job.job->budget.work.tuning.threads,
                                      report));
        self->busy++;
        if (self->status != VXC_OK || !vxc_thread_start(&started->thread, make_slabs, started)) {
            note(self, vxc_fail(report, VXC_ERROR_MEMORY, "cannot start a thread for a device"));
            vxc_threads_destroy(&started->threads);
            self->busy--;
            break;
        }
    }
    self->busy++;
    make_slabs(workers);
    while (self->busy) {
        vxc_sleep(2e-3);
        tell_caller(self);
    }
    while (--started > workers) {
        vxc_thread_join(started->thread);
        vxc_threads_destroy(&started->threads);
    }
}

/* Takes up to CURVE evenly spaced values, each times `scale`, and returns their number. */
static int take_curve(double curve[CURVE], const float *values, int count, double scale) {
    int steps = VXC_MIN(count, CURVE) - 1;
    for (int i = 0; i <= steps; i++)
        curve[i] = scale * values[(int64_t)i * (count - 1) / VXC_MAX(steps, 1)];
    return steps + 1;
}

static void publish(const vxc_slab_result *result, const vxc_method_choice *choice,
                    vxc_report *report) {
    const vxc_history *history = &result->history;
    const double size[] = {result->size[VXC_X], result->size[VXC_Y], result->size[VXC_Z]};
    double scale = result->norm > 0 ? 1 / result->norm : 0;
    vxc_report_put(report, (vxc_value){"solved-size", NULL, "derived", VXC_VALUE_NUMBERS, 3, size});
    vxc_report_number(report, "iterations-used", history->count, "counted");
    vxc_report_number(report, "first-residual", scale * history->residuals[0], "measured");
    vxc_report_number(report, "residual", scale * history->residuals[history->count], "measured");
    double curve[CURVE];
    int count = take_curve(curve, history->residuals, history->count + 1, scale);
    vxc_report_put(report,
                   (vxc_value){"residuals", NULL, "measured", VXC_VALUE_NUMBERS, count, curve});
    if (!history->changes)
        return;
    double change = history->changes[history->count - 1];
    count = take_curve(curve, history->changes, history->count, 1);
    vxc_report_put(report,
                   (vxc_value){"changes", NULL, "measured", VXC_VALUE_NUMBERS, count, curve});
    vxc_report_number(report, "change", change, "measured");
    vxc_report_put(report, (vxc_value){"converged", history->converged ? "yes" : "no", "measured",
                                       VXC_VALUE_BOOLEAN, 1, &(double){history->converged}});
    vxc_report_number(report, "ray-noise", sqrt(result->traits.noise), "measured");
    if (!history->converged && choice->unlimited && choice->tolerance > 0)
        vxc_warn(report, "not-converged",
                 "the last of %d iterations still changed the volume by %.2g%%; give more "
                 "`iterations`, or a larger `tolerance`",
                 history->count, 100 * change);
}

vxc_status vxc_iterative_run(const vxc_reconstruction *job, const vxc_allotment *allotment,
                             vxc_scheduler *scheduler, const vxc_transfer *to, const vxc_run *run,
                             vxc_report *report) {
    const vxc_threads *threads = vxc_scheduler_threads(scheduler);
    vxc_traits traits = {0};
    team self = {.job = {.job = job,
                         .views = to->views,
                         .sink = to->sink,
                         .checkpoints = to->checkpoints,
                         .traits = allotment->partition.count > 1 ? &traits : NULL,
                         .room = room_of(job, allotment),
                         .run = run,
                         .report = report},
                 .partition = &allotment->partition,
                 .to = to,
                 .workers = {{&self, *threads}},
                 .lock = VXC_MUTEX_INIT};
    for (int i = 0; i < self.partition->count; i++)
        self.total += (int64_t)SHARES * vxc_slab_slices(&self.partition->slabs[i]);
    if (self.job.traits && job->choice.method->solver->weight)
        VXC_TRY(vxc_scan_traits(&traits, job, to->views, threads->workers, report));
    if (vxc_keeps_to_whole(job, self.partition->slabs->runs[0]))
        VXC_TRY(vxc_scan_edges(&self.job.edges, job, to->views, threads->workers, report));
    work(&self, workers_of(job, allotment));
    vxc_report_number(report, "resumed-iterations", self.resumed, "counted");
    if (self.status == VXC_OK && self.slowest.history.residuals)
        publish(&self.slowest, &job->choice, report);
    vxc_slab_result_free(&self.slowest);
    vxc_mutex_destroy(&self.lock);
    return self.status;
}
