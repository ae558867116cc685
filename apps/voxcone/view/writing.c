/* The requests that write: an INI file, or the whole volume. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "console.h"
#include "json.h"
#include "view/session.h"

static bool may_write(view_answer *failure, const char *name, const json_t *request) {
    struct stat found;
    if (lstat(name, &found) != 0)
        return true;
    if (S_ISLNK(found.st_mode))
        *failure = view_error(HTTP_FAILED, "%s is a link; choose another name", name);
    else if (!json_is_true(json_object_get(request, "replace")))
        *failure = view_error(HTTP_EXISTS, "%s exists", name);
    else
        return true;
    return false;
}

/* Gives the request's `name`, if that is of a new file in this folder, or of one to be replaced. */
static const char *name_of(view_answer *failure, const json_t *request) {
    const char *name = json_string_value(json_object_get(request, "name"));
    size_t length = name ? strcspn(name, "/") : 0;
    if (!length || length >= VIEW_NAME_SIZE - 1 || *name == '.' ||
        (name[length] && name[length + 1])) {
        *failure = view_error(HTTP_FAILED,
                              "`%s` is not a plain name; the page writes only into the folder that "
                              "voxcone was started in",
                              name ? name : "");
        return NULL;
    }
    char bare[VIEW_NAME_SIZE], voxels[PATH_MAX];
    snprintf(bare, sizeof bare, "%.*s", (int)length, name);
    bool allowed = may_write(failure, bare, request) &&
                   (!voxels_beside(voxels, bare) || may_write(failure, voxels, request));
    return allowed ? name : NULL;
}

/* The options that give the page's volume; the caller destroys them. */
static vxc_options *options_of(view_answer *failure, view_task *task) {
    const view_look *look = view_look_for(failure, task);
    if (!look)
        return NULL;
    vxc_options *options = vxc_options_create();
    vxc_status status =
        options ? vxc_explorer_options(look->explorer, options, task->report) : VXC_ERROR_MEMORY;
    if (status == VXC_OK && json_is_true(json_object_get(task->request, "replace")))
        status = vxc_options_set(options, "force", "yes", task->report);
    if (status == VXC_OK)
        return options;
    *failure = view_failure(task, status);
    vxc_options_destroy(options);
    return NULL;
}

view_answer view_save(view_task *task) {
    view_answer failure;
    const char *name = name_of(&failure, task->request);
    vxc_options *options = name ? options_of(&failure, task) : NULL;
    if (!options)
        return failure;
    const char *ending = strrchr(name, '.');
    if (!ending || strcmp(ending, ".ini") != 0) {
        vxc_options_destroy(options);
        return view_error(HTTP_FAILED, "`%s` is for settings; end its name with .ini", name);
    }
    vxc_scan *scan = NULL;
    const cli_job *job = task->session->job;
    vxc_status status =
        vxc_scan_open_stack(&scan, job->inputs, job->input_count, options, task->report);
    if (status == VXC_OK)
        status = vxc_scan_write_ini(scan, name, task->report);
    vxc_scan_destroy(scan);
    vxc_options_destroy(options);
    return status == VXC_OK ? (view_answer){HTTP_OK, json_object()} : view_failure(task, status);
}

static int on_progress(void *user, const char *stage, int64_t done, int64_t total) {
    view_session *self = user;
    view_tell(self, &self->run.progress, stage, done, total);
    return self->stopping || self->run.cancelled;
}

static vxc_status write_volume(view_session *self, const vxc_run *run, vxc_report *report) {
    vxc_scan *scan = NULL;
    vxc_plan *plan = NULL;
    TRY(vxc_options_set(self->run.options, "checkpoint", "none", report)); /* it never resumes */
    vxc_status status = vxc_scan_open_stack(&scan, self->job->inputs, self->job->input_count,
                                            self->run.options, report);
    if (status == VXC_OK)
        status = vxc_scan_check_output(scan, self->run.output, report);
    if (status == VXC_OK)
        status = vxc_plan_create(&plan, scan, run, report);
    if (status == VXC_OK)
        status = vxc_plan_write(plan, self->run.output, run, report);
    vxc_plan_destroy(plan);
    vxc_scan_destroy(scan);
    return status;
}

