#include "geometry/redundancy.h"

#include <math.h>
#include <stdlib.h>

#define TURN (2 * VXC_PI)
#define STRETCH (TURN / VXC_STRETCHES)
#define FADE (30 * VXC_DEGREE) /* at the ends of the way */

/* A group, and the part of the way that one Hilbert term is for, span at most these angles. Over
 * them a view's edges move by at most these shares of the blend. */
#define GROUP_ANGLE (8.01 * VXC_DEGREE)
#define GROUP_TRAVEL (1 / 6.0)
#define HILBERT_ANGLE (15 * VXC_DEGREE)
#define HILBERT_TRAVEL (1 / 3.0)
#define EVEN_TRAVEL (1 / 5.0) /* likewise, from one voxel to another */
enum { MOST_GROUP = 8 };

typedef struct {
    double progress, height;
    int view;
} stop;

/* The views in the order of the way, while the tables are made. */
typedef struct {
    const vxc_trajectory *geometry;
    vxc_climbing *climb;
    vxc_stretch *stretches;
    stop *stops;
    int lead; /* stretches before the first view of a helix */
} way;

static int by_progress(const void *left, const void *right) {
    const stop *a = left, *b = right;
    return a->progress != b->progress ? (a->progress > b->progress) - (a->progress < b->progress)
                                      : a->view - b->view;
}

static double fade(double distance) {
    double x = VXC_CLAMP(distance / FADE, 0, 1);
    return x * x * (3 - 2 * x);
}

static vxc_stretch between(const double heights[2], const double gains[2]) {
    return (vxc_stretch){(float)heights[0], (float)(heights[1] - heights[0]), (float)gains[0],
                         (float)(gains[1] - gains[0])};
}

static double mean_step(const way *self) {
    int last = self->geometry->views - 1;
    return self->stops[last].progress / last;
}

static void table_helix(const way *self, vxc_orbit *orbit) {
    const stop *stops = self->stops;
    int last = self->geometry->views - 1;
    double step = mean_step(self), length = stops[last].progress, widest = 0;
    for (int i = 0; i <= last; i++) {
        double before = i ? stops[i].progress - stops[i - 1].progress : step;
        double after = i < last ? stops[i + 1].progress - stops[i].progress : step;
        orbit->views[stops[i].view].share = (before + after) / 2;
        widest = fmax(widest, after);
    }
    orbit->hole = widest > fmax(4 * step, 5 * VXC_DEGREE) ? widest : 0;
    double heights[2] = {0}, gains[2] = {0};
    for (int edge = 0, i = 0; edge <= self->climb->redundancy.count; edge++) {
        double at = (edge - self->lead) * STRETCH;
        while (i < last - 1 && stops[i + 1].progress <= at)
            i++;
        double part =
            (at - stops[i].progress) / fmax(stops[i + 1].progress - stops[i].progress, 1e-9);
        heights[0] = heights[1];
        gains[0] = gains[1];
        heights[1] =
            stops[i].height + VXC_CLAMP(part, 0, 1) * (stops[i + 1].height - stops[i].height);
        gains[1] = fade(at + step / 2) * fade(length + step / 2 - at);
        if (edge)
            self->stretches[edge - 1] = between(heights, gains);
    }
}

/* The views from `first` on that lie on one circle of a stack, or all those of a helix. */
static int run_from(const way *self, int first) {
    int end = first + 1;
    while (end < self->geometry->views &&
           (self->geometry->course.kind == VXC_HELIX ||
            (int)(self->stops[end].progress / TURN) == (int)(self->stops[first].progress / TURN)))
        end++;
    return end - first;
}

static vxc_status table_circle(const way *self, vxc_orbit *orbit, const stop *stops, int count,
                               vxc_report *report) {
    double *angles = calloc((size_t)count, sizeof *angles), height = 0;
    if (!angles)
        return vxc_no_memory(report);
    for (int i = 0; i < count; i++) {
        angles[i] = stops[i].progress;
        height += stops[i].height / count;
    }
    vxc_orbit own;
    vxc_status status = vxc_orbit_measure(&own, angles, count, report);
    free(angles);
    VXC_TRY(status);
    for (int i = 0; i < count; i++)
        orbit->views[stops[i].view].share = own.views[i].share;
    orbit->hole = fmax(orbit->hole, own.hole);
    vxc_stretch *to = self->stretches + (ptrdiff_t)(stops->progress / TURN) * VXC_STRETCHES;
    for (int i = 0; i < VXC_STRETCHES; i++) {
        double gains[2];
        for (int end = 0; end < 2; end++) {
            double position = own.views->position + (i + end) * STRETCH - stops->progress;
            position -= TURN * floor(position / TURN);
            gains[end] = own.full ? 1 : fade(position) * fade(own.arc - position);
        }
        to[i] = between((double[]){height, height}, gains);
    }
    vxc_orbit_free(&own);
    return VXC_OK;
}

