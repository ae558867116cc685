#include "recon/team.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { SHARES = 1000, POLL_NANOSECONDS = 2000000 }; /* the former of a slice, in progress */

typedef struct {
    vxc_team *team;
    int device;
    vxc_crew crew;
    vxc_design design;
    vxc_tuning tuning; /* that the engine was opened with */
    vxc_engine *engine;
    pthread_t thread;
    _Atomic int64_t done, in_hand; /* shares of finished slabs, and of the present one */
} worker;

struct vxc_team {
    const vxc_design *design;
    const vxc_backend *backend;
    const vxc_levels *levels;
    int size;
    worker workers[VXC_MAX_DEVICES];

    /* The run in progress. Worker 0 is the calling thread. */
    const vxc_team_job *job;
    const vxc_run *run;
    vxc_report *report;
    int64_t total;
    pthread_mutex_t lock;
    int taken;
    vxc_range seen; /* the rows that earlier slabs read */
    _Atomic int busy;
    _Atomic vxc_status status;
};

vxc_status vxc_team_create(vxc_team **result, const vxc_work *work, const int *devices,
                           const vxc_levels *levels, vxc_report *report) {
    vxc_team *team = *result = malloc(sizeof *team);
    if (!team)
        return vxc_no_memory(report);
    *team = (vxc_team){work->design, work->backend, levels, work->workers,
                       .lock = PTHREAD_MUTEX_INITIALIZER};
    for (int i = 0; i < team->size; i++) {
        team->workers[i].team = team;
        team->workers[i].device = devices[i];
        VXC_TRY(vxc_crew_create(&team->workers[i].crew, work->tuning.threads, report));
    }
    return VXC_OK;
}

static void rest(worker *self) {
    vxc_engine_destroy(self->engine);
    self->engine = NULL;
}

void vxc_team_rest(vxc_team *team) {
    for (int i = 0; i < team->size; i++)
        rest(&team->workers[i]);
}

void vxc_team_destroy(vxc_team *team) {
    if (!team)
        return;
    vxc_team_rest(team);
    for (int i = 0; i < team->size; i++)
        vxc_crew_destroy(&team->workers[i].crew);
    pthread_mutex_destroy(&team->lock);
    free(team);
}

const vxc_crew *vxc_team_crew(const vxc_team *team) {
    return &team->workers[0].crew;
}

static vxc_status equip(worker *self, const vxc_partition *partition, int index, vxc_range seen,
                        vxc_report *report) {
    const vxc_team *team = self->team;
    const vxc_slab *slab = &partition->slabs[index];
    if (self->engine && memcmp(&self->design.slab, slab, sizeof *slab) == 0 &&
        self->tuning.host_views == partition->tuning.host_views &&
        self->tuning.device_views == partition->tuning.device_views &&
        self->tuning.device_spare == partition->tuning.device_spare) {
        self->engine->seen_rows = seen;
        return VXC_OK;
    }
    rest(self);
    vxc_design_narrow(&self->design, team->design, slab);
    self->tuning = partition->tuning;
    self->tuning.device = self->device;
    vxc_status status =
        team->backend->open(team->backend, &self->engine, &self->design, &self->tuning, report);
    if (status == VXC_OK)
        status = self->engine->operations->allocate(self->engine, team->levels, self->crew.workers,
                                                    report);
    if (status == VXC_OK)
        self->engine->seen_rows = seen;
    else
        rest(self);
    return status;
}

vxc_status vxc_team_prepare(vxc_team *team, const vxc_partition *partition, vxc_report *report) {
    for (int i = 0; i < VXC_MIN(team->size, partition->count); i++)
        VXC_TRY(equip(&team->workers[i], partition, i, (vxc_range){0}, report));
    return VXC_OK;
}

static void stop(vxc_team *team, vxc_status status) {
    vxc_status fine = VXC_OK;
    atomic_compare_exchange_strong(&team->status, &fine, status);
}

static void tell_caller(vxc_team *team) {
    int64_t done = 0;
    for (int i = 0; i < team->size; i++)
        done += team->workers[i].done + team->workers[i].in_hand;
    if (team->status == VXC_OK)
        stop(team, vxc_tick(team->run, "reconstruct", VXC_MIN(done, team->total), team->total,
                            team->report));
}

