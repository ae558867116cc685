#include "text.h"

#include <stdio.h>
#include <string.h>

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
    return result;
}

size_t utf8_length(const char *text) {
    static const unsigned least[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    if (bytes[0] < 0x80)
        return 1;
    if (bytes[0] < 0xC0 || bytes[0] > 0xF4)
        return 0;
    size_t length = bytes[0] < 0xE0 ? 2 : bytes[0] < 0xF0 ? 3 : 4;
    unsigned code = bytes[0] & (0x7Fu >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xC0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3Fu);
    }
    int surrogate = code >= 0xD800 && code <= 0xDFFF;
    return code < least[length] || code > 0x10FFFF || surrogate ? 0 : length;
}
