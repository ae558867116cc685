#include "calibrate/conjugates.h"

#include <stdlib.h>

enum { RADIUS = 3, FEW_DIRECTIONS = 3, SECTORS = 4, CHUNKS = 8 };

typedef struct {
    const vxc_strips *strips;
    int width, directions;
    vxc_sightline *places;
    float *raw;  /* one line */
    bool twists; /* the cone's slant is made up for */

    /* From each end, [direction][width], then the still parts: of the rays compared, and of all
     * views. NaN stands for no sample. */
    float *slopes[2];
} comparison;

/* Slopes are blind to the beam's brightness, and nearly so to its shading. */
static void differentiate(float *slopes, const float *raw, int width) {
    for (int i = 0; i < width; i++)
        slopes[i] = NAN;
    for (int i = RADIUS; i < width - RADIUS; i++)
        slopes[i] = (5 * (raw[i + 1] - raw[i - 1]) + 4 * (raw[i + 2] - raw[i - 2]) +
                     (raw[i + 3] - raw[i - 3])) /
                    32;
}

static const vxc_sightline *place_from(const comparison *job, int end, int index) {
    return &job->places[end ? job->width - 1 - index : index];
}

/* Directions are spread over those that are seen from both ends. */
static void gather(comparison *job, int most) {
    const vxc_strips *strips = job->strips;
    double span = strips->angles[strips->views - 1], fan = fabs(job->places[0].fan);
    double range = strips->full ? VXC_PI : VXC_CLAMP(span - VXC_PI + 2 * fan, 0, VXC_PI);
    double wanted = strips->full ? strips->views / 2.0 : 4 * range / strips->widest;
    job->directions = (int)VXC_CLAMP(wanted + 0.5, 1, most);
    double step = range / job->directions;
    double first = strips->full ? 0 : (span - VXC_PI - range + step) / 2;
    for (int line = 0; line < job->directions; line++)
        for (int end = 0; end < 2; end++) {
            float excess = 0; /* over a level ray, but for a constant */
            for (int i = 0; i < job->width; i++) {
                const vxc_sightline *where = place_from(job, end, i);
                double angle = first + line * step + end * VXC_PI + where->fan;
                float twist = 0;
                job->raw[i] = vxc_sightline_at(strips, where, angle, job->twists ? &twist : NULL);
                twist = end ? twist : -twist;
                job->raw[i] -= excess + twist / 2;
                excess += twist;
            }
            differentiate(job->slopes[end] + (ptrdiff_t)line * job->width, job->raw, job->width);
        }
}

/* A few directions have no mean to speak of. They are then matched whole, as the still part, and
 * what moves is told by the mean of all views. */
static void split(const comparison *job, bool all_views) {
    ptrdiff_t width = job->width, size = job->directions * width;
    float *a = job->slopes[0], *b = job->slopes[1];
    for (ptrdiff_t i = 0; i < width; i++) {
        double sums[2] = {0}, count = 0;
        for (ptrdiff_t at = i; at < size; at += width)
            if (!isnan(a[at] + b[at])) {
                sums[0] += a[at];
                sums[1] += b[at];
                count++;
            }
        a[size + i] = count ? (float)(sums[0] / count) : NAN;
        b[size + i] = count ? (float)(sums[1] / count) : NAN;
    }
    const float *mean = vxc_strip(job->strips, job->strips->views, 0);
    bool few = job->directions < FEW_DIRECTIONS;
    for (int end = 0; end < 2; end++) {
        float *still = job->slopes[end] + size + (few ? width : 0);
        for (int i = 0; (few || all_views) && i < width; i++) {
            const vxc_sightline *where = place_from(job, end, i);
            job->raw[i] = where->taps ? vxc_sightline_read(mean, where, VXC_SIGHTLINE_VALUE) : NAN;
        }
        if (few || all_views)
            differentiate(still, job->raw, job->width);
        for (float *line = job->slopes[end]; line < job->slopes[end] + size; line += width)
            for (int i = 0; i < width; i++)
                line[i] -= still[i];
    }
}

/* For the residual a - b, and its derivatives by a shift (s) and by a turn (t): the products of the
 * residual with each, and of each with each. The latter take one factor from a and one from b, so
 * that noise adds nothing to them. */
typedef struct {
    double rs, rt, ss, st, tt;
} moments;

enum { BLOCKS = SECTORS * CHUNKS };

