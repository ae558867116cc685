/* Pixels that are not of the stated kind, so that the air is darker than the sample. */
#include "inspect/check.h"

#define LEAST_LEVEL 0.01 /* line integral that can matter */
#define DARKEST 12       /* line integral that a plate can have */

/* Whether a level plateau at the sides is darker than all that lies between them. */
static bool is_inverted(const vxc_subject *subject, const vxc_overview *all) {
    const vxc_sample *sample = subject->sample;
    const double *profile = all->profile;
    int last = sample->strips - 1, inward = sample->strips / 32 + 1;
    double least = INFINITY, most = -INFINITY;
    for (int strip = 0; strip <= last; strip++) {
        least = fmin(least, profile[strip]);
        most = fmax(most, profile[strip]);
    }
    double noise = all->noise / sqrt(vxc_cell_pixels(sample) * sample->bands * VXC_SPREAD_VIEWS);
    double depth = most - least;
    bool inverted = last > 4 && depth > LEAST_LEVEL + 12 * noise;
    for (int side = 0; inverted && side < 2; side++) {
        double edge = profile[side ? last : 0], inner = profile[side ? last - inward : inward];
        inverted = !vxc_should_see_air(subject, side) ||
                   (most - edge < 0.2 * depth && fabs(edge - inner) < 0.03 * depth + 4 * noise);
    }
    return inverted;
}

static void warn_of_kind(const vxc_subject *subject, double sides, vxc_report *report) {
    if (subject->flat_field->counts)
        vxc_warn(report, "negative-images",
                 "the sample is brighter than the air beside it, so the views are not counts; if "
                 "they are line integrals, say `input-kind attenuation`, and if they are "
                 "negatives, export them again as the detector read them");
    else if (sides < 0.1)
        vxc_warn(report, "not-attenuation",
                 "the air reads %.4g and the sample less, so the views seem to be log(I/I0); line "
                 "integrals are -log(I/I0), so negate them",
                 sides);
    else
        vxc_warn(report, "not-attenuation",
                 "the air reads %.4g and the sample less, so the views are %s, not line integrals; "
                 "say `input-kind counts`",
                 sides, sides > 2 ? "counts" : "transmissions");
}

static vxc_status look(const vxc_subject *subject, vxc_report *report) {
    const vxc_overview all = vxc_overview_of(subject->sample);
    int side = vxc_should_see_air(subject, 0) ? 0 : subject->sample->strips - 1;
    double sides = all.usual_air + all.profile[side];
    bool plate =
        vxc_is_laminography(&subject->design->measured) && sides > LEAST_LEVEL && sides < DARKEST;
    if (is_inverted(subject, &all) && !plate) /* which may have a hole in the middle */
        warn_of_kind(subject, sides, report);
    return VXC_OK;
}

const vxc_check vxc_kind_check = {.looks_at = VXC_AT_READINGS, .look = look};
