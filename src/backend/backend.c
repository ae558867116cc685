#include "backend/backend.h"

vxc_preparation vxc_preparation_for(const vxc_levels *levels, vxc_type stored, int stored_columns,
                                    int bin, vxc_range rows) {
    size_t skipped = (size_t)rows.first * (size_t)bin * (size_t)stored_columns;
    return (vxc_preparation){.dark = levels->gain ? levels->dark + skipped : NULL,
                             .gain = levels->gain ? levels->gain + skipped : NULL,
                             .uniform_gain = levels->uniform_gain,
                             .least_count = levels->least_count,
                             .counts = levels->counts,
                             .pixel_bytes = (int)vxc_type_size(vxc_pixel_type(stored)),
                             .stored_columns = stored_columns,
                             .bin = bin,
                             .columns = stored_columns / bin,
                             .first_row = rows.first,
                             .rows = rows.count};
}

vxc_preparation vxc_preparation_of(const vxc_design *design, const vxc_levels *levels) {
    const vxc_job *job = &design->job;
    vxc_preparation preparation = vxc_preparation_for(
        levels, job->pixel_type, job->geometry.detector.columns, job->bin, design->measured_rows);
    preparation.gap_at = design->measured_gap.first;
    preparation.gap = design->measured_gap.count;
    preparation.short_scan = !design->orbit.full;
    preparation.offset = design->overlap.side != 0;
    preparation.excess = (float)((design->orbit.arc - VXC_PI) / 2);
    return preparation;
}

void vxc_engine_destroy(vxc_engine *engine) {
    if (!engine)
        return;
    vxc_schedule_free(&engine->schedule);
    engine->operations->destroy(engine);
}

vxc_batch vxc_batch_of(const vxc_engine *engine, int round, int index, int lane) {
    int size = engine->schedule.batch, first = index * size;
    int left = vxc_round_slots(&engine->schedule, round).count - first;
    return (vxc_batch){round, {first, VXC_CLAMP(left, 0, size)}, lane};
}

vxc_spread vxc_spread_of(const vxc_transposing *job) {
    const vxc_design *design = job->design;
    const vxc_grid *grid = &design->job.grid;
    const vxc_detector *stored = &design->job.geometry.detector;
    const double *center = design->filtered.detector.center;
    vxc_preparation preparation = vxc_preparation_of(design, &(vxc_levels){0});
    vxc_spread spread = {.map = {job->map.origin, job->map.row_step, job->map.column_step},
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
                         .excess = preparation.excess};
    for (int axis = 0; axis < 3; axis++)
        spread.origin[axis] = (float)(grid->center[axis] / grid->voxel[axis] + grid->first[axis]);
    return spread;
}

vxc_spread_view vxc_spread_view_of(const vxc_design *design, int view) {
    vxc_projection projection = vxc_design_projection(design, view);
    vxc_spread_view result = {.weights = vxc_design_weights(design, view)};
    for (int i = 0; i < 4; i++) {
        double scale = i < 3 ? design->job.grid.voxel[i] : 1;
        result.u[i] = (float)(projection.u[i] * scale);
        result.v[i] = (float)(projection.v[i] * scale);
        result.w[i] = (float)(projection.w[i] * scale);
    }
    return result;
}
