#include "calibrate/moments.h"

#include <stdlib.h>

enum { MOST_RAYS = 192, DIRECTIONS = 64, LEAST_AIR = 2 /* rays on each side */ };

/* One band's line integrals, rebinned to parallel rays. */
typedef struct {
    int rays;
    vxc_sightline places[MOST_RAYS];
    double across[MOST_RAYS]; /* each ray's distance from the guess's axis, in columns */
    double widths[MOST_RAYS]; /* and the share of a sample's width that it stands for */
    double angles[DIRECTIONS];
    float values[DIRECTIONS][MOST_RAYS];
    int first, end;   /* the rays that ever meet the sample; the rest are air */
    double threshold; /* that air stays under */
} sinogram;

static void aim_rays(sinogram *self, const vxc_strips *strips, const vxc_trajectory *geometry,
                     vxc_guess guess, double row) {
    const vxc_detector *detector = &geometry->detector;
    const vxc_band band = {.row = row,
                           .spread = 1,
                           .spacing = fmax(strips->bin, detector->columns / (MOST_RAYS - 1.0))};
    double axis = guess.center + vxc_axis_offset(geometry);
    self->rays = 0;
    for (int i = 0; i < MOST_RAYS; i++) {
        vxc_sightline *place = &self->places[self->rays];
        double columns = i * band.spacing - axis;
        vxc_sightline_aim(place, strips, geometry, guess, &band, columns);
        if (!place->taps)
            continue;
        self->across[self->rays] = place->fan ? columns * sin(place->fan) / place->fan : columns;
        self->widths[self->rays++] = cos(place->fan);
    }
}

/* Takes the directions in which every ray is measured. Returns whether there are enough. */
static bool rebin(sinogram *self, const vxc_strips *strips) {
    if (self->rays < 8 * LEAST_AIR)
        return false;
    vxc_strips bridged = *strips;
    bridged.widest = 30 * VXC_DEGREE; /* moments change slowly, even where edges do not */
    double left = self->places[0].fan, right = self->places[self->rays - 1].fan;
    double first = strips->full ? 0 : -fmin(left, right);
    double range =
        strips->full ? 2 * VXC_PI : strips->angles[strips->views - 1] - fabs(right - left);
    for (int line = 0; line < DIRECTIONS; line++) {
        self->angles[line] = first + (line + 0.5) * range / DIRECTIONS;
        for (int i = 0; i < self->rays; i++) {
            const vxc_sightline *place = &self->places[i];
            self->values[line][i] =
                vxc_sightline_at(&bridged, place, self->angles[line] + place->fan, NULL);
            if (isnan(self->values[line][i]))
                return false;
        }
    }
    return range > 120 * VXC_DEGREE;
}

static bool is_air(const sinogram *self, int ray) {
    return ray < self->first || ray >= self->end;
}

/* Makes the air 0 in each direction, since the beam may flicker. */
static void level(sinogram *self) {
    for (int line = 0; line < DIRECTIONS; line++) {
        float *values = self->values[line], sum = 0;
        for (int i = 0; i < self->rays; i++)
            sum += is_air(self, i) ? values[i] : 0;
        for (int i = 0; i < self->rays; i++)
            values[i] -= sum / (float)(self->rays - self->end + self->first);
    }
}

static double largest_at(const sinogram *self, int ray) {
    float largest = 0;
    for (int line = 0; line < DIRECTIONS; line++)
        largest = fmaxf(largest, fabsf(self->values[line][ray]));
    return largest;
}

/* Of the outermost rays, on the quieter side, from direction to direction. */
static double air_noise(const sinogram *self) {
    double sums[2] = {0};
    for (int side = 0; side < 2; side++)
        for (int line = 1, i = side * (self->rays - 1); line < DIRECTIONS; line++)
            sums[side] += pow(self->values[line][i] - self->values[line - 1][i], 2);
    return sqrt(fmin(sums[0], sums[1]) / (DIRECTIONS - 1));
}

