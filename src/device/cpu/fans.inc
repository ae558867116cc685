/* Joseph's projector for the upright fans of device/cpu/fan.h. Both directions gather, and every instruction
 * set gives the same bits.
 *
 * The including file defines `pick`, which takes floats from a window of 2 * WIDTH. */

/* While rays are this many voxels apart, a vector's worth of them or of voxels fits a window. */
#define CLOSEST_RAYS 0.6F
#define FARTHEST_RAYS 1.9F

/* Where a fan crosses one slice. */
typedef struct {
    float *near, *far; /* the columns of voxels, from the start of their margin */
    float share;       /* of the far one */
    float lowest, apart;
    float top;      /* the first height past the voxels */
    int first, end; /* no other rows come within a voxel of them */
} crossing;

static inline crossing crossing_of(const vxc_fan *fan, const vxc_ray_volume *volume, int slice) {
    float fractions[2], k = (float)slice, rows = (float)fan->end;
    float *near = vxc_ray_cell(&fan->floor, volume->voxels + (ptrdiff_t)slice * fan->floor.stride,
                               k, 0, fractions) -
                  VXC_RAY_MARGIN;
    crossing at = {near, near + fan->floor.strides[0], fractions[0],
                   fan->lowest[0] + k * fan->lowest[1], fan->apart[0] + k * fan->apart[1],
                   (float)(volume->size[VXC_Z] + VXC_RAY_MARGIN)};
    float per_voxel = 1 / at.apart;
    at.first = (int)VXC_CLAMP((1 - at.lowest) * per_voxel, 0, rows);
    at.end = (int)VXC_CLAMP((at.top - at.lowest) * per_voxel + 1, 0, rows);
    return at;
}

/* A ray that is above or below the volume is moved into the margin. */
static inline float height_of(const crossing *at, int row) {
    float height = at->lowest + (float)row * at->apart;
    height = height > 0 ? height : 0;
    return height < at->top ? height : at->top;
}

static inline vector at_least_zero(vector values) {
    return larger(values, (vector){0});
}

static inline vector tent(vector away) {
    return at_least_zero(1 - (vector)((integers)away & INT32_MAX));
}

static inline void gather_rays(float *sums, crossing at) {
    int start = at.first - at.first % WIDTH;
    vector rows = to_floats(counting() + start);
    for (int i = start; i < at.end; i += WIDTH, rows += (float)WIDTH) {
        const vector heights = clamped(at.lowest + rows * at.apart, 0, at.top);
        const integers whole = __builtin_convertvector(heights, integers);
        int first = whole[0];
        float blend[2 * WIDTH];
        for (int k = 0; k < 2 * WIDTH; k += WIDTH) {
            const vector near = VECTOR(at.near[first + k]);
            VECTOR(blend[k]) = near + at.share * (VECTOR(at.far[first + k]) - near);
        }
        const integers places = whole - first;
        const vector below = pick(blend, places), above = pick(blend, places + 1);
        VECTOR(sums[i]) += below + (heights - to_floats(whole)) * (above - below);
    }
}

static inline void gather_sparse_rays(float *sums, crossing at) {
    for (int i = at.first; i < at.end; i++) {
        float height = height_of(&at, i);
        int z = (int)height;
        float below = at.near[z] + at.share * (at.far[z] - at.near[z]);
        float above = at.near[z + 1] + at.share * (at.far[z + 1] - at.near[z + 1]);
        sums[i] += below + (height - (float)z) * (above - below);
    }
}

static void project_column(const vxc_ray_volume *volume, const vxc_fan *fan, vxc_range slices,
                           float *sums) {
    for (int slice = slices.first; slice < slices.first + slices.count; slice++) {
        const crossing at = crossing_of(fan, volume, slice);
        if (at.apart <= FARTHEST_RAYS)
            gather_rays(sums, at);
        else
            gather_sparse_rays(sums, at);
    }
}

/* Each voxel takes the rays within 1 of its height, which are `taps` at most. The last vector ends
 * with the column, since the next one may be another thread's, and so may overlap. */
static inline __attribute__((always_inline)) void gather_voxels(const float *values, crossing at, int taps) {
    int bottom = (int)height_of(&at, at.first), end = (int)height_of(&at, at.end - 1) + 2;
    int last = (int)at.top + VXC_RAY_MARGIN - WIDTH;
    float per_voxel = 1 / at.apart, start = VXC_FAN_MARGIN + 1 - (at.lowest + 1) * per_voxel;
    bottom = VXC_MAX(bottom, VXC_RAY_MARGIN);
    end = VXC_MIN(end, (int)at.top);
    for (int done = bottom; done < end; done += WIDTH) {
        int z = VXC_MIN(done, last);
        const vector heights = to_floats(counting() + z);
        const integers rows = __builtin_convertvector(start + heights * per_voxel, integers) - VXC_FAN_MARGIN;
        const integers places = rows - rows[0];
        const float *window = values + rows[0];
        vector sums = {0}, away = at.lowest + to_floats(rows) * at.apart - heights;
        for (int tap = 0; tap < taps; tap++, away += at.apart)
            sums += tent(away) * pick(window + tap, places);
        if (z < done)
            sums = (vector)((integers)sums & (counting() >= done - z));
        const vector far = at.share * sums;
        VECTOR(at.near[z]) += sums - far;
        VECTOR(at.far[z]) += far;
    }
}

/* The rays between two heights are summed before they are added. */
static inline void scatter_rays(const float *values, crossing at) {
    for (int i = at.first; i < at.end;) {
        int z = (int)height_of(&at, i);
        float sums[2] = {0};
        for (float past; i < at.end && (past = height_of(&at, i) - (float)z) < 1; i++) {
            sums[0] += values[i] - past * values[i];
            sums[1] += past * values[i];
        }
        for (int k = 0; k < 2; k++) {
            at.near[z + k] += sums[k] - at.share * sums[k];
            at.far[z + k] += at.share * sums[k];
        }
    }
}

static void spread_column(const vxc_ray_volume *volume, const vxc_fan *fan, vxc_range slices,
                          const float *values) {
    for (int slice = slices.first; slice < slices.first + slices.count; slice++) {
        const crossing at = crossing_of(fan, volume, slice);
        if (at.first >= at.end)
            continue;
        if (at.apart >= 1)
            gather_voxels(values, at, 2);
        else if (at.apart >= 2.F / 3)
            gather_voxels(values, at, 3);
        else if (at.apart >= CLOSEST_RAYS)
            gather_voxels(values, at, 4);
        else
            scatter_rays(values, at);
    }
}

#include "device/cpu/skewed_fans.inc"
