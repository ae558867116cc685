/* Resampling a run of pixels along one output row. */

/* Along one axis of the input: the pixel at or before each place, and how far past it that is. */
typedef struct {
    int pixels[VXC_RESAMPLE_RUN];
    float fractions[VXC_RESAMPLE_RUN];
} places;

/* Returns whether every pixel that will be read is inside the image. */
static inline bool find_places(const vxc_resample_job *job, int axis, int row, vxc_range columns,
                               places *restrict found) {
    const int64_t *matrix = job->matrix + 3 * axis;
    uint64_t step = (uint64_t)matrix[0];
    uint64_t place = step * (uint64_t)columns.first + (uint64_t)matrix[1] * (uint64_t)row +
                     (uint64_t)matrix[2] + (job->linear ? 0 : 1U << 31);
    for (int i = 0; i < columns.count; i++, place += step) {
        found->pixels[i] = (int32_t)(place >> 32);
        found->fractions[i] = (float)(int32_t)((uint32_t)place >> 8) * 0x1p-24F;
    }
    int first = found->pixels[0], last = (int32_t)((place - step) >> 32);
    return VXC_MIN(first, last) >= 0 && VXC_MAX(first, last) + job->linear < job->from[axis];
}

/* A whole place gives its pixel's bits, even beside a NaN. */
static inline float blend(float from, float to, float fraction) {
    float between = from + fraction * (to - from);
    return fraction == 0 ? from : between;
}

static inline void read_inside(const vxc_resample_job *job, const float *restrict from,
                               float *restrict to, const places *x, const places *y, int count,
                               ptrdiff_t colours) {
    const ptrdiff_t down = job->from[0] * colours;
    if (job->linear)
        for (int i = 0; i < count; i++)
            for (int c = 0; c < colours; c++) {
                const float *cell = from + y->pixels[i] * down + x->pixels[i] * colours + c;
                to[i * colours + c] = blend(
                    blend(cell[0], cell[colours], x->fractions[i]),
                    blend(cell[down], cell[down + colours], x->fractions[i]), y->fractions[i]);
            }
    else
        for (int i = 0; i < count; i++)
            for (int c = 0; c < colours; c++)
                to[i * colours + c] = from[y->pixels[i] * down + x->pixels[i] * colours + c];
}

/* Grey pixels are fetched in pairs first, which leaves a loop that vectorises. */
static void blend_grey(const vxc_resample_job *job, const float *from, float *restrict to,
                       const places *x, const places *y, int count) {
    float upper[VXC_RESAMPLE_RUN][2], lower[VXC_RESAMPLE_RUN][2];
    const ptrdiff_t down = job->from[0];
    for (int i = 0; i < count; i++) {
        const float *cell = from + y->pixels[i] * down + x->pixels[i];
        memcpy(upper[i], cell, sizeof upper[i]);
        memcpy(lower[i], cell + down, sizeof lower[i]);
    }
    for (int i = 0; i < count; i++)
        to[i] = blend(blend(upper[i][0], upper[i][1], x->fractions[i]),
                      blend(lower[i][0], lower[i][1], x->fractions[i]), y->fractions[i]);
}

static inline float pixel_or_border(const vxc_resample_job *job, const float *from, int x, int y) {
    return x < 0 || y < 0 ? 0 : from[((ptrdiff_t)y * job->from[0] + x) * job->colours];
}

static void read_anywhere(const vxc_resample_job *job, const float *from, float *restrict to,
                          const places *x, const places *y, int count) {
    for (int i = 0; i < count; i++, to += job->colours) {
        int left = vxc_addressed(x->pixels[i], job->from[0], job->address);
        int top = vxc_addressed(y->pixels[i], job->from[1], job->address);
        if (!job->linear) {
            for (int c = 0; c < job->colours; c++)
                to[c] = pixel_or_border(job, from + c, left, top);
            continue;
        }
        int right = vxc_addressed(x->pixels[i] + 1, job->from[0], job->address);
        int bottom = vxc_addressed(y->pixels[i] + 1, job->from[1], job->address);
        for (int c = 0; c < job->colours; c++)
            to[c] = blend(blend(pixel_or_border(job, from + c, left, top),
                                pixel_or_border(job, from + c, right, top), x->fractions[i]),
                          blend(pixel_or_border(job, from + c, left, bottom),
                                pixel_or_border(job, from + c, right, bottom), x->fractions[i]),
                          y->fractions[i]);
    }
}

static void resample_run(const vxc_resample_job *job, const float *from, float *to, int row,
                         vxc_range columns) {
    if (columns.count < 1)
        return;
    places x, y;
    bool inside_x = find_places(job, 0, row, columns, &x);
    bool inside_y = find_places(job, 1, row, columns, &y);
    to += ((ptrdiff_t)row * job->to[0] + columns.first) * job->colours;
    if (!inside_x || !inside_y)
        read_anywhere(job, from, to, &x, &y, columns.count);
    else if (job->colours == 1 && job->linear)
        blend_grey(job, from, to, &x, &y, columns.count);
    else if (job->colours == 1) /* as constants, the usual counts get loops of their own */
        read_inside(job, from, to, &x, &y, columns.count, 1);
    else if (job->colours == 4)
        read_inside(job, from, to, &x, &y, columns.count, 4);
    else
        read_inside(job, from, to, &x, &y, columns.count, job->colours);
}