/* Returns whether there is air on both sides. */
static bool find_sample(sinogram *self) {
    self->first = LEAST_AIR;
    self->end = self->rays - LEAST_AIR;
    level(self);
    double peak = 0;
    for (int i = 0; i < self->rays; i++)
        peak = fmax(peak, largest_at(self, i));
    double threshold = self->threshold = fmax(0.02 * peak, 5 * air_noise(self));
    int first = 0, end = self->rays;
    while (first < end && largest_at(self, first) <= threshold)
        first++;
    while (first < end && largest_at(self, end - 1) <= threshold)
        end--;
    if (first < LEAST_AIR || end > self->rays - LEAST_AIR || !(threshold < 0.3 * peak))
        return false;
    self->first = VXC_MAX(first - 2, LEAST_AIR); /* a faint fringe is under the threshold */
    self->end = VXC_MIN(end + 2, self->rays - LEAST_AIR);
    level(self);
    return true;
}

/* A pattern that is fixed to the detector adds the same moment to every view, just as a shifted
 * axis does. This is the moment that it may have behind the sample, to judge by the air: that of
 * the beam's shading, and that of stripes. A beam that is brighter in the middle also shows as
 * negative mass where the sample has moved aside. */
static double pattern_moment(const sinogram *self) {
    double sides[2] = {0}, places[2] = {0}, squares = 0;
    const int counts[] = {self->first, self->rays - self->end};
    for (int i = 0; i < self->rays; i++) {
        if (!is_air(self, i))
            continue;
        double mean = 0;
        for (int line = 0; line < DIRECTIONS; line++)
            mean += (double)self->values[line][i] / DIRECTIONS;
        int side = i >= self->end;
        sides[side] += mean / counts[side];
        places[side] += self->across[i] / counts[side];
        squares += mean * mean / (counts[0] + counts[1]);
    }
    double rays = self->end - self->first;
    double variance = pow(self->across[self->end] - self->across[self->first], 2) / 12;
    double shading = (sides[1] - sides[0]) / (places[1] - places[0]) * rays * variance;
    double negative = 0;
    for (int line = 0; line < DIRECTIONS; line++)
        for (int i = self->first; i < self->end; i++)
            negative += fmax(-self->values[line][i] - self->threshold, 0) / DIRECTIONS;
    return hypot(shading, sqrt((2 * squares * rays + 4 * negative * negative) * variance));
}

/* A series that should be 0, as the mean squares of its noise and of what is smooth in it. */
typedef struct {
    double noise, smooth;
} scatter;

static scatter scatter_of(const double series[DIRECTIONS]) {
    enum { LAG = 3 }; /* nearer directions may be interpolated from the same views */
    double squares = 0, steps = 0;
    for (int line = 0; line < DIRECTIONS; line++) {
        squares += series[line] * series[line] / DIRECTIONS;
        steps +=
            line < LAG ? 0 : pow(series[line] - series[line - LAG], 2) / (2 * (DIRECTIONS - LAG));
    }
    return (scatter){.noise = steps, .smooth = fmax(squares - 1.2 * steps, 0)};
}

static double dot(const double a[DIRECTIONS], const double b[DIRECTIONS]) {
    double sum = 0;
    for (int line = 0; line < DIRECTIONS; line++)
        sum += a[line] * b[line];
    return sum;
}

/* Takes the best multiple of `term` out of `series`, and returns that multiple. */
static double take_out(double series[DIRECTIONS], const double term[DIRECTIONS]) {
    double multiple = dot(series, term) / dot(term, term);
    for (int line = 0; line < DIRECTIONS; line++)
        series[line] -= multiple * term[line];
    return multiple;
}

/* Fits c + a cos t + b sin t by Gram-Schmidt, leaves the residual in `path`, and returns c. `gain`
 * is how much more an error moves c than it would in a full turn. */
