#include "correct/metal/parts.h"

enum { BINS_AN_OCTAVE = VXC_BINS_AN_OCTAVE, BINS = VXC_BINS };
enum { RIM = 3 }; /* voxels at the edge of the field, which a wide sample makes bright */

/* What `auto` asks of metal. Bone is up to 6 times as dense as soft tissue, and steel 20 or more.
 */
#define LEAST_CONTRAST 7
#define LEAST_MU 0.05      /* per mm, for the threshold; plastic stays under it */
#define LEAST_INTEGRAL 0.5 /* through it, under which it hardens the beam too little to matter */

/* The most that foam has: per mm, or as a line integral across the field if there is no scale. */
#define FOAM_MU 0.012
#define FOAM_INTEGRAL 0.2

#define NEAR 1.25 /* the ratio within which a value is near a threshold */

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

typedef vxc_metal_histogram histogram;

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

/* Of the values above `least`, or of all if that is 0. Noise and streaks in the air then have no
 * mass, since their two signs cancel. */
static double main_level(const histogram *self, double least) {
    int bin = 0;
    while (bin < BINS - 1 && value_of(self, bin) < least)
        bin++;
    double lighter = least > 0 ? 0 : self->negative, mass = lighter;
    for (int i = bin; i < BINS; i++)
        mass += self->counts[i] * value_of(self, i);
    while (bin < BINS - 1 &&
           (lighter += self->counts[bin] * value_of(self, bin)) < BODY_MASS * mass)
        bin++;
    double level = value_of(self, bin);
    for (int round = 0; round < 3; round++)
        level = median_between(self, fmax(0.5 * level, least), 2.5 * level);
    return level;
}

