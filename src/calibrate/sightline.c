#include "calibrate/sightline.h"

/* Where a ray meets the detector's plane: mm across the axis and along it. `side` is mm from the
 * axis, or the fan angle times sdd. Returns the mm of detector for each mm of `side`. */
static double meet(double at[2], const vxc_trajectory *geometry, double side, double height) {
    if (geometry->circle.parallel) {
        at[0] = side + geometry->circle.shift;
        at[1] = height;
        return 1;
    }
    double rise = sin(geometry->circle.lean), run = cos(geometry->circle.lean),
           sdd = geometry->circle.sdd;
    double axis = atan(geometry->circle.shift / (geometry->circle.sod * run)),
           angle = axis + side / sdd;
    double slope = cos(axis) * (height * run - sdd * rise) / (sdd * run + height * rise);
    double depth = fmax(cos(angle) * run - slope * rise, 1e-3);
    at[0] = sdd * sin(angle) / depth;
    at[1] = sdd * (cos(angle) * rise + slope * run) / depth;
    return geometry->detector.curved ? 1 : 1 / (depth * depth);
}

/* A band is tilted by shifting its strips, which leaves each strip's own height upright and a
 * sample's width level. Shifting them further by this share makes up for that: it is the difference
 * of those two variances, over the band's. */
static double extra_shear(const vxc_strips *strips, const double pitch[2], const vxc_band *band) {
    double width = band->spacing * pitch[VXC_COLUMN] / (strips->height * pitch[VXC_ROW]);
    double excess = VXC_STRIP_SIGMA * VXC_STRIP_SIGMA - width * width / 3;
    return band->spread < VXC_STRIP_SIGMA ? 0 : fmax(excess / pow(band->spread, 2), -1);
}

/* Gives the strips around `strip` weights that sum to 1. */
static vxc_range weigh(double weights[VXC_SIGHTLINE_TAPS], const vxc_strips *strips, double strip,
                       double spread) {
    int first = VXC_MAX((int)floor(strip - 4 * spread + 1e-3) + 1, 0);
    int last = VXC_MIN((int)ceil(strip + 4 * spread - 1e-3) - 1, strips->count - 1);
    vxc_range range = {first, VXC_MIN(last - first + 1, VXC_SIGHTLINE_TAPS)};
    double total = 0;
    for (int i = 0; i < range.count; i++)
        total += weights[i] = exp(-pow((first + i - strip) / spread, 2) / 2) - exp(-8);
    for (int i = 0; i < range.count; i++)
        weights[i] /= total;
    return range;
}

bool vxc_twists_matter(const vxc_strips *strips, const vxc_trajectory *geometry,
                       const vxc_band *band) {
    return !strips->full && !geometry->circle.parallel && band->spread > VXC_STRIP_SIGMA;
}

/* A ray that climbs at a slope k sees more than a level one, by k times the change with height of
 * the sample's moment in depth. That moment's slope across the axis is the change from view to view
 * (John's equation). These weights give k times the change with height, over the band. */
static void weigh_twist(double twists[VXC_SIGHTLINE_TAPS], const double *weights, const double *ups,
                        int count, double climb, double sdd, double strip_variance) {
    double variance = 0;
    for (int i = 0; i < count; i++)
        variance += weights[i] * ups[i] * ups[i];
    for (int i = 0; variance > 0 && i < count; i++)
        twists[i] =
            weights[i] / variance *
            (climb * ups[i] + (variance + strip_variance) / sdd * (ups[i] * ups[i] / variance - 1));
}

/* Of the next node, for a point that is this far toward it. It is straight at a line's ends. */
static float spline_weight(double toward) {
    return (float)(toward > 0.5 ? toward : toward > -0.5 ? pow(toward + 0.5, 2) / 2 : 0);
}

