/* A receipt is a JSON object beside the output. Its `finished` holds the `identity` of the scan,
 * the `stamp` of the output and the `report` of the run. Its `begun` holds the first two as they
 * were when a run began, and so tells whose an output is if that run was killed as it finished. */
#include "task.h"

#include <errno.h>
#include <string.h>

#include "../arguments.h"
#include "../json.h"
#include "../program.h"
#include "files.h"

enum { RECEIPT_VERSION = 1, DIGITS = JSON_COMPACT | JSON_REAL_PRECISION(15) };

static bool is_for_each_scan(const vxc_option *row) {
    return strcmp(row->name, "report") != 0;
}

static vxc_status cannot_write(batch_task *task, const char *path) {
    return job_fail(&task->job, VXC_ERROR_OUTPUT, "cannot write %s: %s", path, strerror(errno));
}

static vxc_status set(batch_task *task, const char *name, const char *text) {
    return vxc_options_set(task->job.options, name, text, task->job.report);
}

static vxc_status take_options(batch_task *task, const cli_job *batch, const double *caps) {
    cli_job *job = &task->job, flags = {.flags = batch->flags, .flag_count = batch->flag_count};
    if (!job->options || !job->report)
        return job_no_memory(job);
    flags.report = job->report;
    TRY(set(task, "resume", "yes"));
    TRY(apply_flags(&flags, job->options, is_for_each_scan));
    static const char *const names[] = {"memory", "gpu-memory"};
    for (size_t i = 0; caps && i < COUNT(names); i++) {
        short_text bytes;
        snprintf(bytes.text, sizeof bytes.text, "%.0f", caps[i]);
        if (task->scan->stated[i])
            TRY(set(task, names[i], bytes.text));
    }
    return VXC_OK;
}

static vxc_status open_scan(batch_task *task) {
    vxc_scan_destroy(task->handle);
    vxc_options_suit_output(task->job.options, task->scan->output);
    return vxc_scan_open(&task->handle, task->scan->input, task->job.options, task->job.report);
}

/* Those would be written under this scan's name. */
static vxc_status refuse_other_views(batch_task *task) {
    const vxc_warning *warning;
    for (size_t i = 0; (warning = vxc_report_warning(task->job.report, i)); i++)
        if (strcmp(warning->code, "input-overridden") == 0)
            return job_fail(&task->job, VXC_ERROR_INPUT, "%s", warning->message);
    return VXC_OK;
}

static vxc_status identify(batch_task *task) {
    vxc_report *identity = vxc_report_create();
    vxc_status status = vxc_scan_identify(task->handle, identity, task->job.report);
    task->identity = json_object();
    const vxc_value *value;
    for (size_t i = 0; status == VXC_OK && (value = vxc_report_value(identity, i)); i++)
        if (json_object_set_new(task->identity, value->name, to_json_text(value->text)) != 0)
            status = job_no_memory(&task->job);
    vxc_report_destroy(identity);
    return status;
}

/* One that is missing, damaged or of a later version vouches for nothing. */
static vxc_status read_receipt(batch_task *task) {
    task->receipt = json_load_file(task->scan->receipt, 0, NULL);
    if (json_integer_value(json_object_get(task->receipt, "version")) != RECEIPT_VERSION) {
        json_decref(task->receipt);
        task->receipt = json_pack("{s:i}", "version", RECEIPT_VERSION);
    }
    return task->receipt ? VXC_OK : job_no_memory(&task->job);
}

static bool print_receipt(FILE *file, const void *receipt) {
    return json_dumpf(receipt, file, DIGITS) == 0 && fputc('\n', file) != EOF;
}

/* Takes over `report`, which may be NULL. */
static vxc_status record(batch_task *task, const char *stage, json_t *report) {
    json_object_del(task->receipt, "begun");
    json_t *entry = json_pack("{s:O, s:s, s:o*}", "identity", task->identity, "stamp",
                              stamp_of(task->scan->output).text, "report", report);
    if (json_object_set_new(task->receipt, stage, entry) != 0)
        return job_no_memory(&task->job);
    return replace_file(task->scan->receipt, print_receipt, task->receipt)
               ? VXC_OK
               : cannot_write(task, task->scan->receipt);
}

static bool has_stamp(const json_t *entry, const char *stamp) {
    const char *recorded = json_string_value(json_object_get(entry, "stamp"));
    return recorded && strcmp(recorded, stamp) == 0;
}

static const char *first_change(json_t *before, json_t *now) {
    json_t *sides[] = {now, before}, *value;
    const char *name;
    for (int side = 0; side < 2; side++)
        json_object_foreach(sides[side], name, value) {
            if (!json_equal(value, json_object_get(sides[1 - side], name)))
                return name;
        }
    return NULL;
}

static vxc_status refuse_change(batch_task *task, const json_t *before, const char *name) {
    const char *was = json_string_value(json_object_get(before, name)),
               *is = json_string_value(json_object_get(task->identity, name));
    return job_fail(&task->job, VXC_ERROR_INPUT,
                    "%s was made with other inputs or options: `%s` was %.300s, and now is %.300s; "
                    "give --update to make it again, or choose another output",
                    task->scan->output, name, was ? was : "the default", is ? is : "the default");
}

static vxc_status check_once(batch_task *task) {
    TRY(vxc_scan_draw_sections(task->handle, task->scan->picture, task->job.report));
    return vxc_scan_check_output(task->handle, task->scan->output, task->job.report);
}

