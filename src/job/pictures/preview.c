/* Three sections, or a contact sheet, straight from a scan. */
#include <stdlib.h>
#include <string.h>

#include <voxcone/preview.h>

#include "core/text.h"
#include "job/pictures/panel.h"
#include "job/pictures/pictures.h"
#include "job/resolve/motion.h"
#include "job/resolve/resolve.h"
#include "job/stack/members.h"
#include "os/system.h"

/* A section reads about this many pixels. One that reads far fewer may be twice as long. */
enum { LONGEST_SIDE = 512, PIXEL_BUDGET = 3 << 28, FEWEST_VIEWS = 180, LARGEST_BIN = 64 };
#define LARGEST_SHEET 1e8 /* voxels */
#define LARGEST_SOLVE 8e6 /* voxels, of the volume that an iterative method's sections are from */

typedef struct {
    const vxc_input *inputs;
    size_t count;
    const vxc_run *run;
    vxc_report *report;
    vxc_options *options; /* for the next scan to be opened */
    vxc_report *record;   /* likewise: what has been measured for a stack */
    vxc_panel whole;      /* the scan that is calibrated for all the planes */
    vxc_output output;
    vxc_variation variation; /* without values, for sections */
    int step, stride;        /* of voxels and of views, for sections */
    vxc_sheet sheet;
    vxc_plane planes[VXC_MAX_TILES];
    float *solved;     /* that volume */
    int done, in_hand; /* planes that are finished, and that the present panel gives */
    const char *stage; /* of that panel, which takes the time */
    int64_t shown;
    char note[256];
} preview;

typedef vxc_status (*plane_maker)(preview *self, vxc_panel *panel, const vxc_run *run,
                                  vxc_report *report);

static vxc_status begin(preview *self, const vxc_options *given) {
    self->sheet = (vxc_sheet){self->planes, .note = self->note};
    self->options = vxc_options_create();
    self->record = vxc_report_create();
    /* Opening the scan repeats any warning. */
    bool copied =
        self->options && self->record && vxc_options_overlay(self->options, given, NULL) == VXC_OK;
    return copied ? VXC_OK : vxc_no_memory(self->report);
}

static vxc_status end(preview *self, vxc_status status) {
    vxc_planes_free(self->planes, VXC_MAX_TILES);
    free(self->solved);
    vxc_variation_free(&self->variation);
    vxc_panel_free(&self->whole);
    vxc_options_destroy(self->options);
    vxc_report_destroy(self->record);
    return status;
}

static vxc_status open_whole(preview *self) {
    vxc_panel_free(&self->whole);
    VXC_TRY(vxc_panel_open(&self->whole, &self->sheet.map, self->inputs, self->count, self->options,
                           self->record, self->report));
    self->sheet.unit = vxc_picture_unit(self->whole.job.grid);
    self->output.force = vxc_integer(self->whole.job.options, OPT_FORCE);
    self->output.inputs = &self->whole.dataset->inputs;
    VXC_TRY(vxc_dataset_keep_apart(self->whole.dataset, self->output.path, self->report));
    return vxc_sheet_write(&self->output, NULL, self->report);
}

/* States, for the scans that follow, what the whole scan has for an option of plain numbers. */
static void hold(preview *self, vxc_option_id id) {
    vxc_setting setting = self->whole.job.options->at[id];
    setting.level = VXC_LEVEL_CALLER;
    if (!setting.path && !setting.list)
        vxc_options_put(self->options, id, &setting);
    if (id == OPT_ARC) /* a step was at most its start */
        vxc_options_clear(self->options, OPT_ANGLE_STEP);
}

static bool is_shared(const preview *self, vxc_option_id id) {
    return !self->variation.count || vxc_keeps_measured(self->variation.id, id);
}

/* Each plane estimates its own tables, so here the stages serve only for an `auto` that is shared.
 */
static vxc_status calibrate_whole(preview *self) {
    const vxc_corrections *corrections = &self->whole.job.settings->corrections;
    bool skips_stages = true;
    for (int i = 0; i < corrections->count; i++) {
        const vxc_stage *stage = &corrections->stages[i];
        skips_stages &= !stage->is_auto || !is_shared(self, vxc_stage_option(stage->kind, 0));
    }
    VXC_TRY(vxc_panel_calibrate(&self->whole, NULL, skips_stages, self->run, self->report));
    const vxc_job *job = &self->whole.job;
    for (vxc_option_id id = 0; id < OPT_COUNT; id++) {
        const vxc_setting *setting = &job->options->at[id];
        if (!is_shared(self, id))
            continue;
        if (vxc_row(id)->flags & VXC_IS_LIST && setting->list)
            vxc_report_put(self->record, (vxc_value){vxc_name(id), "", "", VXC_VALUE_NUMBERS,
                                                     (int)setting->list_count, setting->list});
        else if (job->dataset->scans && vxc_is_each_scans_own(id))
            vxc_members_publish(job, id, self->record);
        else if (vxc_was_measured(job->options, id))
            hold(self, id);
    }
    if (is_shared(self, OPT_ALIGN)) {
        vxc_motion_publish(job->options, 0, self->record);
        vxc_members_publish_motion(job, self->record);
    }
    return vxc_check_whole(self->record, self->report);
}

