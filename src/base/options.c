#include "base/options.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/text.h"

const vxc_option *vxc_option_at(size_t index) {
    return index < OPT_COUNT ? &vxc_option_table[index].about : NULL;
}

vxc_status vxc_option_find(const vxc_option **option, const char *name, vxc_report *report) {
    vxc_report_begin(report);
    vxc_option_id id;
    VXC_TRY(vxc_option_lookup(&id, name, "", report));
    *option = vxc_option_at(id);
    return VXC_OK;
}

void vxc_options_put(vxc_options *options, vxc_option_id id, const vxc_setting *setting) {
    free(options->at[id].path);
    free(options->at[id].list);
    options->at[id] = *setting;
}

void vxc_options_clear(vxc_options *options, vxc_option_id id) {
    vxc_setting setting = {0};
    if (vxc_option_table[id].initial) {
        setting = (vxc_setting){VXC_LEVEL_DEFAULT, "default"};
        vxc_setting_parse(&setting, id, vxc_option_table[id].initial, "", NULL);
    }
    vxc_options_put(options, id, &setting);
}

vxc_options *vxc_options_create(void) {
    vxc_options *options = calloc(1, sizeof *options);
    for (vxc_option_id id = 0; options && id < OPT_COUNT; id++)
        vxc_options_clear(options, id);
    return options;
}

void vxc_options_destroy(vxc_options *options) {
    for (vxc_option_id id = 0; options && id < OPT_COUNT; id++)
        vxc_options_put(options, id, &(vxc_setting){0});
    free(options);
}

vxc_status vxc_options_set(vxc_options *options, const char *name, const char *text,
                           vxc_report *report) {
    vxc_report_begin(report);
    vxc_option_id id;
    vxc_setting setting = {VXC_LEVEL_CALLER, "given"};
    VXC_TRY(vxc_option_lookup(&id, name, "", report));
    VXC_TRY(vxc_setting_parse(&setting, id, text ? text : "", "", report));
    vxc_options_put(options, id, &setting);
    return VXC_OK;
}

static const char *format_ranges(char *text, size_t size, const double *ends, size_t count) {
    text[0] = '\0';
    for (size_t i = 0; i < count; i++) {
        size_t used = strlen(text);
        const char *separator = i % 2 ? ":" : ",";
        vxc_format(text + used, size - used, ends[i] == -1 && i % 2 ? "%s" : "%s%g",
                   i ? separator : "", ends[i]);
    }
    return text;
}

static void *duplicate(const void *data, size_t bytes) {
    void *copy = malloc(bytes);
    return copy ? memcpy(copy, data, bytes) : NULL;
}

vxc_status vxc_options_set_numbers(vxc_options *options, const char *name, const double *numbers,
                                   size_t count, vxc_report *report) {
    vxc_report_begin(report);
    vxc_option_id id;
    VXC_TRY(vxc_option_lookup(&id, name, "", report));
    const vxc_option_row *row = &vxc_option_table[id];
    bool list = row->flags & VXC_TAKES_LIST;
    if (!numbers || !count ||
        count > (list ? (id == OPT_VECTORS ? 12 : 1) * VXC_MAX_VIEWS
                      : (size_t)VXC_MAX(row->count, 6)) ||
        (!list && row->kind == VXC_KIND_PATH))
        return vxc_refuse(report, "%s cannot take %zu numbers", name, count);
    for (size_t i = 0; i < count; i++)
        if (!isfinite(numbers[i]))
            return vxc_refuse(report, "%s: number %zu is not finite", name, i);

    if (list) {
        vxc_setting setting = {VXC_LEVEL_CALLER, "given", .list_count = count,
                               .list = duplicate(numbers, count * sizeof *numbers)};
        if (!setting.list)
            return vxc_no_memory(report);
        vxc_options_put(options, id, &setting);
        return VXC_OK;
    }
    char text[256];
    if (row->kind == VXC_KIND_RANGES)
        format_ranges(text, sizeof text, numbers, count);
    else
        vxc_format_numbers(text, sizeof text, numbers, (int)count);
    VXC_TRY(vxc_options_set(options, name, text, report));
    options->at[id].comma_in_doubt = false;
    return VXC_OK;
}

