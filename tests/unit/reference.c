#include "reference.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "vec3.h"

static const vec3 X = {.x = 1}, Z = {.z = 1};

/* A view, and where its pixels are. */
typedef struct {
    int rows, columns;
    vec3 corner;      /* the centre of pixel (0, 0) */
    vec3 column, row; /* the steps to the next pixels */
    double *pixels;
} image;

/* A view's part of the arc, in radians. */
typedef struct {
    double width;
    double before, after; /* from the view to the two ends of the arc */
} arc_share;

/* Lays the bench out for an angle of 0 and an upright axis, then leans and turns it. */
reference_pose reference_pose_of(const reference_scan *scan, int view) {
    if (scan->poses)
        return scan->poses[view];
    double c = cos(RADIANS(scan->tilt)), s = sin(RADIANS(scan->tilt));
    reference_pose pose = {
        .source = scan->parallel ? (vec3){.y = 1} : (vec3){.x = -scan->shift, .y = -scan->sod},
        .middle = {.x = -scan->shift, .y = scan->parallel ? 0 : scan->sdd - scan->sod},
        .column = scaled(scan->pitch[0], (vec3){.x = c, .z = s}),
        .row = scaled(scan->pitch[1], (vec3){.x = s, .z = -c})};
    pose.middle = moved(pose.middle, (scan->columns - 1) / 2.0 - scan->center, pose.column);
    pose.middle = moved(pose.middle, (scan->rows - 1) / 2.0 - scan->center_row, pose.row);
    vec3 *parts[] = {&pose.source, &pose.middle, &pose.column, &pose.row};
    for (int i = 0; i < 4; i++)
        *parts[i] = turned(turned(*parts[i], X, -scan->lean), Z,
                           scan->start + view * scan->arc / scan->views);
    return pose;
}

vec3 reference_pixel(const reference_scan *scan, const reference_pose *pose, double row,
                     double column) {
    return moved(moved(pose->middle, column - (scan->columns - 1) / 2.0, pose->column),
                 row - (scan->rows - 1) / 2.0, pose->row);
}

static vec3 place_of(const image *view, double row, double column) {
    return moved(moved(view->corner, column, view->column), row, view->row);
}

/* It points away from the source, which sees the columns run right and the rows down. */
static vec3 normal_of(const image *view) {
    return unit(cross(view->column, view->row));
}

/* Seen from above, the counter-clockwise angle from one direction to another. */
static double angle_between(vec3 from, vec3 to) {
    return atan2(cross(from, to).z, dot(from_above(from), to));
}

static bool is_full_turn(const reference_scan *scan) {
    return fabs(scan->arc) == 360;
}

/* How far the source goes round the axis from one view to the next. Past the ends of a short scan,
 * the outermost steps repeat. */
static double step_after(const reference_scan *scan, int view) {
    view = is_full_turn(scan) ? (view + scan->views) % scan->views
                              : (int)fmin(fmax(view, 0), scan->views - 2);
    double step = copysign(1, scan->arc) *
                  angle_between(reference_pose_of(scan, view).source,
                                reference_pose_of(scan, (view + 1) % scan->views).source);
    return step > 0 ? step : step + 2 * M_PI;
}

static arc_share share_of(const reference_scan *scan, int view) {
    arc_share share = {.width = (step_after(scan, view - 1) + step_after(scan, view)) / 2};
    if (is_full_turn(scan)) /* which has no ends */
        return share;
    share.before = step_after(scan, -1) / 2;
    share.after = step_after(scan, scan->views - 1) / 2;
    for (int i = 0; i < scan->views - 1; i++)
        *(i < view ? &share.before : &share.after) += step_after(scan, i);
    return share;
}

static double *zeros(size_t count) {
    double *numbers = calloc(count, sizeof *numbers);
    if (!numbers)
        abort();
    return numbers;
}

static double pixel(const image *view, int row, int column) {
    bool inside = row >= 0 && row < view->rows && column >= 0 && column < view->columns;
    return inside ? view->pixels[(size_t)row * view->columns + column] : 0;
}

static double sinc(double x) {
    return x ? sin(M_PI * x) / (M_PI * x) : 1;
}

static double window(const char *name, double x) {
    if (x > 1 + 1e-12)
        return 0;
    if (!strcmp(name, "shepp-logan"))
        return sinc(x / 2);
    if (!strcmp(name, "cosine"))
        return cos(M_PI * x / 2);
    if (!strcmp(name, "hamming"))
        return 0.54 + 0.46 * cos(M_PI * x);
    return strcmp(name, "hann") ? 1 : 0.5 + 0.5 * cos(M_PI * x);
}

