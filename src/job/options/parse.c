/* Option names and values, as people type them. */
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/text.h"
#include "job/options/options.h"

vxc_status vxc_option_lookup(vxc_option_id *id, const char *name, const char *where,
                             vxc_report *report) {
    char plain[64];
    vxc_format(plain, sizeof plain, "%s", name);
    for (char *c = plain; *c; c++)
        *c = (char)(*c == '_' || *c == ' ' ? '-' : tolower((unsigned char)*c));
    for (*id = 0; *plain && *id < OPT_COUNT; ++*id)
        if (strcmp(plain, vxc_name(*id)) == 0)
            return VXC_OK;
    int least = INT32_MAX;
    for (vxc_option_id candidate = 0; candidate < OPT_COUNT; candidate++) {
        int distance = 2 * vxc_edit_distance(plain, vxc_name(candidate));
        if (strlen(plain) > 2 && strstr(vxc_name(candidate), plain))
            distance = VXC_MIN(distance, 3); /* a part of a name is nearly as close as one slip */
        if (distance < least && *vxc_name(candidate)) {
            least = distance;
            *id = candidate;
        }
    }
    return vxc_refuse(report, "%sunknown option `%.80s`; did you mean `%s`?", where, name,
                      vxc_name(*id));
}

/* Moves past a unit of length, and returns its size in mm, or 0 if there is none. */
static double scan_unit(const char **cursor) {
    static const struct {
        const char *name;
        double mm;
    } units[] = {
        {"mm", 1}, {"um", 1e-3}, {"\xC2\xB5m", 1e-3}, {"\xCE\xBCm", 1e-3}, {"\xB5m", 1e-3}};
    for (int i = 0; i < VXC_COUNT(units); i++)
        if (vxc_compare_start(*cursor, units[i].name, strlen(units[i].name)) == 0) {
            *cursor += strlen(units[i].name);
            *cursor += strspn(*cursor, " \t");
            return units[i].mm;
        }
    return 0;
}

/* Returns how many numbers the list holds, or 0 if it is not such a list. A unit also applies to
 * the bare numbers before it. */
static int scan_list(const char *text, bool lengths, double *numbers, int most) {
    for (int count = 0, bare = 0; count < most && vxc_scan_number(&text, &numbers[count]); text++) {
        count++;
        double unit = lengths ? scan_unit(&text) : 0;
        for (; unit && bare < count; bare++)
            numbers[bare] /= 1 / unit;
        if (*text != ',')
            return *text ? 0 : count;
    }
    return 0;
}

static bool scan_ranges(const char *text, int count, double numbers[6]) {
    for (int i = 0; i < 2 * count; i++) {
        text += strspn(text, " \t");
        bool given = vxc_scan_number(&text, &numbers[i]);
        if (!given)
            numbers[i] = i % 2 ? -1 : 0;
        else if (numbers[i] < 0 || numbers[i] > VXC_MAX_SIDE || numbers[i] != floor(numbers[i]))
            return false;
        if (*text++ != (i == 2 * count - 1 ? '\0' : ":,"[i % 2]))
            return false;
    }
    return true;
}

/* A program may also give the four numbers as a plain list. */
static bool scan_map(const char *text, double numbers[6]) {
    const char *separators = strchr(text, ':') ? ":,:" : ",,,";
    for (int i = 0; i < 4; i++)
        if (!vxc_scan_number(&text, &numbers[i]) || *text++ != separators[i])
            return false;
    return true;
}

/* Units are binary, however they are spelt, as they are for batch systems. */
static bool scan_bytes(const char *text, double *bytes) {
    if (!vxc_scan_number(&text, bytes))
        return false;
    const char *prefixes = "KMGT",
               *prefix = *text ? strchr(prefixes, toupper((unsigned char)*text)) : NULL;
    if (prefix) {
        *bytes = ldexp(*bytes, 10 * (int)(prefix + 1 - prefixes));
        text++;
    }
    *bytes = floor(*bytes);
    return *bytes >= 1 && *bytes <= 1e18 &&
           (!*text || vxc_list_index(prefix ? "b|ib" : "b", text) >= 0);
}

/* A program may also give the two numbers as a plain list. */
static bool scan_share(const char *text, double most, double numbers[2]) {
    return vxc_scan_number(&text, &numbers[0]) && (*text == '/' || *text == ',') &&
           (text++, vxc_scan_number(&text, &numbers[1])) && !*text && numbers[0] >= 1 &&
           numbers[0] <= numbers[1] && numbers[1] <= most && numbers[0] == floor(numbers[0]) &&
           numbers[1] == floor(numbers[1]);
}

