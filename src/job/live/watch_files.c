/* Which of a watched folder's files are whole, and adding those to the volume. */
#include <stdlib.h>

#include "core/files.h"
#include "job/live/watch.h"
#include "os/system.h"

enum { MOST_AT_ONCE = VXC_LIVE_AT_ONCE, BLANK_BYTES = 64 };

/* In seconds: how long a doubtful file must rest, and the least wait between two tries. */
#define PATIENCE 1.0
#define LEAST_RETRY 0.1

vxc_status vxc_watcher_ask(vxc_request **request, const vxc_watcher *self, vxc_report *report) {
    vxc_report_begin(report);
    return vxc_request_make(request, VXC_TO_RECONSTRUCT_LIVE, self->input, self->options, report);
}

void vxc_watcher_restart(vxc_watcher *self) {
    self->restarts += self->taken > 0;
    vxc_live_destroy(self->live);
    self->live = NULL;
    self->taken = 0;
    for (size_t i = 0; i < self->arrivals.count; i++) {
        vxc_arrival *file = &self->arrivals.files[i];
        file->taken = false;
        file->tried = file->accepted = 0;
    }
}

static double quiet_time(const vxc_watcher *self) {
    return vxc_number(self->found->options, OPT_QUIET_TIME);
}

static double patience(const vxc_watcher *self) {
    return fmin(PATIENCE, quiet_time(self) / 4);
}

/* A file that was given its size first ends in zeros until it is filled. Counts do so otherwise
 * only in a dead border, which every view has. Line integrals may be 0 in any view. */
static bool looks_unfilled(const vxc_watcher *self, const vxc_arrival *file,
                           const vxc_loaded *loaded) {
    bool counts = vxc_chosen(self->found->options, OPT_INPUT_KIND, "counts");
    if (loaded->blank < VXC_MIN(BLANK_BYTES, loaded->bytes))
        return false;
    if (self->taken && loaded->blank < self->least_blank + BLANK_BYTES)
        return false;
    if (counts && self->taken && loaded->blank == loaded->bytes) /* it may be a black frame */
        return vxc_now() - file->changed < quiet_time(self) / 4;
    if (counts && (self->taken || loaded->blank == loaded->bytes))
        return true;
    return vxc_now() - file->changed < patience(self);
}

/* A scanner's file may say what number the series starts at. */
static bool lacks_first(vxc_watcher *self, vxc_source stored) {
    const vxc_arrivals *arrivals = &self->arrivals;
    if (!self->found->scanner.format || arrivals->count == (size_t)arrivals->expected)
        return false;
    vxc_scanner scanner = self->found->scanner;
    vxc_options *options = NULL;
    bool lacks =
        vxc_options_copy(&options, self->found->options, NULL) == VXC_OK &&
        vxc_scanner_match(&scanner, options, &stored, arrivals->files[0].path, NULL) == VXC_OK &&
        *scanner.miscount;
    if (lacks)
        vxc_format(self->obstacle, sizeof self->obstacle, "%s", scanner.miscount);
    vxc_options_destroy(options);
    return lacks;
}

/* Leaves `live` NULL if the scan cannot be opened yet: for flats that are not whole, a first view
 * that a scanner's file insists on, or a lone image that may be a stray. */
static vxc_status open_live(vxc_watcher *self, const vxc_loaded *loaded) {
    const vxc_arrivals *arrivals = &self->arrivals;
    const vxc_source stored = {arrivals->expected, loaded->image->rows, loaded->image->columns,
                               loaded->stored};
    if (lacks_first(self, stored))
        return VXC_OK;
    vxc_request *request = NULL;
    vxc_acquisition references = {0};
    vxc_status status = vxc_watcher_ask(&request, self, self->trial);
    if (status == VXC_OK)
        status = vxc_open_references(&references, request->options, NULL, self->trial);
    vxc_close_references(&references);
    vxc_format(self->obstacle, sizeof self->obstacle, "%s", vxc_report_error(self->trial));
    if (status != VXC_OK) {
        vxc_request_destroy(request);
        return VXC_OK;
    }
    bool may_mend = (arrivals->count == 1 && arrivals->expected > 1) ||
                    vxc_now() - self->references_changed < patience(self);
    status = vxc_live_open(&self->live, request, &stored, arrivals->files[0].path, self->output,
                           &self->steady, self->report);
    if (status == VXC_ERROR_INPUT && may_mend) {
        vxc_format(self->obstacle, sizeof self->obstacle, "%s", vxc_report_error(self->report));
        vxc_report_begin(self->report);
        return VXC_OK;
    }
    VXC_TRY(status);
    for (size_t i = 0; i < arrivals->count; i++) /* which may have been waiting for this */
        arrivals->files[i].retry = 0;
    return VXC_OK;
}

