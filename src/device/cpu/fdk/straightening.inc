/* The first step of a view into its sector: it is stood upright, and sharpened along its rows. */
#include "device/stretching.h"

/* A vector of packed rows, in a view with a slant. */
typedef struct {
    const float *cells; /* of column 0 */
    double start, step; /* in the first, joined column i lies at the packed column start + i step */
    double slope, bend; /* and in each of the next, slope + i bend further on */
    vector weight;
} slanting_rows;

static inline slanting_rows slanting_rows_at(const vxc_joining *job, int row) {
    const double *center = job->packed->center, middle = job->joined->center[VXC_COLUMN];
    const vxc_slant slant = job->slant;
    const double up = row - (job->packed->bottom - center[VXC_ROW]);
    const double step = (1 - slant.keystone * up) / job->fineness,
                 bend = -slant.keystone / job->fineness;
    const vector scale = 1 - (float)slant.keystone * ((float)up + to_floats(counting()));
    return (slanting_rows){.cells = job->cells + row,
                           .start = center[VXC_COLUMN] + slant.shear * up - middle * step,
                           .step = step,
                           .slope = slant.shear - middle * bend,
                           .bend = bend,
                           .weight = scale * scale};
}

/* The rows' values in a joined column, on the lines between the packed ones. `blur` receives what
 * joining the new samples by lines will add, as a variance. */
static inline vector slanted_column(vector *blur, const slanting_rows *rows, const vxc_joining *job,
                                    int column) {
    const double first = rows->start + column * rows->step,
                 slope = rows->slope + column * rows->bend;
    const int base = (int)floor(first + VXC_MIN(slope, 0) * WIDTH) - 1;
    /* Rounding keeps these in order, so the first and the last bound them. */
    const vector places = (float)(first - base) + to_floats(counting()) * (float)slope;
    const integers whole = __builtin_convertvector(places, integers);
    const vector across = places - to_floats(whole), fine = across * (float)job->fineness;
    const vector part = fine - to_floats(__builtin_convertvector(fine, integers));
    *blur = part * (1 - part);
    const ptrdiff_t stride = job->packed->stride;
    const int ends[] = {base + whole[0], base + whole[WIDTH - 1]};
    const int last = VXC_MIN(VXC_MAX(ends[0], ends[1]), job->packed->columns - 1);
    vector left = {0}, right = {0};
    for (int at = VXC_MAX(VXC_MIN(ends[0], ends[1]), -1); at <= last; at++) {
        left += where(whole == at - base, VECTOR(rows->cells[at * stride]));
        right += where(whole == at - base, VECTOR(rows->cells[(at + 1) * stride]));
    }
    return rows->weight * (left + across * (right - left));
}

VXC_PIXEL_FUNCTION void straighten_rows(vxc_joining *job, int row, bool slanted) {
    const vxc_joining own = *job;
    const slanting_rows rows = slanting_rows_at(&own, row);
    const ptrdiff_t stride = own.packed->stride;
    const int last = own.joined->columns - 1;
    magnitudes seen = {0};
    vector blur = {0}, next_blur = {0};
    vector next =
        slanted ? slanted_column(&next_blur, &rows, &own, 0) : (vector)VECTOR(*rows.cells);
    vector here = next;
    for (int column = 0; column <= last; column++) {
        const vector before = here;
        const int onward = VXC_MIN(column + 1, last);
        here = next;
        blur = next_blur;
        next = slanted ? slanted_column(&next_blur, &rows, &own, onward)
                       : (vector)VECTOR(rows.cells[onward * stride]);
        const vector sharp = here + VXC_UNBLUR * (own.blur + blur) * (here + here - before - next);
        VECTOR(own.upright[column * stride + row]) = sharp;
        note_magnitudes(&seen, sharp);
    }
    gather_magnitudes(&job->peak, &job->sum, &seen);
}

static void straighten(vxc_joining *job, int first) {
    for (int row = first; row < first + VXC_BAND; row += WIDTH)
        if (job->slanted)
            straighten_rows(job, row, true);
        else
            straighten_rows(job, row, false);
}
