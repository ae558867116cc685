/* Gives each view a blend of the flats from before and after the scan. The table holds those two
 * images, as transmissions under the scan's flat field. */
#include <stdlib.h>

#include "correct/estimate.h"

enum { DRIFT, FLAT_AFTER }; /* the options */
enum { LAST_VIEW };         /* the parameter */

/* Whether only some of these flats are known to follow the last view. */
static bool is_split(const vxc_source *flats) {
    return flats && flats->late.count && flats->late.count < flats->views;
}

static vxc_status configure(vxc_stage *stage, vxc_option_value *options, const vxc_stage_scan *scan,
                            vxc_report *report) {
    if (scan->late_flats && !scan->flats)
        return vxc_refuse(report, "flat-after%s needs the flats from before the views as `flat`",
                          options[FLAT_AFTER].where);
    bool asked = stage->on;
    stage->on =
        scan->late_flats || (options[DRIFT].stated && strcmp(options[DRIFT].word, "none") != 0 &&
                             is_split(scan->flats));
    if (asked && !stage->on)
        return vxc_refuse(report,
                          "`drift flats`%s needs flats from before and after the views; give them "
                          "as `flat` and `flat-after`, or use `drift air`",
                          options[DRIFT].where);
    stage->parameters[LAST_VIEW] = VXC_MAX(scan->stored_views - 1, 1);
    stage->needs.table_floats = 2 * vxc_view_pixels(stage);
    return VXC_OK;
}

/* The mean of these images' transmissions. */
static vxc_status average(float *mean, const vxc_source *views, vxc_range images,
                          const vxc_run *run, vxc_report *report) {
    size_t count = (size_t)views->rows * (size_t)views->columns;
    float *image = malloc(count * sizeof *image);
    vxc_status status = image ? VXC_OK : vxc_no_memory(report);
    memset(mean, 0, count * sizeof *mean);
    for (int done = 0; status == VXC_OK && done < images.count; done++) {
        status = vxc_source_read_floats(views, images.first + done, image, report);
        for (size_t i = 0; status == VXC_OK && i < count; i++)
            mean[i] += expf(-image[i]) / (float)images.count;
        if (status == VXC_OK)
            status = vxc_tick(run, "flats", done + 1, images.count, report);
    }
    free(image);
    return status;
}

static vxc_status estimate(vxc_stage *stage, const vxc_estimating *with) {
    const vxc_source *early = with->flats, *late = with->late_flats ? with->late_flats : early;
    vxc_range images[] = {{0, early->views}, {0, late->views}};
    /* A folder's flats may include those that `flat-after` names. */
    if (is_split(early))
        images[0] = (vxc_range){early->late.first ? 0 : early->late.count,
                                early->views - early->late.count};
    if (!with->late_flats)
        images[1] = early->late;
    vxc_report_number(with->report, "flats-after", images[1].count, "counted");
    vxc_status status = VXC_OK;
    for (size_t side = 0; status == VXC_OK && side < 2; side++) {
        vxc_source *flats = NULL;
        VXC_TRY(vxc_open_as_given(&flats, side ? late : early, with));
        status = average(stage->table + side * vxc_view_pixels(stage), flats, images[side],
                         with->run, with->report);
        vxc_source_destroy(flats);
    }
    return status;
}

VXC_VECTORISED static void apply(const vxc_stage_rows *band, const float *restrict from,
                                 float *restrict to) {
    const vxc_stage *stage = band->stage;
    const float *before = stage->table + (size_t)band->want.first * (size_t)stage->columns;
    const float *after = before + vxc_view_pixels(stage);
    float late = (float)stage->numbers[band->view] / (float)stage->parameters[LAST_VIEW];
    for (size_t i = 0, count = vxc_wanted_pixels(band); i < count; i++)
        to[i] = from[i] + vxc_log((1 - late) * before[i] + late * after[i]);
}

const vxc_stage_kind vxc_flats_stage = {
    .options =
        {[DRIFT] = {VXC_OTHER_OPTION("drift")}, [FLAT_AFTER] = {VXC_OTHER_OPTION("flat-after")}},
    .choice = "flats",
    .configure = configure,
    .estimate = estimate,
    .apply = apply,
    .kernel = "blend_flats",
};
