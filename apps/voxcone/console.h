/* Everything that may hold a file's name or contents reaches the terminal through here. */
#ifndef CLI_CONSOLE_H
#define CLI_CONSOLE_H

#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>

#include "text.h"

/* Prints one line, with control characters and stray bytes written as \xNN. */
PRINTF(2) void console_line(FILE *stream, const char *format, ...);
void console_vline(FILE *stream, const char *format, va_list arguments);

/* From now on this process prints nothing, since another speaks for it. */
void console_mute(void);
bool console_is_muted(void);

/* The width of the terminal on standard error, or 0 if there is none that can redraw a line. */
int console_width(void);

/* Shows a line on that terminal until the next line, or the next status, takes its place. */
void console_status(const char *text);
void console_clear_status(void);

#endif
