/* Making a live reconstruction, and giving it views. */
#include "api/live.h"

#include <inttypes.h>
#include <stdlib.h>

#include "api/backends.h"
#include "api/footprint.h"
#include "api/record.h"
#include "base/system.h"
#include "survey/levels.h"

enum { MEBIBYTE = 1 << 20, PICTURE_BYTES = 32 * MEBIBYTE };

static void rest(vxc_live *self) {
    vxc_stream_destroy(self->stream);
    vxc_engine_destroy(self->engine);
    vxc_crew_destroy(&self->crew);
    vxc_feed_close(&self->feed);
    vxc_report_destroy(self->record);
    self->stream = NULL;
    self->engine = NULL;
    self->crew = (vxc_crew){0};
    self->feed = (vxc_feed){0};
    self->record = NULL;
}

void vxc_live_destroy(vxc_live *self) {
    if (!self)
        return;
    rest(self);
    vxc_scan_destroy(self->scan);
    free(self->given);
    free(self->added);
    free(self);
}

/* The scan's views: those that are being added. */
typedef struct {
    vxc_source source;
    const vxc_live *live;
} inlet;

static vxc_status read_inlet(const vxc_source *source, int view, vxc_range rows, void *pixels,
                             vxc_report *report) {
    const vxc_live *live = ((const inlet *)source)->live;
    const vxc_source *image = live->given[view] ? live->given[view] : live->sample;
    if (image)
        return image->read(image, 0, rows, pixels, report);
    memset(pixels, 0, (size_t)rows.count * vxc_source_row_bytes(source));
    return VXC_OK;
}

static void destroy_inlet(vxc_source *source) {
    free(source);
}

static uint64_t host_need(const vxc_live *self) {
    const vxc_scan *scan = self->scan;
    uint64_t picture = vxc_integer(scan->options, OPT_WATCH) ? PICTURE_BYTES : 0;
    return self->budget.fixed + self->engine->host_bytes +
           (self->engine->works_on_host ? vxc_volume_bytes(&scan->job.grid) : 0) +
           VXC_MAX(vxc_passing_bytes(scan, true), picture);
}

static vxc_status refuse_size(const vxc_live *self, vxc_option_id id, uint64_t need, uint64_t cap,
                              vxc_report *report) {
    const vxc_options *options = self->scan->options;
    bool capped = vxc_stated(options, id) && vxc_number(options, id) < (double)need;
    return vxc_fail(report, capped ? VXC_ERROR_INPUT : VXC_ERROR_MEMORY,
                    "a live reconstruction holds the whole volume, and needs %" PRIu64
                    "M of %s, but %s %s; make a part with `roi`, or coarser voxels with `bin`",
                    VXC_DIVIDE_UP(need, MEBIBYTE), vxc_name(id),
                    capped ? "the cap is" : "there is only", VXC_BYTES(cap));
}

/* Opens an engine for the whole volume, with shorter rounds if need be. */
static vxc_status fit(vxc_live *self, const vxc_backend *backend, vxc_report *report) {
    const vxc_budget *budget = &self->budget;
    VXC_TRY(vxc_budget_make(&self->budget, self->scan, backend, report));
    if (budget->work.workers > 1)
        return vxc_refuse(report, "a live reconstruction runs on one device; name it in `devices`");
    vxc_tuning tuning = budget->work.tuning;
    for (;;) {
        VXC_TRY(backend->open(backend, &self->engine, &budget->design, &tuning, report));
        const vxc_engine *engine = self->engine;
        if (host_need(self) <= budget->host && engine->device_bytes <= budget->device)
            return VXC_OK;
        if (tuning.host_views == 1)
            return engine->device_bytes > budget->device
                       ? refuse_size(self, OPT_GPU_MEMORY, engine->device_bytes, budget->device,
                                     report)
                       : refuse_size(self, OPT_MEMORY, host_need(self), budget->host, report);
        uint64_t views = tuning.host_views ? tuning.host_views : engine->host_bytes;
        tuning.host_views = VXC_MAX(views / 2, 1);
        tuning.device_views = engine->device_bytes > budget->device || tuning.device_views
                                  ? 2 * tuning.host_views
                                  : 0;
        vxc_engine_destroy(self->engine);
        self->engine = NULL;
    }
}

