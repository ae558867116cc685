#include "json.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "text.h"

json_t *to_json_text(const char *text) {
    static const char replacement[] = "\xEF\xBF\xBD";
    char *valid = text ? malloc(3 * strlen(text) + 1) : NULL;
    if (!valid)
        return json_null();
    char *end = valid;
    while (*text) {
        size_t length = utf8_length(text);
        end = length ? mempcpy(end, text, length) : stpcpy(end, replacement);
        text += length ? length : 1;
    }
    json_t *string = json_stringn(valid, (size_t)(end - valid));
    free(valid);
    return string;
}

json_t *to_json_number(double number) {
    if (!isfinite(number))
        return json_null();
    if (fabs(number) < 0x1p53 && number == (double)(json_int_t)number)
        return json_integer((json_int_t)number);
    return json_real(number);
}

void result_text(cli_job *job, const char *name, const char *text) {
    json_object_set_new(job->results, name, to_json_text(text));
}

void result_number(cli_job *job, const char *name, double number) {
    json_object_set_new(job->results, name, to_json_number(number));
}

static json_t *to_json_value(const vxc_value *value) {
    if (value->kind == VXC_VALUE_TEXT)
        return to_json_text(value->text);
    if (value->kind == VXC_VALUE_BOOLEAN)
        return json_boolean(value->numbers[0] != 0);
    if (value->count == 1)
        return to_json_number(value->numbers[0]);
    json_t *array = json_array();
    for (int i = 0; i < value->count; i++)
        json_array_append_new(array, to_json_number(value->numbers[i]));
    return array;
}

void print_json(const cli_job *job, vxc_status status) {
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

    /* Fifteen digits give back a number as it was typed; ASCII keeps C1 controls off a terminal. */
    json_dumpf(object, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(15) | JSON_ENSURE_ASCII);
    putchar('\n');
    json_decref(object);
}
