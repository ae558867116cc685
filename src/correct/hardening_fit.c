/* Reconstruction is linear, so the slice of a polynomial is that blend of the slices of p, p^2 and
 * p^3 (Kachelriess et al., Med. Phys. 33, 1269, 2006). The blend is fitted to be even in the main
 * material, and 0 in the air. One polynomial cannot serve two materials, so it is then tried on the
 * slices that hold denser parts. */
#include "correct/hardening_fit.h"

#include "core/quantile.h"

enum { CLEARANCE = 2, FEWEST_VOXELS = 50, TURNS = 6, SAMPLED_VOXELS = 1 << 15 };
enum { FEWEST_IN_A_BAND = 6 }; /* voxels of one slice */
enum { OTHER, AIR, MATERIAL };

/* All are shares of the main material's value. */
#define DENSE 1.8F        /* a part that can cast bands */
#define SLIGHT 0.001      /* a fall in the error that is not worth a correction */
#define NOTABLE 0.01      /* one that is worth a warning, if it cannot be had */
#define VISIBLE_BAND 0.12 /* an error */
#define WORSE_BY 0.03     /* its growth */
#define EDGE 0.3          /* the difference across a voxel */

typedef struct {
    const float *powers[VXC_POWERS];
    int side, slices;
    size_t area, count; /* voxels of a slice, and of all */
    char *kinds;        /* of each voxel, and then again with the borders left out */
    char *inner;
    float *values;  /* for quantiles */
    float material; /* its value, uncorrected */
} fitting;

/* A polynomial, and the value that it gives the material in each slice. Those may differ, since
 * FDK loses density away from the middle plane, and since materials may be stacked. */
typedef struct {
    double terms[VXC_POWERS];
    double levels[VXC_FIT_SLICES];
} blend;

/* The value below which half of the positive mass lies. */
static float main_value(const fitting *fit) {
    size_t used = 0, stride = fit->count / SAMPLED_VOXELS / 4 * 2 + 1;
    double total = 0, sum = 0;
    for (size_t i = 0; i < fit->count; i += stride)
        total += fit->values[used++] = fit->powers[0][i];
    vxc_quantile(fit->values, used, 0);
    size_t at = used - 1;
    for (; at > 0 && sum + fit->values[at] < total / 2; at--)
        sum += fit->values[at];
    return fit->values[at];
}

/* Returns how many voxels of a slice lie well inside the material. Too few count as none. */
static size_t classify(const fitting *fit, size_t slice) {
    int side = fit->side;
    size_t found = 0;
    char *kinds = fit->kinds + slice * fit->area, *inner = fit->inner + slice * fit->area;
    for (size_t i = 0; i < fit->area; i++) {
        float share = fit->powers[0][slice * fit->area + i] / fit->material;
        kinds[i] = (char)(share > 0.65F && share < 1.5F        ? MATERIAL
                          : share != 0 && fabsf(share) < 0.25F ? AIR
                                                               : OTHER);
    }
    for (int y = CLEARANCE; y < side - CLEARANCE; y++)
        for (int x = CLEARANCE; x < side - CLEARANCE; x++) {
            char kind = kinds[y * side + x];
            for (int v = y - CLEARANCE; kind != OTHER && v <= y + CLEARANCE; v++)
                for (int u = x - CLEARANCE; u <= x + CLEARANCE; u++)
                    kind = (char)(kinds[v * side + u] == kind ? kind : OTHER);
            inner[y * side + x] = kind;
            found += kind == MATERIAL;
        }
    if (found >= FEWEST_VOXELS)
        return found;
    memset(inner, OTHER, fit->area);
    return 0;
}

static double value_at(const fitting *fit, const blend *mix, size_t i) {
    double value = 0;
    for (int k = 0; k < VXC_POWERS; k++)
        value += mix->terms[k] * fit->powers[k][i];
    return value;
}

/* The mean of the nine voxels around i, which must not be on a slice's border. */
static double smooth_at(const fitting *fit, const blend *mix, size_t i) {
    size_t side = (size_t)fit->side;
    double sum = 0;
    for (size_t line = i - side; line <= i + side; line += side)
        sum +=
            value_at(fit, mix, line - 1) + value_at(fit, mix, line) + value_at(fit, mix, line + 1);
    return sum / 9;
}

