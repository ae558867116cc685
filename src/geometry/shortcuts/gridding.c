#include "geometry/shortcuts/gridding.h"

#include <stdlib.h>

#include "geometry/filter.h"

#define OVERSAMPLING 1.5 /* of the grid, at least */

/* Cycles for each measured pixel that the series goes up to. Joining samples by lines puts a sixth
 * of filtered noise's power past 0.5, and next to none past this. */
#define HIGHEST 0.75

enum {
    MARGIN =
        8, /* columns beside the box's shadow, in which the ringing of the period's ends dies */
    WIDEST_VOXEL = 16 /* columns */
};

/* The least even number from `least` on with no prime factor over 5. */
static int smooth_length(int least) {
    for (int length = VXC_ROUND_UP(VXC_MAX(least, 8), 2);; length += 2) {
        int rest = length;
        for (int factor = 2; factor <= 5; factor++)
            while (rest % factor == 0)
                rest /= factor;
        if (rest == 1)
            return length;
    }
}

/* Where the wanted voxels fall in a view, in columns. */
typedef struct {
    double middle, steps[2], least, most;
    bool level; /* each slice falls on one height */
} shadow;

static shadow shadow_in(const vxc_gridding_job *job, int view) {
    const vxc_pose pose = vxc_view_pose(job->views, view);
    const vxc_projection p = vxc_projection_of(&pose);
    double axis_at = job->views->detector.center[VXC_COLUMN] + p.u[3];
    shadow cast = {.middle = axis_at, .least = axis_at, .most = axis_at};
    for (int axis = VXC_X; axis <= VXC_Y; axis++) {
        int size = job->box->size[axis], middle = size / 2;
        double ends[] = {p.u[axis] * vxc_grid_position(job->box, axis, 0),
                         p.u[axis] * vxc_grid_position(job->box, axis, size - 1)};
        cast.middle += p.u[axis] * vxc_grid_position(job->box, axis, middle);
        cast.steps[axis] = p.u[axis] * job->box->voxel[axis];
        cast.least += fmin(ends[0], ends[1]);
        cast.most += fmax(ends[0], ends[1]);
    }
    double half = job->radius * hypot(p.u[VXC_X], p.u[VXC_Y]);
    cast.least = fmax(cast.least, axis_at - half);
    cast.most = fmin(cast.most, axis_at + half);
    cast.level = job->radius * hypot(p.v[VXC_X], p.v[VXC_Y]) < 1e-3;
    return cast;
}

vxc_gridding vxc_gridding_of(const vxc_gridding_job *job) {
    double widest = 0;
    for (int view = 0; view < job->views->views; view++) {
        const shadow cast = shadow_in(job, view);
        if (!cast.level || fmax(fabs(cast.steps[VXC_X]), fabs(cast.steps[VXC_Y])) > WIDEST_VOXEL ||
            !(fabs(cast.middle) < 1 << 24 && cast.most - cast.least < 1 << 20))
            return (vxc_gridding){0};
        widest = fmax(widest, cast.most - cast.least);
    }
    vxc_gridding plan = {.period = 2 * smooth_length((int)(widest / 2 + MARGIN * job->pixel) + 2)};
    plan.frequencies = (int)(HIGHEST / job->pixel * plan.period);
    for (int axis = VXC_X; axis <= VXC_Y; axis++)
        plan.cells[axis] = smooth_length((int)ceil(OVERSAMPLING * job->box->size[axis]));

    /* In the time of an update, as measured on x86-64. */
    enum { TERM = 80, CELL = 25 };
    double views = job->views->views;
    double cost =
        TERM * views * plan.frequencies + (double)CELL * plan.cells[VXC_X] * plan.cells[VXC_Y];
    return cost < views * job->voxels ? plan : (vxc_gridding){0};
}

/* At a distance of d cells. */
static double window(double d) {
    const double steepness = 0.97 * VXC_PI * VXC_WINDOW_CELLS * (1 - 0.5 / OVERSAMPLING);
    double x = 2 * d / VXC_WINDOW_CELLS;
    return exp(steepness * (sqrt(fmax(1 - x * x, 0)) - 1));
}

/* The window's transform is smooth, so a few dozen samples give it. */
static void fill_taper(float *taper, int size, int cells) {
    enum { SAMPLES = 32 };
    const double step = 0.5 * VXC_WINDOW_CELLS / SAMPLES;
    double samples[SAMPLES];
    for (int k = 0; k < SAMPLES; k++)
        samples[k] = 2 * step * window((k + 0.5) * step);
    for (int i = 0, middle = size / 2; i < size; i++) {
        double sum = 0;
        for (int k = 0; k < SAMPLES; k++)
            sum += samples[k] * cos(2 * VXC_PI * (k + 0.5) * step * (i - middle) / cells);
        taper[i] = (float)(1 / sum);
    }
}

vxc_status vxc_gridding_tables_make(vxc_gridding_tables *tables, const vxc_gridding *gridding,
                                    const vxc_gridding_job *job, vxc_report *report) {
    enum { PLACES = 1 << VXC_WINDOW_BITS };
    const int *size = job->box->size;
    *tables =
        (vxc_gridding_tables){.spokes = malloc((size_t)job->views->views * sizeof *tables->spokes),
                              .gains = malloc((size_t)gridding->frequencies * sizeof(float)),
                              .weights = malloc(PLACES * sizeof *tables->weights),
                              .tapers = {malloc((size_t)size[VXC_X] * sizeof(float)),
                                         malloc((size_t)size[VXC_Y] * sizeof(float))}};
    if (!tables->spokes || !tables->gains || !tables->weights || !tables->tapers[0] ||
        !tables->tapers[1])
        return vxc_no_memory(report);
    double period = gridding->period;
    for (int view = 0; view < job->views->views; view++) {
        const shadow cast = shadow_in(job, view);
        vxc_spoke *spoke = &tables->spokes[view];
        *spoke = (vxc_spoke){.first = (int)lround((cast.least + cast.most - period + 1) / 2),
                             .middle = (int)floor(cast.middle),
                             .fraction = cast.middle - floor(cast.middle)};
        spoke->turn[0] = (float)cos(2 * VXC_PI * spoke->fraction);
        spoke->turn[1] = (float)sin(2 * VXC_PI * spoke->fraction);
        for (int axis = VXC_X; axis <= VXC_Y; axis++)
            spoke->pace[axis] =
                llround(ldexp(cast.steps[axis] * gridding->cells[axis] / period, VXC_SPOKE_BITS));
    }
    /* Lines between samples have the response sinc^2. A term stands for its mirror image too. */
    for (int k = 0; k < gridding->frequencies; k++)
        tables->gains[k] = (float)(pow(vxc_sinc(k / period), 2) / (k ? period : 2 * period));
    for (int place = 0; place < PLACES; place++)
        for (int cell = 0; cell < VXC_WINDOW_CELLS; cell++)
            tables->weights[place][cell] = (float)window(cell - 1 - (place + 0.5) / PLACES);
    for (int axis = VXC_X; axis <= VXC_Y; axis++)
        fill_taper(tables->tapers[axis], size[axis], gridding->cells[axis]);
    return VXC_OK;
}

void vxc_gridding_tables_free(vxc_gridding_tables *tables) {
    free(tables->spokes);
    free(tables->gains);
    free(tables->weights);
    free(tables->tapers[VXC_X]);
    free(tables->tapers[VXC_Y]);
}
