/* Polling a folder, since network file systems send no events. */
#include "job/live/watch.h"

#include <string.h>

#include "core/files.h"
#include "formats/listing.h"
#include "job/pictures/pictures.h"
#include "os/system.h"
#include "os/thread.h"

/* A chore is done again after its least pause, in seconds, or that many times what it took. */
typedef struct {
    double pause, ratio, due;
} chore;

#define TURN_SECONDS 0.5 /* of reading files, between two looks at the folder */
#define NAP_SECONDS 0.05 /* between two chances to cancel */

static void put_off(chore *self, double started) {
    double now = vxc_now();
    self->due = now + fmax(self->pause, self->ratio * (now - started));
}

/* Reads the options again, for flats, darks and a folder of views that have appeared since. */
static vxc_status find_options(vxc_watcher *self) {
    static const vxc_option_id kinds[] = {OPT_FLAT, OPT_FLAT_AFTER, OPT_DARK};
    vxc_request *request = NULL;
    if (vxc_watcher_ask(&request, self, self->trial) != VXC_OK) {
        vxc_format(self->obstacle, sizeof self->obstacle, "%s", vxc_report_error(self->trial));
        return self->found ? VXC_OK : vxc_refuse(self->report, "%s", self->obstacle);
    }
    vxc_request_destroy(self->found);
    self->found = request;
    self->raw = vxc_raw_layout_of(request->options);
    vxc_inputs_free(&self->references);
    for (int i = 0; i < VXC_COUNT(kinds); i++) {
        const char *path = request->options->at[kinds[i]].path;
        if (path && vxc_images_list(&self->references, path, &self->raw, NULL) == VXC_ERROR_MEMORY)
            return vxc_no_memory(self->report);
    }
    uint64_t digest = vxc_files_stamp(&self->references);
    if (digest != self->reference_digest) {
        vxc_watcher_restart(self);
        self->references_changed = vxc_now();
        self->compared = 0;
    }
    self->reference_digest = digest;
    return VXC_OK;
}

/* Beside a lone view, the picture could pass for the start of another series. */
static vxc_status drop_picture(vxc_watcher *self, vxc_inputs *listed) {
    const vxc_inputs picture = {.paths = (char *[]){self->picture}, .count = 1};
    for (size_t i = 0; i < listed->count; i++)
        if (strcmp(vxc_base_name(listed->paths[i]), vxc_base_name(self->picture)) == 0)
            return vxc_drop_taken(listed, &picture, self->report);
    return VXC_OK;
}

/* Whether a file of that name would join the views so far, or leave in doubt which they are. */
static vxc_status joins_views(bool *joins, const vxc_watcher *self, const char *path) {
    char listed[VXC_PATH_SIZE];
    vxc_inputs files = {0};
    vxc_status status = VXC_OK;
    for (size_t i = 0; status == VXC_OK && i < self->arrivals.count; i++)
        status = vxc_inputs_add(&files, self->arrivals.files[i].path, self->report);
    if (status == VXC_OK &&
        vxc_would_list(listed, self->found->options->at[OPT_PROJECTIONS].path, &files, path) &&
        (status = vxc_inputs_add(&files, listed, self->report)) == VXC_OK) {
        size_t count = 0;
        *joins = vxc_choose_growing_series(&files, &count, &(int){0}, NULL) == VXC_OK
                     ? count > self->arrivals.count
                     : self->arrivals.count > 1;
    }
    vxc_inputs_free(&files);
    return status;
}

/* The ordinary check will not do for the views, whose series still has gaps. */
static vxc_status keep_apart(const vxc_watcher *self, const char *path) {
    static const vxc_option_id ids[] = {OPT_PROJECTIONS, OPT_FLAT, OPT_FLAT_AFTER, OPT_DARK};
    const vxc_image_request request = {VXC_IMAGES_ALL, .raw = self->raw};
    vxc_named named = vxc_named_as(vxc_base_name(path));
    for (int i = 0; i < VXC_COUNT(ids); i++) {
        const char *images = self->found->options->at[ids[i]].path;
        bool taken = false;
        if (!images)
            continue;
        if (i || (vxc_is_folder(images) && (named == VXC_NAMED_FLAT || named == VXC_NAMED_DARK)))
            vxc_images_disturbed(&taken, images, &request, path, NULL); /* it may be yet to come */
        else
            VXC_TRY(joins_views(&taken, self, path));
        if (taken)
            return vxc_refuse(self->report,
                              "%s would be taken for an image of the scan, since %s is %s; choose "
                              "another name or folder",
                              path, vxc_name(ids[i]), images);
    }
    return VXC_OK;
}

