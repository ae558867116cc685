#include "device/fdk.h"

#include <stdlib.h>

vxc_preparation vxc_preparation_for(const vxc_flat_field *flat_field, vxc_type stored,
                                    int stored_columns, int bin, vxc_range rows) {
    size_t skipped = (size_t)rows.first * (size_t)bin * (size_t)stored_columns;
    return (vxc_preparation){.dark = flat_field->gain ? flat_field->dark + skipped : NULL,
                             .gain = flat_field->gain ? flat_field->gain + skipped : NULL,
                             .uniform_gain = flat_field->uniform_gain,
                             .least_count = flat_field->least_count,
                             .counts = flat_field->counts,
                             .pixel_bytes = (int)vxc_type_size(vxc_pixel_type(stored)),
                             .stored_columns = stored_columns,
                             .bin = bin,
                             .columns = stored_columns / bin,
                             .first_row = rows.first,
                             .rows = rows.count};
}

vxc_preparation vxc_preparation_of(const vxc_design *design, const vxc_flat_field *flat_field) {
    const vxc_problem *job = &design->job;
    vxc_preparation preparation =
        vxc_preparation_for(flat_field, job->pixel_type, job->geometry.detector.columns, job->bin,
                            design->measured_rows);
    preparation.gap_at = design->measured_gap.first;
    preparation.gap = design->measured_gap.count;
    preparation.short_scan = !design->orbit.full;
    preparation.offset = design->overlap.side != 0;
    preparation.excess = (float)((design->orbit.arc - VXC_PI) / 2);
    return preparation;
}

vxc_status vxc_schedule_make(vxc_schedule *schedule, const vxc_design *design, vxc_pairing pairing,
                             int batch, int subset_slots, int lanes, vxc_report *report) {
    int views = design->views.count, slots = 0;
    int *order = malloc(2 * (size_t)views * sizeof *order);
    if (!order)
        return vxc_no_memory(report);
    for (int view = design->views.first, group = view; vxc_needs_view(design, view); view++) {
        if (!vxc_leads(design, pairing, view))
            continue;
        order[slots++] = view;
        if (pairing)
            order[slots++] = vxc_partner(design, pairing, view);
        /* Hilbert terms wait for the end of a group, which is quicker in one piece. */
        if (!vxc_needs_view(design, view + 1) || !vxc_share_alike(design, view, view + 1))
            for (; group <= view; group++)
                if (vxc_hilbert_term(design, group) >= 0)
                    order[slots++] = vxc_hilbert_term(design, group);
    }

    batch = VXC_MAX(VXC_MIN(batch, slots), 1);
    int total = VXC_MAX(VXC_DIVIDE_UP(slots, batch), 1);
    int subsets = VXC_DIVIDE_UP(total, VXC_MAX(subset_slots / batch, 1));
    int batches = VXC_MAX(VXC_DIVIDE_UP(total, subsets), VXC_MIN(lanes, total));
    batches += pairing && batch * batches % 2;
    *schedule = (vxc_schedule){.slots = slots,
                               .views = order,
                               .batch = batch,
                               .batches = batches,
                               .subsets = VXC_DIVIDE_UP(total, batches)};
    return VXC_OK;
}

vxc_batch vxc_batch_of(const vxc_fdk *fdk, const vxc_subset *subset, int index, int lane) {
    int size = fdk->schedule.batch, first = index * size;
    return (vxc_batch){subset, {first, VXC_CLAMP(subset->views.count - first, 0, size)}, lane};
}

vxc_spread vxc_spread_of(const vxc_fdk *fdk) {
    const vxc_design *design = fdk->design;
    const vxc_pixel_map *map = &fdk->op.call.views.map;
    const vxc_grid *grid = &design->job.grid;
    const vxc_detector *stored = &design->job.geometry.detector;
    const double *center = design->filtered.detector.center;
    vxc_preparation preparation = vxc_preparation_of(design, &(vxc_flat_field){0});
    vxc_spread spread = {.map = {map->origin, map->row_step, map->column_step},
                         .size = {grid->size[VXC_X], grid->size[VXC_Y]},
                         .principal = {(float)center[VXC_COLUMN], (float)center[VXC_ROW]},
                         .first_row = design->filtered_rows.first,
                         .rows = design->filtered_rows.count,
                         .length = design->length,
                         .before = design->rectifier.before,
                         .width = design->rectifier.width,
                         .columns = preparation.columns,
                         .bin = preparation.bin,
                         .stored = {stored->columns, stored->rows},
                         .short_scan = preparation.short_scan,
                         .offset = preparation.offset,
                         .excess = preparation.excess,
                         .redundancy = design->climb.redundancy};
    for (int axis = 0; axis < 3; axis++) {
        spread.origin[axis] = (float)(grid->center[axis] / grid->voxel[axis] + grid->first[axis]);
        spread.voxel[axis] = (float)grid->voxel[axis];
    }
    return spread;
}

vxc_spread_view vxc_spread_view_of(const vxc_design *design, int term) {
    vxc_projection projection = vxc_design_projection(design, vxc_term_view(design, term));
    vxc_spread_view result = {.weights = vxc_design_weights(design, term),
                              .curve = vxc_curve_of(&projection.bend),
                              .leg = vxc_design_leg(design, term),
                              .present = 1};
    for (int i = 0; i < 4; i++) {
        double scale = i < 3 ? design->job.grid.voxel[i] : 1;
        result.u[i] = (float)(projection.u[i] * scale);
        result.v[i] = (float)(projection.v[i] * scale);
        result.w[i] = (float)(projection.w[i] * scale);
    }
    return result;
}
