/* Setting up a simulation, and telling a reconstruction about it. */
#include "job/simulate/simulation.h"

#include <math.h>
#include <stdlib.h>

#include "job/request.h"

enum { PHANTOM_COLUMNS = 8, MOST_ELLIPSOIDS = 10000, VOXELS = 1 /* of `projector` */ };

void vxc_simulation_destroy(vxc_simulation *simulation) {
    if (!simulation)
        return;
    vxc_pool_destroy(simulation->pool);
    free(simulation->phantom.parts);
    vxc_source_destroy(simulation->volume);
    vxc_trajectory_free(&simulation->geometry);
    free(simulation->listed.numbers);
    vxc_inputs_free(&simulation->inputs);
    vxc_options_destroy(simulation->options);
    free(simulation);
}

static void assume(vxc_options *options, vxc_option_id id, double value) {
    vxc_options_derive(options, id, "default", (double[]){value, value});
}

/* A volume brings its size and perhaps its voxel size, and then a detector is made to suit it. */
static vxc_status open_volume(vxc_simulation *self, const char *path, vxc_report *report) {
    vxc_options *options = self->options;
    if (vxc_stated(options, OPT_PHANTOM))
        return vxc_refuse(report, "phantom and volume both name the sample; give only one of them");
    if (vxc_stated(options, OPT_PROJECTOR) && vxc_integer(options, OPT_PROJECTOR) != VOXELS)
        return vxc_refuse(report, "the volume %s has no exact projections; leave projector out",
                          path);
    VXC_TRY(vxc_images_open(&self->volume, path, VXC_IMAGES_VIEWS, &self->inputs, report));
    const vxc_source *volume = self->volume;
    if (!volume)
        return vxc_refuse(report, "the volume %s holds no slices", path);
    const double size[] = {volume->columns, volume->rows, volume->views};
    vxc_setting *box = &options->at[OPT_SIZE], *voxel = &options->at[OPT_VOXEL_SIZE];
    for (int axis = 0; axis < 3; axis++)
        if (vxc_stated(options, OPT_SIZE) && box->numbers[axis] != size[axis])
            return vxc_refuse(report, "%s has %g x %g x %g voxels; leave size out, or make it that",
                              path, size[0], size[1], size[2]);
    *box = (vxc_setting){VXC_LEVEL_SCAN, "measured", .numbers = {size[0], size[1], size[2]}};
    if (!voxel->level && volume->voxel[0] > 0)
        *voxel = (vxc_setting){VXC_LEVEL_SCAN, "measured",
                               .numbers = {volume->voxel[0], volume->voxel[1], volume->voxel[2]}};
    if (!voxel->level)
        vxc_warn(report, "voxel-size-assumed",
                 "%s states no voxel size, so a voxel is taken to be a pixel as seen at the axis; "
                 "give `voxel-size`",
                 path);

    bool placed = vxc_stated(options, OPT_SOD) && vxc_stated(options, OPT_SDD);
    bool parallel = vxc_is_parallel(options);
    double scale = parallel ? 1
                   : placed ? vxc_number(options, OPT_SDD) / vxc_number(options, OPT_SOD)
                            : 2;
    assume(options, OPT_PIXEL_SIZE, voxel->level ? scale * voxel->numbers[0] : 1);
    if (parallel && voxel->level) /* the pitch is then as good as stated, and lengths are in mm */
        options->at[OPT_PIXEL_SIZE].level =
            VXC_MAX(options->at[OPT_PIXEL_SIZE].level, VXC_LEVEL_SCAN);

    /* The detector takes in the box's corners, also when they are nearest the source. By default
     * the source is five of their radii away. */
    const double *pitch = options->at[OPT_PIXEL_SIZE].numbers,
                 *offset = options->at[OPT_OFFSET].numbers;
    double reach[3];
    for (int axis = 0; axis < 3; axis++) {
        double edge = voxel->level ? voxel->numbers[axis] : pitch[axis == VXC_Z] / scale;
        reach[axis] = (size[axis] + 2) * edge / 2 + fabs(offset[axis]);
    }
    double radius = hypot(reach[VXC_X], reach[VXC_Y]);
    assume(options, OPT_SOD,
           vxc_stated(options, OPT_SDD) ? vxc_number(options, OPT_SDD) / 2 : 5 * radius);
    double lean = fabs(vxc_number(options, OPT_AXIS_LEAN)) * VXC_DEGREE;
    double depth = radius * cos(lean) + reach[VXC_Z] * sin(lean);
    double height = radius * sin(lean) + reach[VXC_Z] * cos(lean);
    double near = parallel ? 0 : fmax(radius, depth) / vxc_number(options, OPT_SOD);
    if (near >= 0.95)
        return vxc_refuse(report,
                          "sod %g puts the source at or in %s, whose corners are %g mm from the "
                          "axis; check voxel-size",
                          vxc_number(options, OPT_SOD), path, radius);
    const double halves[] = {radius / sqrt(1 - near * near), height / (1 - near)};
    for (int axis = 0; axis < 2; axis++)
        assume(options, axis ? OPT_ROWS : OPT_COLUMNS,
               fmin(2 * ceil(halves[axis] * scale / pitch[axis]), VXC_MAX_SIDE));
    return VXC_OK;
}

