/* The twins of laminography, which has no opposite rays. Two views still share every plane through
 * both their sources, and the sum of their rays in such a plane is the same. Views that are half a
 * turn apart show the centre; those a quarter apart also show the tilt and the sense of rotation.
 *
 * Over a full turn every point sweeps a ring, so the mean of the views is mirrored in the plane
 * through the source and the axis, however wide the sample is. That is what stands still. */
#include "calibrate/twins.h"

enum {
    LEAST_PAIRS = 16,
    SPARSE_PAIRS = 36,
    MOST_PAIRS = 72,
    SUMS = 8000 /* of one end of a pairing */,
    MOST_POINTS = VXC_MOST_STRIPS
};
enum { HALF, QUARTER };

/* Slots of views that are so far apart. */
typedef struct {
    int count, slots[VXC_MOST_KEPT][2];
} pairing;

/* Sums are taken along level lines, over what both views see of one layer. What lies above or below
 * it is in the same planes, but crosses the ends of the lines elsewhere. */
typedef struct {
    vxc_witness witness;
    pairing pairings[2];
    double height; /* of the layer */
    double length; /* from the middle of a line to its end, along the beam */
} layer;

static void list_pairs(pairing *pairs, const vxc_strips *strips, double apart) {
    const double *angles = strips->angles;
    for (int slot = 0, other = 0; slot < strips->views; slot++) {
        double wanted = angles[slot] + apart;
        while (other < strips->views - 1 && angles[other + 1] - wanted < wanted - angles[other])
            other++;
        pairs->slots[pairs->count][0] = slot;
        pairs->slots[pairs->count][1] = other;
        pairs->count += fabs(angles[other] - wanted) < 6 * VXC_DEGREE;
    }
}

/* The row about which most detail moves, beyond the noise of the quietest strip. */
static double busiest_row(const vxc_strips *strips) {
    ptrdiff_t width = VXC_MAX(strips->columns / 64, 2);
    double details[VXC_MOST_STRIPS] = {0}, least = INFINITY, sum = 0, moment = 0;
    for (int strip = 0; strip < strips->count; strip++) {
        for (int slot = 0; slot < strips->views; slot += 1 + strips->views / 32) {
            const float *sums = vxc_strip(strips, slot, strip);
            for (ptrdiff_t x = width; x + width <= strips->columns; x++)
                details[strip] += pow(sums[x + width] - 2.0 * sums[x] + sums[x - width], 2);
        }
        least = fmin(least, details[strip] = sqrt(details[strip]));
    }
    for (int strip = 0; strip < strips->count; strip++) {
        double weight = details[strip] - 0.8 * least + 1e-30;
        sum += weight;
        moment += weight * strips->rows[strip];
    }
    return moment / sum;
}

/* Puts the layer where that row meets the axis. A line keeps clear of the top and the bottom, and
 * in a cone, of the source. */
static void lay_at(layer *self, double middle) {
    const vxc_trajectory *geometry = self->witness.survey.geometry;
    const vxc_detector *detector = &geometry->detector;
    const vxc_circle *circle = &geometry->circle;
    const vxc_strips *strips = self->witness.survey.strips;
    double top = strips->first_row, span = (strips->count - 1) * strips->height;
    double row = vxc_at_axis(circle, detector->pitch[VXC_ROW]);
    double above = (detector->center[VXC_ROW] - middle) * row;
    double rise = sin(circle->lean), run = cos(circle->lean);
    self->height = above / (run + above * rise / circle->sod);
    double room = 0.95 * row * fmin(middle - top, top + span - middle);
    self->length = room / (fabs(rise) + (room + fabs(above)) * run / circle->sod);
    self->length = fmin(self->length, 0.25 * circle->sod);
}

/* The sum over a plane is the same from both sources if each ray is weighted by the cosecant of its
 * angle to the line between them. Along a level line, that leaves the inverse of the distance. */
