#include "console.h"

#include <limits.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <wchar.h>

static bool status_shown, muted;

void console_mute(void) {
    muted = true;
}

bool console_is_muted(void) {
    return muted;
}

int console_width(void) {
    const char *terminal = getenv("TERM");
    struct winsize size;
    if (muted || ioctl(STDERR_FILENO, TIOCGWINSZ, &size) != 0 ||
        (terminal && strcmp(terminal, "dumb") == 0))
        return 0;
    return size.ws_col ? size.ws_col : 80;
}

void console_status(const char *text) {
    /* A line that wrapped could not be redrawn. */
    fprintf(stderr, "\r%.*s\033[K", console_width() - 1, text);
    fflush(stderr);
    status_shown = true;
}

void console_clear_status(void) {
    if (status_shown)
        console_status("");
    status_shown = false;
}

/* C0, DEL, and C1, which some terminals obey in its UTF-8 form too. */
static bool is_control(const unsigned char *bytes) {
    return bytes[0] < 0x20 || bytes[0] == 0x7F || (bytes[0] == 0xC2 && bytes[1] < 0xA0);
}

void console_vline(FILE *stream, const char *format, va_list arguments) {
    if (muted)
        return;
    char line[8192];
    vsnprintf(line, sizeof line, format, arguments);
    console_clear_status();
    locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL), previous = uselocale(utf8);
    for (const char *cursor = line; *cursor;) {
        size_t length = mbrlen(cursor, strlen(cursor), &(mbstate_t){0});
        if (length <= MB_LEN_MAX && !is_control((const unsigned char *)cursor)) {
            fwrite(cursor, 1, length, stream);
            cursor += length;
        } else {
            fprintf(stream, "\\x%02x", (unsigned char)*cursor++);
        }
    }
    uselocale(previous);
    if (utf8)
        freelocale(utf8);
    fputc('\n', stream);
    fflush(stream);
}

void console_line(FILE *stream, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    console_vline(stream, format, arguments);
    va_end(arguments);
}
