#include "text.h"

#include <iconv.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

short_text format_bytes(double bytes) {
    static const char *const units[] = {"bytes", "KiB", "MiB", "GiB", "TiB", "PiB"};
    int unit = 0;
    for (; bytes >= 1024 && unit < 5; unit++)
        bytes /= 1024;
    short_text result;
    snprintf(result.text, sizeof result.text, "%.*f %s", unit > 0 && bytes < 100, bytes,
             units[unit]);
    return result;
}

short_text format_duration(double seconds) {
    short_text result;
    int whole = seconds < 1e9 ? (int)(seconds + 0.5) : 1000000000;
    if (whole < 60)
        snprintf(result.text, sizeof result.text, "%.*f s", seconds < 10 ? 2 : 1, seconds);
    else if (whole < 3600)
        snprintf(result.text, sizeof result.text, "%d min %02d s", whole / 60, whole % 60);
    else
        snprintf(result.text, sizeof result.text, "%d h %02d min", whole / 3600, whole / 60 % 60);
    return result;
}

short_text format_value(const vxc_value *value) {
    short_text result = {""};
    for (int i = 0; value && value->kind == VXC_VALUE_NUMBERS && i < value->count; i++) {
        size_t used = strlen(result.text);
        snprintf(result.text + used, sizeof result.text - used, "%s%.8g", i ? "," : "",
                 value->numbers[i]);
    }
    if (value && strlen(result.text) == sizeof result.text - 1)
        snprintf(result.text, sizeof result.text, "%d numbers; see --json", value->count);
    return result;
}

json_t *to_json_text(const char *text) {
    iconv_t converter = text ? iconv_open("UTF-8//IGNORE", "UTF-8") : NULL;
    if (!text || (intptr_t)converter == -1)
        return json_null();
    size_t left = strlen(text), room = left;
    char *valid = calloc(room + 1, 1), *to = valid, *from = (char *)text;
    if (valid)
        iconv(converter, &from, &left, &to, &room);
    iconv_close(converter);
    json_t *string = json_string(valid);
    free(valid);
    return string ? string : json_null();
}

json_t *to_json_number(double number) {
    if (!isfinite(number))
        return json_null();
    if (fabs(number) < 0x1p53 && number == (double)(json_int_t)number)
        return json_integer((json_int_t)number);
    return json_real(number);
}

char *voxels_beside(char path[PATH_MAX], const char *output) {
    const char *ending = strrchr(output, '.');
    if (!ending || strcasecmp(ending, ".vgi") != 0)
        return NULL;
    snprintf(path, PATH_MAX, "%.*s.vol", (int)(ending - output), output);
    return path;
}