static vxc_status check_alike(const vxc_watcher *self, const vxc_arrival *file,
                              const vxc_loaded *loaded) {
    const vxc_source *usual = &self->live->stored, *image = loaded->image;
    if (loaded->images > 1)
        return vxc_refuse(self->report,
                          "%s holds %d images, but `watch` needs a file for each view", file->path,
                          loaded->images);
    if (image->rows == usual->rows && image->columns == usual->columns &&
        loaded->stored == usual->stored)
        return VXC_OK;
    return vxc_refuse(self->report,
                      "%s has %d x %d pixels of %s, but an earlier view has %d x %d of %s; replace "
                      "it, or give a pattern that leaves it out",
                      file->path, image->columns, image->rows, vxc_type_name(loaded->stored),
                      usual->columns, usual->rows, vxc_type_name(usual->stored));
}

/* Files that are read at once. */
typedef struct {
    vxc_watcher *watcher;
    int count;
    vxc_arrival *files[MOST_AT_ONCE];
    vxc_loaded loaded[MOST_AT_ONCE];
} handful;

static vxc_status load(void *context, int64_t index, int worker) {
    handful *job = context;
    vxc_arrival_load(&job->loaded[index], job->files[index], &job->watcher->raw, NULL);
    return VXC_OK;
}

/* Some writers change a file but not its times, so one that is not whole is tried again anyway. */
static void note_try(const vxc_watcher *self, vxc_arrival *file) {
    double now = vxc_now();
    file->tried = file->stamp;
    file->retry = now + fmin(fmax(now - file->changed, LEAST_RETRY), quiet_time(self) / 4);
}

/* A slab that had no room when the file was taken has some now. */
static bool is_wanted_again(const vxc_watcher *self, const vxc_arrival *file) {
    return file->taken && vxc_live_demand(self->live, file->view).ready;
}

static vxc_status add_whole(vxc_watcher *self, const handful *job) {
    int views[MOST_AT_ONCE], count = 0;
    vxc_source *images[MOST_AT_ONCE];
    for (int i = 0; i < job->count; i++) {
        vxc_arrival *file = job->files[i];
        const vxc_loaded *loaded = &job->loaded[i];
        note_try(self, file);
        bool known = file->accepted == file->stamp; /* to be whole */
        file->accepted = loaded->image ? file->accepted : 0;
        if (!loaded->image || (!known && looks_unfilled(self, file, loaded)))
            continue;
        if (file->taken && file->hash != loaded->hash) {
            vxc_watcher_restart(self);
            return VXC_OK;
        }
        if (!self->live)
            VXC_TRY(open_live(self, loaded));
        if (!self->live)
            return VXC_OK;
        VXC_TRY(check_alike(self, file, loaded));
        file->accepted = file->stamp;
        views[count] = file->view;
        images[count] = loaded->image;
        count += !file->taken || is_wanted_again(self, file);
        if (file->taken)
            continue;
        VXC_TRY(vxc_inputs_add(&self->live->inputs, file->path, self->report));
        file->taken = true;
        file->hash = loaded->hash;
        bool was_unfilled = self->taken && loaded->blank + BLANK_BYTES <= self->least_blank;
        self->least_blank =
            self->taken++ ? VXC_MIN(self->least_blank, loaded->blank) : loaded->blank;
        /* Those before it ended in more zeros than a border's, so they are judged again. */
        for (size_t k = 0; was_unfilled && k < self->arrivals.count; k++)
            if (&self->arrivals.files[k] != file)
                self->arrivals.files[k].tried = self->arrivals.files[k].accepted = 0;
    }
    if (!count)
        return VXC_OK;
    VXC_TRY(vxc_live_add(self->live, views, images, count, &self->steady, self->report));
    int finished = self->live->finished;
    VXC_TRY(vxc_live_flush(self->live, &self->steady, self->report));
    return self->live->finished == finished
               ? VXC_OK
               : vxc_tick(self->run, "write", self->live->finished,
                          self->live->job.grid->size[VXC_Z], self->report);
}

