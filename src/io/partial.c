#include "io/partial.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "io/folders.h"
#include "io/journal.h"
#include "io/record.h"
#include "io/writers.h"

struct vxc_partial {
    vxc_partial_job job;
    vxc_journal journal;
    vxc_report *record; /* the first run's, so that all give the file the same header */
    vxc_sink *sink;
    bool named;    /* the folder's entries for the record and the partial output are synced */
    bool appeared; /* the output has */
};

static vxc_status refuse_busy(const vxc_journal *journal, vxc_report *report) {
    return vxc_fail(report, VXC_ERROR_OUTPUT,
                    "another run is writing %s; wait for it, stop it, or choose another output",
                    journal->output);
}

/* Work is worth continuing if the record and the partial output are both there, or if the
 * latter has just become the output. */
static bool has_work(const vxc_journal *journal) {
    return journal->header &&
           (access(journal->partial, F_OK) == 0 ||
            (*journal->state == VXC_STAGE_CLEARED && access(journal->output, F_OK) == 0));
}

static vxc_status refuse_change(const vxc_journal *journal, const char *name, const json_t *before,
                                const json_t *now, vxc_report *report) {
    char *texts[] = {json_dumps(before, JSON_ENCODE_ANY), json_dumps(now, JSON_ENCODE_ANY)};
    vxc_report_set_error(report,
                         "%s was begun with other inputs or options: `%s` was %.300s, and now is "
                         "%.300s; put that back, or start afresh without `resume` and `part`, or "
                         "after removing %s",
                         journal->output, name, texts[0] ? texts[0] : "not set",
                         texts[1] ? texts[1] : "not set", journal->path);
    free(texts[0]);
    free(texts[1]);
    return VXC_ERROR_INPUT;
}

/* An option that the record does not know is fine at its default, which an identity leaves out. */
static vxc_status compare(const vxc_journal *journal, json_t *identity, const json_t *record,
                          vxc_report *report) {
    json_t *first = json_object_get(journal->header, "identity"), *sides[] = {identity, first};
    const json_t *first_record = json_object_get(journal->header, "record");
    const char *name;
    json_t *value;
    for (int side = 0; side < 2; side++)
        json_object_foreach(sides[side], name, value) {
            const json_t *before = json_object_get(first, name);
            const json_t *now = json_object_get(identity, name);
            if (record && json_equal(before, now) && json_is_string(now) &&
                strcmp(json_string_value(now), "auto") == 0) {
                before = json_object_get(first_record, name);
                now = json_object_get(record, name);
            }
            if (before != now && !json_equal(before, now))
                return refuse_change(journal, name, before, now, report);
        }
    return VXC_OK;
}

static json_t *describe(const vxc_partial_job *job, uint64_t start) {
    return json_pack("{s:i, s:I, s:o, s:o}", "fold", job->fold, "voxel-offset", (json_int_t)start,
                     "identity", job->identity ? vxc_values_json(job->identity) : json_null(),
                     "record", vxc_record_json(&job->header));
}

/* Reads the record, and takes its volume's record if there is work to continue. */
static vxc_status recall(vxc_partial *self, bool surveyed, vxc_report *report) {
    const vxc_partial_job *job = &self->job;
    vxc_journal *journal = &self->journal;
    if (!job->resume)
        return VXC_OK;
    VXC_TRY(vxc_journal_read(journal, report));
    if (!has_work(journal))
        return VXC_OK;
    json_t *now = describe(job, 0);
    vxc_status status = now ? compare(journal, json_object_get(now, "identity"),
                                      surveyed ? json_object_get(now, "record") : NULL, report)
                            : vxc_no_memory(report);
    json_decref(now);
    VXC_TRY(status);
    if (surveyed && journal->slices != job->header.size[2])
        return vxc_refuse(report,
                          "the record %s is for %d slices, not %d; remove it to start afresh",
                          journal->path, journal->slices, job->header.size[2]);
    return vxc_values_from_json(&self->record, json_object_get(journal->header, "record"), report);
}

/* Tries the output under a private name, so that a refusal costs no earlier work. */
static vxc_status probe(const vxc_partial *self, vxc_report *report) {
    if (self->record && *self->journal.state != VXC_STAGE_WRITING)
        return VXC_OK; /* the output may be half in place */
    vxc_output output = self->job.output;
    output.taken = vxc_tree_bytes(self->journal.partial);
    vxc_sink *sink = NULL;
    vxc_status status = vxc_sink_create(&sink, &output, &self->job.header, report);
    vxc_sink_destroy(sink);
    return status;
}

