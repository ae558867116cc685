#include "job/resolve/resolve.h"

#include <math.h>

#include "core/text.h"

enum { MOST_FAN = 60 }; /* degrees from the central ray, on a curved detector */

vxc_orientation vxc_resolve_orientation(const vxc_options *options) {
    return (vxc_orientation){vxc_integer(options, OPT_ROTATE),
                             (vxc_flip)vxc_integer(options, OPT_FLIP)};
}

vxc_source vxc_stated_views(const vxc_options *options, int views, vxc_type type) {
    bool sideways = vxc_resolve_orientation(options).turns % 2;
    return (vxc_source){.views = views,
                        .rows = vxc_integer(options, sideways ? OPT_COLUMNS : OPT_ROWS),
                        .columns = vxc_integer(options, sideways ? OPT_ROWS : OPT_COLUMNS),
                        .stored = type};
}

/* What makes a cone beam, unless `beam` says otherwise. */
static const vxc_option_id of_cones[] = {OPT_SOD, OPT_SDD, OPT_VECTORS};

void vxc_presume_parallel(vxc_options *options, const char *origin) {
    for (int i = 0; i < VXC_COUNT(of_cones); i++)
        if (vxc_stated(options, of_cones[i]) || vxc_stated(options, OPT_BEAM))
            return;
    vxc_options_put(options, OPT_BEAM, &(vxc_setting){0});
    vxc_options_derive(options, OPT_BEAM, origin, &(double){1});
}

/* Distances from a lower level yield to the beam. A scanner's vectors cannot, since they hold the
 * angles: they are a cone's unless the scanner says otherwise. */
static vxc_status check_parallel(const vxc_options *options, vxc_report *report) {
    for (int i = 0; i < VXC_COUNT(of_cones); i++) {
        vxc_option_id id = of_cones[i];
        vxc_level level = options->at[id].level;
        vxc_level beam = options->at[OPT_BEAM].level;
        if (vxc_stated(options, id) &&
            (id == OPT_VECTORS ? level == VXC_LEVEL_SCANNER && beam != level : level >= beam))
            return vxc_refuse(report,
                              "%s%s is for a cone beam, but beam is parallel%s; remove one of them",
                              vxc_name(id), VXC_WHERE(options, id), VXC_WHERE(options, OPT_BEAM));
    }
    return VXC_OK;
}

static vxc_status check_cone(const vxc_options *options, vxc_report *report) {
    static const vxc_option_id needed[] = {OPT_SOD, OPT_SDD, OPT_PIXEL_SIZE};
    char missing[64] = "";
    for (int i = 0; i < VXC_COUNT(needed); i++)
        if (options->at[needed[i]].level == VXC_LEVEL_NONE)
            vxc_append(missing, sizeof missing, ", ", "`%s`", vxc_name(needed[i]));
    if (*missing && vxc_stated(options, OPT_VECTORS))
        return VXC_OK;
    if (*missing)
        return vxc_refuse(report,
                          "the geometry lacks %s; give the source-to-axis distance (sod), the "
                          "source-to-detector distance (sdd) and the pixel-size in mm, as options "
                          "or in scan.ini, or say `beam parallel`",
                          missing);
    if (options->at[OPT_SDD].is_auto && !options->at[OPT_SDD].has_start)
        return vxc_refuse(
            report, "`sdd auto`%s has nowhere to start; say `sdd auto:MM`, with a rough value",
            VXC_WHERE(options, OPT_SDD));
    double sod = vxc_number(options, OPT_SOD), sdd = vxc_number(options, OPT_SDD);
    /* Vectors often put the detector through the axis, which changes no ray. */
    if (sdd <= sod && !vxc_stated(options, OPT_VECTORS))
        return vxc_refuse(report,
                          "sdd %g%s must be above sod %g%s: sdd runs from the source to the "
                          "detector, not from the axis",
                          sdd, VXC_WHERE(options, OPT_SDD), sod, VXC_WHERE(options, OPT_SOD));
    return VXC_OK;
}

