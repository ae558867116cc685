#include "reference.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define RADIANS(degrees) ((degrees)*M_PI / 180)

typedef struct {
    int rows, columns;
    double pitch[2], center, center_row, tilt;
    double *pixels;
} image;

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
    if (fabs(scan->arc) != 360 || fabs(offset) <= scan->columns / 10.0)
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

static double offset_weight(const reference_scan *scan, double across, double along) {
    double t = RADIANS(scan->tilt), side = long_side(scan);
    double half = (short_reach(scan) + side * along * sin(t)) / cos(t);
    double part = (half + side * across) / fmax(2 * half, scan->pitch[0] / cos(t));
    part = fmin(fmax(part, 0), 1);
    return 10 * pow(part, 3) - 15 * pow(part, 4) + 6 * pow(part, 5);
}

static double redundancy(const reference_scan *scan, int view, double fan) {
    double arc = RADIANS(fabs(scan->arc)), excess = (arc - M_PI) / 2;
    if (fabs(scan->arc) == 360)
        return 0.5;
    double turned = (view + 0.5) * arc / scan->views;
    fan = scan->arc > 0 ? fan : -fan;
    if (turned < 2 * (excess + fan))
        return pow(sin(M_PI / 4 * turned / (excess + fan)), 2);
    if (arc - turned < 2 * (excess - fan))
        return pow(sin(M_PI / 4 * (arc - turned) / (excess - fan)), 2);
    return 1;
}

static image weighted(const reference_scan *scan, const double *integrals, int view) {
    size_t count = (size_t)scan->rows * scan->columns;
    image result = {scan->rows,   scan->columns,    {scan->pitch[0], scan->pitch[1]},
                    scan->center, scan->center_row, RADIANS(scan->tilt),
                    zeros(count)};
    for (int row = 0, i = 0; row < scan->rows; row++)
        for (int column = 0; column < scan->columns; column++, i++) {
            double a = (column - scan->center) * scan->pitch[0];
            double b = (scan->center_row - row) * scan->pitch[1];
            double across = a * cos(result.tilt) - b * sin(result.tilt);
            double along = a * sin(result.tilt) + b * cos(result.tilt);
            double fan = scan->parallel ? 0 : atan2(across, scan->sdd);
            double weight =
                long_side(scan) ? offset_weight(scan, across, along) : redundancy(scan, view, fan);
            if (!scan->parallel)
                weight *= scan->sdd / sqrt(scan->sdd * scan->sdd + a * a + b * b);
            result.pixels[i] = integrals[view * count + i] * weight;
        }
    return result;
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
            result[(size_t)row * width + column] = sum / view->pitch[0];
        }
    }
    free(padded);
    free(view->pixels);
    view->pixels = result;
    view->columns = width;
    view->center += left;
    return left;
}

static void filter_rectified(const reference_scan *scan, image *view, const double *kernel,
                             int length) {
    double t = view->tilt, p = view->pitch[0], q = view->pitch[1];
    int margin = 4 + (int)((view->columns * p / q + (view->rows + fabs(view->center_row)) * q / p) *
                           fabs(tan(t)));
    image level = {view->rows + 2 * margin,
                   view->columns,
                   {p / cos(t), q * cos(t)},
                   view->center,
                   round(2 * view->center_row) / 2 + margin};
    size_t count = (size_t)level.rows * level.columns;
    level.pixels = zeros(count);
    double *covered = zeros(count);
    for (int row = 0, i = 0; row < level.rows; row++)
        for (int column = 0; column < level.columns; column++, i++) {
            double along = (level.center_row - row) * level.pitch[1];
            double b = (along - (column - view->center) * p * sin(t)) / cos(t);
            double place = view->center_row - b / q;
            level.pixels[i] = shifted(view, place, column);
            covered[i] = fmax(fmin(fmin(place + 1, view->rows - place), 1), 0);
        }
    int left = convolve(scan, &level, kernel, length);
    for (int row = 0, i = 0; row < level.rows; row++)
        for (int column = 0; column < level.columns; column++, i++)
            level.pixels[i] *=
                covered[row * view->columns + (int)fmin(fmax(column - left, 0), view->columns - 1)];

    image upright = level;
    upright.columns = 2 * (level.columns + 2 * margin);
    upright.center = 2 * ((scan->tilt ? round(4 * level.center) / 4 : level.center) + margin);
    upright.pitch[0] /= 2;
    upright.pixels = zeros((size_t)upright.rows * upright.columns);
    for (int row = 0, i = 0; row < upright.rows; row++)
        for (int column = 0; column < upright.columns; column++, i++) {
            double a = (column - upright.center) * upright.pitch[0] * cos(t) +
                       (upright.center_row - row) * upright.pitch[1] * sin(t);
            upright.pixels[i] = refined(&level, row, level.center + a / p);
        }
    free(covered);
    free(level.pixels);
    free(view->pixels);
    *view = upright;
}

static double position(const reference_scan *scan, int axis, int index) {
    return (index - (scan->size[axis] - 1) / 2.0) * scan->voxel[axis] + scan->offset[axis];
}

static void backproject(const reference_scan *scan, const image *view, double angle,
                        double *volume) {
    double half = half_width(scan),
           radius = scan->sod * (scan->mask ? half / hypot(half, scan->sdd) : 0.95);
    if (scan->parallel)
        radius = scan->mask ? half : INFINITY;
    double zoom = scan->parallel ? 1 : scan->sdd / scan->sod;
    double gain = zoom * RADIANS(fabs(scan->arc)) / scan->views;
    double s = sin(angle), c = cos(angle), lean = sin(view->tilt), level = cos(view->tilt);
    for (int k = 0; k < scan->size[2]; k++)
        for (int j = 0; j < scan->size[1]; j++)
            for (int i = 0; i < scan->size[0]; i++, volume++) {
                double x = position(scan, 0, i), y = position(scan, 1, j), z = position(scan, 2, k);
                if (x * x + y * y > radius * radius)
                    continue;
                double near = scan->parallel ? 1 : scan->sod / (scan->sod - x * s + y * c);
                double across = (x * c + y * s) * zoom * near, along = z * zoom * near;
                double a = across * level + along * lean, b = along * level - across * lean;
                *volume += gain * near * near *
                           bilinear(view, view->center_row - b / view->pitch[1],
                                    view->center + a / view->pitch[0]);
            }
}

double *reference_fdk(const reference_scan *scan, const double *integrals, bool rectify) {
    int length = padded_length(scan->columns + extension(scan));
    double *kernel = ramp_kernel(scan, length);
    double *volume = zeros((size_t)scan->size[0] * scan->size[1] * scan->size[2]);
    for (int index = 0; index < scan->views; index++) {
        image view = weighted(scan, integrals, index);
        if (rectify && (scan->tilt || fmod(scan->center_row, 0.5)))
            filter_rectified(scan, &view, kernel, length);
        else
            convolve(scan, &view, kernel, length);
        backproject(scan, &view, RADIANS(scan->start + index * scan->arc / scan->views), volume);
        free(view.pixels);
    }
    free(kernel);
    return volume;
}
