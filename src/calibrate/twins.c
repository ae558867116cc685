/* Sampling the twins from strips. */
#include "calibrate/twins.h"

#include <stdlib.h>

#include "geometry/motion.h"

enum { RADIUS = 3 };

vxc_status vxc_twins_allocate(vxc_twins *twins, vxc_report *report) {
    size_t floats = (size_t)(twins->sheets + 1) * (size_t)twins->rows * (size_t)twins->width;
    twins->ends[0] = calloc(2 * floats, sizeof(float));
    if (!twins->ends[0])
        return vxc_no_memory(report);
    twins->ends[1] = twins->ends[0] + floats;
    return VXC_OK;
}

static void differentiate(float *line, int width) {
    for (int i = 0; i < width - 2 * RADIUS; i++) {
        const float *at = line + i + RADIUS;
        line[i] = (5 * (at[1] - at[-1]) + 4 * (at[2] - at[-2]) + (at[3] - at[-3])) / 32;
    }
    for (int i = width - 1; i >= 0; i--)
        line[i] = i >= RADIUS && i < width - RADIUS ? line[i - RADIUS] : NAN;
}

void vxc_twins_differentiate(vxc_twins *twins, int sheets) {
    for (int end = 0; end < 2; end++)
        for (int line = 0; line < sheets * twins->rows; line++)
            differentiate(vxc_twin_line(twins, end, 0, line), twins->width);
}

void vxc_twins_steady(const vxc_twins *twins, int count, int size, bool keep) {
    ptrdiff_t all = (ptrdiff_t)count * size;
    for (ptrdiff_t i = 0; i < size; i++) {
        float sums[2] = {0}, taken = 0;
        for (ptrdiff_t at = i; at < all; at += size)
            if (!isnan(twins->ends[0][at] + twins->ends[1][at])) {
                sums[0] += twins->ends[0][at];
                sums[1] += twins->ends[1][at];
                taken++;
            }
        for (int end = 0; end < 2; end++) {
            float mean = taken > 2 ? sums[end] / taken : NAN;
            for (ptrdiff_t at = i; at < all; at += size)
                twins->ends[end][at] -= mean;
            if (keep)
                twins->ends[end][all + i] = mean;
        }
    }
}

vxc_pose vxc_paced_pose(const vxc_trajectory *geometry, vxc_stop stop, vxc_guess guess) {
    return vxc_pose_turned(vxc_view_pose(geometry, stop.view), (vxc_pace(guess) - 1) * stop.angle);
}

/* Strips are averaged upright and samples level, whatever the tilt. The shear makes the whole blur
 * lean with the axis, or the tilt would come out too small. In variances, a spline's is 1/4. */
vxc_eye vxc_eye_of(const vxc_strips *strips, int slot, const vxc_detector *detector,
                   const vxc_pose *pose, vxc_sampling sampling) {
    double spacing = sampling.spacing;
    double height = strips->height * detector->pitch[VXC_ROW] / detector->pitch[VXC_COLUMN];
    double tall = (VXC_STRIP_SIGMA * VXC_STRIP_SIGMA + 0.25) * height * height;
    double wide = spacing * spacing / 12 + strips->bin * strips->bin / 6.0;
    return (vxc_eye){strips,
                     vxc_strip(strips, slot, 0),
                     vxc_projection_of(pose),
                     {detector->center[VXC_COLUMN], detector->center[VXC_ROW]},
                     spacing / strips->bin / 2,
                     tan(sampling.tilt) * fmax(tall - wide, 0) * 4 / height / strips->bin};
}

/* The column and the strip at which a point is seen. */
static void locate(double at[2], const vxc_eye *eye, const double middle[3], const double step[3],
                   double steps) {
    const vxc_projection *seen = &eye->seen;
    double point[3];
    for (int axis = 0; axis < 3; axis++)
        point[axis] = middle[axis] + steps * step[axis];
    double depth = vxc_dot(seen->w, point) + seen->w[3];
    at[0] = (vxc_dot(seen->u, point) + seen->u[3]) / depth;
    at[1] = (vxc_dot(seen->v, point) + seen->v[3]) / depth;
    vxc_unflatten(at, &seen->bend);
    at[0] = (eye->center[VXC_COLUMN] + at[0] + 0.5) / eye->strips->bin;
    at[1] = (eye->center[VXC_ROW] - at[1] - eye->strips->first_row) / eye->strips->height;
}

/* A running sum through a quadratic B-spline, less the sum at `base`, which keeps its digits. */
static inline float sum_to(const float *sums, float x, float base) {
    int node = (int)(x + 0.5F);
    float past = x - (float)node, after = 0.5F + past, before = 0.5F - past;
    return sums[node] - base +
           0.5F * (after * after * (sums[node + 1] - sums[node]) +
                   before * before * (sums[node - 1] - sums[node]));
}

static inline float look(const vxc_eye *eye, float x, float strip) {
    const vxc_strips *strips = eye->strips;
    float half = (float)eye->half, shear = (float)eye->shear, room = half + 1.5F * fabsf(shear);
    if (!(x - room > 0.51F && x + room < (float)strips->columns - 0.51F && strip >= 0 &&
          strip <= (float)strips->count - 1))
        return NAN;
    int nearest = (int)(strip + 0.5F);
    float past = strip - (float)nearest, value = 0;
    const float weights[] = {0.5F * (0.5F - past) * (0.5F - past), 0.75F - past * past,
                             0.5F * (0.5F + past) * (0.5F + past)};
    for (int tap = 0; tap < 3; tap++) {
        int line = VXC_CLAMP(nearest + tap - 1, 0, strips->count - 1);
        const float *sums = eye->sums + (ptrdiff_t)line * (strips->columns + 1);
        float at = x + shear * (past + (float)(1 - tap)), base = sums[(int)at];
        value += weights[tap] * (sum_to(sums, at + half, base) - sum_to(sums, at - half, base));
    }
    return value / (2 * half);
}

/* Three points are projected, and the rest are taken to lie on a parabola through those. */
void vxc_eye_add(float *to, int count, ptrdiff_t stride, const vxc_eye *eye, const double middle[3],
                 const double step[3], float weight) {
    double at[3][2], half = count / 2.0;
    for (int i = 0; i < 3; i++)
        locate(at[i], eye, middle, step, (i - 1) * 0.8 * half);
    for (int point = 0; point < count; point++) {
        double t = ((point + 0.5) / half - 1) / 0.8;
        float place[2];
        for (int i = 0; i < 2; i++)
            place[i] = (float)(at[1][i] + t / 2 * (at[2][i] - at[0][i]) +
                               t * t / 2 * (at[2][i] + at[0][i] - 2 * at[1][i]));
        to[point * stride] += weight * look(eye, place[0], place[1]);
    }
}
