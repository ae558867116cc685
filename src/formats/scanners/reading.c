#include "formats/scanners/reading.h"

#include <stdlib.h>
#include <string.h>

bool vxc_reading_try(vxc_reading *reading, vxc_status status) {
    if (reading->status == VXC_OK)
        reading->status = status;
    return reading->status == VXC_OK;
}

vxc_field vxc_field_number(vxc_reading *reading, vxc_field field) {
    if (!field.text)
        return field;
    char text[128];
    const char *cursor = vxc_format(text, sizeof text, "%s", field.text);
    char *comma = strchr(text, ',');
    if (comma) /* no scanner groups thousands */
        *comma = '.';
    if (!vxc_scan_number(&cursor, &field.number) || *cursor || strlen(field.text) >= sizeof text)
        vxc_reading_refuse(reading,
                           "%s line %d: %s is `%.80s`, which is not a number; correct it, or copy "
                           "the file again",
                           field.path, field.line, field.key, field.text);
    return field;
}

static char *origin_of(char origin[160], vxc_field field) {
    const char *name = vxc_base_name(field.path);
    return field.line ? vxc_format(origin, 160, "%.120s line %d", name, field.line)
                      : vxc_format(origin, 160, "%.120s", name);
}

void vxc_reading_set_text(vxc_reading *reading, const char *option, vxc_field from,
                          const char *text) {
    if (!from.text || reading->status != VXC_OK)
        return;
    char where[VXC_MESSAGE_SIZE], origin[160];
    if (from.line)
        vxc_format(where, sizeof where, "%s line %d, %s: ", from.path, from.line, from.key);
    else
        vxc_format(where, sizeof where, "%s, %s: ", from.path, from.key);
    vxc_fact fact = {.text = text, .origin = origin_of(origin, from)};
    reading->status = reading->put(reading, option, fact, where);
}

void vxc_reading_set(vxc_reading *reading, const char *option, vxc_field from, double number) {
    char text[32];
    vxc_reading_set_text(reading, option, from, vxc_format_numbers(text, sizeof text, &number, 1));
}

void vxc_reading_set_pitch(vxc_reading *reading, vxc_field from, double column, double row) {
    char text[64];
    vxc_reading_set_text(reading, "pixel-size", from,
                         vxc_format(text, sizeof text, "%.15g, %.15g", column, row));
}

void vxc_reading_set_shift(vxc_reading *reading, const char *option, vxc_field from,
                           double pixels) {
    double extent = vxc_reading_number(reading, strcmp(option, "center") == 0 ? "columns" : "rows");
    if (pixels != 0)
        vxc_reading_set(reading, option, from, (extent - 1) / 2 + pixels);
}

void vxc_reading_set_list(vxc_reading *reading, const char *option, const char *path,
                          vxc_buffer list) {
    vxc_fact fact = {.list = (double *)list.data,
                     .count = list.bytes / sizeof(double),
                     .origin = origin_of((char[160]){0}, vxc_field_of(path, ""))};
    if (reading->status == VXC_OK)
        reading->status = reading->put(reading, option, fact, "");
    else
        free(list.data);
}

void vxc_reading_show(vxc_reading *reading, const char *name, vxc_field field) {
    char label[64], text[256], origin[160];
    if (field.text && reading->status == VXC_OK)
        vxc_report_text(reading->report, vxc_format(label, sizeof label, "scanner-%s", name),
                        vxc_format(text, sizeof text, "%s", field.text), origin_of(origin, field));
}

void vxc_reading_limit(vxc_reading *reading, const char *path, size_t views) {
    if (views > VXC_MAX_VIEWS)
        vxc_reading_refuse(reading, "%s has more views than the limit, %d", path, VXC_MAX_VIEWS);
}

double *vxc_reading_append(vxc_reading *reading, const char *path, vxc_buffer *list, size_t *views,
                           size_t width) {
    vxc_reading_limit(reading, path, ++*views);
    if (reading->status != VXC_OK)
        return NULL;
    double *view = vxc_buffer_add(list, NULL, width * sizeof *view);
    if (!view)
        reading->status = vxc_no_memory(reading->report);
    return view;
}

bool vxc_reading_lines(vxc_reading *reading, vxc_lines *lines, const char *path) {
    return vxc_reading_try(reading, vxc_inputs_add(reading->inputs, path, reading->report)) &&
           vxc_reading_try(reading, vxc_lines_open(lines, path, reading->report));
}
