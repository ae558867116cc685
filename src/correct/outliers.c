/* Replaces the pixels that stand out from their neighbours. */
#include "correct/stage.h"

#include "device/outliers.inc"

enum { OUTLIERS, THRESHOLD }; /* the options */

VXC_VECTORISED static void mend_row(float *restrict to, const float *above, const float *line,
                                    const float *below, int count, tolerance allowed) {
    for (int x = 1; x < count - 1; x++)
        to[x] = mended(above, line, below, x - 1, x, x + 1, allowed);
    for (int x = 0; x < count; x += VXC_MAX(count - 1, 1))
        to[x] =
            mended(above, line, below, mirrored(x - 1, count), x, mirrored(x + 1, count), allowed);
}

static void apply(const vxc_stage_rows *band, const float *restrict from, float *restrict to) {
    int rows = band->stage->rows, columns = band->stage->columns;
    const tolerance allowed = tolerance_of(band->stage->parameters[THRESHOLD]);
    for (int i = 0; i < band->want.count; i++, to += columns) {
        const float *lines[3];
        for (int k = 0; k < 3; k++)
            lines[k] = from + (ptrdiff_t)columns *
                                  (mirrored(band->want.first + i + k - 1, rows) - band->have.first);
        if (rows > 1)
            mend_row(to, lines[0], lines[1], lines[2], columns, allowed);
        else
            for (int x = 0; x < columns; x++)
                to[x] = mended_in_line(from, x, columns, allowed);
    }
}

static vxc_status configure(vxc_stage *stage, vxc_option_value *options, const vxc_stage_scan *scan,
                            vxc_report *report) {
    const vxc_option_value *threshold = &options[THRESHOLD];
    if (threshold->stated && !stage->on)
        vxc_warn(report, "outlier-threshold-unused",
                 "outlier-threshold%s does nothing without `outliers`", threshold->where);
    stage->parameters[THRESHOLD] = threshold->numbers[0];
    stage->needs.halo = 1;
    return VXC_OK;
}

const vxc_stage_kind vxc_outliers_stage = {
    .options =
        {[OUTLIERS] = {VXC_STAGE_OPTION(
                           "outliers", "yes|no", "no",
                           "Replace hot pixels, dead pixels and zingers by their neighbours"),
                       VXC_BOOLEAN},
         [THRESHOLD] =
             {VXC_STAGE_OPTION(
                  "outlier-threshold", "SIGMAS", "2.5",
                  "How far a pixel must stand out from its neighbours for outliers to replace it"),
              VXC_NUMBERS(1, 0, 1000), .flags = VXC_ABOVE_LOW, .initial = "2.5"}},
    .configure = configure,
    .apply = apply,
    .kernel = "replace_outliers",
};
