#include "present/plane.h"

#include <math.h>
#include <stdlib.h>

#include "core/quantile.h"
#include "core/text.h"

enum { WINDOW_SAMPLES = 1 << 16 };

vxc_status vxc_plane_take(vxc_plane *plane, vxc_report *report) {
    size_t count = vxc_plane_count(plane);
    plane->values = malloc(count * sizeof(float));
    if (!plane->values)
        return vxc_no_memory(report);
    for (size_t i = 0; i < count; i++)
        plane->values[i] = NAN;
    return VXC_OK;
}

void vxc_planes_free(vxc_plane *planes, int count) {
    for (int i = 0; i < count; i++) {
        free(planes[i].values);
        planes[i].values = NULL;
    }
}

vxc_plane vxc_section_of(const vxc_grid *grid, const int corner[3], int normal, const int step[3]) {
    static const char *const axes[] = {"yz", "xz", "xy"};
    vxc_plane plane = {.axes = axes[normal]};
    for (int side = 0; side < 2; side++) {
        int axis = plane.axes[side] - 'x';
        plane.size[side] = VXC_DIVIDE_UP(grid->size[axis], step[axis]);
        plane.pitch[side] = grid->voxel[axis] * step[axis];
        plane.first[side] = corner[axis];
        plane.step[side] = step[axis];
    }
    vxc_format(plane.label, sizeof plane.label, "%c = %d", "xyz"[normal],
               corner[normal] + grid->size[normal] / 2);
    return plane;
}

void vxc_plane_reduce(vxc_plane *plane, int row, const float *strip, int width, int height) {
    int step = (int)plane->step[0], rows = VXC_MIN((int)plane->step[1], height);
    for (int i = 0; i < plane->size[0]; i++) {
        int first = i * step, columns = VXC_MIN(step, width - first);
        double sum = 0;
        for (int y = 0; y < rows; y++)
            for (int x = 0; x < columns; x++)
                sum += strip[(size_t)y * width + first + x];
        plane->values[(size_t)row * plane->size[0] + i] = (float)(sum / (rows * columns));
    }
}

vxc_status vxc_planes_window(double window[2], const vxc_plane *planes, int count,
                             vxc_report *report) {
    float *samples = malloc(WINDOW_SAMPLES * sizeof *samples);
    if (!samples)
        return vxc_no_memory(report);
    size_t taken = 0, share = WINDOW_SAMPLES / count;
    for (const vxc_plane *plane = planes; plane < planes + count; plane++) {
        size_t all = vxc_plane_count(plane);
        for (size_t i = 0; i < VXC_MIN(all, share); i++) {
            /* Steps of the golden ratio never fall in line with the rows. */
            size_t at = all > share ? (size_t)(fmod(i * 0.6180339887498949, 1) * all) : i;
            if (isfinite(plane->values[at]) && plane->values[at] != 0)
                samples[taken++] = plane->values[at];
        }
    }
    window[0] = window[1] = 0;
    if (taken) {
        qsort(samples, taken, sizeof *samples, vxc_compare_floats);
        window[0] = samples[taken / 50];
        /* A sample that fills little of the field lies wholly in the last half percent. */
        window[1] = fmax(samples[taken - 1 - taken / 200],
                         (window[0] + samples[taken - 1 - taken / 5000]) / 2);
    }
    if (window[1] <= window[0]) {
        double value = window[0];
        window[0] = fmin(value, 0);
        window[1] = value ? fmax(value, 0) : 1;
    }
    free(samples);
    return VXC_OK;
}
