#include "correct/estimate.h"

#include <stdlib.h>

#include "os/system.h"

vxc_status vxc_open_as_given(vxc_source **source, const vxc_source *images,
                             const vxc_estimating *with) {
    vxc_correcting from = with->from;
    const vxc_corrections early =
        vxc_corrections_before(from.corrections, vxc_sinogram_stage(from.corrections));
    from.views = images;
    from.corrections = &early;
    return vxc_corrected_open(source, &from, (vxc_range){0, early.rows}, NULL, with->report);
}

vxc_status vxc_corrections_estimate(vxc_corrections *corrections, vxc_estimating with) {
    for (int i = 0; i < corrections->count; i++) {
        vxc_stage *stage = &corrections->stages[i];
        bool lacks_table = stage->needs.table_floats && !stage->table;
        if (lacks_table && !(stage->table = calloc(stage->needs.table_floats, sizeof(float))))
            return vxc_no_memory(with.report);
        if (!lacks_table && !stage->is_auto)
            continue;
        const vxc_corrections before = vxc_corrections_before(corrections, i);
        with.from.corrections = &before;
        vxc_source *views = NULL;
        VXC_TRY(vxc_open_as_given(&views, with.from.views, &with));
        with.views = views;
        vxc_status status = stage->kind->estimate(stage, &with);
        vxc_source_destroy(views);
        VXC_TRY(status);
        stage->is_auto = false;
    }
    return VXC_OK;
}

vxc_status vxc_feed_open(vxc_feed *feed, vxc_correcting from, const vxc_trial *other,
                         const vxc_range *rows, const vxc_run *run, vxc_report *report) {
    *feed = (vxc_feed){.views = from.views, .corrections = *from.corrections, .other = other};
    vxc_corrections *corrections = &feed->corrections;
    if (!vxc_corrects(corrections))
        return VXC_OK;
    double start = vxc_now();
    for (int i = 0; other && i < corrections->count; i++)
        if (corrections->stages[i].kind->passes)
            corrections->stages[i].table = NULL;
    from.corrections = corrections;
    VXC_TRY(vxc_corrections_estimate(
        corrections, (vxc_estimating){.from = from, .trial = other, .run = run, .report = report}));
    if (!rows)
        return VXC_OK;
    VXC_TRY(vxc_corrected_open(&feed->corrected, &from, *rows, run, report));
    if (vxc_widens(&corrections->widening))
        VXC_TRY(vxc_widened_open(&feed->widened, feed->corrected, &corrections->widening, report));
    feed->views = feed->widened ? feed->widened : feed->corrected;
    vxc_report_time(report, "correct", vxc_now() - start);
    return VXC_OK;
}

void vxc_feed_close(vxc_feed *feed) {
    vxc_source_destroy(feed->widened);
    vxc_source_destroy(feed->corrected);
    for (int i = 0; feed->other && i < feed->corrections.count; i++)
        if (feed->corrections.stages[i].kind->passes)
            free(feed->corrections.stages[i].table);
}
