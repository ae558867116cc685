#include "geometry/phantoms/phantom.h"

#include <math.h>
#include <string.h>

void vxc_shepp_logan(vxc_ellipsoid parts[VXC_SHEPP_LOGAN_PARTS], double radius,
                     double half_height) {
    static const vxc_ellipsoid unit[VXC_SHEPP_LOGAN_PARTS] = {
        {1.0, {0, 0, 0}, {0.69, 0.92, 0.81}, 0},
        {-0.8, {0, -0.0184, 0}, {0.6624, 0.874, 0.78}, 0},
        {-0.2, {0.22, 0, 0}, {0.11, 0.31, 0.22}, -18},
        {-0.2, {-0.22, 0, 0}, {0.16, 0.41, 0.28}, 18},
        {0.1, {0, 0.35, -0.15}, {0.21, 0.25, 0.41}, 0},
        {0.1, {0, 0.1, 0.25}, {0.046, 0.046, 0.05}, 0},
        {0.1, {0, -0.1, 0.25}, {0.046, 0.046, 0.05}, 0},
        {0.1, {-0.08, -0.605, 0}, {0.046, 0.023, 0.05}, 0},
        {0.1, {0, -0.606, 0}, {0.023, 0.023, 0.02}, 0},
        {0.1, {0.06, -0.605, 0}, {0.023, 0.046, 0.02}, 0},
    };
    for (int i = 0; i < VXC_SHEPP_LOGAN_PARTS; i++) {
        parts[i] = unit[i];
        parts[i].value *= 3 / radius;
        for (int axis = 0; axis < 3; axis++) {
            double scale = axis == VXC_Z ? half_height : radius;
            parts[i].center[axis] *= scale;
            parts[i].radii[axis] *= scale;
        }
    }
}

/* Takes vectors to the frame in which an ellipsoid is the unit sphere. */
static void to_sphere(double vectors[][3], int count, const vxc_ellipsoid *part) {
    double s = sin(part->degrees * VXC_DEGREE), c = cos(part->degrees * VXC_DEGREE);
    for (int i = 0; i < count; i++) {
        double x = vectors[i][0], y = vectors[i][1];
        vectors[i][0] = (c * x + s * y) / part->radii[0];
        vectors[i][1] = (c * y - s * x) / part->radii[1];
        vectors[i][2] /= part->radii[2];
    }
}

typedef struct {
    double a, b, c; /* a x^2 + 2 b x + c */
} quadratic;

static quadratic squared_length(const double start[3], const double step[3]) {
    return (quadratic){vxc_dot(step, step), vxc_dot(start, step), vxc_dot(start, start)};
}

static inline double evaluate(quadratic q, double x) {
    return (q.a * x + 2 * q.b) * x + q.c;
}

/* The line o + t d is inside the unit sphere for 2 sqrt(|d|^2 - |o x d|^2) / |d|^2 of t. Along a
 * row of pixels d is linear in the column, or o if rays are parallel, so both squares are
 * quadratics in it. */
static void project_flat(const vxc_phantom *phantom, const vxc_detector *detector,
                         const vxc_pose *pose, int row, double *integrals) {
    int columns = detector->columns;
    double start[3], ray[3], turn[3]; /* o and d at column 0, and the step of d */
    for (int axis = 0; axis < 3; axis++) {
        double aside = (detector->center[VXC_ROW] - row) * pose->up[axis] -
                       detector->center[VXC_COLUMN] * pose->right[axis];
        start[axis] = pose->parallel ? pose->principal[axis] + aside : pose->source[axis];
        ray[axis] = pose->parallel ? -pose->source[axis]
                                   : pose->principal[axis] - pose->source[axis] + aside;
        turn[axis] = pose->parallel ? 0 : pose->right[axis];
    }
    memset(integrals, 0, (size_t)columns * sizeof *integrals);

    for (int i = 0; i < phantom->count; i++) {
        const vxc_ellipsoid *part = &phantom->parts[i];
        double v[4][3], moments[2][3];
        for (int axis = 0; axis < 3; axis++) {
            v[0][axis] = start[axis] - part->center[axis];
            v[1][axis] = ray[axis];
            v[2][axis] = turn[axis];
            v[3][axis] = pose->right[axis];
        }
        to_sphere(v, 4, part);
        vxc_cross(moments[0], v[0], v[1]);
        if (pose->parallel)
            vxc_cross(moments[1], v[3], v[1]);
        else
            vxc_cross(moments[1], v[0], v[2]);
        quadratic speed = squared_length(v[1], v[2]), miss = squared_length(moments[0], moments[1]);
        quadratic inside = {speed.a - miss.a, speed.b - miss.b, speed.c - miss.c};

        double first = 0, end = columns, twice = 2 * part->value;
        if (inside.a < 0) { /* only the columns between its roots see the ellipsoid */
            double middle = -inside.b / inside.a;
            double half = sqrt(fmax(middle * middle - inside.c / inside.a, 0));
            first = VXC_CLAMP(floor(middle - half), 0, columns);
            end = VXC_CLAMP(ceil(middle + half) + 1, 0, columns);
        }
        for (int x = (int)first; x < (int)end; x++) {
            double square = evaluate(inside, x);
            integrals[x] += twice * sqrt(square > 0 ? square : 0) / evaluate(speed, x);
        }
    }
    quadratic length = squared_length(ray, turn);
    for (int x = 0; x < columns; x++)
        integrals[x] *= sqrt(evaluate(length, x));
}

