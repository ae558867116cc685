/* What lies at the sides of the views should be air, with a line integral of 0. If it is not, the
 * open beam is wrong, or the sample is wider than the view. That is how laminography is meant to
 * be, so there the sides may show a plate; and so they may with `sample-diameter`. */
#include "inspect/check.h"

#define LEAST_LEVEL 0.01 /* line integral that can matter */
#define MOST_SHARE 0.1   /* of the sample's contrast, that air or an edge may be off by */
#define FEWEST_CUT 0.08  /* of the sampled edges, for the sample to count as too wide */

/* Gives the share of the edges that the sample crosses, in the rows that the volume is made from,
 * and the highest line integral there. */
static double share_cut(double *deepest, const vxc_subject *subject, const vxc_overview *all,
                        bool has_air) {
    const vxc_sample *sample = subject->sample;
    vxc_range rows = subject->design->stored_rows;
    int first = rows.first * sample->bands / sample->rows;
    int last = (rows.first + VXC_MAX(rows.count, 1) - 1) * sample->bands / sample->rows;
    double limit = LEAST_LEVEL + MOST_SHARE * fmin(all->contrast, 2) +
                   4 * all->noise / sqrt(vxc_edge_pixels(sample));
    double worst = 0;
    for (int side = 0; side < 2; side++) {
        int cut = 0;
        for (int i = 0; vxc_should_see_air(subject, side) && i < VXC_SPREAD_VIEWS; i++)
            for (int band = first; band <= VXC_MIN(last, sample->bands - 1); band++) {
                double level =
                    sample->thumbnails[i].edges[band][side] - (has_air ? all->air[i] : 0);
                cut += level > limit;
                *deepest = fmax(*deepest, level);
            }
        worst = fmax(worst, (double)cut / VXC_SPREAD_VIEWS / (last - first + 1));
    }
    return worst;
}

static void warn_of_air(const vxc_subject *subject, double air, vxc_report *report) {
    if (subject->flat_field->counts)
        vxc_warn(
            report, "air-mismatch",
            "the air in the views is %.3g times as bright as the open beam, so values will be off; "
            "check that `flat` or `white-level` has the views' exposure, or say `drift air`",
            exp(-air));
    else
        vxc_warn(report, "air-mismatch",
                 "the air in the views has a line integral of %.3g, not 0, so values will be off; "
                 "check `input-kind`, or say `drift air`",
                 air);
}

/* A wide tube is brightest in the middle, and so is any wide sample in views of the wrong kind. */
static const char *other_cause(const vxc_subject *subject, const vxc_overview *all) {
    int last = subject->sample->strips - 1;
    bool counts = subject->flat_field->counts;
    if (all->profile[last / 2] <
        fmin(all->profile[0], all->profile[last]) - MOST_SHARE * all->contrast)
        return counts ? "; but it is brightest in the middle, so unless it is hollow the views are "
                        "negatives or line integrals: check `input-kind`"
                      : "; but it is lowest in the middle, so unless it is hollow the views are "
                        "counts or transmissions: say `input-kind counts`";
    return counts && !subject->has_flats ? ", or give `flat` if it is the beam that is uneven" : "";
}

/* Whether the outer fifth of the profile falls evenly to that side. Beside a sample's rim it is
 * level, and then steep. */
static bool is_ramp(const vxc_sample *sample, const vxc_overview *all, int side) {
    enum { STEPS = 4 };
    int width = sample->strips / (5 * STEPS);
    if (!width)
        return false;
    double means[STEPS] = {0};
    for (int i = 0; i < STEPS * width; i++)
        means[i / width] += all->profile[side ? sample->strips - 1 - i : i] / width;
    double noise =
        all->noise / sqrt(vxc_cell_pixels(sample) * sample->bands * VXC_SPREAD_VIEWS * width);
    double rise = (means[STEPS - 1] - means[0]) / (STEPS - 1);
    bool even = rise > fmax(4 * noise, LEAST_LEVEL / 10) && rise < LEAST_LEVEL * 3;
    for (int i = 1; i < STEPS; i++)
        even &= fabs(means[i] - means[i - 1] - rise) < 0.2 * rise + 3 * noise;
    return even;
}

static vxc_status look(const vxc_subject *subject, vxc_report *report) {
    const vxc_overview all = vxc_overview_of(subject->sample);
    if (vxc_has_warned(report, "negative-images") || vxc_has_warned(report, "not-attenuation") ||
        vxc_has_warned(report, "dark-too-bright"))
        return VXC_OK;
    /* The logarithm of few counts is too high, by half their relative variance. */
    double limit = LEAST_LEVEL + MOST_SHARE * fmin(all.contrast, 1) + 4 * all.air_error +
                   all.noise / sqrt(vxc_edge_pixels(subject->sample)) +
                   (subject->flat_field->counts ? all.noise * all.noise : 0);
    bool may_fill = vxc_is_laminography(&subject->design->measured) || subject->widened;
    bool is_off = (may_fill ? -all.usual_air : fabs(all.usual_air)) > limit;
    bool has_air = all.level || all.usual_air <= limit;
    if (is_off && has_air && !subject->follows_air && !vxc_has_warned(report, "too-bright"))
        warn_of_air(subject, all.usual_air, report);
    if (may_fill)
        return VXC_OK;
    double deepest = 0, share = share_cut(&deepest, subject, &all, has_air);
    if (share >= FEWEST_CUT)
        vxc_warn(
            report, "truncated",
            "the sample seems wider than the view of %.3g mm: it crosses the side in %.0f%% of the "
            "rows and views, with line integrals of up to %.3g, so %s; give %s `sample-diameter`, "
            "or scan it whole, at a lower magnification or with an offset detector%s",
            2 * vxc_fov_radius(&subject->design->measured), 100 * share, deepest,
            subject->filtered ? "values will be off, most at the rim"
                              : "this method cannot find true values",
            subject->has_diameter ? "the width of all that crosses, any holder included, as"
                                  : "its width as",
            other_cause(subject, &all));
    else if (subject->white_measured && is_ramp(subject->sample, &all, 0) &&
             is_ramp(subject->sample, &all, 1))
        vxc_warn(
            report, "truncated",
            "the views grow steadily brighter out to both sides, so the sample seems far wider "
            "than the view and the white level too low; give `flat` and `sample-diameter`, or scan "
            "it whole. If it is the beam that is uneven, `flat` is enough");
    return VXC_OK;
}

const vxc_check vxc_air_check = {.looks_at = VXC_AT_SAMPLE, .look = look};