static vxc_status resolve_geometry(vxc_simulation *self, vxc_report *report) {
    vxc_options *options = self->options;
    VXC_TRY(vxc_listed_angles(&self->listed, options, &self->inputs, report));
    double views = self->listed.rows ? (double)self->listed.rows : 360;
    if (!self->listed.rows && vxc_number(options, OPT_FEED) != 0) /* a helix has them each turn */
        views = fmax(views, round(fabs(vxc_number(options, OPT_ARC))));
    double step = vxc_number(options, OPT_ANGLE_STEP);
    if (!self->listed.rows && step != 0)
        views = round(fabs((vxc_stated(options, OPT_ARC) ? vxc_number(options, OPT_ARC) : 360) /
                           step)) +
                vxc_integer(options, OPT_ENDPOINT);
    assume(options, OPT_VIEWS, views);
    views = vxc_number(options, OPT_VIEWS);
    if (views < 1 || views > VXC_MAX_VIEWS)
        return vxc_refuse(report, "angle-step %g gives %.0f views; the limits are 1 and %d", step,
                          views, VXC_MAX_VIEWS);
    if (!self->listed.rows && !vxc_stated(options, OPT_ANGLE_STEP))
        assume(options, OPT_ARC, 360);
    assume(options, OPT_COLUMNS, 256);
    assume(options, OPT_ROWS, vxc_number(options, OPT_COLUMNS));
    assume(options, OPT_PIXEL_SIZE, 1);
    /* Magnification 2, with the source 2.34 widths of the volume from the axis. */
    double width = vxc_number(options, OPT_COLUMNS) * vxc_number(options, OPT_PIXEL_SIZE);
    assume(options, OPT_SOD,
           vxc_stated(options, OPT_SDD) ? vxc_number(options, OPT_SDD) / 2 : 117 * width / 100);
    assume(options, OPT_SDD, 2 * vxc_number(options, OPT_SOD));

    vxc_trajectory *geometry = &self->geometry;
    geometry->views = (int)views;
    geometry->detector.columns = vxc_integer(options, OPT_COLUMNS);
    geometry->detector.rows = vxc_integer(options, OPT_ROWS);
    bool sideways = vxc_resolve_orientation(options).turns % 2;
    self->stored_rows = sideways ? geometry->detector.columns : geometry->detector.rows;
    self->stored_columns = sideways ? geometry->detector.rows : geometry->detector.columns;
    VXC_TRY(vxc_resolve_detector(geometry, options, report));
    VXC_TRY(vxc_resolve_angles(geometry, options, &self->listed, report));
    vxc_options_clear(options, OPT_ROI);
    vxc_options_clear(options, OPT_SLICES);
    return vxc_resolve_grid(&self->grid, options, geometry, report);
}

