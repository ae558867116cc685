/* The place at which two reliefs differ least, near a given one.
 *
 * The curvature of the misfit is taken from products of one relief's slopes with the other's. Their
 * noise is independent, so only what both show counts as information. */
#include "calibrate/overlap/overlap.h"

#include <math.h>

enum { N = VXC_UNKNOWNS, MOST_STEPS = 24, FEWEST_SAMPLES = 8 };

#define VOXELS_ALIKE 20.0     /* in a relief, about so many share their noise */
#define EDGE 1.0              /* voxels */
#define EDGE_ERROR 0.11       /* voxels: what the edges alone have been seen to add to a height */
#define LEAST_STEEPNESS 0.015 /* FDK's own errors give a plain rod up to 0.01 */
#define AT_REST 0.004         /* voxels */

/* Sums over the voxels compared. An unknown is counted in voxels, and the turn at the rim. */
typedef struct {
    double count, squares;
    double pull[N];
    double shared[N][N], own[N][N];
    double alike[2], strength[2]; /* of values, and of slopes along z: weighted by their power */
    double slopes[3];             /* the products of those slopes: first, second and mixed */
    double roots;                 /* of the sizes of their differences */
} sums;

static void add_voxel(sums *to, const double values[2], const double first[N],
                      const double second[N]) {
    double difference = values[1] - values[0];
    to->count++;
    to->squares += difference * difference;
    for (int i = 0; i < N; i++) {
        to->pull[i] += first[i] * difference;
        for (int j = 0; j < N; j++) {
            to->shared[i][j] += first[i] * second[j];
            to->own[i][j] += first[i] * first[j];
        }
    }
    double power = values[0] * values[0] + values[1] * values[1];
    to->alike[0] += power * 2 * values[0] * values[1];
    to->strength[0] += power * power;
}

/* The second relief's slope is taken here as the first's is, over two voxels. */
static void add_slopes(sums *to, double first, const vxc_relief *relief, const double point[3]) {
    double ends[2];
    for (int i = 0; i < 2; i++) {
        double z = point[VXC_Z] + (2 * i - 1) * relief->grid.voxel[VXC_Z];
        double lowest = vxc_grid_position(&relief->grid, VXC_Z, 1e-6);
        z = VXC_CLAMP(z, lowest,
                      vxc_grid_position(&relief->grid, VXC_Z, relief->grid.size[VXC_Z] - 1.000001));
        if (!vxc_relief_at(relief, (double[]){point[VXC_X], point[VXC_Y], z}, &ends[i],
                           (double[3]){0}))
            return;
    }
    double second = (ends[1] - ends[0]) / 2, power = first * first + second * second;
    to->alike[1] += power * 2 * first * second;
    to->strength[1] += power * power;
    to->slopes[0] += first * first;
    to->slopes[1] += second * second;
    to->slopes[2] += first * second;
    to->roots += sqrt(fabs(first - second));
}

/* Every other voxel of every other row is enough, after the blur. */
static sums compare(const vxc_relief *a, const vxc_relief *b, vxc_place place, bool with_slopes) {
    const vxc_grid *grid = &a->grid;
    const double *voxel = grid->voxel, c = cos(place.turn), s = sin(place.turn);
    const ptrdiff_t steps[] = {1, grid->size[VXC_X], (ptrdiff_t)vxc_slice_voxels(grid)};
    double lever = 1 / a->scope.radius;
    sums all = {0};
    for (int slice = 1; slice < grid->size[VXC_Z] - 1; slice++) {
        double z = vxc_grid_position(grid, VXC_Z, slice);
        if (!vxc_relief_holds(a, 0, z) || !vxc_relief_holds(b, 0, z - place.shift[VXC_Z]))
            continue;
        for (int row = 1 + slice % 2; row < grid->size[VXC_Y] - 1; row += 2)
            for (int column = 1 + slice % 2; column < grid->size[VXC_X] - 1; column += 2) {
                double x = vxc_grid_position(grid, VXC_X, column);
                double y = vxc_grid_position(grid, VXC_Y, row);
                double u = x - place.shift[VXC_X], v = y - place.shift[VXC_Y];
                const double point[] = {c * u + s * v, c * v - s * u, z - place.shift[VXC_Z]};
                double p = point[0] - b->scope.axis[0], q = point[1] - b->scope.axis[1];
                const float *at = a->voxels + slice * steps[VXC_Z] + row * steps[VXC_Y] + column;
                double values[] = {*at, 0}, g[3], first[N];
                if (!vxc_relief_holds(a, sqrt(x * x + y * y), z) ||
                    !vxc_relief_holds(b, sqrt(p * p + q * q), point[VXC_Z]) ||
                    !vxc_relief_at(b, point, &values[1], g))
                    continue;
                double second[N] = {(c * g[0] - s * g[1]) * voxel[VXC_X],
                                    (s * g[0] + c * g[1]) * voxel[VXC_Y], g[2] * voxel[VXC_Z]};
                for (int axis = 0; axis < 3; axis++)
                    first[axis] = (at[steps[axis]] - at[-steps[axis]]) / 2.0;
                first[VXC_TURN] = (u * first[VXC_Y] - v * first[VXC_X]) * lever;
                second[VXC_TURN] = (u * second[VXC_Y] - v * second[VXC_X]) * lever;
                add_voxel(&all, values, first, second);
                if (with_slopes)
                    add_slopes(&all, first[VXC_Z], b, point);
            }
    }
    return all;
}

