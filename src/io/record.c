#include "io/record.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Text that is not UTF-8 is taken as Latin-1. */
static json_t *from_text(const char *text) {
    json_t *string = json_string(text);
    char *wide = string ? NULL : malloc(2 * strlen(text) + 1), *end = wide;
    if (!wide)
        return string;
    for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
        if (*c >= 0x80)
            *end++ = (char)(0xC0 | *c >> 6);
        *end++ = (char)(*c >= 0x80 ? *c & 0xBF : *c);
    }
    *end = '\0';
    string = json_string(wide);
    free(wide);
    return string;
}

static json_t *from_number(double number) {
    return fabs(number) < 0x1p53 && number == floor(number) ? json_integer((json_int_t)number)
                                                            : json_real(number);
}

static json_t *from_value(const vxc_value *value) {
    if (value->kind == VXC_VALUE_TEXT)
        return from_text(value->text);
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

json_t *vxc_record_json(const vxc_volume_header *header) {
    json_t *record = json_pack("{s:s}", "version", VXC_VERSION);
    if (json_object_update_new(record, vxc_values_json(header->record)) == 0)
        return record;
    json_decref(record);
    return NULL;
}

char *vxc_json_dump(const json_t *json, size_t flags) {
    size_t bytes = json_dumpb(json, NULL, 0, flags);
    char *text = bytes ? calloc(bytes + 1, 1) : NULL;
    if (text && json_dumpb(json, text, bytes, flags) == bytes)
        return text;
    free(text);
    return NULL;
}

vxc_status vxc_values_from_json(vxc_report **values, json_t *object, vxc_report *report) {
    *values = vxc_report_create();
    if (!*values)
        return vxc_no_memory(report);
    const char *name;
    json_t *item;
    json_object_foreach(object, name, item) {
        double numbers[16] = {json_is_true(item) + json_number_value(item)};
        vxc_value value = {name,   json_string_value(item), "recorded", VXC_VALUE_NUMBERS, 1,
                           numbers};
        if (json_is_array(item))
            value.count = (int)VXC_MIN(json_array_size(item), (size_t)VXC_COUNT(numbers));
        for (int i = 0; json_is_array(item) && i < value.count; i++)
            numbers[i] = json_number_value(json_array_get(item, (size_t)i));
        if (json_is_boolean(item))
            value.kind = VXC_VALUE_BOOLEAN;
        else if (json_is_string(item))
            value = (vxc_value){name, value.text, value.origin, VXC_VALUE_TEXT};
        vxc_report_put(*values, value);
    }
    return vxc_check_whole(*values, report);
}

void vxc_header_open(vxc_header_text *text) {
    *text = (vxc_header_text){0};
    text->stream = open_memstream(&text->data, &text->bytes);
    text->failed = !text->stream;
}

void vxc_header_print(vxc_header_text *text, const char *format, ...) {
    char part[VXC_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vxc_vformat(part, sizeof part, format, arguments); /* with a decimal point in any locale */
    va_end(arguments);
    text->failed = text->failed || fputs(part, text->stream) < 0;
}

static void print_value(FILE *stream, const char *json, vxc_record_style style) {
    for (size_t used = 0; *json;) {
        size_t length = *json != '\\' ? 1 : json[1] == 'u' ? 6 : 2; /* an escape stays whole */
        const char *piece = *json == '=' ? "\\u003D" : json;
        size_t printed = *json == '=' ? strlen(piece) : length;
        used += printed;
        if (style.longest && used > style.longest) {
            fputs("...\"", stream); /* only text can be this long */
            return;
        }
        for (size_t i = 0; i < printed; i++) {
            if (piece[i] == '\\' && style.doubles_backslashes)
                fputc('\\', stream);
            fputc(piece[i], stream);
        }
        json += length;
    }
}

void vxc_header_record(vxc_header_text *text, const vxc_volume_header *header,
                       vxc_record_style style) {
    json_t *record = vxc_record_json(header), *value;
    const char *name;
    text->failed |= !record;
    json_object_foreach(record, name, value) {
        char *json = json_dumps(value, VXC_JSON_FLAGS | JSON_ENCODE_ANY);
        text->failed |= !json;
        vxc_header_print(text, "voxcone_%s%s", name, style.separator);
        if (json && !text->failed)
            print_value(text->stream, json, style);
        vxc_header_print(text, "\n");
        free(json);
    }
    json_decref(record);
}

vxc_status vxc_header_close(vxc_header_text *text, vxc_preamble *preamble, vxc_report *report) {
    if (text->stream) {
        text->failed |= ferror(text->stream) != 0;
        text->failed |= fclose(text->stream) != 0;
    }
    if (text->failed) {
        free(text->data);
        return vxc_no_memory(report);
    }
    *preamble = (vxc_preamble){(unsigned char *)text->data, text->bytes};
    return VXC_OK;
}