static vxc_status parse_indices(vxc_setting *setting, const vxc_option_row *row, const char *text,
                                const char *label, vxc_report *report) {
    if (vxc_compare_words(text, "all") == 0)
        return VXC_OK;
    double *list = malloc((size_t)row->count * sizeof *list);
    if (!list)
        return vxc_no_memory(report);
    for (int i = 0; i < row->count && vxc_scan_number(&text, &list[i]); i++) {
        if (list[i] < row->low || list[i] > row->high || list[i] != floor(list[i]))
            break;
        if (!*text) {
            setting->list = list;
            setting->list_count = (size_t)i + 1;
            return VXC_OK;
        }
        if (*text++ != ',')
            break;
    }
    free(list);
    return vxc_refuse(report, "%s is not understood; give up to %d numbers from %g to %g, as %s",
                      label, row->count, row->low, row->high, row->about.argument);
}

static vxc_status parse_list(vxc_setting *setting, const vxc_option_row *row, const char *text,
                             const char *label, vxc_report *report) {
    double *list = malloc((size_t)row->count * sizeof *list);
    if (!list)
        return vxc_no_memory(report);
    int count = scan_list(text, row->kind == VXC_KIND_LENGTH, list, row->count), good = 0;
    while (good < count && list[good] >= row->low && list[good] <= row->high)
        good++;
    if (count && good == count) {
        setting->list = list;
        setting->list_count = (size_t)count;
        return VXC_OK;
    }
    free(list);
    return vxc_refuse(report, "%s is not understood; give up to %d numbers from %g to %g, as %s",
                      label, row->count, row->low, row->high, row->about.argument);
}

bool vxc_scan_steps(const char **cursor, vxc_steps *steps) {
    double numbers[] = {0, -1, 1};
    const char *text = *cursor;
    int count = 0;
    bool given = false;
    do {
        text += strspn(text, " \t");
        given = vxc_scan_number(&text, &numbers[count]);
        if (given && (numbers[count] < 0 || numbers[count] > VXC_MAX_VIEWS ||
                      numbers[count] != floor(numbers[count])))
            return false;
    } while (++count < 3 && *text == ':' && text++);
    if ((count == 1 && !given) || (*text && (*text != ',' || !text[1])))
        return false;
    *steps = (vxc_steps){.first = (int)numbers[0],
                         .end = (int)(count == 1 ? numbers[0] + 1 : numbers[1]),
                         .step = (int)numbers[2]};
    *cursor = text + (*text == ',');
    return steps->step > 0 && (steps->end < 0 || steps->end > steps->first);
}

/* Lists lose their blanks, so that two spellings of one list are the same to a resumed run. */
static vxc_status parse_text(vxc_setting *setting, const vxc_option_row *row, const char *text,
                             const char *label, vxc_report *report) {
    bool good = true;
    vxc_steps steps;
    for (const char *cursor = text; row->kind == VXC_KIND_VIEWS && good && *cursor;)
        good = vxc_scan_steps(&cursor, &steps);
    if (!good)
        return vxc_refuse(report, "%s is not understood; give views from 0, as %s, with A below B",
                          label, row->about.argument);
    for (const char *c = text; row->kind == VXC_KIND_CODES && *c; c++)
        if (!isalnum((unsigned char)*c) && !strchr("-, \t", *c))
            return vxc_refuse(report,
                              "%s is not understood; give the codes of warnings with commas, such "
                              "as truncated,bad-pixels",
                              label);
    char *end = setting->path = strdup(text);
    if (!end)
        return vxc_no_memory(report);
    for (; row->kind != VXC_KIND_PATH && *text; text++)
        if (!strchr(" \t", *text))
            *end++ = *text;
    if (row->kind != VXC_KIND_PATH)
        *end = '\0';
    return VXC_OK;
}

/* Whether the text reads as one number with a decimal comma, such as "0,2" or "127,5um". */
static bool has_decimal_comma(const char *text) {
    text += *text == '-';
    size_t whole = strspn(text, "0123456789");
    return whole && text[whole] == ',' && isdigit((unsigned char)text[whole + 1]) &&
           !strpbrk(text + whole + 1, ".,");
}

