/* The `vectors` option, which stands in for the distances and the angles. */
#include "model/vectors.h"

#include <stdlib.h>
#include <string.h>

#include "api/resolve.h"
#include "model/orbit.h"

enum { NUMBERS = sizeof(vxc_vectors) / sizeof(double) };

/* What vectors replace is dropped if it came from a lower level, and is a contradiction otherwise.
 * The centre, the tilt and the pitch may be corrected from a higher level, for all views alike. */
static vxc_status clear_replaced(vxc_options *options, vxc_report *report) {
    static const vxc_option_id replaced[] = {
        OPT_SOD,        OPT_SDD,         OPT_AXIS_SHIFT, OPT_AXIS_LEAN, OPT_ARC,
        OPT_ANGLE_STEP, OPT_START_ANGLE, OPT_ANGLES,     OPT_DIRECTION, OPT_ENDPOINT,
        OPT_PIXEL_SIZE, OPT_CENTER,      OPT_CENTER_ROW, OPT_TILT};
    vxc_level level = options->at[OPT_VECTORS].level;
    for (int i = 0; i < VXC_COUNT(replaced); i++) {
        vxc_option_id id = replaced[i];
        bool corrects = id >= OPT_PIXEL_SIZE && id <= OPT_TILT;
        if (options->at[id].level > level && corrects)
            continue;
        if (options->at[id].level >= level)
            return vxc_refuse(
                report, "%s%s contradicts the geometry of each view%s; give only one of them",
                vxc_name(id), VXC_WHERE(options, id), VXC_WHERE(options, OPT_VECTORS));
        vxc_options_put(options, id, &(vxc_setting){0});
    }
    return VXC_OK;
}

static vxc_status read_vectors(vxc_table *table, const vxc_setting *setting, vxc_inputs *inputs,
                               vxc_report *report) {
    if (setting->path) {
        VXC_TRY(vxc_inputs_add(inputs, setting->path, report));
        return vxc_table_read(table, setting->path, NUMBERS,
                              "the twelve cone_vec numbers of a view", report);
    }
    if (setting->list_count % NUMBERS)
        return vxc_refuse(report, "vectors has %zu numbers; give twelve for each view",
                          setting->list_count);
    *table =
        (vxc_table){malloc(setting->list_count * sizeof(double)), setting->list_count / NUMBERS};
    if (!table->numbers)
        return vxc_no_memory(report);
    memcpy(table->numbers, setting->list, setting->list_count * sizeof(double));
    return VXC_OK;
}

static vxc_status fit(vxc_geometry *geometry, vxc_orientation *orientation, vxc_options *options,
                      const vxc_table *table, vxc_report *report) {
    const vxc_setting *setting = &options->at[OPT_VECTORS];
    const char *name = setting->path                        ? setting->path
                       : setting->level == VXC_LEVEL_CALLER ? "`vectors`"
                                                            : setting->origin;
    vxc_vectors *vectors = (vxc_vectors *)table->numbers;
    int views = geometry->views;
    if (table->rows != (size_t)views)
        return vxc_refuse(
            report,
            "%s gives the geometry of %zu views, but there are %d; a view or a line is missing",
            name, table->rows, views);
    VXC_TRY(vxc_vectors_check(vectors, views, name, report));
    geometry->angles = calloc((size_t)views, sizeof *geometry->angles);
    geometry->frames = calloc((size_t)views, sizeof *geometry->frames);
    if (!geometry->angles || !geometry->frames)
        return vxc_no_memory(report);
    vxc_detector *detector = &geometry->detector;
    *orientation = vxc_vectors_orient(vectors, views);
    if (orientation->turns % 2)
        *detector = (vxc_detector){detector->rows, detector->columns};
    vxc_vectors_fit(geometry, vectors);

    const char *origin = "the mean of the vectors";
    vxc_options_derive(options, OPT_SOD, origin, &geometry->sod);
    vxc_options_derive(options, OPT_SDD, origin, &geometry->sdd);
    vxc_options_derive(options, OPT_PIXEL_SIZE, origin, detector->pitch);
    vxc_options_derive(options, OPT_CENTER, origin, &detector->center[VXC_COLUMN]);
    vxc_options_derive(options, OPT_CENTER_ROW, origin, &detector->center[VXC_ROW]);
    vxc_options_derive(options, OPT_TILT, origin, &(double){detector->tilt / VXC_DEGREE});
    VXC_TRY(vxc_resolve_detector(geometry, options, report));
    for (int view = 0; view < views; view++) {
        vxc_pose pose = vxc_view_pose(geometry, view);
        if (!(vxc_projection_of(&pose).v[2] > 0))
            return vxc_refuse(report, "%s, view %d: the image is upside down, unlike the others",
                              name, view);
    }
    return vxc_orbit_classify(geometry, report);
}

vxc_status vxc_resolve_vectors(vxc_geometry *geometry, vxc_orientation *orientation,
                               vxc_options *options, vxc_inputs *inputs, vxc_report *report) {
    vxc_table table = {0};
    if (vxc_is_parallel(options)) /* which this refuses */
        return vxc_check_distances(options, report);
    VXC_TRY(clear_replaced(options, report));
    VXC_TRY(read_vectors(&table, &options->at[OPT_VECTORS], inputs, report));
    vxc_status status = fit(geometry, orientation, options, &table, report);
    free(table.numbers);
    return status;
}
