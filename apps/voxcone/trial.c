#include "trial.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "arguments.h"
#include "text.h"

enum { BLOCK = 8 };

static double byte_count(const vxc_array *array) {
    return (double)element_count(array) * (array->type == VXC_UINT16 ? 2 : 4);
}

static vxc_status allocate(cli_job *job, vxc_array *array) {
    array->data = malloc((size_t)byte_count(array));
    return array->data ? VXC_OK : job_no_memory(job);
}

static void release(vxc_array *array) {
    free(array->data);
    array->data = NULL;
}

/* malloc promises more than there is, and the process would be killed minutes later. */
static vxc_status check_room(const trial *self, cli_job *job) {
    double volume = byte_count(&self->volume), views = byte_count(&self->views);
    double needed = volume + (views > volume ? views : volume);
    double present = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    if (needed > present)
        return job_fail(job, VXC_ERROR_MEMORY,
                        "the views and the volume need %s of memory, and this machine has %s",
                        format_bytes(needed).text, format_bytes(present).text);
    return VXC_OK;
}

static bool shapes_the_scan(const vxc_option *row) {
    return row->uses & VXC_FOR_SIMULATE;
}

/* The geometry comes from the simulation, which has resolved it. */
static bool shapes_the_reconstruction(const vxc_option *row) {
    return !(row->uses & VXC_FOR_SIMULATE) || strcmp(row->group, "Computing") == 0 ||
           strcmp(row->group, "General") == 0;
}

static vxc_status create_simulation(trial *self, cli_job *job, const trial_size *size,
                                    vxc_options *options) {
    double sod = 2.34 * size->voxels * size->voxel_size;
    const char *beam = job_flag(job, "beam");
    bool parallel = beam && strcasecmp(beam, "parallel") == 0;
    const struct {
        const char *name;
        double value;
    } settings[] = {
        {"views", size->views}, {"columns", size->pixels},
        {"rows", size->pixels}, {"pixel-size", parallel ? 0.5 : 1},
        {"size", size->voxels}, {"voxel-size", size->voxel_size},
        {"sod", sod},           {"sdd", 2 * sod}, /* last, since a parallel beam has neither */
    };
    for (size_t i = 0; i < COUNT(settings) - (parallel ? 2 : 0); i++)
        TRY(vxc_options_set_numbers(options, settings[i].name, &settings[i].value, 1, job->report));
    TRY(apply_flags(job, options, shapes_the_scan));
    return vxc_simulation_create(&self->simulation, options, job->report);
}

/* Reads no views, so that a missing back end shows before a long simulation. */
static vxc_status check_reconstruction(const trial *self, cli_job *job) {
    vxc_scan *scan = NULL;
    TRY(vxc_scan_wrap(&scan, &self->views, self->options, job->report));
    vxc_status status = vxc_scan_describe(scan, job->report);
    vxc_scan_destroy(scan);
    return status;
}

vxc_status trial_create(trial *self, cli_job *job, const trial_size *size, vxc_type type) {
    *self = (trial){.options = vxc_options_create()};
    vxc_options *options = vxc_options_create();
    vxc_status status =
        options && self->options ? create_simulation(self, job, size, options) : job_no_memory(job);
    vxc_options_destroy(options);
    TRY(status);
    TRY(vxc_simulation_options(self->simulation, type, self->options, job->report));
    TRY(apply_flags(job, self->options, shapes_the_reconstruction));

    int64_t views[3], volume[3];
    vxc_simulation_shapes(self->simulation, views, volume);
    self->views = vxc_array_3d(NULL, type, views[0], views[1], views[2]);
    self->volume = vxc_array_3d(NULL, VXC_FLOAT32, volume[0], volume[1], volume[2]);
    TRY(check_room(self, job));
    TRY(allocate(job, &self->views));
    TRY(check_reconstruction(self, job));
    return vxc_simulation_project(self->simulation, &self->views, &job->run, job->report);
}

void trial_destroy(trial *self) {
    release(&self->views);
    release(&self->volume);
    vxc_options_destroy(self->options);
    vxc_simulation_destroy(self->simulation);
}

