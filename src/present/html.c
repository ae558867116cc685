#include "present/html.h"

#include <stdlib.h>
#include <string.h>

json_t *vxc_json_base64(const void *data, size_t bytes) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    const uint8_t *from = data;
    char *text = malloc(bytes / 3 * 4 + 4), *end = text;
    if (!text)
        return NULL;
    for (size_t at = 0; at < bytes; at += 3) {
        uint32_t group = 0;
        for (size_t i = 0; i < 3; i++)
            group = group << 8 | (at + i < bytes ? from[at + i] : 0);
        for (size_t i = 0; i < 4; i++)
            *end++ = at + i <= bytes ? digits[group >> (18 - 6 * i) & 63] : '=';
    }
    json_t *string = json_stringn_nocheck(text, (size_t)(end - text));
    free(text);
    return string;
}

/* Outside its strings JSON has no <, and inside them it can be spelt another way. */
static int print_guarded(const char *text, size_t bytes, void *page) {
    for (const char *bracket; (bracket = memchr(text, '<', bytes)); text = bracket + 1) {
        vxc_buffer_add(page, text, (size_t)(bracket - text));
        vxc_print(page, "\\u003c");
        bytes -= (size_t)(bracket + 1 - text);
    }
    return vxc_buffer_add(page, text, bytes) ? 0 : -1;
}

vxc_status vxc_html_write(const vxc_output *output, const char *template, const json_t *data,
                          vxc_report *report) {
    static const char mark[] = "@DATA@";
    const char *place = strstr(template, mark), *rest = place + strlen(mark);
    vxc_buffer page = {0};
    vxc_buffer_add(&page, template, (size_t)(place - template));
    if (json_dump_callback(data, print_guarded, &page, VXC_JSON_FLAGS | JSON_COMPACT) != 0)
        page.failed = true;
    vxc_buffer_add(&page, rest, strlen(rest));
    return vxc_file_write(output, &page, NULL, 0, false, report);
}