/* Along a curved row, d is a sum of three vectors, with the weights 1, cos(fan) and sin(fan). */
static void project_curved(const vxc_phantom *phantom, const vxc_detector *detector,
                           const vxc_pose *pose, int row, double *integrals) {
    const vxc_bend bend = vxc_bend_of(pose);
    double normal[3], distance = vxc_pose_normal(normal, pose);
    double above = detector->center[VXC_ROW] - row - bend.foot[1];
    double length = sqrt(distance * distance + above * above * vxc_dot(pose->up, pose->up));
    double fan = -(detector->center[VXC_COLUMN] + bend.foot[0]) * bend.turn;
    const double first[] = {cos(fan), sin(fan)}, step[] = {cos(bend.turn), sin(bend.turn)};
    memset(integrals, 0, (size_t)detector->columns * sizeof *integrals);

    for (const vxc_ellipsoid *part = phantom->parts; part < phantom->parts + phantom->count;
         part++) {
        double v[4][3], c = first[0], s = first[1];
        for (int axis = 0; axis < 3; axis++) {
            v[0][axis] = pose->source[axis] - part->center[axis];
            v[1][axis] = above * pose->up[axis];
            v[2][axis] = distance * normal[axis];
            v[3][axis] = pose->right[axis] / bend.turn;
        }
        to_sphere(v, 4, part);
        for (int x = 0; x < detector->columns; x++) {
            double d[3], moment[3], next = c * step[0] - s * step[1];
            for (int axis = 0; axis < 3; axis++)
                d[axis] = v[1][axis] + c * v[2][axis] + s * v[3][axis];
            vxc_cross(moment, v[0], d);
            double speed = vxc_dot(d, d), square = speed - vxc_dot(moment, moment);
            if (square > 0)
                integrals[x] += 2 * part->value * length * sqrt(square) / speed;
            s = s * step[0] + c * step[1];
            c = next;
        }
    }
}

void vxc_phantom_project(const vxc_phantom *phantom, const vxc_detector *detector,
                         const vxc_pose *pose, int row, double *integrals) {
    (pose->curved ? project_curved : project_flat)(phantom, detector, pose, row, integrals);
}

/* Adds a step of this height at `edge`, in voxels from the row's start, to the row's differences.
 */
static void add_step(double *differences, int count, double edge, double height) {
    edge = VXC_CLAMP(edge, 0, count);
    int voxel = (int)edge;
    differences[voxel] += height * (voxel + 1 - edge);
    differences[voxel + 1] += height * (edge - voxel);
}

void vxc_phantom_sample(const vxc_phantom *phantom, const vxc_grid *grid, int y, int z,
                        double *scratch, float *voxels) {
    enum { LINES = 4 };
    int count = grid->size[VXC_X];
    memset(scratch, 0, ((size_t)count + 2) * sizeof *scratch);
    for (int i = 0; i < phantom->count; i++) {
        const vxc_ellipsoid *part = &phantom->parts[i];
        double v[4][3] = {{vxc_grid_position(grid, VXC_X, -0.5) - part->center[VXC_X],
                           vxc_grid_position(grid, VXC_Y, y) - part->center[VXC_Y],
                           vxc_grid_position(grid, VXC_Z, z) - part->center[VXC_Z]}};
        for (int axis = 0; axis < 3; axis++)
            v[1 + axis][axis] = grid->voxel[axis];
        to_sphere(v, 4, part);
        for (int j = 0; j < LINES; j++)
            for (int k = 0; k < LINES; k++) {
                double start[3];
                for (int axis = 0; axis < 3; axis++)
                    start[axis] = v[0][axis] + ((j + 0.5) / LINES - 0.5) * v[2][axis] +
                                  ((k + 0.5) / LINES - 0.5) * v[3][axis];
                quadratic radius = squared_length(start, v[1]);
                double middle = -radius.b / radius.a, share = part->value / (LINES * LINES);
                double square = middle * middle - (radius.c - 1) / radius.a;
                if (square > 0) {
                    add_step(scratch, count, middle - sqrt(square), share);
                    add_step(scratch, count, middle + sqrt(square), -share);
                }
            }
    }
    double sum = 0;
    for (int x = 0; x < count; x++) {
        sum += scratch[x];
        voxels[x] = fabs(sum) < 1e-15 ? 0 : (float)sum; /* steps that cancel leave rounding */
    }
}
