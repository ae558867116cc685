/* From the fields of a scanner file to options. */
#include <stdlib.h>
#include <string.h>

#include "io/scanner_format.h"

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

void vxc_reading_set_text(vxc_reading *reading, vxc_option_id id, vxc_field from,
                          const char *text) {
    if (!from.text || reading->status != VXC_OK)
        return;
    char where[VXC_MESSAGE_SIZE];
    vxc_setting setting = {.level = VXC_LEVEL_SCANNER};
    origin_of(setting.origin, from);
    vxc_format(where, sizeof where, "%s line %d, %s: ", from.path, from.line, from.key);
    if (vxc_reading_try(reading, vxc_setting_parse(&setting, id, text, where, reading->report)))
        vxc_options_put(reading->options, id, &setting);
}

void vxc_reading_set(vxc_reading *reading, vxc_option_id id, vxc_field from, double number) {
    char text[32];
    vxc_reading_set_text(reading, id, from, vxc_format_numbers(text, sizeof text, &number, 1));
}

void vxc_reading_set_pitch(vxc_reading *reading, vxc_field from, double column, double row) {
    char text[64];
    vxc_reading_set_text(reading, OPT_PIXEL_SIZE, from,
                         vxc_format(text, sizeof text, "%.15g, %.15g", column, row));
}

void vxc_reading_set_shift(vxc_reading *reading, vxc_option_id id, vxc_field from, double pixels) {
    double extent = vxc_number(reading->options, id == OPT_CENTER ? OPT_COLUMNS : OPT_ROWS);
    if (pixels != 0)
        vxc_reading_set(reading, id, from, (extent - 1) / 2 + pixels);
}

void vxc_reading_set_list(vxc_reading *reading, vxc_option_id id, const char *path, double *list,
                          size_t count) {
    if (reading->status != VXC_OK) {
        free(list);
        return;
    }
    vxc_setting setting = {.level = VXC_LEVEL_SCANNER, .list = list, .list_count = count};
    origin_of(setting.origin, (vxc_field){path});
    vxc_options_put(reading->options, id, &setting);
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

double *vxc_reading_append(vxc_reading *reading, const char *path, double **list, size_t *views,
                           size_t width) {
    vxc_reading_limit(reading, path, *views + 1);
    if (reading->status != VXC_OK)
        return NULL;
    if ((*views & (*views - 1)) == 0) { /* it is full at each power of two */
        double *longer = realloc(*list, VXC_MAX(2 * *views, 1) * width * sizeof *longer);
        if (!longer) {
            reading->status = vxc_no_memory(reading->report);
            return NULL;
        }
        *list = longer;
    }
    return *list + (*views)++ * width;
}
