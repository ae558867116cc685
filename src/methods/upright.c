#include "methods/upright.h"

#include "device/algebra.h"
#include "geometry/motion.h"

/* The corners of the views are lost, so a row may rise by only this share of their height. */
#define MOST_RISE 0.125
#define MOST_TILT (3.01 * VXC_DEGREE)
#define FINEST_VOXEL 0.75 /* of a pixel; finer ones would show the resampling */
enum { LEAST_ROWS = 32 };

bool vxc_gains_by_turning(const vxc_design *design) {
    const vxc_detector *detector = &design->measured.detector;
    const double *pitch = detector->pitch, tilt = fabs(detector->tilt);
    double voxel = vxc_at_detector(&design->measured.circle, design->job.grid.voxel[VXC_X]);
    return !design->job.exact && design->upright && !detector->curved && tilt > 0 &&
           tilt < MOST_TILT && detector->rows >= LEAST_ROWS &&
           tilt * detector->columns * pitch[VXC_COLUMN] <
               MOST_RISE * detector->rows * pitch[VXC_ROW] &&
           voxel >= FINEST_VOXEL * pitch[VXC_COLUMN];
}

static vxc_warp tilt_of(const vxc_detector *tilted) {
    return vxc_warp_of(tilted, (vxc_move){.by[VXC_ROLL] = tilted->tilt});
}

static double place(const vxc_warp *warp, int axis, int column, int row) {
    return warp->to[axis][0] + warp->to[axis][1] * column + warp->to[axis][2] * row;
}

/* The four samples around a place on a line, and their weights in Keys' cubic convolution. That
 * blurs most half way between two, so there it takes more of the second differences. */
#define SHARPNESS 3.5F
typedef struct {
    ptrdiff_t at[4];
    float weights[4];
} taps;

static inline taps taps_at(double at, int count) {
    at = VXC_CLAMP(at, 0, count - 1);
    int whole = (int)at;
    float f = (float)(at - whole), g = 1 - f, bow = 0.5F * f * g * (1 + SHARPNESS * f * g);
    return (taps){{VXC_MAX(whole - 1, 0), whole, VXC_MIN(whole + 1, count - 1),
                   VXC_MIN(whole + 2, count - 1)},
                  {-bow * g, g + bow * (2 * g - f), f + bow * (2 * f - g), -bow * f}};
}

void vxc_turn_upright(float *restrict to, const float *from, const vxc_detector *tilted) {
    const vxc_warp warp = tilt_of(tilted);
    const int columns = tilted->columns, rows = tilted->rows;
    for (int row = 0; row < rows; row++)
        for (int column = 0; column < columns; column++) {
            const taps across = taps_at(place(&warp, VXC_COLUMN, column, row), columns);
            const taps down = taps_at(place(&warp, VXC_ROW, column, row), rows);
            float sum = 0;
            for (int y = 0; y < 4; y++) {
                float along = 0;
                for (int x = 0; x < 4; x++)
                    along += across.weights[x] * from[down.at[y] * columns + across.at[x]];
                sum += down.weights[y] * along;
            }
            *to++ = sum;
        }
}

static bool is_on(double at, int count) {
    return at >= -0.5 && at <= count - 0.5;
}

void vxc_mark_unmeasured(float *image, const vxc_detector *tilted) {
    const vxc_warp warp = tilt_of(tilted);
    for (int row = 0; row < tilted->rows; row++)
        for (int column = 0; column < tilted->columns; column++, image++)
            if (!is_on(place(&warp, VXC_COLUMN, column, row), tilted->columns) ||
                !is_on(place(&warp, VXC_ROW, column, row), tilted->rows))
                *image = VXC_NO_RAY;
}
