#include "array_job.h"

#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "progress.h"

enum { DEFAULT_REPEAT = 10 };

/* OUT is written last, so that it appears only if the others have. */
enum { MEAN, VARIANCE, OUTPUT, OUTPUTS };
static const char *const output_names[OUTPUTS] = {"mean", "variance", "output"};
static const char *const factor_names[] = {"gamma", "beta"};

typedef struct {
    vxc_operation *operation;
    vxc_array input, factors[COUNT(factor_names)], outputs[OUTPUTS];
    const char *read[COUNT(factor_names) + 2]; /* the files; ends with NULL */
    const char *paths[OUTPUTS];                /* NULL for one that is not wanted */
} array_job;

static vxc_status read_inputs(array_job *self, cli_job *job) {
    size_t files = 0;
    for (size_t i = 0; i < COUNT(factor_names); i++) {
        const char *name = factor_names[i], *text = job_flag(job, name);
        if (!text)
            continue;
        char *end;
        (void)strtod(text, &end);
        if (!*end || !strchr(text, '.')) {
            TRY(vxc_options_set(job->options, name, text, job->report));
            continue;
        }
        self->read[files++] = text;
        TRY(vxc_array_load(&self->factors[i], text, NULL, job->report));
        TRY(vxc_options_set_array(job->options, name, &self->factors[i], job->report));
        result_text(job, name, text);
    }
    self->read[files] = job->input;
    return vxc_array_load(&self->input, job->input, job->options, job->report);
}

/* Whether two files, which need not exist yet, have one name in one folder. */
static bool same_place(const char *first, const char *second) {
    char copies[2][PATH_MAX], folders[2][PATH_MAX];
    for (int i = 0; i < 2; i++) {
        snprintf(copies[i], PATH_MAX, "%s", i ? second : first);
        if (!realpath(dirname(copies[i]), folders[i]))
            return false;
    }
    const char *names[] = {strrchr(first, '/'), strrchr(second, '/')};
    return strcmp(folders[0], folders[1]) == 0 &&
           strcmp(names[0] ? names[0] + 1 : first, names[1] ? names[1] + 1 : second) == 0;
}

static vxc_array statistic_of(const vxc_array *input) {
    vxc_array array = {
        .type = VXC_FLOAT32, .rank = input->rank > 1 ? input->rank - 1 : 1, .shape = {1}};
    for (int axis = 1; axis < input->rank; axis++)
        array.shape[axis - 1] = input->shape[axis];
    return array;
}

static vxc_status prepare_outputs(array_job *self, cli_job *job) {
    for (int i = 0; i < OUTPUTS; i++) {
        const char *path = self->paths[i] =
            i == OUTPUT ? job->output : job_flag(job, output_names[i]);
        if (!path)
            continue;
        vxc_array *array = &self->outputs[i];
        *array = i == OUTPUT ? vxc_operation_output(self->operation) : statistic_of(&self->input);
        TRY(vxc_array_can_save(array, path, self->read, job->options, job->report));
        for (int other = 0; other < i; other++)
            if (self->paths[other] && same_place(path, self->paths[other]))
                return job_fail(job, VXC_ERROR_INPUT, "%s is named for both the %s and the %s",
                                path, output_names[other], output_names[i]);
        array->data = calloc(element_count(array), vxc_type_size(array->type));
        if (!array->data)
            return job_no_memory(job);
    }
    return VXC_OK;
}

static vxc_status execute(const array_job *self, cli_job *job) {
    const vxc_run run = progress_silent();
    const vxc_array *output = &self->outputs[OUTPUT];
    const vxc_array *mean = self->paths[MEAN] ? &self->outputs[MEAN] : NULL;
    const vxc_array *variance = self->paths[VARIANCE] ? &self->outputs[VARIANCE] : NULL;
    TRY(mean || variance
            ? vxc_batchnorm_execute(self->operation, &self->input, output, mean, variance, &run,
                                    job->report)
            : vxc_operation_execute(self->operation, &self->input, output, &run, job->report));
    return progress_check(job);
}

static double byte_count(const vxc_array *array) {
    return (double)element_count(array) * (double)vxc_type_size(array->type);
}

