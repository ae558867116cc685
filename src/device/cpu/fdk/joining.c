/* Bringing the views of a sector onto one upright detector. */
#include "device/cpu/fdk/state.h"

/* A view that is moved sideways gets columns half a pixel apart, as in rectifying. */
static int fineness_of(const vxc_design *design) {
    return design->upright ? 1 : 2 / vxc_columns_a_pixel(design);
}

/* Widens `heights` to those at which a sector sees the block's cylinder. */
static void include_block(double heights[2], const vxc_design *design, const vxc_sector *sector) {
    const vxc_grid *grid = &design->job.grid;
    const double *v = sector->mean.v, *w = sector->mean.w, squared = pow(design->radius, 2);
    for (int end = 0; end < 2; end++) {
        /* The line of one height, (v - h w).p = 0, touches the circle where a h^2 - 2 b h + c = 0.
         */
        double up = v[2] * vxc_grid_position(grid, VXC_Z, end * (grid->size[VXC_Z] - 1)) + v[3];
        double a = w[3] * w[3] - squared * (w[0] * w[0] + w[1] * w[1]);
        double b = up * w[3] - squared * (v[0] * w[0] + v[1] * w[1]);
        double c = up * up - squared * (v[0] * v[0] + v[1] * v[1]);
        double spread = a > 0 ? sqrt(fmax(b * b - a * c, 0)) / a : INFINITY;
        heights[0] = fmin(heights[0], (a > 0 ? b / a : 0) - spread);
        heights[1] = fmax(heights[1], (a > 0 ? b / a : 0) + spread);
    }
}

/* Stretching moves the filtered rows by at most its reach, and the block may need fewer. */
static vxc_range stretched_rows(const vxc_design *design) {
    double heights[] = {INFINITY, -INFINITY};
    const vxc_sector *last = NULL;
    for (int view = design->views.first; vxc_needs_view(design, view); view++) {
        const vxc_sector *sector = vxc_sector_of(design, view);
        if (sector && sector != last)
            include_block(heights, design, last = sector);
    }
    const vxc_range rows = design->filtered_rows;
    double center = design->filtered.detector.center[VXC_ROW];
    int least = rows.first - design->sectors.reach;
    int most = rows.first + rows.count - 1 + design->sectors.reach;
    int top = (int)VXC_CLAMP(floor(center - heights[1]) - 1, least, most);
    int bottom = (int)VXC_CLAMP(floor(center - heights[0]) + 2, top, most);
    return (vxc_range){top, VXC_ROUND_UP(bottom + 1 - top, VXC_BAND)};
}

vxc_packed vxc_joined_layout(const vxc_design *design, const vxc_packed *packed) {
    if (!design->sectors.count)
        return (vxc_packed){0};
    int fineness = fineness_of(design), margin = design->sectors.margin;
    vxc_packed joined = *packed;
    if (design->sectors.reach) {
        const vxc_range rows = stretched_rows(design);
        joined.rows = rows.count;
        joined.bottom = rows.first + rows.count - 1;
    }
    joined.columns = fineness * (packed->columns + 2 * margin);
    joined.center[VXC_COLUMN] = fineness * (packed->center[VXC_COLUMN] + margin);
    joined.stride = vxc_stride_for(joined.rows);
    joined.size = VXC_MARGIN + joined.stride * (joined.columns + 3);
    joined.filled *= fineness;
    joined.upright = true;
    return joined;
}

/* Also gives the view the joined detector's matrix. */
static vxc_joining begin(const vxc_cpu_fdk *self, vxc_view *view, int lane) {
    const vxc_design *design = self->fdk.design;
    size_t offset = design->upright ? self->lane.view : self->lane.upright;
    vxc_joining joining = {
        .packed = &self->layout,
        .joined = &self->joined,
        .cells = view->cells,
        .upright = vxc_lane_scratch(self, lane, offset) + VXC_MARGIN + self->layout.stride,
        .slanted = !design->upright,
        .stretched = design->sectors.reach > 0,
        .slant = design->upright ? (vxc_slant){0} : vxc_slant_of(&view->projection),
        .fineness = fineness_of(design)};
    view->projection = vxc_stood_upright(view->projection, joining.slant);
    for (int i = 0; i < 4; i++)
        view->projection.u[i] *= joining.fineness;
    joining.blur = (float)vxc_mesh_blur(&view->sector->mesh, &view->projection);
    return joining;
}

void vxc_keep_joined(vxc_cpu_fdk *self, const vxc_batch *batch, vxc_range rows) {
    const vxc_design *design = self->fdk.design;
    vxc_view *view = vxc_view_of(self, batch);
    vxc_joining *joining = &self->joinings[batch->lane];
    if (rows.first == design->filtered_rows.first)
        *joining = begin(self, view, batch->lane);
    self->routines->straighten(joining, self->layout.bottom - (rows.first + VXC_BAND - 1));
    if (vxc_is_last_band(design, rows))
        self->routines->join_sector(
            view, joining, vxc_kept_cells(self, batch, &self->joined),
            vxc_lane_scratch(self, batch->lane, self->lane.columns + VXC_MARGIN));
}