static double fit_sinusoid(double path[DIRECTIONS], double *gain, const double *angles) {
    double ones[DIRECTIONS], cosines[DIRECTIONS], sines[DIRECTIONS];
    for (int line = 0; line < DIRECTIONS; line++) {
        ones[line] = 1;
        cosines[line] = cos(angles[line]);
        sines[line] = sin(angles[line]);
    }
    take_out(sines, cosines);
    take_out(ones, cosines);
    take_out(ones, sines);
    take_out(path, cosines);
    take_out(path, sines);
    *gain = sqrt(DIRECTIONS / dot(ones, ones));
    return take_out(path, ones);
}

/* The centre is given from the guess's. */
static vxc_centroid_fit follow(const sinogram *self) {
    double masses[DIRECTIONS], path[DIRECTIONS], mass = 0, variance = 0;
    for (int line = 0; line < DIRECTIONS; line++) {
        double sums[3] = {0};
        for (int i = self->first; i < self->end; i++) {
            double part = self->values[line][i] * self->widths[i];
            sums[0] += part;
            sums[1] += part * self->across[i];
            sums[2] += part * self->across[i] * self->across[i];
        }
        if (!(sums[0] > 0))
            return (vxc_centroid_fit){.error = INFINITY};
        masses[line] = sums[0];
        path[line] = sums[1] / sums[0];
        mass += sums[0] / DIRECTIONS;
        variance += fmax(sums[2] / sums[0] - path[line] * path[line], 0) / DIRECTIONS;
    }
    for (int line = 0; line < DIRECTIONS; line++)
        masses[line] = masses[line] / mass - 1;
    double lowest = path[0], highest = path[0];
    for (int line = 0; line < DIRECTIONS; line++) {
        lowest = fmin(lowest, path[line]);
        highest = fmax(highest, path[line]);
    }
    double gain, center = fit_sinusoid(path, &gain, self->angles);
    const scatter misses = scatter_of(path), changes = scatter_of(masses);
    /* Mass that comes and goes, by beam hardening or through the band's edges, may lie anywhere in
     * the sample. The fit absorbs most of a smooth error, so little of it shows in the residual. */
    double bias = misses.smooth + 0.25 * changes.smooth * variance;
    double error =
        hypot(gain * sqrt(2 * misses.noise / DIRECTIONS + bias), pattern_moment(self) / mass);
    return (vxc_centroid_fit){.center = center,
                              .error = error,
                              .swing = fmax(highest - lowest - 6 * sqrt(misses.noise), 0),
                              .mass_change = sqrt(changes.smooth)};
}

/* The weighted mean of three bands: at the source's plane, where rebinning is exact, and to each
 * side. */
vxc_status vxc_fit_centroids(vxc_centroid_fit *fit, const vxc_strips *strips,
                             const vxc_trajectory *geometry, vxc_guess guess, vxc_report *report) {
    sinogram *self = malloc(sizeof *self);
    if (!self)
        return vxc_no_memory(report);
    *fit = (vxc_centroid_fit){.center = guess.center, .error = INFINITY};
    double rows = geometry->detector.rows;
    double middle = VXC_CLAMP(geometry->detector.center[VXC_ROW], 0, rows - 1);
    double sum = 0, weights = 0;
    int reach = strips->count >= 12;
    for (int band = -reach; band <= reach; band++) {
        double row = VXC_CLAMP(middle + band * rows / 4, 0, rows - 1);
        aim_rays(self, strips, geometry, guess, row);
        if (!rebin(self, strips) || !find_sample(self))
            continue;
        vxc_centroid_fit own = follow(self);
        own.center += guess.center;
        /* The tilt may be off, and the pixels' grid always leaves a trace. */
        own.error = hypot(hypot(own.error, 0.5 * VXC_DEGREE * vxc_tilt_lever(geometry, row)),
                          0.03 * strips->bin);
        sum += own.center / pow(own.error, 2);
        weights += 1 / pow(own.error, 2);
        if (own.error < fit->error)
            *fit = own;
    }
    if (weights > 0) {
        fit->center = sum / weights;
        /* Halfway to the error of independent bands: their noise differs, but not their bias. */
        fit->error = sqrt(fit->error / sqrt(weights));
    }
    free(self);
    return VXC_OK;
}