static void publish(const vxc_live *self, vxc_report *report) {
    const vxc_engine *engine = self->engine;
    vxc_publish_choice(self->scan, OPT_INSTRUCTION_SET, (int)engine->tuning.isa, report);
    vxc_publish_choice(self->scan, OPT_EXECUTOR, (int)engine->tuning.executor, report);
    vxc_publish_choice(self->scan, OPT_LANES, engine->tuning.lanes, report);
    vxc_publish_choice(self->scan, OPT_BATCH, engine->tuning.batch, report);
    vxc_publish_choice(self->scan, OPT_THREADS, self->budget.threads, report);
    vxc_report_text(report, "device", engine->device, "derived");
    vxc_report_number(report, "round-views", vxc_round_capacity(&engine->schedule), "derived");
    vxc_report_number(report, "host-memory", (double)host_need(self), "derived");
    vxc_report_number(report, "device-memory", (double)engine->device_bytes, "derived");
}

/* Before the survey, this only finds out whether the back end would do. */
static vxc_status try_backend(void *context, const vxc_backend *backend, vxc_report *report) {
    vxc_live *self = context;
    bool equips = self->scan->surveyed;
    vxc_status status = fit(self, backend, report);
    if (status == VXC_OK && equips)
        status = vxc_crew_create(&self->crew, self->budget.threads, report);
    if (status == VXC_OK && equips)
        status = self->engine->operations->allocate(self->engine, self->budget.levels,
                                                    self->crew.workers, report);
    if (status == VXC_OK)
        publish(self, report);
    if (status != VXC_OK || !equips)
        rest(self);
    return status;
}

static vxc_status choose_backend(vxc_live *self, vxc_report *report) {
    return vxc_backend_choose(vxc_integer(self->scan->options, OPT_BACKEND), try_backend, self,
                              report);
}

static vxc_status equip(vxc_live *self, const vxc_run *run, vxc_report *report) {
    vxc_scan *scan = self->scan;
    bool measures = scan->options->at[OPT_WHITE_LEVEL].is_auto;
    VXC_TRY(vxc_scan_survey(scan, run, report));
    if (measures)
        vxc_warn(report, "white-level-early",
                 "the white level, %.6g, is that of the first view to come, and may differ from "
                 "the whole scan's; to be sure of the values, give `white-level` or `flat`",
                 vxc_number(scan->options, OPT_WHITE_LEVEL));
    double start = vxc_now();
    VXC_TRY(choose_backend(self, report));
    VXC_TRY(vxc_record_make(&self->record, scan, self->budget.work.backend->name,
                            self->engine->tuning.isa, report));
    VXC_TRY(vxc_feed_open(&self->feed, scan, scan->views, scan->design.measured_rows, 0,
                          self->crew.readers, run, report));
    VXC_TRY(vxc_stream_create(&self->stream, self->engine, &self->crew, run, report));
    vxc_report_time(report, "plan", vxc_now() - start);
    return vxc_check_strict(scan->options, report);
}

static vxc_status start(vxc_live *self, const vxc_run *run, vxc_report *report) {
    vxc_status status = equip(self, run, report);
    if (status != VXC_OK)
        rest(self);
    return status;
}

static vxc_status open_live(vxc_live *self, const char *first, const vxc_run *run,
                            vxc_report *report) {
    const vxc_source *stored = &self->stored;
    self->given = calloc((size_t)stored->views, sizeof(const vxc_source *));
    self->added = calloc((size_t)stored->views, sizeof *self->added);
    inlet *views = self->given && self->added ? malloc(sizeof *views) : NULL;
    if (!views)
        return vxc_no_memory(report);
    *views = (inlet){{stored->views, stored->rows, stored->columns, stored->stored, read_inlet,
                      destroy_inlet, .piecemeal = true},
                     self};
    VXC_TRY(vxc_scan_await(self->scan, &views->source, first, report));
    return self->scan->options->at[OPT_WHITE_LEVEL].is_auto ? choose_backend(self, report)
                                                            : start(self, run, report);
}

vxc_status vxc_live_open(vxc_live **live, vxc_scan *scan, const vxc_source *stored,
                         const char *first, const vxc_run *run, vxc_report *report) {
    vxc_live *self = *live = malloc(sizeof *self);
    if (!self) {
        vxc_scan_destroy(scan);
        return vxc_no_memory(report);
    }
    *self = (vxc_live){scan, *stored};
    vxc_status status = open_live(self, first, run, report);
    if (status != VXC_OK) {
        vxc_live_destroy(self);
        *live = NULL;
    }
    return status;
}

