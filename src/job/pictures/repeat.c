/* The command line that repeats a run. */
#include "job/pictures/pictures.h"

#include <jansson.h>
#include <string.h>

#include "core/text.h"
#include "job/resolve/motion.h"
#include "job/stack/members.h"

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

static void print_word(vxc_buffer *line, const char *text) {
    if (*text && !text[strspn(text, PLAIN)]) {
        vxc_buffer_add(line, text, strlen(text));
        return;
    }
    bool legible = is_legible(text);
    vxc_print(line, legible ? "'" : "$'");
    for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
        if (!legible && (*c < ' ' || *c > '~' || *c == '\'' || *c == '\\'))
            vxc_print(line, "\\%03o", *c);
        else if (*c == '\'')
            vxc_print(line, "'\\''");
        else
            vxc_buffer_add(line, c, 1);
    }
    vxc_print(line, "'");
}

static void print_path(vxc_buffer *line, const char *path) {
    vxc_print(line, *path == '-' ? " ./" : " ");
    print_word(line, path);
}

/* What files say, they will say again. What would replace or add a file is left out. */
static bool is_needed(const vxc_options *options, vxc_option_id id, bool stacked) {
    const vxc_option_row *row = vxc_row(id);
    if (!(row->about.uses & VXC_FOR_RECONSTRUCT) || id == OPT_PART || id == OPT_RESUME ||
        (row->flags & VXC_NOT_IN_FILES && (id == OPT_FORCE || row->kind == VXC_KIND_PATH) &&
         id != OPT_CONFIG))
        return false;
    if (stacked && vxc_is_each_scans_own(id)) /* a flag would hold for all */
        return options->at[id].level == VXC_LEVEL_CALLER;
    if (id == OPT_HEIGHTS && stacked) /* it is what makes a lone input a stack */
        return true;
    return options->at[id].level == VXC_LEVEL_CALLER || vxc_was_measured(options, id);
}

static void print_option(vxc_buffer *line, const vxc_options *options, vxc_option_id id) {
    const vxc_option_row *row = vxc_row(id);
    const double *numbers = options->at[id].numbers;
    char buffer[VXC_MESSAGE_SIZE];
    const char *text = vxc_setting_text(buffer, sizeof buffer, options, id);
    if (id == OPT_PIXEL_SIZE && numbers[0] != numbers[1]) /* 1,2 might be a decimal comma */
        text = vxc_format(buffer, sizeof buffer, "%s, %s",
                          vxc_format_numbers((char[32]){0}, 32, numbers, 1),
                          vxc_format_numbers((char[32]){0}, 32, numbers + 1, 1));
    vxc_print(line, " --%s%c", row->about.name, !row->about.argument || *text == '-' ? '=' : ' ');
    print_word(line, text);
}

void vxc_print_repeat(vxc_buffer *line, const vxc_job *job, const char *output) {
    vxc_options options = *job->options; /* which borrows the paths */
    if (options.at[OPT_OUTPUT_RANGE].is_auto && job->settings->values.has_range)
        options.at[OPT_OUTPUT_RANGE] =
            (vxc_setting){VXC_LEVEL_CALLER, .numbers = {job->settings->values.range[0],
                                                        job->settings->values.range[1]}};
    /* Moves that were measured fit on no line, so they are measured again from the same start. */
    static const vxc_option_id starts[] = {OPT_CENTER, OPT_TILT, OPT_SHIFTS, OPT_ROLLS,
                                           OPT_ANGLE_ERRORS};
    const vxc_dataset *asked = vxc_dataset_as_opened(job->dataset);
    for (int i = 0; vxc_is_aligned(job->options) && i < VXC_COUNT(starts); i++)
        options.at[starts[i]] = asked->settings.options->at[starts[i]];
    vxc_print(line, "voxcone reconstruct");
    const vxc_dataset *dataset = job->dataset;
    for (int i = 0; i < VXC_MAX(dataset->scans, 1); i++) {
        const char *input = (dataset->scans ? dataset->members[i] : dataset)->request->input;
        print_path(line, *input ? input : "INPUT");
    }
    vxc_print(line, " -o");
    print_path(line, output ? output : "OUTPUT");
    for (vxc_option_id id = 0; id < OPT_COUNT; id++)
        if (is_needed(&options, id, dataset->scans))
            print_option(line, &options, id);
}