static void *run_to_end(void *session) {
    view_session *self = session;
    const cli_job *job = self->job;
    const vxc_run run = {sizeof run, on_progress, self};
    vxc_report *report = vxc_report_create();
    vxc_status status = self->kind == VIEW_LIVE ? vxc_watch(job->input, job_flag(job, "output"),
                                                            job->options, &run, report)
                                                : write_volume(self, &run, report);
    if (status == VXC_OK) /* for whoever has closed the page */
        console_line(stderr, "Wrote %s", self->run.output);
    else if (status != VXC_CANCELLED)
        console_line(stderr, "%s was not written: %s", self->run.output, vxc_report_error(report));
    pthread_mutex_lock(&self->telling);
    self->run.result = status;
    self->run.status = status == VXC_OK ? "done" : status == VXC_CANCELLED ? "cancelled" : "failed";
    self->run.outcome = json_pack("{s:o, s:o}", "error", to_json_text(vxc_report_error(report)),
                                  "warnings", warnings_json(report));
    pthread_mutex_unlock(&self->telling);
    vxc_report_destroy(report);
    return NULL;
}

void view_run_end(view_run *run) {
    if (run->joinable)
        pthread_join(run->thread, NULL);
    run->joinable = false;
    vxc_options_destroy(run->options);
    run->options = NULL;
}

/* Takes over the options. */
static bool start(view_session *self, const char *output, vxc_options *options) {
    view_run *run = &self->run;
    view_run_end(run);
    pthread_mutex_lock(&self->telling);
    json_decref(run->outcome);
    run->outcome = NULL;
    run->options = options;
    run->cancelled = false;
    run->progress = (view_progress){0};
    snprintf(run->output, sizeof run->output, "%s", output);
    run->joinable = pthread_create(&run->thread, NULL, run_to_end, self) == 0;
    run->status = run->joinable ? "running" : NULL;
    pthread_mutex_unlock(&self->telling);
    return run->joinable;
}

vxc_status view_watch(view_session *self) {
    cli_job *job = self->job;
    const char *output = job_flag(job, "output"), *picture = job_flag(job, "watch-preview");
    int length = (int)strlen(output);
    while (length > 1 && output[length - 1] == '/')
        length--;
    if (picture)
        snprintf(self->picture, sizeof self->picture, "%s", picture);
    else
        snprintf(self->picture, sizeof self->picture, "%.*s.preview.png", length, output);
    vxc_options_suit_output(job->options, output);
    TRY(vxc_options_set(job->options, "watch-preview", self->picture, job->report));
    return start(self, output, NULL) ? VXC_OK : job_no_memory(job);
}

view_answer view_start(view_task *task) {
    view_session *self = task->session;
    pthread_mutex_lock(&self->telling);
    bool running = self->run.status && !self->run.outcome;
    pthread_mutex_unlock(&self->telling);
    if (running)
        return view_error(HTTP_FAILED, "a run is under way; wait for it, or cancel it");
    view_answer failure;
    const char *name = name_of(&failure, task->request);
    vxc_options *options = name ? options_of(&failure, task) : NULL;
    if (!options)
        return failure;
    vxc_options_suit_output(options, name);
    return start(self, name, options)
               ? (view_answer){HTTP_OK, json_object()}
               : view_error(HTTP_FAILED, "the system refuses another thread");
}

view_answer view_cancel(view_task *task) {
    task->session->run.cancelled = true;
    return (view_answer){HTTP_OK, json_object()};
}

view_answer view_status(view_task *task) {
    view_session *self = task->session;
    const view_run *run = &self->run;
    pthread_mutex_lock(&self->telling);
    json_t *status =
        json_pack("{s:s, s:f, s:{s:s?, s:o, s:s, s:f, s:o?}}", "stage", self->progress.stage,
                  "fraction", self->progress.fraction, "run", "status", run->status, "output",
                  to_json_text(run->output), "stage", run->progress.stage, "fraction",
                  run->progress.fraction, "outcome", json_deep_copy(run->outcome));
    pthread_mutex_unlock(&self->telling);
    return (view_answer){HTTP_OK, status};
}

/* The picture that a live run keeps drawing. It is replaced whole, never changed. */
view_answer view_live_picture(view_task *task) {
    FILE *file = fopen(task->session->picture, "rbe");
    struct stat found;
    view_answer answer = {HTTP_OK, .type = "image/png"};
    if (file && fstat(fileno(file), &found) == 0 && (answer.bytes = malloc((size_t)found.st_size)))
        answer.length = fread(answer.bytes, 1, (size_t)found.st_size, file);
    if (file)
        fclose(file);
    return answer.bytes ? answer : view_error(HTTP_NOT_FOUND, "there is no picture yet");
}
