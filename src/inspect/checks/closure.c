/* Angles that make a full turn, where the views do not. Measuring the axis finds that and more, but
 * is left out once the centre and the tilt are stated. */
#include "inspect/check.h"

#define MOST_GAP 1.5      /* steps from the last view to the first, in a full turn */
#define MOST_DIMMING 0.25 /* of one end against the other, as a line integral */
#define LEAST_JUMP 3.0    /* times the distance between neighbours, which has their noise in it */
#define LEAST_SHARE 0.25  /* of the distance from the first view to a typical one */
#define LEAST_CHANGE 0.05 /* of the first view's own detail */

/* The squared distance between two views' slopes, so that a change of brightness does not count.
 * Without `b` it is the distance from a blank view. */
static double distance(const vxc_sample *sample, const vxc_thumbnail *a, const vxc_thumbnail *b) {
    double sum = 0;
    for (int band = 0; band < sample->bands; band++)
        for (int i = 1; i < sample->strips; i++) {
            double slope = a->cells[band][i] - a->cells[band][i - 1];
            sum += pow(slope - (b ? b->cells[band][i] - b->cells[band][i - 1] : 0), 2);
        }
    return sum;
}

/* Neither end is black or dim, nor a copy that stands in for such a view. */
static bool has_sound_ends(const vxc_sample *sample) {
    const vxc_thumbnail *at = sample->thumbnails;
    double dimming = 0;
    for (int band = 0; band < sample->bands; band++)
        for (int i = 0; i < sample->strips; i++)
            dimming += at[VXC_FIRST].cells[band][i] - at[VXC_LAST].cells[band][i];
    return fabs(dimming) < MOST_DIMMING * sample->bands * sample->strips &&
           distance(sample, &at[VXC_FIRST], &at[VXC_SECOND]) > 0 &&
           distance(sample, &at[VXC_LAST_BUT_ONE], &at[VXC_LAST]) > 0;
}

static bool should_close(const vxc_trajectory *geometry) {
    const double *angles = geometry->angles;
    int last = geometry->views - 1;
    double step = fmin(fabs(angles[1] - angles[0]), fabs(angles[last] - angles[last - 1]));
    return fabs(angles[last] - angles[0]) > VXC_PI &&
           fabs(remainder(angles[last] - angles[0], 2 * VXC_PI)) < MOST_GAP * step;
}

static vxc_status look(const vxc_subject *subject, vxc_report *report) {
    const vxc_sample *sample = subject->sample;
    const vxc_trajectory *geometry = &subject->design->job.geometry;
    if (subject->axis_measured || subject->knows_motion || !geometry->circular ||
        sample->views < VXC_SAMPLE_VIEWS || !should_close(geometry) || !has_sound_ends(sample) ||
        vxc_has_warned(report, "sample-moved"))
        return VXC_OK;
    const vxc_thumbnail *at = sample->thumbnails, *first = &at[VXC_FIRST];
    double typical = 0, apart = distance(sample, first, &at[VXC_LAST]);
    for (int i = 1; i < VXC_SPREAD_VIEWS; i++)
        typical += distance(sample, first, &at[i]) / (VXC_SPREAD_VIEWS - 1);
    double step = fmax(distance(sample, first, &at[VXC_SECOND]),
                       distance(sample, &at[VXC_LAST_BUT_ONE], &at[VXC_LAST]));
    if (apart > LEAST_JUMP * step && apart > LEAST_SHARE * typical &&
        apart > LEAST_CHANGE * distance(sample, first, NULL))
        vxc_warn(report, "angles-contradicted",
                 "the angles make a full turn, but the last view is far from the first; check "
                 "`arc`, `angle-step` or `angles`, and whether the sample moved");
    return VXC_OK;
}

const vxc_check vxc_closure_check = {.looks_at = VXC_AT_SAMPLE, .look = look};