static int padded_length(int columns) {
    for (int length = 16;; length += 4) {
        int odd = length;
        while (odd % 2 == 0)
            odd /= 2;
        if (length >= 2 * columns && odd <= 5)
            return length;
    }
}

/* The windowed ramp in real space, for a circular convolution of that length. */
static double *ramp_kernel(const reference_scan *scan, int length) {
    double *kernel = zeros((size_t)length);
    for (int k = 0; k < length; k++) {
        double gain = 0.25;
        for (int n = 1; n < length; n += 2)
            gain -= cos(2 * M_PI * k * n / length) / pow(M_PI * fmin(n, length - n), 2);
        gain *= window(scan->filter, 2 * fmin(k, length - k) / length / scan->cutoff);
        for (int n = 0; n < length; n++)
            kernel[n] += gain * cos(2 * M_PI * k * n / length) / length;
    }
    return kernel;
}

/* 1 if the detector is offset toward growing columns, -1 if the other way, and else 0. */
static int long_side(const reference_scan *scan) {
    double offset = (scan->columns - 1) / 2.0 - scan->center;
    if (!is_full_turn(scan) || fabs(offset) <= scan->columns / 10.0)
        return 0;
    return offset > 0 ? 1 : -1;
}

/* From the axis to the edge of the detector that bounds the field of view, in mm. */
static double half_width(const reference_scan *scan) {
    double (*pick)(double, double) = long_side(scan) ? fmax : fmin;
    return (pick(scan->center, scan->columns - 1 - scan->center) + 0.5) * scan->pitch[0];
}

/* From the axis to the short side's last column, in mm along the rows. */
static double short_reach(const reference_scan *scan) {
    return fmin(scan->center, scan->columns - 1 - scan->center) * scan->pitch[0];
}

/* The columns past the short side that the field of view falls on. */
static int extension(const reference_scan *scan) {
    double t = RADIANS(scan->tilt), most = 0;
    for (int end = 0; long_side(scan) && end < 2; end++) {
        double b = (scan->center_row + 0.5 - end * scan->rows) * scan->pitch[1];
        most = fmax(most,
                    (half_width(scan) - long_side(scan) * b * sin(t)) / cos(t) - short_reach(scan));
    }
    return (int)ceil(most / scan->pitch[0] - 1e-6);
}

static double offset_weight(const reference_scan *scan, int row, int column) {
    double t = RADIANS(scan->tilt), side = long_side(scan);
    double a = (column - scan->center) * scan->pitch[0];
    double b = (scan->center_row - row) * scan->pitch[1];
    double across = a * cos(t) - b * sin(t), along = a * sin(t) + b * cos(t);
    double half = (short_reach(scan) + side * along * sin(t)) / cos(t);
    double part = (half + side * across) / fmax(2 * half, scan->pitch[0] / cos(t));
    part = fmin(fmax(part, 0), 1);
    return 10 * pow(part, 3) - 15 * pow(part, 4) + 6 * pow(part, 5);
}

/* Parker's weight, widened to the whole arc. `fan` is positive where the ray is measured again
 * before the source has gone on by half a turn. */
static double short_scan_weight(arc_share share, double fan) {
    double excess = (share.before + share.after - M_PI) / 2;
    if (share.before < 2 * (excess + fan))
        return pow(sin(M_PI / 4 * share.before / (excess + fan)), 2);
    if (share.after < 2 * (excess - fan))
        return pow(sin(M_PI / 4 * share.after / (excess - fan)), 2);
    return 1;
}

/* FDK treats each row as a fan, seen from above. A ray counts by how fast the source crosses it:
 * the source's distance from the axis, times the cosine of the ray's angle to the line between the
 * two. On a detector that leans, every row is taken to be as far away, seen from above, as the one
 * nearest the source. Parallel rays count for less if they slope, since their paths are longer, and
 * for more on a detector that is turned away, since they are closer than its pixels. */
