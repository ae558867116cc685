/* Takes the scans in order. Two threads take turns, so that a scan can be measured while the one
 * before it is reconstructed, and be read while that is written. */
#include <malloc.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "../console.h"
#include "../progress.h"
#include "task.h"

enum { HOST, DEVICE, INDEX_SECONDS = 30 };

typedef enum { MEASURING, READING, WRITING, OVER } scan_phase;

typedef struct {
    batch_list *list;
    double shares[2]; /* half of the least cap */

    pthread_mutex_t lock; /* of the rest, of the scans' outcomes, and of the console */
    pthread_cond_t moved;
    scan_phase *phases;
    size_t next;    /* to be taken */
    size_t shown;   /* whose progress was last shown */
    double indexed; /* when the index was last written */
} batch_state;

typedef struct {
    batch_state *batch;
    size_t index;
    batch_task task;
} turn;

/* It fits into half of the host's memory, or of the device's, as it would into all of it. */
static bool is_light(const batch_state *batch, size_t index, int where) {
    return batch->shares[where] > 0 &&
           batch->list->scans[index].needs[where] <= batch->shares[where];
}

/* The scan before this one that is at work, or else this one. */
static size_t ahead_of(const batch_state *batch, size_t index) {
    size_t other = 0;
    while (other < index && batch->phases[other] == OVER)
        other++;
    return other;
}

/* Waits, with the lock, until the scan ahead is over; or has reached a phase, if both are light. */
static void follow(const turn *self, scan_phase phase) {
    batch_state *batch = self->batch;
    for (size_t other; (other = ahead_of(batch, self->index)) != self->index;) {
        bool fits = true;
        for (int where = HOST; where <= (phase == WRITING ? DEVICE : HOST); where++)
            fits &= is_light(batch, other, where) && is_light(batch, self->index, where);
        if (fits && batch->phases[other] >= phase)
            return;
        pthread_cond_wait(&batch->moved, &batch->lock);
    }
}

static void reach(const turn *self, scan_phase phase) {
    self->batch->phases[self->index] = phase;
    pthread_cond_broadcast(&self->batch->moved);
}

/* Only the scan in front shows its progress. */
static int note_progress(void *user, const char *stage, int64_t done, int64_t total) {
    turn *self = user;
    batch_state *batch = self->batch;
    pthread_mutex_lock(&batch->lock);
    if (batch->phases[self->index] == READING && done >= total && strcmp(stage, "reconstruct") == 0)
        reach(self, WRITING);
    if (ahead_of(batch, self->index) == self->index) {
        if (batch->shown != self->index)
            progress_restart();
        batch->shown = self->index;
        short_text label;
        snprintf(label.text, sizeof label.text, "[%zu/%zu] %s", self->index + 1, batch->list->count,
                 stage);
        batch->list->job->run.progress(&self->task.job, label.text, done, total);
    }
    pthread_mutex_unlock(&batch->lock);
    return progress_interrupted();
}

static void conclude(const batch_list *list, batch_task *task, vxc_status status) {
    task_conclude(task, status);
    const batch_scan *scan = task->scan;
    size_t number = (size_t)(scan - list->scans) + 1;
    if (scan->outcome == SCAN_FAILED)
        console_line(stderr, "[%zu/%zu] %s failed: %s", number, list->count, scan->input,
                     job_error(&task->job));
    else if (scan->outcome != SCAN_STOPPED)
        console_line(stderr, "[%zu/%zu] %s %s", number, list->count,
                     scan->outcome == SCAN_KEPT ? "Keeping" : "Wrote", scan->output);
}

static vxc_status make(turn *self, const double *caps) {
    batch_state *batch = self->batch;
    batch_task *task = &self->task;
    cli_job *job = &task->job;
    batch_scan *scan = &batch->list->scans[self->index];
    TRY(task_open(task, batch->list->job, scan, caps));
    if (task->kept) /* another batch has made it meanwhile */
        return VXC_OK;
    job->run = (vxc_run){sizeof(vxc_run), note_progress, self};
    TRY(vxc_scan_survey(task->handle, &job->run, job->report));

    pthread_mutex_lock(&batch->lock);
    double start = now();
    follow(self, WRITING);
    job->started += now() - start;
    reach(self, READING);
    if (!progress_interrupted())
        console_line(stderr, "[%zu/%zu] Reconstructing %s on %s%s", self->index + 1,
                     batch->list->count, scan->input, job_text(job, "device"),
                     task->drops ? ", afresh: its earlier slices are of other inputs or options"
                                 : "");
    pthread_mutex_unlock(&batch->lock);
    TRY(progress_check(job));

    vxc_plan *plan = NULL;
    TRY(vxc_plan_create(&plan, task->handle, &job->run, job->report));
    vxc_status status = task_write(task, plan);
    vxc_plan_destroy(plan);
    return status;
}