/* The median error in the material, as a share of its level. */
static double median_error(const fitting *fit, const blend *mix, bool smoothed) {
    size_t used = 0, seen = 0, stride = fit->count / SAMPLED_VOXELS / 2 * 2 + 1;
    for (size_t i = 0; i < fit->count; i++)
        if (fit->inner[i] == MATERIAL && seen++ % stride == 0) {
            double value = smoothed ? smooth_at(fit, mix, i) : value_at(fit, mix, i);
            fit->values[used++] = (float)fabs(value / mix->levels[i / fit->area] - 1);
        }
    return vxc_quantile(fit->values, used, 0.5);
}

/* The mean error in the material and in the air, where hardening draws streaks between parts. */
static double mean_error(const fitting *fit, const blend *mix) {
    double sum = 0, used = 0;
    for (size_t i = 0; i < fit->count; i++)
        if (fit->inner[i] != OTHER) {
            double share = smooth_at(fit, mix, i) / mix->levels[i / fit->area];
            sum += fabs(share - (fit->inner[i] == MATERIAL));
            used++;
        }
    return sum / used;
}

/* Gauss-Jordan elimination. The right side is the last column. */
static void solve(double terms[VXC_POWERS], double system[VXC_POWERS][VXC_POWERS + 1], int powers) {
    for (int pivot = 0; pivot < powers; pivot++)
        for (int j = 0; j < powers; j++) {
            double factor = j == pivot ? 0 : system[j][pivot] / system[pivot][pivot];
            for (int k = 0; k <= VXC_POWERS; k++)
                system[j][k] -= factor * system[pivot][k];
        }
    for (int k = 0; k < powers; k++)
        terms[k] = system[k][VXC_POWERS] / system[k][k];
}

/* One turn of least squares: the least scatter about each slice's own level, for a given mean
 * level. Voxels that are far from the last blend, such as those of another material, count less. */
static void refine(blend *mix, const fitting *fit, int powers) {
    double scale = 3 * median_error(fit, mix, false) + 1e-3;
    double system[VXC_POWERS][VXC_POWERS + 1] = {0}, means[VXC_FIT_SLICES][VXC_POWERS] = {0};
    for (size_t slice = 0; slice < (size_t)fit->slices; slice++) {
        double sums[VXC_POWERS] = {0}, weights = 0;
        for (size_t i = slice * fit->area; i < (slice + 1) * fit->area; i++) {
            if (fit->inner[i] == OTHER)
                continue;
            bool inside = fit->inner[i] == MATERIAL;
            double miss = (value_at(fit, mix, i) / mix->levels[slice] - inside) / scale;
            double weight = 1 / (1 + miss * miss);
            weights += weight * inside;
            for (int j = 0; j < powers; j++) {
                sums[j] += weight * inside * fit->powers[j][i];
                for (int k = 0; k < powers; k++)
                    system[j][k] += weight * fit->powers[j][i] * fit->powers[k][i];
            }
        }
        for (int j = 0; weights > 0 && j < powers; j++) {
            means[slice][j] = sums[j] / weights;
            system[j][VXC_POWERS] += sums[j];
            for (int k = 0; k < powers; k++)
                system[j][k] -= sums[j] * sums[k] / weights;
        }
    }
    if (powers > 1)
        solve(mix->terms, system, powers);
    for (int k = powers - 1; k >= 0; k--)
        mix->terms[k] /= mix->terms[0];
    for (int slice = 0; slice < fit->slices; slice++) {
        mix->levels[slice] = 0;
        for (int k = 0; k < powers; k++)
            mix->levels[slice] += mix->terms[k] * means[slice][k];
    }
}

/* With one power this finds only the levels of the uncorrected slices. */
static blend best_blend(const fitting *fit, int powers) {
    blend mix = {.terms = {1}};
    for (int slice = 0; slice < fit->slices; slice++)
        mix.levels[slice] = fit->material;
    for (int turn = 0; turn < TURNS; turn++)
        refine(&mix, fit, powers);
    return mix;
}

/* Hardening only ever lowers thick parts, so the cure's slope cannot fall below its first. */
static bool is_plausible(const blend *mix, double thickest) {
    double square = mix->terms[1], cube = mix->terms[2];
    return square >= 0 && square < 1e3 && fabs(cube) < 1e3 && 2 * square + 3 * cube * thickest >= 0;
}

/* The material's level in the nearest slice that has one. */
static double level_near(const fitting *fit, const blend *mix, int slice) {
    for (int distance = 0; distance < fit->slices; distance++)
        for (int at = slice - distance; at <= slice + distance; at += VXC_MAX(2 * distance, 1))
            if (at >= 0 && at < fit->slices && mix->levels[at] > 0)
                return mix->levels[at];
    return NAN;
}