/* Shows all the planes as one stage. */
static int forward_progress(void *user, const char *stage, int64_t done, int64_t total) {
    preview *self = user;
    int64_t within =
        self->stage && strcmp(stage, self->stage) == 0 && total ? 100 * done / total : 0;
    within = strcmp(stage, "write") == 0 ? 100 : within;
    self->shown = VXC_MAX(self->shown, 100 * (int64_t)self->done + self->in_hand * within);
    return vxc_tick(self->run, "preview", self->shown, 100 * (int64_t)self->sheet.count, NULL) !=
           VXC_OK;
}

static vxc_status run_panel(preview *self, float *voxels, size_t count, const vxc_panel *panel,
                            const vxc_run *run, vxc_report *report) {
    const vxc_settings *settings = panel->job.settings;
    self->stage = vxc_iterates(settings) && !settings->scans ? "iterate" : "reconstruct";
    vxc_status status = vxc_panel_run(voxels, count, panel, run, report);
    self->stage = NULL;
    return status;
}

/* For a panel that is one voxel thick. */
static vxc_status fill_plane(preview *self, const vxc_panel *panel, const vxc_run *run,
                             vxc_report *report) {
    vxc_plane *plane = &self->planes[self->done];
    VXC_TRY(vxc_plane_take(plane, report));
    return run_panel(self, plane->values, vxc_plane_count(plane), panel, run, report);
}

/* Passes on the warnings of a kind that is new. */
static void forward_warnings(vxc_report *to, const vxc_report *from) {
    const vxc_warning *warning;
    for (size_t i = 0; (warning = vxc_report_warning(from, i)); i++)
        if (!vxc_has_warned(to, warning->code))
            vxc_warn(to, warning->code, "%s", warning->message);
}

/* Each panel gives `each` planes. It has a report of its own, since its values are not the job's.
 */
static vxc_status draw_planes(preview *self, int count, int each, plane_maker make) {
    double start = vxc_now();
    const vxc_run run = {sizeof run, forward_progress, self};
    self->in_hand = each;
    for (self->sheet.count = count; self->done < count; self->done += each) {
        vxc_report *own = vxc_report_create();
        if (!own)
            return vxc_no_memory(self->report);
        vxc_panel panel = {0};
        vxc_status status = make(self, &panel, &run, own);
        forward_warnings(self->report, own);
        const vxc_value *used = vxc_report_find(own, "views-used");
        if (used)
            vxc_report_put(self->report, *used);
        if (status != VXC_OK)
            vxc_report_set_error(self->report, "%s", vxc_report_error(own));
        vxc_panel_free(&panel);
        vxc_report_destroy(own);
        VXC_TRY(status);
    }
    vxc_report_time(self->report, "preview", vxc_now() - start);
    start = vxc_now();
    VXC_TRY(vxc_sheet_write(&self->output, &self->sheet, self->report));
    vxc_report_time(self->report, "write", vxc_now() - start);
    return VXC_OK;
}

/* Pixels grow to a value of the picture at most, and leave the axis well inside the detector. */
static int choose_bin(const vxc_problem *job, int step) {
    const vxc_detector *detector = &job->geometry.detector;
    double pixel = vxc_at_axis(&job->geometry.circle, detector->pitch[VXC_COLUMN]);
    double axis = detector->center[VXC_COLUMN] + job->geometry.circle.shift / pixel;
    double room =
        fmin(fmin(axis, detector->columns - 1 - axis) / 8, vxc_coarsest_bin(&job->geometry));
    double most = fmin(fmin(step * job->grid.voxel[VXC_X] / pixel + 0.01, room), LARGEST_BIN);
    return step > 1 ? VXC_MAX((int)most, job->bin) : job->bin;
}

static double coarse_voxels(const int size[3], int step) {
    double count = 1;
    for (int axis = 0; axis < 3; axis++)
        count *= ceil((double)size[axis] / step);
    return count;
}