vxc_status vxc_check_distances(const vxc_options *options, vxc_report *report) {
    VXC_TRY((vxc_is_parallel(options) ? check_parallel : check_cone)(options, report));
    const double *pitch = options->at[OPT_PIXEL_SIZE].numbers;
    if (pitch[0] > 100 * pitch[1] || pitch[1] > 100 * pitch[0])
        return vxc_refuse(report,
                          "pixel-size %g by %g%s is over 100 times as long as it is wide; give one "
                          "number with a decimal point, or two in the same unit",
                          pitch[0], pitch[1], VXC_WHERE(options, OPT_PIXEL_SIZE));
    return VXC_OK;
}

static bool in_pixels(const vxc_options *options) {
    return vxc_is_parallel(options) && !vxc_stated(options, OPT_PIXEL_SIZE) &&
           !vxc_stated(options, OPT_VECTORS);
}

static vxc_status check_curve(const vxc_trajectory *geometry, const vxc_options *options,
                              vxc_report *report) {
    const vxc_detector *detector = &geometry->detector;
    if (geometry->circle.parallel)
        return vxc_refuse(report,
                          "`detector curved`%s is bent about the source, and a parallel beam has "
                          "none; remove it, or give sod and sdd",
                          VXC_WHERE(options, OPT_DETECTOR));
    double center = detector->center[VXC_COLUMN];
    double fan = fmax(center + 0.5, detector->columns - 0.5 - center) *
                 detector->pitch[VXC_COLUMN] / geometry->circle.sdd / VXC_DEGREE;
    if (fan > MOST_FAN)
        return vxc_refuse(report,
                          "the curved detector reaches %.3g degrees from the central ray, and the "
                          "limit is %d; check pixel-size %g%s and sdd %g",
                          fan, MOST_FAN, detector->pitch[VXC_COLUMN],
                          VXC_WHERE(options, OPT_PIXEL_SIZE), geometry->circle.sdd);
    return VXC_OK;
}

vxc_status vxc_resolve_detector(vxc_trajectory *geometry, vxc_options *options,
                                vxc_report *report) {
    VXC_TRY(vxc_check_distances(options, report));
    vxc_detector *detector = &geometry->detector;
    if (!options->at[OPT_CENTER].is_auto) /* else its number is where the search starts */
        vxc_options_derive(options, OPT_CENTER, "default",
                           &(double){(detector->columns - 1) / 2.0});
    if (!options->at[OPT_CENTER_ROW].is_auto)
        vxc_options_derive(options, OPT_CENTER_ROW, "default",
                           &(double){(detector->rows - 1) / 2.0});
    geometry->circle.sod = vxc_number(options, OPT_SOD);
    geometry->circle.sdd = vxc_number(options, OPT_SDD);
    geometry->circle.parallel = vxc_is_parallel(options);
    if (geometry->circle.parallel) {
        vxc_options_clear(options, OPT_SOD);
        vxc_options_clear(options, OPT_SDD);
        vxc_options_derive(options, OPT_PIXEL_SIZE, "the unit is the pixel", (double[]){1, 1});
        geometry->circle.sod = geometry->circle.sdd = INFINITY;
    }
    detector->pitch[VXC_COLUMN] = options->at[OPT_PIXEL_SIZE].numbers[0];
    detector->pitch[VXC_ROW] = options->at[OPT_PIXEL_SIZE].numbers[1];
    detector->center[VXC_COLUMN] = vxc_number(options, OPT_CENTER);
    detector->center[VXC_ROW] = vxc_number(options, OPT_CENTER_ROW);
    detector->tilt = vxc_number(options, OPT_TILT) * VXC_DEGREE;
    detector->curved = vxc_chosen(options, OPT_DETECTOR, "curved");
    geometry->circle.shift = vxc_number(options, OPT_AXIS_SHIFT);
    geometry->circle.lean = vxc_number(options, OPT_AXIS_LEAN) * VXC_DEGREE;
    double axis = vxc_axis_column(geometry);
    if (geometry->circle.shift != 0 && (axis < 0 || axis > detector->columns - 1 ||
                                        fabs(geometry->circle.shift) > geometry->circle.sod))
        return vxc_refuse(
            report,
            "axis-shift %g%s puts the axis at column %.1f, off the detector or past 45 "
            "degrees; give it in %s at the sample",
            geometry->circle.shift, VXC_WHERE(options, OPT_AXIS_SHIFT), axis,
            in_pixels(options) ? "pixels" : "mm");

    int bin = vxc_integer(options, OPT_BIN), last = detector->columns / bin * bin - 1;
    if (bin > detector->columns || bin > detector->rows)
        return vxc_refuse(report, "bin %d%s is too much for views of %d x %d pixels", bin,
                          VXC_WHERE(options, OPT_BIN), detector->columns, detector->rows);
    if (axis < 0 || axis > last)
        return vxc_refuse(report,
                          "center %g%s is off the detector; give a column from 0 to %d, counted "
                          "from the left edge and not from the middle",
                          detector->center[VXC_COLUMN], VXC_WHERE(options, OPT_CENTER), last);
    double widest = fmax(detector->columns * detector->pitch[VXC_COLUMN],
                         detector->rows * detector->pitch[VXC_ROW]);
    if (widest > 20 * geometry->circle.sdd)
        return vxc_refuse(report,
                          "pixel-size %g%s makes the detector %g mm across, over 20 times sdd %g; "
                          "lengths are in mm, unless they end in `um`",
                          detector->pitch[VXC_COLUMN], VXC_WHERE(options, OPT_PIXEL_SIZE), widest,
                          geometry->circle.sdd);
    return detector->curved ? check_curve(geometry, options, report) : VXC_OK;
}

