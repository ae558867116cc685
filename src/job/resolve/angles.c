/* The angle of each view, from an arc, a step or a list. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "geometry/constructors.h"
#include "geometry/course.h"
#include "job/resolve/resolve.h"

vxc_status vxc_listed_angles(vxc_table *listed, const vxc_options *options, vxc_inputs *inputs,
                             vxc_report *report) {
    const vxc_setting *setting = &options->at[OPT_ANGLES];
    *listed = (vxc_table){0};
    if (setting->path) {
        VXC_TRY(vxc_inputs_add(inputs, setting->path, report));
        return vxc_angles_read(listed, setting->path, report);
    }
    if (!setting->list)
        return VXC_OK;
    *listed = (vxc_table){malloc(setting->list_count * sizeof(double)), setting->list_count};
    if (!listed->numbers)
        return vxc_no_memory(report);
    memcpy(listed->numbers, setting->list, listed->rows * sizeof(double));
    return VXC_OK;
}

/* How many steps `arc` spans: one for each view, or one fewer if the last closes it. 0 if it
 * agrees with neither. */
static int steps_in_arc(const vxc_options *options, int views, double step) {
    double steps = vxc_number(options, OPT_ARC) / step;
    bool either = !vxc_stated(options, OPT_ENDPOINT), closed = vxc_integer(options, OPT_ENDPOINT);
    if ((either || !closed) && fabs(steps - views) < 0.5)
        return views;
    return (either || closed) && fabs(steps - (views - 1)) < 0.5 ? views - 1 : 0;
}

static vxc_status from_list(double *degrees, int views, const vxc_options *options,
                            const vxc_table *listed, vxc_report *report) {
    const vxc_setting *setting = &options->at[OPT_ANGLES];
    const char *name = setting->path ? setting->path : "`angles`";
    if (listed->rows != (size_t)views)
        return vxc_refuse(report,
                          "%s lists %zu angles, but there are %d views; a view or an angle is "
                          "missing",
                          name, listed->rows, views);
    double least = INFINITY, most = -INFINITY;
    double unit = vxc_chosen(options, OPT_ANGLE_UNIT, "rad") ? 1 / VXC_DEGREE : 1;
    for (int i = 0; i < views; i++) {
        degrees[i] = listed->numbers[i] * unit;
        if (!(fabs(degrees[i]) < 1e9))
            return vxc_refuse(report, "%s: angle %d is %g", name, i, listed->numbers[i]);
        least = fmin(least, degrees[i]);
        most = fmax(most, degrees[i]);
    }
    if (most > least && most - least < 7 && !vxc_stated(options, OPT_ANGLE_UNIT))
        return vxc_refuse(report,
                          "the angles in %s span only %g, so they are probably radians; say "
                          "`angle-unit rad`, or `angle-unit deg` if they are not",
                          name, most - least);

    double step = (degrees[views - 1] - degrees[0]) / VXC_MAX(views - 1, 1);
    vxc_option_id clash = OPT_COUNT;
    if (vxc_stated(options, OPT_ANGLE_STEP) &&
        !(fabs(vxc_number(options, OPT_ANGLE_STEP) - step) * views <= fabs(step) / 2))
        clash = OPT_ANGLE_STEP;
    if (vxc_stated(options, OPT_ARC) && !steps_in_arc(options, views, step))
        clash = OPT_ARC;
    if (options->at[OPT_START_ANGLE].level >= setting->level &&
        fabs(vxc_number(options, OPT_START_ANGLE) - degrees[0]) > 1e-3)
        clash = OPT_START_ANGLE;
    if (clash != OPT_COUNT)
        return vxc_refuse(report,
                          "%s %g%s disagrees with %s, whose %d angles run from %g to %g; give only "
                          "one of them",
                          vxc_name(clash), vxc_number(options, clash), VXC_WHERE(options, clash),
                          name, views, degrees[0], degrees[views - 1]);
    return VXC_OK;
}

static vxc_status from_steps(double *degrees, int views, vxc_options *options, vxc_report *report) {
    bool has_arc = options->at[OPT_ARC].level, has_step = vxc_stated(options, OPT_ANGLE_STEP);
    double arc = vxc_number(options, OPT_ARC), step = vxc_number(options, OPT_ANGLE_STEP);
    if ((has_arc && arc == 0) || (has_step && step == 0)) {
        vxc_option_id id = has_arc && arc == 0 ? OPT_ARC : OPT_ANGLE_STEP;
        return vxc_refuse(report, "%s%s is 0; give the angle in degrees", vxc_name(id),
                          VXC_WHERE(options, id));
    }
    int steps = VXC_MAX(views - vxc_integer(options, OPT_ENDPOINT), 1);
    if (has_arc && has_step) {
        steps = steps_in_arc(options, views, step);
        if (!steps)
            return vxc_refuse(report,
                              "arc %g%s in steps of %g%s takes %.6g views, but there are %d; "
                              "look for missing files, or correct arc or angle-step",
                              arc, VXC_WHERE(options, OPT_ARC), step,
                              VXC_WHERE(options, OPT_ANGLE_STEP),
                              arc / step + vxc_integer(options, OPT_ENDPOINT), views);
        if (steps < views && !vxc_stated(options, OPT_ENDPOINT))
            vxc_options_put(options, OPT_ENDPOINT,
                            &(vxc_setting){VXC_LEVEL_DEFAULT, "derived", .numbers = {1}});
    } else if (has_step) {
        arc = step * steps;
    } else if (!has_arc) {
        if (vxc_is_parallel(options))
            return vxc_refuse(report, "no angles are given, and a parallel beam may cover 180 "
                                      "degrees or 360; say `arc`, `angle-step` or `angles`");
        arc = 360;
        vxc_warn(report, "arc-assumed",
                 "no angles are given, so the views are taken to cover 360 degrees; say `arc`, "
                 "`angle-step` or `angles`");
    }
    if (options->at[OPT_ARC].is_auto) /* a step has only given it a start */
        vxc_options_clear(options, OPT_ANGLE_STEP);
    else
        vxc_options_derive(options, OPT_ARC, has_step ? "derived" : "default", &arc);
    vxc_options_derive(options, OPT_ANGLE_STEP, "derived", &(double){arc / steps});
    for (int i = 0; i < views; i++)
        degrees[i] = vxc_number(options, OPT_START_ANGLE) + arc * i / steps;
    return VXC_OK;
}

vxc_status vxc_resolve_angles(vxc_trajectory *geometry, vxc_options *options,
                              const vxc_table *listed, vxc_report *report) {
    double *angles = calloc((size_t)geometry->views, sizeof *angles);
    if (!angles)
        return vxc_no_memory(report);
    vxc_status status = vxc_stated(options, OPT_ANGLES)
                            ? from_list(angles, geometry->views, options, listed, report)
                            : from_steps(angles, geometry->views, options, report);
    for (int i = 0; i < geometry->views; i++)
        angles[i] *= vxc_chosen(options, OPT_DIRECTION, "reversed") ? -VXC_DEGREE : VXC_DEGREE;
    double feed = vxc_number(options, OPT_FEED);
    if (feed != 0)
        vxc_unwrap(angles, geometry->views);
    if (status == VXC_OK)
        status = feed != 0 ? vxc_trajectory_helix(geometry, *geometry, angles, feed, report)
                           : vxc_trajectory_circle(geometry, *geometry, angles, report);
    free(angles);
    return status;
}
