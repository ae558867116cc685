#include "job/options/options.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/array.h"
#include "core/text.h"

const vxc_option *vxc_option_at(size_t index) {
    for (vxc_option_id id = 0; id < OPT_COUNT; id++)
        if (*vxc_name(id) && !index--)
            return &vxc_row(id)->about;
    return NULL;
}

vxc_status vxc_option_find(const vxc_option **option, const char *name, vxc_report *report) {
    vxc_report_begin(report);
    vxc_option_id id;
    VXC_TRY(vxc_option_lookup(&id, name, "", report));
    *option = &vxc_row(id)->about;
    return VXC_OK;
}

int vxc_choice_index(vxc_option_id id, const char *word) {
    return vxc_list_index(vxc_row(id)->about.argument, word);
}

bool vxc_chosen(const vxc_options *options, vxc_option_id id, const char *word) {
    return vxc_integer(options, id) == vxc_choice_index(id, word);
}

void vxc_options_put(vxc_options *options, vxc_option_id id, const vxc_setting *setting) {
    free(options->at[id].path);
    free(options->at[id].list);
    options->at[id] = *setting;
}

void vxc_options_clear(vxc_options *options, vxc_option_id id) {
    vxc_setting setting = {0};
    if (vxc_row(id)->initial) {
        setting = (vxc_setting){VXC_LEVEL_DEFAULT, "default"};
        vxc_setting_parse(&setting, id, vxc_row(id)->initial, "", NULL);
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
    for (size_t i = 0; i < count; i++) /* an open end is left out */
        vxc_append(text, size, i % 2 ? ":" : ",", ends[i] == -1 && i % 2 ? "" : "%g", ends[i]);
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
    const vxc_option_row *row = vxc_row(id);
    bool list = row->flags & VXC_TAKES_LIST;
    if (!numbers || !count ||
        count >
            (list ? (size_t)vxc_list_width(id) * VXC_MAX_VIEWS : (size_t)VXC_MAX(row->count, 6)) ||
        (!list && vxc_is_text(row->kind)))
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
    char text[VXC_MESSAGE_SIZE];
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
    if (!(vxc_row(id)->flags & VXC_TAKES_ARRAY))
        return vxc_refuse(report, "%s does not take an array", name);
    bool copied = id == OPT_GAMMA || id == OPT_BETA;
    VXC_TRY((copied ? vxc_array_check : vxc_array_check_anywhere)(array, name, report));
    vxc_options_put(options, id, &(vxc_setting){VXC_LEVEL_CALLER, "given", .array = *array});
    return VXC_OK;
}

/* Returns false if memory is exhausted. */
static bool copy_setting(vxc_options *to, const vxc_options *options, vxc_option_id id) {
    const vxc_setting *from = &options->at[id];
    vxc_setting copy = *from;
    copy.path = from->path ? strdup(from->path) : NULL;
    copy.list = from->list ? duplicate(from->list, from->list_count * sizeof(double)) : NULL;
    vxc_options_put(to, id, &copy);
    return !copy.path == !from->path && !copy.list == !from->list;
}

/* Whether it is an `auto` that starts from what lower levels say. */
static bool inherits(const vxc_options *options, vxc_option_id id) {
    return vxc_row(id)->flags & VXC_TAKES_START && options->at[id].is_auto &&
           !options->at[id].has_start;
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
    options->keeper = above->keeper ? above->keeper : options->keeper;
    for (int g = 0; g < VXC_COUNT(groups); g++)
        for (int c = 0; c < groups[g].cause_count; c++)
            for (int e = 0; e < groups[g].effect_count && vxc_stated(above, groups[g].causes[c]) &&
                            !inherits(above, groups[g].causes[c]);
                 e++)
                vxc_options_clear(options, groups[g].effects[e]);

    for (vxc_option_id id = 0; id < OPT_COUNT; id++) {
        const vxc_setting *setting = &above->at[id];
        if (!vxc_stated(above, id) && (!setting->for_output || vxc_stated(options, id)))
            continue;
        bool starts = inherits(above, id) && vxc_stated(options, id) && !inherits(options, id) &&
                      !options->at[id].is_metadata;
        double start = vxc_number(options, id);
        if (!copy_setting(options, above, id))
            return vxc_no_memory(report);
        if (starts) {
            options->at[id].has_start = true;
            options->at[id].numbers[0] = start;
        }
        if (setting->comma_in_doubt)
            vxc_warn(report, "ambiguous-comma",
                     "%s is read as two numbers, %g and %g mm; if the comma is a decimal comma, "
                     "write a point",
                     vxc_name(id), setting->numbers[0], setting->numbers[1]);
    }
    return VXC_OK;
}

const char *vxc_where(char text[168], const vxc_options *options, vxc_option_id id) {
    const vxc_setting *setting = &options->at[id];
    return setting->level == VXC_LEVEL_CALLER ? ""
                                              : vxc_format(text, 168, " (%s)", setting->origin);
}

vxc_status vxc_options_copy(vxc_options **copy, const vxc_options *options, vxc_report *report) {
    *copy = calloc(1, sizeof **copy);
    bool whole = *copy != NULL;
    for (vxc_option_id id = 0; whole && id < OPT_COUNT; id++)
        whole = copy_setting(*copy, options, id);
    if (whole)
        (*copy)->keeper = options->keeper;
    return whole ? VXC_OK : vxc_no_memory(report);
}

bool vxc_was_measured(const vxc_options *options, vxc_option_id id) {
    return vxc_row(id)->flags & VXC_TAKES_AUTO &&
           vxc_list_index("measured|assumed", options->at[id].origin) >= 0;
}

void vxc_options_derive(vxc_options *options, vxc_option_id id, const char *origin,
                        const double *numbers) {
    vxc_setting *setting = &options->at[id];
    if (setting->level != VXC_LEVEL_NONE && !setting->is_auto)
        return;
    *setting = (vxc_setting){.level = VXC_LEVEL_DEFAULT};
    vxc_format(setting->origin, sizeof setting->origin, "%s", origin);
    memcpy(setting->numbers, numbers, (size_t)vxc_row(id)->count * sizeof *numbers);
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

static bool is_none(const vxc_setting *setting, const vxc_option_row *row) {
    return row->flags & VXC_TAKES_NONE && setting->numbers[0] == 0;
}

const char *vxc_setting_text(char *text, size_t size, const vxc_options *options,
                             vxc_option_id id) {
    const vxc_setting *setting = &options->at[id];
    const vxc_option_row *row = vxc_row(id);
    if (setting->has_start)
        return vxc_format(text, size, "auto:%s",
                          vxc_format_numbers((char[32]){0}, 32, setting->numbers, 1));
    if (setting->is_auto)
        return "auto";
    if (setting->is_metadata)
        return "metadata";
    if (is_none(setting, row))
        return "none";
    if (setting->array.data)
        return "(an array)";
    if (row->flags & VXC_IS_LIST)
        return vxc_format_numbers(text, size, setting->list, (int)setting->list_count);
    switch (row->kind) {
    case VXC_KIND_VIEWS:
    case VXC_KIND_CODES:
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

static bool is_numeric(vxc_option_kind kind) {
    return kind != VXC_KIND_RANGES && kind != VXC_KIND_CHOICE && kind != VXC_KIND_INDICES &&
           !vxc_is_text(kind);
}

void vxc_options_publish(const vxc_options *options, unsigned uses, vxc_report *report) {
    for (vxc_option_id id = 0; id < OPT_COUNT; id++) {
        const vxc_setting *setting = &options->at[id];
        const vxc_option_row *row = vxc_row(id);
        if (setting->level == VXC_LEVEL_NONE || !(row->about.uses & uses))
            continue;
        char text[VXC_MESSAGE_SIZE];
        vxc_value value = {.name = vxc_name(id),
                           .text = vxc_setting_text(text, sizeof text, options, id),
                           .origin = setting->origin,
                           .kind = VXC_VALUE_TEXT,
                           .numbers = setting->numbers};
        double word = 0;
        const char *cursor = value.text;
        if (row->kind == VXC_KIND_BOOLEAN) {
            value.kind = VXC_VALUE_BOOLEAN;
            value.count = 1;
        } else if (row->kind == VXC_KIND_CHOICE && vxc_scan_number(&cursor, &word)) {
            value = (vxc_value){value.name, value.text, value.origin, VXC_VALUE_NUMBERS, 1, &word};
        } else if ((row->kind == VXC_KIND_INDICES || row->flags & VXC_IS_LIST) && setting->list &&
                   !setting->is_metadata) {
            value = (vxc_value){
                value.name,   value.text, value.origin, VXC_VALUE_NUMBERS, (int)setting->list_count,
                setting->list};
        } else if (is_numeric(row->kind) && !setting->is_auto && !setting->is_metadata &&
                   !setting->array.data && !is_none(setting, row)) {
            value.kind = VXC_VALUE_NUMBERS;
            value.count = shown_count(setting, row);
        }
        vxc_report_put(report, value);
    }
}

static bool is_listed(const char *list, const char *code) {
    for (size_t length; *list; list += length + (list[length] == ',')) {
        length = strcspn(list, ",");
        if (length == strlen(code) && vxc_compare_start(list, code, length) == 0)
            return true;
    }
    return false;
}

vxc_status vxc_check_strict(const vxc_options *options, vxc_report *report) {
    if (!vxc_integer(options, OPT_STRICT))
        return VXC_OK;
    if (!report)
        return VXC_ERROR_INPUT; /* warnings are only known through a report */
    const char *allowed = options->at[OPT_ALLOW].path;
    const vxc_warning *warning;
    for (size_t i = 0; (warning = vxc_report_warning(report, i)); i++)
        if (!allowed || !is_listed(allowed, warning->code))
            return vxc_fail(report, VXC_ERROR_WARNING,
                            "strict makes this warning a failure: %s. `allow %s` lets it pass",
                            warning->message, warning->code);
    return VXC_OK;
}
