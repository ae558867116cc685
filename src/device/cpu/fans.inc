/* Joseph's projector for an upright detector. The rays of a column lie in one upright plane, so in
 * each slice across their leading axis they all see one blend of two columns of voxels, at evenly
 * spaced heights. Both directions gather, and every instruction set gives the same bits.
 *
 * The including file defines `pick`, which takes floats from a window of 2 * WIDTH. */

enum { FAN_ROWS = 256 /* at a time */, FAN_MARGIN = 64 };
enum { TALL_ENOUGH = 16 - 2 * VXC_RAY_MARGIN }; /* slices, for a column to hold any vector */

/* While rays are this many voxels apart, a vector's worth of them or of voxels fits a window. */
#define CLOSEST_RAYS 0.6F
#define FARTHEST_RAYS 1.9F

/* Some rows of a column, from the bottom up. Heights count from the start of the voxels' margin. */
typedef struct {
    vxc_ray floor; /* their track, seen from above */
    int rows;
    float top;                /* the first height past the voxels */
    float lowest[2], apart[2]; /* in slice 0, and what each slice adds to those */
    float paces[FAN_ROWS];
} fan;

/* Where a fan crosses one slice. */
typedef struct {
    float *near, *far; /* the columns of voxels */
    float share;       /* of the far one */
    float lowest, apart;
} crossing;

static inline vxc_ray track_of(const vxc_ray_volume *volume, const vxc_rays *rays, int column) {
    vxc_line_3d line = vxc_pixel_line(rays, 0, column);
    line.at[VXC_Z] = line.along[VXC_Z] = 0;
    return vxc_ray_of(volume, line);
}

/* The image's row that is so far from the bottom. */
static inline size_t row_from_bottom(const vxc_rays *rays, const vxc_detector *detector, int i) {
    return (size_t)(rays->up[VXC_Z] > 0 ? detector->rows - 1 - i : i);
}

static inline void spread_out(fan *self, const vxc_ray_volume *volume, const vxc_rays *rays,
                              const vxc_detector *detector, int column, int first) {
    const vxc_line_3d middle = vxc_ray_line(rays, (float)column - rays->center[0], 0);
    float at = middle.at[self->floor.lead], per_slice = 1 / middle.along[self->floor.lead];
    float height = volume->voxel[VXC_Z], flat = self->floor.pace / height;
    float rise = (rays->center[1] - (float)row_from_bottom(rays, detector, first)) * rays->up[VXC_Z];
    self->rows = VXC_MIN(FAN_ROWS, detector->rows - first);
    self->top = (float)(volume->size[VXC_Z] + VXC_RAY_MARGIN);
    self->lowest[1] = (middle.along[VXC_Z] + rays->spread * rise) * per_slice;
    self->lowest[0] = middle.at[VXC_Z] + rise - at * self->lowest[1] + VXC_RAY_MARGIN;
    self->apart[1] = rays->spread * fabsf(rays->up[VXC_Z]) * per_slice;
    self->apart[0] = fabsf(rays->up[VXC_Z]) - at * self->apart[1];
    for (int i = 0; i < self->rows; i++) {
        float step = self->lowest[1] + (float)i * self->apart[1];
        self->paces[i] = height * sqrtf(flat * flat + step * step);
    }
}

static inline crossing crossing_of(const fan *self, const vxc_ray_volume *volume, int slice) {
    float fractions[2], k = (float)slice;
    float *near = vxc_ray_cell(&self->floor, volume->voxels + (ptrdiff_t)slice * self->floor.stride,
                               k, 0, fractions) -
                  VXC_RAY_MARGIN;
    return (crossing){near, near + self->floor.strides[0], fractions[0],
                      self->lowest[0] + k * self->lowest[1], self->apart[0] + k * self->apart[1]};
}

/* A ray that is above or below the volume is moved into the margin. */
static inline float height_of(const fan *self, const crossing *at, int row) {
    float height = at->lowest + (float)row * at->apart;
    height = height > 0 ? height : 0;
    return height < self->top ? height : self->top;
}

static inline integers counting(void) {
    static const int32_t numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return INTEGERS(numbers[0]);
}

static inline vector to_floats(integers whole) {
    return __builtin_convertvector(whole, vector);
}

static inline vector at_least_zero(vector values) {
    return (vector)((integers)values & (values > 0));
}

static inline void gather_rays(float *sums, const fan *self, const crossing *at) {
    const vector top = (vector){0} + self->top;
    for (int i = 0; i < self->rows; i += WIDTH) {
        vector heights = at_least_zero(at->lowest + to_floats(counting() + i) * at->apart);
        const integers past = heights > top;
        heights = (vector)(((integers)heights & ~past) | ((integers)top & past));
        const integers whole = __builtin_convertvector(heights, integers);
        int first = (int)height_of(self, at, i);
        float blend[2 * WIDTH];
        for (int k = 0; k < 2 * WIDTH; k += WIDTH) {
            const vector near = VECTOR(at->near[first + k]);
            VECTOR(blend[k]) = near + at->share * (VECTOR(at->far[first + k]) - near);
        }
        const vector below = pick(blend, whole - first), above = pick(blend, whole - (first - 1));
        VECTOR(sums[i]) += below + (heights - to_floats(whole)) * (above - below);
    }
}

