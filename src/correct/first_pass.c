#include "correct/first_pass.h"

#include <errno.h>
#include <stdlib.h>

#include "core/text.h"
#include "os/files.h"
#include "os/system.h"

enum { VIEWS_A_TURN = 8, LONGEST_READ = 1 << 20 };

/* [view][row][column], in memory or in a file that has no name. */
typedef struct {
    vxc_source source;
    vxc_range rows;
    vxc_pages memory;
    int file;
    char folder[VXC_PATH_SIZE];
} store;

/* Each task of a round has one of `slots` buffers. */
typedef struct {
    store *kept;
    const vxc_source *views;
    const vxc_stage *stage;
    vxc_report *report;
    vxc_pages buffers;
    size_t slot_bytes;
    int slots, group; /* rows that are taken from the file together */
    int done;         /* views or rows, before this round */
} pass;

static size_t offset_of(const store *self, int view, int row) {
    return ((size_t)view * (size_t)self->rows.count + (size_t)(row - self->rows.first)) *
           vxc_source_row_bytes(&self->source);
}

static float *place_of(const store *self, int view, int row) {
    return (float *)self->memory.data + offset_of(self, view, row) / sizeof(float);
}

static vxc_status no_scratch(const store *self, int error, vxc_report *report) {
    char reason[128];
    return vxc_fail(report, VXC_ERROR_OUTPUT,
                    "cannot keep %s of corrected views in %s: %s; name another folder as `scratch`",
                    VXC_BYTES(offset_of(self, self->source.views, self->rows.first)), self->folder,
                    strerror_r(error, reason, sizeof reason));
}

static vxc_status transfer(const store *self, bool writing, int view, vxc_range rows, void *pixels,
                           vxc_report *report) {
    size_t bytes = (size_t)rows.count * vxc_source_row_bytes(&self->source);
    size_t at = offset_of(self, view, rows.first);
    bool done = writing ? vxc_os_write(self->file, pixels, bytes, at)
                        : vxc_os_read(self->file, pixels, bytes, at);
    return done ? VXC_OK : no_scratch(self, errno ? errno : EIO, report);
}

static vxc_status read_store(const vxc_source *source, int view, vxc_range rows, void *pixels,
                             vxc_report *report) {
    const store *self = (const store *)source;
    if (rows.first < self->rows.first ||
        rows.first + rows.count > self->rows.first + self->rows.count)
        return vxc_refuse(report, "rows %d:%d were not corrected", rows.first,
                          rows.first + rows.count);
    if (!self->memory.data)
        return transfer(self, false, view, rows, pixels, report);
    memcpy(pixels, place_of(self, view, rows.first),
           (size_t)rows.count * vxc_source_row_bytes(source));
    return VXC_OK;
}

static void destroy_store(vxc_source *source) {
    store *self = (store *)source;
    vxc_pages_free(&self->memory);
    if (self->file >= 0)
        vxc_os_close(self->file);
    free(self);
}

static vxc_status open_file(store *self, const char *folder, vxc_report *report) {
    vxc_format(self->folder, sizeof self->folder, "%s", folder ? folder : vxc_os_scratch_folder());
    if (vxc_os_is_in_memory(self->folder))
        return vxc_refuse(
            report,
            "%s of corrected views do not fit in `memory`, and the scratch folder %s is a tmpfs, "
            "which is memory too; name a folder on a disk as `scratch`, or allow more",
            VXC_BYTES(offset_of(self, self->source.views, self->rows.first)), self->folder);
    self->file =
        vxc_os_open_scratch(self->folder, offset_of(self, self->source.views, self->rows.first));
    return self->file < 0 ? no_scratch(self, errno, report) : VXC_OK;
}

static float *slot_of(const pass *job, int64_t index) {
    return (float *)job->buffers.data + (size_t)index * job->slot_bytes / sizeof(float);
}

static vxc_status keep_views(void *context, int64_t index, int worker) {
    const pass *job = context;
    const store *kept = job->kept;
    int first = job->done + (int)index * VIEWS_A_TURN;
    for (int view = first; view < VXC_MIN(first + VIEWS_A_TURN, job->views->views); view++) {
        float *pixels =
            kept->memory.data ? place_of(kept, view, kept->rows.first) : slot_of(job, index);
        VXC_TRY(job->views->read(job->views, view, kept->rows, pixels, job->report));
        if (!kept->memory.data)
            VXC_TRY(transfer(kept, true, view, kept->rows, pixels, job->report));
    }
    return VXC_OK;
}

