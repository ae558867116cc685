/* Which shortcuts a scan's geometry allows. Each is judged by how far it would move a point at the
 * detector's corner, so the answers hold for any crop of the volume. */
#include <math.h>

#include "plan/design.h"

/* In pixels: well within each precision, but above the rounding of numbers in a text file. */
#define EXACT_SLACK 2e-5
#define FAST_SLACK 1e-3

/* The most that a row of a matrix amounts to within `reach` mm of the origin. */
static double amount(const double row[4], double reach) {
    return (fabs(row[0]) + fabs(row[1]) + fabs(row[2])) * reach + fabs(row[3]);
}

static bool are_partners(const vxc_projection *a, vxc_projection b, vxc_pairing pairing,
                         double reach, double pixels, double slack) {
    for (int i = 0; i < 4; i++) {
        double sign = pairing >> i & 1 ? -1 : 1;
        b.u[i] -= sign * a->u[i] * (pairing == VXC_HALF_TURN ? 1 : -1);
        b.v[i] -= sign * a->v[i];
        b.w[i] -= sign * a->w[i];
    }
    return fmax(amount(b.u, reach), amount(b.v, reach)) + pixels * amount(b.w, reach) < slack;
}

void vxc_design_find_symmetries(vxc_design *design) {
    const vxc_geometry *geometry = &design->measured;
    const vxc_detector *detector = &geometry->detector;
    vxc_orbit *orbit = &design->orbit;
    double slack = design->job.exact ? EXACT_SLACK : FAST_SLACK;
    double pixels = VXC_MAX(detector->columns, detector->rows) / 2.0;
    double reach =
        pixels * fmax(detector->pitch[0], detector->pitch[1]) * geometry->sod / geometry->sdd;
    design->square = design->upright = design->level = true;
    for (int view = 0; view < geometry->views; view++) {
        vxc_projection p = vxc_design_projection(design, view);
        design->square &= fabs(p.w[2]) * reach * pixels < slack;
        design->upright &= design->square && fabs(p.u[2]) * reach < slack;
        design->level &=
            design->upright && amount((double[]){p.v[0], p.v[1], 0, p.v[3]}, reach) < slack;
        for (vxc_pairing pairing = VXC_FLIP_X; pairing < VXC_PAIRINGS; pairing++) {
            int other = orbit->views[view].partners[pairing];
            if (other > view && !are_partners(&p, vxc_design_projection(design, other), pairing,
                                              reach, pixels, slack)) {
                orbit->views[view].partners[pairing] = orbit->views[other].partners[pairing] = -1;
                orbit->pairs[pairing]--;
            }
        }
    }
}