static vxc_status read_phantom(vxc_simulation *self, const char *path, vxc_report *report) {
    vxc_table table = {0};
    VXC_TRY(vxc_inputs_add(&self->inputs, path, report));
    VXC_TRY(vxc_table_read(&table, path, PHANTOM_COLUMNS, "value x y z rx ry rz angle", report));
    _Static_assert(sizeof(vxc_ellipsoid) == PHANTOM_COLUMNS * sizeof(double), "one row each");
    self->phantom = (vxc_phantom){(vxc_ellipsoid *)table.numbers, (int)table.rows};
    if (table.rows > MOST_ELLIPSOIDS)
        return vxc_refuse(report, "%s holds %zu ellipsoids; the limit is %d", path, table.rows,
                          MOST_ELLIPSOIDS);
    for (int i = 0; i < self->phantom.count; i++) {
        const vxc_ellipsoid *part = &self->phantom.parts[i];
        for (int axis = 0; axis < 3; axis++)
            if (!(part->radii[axis] >= 1e-9 && part->radii[axis] <= 1e9) ||
                fabs(part->center[axis]) > 1e9 || fabs(part->value) > 1e9)
                return vxc_refuse(report,
                                  "%s: ellipsoid %d has value %g, and along %c centre %g and "
                                  "radius %g; radii must be above 0, and all at most 1e9",
                                  path, i + 1, part->value, "xyz"[axis], part -> center[axis],
                                  part -> radii[axis]);
    }
    return VXC_OK;
}

/* The head fits the field of view and the detector's height, even if it leans. It is stretched by
 * what a helix climbs, or flattened into a plate. */
static vxc_status make_head(vxc_simulation *self, vxc_report *report) {
    const vxc_trajectory *geometry = &self->geometry;
    self->phantom =
        (vxc_phantom){malloc(VXC_SHEPP_LOGAN_PARTS * sizeof(vxc_ellipsoid)), VXC_SHEPP_LOGAN_PARTS};
    if (!self->phantom.parts)
        return vxc_no_memory(report);
    double height = geometry->detector.rows * geometry->detector.pitch[VXC_ROW];
    double half = vxc_at_axis(&geometry->circle, height / 2), lean = geometry->circle.lean;
    double radius = fmin(vxc_fov_radius(geometry),
                         half * sqrt(1 - 0.7 * cos(lean) * cos(lean)) / fabs(sin(lean)));
    const double *heights = geometry->course.heights;
    half = fmin(radius, half) + (vxc_climbs(geometry) ? (heights[1] - heights[0]) / 2 : 0);
    const vxc_plate plate = vxc_resolve_plate(self->options, geometry);
    vxc_shepp_logan(self->phantom.parts, plate.thickness > 0 ? plate.radius : radius,
                    plate.thickness > 0 ? plate.thickness / 2 : half);
    return VXC_OK;
}

static vxc_status make(vxc_simulation *self, const vxc_options *given, vxc_report *report) {
    vxc_options *options = self->options = vxc_options_create();
    if (!options)
        return vxc_no_memory(report);
    VXC_TRY(vxc_options_layer(options, given, &self->inputs, report));
    for (vxc_option_id id = 0; id < OPT_COUNT; id++)
        if (options->at[id].is_auto && vxc_row(id)->changes & (VXC_OF_GEOMETRY | VXC_OF_ANGLES))
            return vxc_refuse(report,
                              "%s is `auto`%s, but a simulation measures nothing; give a number",
                              vxc_name(id), VXC_WHERE(options, id));
    VXC_TRY(vxc_scanner_absent(options, report));
    const char *volume = options->at[OPT_VOLUME].path, *phantom = options->at[OPT_PHANTOM].path;
    if (volume)
        VXC_TRY(open_volume(self, volume, report));
    VXC_TRY(resolve_geometry(self, report));
    if (!volume)
        VXC_TRY(phantom ? read_phantom(self, phantom, report) : make_head(self, report));
    assume(options, OPT_PROJECTOR, volume ? VOXELS : 0);
    self->voxelised = vxc_integer(options, OPT_PROJECTOR) == VOXELS;
    self->backend = vxc_backend_asked(options);
    self->exposure =
        (vxc_exposure){vxc_number(options, OPT_NOISE), (uint64_t)vxc_number(options, OPT_SEED)};
    VXC_TRY(vxc_pool_create(&self->pool, vxc_resolve_threads(options), report));
    vxc_options_publish(options, VXC_FOR_SIMULATE, report);
    if (self->backend) /* a named one must exist, even if exact projections will not use it */
        VXC_TRY(self->backend->list(self->backend, &(vxc_device_entry){0}, 1, &(int){0}, report));
    return vxc_check_strict(options, report);
}

