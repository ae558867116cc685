#include "inspect/locate.h"

#include <math.h>

/* Matter is what stands out from the air, even beside something twenty times as dense. Air reads 0
 * in 1/mm, so the values below that are noise. On any other scale, the lowest value is the air's.
 */
static double matter_level(const float *values, size_t count) {
    double least = INFINITY, most = -INFINITY, squares = 0, below = 0;
    for (size_t i = 0; i < count; i++) {
        least = fmin(least, values[i]);
        most = fmax(most, values[i]);
        squares += values[i] < 0 ? (double)values[i] * values[i] : 0;
        below += values[i] < 0;
    }
    double air = fmax(least, 0), noise = below > 0 ? sqrt(squares / below) : 0;
    return air + fmin(fmax((most - air) / 20, 5 * noise), (most - air) / 2);
}

/* Returns a place among the planes, or -1 to stay in the middle. */
static double widest_part(const int *areas, int planes, int middle) {
    int peak = middle;
    for (int i = 0; i < planes; i++)
        peak = areas[i] > areas[peak] ? i : peak;
    if (4 * areas[middle] >= areas[peak])
        return -1;
    int first = peak, last = peak;
    while (first > 0 && 2 * areas[first - 1] > areas[peak])
        first--;
    while (last + 1 < planes && 2 * areas[last + 1] > areas[peak])
        last++;
    return (first + last + 1) / 2.0;
}

void vxc_locate(int point[3], const vxc_grid *box, const float *values) {
    int size[3], areas[3][VXC_LOCATING_SIDE] = {0};
    for (int axis = 0; axis < 3; axis++)
        size[axis] = VXC_DIVIDE_UP(box->size[axis], vxc_locating_step(box, axis));
    int count = size[VXC_X] * size[VXC_Y] * size[VXC_Z];
    double level = matter_level(values, (size_t)count);
    for (int i = 0; i < count; i++)
        for (int axis = 0, rest = i; axis < 3; rest /= size[axis++])
            areas[axis][rest % size[axis]] += values[i] > level;
    for (int axis = 0; axis < 3; axis++) {
        int step = vxc_locating_step(box, axis), middle = box->size[axis] / 2;
        double place = widest_part(areas[axis], size[axis], middle / step);
        point[axis] = place < 0 ? middle : VXC_MIN((int)(place * step), box->size[axis] - 1);
    }
}