vxc_plate vxc_resolve_plate(const vxc_options *options, const vxc_trajectory *geometry) {
    if (!vxc_stated(options, OPT_THICKNESS))
        return (vxc_plate){0};
    vxc_trajectory binned = *geometry;
    binned.detector = vxc_detector_binned(&geometry->detector, vxc_integer(options, OPT_BIN));
    double middle = vxc_stated(options, OPT_OFFSET) ? options->at[OPT_OFFSET].numbers[VXC_Z] : 0;
    return vxc_plate_of(&binned, middle, vxc_number(options, OPT_THICKNESS));
}

/* The box that spans the detector as it is seen at the axis, at every height that it climbs to, and
 * an offset one in its mirror image too. For a plate, it spans what every view sees of that. */
static vxc_status default_box(vxc_options *options, const vxc_trajectory *geometry,
                              vxc_report *report) {
    vxc_detector detector = vxc_detector_binned(&geometry->detector, vxc_integer(options, OPT_BIN));
    vxc_trajectory binned = *geometry;
    binned.detector = detector;
    double columns = detector.columns + vxc_offset_side(&binned) *
                                            (detector.columns - 1 - 2 * vxc_axis_column(&binned));
    double shrink = vxc_at_axis(&geometry->circle, 1);
    double p = detector.pitch[VXC_COLUMN] * shrink, q = detector.pitch[VXC_ROW] * shrink;
    vxc_options_derive(options, OPT_VOXEL_SIZE, "derived", (double[]){p, p, q});
    const double *voxel = options->at[OPT_VOXEL_SIZE].numbers;
    const double *heights = geometry->course.heights;
    double climb = vxc_climbs(geometry) ? heights[1] - heights[0] : 0;
    const vxc_plate plate = vxc_resolve_plate(options, geometry);
    bool flat = plate.thickness > 0;
    if (flat && plate.radius < p)
        return vxc_refuse(
            report,
            "no part of a plate of thickness %g%s, about z = %g, is in every view from "
            "face to face; check thickness, offset and center-row, or give `size` instead",
            plate.thickness, VXC_WHERE(options, OPT_THICKNESS), plate.middle);
    double width = flat ? 2 * plate.radius : columns * p;
    const double extent[] = {width, width, flat ? plate.thickness : detector.rows * q + climb};
    double size[3], offset[3] = {0};
    if (!vxc_stated(options, OPT_SIZE)) {
        for (int axis = 0; axis < 3; axis++) {
            size[axis] = fmax(ceil(extent[axis] / voxel[axis] - 1e-6), 1);
            if (size[axis] > VXC_MAX_SIDE)
                return vxc_refuse(report,
                                  "voxel-size %g%s gives %.0f voxels a side, which cannot fit: the "
                                  "limit is %d; choose larger voxels, or a `size`",
                                  voxel[axis], VXC_WHERE(options, OPT_VOXEL_SIZE), size[axis],
                                  VXC_MAX_SIDE);
        }
        double middle = vxc_climbs(geometry) ? heights[0] + climb / 2 : geometry->circle.height;
        middle += (detector.center[VXC_ROW] - (detector.rows - 1) / 2.0) * q;
        offset[VXC_Z] =
            flat ? 0 : trunc(middle / voxel[VXC_Z] + copysign(0.499999, middle)) * voxel[VXC_Z] + 0;
        vxc_options_derive(options, OPT_SIZE, "derived", size);
    }
    vxc_options_derive(options, OPT_OFFSET, offset[VXC_Z] ? "derived" : "default", offset);
    return VXC_OK;
}

