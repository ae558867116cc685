/* The middle of a slice, without the views' moves and with them. */
#include "correct/trial.h"
#include "device/backends.h"
#include "job/calibration.h"
#include "job/pictures/pictures.h"

enum { SIDE = 512 }; /* voxels, which keep their size, since it is sharpness that is to be seen */

vxc_status vxc_picture_motion(vxc_plane planes[2], const vxc_job *job, const vxc_source *views,
                              const vxc_threads *threads, vxc_report *report) {
    const vxc_settings *settings = job->settings;
    vxc_problem problem = settings->problem;
    int corner[3];
    vxc_volume_corner(settings, corner);
    for (int axis = 0; axis < 3; axis++) {
        int size = problem.grid.size[axis], kept = axis == VXC_Z ? 1 : VXC_MIN(size, SIDE);
        int first = size / 2 - kept / 2;
        problem.grid = vxc_grid_crop(problem.grid, axis, (vxc_range){first, kept});
        corner[axis] += first;
    }
    const vxc_trial trial = {.job = &problem,
                             .from = {.views = views,
                                      .flat_field = &job->calibration->flat_field,
                                      .corrections = &(vxc_corrections){0}},
                             .backend = vxc_backend_for(VXC_MEMORY_HOST),
                             .tuning = &settings->tuning,
                             .threads = threads,
                             .bin = 1,
                             .stride = 1};
    for (int i = 0; i < 2; i++) {
        vxc_trial_volume slice;
        problem.geometry = i ? settings->moved : settings->still;
        planes[i] = vxc_section_of(&problem.grid, corner, VXC_Z, (int[]){1, 1, 1});
        vxc_format(planes[i].label, sizeof planes[i].label, "%s, z = %d", i ? "After" : "Before",
                   corner[VXC_Z]);
        vxc_status status = vxc_trial_reconstruct(&slice, &trial, "report", NULL, report);
        planes[i].values = slice.voxels;
        VXC_TRY(status);
    }
    return VXC_OK;
}
