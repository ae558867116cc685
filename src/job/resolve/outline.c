/* From the options of a sample that is wider than the view, to the widening of its rows. */
#include "job/settings.h"

vxc_outline vxc_outline_of(const vxc_options *options) {
    return (vxc_outline){{vxc_number(options, OPT_SAMPLE_X), vxc_number(options, OPT_SAMPLE_Y)},
                         vxc_number(options, OPT_SAMPLE_DIAMETER) / 2};
}

static vxc_status check_outline(const vxc_settings *settings, vxc_report *report) {
    const vxc_options *options = settings->options;
    const vxc_trajectory *geometry = &settings->design.measured;
    const char *unit = vxc_length_unit(&settings->problem.grid);
    const vxc_outline outline = vxc_outline_of(options);
    if (vxc_is_laminography(geometry) || settings->problem.plate.thickness > 0)
        return vxc_refuse(report,
                          "sample-diameter%s is for a sample that stands along the axis, and a "
                          "flat one needs none; remove it, and give `thickness`",
                          VXC_WHERE(options, OPT_SAMPLE_DIAMETER));
    double reach = vxc_outline_reach(&outline), most = vxc_widest_reach(geometry);
    if (reach > most && !vxc_awaits_geometry(settings))
        return vxc_refuse(report,
                          "with sample-diameter %g%s the sample reaches %.4g %s from the axis, and "
                          "in this scan the limit is %.4g; check its unit, or give a smaller one",
                          2 * outline.radius, VXC_WHERE(options, OPT_SAMPLE_DIAMETER), reach, unit,
                          most);
    return VXC_OK;
}

vxc_status vxc_resolve_outline(vxc_settings *settings, vxc_report *report) {
    static const vxc_option_id place[] = {OPT_SAMPLE_X, OPT_SAMPLE_Y};
    vxc_options *options = settings->options;
    const vxc_setting *diameter = &options->at[OPT_SAMPLE_DIAMETER];
    bool wanted = diameter->is_auto || diameter->numbers[0] > 0;
    for (int axis = 0; axis < 2; axis++) {
        if (!diameter->level && vxc_stated(options, place[axis]))
            return vxc_refuse(report, "%s%s is for `sample-diameter`; add that, or remove it",
                              vxc_name(place[axis]), VXC_WHERE(options, place[axis]));
        if (wanted && !options->at[place[axis]].level)
            options->at[place[axis]] =
                (vxc_setting){VXC_LEVEL_DEFAULT, "default", .is_auto = !settings->tuning.live};
    }
    vxc_widening *widening = &settings->corrections.widening;
    *widening = (vxc_widening){0};
    vxc_design_free(&settings->widened);
    if (!wanted || settings->purpose == VXC_TO_PROJECT)
        return VXC_OK;
    VXC_TRY(check_outline(settings, report));
    const vxc_outline outline = vxc_outline_of(options);
    if (vxc_outline_reach(&outline) <= vxc_widest_reach(&settings->design.measured))
        *widening = vxc_widening_for(&settings->design.measured, outline);
    if (!vxc_widens(widening))
        return VXC_OK;
    const vxc_problem problem = vxc_corrected_problem(&settings->problem, &settings->corrections);
    return vxc_design_make(&settings->widened, &problem, report);
}
