/* The options as typed values, which is how the layers below are given them. */
#pragma once

#include "correct/corrections.h"
#include "data/sink.h"
#include "job/acquisition.h"
#include "job/request.h"
#include "job/resolve/poses.h"
#include "methods/method.h"

/* What value-map, output-type and output-range make of a volume's values. */
typedef struct vxc_values {
    vxc_type type;
    vxc_line map;    /* from 1/mm to the user's values */
    vxc_line spread; /* from those to the stored numbers */
    bool has_range;  /* false too while it is `auto` */
    double range[2]; /* in the user's values */
} vxc_values;

/* The type that `output-type` names. */
vxc_type vxc_stored_type(const vxc_options *options);

/* Checks the three options. If `output-range` is then `auto`, vxc_values_cover must follow. */
vxc_status vxc_values_resolve(vxc_values *values, vxc_options *options, vxc_report *report);

/* Sets the range so that it holds these two values in 1/mm. */
void vxc_values_cover(vxc_values *values, const double ends[2]);

/* From 1/mm to the stored numbers. */
vxc_line vxc_values_line(const vxc_values *values);

/* Whether they are stored as they are. */
bool vxc_values_are_plain(const vxc_values *values);

/* Reports a range that was measured, and the lines that lead back from the stored numbers. */
void vxc_values_publish(const vxc_values *values, const vxc_options *options, vxc_report *report);

/* A dataset has these with each `auto` at its start, and a calibration with what was measured. */
typedef struct vxc_settings {
    vxc_options *options; /* with what has been derived from them, for messages and records */
    vxc_purpose purpose;
    vxc_grid box; /* if it has voxels, it stands in for the one that the options give */
    bool sketch;  /* of a preview, for which any iterative method keeps near the wanted slices */
    int scans;    /* of a stack, or 0 */
    double spans[VXC_MAX_SCANS][2]; /* the lowest and the highest z of each one's own default box */

    vxc_trajectory remade; /* stands in for the scan's, if its recipe is needed */
    vxc_trajectory still;  /* without the views' own moves; its arrays are the scan's */
    vxc_trajectory moved;  /* with them, if there are any. The problem borrows one of the two */
    vxc_problem problem;
    vxc_design design;
    vxc_corrections corrections;
    vxc_design widened; /* of the corrected views, if they are; else all 0 */
    vxc_method_choice choice;
    vxc_tuning tuning;
    vxc_values values;
} vxc_settings;

/* Settings are made in two steps, between which the options may be changed. The first copies the
 * members up to `spans`, and the second makes the rest. Free them even after a failure. */
vxc_status vxc_settings_begin(vxc_settings *settings, const vxc_settings *from, vxc_report *report);
vxc_status vxc_settings_resolve(vxc_settings *settings, const vxc_acquisition *scan,
                                vxc_report *report);
void vxc_settings_free(vxc_settings *settings);

/* Gives an option that is `auto` the numbers that another run has found for it. */
vxc_status vxc_option_adopt(vxc_options *options, vxc_option_id id, const double *numbers,
                            int count, vxc_report *report);

/* The outline of a sample that is wider than the view. Numbers that are `auto` are 0. */
vxc_outline vxc_outline_of(const vxc_options *options);

/* The last step of resolving. It makes that sample's place `auto` unless it is given, and then the
 * widening and its design. Until the diameter is known, nothing is widened. */
vxc_status vxc_resolve_outline(vxc_settings *settings, vxc_report *report);

/* The heights of a stack's scans. While they are `auto`, each stands on top of the one before. */
void vxc_stack_heights(double heights[VXC_MAX_SCANS], const vxc_settings *settings);

/* Whether the centre or the tilt has yet to be measured. */
static inline bool vxc_awaits_axis(const vxc_settings *settings) {
    return settings->options->at[OPT_CENTER].is_auto || settings->options->at[OPT_TILT].is_auto;
}

/* Likewise for the bench's other numbers, and for any of the geometry. */
bool vxc_awaits_bench(const vxc_settings *settings);

static inline bool vxc_awaits_geometry(const vxc_settings *settings) {
    return vxc_awaits_axis(settings) || vxc_awaits_bench(settings);
}

/* The design of the views that a method is handed. It borrows from the settings. */
static inline vxc_design vxc_fed_design(const vxc_settings *settings) {
    if (vxc_widens(&settings->corrections.widening))
        return settings->widened;
    return settings->corrections.count ? vxc_corrected_design(&settings->design) : settings->design;
}

static inline bool vxc_iterates(const vxc_settings *settings) {
    return settings->choice.method->solver;
}

/* Warns of what is wrong with the geometry. */
vxc_status vxc_settings_check(const vxc_settings *settings, vxc_report *report);

/* The volume's shape as the array [z][y][x]. */
void vxc_volume_shape(const vxc_settings *settings, int64_t shape[3]);

/* The index of the grid's first voxel, in the box that `roi` or `slices` crops. */
void vxc_volume_corner(const vxc_settings *settings, int corner[3]);