/* The samples are the mean of two comparisons, which differ by a turn of 1. */
static void add_line(vxc_match *match, moments chunks[CHUNKS], const comparison *one,
                     const comparison *two, int line) {
    ptrdiff_t at = (ptrdiff_t)line * one->width;
    const float *a1 = one->slopes[0] + at, *b1 = one->slopes[1] + at;
    const float *a2 = two->slopes[0] + at, *b2 = two->slopes[1] + at;
    for (int chunk = 0, i = 1; chunk < CHUNKS; chunk++) {
        moments *sum = &chunks[chunk];
        for (int end = (chunk + 1) * (one->width - 1) / CHUNKS; i < end; i++) {
            double a = (a1[i] + a2[i]) / 2, b = (b1[i] + b2[i]) / 2;
            double as = (a1[i + 1] - a1[i - 1]) / 2, bs = (b1[i + 1] - b1[i - 1]) / 2;
            double ta = a2[i] - a1[i], tb = b1[i] - b2[i];
            if (isnan(a + b + as + bs))
                continue;
            sum->rs += (a - b) * (as + bs);
            sum->rt += (a - b) * (ta + tb);
            sum->ss += 4 * as * bs;
            sum->st += 2 * (as * tb + bs * ta);
            sum->tt += 4 * ta * tb;
            match->energy += a * a + b * b;
            match->mismatch += (a - b) * (a - b);
            match->samples++;
        }
    }
}

/* A Newton step along `shift` shifts and `turn` turns. Its error is from the residual, and from how
 * far the blocks disagree. */
static double solve(double *error, const moments blocks[BLOCKS], double shift, double turn,
                    const vxc_match *match, double limit) {
    double pull[BLOCKS], stiffness[BLOCKS], pulls = 0, stiffnesses = 0, scatter = 0;
    for (int i = 0; i < BLOCKS; i++) {
        const moments *m = &blocks[i];
        pulls += pull[i] = shift * m->rs + turn * m->rt;
        stiffnesses += stiffness[i] =
            shift * (shift * m->ss + 2 * turn * m->st) + turn * turn * m->tt;
    }
    if (!(stiffnesses > 1e-12 * match->energy))
        return 0;
    double step = VXC_CLAMP(pulls / stiffnesses, -limit, limit);
    for (int i = 0; i < BLOCKS; i++)
        scatter += pow(pull[i] - step * stiffness[i], 2);
    double residual = fmax(match->mismatch - step * step * stiffnesses, 0.1 * match->mismatch);
    *error = sqrt(scatter / stiffnesses + 4 * residual / match->samples) / sqrt(stiffnesses);
    return -step;
}

static vxc_match match(const comparison *one, const comparison *two, vxc_range lines,
                       double spacing, double nudge) {
    moments blocks[BLOCKS] = {0};
    vxc_match result = {.error = INFINITY, .turn_error = INFINITY};
    for (int line = 0; line < lines.count; line++)
        add_line(&result, blocks + (ptrdiff_t)(line * SECTORS / lines.count) * CHUNKS, one, two,
                 lines.first + line);
    double rounding = result.samples * pow(one->strips->least * one->strips->bin / spacing, 2);
    result.energy += rounding;
    result.mismatch += rounding;
    if (!(result.mismatch < result.energy))
        return result;
    result.shift = spacing * solve(&result.error, blocks, 1, 0, &result, 1);
    result.error *= spacing;
    if (one == two || isinf(result.error))
        return result;
    double ss = 0, st = 0;
    for (int i = 0; i < BLOCKS; i++) {
        ss += blocks[i].ss;
        st += blocks[i].st;
    }
    result.lever = st / ss * spacing / nudge;
    result.turn = nudge * solve(&result.turn_error, blocks, -st / ss, 1, &result, 20);
    result.turn_error *= nudge;
    return result;
}

/* How far a view is from the line between its neighbours, as the mean square of slopes. That is
 * noise, and what moves too fast to be interpolated. */
