#include "device/cpu/fan.h"

#include "core/vectorised.h"

static vxc_line_3d line_of(const vxc_column_rays *of, int i) {
    return vxc_pixel_line(of->rays, vxc_row_from_bottom(of->rays, of->rows, i), of->column);
}

vxc_fan vxc_upright_fan(const vxc_column_rays *of) {
    const vxc_rays *rays = of->rays;
    vxc_line_3d track = vxc_pixel_line(rays, 0, of->column);
    track.at[VXC_Z] = track.along[VXC_Z] = 0;
    if (vxc_leading_axis(track.along) != of->lead)
        return (vxc_fan){0};
    vxc_fan fan = {vxc_ray_of(of->volume, track), .end = of->rows};
    const vxc_line_3d middle = vxc_ray_line(rays, (float)of->column - rays->center[0], 0);
    float at = middle.at[of->lead], per_slice = 1 / middle.along[of->lead];
    float rise =
        (rays->center[1] - (float)vxc_row_from_bottom(rays, of->rows, 0)) * rays->up[VXC_Z];
    fan.lowest[1] = (middle.along[VXC_Z] + rays->spread * rise) * per_slice;
    fan.lowest[0] = middle.at[VXC_Z] + rise - at * fan.lowest[1] + VXC_RAY_MARGIN;
    fan.apart[1] = rays->spread * fabsf(rays->up[VXC_Z]) * per_slice;
    fan.apart[0] = fabsf(rays->up[VXC_Z]) - at * fan.apart[1];
    return fan;
}

static bool is_own(const vxc_column_rays *of, int i) {
    return vxc_leading_axis(line_of(of, i).along) == of->lead;
}

static void find_rows(vxc_fan *fan, const vxc_column_rays *of) {
    const vxc_line_3d ends[] = {line_of(of, 0), line_of(of, of->rows - 1)};
    if (vxc_outruns(ends, 1 - of->lead, of->lead))
        return;
    fan->end = of->rows;
    if (vxc_outruns(ends, of->lead, 1 - of->lead) && vxc_outruns(ends, of->lead, VXC_Z))
        return;
    int count = fan->end = 0;
    for (int i = 0; i < of->rows; i++)
        if (is_own(of, i)) {
            fan->first = count++ ? fan->first : i;
            fan->end = i + 1;
        }
    fan->gapped = count < fan->end - fan->first;
}

/* Where the ray whose t is 0 is along an axis, and what a unit of t adds to that. */
static void lay_axis(float place[2], float per_unit[2], const vxc_column_rays *of,
                     const vxc_line_3d *line, const float upward[3], int axis) {
    float at = line->at[of->lead], along = line->along[of->lead];
    place[1] = line->along[axis] / along;
    place[0] = fmaf(-at, place[1], line->at[axis]);
    float shift = upward[axis] - place[1] * upward[of->lead];
    per_unit[1] = of->rays->spread * shift / along;
    per_unit[0] = shift - at * per_unit[1];
}

vxc_fan vxc_skewed_fan(const vxc_column_rays *of) {
    vxc_fan fan = {0};
    find_rows(&fan, of);
    if (!fan.end)
        return fan;
    int lead = of->lead, middle = (fan.first + fan.end) / 2;
    middle = is_own(of, middle) ? middle : fan.first;
    const vxc_line_3d line = line_of(of, middle);
    float upward[3], track[2];
    for (int axis = 0; axis < 3; axis++)
        upward[axis] = of->rays->up[VXC_Z] > 0 ? of->rays->up[axis] : -of->rays->up[axis];
    lay_axis(track, fan.aside, of, &line, upward, lead == VXC_X ? VXC_Y : VXC_X);
    lay_axis(fan.lowest, fan.apart, of, &line, upward, VXC_Z);
    fan.lowest[0] += VXC_RAY_MARGIN;
    fan.floor = (vxc_ray){.lead = lead,
                          .end = of->volume->size[lead],
                          .start = {track[0]},
                          .step = {track[1]},
                          .stride = of->volume->strides[lead],
                          .strides = {of->volume->strides[1 - lead], 1}};
    fan.middle = (float)middle;
    fan.bend = of->rays->spread * upward[lead] / line.along[lead];
    float depths[2];
    for (int end = 0; end < 2; end++) {
        float j = (float)(end ? fan.end : fan.first) - 0.5F - fan.middle;
        depths[end] = 1 + fan.bend * j;
        fan.ends[end] = j / depths[end];
    }
    float least = fminf(depths[0], depths[1]), most = fmaxf(depths[0], depths[1]);
    fan.spacing[0] = least > 0.25F ? 1 / (most * most) : 0;
    fan.spacing[1] = 1 / (least * least);
    return fan;
}

VXC_VECTORISED static void fill_places(float *places, const vxc_fan *fan, int count) {
    const float middle = fan->middle, bend = fan->bend;
    for (int i = 0, first = fan->first, last = fan->end - 1; i < count; i++) {
        float j = (float)VXC_CLAMP(i, first, last) - middle;
        places[i] = j / (1 + bend * j);
    }
}

void vxc_fan_places(float *places, const vxc_fan *fan, int count) {
    fill_places(places, fan, count);
}

static void weigh_upright(float *values, const vxc_fan *fan, float height) {
    float flat = fan->floor.pace / height, lowest = fan->lowest[1], apart = fan->apart[1];
    for (int i = 0, rows = fan->end; i < rows; i++) {
        float step = lowest + (float)i * apart;
        values[i] *= height * sqrtf(flat * flat + step * step);
    }
}

VXC_VECTORISED static void weigh_skewed(float *values, const vxc_fan *fan, const float *places,
                                        const float voxel[3]) {
    const float along = voxel[fan->floor.lead], across = voxel[1 - fan->floor.lead];
    const float sideways[] = {across * fan->floor.step[0], across * fan->aside[1]};
    const float rise[] = {voxel[VXC_Z] * fan->lowest[1], voxel[VXC_Z] * fan->apart[1]};
    for (int i = fan->first, end = fan->end; i < end; i++) {
        float a = sideways[0] + places[i] * sideways[1], b = rise[0] + places[i] * rise[1];
        values[i] *= sqrtf(along * along + a * a + b * b);
    }
}

void vxc_fan_weigh(float *values, const vxc_fan *fan, const float *places,
                   const vxc_column_rays *of) {
    if (places)
        weigh_skewed(values, fan, places, of->volume->voxel);
    else
        weigh_upright(values, fan, of->volume->voxel[VXC_Z]);
    memset(values, 0, (size_t)fan->first * sizeof *values);
    memset(values + fan->end, 0, (size_t)(of->rows - fan->end) * sizeof *values);
    for (int i = fan->first; fan->gapped && i < fan->end; i++)
        values[i] = is_own(of, i) ? values[i] : 0;
}