static vxc_status crop(vxc_grid *grid, int axis, const double ends[2], const vxc_options *options,
                       vxc_option_id id, vxc_report *report) {
    int size = grid->size[axis], first = (int)ends[0], end = ends[1] < 0 ? size : (int)ends[1];
    if (first >= end || end > size)
        return vxc_refuse(report,
                          "%s%s asks for %d:%d along %c; give a range that is not empty, within "
                          "0:%d",
                          vxc_name(id), VXC_WHERE(options, id), first, end, "xyz"[axis], size);
    grid->first[axis] += first;
    grid->size[axis] = end - first;
    return VXC_OK;
}

vxc_status vxc_resolve_grid(vxc_grid *grid, vxc_options *options, const vxc_trajectory *geometry,
                            vxc_report *report) {
    const double *size = options->at[OPT_SIZE].numbers;
    if (vxc_stated(options, OPT_SIZE) && size[VXC_Z] == 0)
        return vxc_refuse(report, "size `%g,%g`%s is not understood; give NX,NY,NZ, or one number",
                          size[0], size[1], VXC_WHERE(options, OPT_SIZE));
    VXC_TRY(default_box(options, geometry, report));
    grid->in_pixels = in_pixels(options);
    const char *unit = vxc_length_unit(grid);
    vxc_report_text(report, "length-unit", unit,
                    grid->in_pixels ? "there is no pixel-size" : "default");
    double pixel = vxc_at_axis(&geometry->circle, geometry->detector.pitch[VXC_ROW]);
    for (int axis = 0; axis < 3; axis++) {
        grid->size[axis] = (int)options->at[OPT_SIZE].numbers[axis];
        grid->voxel[axis] = options->at[OPT_VOXEL_SIZE].numbers[axis];
        grid->center[axis] = options->at[OPT_OFFSET].numbers[axis];
        grid->first[axis] = -(grid->size[axis] - 1) / 2.0;
        double reach = fabs(grid->center[axis]) + grid->size[axis] * grid->voxel[axis];
        if (reach > 1e8 * pixel) /* which keeps positions on the detector within their integers */
            return vxc_refuse(report,
                              "the volume reaches %g %s along %c, where a pixel is %g %s; check "
                              "the units of voxel-size and offset",
                              reach, unit, "xyz"[axis], pixel, unit);
    }

    const double *roi = options->at[OPT_ROI].numbers, *slices = options->at[OPT_SLICES].numbers;
    bool cropped = vxc_stated(options, OPT_ROI), sliced = vxc_stated(options, OPT_SLICES);
    bool all_z = roi[4] == 0 && roi[5] < 0;
    if (cropped && sliced && !all_z && (roi[4] != slices[0] || roi[5] != slices[1]))
        return vxc_refuse(report, "roi and slices ask for different slices; give only one of them");
    for (ptrdiff_t axis = 0; cropped && axis < 3 - sliced; axis++)
        VXC_TRY(crop(grid, (int)axis, roi + 2 * axis, options, OPT_ROI, report));
    return sliced ? crop(grid, VXC_Z, slices, options, OPT_SLICES, report) : VXC_OK;
}
