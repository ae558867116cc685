/* What the page is looking at, and the run that it has started. */
#ifndef VIEW_SESSION_H
#define VIEW_SESSION_H

#include <pthread.h>
#include <stdatomic.h>

#include "view/server.h"

enum { VIEW_LOOKS = 4, VIEW_NAME_SIZE = 256 };

/* The input under one set of the page's settings. */
typedef struct {
    json_t *settings;
    vxc_explorer *explorer;
    json_t *state; /* its values and warnings */
    bool drawn;    /* it has given a picture, so it may hold a solved volume */
} view_look;

typedef struct {
    char stage[32];
    double fraction;
} view_progress;

/* A whole reconstruction, on a thread of its own. */
typedef struct {
    pthread_t thread;
    bool joinable;
    vxc_options *options;
    char output[VIEW_NAME_SIZE];
    atomic_bool cancelled;

    /* These are under `telling`. */
    const char *status; /* NULL, "running", "done", "cancelled" or "failed" */
    vxc_status result;
    view_progress progress;
    json_t *outcome; /* its error and its warnings */
} view_run;

typedef enum { VIEW_SCAN, VIEW_VOLUME, VIEW_LIVE } view_kind;

typedef struct {
    cli_job *job;
    view_kind kind;
    char no_scan[1024]; /* why a stack of images is taken for a volume */
    char picture[4096]; /* the file that a live run draws; else "" */
    atomic_bool stopping;

    /* One request is worked on at a time. */
    pthread_mutex_t working;
    view_look looks[VIEW_LOOKS]; /* the latest first */
    view_run run;

    pthread_mutex_t telling;
    view_progress progress; /* of that request */
} view_session;

/* A request that is being worked on. */
typedef struct {
    view_session *session;
    const json_t *request;
    view_client *client; /* whose leaving ends the work; or NULL */
    vxc_run run;
    vxc_report *report;
} view_task;

/* Whether the page may set an option. None of those names a file. */
bool view_may_set(const vxc_option *row);

/* Whether an option can change a picture. Crops and the options of the output cannot. */
bool view_is_seen(const vxc_option *row);

/* Finds or makes the look for the request's `settings`. Without one, `failure` says why. */
view_look *view_look_for(view_answer *failure, view_task *task);
void view_looks_free(view_session *session);

/* The answer for a call that has failed. */
view_answer view_failure(const view_task *task, vxc_status status);
void view_tell(view_session *session, view_progress *progress, const char *stage, int64_t done,
               int64_t total);

/* The requests of view/looking.c. */
view_answer view_about(view_task *task), view_state(view_task *task), view_locate(view_task *task),
    view_section(view_task *task), view_image(view_task *task);

/* Those of view/writing.c. */
view_answer view_save(view_task *task), view_start(view_task *task), view_cancel(view_task *task),
    view_status(view_task *task), view_live_picture(view_task *task);

/* Starts the live run of the command line. */
vxc_status view_watch(view_session *session);
void view_run_end(view_run *run);

/* A view_handler, for a session. */
view_answer view_handle(void *session, view_client *client, const char *name,
                        const json_t *request);

#endif
