/* Reconstructs a scan into memory, and prints the attenuation in the middle of the volume.
 *
 *   cc reconstruct.c $(pkg-config --cflags --libs voxcone) -o reconstruct
 *   voxcone simulate -o scan && ./reconstruct scan/scan.ini
 */
#include <stdio.h>
#include <stdlib.h>

#include <voxcone/voxcone.h>

static vxc_status reconstruct(vxc_scan *scan, const vxc_array *volume, vxc_report *report) {
    vxc_plan *plan = NULL;
    vxc_status status = vxc_plan_create(&plan, scan, NULL, report);
    if (status == VXC_OK)
        status = vxc_plan_execute(plan, NULL, volume, NULL, report);
    vxc_plan_destroy(plan);
    return status;
}

static vxc_status print_middle(vxc_scan *scan, vxc_report *report) {
    vxc_status status = vxc_scan_survey(scan, NULL, report); /* which may widen the volume */
    if (status != VXC_OK)
        return status;
    int64_t shape[3];
    vxc_scan_volume_shape(scan, shape);
    int64_t nz = shape[0], ny = shape[1], nx = shape[2];
    float *voxels = malloc((size_t)(nz * ny * nx) * sizeof *voxels);
    if (!voxels)
        return VXC_ERROR_MEMORY;

    vxc_array volume = vxc_array_3d(voxels, VXC_FLOAT32, nz, ny, nx);
    status = reconstruct(scan, &volume, report);
    if (status == VXC_OK)
        printf("%g per mm\n", voxels[(nz / 2 * ny + ny / 2) * nx + nx / 2]);
    free(voxels);
    return status;
}

int main(int argc, char **argv) {
    if (argc != 2) {
        fprintf(stderr, "usage: %s INPUT\n", argv[0]);
        return 2;
    }
    vxc_report *report = vxc_report_create();
    vxc_options *options = vxc_options_create();
    vxc_scan *scan = NULL;

    vxc_status status = report && options ? VXC_OK : VXC_ERROR_MEMORY;
    if (status == VXC_OK)
        status = vxc_options_set(options, "filter", "shepp-logan", report);
    if (status == VXC_OK)
        status = vxc_scan_open(&scan, argv[1], options, report);
    if (status == VXC_OK)
        status = print_middle(scan, report);

    const vxc_warning *warning;
    for (size_t i = 0; (warning = vxc_report_warning(report, i)); i++)
        fprintf(stderr, "warning: %s\n", warning->message);
    const char *error = vxc_report_error(report);
    if (status != VXC_OK)
        fprintf(stderr, "error: %s\n", error[0] ? error : "out of memory");

    vxc_scan_destroy(scan);
    vxc_options_destroy(options);
    vxc_report_destroy(report);
    return status != VXC_OK;
}
