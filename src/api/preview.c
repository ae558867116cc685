/* Three sections, or a contact sheet, straight from a scan. */
#include <stdlib.h>
#include <string.h>

#include <voxcone/preview.h>

#include "api/panel.h"
#include "api/pictures.h"
#include "api/variation.h"
#include "base/system.h"
#include "base/text.h"

/* A section reads about this many pixels. One that reads far fewer may be twice as long. */
enum { LONGEST_SIDE = 512, PIXEL_BUDGET = 3 << 28, FEWEST_VIEWS = 180, LARGEST_BIN = 64 };
#define LARGEST_SHEET 1e8 /* voxels */

typedef struct {
    const char *input;
    const vxc_run *run;
    vxc_report *report;
    vxc_options *options; /* for the next scan to be opened */
    vxc_scan *whole;      /* the one that is surveyed for all the planes */
    vxc_output output;
    vxc_variation variation; /* without values, for sections */
    int step, stride;        /* of voxels and of views, for sections */
    vxc_sheet sheet;
    vxc_plane planes[VXC_MAX_TILES];
    int done;
    char note[256];
} preview;

typedef vxc_status (*plane_maker)(preview *self, vxc_scan **scan, const vxc_run *run,
                                  vxc_report *report);

static vxc_status begin(preview *self, const vxc_options *given) {
    self->sheet = (vxc_sheet){self->planes, .note = self->note};
    self->options = vxc_options_create();
    if (!self->options)
        return vxc_no_memory(self->report);
    /* Opening the scan repeats any warning. */
    return vxc_options_overlay(self->options, given, NULL) ? vxc_no_memory(self->report) : VXC_OK;
}

static void end(preview *self) {
    vxc_planes_free(self->planes, VXC_MAX_TILES);
    vxc_variation_free(&self->variation);
    vxc_scan_destroy(self->whole);
    vxc_options_destroy(self->options);
}

static vxc_status open_whole(preview *self) {
    vxc_scan_destroy(self->whole);
    VXC_TRY(
        vxc_panel_open(&self->whole, &self->sheet.map, self->input, self->options, self->report));
    self->sheet.unit = vxc_scan_unit(self->whole);
    self->output.force = vxc_integer(self->whole->options, OPT_FORCE);
    self->output.inputs = &self->whole->inputs;
    VXC_TRY(vxc_scan_keep_apart(self->whole, self->output.path, self->report));
    return vxc_sheet_write(&self->output, NULL, self->report);
}

/* States, for the scans that follow, what the whole scan has for an option of plain numbers. */
static void hold(preview *self, vxc_option_id id) {
    vxc_setting setting = self->whole->options->at[id];
    setting.level = VXC_LEVEL_CALLER;
    if (!setting.path && !setting.list)
        vxc_options_put(self->options, id, &setting);
}

static bool is_shared(const preview *self, vxc_option_id id) {
    return !self->variation.count || vxc_keeps_measured(self->variation.id, id);
}

/* Each plane measures its own drift and rings, so here they serve only to fit beam hardening. */
static vxc_status survey_whole(preview *self) {
    self->whole->skips_corrections = !self->whole->options->at[OPT_BEAM_HARDENING].is_auto ||
                                     !is_shared(self, OPT_BEAM_HARDENING);
    VXC_TRY(vxc_scan_survey(self->whole, self->run, self->report));
    for (vxc_option_id id = 0; id < OPT_COUNT; id++)
        if (vxc_was_surveyed(self->whole->options, id) && is_shared(self, id))
            hold(self, id);
    return VXC_OK;
}

/* Shows all the planes as one stage. */
static int forward_progress(void *user, const char *stage, int64_t done, int64_t total) {
    const preview *self = user;
    int64_t within = strcmp(stage, "reconstruct") == 0 && total ? 100 * done / total : 0;
    within = strcmp(stage, "write") == 0 ? 100 : within;
    return vxc_tick(self->run, "preview", 100 * self->done + within, 100 * self->sheet.count,
                    NULL) != VXC_OK;
}

/* Passes on the warnings of a kind that is new. */
static void forward_warnings(vxc_report *to, const vxc_report *from) {
    const vxc_warning *warning, *known;
    for (size_t i = 0; (warning = vxc_report_warning(from, i)); i++) {
        size_t k = 0;
        while ((known = vxc_report_warning(to, k)) && strcmp(known->code, warning->code) != 0)
            k++;
        if (!known)
            vxc_warn(to, warning->code, "%s", warning->message);
    }
}

