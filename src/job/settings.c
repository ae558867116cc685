#include "job/settings.h"

#include <stdlib.h>

#include "core/text.h"
#include "inspect/check.h"
#include "job/resolve/motion.h"
#include "job/resolve/resolve.h"
#include "methods/solver.h"

vxc_status vxc_settings_begin(vxc_settings *self, const vxc_settings *from, vxc_report *report) {
    *self = (vxc_settings){
        .purpose = from->purpose, .box = from->box, .sketch = from->sketch, .scans = from->scans};
    memcpy(self->spans, from->spans, sizeof self->spans);
    return vxc_options_copy(&self->options, from->options, report);
}

void vxc_settings_free(vxc_settings *self) {
    vxc_trajectory_free(&self->remade);
    vxc_corrections_free(&self->corrections);
    vxc_design_free(&self->design);
    vxc_design_free(&self->widened);
    vxc_trajectory_free(&self->moved);
    vxc_options_destroy(self->options);
}

void vxc_stack_heights(double heights[VXC_MAX_SCANS], const vxc_settings *self) {
    const double *stated = self->options->at[OPT_HEIGHTS].list;
    for (int i = 0; i < self->scans; i++)
        heights[i] = stated ? stated[i]
                     : i    ? heights[i - 1] + self->spans[i - 1][1] - self->spans[i][0]
                            : 0;
}

/* How far a stack's first scan would have to climb to span all. */
static vxc_course course_of_stack(const vxc_settings *self) {
    double heights[VXC_MAX_SCANS], level = self->problem.geometry.circle.height;
    vxc_course course = {VXC_STACK, {INFINITY, -INFINITY}};
    vxc_stack_heights(heights, self);
    for (int i = 0; i < self->scans; i++) {
        course.heights[0] =
            fmin(course.heights[0], level + heights[i] + self->spans[i][0] - self->spans[0][0]);
        course.heights[1] =
            fmax(course.heights[1], level + heights[i] + self->spans[i][1] - self->spans[0][1]);
    }
    return course;
}

/* Forgets a box that was derived for another centre. */
static vxc_status try_grid(vxc_settings *self, const vxc_trajectory *geometry, vxc_report *report) {
    static const vxc_option_id derived[] = {OPT_SIZE, OPT_OFFSET};
    for (int i = 0; i < VXC_COUNT(derived); i++)
        if (!vxc_stated(self->options, derived[i]))
            vxc_options_put(self->options, derived[i], &(vxc_setting){0});
    vxc_trajectory spanned = *geometry;
    if (self->scans)
        spanned.course = course_of_stack(self);
    return vxc_resolve_grid(&self->problem.grid, self->options, &spanned, report);
}

/* While the centre is unknown, a crop past the box may yet fit an offset detector's wider box. */
static vxc_status resolve_grid(vxc_settings *self, vxc_report *report) {
    const vxc_trajectory *geometry = &self->problem.geometry;
    vxc_trajectory offset = *geometry;
    offset.detector.center[VXC_COLUMN] = -vxc_axis_offset(&offset);
    bool needs_offset = self->options->at[OPT_CENTER].is_auto &&
                        try_grid(self, geometry, NULL) != VXC_OK &&
                        try_grid(self, &offset, NULL) == VXC_OK;
    return try_grid(self, needs_offset ? &offset : geometry, report);
}

#define CHECKPOINT_SECONDS 30.0 /* at least, for `auto` */

static bool takes(const vxc_solver *solver, vxc_option_id id) {
    if (solver && (id == OPT_TV_WEIGHT || id == OPT_MBIR_WEIGHT))
        return solver->weight && strcmp(solver->weight, vxc_name(id)) == 0;
    return solver && (id != OPT_TOLERANCE || solver->tolerance > 0);
}

