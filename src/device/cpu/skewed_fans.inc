/* Joseph's projector for the skewed fans of device/cpu/fan.h. fans.inc includes this.
 *
 * A vector takes only so many rays, or voxels, as stray by one column of voxels. So they meet three
 * columns, and a sample that is `off` from the middle one gives its neighbour that share. A sample
 * beside the volume may be over one column off. Only the margin then gets a wrong share, and that
 * holds zeros or is not read. */

#define CLOSEST_SKEWED_RAYS (2.F / WIDTH) /* voxels, for a window to hold the rays of several */
#define STEEPEST_SKEW 0.45F               /* columns for each voxel of height */

/* Where a skewed fan crosses one slice. */
typedef struct {
    float *slice; /* its column 0, from the start of the margin */
    ptrdiff_t stride;
    float lowest, apart, across, aside;
    float top;       /* the first height past the voxels */
    int columns;     /* of voxels */
    float within[2]; /* no ray whose t is outside these comes within a voxel of them */
    bool even;       /* the rays rise steadily enough for vectors */
} piercing;

static inline piercing piercing_of(const vxc_fan *fan, const vxc_ray_volume *volume, int slice) {
    float k = (float)slice;
    piercing at = {.slice = volume->voxels + (ptrdiff_t)slice * fan->floor.stride - VXC_RAY_MARGIN,
                   .stride = fan->floor.strides[0],
                   .lowest = fan->lowest[0] + k * fan->lowest[1],
                   .apart = fan->apart[0] + k * fan->apart[1],
                   .across = fan->floor.start[0] + k * fan->floor.step[0],
                   .aside = fan->aside[0] + k * fan->aside[1],
                   .top = (float)(volume->size[VXC_Z] + VXC_RAY_MARGIN),
                   .columns = volume->size[1 - fan->floor.lead]};
    at.even = at.apart * fan->spacing[0] >= CLOSEST_SKEWED_RAYS &&
              fabsf(at.aside) <= STEEPEST_SKEW * at.apart;
    float per_voxel = 1 / at.apart, per_column = 1 / (fabsf(at.aside) > 1e-20F ? at.aside : 1e-20F);
    float left = (-1 - at.across) * per_column,
          right = ((float)at.columns - at.across) * per_column;
    float low = VXC_MAX((1 - at.lowest) * per_voxel, VXC_MIN(left, right));
    float high = VXC_MIN((at.top - at.lowest) * per_voxel, VXC_MAX(left, right));
    at.within[0] = VXC_MAX(low, fan->ends[0]);
    at.within[1] = VXC_MIN(high, fan->ends[1]);
    return at;
}

/* The first of the three columns, for samples that lie between two places across. */
static inline integers columns_for(const piercing *at, vector a, vector b) {
    const vector least = clamped(smaller(a, b), -VXC_RAY_MARGIN, (float)(at->columns - 1));
    return __builtin_convertvector(least + VXC_RAY_MARGIN, integers) - VXC_RAY_MARGIN;
}

/* One ray's sample in one slice, or none if that is outside the volume. */
static inline vxc_ray sample_of(const vxc_fan *fan, const piercing *at, float t, int slice) {
    float across = at->across + t * at->aside, height = at->lowest + t * at->apart;
    bool inside = across > -1 && across < (float)at->columns && height > 1 && height < at->top;
    return (vxc_ray){.lead = fan->floor.lead,
                     .first = slice,
                     .end = slice + inside,
                     .start = {across, height - VXC_RAY_MARGIN},
                     .stride = fan->floor.stride,
                     .strides = {fan->floor.strides[0], 1},
                     .pace = 1};
}

/* So many of a vector's lanes are used that they stray by one column at most, and fit a window. */
static inline int lanes_for(float stray, float window) {
    float most = VXC_MIN(1 / VXC_MAX(stray, 1e-3F), window);
    return (int)VXC_CLAMP(most, 1, WIDTH);
}

/* As vxc_fan_places gives them, but for rounding. */
static inline vector places_at(const vxc_fan *fan, integers rows) {
    const vector j =
        clamped(to_floats(rows), (float)fan->first, (float)(fan->end - 1)) - fan->middle;
    return j / (1 + fan->bend * j);
}

