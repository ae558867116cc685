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
