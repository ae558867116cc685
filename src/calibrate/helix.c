/* The twins of a scan that climbs. Views are rebinned to rays that are parallel from above, and
 * each is paired with the ray that passes the same point from the other side, half a turn later.
 * The two are one line if that point is level with the middle between their sources, and cross
 * there otherwise, as opposite rays of a circle do. */
#include <stdlib.h>

#include "calibrate/twins.h"

enum {
    VIEWS_IN_A_TURN = 200, /* at most, of those kept */
    MOST_PROBES = 96,
    SPARSE_SHEETS = 16,
    LEAST_SHEETS = 16,
    MOST_SHEETS = 96,
    USUAL_SAMPLES = 1 << 17
};

/* A stop's angle is unwrapped. */
typedef struct {
    vxc_witness witness;
    vxc_strips strips;
    const vxc_stop *stops;
    double heights[VXC_MOST_KEPT];
    double widest;  /* gap that may be interpolated across */
    double azimuth; /* of a source, beyond its view's angle */
    double radius;  /* of the sources */
    double strip;   /* the height of one at the axis */
    double middle;  /* of the detector, above the central ray at the axis */
    double overlap; /* the strips that opposite views have in common */
} helix;

/* The view at or before an angle, and how far it is from there to the next; or -1. */
static int find_view(const helix *self, double angle, double *along) {
    const vxc_stop *stops = self->stops;
    int low = 0, high = self->strips.views - 1;
    if (!(angle >= stops[low].angle && angle <= stops[high].angle))
        return -1;
    while (high - low > 1) {
        int middle = (low + high) / 2;
        *(stops[middle].angle <= angle ? &low : &high) = middle;
    }
    double gap = stops[high].angle - stops[low].angle;
    *along = (angle - stops[low].angle) / gap;
    return gap > self->widest ? -1 : low;
}

static double height_at(const helix *self, int view, double along) {
    return self->heights[view] + along * (self->heights[view + 1] - self->heights[view]);
}

static void fill_sheet(const helix *self, const vxc_twins *twins, const vxc_eye *eyes, int sheet,
                       vxc_guess guess, vxc_sampling sampling, double rise) {
    const vxc_circle *circle = &self->witness.survey.geometry->circle;
    double first = self->stops[0].angle, pace = vxc_pace(guess), half_turn = VXC_PI / fabs(pace);
    double range = self->stops[self->strips.views - 1].angle - first - half_turn;
    double angle = first + (sheet + 0.5) * range / twins->sheets;
    double azimuth = pace * angle + self->azimuth, c = cos(azimuth), s = sin(azimuth);
    double pitch = self->witness.survey.geometry->detector.pitch[VXC_COLUMN];
    for (int i = 0, half = twins->width / 2; i < twins->width; i++) {
        double side = vxc_at_axis(circle, (i - half) * sampling.spacing * pitch);
        double fan = side / self->radius / pace, along[2] = {0};
        side = circle->parallel ? side : self->radius * sin(side / self->radius);
        const int views[] = {find_view(self, angle + fan, &along[0]),
                             find_view(self, angle + half_turn - fan, &along[1])};
        if (views[0] < 0 || views[1] < 0) {
            for (int row = 0; row < twins->rows; row++)
                vxc_twin_line(twins, 0, sheet, row)[i] = NAN;
            continue;
        }
        double height = height_at(self, views[0], along[0]) + height_at(self, views[1], along[1]);
        const double point[] = {side * c, side * s, (1 + guess.climb) * height / 2 + self->middle};
        for (int k = 0; k < 4; k++)
            vxc_eye_add(vxc_twin_line(twins, k / 2, sheet, 0) + i, twins->rows, twins->width,
                        &eyes[views[k / 2] + k % 2], point, (double[]){0, 0, rise},
                        (float)(k % 2 ? along[k / 2] : 1 - along[k / 2]));
    }
}