/* Both directions first place the next WIDTH vectors, so that no load waits for that. A window
 * starts a little low, in case of rounding. */
static inline __attribute__((always_inline)) void
gather_skewed_rays(float *sums, const float *places, const vxc_fan *fan, piercing at, int first,
                   int end, int lanes) {
    const integers used = counting() < lanes;
    for (int i = first; i < end;) {
        const integers rows = i + lanes * counting();
        const vector low = places_at(fan, rows), high = places_at(fan, rows + (lanes - 1));
        int32_t columns[WIDTH], bottoms[WIDTH];
        INTEGERS(columns[0]) =
            columns_for(&at, at.across + low * at.aside, at.across + high * at.aside);
        INTEGERS(bottoms[0]) = __builtin_convertvector(
            clamped(at.lowest - 0.125F + low * at.apart, 0, at.top), integers);
        for (int step = 0; step < WIDTH && i < end; step++, i += lanes) {
            const vector t = VECTOR(places[i]),
                         heights = clamped(at.lowest + t * at.apart, 0, at.top);
            const integers whole = __builtin_convertvector(heights, integers);
            const integers under =
                lanes < WIDTH ? (whole - bottoms[step]) & used : whole - bottoms[step];
            const vector off =
                at.across - 1 - to_floats(columns[step] + (integers){0}) + t * at.aside;
            const vector right = at_least_zero(off), left = right - off, middle = 1 - left - right;
            const float *window = at.slice + columns[step] * at.stride + bottoms[step];
            vector levels[2];
            for (int k = 0; k < 2; k++)
                levels[k] = left * pick(window, under + k) +
                            middle * pick(window + at.stride, under + k) +
                            right * pick(window + 2 * at.stride, under + k);
            const vector samples =
                levels[0] + (heights - to_floats(whole)) * (levels[1] - levels[0]);
            VECTOR(sums[i]) += lanes < WIDTH ? where(used, samples) : samples;
        }
    }
}

/* How many rows above the fan's middle one a ray has this t. */
#define ROWS_AT(bend, t) ((t) / (1 - (bend) * (t)))

static void project_skewed(const vxc_ray_volume *volume, const vxc_fan *fan, vxc_range slices,
                           const float *places, float *sums) {
    for (int slice = slices.first; slice < slices.first + slices.count; slice++) {
        const piercing at = piercing_of(fan, volume, slice);
        for (int i = fan->first; !at.even && i < fan->end; i++) {
            const vxc_ray ray = sample_of(fan, &at, places[i], slice);
            sums[i] += vxc_ray_sum(&ray, volume->voxels);
        }
        if (!at.even || at.within[0] >= at.within[1])
            continue;
        int first = (int)(fan->middle + ROWS_AT(fan->bend, at.within[0]));
        int end = (int)(fan->middle + ROWS_AT(fan->bend, at.within[1]) + 1);
        float spacing = fan->spacing[1];
        int lanes =
            lanes_for(fabsf(at.aside) * spacing, 1 + (2 * WIDTH - 3) / (at.apart * spacing));
        if (lanes == WIDTH)
            gather_skewed_rays(sums, places, fan, at, first - first % WIDTH, end, WIDTH);
        else
            gather_skewed_rays(sums, places, fan, at, first, end, lanes);
    }
}

/* For some voxels from `z` up, the first row whose ray is above the voxel below each. */
static inline void first_rays(int32_t *rows, const vxc_fan *fan, const piercing *at, int z,
                              int count) {
    const float per_voxel = 1 / at->apart, low = fan->ends[0], high = fan->ends[1],
                middle = fan->middle + 1, bend = fan->bend;
    vector rises = to_floats(counting() + z) - (at->lowest + 1);
    for (int i = 0; i < count; i += WIDTH, rises += (float)WIDTH) {
        const vector t = clamped(rises * per_voxel, low, high);
        INTEGERS(rows[i]) = __builtin_convertvector(middle + ROWS_AT(bend, t), integers);
    }
}