/* The colours of a pixel count as one, and a half spectrum as the real array that it stands for. */
static double pixel_count(const array_job *self, const cli_job *job) {
    const vxc_array *output = &self->outputs[OUTPUT];
    if (job->command->uses == VXC_FOR_FFT && element_count(&self->input) > element_count(output))
        return (double)element_count(&self->input);
    int64_t colours = job_number(job, "color") != 0 ? output->shape[output->rank - 1] : 1;
    return (double)element_count(output) / (double)colours;
}

/* The first execution has been the warm-up. */
static vxc_status show_timing(const array_job *self, cli_job *job, int repeat) {
    double transfers[MAX_REPEAT], kernels[MAX_REPEAT];
    for (int i = 0; i < repeat; i++) {
        double transfer = job_seconds(job, "transfer"), kernel = job_seconds(job, "kernel");
        TRY(execute(self, job));
        transfers[i] = job_seconds(job, "transfer") - transfer;
        kernels[i] = job_seconds(job, "kernel") - kernel;
    }
    double setup = job_seconds(job, "plan");
    double transfer = median_of(transfers, repeat), kernel = median_of(kernels, repeat);
    double pixels = 1e-9 * pixel_count(self, job) / kernel;
    double bytes = 1e-9 * (byte_count(&self->input) + byte_count(&self->outputs[OUTPUT])) / kernel;
    job_say(job, "Device    %s (%s)", job_text(job, "device"), job_text(job, "backend"));
    job_say(job, "Set-up    %.3f ms", 1e3 * setup);
    job_say(job, "Transfer  %.3f ms", 1e3 * transfer);
    job_say(job, "Kernel    %.3f ms (median of %d, from %.3f to %.3f)", 1e3 * kernel, repeat,
            1e3 * kernels[0], 1e3 * kernels[repeat - 1]);
    job_say(job, "Rate      %.3g GPixel/s, %.4g GB/s", pixels, bytes);
    result_number(job, "repeat", repeat);
    result_number(job, "setup-seconds", setup);
    result_number(job, "transfer-seconds", transfer);
    result_number(job, "kernel-seconds", kernel);
    result_number(job, "gpixels-per-second", pixels);
    result_number(job, "gigabytes-per-second", bytes);
    return VXC_OK;
}

static vxc_status verify(const array_job *self, cli_job *job) {
    vxc_status status = vxc_operation_verify(self->operation, &self->input, &self->outputs[OUTPUT],
                                             &job->run, job->report);
    if (vxc_report_find(job->report, "verify-error"))
        job_say(job, "Verify    %s: error %.3g against float64, limit %.3g",
                status == VXC_OK ? "passed" : "FAILED", job_number(job, "verify-error"),
                job_number(job, "verify-limit"));
    return status;
}

static vxc_status carry_out(array_job *self, cli_job *job, operation_maker create) {
    int repeat = DEFAULT_REPEAT;
    TRY(job_repeat(job, &repeat));
    TRY(read_inputs(self, job));
    TRY(create(&self->operation, &self->input, job->options, job->report));
    job_show_warnings(job);
    /* The writer must take the last axis for what the operation took it for. */
    if (job_text(job, "color")[0])
        TRY(vxc_options_set(job->options, "color", job_number(job, "color") ? "yes" : "no",
                            job->report));
    TRY(prepare_outputs(self, job));
    TRY(execute(self, job));
    if (job_flag(job, "timing") || job_flag(job, "repeat"))
        TRY(show_timing(self, job, repeat));
    if (job_flag(job, "verify"))
        TRY(verify(self, job));
    TRY(progress_check(job));
    for (int i = 0; i < OUTPUTS; i++)
        if (self->paths[i]) {
            TRY(vxc_array_save(&self->outputs[i], self->paths[i], job->options, job->report));
            result_text(job, output_names[i], self->paths[i]);
        }
    return VXC_OK;
}

vxc_status run_array_job(cli_job *job, operation_maker create) {
    array_job self = {0};
    vxc_status status = carry_out(&self, job, create);
    vxc_operation_destroy(self.operation);
    vxc_array_free(&self.input);
    for (size_t i = 0; i < COUNT(self.factors); i++)
        vxc_array_free(&self.factors[i]);
    for (int i = 0; i < OUTPUTS; i++)
        free(self.outputs[i].data);
    return status;
}
