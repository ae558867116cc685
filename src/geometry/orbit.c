#include "geometry/orbit.h"

#include <math.h>
#include <stdlib.h>

#define TURN (2 * VXC_PI)

/* Closer angles are one position of the stage. This allows for angles stored as float32. */
#define SAME 2e-6

/* Views this close to being partners are paired, for a design to look at more closely. */
#define PARTNERS 1e-5

/* A narrower gap is bridged by its neighbours' weights, however fine the other steps are. */
#define LEAST_GAP (5 * VXC_DEGREE)

typedef struct {
    double angle; /* within one turn */
    double gap;   /* to the next position; 0 before a repeat */
    int view;
} stop;

static int by_angle(const void *left, const void *right) {
    const stop *a = left, *b = right;
    return a->angle != b->angle ? (a->angle > b->angle) - (a->angle < b->angle) : a->view - b->view;
}

/* The index of the widest gap but for `skip`, or -1. */
static int widest_gap(const stop *stops, int count, int skip) {
    int widest = -1;
    for (int i = 0; i < count; i++)
        if (i != skip && (widest < 0 || stops[i].gap > stops[widest].gap))
            widest = i;
    return widest;
}

/* The scan ends at its widest gap if that is three times the usual one. The usual gap is a mean
 * weighted by length, so near repeats do not drag it down. */
static bool ends_at(const stop *stops, int count, int widest) {
    double sum = 0, squares = 0, gap = stops[widest].gap;
    for (int i = 0; i < count; i++)
        if (i != widest) {
            sum += stops[i].gap;
            squares += stops[i].gap * stops[i].gap;
        }
    return gap > LEAST_GAP && gap * sum > 3.001 * squares;
}

/* A gap stands out if it is four times the plain mean, which other holes hardly raise, or if it is
 * a quarter of a turn. */
static double find_hole(const vxc_orbit *orbit, const stop *stops, int count, int widest) {
    int inner = orbit->full ? widest : widest_gap(stops, count, widest), positions = 0;
    for (int i = 0; i < count; i++)
        positions += stops[i].gap > 0;
    double gap = inner < 0 ? 0 : stops[inner].gap;
    bool stands_out = gap * positions > 4 * orbit->arc || gap > VXC_PI / 2 - SAME;
    return gap > LEAST_GAP && positions > 1 && stands_out ? gap : 0;
}

/* Walks round the circle from stop `start`, which begins a group of repeats. */
static void share_out(vxc_orbit *orbit, const stop *stops, int count, int start) {
    double before = stops[(start + count - 1) % count].gap;
    orbit->arc = 0;
    for (int first = 0, last = 0; first < count; first = ++last) {
        while (stops[(start + last) % count].gap == 0)
            last++;
        double after = stops[(start + last) % count].gap;
        if (!orbit->full && first == 0)
            before = after;
        if (!orbit->full && last == count - 1)
            after = before;
        for (int i = first; i <= last; i++)
            orbit->views[stops[(start + i) % count].view] =
                (vxc_orbit_view){(before + after) / 2 / (last - first + 1),
                                 orbit->arc + before / 2,
                                 {-1, -1, -1, -1}};
        orbit->arc += (before + after) / 2;
        before = after;
    }
}

/* Pairs the views whose angles differ by `target`, or for a flip add up to it. */
static void pair_up(vxc_orbit *orbit, const stop *stops, int count, vxc_pairing pairing,
                    double target) {
    int step = pairing == VXC_HALF_TURN ? 1 : -1;
    for (int near = 0, far = step > 0 ? 0 : count - 1;
         step > 0 ? near < count && far < count : near < far;) {
        double excess = step * (stops[far].angle - target) - stops[near].angle;
        int *a = &orbit->views[stops[near].view].partners[pairing];
        int *b = &orbit->views[stops[far].view].partners[pairing];
        if (excess < -PARTNERS || *b >= 0) {
            far += step;
        } else if (excess > PARTNERS || *a >= 0) {
            near++;
        } else {
            *a = stops[far].view;
            *b = stops[near].view;
            orbit->pairs[pairing]++;
        }
    }
}

vxc_status vxc_orbit_measure(vxc_orbit *orbit, const double *angles, int views,
                             vxc_report *report) {
    *orbit = (vxc_orbit){.views = calloc((size_t)views, sizeof *orbit->views)};
    stop *stops = calloc((size_t)views, sizeof *stops);
    if (!stops || !orbit->views) {
        free(stops);
        vxc_orbit_free(orbit);
        return vxc_no_memory(report);
    }
    for (int i = 0; i < views; i++)
        stops[i] = (stop){angles[i] - TURN * floor((angles[i] + SAME) / TURN), 0, i};
    qsort(stops, (size_t)views, sizeof *stops, by_angle);
    double position = stops[0].angle;
    for (int i = 0; i < views - 1; i++)
        if (stops[i + 1].angle - position > SAME) {
            stops[i].gap = stops[i + 1].angle - position;
            position = stops[i + 1].angle;
        }
    stops[views - 1].gap = fmax(stops[0].angle + TURN - position, SAME);

    int widest = VXC_MAX(widest_gap(stops, views, -1), 0);
    orbit->full = !ends_at(stops, views, widest);
    share_out(orbit, stops, views, (widest + 1) % views);
    orbit->hole = find_hole(orbit, stops, views, widest);
    pair_up(orbit, stops, views, VXC_HALF_TURN, VXC_PI);
    pair_up(orbit, stops, views, VXC_FLIP_X, TURN);
    pair_up(orbit, stops, views, VXC_FLIP_Y, VXC_PI);
    pair_up(orbit, stops, views, VXC_FLIP_Y, VXC_PI + TURN);
    free(stops);
    return VXC_OK;
}

void vxc_orbit_free(vxc_orbit *orbit) {
    free(orbit->views);
    orbit->views = NULL;
}