/* Adds to the voxels from `z` up, in the lanes that are used. The others may pick any ray. */
static inline __attribute__((always_inline)) void
gather_skewed_vector(const float *values, const float *places, const piercing *at, int column,
                     int z, integers under, integers used, int taps) {
    const vector base = at->lowest - to_floats(counting() + z);
    const vector across = at->across - 1 - to_floats(column + (integers){0});
    vector sums = {0}, moments = {0}, right = {0};
    for (int tap = 0; tap < taps; tap++) {
        const vector t = pick(places, under + tap), off = across + t * at->aside;
        const vector shares = tent(base + t * at->apart) * pick(values, under + tap);
        sums += shares;
        moments += shares * off;
        right += shares * at_least_zero(off);
    }
    const vector left = right - moments;
    float *voxels = at->slice + column * at->stride + z;
    VECTOR(voxels[0]) += where(used, left);
    VECTOR(voxels[at->stride]) += where(used, sums - left - right);
    VECTOR(voxels[2 * at->stride]) += where(used, right);
}

/* As in gather_voxels, a vector may start early so as to end with the column. */
static inline __attribute__((always_inline)) void
gather_skewed_voxels(const float *values, const float *places, const vxc_fan *fan, piercing at,
                     int lanes, int taps) {
    const float skew = at.aside / at.apart, level = at.across - at.lowest * skew;
    int done = VXC_MAX((int)(at.lowest + at.within[0] * at.apart), VXC_RAY_MARGIN);
    int end = VXC_MIN((int)(at.lowest + at.within[1] * at.apart) + 2, (int)at.top);
    int last = (int)at.top + VXC_RAY_MARGIN - WIDTH;
    while (done < end) {
        int32_t columns[WIDTH], rows[WIDTH * (WIDTH + 2)];
        int start = VXC_MIN(done, last);
        const vector starts = to_floats(done + lanes * counting());
        INTEGERS(columns[0]) =
            columns_for(&at, level + (starts - 1) * skew, level + (starts + (float)lanes) * skew);
        first_rays(rows, fan, &at, start,
                   VXC_MIN(end - done, WIDTH * lanes) + (done - start) + WIDTH);
        for (int step = 0; step < WIDTH && done < end; step++, done += lanes) {
            int first = rows[done - start], z = VXC_MIN(done, last);
            const integers under = INTEGERS(rows[z - start]) - first;
            const integers used = (counting() >= done - z) & (counting() < done - z + lanes);
            if (z < done || lanes < WIDTH)
                gather_skewed_vector(values + first, places + first, &at, columns[step], z,
                                     under & used, used, taps);
            else
                gather_skewed_vector(values + first, places + first, &at, columns[step], z, under,
                                     ~(integers){0}, taps);
        }
    }
}

static void spread_skewed(const vxc_ray_volume *volume, const vxc_fan *fan, vxc_range slices,
                          const float *places, const float *values) {
    for (int slice = slices.first; slice < slices.first + slices.count; slice++) {
        const piercing at = piercing_of(fan, volume, slice);
        for (int i = fan->first; !at.even && i < fan->end; i++) {
            const vxc_ray ray = sample_of(fan, &at, places[i], slice);
            vxc_ray_spread(&ray, volume->voxels, values[i]);
        }
        if (!at.even || at.within[0] >= at.within[1])
            continue;
        float closest = at.apart * fan->spacing[0], skew = fabsf(at.aside) / at.apart;
        int taps = (int)(2 / closest + 0.9999F); /* rays within a voxel; rounding adds none */
        int lanes = lanes_for(skew / (1 - skew), 1 + (float)(2 * WIDTH - 1 - taps) * closest);
        if (lanes == WIDTH && taps <= 2)
            gather_skewed_voxels(values, places, fan, at, WIDTH, 2);
        else if (lanes == WIDTH && taps == 3)
            gather_skewed_voxels(values, places, fan, at, WIDTH, 3);
        else
            gather_skewed_voxels(values, places, fan, at, lanes, taps);
    }
}
