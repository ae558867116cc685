/* The classic exercise: projects a Shepp-Logan volume of 512^3 voxels into 720 views of 512^2
 * 12-bit pixels, reconstructs it with each executor, and saves the volume.
 *
 *   cc executors.c $(pkg-config --cflags --libs voxcone) -o executors
 *   ./executors volume.tif
 *
 * A second argument replaces 512. Without a GPU the executors make no difference, and projecting
 * the full size takes minutes. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include <voxcone/voxcone.h>

static vxc_report *report;

static void check(vxc_status status) {
    if (status != VXC_OK) {
        fprintf(stderr, "error: %s\n", vxc_report_error(report));
        exit(1);
    }
}

static void set(vxc_options *options, const char *name, const char *value) {
    check(vxc_options_set(options, name, value, report));
}

static double now(void) {
    struct timespec time;
    timespec_get(&time, TIME_UTC);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/* The library refuses an array that has no memory. */
static vxc_array new_array(vxc_type type, size_t element, const int64_t shape[3]) {
    void *data = calloc((size_t)(shape[0] * shape[1] * shape[2]), element);
    return vxc_array_3d(data, type, shape[0], shape[1], shape[2]);
}

static void reconstruct(const vxc_array *views, const vxc_array *volume, vxc_options *options,
                        const char *executor) {
    vxc_scan *scan = NULL;
    vxc_plan *plan = NULL;
    set(options, "executor", executor);
    check(vxc_scan_wrap(&scan, views, options, report));
    check(vxc_plan_create(&plan, scan, NULL, report));
    check(vxc_plan_execute(plan, NULL, volume, NULL, report)); /* makes the graphs */
    double start = now();
    check(vxc_plan_execute(plan, NULL, volume, NULL, report));
    printf("%-8s %.3f s on %s\n", executor, now() - start, vxc_report_find(report, "device")->text);
    vxc_plan_destroy(plan);
    vxc_scan_destroy(scan);
}

int main(int argc, char **argv) {
    vxc_options *options = vxc_options_create();
    report = vxc_report_create();
    if (argc < 2 || argc > 3 || !options || !report) {
        fprintf(stderr, "usage: %s OUTPUT [SIDE]\n", argv[0]);
        return 2;
    }
    set(options, "columns", argc > 2 ? argv[2] : "512");
    set(options, "views", "720");
    set(options, "pixel-size", "0.004");
    set(options, "sod", "40");
    set(options, "sdd", "42");
    set(options, "projector", "voxels");

    vxc_simulation *simulation = NULL;
    int64_t view_shape[3], volume_shape[3];
    check(vxc_simulation_create(&simulation, options, report));
    vxc_simulation_shapes(simulation, view_shape, volume_shape);
    vxc_array views = new_array(VXC_UINT16, sizeof(uint16_t), view_shape);
    vxc_array volume = new_array(VXC_FLOAT32, sizeof(float), volume_shape);
    double start = now();
    check(vxc_simulation_project(simulation, &views, NULL, report));
    printf("%-8s %.3f s\n", "project", now() - start);
    check(vxc_simulation_options(simulation, VXC_UINT16, options, report));

    reconstruct(&views, &volume, options, "streams");
    reconstruct(&views, &volume, options, "capture");
    reconstruct(&views, &volume, options, "graph");
    set(options, "voxel-size", vxc_report_find(report, "voxel-size")->text);
    check(vxc_array_save(&volume, argv[1], options, report));

    free(views.data);
    free(volume.data);
    vxc_simulation_destroy(simulation);
    vxc_options_destroy(options);
    vxc_report_destroy(report);
    return 0;
}