vxc_status vxc_partial_check(vxc_report **record, const vxc_partial_job *job, vxc_report *report) {
    vxc_partial self = {*job};
    vxc_status status = vxc_journal_locate(&self.journal, job->output.path, report);
    if (status == VXC_OK && vxc_is_file(self.journal.path)) {
        status = vxc_journal_open(&self.journal, report);
        if (status == VXC_OK && !job->shared && !vxc_journal_is_alone(&self.journal))
            status = refuse_busy(&self.journal, report);
        if (status == VXC_OK)
            status = recall(&self, false, report);
    }
    if (status == VXC_OK)
        status = probe(&self, report);
    vxc_journal_close(&self.journal);
    *record = self.record;
    return status;
}

static vxc_status carry_on(vxc_partial *self, vxc_output output, vxc_report *report) {
    const vxc_journal *journal = &self->journal;
    vxc_volume_header header = self->job.header;
    header.record = self->record;
    output.state = *journal->state == VXC_STAGE_WRITING ? VXC_OUTPUT_BEGUN : VXC_OUTPUT_WHOLE;
    output.force |= output.state == VXC_OUTPUT_WHOLE;
    VXC_TRY(vxc_sink_create(&self->sink, &output, &header, report));
    json_int_t start = json_integer_value(json_object_get(journal->header, "voxel-offset"));
    if (output.state == VXC_OUTPUT_BEGUN && (uint64_t)start != ((vxc_file_sink *)self->sink)->start)
        return vxc_refuse(
            report, "the record %s does not fit its partial output; remove it to start afresh",
            journal->path);
    return VXC_OK;
}

static vxc_status take_over(vxc_partial *self, vxc_report *report) {
    vxc_journal *journal = &self->journal;
    vxc_output output = self->job.output;
    const vxc_volume_header header = self->job.header;
    output.partial = journal->partial;
    if (self->record)
        return carry_on(self, output, report);
    if (!vxc_journal_is_alone(journal))
        return refuse_busy(journal, report);
    VXC_TRY(vxc_journal_reset(journal, report));
    VXC_TRY(vxc_sink_create(&self->sink, &output, &header, report));
    return vxc_journal_start(journal, describe(&self->job, ((vxc_file_sink *)self->sink)->start),
                             header.size[2], report);
}

vxc_status vxc_partial_open(vxc_partial **result, const vxc_partial_job *job, vxc_report *report) {
    vxc_partial *self = *result = calloc(1, sizeof *self);
    if (!self)
        return vxc_no_memory(report);
    self->job = *job;
    VXC_TRY(vxc_journal_locate(&self->journal, job->output.path, report));
    VXC_TRY(vxc_journal_open(&self->journal, report));
    if (job->shared && self->journal.unlocked)
        return vxc_fail(report, VXC_ERROR_OUTPUT,
                        "parts cannot share %s, since its file system has no locks; write "
                        "elsewhere, or have it mounted with them (on Lustre, `flock`)",
                        job->output.path);
    VXC_TRY(recall(self, true, report));
    VXC_TRY(probe(self, report));
    return take_over(self, report);
}

int vxc_partial_fold(const vxc_partial *self) {
    json_int_t fold = json_integer_value(json_object_get(self->journal.header, "fold"));
    return (int)VXC_CLAMP(fold, -1, 2 * (json_int_t)self->journal.slices - 2);
}

vxc_status vxc_partial_claim(vxc_partial *self, const vxc_slab *share, bool *wanted,
                             vxc_report *report) {
    for (const vxc_range *run = share->runs; run < share->runs + 2; run++) {
        if (!vxc_journal_claim(&self->journal, *run))
            return refuse_busy(&self->journal, report);
        for (int slice = run->first; slice < run->first + run->count; slice++)
            wanted[slice] = self->journal.state[1 + slice] == '0';
    }
    vxc_journal_leave(&self->journal);
    return VXC_OK;
}

vxc_sink *vxc_partial_sink(vxc_partial *self) {
    return self->sink;
}