void vxc_survey_parts(vxc_metal_parts *parts, const float *voxels, float limit) {
    parts->peak = parts->dense = 0;
    for (size_t i = 0; i < vxc_volume_bytes(parts->grid) / sizeof(float); i++)
        parts->peak = VXC_MAX(voxels[i], parts->peak);
    parts->values = (histogram){.top = fmaxf(fminf(parts->peak, limit), 1e-30F)};
    int side = parts->grid->size[VXC_X];
    for (int z = 0; z < parts->grid->size[VXC_Z]; z++) {
        const float *value = smoothed(parts, voxels, z).values;
        for (int y = 0; y < side; y++)
            for (int x = 0; x < side; x++, value++)
                if (is_inside(side, x, y)) {
                    parts->dense = VXC_MAX(*value, parts->dense);
                    add(&parts->values, *value);
                }
    }
    parts->level = (float)main_level(&parts->values, 0);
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

/* How many voxels are near a value, for each that is well above it. */
static double share_near(const histogram *self, double value) {
    double near = 0, above = 1;
    for (int bin = 0; bin < BINS; bin++)
        if (value_of(self, bin) > value / NEAR)
            *(value_of(self, bin) < value * NEAR ? &near : &above) += self->counts[bin];
    return near / above;
}

/* A threshold near the value of some part would cut that into specks. This is the nearest to
 * `wanted` whose share of such voxels is hardly more than that of any from `low` to `high`. */
static double in_valley(const histogram *self, double wanted, double low, double high) {
    enum { STEPS = 16 };
    double fewest = INFINITY, best = INFINITY;
    for (int pass = 0; pass < 2; pass++)
        for (int i = 0; i <= STEPS; i++) {
            double value = low * pow(high / low, (double)i / STEPS), near = share_near(self, value);
            fewest = fmin(fewest, near);
            if (pass && near <= 1.5 * fewest &&
                fabs(log(value / wanted)) < fabs(log(best / wanted)))
                best = value;
        }
    return best;
}

double vxc_metal_threshold(const vxc_metal_parts *parts, const float *voxels) {
    double least = parts->grid->in_pixels ? 0 : LEAST_MU, dense = parts->dense;
    if (!(dense > LEAST_CONTRAST * parts->level) || dense < 2 * least)
        return 0;
    double low = fmax(fmax(4 * parts->level, least), dense / 8);
    double threshold = in_valley(&parts->values, dense / 4, low, fmax(low, dense / 2));
    return thickest(parts, voxels, fmax(low, dense / 4)) > LEAST_INTEGRAL ? threshold : 0;
}

bool vxc_is_in_holder(const vxc_metal_parts *parts) {
    const vxc_grid *grid = parts->grid;
    double foam =
        grid->in_pixels ? FOAM_INTEGRAL / (grid->size[VXC_X] * grid->voxel[VXC_X]) : FOAM_MU;
    return parts->level < foam &&
           parts->dense < LEAST_CONTRAST * main_level(&parts->values, fmax(foam, 2 * parts->level));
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

/* A voxel after smoothing. Call it for each voxel in turn. */
static float smooth_at(const vxc_metal_parts *parts, const float *voxels, int x, int y, int z) {
    if (!x && !y)
        smoothed(parts, voxels, z);
    return parts->spare[y * parts->grid->size[VXC_X] + x];
}

size_t vxc_find_metal(const vxc_metal_parts *parts, const float *voxels, float threshold,
                      const vxc_metal_prior *prior) {
    const int *size = parts->grid->size;
    histogram values = {.top = parts->peak};
    size_t count = 0;
    memset(parts->kinds, VXC_ENCLOSED, vxc_volume_bytes(parts->grid) / sizeof(float));
    EACH_VOXEL(size) {
        /* A streak or a ring may pass the threshold, but is too thin to do so once smoothed. */
        if (smooth_at(parts, voxels, x, y, z) > threshold && voxels[i] > threshold) {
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

bool vxc_has_dense(const vxc_metal_parts *parts, const float *voxels) {
    int side = parts->grid->size[VXC_X];
    EACH_VOXEL(parts->grid->size) {
        if (smooth_at(parts, voxels, x, y, z) > 1.5F * parts->level &&
            parts->kinds[i] == VXC_IN_BODY && is_inside(side, x, y))
            return true;
    }
    return false;
}

/* From 0 at `low` to 1 at `high`. */
static float ramp(float value, float low, float high) {
    return vxc_clamp_unit((value - low) / (high - low));
}

/* A bridge smears a dense part along the rays that also cross metal, and no later one can tell. The
 * unhardened trial has its true outline, but also bright streaks, so it counts where the bridged
 * one agrees. Near the threshold it counts alone: specks of metal hide such a part from all rays.
 * Either trial's errors within the part are dark, so that takes the higher value. */
void vxc_keep_dense(const vxc_metal_parts *parts, const float *unhardened, const float *bridged,
                    float threshold, const vxc_metal_prior *prior) {
    int side = parts->grid->size[VXC_X];
    float level = parts->level;
    EACH_VOXEL(parts->grid->size) {
        float smooth = smooth_at(parts, unhardened, x, y, z), value = unhardened[i];
        if (!is_inside(side, x, y))
            continue;
        if (parts->kinds[i] != VXC_IN_BODY) /* the bridge alone shows what metal lies in */
            smooth = value = bridged[i];
        float both = VXC_MIN(smooth, bridged[i]);
        float agreed = ramp(both / level, 1.25F, 1.5F), near = ramp(smooth / threshold, 0.6F, 0.7F);
        float dense = ramp(smooth / level, 1.75F, 2.25F) * VXC_MAX(agreed, near);
        *vxc_voxel_of(&prior->body, x, y, z) =
            dense * (VXC_MAX(value, bridged[i]) - level) + (1 - dense) * agreed * (both - level);
    }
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

/* Whether no voxel of the body is within 3, in its slice. */
static bool is_deep(const uint8_t *kind, int side, int x, int y) {
    for (ptrdiff_t down = VXC_MAX(-3, -y); down <= VXC_MIN(3, side - 1 - y); down++)
        for (int across = VXC_MAX(-3, -x); across <= VXC_MIN(3, side - 1 - x); across++)
            if (kind[down * side + across] == VXC_IN_BODY && down * down + across * across <= 9)
                return false;
    return true;
}

/* A prior that is as fine as the scan is all that the volume will have of the metal, and its
 * projection blurs it. Its inside is sharpened by as much. Its outline would draw streaks. */
void vxc_keep_metal(const vxc_metal_parts *parts, const float *voxels,
                    const vxc_metal_prior *prior) {
    int side = parts->grid->size[VXC_X];
    EACH_VOXEL(parts->grid->size) {
        float smooth = smooth_at(parts, voxels, x, y, z);
        if (parts->kinds[i] == VXC_IN_BODY)
            continue;
        float more = voxels[i] - *vxc_voxel_of(&prior->body, x, y, z);
        more = parts->kinds[i] == VXC_ENCLOSED ? more : fmaxf(more, 0);
        if (!vxc_is_coarse(&prior->frame) && is_deep(parts->kinds + i, side, x, y))
            more += 1.5F * (voxels[i] - smooth);
        *vxc_voxel_of(&prior->metal, x, y, z) = more;
    }
}