/* Shows all the slabs as one stage. */
static int note_progress(void *user, const char *stage, int64_t done, int64_t total) {
    worker *self = user;
    if (strcmp(stage, "reconstruct") == 0)
        self->in_hand = done * SHARES * vxc_slab_slices(&self->design.slab) / total;
    if (self == self->team->workers)
        tell_caller(self->team);
    return self->team->status != VXC_OK;
}

/* Returns the index of the next slab, and the rows whose bad pixels are counted elsewhere. */
static int take(vxc_team *team, vxc_range *seen) {
    const vxc_partition *partition = team->job->partition;
    pthread_mutex_lock(&team->lock);
    int index = team->taken++;
    *seen = team->seen;
    if (index < partition->count) {
        vxc_design design;
        vxc_design_narrow(&design, team->design, &partition->slabs[index]);
        int first = design.measured_rows.first;
        int end = first + design.measured_rows.count + design.measured_gap.count;
        end = seen->count ? VXC_MAX(end, seen->first + seen->count) : end;
        first = seen->count ? VXC_MIN(first, seen->first) : first;
        team->seen = (vxc_range){first, end - first};
    }
    pthread_mutex_unlock(&team->lock);
    return index;
}

static vxc_status make_slab(worker *self, int index, vxc_range seen) {
    const vxc_team *team = self->team;
    const vxc_team_job *job = team->job;
    const vxc_run shared = {sizeof shared, note_progress, self};
    VXC_TRY(equip(self, job->partition, index, seen, team->report));
    VXC_TRY(vxc_fdk_run(self->engine, &self->crew, job->views, job->sink,
                        job->partition->count == 1 && self == team->workers ? team->run : &shared,
                        team->report));
    self->in_hand = 0;
    self->done += (int64_t)SHARES * vxc_slab_slices(&self->design.slab);
    return job->finished ? job->finished(job->context, &self->design.slab, self->engine->bad_pixels)
                         : VXC_OK;
}

static void work_from(worker *self, int index, vxc_range seen) {
    vxc_team *team = self->team;
    for (; index < team->job->partition->count && team->status == VXC_OK; index = take(team, &seen))
        stop(team, make_slab(self, index, seen));
    team->busy--;
}

typedef struct {
    worker *self;
    int index;
    vxc_range seen;
} first_slab;

static void *start(void *argument) {
    const first_slab *first = argument;
    work_from(first->self, first->index, first->seen);
    return NULL;
}

vxc_status vxc_team_run(vxc_team *team, const vxc_team_job *job, const vxc_run *run,
                        vxc_report *report) {
    team->job = job;
    team->run = run;
    team->report = report;
    team->total = team->taken = 0;
    team->seen = (vxc_range){0};
    team->status = VXC_OK;
    for (int i = 0; i < job->partition->count; i++)
        team->total += (int64_t)SHARES * vxc_slab_slices(&job->partition->slabs[i]);

    /* Each starts with the slab that it was prepared for. */
    first_slab firsts[VXC_MAX_DEVICES] = {0};
    for (int i = 0; i < team->size; i++) {
        firsts[i].self = &team->workers[i];
        firsts[i].index = take(team, &firsts[i].seen);
        team->workers[i].done = team->workers[i].in_hand = 0;
    }
    int started = 1;
    for (team->busy = 1; started < team->size; started++) {
        team->busy++;
        if (pthread_create(&team->workers[started].thread, NULL, start, &firsts[started])) {
            team->busy--;
            stop(team, vxc_fail(report, VXC_ERROR_MEMORY, "cannot start a thread for a device"));
            break;
        }
    }
    work_from(team->workers, firsts[0].index, firsts[0].seen);
    while (team->busy) {
        nanosleep(&(struct timespec){0, POLL_NANOSECONDS}, NULL);
        tell_caller(team);
    }
    for (int i = 1; i < started; i++)
        pthread_join(team->workers[i].thread, NULL);
    return team->status;
}