static void add_sums(const layer *self, const vxc_twins *twins, int line, const int slots[2],
                     vxc_guess guess, vxc_sampling sampling, double length) {
    const vxc_strips *strips = self->witness.survey.strips;
    const vxc_trajectory geometry = vxc_guessed(self->witness.survey.geometry, guess);
    const vxc_circle *circle = &geometry.circle;
    vxc_pose poses[2];
    for (int end = 0; end < 2; end++)
        poses[end] = vxc_paced_pose(
            &geometry, (vxc_stop){strips->angles[slots[end]], strips->numbers[slots[end]]}, guess);
    double x = poses[1].source[VXC_X] - poses[0].source[VXC_X];
    double y = poses[1].source[VXC_Y] - poses[0].source[VXC_Y], apart = hypot(x, y);
    double column = vxc_at_axis(circle, geometry.detector.pitch[VXC_COLUMN]);
    double strip = vxc_at_axis(circle, geometry.detector.pitch[VXC_ROW]) * strips->height;
    double slant = fabs(cos((strips->angles[slots[1]] - strips->angles[slots[0]]) / 2));
    int points = (int)VXC_CLAMP(2 * length * fmax(fabs(sin(circle->lean)) / strip, slant / column),
                                6, MOST_POINTS);
    double stride = 2 * length / points, aside = sampling.spacing * column / apart;
    const double step[] = {stride * x / apart, stride * y / apart, 0};
    sampling.spacing = fmax(sampling.spacing, stride * slant / column); /* so that points touch */
    for (int end = 0; end < 2; end++) {
        const vxc_eye eye =
            vxc_eye_of(strips, slots[end], &geometry.detector, &poses[end], sampling);
        for (int i = 0, half = twins->width / 2; i < twins->width; i++) {
            const double middle[] = {(i - half) * aside * y, (half - i) * aside * x, self->height};
            float values[MOST_POINTS] = {0};
            double ray[3], sum = 0;
            vxc_eye_add(values, points, 1, &eye, middle, step, 1);
            vxc_ray_to(ray, &poses[end], middle);
            double nearing = circle->parallel ? 0 : vxc_dot(ray, step) / vxc_dot(ray, ray);
            for (int k = 0; k < points; k++) {
                double steps = k - (points - 1) / 2.0, t = 2 * steps / points;
                sum += values[k] * (1 - t * t * t * t) / (1 + nearing * steps);
            }
            vxc_twin_line(twins, end, 0, line)[i] = (float)(sum / points);
        }
    }
}

/* Both ends show the right side of the axis, and the second shows it as the left mirrors it. */
static void add_mean(const layer *self, const vxc_twins *twins, const vxc_trajectory *geometry,
                     vxc_sampling sampling) {
    const vxc_strips *strips = self->witness.survey.strips;
    const vxc_detector *detector = &geometry->detector;
    const vxc_circle *circle = &geometry->circle;
    const vxc_pose pose = vxc_view_pose(geometry, 0);
    const vxc_eye eye = vxc_eye_of(strips, strips->views, detector, &pose, sampling);
    double run = hypot(pose.source[VXC_X], pose.source[VXC_Y]), step[3], point[3];
    const double across[] = {-pose.source[VXC_Y] / run, pose.source[VXC_X] / run, 0};
    const double *up = geometry->poses[0].up;
    double apart = strips->height * (strips->count - 1) / twins->rows;
    double middle = (detector->center[VXC_ROW] - (detector->rows - 1) / 2.0) / fmax(apart, 1e-9);
    for (int axis = 0; axis < 3; axis++)
        step[axis] = vxc_at_axis(circle, apart * detector->pitch[VXC_ROW]) *
                     (up[axis] - vxc_dot(up, across) * across[axis]);
    int half = twins->width / 2;
    for (int i = -half; i <= half; i++) {
        double side = i * sampling.spacing * detector->pitch[VXC_COLUMN];
        side = detector->curved ? circle->sdd * tan(side / circle->sdd) : side;
        for (int axis = 0; axis < 3; axis++)
            point[axis] = vxc_at_axis(circle, side) * across[axis] + middle * step[axis];
        vxc_eye_add(vxc_twin_line(twins, 0, twins->sheets, 0) + half + i, twins->rows, twins->width,
                    &eye, point, step, 1);
    }
    for (int row = 0; row < twins->rows; row++) {
        float *own = vxc_twin_line(twins, 0, twins->sheets, row) + half;
        float *mirrored = vxc_twin_line(twins, 1, twins->sheets, row) + half;
        for (int i = -half; i <= half; i++)
            mirrored[i] = strips->full && i > -3 ? own[-i] : NAN;
    }
}

