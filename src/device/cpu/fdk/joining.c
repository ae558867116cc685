/* Bringing the views of a sector onto one upright detector. */
#include "device/cpu/fdk/state.h"

vxc_packed vxc_joined_layout(const vxc_design *design, const vxc_packed *packed) {
    if (!design->sectors.count)
        return (vxc_packed){0};
    int fineness = vxc_fineness(design), margin = design->sectors.margin;
    vxc_packed joined = *packed;
    if (design->sectors.reach) {
        const vxc_range rows = vxc_stretched_rows(design, &design->sectors);
        joined.rows = VXC_ROUND_UP(rows.count, VXC_BAND);
        joined.bottom = rows.first + joined.rows - 1;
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
        .fineness = vxc_fineness(design)};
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