/* Inverts the curvature, by Gauss and Jordan. `damping` adds a share of the first relief's own. A
 * direction with no curvature is held, as are those in `held`; all of them are returned. */
static unsigned invert(double inverse[N][N], const sums *of, double damping, unsigned held) {
    double m[N][2 * N], scale = 0;
    for (int i = 0; i < N; i++)
        scale += of->own[i][i];
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++) {
            m[i][j] = (of->shared[i][j] + of->shared[j][i]) / 2 + damping * of->own[i][j];
            m[i][N + j] = i == j;
        }
    for (int i = 0; i < N; i++) {
        held |= (unsigned)!(m[i][i] > 1e-7 * scale) << i;
        double factor = held >> i & 1 ? 0 : 1 / m[i][i];
        for (int j = 0; j < 2 * N; j++)
            m[i][j] *= factor;
        for (int k = 0; k < N; k++) {
            factor = k == i ? 0 : m[k][i];
            for (int j = 0; j < 2 * N; j++)
                m[k][j] -= factor * m[i][j];
        }
    }
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++)
            inverse[i][j] = m[i][N + j];
    return held;
}

static void judge(vxc_seam *seam, const sums *of, const double units[N], unsigned held) {
    double inverse[N][N], alike = VOXELS_ALIKE / 4;
    unsigned flat = invert(inverse, of, 0, held) & ~held;
    seam->samples = of->count / alike;
    seam->misfit = of->squares / of->count;
    for (int i = 0; i < N; i++) {
        double variance = 0;
        for (int j = 0; j < N * N; j++)
            variance += inverse[i][j / N] * of->own[j / N][j % N] * inverse[i][j % N];
        seam->errors[i] =
            flat >> i & 1 ? INFINITY : units[i] * sqrt(fabs(variance) * alike * seam->misfit);
    }
    double shared = of->shared[VXC_Z][VXC_Z];
    seam->agreement = of->alike[0] / (of->strength[0] + 1e-300);
    seam->z_agreement = of->alike[1] / (of->strength[1] + 1e-300);
    seam->z_evidence =
        of->slopes[2] * sqrt(seam->samples / (of->slopes[0] * of->slopes[1] + 1e-300));

    /* The mean root is hardly moved by the few voxels where features differ. For Gaussian noise,
     * its fourth power is 0.457 of the variance, which the weights double. */
    double noise = 3 * pow(of->roots / of->count, 4) / 0.457 * (of->slopes[0] + of->slopes[1]);
    seam->z_beyond_noise = fmin(seam->z_agreement + noise / (of->strength[1] + 1e-300), 1);
    seam->z_steepness = pow(of->strength[1] / (of->strength[0] + 1e-300), 0.25);
    seam->z_information = shared / (alike * seam->misfit * units[VXC_Z] * units[VXC_Z] + 1e-300);
}

