#include "job.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "console.h"
#include "text.h"

double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static int compare_times(const void *a, const void *b) {
    double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}

double median_of(double *times, int count) {
    qsort(times, (size_t)count, sizeof *times, compare_times);
    return (times[(count - 1) / 2] + times[count / 2]) / 2;
}

size_t element_count(const vxc_array *array) {
    size_t count = 1;
    for (int axis = 0; axis < array->rank; axis++)
        count *= (size_t)array->shape[axis];
    return count;
}

const char *job_flag(const cli_job *job, const char *name) {
    for (size_t i = job->flag_count; i-- > 0;)
        if (strcmp(job->flags[i].name, name) == 0)
            return job->flags[i].value;
    return NULL;
}

vxc_status job_fail(cli_job *job, vxc_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    if (!job->error[0])
        vsnprintf(job->error, sizeof job->error, format, arguments);
    va_end(arguments);
    return status;
}

vxc_status job_no_memory(cli_job *job) {
    return job_fail(job, VXC_ERROR_MEMORY, "out of memory");
}

const char *job_error(const cli_job *job) {
    return job->error[0] ? job->error : vxc_report_error(job->report);
}

static bool holds(const json_t *array, const json_t *item) {
    for (size_t i = 0; i < json_array_size(array); i++)
        if (json_equal(json_array_get(array, i), item))
            return true;
    return false;
}

void job_warn(cli_job *job, const char *code, const char *message) {
    json_t *entry = json_pack("{s:s, s:o}", "code", code, "message", to_json_text(message));
    if (!holds(job->warnings, entry)) {
        json_array_append(job->warnings, entry);
        console_line(stderr, "warning: %s%s%s [%s]", job->about ? job->about : "",
                     job->about ? ": " : "", message, code);
    }
    json_decref(entry);
}

void job_show_warnings(cli_job *job) {
    const vxc_warning *warning;
    for (size_t i = 0; (warning = vxc_report_warning(job->report, i)); i++)
        if (!job->steps.withholds || !job->steps.withholds(warning->code))
            job_warn(job, warning->code, warning->message);
}

void result_text(cli_job *job, const char *name, const char *text) {
    json_object_set_new(job->results, name, to_json_text(text));
}

void result_number(cli_job *job, const char *name, double number) {
    json_object_set_new(job->results, name, to_json_number(number));
}

void job_set_total(cli_job *job, const char *name, int64_t count) {
    result_number(job, name, (double)count);
    json_object_set_new(job->totals, name, json_sprintf("%lld", (long long)count));
}

vxc_status job_restart_report(cli_job *job) {
    job_show_warnings(job);
    vxc_report_destroy(job->report);
    job->report = vxc_report_create();
    return job->report ? VXC_OK : job_no_memory(job);
}

const char *job_text(const cli_job *job, const char *name) {
    const vxc_value *value = vxc_report_find(job->report, name);
    const char *total = json_string_value(json_object_get(job->totals, name));
    return total ? total : value ? value->text : "";
}

double job_number(const cli_job *job, const char *name) {
    const vxc_value *value = vxc_report_find(job->report, name);
    if (json_object_get(job->totals, name))
        return json_number_value(json_object_get(job->results, name));
    return value && value->count > 0 ? value->numbers[0] : 0;
}

double job_seconds(const cli_job *job, const char *stage) {
    const vxc_timing *timing;
    for (size_t i = 0; (timing = vxc_report_timing(job->report, i)); i++)
        if (strcmp(timing->stage, stage) == 0)
            return timing->seconds;
    return 0;
}

vxc_status job_repeat(cli_job *job, int *count) {
    const char *text = job_flag(job, "repeat");
    char *end = "";
    long number = text ? strtol(text, &end, 10) : *count;
    if (*end || number < 1 || number > MAX_REPEAT)
        return job_fail(job, VXC_ERROR_INPUT,
                        "repeat must be a whole number from 1 to %d, not '%s'", MAX_REPEAT, text);
    *count = (int)number;
    return VXC_OK;
}

void job_say(const cli_job *job, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    if (!job->json)
        console_vline(stdout, format, arguments);
    va_end(arguments);
}

/* A GPU works, and is given its work, while the host is in the other stages. */
static bool overlaps(const char *stage) {
    return strcmp(stage, "device") == 0 || strcmp(stage, "submit") == 0;
}

void job_show_times(const cli_job *job) {
    double total = now() - job->started;
    console_line(stderr, "Done in %s", format_duration(total).text);
    const vxc_timing *timing;
    for (size_t i = 0; (timing = vxc_report_timing(job->report, i)); i++) {
        short_text time = format_duration(timing->seconds);
        if (overlaps(timing->stage))
            console_line(stderr, "  %-14s %10s  alongside the rest", timing->stage, time.text);
        else
            console_line(stderr, "  %-14s %10s %4.0f%%", timing->stage, time.text,
                         100 * timing->seconds / total);
    }
}