/* Each plane has a report of its own, since its values are not the job's. */
static vxc_status make_planes(preview *self, int count, plane_maker make) {
    double start = vxc_now();
    const vxc_run run = {sizeof run, forward_progress, self};
    for (self->sheet.count = count; self->done < count; self->done++) {
        vxc_report *own = vxc_report_create();
        if (!own)
            return vxc_no_memory(self->report);
        vxc_scan *scan = NULL;
        vxc_status status = make(self, &scan, &run, own);
        forward_warnings(self->report, own);
        if (status != VXC_OK)
            vxc_report_set_error(self->report, "%s", vxc_report_error(own));
        vxc_scan_destroy(scan);
        vxc_report_destroy(own);
        VXC_TRY(status);
    }
    vxc_report_time(self->report, "preview", vxc_now() - start);
    return VXC_OK;
}

static vxc_status write_picture(preview *self) {
    double start = vxc_now();
    VXC_TRY(vxc_sheet_write(&self->output, &self->sheet, self->report));
    vxc_report_time(self->report, "write", vxc_now() - start);
    return VXC_OK;
}

/* Pixels grow to a value of the picture at most, and leave the axis well inside the detector. */
static int choose_bin(const vxc_job *job, int step) {
    const vxc_detector *detector = &job->geometry.detector;
    double pixel = detector->pitch[VXC_COLUMN] * job->geometry.sod / job->geometry.sdd;
    double axis = detector->center[VXC_COLUMN] + job->geometry.shift / pixel;
    double room = fmin(fmin(axis, detector->columns - 1 - axis) / 8, detector->rows);
    double most = fmin(fmin(step * job->grid.voxel[VXC_X] / pixel + 0.01, room), LARGEST_BIN);
    return step > 1 ? VXC_MAX((int)most, job->bin) : job->bin;
}

static vxc_status coarsen(preview *self) {
    const vxc_job *job = &self->whole->job;
    const int *size = job->grid.size;
    int longest = VXC_MAX(size[VXC_X], VXC_MAX(size[VXC_Y], size[VXC_Z]));
    int all = job->geometry.views, sparsest = all / FEWEST_VIEWS;
    double pixels = (double)self->whole->design.stored_rows.count * job->geometry.detector.columns;
    double load = all * pixels / PIXEL_BUDGET;
    int side = load < 0.25 ? 2 * LONGEST_SIDE : LONGEST_SIDE;
    self->step = VXC_DIVIDE_UP(longest, side);
    self->stride = (int)fmax(fmin(ceil(load), sparsest), 1);
    int bin = choose_bin(job, self->step);
    int views = VXC_DIVIDE_UP(all, self->stride);

    vxc_report_number(self->report, "preview-step", self->step, "derived");
    vxc_report_number(self->report, "preview-bin", bin, "derived");
    vxc_report_number(self->report, "preview-views", views, "derived");
    char voxels[48] = "Full resolution";
    if (self->step > 1)
        vxc_format(voxels, sizeof voxels, "Voxels %d times as large", self->step);
    vxc_format(self->note, sizeof self->note, "%s, bin %d, %d of %d views", voxels, bin, views,
               all);
    hold(self, OPT_VOXEL_SIZE); /* so that `roi` means the same under another bin */
    hold(self, OPT_SIZE);
    hold(self, OPT_OFFSET);
    return vxc_options_set_numbers(self->options, "bin", &(double){bin}, 1, self->report);
}

static vxc_status make_section(preview *self, vxc_scan **scan, const vxc_run *run,
                               vxc_report *report) {
    int normal = VXC_Z - self->done, steps[3], corner[3];
    vxc_grid grid = self->whole->job.grid;
    vxc_scan_corner(self->whole, corner);
    for (int axis = 0; axis < 3; axis++)
        steps[axis] = VXC_MIN(self->step, grid.size[axis]);
    vxc_plane *plane = &self->planes[self->done];
    *plane = vxc_section_of(&grid, corner, normal, steps);
    for (int axis = 0; axis < 3; axis++) {
        int half = grid.size[axis] / 2, step = steps[axis];
        if (axis == normal) {
            grid.first[axis] += half;
            grid.size[axis] = 1;
        } else {
            grid.first[axis] = (grid.first[axis] + (step - 1) / 2.0) / step;
            grid.size[axis] = VXC_DIVIDE_UP(grid.size[axis], step);
            grid.voxel[axis] *= step;
        }
    }
    VXC_TRY(vxc_panel_open(scan, NULL, self->input, self->options, report));
    VXC_TRY(vxc_panel_thin(*scan, &grid, self->stride, report));
    VXC_TRY(vxc_panel_share_levels(*scan, self->whole, report));
    return vxc_panel_run(plane, *scan, run, report);
}