/* If only `resume` is in the way, the slices that are there are of no use to this recipe. */
static vxc_status check_output(batch_task *task) {
    if (!make_folders_for(task->scan->output))
        return cannot_write(task, task->scan->output);
    vxc_status status = check_once(task);
    if (status != VXC_ERROR_INPUT)
        return status;
    TRY(set(task, "resume", "no"));
    TRY(open_scan(task));
    TRY(check_once(task));
    task->drops = true;
    return VXC_OK;
}

static vxc_status reopen_with(batch_task *task, const char *name) {
    TRY(set(task, name, "yes"));
    return open_scan(task);
}

/* A run of this recipe was killed while or after it put the output in place. If that is whole, the
 * check refuses it as one that exists. */
static vxc_status take_over(batch_task *task) {
    TRY(reopen_with(task, "resume"));
    vxc_status status = check_once(task);
    if (status != VXC_ERROR_INPUT)
        return status;
    task->kept = json_pack("{s:s, s:[{s:s, s:s}]}", "status", "ok", "warnings", "code",
                           "report-lost", "message",
                           "the output appeared after a batch had begun it and was killed, so its "
                           "values, warnings and "
                           "sections are not known; remove it to have it made again");
    return task->kept ? VXC_OK : job_no_memory(&task->job);
}

/* For an output that is there, without `force`. What no receipt accounts for, the check refuses. */
static vxc_status judge_output(batch_task *task, const char *stamp, bool updates) {
    const json_t *finished = json_object_get(task->receipt, "finished"),
                 *begun = json_object_get(task->receipt, "begun");
    if (has_stamp(finished, stamp)) {
        json_t *identity = json_object_get(finished, "identity");
        const char *change = first_change(identity, task->identity);
        if (change && !updates)
            return refuse_change(task, identity, change);
        if (change)
            TRY(reopen_with(task, "force"));
        else
            task->kept = json_copy(json_object_get(finished, "report"));
        task->scan->drawn = true;
        return task->kept ? VXC_OK : check_output(task);
    }
    if (begun && !has_stamp(begun, stamp) &&
        json_equal(json_object_get(begun, "identity"), task->identity))
        return take_over(task);
    if (finished)
        return job_fail(&task->job, VXC_ERROR_INPUT,
                        "%s has changed since a batch wrote it; remove it to have it made again, "
                        "or leave this scan out",
                        task->scan->output);
    return check_output(task);
}

vxc_status task_open(batch_task *task, const cli_job *batch, batch_scan *scan, const double *caps) {
    *task = (batch_task){.scan = scan, .job = program_job()};
    cli_job *job = &task->job;
    job->about = scan->name;
    TRY(take_options(task, batch, caps));
    TRY(open_scan(task));
    if (job_number(job, "watch") > 0)
        return job_fail(job, VXC_ERROR_INPUT,
                        "an INI file asks for `watch`, which a batch cannot wait for; remove it "
                        "there, or use voxcone reconstruct");
    TRY(refuse_other_views(task));
    TRY(identify(task));
    TRY(read_receipt(task));
    const short_text stamp = stamp_of(scan->output);
    return *stamp.text && job_number(job, "force") == 0
               ? judge_output(task, stamp.text, job_flag(batch, "update"))
               : check_output(task);
}

/* As job_json, with warnings that have not been shown yet. */
static json_t *whole_report(const batch_task *task) {
    json_t *report = job_json(&task->job, VXC_OK);
    json_object_set_new(report, "warnings", warnings_json(task->job.report));
    return report;
}

vxc_status task_write(batch_task *task, vxc_plan *plan) {
    cli_job *job = &task->job;
    const char *output = task->scan->output;
    TRY(vxc_plan_claim(plan, output, job->report));
    TRY(record(task, "begun", NULL));
    const short_text before = stamp_of(output);
    vxc_status status = vxc_plan_write(plan, output, &job->run, job->report);
    if (status == VXC_OK)
        return record(task, "finished", whole_report(task));
    if (strcmp(before.text, stamp_of(output).text) != 0)
        return status;
    /* Whatever appears there later is not this run's. */
    json_object_del(task->receipt, "begun");
    if (json_object_get(task->receipt, "finished"))
        replace_file(task->scan->receipt, print_receipt, task->receipt);
    else
        remove(task->scan->receipt);
    return status;
}

void task_conclude(batch_task *task, vxc_status status) {
    batch_scan *scan = task->scan;
    cli_job *job = &task->job;
    bool kept = status == VXC_OK && task->kept;
    bool resumed = job_number(job, "resumed-slices") + job_number(job, "resumed-iterations") > 0;
    scan->outcome = kept                      ? SCAN_KEPT
                    : status == VXC_CANCELLED ? SCAN_STOPPED
                    : status != VXC_OK        ? SCAN_FAILED
                    : resumed                 ? SCAN_RESUMED
                                              : SCAN_MADE;
    if (!kept) {
        scan->drawn = status == VXC_OK;
        job_show_warnings(job);
    }
    json_t *report = kept ? json_incref(task->kept) : job_json(job, status);
    scan->report = json_dumps(report, DIGITS);
    json_decref(report);
}

void task_close(batch_task *task) {
    vxc_scan_destroy(task->handle);
    json_decref(task->identity);
    json_decref(task->receipt);
    json_decref(task->kept);
    program_free(&task->job);
}
