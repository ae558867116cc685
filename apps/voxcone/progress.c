#include "progress.h"

#include <signal.h>
#include <stdatomic.h>
#include <string.h>

#include "console.h"
#include "text.h"

enum { BAR_CELLS = 30, MAX_STAGES = 16, SAME_SIGNAL_MS = 100 };

typedef struct {
    char name[32];
    double started, shown; /* by now() */
    int tenth;             /* the last that had a plain line */
} stage_state;

/* Stages may take turns, so each keeps its own clock. */
static stage_state stages[MAX_STAGES];
static int stage_count;

static atomic_llong first_signal_ms;

static void on_signal(int number) {
    long long time = (long long)(now() * 1000) + 1, first = 0;
    if (atomic_compare_exchange_strong(&first_signal_ms, &first, time))
        return;
    /* timeout(1) and closing terminals signal both a process and its group: that is one request. */
    if (time - first > SAME_SIGNAL_MS) {
        signal(number, SIG_DFL);
        raise(number);
    }
}

bool progress_interrupted(void) {
    return atomic_load(&first_signal_ms) != 0;
}

static stage_state *find_stage(const char *name, double time) {
    for (int i = 0; i < stage_count; i++)
        if (strncmp(stages[i].name, name, sizeof stages[i].name - 1) == 0)
            return &stages[i];
    stage_state *stage = &stages[stage_count < MAX_STAGES ? stage_count++ : MAX_STAGES - 1];
    *stage = (stage_state){.started = time, .tenth = -1};
    snprintf(stage->name, sizeof stage->name, "%s", name);
    return stage;
}

static short_text time_left(double elapsed, double fraction) {
    short_text result = {""};
    if (fraction <= 0 || fraction >= 1 || elapsed < 0.5)
        return result;
    double left = elapsed * (1 - fraction) / fraction;
    if (left < 59)
        snprintf(result.text, sizeof result.text, ", %d s left", (int)left + 1);
    else
        snprintf(result.text, sizeof result.text, ", %.20s left", format_duration(left).text);
    return result;
}

/* A method that stops by itself reports its latest change as it goes. */
static short_text convergence(const cli_job *job, const char *stage) {
    short_text result = {""};
    if (strcmp(stage, "iterate") == 0 && vxc_report_find(job->report, "change"))
        snprintf(result.text, sizeof result.text, ", change %.2g%% (goal %.2g%%)",
                 100 * job_number(job, "change"), 100 * job_number(job, "tolerance"));
    return result;
}

static void draw_bar(stage_state *stage, double time, double fraction, const char *note) {
    if (time - stage->shown < 0.1 && fraction < 1)
        return;
    char bar[BAR_CELLS + 1] = "", line[384];
    memset(bar, '-', BAR_CELLS);
    memset(bar, '#', (size_t)(fraction * BAR_CELLS));
    snprintf(line, sizeof line, "%s [%s] %3d%%%s%s", stage->name, bar, (int)(100 * fraction), note,
             time_left(time - stage->started, fraction).text);
    console_status(line);
    stage->shown = time;
}

/* A log gets a line when a stage starts, and then at most one for each tenth. */
static void print_line(stage_state *stage, double time, double fraction, const char *note) {
    int tenth = (int)(10 * fraction);
    bool due = stage->tenth < 0 ? fraction < 1 : time - stage->shown >= 2;
    if (tenth <= stage->tenth || !due)
        return;
    console_line(stderr, "%s: %d%%%s%s", stage->name, (int)(100 * fraction), note,
                 time_left(time - stage->started, fraction).text);
    stage->tenth = tenth;
    stage->shown = time;
}

static int show_progress(void *job, const char *name, int64_t done, int64_t total) {
    job_show_warnings(job);
    double time = now(), fraction = done < total ? (double)done / (double)total : 1;
    stage_state *stage = find_stage(name, time);
    if (console_width())
        draw_bar(stage, time, fraction, convergence(job, name).text);
    else
        print_line(stage, time, fraction, convergence(job, name).text);
    return progress_interrupted();
}

static int only_cancel(void *user, const char *name, int64_t done, int64_t total) {
    return progress_interrupted();
}

void progress_start(cli_job *job) {
    struct sigaction stop = {.sa_handler = on_signal, .sa_flags = SA_RESTART}, hangup;
    sigaction(SIGINT, &stop, NULL);
    sigaction(SIGTERM, &stop, NULL);
    sigaction(SIGHUP, NULL, &hangup);
    if (hangup.sa_handler != SIG_IGN) /* as nohup leaves it */
        sigaction(SIGHUP, &stop, NULL);

    /* A closed pipe or a limit on file size should fail a write, so that the clean-up runs. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);

    job->run = (vxc_run){sizeof(vxc_run), show_progress, job};
}

void progress_restart(void) {
    stage_count = 0;
}

vxc_run progress_silent(void) {
    return (vxc_run){sizeof(vxc_run), only_cancel};
}

vxc_status progress_check(cli_job *job) {
    return progress_interrupted() ? job_fail(job, VXC_CANCELLED, "cancelled") : VXC_OK;
}