static vxc_status coarsen(preview *self) {
    const vxc_settings *settings = self->whole.job.settings;
    const vxc_problem *job = &settings->problem;
    const int *size = job->grid.size;
    int longest = VXC_MAX(size[VXC_X], VXC_MAX(size[VXC_Y], size[VXC_Z]));
    int all = job->geometry.views, sparsest = vxc_views_a_turn(&job->geometry) / FEWEST_VIEWS;
    double pixels = (double)settings->design.stored_rows.count * job->geometry.detector.columns;
    double load = all * pixels / PIXEL_BUDGET;
    int side = load < 0.25 ? 2 * LONGEST_SIDE : LONGEST_SIDE;
    self->step = VXC_DIVIDE_UP(longest, side);
    while (vxc_iterates(settings) && coarse_voxels(size, self->step) > LARGEST_SOLVE)
        self->step++;
    self->stride = (int)fmax(fmin(ceil(load), sparsest), 1);
    int bin = choose_bin(job, self->step);
    int views = VXC_DIVIDE_UP(all, self->stride);

    vxc_report_number(self->report, "preview-step", self->step, "derived");
    vxc_report_number(self->report, "preview-bin", bin, "derived");
    vxc_report_number(self->report, "preview-views", views, "derived");
    char voxels[48] = "Full resolution";
    if (self->step > 1)
        vxc_format(voxels, sizeof voxels, "Voxels %d times as large", self->step);
    vxc_format(self->note, sizeof self->note, "%s, bin %d, %d of %d views%s%s", voxels, bin, views,
               all, vxc_iterates(settings) ? ", " : "",
               vxc_iterates(settings) ? settings->choice.method->name : "");
    hold(self, OPT_VOXEL_SIZE); /* so that `roi` means the same under another bin */
    hold(self, OPT_SIZE);
    hold(self, OPT_OFFSET);
    return vxc_options_set_numbers(self->options, "bin", &(double){bin}, 1, self->report);
}

static void coarsen_axis(vxc_grid *grid, int axis, int step) {
    grid->first[axis] = (grid->first[axis] + (step - 1) / 2.0) / step;
    grid->size[axis] = VXC_DIVIDE_UP(grid->size[axis], step);
    grid->voxel[axis] *= step;
}

/* Describes a plane, and gives the steps along each axis. */
static void place_section(preview *self, int normal, int steps[3]) {
    const vxc_settings *settings = self->whole.job.settings;
    int corner[3];
    vxc_volume_corner(settings, corner);
    for (int axis = 0; axis < 3; axis++)
        steps[axis] = VXC_MIN(self->step, settings->problem.grid.size[axis]);
    self->planes[VXC_Z - normal] = vxc_section_of(&settings->problem.grid, corner, normal, steps);
}

static vxc_status open_box(preview *self, vxc_panel *panel, const vxc_grid *box, const vxc_run *run,
                           vxc_report *report) {
    VXC_TRY(vxc_panel_open(panel, NULL, self->inputs, self->count, self->options, self->record,
                           report));
    VXC_TRY(vxc_panel_cut(panel, box, self->stride, report));
    return vxc_panel_calibrate(panel, &self->whole, false, run, report);
}

static vxc_status make_section(preview *self, vxc_panel *panel, const vxc_run *run,
                               vxc_report *report) {
    int normal = VXC_Z - self->done, steps[3];
    vxc_grid grid = self->whole.job.settings->problem.grid;
    place_section(self, normal, steps);
    grid = vxc_grid_crop(grid, normal, (vxc_range){grid.size[normal] / 2, 1});
    for (int axis = 0; axis < 3; axis++)
        coarsen_axis(&grid, axis, axis == normal ? 1 : steps[axis]);
    VXC_TRY(open_box(self, panel, &grid, run, report));
    return fill_plane(self, panel, run, report);
}

/* An upright section needs every slice solved for, so all three are cut from one volume. */
static vxc_status solve_sections(preview *self, vxc_panel *panel, const vxc_run *run,
                                 vxc_report *report) {
    vxc_grid grid = self->whole.job.settings->problem.grid;
    size_t middle[3];
    for (int axis = 0, steps[3]; axis < 3; axis++) {
        place_section(self, axis, steps);
        middle[axis] = (size_t)(grid.size[axis] / 2 / steps[axis]);
        coarsen_axis(&grid, axis, steps[axis]);
    }
    VXC_TRY(open_box(self, panel, &grid, run, report));
    self->solved = malloc(vxc_volume_bytes(&grid));
    if (!self->solved)
        return vxc_no_memory(report);
    VXC_TRY(
        run_panel(self, self->solved, vxc_volume_bytes(&grid) / sizeof(float), panel, run, report));
    const size_t strides[] = {1, (size_t)grid.size[VXC_X], vxc_slice_voxels(&grid)};
    for (int normal = 0; normal < 3; normal++) {
        vxc_plane *plane = &self->planes[VXC_Z - normal];
        VXC_TRY(vxc_plane_take(plane, report));
        const float *first = self->solved + middle[normal] * strides[normal];
        size_t across = strides[plane->axes[0] - 'x'], up = strides[plane->axes[1] - 'x'];
        for (size_t i = 0, width = (size_t)plane->size[0]; i < vxc_plane_count(plane); i++)
            plane->values[i] = first[i % width * across + i / width * up];
    }
    return VXC_OK;
}