/* Two views show the form of the series' names. */
static vxc_status check_outputs(vxc_watcher *self) {
    if (self->compared >= VXC_MIN(self->arrivals.count, 2))
        return VXC_OK;
    self->compared = self->arrivals.count;
    VXC_TRY(keep_apart(self, self->output));
    return keep_apart(self, self->picture);
}

/* A folder that cannot be listed may be yet to come, or out of reach for a while. */
static vxc_status find_views(vxc_watcher *self) {
    vxc_inputs listed = {0};
    bool spoiled = false;
    vxc_status status = VXC_OK;
    vxc_report_begin(self->trial);
    if (vxc_images_list(&listed, self->found->options->at[OPT_PROJECTIONS].path, &self->raw,
                        self->trial) == VXC_OK) {
        status = drop_picture(self, &listed);
        if (status == VXC_OK && self->references.count)
            status = vxc_drop_taken(&listed, &self->references, self->report);
        if (status == VXC_OK)
            status = vxc_arrivals_update(&self->arrivals, &listed, &spoiled, self->report);
        if (self->live || !self->arrivals.count)
            *self->obstacle = '\0';
    } else {
        vxc_format(self->obstacle, sizeof self->obstacle, "%s", vxc_report_error(self->trial));
    }
    vxc_inputs_free(&listed);
    if (spoiled)
        vxc_watcher_restart(self);
    return status;
}

static bool is_whole(const vxc_watcher *self) {
    bool whole = self->taken == self->arrivals.expected;
    for (size_t i = 0; whole && i < self->arrivals.count; i++)
        whole = self->arrivals.files[i].accepted == self->arrivals.files[i].stamp;
    const vxc_live *live = self->live;
    return whole && (!live->streams || live->finished == live->job.grid->size[VXC_Z]);
}

/* A picture that has its default name is replaced without `force`. */
static vxc_status name_picture(vxc_watcher *self) {
    const vxc_options *options = self->found->options;
    const char *named = options->at[OPT_WATCH_PREVIEW].path;
    char output[VXC_PATH_SIZE], *path = self->picture;
    VXC_TRY(vxc_output_path(output, self->output, self->report));
    vxc_format(path, VXC_PATH_SIZE, named ? "%s" : "%s.preview.png", named ? named : output);
    const vxc_output picture = {path, !named || vxc_integer(options, OPT_FORCE),
                                &self->found->inputs};
    vxc_report_text(self->report, vxc_name(OPT_WATCH_PREVIEW), path, named ? "given" : "default");
    return vxc_sheet_write(&picture, NULL, self->report);
}

/* The scan matters more than its picture. */
static vxc_status draw(vxc_watcher *self) {
    double start = vxc_now();
    vxc_report_begin(self->trial);
    vxc_status status = vxc_live_draw(self->live, self->picture, NULL, self->trial);
    vxc_report_time(self->report, "preview", vxc_now() - start);
    if (status == VXC_ERROR_DEVICE)
        return vxc_fail(self->report, status, "%s", vxc_report_error(self->trial));
    if (status != VXC_OK)
        vxc_warn(self->report, "preview-failed", "%s", vxc_report_error(self->trial));
    return VXC_OK;
}

static int show_taken(void *user, const char *stage, int64_t done, int64_t total) {
    const vxc_watcher *self = user;
    if (strcmp(stage, "reconstruct") != 0 && strcmp(stage, "write") != 0)
        return vxc_tick(self->run, stage, done, total, NULL) != VXC_OK;
    return vxc_tick(self->run, "reconstruct", self->taken, self->arrivals.expected, NULL) != VXC_OK;
}

static vxc_status nap(const vxc_watcher *self, double until) {
    do {
        VXC_TRY(
            vxc_tick(self->run, "reconstruct", self->taken, self->arrivals.expected, self->report));
        vxc_sleep(fmax(fmin(until - vxc_now(), NAP_SECONDS), 0));
    } while (vxc_now() < until);
    return VXC_OK;
}

/* Near the end, a picture would hold up the last views, unless those are slow to come. */
static bool wants_picture(const vxc_watcher *self, int drawn) {
    const vxc_live *live = self->live;
    if (!live || !live->count || live->count + live->finished == drawn)
        return false;
    return 20 * (self->arrivals.expected - self->taken) > self->arrivals.expected ||
           vxc_now() - live->pushed > 1;
}