static vxc_status draw_sections(preview *self, const vxc_options *given) {
    VXC_TRY(begin(self, given));
    VXC_TRY(open_whole(self));
    VXC_TRY(survey_whole(self));
    VXC_TRY(coarsen(self));
    VXC_TRY(make_planes(self, 3, make_section));
    return write_picture(self);
}

vxc_status vxc_preview_sections(const char *input, const vxc_options *options, const char *path,
                                const vxc_run *run, vxc_report *report) {
    vxc_report_begin(report);
    preview self = {input, run, report, .output = {path}};
    vxc_status status = draw_sections(&self, options);
    end(&self);
    return status;
}

static vxc_status choose_value(preview *self, int index, vxc_report *report) {
    vxc_option_id id = self->variation.id;
    return vxc_options_set(self->options, vxc_name(id), self->variation.values[index], report);
}

static vxc_status check_sheet(const preview *self, const vxc_scan *scan, vxc_report *report) {
    const vxc_grid *grid = &scan->job.grid;
    if ((double)vxc_slice_voxels(grid) * self->variation.count <= LARGEST_SHEET)
        return VXC_OK;
    return vxc_refuse(report,
                      "vary: %d slices of %d x %d voxels are too large for one picture; give fewer "
                      "values, or a part of the slice with `roi`",
                      self->variation.count, grid->size[VXC_X], grid->size[VXC_Y]);
}

static vxc_status make_tile(preview *self, vxc_scan **scan, const vxc_run *run,
                            vxc_report *report) {
    VXC_TRY(choose_value(self, self->done, report));
    VXC_TRY(vxc_panel_open(scan, NULL, self->input, self->options, report));
    /* A value may name files of its own. */
    const vxc_output output = {self->output.path, self->output.force, &(*scan)->inputs};
    VXC_TRY(vxc_sheet_write(&output, NULL, report));
    VXC_TRY(vxc_panel_slice(*scan, report));
    if (vxc_keeps_levels(self->variation.id))
        VXC_TRY(vxc_panel_share_levels(*scan, self->whole, report));
    VXC_TRY(vxc_scan_survey(*scan, run, report));
    VXC_TRY(check_sheet(self, *scan, report));

    int corner[3];
    vxc_scan_corner(*scan, corner);
    vxc_plane *plane = &self->planes[self->done];
    *plane = vxc_section_of(&(*scan)->job.grid, corner, VXC_Z, (int[]){1, 1, 1});
    vxc_format(plane->label, sizeof plane->label, "%s = %.40s, z = %d",
               vxc_name(self->variation.id), self->variation.values[self->done], corner[VXC_Z]);
    return vxc_panel_run(plane, *scan, run, report);
}

/* The scan is surveyed with the middle value, since it may not open without one. */
static vxc_status draw_sheet(preview *self, const vxc_options *given, const char *name,
                             const char *values) {
    vxc_variation *variation = &self->variation;
    VXC_TRY(vxc_variation_parse(variation, name, values, self->report));
    VXC_TRY(begin(self, given));
    VXC_TRY(choose_value(self, variation->count / 2, self->report));
    VXC_TRY(open_whole(self));
    if (variation->id == OPT_CENTER && self->whole->options->at[OPT_TILT].is_auto) {
        /* A wrong centre would spoil the tilt. */
        VXC_TRY(vxc_options_set(self->options, "center", "auto", self->report));
        VXC_TRY(open_whole(self));
    }
    VXC_TRY(check_sheet(self, self->whole, self->report));
    VXC_TRY(survey_whole(self));
    vxc_report_text(self->report, vxc_name(variation->id), values, "varied");
    vxc_report_number(self->report, "tiles", variation->count, "derived");
    VXC_TRY(make_planes(self, variation->count, make_tile));
    return write_picture(self);
}

vxc_status vxc_preview_sheet(const char *input, const vxc_options *options, const char *name,
                             const char *values, const char *path, const vxc_run *run,
                             vxc_report *report) {
    vxc_report_begin(report);
    preview self = {input, run, report, .output = {path}};
    vxc_status status = draw_sheet(&self, options, name, values);
    end(&self);
    return status;
}
