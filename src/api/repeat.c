#include "api/repeat.h"

#include <jansson.h>
#include <string.h>

#include "api/pictures.h"
#include "base/text.h"

#define PLAIN "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_+-.,:/@%"

/* Whether the text survives being shown in a page and copied from it. */
static bool is_legible(const char *text) {
    json_t *string = json_string(text);
    bool legible = string != NULL;
    json_decref(string);
    for (; *text; text++)
        legible &= (unsigned char)*text >= ' ' && *text != 0x7F;
    return legible;
}

static void print_word(FILE *stream, const char *text) {
    if (*text && !text[strspn(text, PLAIN)]) {
        fputs(text, stream);
        return;
    }
    bool legible = is_legible(text);
    fputs(legible ? "'" : "$'", stream);
    for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
        if (!legible && (*c < ' ' || *c > '~' || *c == '\'' || *c == '\\'))
            fprintf(stream, "\\%03o", *c);
        else if (*c == '\'')
            fputs("'\\''", stream);
        else
            fputc(*c, stream);
    }
    fputc('\'', stream);
}

static void print_path(FILE *stream, const char *path) {
    fputs(*path == '-' ? " ./" : " ", stream);
    print_word(stream, path);
}

/* What files say, they will say again. What would replace or add a file is left out. */
static bool is_needed(const vxc_options *options, vxc_option_id id) {
    const vxc_option_row *row = &vxc_option_table[id];
    if (!(row->about.uses & VXC_FOR_RECONSTRUCT) || id == OPT_PART || id == OPT_RESUME ||
        (row->flags & VXC_NOT_IN_FILES && (id == OPT_FORCE || row->kind == VXC_KIND_PATH) &&
         id != OPT_CONFIG))
        return false;
    return options->at[id].level == VXC_LEVEL_CALLER || vxc_was_surveyed(options, id);
}

static void print_option(FILE *stream, const vxc_options *options, vxc_option_id id) {
    const vxc_option_row *row = &vxc_option_table[id];
    const double *numbers = options->at[id].numbers;
    char buffer[256];
    const char *text = vxc_setting_text(buffer, sizeof buffer, options, id);
    if (id == OPT_PIXEL_SIZE && numbers[0] != numbers[1]) /* 1,2 might be a decimal comma */
        text = vxc_format(buffer, sizeof buffer, "%s, %s",
                          vxc_format_numbers((char[32]){0}, 32, numbers, 1),
                          vxc_format_numbers((char[32]){0}, 32, numbers + 1, 1));
    fprintf(stream, " --%s%c", row->about.name, !row->about.argument || *text == '-' ? '=' : ' ');
    print_word(stream, text);
}

void vxc_print_repeat(FILE *stream, const vxc_scan *scan, const char *output) {
    vxc_options options = *scan->options; /* which borrows the paths */
    if (options.at[OPT_OUTPUT_RANGE].is_auto)
        options.at[OPT_OUTPUT_RANGE] = (vxc_setting){
            VXC_LEVEL_CALLER, .numbers = {scan->values.range[0], scan->values.range[1]}};
    fputs("voxcone reconstruct", stream);
    print_path(stream, *scan->input ? scan->input : "INPUT");
    fputs(" -o", stream);
    print_path(stream, output ? output : "OUTPUT");
    for (vxc_option_id id = 0; id < OPT_COUNT; id++)
        if (is_needed(&options, id))
            print_option(stream, &options, id);
}