static vxc_status draw_sections(preview *self, const vxc_options *given) {
    VXC_TRY(begin(self, given));
    VXC_TRY(open_whole(self));
    VXC_TRY(calibrate_whole(self));
    VXC_TRY(coarsen(self));
    return vxc_iterates(self->whole.job.settings) ? draw_planes(self, 3, 3, solve_sections)
                                                  : draw_planes(self, 3, 1, make_section);
}

vxc_status vxc_preview_sections(const char *input, const vxc_options *options, const char *path,
                                const vxc_run *run, vxc_report *report) {
    return vxc_preview_stack(&(vxc_input){input ? input : ""}, 1, options, NULL, NULL, path, run,
                             report);
}

static vxc_status choose_value(preview *self, int index, vxc_report *report) {
    vxc_option_id id = self->variation.id;
    return vxc_options_set(self->options, vxc_name(id), self->variation.values[index], report);
}

static vxc_status check_sheet(const preview *self, const vxc_panel *panel, vxc_report *report) {
    const vxc_grid *grid = panel->job.grid;
    if ((double)vxc_slice_voxels(grid) * self->variation.count <= LARGEST_SHEET)
        return VXC_OK;
    return vxc_refuse(report,
                      "vary: %d slices of %d x %d voxels are too large for one picture; give fewer "
                      "values, or a part of the slice with `roi`",
                      self->variation.count, grid->size[VXC_X], grid->size[VXC_Y]);
}

static vxc_status make_tile(preview *self, vxc_panel *panel, const vxc_run *run,
                            vxc_report *report) {
    VXC_TRY(choose_value(self, self->done, report));
    VXC_TRY(vxc_panel_open(panel, NULL, self->inputs, self->count, self->options, self->record,
                           report));
    /* A value may name files of its own. */
    const vxc_output output = {self->output.path, self->output.force, &panel->dataset->inputs};
    VXC_TRY(vxc_sheet_write(&output, NULL, report));
    VXC_TRY(vxc_panel_cut(panel, NULL, 1, report));
    bool same_flats = vxc_keeps_measured(self->variation.id, OPT_WHITE_LEVEL);
    VXC_TRY(vxc_panel_calibrate(panel, same_flats ? &self->whole : NULL, false, run, report));
    VXC_TRY(check_sheet(self, panel, report));

    int corner[3];
    vxc_volume_corner(panel->job.settings, corner);
    vxc_plane *plane = &self->planes[self->done];
    *plane = vxc_section_of(panel->job.grid, corner, VXC_Z, (int[]){1, 1, 1});
    vxc_format(plane->label, sizeof plane->label, "%s = %.40s, z = %d",
               vxc_name(self->variation.id), self->variation.values[self->done], corner[VXC_Z]);
    return fill_plane(self, panel, run, report);
}

/* The scan is calibrated with the middle value, since it may not open without one. */
static vxc_status draw_sheet(preview *self, const vxc_options *given, const char *name,
                             const char *values) {
    vxc_variation *variation = &self->variation;
    VXC_TRY(vxc_variation_parse(variation, name, values, self->report));
    VXC_TRY(begin(self, given));
    VXC_TRY(choose_value(self, variation->count / 2, self->report));
    VXC_TRY(open_whole(self));
    if (variation->id == OPT_CENTER && self->whole.job.options->at[OPT_TILT].is_auto) {
        /* A wrong centre would spoil the tilt. */
        VXC_TRY(vxc_options_set(self->options, "center", "auto", self->report));
        VXC_TRY(open_whole(self));
    }
    VXC_TRY(check_sheet(self, &self->whole, self->report));
    VXC_TRY(calibrate_whole(self));
    vxc_report_text(self->report, vxc_name(variation->id), values, "varied");
    vxc_report_number(self->report, "tiles", variation->count, "derived");
    return draw_planes(self, variation->count, 1, make_tile);
}

vxc_status vxc_preview_sheet(const char *input, const vxc_options *options, const char *name,
                             const char *values, const char *path, const vxc_run *run,
                             vxc_report *report) {
    vxc_report_begin(report);
    preview self = {&(vxc_input){input ? input : ""}, 1, run, report, .output.path = path};
    return end(&self, draw_sheet(&self, options, name, values));
}

vxc_status vxc_preview_stack(const vxc_input *inputs, size_t count, const vxc_options *options,
                             const char *name, const char *values, const char *path,
                             const vxc_run *run, vxc_report *report) {
    vxc_report_begin(report);
    preview self = {inputs, count, run, report, .output.path = path};
    return end(&self, name || values ? draw_sheet(&self, options, name, values)
                                     : draw_sections(&self, options));
}