static double place_of(const way *self, int stop_index) {
    return self->stops[stop_index].progress / STRETCH + self->lead;
}

static double height_at(const vxc_redundancy *table, double place) {
    const vxc_stretch *on = &table->stretches[(int)place];
    return on->height + (place - (int)place) * on->rise;
}

/* Narrows the edges to what one more view sees, out to the centres of its corner pixels. */
static void fit_edges(double edges[2][2], const way *self, int stop_index) {
    const vxc_detector *detector = &self->geometry->detector;
    const vxc_pose pose = vxc_view_pose(self->geometry, self->stops[stop_index].view);
    double level = height_at(&self->climb->redundancy, place_of(self, stop_index));
    const double *source = pose.source, radius = hypot(source[VXC_X], source[VXC_Y]);
    for (int corner = 0; corner < 4; corner++) {
        int top = corner & 1;
        double end[3], ray[3];
        vxc_pixel_place(end, &pose,
                        (corner & 2 ? detector->columns - 1 : 0) - detector->center[VXC_COLUMN],
                        detector->center[VXC_ROW] - (top ? 0 : detector->rows - 1));
        vxc_ray_to(ray, &pose, end);
        double run = pose.curved
                         ? hypot(ray[VXC_X], ray[VXC_Y])
                         : -(ray[VXC_X] * source[VXC_X] + ray[VXC_Y] * source[VXC_Y]) / radius;
        double slope = ray[VXC_Z] / run;
        double behind = -(end[VXC_X] * source[VXC_X] + end[VXC_Y] * source[VXC_Y]) / radius;
        const double own[] = {(pose.parallel ? end[VXC_Z] - slope * behind : source[VXC_Z]) - level,
                              slope};
        for (int i = 0; i < 2; i++)
            edges[top][i] = top ? fmin(edges[top][i], own[i]) : fmax(edges[top][i], own[i]);
    }
}

/* Returns the height that the views see at the axis. */
static double find_edges(const way *self) {
    const vxc_trajectory *geometry = self->geometry;
    vxc_redundancy *table = &self->climb->redundancy;
    double edges[2][2] = {{-INFINITY, -INFINITY}, {INFINITY, INFINITY}}, radius = 0;
    for (int i = 0; i < geometry->views; i++) {
        const double *source = geometry->poses[i].source;
        radius +=
            geometry->circle.parallel ? 0 : hypot(source[VXC_X], source[VXC_Y]) / geometry->views;
        fit_edges(edges, self, i);
    }
    table->radius = (float)radius;
    /* A detector that is tilted by more than its height has no band that all its columns see. */
    double seen = edges[1][0] - edges[0][0] + (edges[1][1] - edges[0][1]) * radius;
    double lack = fmax(vxc_at_axis(&geometry->circle, geometry->detector.pitch[VXC_ROW]) - seen, 0);
    for (int top = 0; top < 2; top++) {
        table->edges[top][0] = (float)(edges[top][0] + (top ? lack : -lack) / 2);
        table->edges[top][1] = (float)edges[top][1];
    }
    return seen + lack;
}

/* Cuts a run of views into pieces that span at most `angle` and have at most `most` views. Returns
 * the end of the piece that starts at `first`. */
static int piece_end(const way *self, int first, int end, double angle, int most) {
    int next = first + 1;
    while (next < VXC_MIN(end, first + most) &&
           self->stops[VXC_MIN(next + 1, end - 1)].progress - self->stops[first].progress <= angle)
        next++;
    return next;
}

/* `pace` is how far the edges move in a radian, as a share of the blend. */
static void group_views(const way *self, int start, int end, double pace, bool exact) {
    vxc_climb_view *views = self->climb->views;
    const int most[] = {exact ? 1 : MOST_GROUP, end};
    for (int wide = 0; wide < 2; wide++)
        for (int first = start, next; first < end; first = next) {
            next = piece_end(self, first, end, fmin(GROUP_ANGLE, GROUP_TRAVEL / pace), most[wide]);
            float middle = (float)((place_of(self, first) + place_of(self, next - 1)) / 2);
            for (const stop *each = self->stops + first; each < self->stops + next; each++)
                *(wide ? &views[each->view].wide : &views[each->view].place) = middle;
        }
    const vxc_redundancy *table = &self->climb->redundancy;
    if (!table->opposite || table->radius == 0) /* then the terms cancel, or are 0 */
        return;
    bool helix = self->geometry->course.kind == VXC_HELIX;
    double from = helix ? 0 : floor(place_of(self, start) / VXC_STRETCHES) * VXC_STRETCHES;
    float last = nextafterf(helix ? (float)table->count : (float)from + VXC_STRETCHES, 0);
    for (int first = start, next; first < end; first = next) {
        next = piece_end(self, first, end, fmin(HILBERT_ANGLE, HILBERT_TRAVEL / pace), end);
        next -= next - first > 1 && (next - first) % 2 == 0; /* so that one view is in the middle */
        double to = next < end ? (place_of(self, next - 1) + place_of(self, next)) / 2 : last;
        vxc_climb_view *middle = &views[self->stops[(first + next) / 2].view];
        middle->from = (float)from;
        middle->to = (float)(from = to);
    }
}