static vxc_status sync_names(vxc_partial *self, vxc_report *report) {
    char folder[VXC_PATH_SIZE];
    int descriptor = self->named ? -1
                                 : open(vxc_folder_of(folder, self->journal.path),
                                        O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    self->named = true;
    if (descriptor < 0) /* a folder may be writable, and not readable */
        return VXC_OK;
    vxc_status status = vxc_sync(descriptor, false, self->journal.output, report);
    close(descriptor);
    return status;
}

static vxc_status refuse_gone(const vxc_journal *journal, vxc_report *report) {
    return vxc_fail(report, VXC_ERROR_OUTPUT,
                    "the record %s was removed while %s was being written; run again",
                    journal->path, journal->output);
}

vxc_status vxc_partial_keep(void *partial, const vxc_slab *slab, vxc_report *report) {
    vxc_partial *self = partial;
    VXC_TRY(vxc_file_sink_sync(self->sink, report));
    VXC_TRY(sync_names(self, report));
    vxc_status status =
        vxc_journal_enter(&self->journal) ? VXC_OK : refuse_gone(&self->journal, report);
    for (int i = 0; i < 2 && status == VXC_OK; i++)
        status = vxc_journal_mark(&self->journal, slab->runs[i], report);
    if (status == VXC_OK)
        status = vxc_journal_sync(&self->journal, report);
    vxc_journal_leave(&self->journal);
    return status;
}

/* Each step may be taken again after a kill. */
static vxc_status make_appear(vxc_partial *self, vxc_report *report) {
    vxc_journal *journal = &self->journal;
    vxc_file_sink *sink = (vxc_file_sink *)self->sink;
    if (*journal->state == VXC_STAGE_WRITING) {
        VXC_TRY(sink->complete(sink, report));
        VXC_TRY(vxc_file_sink_sync(self->sink, report));
        VXC_TRY(vxc_journal_set_stage(journal, VXC_STAGE_SEALED, report));
    }
    if (*journal->state == VXC_STAGE_SEALED) {
        VXC_TRY(vxc_draft_clear(&sink->draft, report));
        VXC_TRY(vxc_journal_set_stage(journal, VXC_STAGE_CLEARED, report));
        if (sink->draft.merges)
            VXC_TRY(vxc_journal_sync(journal, report));
    }
    VXC_TRY(vxc_draft_place(&sink->draft, report));
    VXC_TRY(vxc_draft_place(&sink->companion, report));
    vxc_journal_remove(journal);
    return VXC_OK;
}

vxc_status vxc_partial_finish(vxc_partial *self, int *missing, vxc_report *report) {
    vxc_journal *journal = &self->journal;
    bool present = vxc_journal_enter(journal);
    VXC_TRY(vxc_journal_refresh(journal, report));
    *missing = journal->slices - vxc_journal_finished_slices(journal);
    if (!present && *journal->state != VXC_STAGE_CLEARED) /* else another part was as quick */
        return refuse_gone(journal, report);
    if (present && !*missing)
        VXC_TRY(make_appear(self, report));
    self->appeared = !*missing;
    return VXC_OK;
}

int vxc_partial_close(vxc_partial *self) {
    if (!self)
        return 0;
    vxc_journal *journal = &self->journal;
    vxc_sink_destroy(self->sink);
    int finished = 0;
    if (journal->descriptor >= 0 && !self->appeared && vxc_journal_enter(journal) &&
        vxc_journal_read(journal, NULL) == VXC_OK) {
        finished = vxc_journal_finished_slices(journal);
        if (!finished && vxc_journal_is_alone(journal))
            vxc_journal_remove(journal);
    }
    vxc_journal_close(journal);
    vxc_report_destroy(self->record);
    free(self);
    return finished;
}

vxc_status vxc_partial_discard(const char *output, vxc_report *report) {
    vxc_journal journal;
    vxc_status status = vxc_journal_locate(&journal, output, report);
    if (status == VXC_OK && vxc_is_file(journal.path)) {
        status = vxc_journal_open(&journal, report);
        if (status == VXC_OK)
            status = vxc_journal_is_alone(&journal) ? vxc_journal_reset(&journal, report)
                                                    : refuse_busy(&journal, report);
        if (status == VXC_OK)
            vxc_journal_remove(&journal);
    }
    vxc_journal_close(&journal);
    return status;
}
