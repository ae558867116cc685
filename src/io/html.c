#include "io/html.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "io/record.h"

/* The bytes of the UTF-8 character at `text`, or 0. Jansson is the judge of what is valid. */
static size_t character_length(const char *text) {
    unsigned char lead = (unsigned char)*text;
    size_t length = strnlen(text, lead < 0x80 ? 1 : lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4);
    json_t *string = json_stringn(text, length);
    length = string ? length : 0;
    json_decref(string);
    return length;
}

json_t *vxc_json_text(const char *text) {
    json_t *string = json_string(text);
    char *mended = string ? NULL : malloc(3 * strlen(text) + 1), *end = mended;
    if (!mended)
        return string;
    while (*text) {
        size_t length = character_length(text);
        end = length ? mempcpy(end, text, length) : stpcpy(end, "\xEF\xBF\xBD");
        text += length ? length : 1;
    }
    string = json_stringn(mended, (size_t)(end - mended));
    free(mended);
    return string;
}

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
static int print_guarded(const char *text, size_t bytes, void *stream) {
    for (const char *end = text + bytes; text < end;) {
        const char *bracket = memchr(text, '<', (size_t)(end - text));
        fwrite(text, 1, (size_t)((bracket ? bracket : end) - text), stream);
        if (bracket)
            fputs("\\u003c", stream);
        text = bracket ? bracket + 1 : end;
    }
    return ferror(stream) ? -1 : 0;
}

vxc_status vxc_html_write(const vxc_output *output, const char *template, const json_t *data,
                          vxc_report *report) {
    static const char mark[] = "@DATA@";
    const char *place = strstr(template, mark);
    vxc_header_text text;
    vxc_header_open(&text);
    if (text.stream) {
        fwrite(template, 1, (size_t)(place - template), text.stream);
        text.failed |= json_dump_callback(data, print_guarded, text.stream,
                                          VXC_JSON_FLAGS | JSON_COMPACT) != 0;
        text.failed |= fputs(place + strlen(mark), text.stream) < 0;
    }
    vxc_preamble page = {0};
    vxc_status status = vxc_header_close(&text, &page, report);
    if (status == VXC_OK)
        status = vxc_bytes_write(output, page.data, page.bytes, report);
    free(page.data);
    return status;
}