static vxc_status fill(way *self, vxc_orbit *orbit, bool exact, vxc_report *report) {
    const vxc_trajectory *geometry = self->geometry;
    const vxc_course *course = &geometry->course;
    vxc_climbing *climb = self->climb;
    vxc_redundancy *table = &climb->redundancy;
    bool helix = course->kind == VXC_HELIX;
    double length = self->stops[geometry->views - 1].progress;
    self->lead = helix ? (int)(mean_step(self) / 2 / STRETCH) + 1 : 0;
    table->count = helix ? (int)(length / STRETCH) + 2 * self->lead + 1
                         : ((int)(length / TURN) + 1) * VXC_STRETCHES;
    table->stretches = self->stretches = calloc((size_t)table->count, sizeof(vxc_stretch));
    if (!self->stretches)
        return vxc_no_memory(report);
    const double *source = geometry->poses->source;
    climb->start = course->start - course->sense * self->lead * STRETCH +
                   atan2(source[VXC_X], -source[VXC_Y]) - geometry->angles[0];
    orbit->hole = 0;
    orbit->full = true; /* the ends are for the shares to deal with */
    if (helix)
        table_helix(self, orbit);
    for (int first = 0; !helix && first < geometry->views; first += run_from(self, first))
        VXC_TRY(table_circle(self, orbit, self->stops + first, run_from(self, first), report));

    double seen = find_edges(self), radius = vxc_fov_radius(geometry);
    climb->blend = VXC_CLAMP(vxc_cover_of(table, radius).overlap, seen / 20, VXC_TAPER * seen);
    double rise = helix ? (course->heights[1] - course->heights[0]) / length : 0;
    double slope = fmaxf(fabsf(table->edges[0][1]), fabsf(table->edges[1][1]));
    double travel = rise + radius * slope, gap = geometry->circle.sod - radius;
    climb->even = fmin(EVEN_TRAVEL * climb->blend / (slope + 2 * rise / gap + 1e-9), gap / 16);
    for (int first = 0; first < geometry->views; first += run_from(self, first))
        group_views(self, first, first + run_from(self, first), travel / climb->blend + 1e-9,
                    exact);
    return VXC_OK;
}

vxc_status vxc_climb_make(vxc_climbing *climb, vxc_orbit *orbit, const vxc_trajectory *geometry,
                          bool exact, vxc_report *report) {
    *climb = (vxc_climbing){.redundancy = {.sense = (float)geometry->course.sense,
                                           .curved = geometry->detector.curved,
                                           .opposite = !vxc_offset_side(geometry)},
                            .views = calloc((size_t)geometry->views, sizeof *climb->views)};
    way self = {geometry, climb, .stops = calloc((size_t)geometry->views, sizeof(stop))};
    if (!climb->views || !self.stops) {
        free(self.stops);
        return vxc_no_memory(report);
    }
    for (int view = 0; view < geometry->views; view++) {
        const vxc_pose *pose = &geometry->poses[view];
        double height = pose->parallel ? vxc_axis_height(pose, &(double){0}) : pose->source[VXC_Z];
        self.stops[view] = (stop){fmax(geometry->course.progress[view], 0), height, view};
    }
    qsort(self.stops, (size_t)geometry->views, sizeof(stop), by_progress);
    vxc_status status = fill(&self, orbit, exact, report);
    free(self.stops);
    return status;
}

void vxc_climb_free(vxc_climbing *climb) {
    free((void *)climb->redundancy.stretches);
    free(climb->views);
}

static vxc_vantage vantage_at(const vxc_climbing *climb, float place) {
    double angle = climb->start + (double)climb->redundancy.sense * place * STRETCH;
    return (vxc_vantage){place, (float)sin(angle), (float)cos(angle)};
}

vxc_leg vxc_climb_leg(const vxc_climbing *climb, int view, bool hilbert) {
    if (!climb->views)
        return (vxc_leg){0};
    const vxc_climb_view *own = &climb->views[view];
    if (!hilbert)
        return (vxc_leg){{vantage_at(climb, own->place)}};
    bool back = climb->redundancy.sense < 0;
    return (vxc_leg){{vantage_at(climb, back ? own->to : own->from),
                      vantage_at(climb, back ? own->from : own->to)},
                     .hilbert = 1};
}

vxc_leg vxc_climb_wide_leg(const vxc_climbing *climb, int view) {
    return climb->views ? (vxc_leg){{vantage_at(climb, climb->views[view].wide)}} : (vxc_leg){0};
}
