#include "geometry/course.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define TURN (2 * VXC_PI)

typedef struct {
    double key, height;
    int view;
} stop;

static int by_key(const void *left, const void *right) {
    const stop *a = left, *b = right;
    return a->key != b->key ? (a->key > b->key) - (a->key < b->key) : a->view - b->view;
}

double vxc_most_wobble(const vxc_trajectory *self) {
    return vxc_at_axis(&self->circle, self->detector.pitch[VXC_ROW]) *
           fmax(0.15 * self->detector.rows, 4) / cos(self->circle.lean);
}

void vxc_unwrap(double *angles, int count) {
    for (int i = 1; i < count; i++)
        angles[i] -= TURN * round((angles[i] - angles[i - 1]) / TURN);
}

/* Whether these views are more than a few, and spread over half a turn or so. */
static bool goes_round(const vxc_trajectory *self, const stop *stops, int count) {
    double x = 0, y = 0;
    for (int i = 0; i < count; i++) {
        x += cos(self->angles[stops[i].view]);
        y += sin(self->angles[stops[i].view]);
    }
    return count >= 8 && hypot(x, y) < 0.7 * count;
}

/* The heights must fall into narrow groups that lie apart. */
static bool try_stack(vxc_trajectory *self, stop *stops, double slack) {
    for (int i = 0; i < self->views; i++)
        stops[i].key = stops[i].height;
    qsort(stops, (size_t)self->views, sizeof *stops, by_key);
    vxc_course *course = &self->course;
    int circles = 0;
    for (int first = 0, end = 1; end <= self->views; end++) {
        if (end < self->views && stops[end].height - stops[end - 1].height < slack / 4)
            continue;
        if (stops[end - 1].height - stops[first].height > slack ||
            !goes_round(self, stops + first, end - first))
            return false;
        for (; first < end; first++) {
            double turns = self->angles[stops[first].view] / TURN + 1e-9;
            course->progress[stops[first].view] = TURN * (circles + turns - floor(turns));
        }
        circles++;
    }
    course->start = 0;
    course->sense = 1;
    return circles > 1;
}

/* The height must rise with the angle, or fall, and never go back by much. */
static bool try_helix(vxc_trajectory *self, const double *angles, stop *stops, double slack) {
    int last = self->views - 1;
    for (int i = 0; i <= last; i++)
        stops[i].key = angles[stops[i].view];
    qsort(stops, (size_t)self->views, sizeof *stops, by_key);
    vxc_course *course = &self->course;
    course->sense = stops[last].height > stops[0].height ? 1 : -1;
    course->start = stops[course->sense > 0 ? 0 : last].key;
    double farthest = -INFINITY;
    for (int i = 0; i <= last; i++) {
        farthest = fmax(farthest, course->sense * stops[i].height);
        if (farthest - course->sense * stops[i].height > slack)
            return false;
        course->progress[stops[i].view] = course->sense * (stops[i].key - course->start);
    }
    /* Any longer way would have too few views on it to make a table of. */
    double length = stops[last].key - stops[0].key;
    return length > 0 && length < VXC_PI * self->views;
}

/* Follows a helix whose views are stored in any order. Returns whether neighbours in height are
 * near in angle, as they are not on a way that goes up and down. */
static bool unwrap_upward(double *angles, stop *stops, int count) {
    double travel = 0;
    for (int i = 0; i < count; i++)
        stops[i].key = stops[i].height;
    qsort(stops, (size_t)count, sizeof *stops, by_key);
    for (int i = 1; i < count; i++) {
        double *angle = &angles[stops[i].view], before = angles[stops[i - 1].view];
        *angle -= TURN * round((*angle - before) / TURN);
        travel += fabs(*angle - before);
    }
    return travel < count * 30 * VXC_DEGREE;
}

static vxc_course_kind classify(vxc_trajectory *self, stop *stops, double *unwrapped) {
    double slack = vxc_most_wobble(self) / 2;
    if (try_stack(self, stops, slack))
        return VXC_STACK;
    if (try_helix(self, self->angles, stops, slack))
        return VXC_HELIX;
    size_t bytes = (size_t)self->views * sizeof *unwrapped;
    vxc_unwrap(memcpy(unwrapped, self->angles, bytes), self->views);
    if (!try_helix(self, unwrapped, stops, slack) &&
        !(unwrap_upward(unwrapped, stops, self->views) && try_helix(self, unwrapped, stops, slack)))
        return VXC_CIRCLE;
    memcpy(self->angles, unwrapped, bytes);
    return VXC_HELIX;
}

vxc_status vxc_course_find(vxc_trajectory *self, vxc_report *report) {
    vxc_course *course = &self->course;
    *course = (vxc_course){.heights = {INFINITY, -INFINITY}};
    for (int view = 0; view < vxc_distinct_views(self); view++) {
        double height = vxc_axis_height(&self->poses[view], &(double){0});
        course->heights[0] = fmin(course->heights[0], height);
        course->heights[1] = fmax(course->heights[1], height);
    }
    if (!(course->heights[1] - course->heights[0] > vxc_most_wobble(self)))
        return VXC_OK;
    stop *stops = calloc((size_t)self->views, sizeof *stops);
    double *unwrapped = calloc((size_t)self->views, sizeof *unwrapped);
    course->progress = calloc((size_t)self->views, sizeof *course->progress);
    bool ready = stops && unwrapped && course->progress;
    for (int view = 0; ready && view < self->views; view++)
        stops[view] = (stop){0, vxc_axis_height(&self->poses[view], &(double){0}), view};
    if (ready)
        course->kind = classify(self, stops, unwrapped);
    for (int view = 0; vxc_climbs(self) && view < self->views; view++)
        course->turns = fmax(course->turns, course->progress[view] / TURN);
    free(stops);
    free(unwrapped);
    return ready ? VXC_OK : vxc_no_memory(report);
}