static image weighted(const reference_scan *scan, const double *integrals, int index) {
    size_t count = (size_t)scan->rows * scan->columns;
    reference_pose pose = reference_pose_of(scan, index);
    arc_share share = share_of(scan, index);
    image view = {.rows = scan->rows,
                  .columns = scan->columns,
                  .corner = reference_pixel(scan, &pose, 0, 0),
                  .column = pose.column,
                  .row = pose.row,
                  .pixels = zeros(count)};
    vec3 normal = normal_of(&view), ahead = from_above(normal), sideways = unit(cross(ahead, Z));
    vec3 inward = scaled(-1, from_above(pose.source));
    for (int row = 0, i = 0; row < scan->rows; row++)
        for (int column = 0; column < scan->columns; column++, i++) {
            double weight = 0, fan = 0;
            if (scan->parallel) {
                weight = norm(from_above(unit(pose.source))) / -dot(unit(inward), unit(ahead));
            } else {
                vec3 ray = minus(place_of(&view, row, column), pose.source);
                vec3 flat = moved(scaled(dot(ray, normal), ahead), dot(ray, sideways), sideways);
                weight = dot(inward, flat) / norm(ray) / norm(ahead);
                fan = copysign(1, scan->arc) * angle_between(flat, inward);
            }
            weight *= long_side(scan)      ? offset_weight(scan, row, column)
                      : is_full_turn(scan) ? 0.5
                                           : short_scan_weight(share, fan);
            view.pixels[i] = integrals[index * count + i] * weight * share.width;
        }
    return view;
}

static double bilinear(const image *view, double row, double column) {
    int r = (int)floor(row), c = (int)floor(column);
    double down = row - r, right = column - c;
    return (1 - down) * ((1 - right) * pixel(view, r, c) + right * pixel(view, r, c + 1)) +
           down * ((1 - right) * pixel(view, r + 1, c) + right * pixel(view, r + 1, c + 1));
}

/* Down a column, the end pixels repeat. */
static double clamped(const image *view, double row, int column) {
    return bilinear(view, fmin(fmax(row, 0), view->rows - 1), column);
}

/* The two interpolations of `fast`. Noise can only be compared after the same resampling, so these
 * repeat the documented factors 0.2 and 2.5, which tests/cli/test_precision.py holds to the width
 * of edges. Nothing else here is fitted. */
static double shifted(const image *view, double row, int column) {
    double sum = 0, total = 0, fraction = row - floor(row);
    for (int i = (int)floor(row) - 2; i <= (int)floor(row) + 3; i++) {
        double weight = sinc(row - i) * sinc((row - i) / 3);
        sum += weight * clamped(view, i, column);
        total += weight;
    }
    double bend = clamped(view, row - 1, column) - 2 * clamped(view, row, column) +
                  clamped(view, row + 1, column);
    return sum / total - 0.2 * fraction * (1 - fraction) * bend;
}

static double refined(const image *view, int row, double column) {
    double distance = fabs(column - round(column)), value = bilinear(view, row, column);
    double bend = bilinear(view, row, column - 0.5) - 2 * value + bilinear(view, row, column + 0.5);
    return value - 2.5 * distance * (0.5 - distance) * bend;
}

/* An offset detector's rows grow past its short side. Returns the columns that are added on the
 * left. */
static int convolve(const reference_scan *scan, image *view, const double *kernel, int length) {
    int columns = view->columns, width = columns + extension(scan);
    int left = long_side(scan) > 0 ? width - columns : 0;
    double *padded = zeros((size_t)length), *result = zeros((size_t)view->rows * width);
    for (int row = 0; row < view->rows; row++) {
        for (int i = 0; i < length; i++)
            padded[(i + left) % length] =
                pixel(view, row, 2 * i < columns + length - 1 ? (int)fmin(i, columns - 1) : 0);
        for (int column = 0; column < width; column++) {
            double sum = 0;
            for (int i = 0; i < length; i++)
                sum += padded[i] * kernel[i > column ? column - i + length : column - i];
            result[(size_t)row * width + column] = sum / norm(view->column);
        }
    }
    free(padded);
    free(view->pixels);
    view->pixels = result;
    view->columns = width;
    view->corner = place_of(view, 0, -left);
    return left;
}

/* Shears the view twice about the central ray's pixel: its rows level before the filter, and its
 * columns plumb after it. */