void vxc_sightline_aim(vxc_sightline *to, const vxc_strips *strips, const vxc_trajectory *geometry,
                       vxc_guess guess, const vxc_band *band, double columns) {
    const double *pitch = geometry->detector.pitch, middle = geometry->detector.center[VXC_ROW];
    double at[2], lean = sin(guess.tilt), level = cos(guess.tilt);
    double side = columns * pitch[VXC_COLUMN];
    double height = (middle - band->row) * pitch[VXC_ROW] / level;
    double half =
        meet(at, geometry, side,
             height + vxc_at_detector(&geometry->circle, geometry->circle.shift) * lean / level) *
        band->spacing / strips->bin;
    /* A curved detector is nearer than its plane, so it shows every height smaller. */
    const vxc_bend bend = {.turn = geometry->detector.curved ? 1 / geometry->circle.sdd : 0};
    double shrink = cos(atan((at[0] * level + at[1] * lean) * bend.turn));
    double row = middle - shrink * (at[1] * level - at[0] * lean) / pitch[VXC_ROW];
    double strip = VXC_CLAMP((row - strips->first_row) / strips->height, 0, strips->count - 1);
    double weights[VXC_SIGHTLINE_TAPS], shear = extra_shear(strips, pitch, band), centroid = 0;
    vxc_range used = weigh(weights, strips, strip, band->spread);
    const double *rows = strips->rows + used.first;
    for (int i = 0; i < used.count; i++)
        centroid += weights[i] * rows[i];
    double ups[VXC_SIGHTLINE_TAPS], twists[VXC_SIGHTLINE_TAPS] = {0};
    for (int i = 0; i < used.count; i++)
        ups[i] = (centroid - rows[i]) * pitch[VXC_ROW] / shrink;
    if (vxc_twists_matter(strips, geometry, band))
        weigh_twist(twists, weights, ups, used.count, vxc_climb(geometry, band->row),
                    geometry->circle.sdd,
                    pow(VXC_STRIP_SIGMA * strips->height * pitch[VXC_ROW] / shrink, 2));
    *to = (vxc_sightline){guess.sense * side / geometry->circle.sdd};
    for (int i = 0; i < used.count; i++) {
        double up = (middle - rows[i] - (rows[i] - centroid) * shear) * pitch[VXC_ROW];
        double point[] = {(at[0] + up / shrink * lean) / level, 0};
        vxc_unflatten(point, &bend);
        double column = guess.center + point[0] / pitch[VXC_COLUMN];
        double x = (column + 0.5) / strips->bin;
        if (!(x - half >= 0 && x + half < strips->columns && strips->columns > 1))
            return;
        for (int edge = 0; edge < 2; edge++) {
            double where = edge ? x + half : x - half;
            int node = VXC_CLAMP((int)(where + 0.5), 1, strips->columns - 1);
            to->tap[i].at[edge] = (used.first + i) * (strips->columns + 1) + node;
            to->tap[i].before[edge] = spline_weight(node - where);
            to->tap[i].after[edge] = spline_weight(where - node);
        }
        to->tap[i].weight[VXC_SIGHTLINE_VALUE] = (float)(weights[i] / (2 * half));
        to->tap[i].weight[VXC_SIGHTLINE_TWIST] =
            (float)(guess.sense * twists[i] * band->spacing * pitch[VXC_COLUMN] / (2 * half));
    }
    to->taps = used.count;
}

static inline float beside(const float *sum, const vxc_sightline_tap *t, int edge) {
    return t->before[edge] * (sum[-1] - sum[0]) + t->after[edge] * (sum[1] - sum[0]);
}

float vxc_sightline_read(const float *sums, const vxc_sightline *where, int kind) {
    float value = 0;
    for (const vxc_sightline_tap *t = where->tap; t < where->tap + where->taps; t++) {
        const float *left = sums + t->at[0], *right = sums + t->at[1];
        value += t->weight[kind] * (right[0] - left[0] + beside(right, t, 1) - beside(left, t, 0));
    }
    return value;
}

/* The change per radian across the gap after `view`. Views that are close would give mostly noise.
 */
static float twist_at(const vxc_strips *strips, const vxc_sightline *where, int view) {
    const double *angles = strips->angles;
    int from = view, to = view + 1;
    while (angles[to] - angles[from] < 2 * VXC_DEGREE && to - from < strips->views - 1) {
        from -= from > 0;
        to += to < strips->views - 1;
    }
    return (vxc_sightline_read(vxc_strip(strips, to, 0), where, VXC_SIGHTLINE_TWIST) -
            vxc_sightline_read(vxc_strip(strips, from, 0), where, VXC_SIGHTLINE_TWIST)) /
           (float)(angles[to] - angles[from]);
}

float vxc_sightline_at(const vxc_strips *strips, const vxc_sightline *where, double angle,
                       float *twist) {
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
    if (twist)
        *twist = twist_at(strips, where, view);
    float from = vxc_sightline_read(vxc_strip(strips, view, 0), where, VXC_SIGHTLINE_VALUE);
    float to = vxc_sightline_read(vxc_strip(strips, view < last ? view + 1 : 0, 0), where,
                                  VXC_SIGHTLINE_VALUE);
    return from + (float)((angle - angles[view]) / gap) * (to - from);
}
