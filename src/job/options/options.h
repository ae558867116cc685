/* A set of option values, each with where it came from. */
#pragma once

#include "core/report.h"
#include "correct/stage.h"

typedef enum {
#define OPTION(id, ...) id,
#define STAGE_OPTIONS OPT_STAGES, OPT_STAGES_END = OPT_STAGES + VXC_STAGES * VXC_STAGE_OPTIONS - 1,
#include "job/options/table.inc"
#undef OPTION
#undef STAGE_OPTIONS
    OPT_COUNT
} vxc_option_id;

/* An id that no stage has taken has an empty name, and no uses. */
const vxc_option_row *vxc_row(vxc_option_id id);

/* A higher level beats a lower one. */
typedef enum {
    VXC_LEVEL_NONE,
    VXC_LEVEL_DEFAULT, /* also values derived from others */
    VXC_LEVEL_SCANNER, /* a scanner's own file */
    VXC_LEVEL_SCAN,
    VXC_LEVEL_CONFIG,
    VXC_LEVEL_CALLER
} vxc_level;

typedef struct vxc_setting {
    vxc_level level;
    char origin[160];
    bool is_auto;
    bool has_start;      /* of `auto`, in its numbers */
    bool or_mirrored;    /* a scanner's row that may count from the other edge */
    bool is_metadata;    /* stands for the scanner file's value, until that file is read */
    bool for_output;     /* a default that the output's format has changed */
    bool comma_in_doubt; /* written like "1,5", and read as two numbers */
    double numbers[VXC_OPTION_NUMBERS]; /* an open end of a range is -1 */
    char *path;                         /* owned; also other text */
    double *list;                       /* owned */
    size_t list_count;
    vxc_array array;
} vxc_setting;

struct vxc_options {
    vxc_setting at[OPT_COUNT];
    struct vxc_keeper *keeper; /* borrowed: it has the images that these name open; or NULL */
};

static inline const char *vxc_name(vxc_option_id id) {
    return vxc_row(id)->about.name;
}

/* The numbers that a list has for each view. */
static inline int vxc_list_width(vxc_option_id id) {
    return id == OPT_VECTORS ? 12 : id == OPT_SHIFTS ? 2 : 1;
}

/* Whether a person or a file has said this, as opposed to a default. */
static inline bool vxc_stated(const vxc_options *options, vxc_option_id id) {
    return options->at[id].level > VXC_LEVEL_DEFAULT;
}

static inline double vxc_number(const vxc_options *options, vxc_option_id id) {
    return options->at[id].numbers[0];
}

/* An integer, a boolean or the index of a choice; 0 for `auto`. */
static inline int vxc_integer(const vxc_options *options, vxc_option_id id) {
    return (int)options->at[id].numbers[0];
}

/* For an option that is a choice: the index of a word, and whether the option has it. */
int vxc_choice_index(vxc_option_id id, const char *word);
bool vxc_chosen(const vxc_options *options, vxc_option_id id, const char *word);

/* Finds an option by its name in any letter case, with dashes or underscores. `where` starts the
 * message, and may be "". */
vxc_status vxc_option_lookup(vxc_option_id *id, const char *name, const char *where,
                             vxc_report *report);

/* One item of a list of views. An open end is -1. */
typedef struct vxc_steps {
    int first, end, step;
} vxc_steps;

/* Reads I or A:B[:STEP] at *cursor, and moves past it and its comma. */
bool vxc_scan_steps(const char **cursor, vxc_steps *steps);

static inline bool vxc_is_text(vxc_option_kind kind) {
    return kind == VXC_KIND_VIEWS || kind == VXC_KIND_CODES || kind == VXC_KIND_PATH;
}

/* Reads a value as people type it into a zeroed setting whose level is set. */
vxc_status vxc_setting_parse(vxc_setting *setting, vxc_option_id id, const char *text,
                             const char *where, vxc_report *report);

/* The value as one would type it. */
const char *vxc_setting_text(char *text, size_t size, const vxc_options *options, vxc_option_id id);

/* Where an option was said, for messages: " (scan.ini line 4)", or "" if it was given directly. */
#define VXC_WHERE(options, id) vxc_where((char[168]){0}, options, id)
const char *vxc_where(char text[168], const vxc_options *options, vxc_option_id id);

/* Destroy the copy, also after a failure. */
vxc_status vxc_options_copy(vxc_options **copy, const vxc_options *options, vxc_report *report);

void vxc_options_clear(vxc_options *options, vxc_option_id id);

/* Replaces an option, and takes over what the setting owns. */
void vxc_options_put(vxc_options *options, vxc_option_id id, const vxc_setting *setting);

/* Copies all that `above` states over `options`, and the defaults that it has for an output.
 * Options that describe one thing go as a group. */
vxc_status vxc_options_overlay(vxc_options *options, const vxc_options *above, vxc_report *report);

/* Gives numbers to an option that has none, or that is `auto`. */
void vxc_options_derive(vxc_options *options, vxc_option_id id, const char *origin,
                        const double *numbers);

/* Whether an option was `auto`, and the calibration has given it a number. */
bool vxc_was_measured(const vxc_options *options, vxc_option_id id);

/* Puts every option that has a value and one of these uses into the report. */
void vxc_options_publish(const vxc_options *options, unsigned uses, vxc_report *report);

/* Fails if `strict` is set and there has been a warning that `allow` does not name. */
vxc_status vxc_check_strict(const vxc_options *options, vxc_report *report);
