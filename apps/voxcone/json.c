#include "json.h"

#include "text.h"

static json_t *to_json_value(const vxc_value *value) {
    if (value->kind == VXC_VALUE_TEXT)
        return to_json_text(value->text);
    if (value->kind == VXC_VALUE_BOOLEAN)
        return json_boolean(value->numbers[0] != 0);
    if (value->count == 1)
        return to_json_number(value->numbers[0]);
    json_t *array = json_array();
    const double *numbers = value->numbers;
    bool pairs = value->kind == VXC_VALUE_PAIRS;
    for (int i = 0; i < value->count; i += 1 + pairs)
        json_array_append_new(array, pairs ? json_pack("[oo]", to_json_number(numbers[i]),
                                                       to_json_number(numbers[i + 1]))
                                           : to_json_number(numbers[i]));
    return array;
}

json_t *warnings_json(const vxc_report *report) {
    json_t *warnings = json_array();
    const vxc_warning *warning;
    for (size_t i = 0; (warning = vxc_report_warning(report, i)); i++)
        json_array_append_new(warnings, json_pack("{s:s, s:o}", "code", warning->code, "message",
                                                  to_json_text(warning->message)));
    return warnings;
}

json_t *job_json(const cli_job *job, vxc_status status) {
    const char *outcome = status == VXC_OK ? "ok" : status == VXC_CANCELLED ? "cancelled" : "error";
    json_t *object =
        json_pack("{s:s, s:s, s:O, s:f, s:i}", "status", outcome, "version", vxc_version(),
                  "warnings", job->warnings, "seconds", now() - job->started, "resumed-slices", 0);
    if (status != VXC_OK)
        json_object_set_new(object, "error", to_json_text(job_error(job)));

    json_t *origins = json_object(), *timings = json_object();
    const vxc_value *value;
    for (size_t i = 0; (value = vxc_report_value(job->report, i)); i++) {
        json_object_set_new(object, value->name, to_json_value(value));
        json_object_set_new(origins, value->name, to_json_text(value->origin));
    }
    const vxc_timing *timing;
    for (size_t i = 0; (timing = vxc_report_timing(job->report, i)); i++)
        json_object_set_new(timings, timing->stage, json_real(timing->seconds));
    json_object_update(object, job->results);
    json_object_set_new(object, "timings", timings);
    json_object_set_new(object, "origins", origins);
    return object;
}

void print_json(const cli_job *job, vxc_status status) {
    json_t *object = job_json(job, status);
    /* Fifteen digits give back a number as it was typed; ASCII keeps C1 controls off a terminal. */
    json_dumpf(object, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(15) | JSON_ENSURE_ASCII);
    putchar('\n');
    json_decref(object);
}