static vxc_status pair(const vxc_witness *witness, vxc_twins *twins, vxc_guess guess,
                       vxc_sampling sampling) {
    const helix *self = (const helix *)witness;
    const vxc_strips *strips = &self->strips;
    bool sparse = sampling.effort == VXC_TO_SEARCH;
    double apart = sparse ? 3 : 1.4; /* strips from row to row */
    *twins = (vxc_twins){.rows = 1 + (int)(fmax(self->overlap - 1, 0) / apart),
                         .width = 2 * (int)(sampling.reach / sampling.spacing) + 1,
                         .least = strips->least * strips->bin / sampling.spacing};
    int samples = sampling.effort == VXC_TO_MEASURE ? USUAL_SAMPLES : USUAL_SAMPLES / 4;
    int most = VXC_CLAMP(samples / (twins->rows * twins->width), LEAST_SHEETS, MOST_SHEETS);
    twins->sheets = sparse ? VXC_MAX(SPARSE_SHEETS, 64 / twins->rows)
                           : VXC_MIN(most, VXC_MAX(strips->views * 2 / 3, 3));
    VXC_TRY(vxc_twins_allocate(twins, witness->survey.report));
    vxc_eye *eyes = malloc((size_t)strips->views * sizeof *eyes);
    if (!eyes)
        return vxc_no_memory(witness->survey.report);
    const vxc_trajectory geometry = vxc_guessed(witness->survey.geometry, guess);
    for (int slot = 0; slot < strips->views; slot++) {
        vxc_pose pose = vxc_paced_pose(&geometry, self->stops[slot], guess);
        pose.source[VXC_Z] += pose.parallel ? 0 : guess.climb * self->heights[slot];
        pose.principal[VXC_Z] += guess.climb * self->heights[slot];
        eyes[slot] = vxc_eye_of(strips, slot, &geometry.detector, &pose, sampling);
    }
    for (int sheet = 0; sheet < twins->sheets; sheet++)
        fill_sheet(self, twins, eyes, sheet, guess, sampling, apart * self->strip);
    free(eyes);
    vxc_twins_differentiate(twins, twins->sheets);
    vxc_twins_steady(twins, twins->sheets, twins->rows * twins->width, true);
    return VXC_OK;
}

static void measure(helix *self) {
    const vxc_trajectory *geometry = self->witness.survey.geometry;
    const vxc_detector *detector = &geometry->detector;
    const vxc_stop *stops = self->stops;
    int views = self->strips.views;
    double row = vxc_at_axis(&geometry->circle, detector->pitch[VXC_ROW]), rise = INFINITY;
    for (int slot = 0; slot < views; slot++) {
        const vxc_pose *pose = &geometry->poses[stops[slot].view];
        const double *source = pose->source;
        self->heights[slot] = vxc_axis_height(pose, &(double){0});
        self->radius += pose->parallel ? INFINITY : hypot(source[VXC_X], source[VXC_Y]) / views;
        self->azimuth +=
            remainder(atan2(source[VXC_X], -source[VXC_Y]) - stops[slot].angle, 2 * VXC_PI) / views;
    }
    self->widest = 5 * (stops[views - 1].angle - stops[0].angle) / (views - 1);
    for (int slot = 0; slot < views; slot++) {
        double along;
        int opposite = find_view(self, stops[slot].angle + VXC_PI, &along);
        if (opposite >= 0)
            rise = fmin(rise, fabs(height_at(self, opposite, along) - self->heights[slot]));
    }
    self->strip = row * self->strips.height;
    self->middle = row * (detector->center[VXC_ROW] - (detector->rows - 1) / 2.0);
    self->overlap = self->strips.count - 1 - rise / self->strip;
}

/* The sample's edges count most if they also change with height, as a plain holder's do not. */
static double detail_in(const vxc_strips *strips, int slot) {
    ptrdiff_t width = VXC_MAX(strips->columns / 64, 2);
    double across = 0, both = 0;
    for (ptrdiff_t x = width; x + width <= strips->columns; x++) {
        double before = 0;
        for (int strip = 0; strip < strips->count; strip++) {
            const float *sums = vxc_strip(strips, slot, strip);
            double slope = sums[x + width] - 2.0 * sums[x] + sums[x - width];
            across += slope * slope;
            both += strip ? (slope - before) * (slope - before) : 0;
            before = slope;
        }
    }
    return sqrt(across * (both + 1e-3 * across));
}

