/* A device's self-test: a small phantom is reconstructed in every way that the device can, and
 * compared with the phantom itself and with the CPU's portable code. */
#include <stdlib.h>

#include <voxcone/reconstruct.h>

#include "core/text.h"
#include "device/backends.h"
#include "job/simulate/simulation.h"

enum { SIDE = 64, VOXELS = SIDE * SIDE * SIDE, MOST_VIEWS = 91 };

typedef struct {
    const vxc_backend *backend, *cpu;
    int device;
    vxc_options *options;
    vxc_simulation *simulation;
    float *views, *expected, *found;
    vxc_report *report; /* the checks' own, since their values and warnings are of no use */
} checkup;

static vxc_status judge(const checkup *self, const char *what, size_t count, double limit) {
    double error = 0, norm = 0;
    for (size_t i = 0; i < count; i++) {
        error += pow(self->found[i] - self->expected[i], 2);
        norm += pow(self->expected[i], 2);
    }
    if (sqrt(error / norm) <= limit)
        return VXC_OK;
    return vxc_fail(self->report, VXC_ERROR_DEVICE, "%s is off by %.2g, where %.2g is allowed",
                    what, sqrt(error / norm), limit);
}

/* The plan's second run is the one that counts, since it replays and updates the first's graphs. */
static vxc_status reconstruct(const checkup *self, float *voxels, const vxc_backend *backend,
                              const char *instructions, const char *executor) {
    int64_t shape[3], unused[3];
    vxc_simulation_shapes(self->simulation, shape, unused);
    const vxc_array views = vxc_array_3d(self->views, VXC_FLOAT32, shape[0], SIDE, SIDE);
    const vxc_array volume = vxc_array_3d(voxels, VXC_FLOAT32, SIDE, SIDE, SIDE);
    vxc_scan *scan = NULL;
    vxc_plan *plan = NULL;
    VXC_TRY(vxc_options_set(self->options, "backend", backend->name, self->report));
    VXC_TRY(vxc_options_set(self->options, "instruction-set", instructions, self->report));
    VXC_TRY(vxc_options_set(self->options, "executor", executor, self->report));
    VXC_TRY(vxc_options_set(self->options, "batch", "4", self->report));
    VXC_TRY(vxc_options_set_numbers(self->options, "devices",
                                    &(double){backend == self->cpu ? 0 : self->device}, 1,
                                    self->report));
    VXC_TRY(vxc_scan_wrap(&scan, &views, self->options, self->report));
    vxc_status status = vxc_plan_create(&plan, scan, NULL, self->report);
    for (int run = 0; status == VXC_OK && run < 2; run++)
        status = vxc_plan_execute(plan, NULL, &volume, NULL, self->report);
    vxc_plan_destroy(plan);
    vxc_scan_destroy(scan);
    return status;
}

static vxc_status check_precision(const checkup *self, const char *precision, double limit) {
    VXC_TRY(vxc_options_set(self->options, "precision", precision, self->report));
    VXC_TRY(reconstruct(self, self->expected, self->cpu, "portable", "auto"));
    bool on_cpu = self->backend == self->cpu;
    static const char *const executors[] = {"streams", "capture", "graph"};
    for (int i = 0; i < (on_cpu ? 1 : VXC_COUNT(executors)); i++) {
        char what[96];
        vxc_format(what, sizeof what, "the volume with precision %s%s%s", precision,
                   on_cpu ? "" : " and executor ", on_cpu ? "" : executors[i]);
        VXC_TRY(reconstruct(self, self->found, self->backend, "auto", executors[i]));
        VXC_TRY(judge(self, what, VOXELS, limit));
    }
    return VXC_OK;
}

static vxc_status project_voxels(const checkup *self, float *integrals,
                                 const vxc_backend *backend) {
    vxc_simulation *simulation = self->simulation;
    simulation->voxelised = true;
    simulation->backend = backend;
    simulation->device = self->device;
    const vxc_array views =
        vxc_array_3d(integrals, VXC_FLOAT32, simulation->geometry.views, SIDE, SIDE);
    return vxc_simulation_project(simulation, &views, NULL, self->report);
}

static vxc_status check_scan(checkup *self, const char *const settings[][2], int count) {
    for (int i = 0; i < count; i++)
        VXC_TRY(vxc_options_set(self->options, settings[i][0], settings[i][1], self->report));
    vxc_simulation_destroy(self->simulation);
    VXC_TRY(vxc_simulation_create(&self->simulation, self->options, self->report));
    int views = self->simulation->geometry.views;
    vxc_array array = vxc_array_3d(self->views, VXC_FLOAT32, views, SIDE, SIDE);
    VXC_TRY(vxc_simulation_project(self->simulation, &array, NULL, self->report));
    VXC_TRY(vxc_simulation_options(self->simulation, VXC_FLOAT32, self->options, self->report));
    VXC_TRY(check_precision(self, "fast", 5e-3));
    VXC_TRY(check_precision(self, "exact", 3e-4));

    /* The thin skull makes errors against the phantom large at this size. */
    array = vxc_array_3d(self->expected, VXC_FLOAT32, SIDE, SIDE, SIDE);
    VXC_TRY(vxc_simulation_truth(self->simulation, &array, NULL, self->report));
    VXC_TRY(judge(self, "the volume, against the phantom,", VOXELS, 0.3));

    size_t pixels = (size_t)views * SIDE * SIDE;
    memcpy(self->expected, self->views, pixels * sizeof(float));
    VXC_TRY(project_voxels(self, self->found, self->backend));
    VXC_TRY(judge(self, "the forward projection, against the phantom,", pixels, 0.12));
    if (self->backend == self->cpu)
        return VXC_OK;
    VXC_TRY(project_voxels(self, self->expected, self->cpu));
    return judge(self, "the forward projection", pixels, 1e-4);
}

/* The first scan has every symmetry, and the second has none. */
static vxc_status check_all(checkup *self) {
    static const char *const even[][2] = {{"columns", "64"}, {"size", "64"}, {"views", "90"}};
    static const char *const odd[][2] = {
        {"views", "91"}, {"tilt", "1.5"}, {"center", "31.2"}, {"offset", "0.1,0.1,0.1"}};
    VXC_TRY(check_scan(self, even, VXC_COUNT(even)));
    return check_scan(self, odd, VXC_COUNT(odd));
}

vxc_status vxc_devices_check(const vxc_devices *devices, size_t backend, size_t device,
                             vxc_report *report) {
    vxc_report_begin(report);
    if (!vxc_devices_device(devices, backend, device))
        return vxc_refuse(report, "back end %zu has no device %zu", backend, device);
    size_t floats = (size_t)MOST_VIEWS * SIDE * SIDE;
    checkup self = {.backend = vxc_backend_at((int)backend),
                    .cpu = vxc_backend_named("cpu"),
                    .device = (int)device,
                    .options = vxc_options_create(),
                    .views = malloc(3 * floats * sizeof(float)),
                    .report = vxc_report_create()};
    vxc_status status = VXC_ERROR_MEMORY;
    if (self.options && self.views && self.report) {
        self.expected = self.views + floats;
        self.found = self.expected + floats;
        status = check_all(&self);
    }
    const char *message = vxc_report_error(self.report);
    if (status != VXC_OK)
        vxc_report_set_error(report, "%s", *message ? message : "out of memory");
    vxc_simulation_destroy(self.simulation);
    vxc_options_destroy(self.options);
    vxc_report_destroy(self.report);
    free(self.views);
    return status;
}