static vxc_status gather(vxc_watcher *self) {
    chore options = {1, 50}, views = {0.005, 4}, drawing = {1, 20};
    double active = vxc_now();
    uint64_t digest = 0;
    for (int drawn = 0;;) {
        /* The volume is taken for whole only after a fresh look at all that it rests on. */
        bool was_whole = is_whole(self), more = false;
        double start = vxc_now();
        if (!self->live || was_whole || start >= options.due) {
            VXC_TRY(find_options(self));
            put_off(&options, start);
        }
        double looked = vxc_now();
        VXC_TRY(find_views(self));
        VXC_TRY(check_outputs(self));
        put_off(&views, self->live ? looked : start);
        if (was_whole && is_whole(self))
            return VXC_OK;

        int taken = self->taken;
        VXC_TRY(vxc_watcher_take(self, vxc_now() + TURN_SECONDS, &more));
        if (self->taken != taken || digest != self->arrivals.digest + self->reference_digest)
            active = vxc_now();
        digest = self->arrivals.digest + self->reference_digest;
        if (is_whole(self))
            continue;
        if (!more && looked - active > vxc_number(self->found->options, OPT_QUIET_TIME)) {
            if (self->live && self->live->count)
                VXC_TRY(draw(self));
            return vxc_watcher_give_up(self);
        }
        if (vxc_now() >= drawing.due && wants_picture(self, drawn)) {
            VXC_TRY(vxc_live_slabs_settle(self->live->slabs, &start, &self->steady, self->report));
            start = vxc_now();
            VXC_TRY(draw(self));
            drawn = self->live->count + self->live->finished;
            put_off(&drawing, start);
        }
        VXC_TRY(nap(self, more ? 0 : views.due));
    }
}

/* A scanner's file may list its images, which can be held against it only once all are there. */
static vxc_status check_names(vxc_watcher *self) {
    if (!self->found->scanner.format)
        return VXC_OK;
    vxc_options_clear(self->options, OPT_EXPECT_VIEWS);
    vxc_options_clear(self->options, OPT_QUIET_TIME);
    vxc_options_clear(self->options, OPT_WATCH_PREVIEW);
    VXC_TRY(vxc_options_set(self->options, vxc_name(OPT_WATCH), "no", self->report));
    vxc_request *request = NULL;
    VXC_TRY(vxc_watcher_ask(&request, self, self->report));
    vxc_request_destroy(request);
    return VXC_OK;
}

static vxc_status watch(vxc_watcher *self, const vxc_options *given) {
    vxc_report *report = self->report;
    if (!self->options || !self->trial)
        return vxc_no_memory(report);
    VXC_TRY(vxc_options_overlay(self->options, given, report));
    VXC_TRY(vxc_options_set(self->options, vxc_name(OPT_WATCH), "yes", report));
    vxc_dataset *empty; /* which checks what can be checked before any view has come */
    VXC_TRY(vxc_dataset_open(&empty, VXC_TO_RECONSTRUCT_LIVE, self->input, NULL, self->options,
                             report));
    vxc_status status =
        vxc_live_check_output(&empty->settings, &empty->inputs, self->output, report);
    vxc_dataset_destroy(empty);
    VXC_TRY(status);
    vxc_request *first;
    VXC_TRY(vxc_watcher_ask(&first, self, report));
    self->found = first;
    self->arrivals.expected = vxc_integer(first->options, OPT_EXPECT_VIEWS);
    VXC_TRY(name_picture(self));

    status = gather(self);
    vxc_report_number(report, "restarts", self->restarts, "counted");
    VXC_TRY(status);
    VXC_TRY(check_names(self));
    VXC_TRY(vxc_live_slabs_settle(self->live->slabs, &(double){0}, &self->steady, report));
    VXC_TRY(draw(self));
    return vxc_live_write(self->live, self->output, self->run, report);
}

vxc_status vxc_watch(const char *input, const char *output, const vxc_options *options,
                     const vxc_run *run, vxc_report *report) {
    vxc_report_begin(report);
    vxc_watcher self = {.input = input ? input : "",
                        .output = output ? output : "",
                        .options = vxc_options_create(),
                        .run = run,
                        .report = report,
                        .trial = vxc_report_create()};
    self.steady = (vxc_run){sizeof(vxc_run), show_taken, &self};
    vxc_status status = watch(&self, options);
    if (status != VXC_OK)
        vxc_watcher_hand_over(&self);
    vxc_live_destroy(self.live);
    vxc_arrivals_free(&self.arrivals);
    vxc_inputs_free(&self.references);
    vxc_request_destroy(self.found);
    vxc_report_destroy(self.trial);
    vxc_options_destroy(self.options);
    return status;
}