static void filter_rectified(const reference_scan *scan, image *view, const double *kernel,
                             int length) {
    double t = RADIANS(scan->tilt), p = scan->pitch[0], q = scan->pitch[1];
    double rise = p / q * tan(t), drift = q / p * sin(t) * cos(t);
    int margin = 4 + (int)((view->columns * p / q + (view->rows + fabs(scan->center_row)) * q / p) *
                           fabs(tan(t)));
    double center_row = round(2 * scan->center_row) / 2 + margin;
    double top = scan->center_row - center_row - scan->center * rise;
    image level = {.rows = view->rows + 2 * margin,
                   .columns = view->columns,
                   .corner = place_of(view, top, 0),
                   .column = moved(view->column, rise, view->row),
                   .row = view->row};
    size_t count = (size_t)level.rows * level.columns;
    level.pixels = zeros(count);
    double *covered = zeros(count);
    for (int row = 0, i = 0; row < level.rows; row++)
        for (int column = 0; column < level.columns; column++, i++) {
            double place = top + row + column * rise;
            level.pixels[i] = shifted(view, place, column);
            covered[i] = fmax(fmin(fmin(place + 1, view->rows - place), 1), 0);
        }
    int left = convolve(scan, &level, kernel, length);
    for (int row = 0, i = 0; row < level.rows; row++)
        for (int column = 0; column < level.columns; column++, i++)
            level.pixels[i] *=
                covered[row * view->columns + (int)fmin(fmax(column - left, 0), view->columns - 1)];

    double rounding = t ? scan->center - round(4 * scan->center) / 4 : 0;
    double first = rounding - margin + center_row * drift;
    image upright = {.rows = level.rows,
                     .columns = 2 * (level.columns + 2 * margin),
                     .corner = place_of(&level, 0, first),
                     .column = scaled(0.5, level.column),
                     .row = moved(level.row, -drift, level.column)};
    upright.pixels = zeros((size_t)upright.rows * upright.columns);
    for (int row = 0, i = 0; row < upright.rows; row++)
        for (int column = 0; column < upright.columns; column++, i++)
            upright.pixels[i] = refined(&level, row, first + 0.5 * column - row * drift);
    free(covered);
    free(level.pixels);
    free(view->pixels);
    *view = upright;
}

static double position(const reference_scan *scan, int axis, int index) {
    return (index - (scan->size[axis] - 1) / 2.0) * scan->voxel[axis] + scan->offset[axis];
}

/* Voxels farther than this from the axis stay 0. The mask ends where the rays to a side of the
 * detector cross the plane z = 0. */
static double reach_of(const reference_scan *scan) {
    if (!scan->mask)
        return scan->parallel ? INFINITY : 0.95 * scan->sod;
    reference_scan untilted = *scan;
    untilted.tilt = 0;
    untilted.poses = NULL;
    reference_pose pose = reference_pose_of(&untilted, 0);
    double misses[2];
    for (int side = 0; side < 2; side++) {
        vec3 edge = reference_pixel(scan, &pose, scan->center_row, side * scan->columns - 0.5);
        vec3 ray = scan->parallel ? pose.source : minus(edge, pose.source);
        vec3 next = reference_pixel(scan, &pose, scan->center_row + 1, side * scan->columns - 0.5);
        vec3 normal = cross(ray, minus(next, edge));
        misses[side] = fabs(dot(normal, edge)) / norm(from_above(normal));
    }
    return long_side(scan) ? fmax(misses[0], misses[1]) : fmin(misses[0], misses[1]);
}

static void backproject(const reference_scan *scan, const image *view, vec3 source, double reach,
                        double *volume) {
    vec3 normal = normal_of(view);
    double distance = dot(minus(view->corner, source), normal);
    /* A step in the detector's plane, times these, gives its length in columns and in rows. */
    double area = norm(cross(view->column, view->row));
    vec3 columns = scaled(1 / area, cross(view->row, normal));
    vec3 rows = scaled(1 / area, cross(normal, view->column));
    for (int k = 0; k < scan->size[2]; k++)
        for (int j = 0; j < scan->size[1]; j++)
            for (int i = 0; i < scan->size[0]; i++, volume++) {
                vec3 voxel = {.x = position(scan, 0, i),
                              .y = position(scan, 1, j),
                              .z = position(scan, 2, k)};
                if (norm(from_above(voxel)) > reach)
                    continue;
                vec3 ray = scan->parallel ? source : minus(voxel, source);
                vec3 hit = minus(voxel, view->corner);
                double depth = dot(ray, normal);
                hit = moved(hit, -dot(hit, normal) / depth, ray);
                *volume += bilinear(view, dot(hit, rows), dot(hit, columns)) *
                           (scan->parallel ? 1 : distance / (depth * depth));
            }
}

double *reference_fdk(const reference_scan *scan, const double *integrals, bool rectify) {
    if (long_side(scan) && (scan->poses || scan->shift || scan->lean))
        abort();
    int length = padded_length(scan->columns + extension(scan));
    double *kernel = ramp_kernel(scan, length), reach = reach_of(scan);
    double *volume = zeros((size_t)scan->size[0] * scan->size[1] * scan->size[2]);
    for (int index = 0; index < scan->views; index++) {
        image view = weighted(scan, integrals, index);
        if (rectify && (scan->tilt || fmod(scan->center_row, 0.5)))
            filter_rectified(scan, &view, kernel, length);
        else
            convolve(scan, &view, kernel, length);
        backproject(scan, &view, reference_pose_of(scan, index).source, reach, volume);
        free(view.pixels);
    }
    free(kernel);
    return volume;
}