static vxc_status correct_rows(void *context, int64_t index, int worker) {
    const pass *job = context;
    const store *kept = job->kept;
    int start = job->done + (int)index * job->group, views = job->views->views;
    vxc_range rows = {kept->rows.first + start, VXC_MIN(job->group, kept->rows.count - start)};
    size_t columns = (size_t)job->views->columns;
    bool filed = !kept->memory.data;
    float *spare = slot_of(job, index);
    float *data = filed ? spare + job->stage->needs.spare_floats : place_of(kept, 0, rows.first);
    size_t step = columns * (size_t)(filed ? rows.count : kept->rows.count);
    for (int view = 0; filed && view < views; view++)
        VXC_TRY(transfer(kept, false, view, rows, data + (size_t)view * step, job->report));
    for (int row = 0; row < rows.count; row++)
        job->stage->kind->apply_to_sinogram(job->stage, rows.first + row,
                                            data + (size_t)row * columns, step, spare);
    for (int view = 0; filed && view < views; view++)
        VXC_TRY(transfer(kept, true, view, rows, data + (size_t)view * step, job->report));
    return VXC_OK;
}

static vxc_status run_rounds(pass *job, vxc_pool *pool, vxc_task task, int total, int each,
                             const char *name, const vxc_run *run) {
    for (job->done = 0; job->done < total; job->done += job->slots * each) {
        VXC_TRY(vxc_tick(run, name, job->done, total, job->report));
        int left = VXC_DIVIDE_UP(total - job->done, each);
        VXC_TRY(vxc_pool_run(pool, VXC_MIN(left, job->slots), task, job));
    }
    return vxc_tick(run, name, total, total, job->report);
}

/* A slot for a file holds a view, or the stage's spare floats and `group` sinograms. */
static size_t slot_bytes(const vxc_stage *stage, int rows, int group) {
    size_t line = (size_t)stage->columns;
    size_t floats = stage->needs.spare_floats + (size_t)group * (size_t)stage->views * line;
    return VXC_ROUND_UP(VXC_MAX(floats, group ? (size_t)rows * line : 0) * sizeof(float), 64);
}

void vxc_first_pass_needs(vxc_corrected_bytes *needs, const vxc_stage *stage, vxc_range rows) {
    needs->full_budget =
        slot_bytes(stage, rows.count, 0) +
        (uint64_t)stage->views * (uint64_t)rows.count * (uint64_t)stage->columns * sizeof(float);
    needs->least_budget = VXC_MIN(slot_bytes(stage, rows.count, 1), needs->full_budget);
}

static vxc_status take_room(pass *job, const vxc_correcting *with) {
    store *kept = job->kept;
    int rows = kept->rows.count;
    uint64_t budget = with->budget, threads = (uint64_t)vxc_pool_size(with->pool);
    vxc_corrected_bytes needs;
    vxc_first_pass_needs(&needs, job->stage, kept->rows);
    if (budget < needs.least_budget)
        return vxc_fail(job->report, VXC_ERROR_MEMORY,
                        "correcting one row of all views takes %s of memory, but only %s is left "
                        "for it; allow more, or use `bin` or `rings mean`",
                        VXC_BYTES(needs.least_budget), VXC_BYTES(budget));
    bool filed = budget < needs.full_budget;
    job->group = 1;
    if (filed) {
        VXC_TRY(open_file(kept, with->corrections->scratch, job->report));
        while ((uint64_t)(job->group + 1) * threads <= (uint64_t)rows &&
               (size_t)job->group * vxc_source_row_bytes(job->views) < LONGEST_READ &&
               slot_bytes(job->stage, rows, job->group + 1) * threads <= budget)
            job->group++;
    } else {
        size_t bytes = offset_of(kept, job->views->views, kept->rows.first);
        if (!vxc_pages_take(&kept->memory, bytes))
            return vxc_no_memory(job->report);
        budget -= bytes;
    }
    job->slot_bytes = slot_bytes(job->stage, rows, filed ? job->group : 0);
    job->slots = (int)VXC_MIN(threads, budget / VXC_MAX(job->slot_bytes, 1));
    return vxc_pages_take(&job->buffers, (size_t)job->slots * job->slot_bytes)
               ? VXC_OK
               : vxc_no_memory(job->report);
}

vxc_status vxc_first_pass(vxc_source **source, const vxc_source *views, const vxc_stage *stage,
                          const vxc_correcting *with, vxc_range rows, const vxc_run *run,
                          vxc_report *report) {
    store *kept = malloc(sizeof *kept);
    if (!kept)
        return vxc_no_memory(report);
    *kept =
        (store){{views->views, views->rows, views->columns, VXC_FLOAT32, read_store, destroy_store},
                rows,
                .file = -1};
    pass job = {.kept = kept, .views = views, .stage = stage, .report = report};
    vxc_status status = take_room(&job, with);
    if (status == VXC_OK)
        status = run_rounds(&job, with->pool, keep_views, views->views, VIEWS_A_TURN, "read", run);
    if (status == VXC_OK)
        status = run_rounds(&job, with->pool, correct_rows, rows.count, job.group, "correct", run);
    vxc_pages_free(&job.buffers);
    if (status == VXC_OK)
        *source = &kept->source;
    else
        destroy_store(&kept->source);
    return status;
}
