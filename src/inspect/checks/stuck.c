/* A stage that did not turn. Views that differ only by their noise are no proof, since those of a
 * round sample on the axis do. But each of those is also its own mirror image. */
#include "inspect/check.h"

#define LEAST_SPAN (80 * VXC_DEGREE)
#define LONGEST_STEP (65 * VXC_DEGREE) /* past which a plain symmetry may bring a view back */
#define LEAST_SKEW 0.03                /* of the sample's contrast */
enum { FEWEST_STRIPS = 12, AXIS_ROOM = 3 /* strips by which the axis may be off */ };

/* Mean squares of a difference: in all, and without white noise, which neighbours do not share. */
typedef struct {
    double all, shared;
} power;

/* Of what is left without a straight line, which flicker or an uneven beam would add. */
static power power_of(const double *values, int count) {
    double mean = 0, slope = 0, middle = (count - 1) / 2.0, last = 0;
    for (int i = 0; i < count; i++) {
        mean += values[i] / count;
        slope += values[i] * (i - middle) * 12 / (count * (count * count - 1.0));
    }
    power sum = {0};
    for (int i = 0; i < count; i++) {
        double left = values[i] - mean - slope * (i - middle);
        sum = (power){sum.all + left * left / count, sum.shared + left * last / count};
        last = left;
    }
    return sum;
}

static power change_of(const vxc_sample *sample, int from, int to) {
    power sum = {0};
    for (int band = 0; band < sample->bands; band++) {
        double changes[VXC_SAMPLE_STRIPS];
        for (int strip = 0; strip < sample->strips; strip++)
            changes[strip] = sample->thumbnails[to].cells[band][strip] -
                             sample->thumbnails[from].cells[band][strip];
        power own = power_of(changes, sample->strips);
        sum = (power){sum.all + own.all / sample->bands, sum.shared + own.shared / sample->bands};
    }
    return sum;
}

/* How far a band is from its mirror image about the strip that suits it best, near `axis`. */
static double skew_of(const float *cells, int strips, double axis) {
    double least = INFINITY;
    for (int step = -8 * AXIS_ROOM; step <= 8 * AXIS_ROOM; step++) {
        double changes[VXC_SAMPLE_STRIPS];
        int count = 0;
        for (int strip = 0; strip < strips; strip++) {
            double image = 2 * (axis + step / 8.0) - strip, part = image - floor(image);
            if (image >= 0 && image < strips - 1)
                changes[count++] =
                    (1 - part) * cells[(int)image] + part * cells[(int)image + 1] - cells[strip];
        }
        least = fmin(least, count < FEWEST_STRIPS ? 0 : power_of(changes, count).shared);
    }
    return least;
}

/* Half a turn mirrors a view, so a part of that must change it by a part of its skew. */
static bool is_stuck(const vxc_subject *subject, int first, int last, double span, double change) {
    const vxc_sample *sample = subject->sample;
    double column = vxc_axis_column(&subject->design->job.geometry);
    double axis = (column + 0.5) * sample->strips / sample->columns - 0.5, skew = 0;
    for (int band = 0; band < sample->bands; band++)
        skew += skew_of(sample->thumbnails[(first + last) / 2].cells[band], sample->strips, axis) /
                sample->bands;
    double least =
        (subject->has_flats ? 0.003 : 0.02) + LEAST_SKEW * vxc_overview_of(sample).contrast;
    return skew > least * least && change < skew * pow(0.2 * (1 - cos(fmin(span / 2, VXC_PI))), 2);
}

static vxc_status look(const vxc_subject *subject, vxc_report *report) {
    const vxc_sample *sample = subject->sample;
    const vxc_trajectory *geometry = &subject->design->job.geometry;
    const vxc_thumbnail *at = sample->thumbnails;
    if (!vxc_keeps_to_circle(geometry) || sample->strips < FEWEST_STRIPS)
        return VXC_OK;
    double error = 2 / sqrt(sample->bands * sample->strips);
    for (int first = 0; first < VXC_SPREAD_VIEWS; first++) {
        int last = first;
        double turned = 0, most = 0;
        for (; last + 1 < VXC_SPREAD_VIEWS; last++) {
            double step = remainder(
                geometry->angles[at[last + 1].view] - geometry->angles[at[last].view], 2 * VXC_PI);
            power change = change_of(sample, first, last + 1);
            if (fabs(step) > LONGEST_STEP || change.shared > (0.2 + error) * change.all)
                break;
            turned += step;
            most = fmax(most, fmax(change.shared, 0) + error * change.all / 2);
        }
        if (fabs(turned) < LEAST_SPAN || !is_stuck(subject, first, last, fabs(turned), most))
            continue;
        vxc_warn(report, "stage-stuck",
                 "over at least %.0f degrees, from about %.0f%% to %.0f%% of the way through the "
                 "scan, the views differ only by noise, though they are not symmetric about the "
                 "axis; the stage did not turn, so scan again, or check `center` if the sample is "
                 "round",
                 fabs(turned) / VXC_DEGREE, 100.0 * first / VXC_SPREAD_VIEWS,
                 100.0 * (last + 1) / VXC_SPREAD_VIEWS);
        break;
    }
    return VXC_OK;
}

const vxc_check vxc_stuck_check = {.looks_at = VXC_AT_SAMPLE, .look = look};
