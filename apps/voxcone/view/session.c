/* Taking requests in turn, and keeping the looks that they are about. */
#include "view/session.h"

#include <string.h>

#include "arguments.h"
#include "commands.h"
#include "json.h"

static bool is_among(const char *word, const char *const *words) {
    while (word && *words && strcmp(*words, word) != 0)
        words++;
    return word && *words;
}

bool view_may_set(const vxc_option *row) {
    static const char *const files[] = {"PATH", "FILE", "FOLDER", NULL};
    static const char *const groups[] = {"Raw files", "Stacked scans", "Large scans",
                                         "Live",      "General",       NULL};
    return command_takes(&view_command, row) && !is_among(row->argument, files) &&
           !is_among(row->group, groups);
}

bool view_is_seen(const vxc_option *row) {
    static const char *const crops[] = {"roi", "slices", NULL};
    return strcmp(row->group, "Output") != 0 && !is_among(row->name, crops);
}

static bool is_fixed(const vxc_option *row) {
    return !view_may_set(row);
}

void view_tell(view_session *self, view_progress *progress, const char *stage, int64_t done,
               int64_t total) {
    pthread_mutex_lock(&self->telling);
    snprintf(progress->stage, sizeof progress->stage, "%s", stage);
    progress->fraction = done < total ? (double)done / (double)total : 1;
    pthread_mutex_unlock(&self->telling);
}

static bool is_dropped(const view_task *task) {
    return task->session->stopping || (task->client && view_has_left(task->client));
}

static int on_progress(void *user, const char *stage, int64_t done, int64_t total) {
    const view_task *task = user;
    view_tell(task->session, &task->session->progress, stage, done, total);
    return is_dropped(task);
}

view_answer view_failure(const view_task *task, vxc_status status) {
    return view_error(HTTP_FAILED, "%s",
                      status == VXC_CANCELLED ? "voxcone has stopped"
                                              : vxc_report_error(task->report));
}

/* Long lists, such as each view's shifts, are left out, but for the views' numbers. */
static json_t *state_of(const vxc_report *report) {
    enum { MOST_NUMBERS = 8 };
    json_t *values = json_object();
    const vxc_value *value;
    for (size_t i = 0; (value = vxc_report_value(report, i)); i++) {
        if (value->count > MOST_NUMBERS && strcmp(value->name, "view-numbers") != 0)
            continue;
        json_t *numbers = json_array();
        for (int k = 0; k < value->count; k++)
            json_array_append_new(numbers, to_json_number(value->numbers[k]));
        json_object_set_new(values, value->name,
                            json_pack("{s:o, s:o, s:o}", "text", to_json_text(value->text),
                                      "origin", to_json_text(value->origin), "numbers", numbers));
    }
    return json_pack("{s:o, s:o}", "values", values, "warnings", warnings_json(report));
}

static bool are_allowed(view_answer *failure, json_t *settings) {
    const char *name;
    json_t *value;
    const vxc_option *row;
    json_object_foreach(settings, name, value) {
        if (vxc_option_find(&row, name, NULL) == VXC_OK && view_may_set(row) &&
            json_is_string(value))
            continue;
        *failure =
            view_error(HTTP_BAD_REQUEST,
                       "the page cannot set `%s`; give it to `voxcone view` as a flag", name);
        return false;
    }
    return true;
}

/* The seen settings that `one` has, and `other` lacks or has otherwise. */
static size_t count_changes(json_t *one, json_t *other) {
    size_t count = 0;
    const char *name;
    json_t *value;
    const vxc_option *row;
    json_object_foreach(one, name, value) {
        count += vxc_option_find(&row, name, NULL) == VXC_OK && view_is_seen(row) &&
                 !json_equal(value, json_object_get(other, name));
    }
    return count;
}

/* The explorer that has most to pass on. While two sides are compared, that is not the latest. */
static const vxc_explorer *nearest(const view_look *looks, json_t *settings) {
    const vxc_explorer *found = NULL;
    size_t fewest = SIZE_MAX;
    for (int i = 0; i < VIEW_LOOKS && looks[i].explorer; i++) {
        size_t changes =
            count_changes(settings, looks[i].settings) + count_changes(looks[i].settings, settings);
        if (changes < fewest) {
            fewest = changes;
            found = looks[i].explorer;
        }
    }
    return found;
}

