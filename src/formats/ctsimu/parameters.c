/* A scenario's parameters, with their units and drifts. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "formats/ctsimu/scenario.h"
#include "formats/text/table.h"

enum { MOST_DRIFTS = 16 };

bool vxc_scenario_load(vxc_scenario *file, vxc_reading *reading, const char *path) {
    *file = (vxc_scenario){.reading = reading};
    vxc_format(file->path, sizeof file->path, "%s", path);
    vxc_lines lines;
    if (!vxc_reading_lines(reading, &lines, file->path))
        return false;
    json_error_t error;
    file->root = json_loads(lines.next, JSON_DECODE_INT_AS_REAL, &error);
    vxc_lines_close(&lines);
    if (!file->root)
        vxc_reading_refuse(reading, "%s line %d is not JSON in UTF-8: %s; correct it", path,
                           error.line, error.text);
    return file->root;
}

json_t *vxc_scenario_find(const json_t *json, const char *path) {
    json_t *found = (json_t *)json;
    while (found && *path) {
        char key[64];
        int length = (int)strcspn(path, "/");
        json_t *parent = found;
        found = json_object_get(parent, vxc_format(key, sizeof key, "%.*s", length, path));
        if (!found && strcmp(key, "center") == 0) /* as the first versions spelt it */
            found = json_object_get(parent, "centre");
        path += length + (path[length] == '/');
    }
    return json_is_null(found) ? NULL : found;
}

static json_t *value_of(const json_t *json, const char *path) {
    json_t *found = vxc_scenario_find(json, path);
    return json_is_object(found) ? vxc_scenario_find(found, "value") : found;
}

const char *vxc_scenario_text(const json_t *json, const char *path) {
    const char *text = json_string_value(value_of(json, path));
    return text ? text : "";
}

bool vxc_scenario_flag(const json_t *json, const char *path, bool otherwise) {
    const json_t *value = value_of(json, path);
    if (json_is_string(value))
        return vxc_list_index("true|yes|1", json_string_value(value)) >= 0;
    return value ? json_is_true(value) || json_number_value(value) != 0 : otherwise;
}

/* Without a unit, numbers are in mm or radians already. */
static double factor_of(vxc_scenario *file, const char *unit, vxc_quantity quantity,
                        const char *path) {
    static const double lengths[] = {1e-6, 1e-3, 1, 10, 100, 1000}, angles[] = {VXC_DEGREE, 1};
    if (!*unit || quantity == VXC_SCENARIO_PLAIN)
        return 1;
    bool is_length = quantity == VXC_SCENARIO_LENGTH;
    const char *known = is_length ? "nm|um|mm|cm|dm|m" : "deg|rad";
    int index = vxc_list_index(known, unit);
    if (index >= 0)
        return is_length ? lengths[index] : angles[index];
    vxc_reading_refuse(file->reading, "%s gives %s in `%.40s`; use one of %s", file->path, path,
                       unit, known);
    return 1;
}

double vxc_scenario_number(vxc_scenario *file, const json_t *json, const char *path,
                           vxc_quantity quantity, double otherwise) {
    const json_t *value = value_of(json, path);
    if (!value && !isnan(otherwise))
        return otherwise;
    if (!json_is_number(value) || !(fabs(json_number_value(value)) < 1e12))
        vxc_reading_refuse(file->reading, "%s lacks a usable number for %s; correct it", file->path,
                           path);
    const char *unit = vxc_scenario_text(vxc_scenario_find(json, path), "unit");
    double number = json_number_value(value) * factor_of(file, unit, quantity, path);
    return file->reading->status == VXC_OK ? number : 1;
}

bool vxc_scenario_locate(char path[VXC_PATH_SIZE], const vxc_scenario *file, const char *named) {
    char base[VXC_PATH_SIZE], folder[VXC_PATH_SIZE], start[VXC_PATH_SIZE];
    const char *name = named + strlen(named);
    while (name > named && !strchr("/\\", name[-1]))
        name--;
    vxc_format(start, sizeof start, "%.*s", (int)(name - named), named);
    vxc_find_folder(folder, vxc_folder_of(base, file->path), start);
    if (vxc_find_entry(path, folder, name) && vxc_is_file(path))
        return true;
    vxc_path_join(path, folder, name, NULL);
    return false;
}

/* The values of a drift, from its list or its file. Free them, also after a failure. */
static vxc_table read_drift(vxc_scenario *file, const json_t *drift, const char *path) {
    vxc_reading *reading = file->reading;
    const json_t *values = vxc_scenario_find(drift, "value");
    const char *named = vxc_scenario_text(drift, "file");
    char found[VXC_PATH_SIZE];
    vxc_table table = {0};
    if (!values && *named) {
        if (!vxc_scenario_locate(found, file, named))
            vxc_reading_refuse(reading, "%s takes a drift of %s from %.200s; copy that file too",
                               file->path, path, named);
        else if (vxc_reading_try(reading, vxc_inputs_add(reading->inputs, found, reading->report)))
            vxc_reading_try(reading, vxc_table_read(&table, found, 1, "one number on each line",
                                                    reading->report));
        return table;
    }
    table.rows = json_is_array(values) ? json_array_size(values) : values != NULL;
    table.numbers = calloc(table.rows + 1, sizeof(double));
    if (!table.numbers)
        vxc_reading_try(reading, vxc_no_memory(reading->report));
    for (size_t i = 0; table.numbers && i < table.rows; i++) {
        const json_t *value = json_is_array(values) ? json_array_get(values, i) : values;
        if (!json_is_number(value))
            vxc_reading_refuse(reading, "%s: a drift of %s holds something other than numbers",
                               file->path, path);
        table.numbers[i] = json_number_value(value);
    }
    return table;
}

/* A drift's values are spread evenly from the first view to the last, and joined by lines. */
void vxc_scenario_add_drifts(vxc_scenario *file, const json_t *json, const char *path,
                             vxc_quantity quantity, double *numbers, size_t step) {
    vxc_reading *reading = file->reading;
    const json_t *parameter = vxc_scenario_find(json, path);
    const json_t *drifts = vxc_scenario_find(parameter, "drifts");
    size_t count = json_is_array(drifts) ? json_array_size(drifts) : drifts != NULL;
    if (vxc_scenario_find(parameter, "drift") || count > MOST_DRIFTS)
        vxc_reading_refuse(reading,
                           "%s: %s has a `drift` of an early version, or over %d `drifts`; write "
                           "it as version 1.2 does",
                           file->path, path, MOST_DRIFTS);
    for (size_t k = 0; k < count && reading->status == VXC_OK; k++) {
        const json_t *drift = json_is_array(drifts) ? json_array_get(drifts, k) : drifts;
        if (!vxc_scenario_flag(drift, "known_to_reconstruction", true)) {
            file->unknown++;
            continue;
        }
        const char *unit = vxc_scenario_text(drift, "unit");
        double factor =
            factor_of(file, *unit ? unit : vxc_scenario_text(parameter, "unit"), quantity, path);
        vxc_table table = read_drift(file, drift, path);
        for (int view = 0; reading->status == VXC_OK && table.rows && view < file->views; view++) {
            double at = (double)(table.rows - 1) * view / VXC_MAX(file->views - 1, 1);
            size_t below = (size_t)at, above = VXC_MIN(below + 1, table.rows - 1);
            double rise = table.numbers[above] - table.numbers[below];
            numbers[view * step] += factor * (table.numbers[below] + (at - (double)below) * rise);
        }
        free(table.numbers);
    }
}
