#include "store/partial.h"

#include <stdlib.h>
#include <string.h>

#include "formats/volumes/record.h"
#include "methods/checkpoint.h"
#include "os/system.h"
#include "store/journal.h"
#include "store/sources.h"

struct vxc_partial {
    vxc_partial_job job;
    vxc_journal journal;
    vxc_report *record; /* the first run's, so that all give the file the same header */
    vxc_sink *sink;
    bool named; /* the folder's entries for the record and the partial output are synced */
    bool claimed;
    bool displaced; /* by a run that locks did not keep out */
    bool appeared;  /* the output is in place under its own name */
};

static vxc_status refuse_busy(const vxc_journal *journal, vxc_report *report) {
    return vxc_fail(report, VXC_ERROR_OUTPUT,
                    "another run is writing %s; wait for it, stop it, or choose another output",
                    journal->output);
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

/* Text that ends in a digest is told apart by that alone, since the rest only explains it. */
static bool is_same(const json_t *before, const json_t *now) {
    const char *a = json_string_value(before), *b = json_string_value(now);
    if (a && b && (a = strstr(a, "digest ")) && (b = strstr(b, "digest ")))
        return strcmp(a, b) == 0;
    return before == now || json_equal(before, now);
}

/* A record without roles still tells, by its options, which kinds of images there were. */
static vxc_status compare_named_roles(const vxc_journal *journal, const json_t *first,
                                      const json_t *record, vxc_report *report) {
    static const char *const roles[] = {"flat", "flat-after", "dark"};
    for (int i = 0; record && i < VXC_COUNT(roles); i++) {
        const json_t *before = json_object_get(first, roles[i]),
                     *now = json_object_get(record, roles[i]);
        if (!before != !now)
            return refuse_change(journal, roles[i], before, now, report);
    }
    return VXC_OK;
}

/* An option that the record does not know is fine at its default, which an identity leaves out.
 * A live run has numbers for much that an ordinary one would measure, and which that then takes. */
static vxc_status compare(const vxc_journal *journal, json_t *identity, const json_t *record,
                          vxc_report *report) {
    json_t *first = json_object_get(journal->header, "identity"), *sides[] = {identity, first};
    const json_t *first_record = json_object_get(journal->header, "record");
    bool live = json_object_get(journal->header, VXC_RESTS_ON);
    const char *name;
    json_t *value;
    for (int side = 0; side < 2; side++)
        json_object_foreach(sides[side], name, value) {
            const json_t *before = json_object_get(first, name);
            const json_t *now = json_object_get(identity, name);
            bool is_auto = json_is_string(now) && strcmp(json_string_value(now), "auto") == 0;
            if (live && (strcmp(name, VXC_FILES) == 0 || (is_auto && !record)))
                continue;
            if (record && is_auto && (live || json_equal(before, now))) {
                before = json_object_get(first_record, name);
                now = json_object_get(record, name);
            }
            if (!before && strcmp(name, VXC_ROLES) == 0)
                VXC_TRY(compare_named_roles(journal, first_record, record, report));
            else if (!is_same(before, now))
                return refuse_change(journal, name, before, now, report);
        }
    return VXC_OK;
}

static json_t *describe(const vxc_partial_job *job, uint64_t start) {
    const uint32_t *uuid = job->output.uuid.words;
    return json_pack("{s:i, s:I, s:[IIII], s:o, s:o}", "fold", job->fold, "voxel-offset",
                     (json_int_t)start, "uuid", (json_int_t)uuid[0], (json_int_t)uuid[1],
                     (json_int_t)uuid[2], (json_int_t)uuid[3], "identity",
                     job->identity ? vxc_values_json(job->identity) : json_null(), "record",
                     vxc_whole_record_json(&job->header));
}

/* Reads the record, and takes its volume's record if there is work to continue. */
static vxc_status recall(vxc_partial *self, bool calibrated, vxc_report *report) {
    const vxc_partial_job *job = &self->job;
    vxc_journal *journal = &self->journal;
    if (!job->resume)
        return VXC_OK;
    VXC_TRY(vxc_journal_read(journal, report));
    /* There is work to continue if the partial output is there, or has just become the output. But
     * a live run that was killed has not said what its slices are made of. */
    if (!journal->header || json_is_null(json_object_get(journal->header, "identity")) ||
        !(vxc_os_allows(journal->partial, 0) ||
          (*journal->state == VXC_JOURNAL_CLEARED && vxc_os_allows(journal->output, 0))))
        return VXC_OK;
    json_t *now = describe(job, 0);
    vxc_status status = now ? compare(journal, json_object_get(now, "identity"),
                                      calibrated ? json_object_get(now, "record") : NULL, report)
                            : vxc_no_memory(report);
    json_decref(now);
    VXC_TRY(status);
    const json_t *sources = json_object_get(journal->header, VXC_RESTS_ON);
    if (sources && !vxc_sources_hold(sources, job->output.inputs, job->views))
        return vxc_refuse(
            report,
            "%s was begun by a live run, and files that it used have changed, or the series now "
            "has another start or length; start afresh without `resume` and `part`",
            journal->output);
    if (calibrated && journal->slices != job->header.size[2])
        return vxc_refuse(report,
                          "the record %s is for %d slices, not %d; remove it to start afresh",
                          journal->path, journal->slices, job->header.size[2]);
    return vxc_values_from_json(&self->record, json_object_get(journal->header, "record"), report);
}

/* Tries the output under a private name, so that a refusal costs no earlier work. */
static vxc_status probe(const vxc_partial *self, vxc_report *report) {
    if (self->record && *self->journal.state != VXC_JOURNAL_WRITING)
        return VXC_OK; /* the output may be half in place */
    vxc_output output = self->job.output;
    output.taken = vxc_os_used_bytes(self->journal.partial);
    output.force |= self->job.idle && !self->record;
    vxc_sink *sink = NULL;
    vxc_status status = vxc_sink_create(&sink, &output, &self->job.header, report);
    vxc_sink_destroy(sink);
    return status;
}

/* The record of a run that was killed with its output in place. */
static void drop_if_fulfilled(vxc_journal *journal) {
    char companion[VXC_PATH_SIZE];
    if (vxc_journal_read(journal, NULL) == VXC_OK && journal->state &&
        *journal->state == VXC_JOURNAL_CLEARED && !vxc_os_allows(journal->partial, 0) &&
        !vxc_os_allows(vxc_companion_path(companion, journal->partial), 0))
        vxc_journal_remove(journal);
}

static vxc_status require_one_machine(const vxc_partial *self, vxc_report *report) {
    const vxc_signer signer = vxc_journal_signer(&self->journal);
    if (!self->job.shared || !signer.process || signer.is_here)
        return VXC_OK;
    return vxc_fail(report, VXC_ERROR_OUTPUT,
                    "a part on %s has begun %s, whose file system keeps locks within each machine "
                    "(`%s`); run all "
                    "parts there, or have it mounted with shared locks. If that part is dead, "
                    "finish with `resume` and no `part`",
                    signer.machine, self->journal.output, self->journal.local);
}

vxc_status vxc_partial_check(vxc_report **record, const vxc_partial_job *job, vxc_report *report) {
    vxc_partial self = {.job = *job};
    vxc_status status = vxc_journal_locate(&self.journal, job->output.path, report);
    if (status == VXC_OK && vxc_is_file(self.journal.path)) {
        status = vxc_journal_open(&self.journal, report);
        if (status == VXC_OK && !job->shared && !vxc_journal_is_alone(&self.journal))
            status = refuse_busy(&self.journal, report);
        if (status == VXC_OK)
            status = recall(&self, false, report);
        if (status == VXC_OK && !job->resume)
            drop_if_fulfilled(&self.journal);
    }
    if (status == VXC_OK)
        status = probe(&self, report);
    vxc_journal_close(&self.journal);
    *record = self.record;
    return status;
}

/* Gives the record another identity, and takes over `sources`, which may be NULL. */
static vxc_status identify(vxc_journal *journal, const vxc_report *identity, json_t *sources,
                           vxc_report *report) {
    json_object_del(journal->header, VXC_RESTS_ON);
    if ((sources && json_object_set_new(journal->header, VXC_RESTS_ON, sources)) ||
        json_object_set_new(journal->header, "identity", vxc_values_json(identity)))
        return vxc_no_memory(report);
    return vxc_journal_rewrite(journal, report);
}

/* That of the work to continue, or else a new one, of version 4 in RFC 4122. */
static vxc_status take_uuid(vxc_partial *self, vxc_report *report) {
    uint32_t *words = self->job.output.uuid.words;
    if (self->record) {
        const json_t *recorded = json_object_get(self->journal.header, "uuid");
        for (size_t i = 0; i < 4; i++)
            words[i] = (uint32_t)json_integer_value(json_array_get(recorded, i));
        return VXC_OK;
    }
    VXC_TRY(vxc_written(vxc_random_bytes(words, sizeof(vxc_uuid)), self->journal.output, report));
    words[1] = (words[1] & ~0xF000U) | 0x4000U;
    words[2] = words[2] >> 2 | 0x80000000U;
    return VXC_OK;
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
    if (self->journal.unlocked && !vxc_journal_is_alone(&self->journal))
        return refuse_busy(&self->journal, report);
    VXC_TRY(require_one_machine(self, report));
    VXC_TRY(recall(self, true, report));
    VXC_TRY(probe(self, report));
    VXC_TRY(take_uuid(self, report));
    vxc_journal *journal = &self->journal;
    vxc_output output = self->job.output;
    vxc_volume_header header = job->header;
    output.partial = journal->partial;
    if (self->record) {
        header.record = self->record;
        output.state = *journal->state == VXC_JOURNAL_WRITING ? VXC_OUTPUT_BEGUN : VXC_OUTPUT_WHOLE;
        output.force |= output.state == VXC_OUTPUT_WHOLE;
    } else {
        VXC_TRY(vxc_journal_is_alone(journal) ? vxc_journal_reset(journal, report)
                                              : refuse_busy(journal, report));
        output.force |= job->idle; /* only other parts can replace it, and each asks for itself */
    }
    VXC_TRY(vxc_sink_create(&self->sink, &output, &header, report));
    uint64_t offset = ((vxc_volume_file *)self->sink)->offset;
    if (!self->record)
        return vxc_journal_start(journal, describe(&self->job, offset), header.size[2], report);
    json_int_t recorded = json_integer_value(json_object_get(journal->header, "voxel-offset"));
    if (output.state == VXC_OUTPUT_BEGUN && (uint64_t)recorded != offset)
        return vxc_refuse(
            report, "the record %s does not fit its partial output; remove it to start afresh",
            journal->path);
    return json_object_get(journal->header, VXC_RESTS_ON)
               ? identify(journal, job->identity, NULL, report)
               : VXC_OK;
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
    VXC_TRY(vxc_journal_sign(&self->journal, true, report));
    self->claimed = true;
    vxc_journal_leave(&self->journal);
    return VXC_OK;
}

bool vxc_partial_is_in_memory(const vxc_partial *self) {
    return vxc_os_is_in_memory(self->journal.path);
}

vxc_checkpoint_place vxc_partial_checkpoints(const vxc_partial *self) {
    const vxc_volume_file *volume = (const vxc_volume_file *)self->sink;
    const vxc_uuid *uuid = &self->job.output.uuid;
    bool lasts = self->job.identity && !vxc_partial_is_in_memory(self);
    int missing = self->journal.slices - vxc_journal_finished_slices(&self->journal);
    return (vxc_checkpoint_place){.folder = lasts ? self->journal.checkpoints : NULL,
                                  .key = vxc_hash(0, uuid, sizeof *uuid),
                                  .reserve = (uint64_t)missing * volume->slice_bytes};
}

int vxc_partial_sweep(const vxc_partial *self) {
    const vxc_journal *journal = &self->journal;
    return journal->state ? vxc_checkpoints_sweep(journal->checkpoints, journal->state + 1) : 0;
}

vxc_sink *vxc_partial_sink(vxc_partial *self) {
    return self->sink;
}

static vxc_status sync_names(vxc_partial *self, vxc_report *report) {
    char folder[VXC_PATH_SIZE];
    int descriptor =
        self->named ? -1 : vxc_os_open(vxc_folder_of(folder, self->journal.path), VXC_OS_READ);
    self->named = true;
    if (descriptor < 0) /* a folder may be writable, and not readable */
        return VXC_OK;
    vxc_status status = vxc_written(vxc_os_sync(descriptor, false), self->journal.output, report);
    vxc_os_close(descriptor);
    return status;
}

static vxc_status refuse_gone(const vxc_journal *journal, vxc_report *report) {
    return vxc_fail(report, VXC_ERROR_OUTPUT,
                    "the record %s was removed while %s was being written; run again",
                    journal->path, journal->output);
}

/* Where locks do not keep another run out, it may have started afresh, and these slices are not in
 * the file that the record now stands for. */
static vxc_status require_own_output(vxc_partial *self, vxc_report *report) {
    const vxc_journal *journal = &self->journal;
    if (!journal->unlocked && !journal->local)
        return VXC_OK;
    int descriptor = ((vxc_volume_file *)self->sink)->file.descriptor;
    const vxc_signer signer = vxc_journal_signer(journal);
    self->displaced = !signer.is_here ||
                      vxc_os_stat(journal->partial).serial != vxc_os_stat_open(descriptor).serial;
    if (!self->displaced)
        return VXC_OK;
    return vxc_fail(
        report, VXC_ERROR_OUTPUT,
        "another run has taken over %s, whose file system has no locks that would keep it out; "
        "give each run its own output, and run all parts on one machine",
        journal->output);
}

vxc_status vxc_partial_keep(void *partial, const vxc_slab *slab, vxc_report *report) {
    vxc_partial *self = partial;
    VXC_TRY(vxc_volume_sync((vxc_volume_file *)self->sink, report));
    VXC_TRY(sync_names(self, report));
    vxc_status status =
        vxc_journal_enter(&self->journal) ? VXC_OK : refuse_gone(&self->journal, report);
    if (status == VXC_OK)
        status = require_own_output(self, report);
    for (int i = 0; i < 2 && status == VXC_OK; i++)
        status = vxc_journal_mark(&self->journal, slab->runs[i], report);
    if (status == VXC_OK)
        status = vxc_journal_sync(&self->journal, report);
    if (status == VXC_OK)
        vxc_partial_sweep(self);
    vxc_journal_leave(&self->journal);
    return status;
}

void vxc_partial_hasten(void *partial) {
    const vxc_partial *self = partial;
    vxc_os_start_sync(((const vxc_volume_file *)self->sink)->file.descriptor);
}

vxc_status vxc_partial_hand_over(vxc_partial *self, const vxc_report *identity,
                                 const vxc_inputs *inputs, vxc_range views, vxc_report *report) {
    if (!vxc_journal_enter(&self->journal))
        return refuse_gone(&self->journal, report);
    VXC_TRY(require_own_output(self, report));
    json_t *sources = vxc_sources_describe(inputs, views);
    return sources ? identify(&self->journal, identity, sources, report) : vxc_no_memory(report);
}

/* Each step may be taken again after a kill. */
static vxc_status make_appear(vxc_partial *self, vxc_report *report) {
    vxc_journal *journal = &self->journal;
    vxc_volume_file *sink = (vxc_volume_file *)self->sink;
    if (*journal->state == VXC_JOURNAL_WRITING) {
        VXC_TRY(vxc_volume_complete(sink, report));
        VXC_TRY(vxc_volume_sync(sink, report));
        VXC_TRY(vxc_journal_advance(journal, VXC_JOURNAL_SEALED, report));
    }
    if (*journal->state == VXC_JOURNAL_SEALED) {
        VXC_TRY(vxc_temporary_clear(&sink->file, report));
        VXC_TRY(vxc_journal_advance(journal, VXC_JOURNAL_CLEARED, report));
        if (sink->file.merges)
            VXC_TRY(vxc_journal_sync(journal, report));
    }
    VXC_TRY(vxc_temporary_place(&sink->file, report));
    VXC_TRY(vxc_temporary_place(&sink->companion, report));
    vxc_journal_remove(journal);
    return VXC_OK;
}

vxc_status vxc_partial_finish(vxc_partial *self, int *missing, vxc_report *report) {
    vxc_journal *journal = &self->journal;
    bool present = vxc_journal_enter(journal);
    VXC_TRY(vxc_journal_refresh(journal, report));
    *missing = journal->slices - vxc_journal_finished_slices(journal);
    if (!present && *journal->state != VXC_JOURNAL_CLEARED) /* else another part was as quick */
        return refuse_gone(journal, report);
    if (present && *journal->state == VXC_JOURNAL_WRITING)
        VXC_TRY(require_own_output(self, report));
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
        const vxc_signer signer = vxc_journal_signer(journal);
        bool alone = vxc_journal_is_alone(journal) && (!signer.process || signer.is_here);
        if (alone && !finished && !self->displaced && !vxc_partial_sweep(self))
            vxc_journal_remove(journal);
        else if (alone && self->claimed && !self->displaced && journal->header)
            vxc_journal_sign(journal, false, NULL);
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
