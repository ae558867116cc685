/* A view's share of the voxels in one column along z, as geometry/redundancy.h defines it. CPU
 * loops and GPU kernels share this code. Lengths are in mm. */
#pragma once

#include "device/pixel.h"

/* The heights that one pass of the source sees of a column. */
typedef struct vxc_sight {
    float low, high, gain;
} vxc_sight;

VXC_PIXEL_FUNCTION vxc_sight vxc_sight_on(const vxc_redundancy *r, int index, float part,
                                          float distance) {
    const vxc_stretch on = r->stretches[index];
    float height = on.height + part * on.rise;
    const vxc_sight sight = {height + r->edges[0][0] + r->edges[0][1] * distance,
                             height + r->edges[1][0] + r->edges[1][1] * distance,
                             on.gain + part * on.growth};
    return sight;
}

VXC_PIXEL_FUNCTION float vxc_distance_from(const vxc_redundancy *r, vxc_vantage at, float x,
                                           float y) {
    float depth = r->radius - (x * at.sine - y * at.cosine), across = x * at.cosine + y * at.sine;
    float square = depth * depth + across * across;
    return r->curved ? square * VXC_INVERSE_ROOT(square + 1e-30F) : depth;
}

VXC_PIXEL_FUNCTION vxc_sight vxc_sight_from(const vxc_redundancy *r, vxc_vantage at, float x,
                                            float y) {
    int index = (int)at.place;
    return vxc_sight_on(r, index, at.place - (float)index, vxc_distance_from(r, at, x, y));
}

/* Outside these heights, a leg has no share. */
VXC_PIXEL_FUNCTION vxc_sight vxc_leg_sight(const vxc_redundancy *r, const vxc_leg *leg, float x,
                                           float y) {
    vxc_sight sight = vxc_sight_from(r, leg->vantages[0], x, y);
    if (leg->hilbert) {
        const vxc_sight other = vxc_sight_from(r, leg->vantages[1], x, y);
        sight.low = other.low < sight.low ? other.low : sight.low;
        sight.high = other.high > sight.high ? other.high : sight.high;
    }
    return sight;
}

/* Point i of a column is at the height z + (first + i) * step. */
typedef struct vxc_column_points {
    float x, y, z, step;
    int first;
} vxc_column_points;

/* A pass's claim to point i falls as |start + i * step| grows. */
typedef struct vxc_claim_form {
    float start, step, gain;
} vxc_claim_form;

VXC_PIXEL_FUNCTION vxc_claim_form vxc_claim_form_of(vxc_sight sight, vxc_column_points points) {
    float height = sight.high - sight.low; /* which is negative behind the source */
    float scale = VXC_QUOTIENT(1 / VXC_TAPER, height > 1e-12F ? height : 1);
    const vxc_claim_form form = {(points.z - 0.5F * (sight.low + sight.high)) * scale,
                                 points.step * scale, height > 1e-12F ? sight.gain : 0};
    return form;
}

VXC_PIXEL_FUNCTION float vxc_claim_at(vxc_claim_form form, int i) {
    float x = vxc_clamp_unit(0.5F / VXC_TAPER - fabsf(form.start + (float)i * form.step));
    return x * x * (3 * form.gain - 2 * form.gain * x);
}

/* Adds the claims of the passes at `place` and at whole turns from it. */
VXC_PIXEL_FUNCTION void vxc_add_claims(float *claims, int count, const vxc_redundancy *r,
                                       float place, float distance, vxc_column_points points) {
    int base = (int)place;
    float part = place - (float)base, bottom = points.z + (float)points.first * points.step;
    float top = points.z + (float)(points.first + count - 1) * points.step;
    for (int index = base, step = VXC_STRETCHES;; index += step) {
        int beyond = (unsigned)index >= (unsigned)r->count;
        if (!beyond) {
            const vxc_sight sight = vxc_sight_on(r, index, part, distance);
            beyond = step > 0 ? sight.low >= top : sight.high <= bottom;
            if (sight.low < top && sight.high > bottom) {
                const vxc_claim_form form = vxc_claim_form_of(sight, points);
                VXC_UNROLL
                for (int i = 0; i < count; i++)
                    claims[i] += vxc_claim_at(form, points.first + i);
            }
        }
        if (beyond && step < 0)
            return;
        if (beyond) {
            index = base;
            step = -step;
        }
    }
}

/* Adds `times` the share that the pass at a vantage has of each point. `claims` is scratch memory.
 */
VXC_PIXEL_FUNCTION void vxc_add_shares(float *shares, float *claims, int count, float times,
                                       const vxc_redundancy *r, vxc_vantage at,
                                       vxc_column_points points) {
    float distance = vxc_distance_from(r, at, points.x, points.y);
    VXC_UNROLL
    for (int i = 0; i < count; i++)
        claims[i] = 1e-12F;
    for (int side = 0; side <= r->opposite; side++) {
        float place = at.place;
        if (side) {
            float depth = r->radius - (points.x * at.sine - points.y * at.cosine);
            float slope =
                r->radius > 0 ? VXC_QUOTIENT(points.x * at.cosine + points.y * at.sine, depth) : 0;
            float chord = VXC_QUOTIENT(2 * r->radius, 1 + slope * slope); /* its depth */
            distance =
                r->curved ? VXC_QUOTIENT(chord * distance, depth) - distance : chord - distance;
            place += VXC_STRETCHES * (0.5F - r->sense * VXC_ATAN(slope) * 0.31830989F);
        }
        vxc_add_claims(claims, count, r, place, distance, points);
    }
    const vxc_claim_form own = vxc_claim_form_of(vxc_sight_from(r, at, points.x, points.y), points);
    VXC_UNROLL
    for (int i = 0; i < count; i++)
        shares[i] += times * VXC_QUOTIENT(vxc_claim_at(own, points.first + i), claims[i]);
}

/* What a leg's backprojected values are multiplied by. */
VXC_PIXEL_FUNCTION void vxc_leg_shares(float *shares, float *claims, int count,
                                       const vxc_redundancy *r, const vxc_leg *leg,
                                       vxc_column_points points) {
    float times = 1;
    if (leg->hilbert) /* its term falls with the distance, where backprojection has the square */
        times = VXC_QUOTIENT(vxc_distance_from(r, leg->vantages[0], points.x, points.y) +
                                 vxc_distance_from(r, leg->vantages[1], points.x, points.y),
                             2 * r->radius);
    VXC_UNROLL
    for (int i = 0; i < count; i++)
        shares[i] = 0;
    for (int end = 0; end <= leg->hilbert; end++)
        vxc_add_shares(shares, claims, count, end ? -times : times, r,
                       end ? leg->vantages[1] : leg->vantages[0], points);
}
