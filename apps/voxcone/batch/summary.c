/* What became of each scan: for --json, and as a table. */
#include <stdlib.h>
#include <string.h>

#include "batch.h"

const char *const outcome_names[] = {"waiting", "made", "resumed", "kept", "failed", "stopped"};

json_t *scan_entry(const batch_scan *scan) {
    json_t *entry = json_pack("{s:o, s:o, s:o, s:s}", "name", to_json_text(scan->name), "input",
                              to_json_text(scan->input), "output", to_json_text(scan->output),
                              "outcome", outcome_names[scan->outcome]);
    json_t *report = scan->report ? json_loads(scan->report, 0, NULL)
                                  : json_pack("{s:s, s:s, s:[]}", "status", "cancelled", "error",
                                              "not begun", "warnings");
    json_object_update_missing(entry, report);
    json_decref(report);
    return entry;
}

/* Lists are cut where the text is full. */
short_text entry_text(const json_t *entry, const char *name) {
    const json_t *value = json_object_get(entry, name);
    size_t count = json_array_size(value);
    bool is_shape = strcmp(name, "shape") == 0; /* people give x first */
    short_text result = {""};
    if (json_is_number(value) && strcmp(name, "seconds") == 0)
        return format_duration(json_number_value(value));
    if (json_is_string(value))
        snprintf(result.text, sizeof result.text, "%s", json_string_value(value));
    if (json_is_number(value))
        snprintf(result.text, sizeof result.text, "%.6g", json_number_value(value));
    for (size_t i = 0; i < count; i++) {
        size_t used = strlen(result.text);
        snprintf(result.text + used, sizeof result.text - used, "%s%.6g",
                 !i         ? ""
                 : is_shape ? " x "
                            : ", ",
                 json_number_value(json_array_get(value, is_shape ? count - 1 - i : i)));
    }
    return result;
}

size_t batch_count(const batch_list *list, scan_outcome outcome) {
    size_t count = 0;
    for (size_t i = 0; i < list->count; i++)
        count += list->scans[i].outcome == outcome;
    return count;
}

short_text batch_tally(const batch_list *list) {
    short_text result = {""};
    for (int i = 1; i <= SCAN_OUTCOMES; i++) {
        scan_outcome outcome = i % SCAN_OUTCOMES; /* those that wait come last */
        size_t count = batch_count(list, outcome), used = strlen(result.text);
        if (count)
            snprintf(result.text + used, sizeof result.text - used, "%s%zu %s", used ? ", " : "",
                     count, outcome_names[outcome]);
    }
    return result;
}

/* Counts characters of UTF-8, not bytes. */
static int width_of(const char *text) {
    int width = 0;
    for (; *text; text++)
        width += (*text & 0xC0) != 0x80;
    return width;
}

static void print_row(const batch_list *list, int width, const char *const cells[6]) {
    job_say(list->job, "%s%*s  %-7s  %-18s  %8s  %11s%s%s", cells[0], width - width_of(cells[0]),
            "", cells[1], cells[2], cells[3], cells[4], *cells[5] ? "  " : "", cells[5]);
}

/* A failure's message, or else the codes of the warnings. */
static void list_notes(char *notes, size_t size, const json_t *entry, scan_outcome outcome) {
    const json_t *warnings = json_object_get(entry, "warnings");
    const char *error = json_string_value(json_object_get(entry, "error"));
    snprintf(notes, size, "%s", outcome == SCAN_FAILED && error ? error : "");
    for (size_t i = 0; outcome != SCAN_FAILED && i < json_array_size(warnings); i++) {
        const short_text code = entry_text(json_array_get(warnings, i), "code");
        size_t used = strlen(notes);
        snprintf(notes + used, size - used, "%s%s", used ? ", " : "", code.text);
    }
}

void batch_print_table(const batch_list *list) {
    int width = width_of("Scan");
    for (size_t i = 0; i < list->count; i++)
        width = width_of(list->scans[i].name) > width ? width_of(list->scans[i].name) : width;
    print_row(list, width,
              (const char *[]){"Scan", "Outcome", "Voxels", "Center", "Time", "Notes"});
    for (const batch_scan *scan = list->scans; scan < list->scans + list->count; scan++) {
        json_t *entry = scan_entry(scan);
        const json_t *facts = scan_is_done(scan) ? entry : NULL;
        const short_text shape = entry_text(facts, "shape"), center = entry_text(facts, "center"),
                         time = entry_text(facts, "seconds");
        char notes[2048];
        list_notes(notes, sizeof notes, entry, scan->outcome);
        print_row(list, width,
                  (const char *[]){scan->name, outcome_names[scan->outcome], shape.text,
                                   center.text, time.text, notes});
        json_decref(entry);
    }
    job_say(list->job, "%s, in %s", batch_tally(list).text,
            format_duration(now() - list->job->started).text);
}