vxc_status vxc_options_set_array(vxc_options *options, const char *name, const vxc_array *array,
                                 vxc_report *report) {
    vxc_report_begin(report);
    vxc_option_id id;
    VXC_TRY(vxc_option_lookup(&id, name, "", report));
    if (!(vxc_option_table[id].flags & VXC_TAKES_ARRAY))
        return vxc_refuse(report, "%s does not take an array", name);
    bool copied = id == OPT_GAMMA || id == OPT_BETA;
    VXC_TRY((copied ? vxc_array_check : vxc_array_check_anywhere)(array, name, report));
    vxc_options_put(options, id, &(vxc_setting){VXC_LEVEL_CALLER, "given", .array = *array});
    return VXC_OK;
}

vxc_status vxc_options_overlay(vxc_options *options, const vxc_options *above, vxc_report *report) {
    /* Stating any of `causes` drops what lower levels say of `effects`. */
    static const struct {
        int cause_count, effect_count;
        vxc_option_id causes[3], effects[3];
    } groups[] = {
        {3, 3, {OPT_ARC, OPT_ANGLE_STEP, OPT_ANGLES}, {OPT_ARC, OPT_ANGLE_STEP, OPT_ANGLES}},
        {1, 1, {OPT_ANGLES}, {OPT_ANGLE_UNIT}},
        {2, 2, {OPT_ROI, OPT_SLICES}, {OPT_ROI, OPT_SLICES}},
        {2, 2, {OPT_PHANTOM, OPT_VOLUME}, {OPT_PHANTOM, OPT_VOLUME}},
        {1, 1, {OPT_FLAT}, {OPT_WHITE_LEVEL}},
        {1, 3, {OPT_PROJECTIONS}, {OPT_VIEWS, OPT_COLUMNS, OPT_ROWS}},
    };
    if (!above)
        return VXC_OK;
    for (int g = 0; g < VXC_COUNT(groups); g++)
        for (int c = 0; c < groups[g].cause_count; c++)
            for (int e = 0; e < groups[g].effect_count && vxc_stated(above, groups[g].causes[c]);
                 e++)
                vxc_options_clear(options, groups[g].effects[e]);

    for (vxc_option_id id = 0; id < OPT_COUNT; id++) {
        if (!vxc_stated(above, id))
            continue;
        const vxc_setting *from = &above->at[id];
        vxc_setting copy = *from;
        copy.path = from->path ? strdup(from->path) : NULL;
        copy.list = from->list ? duplicate(from->list, from->list_count * sizeof(double)) : NULL;
        vxc_options_put(options, id, &copy);
        if (!copy.path != !from->path || !copy.list != !from->list)
            return vxc_no_memory(report);
        if (copy.comma_in_doubt)
            vxc_warn(report, "ambiguous-comma",
                     "%s is read as two numbers, %g and %g mm; if the comma is a decimal comma, "
                     "write a point",
                     vxc_name(id), copy.numbers[0], copy.numbers[1]);
    }
    return VXC_OK;
}

void vxc_options_derive(vxc_options *options, vxc_option_id id, const char *origin,
                        const double *numbers) {
    vxc_setting *setting = &options->at[id];
    if (setting->level != VXC_LEVEL_NONE && !setting->is_auto)
        return;
    *setting = (vxc_setting){.level = VXC_LEVEL_DEFAULT};
    vxc_format(setting->origin, sizeof setting->origin, "%s", origin);
    memcpy(setting->numbers, numbers, (size_t)vxc_option_table[id].count * sizeof *numbers);
}

/* Equal lengths are shown once. */
static int shown_count(const vxc_setting *setting, const vxc_option_row *row) {
    bool same = row->kind == VXC_KIND_LENGTH && row->flags & VXC_ONE_FOR_ALL;
    for (int i = 1; i < row->count; i++)
        same &= setting->numbers[i] == setting->numbers[0];
    if (row->flags & VXC_TAKES_TWO && setting->numbers[2] == 0)
        return 2;
    int count = row->count;
    while (row->flags & VXC_TAKES_FEWER && count > 1 && setting->numbers[count - 1] == 0)
        count--;
    return same ? 1 : count;
}

