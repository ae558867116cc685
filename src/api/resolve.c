#include "api/resolve.h"

#include <math.h>

#include "base/system.h"
#include "base/text.h"

const char *vxc_where(char text[168], const vxc_options *options, vxc_option_id id) {
    const vxc_setting *setting = &options->at[id];
    return setting->level == VXC_LEVEL_CALLER ? ""
                                              : vxc_format(text, 168, " (%s)", setting->origin);
}

vxc_status vxc_resolve_levels(vxc_options *options, const vxc_options *given, vxc_inputs *inputs,
                              vxc_report *report) {
    const char *path = given ? given->at[OPT_CONFIG].path : NULL;
    if (path) {
        VXC_TRY(vxc_inputs_add(inputs, path, report));
        vxc_options *recipe = vxc_options_create();
        if (!recipe)
            return vxc_no_memory(report);
        vxc_status status = vxc_ini_read(recipe, path, VXC_LEVEL_CONFIG, report);
        if (status == VXC_OK)
            status = vxc_options_overlay(options, recipe, report);
        vxc_options_destroy(recipe);
        VXC_TRY(status);
    }
    return vxc_options_overlay(options, given, report);
}

vxc_orientation vxc_resolve_orientation(const vxc_options *options) {
    return (vxc_orientation){vxc_integer(options, OPT_ROTATE),
                             (vxc_flip)vxc_integer(options, OPT_FLIP)};
}

int vxc_resolve_threads(vxc_options *options) {
    vxc_options_derive(options, OPT_THREADS, "derived", &(double){vxc_processor_count()});
    return vxc_integer(options, OPT_THREADS);
}

/* What only a cone beam has. */
static const vxc_option_id of_cones[] = {OPT_SOD, OPT_SDD, OPT_VECTORS};

void vxc_presume_parallel(vxc_options *options, const char *origin) {
    for (int i = 0; i < VXC_COUNT(of_cones); i++)
        if (vxc_stated(options, of_cones[i]))
            return;
    if (vxc_stated(options, OPT_BEAM))
        return;
    vxc_options_put(options, OPT_BEAM, &(vxc_setting){0});
    vxc_options_derive(options, OPT_BEAM, origin, &(double){1});
}

/* Distances from a lower level yield to the beam. Vectors cannot, since they hold the angles. */
static vxc_status check_parallel(const vxc_options *options, vxc_report *report) {
    for (int i = 0; i < VXC_COUNT(of_cones); i++) {
        vxc_option_id id = of_cones[i];
        if (vxc_stated(options, id) &&
            (id == OPT_VECTORS || options->at[id].level >= options->at[OPT_BEAM].level))
            return vxc_refuse(report,
                              "%s%s is for a cone beam, but beam is parallel%s; remove one of them",
                              vxc_name(id), VXC_WHERE(options, id), VXC_WHERE(options, OPT_BEAM));
    }
    return VXC_OK;
}

static vxc_status check_cone(const vxc_options *options, vxc_report *report) {
    static const vxc_option_id needed[] = {OPT_SOD, OPT_SDD, OPT_PIXEL_SIZE};
    char missing[64] = "", before[64];
    for (int i = 0; i < VXC_COUNT(needed); i++)
        if (options->at[needed[i]].level == VXC_LEVEL_NONE)
            vxc_format(missing, sizeof missing, "%s%s`%s`",
                       vxc_format(before, sizeof before, "%s", missing), *missing ? ", " : "",
                       vxc_name(needed[i]));
    if (*missing && vxc_stated(options, OPT_VECTORS))
        return VXC_OK;
    if (*missing)
        return vxc_refuse(report,
                          "the geometry lacks %s; give the source-to-axis distance (sod), the "
                          "source-to-detector distance (sdd) and the pixel-size in mm, as options "
                          "or in scan.ini, or say `beam parallel`",
                          missing);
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
    return vxc_is_parallel(options) && !vxc_stated(options, OPT_PIXEL_SIZE);
}

