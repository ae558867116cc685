/* One option, and the values that a contact sheet gives it. */
#pragma once

#include "base/options.h"

enum { VXC_MAX_TILES = 100 };

typedef struct vxc_variation {
    vxc_option_id id;
    int count;
    char *values[VXC_MAX_TILES]; /* owned; each as one would type it, and valid */
} vxc_variation;

/* Reads a range or a list, as vxc_preview_sheet takes them. Free the result even on failure. */
vxc_status vxc_variation_parse(vxc_variation *variation, const char *name, const char *text,
                               vxc_report *report);
void vxc_variation_free(vxc_variation *variation);

/* Whether the flats, the darks and the white level are the same for every value of `varied`. */
bool vxc_keeps_levels(vxc_option_id varied);

/* Whether what was measured for the option `id` holds for every value of `varied`. */
bool vxc_keeps_measured(vxc_option_id varied, vxc_option_id id);
