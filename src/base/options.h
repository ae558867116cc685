/* A set of option values, each with where it came from. */
#pragma once

#include "base/option_table.h"
#include "base/report.h"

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
    bool is_metadata;    /* stands for the scanner file's value, until that file is read */
    bool comma_in_doubt; /* written like "1,5", and read as two numbers */
    double numbers[6];   /* an open end of a range is -1 */
    char *path;          /* owned */
    double *list;        /* owned */
    size_t list_count;
    vxc_array array;
} vxc_setting;

struct vxc_options {
    vxc_setting at[OPT_COUNT];
};

static inline const char *vxc_name(vxc_option_id id) {
    return vxc_option_table[id].about.name;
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

/* Finds an option by its name in any letter case, with dashes or underscores. `where` starts the
 * message, and may be "". */
vxc_status vxc_option_lookup(vxc_option_id *id, const char *name, const char *where,
                             vxc_report *report);

/* Reads a value as people type it into a zeroed setting whose level is set. */
vxc_status vxc_setting_parse(vxc_setting *setting, vxc_option_id id, const char *text,
                             const char *where, vxc_report *report);

/* The value as one would type it. */
const char *vxc_setting_text(char *text, size_t size, const vxc_options *options, vxc_option_id id);

void vxc_options_clear(vxc_options *options, vxc_option_id id);

/* Replaces an option, and takes over what the setting owns. */
void vxc_options_put(vxc_options *options, vxc_option_id id, const vxc_setting *setting);

/* Copies all that `above` states over `options`. Options that describe one thing go as a group. */
vxc_status vxc_options_overlay(vxc_options *options, const vxc_options *above, vxc_report *report);

/* Gives numbers to an option that has none, or that is `auto`. */
void vxc_options_derive(vxc_options *options, vxc_option_id id, const char *origin,
                        const double *numbers);

/* Puts every option that has a value and one of these uses into the report. */
void vxc_options_publish(const vxc_options *options, unsigned uses, vxc_report *report);

/* Fails if `strict` is set and there has been a warning. */
vxc_status vxc_check_strict(const vxc_options *options, vxc_report *report);
