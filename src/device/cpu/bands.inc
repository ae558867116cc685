/* Joseph's projector for the bands of device/cpu/fan.h. A band crosses a slice along a short, nearly
 * upright line, so it meets two or three columns of voxels. fans.inc includes this. */

/* Where a vector's worth of a band's rays crosses one slice. */
typedef struct {
    vector across, heights; /* the latter from the start of the voxels' margin */
    float *slice;           /* likewise */
    int first, end;         /* the columns of voxels that they meet */
    float lowest, apart;
    bool even; /* they rise in nearly even steps, of a size that suits vectors */
} piercing;

static inline vector tent(vector away) {
    return at_least_zero(1 - (vector)((integers)away & INT32_MAX));
}

static inline piercing piercing_of(const vxc_ray_volume *volume, const vxc_ray_band *band, int lane, int slice) {
    float k = (float)slice;
    piercing at = {VECTOR(band->start[0][lane]) + k * VECTOR(band->step[0][lane]),
                  VECTOR(band->start[1][lane]) + k * VECTOR(band->step[1][lane]) + VXC_RAY_MARGIN,
                  volume->voxels + (ptrdiff_t)slice * volume->strides[band->lead] - VXC_RAY_MARGIN};
    float a = at.across[0], b = at.across[WIDTH - 1], size = (float)volume->size[1 - band->lead];
    float highest = at.heights[WIDTH - 1];
    at.lowest = at.heights[0];
    at.apart = (highest - at.lowest) * (1.F / (WIDTH - 1));
    at.even = band->alike && at.apart > 0.25F && at.apart <= FARTHEST_RAYS &&
              fabsf(at.lowest + 0.5F * WIDTH * at.apart - at.heights[WIDTH / 2]) < 0.05F * at.apart;
    if (at.even && highest > 1 && at.lowest < (float)(volume->size[VXC_Z] + VXC_RAY_MARGIN)) {
        at.first = (int)VXC_CLAMP(VXC_MIN(a, b), 0, size);
        at.end = (int)VXC_CLAMP(VXC_MAX(a, b) + 2, 0, size);
    }
    return at;
}

/* One ray's sample in one slice. */
static inline vxc_ray sample_of(const vxc_ray_volume *volume, const vxc_ray_band *band, int lane, int slice) {
    vxc_ray ray = {band->lead, slice, slice + band->own[lane],
                   {band->start[0][lane], band->start[1][lane]},
                   {band->step[0][lane], band->step[1][lane]},
                   volume->strides[band->lead], {volume->strides[1 - band->lead], 1}, 1};
    for (int i = 0; i < 2; i++) {
        float place = ray.start[i] + (float)slice * ray.step[i];
        if (!(place > -1 && place < (float)volume->size[i ? VXC_Z : 1 - band->lead]))
            ray.end = slice;
    }
    return ray;
}

static void project_band(const vxc_ray_volume *volume, vxc_ray_band *band, vxc_range slices) {
    const vector top = (vector){0} + (float)(volume->size[VXC_Z] + VXC_RAY_MARGIN);
    ptrdiff_t stride = volume->strides[1 - band->lead];
    for (int lane = 0; lane < VXC_BAND_RAYS; lane += WIDTH) {
        vector sums = {0};
        for (int slice = slices.first; slice < slices.first + slices.count; slice++) {
            const piercing at = piercing_of(volume, band, lane, slice);
            for (int i = lane; !at.even && i < lane + WIDTH; i++) {
                const vxc_ray ray = sample_of(volume, band, i, slice);
                band->values[i] += vxc_ray_sum(&ray, volume->voxels);
            }
            if (at.first >= at.end)
                continue;
            vector heights = at_least_zero(at.heights);
            const integers past = heights > top;
            heights = (vector)(((integers)heights & ~past) | ((integers)top & past));
            const integers whole = __builtin_convertvector(heights, integers), places = whole - whole[0];
            const float *window = at.slice + at.first * stride + whole[0];
            vector below = {0}, above = {0}, away = at.across - (float)at.first;
            for (int column = at.first; column < at.end; column++, window += stride, away -= 1) {
                __builtin_prefetch(window + 3 * (ptrdiff_t)VXC_BAND_RAYS);
                below += tent(away) * pick(window, places);
                above += tent(away) * pick(window, places + 1);
            }
            sums += below + (heights - to_floats(whole)) * (above - below);
        }
        VECTOR(band->values[lane]) += sums;
    }
}

/* As gather_voxels, for three columns from `column` on. The tables have a vector of rays, and then
 * one of zeros. */
static inline void gather_band(const vxc_ray_volume *volume, const piercing *at, vector values,
                                  ptrdiff_t stride, int column) {
    float heights[2 * WIDTH] = {0}, shares[3][2 * WIDTH] = {{0}}, per_voxel = 1 / at->apart;
    VECTOR(heights[0]) = at->heights;
    for (int i = 0; i < 3; i++)
        VECTOR(shares[i][0]) = values * tent(at->across - (float)(column + i));
    int top = volume->size[VXC_Z] + VXC_RAY_MARGIN, taps = (int)(2 * per_voxel + 0.2F) + 1;
    int end = VXC_MIN((int)at->heights[WIDTH - 1] + 2, top), count = VXC_MIN(at->end - column, 3);
    for (int done = VXC_MAX((int)at->lowest, VXC_RAY_MARGIN); done < end; done += WIDTH) {
        int z = VXC_MIN(done, top + VXC_RAY_MARGIN - WIDTH);
        const vector levels = to_floats(counting() + z);
        integers rays = __builtin_convertvector(at_least_zero((levels - (at->lowest + 1)) * per_voxel + 0.9F), integers);
        vector sums[3] = {{0}};
        for (int tap = 0; tap < taps; tap++, rays += 1) {
            const integers within = rays < WIDTH, places = (rays & within) | (WIDTH & ~within);
            const vector weights = tent(pick(heights, places) - levels);
            for (int i = 0; i < 3; i++)
                sums[i] += weights * pick(shares[i], places);
        }
        const integers fresh = counting() >= done - z;
        for (int i = 0; i < 3; i++)
            if (i < count)
                VECTOR(at->slice[(column + i) * stride + z]) += (vector)((integers)sums[i] & fresh);
        __builtin_prefetch(at->slice + (column + 1) * stride + z + 3 * (ptrdiff_t)VXC_BAND_RAYS);
    }
}

static void spread_band(const vxc_ray_volume *volume, vxc_ray_band *band, vxc_range slices) {
    for (int lane = 0; lane < VXC_BAND_RAYS; lane += WIDTH)
        for (int slice = slices.first; slice < slices.first + slices.count; slice++) {
            const piercing at = piercing_of(volume, band, lane, slice);
            for (int i = lane; !at.even && i < lane + WIDTH; i++) {
                const vxc_ray ray = sample_of(volume, band, i, slice);
                vxc_ray_spread(&ray, volume->voxels, band->values[i]);
            }
            for (int column = at.first; column < at.end; column += 3)
                gather_band(volume, &at, VECTOR(band->values[lane]), volume->strides[1 - band->lead], column);
        }
}
