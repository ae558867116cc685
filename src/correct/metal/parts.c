#include "correct/metal/parts.h"

enum { OCTAVES = 16, BINS_AN_OCTAVE = 64, BINS = OCTAVES * BINS_AN_OCTAVE };
enum { RIM = 3 }; /* voxels at the edge of the field, which a wide sample makes bright */

/* What `auto` asks of metal. Bone is up to 6 times as dense as soft tissue, and steel 20 or more.
 */
#define LEAST_CONTRAST 7
#define LEAST_MU 0.05      /* per mm; plastic in a holder of foam has the contrast, but not this */
#define LEAST_INTEGRAL 0.5 /* through it, under which it hardens the beam too little to matter */

#define BODY_MASS 0.1 /* of all, which is taken to lie in voxels lighter than the body's */

/* A slice after smoothing. Its values are in the spare one. */
static vxc_coarse_rows smoothed(const vxc_metal_parts *parts, const float *voxels, int z) {
    const int *size = parts->grid->size;
    const vxc_coarse_rows slice = {
        {0, size[VXC_Y]}, size[VXC_X], (float *)voxels + (size_t)z * vxc_slice_voxels(parts->grid)};
    const vxc_coarse_rows smooth = {slice.rows, slice.columns, parts->spare};
    vxc_coarse_smooth(&smooth, &slice, 0.25F);
    return smooth;
}

static bool is_inside(int side, int x, int y) {
    float middle = (float)(side - 1) / 2, radius = VXC_MAX(middle - RIM, middle / 2);
    float a = (float)x - middle, b = (float)y - middle;
    return a * a + b * b <= radius * radius;
}

/* Counts of the positive values, in bins of equal ratio below `top`. */
typedef struct {
    double counts[BINS], top;
    double negative; /* the sum of the others */
} histogram;

static double value_of(const histogram *self, int bin) {
    return self->top * exp2((bin + 0.5 - BINS) / BINS_AN_OCTAVE);
}

static void add(histogram *self, float value) {
    if (value > self->top)
        return;
    float bin = value > 0 ? BINS + BINS_AN_OCTAVE * log2f(value / (float)self->top) : -1;
    if (bin >= 0)
        self->counts[VXC_MIN((int)bin, BINS - 1)]++;
    else
        self->negative += value;
}

/* The median of the values from `low` to `high`, or `low` if there are none. */
static double median_between(const histogram *self, double low, double high) {
    double total = 0;
    for (int pass = 0; pass < 2; pass++)
        for (int bin = 0; bin < BINS; bin++) {
            double value = value_of(self, bin);
            total += value < low || value > high ? 0 : self->counts[bin] * (pass ? -2 : 1);
            if (total < 0)
                return value;
        }
    return low;
}

/* Noise and streaks in the air have no mass, since their two signs cancel. */
static double main_level(const histogram *self) {
    double mass = self->negative, lighter = self->negative;
    for (int bin = 0; bin < BINS; bin++)
        mass += self->counts[bin] * value_of(self, bin);
    int bin = 0;
    while (bin < BINS - 1 &&
           (lighter += self->counts[bin] * value_of(self, bin)) < BODY_MASS * mass)
        bin++;
    double level = value_of(self, bin);
    for (int round = 0; round < 3; round++)
        level = median_between(self, 0.5 * level, 2.5 * level);
    return level;
}

void vxc_survey_parts(vxc_metal_parts *parts, const float *voxels, float limit) {
    parts->peak = parts->dense = 0;
    for (size_t i = 0; i < vxc_volume_bytes(parts->grid) / sizeof(float); i++)
        parts->peak = VXC_MAX(voxels[i], parts->peak);
    histogram values = {.top = fmaxf(fminf(parts->peak, limit), 1e-30F)};
    int side = parts->grid->size[VXC_X];
    for (int z = 0; z < parts->grid->size[VXC_Z]; z++) {
        const float *value = smoothed(parts, voxels, z).values;
        for (int y = 0; y < side; y++)
            for (int x = 0; x < side; x++, value++)
                if (is_inside(side, x, y)) {
                    parts->dense = VXC_MAX(*value, parts->dense);
                    add(&values, *value);
                }
    }
    parts->level = (float)main_level(&values);
}

/* The highest line integral along x or y, through the voxels that are above the threshold. */
static double thickest(const vxc_metal_parts *parts, const float *voxels, double threshold) {
    int side = parts->grid->size[VXC_X];
    double most = 0;
    for (int z = 0; z < parts->grid->size[VXC_Z]; z++) {
        const float *slice = smoothed(parts, voxels, z).values;
        for (int i = 0; i < 2 * side; i++) {
            double sum = 0;
            for (int k = 0; k < side; k++) {
                int x = i % 2 ? k : i / 2, y = i % 2 ? i / 2 : k;
                float value = slice[y * side + x];
                sum += value > threshold && is_inside(side, x, y) ? value : 0;
            }
            most = fmax(most, sum * parts->grid->voxel[VXC_X]);
        }
    }
    return most;
}

double vxc_metal_threshold(const vxc_metal_parts *parts, const float *voxels) {
    if (!(parts->dense > LEAST_CONTRAST * parts->level) ||
        (!parts->grid->in_pixels && parts->dense < LEAST_MU))
        return 0;
    double threshold = fmax(4 * parts->level, parts->dense / 4);
    return thickest(parts, voxels, threshold) > LEAST_INTEGRAL ? threshold : 0;
}

