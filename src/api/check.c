/* A device's self-test: a small phantom is reconstructed in every way that the device can, and
 * compared with the phantom itself and with the CPU's portable code. */
#include <stdlib.h>

#include "api/backends.h"
#include "api/scan.h"
#include "api/simulation.h"
#include "base/text.h"

enum { SIDE = 64, VOXELS = SIDE * SIDE * SIDE, MOST_VIEWS = 91 };

typedef struct {
    size_t backend;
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
static vxc_status reconstruct(const checkup *self, float *voxels, size_t backend,
                              vxc_tuning tuning) {
    int64_t shape[3], unused[3];
    vxc_simulation_shapes(self->simulation, shape, unused);
    const vxc_array views = vxc_array_3d(self->views, VXC_FLOAT32, shape[0], SIDE, SIDE);
    const vxc_array volume = vxc_array_3d(voxels, VXC_FLOAT32, SIDE, SIDE, SIDE);
    vxc_scan *scan = NULL;
    vxc_plan *plan = NULL;
    VXC_TRY(vxc_options_set(self->options, "backend", vxc_backend_at((int)backend)->name,
                            self->report));
    VXC_TRY(vxc_scan_wrap(&scan, &views, self->options, self->report));
    tuning.threads = scan->tuning.threads;
    scan->tuning = tuning;
    vxc_status status = vxc_plan_create(&plan, scan, NULL, self->report);
    for (int run = 0; status == VXC_OK && run < 2; run++)
        status = vxc_plan_execute(plan, NULL, &volume, NULL, self->report);
    vxc_plan_destroy(plan);
    vxc_scan_destroy(scan);
    return status;
}

static vxc_status check_precision(const checkup *self, const char *precision, double limit) {
    VXC_TRY(vxc_options_set(self->options, "precision", precision, self->report));
    VXC_TRY(
        reconstruct(self, self->expected, VXC_BACKEND_CPU, (vxc_tuning){.isa = VXC_ISA_portable}));
    bool on_cpu = self->backend == VXC_BACKEND_CPU;
    for (vxc_executor_kind kind = VXC_STREAMS; kind <= (on_cpu ? VXC_STREAMS : VXC_GRAPH); kind++) {
        char what[96], word[32];
        vxc_list_item(word, sizeof word, vxc_option_table[OPT_EXECUTOR].about.argument, (int)kind);
        vxc_format(what, sizeof what, "the volume with precision %s%s%s", precision,
                   on_cpu ? "" : " and executor ", on_cpu ? "" : word);
        VXC_TRY(reconstruct(self, self->found, self->backend,
                            (vxc_tuning){.executor = kind, .batch = 4, .device = self->device}));
        VXC_TRY(judge(self, what, VOXELS, limit));
    }
    return VXC_OK;
}

static vxc_status project_voxels(const checkup *self, float *integrals, size_t backend) {
    vxc_simulation *simulation = self->simulation;
    simulation->voxelised = true;
    simulation->backend = (int)backend + 1;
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
    if (self->backend == VXC_BACKEND_CPU)
        return VXC_OK;
    VXC_TRY(project_voxels(self, self->expected, VXC_BACKEND_CPU));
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
    checkup self = {backend, (int)device, vxc_options_create(),
                    .views = malloc(3 * floats * sizeof(float)), .report = vxc_report_create()};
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