/* Is called with the lock, and lets go of it while it works. A scan that may have another beside it
 * is held to its share of a stated cap. */
static void take_turn(turn *self) {
    batch_state *batch = self->batch;
    batch_scan *scan = &batch->list->scans[self->index];
    bool shares = is_light(batch, self->index, HOST);
    const double caps[] = {batch->shares[HOST], is_light(batch, self->index, DEVICE)
                                                    ? batch->shares[DEVICE]
                                                    : scan->caps[DEVICE]};
    pthread_mutex_unlock(&batch->lock);
    vxc_status status = make(self, shares ? caps : NULL);
    pthread_mutex_lock(&batch->lock);
    /* A stated cap that is too small counts as bad input. */
    bool is_held = scan->stated[HOST] || scan->stated[DEVICE];
    if (!shares || !(status == VXC_ERROR_MEMORY || (status == VXC_ERROR_INPUT && is_held)))
        conclude(batch->list, &self->task, status);
    task_close(&self->task);
    malloc_trim(0);
    if (now() - batch->indexed > INDEX_SECONDS) {
        batch_write_index(batch->list); /* if this fails, the last one will say why */
        batch->indexed = now();
    }
}

static void *work(void *argument) {
    batch_state *batch = argument;
    pthread_mutex_lock(&batch->lock);
    while (batch->next < batch->list->count) {
        turn self = {batch, batch->next++};
        if (batch->phases[self.index] == OVER)
            continue;
        follow(&self, READING);
        if (!progress_interrupted())
            take_turn(&self);
        reach(&self, OVER);
    }
    pthread_mutex_unlock(&batch->lock);
    return NULL;
}

/* Takes the scans that are waiting. Without a second thread they merely do not overlap. */
static void take_all(batch_state *batch) {
    batch->next = 0;
    batch->shown = SIZE_MAX;
    for (size_t i = 0; i < batch->list->count; i++)
        batch->phases[i] = batch->list->scans[i].outcome == SCAN_WAITING ? MEASURING : OVER;
    pthread_t second;
    bool paired = batch->shares[HOST] > 0 && pthread_create(&second, NULL, work, batch) == 0;
    work(batch);
    if (paired)
        pthread_join(second, NULL);
}

static void note_needs(batch_state *batch, batch_task *task) {
    static const char *const needs[] = {"host-memory", "device-memory"}, *const caps[] = {
                                                                             "memory",
                                                                             "gpu-memory"};
    batch_scan *scan = task->scan;
    for (int where = HOST; where <= DEVICE; where++) {
        const vxc_value *cap = vxc_report_find(task->job.report, caps[where]);
        scan->needs[where] = job_number(&task->job, needs[where]);
        scan->caps[where] = job_number(&task->job, caps[where]);
        scan->stated[where] = cap && strcmp(cap->origin, "derived") != 0;
        if (cap)
            batch->shares[where] = fmin(batch->shares[where], scan->caps[where] / 2);
    }
}

/* Says at once, while someone may still be there to mend it, which scans cannot be made. */
static void look_over(batch_state *batch) {
    batch_list *list = batch->list;
    for (size_t i = 0; i < list->count && !progress_interrupted(); i++) {
        batch_task task;
        vxc_status status = task_open(&task, list->job, &list->scans[i], NULL);
        if (status != VXC_OK || task.kept)
            conclude(list, &task, status);
        else
            note_needs(batch, &task);
        task_close(&task);
    }
}

vxc_status batch_run(batch_list *list) {
    batch_state batch = {.list = list,
                         .shares = {INFINITY, INFINITY},
                         .lock = PTHREAD_MUTEX_INITIALIZER,
                         .moved = PTHREAD_COND_INITIALIZER,
                         .phases = calloc(list->count, sizeof(scan_phase)),
                         .indexed = now()};
    if (!batch.phases)
        return job_no_memory(list->job);
    look_over(&batch);
    if (batch_count(list, SCAN_WAITING) > 1)
        take_all(&batch);
    /* A share may prove too small, as when a measured centre widens the volume. Such scans are
     * still waiting, and now have the machine to themselves. */
    batch.shares[HOST] = 0;
    take_all(&batch);
    free(batch.phases);
    return VXC_OK;
}
