#include "backend/backend.h"

vxc_preparation vxc_preparation_of(const vxc_design *design, const vxc_levels *levels) {
    const vxc_detector *detector = &design->measured.detector;
    return (vxc_preparation){.dark = levels->dark,
                             .gain = levels->gain,
                             .uniform_gain = levels->uniform_gain,
                             .least_count = levels->least_count,
                             .counts = levels->counts,
                             .pixel_bytes = (int)vxc_type_size(design->job.pixel_type),
                             .stored_columns = design->job.geometry.detector.columns,
                             .bin = design->job.bin,
                             .columns = detector->columns,
                             .first_row = design->measured_rows.first,
                             .rows = design->measured_rows.count,
                             .short_scan = !design->orbit.full,
                             .excess = (float)((design->orbit.arc - VXC_PI) / 2)};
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