static vxc_status describe_views(vxc_source *stored, const vxc_options *options, vxc_type pixels,
                                 vxc_report *report) {
    if (!vxc_type_size(pixels) || pixels >= VXC_COMPLEX64)
        return vxc_refuse(report, "%d is not a type that pixels can have", (int)pixels);
    for (vxc_option_id id = OPT_VIEWS; id <= OPT_ROWS; id++)
        if (!vxc_stated(options, id))
            return vxc_refuse(report, "a live reconstruction needs `%s` among its options",
                              vxc_name(id));
    bool sideways = vxc_resolve_orientation(options).turns % 2;
    *stored = (vxc_source){vxc_integer(options, OPT_VIEWS),
                           vxc_integer(options, sideways ? OPT_COLUMNS : OPT_ROWS),
                           vxc_integer(options, sideways ? OPT_ROWS : OPT_COLUMNS), pixels};
    return VXC_OK;
}

vxc_status vxc_live_create(vxc_live **live, vxc_type pixels, const vxc_options *options,
                           const vxc_run *run, vxc_report *report) {
    *live = NULL;
    vxc_scan *scan = NULL;
    vxc_source stored;
    vxc_status status = vxc_scan_begin(&scan, NULL, options, report);
    if (status == VXC_OK)
        status = describe_views(&stored, scan->options, pixels, report);
    if (status == VXC_OK)
        return vxc_live_open(live, scan, &stored, NULL, run, report);
    vxc_scan_destroy(scan);
    return status;
}

void vxc_live_volume_shape(const vxc_live *live, int64_t shape[3]) {
    vxc_scan_volume_shape(live->scan, shape);
}

/* What the survey would have done with a view. */
static vxc_status meet(vxc_live *self, const vxc_source *image, const vxc_run *run,
                       vxc_report *report) {
    const vxc_scan *scan = self->scan;
    self->sample = image;
    vxc_status status = !self->stream ? start(self, run, report)
                        : scan->counts
                            ? vxc_levels_check(&scan->levels, &scan->design, scan->views, report)
                            : VXC_OK;
    self->sample = NULL;
    VXC_TRY(status);
    return vxc_check_strict(scan->options, report);
}

vxc_status vxc_live_add(vxc_live *self, const int *views, vxc_source *const *images, int count,
                        const vxc_run *run, vxc_report *report) {
    if (!count)
        return VXC_OK;
    self->pushed = vxc_now();
    if (!self->count)
        VXC_TRY(meet(self, images[0], run, report));
    for (int i = 0; i < count; i++)
        self->given[views[i]] = images[i];
    vxc_status status =
        vxc_stream_add(self->stream, self->feed.views, views, count, self->added, run, report);
    for (int i = 0; i < count; i++) {
        self->given[views[i]] = NULL;
        self->count += self->added[views[i]];
    }
    return status;
}

vxc_status vxc_live_push(vxc_live *self, int64_t index, const vxc_array *view, const vxc_run *run,
                         vxc_report *report) {
    vxc_report_begin(report);
    const vxc_source *stored = &self->stored;
    if (index < 0 || index >= stored->views)
        return vxc_refuse(report, "there is no view %" PRId64 "; the %d views count from 0", index,
                          stored->views);
    if (self->added[index])
        return vxc_refuse(report, "view %" PRId64 " has been pushed already", index);
    vxc_source *image = NULL;
    VXC_TRY(vxc_source_wrap(&image, view, "view", report));
    bool alike = image->views == 1 && image->rows == stored->rows &&
                 image->columns == stored->columns && image->stored == stored->stored;
    vxc_status status =
        alike ? vxc_live_add(self, &(int){(int)index}, &image, 1, run, report)
              : vxc_refuse(report,
                           "view %" PRId64 " must be one %s image of %d rows and %d columns, but "
                           "the array is %s [%d][%d][%d]",
                           index, vxc_type_name(stored->stored), stored->rows, stored->columns,
                           vxc_type_name(image->stored), image->views, image->rows, image->columns);
    vxc_source_destroy(image);
    return status;
}

int64_t vxc_live_missing(const vxc_live *self, int64_t *indices, int64_t capacity) {
    int views = self->scan->views->views;
    for (int view = 0, listed = 0; indices && view < views && listed < capacity; view++)
        if (!self->added[view])
            indices[listed++] = view;
    return views - self->count;
}