/* In the largest unit that keeps it whole. */
static const char *format_size(char *text, size_t size, double bytes) {
    static const char *const units[] = {"", "K", "M", "G", "T"};
    int unit = 0;
    for (; unit + 1 < VXC_COUNT(units) && fmod(bytes, 1024) == 0; unit++)
        bytes /= 1024;
    return vxc_format(text, size, "%.0f%s", bytes, units[unit]);
}

const char *vxc_setting_text(char *text, size_t size, const vxc_options *options,
                             vxc_option_id id) {
    const vxc_setting *setting = &options->at[id];
    const vxc_option_row *row = &vxc_option_table[id];
    if (setting->is_auto)
        return "auto";
    if (setting->is_metadata)
        return "metadata";
    if (setting->array.data)
        return "(an array)";
    switch (row->kind) {
    case VXC_KIND_PATH:
        return setting->path ? setting->path : "(an array)";
    case VXC_KIND_CHOICE:
        return vxc_list_item(text, size, row->about.argument, vxc_integer(options, id));
    case VXC_KIND_BOOLEAN:
        return vxc_integer(options, id) ? "yes" : "no";
    case VXC_KIND_BYTES:
        return format_size(text, size, setting->numbers[0]);
    case VXC_KIND_SHARE:
        return vxc_format(text, size, "%.0f/%.0f", setting->numbers[0], setting->numbers[1]);
    case VXC_KIND_INDICES:
        return setting->list
                   ? vxc_format_numbers(text, size, setting->list, (int)setting->list_count)
                   : "all";
    case VXC_KIND_MAP:
        return vxc_format(text, size, "%.15g:%.15g,%.15g:%.15g", setting->numbers[0],
                          setting->numbers[1], setting->numbers[2], setting->numbers[3]);
    case VXC_KIND_RANGES:
        return format_ranges(text, size, setting->numbers, 2 * (size_t)row->count);
    default:
        return vxc_format_numbers(text, size, setting->numbers, shown_count(setting, row));
    }
}

void vxc_options_publish(const vxc_options *options, unsigned uses, vxc_report *report) {
    for (vxc_option_id id = 0; id < OPT_COUNT; id++) {
        const vxc_setting *setting = &options->at[id];
        const vxc_option_row *row = &vxc_option_table[id];
        if (setting->level == VXC_LEVEL_NONE || !(row->about.uses & uses))
            continue;
        char text[256];
        vxc_value value = {vxc_name(id),
                           vxc_setting_text(text, sizeof text, options, id),
                           setting->origin,
                           VXC_VALUE_TEXT,
                           0,
                           setting->numbers};
        double word = 0;
        const char *cursor = value.text;
        if (row->kind == VXC_KIND_BOOLEAN) {
            value.kind = VXC_VALUE_BOOLEAN;
            value.count = 1;
        } else if (row->kind == VXC_KIND_CHOICE && vxc_scan_number(&cursor, &word)) {
            value = (vxc_value){value.name, value.text, value.origin, VXC_VALUE_NUMBERS, 1, &word};
        } else if (row->kind == VXC_KIND_INDICES && setting->list) {
            value = (vxc_value){
                value.name,   value.text, value.origin, VXC_VALUE_NUMBERS, (int)setting->list_count,
                setting->list};
        } else if (row->kind <= VXC_KIND_LENGTH && !setting->is_auto && !setting->is_metadata &&
                   !setting->array.data) {
            value.kind = VXC_VALUE_NUMBERS;
            value.count = shown_count(setting, row);
        }
        vxc_report_put(report, value);
    }
}

vxc_status vxc_check_strict(const vxc_options *options, vxc_report *report) {
    if (!vxc_integer(options, OPT_STRICT))
        return VXC_OK;
    if (!report)
        return VXC_ERROR_INPUT; /* warnings are only known through a report */
    const vxc_warning *first = vxc_report_warning(report, 0);
    return first ? vxc_fail(report, VXC_ERROR_WARNING, "strict makes this warning a failure: %s",
                            first->message)
                 : VXC_OK;
}
