#include "survey/conjugates.h"

#include <stdlib.h>

enum { MOST_TAPS = 8, RADIUS = 3, SECTORS = 4, CHUNKS = 8 };

/* One strip's part in a sample: its running sum at the right edge, less that at the left. */
typedef struct {
    int at[2];
    float fraction[2], weight;
} tap;

typedef struct {
    double fan;
    int taps; /* 0 if the sample is off the detector */
    tap tap[MOST_TAPS];
} place;

typedef struct {
    const vxc_strips *strips;
    int width, directions;
    place *places;
    float *raw;       /* one line */
    float *slopes[2]; /* from each end, [direction][width], and then the still part; NaN if none */
} comparison;

/* Where a ray meets the detector: mm across the axis and along it. `side` is mm from the axis, or
 * the fan angle times sdd. Returns the mm across for each mm of `side`. */
static double meet(double at[2], const vxc_geometry *geometry, double side, double height) {
    if (geometry->parallel) {
        at[0] = side + geometry->shift;
        at[1] = height;
        return 1;
    }
    double rise = sin(geometry->lean), run = cos(geometry->lean), sdd = geometry->sdd;
    double axis = atan(geometry->shift / (geometry->sod * run)), angle = axis + side / sdd;
    double slope = cos(axis) * (height * run - sdd * rise) / (sdd * run + height * rise);
    double depth = fmax(cos(angle) * run - slope * rise, 1e-3);
    at[0] = sdd * sin(angle) / depth;
    at[1] = sdd * (cos(angle) * rise + slope * run) / depth;
    return 1 / (depth * depth);
}

static void locate(place *to, const vxc_strips *strips, const vxc_geometry *geometry,
                   vxc_guess guess, const vxc_band *band, double columns) {
    const double *pitch = geometry->detector.pitch, middle = geometry->detector.center[VXC_ROW];
    double at[2], lean = sin(guess.tilt), level = cos(guess.tilt);
    double side = columns * pitch[VXC_COLUMN];
    double height = (middle - band->row) * pitch[VXC_ROW] / level;
    double half = meet(at, geometry, side, height + geometry->shift * geometry->sdd /
                                                        geometry->sod * lean / level) *
                  band->spacing / strips->bin;
    double row = middle - (at[1] * level - at[0] * lean) / pitch[VXC_ROW];
    double strip = VXC_CLAMP((row - strips->first_row) / strips->height, 0, strips->count - 1);
    double total = 0;
    *to = (place){geometry->parallel ? 0 : guess.sense * side / geometry->sdd};
    for (int k = VXC_MAX((int)floor(strip - band->spread) + 1, 0);
         k < strips->count && to->taps < MOST_TAPS; k++) {
        double weight = 1 - fabs(k - strip) / band->spread;
        if (weight < 1e-6 && k > strip)
            break;
        double up = (middle - strips->first_row - k * strips->height) * pitch[VXC_ROW];
        double column = guess.center + (at[0] + up * lean) / level / pitch[VXC_COLUMN];
        double x = (column + 0.5) / strips->bin;
        if (!(x - half >= 0 && x + half < strips->columns)) {
            to->taps = 0;
            return;
        }
        if (weight < 1e-6)
            continue;
        tap *next = &to->tap[to->taps++];
        for (int edge = 0; edge < 2; edge++) {
            double where = edge ? x + half : x - half;
            next->at[edge] = k * (strips->columns + 1) + (int)where;
            next->fraction[edge] = (float)(where - (int)where);
        }
        next->weight = (float)weight;
        total += weight;
    }
    for (int i = 0; i < to->taps; i++)
        to->tap[i].weight /= (float)(2 * half * total);
}

static inline float sample(const float *sums, const place *where) {
    float value = 0;
    for (const tap *t = where->tap; t < where->tap + where->taps; t++) {
        const float *left = sums + t->at[0], *right = sums + t->at[1];
        value += t->weight * (right[0] - left[0] + t->fraction[1] * (right[1] - right[0]) -
                              t->fraction[0] * (left[1] - left[0]));
    }
    return value;
}

/* Interpolates between views. `angle` is within a turn of the first. */
static float sample_at(const vxc_strips *strips, const place *where, double angle) {
    const double *angles = strips->angles;
    int last = strips->views - 1;
    angle += angle < 0 ? 2 * VXC_PI : angle >= 2 * VXC_PI ? -2 * VXC_PI : 0;
    int view = strips->before[VXC_CLAMP((int)(angle * (VXC_ANGLE_BUCKETS / (2 * VXC_PI))), 0,
                                        VXC_ANGLE_BUCKETS - 1)];
    while (view < last && angles[view + 1] <= angle)
        view++;
    if (view == last && !strips->full) {
        bool early = angle > 2 * VXC_PI - strips->beyond;
        if (!last || (!early && angle > angles[last] + strips->beyond))
            return NAN;
        view = early ? 0 : last - 1;
        angle -= early ? 2 * VXC_PI : 0;
    }
    double gap = angles[view + 1] - angles[view];
    if (!where->taps || gap > strips->widest)
        return NAN;
    float from = sample(vxc_strip(strips, view, 0), where);
    float to = sample(vxc_strip(strips, view < last ? view + 1 : 0, 0), where);
    return from + (float)((angle - angles[view]) / gap) * (to - from);
}

/* Slopes are blind to the beam's brightness, and nearly so to its shading. */
static void differentiate(float *slopes, const float *raw, int width) {
    for (int i = 0; i < width; i++)
        slopes[i] = NAN;
    for (int i = RADIUS; i < width - RADIUS; i++)
        slopes[i] = (5 * (raw[i + 1] - raw[i - 1]) + 4 * (raw[i + 2] - raw[i - 2]) +
                     (raw[i + 3] - raw[i - 3])) /
                    32;
}