/* Finds the run of `length` stops in which a few views, spread over the scan, show the most. Of
 * equals it takes the one that has them in its middle. */
static vxc_status find_sample(int *first, const vxc_stop *stops, int count, int length,
                              const vxc_trajectory *geometry, const vxc_reader *reader) {
    const double *heights = geometry->course.heights;
    double seen =
        vxc_at_axis(&geometry->circle, geometry->detector.rows * geometry->detector.pitch[VXC_ROW]);
    int probes = (int)VXC_CLAMP(3 * (heights[1] - heights[0]) / seen, 16, MOST_PROBES);
    vxc_stop chosen[MOST_PROBES];
    double details[MOST_PROBES], places[MOST_PROBES], most = -1;
    for (int i = 0; i < probes; i++) {
        places[i] = (i + 0.5) * count / probes;
        chosen[i] = stops[(int)places[i]];
    }
    vxc_strips strips;
    vxc_status status = vxc_strips_read_stops(&strips, chosen, probes, reader);
    for (int i = 0; status == VXC_OK && i < probes; i++)
        details[i] = detail_in(&strips, i);
    for (int i = 0; status == VXC_OK && i < probes; i++) {
        double start = VXC_CLAMP(places[i] - length / 2.0, 0, count - length), sum = 0;
        for (int k = 0; k < probes; k++)
            sum += details[k] * fmax(1 - pow(2 * (places[k] - start) / length - 1, 2), 0);
        *first = sum > most ? (int)start : *first;
        most = fmax(most, sum);
    }
    free(strips.sums);
    return status;
}

/* Leaves the views to keep at the start of the stops. */
static vxc_status choose_views(vxc_stop *stops, int *kept, const vxc_trajectory *geometry,
                               const vxc_reader *reader) {
    const vxc_course *course = &geometry->course;
    for (int view = 0; view < geometry->views; view++)
        stops[view] = (vxc_stop){
            course->kind == VXC_STACK ? course->progress[view] : geometry->angles[view], view};
    int count = vxc_sort_stops(stops, geometry->views), first = 0;
    double turns = (stops[count - 1].angle - stops[0].angle) / (2 * VXC_PI);
    *kept = 0;
    if (!(turns > 0.5))
        return VXC_OK;
    int stride = (int)ceil((count - 1) / fmax(turns, 1) / VIEWS_IN_A_TURN - 1e-6);
    *kept = VXC_MIN(VXC_DIVIDE_UP(count, stride), VXC_MOST_KEPT);
    int length = (*kept - 1) * stride + 1;
    if (length < 0.95 * count)
        VXC_TRY(find_sample(&first, stops, count, length, geometry, reader));
    for (int i = 0; i < *kept; i++)
        stops[i] = stops[first + i * stride];
    return VXC_OK;
}

vxc_status vxc_helix_axis(vxc_axis *axis, vxc_axis_survey survey, const vxc_reader *reader) {
    const vxc_trajectory *geometry = survey.geometry;
    vxc_stop *stops = malloc((size_t)geometry->views * sizeof *stops);
    if (!stops)
        return vxc_no_memory(reader->report);
    helix self = {
        {survey, .tells_sense = !geometry->circle.parallel, .tells_feed = true, .pair = pair},
        .stops = stops};
    int kept;
    vxc_status status = choose_views(stops, &kept, geometry, reader);
    if (status == VXC_OK && kept > 2)
        status = vxc_strips_read_stops(&self.strips, stops, kept, reader);
    if (status == VXC_OK && kept > 2) {
        self.witness.survey.strips = &self.strips;
        measure(&self);
        status = vxc_question(axis, &self.witness);
    }
    free(self.strips.sums);
    free(stops);
    return status;
}