vxc_status vxc_simulation_create(vxc_simulation **result, const vxc_options *options,
                                 vxc_report *report) {
    vxc_report_begin(report);
    vxc_simulation *simulation = *result = calloc(1, sizeof *simulation);
    vxc_status status = simulation ? make(simulation, options, report) : vxc_no_memory(report);
    if (status != VXC_OK) {
        vxc_simulation_destroy(simulation);
        *result = NULL;
    }
    return status;
}

void vxc_simulation_shapes(const vxc_simulation *simulation, int64_t views[3], int64_t volume[3]) {
    views[0] = simulation->geometry.views;
    views[1] = simulation->stored_rows;
    views[2] = simulation->stored_columns;
    for (int axis = 0; axis < 3; axis++)
        volume[axis] = simulation->grid.size[2 - axis];
}

vxc_status vxc_simulation_options(const vxc_simulation *simulation, vxc_type type,
                                  vxc_options *options, vxc_report *report) {
    /* What is left out has the same default in a reconstruction. */
    static const vxc_option_id always[] = {OPT_VIEWS,      OPT_SOD,    OPT_SDD,
                                           OPT_PIXEL_SIZE, OPT_CENTER, OPT_TILT};
    static const vxc_option_id if_stated[] = {
        OPT_BEAM,       OPT_ROTATE,    OPT_FLIP,       OPT_BIN,         OPT_CENTER_ROW,
        OPT_AXIS_SHIFT, OPT_AXIS_LEAN, OPT_ANGLE_STEP, OPT_START_ANGLE, OPT_ENDPOINT,
        OPT_ANGLE_UNIT, OPT_DIRECTION, OPT_VOXEL_SIZE, OPT_SIZE,        OPT_OFFSET,
        OPT_FEED,       OPT_DETECTOR,  OPT_THICKNESS};
    vxc_report_begin(report);
    if (type != VXC_UINT16 && type != VXC_FLOAT32)
        return vxc_refuse(report, "simulated views are uint16 or float32, not %s",
                          vxc_type_name(type));
    const vxc_options *own = simulation->options;
    bool wanted[OPT_COUNT] = {0};
    for (int i = 0; i < VXC_COUNT(always); i++)
        wanted[always[i]] = true;
    for (int i = 0; i < VXC_COUNT(if_stated); i++)
        wanted[if_stated[i]] = vxc_stated(own, if_stated[i]);
    wanted[OPT_SOD] = wanted[OPT_SDD] = !simulation->geometry.circle.parallel;
    wanted[OPT_PIXEL_SIZE] = !simulation->grid.in_pixels;
    const vxc_table *listed = &simulation->listed;
    wanted[OPT_ARC] = vxc_stated(own, OPT_ARC) || (!listed->rows && !wanted[OPT_ANGLE_STEP]);
    for (vxc_option_id id = 0; id < OPT_COUNT; id++)
        if (wanted[id]) {
            vxc_setting setting = {VXC_LEVEL_CALLER, "given"};
            memcpy(setting.numbers, own->at[id].numbers, sizeof setting.numbers);
            vxc_options_put(options, id, &setting);
        }
    if (listed->rows)
        VXC_TRY(vxc_options_set_numbers(options, "angles", listed->numbers, listed->rows, report));
    if (type == VXC_FLOAT32) {
        vxc_options_clear(options, OPT_WHITE_LEVEL);
        return vxc_options_set(options, "input-kind", "attenuation", report);
    }
    vxc_options_clear(options, OPT_INPUT_KIND);
    return vxc_options_set_numbers(options, "white-level", &(double){VXC_SIMULATED_WHITE}, 1,
                                   report);
}
