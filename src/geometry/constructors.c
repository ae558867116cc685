#include "geometry/constructors.h"

#include <math.h>
#include <stdlib.h>

#include "geometry/course.h"
#include "geometry/orbit.h"

vxc_pose vxc_circle_pose(const vxc_circle *circle, double angle) {
    double s = sin(angle), c = cos(angle), rise = sin(circle->lean), run = cos(circle->lean);
    const double back[] = {run * s, -run * c, rise}; /* toward the source */
    vxc_pose pose = {
        .parallel = circle->parallel, .right = {c, s, 0}, .up = {-rise * s, rise * c, run}};
    for (int axis = 0; axis < 3; axis++) {
        double aside = circle->shift * pose.right[axis];
        pose.source[axis] = pose.parallel ? back[axis] : circle->sod * back[axis] - aside;
        pose.principal[axis] = (pose.parallel ? 0 : circle->sod - circle->sdd) * back[axis] - aside;
    }
    return pose;
}

/* Whether two poses differ by no more than the rounding of doubles. */
static bool are_alike(const vxc_pose *a, const vxc_pose *b) {
    double scale = sqrt(vxc_dot(a->source, a->source)), worst = 0;
    for (int axis = 0; axis < 3; axis++)
        worst += (fabs(a->source[axis] - b->source[axis]) +
                  fabs(a->principal[axis] - b->principal[axis])) /
                     scale +
                 fabs(a->right[axis] - b->right[axis]) + fabs(a->up[axis] - b->up[axis]);
    return worst < 1e-12;
}

vxc_status vxc_trajectory_make(vxc_trajectory *self, vxc_trajectory outline, vxc_placer place,
                               const void *context, vxc_report *report) {
    *self = (vxc_trajectory){.views = outline.views,
                             .poses = calloc((size_t)outline.views, sizeof *self->poses),
                             .angles = calloc((size_t)outline.views, sizeof *self->angles),
                             .detector = outline.detector,
                             .circle = outline.circle,
                             .circular = true};
    if (!self->poses || !self->angles)
        return vxc_no_memory(report);
    for (int view = 0; view < self->views; view++) {
        self->poses[view] = place(&outline, context, view, &self->angles[view]);
        const vxc_pose ideal = vxc_circle_pose(&self->circle, self->angles[view]);
        self->circular &= are_alike(&ideal, &self->poses[view]);
    }
    vxc_orbit orbit;
    VXC_TRY(vxc_orbit_measure(&orbit, self->angles, self->views, report));
    self->full = orbit.full;
    vxc_orbit_free(&orbit);
    return vxc_course_find(self, report);
}

static vxc_pose on_circle(const vxc_trajectory *outline, const void *angles, int view,
                          double *angle) {
    *angle = ((const double *)angles)[view];
    return vxc_circle_pose(&outline->circle, *angle);
}

vxc_status vxc_trajectory_circle(vxc_trajectory *self, vxc_trajectory outline, const double *angles,
                                 vxc_report *report) {
    return vxc_trajectory_make(self, outline, on_circle, angles, report);
}

typedef struct {
    const double *angles;
    double feed;
} helix;

static vxc_pose on_helix(const vxc_trajectory *outline, const void *context, int view,
                         double *angle) {
    const helix *shape = context;
    vxc_pose pose = on_circle(outline, shape->angles, view, angle);
    double middle = (shape->angles[0] + shape->angles[outline->views - 1]) / 2;
    double rise = shape->feed * (*angle - middle) / (2 * VXC_PI);
    pose.source[VXC_Z] += pose.parallel ? 0 : rise;
    pose.principal[VXC_Z] += rise;
    return pose;
}

vxc_status vxc_trajectory_helix(vxc_trajectory *self, vxc_trajectory outline, const double *angles,
                                double feed, vxc_report *report) {
    return vxc_trajectory_make(self, outline, on_helix, &(helix){angles, feed}, report);
}

static vxc_pose thinned(const vxc_trajectory *all, const void *stride, int view, double *angle) {
    view *= *(const int *)stride;
    *angle = all->angles[view];
    return all->poses[view];
}

vxc_status vxc_trajectory_thin(vxc_trajectory *self, const vxc_trajectory *all, int stride,
                               vxc_report *report) {
    vxc_trajectory outline = *all;
    outline.views = VXC_DIVIDE_UP(all->views, stride);
    VXC_TRY(vxc_trajectory_make(self, outline, thinned, &stride, report));
    self->full = all->full; /* so that it has the same field of view */
    return VXC_OK;
}

static vxc_pose selected(const vxc_trajectory *all, const void *indices, int view, double *angle) {
    return thinned(all, &(int){1}, ((const int *)indices)[view], angle);
}

vxc_status vxc_trajectory_select(vxc_trajectory *self, vxc_trajectory all, const int *indices,
                                 int count, vxc_report *report) {
    all.views = count;
    VXC_TRY(vxc_trajectory_make(self, all, selected, indices, report));
    if (vxc_climbs(&all))
        self->circle.height = (self->course.heights[0] + self->course.heights[1]) / 2;
    return VXC_OK;
}

static vxc_pose in_pixels(const vxc_trajectory *outline, const void *oriented, int view,
                          double *angle) {
    *angle = outline->angles[view];
    return vxc_view_pose(oriented, view);
}

vxc_status vxc_trajectory_unorient(vxc_trajectory *self, const vxc_trajectory *oriented,
                                   vxc_orientation orientation, vxc_report *report) {
    VXC_TRY(vxc_trajectory_make(self, *oriented, in_pixels, oriented, report));
    int size[] = {oriented->detector.columns, oriented->detector.rows};
    double center[] = {oriented->detector.center[VXC_COLUMN], oriented->detector.center[VXC_ROW]};
    /* Each quarter turn back swaps the two axes, after reversing the columns. */
    bool swapped = orientation.turns % 2;
    const bool reversed[] = {(orientation.flip == VXC_FLIP_COLUMNS) !=
                                 (orientation.turns == 1 || orientation.turns == 2),
                             (orientation.flip == VXC_FLIP_ROWS) != (orientation.turns >= 2)};
    for (int axis = 0; axis < 2; axis++)
        center[axis] = reversed[axis] ? size[axis] - 1 - center[axis] : center[axis];
    self->detector = (vxc_detector){.columns = size[swapped],
                                    .rows = size[!swapped],
                                    .pitch = {1, 1},
                                    .center = {center[swapped], center[!swapped]},
                                    .curved = oriented->detector.curved,
                                    .sideways = swapped};
    self->circular = false;
    for (vxc_pose *pose = self->poses; pose < self->poses + self->views; pose++)
        for (int i = 0; i < 3; i++) {
            const double steps[] = {reversed[VXC_COLUMN] ? -pose->right[i] : pose->right[i],
                                    reversed[VXC_ROW] ? pose->up[i] : -pose->up[i]};
            pose->right[i] = steps[swapped];
            pose->up[i] = -steps[!swapped];
        }
    return VXC_OK;
}