/* `columns` are those after binning. */
static vxc_status resolve_method(vxc_method_choice *choice, vxc_options *options, double columns,
                                 vxc_report *report) {
    static const char any[] = "sirt`, `cgls`, `tv` or `mbir";
    *choice = (vxc_method_choice){
        .method = vxc_method_named(vxc_setting_text((char[16]){0}, 16, options, OPT_METHOD))};
    const vxc_solver *solver = choice->method->solver;
    const struct {
        vxc_option_id id;
        const char *methods;
        double initial;
    } rows[] = {{OPT_ITERATIONS, any, solver ? solver->iterations(columns) : 0},
                {OPT_TV_WEIGHT, "tv", 1},
                {OPT_MBIR_WEIGHT, "mbir", 1},
                {OPT_TOLERANCE, "mbir", solver ? solver->tolerance : 0},
                {OPT_START_FROM, any,
                 vxc_choice_index(OPT_START_FROM, solver && solver->from_fdk ? "fdk" : "zero")}};
    for (int i = 0; i < VXC_COUNT(rows); i++) {
        vxc_option_id id = rows[i].id;
        if (takes(solver, id))
            vxc_options_derive(options, id, "default", &rows[i].initial);
        else if (vxc_stated(options, id) && options->at[id].level >= options->at[OPT_METHOD].level)
            return vxc_refuse(report, "%s%s is for `method %s`; add that, or remove it",
                              vxc_name(id), VXC_WHERE(options, id), rows[i].methods);
        else
            vxc_options_clear(options, id);
    }
    if (!solver)
        return VXC_OK;
    choice->iterations = vxc_integer(options, OPT_ITERATIONS);
    choice->unlimited = !vxc_stated(options, OPT_ITERATIONS);
    choice->weight =
        vxc_number(options, takes(solver, OPT_TV_WEIGHT) ? OPT_TV_WEIGHT : OPT_MBIR_WEIGHT);
    choice->tolerance = vxc_number(options, OPT_TOLERANCE);
    choice->thrifty = options->at[OPT_CHECKPOINT].is_auto;
    choice->interval = choice->thrifty ? CHECKPOINT_SECONDS : vxc_number(options, OPT_CHECKPOINT);
    choice->interval = choice->interval > 0 ? choice->interval : INFINITY;
    choice->local = solver->tolerance > 0;
    choice->from_fdk = vxc_chosen(options, OPT_START_FROM, "fdk");
    /* A solver that converges only has to undo the noise of a sharp start. */
    choice->window = solver->tolerance > 0 && vxc_chosen(options, OPT_FILTER, "ram-lak")
                         ? VXC_HANN
                         : (vxc_window)vxc_integer(options, OPT_FILTER);
    return VXC_OK;
}

/* This follows the box, which is that of the still scan. */
static vxc_status resolve_motion(vxc_settings *self, const vxc_acquisition *scan,
                                 vxc_report *report) {
    self->still = self->problem.geometry;
    if (!vxc_has_motion(self->options))
        return VXC_OK;
    vxc_move *moves = vxc_moves_of(self->options, scan);
    vxc_status status = moves ? vxc_trajectory_move(&self->moved, &self->still, moves, report)
                              : vxc_no_memory(report);
    free(moves);
    self->problem.geometry = self->moved;
    if (status == VXC_OK && !(vxc_fov_radius(&self->moved) > 0))
        return vxc_refuse(report,
                          "shifts%s put the axis off the detector; give how far each picture has "
                          "moved from `center`, in pixels",
                          VXC_WHERE(self->options, OPT_SHIFTS));
    return status;
}

