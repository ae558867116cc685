#include "core/report.h"

#include <stdlib.h>
#include <string.h>

#include "core/text.h"
#include "os/thread.h"

enum { MAX_WARNINGS = 64, MAX_VALUES = 320, MAX_TIMINGS = 32 };

typedef struct {
    vxc_value value;
    double numbers[]; /* and then the name, the text and the origin */
} stored_value;

struct vxc_report {
    vxc_mutex lock;
    char error[VXC_MESSAGE_SIZE];
    _Atomic bool lacks; /* a value for which there was no memory */
    size_t warning_count, value_count, timing_count;
    vxc_warning warnings[MAX_WARNINGS];
    char messages[MAX_WARNINGS][VXC_MESSAGE_SIZE];
    stored_value *values[MAX_VALUES];
    vxc_timing timings[MAX_TIMINGS];
};

vxc_report *vxc_report_create(void) {
    vxc_report *report = calloc(1, sizeof *report);
    if (report)
        vxc_mutex_init(&report->lock);
    return report;
}

void vxc_report_destroy(vxc_report *report) {
    if (!report)
        return;
    for (size_t i = 0; i < report->value_count; i++)
        free(report->values[i]);
    vxc_mutex_destroy(&report->lock);
    free(report);
}

const char *vxc_report_error(const vxc_report *report) {
    return report ? report->error : "";
}

const vxc_warning *vxc_report_warning(const vxc_report *report, size_t index) {
    return report && index < report->warning_count ? &report->warnings[index] : NULL;
}

bool vxc_has_warned(const vxc_report *report, const char *code) {
    bool found = false;
    for (size_t i = 0; report && i < report->warning_count; i++)
        found |= strcmp(report->warnings[i].code, code) == 0;
    return found;
}

const vxc_value *vxc_report_value(const vxc_report *report, size_t index) {
    return report && index < report->value_count ? &report->values[index]->value : NULL;
}

const vxc_timing *vxc_report_timing(const vxc_report *report, size_t index) {
    return report && index < report->timing_count ? &report->timings[index] : NULL;
}

static size_t index_of(const vxc_report *report, const char *name) {
    size_t i = 0;
    while (i < report->value_count && strcmp(report->values[i]->value.name, name) != 0)
        i++;
    return i;
}

const vxc_value *vxc_report_find(const vxc_report *report, const char *name) {
    return report ? vxc_report_value(report, index_of(report, name)) : NULL;
}

void vxc_report_begin(vxc_report *report) {
    if (report)
        report->error[0] = '\0';
}

void vxc_report_set_error(vxc_report *report, const char *format, ...) {
    if (!report)
        return;
    va_list arguments;
    va_start(arguments, format);
    vxc_lock(&report->lock);
    if (!report->error[0])
        vxc_vformat(report->error, sizeof report->error, format, arguments);
    vxc_unlock(&report->lock);
    va_end(arguments);
}

void vxc_warn(vxc_report *report, const char *code, const char *format, ...) {
    if (!report)
        return;
    char message[VXC_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vxc_vformat(message, sizeof message, format, arguments);
    va_end(arguments);

    vxc_lock(&report->lock);
    size_t i = 0;
    while (i < report->warning_count && strcmp(report->messages[i], message) != 0)
        i++;
    if (i == report->warning_count && i < MAX_WARNINGS) {
        memcpy(report->messages[i], message, strlen(message) + 1);
        report->warnings[report->warning_count++] = (vxc_warning){code, report->messages[i]};
    }
    vxc_unlock(&report->lock);
}

void vxc_report_time(vxc_report *report, const char *stage, double seconds) {
    if (!report)
        return;
    vxc_lock(&report->lock);
    size_t i = 0;
    while (i < report->timing_count && strcmp(report->timings[i].stage, stage) != 0)
        i++;
    if (i == report->timing_count && i < MAX_TIMINGS)
        report->timings[report->timing_count++].stage = stage;
    if (i < report->timing_count)
        report->timings[i].seconds += seconds;
    vxc_unlock(&report->lock);
}

void vxc_report_put(vxc_report *report, vxc_value value) {
    if (!report)
        return;
    char numbers[256];
    if (!value.text)
        value.text = vxc_format_numbers(numbers, sizeof numbers, value.numbers, value.count);
    size_t bytes = strlen(value.name) + strlen(value.text) + strlen(value.origin) + 3;
    stored_value *stored = malloc(sizeof *stored + (size_t)value.count * sizeof(double) + bytes);
    if (!stored) {
        report->lacks = true;
        return;
    }
    for (int i = 0; i < value.count; i++)
        stored->numbers[i] = value.numbers[i];
    char *name = (char *)(stored->numbers + value.count);
    char *text = stpcpy(name, value.name) + 1, *origin = stpcpy(text, value.text) + 1;
    stpcpy(origin, value.origin);
    stored->value = (vxc_value){name, text, origin, value.kind, value.count, stored->numbers};

    vxc_lock(&report->lock);
    size_t i = index_of(report, value.name);
    stored_value *unused = stored;
    if (i < MAX_VALUES) {
        unused = report->values[i];
        report->values[i] = stored;
        report->value_count = VXC_MAX(report->value_count, i + 1);
    }
    vxc_unlock(&report->lock);
    free(unused);
}

void vxc_report_number(vxc_report *report, const char *name, double number, const char *origin) {
    vxc_report_put(report, (vxc_value){name, NULL, origin, VXC_VALUE_NUMBERS, 1, &number});
}

void vxc_report_text(vxc_report *report, const char *name, const char *text, const char *origin) {
    vxc_report_put(report, (vxc_value){name, text, origin, VXC_VALUE_TEXT, 0, NULL});
}

void vxc_report_add_values(vxc_report *report, const vxc_report *from) {
    const vxc_value *value;
    for (size_t i = 0; (value = vxc_report_value(from, i)); i++)
        vxc_report_put(report, *value);
}

void vxc_report_add_warnings(vxc_report *report, const vxc_report *from) {
    const vxc_warning *warning;
    for (size_t i = 0; (warning = vxc_report_warning(from, i)); i++)
        vxc_warn(report, warning->code, "%s", warning->message);
}

vxc_status vxc_check_whole(const vxc_report *values, vxc_report *report) {
    return values && !values->lacks ? VXC_OK : vxc_no_memory(report);
}

vxc_status vxc_tick(const vxc_run *run, const char *stage, int64_t done, int64_t total,
                    vxc_report *report) {
    if (run && run->progress && run->progress(run->user, stage, done, total))
        return vxc_fail(report, VXC_CANCELLED, "cancelled");
    return VXC_OK;
}

const char *vxc_version(void) {
    return VXC_VERSION;
}
