#include "formats/volumes/record.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "os/system.h"

json_t *vxc_json_text(const char *text) {
    char *valid = text ? vxc_to_utf8(text, "UTF-8") : NULL;
    json_t *string = json_string(valid);
    free(valid);
    return string;
}

static json_t *from_number(double number) {
    return fabs(number) < 0x1p53 && number == floor(number) ? json_integer((json_int_t)number)
                                                            : json_real(number);
}

static json_t *from_value(const vxc_value *value) {
    if (value->kind == VXC_VALUE_TEXT)
        return vxc_json_text(value->text);
    if (value->kind == VXC_VALUE_BOOLEAN)
        return json_boolean(value->numbers[0] != 0);
    if (value->count == 1)
        return from_number(value->numbers[0]);
    json_t *array = json_array();
    for (int i = 0; i < value->count; i++)
        if (json_array_append_new(array, from_number(value->numbers[i])) != 0) {
            json_decref(array);
            return NULL;
        }
    return array;
}

json_t *vxc_values_json(const vxc_report *values) {
    json_t *object = json_object();
    const vxc_value *value;
    for (size_t i = 0; (value = vxc_report_value(values, i)); i++)
        if (json_object_set_new(object, value->name, from_value(value)) != 0) {
            json_decref(object);
            return NULL;
        }
    return object;
}

json_t *vxc_whole_record_json(const vxc_volume_header *header) {
    json_t *record = json_pack("{s:s}", "version", VXC_VERSION);
    if (json_object_update_new(record, vxc_values_json(header->record)) == 0)
        return record;
    json_decref(record);
    return NULL;
}

json_t *vxc_record_json(const vxc_volume_header *header) {
    json_t *record = vxc_whole_record_json(header);
    const vxc_value *value;
    for (size_t i = 0; (value = vxc_report_value(header->record, i)); i++)
        if (value->count > 2 * VXC_MAX_SCANS)
            json_object_del(record, value->name);
    return record;
}

vxc_line vxc_record_rescaling(const vxc_volume_header *header) {
    const vxc_value *slope = vxc_report_find(header->record, "value-slope");
    const vxc_value *intercept = vxc_report_find(header->record, "value-intercept");
    return slope && intercept ? (vxc_line){slope->numbers[0], intercept->numbers[0]}
                              : (vxc_line){1, 0};
}

static int take_json(const char *part, size_t bytes, void *text) {
    return vxc_buffer_add(text, part, bytes) ? 0 : -1;
}

void vxc_print_json(vxc_buffer *text, json_t *json, size_t flags) {
    if (json_dump_callback(json, take_json, text, flags) != 0)
        text->failed = true;
    json_decref(json);
}

vxc_status vxc_values_from_json(vxc_report **values, json_t *object, vxc_report *report) {
    *values = vxc_report_create();
    if (!*values)
        return vxc_no_memory(report);
    const char *name;
    json_t *item;
    json_object_foreach(object, name, item) {
        double *numbers = malloc((json_array_size(item) + 1) * sizeof *numbers);
        if (!numbers)
            return vxc_no_memory(report);
        numbers[0] = json_is_true(item) + json_number_value(item);
        vxc_value value = {.name = name, .text = json_string_value(item), .origin = "recorded"};
        value.kind = json_is_string(item)    ? VXC_VALUE_TEXT
                     : json_is_boolean(item) ? VXC_VALUE_BOOLEAN
                                             : VXC_VALUE_NUMBERS;
        value.numbers = numbers;
        value.count = json_is_array(item) ? (int)json_array_size(item) : !value.text;
        for (int i = 0; json_is_array(item) && i < value.count; i++)
            numbers[i] = json_number_value(json_array_get(item, (size_t)i));
        vxc_report_put(*values, value);
        free(numbers);
    }
    return vxc_check_whole(*values, report);
}

static void print_value(vxc_buffer *text, const char *json, vxc_record_style style) {
    for (size_t used = 0; *json;) {
        size_t length = *json != '\\' ? 1 : json[1] == 'u' ? 6 : 2; /* an escape stays whole */
        const char *piece = *json == '=' ? "\\u003D" : json;
        size_t printed = *json == '=' ? strlen(piece) : length;
        used += printed;
        if (style.longest && used > style.longest) {
            vxc_print(text, "...\""); /* only text can be this long */
            return;
        }
        for (size_t i = 0; i < printed; i++) {
            if (piece[i] == '\\' && style.doubles_backslashes)
                vxc_print(text, "\\");
            vxc_buffer_add(text, &piece[i], 1);
        }
        json += length;
    }
}

void vxc_print_record(vxc_buffer *text, const vxc_volume_header *header, vxc_record_style style) {
    json_t *record = vxc_record_json(header), *value;
    const char *name;
    text->failed |= !record;
    json_object_foreach(record, name, value) {
        char *json = json_dumps(value, VXC_JSON_FLAGS | JSON_ENCODE_ANY);
        text->failed |= !json;
        vxc_print(text, "voxcone_%s%s", name, style.separator);
        print_value(text, json ? json : "", style);
        vxc_print(text, "\n");
        free(json);
    }
    json_decref(record);
}