vxc_status vxc_resolve_detector(vxc_geometry *geometry, vxc_options *options, vxc_report *report) {
    VXC_TRY(vxc_check_distances(options, report));
    vxc_detector *detector = &geometry->detector;
    vxc_options_derive(options, OPT_CENTER, "default", &(double){(detector->columns - 1) / 2.0});
    vxc_options_derive(options, OPT_CENTER_ROW, "default", &(double){(detector->rows - 1) / 2.0});
    geometry->sod = vxc_number(options, OPT_SOD);
    geometry->sdd = vxc_number(options, OPT_SDD);
    geometry->parallel = vxc_is_parallel(options);
    if (geometry->parallel) {
        vxc_options_clear(options, OPT_SOD);
        vxc_options_clear(options, OPT_SDD);
        vxc_options_derive(options, OPT_PIXEL_SIZE, "the unit is the pixel", (double[]){1, 1});
        /* Any would do. At this one, a formula for cones is very nearly right. */
        geometry->sod = geometry->sdd =
            1e6 * detector->columns * vxc_number(options, OPT_PIXEL_SIZE);
    }
    detector->pitch[VXC_COLUMN] = options->at[OPT_PIXEL_SIZE].numbers[0];
    detector->pitch[VXC_ROW] = options->at[OPT_PIXEL_SIZE].numbers[1];
    detector->center[VXC_COLUMN] = vxc_number(options, OPT_CENTER);
    detector->center[VXC_ROW] = vxc_number(options, OPT_CENTER_ROW);
    detector->tilt = vxc_number(options, OPT_TILT) * VXC_DEGREE;
    geometry->shift = vxc_number(options, OPT_AXIS_SHIFT);
    geometry->lean = vxc_number(options, OPT_AXIS_LEAN) * VXC_DEGREE;
    double axis = vxc_axis_column(geometry);
    if (geometry->shift != 0 &&
        (axis < 0 || axis > detector->columns - 1 || fabs(geometry->shift) > geometry->sod))
        return vxc_refuse(
            report,
            "axis-shift %g%s puts the axis at column %.1f, off the detector or past 45 "
            "degrees; give it in %s at the sample",
            geometry->shift, VXC_WHERE(options, OPT_AXIS_SHIFT), axis,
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
    if (widest > 20 * geometry->sdd)
        return vxc_refuse(report,
                          "pixel-size %g%s makes the detector %g mm across, over 20 times sdd %g; "
                          "lengths are in mm, unless they end in `um`",
                          detector->pitch[VXC_COLUMN], VXC_WHERE(options, OPT_PIXEL_SIZE), widest,
                          geometry->sdd);
    return VXC_OK;
}

/* The box that spans the detector as it is seen at the axis, and an offset one in its mirror image
 * too. */
static vxc_status default_box(vxc_options *options, const vxc_geometry *geometry,
                              vxc_report *report) {
    vxc_detector detector = vxc_detector_binned(&geometry->detector, vxc_integer(options, OPT_BIN));
    vxc_geometry binned = *geometry;
    binned.detector = detector;
    double columns = detector.columns + vxc_offset_side(&binned) *
                                            (detector.columns - 1 - 2 * vxc_axis_column(&binned));
    double shrink = geometry->sod / geometry->sdd;
    double p = detector.pitch[VXC_COLUMN] * shrink, q = detector.pitch[VXC_ROW] * shrink;
    vxc_options_derive(options, OPT_VOXEL_SIZE, "derived", (double[]){p, p, q});
    const double *voxel = options->at[OPT_VOXEL_SIZE].numbers;
    const double extent[] = {columns * p, columns * p, detector.rows * q};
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
        double middle =
            geometry->height + (detector.center[VXC_ROW] - (detector.rows - 1) / 2.0) * q;
        offset[VXC_Z] =
            trunc(middle / voxel[VXC_Z] + copysign(0.499999, middle)) * voxel[VXC_Z] + 0;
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

vxc_status vxc_resolve_grid(vxc_grid *grid, vxc_options *options, const vxc_geometry *geometry,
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
    double pixel = geometry->detector.pitch[VXC_ROW] * geometry->sod / geometry->sdd;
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