static inline void gather_sparse_rays(float *sums, const fan *self, const crossing *at) {
    for (int i = 0; i < self->rows; i++) {
        float height = height_of(self, at, i);
        int z = (int)height;
        float below = at->near[z] + at->share * (at->far[z] - at->near[z]);
        float above = at->near[z + 1] + at->share * (at->far[z + 1] - at->near[z + 1]);
        sums[i] += below + (height - (float)z) * (above - below);
    }
}

static void project_column(const vxc_ray_volume *volume, const vxc_rays *rays,
                           const vxc_detector *detector, int column, float *image) {
    fan self;
    self.floor = track_of(volume, rays, column);
    for (int first = 0; first < detector->rows; first += FAN_ROWS) {
        float sums[FAN_ROWS] = {0};
        spread_out(&self, volume, rays, detector, column, first);
        for (int slice = self.floor.first; slice < self.floor.end; slice++) {
            const crossing at = crossing_of(&self, volume, slice);
            if (at.apart <= FARTHEST_RAYS)
                gather_rays(sums, &self, &at);
            else
                gather_sparse_rays(sums, &self, &at);
        }
        for (int i = 0; i < self.rows; i++)
            image[row_from_bottom(rays, detector, first + i) * (size_t)detector->columns +
                  (size_t)column] = sums[i] * self.paces[i];
    }
}

/* Each voxel takes the rays within 1 of its height. `values` has zeros before and after. The last
 * vector ends with the column, since the next one may be another thread's, and so may overlap. */
static inline void gather_voxels(const float *values, const fan *self, const crossing *at) {
    int bottom = (int)height_of(self, at, 0), end = (int)height_of(self, at, self->rows - 1) + 2;
    int taps = (int)(2 / at->apart) + 1, last = (int)self->top + VXC_RAY_MARGIN - WIDTH;
    float per_voxel = 1 / at->apart, start = FAN_MARGIN + 1 - (at->lowest + 1) * per_voxel;
    for (int done = bottom; done < end; done += WIDTH) {
        int z = VXC_MIN(done, last);
        const vector heights = to_floats(counting() + z);
        const integers rows = __builtin_convertvector(start + heights * per_voxel, integers);
        int first = (int)(start + (float)z * per_voxel);
        vector sums = {0};
        for (int tap = -FAN_MARGIN; tap < taps - FAN_MARGIN; tap++) {
            const vector away = at->lowest + to_floats(rows + tap) * at->apart - heights;
            sums += at_least_zero(1 - (vector)((integers)away & INT32_MAX)) *
                    pick(values + first + tap, rows - first);
        }
        sums = (vector)((integers)sums & (counting() >= done - z));
        VECTOR(at->near[z]) += sums - at->share * sums;
        VECTOR(at->far[z]) += at->share * sums;
    }
}

/* The rays between two heights are summed before they are added. */
static inline void scatter_rays(const float *values, const fan *self, const crossing *at) {
    for (int i = 0; i < self->rows;) {
        int z = (int)height_of(self, at, i);
        float sums[2] = {0};
        for (float past; i < self->rows && (past = height_of(self, at, i) - (float)z) < 1; i++) {
            sums[0] += values[i] - past * values[i];
            sums[1] += past * values[i];
        }
        for (int k = 0; k < 2; k++) {
            at->near[z + k] += sums[k] - at->share * sums[k];
            at->far[z + k] += at->share * sums[k];
        }
    }
}

static void spread_column(const vxc_ray_volume *volume, const vxc_rays *rays,
                          const vxc_detector *detector, int column, const float *image, int lead,
                          vxc_range slices) {
    fan self;
    self.floor = track_of(volume, rays, column);
    int start = VXC_MAX(self.floor.first, slices.first);
    int end = VXC_MIN(self.floor.end, slices.first + slices.count);
    if (self.floor.lead != lead || start >= end)
        return;
    for (int first = 0; first < detector->rows; first += FAN_ROWS) {
        float padded[FAN_ROWS + 2 * FAN_MARGIN] = {0}, *values = padded + FAN_MARGIN;
        spread_out(&self, volume, rays, detector, column, first);
        for (int i = 0; i < self.rows; i++)
            values[i] = self.paces[i] *
                        image[row_from_bottom(rays, detector, first + i) * (size_t)detector->columns +
                              (size_t)column];
        for (int slice = start; slice < end; slice++) {
            const crossing at = crossing_of(&self, volume, slice);
            if (at.lowest >= self.top || height_of(&self, &at, self.rows - 1) == 0)
                continue;
            if (at.apart >= CLOSEST_RAYS && volume->size[VXC_Z] >= TALL_ENOUGH)
                gather_voxels(values, &self, &at);
            else
                scatter_rays(values, &self, &at);
        }
    }
}
