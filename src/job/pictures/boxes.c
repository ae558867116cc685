#include "job/pictures/boxes.h"

#include <stdlib.h>

#include "inspect/locate.h"
#include "job/resolve/motion.h"
#include "job/resolve/resolve.h"
#include "job/stack/members.h"

enum { FEWEST_VIEWS = 180, LARGEST_BIN = 64 };

/* Pixels grow to a value of the picture at most, and leave the axis well inside the detector. */
int vxc_coarse_bin(const vxc_problem *job, int step) {
    const vxc_detector *detector = &job->geometry.detector;
    double pixel = vxc_at_axis(&job->geometry.circle, detector->pitch[VXC_COLUMN]);
    double axis = detector->center[VXC_COLUMN] + job->geometry.circle.shift / pixel;
    double room =
        fmin(fmin(axis, detector->columns - 1 - axis) / 8, vxc_coarsest_bin(&job->geometry));
    double most = fmin(fmin(step * job->grid.voxel[VXC_X] / pixel + 0.01, room), LARGEST_BIN);
    return step > 1 ? VXC_MAX((int)most, job->bin) : job->bin;
}

int vxc_coarse_stride(const vxc_problem *job) {
    return VXC_MAX(vxc_views_a_turn(&job->geometry) / FEWEST_VIEWS, 1);
}

int vxc_solving_step(const vxc_grid *box, int step) {
    for (;; step++) {
        double count = 1;
        for (int axis = 0; axis < 3; axis++)
            count *= ceil((double)box->size[axis] / step);
        if (count <= VXC_LARGEST_SOLVE)
            return step;
    }
}

void vxc_hold(vxc_options *options, const vxc_panel *whole, vxc_option_id id) {
    vxc_setting setting = whole->job.options->at[id];
    setting.level = VXC_LEVEL_CALLER;
    if (!setting.path && !setting.list)
        vxc_options_put(options, id, &setting);
    if (id == OPT_ARC) /* a step was at most its start */
        vxc_options_clear(options, OPT_ANGLE_STEP);
}

void vxc_record_measured(vxc_report *record, const vxc_job *job, vxc_option_id id) {
    const vxc_setting *setting = &job->options->at[id];
    vxc_value value = {vxc_name(id),    "", "", VXC_VALUE_NUMBERS, vxc_row(id)->count,
                       setting->numbers};
    if (id == OPT_ALIGN) {
        vxc_motion_publish(job->options, 0, record);
        vxc_members_publish_motion(job, record);
    } else if (vxc_row(id)->flags & VXC_IS_LIST && setting->list) {
        value.count = (int)setting->list_count;
        value.numbers = setting->list;
        vxc_report_put(record, value);
    } else if (job->dataset->scans && vxc_is_each_scans_own(id)) {
        vxc_members_publish(job, id, record);
    } else if (vxc_was_measured(job->options, id)) {
        vxc_report_put(record, value);
    }
}

static vxc_status open_binned(vxc_panel *panel, const vxc_boxes *of, int step, vxc_report *report) {
    const double bin = vxc_coarse_bin(&of->whole->job.settings->problem, step);
    vxc_options *options = NULL;
    vxc_status status = vxc_options_copy(&options, of->options, report);
    if (status == VXC_OK) {
        vxc_hold(options, of->whole, OPT_VOXEL_SIZE); /* so that `roi` means the same */
        vxc_hold(options, of->whole, OPT_SIZE);
        vxc_hold(options, of->whole, OPT_OFFSET);
        status = vxc_options_set_numbers(options, "bin", &bin, 1, report);
    }
    if (status == VXC_OK)
        status = vxc_panel_open(panel, NULL, of->inputs, of->count, options, of->record, report);
    vxc_options_destroy(options);
    return status;
}

vxc_status vxc_boxes_open(vxc_panel *panel, const vxc_boxes *of, const vxc_grid *box,
                          vxc_coarseness coarse, const vxc_run *run, vxc_report *report) {
    VXC_TRY(open_binned(panel, of, coarse.step, report));
    if (coarse.by_fdk)
        VXC_TRY(vxc_stack_vary(&panel->dataset, (vxc_variant){.without = VXC_OF_METHOD}, report));
    VXC_TRY(vxc_panel_cut(panel, box, coarse.stride, report));
    return vxc_panel_calibrate(panel, of->whole, false, run, report);
}

vxc_status vxc_boxes_fill(float *voxels, const vxc_boxes *of, const vxc_grid *box,
                          vxc_coarseness coarse, const vxc_run *run, vxc_report *report) {
    vxc_panel panel = {0};
    vxc_status status = vxc_boxes_open(&panel, of, box, coarse, run, report);
    if (status == VXC_OK)
        status = vxc_panel_run(voxels, vxc_volume_bytes(box) / sizeof *voxels, &panel, run, report);
    vxc_panel_free(&panel);
    return status;
}

vxc_status vxc_boxes_locate(int point[3], const vxc_boxes *of, const vxc_grid *box,
                            const vxc_run *run, vxc_report *report) {
    vxc_grid grid = *box;
    for (int axis = 0; axis < 3; axis++)
        grid = vxc_grid_coarsen(grid, axis, vxc_locating_step(box, axis));
    const vxc_coarseness coarse = {vxc_locating_step(box, VXC_X),
                                   vxc_coarse_stride(&of->whole->job.settings->problem), true};
    float *values = malloc(vxc_volume_bytes(&grid));
    vxc_report *own = vxc_report_create();
    vxc_status status =
        values && own ? vxc_boxes_fill(values, of, &grid, coarse, run, own) : vxc_no_memory(report);
    if (status == VXC_OK)
        vxc_locate(point, box, values);
    else if (own)
        vxc_report_set_error(report, "%s", vxc_report_error(own));
    vxc_report_destroy(own);
    free(values);
    return status;
}