static void mark_neighbours(const vxc_metal_parts *parts, const int at[3]) {
    const int *size = parts->grid->size;
    for (ptrdiff_t z = VXC_MAX(at[VXC_Z] - 1, 0); z < VXC_MIN(at[VXC_Z] + 2, size[VXC_Z]); z++)
        for (ptrdiff_t y = VXC_MAX(at[VXC_Y] - 1, 0); y < VXC_MIN(at[VXC_Y] + 2, size[VXC_Y]); y++)
            for (int x = VXC_MAX(at[VXC_X] - 1, 0); x < VXC_MIN(at[VXC_X] + 2, size[VXC_X]); x++) {
                uint8_t *kind = parts->kinds + (z * size[VXC_Y] + y) * size[VXC_X] + x;
                *kind = *kind == VXC_IN_METAL ? VXC_IN_METAL : VXC_BESIDE_METAL;
            }
}

/* Floods a slice from its border. What stays enclosed has no ray that misses the metal. */
static void flood(uint8_t *kinds, int side, int32_t *queue) {
    int count = 0;
    for (int i = 0; i < side * side; i++) {
        bool border = i < side || i >= side * (side - 1) || (i + 1) % side < 2;
        if (border && kinds[i] == VXC_ENCLOSED)
            kinds[queue[count++] = i] = VXC_IN_BODY;
    }
    for (int done = 0; done < count; done++) {
        const int next[] = {queue[done] - 1, queue[done] + 1, queue[done] - side,
                            queue[done] + side};
        for (const int *i = next; i < next + VXC_COUNT(next); i++)
            if (*i >= 0 && *i < side * side && kinds[*i] == VXC_ENCLOSED)
                kinds[queue[count++] = *i] = VXC_IN_BODY;
    }
}

/* Loops over x, y and z, with i as their place in a trial. */
#define EACH_VOXEL(size)                           \
    for (int z = 0, i = 0; z < (size)[VXC_Z]; z++) \
        for (int y = 0; y < (size)[VXC_Y]; y++)    \
            for (int x = 0; x < (size)[VXC_X]; x++, i++)

size_t vxc_find_metal(const vxc_metal_parts *parts, const float *voxels, float threshold,
                      const vxc_metal_prior *prior) {
    const int *size = parts->grid->size;
    histogram values = {.top = parts->peak};
    size_t count = 0;
    memset(parts->kinds, VXC_ENCLOSED, vxc_volume_bytes(parts->grid) / sizeof(float));
    EACH_VOXEL(size) {
        if (voxels[i] > threshold) {
            parts->kinds[i] = VXC_IN_METAL;
            mark_neighbours(parts, (int[]){x, y, z});
            add(&values, voxels[i]);
            count++;
        }
    }
    if (!count)
        return 0;
    for (size_t z = 0; z < (size_t)size[VXC_Z]; z++)
        flood(parts->kinds + z * vxc_slice_voxels(parts->grid), size[VXC_X],
              (int32_t *)parts->spare);
    float usual = (float)median_between(&values, threshold, INFINITY);
    EACH_VOXEL(size) {
        if (parts->kinds[i] == VXC_IN_METAL || parts->kinds[i] == VXC_BESIDE_METAL)
            *vxc_voxel_of(&prior->metal, x, y, z) =
                fmaxf(fminf(voxels[i], usual) - parts->level, 0);
    }
    return count;
}

/* The span of the values around a voxel. */
static float span_at(const vxc_coarse_rows *slice, int x, int y) {
    float low = INFINITY, high = -INFINITY;
    for (int row = y - 1; row <= y + 1; row++)
        for (int i = VXC_MAX(x - 1, 0); i < VXC_MIN(x + 2, slice->columns); i++) {
            low = VXC_MIN(vxc_coarse_row(slice, row)[i], low);
            high = VXC_MAX(vxc_coarse_row(slice, row)[i], high);
        }
    return high - low;
}

/* Edges stay as they are, since a bridge across one is no better than the prior's place for it. */
void vxc_keep_body(const vxc_metal_parts *parts, const float *voxels, float tolerance,
                   const vxc_metal_prior *prior) {
    const int *size = parts->grid->size;
    for (int z = 0, i = 0; z < size[VXC_Z]; z++) {
        const vxc_coarse_rows slice = smoothed(parts, voxels, z);
        for (int y = 0; y < size[VXC_Y]; y++)
            for (int x = 0; x < size[VXC_X]; x++, i++) {
                float share = vxc_coarse_row(&slice, y)[x] / parts->level;
                float apart = VXC_MIN(fabsf(share - 1), 2 * fabsf(share)) - tolerance;
                float edge = span_at(&slice, x, y) / parts->level - 0.5F;
                float kept = vxc_clamp_unit(VXC_MAX(10 * apart, 5 * edge));
                *vxc_voxel_of(&prior->body, x, y, z) =
                    kept * voxels[i] + (1 - kept) * (share > 0.5F ? parts->level : 0);
            }
    }
}

void vxc_keep_metal(const vxc_metal_parts *parts, const float *voxels,
                    const vxc_metal_prior *prior) {
    EACH_VOXEL(parts->grid->size) {
        float more = voxels[i] - *vxc_voxel_of(&prior->body, x, y, z);
        if (parts->kinds[i] != VXC_IN_BODY)
            *vxc_voxel_of(&prior->metal, x, y, z) =
                parts->kinds[i] == VXC_ENCLOSED ? more : fmaxf(more, 0);
    }
}