static vxc_seam fit(const vxc_relief *first, const vxc_relief *second, vxc_place start,
                    unsigned held) {
    const double *voxel = first->grid.voxel;
    const double units[] = {voxel[0], voxel[1], voxel[2], voxel[0] / first->scope.radius};
    vxc_seam seam = {.place = start};
    double pace[N] = {1, 1, 1, 1}, last[N] = {0};
    for (int step = 0;; step++) {
        const sums all = compare(first, second, seam.place, false);
        if (all.count < FEWEST_SAMPLES * VOXELS_ALIKE / 4)
            return (vxc_seam){.place = start, .misfit = INFINITY};
        double inverse[N][N], moves[N] = {0}, longest = 0;
        invert(inverse, &all, 0.05, held);
        for (int i = 0; i < N; i++) {
            for (int j = 0; j < N; j++)
                moves[i] += inverse[i][j] * all.pull[j];
            pace[i] *= moves[i] * last[i] < -0.5 * last[i] * last[i] ? 0.5 : 1; /* it swings */
            last[i] = moves[i];
            longest = fmax(longest, fabs(moves[i] *= pace[i]));
        }
        bool hopeless = step >= 3 && all.alike[0] < 0.5 * all.strength[0];
        if (longest < AT_REST || step == MOST_STEPS || hopeless) {
            const sums final = hopeless ? all : compare(first, second, seam.place, true);
            seam.settled = fabs(moves[VXC_Z]) < 10 * AT_REST;
            judge(&seam, &final, units, held);
            return seam;
        }
        for (int i = 0; i < N; i++)
            *(i < VXC_TURN ? &seam.place.shift[i] : &seam.place.turn) +=
                units[i] * moves[i] / fmax(longest, 1);
    }
}

/* Among all turns, some chance likeness is sure to be found, so a wide one has to be closer. */
bool vxc_seam_agrees(const vxc_seam *seam) {
    return seam->agreement > (seam->turned ? 0.85 : 0.6);
}

bool vxc_seam_has_height(const vxc_seam *seam) {
    return vxc_seam_agrees(seam) && seam->settled && seam->z_steepness > LEAST_STEEPNESS &&
           seam->z_evidence > 6 && seam->z_agreement > (seam->z_evidence > 15 ? 0.45 : 0.6) &&
           seam->z_beyond_noise > (seam->turned ? 0.95 : 0.85);
}

static bool fits_as_well(const vxc_seam *a, const vxc_seam *b) {
    return vxc_seam_has_height(a) && a->z_evidence > b->z_evidence / 2 &&
           1 - a->z_agreement < 2 * (1 - b->z_agreement) + 0.01;
}

bool vxc_seam_is_sharper(const vxc_seam *a, const vxc_seam *b) {
    if (vxc_seam_has_height(a) != vxc_seam_has_height(b))
        return vxc_seam_has_height(a);
    if (a->turned != b->turned && (a->turned ? fits_as_well(b, a) : fits_as_well(a, b)))
        return b->turned;
    return a->z_information > b->z_information;
}

bool vxc_seam_rivals(const vxc_seam *a, const vxc_seam *b) {
    return a->turned <= b->turned && fits_as_well(a, b);
}

/* The blur brings errors in from past the scopes, so their edges count only if most is told there.
 */
vxc_seam vxc_overlap_fit(const vxc_relief *first, const vxc_relief *second, vxc_place start,
                         unsigned held) {
    vxc_seam all = fit(first, second, start, held);
    if (!vxc_seam_agrees(&all) || all.z_agreement < 0.4)
        return all;
    vxc_relief inner[] = {*first, *second};
    double voxel = first->grid.voxel[VXC_Z];
    for (int i = 0; i < 2; i++) {
        inner[i].scope.ends[0] += EDGE * voxel;
        inner[i].scope.ends[1] -= EDGE * voxel;
    }
    const vxc_seam inside = fit(&inner[0], &inner[1], all.place, held);
    bool is_enough = inside.errors[VXC_Z] <= fmax(1.5 * all.errors[VXC_Z], 0.05 * voxel);
    if (vxc_seam_has_height(&inside) && (is_enough || !vxc_seam_has_height(&all)))
        return inside;
    all.errors[VXC_Z] = held >> VXC_Z & 1 ? 0 : hypot(all.errors[VXC_Z], EDGE_ERROR * voxel);
    return all;
}
