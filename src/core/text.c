#include "core/text.h"

#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "os/thread.h"

#define BLANKS " \t\r\n"

static locale_t plain_locale;

static void make_plain_locale(void) {
    plain_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
}

/* Switches this thread to the C locale, and returns the one to go back to. */
static locale_t enter_plain_locale(void) {
    static vxc_once once = VXC_ONCE_INIT;
    vxc_call_once(&once, make_plain_locale);
    return uselocale(plain_locale);
}

char *vxc_vformat(char *text, size_t size, const char *format, va_list arguments) {
    locale_t previous = enter_plain_locale();
    vsnprintf(text, size, format, arguments);
    uselocale(previous);
    return text;
}

char *vxc_format(char *text, size_t size, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vxc_vformat(text, size, format, arguments);
    va_end(arguments);
    return text;
}

char *vxc_append(char *text, size_t size, const char *separator, const char *format, ...) {
    size_t used = strlen(text);
    used += strlen(vxc_format(text + used, size - used, "%s", used ? separator : ""));
    va_list arguments;
    va_start(arguments, format);
    vxc_vformat(text + used, size - used, format, arguments);
    va_end(arguments);
    return text;
}

void *vxc_buffer_add(vxc_buffer *buffer, const void *data, size_t bytes) {
    if (!buffer->failed && buffer->bytes + bytes >= buffer->capacity) {
        buffer->capacity = 2 * buffer->bytes + bytes + 1;
        char *larger = realloc(buffer->data, buffer->capacity);
        buffer->data = larger ? larger : buffer->data;
        buffer->failed = !larger;
    }
    if (buffer->failed)
        return NULL;
    char *end = buffer->data + buffer->bytes;
    buffer->bytes += bytes;
    end[bytes] = '\0';
    return data ? memcpy(end, data, bytes) : memset(end, 0, bytes);
}

void vxc_print(vxc_buffer *buffer, const char *format, ...) {
    char text[2 * VXC_PATH_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vxc_buffer_add(buffer, text, strlen(vxc_vformat(text, sizeof text, format, arguments)));
    va_end(arguments);
}

char *vxc_format_numbers(char *text, size_t size, const double *numbers, int count) {
    text[0] = '\0';
    for (int i = 0; i < count; i++) {
        char one[32];
        double back = NAN;
        for (int digits = 15; digits <= 17 && back != numbers[i]; digits++) {
            const char *cursor = vxc_format(one, sizeof one, "%.*g", digits, numbers[i] + 0.0);
            vxc_scan_number(&cursor, &back);
        }
        vxc_append(text, size, ",", "%s", one);
    }
    return text;
}

char *vxc_format_bytes(char text[32], double bytes) {
    static const char *const units[] = {"bytes", "KiB", "MiB", "GiB", "TiB", "PiB"};
    int unit = 0;
    for (; bytes >= 1024 && unit + 1 < VXC_COUNT(units); unit++)
        bytes /= 1024;
    return vxc_format(text, 32, "%.*f %s", unit ? 1 : 0, bytes, units[unit]);
}

bool vxc_scan_number(const char **cursor, double *number) {
    const char *start = *cursor + strspn(*cursor, BLANKS);
    char *end = NULL;
    locale_t previous = enter_plain_locale();
    double value = strtod(start, &end);
    uselocale(previous);
    bool decimal = end > start && (size_t)(end - start) <= strspn(start, "+-.0123456789eE");
    if (!decimal || !isfinite(value))
        return false;
    *number = value;
    *cursor = end + strspn(end, BLANKS);
    return true;
}

char *vxc_trim(char *text) {
    text += strspn(text, BLANKS);
    size_t length = strlen(text);
    while (length && strchr(BLANKS, text[length - 1]))
        text[--length] = '\0';
    return text;
}

static int lower(unsigned char letter) {
    return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

int vxc_compare_start(const char *a, const char *b, size_t length) {
    for (; length && *a && lower(*a) == lower(*b); length--, a++)
        b++;
    return length ? lower(*a) - lower(*b) : 0;
}

bool vxc_ends_with(const char *text, const char *endings) {
    size_t length = strlen(text);
    for (size_t wanted; *endings; endings += wanted + (endings[wanted] == '|')) {
        wanted = strcspn(endings, "|");
        if (length >= wanted && vxc_compare_start(text + length - wanted, endings, wanted) == 0)
            return true;
    }
    return false;
}

char *vxc_list_item(char *text, size_t size, const char *list, int index) {
    for (; index > 0 && *list; index--) {
        list += strcspn(list, "|");
        list += *list == '|';
    }
    return vxc_format(text, size, "%.*s", (int)strcspn(list, "|"), list);
}

int vxc_list_index(const char *list, const char *item) {
    size_t wanted = strlen(item);
    for (int i = 0; *list; i++) {
        size_t length = strcspn(list, "|");
        if (length == wanted && vxc_compare_start(list, item, length) == 0)
            return i;
        list += length + (list[length] == '|');
    }
    return -1;
}

int vxc_edit_distance(const char *a, const char *b) {
    enum { LONGEST = 63 };
    int row[LONGEST + 1] = {0};
    int columns = (int)strnlen(b, LONGEST), rows = (int)strnlen(a, LONGEST);
    for (int j = 0; j <= columns; j++)
        row[j] = j;
    for (int i = 0; i < rows; i++) {
        int diagonal = row[0]++;
        for (int j = 1; j <= columns; j++) {
            int replaced = diagonal + (a[i] != b[j - 1]);
            diagonal = row[j];
            row[j] = VXC_MIN(replaced, VXC_MIN(row[j], row[j - 1]) + 1);
        }
    }
    return row[columns];
}