vxc_status vxc_settings_resolve(vxc_settings *self, const vxc_acquisition *scan,
                                vxc_report *report) {
    vxc_options *options = self->options;
    vxc_problem *problem = &self->problem;
    if (scan->recipe.needed)
        VXC_TRY(vxc_poses_remake(&self->remade, options, &scan->recipe, report));
    *problem = (vxc_problem){.geometry = scan->recipe.needed ? self->remade : scan->trajectory,
                             .pixel_type = vxc_pixel_type(scan->views->stored),
                             .bin = vxc_integer(options, OPT_BIN),
                             .grid = self->box,
                             .mask = vxc_chosen(options, OPT_MASK, "fov"),
                             .exact = vxc_chosen(options, OPT_PRECISION, "exact"),
                             .may_merge = vxc_chosen(options, OPT_PRECISION, "draft"),
                             .window = (vxc_window)vxc_integer(options, OPT_FILTER),
                             .cutoff = vxc_number(options, OPT_CUTOFF)};
    VXC_TRY(vxc_resolve_detector(&problem->geometry, options, report));
    if (!self->box.size[VXC_X])
        VXC_TRY(resolve_grid(self, report));
    VXC_TRY(resolve_motion(self, scan, report));
    problem->plate = vxc_resolve_plate(options, &problem->geometry);
    VXC_TRY(resolve_method(&self->choice, options, (double)scan->views->columns / problem->bin,
                           report));
    self->choice.local |= self->sketch;
    VXC_TRY(vxc_values_resolve(&self->values, options, report));
    VXC_TRY(vxc_resolve_tuning(&self->tuning, options, &scan->stored->resident, report));
    self->tuning.live = self->purpose == VXC_TO_RECONSTRUCT_LIVE;
    VXC_TRY(vxc_design_make(&self->design, problem, report));

    const int *size = problem->grid.size;
    const double shape[] = {size[VXC_Z], size[VXC_Y], size[VXC_X]};
    vxc_report_put(report, (vxc_value){"shape", NULL, "derived", VXC_VALUE_NUMBERS, 3, shape});
    vxc_report_number(report, "fov-radius", vxc_field_radius(&self->design), "derived");
    vxc_range seen = vxc_design_complete(&self->design);
    const double ends[] = {seen.first, seen.first + seen.count};
    vxc_report_put(report,
                   (vxc_value){"complete-slices", NULL, "derived", VXC_VALUE_NUMBERS, 2, ends});
    vxc_report_number(report, "views-used", scan->views->views, "counted");
    const vxc_stage_scan staged = {.geometry = &self->design.measured,
                                   .bin = problem->bin,
                                   .in_pixels = problem->grid.in_pixels,
                                   .flats = scan->flats,
                                   .late_flats = scan->late_flats,
                                   .numbers = scan->numbers,
                                   .stored_views = scan->stored_views};
    VXC_TRY(vxc_stages_configure(&self->corrections, options, &staged, report));
    return vxc_resolve_outline(self, report);
}

vxc_status vxc_option_adopt(vxc_options *options, vxc_option_id id, const double *numbers,
                            int count, vxc_report *report) {
    const vxc_setting *asked = &options->at[id];
    if (!(asked->is_auto || asked->or_mirrored || (id == OPT_HEIGHTS && asked->is_metadata)) ||
        vxc_row(id)->flags & VXC_CHANGES_ROUNDING)
        return VXC_OK;
    VXC_TRY(vxc_options_set_numbers(options, vxc_name(id), numbers, (size_t)count, report));
    vxc_format(options->at[id].origin, sizeof options->at[id].origin, "recorded");
    return VXC_OK;
}

bool vxc_awaits_bench(const vxc_settings *self) {
    return vxc_bench_auto(self->options) != OPT_COUNT ||
           (self->options->at[OPT_CENTER_ROW].or_mirrored && self->purpose == VXC_TO_RECONSTRUCT);
}

vxc_status vxc_settings_check(const vxc_settings *self, vxc_report *report) {
    if (self->scans) /* each of them is checked */
        return VXC_OK;
    bool filtered = self->purpose != VXC_TO_PROJECT && !vxc_iterates(self);
    return vxc_run_checks(VXC_AT_GEOMETRY,
                          &(vxc_subject){.design = &self->design, .filtered = filtered}, report);
}

void vxc_volume_shape(const vxc_settings *self, int64_t shape[3]) {
    for (int axis = 0; axis < 3; axis++)
        shape[axis] = self->problem.grid.size[2 - axis];
}

void vxc_volume_corner(const vxc_settings *self, int corner[3]) {
    const double *box = self->options->at[OPT_SIZE].numbers;
    for (int axis = 0; axis < 3; axis++)
        corner[axis] = (int)lround(self->problem.grid.first[axis] + (box[axis] - 1) / 2);
}