static vxc_status explore(vxc_explorer **explorer, vxc_options *options, json_t *settings,
                          view_task *task) {
    const view_session *self = task->session;
    cli_job flags = {
        .flags = self->job->flags, .flag_count = self->job->flag_count, .report = task->report};
    TRY(apply_flags(&flags, options, is_fixed));
    const char *name;
    json_t *value;
    json_object_foreach(settings, name, value) {
        TRY(vxc_options_set(options, name, json_string_value(value), task->report));
    }
    if (self->kind == VIEW_SCAN)
        return vxc_explorer_open(explorer, self->job->inputs, self->job->input_count, options,
                                 nearest(self->looks, settings), &task->run, task->report);
    const char *path = self->kind == VIEW_LIVE ? job_flag(self->job, "output") : self->job->input;
    return vxc_explorer_open_volume(explorer, path, options, task->report);
}

static void free_look(view_look *look) {
    json_decref(look->settings);
    json_decref(look->state);
    vxc_explorer_destroy(look->explorer);
}

static bool make_look(view_look *look, view_answer *failure, json_t *settings, view_task *task) {
    if (!are_allowed(failure, settings))
        return false;
    vxc_options *options = vxc_options_create();
    vxc_status status =
        options ? explore(&look->explorer, options, settings, task) : VXC_ERROR_MEMORY;
    vxc_options_destroy(options);
    if (status != VXC_OK) {
        *failure = view_failure(task, status);
        return false;
    }
    look->settings = json_deep_copy(settings);
    look->state = state_of(task->report);
    return true;
}

/* The oldest look goes; but dragging a crop makes many, which must not push out those on the
 * screen. */
static int place_to_reuse(const view_look *looks) {
    for (int i = VIEW_LOOKS - 1; i >= 0; i--)
        if (!looks[i].drawn)
            return i;
    return VIEW_LOOKS - 1;
}

view_look *view_look_for(view_answer *failure, view_task *task) {
    view_look *looks = task->session->looks, found = {0};
    json_t *settings = json_object_get(task->request, "settings");
    if (!json_is_object(settings)) {
        *failure = view_error(HTTP_BAD_REQUEST, "the request has no settings");
        return NULL;
    }
    int place = 0;
    while (place < VIEW_LOOKS - 1 && !json_equal(looks[place].settings, settings))
        place++;
    if (json_equal(looks[place].settings, settings)) {
        found = looks[place];
    } else {
        if (!make_look(&found, failure, settings, task))
            return NULL;
        place = place_to_reuse(looks);
        free_look(&looks[place]);
    }
    memmove(looks + 1, looks, (size_t)place * sizeof *looks);
    *looks = found;
    return looks;
}

void view_looks_free(view_session *self) {
    for (int i = 0; i < VIEW_LOOKS; i++)
        free_look(&self->looks[i]);
}

typedef enum { AT_ONCE, IN_TURN, WHILE_WANTED } urgency;

static view_answer work(view_answer (*answer)(view_task *), urgency how, view_task *task) {
    view_session *self = task->session;
    if (how == AT_ONCE)
        return answer(task);
    pthread_mutex_lock(&self->working);
    view_answer result = is_dropped(task) ? view_failure(task, VXC_CANCELLED) : answer(task);
    view_tell(self, &self->progress, "", 0, 1);
    pthread_mutex_unlock(&self->working);
    return result;
}

view_answer view_handle(void *session, view_client *client, const char *name,
                        const json_t *request) {
    static const struct {
        const char *name;
        view_answer (*answer)(view_task *task);
        urgency how;
    } requests[] = {{"about", view_about, AT_ONCE},
                    {"status", view_status, AT_ONCE},
                    {"cancel", view_cancel, AT_ONCE},
                    {"live", view_live_picture, AT_ONCE},
                    {"save", view_save, IN_TURN},
                    {"start", view_start, IN_TURN},
                    {"state", view_state, WHILE_WANTED},
                    {"locate", view_locate, WHILE_WANTED},
                    {"section", view_section, WHILE_WANTED},
                    {"image", view_image, WHILE_WANTED}};
    for (size_t i = 0; i < COUNT(requests); i++) {
        if (strcmp(requests[i].name, name) != 0)
            continue;
        view_task task = {session,
                          request,
                          requests[i].how == WHILE_WANTED ? client : NULL,
                          {sizeof(vxc_run), on_progress, &task},
                          vxc_report_create()};
        view_answer answer = task.report ? work(requests[i].answer, requests[i].how, &task)
                                         : view_error(HTTP_FAILED, "out of memory");
        vxc_report_destroy(task.report);
        return answer;
    }
    return view_error(HTTP_NOT_FOUND, "there is no such request");
}
