/* What the iterative methods share: cutting the wanted slices into slabs, handing those to the
 * devices, and reporting how the iterations went. Slabs are solved apart, so the volume is cut only
 * where that is asked for. One that is too large for its device is tiled instead; see layout.h. */
#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "device/slabs.h"
#include "methods/slab.h"
#include "os/thread.h"

enum { CURVE = 65 /* numbers in the report */, SHARES = 1000 /* of a slice, in progress */ };

/* Every ray of laminography crosses all the slices, so each device would solve for all. */
static vxc_status cut(vxc_partition *partition, const vxc_work *work, vxc_report *report) {
    int slices = work->design.job.grid.size[VXC_Z], wanted = 0;
    for (int slice = 0; slice < slices; slice++)
        wanted += !work->wanted || work->wanted[slice];
    int shares = vxc_is_laminography(&work->design.measured) ? 1 : work->workers;
    int thickness = VXC_MAX(VXC_DIVIDE_UP(wanted, shares), 1);
    thickness = work->tuning.slab ? VXC_MIN(work->tuning.slab, thickness) : thickness;
    *partition = (vxc_partition){.slabs = malloc((size_t)slices * sizeof *partition->slabs),
                                 .fold = VXC_NO_FOLD};
    if (!partition->slabs)
        return vxc_no_memory(report);
    partition->count =
        vxc_cut_slabs(partition->slabs, work->wanted, slices, VXC_NO_FOLD, thickness);
    return VXC_OK;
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
                    "use `bin` or a larger voxel-size",
                    job->choice.method->name, VXC_DIVIDE_UP(bytes, VXC_MEBIBYTE), cap->name,
                    capped ? "the cap is" : "there is only", cap->bytes / VXC_MEBIBYTE, size[VXC_X],
                    size[VXC_Y]);
}

/* Whether the sample leaves the field is not known yet, so this allows for it. */
vxc_status vxc_iterative_allot(vxc_allotment *run, const vxc_reconstruction *job,
                               vxc_report *report) {
    const vxc_budget *budget = &job->budget;
    const vxc_design *design = &budget->work.design;
    const vxc_range all = {0, design->job.grid.size[VXC_Z]};
    VXC_TRY(cut(&run->partition, &budget->work, report));
    const vxc_slab *slabs = run->partition.slabs;
    vxc_layout layout;
    VXC_TRY(vxc_layout_make(&layout, job, run->partition.count ? slabs->runs[0] : all,
                            VXC_ALL_EDGES, room_of(job, run), report));
    run->has_work = run->partition.count;
    run->kept = true;
    run->rows = layout.partial || run->partition.count > 1
                    ? (vxc_range){0, design->measured.detector.rows}
                    : layout.levels[0].domain.rows;
    const vxc_first_pass pass = budget->first_pass(budget->context, run->rows);
    run->first_pass = pass.full <= vxc_host_room(budget, 0) / 4 ? pass.full : pass.least;
    vxc_need most = {0};
    bool fits = true, filed = false, tiled = false;
    for (int i = 0; i < run->partition.count; i++) {
        VXC_TRY(vxc_layout_make(&layout, job, slabs[i].runs[0], VXC_ALL_EDGES, room_of(job, run),
                                report));
        most = (vxc_need){VXC_MAX(most.host, layout.need.host),
                          VXC_MAX(most.device, layout.need.device)};
        fits &= layout.fits;
        filed |= layout.filed;
        tiled |= layout.levels[0].tiled || layout.levels[1].tiled;
    }
    most.host = held_bytes(run) + (uint64_t)workers_of(job, run) * most.host;
    run->need = (vxc_need){budget->fixed + VXC_MAX(most.host, budget->passing),
                           (uint64_t)budget->sharers * most.device};
    if (!fits || run->need.host > budget->host.bytes)
        return refuse(job, &layout, run->need, report);
    vxc_report_number(report, "slabs", run->partition.count, "derived");
    vxc_report_text(report, "vectors-kept",
                    filed   ? "scratch"
                    : tiled ? "host"
                            : "device",
                    "derived");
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
    _Atomic int taken, busy;
    _Atomic vxc_status status;
    vxc_mutex lock; /* for the next one */
    vxc_slab_result
        slowest; /* the slab that took the most iterations, or else has the most matter */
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

/* Up to CURVE evenly spaced values, each times `scale`. Returns the last. */
static double publish_curve(const char *name, const float *values, int count, double scale,
                            vxc_report *report) {
    double curve[CURVE];
    int steps = VXC_MIN(count, CURVE) - 1;
    for (int i = 0; i <= steps; i++)
        curve[i] = scale * values[(int64_t)i * (count - 1) / VXC_MAX(steps, 1)];
    vxc_report_put(report,
                   (vxc_value){name, NULL, "measured", VXC_VALUE_NUMBERS, steps + 1, curve});
    return curve[steps];
}

static void publish(const vxc_slab_result *result, const vxc_method_choice *choice,
                    vxc_report *report) {
    const vxc_history *history = &result->history;
    const double size[] = {result->size[VXC_X], result->size[VXC_Y], result->size[VXC_Z]};
    double scale = result->norm > 0 ? 1 / result->norm : 0;
    vxc_report_put(report, (vxc_value){"solved-size", NULL, "derived", VXC_VALUE_NUMBERS, 3, size});
    vxc_report_number(report, "iterations-used", history->count, "counted");
    vxc_report_number(report, "first-residual", scale * history->residuals[0], "measured");
    vxc_report_number(
        report, "residual",
        publish_curve("residuals", history->residuals, history->count + 1, scale, report),
        "measured");
    if (!history->changes)
        return;
    double change = publish_curve("changes", history->changes, history->count, 1, report);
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
    work(&self, workers_of(job, allotment));
    if (self.status == VXC_OK)
        publish(&self.slowest, &job->choice, report);
    vxc_slab_result_free(&self.slowest);
    vxc_mutex_destroy(&self.lock);
    return self.status;
}
