#include "job/outline.h"

#include "calibrate/outline.h"

/* How far a given diameter may be from that of the views: if they fit an even rod, and at most. */
#define LEAST_APART 0.15
#define MOST_APART 0.3

static const vxc_option_id ids[VXC_OUTLINE_NUMBERS] = {OPT_SAMPLE_X, OPT_SAMPLE_Y,
                                                       OPT_SAMPLE_DIAMETER};

static void publish_doubt(const vxc_settings *settings, double doubt, vxc_report *report) {
    double diameter = vxc_number(settings->options, OPT_SAMPLE_DIAMETER);
    doubt = ceil(100 * doubt) / 100;
    vxc_report_number(report, "sample-diameter-error", doubt * diameter, "measured");
    vxc_report_number(report, "level-error", doubt, "measured");
    vxc_warn(
        report, "level-unsure",
        "sample-diameter is taken as %g %s, from how the views curve, so all values may be too "
        "high or too low by %.0f%%, and by more unless the sample is round and even; measure "
        "it, and give the number",
        diameter, vxc_length_unit(&settings->problem.grid), 100 * doubt);
}

static void check_diameter(const vxc_settings *settings, const vxc_outline_fit *fit,
                           vxc_report *report) {
    double apart = fabs(log(fit->outer_radius / fit->outline.radius));
    if (fit->outer_radius > 0 && apart > fmin(LEAST_APART + 2 * fit->doubt, MOST_APART))
        vxc_warn(report, "diameter-contradicted",
                 "toward their sides the views curve as those of an even rod of %.3g %s would, but "
                 "sample-diameter is %g%s; check it. If it is right, the sample is hollow or not "
                 "even, and all values may be too high or too low",
                 2 * fit->outer_radius, vxc_length_unit(&settings->problem.grid),
                 2 * fit->outline.radius, VXC_WHERE(settings->options, OPT_SAMPLE_DIAMETER));
}

/* The numbers get few digits, so that typing them gives the same volume. */
vxc_status vxc_measure_outline(vxc_settings *settings, const vxc_reader *reader) {
    vxc_options *options = settings->options;
    const vxc_trajectory *geometry = &settings->design.measured;
    bool sought[VXC_OUTLINE_NUMBERS];
    for (int i = 0; i < VXC_OUTLINE_NUMBERS; i++)
        sought[i] = options->at[ids[i]].is_auto;
    if (!sought[VXC_X] && !sought[VXC_Y] && !sought[VXC_OUTLINE_RADIUS])
        return VXC_OK;
    vxc_outline_fit fit = {vxc_outline_of(options)};
    VXC_TRY(vxc_fit_outline(&fit, sought, 0.99 * vxc_widest_reach(geometry), geometry,
                            settings->problem.bin, reader));
    const double found[] = {fit.outline.center[VXC_X], fit.outline.center[VXC_Y],
                            2 * fit.outline.radius};
    double scale = pow(10, 3 - floor(log10(vxc_fov_radius(geometry))));
    for (int i = 0; i < VXC_OUTLINE_NUMBERS; i++)
        vxc_options_derive(options, ids[i], "measured",
                           &(double){round(found[i] * scale) / scale + 0.0});
    VXC_TRY(vxc_resolve_outline(settings, reader->report));
    if (!vxc_widens(&settings->corrections.widening))
        return VXC_OK;
    if (sought[VXC_OUTLINE_RADIUS])
        publish_doubt(settings, fit.doubt, reader->report);
    else
        check_diameter(settings, &fit, reader->report);
    return VXC_OK;
}