static bool is_due(const vxc_watcher *self, const vxc_arrival *file, double now) {
    if (file->stamp == file->accepted)
        return is_wanted_again(self, file);
    return file->stamp != file->tried || now >= file->retry;
}

static bool has_untried(const vxc_watcher *self) {
    bool any = false;
    for (size_t i = 0; !any && i < self->arrivals.count; i++)
        any = is_due(self, &self->arrivals.files[i], -INFINITY);
    return any;
}

vxc_status vxc_watcher_take(vxc_watcher *self, double until, bool *more) {
    const vxc_arrivals *arrivals = &self->arrivals;
    int restarts = self->restarts;
    bool retries = !has_untried(self); /* which must not hold up files that have changed */
    size_t next = 0;
    do {
        vxc_pool *pool = self->live && self->live->slabs
                             ? vxc_live_slabs_threads(self->live->slabs)->readers
                             : NULL;
        int most = pool ? VXC_MIN(vxc_pool_size(pool), MOST_AT_ONCE) : 1;
        handful job = {self};
        double now = retries ? vxc_now() : -INFINITY;
        for (; next < arrivals->count && job.count < most; next++)
            if (is_due(self, &arrivals->files[next], now))
                job.files[job.count++] = &arrivals->files[next];
        if (!job.count)
            break;
        int finished = self->live ? self->live->finished : 0;
        vxc_status status = pool ? vxc_pool_run(pool, job.count, load, &job) : load(&job, 0, 0);
        if (status == VXC_OK)
            status = add_whole(self, &job);
        for (int i = 0; i < job.count; i++)
            vxc_loaded_free(&job.loaded[i]);
        VXC_TRY(status);
        if (self->live && self->live->finished != finished)
            next = 0; /* the room that a slab leaves goes to the earliest */
        VXC_TRY(vxc_tick(self->run, "reconstruct", self->taken, arrivals->expected, self->report));
    } while (self->restarts == restarts && vxc_now() < until);
    *more = has_untried(self);
    return VXC_OK;
}

/* Says why the first file that is there could not be taken. */
static const char *explain(vxc_watcher *self) {
    for (size_t i = 0; !*self->obstacle && i < self->arrivals.count; i++) {
        const vxc_arrival *file = &self->arrivals.files[i];
        if (file->accepted == file->stamp)
            continue;
        vxc_loaded loaded;
        vxc_report_begin(self->trial);
        if (vxc_arrival_load(&loaded, file, &self->raw, self->trial) == VXC_OK)
            vxc_report_set_error(self->trial, "%s ends in zeros, as a half-written file does",
                                 file->path);
        vxc_loaded_free(&loaded);
        return vxc_report_error(self->trial);
    }
    return self->obstacle;
}

vxc_status vxc_watcher_give_up(vxc_watcher *self) {
    const vxc_arrivals *arrivals = &self->arrivals;
    bool *there = calloc((size_t)arrivals->expected, sizeof *there);
    if (!there)
        return vxc_no_memory(self->report);
    int missing = arrivals->expected, first = 0;
    for (const vxc_arrival *file = arrivals->files; file < arrivals->files + arrivals->count;
         file++)
        missing -= there[file->view] = file->taken && file->accepted == file->stamp;
    while (first + 1 < arrivals->expected && there[first])
        first++;
    char list[VXC_MESSAGE_SIZE / 2], names[2][VXC_PATH_SIZE], files[VXC_MESSAGE_SIZE / 4] = "";
    vxc_format_missing(list, sizeof list, there, arrivals->expected);
    free(there);
    if (arrivals->count)
        vxc_format(files, sizeof files, ". If view 0 is %s, the first of those is %s",
                   vxc_arrivals_name(names[0], arrivals, 0),
                   vxc_arrivals_name(names[1], arrivals, first));
    vxc_report_number(self->report, "missing-views", missing, "counted");
    const char *why = explain(self);
    return vxc_fail(self->report, VXC_ERROR_DATA,
                    "no image has changed in %s for the quiet-time of %g s, and %d of %d views are "
                    "missing: %s%s%s%s",
                    self->found->options->at[OPT_PROJECTIONS].path, quiet_time(self), missing,
                    arrivals->expected, list, files, *why ? ". " : "", why);
}
