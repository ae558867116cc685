/* The `vectors` option, which stands in for the distances and the angles. */
#include "geometry/vectors.h"

#include <stdlib.h>
#include <string.h>

#include "job/resolve/resolve.h"

enum { NUMBERS = sizeof(vxc_vectors) / sizeof(double) };

static vxc_status refuse_beside(const vxc_options *options, vxc_option_id id, vxc_report *report) {
    return vxc_refuse(report, "%s%s contradicts the geometry of each view%s; give only one of them",
                      vxc_name(id), VXC_WHERE(options, id), VXC_WHERE(options, OPT_VECTORS));
}

/* What vectors replace is dropped if it came from a lower level, and is a contradiction otherwise.
 * The centre, the tilt and the pitch may be corrected from a higher level, for all views alike.
 * At the vectors' own level, the centre and the tilt are left to `start_axis`. */
static vxc_status clear_replaced(vxc_options *options, vxc_report *report) {
    static const vxc_option_id replaced[] = {
        OPT_SOD,        OPT_SDD,         OPT_AXIS_SHIFT, OPT_AXIS_LEAN, OPT_ARC,
        OPT_ANGLE_STEP, OPT_START_ANGLE, OPT_ANGLES,     OPT_DIRECTION, OPT_ENDPOINT,
        OPT_PIXEL_SIZE, OPT_CENTER,      OPT_CENTER_ROW, OPT_TILT,      OPT_FEED};
    vxc_level level = options->at[OPT_VECTORS].level;
    for (int i = 0; i < VXC_COUNT(replaced); i++) {
        vxc_option_id id = replaced[i];
        bool of_axis = id == OPT_CENTER || id == OPT_TILT;
        bool corrects = id == OPT_PIXEL_SIZE || id == OPT_CENTER_ROW;
        if (of_axis ? options->at[id].level >= level : corrects && options->at[id].level > level)
            continue;
        if (options->at[id].level >= level)
            return refuse_beside(options, id, report);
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

/* Vectors that climb are calibrated on request, starting from their own value. So the request, or
 * its result, may stand beside them. */
static vxc_status start_axis(vxc_options *options, vxc_option_id id, const char *origin,
                             double value, const vxc_trajectory *geometry, vxc_report *report) {
    if (options->at[id].level == options->at[OPT_VECTORS].level && !vxc_climbs(geometry))
        return refuse_beside(options, id, report);
    if (options->at[id].is_auto && vxc_climbs(geometry))
        options->at[id].numbers[0] = value;
    else
        vxc_options_derive(options, id, origin, &value);
    return VXC_OK;
}

/* No cone beam has its source 1 mm away, and a fan of over 120 degrees. */
static bool begins_with_ray(const vxc_vectors *view, int columns) {
    double width = columns * sqrt(vxc_dot(view->column, view->column));
    return fabs(vxc_dot(view->source, view->source) - 1) < 1e-4 &&
           width > 4 * (1 - vxc_dot(view->source, view->middle));
}

static vxc_status fit(vxc_trajectory *geometry, vxc_orientation *orientation, vxc_options *options,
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
    bool parallel = vxc_is_parallel(options);
    vxc_detector *detector = &geometry->detector;
    if (parallel)
        vxc_vectors_square(vectors, views);
    else if (begins_with_ray(vectors, detector->columns))
        return vxc_refuse(
            report,
            "%s begins with a unit vector, which is too near for a source; if that is "
            "the ray's direction, say `beam parallel`",
            name);
    VXC_TRY(vxc_vectors_check(vectors, views, parallel, name, report));
    *orientation = vxc_vectors_orient(vectors, views);
    bool sideways = orientation->turns % 2;
    VXC_TRY(vxc_trajectory_vectors(geometry, vectors, views, parallel,
                                   sideways ? detector->rows : detector->columns,
                                   sideways ? detector->columns : detector->rows, report));

    const char *origin = "the mean of the vectors";
    vxc_options_derive(options, OPT_SOD, origin, &geometry->circle.sod);
    vxc_options_derive(options, OPT_SDD, origin, &geometry->circle.sdd);
    vxc_options_derive(options, OPT_AXIS_LEAN, origin,
                       &(double){geometry->circle.lean / VXC_DEGREE});
    vxc_options_derive(options, OPT_PIXEL_SIZE, origin, detector->pitch);
    VXC_TRY(
        start_axis(options, OPT_CENTER, origin, detector->center[VXC_COLUMN], geometry, report));
    vxc_options_derive(options, OPT_CENTER_ROW, origin, &detector->center[VXC_ROW]);
    VXC_TRY(start_axis(options, OPT_TILT, origin, detector->tilt / VXC_DEGREE, geometry, report));
    VXC_TRY(vxc_resolve_detector(geometry, options, report));
    for (int view = 0; view < views; view++) {
        vxc_pose pose = vxc_view_pose(geometry, view);
        if (!(vxc_projection_of(&pose).v[2] > 0))
            return vxc_refuse(report, "%s, view %d: the image is upside down, unlike the others",
                              name, view);
    }
    return VXC_OK;
}

vxc_status vxc_resolve_vectors(vxc_trajectory *geometry, vxc_orientation *orientation,
                               vxc_options *options, vxc_inputs *inputs, vxc_report *report) {
    vxc_table table = {0};
    if (vxc_is_parallel(options))
        VXC_TRY(vxc_check_distances(options, report));
    VXC_TRY(clear_replaced(options, report));
    VXC_TRY(read_vectors(&table, &options->at[OPT_VECTORS], inputs, report));
    vxc_status status = fit(geometry, orientation, options, &table, report);
    free(table.numbers);
    return status;
}
