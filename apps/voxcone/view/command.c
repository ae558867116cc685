#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "commands.h"
#include "console.h"
#include "progress.h"
#include "view/session.h"

static vxc_status read_port(cli_job *job, int *port) {
    const char *text = job_flag(job, "port");
    char *end = "";
    long number = text ? strtol(text, &end, 10) : 0;
    if (*end || end == text || number < 0 || number > UINT16_MAX)
        return job_fail(job, VXC_ERROR_INPUT,
                        "port must be a whole number from 0 to 65535, not '%s'", text);
    *port = (int)number;
    return VXC_OK;
}

/* Images that are no scan may be a volume. If they are neither, the scan's error is the one to
 * show, unless only a volume has such a name. */
static vxc_status find_kind(view_session *self) {
    cli_job *job = self->job;
    vxc_scan *scan = NULL;
    vxc_status status =
        vxc_scan_open_stack(&scan, job->inputs, job->input_count, job->options, job->report);
    vxc_scan_destroy(scan);
    if (status == VXC_OK || status == VXC_ERROR_WARNING) {
        self->kind = job_number(job, "watch") > 0 ? VIEW_LIVE : VIEW_SCAN;
        if (self->kind == VIEW_LIVE && !job_flag(job, "output"))
            return job_fail(job, VXC_ERROR_INPUT, "a live run needs its output; give -o OUTPUT");
        return VXC_OK;
    }
    char ini[PATH_MAX];
    snprintf(ini, sizeof ini, "%s/scan.ini", job->input);
    if (job->input_count > 1 || access(ini, F_OK) == 0)
        return status;
    vxc_explorer *volume = NULL;
    vxc_report *report = vxc_report_create();
    vxc_status opened = vxc_explorer_open_volume(&volume, job->input, job->options, report);
    bool is_volume = vxc_report_find(report, "volume-format");
    if (opened == VXC_OK) {
        const vxc_value *unit = vxc_report_find(report, "length-unit");
        if (!is_volume && (!unit || strcmp(unit->text, "mm") != 0))
            snprintf(self->no_scan, sizeof self->no_scan, "%s", vxc_report_error(job->report));
        self->kind = VIEW_VOLUME;
        status = job_restart_report(job);
    } else if (is_volume) {
        status = job_fail(job, opened, "%s", vxc_report_error(report));
    }
    vxc_explorer_destroy(volume);
    vxc_report_destroy(report);
    return status;
}

/* Without a display, xdg-open would start a browser in the terminal. */
static void open_browser(char *address) {
    if (!getenv("DISPLAY") && !getenv("WAYLAND_DISPLAY"))
        return;
    posix_spawn_file_actions_t quiet;
    posix_spawn_file_actions_init(&quiet);
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        posix_spawn_file_actions_addopen(&quiet, stream, "/dev/null", O_RDWR, 0);
    /* In a session of its own, the browser outlasts Ctrl-C. */
    posix_spawnattr_t apart;
    posix_spawnattr_init(&apart);
    posix_spawnattr_setflags(&apart, POSIX_SPAWN_SETSID);
    if (posix_spawnp(&(pid_t){0}, "xdg-open", &quiet, &apart, (char *[]){"xdg-open", address, NULL},
                     environ) != 0)
        console_line(stderr, "No browser could be started");
    posix_spawnattr_destroy(&apart);
    posix_spawn_file_actions_destroy(&quiet);
}

static vxc_status serve(view_session *self, view_server *server) {
    cli_job *job = self->job;
    if (self->kind == VIEW_LIVE)
        TRY(view_watch(self));
    puts(server->address);
    fflush(stdout);
    result_text(job, "address", server->address);
    if (*self->no_scan)
        console_line(stderr, "This is shown as a volume. If it is a scan: %s", self->no_scan);
    console_line(stderr, "Open that address in a browser. Ctrl-C ends this.");
    if (!job_flag(job, "no-open"))
        open_browser(server->address);
    while (!progress_interrupted())
        usleep(50000);
    return VXC_OK;
}

static vxc_status run(cli_job *job) {
    view_session self = {job, .working = PTHREAD_MUTEX_INITIALIZER,
                         .telling = PTHREAD_MUTEX_INITIALIZER};
    view_server server = {view_handle, &self};
    int port = 0;
    TRY(read_port(job, &port));
    TRY(find_kind(&self));
    TRY(view_server_start(&server, port, job));
    vxc_status status = serve(&self, &server);
    self.stopping = true;
    view_server_stop(&server);
    view_run_end(&self.run);
    view_looks_free(&self);
    /* A live run is what the command was for, so it ends as that did. */
    if (status == VXC_OK && self.kind == VIEW_LIVE && self.run.result != VXC_OK)
        status = job_fail(job, self.run.result, "%s",
                          json_string_value(json_object_get(self.run.outcome, "error")));
    json_decref(self.run.outcome);
    return status;
}

const cli_command view_command = {
    .name = "view",
    .operands = "INPUT...",
    .summary = "Look at a scan or a volume in the browser, and try options on its sections",
    .details = "Serves a page on 127.0.0.1 until Ctrl-C. The first line of the output is its "
               "address, which holds a secret. INPUT is a scan or a stack of them, as for "
               "reconstruct, or a finished volume. The page saves settings and volumes into the "
               "folder that this is started in. With --watch and -o it makes a live run, and "
               "follows it.",
    .examples = "  voxcone view scan.ini\n"
                "  voxcone view volume.tif\n"
                "  voxcone view scan.ini --port 8411 --no-open    # then: ssh -L "
                "8411:127.0.0.1:8411 HOST\n",
    .takes_input = true,
    .takes_stack = true,
    .flags = (const vxc_option[]){{"port", "N", "any that is free", "The port to listen on"},
                                  {"no-open", NULL, NULL, "Do not start a browser"},
                                  {"output", "OUTPUT", NULL,
                                   "The volume of a live run, or the name that the page offers"},
                                  {NULL}},
    .uses = VXC_FOR_RECONSTRUCT,
    .refuses = (const char *const[]){"report", "dot", "resume", "checkpoint", "part", "force",
                                     "strict", "allow", NULL},
    .run = run,
};
