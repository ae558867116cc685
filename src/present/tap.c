#include "present/tap.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/text.h"
#include "os/thread.h"

/* The range of the values is not known beforehand, so a voxel is counted under the leading bits of
 * its float. A large volume is sampled. */
enum { KEY_BITS = 17, KEYS = 1 << KEY_BITS, SAMPLES = 1 << 22 };

struct vxc_tap {
    vxc_sink sink, *target;
    vxc_mutex lock;
    int size[3], corner_z;
    size_t stride; /* between a slice's samples */
    vxc_plane sections[3];
    int shown; /* the slice in the first section, or -1 */
    int seen_count;
    bool seen[VXC_MAX_SIDE];
    uint32_t counts[KEYS];
    float line[]; /* room for a column of a slice */
};

/* Keys grow with their values. */
static uint32_t key_of(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return (bits >> 31 ? ~bits : bits | 1U << 31) >> (32 - KEY_BITS);
}

static double least_of(uint32_t key) {
    uint32_t bits = key << (32 - KEY_BITS);
    bits = bits >> 31 ? bits & ~(1U << 31) : ~bits;
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

vxc_status vxc_tap_create(vxc_tap **result, const vxc_grid *grid, const int corner[3], int longest,
                          vxc_report *report) {
    vxc_tap *tap = *result = calloc(1, sizeof *tap + grid->size[VXC_Y] * sizeof(float));
    if (!tap)
        return vxc_no_memory(report);
    vxc_mutex_init(&tap->lock);
    int step[3];
    for (int axis = 0; axis < 3; axis++) {
        tap->size[axis] = grid->size[axis];
        step[axis] = VXC_DIVIDE_UP(grid->size[axis], longest);
    }
    tap->corner_z = corner[VXC_Z];
    tap->shown = -1;
    tap->stride = vxc_volume_bytes(grid) / sizeof(float) / SAMPLES | 1;
    vxc_status status = VXC_OK;
    for (int i = 0; status == VXC_OK && i < 3; i++) {
        tap->sections[i] = vxc_section_of(grid, corner, VXC_Z - i, step);
        status = vxc_plane_take(&tap->sections[i], report);
    }
    if (status != VXC_OK) {
        vxc_tap_destroy(tap);
        *result = NULL;
    }
    return status;
}

void vxc_tap_destroy(vxc_tap *tap) {
    if (!tap)
        return;
    vxc_planes_free(tap->sections, 3);
    vxc_mutex_destroy(&tap->lock);
    free(tap);
}

/* One slice stands for its row of the upright sections, so that the order changes nothing. */
static void keep_lines(vxc_tap *tap, int slice, const float *voxels) {
    int width = tap->size[VXC_X], height = tap->size[VXC_Y];
    int step = (int)tap->sections[1].step[1], row = slice / step;
    if (slice != VXC_MIN(row * step + step / 2, tap->size[VXC_Z] - 1))
        return;
    vxc_plane_reduce(&tap->sections[1], row, voxels + (size_t)(height / 2) * width, width, 1);
    for (int y = 0; y < height; y++)
        tap->line[y] = voxels[(size_t)y * width + width / 2];
    vxc_plane_reduce(&tap->sections[2], row, tap->line, height, 1);
}

void vxc_tap_see(vxc_tap *tap, int slice, const float *voxels) {
    vxc_lock(&tap->lock);
    /* Until the middle slice comes, a stand-in is replaced only by one that is an eighth nearer, so
     * that few slices are read whole. */
    int middle = tap->size[VXC_Z] / 2;
    if (slice == tap->shown || tap->shown < 0 ||
        8 * abs(slice - middle) < 7 * abs(tap->shown - middle)) {
        vxc_plane *plane = &tap->sections[0];
        int width = tap->size[VXC_X], step = (int)plane->step[1];
        for (int row = 0; row < plane->size[1]; row++)
            vxc_plane_reduce(plane, row, voxels + (size_t)row * step * width, width,
                             tap->size[VXC_Y] - row * step);
        vxc_format(plane->label, sizeof plane->label, "z = %d", tap->corner_z + slice);
        tap->shown = slice;
    }
    keep_lines(tap, slice, voxels);
    if (!tap->seen[slice]) {
        size_t count = (size_t)tap->size[VXC_X] * tap->size[VXC_Y];
        for (size_t i = (size_t)slice * 7919 % tap->stride; i < count; i += tap->stride)
            if (voxels[i] != 0 && fabsf(voxels[i]) < 1e38F)
                tap->counts[key_of(voxels[i])]++;
        tap->seen[slice] = true;
        tap->seen_count++;
    }
    vxc_unlock(&tap->lock);
}

static vxc_status pass_on(vxc_sink *sink, int slice, const void *voxels, vxc_report *report) {
    vxc_tap *tap = (vxc_tap *)sink;
    vxc_tap_see(tap, slice, voxels); /* first, since an encoder may work in place */
    if (tap->target->write)
        return tap->target->write(tap->target, slice, voxels, report);
    float *place = sink->memory + (size_t)slice * sink->slice_voxels;
    if (place != voxels)
        memcpy(place, voxels, sink->slice_voxels * sizeof(float));
    return VXC_OK;
}

vxc_sink *vxc_tap_before(vxc_tap *tap, vxc_sink *target) {
    if (!tap)
        return target;
    tap->target = target;
    tap->sink = (vxc_sink){target->slice_voxels, target->memory, pass_on};
    return &tap->sink;
}

int vxc_tap_seen(vxc_tap *tap) {
    vxc_lock(&tap->lock);
    int count = tap->seen_count;
    vxc_unlock(&tap->lock);
    return count;
}

vxc_status vxc_tap_sections(vxc_tap *tap, vxc_plane sections[3], vxc_report *report) {
    bool whole = true;
    vxc_lock(&tap->lock);
    for (int i = 0; i < 3; i++) {
        size_t bytes = vxc_plane_count(&tap->sections[i]) * sizeof(float);
        sections[i] = tap->sections[i];
        sections[i].values = malloc(bytes);
        if (sections[i].values)
            memcpy(sections[i].values, tap->sections[i].values, bytes);
        else
            whole = false;
    }
    vxc_unlock(&tap->lock);
    return whole ? VXC_OK : vxc_no_memory(report);
}

void vxc_tap_histogram(vxc_tap *tap, double *shares, int count, double range[2]) {
    memset(shares, 0, count * sizeof *shares);
    vxc_lock(&tap->lock);
    const uint32_t *counts = tap->counts;
    uint64_t total = 0;
    for (int key = 0; key < KEYS; key++)
        total += counts[key];
    uint32_t low = 0, high = KEYS - 1;
    for (uint64_t below = counts[low]; total && below <= total / 50000;)
        below += counts[++low];
    for (uint64_t above = counts[high]; total && above <= total / 50000;)
        above += counts[--high];
    range[0] = total ? least_of(low) : 0;
    range[1] = total ? least_of(high + 1) : 1;
    double scale = count / (range[1] - range[0]);
    for (uint32_t key = low; total && key <= high; key++) {
        double from = (least_of(key) - range[0]) * scale;
        double to = fmax((least_of(key + 1) - range[0]) * scale, from + 1e-9);
        double share = (double)counts[key] / (double)total; /* among the bins that it overlaps */
        for (int bin = (int)from; counts[key] && bin < count && bin < to; bin++)
            shares[bin] += share * (fmin(to, bin + 1) - fmax(from, bin)) / (to - from);
    }
    vxc_unlock(&tap->lock);
}