/* Whether the voxel is seen by all views, and lies neither on an edge nor beside a dense part. */
static bool is_clear(const fitting *fit, size_t i) {
    const float *at = fit->powers[0] + i;
    ptrdiff_t side = fit->side;
    for (ptrdiff_t y = -1; y <= 1; y++)
        for (ptrdiff_t x = -1; x <= 1; x++)
            if (at[y * side + x] == 0 || at[y * side + x] > DENSE * fit->material)
                return false;
    return hypotf(at[1] - at[-1], at[side] - at[-side]) < EDGE * fit->material;
}

/* Whether a slice with dense parts has a patch that is visibly wrong, and more so than before. A
 * dark band may be anywhere down to the air's value, so all that is brighter counts as material. */
static bool worsens_bands(const fitting *fit, const blend *mix, const blend *plain, int slice) {
    size_t start = (size_t)slice * fit->area, side = (size_t)fit->side;
    int dense = 0, worse = 0;
    for (size_t i = start; i < start + fit->area; i++)
        dense += fit->powers[0][i] > DENSE * fit->material;
    double old_level = level_near(fit, plain, slice), new_level = level_near(fit, mix, slice);
    for (size_t y = 1; dense && y + 1 < side; y++)
        for (size_t i = start + y * side + 1; i < start + (y + 1) * side - 1; i++) {
            if (!is_clear(fit, i))
                continue;
            double before = smooth_at(fit, plain, i) / old_level, right = before > VISIBLE_BAND;
            double error = fabs(smooth_at(fit, mix, i) / new_level - right);
            worse += error > VISIBLE_BAND && error > fabs(before - right) + WORSE_BY;
        }
    return worse >= FEWEST_IN_A_BAND;
}

static vxc_hardening_fit choose(fitting *fit, double thickest) {
    vxc_hardening_fit result = {.verdict = VXC_NO_EVEN_MATERIAL, .terms = {1}};
    size_t found = 0;
    fit->material = main_value(fit);
    for (size_t slice = 0; fit->material > 0 && slice < (size_t)fit->slices; slice++)
        found += classify(fit, slice);
    if (!found)
        return result;
    const blend plain = best_blend(fit, 1);
    double unevenness = median_error(fit, &plain, true), error = mean_error(fit, &plain);
    result.verdict = VXC_HARDENING_FITTED;
    for (int powers = VXC_POWERS; powers > 1; powers--) {
        const blend mix = best_blend(fit, powers);
        double gain = unevenness - median_error(fit, &mix, true);
        bool helps =
            gain > fmax(SLIGHT, 0.1 * unevenness) || mean_error(fit, &mix) < 0.8 * error - SLIGHT;
        if (!helps)
            continue; /* nothing shows any hardening */
        if (!is_plausible(&mix, thickest)) {
            if (gain > fmax(NOTABLE, 0.3 * unevenness) && result.verdict == VXC_HARDENING_FITTED)
                result.verdict = VXC_NOT_HARDENING;
            continue;
        }
        bool harms = false;
        for (int slice = 0; !harms && slice < fit->slices; slice++)
            harms = worsens_bands(fit, &mix, &plain, slice);
        if (!harms) {
            result.verdict = VXC_HARDENING_FITTED;
            memcpy(result.terms, mix.terms, sizeof result.terms);
            break;
        }
        result.verdict = VXC_WORSE_BANDS;
    }
    return result;
}

vxc_status vxc_fit_hardening(vxc_hardening_fit *result, const vxc_trial_volume volumes[VXC_POWERS],
                             double thickest, vxc_report *report) {
    const vxc_grid *grid = &volumes[0].grid;
    fitting fit = {.side = grid->size[VXC_X],
                   .slices = VXC_MIN(grid->size[VXC_Z], VXC_FIT_SLICES),
                   .area = vxc_slice_voxels(grid)};
    fit.count = fit.area * (size_t)fit.slices;
    for (int k = 0; k < VXC_POWERS; k++)
        fit.powers[k] = volumes[k].voxels;
    fit.kinds = calloc(2, fit.count);
    fit.values = calloc(fit.count, sizeof *fit.values);
    vxc_status status = fit.kinds && fit.values ? VXC_OK : vxc_no_memory(report);
    if (status == VXC_OK) {
        fit.inner = fit.kinds + fit.count;
        *result = choose(&fit, thickest);
    }
    free(fit.kinds);
    free(fit.values);
    return status;
}