vxc_status trial_reconstruct(trial *self, cli_job *job, const vxc_run *run, double *seconds) {
    release(&self->volume);
    double start = now();
    TRY(allocate(job, &self->volume));
    vxc_scan *scan = NULL;
    vxc_plan *plan = NULL;
    vxc_status status = vxc_scan_wrap(&scan, &self->views, self->options, job->report);
    if (status == VXC_OK)
        status = vxc_plan_create(&plan, scan, run, job->report);
    if (status == VXC_OK)
        status = vxc_plan_execute(plan, NULL, &self->volume, run, job->report);
    vxc_plan_destroy(plan);
    vxc_scan_destroy(scan);
    *seconds = now() - start;
    return status;
}

static trial_error measure(const float *found, const float *truth, size_t count) {
    double difference = 0, difference_squares = 0, sum = 0, squares = 0;
    for (size_t i = 0; i < count; i++) {
        if (truth[i] == 0)
            continue;
        double value = truth[i], error = found[i] - value;
        difference += error;
        difference_squares += error * error;
        sum += value;
        squares += value * value;
    }
    return (trial_error){.relative = sqrt(difference_squares / squares), .mean = difference / sum};
}

static double block_sum(const vxc_array *volume, int64_t z0, int64_t y0, int64_t x0) {
    const int64_t *shape = volume->shape;
    const float *voxels = volume->data;
    double sum = 0;
    for (int64_t z = z0; z < z0 + BLOCK && z < shape[0]; z++)
        for (int64_t y = y0; y < y0 + BLOCK && y < shape[1]; y++)
            for (int64_t x = x0; x < x0 + BLOCK && x < shape[2]; x++)
                sum += voxels[(z * shape[1] + y) * shape[2] + x];
    return sum;
}

static double measure_blocks(const vxc_array *found, const vxc_array *truth) {
    double difference_squares = 0, squares = 0;
    for (int64_t z = 0; z < truth->shape[0]; z += BLOCK)
        for (int64_t y = 0; y < truth->shape[1]; y += BLOCK)
            for (int64_t x = 0; x < truth->shape[2]; x += BLOCK) {
                double value = block_sum(truth, z, y, x);
                double error = value == 0 ? 0 : block_sum(found, z, y, x) - value;
                difference_squares += error * error;
                squares += value * value;
            }
    return sqrt(difference_squares / squares);
}

vxc_status trial_compare(trial *self, cli_job *job, trial_error *error) {
    release(&self->views);
    vxc_array truth = self->volume;
    TRY(allocate(job, &truth));
    vxc_status status = vxc_simulation_truth(self->simulation, &truth, &job->run, job->report);
    if (status == VXC_OK) {
        const float *found = self->volume.data, *wanted = truth.data;
        size_t slice = (size_t)(truth.shape[1] * truth.shape[2]);
        size_t middle = (size_t)(truth.shape[0] / 2) * slice;
        error->relative = measure(found, wanted, element_count(&truth)).relative;
        error->mean = measure(found + middle, wanted + middle, slice).mean;
        error->coarse = measure_blocks(&self->volume, &truth);
        result_number(job, "coarse-error", error->coarse);
        result_number(job, "relative-error", error->relative);
        result_number(job, "mean-error", error->mean);
    }
    release(&truth);
    return status;
}

double trial_gups(const trial *self, double seconds) {
    return (double)element_count(&self->volume) * (double)self->views.shape[0] / seconds / 1e9;
}

void trial_describe(const trial *self, const cli_job *job) {
    const int64_t *views = self->views.shape, *volume = self->volume.shape;
    job_say(job, "Scan          %" PRId64 " views of %" PRId64 " x %" PRId64 ", %s", views[0],
            views[2], views[1],
            self->views.type == VXC_UINT16 ? "12-bit counts" : "float32 line integrals");
    job_say(job, "Volume        %" PRId64 " x %" PRId64 " x %" PRId64 " voxels of %s %s", volume[2],
            volume[1], volume[0], job_text(job, "voxel-size"), job_text(job, "length-unit"));
    job_say(job, "Hardware      %s; back end %s, %s threads, precision %s", job_text(job, "device"),
            job_text(job, "backend"), job_text(job, "threads"), job_text(job, "precision"));
}