static double roughness(const comparison *job) {
    const vxc_strips *strips = job->strips;
    const double *angles = strips->angles;
    float *slopes = job->slopes[0];
    double sum = 0, count = 0;
    for (int view = 1; view < strips->views - 1; view += 1 + strips->views / 32) {
        double span = angles[view + 1] - angles[view - 1];
        float along = (float)((angles[view] - angles[view - 1]) / span);
        if (span > strips->widest)
            continue;
        for (int i = 0; i < job->width; i++) {
            float near[3];
            for (int k = 0; k < 3; k++)
                near[k] = vxc_sightline_read(vxc_strip(strips, view + k - 1, 0), &job->places[i],
                                             VXC_SIGHTLINE_VALUE);
            job->raw[i] =
                job->places[i].taps ? near[1] - near[0] - along * (near[2] - near[0]) : NAN;
        }
        differentiate(slopes, job->raw, job->width);
        for (int i = 0; i < job->width; i++)
            if (!isnan(slopes[i])) {
                sum += slopes[i] * slopes[i];
                count++;
            }
    }
    return count ? sum / count : INFINITY;
}

/* Free its places and `raw`, also after a failure. */
static vxc_status compare(comparison *job, const vxc_strips *strips, const vxc_trajectory *geometry,
                          vxc_guess guess, const vxc_band *band, vxc_report *report) {
    int half = (int)(band->reach / band->spacing), width = 2 * half + 1;
    ptrdiff_t floats = (ptrdiff_t)(band->directions + 2) * width;
    *job = (comparison){strips, width, .places = calloc((size_t)width, sizeof(vxc_sightline)),
                        .raw = calloc((size_t)(width + 2 * floats), sizeof(float)),
                        .twists = vxc_twists_matter(strips, geometry, band)};
    if (!job->places || !job->raw)
        return vxc_no_memory(report);
    job->slopes[0] = job->raw + width;
    job->slopes[1] = job->slopes[0] + floats;
    for (int i = 0; i < width; i++)
        vxc_sightline_aim(&job->places[i], strips, geometry, guess, band,
                          (i - half) * band->spacing);
    gather(job, band->directions);
    return VXC_OK;
}

/* The guess, turned about the point where the band crosses the axis. */
static vxc_guess turned(vxc_guess guess, double lever, double angle) {
    double tilt = guess.tilt + angle;
    return (vxc_guess){guess.center - lever * (tan(tilt) - tan(guess.tilt)), tilt, guess.sense};
}

vxc_status vxc_compare_band(vxc_match matches[VXC_PARTS], const vxc_strips *strips,
                            const vxc_trajectory *geometry, vxc_guess guess, const vxc_band *band,
                            vxc_report *report) {
    double lever = vxc_tilt_lever(geometry, band->row);
    double nudge = band->turns ? 0.1 * band->spacing / fmax(band->reach, 16) : 0;
    comparison one, two = {0};
    vxc_status status =
        compare(&one, strips, geometry, turned(guess, lever, -nudge / 2), band, report);
    if (status == VXC_OK && band->turns)
        status = compare(&two, strips, geometry, turned(guess, lever, nudge / 2), band, report);
    matches[VXC_WHOLE] = (vxc_match){.error = INFINITY, .turn_error = INFINITY};
    if (status == VXC_OK && band->whole)
        matches[VXC_WHOLE] = match(&one, &one, (vxc_range){0, one.directions}, band->spacing, 0);
    if (status == VXC_OK)
        split(&one, band->all_views);
    if (status == VXC_OK && band->turns)
        split(&two, band->all_views);
    for (int part = 0; status == VXC_OK && part < VXC_WHOLE; part++) {
        vxc_range lines =
            part == VXC_MOVING ? (vxc_range){0, one.directions} : (vxc_range){one.directions, 1};
        matches[part] = match(&one, band->turns ? &two : &one, lines, band->spacing, nudge);
        matches[part].lever += lever;
    }
    /* The mean of a short scan is not symmetric. Taking it out of a few directions helps only if
     * the detector's pattern is the worse fault; otherwise it would pull the centre aside. */
    if (status == VXC_OK && one.directions < FEW_DIRECTIONS && !band->whole &&
        matches[VXC_STILL].mismatch * one.directions < matches[VXC_MOVING].mismatch) {
        matches[VXC_MOVING].mismatch = matches[VXC_STILL].mismatch * one.directions;
        matches[VXC_MOVING].error = INFINITY;
    }
    /* In variances of one view's noise: the roughness is 1.5, a mismatch at most 2. */
    if (status == VXC_OK && band->weighs_noise)
        matches[VXC_MOVING].noise = roughness(&one) / 1.5 * 2 * matches[VXC_MOVING].samples;
    free(one.raw);
    free(one.places);
    free(two.raw);
    free(two.places);
    return status;
}