/* Each line of what moves is a pair of views, and each pairing has half of the sheets. */
static vxc_status pair(const vxc_witness *witness, vxc_twins *twins, vxc_guess guess,
                       vxc_sampling sampling) {
    const layer *self = (const layer *)witness;
    const vxc_strips *strips = witness->survey.strips;
    const vxc_trajectory geometry = vxc_guessed(witness->survey.geometry, guess);
    bool sparse = sampling.effort == VXC_TO_SEARCH;
    int rows = VXC_MAX(strips->count / (sparse ? 2 : 1), 1);
    int kinds = sampling.effort == VXC_TO_MEASURE ? 2 : 1;
    int width = 2 * (int)(sampling.reach / sampling.spacing) + 1;
    int wanted = sparse ? SPARSE_PAIRS : VXC_CLAMP(SUMS / width, LEAST_PAIRS, MOST_PAIRS);
    int lines = rows * VXC_DIVIDE_UP(wanted, rows);
    *twins = (vxc_twins){kinds * lines / rows, rows, width,
                         .least = strips->least * strips->bin / sampling.spacing};
    VXC_TRY(vxc_twins_allocate(twins, witness->survey.report));
    double reach =
        vxc_at_axis(&geometry.circle, sampling.reach * geometry.detector.pitch[VXC_COLUMN]);
    const double lengths[] = {self->length, 0.6 * fmin(self->length, reach)};
    for (int line = 0; line < kinds * lines; line++) {
        const pairing *pairs = &self->pairings[line / lines];
        int index = line % lines * pairs->count / lines;
        if ((line % lines + 1) * pairs->count / lines > index)
            add_sums(self, twins, line, pairs->slots[index], guess, sampling,
                     lengths[line / lines]);
        else
            for (int i = 0; i < twins->width; i++)
                vxc_twin_line(twins, 0, 0, line)[i] = NAN;
    }
    add_mean(self, twins, &geometry, sampling);
    vxc_twins_differentiate(twins, twins->sheets + 1);
    for (int kind = 0; kind < kinds; kind++) {
        const vxc_twins own = {.ends = {vxc_twin_line(twins, 0, 0, kind * lines),
                                        vxc_twin_line(twins, 1, 0, kind * lines)}};
        vxc_twins_steady(&own, lines, twins->width, false);
    }
    return VXC_OK;
}

vxc_status vxc_leaning_axis(vxc_axis *axis, const vxc_axis_survey *survey) {
    layer self = {{*survey, .tells_sense = true, .pair = pair}};
    self.witness.survey.held |= !survey->strips->full; /* too few pairs show the tilt */
    list_pairs(&self.pairings[HALF], survey->strips, VXC_PI);
    list_pairs(&self.pairings[QUARTER], survey->strips, VXC_PI / 2);
    /* A sample that fills the view does not show its height, so for want of an answer others are
     * tried. */
    const vxc_strips *strips = survey->strips;
    double span = (strips->count - 1) * strips->height, middle = strips->first_row + span / 2;
    double rows[] = {busiest_row(strips), survey->geometry->detector.center[VXC_ROW], middle};
    const vxc_axis start = *axis;
    for (int i = 0; i < VXC_COUNT(rows) && axis->center_confidence < 0.5; i++) {
        rows[i] = VXC_CLAMP(rows[i], middle - 0.25 * span, middle + 0.25 * span);
        if (i && fmin(fabs(rows[i] - rows[0]), fabs(rows[i] - rows[i - 1])) < strips->height)
            continue;
        vxc_axis other = start;
        lay_at(&self, rows[i]);
        VXC_TRY(vxc_question(&other, &self.witness));
        if (!i || other.center_confidence > axis->center_confidence)
            *axis = other;
    }
    return VXC_OK;
}
