#include "correct/metal/prior.h"

#include "core/vectorised.h"

enum { MOST_VOXELS = 8 << 20, MOST_PIXELS = 20 << 20 };
enum { FEWEST_VIEWS = 360, FEWEST_COLUMNS = 8 };
enum { HEAD = 16 }; /* floats before the volumes */

/* On a circle, the slices that only some views see are made from repeated rows. Else a part that
 * leaves the view would fade in the prior, and not in the rays. */
static void fit_grid(vxc_metal_frame *frame, const vxc_trajectory *fine, int factor) {
    const vxc_circle *circle = &fine->circle;
    const vxc_detector *detector = &fine->detector;
    double radius = vxc_fov_radius(fine), nearness = fmin(radius / circle->sod, 0.5);
    double pixel = vxc_at_axis(circle, detector->pitch[VXC_COLUMN]);
    double rise = vxc_at_axis(circle, detector->pitch[VXC_ROW]);
    double top = rise * (detector->center[VXC_ROW] - (frame->factor[VXC_ROW] - 1) / 2.0);
    double bottom = top - rise * (detector->rows - frame->factor[VXC_ROW]);
    double slant = radius * (fabs(tan(circle->lean)) + fabs(tan(detector->tilt)));
    double spread = slant + nearness * fmax(fabs(top), fabs(bottom));
    double step = factor * rise, more = ceil(spread / step) + 1;
    double climb = fine->course.heights[1] - fine->course.heights[0];
    int side = (int)fmin(ceil(2 * radius / (factor * pixel) - 0.01), VXC_MAX_SIDE);
    int slices = (int)fmin(ceil((climb + top - bottom) / step - 0.01) + 1 + 2 * more, MOST_VOXELS);
    side = VXC_MAX(side, 1);
    frame->grid = (vxc_grid){.size = {side, side, slices},
                             .voxel = {factor * pixel, factor * pixel, step},
                             .center = {0, 0, fine->course.heights[1] + top},
                             .first = {-(side - 1) / 2.0, -(side - 1) / 2.0, more - (slices - 1)}};
    double beyond = ((more * step + spread) / (1 - nearness) + climb) / rise;
    frame->margin = vxc_climbs(fine) ? 0 : (int)fmin(beyond / frame->factor[VXC_ROW] + 2, 1024);
}

static vxc_metal_frame frame_with(const vxc_trajectory *geometry, int factor) {
    vxc_metal_frame frame = {.geometry = *geometry};
    vxc_detector *detector = &frame.geometry.detector;
    frame.factor[VXC_COLUMN] = VXC_CLAMP(detector->columns / FEWEST_COLUMNS, 1, factor);
    frame.factor[VXC_ROW] = VXC_CLAMP(vxc_coarsest_bin(geometry), 1, factor);
    detector->columns /= frame.factor[VXC_COLUMN];
    detector->rows /= frame.factor[VXC_ROW];
    for (int axis = 0; axis < 2; axis++) {
        int each = frame.factor[axis];
        detector->pitch[axis] *= each;
        detector->center[axis] = (detector->center[axis] - (each - 1) / 2.0) / each;
    }
    int enough = VXC_MAX(3 * detector->columns / 2, FEWEST_VIEWS);
    frame.stride = VXC_MAX(vxc_views_a_turn(geometry) / enough, 1);
    fit_grid(&frame, geometry, factor);
    return frame;
}

vxc_metal_frame vxc_metal_frame_of(const vxc_trajectory *geometry) {
    for (int factor = 1;; factor++) {
        const vxc_metal_frame frame = frame_with(geometry, factor);
        const vxc_detector *detector = &frame.geometry.detector;
        double pixels = (double)detector->columns * detector->rows * geometry->views / frame.stride;
        bool coarsest = frame.factor[VXC_COLUMN] < factor || factor >= VXC_MAX_SIDE;
        if (vxc_volume_bytes(&frame.grid) / sizeof(float) <= MOST_VOXELS &&
            frame.grid.size[VXC_Z] < VXC_MAX_SIDE && (pixels <= MOST_PIXELS || coarsest))
            return frame;
    }
}

size_t vxc_metal_table_floats(const vxc_metal_frame *frame) {
    return HEAD + 2 * vxc_ray_volume_floats(&frame->grid);
}

static void find_box(vxc_metal_prior *prior) {
    const int *size = prior->metal.size;
    int first[] = {size[0], size[1], size[2]}, end[3] = {0};
    for (int y = 0; y < size[VXC_Y]; y++)
        for (int x = 0; x < size[VXC_X]; x++)
            for (int z = 0; z < size[VXC_Z]; z++) {
                const int at[] = {x, y, z};
                for (int axis = 0; axis < 3 && *vxc_voxel_of(&prior->metal, x, y, z) != 0; axis++) {
                    first[axis] = VXC_MIN(first[axis], at[axis]);
                    end[axis] = VXC_MAX(end[axis], at[axis] + 1);
                }
            }
    prior->box = prior->metal;
    for (int axis = 0; axis < 3; axis++) {
        prior->corner[axis] = VXC_MIN(first[axis], end[axis]);
        prior->box.size[axis] = end[axis] - prior->corner[axis];
    }
    prior->box.voxels = vxc_voxel_of(&prior->metal, prior->corner[VXC_X], prior->corner[VXC_Y],
                                     prior->corner[VXC_Z]);
}

vxc_metal_prior vxc_metal_prior_in(float *table, const vxc_trajectory *geometry) {
    vxc_metal_prior prior = {vxc_metal_frame_of(geometry), (vxc_metal_response *)table};
    const vxc_grid *grid = &prior.frame.grid;
    prior.body = vxc_ray_volume_in(table + HEAD, grid);
    prior.metal = vxc_ray_volume_in(table + HEAD + vxc_ray_volume_floats(grid), grid);
    find_box(&prior);
    return prior;
}

VXC_VECTORISED static void bin_row(float *means, const float *pixels, int columns,
                                   const vxc_metal_frame *frame) {
    int across = frame->factor[VXC_COLUMN], down = frame->factor[VXC_ROW];
    for (ptrdiff_t x = 0; x < frame->geometry.detector.columns; x++) {
        float sum = 0;
        for (ptrdiff_t y = 0; y < down; y++)
            for (int i = 0; i < across; i++)
                sum += pixels[y * columns + x * across + i];
        means[x] = sum / (float)(across * down);
    }
}

void vxc_metal_bin_row(float *means, const float *pixels, int columns,
                       const vxc_metal_frame *frame) {
    bin_row(means, pixels, columns, frame);
}

VXC_VECTORISED static void smooth(const vxc_coarse_rows *to, const vxc_coarse_rows *from,
                                  float side) {
    int last = from->columns - 1;
    for (int row = to->rows.first; row < to->rows.first + to->rows.count; row++) {
        const float *above = vxc_coarse_row(from, row - 1), *below = vxc_coarse_row(from, row + 1);
        const float *own = vxc_coarse_row(from, row);
        float *line = vxc_coarse_row(to, row);
        for (int x = 0; x <= last; x++)
            line[x] = (1 - 2 * side) * own[x] + side * (above[x] + below[x]);
        float before = line[0];
        for (int x = 0; x <= last; x++) {
            float here = line[x];
            line[x] = (1 - 2 * side) * here + side * (before + line[VXC_MIN(x + 1, last)]);
            before = here;
        }
    }
}

void vxc_coarse_smooth(const vxc_coarse_rows *to, const vxc_coarse_rows *from, float side) {
    smooth(to, from, side);
}