static vxc_status parse_numbers(vxc_setting *setting, const vxc_option_row *row, const char *text,
                                const char *label, vxc_report *report) {
    double *numbers = setting->numbers;
    int count = scan_list(text, row->kind == VXC_KIND_LENGTH, numbers, VXC_OPTION_NUMBERS);
    bool fewer = row->flags & VXC_TAKES_FEWER;
    bool needs_two = fewer || (row->count == 2 && !(row->flags & VXC_ONE_FOR_ALL));
    if (row->kind != VXC_KIND_INTEGER && !needs_two && has_decimal_comma(text)) {
        if (row->count != 2 || count != 2 || numbers[0] == 0)
            return vxc_refuse(report, "%s has a decimal comma; write it with a decimal point",
                              label);
        if (setting->level != VXC_LEVEL_CALLER)
            return vxc_refuse(report,
                              "%s is ambiguous: for one number write a decimal point, and for two "
                              "put a space after the comma",
                              label);
        setting->comma_in_doubt = true;
    }
    if (count == 1 && row->flags & VXC_ONE_FOR_ALL)
        for (; count < row->count; count++)
            numbers[count] = numbers[0];
    if (count != row->count && !(count == 2 && row->flags & VXC_TAKES_TWO) && !(count && fewer))
        return vxc_refuse(report, "%s is not understood; give %s%s", label,
                          row->count == 1 ? "a number, as " : "", row->about.argument);
    for (int i = 0; i < count; i++) {
        if (row->kind == VXC_KIND_INTEGER && numbers[i] != floor(numbers[i]))
            return vxc_refuse(report, "%s must be a whole number", label);
        bool open = row->flags & VXC_ABOVE_LOW;
        if (numbers[i] <= 0 && (row->low > 0 || open))
            return vxc_refuse(report, "%s must be above 0", label);
        if (numbers[i] < row->low || numbers[i] > row->high)
            return vxc_refuse(report, "%s is out of range; the limits are %.10g and %.10g", label,
                              row->low, row->high);
    }
    return VXC_OK;
}

vxc_status vxc_setting_parse(vxc_setting *setting, vxc_option_id id, const char *text,
                             const char *where, vxc_report *report) {
    const vxc_option_row *row = vxc_row(id);
    char label[VXC_MESSAGE_SIZE], copy[VXC_MESSAGE_SIZE];
    vxc_format(label, sizeof label, "%s%s `%.80s`", where, vxc_name(id), text);
    if (!*text)
        return vxc_refuse(report, "%s%s has no value", where, vxc_name(id));
    if (strlen(text) >= (vxc_is_text(row->kind)     ? VXC_PATH_SIZE
                         : row->flags & VXC_IS_LIST ? sizeof copy
                                                    : 256))
        return vxc_refuse(report, "%s... is too long", label);
    if (vxc_is_text(row->kind))
        return parse_text(setting, row, text, label, report);

    text = vxc_trim(vxc_format(copy, sizeof copy, "%s", text));
    setting->is_auto = row->flags & VXC_TAKES_AUTO && vxc_compare_words(text, "auto") == 0;
    setting->is_metadata =
        row->flags & VXC_TAKES_METADATA && vxc_compare_words(text, "metadata") == 0;
    if (setting->is_auto || setting->is_metadata ||
        (row->flags & VXC_TAKES_NONE && vxc_list_index("none|no|off|false", text) >= 0))
        return VXC_OK;
    if (row->flags & VXC_TAKES_START && vxc_compare_start(text, "auto:", 5) == 0) {
        setting->is_auto = setting->has_start = true;
        return parse_numbers(setting, row, text + 5, label, report);
    }
    if (row->flags & VXC_IS_LIST)
        return parse_list(setting, row, text, label, report);
    int index = 0;
    switch (row->kind) {
    case VXC_KIND_CHOICE:
        index = vxc_list_index(row->about.argument, text);
        if (vxc_list_index("no|off|false", text) >= 0)
            index = vxc_list_index(row->about.argument, "none");
        setting->numbers[0] = index;
        return index >= 0 ? VXC_OK
                          : vxc_refuse(report, "%s is not one of %s", label, row->about.argument);
    case VXC_KIND_BOOLEAN:
        index = vxc_list_index("no|yes|false|true|off|on|0|1", text);
        setting->numbers[0] = index % 2;
        return index >= 0 ? VXC_OK : vxc_refuse(report, "%s must be yes or no", label);
    case VXC_KIND_BYTES:
        return scan_bytes(text, setting->numbers)
                   ? VXC_OK
                   : vxc_refuse(report, "%s is not understood; give a size such as 512M or 1.5G",
                                label);
    case VXC_KIND_SHARE:
        return scan_share(text, row->high, setting->numbers)
                   ? VXC_OK
                   : vxc_refuse(report, "%s is not understood; give K/N, with K from 1 to N",
                                label);
    case VXC_KIND_INDICES:
        return parse_indices(setting, row, text, label, report);
    case VXC_KIND_MAP:
        return scan_map(text, setting->numbers)
                   ? VXC_OK
                   : vxc_refuse(report, "%s is not understood; give %s, with decimal points", label,
                                row->about.argument);
    case VXC_KIND_RANGES:
        return scan_ranges(text, row->count, setting->numbers)
                   ? VXC_OK
                   : vxc_refuse(report, "%s is not understood; give voxel indices from 0, as %s",
                                label, row->about.argument);
    default:
        return parse_numbers(setting, row, text, label, report);
    }
}