static const place *place_from(const comparison *job, int end, int index) {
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
            for (int i = 0; i < job->width; i++) {
                const place *where = place_from(job, end, i);
                job->raw[i] =
                    sample_at(strips, where, first + line * step + end * VXC_PI + where->fan);
            }
            differentiate(job->slopes[end] + (ptrdiff_t)line * job->width, job->raw, job->width);
        }
}

static void average_end(const comparison *job, int end, bool all_views) {
    ptrdiff_t width = job->width;
    float *still = job->slopes[end] + job->directions * width;
    for (int i = 0; i < width; i++) {
        if (all_views) {
            const place *where = place_from(job, end, i);
            const float *mean = vxc_strip(job->strips, job->strips->views, 0);
            job->raw[i] = where->taps ? sample(mean, where) : NAN;
            continue;
        }
        double sum = 0, count = 0;
        for (ptrdiff_t at = i; at < job->directions * width; at += width)
            if (!isnan(job->slopes[0][at] + job->slopes[1][at])) {
                sum += job->slopes[end][at];
                count++;
            }
        still[i] = count ? (float)(sum / count) : NAN;
    }
    if (all_views)
        differentiate(still, job->raw, job->width);
}

static void find_still_part(const comparison *job, bool all_views) {
    average_end(job, 0, all_views);
    average_end(job, 1, all_views);
}

/* The shift is a Newton step on the correlation of a and b, in which noise has no mean part. Its
 * error is from the residual, and from how far blocks of the band disagree. */
static vxc_match match(const comparison *job, int first, int lines, double spacing) {
    double pull[SECTORS][CHUNKS] = {0}, stiffness[SECTORS][CHUNKS] = {0};
    double pulls = 0, stiffnesses = 0, width = job->width;
    vxc_match result = {.error = INFINITY};
    for (int line = 0; line < lines; line++) {
        const float *a = job->slopes[0] + (ptrdiff_t)(first + line) * job->width;
        const float *b = job->slopes[1] + (ptrdiff_t)(first + line) * job->width;
        for (int chunk = 0, i = 1, sector = line * SECTORS / lines; chunk < CHUNKS; chunk++)
            for (int end = (int)((chunk + 1) * (width - 1) / CHUNKS); i < end; i++) {
                double da = (a[i + 1] - a[i - 1]) / 2, db = (b[i + 1] - b[i - 1]) / 2;
                double x = a[i], y = b[i], term = (x - y) * (da + db);
                if (isnan(term))
                    continue;
                pull[sector][chunk] += term;
                stiffness[sector][chunk] += 4 * da * db;
                result.energy += x * x + y * y;
                result.mismatch += (x - y) * (x - y);
                result.samples++;
            }
    }
    double rounding = result.samples * pow(job->strips->least * job->strips->bin / spacing, 2);
    result.energy += rounding;
    result.mismatch += rounding;
    for (int i = 0; i < SECTORS * CHUNKS; i++) {
        pulls += pull[i / CHUNKS][i % CHUNKS];
        stiffnesses += stiffness[i / CHUNKS][i % CHUNKS];
    }
    if (!(stiffnesses > rounding && result.mismatch < result.energy))
        return result;
    double step = VXC_CLAMP(pulls / stiffnesses, -1, 1), scatter = 0;
    for (int i = 0; i < SECTORS * CHUNKS; i++)
        scatter += pow(pull[i / CHUNKS][i % CHUNKS] - step * stiffness[i / CHUNKS][i % CHUNKS], 2);
    double residual = fmax(result.mismatch - step * step * stiffnesses, 0.1 * result.mismatch);
    result.shift = -step * spacing;
    result.error = spacing * sqrt(scatter / (stiffnesses * stiffnesses) +
                                  4 * residual / result.samples / stiffnesses);
    return result;
}

vxc_status vxc_compare_band(vxc_match matches[VXC_PARTS], const vxc_strips *strips,
                            const vxc_geometry *geometry, vxc_guess guess, const vxc_band *band,
                            vxc_report *report) {
    int half = (int)(band->reach / band->spacing), width = 2 * half + 1;
    ptrdiff_t floats = (ptrdiff_t)(band->directions + 1) * width;
    comparison job = {strips, width, .places = calloc((size_t)width, sizeof(place)),
                      .raw = calloc((size_t)(width + 2 * floats), sizeof(float))};
    vxc_status status = job.places && job.raw ? VXC_OK : vxc_no_memory(report);
    if (status == VXC_OK) {
        job.slopes[0] = job.raw + width;
        job.slopes[1] = job.slopes[0] + floats;
        for (int i = 0; i < width; i++)
            locate(&job.places[i], strips, geometry, guess, band, (i - half) * band->spacing);
        gather(&job, band->directions);
        /* A few directions have no mean to speak of. They are then matched whole, as still. */
        bool few = job.directions < 3;
        find_still_part(&job, band->all_views && !few);
        matches[VXC_STILL] = match(&job, job.directions, 1, band->spacing);
        if (few)
            find_still_part(&job, true);
        for (int end = 0; end < 2; end++) {
            const float *still = job.slopes[end] + (ptrdiff_t)job.directions * width;
            for (float *line = job.slopes[end]; line < still; line += width)
                for (int i = 0; i < width; i++)
                    line[i] -= still[i];
        }
        matches[VXC_MOVING] = match(&job, 0, job.directions, band->spacing);
    }
    free(job.raw);
    free(job.places);
    return status;
}
