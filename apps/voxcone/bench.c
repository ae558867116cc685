#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "commands.h"
#include "console.h"
#include "progress.h"
#include "trial.h"

enum { DEFAULT_REPEAT = 3 };

/* For the coarse error. FDK's own is 3% for a full turn, and 9% for a short scan. */
static const double TOLERANCE = 0.12;

static const trial_size sizes[] = {
    {"small", 128, 360, 128, 0.5}, {"launches", 128, 360, 128, 0.5}, {"cpu", 256, 360, 384, 0.75},
    {"A", 512, 720, 512, 0.5},     {"B", 1024, 1440, 1024, 0.5},     {"C", 2048, 2880, 2048, 0.5},
};

typedef struct {
    trial trial;
    const trial_size *size;
    int repeat;
    uint64_t checksum; /* of the warm-up's volume */
    double residual;   /* of its last iteration; 0 for FDK */
    double whole[MAX_REPEAT], reused[MAX_REPEAT];
    double per_batch; /* seconds that the host takes to submit one, with the plan reused */
} benchmark;

static vxc_status read_flags(benchmark *bench, cli_job *job) {
    const char *name = job_flag(job, "job");
    for (size_t i = 0; i < COUNT(sizes); i++)
        if (strcasecmp(sizes[i].name, name ? name : "small") == 0)
            bench->size = &sizes[i];
    if (!bench->size)
        return job_fail(job, VXC_ERROR_INPUT,
                        "job must be small, launches, cpu, A, B or C, not '%s'", name);

    bench->repeat = DEFAULT_REPEAT;
    return job_repeat(job, &bench->repeat);
}

/* Fletcher's two sums, which depend on the order of the voxels too. */
static uint64_t checksum(const vxc_array *volume) {
    const float *voxels = volume->data;
    uint64_t sum = 0, sum_of_sums = 0;
    for (size_t i = 0, count = element_count(volume); i < count; i++) {
        uint32_t bits;
        memcpy(&bits, &voxels[i], sizeof bits);
        sum += bits;
        sum_of_sums += sum;
    }
    return sum_of_sums;
}

/* Runs repeat bit for bit, so one comparison with the truth can speak for all of them. */
static vxc_status check_run(const benchmark *bench, cli_job *job, const char *kind, int index,
                            double seconds) {
    console_line(stderr, "%s %d of %d: %.3f s", kind, index + 1, bench->repeat, seconds);
    /* An adjoint that adds with atomics does not, so there the residual speaks for the volume. */
    if (bench->residual > 0 ? !(fabs(job_number(job, "residual") / bench->residual - 1) < 1e-3)
                            : checksum(&bench->trial.volume) != bench->checksum)
        return job_fail(job, VXC_ERROR_DEVICE, "two runs gave different volumes");
    return progress_check(job);
}

static vxc_status time_plan(benchmark *bench, cli_job *job, vxc_plan *plan, const vxc_run *run) {
    const vxc_array *volume = &bench->trial.volume;
    /* A plan's first run is not one that reuses it. */
    TRY(vxc_plan_execute(plan, NULL, volume, run, job->report));
    double submitting = job_seconds(job, "submit");
    for (int i = 0; i < bench->repeat; i++) {
        memset(volume->data, 0, element_count(volume) * sizeof(float));
        double start = now();
        TRY(vxc_plan_execute(plan, NULL, volume, run, job->report));
        bench->reused[i] = now() - start;
        TRY(check_run(bench, job, "plan reused", i, bench->reused[i]));
    }
    bench->per_batch =
        (job_seconds(job, "submit") - submitting) / bench->repeat / job_number(job, "batches");
    return VXC_OK;
}

static vxc_status time_reused(benchmark *bench, cli_job *job, const vxc_run *run) {
    vxc_scan *scan = NULL;
    vxc_plan *plan = NULL;
    TRY(vxc_scan_wrap(&scan, &bench->trial.views, bench->trial.options, job->report));
    vxc_status status = vxc_plan_create(&plan, scan, run, job->report);
    if (status == VXC_OK)
        status = time_plan(bench, job, plan, run);
    vxc_plan_destroy(plan);
    vxc_scan_destroy(scan);
    return status;
}

/* Leaves the last run's stages in the report. */
static vxc_status time_whole(benchmark *bench, cli_job *job, const vxc_run *run) {
    for (int i = 0; i < bench->repeat; i++) {
        TRY(job_restart_report(job));
        TRY(trial_reconstruct(&bench->trial, job, run, &bench->whole[i]));
        TRY(check_run(bench, job, "host to host", i, bench->whole[i]));
    }
    return VXC_OK;
}

static void show_stages(const cli_job *job) {
    char line[512] = "";
    const vxc_timing *timing;
    for (size_t i = 0; (timing = vxc_report_timing(job->report, i)); i++) {
        size_t used = strlen(line);
        snprintf(line + used, sizeof line - used, "%s%s %.3f s", i ? ", " : "", timing->stage,
                 timing->seconds);
    }
    console_line(stderr, "stages of the last run: %s", line);
}

/* Every run is held to the warm-up's checksum, so this also shows that they give the same bits. */
static vxc_status compare_executors(benchmark *bench, cli_job *job, const vxc_run *run,
                                    json_t *rows) {
    static const char *const names[] = {"streams", "capture", "graph"};
    for (size_t i = 0; i < COUNT(names); i++) {
        TRY(vxc_options_set(bench->trial.options, "executor", names[i], job->report));
        TRY(time_reused(bench, job, run));
        TRY(time_whole(bench, job, run));
        json_object_set_new(rows, names[i],
                            json_pack("{s:f, s:f, s:f}", "host-to-host",
                                      median_of(bench->whole, bench->repeat), "plan-reused",
                                      median_of(bench->reused, bench->repeat), "host-per-batch",
                                      bench->per_batch));
    }
    return vxc_options_set(bench->trial.options, "executor", "auto", job->report);
}

static void show_executors(cli_job *job, json_t *rows) {
    const char *name;
    json_t *row;
    job_say(job, "Executor      host to host   plan reused   host time for a batch");
    json_object_foreach(rows, name, row)
        job_say(job, "  %-11s %9.4f s %11.4f s %12.1f us", name,
                json_real_value(json_object_get(row, "host-to-host")),
                json_real_value(json_object_get(row, "plan-reused")),
                1e6 * json_real_value(json_object_get(row, "host-per-batch")));
    json_object_set(job->results, "executors", rows);
}

static void show_times(const benchmark *bench, cli_job *job, const char *label, const char *key,
                       double *times) {
    int count = bench->repeat;
    json_t *runs = json_array();
    for (int i = 0; i < count; i++)
        json_array_append_new(runs, json_real(times[i]));
    double median = median_of(times, count);
    double gups = trial_gups(&bench->trial, median);
    job_say(job, "%-13s %.3f s, %.1f GUPS (median of %d, from %.3f to %.3f s)", label, median, gups,
            count, times[0], times[count - 1]);
    json_object_set_new(
        job->results, key,
        json_pack("{s:f, s:f, s:o}", "seconds", median, "gups", gups, "runs", runs));
}

static vxc_status measure(benchmark *bench, cli_job *job, json_t *executors) {
    TRY(read_flags(bench, job));
    result_text(job, "job", bench->size->name);
    result_number(job, "repeat", bench->repeat);
    vxc_type type = job_flag(job, "counts") ? VXC_UINT16 : VXC_FLOAT32;
    TRY(trial_create(&bench->trial, job, bench->size, type));
    if (strcmp(bench->size->name, "launches") == 0 && !job_flag(job, "batch"))
        TRY(vxc_options_set(bench->trial.options, "batch", "1", job->report));

    double warm_up;
    TRY(trial_reconstruct(&bench->trial, job, &job->run, &warm_up));
    bench->checksum = checksum(&bench->trial.volume);
    bool iterates = vxc_report_find(job->report, "residual");
    bench->residual = iterates ? job_number(job, "residual") : 0;
    vxc_run silent = progress_silent();
    if (!iterates && strcmp(job_text(job, "backend"), "cpu") != 0 && !job_flag(job, "executor"))
        TRY(compare_executors(bench, job, &silent, executors));
    TRY(time_reused(bench, job, &silent));
    TRY(time_whole(bench, job, &silent));
    show_stages(job);

    trial_error error;
    TRY(trial_compare(&bench->trial, job, &error));
    if (!(error.coarse <= TOLERANCE))
        return job_fail(job, VXC_ERROR_DEVICE,
                        "the volume is %.0f%% from the truth, so its times are not given",
                        100 * error.coarse);

    job_say(job, "Job           %s", bench->size->name);
    trial_describe(&bench->trial, job);
    show_times(bench, job, "Host to host", "host-to-host", bench->whole);
    show_times(bench, job, "Plan reused", "plan-reused", bench->reused);
    job_say(job, "Error         %+.2f%% in the middle slice's mean; %.1f%% relative L2",
            100 * error.mean, 100 * error.relative);
    if (iterates) {
        double each = job_seconds(job, "iterate") / job_number(job, "iterations-used");
        job_say(job, "Iteration     %.4f s; the residual went from %.3g to %.3g", each,
                job_number(job, "first-residual"), bench->residual);
        result_number(job, "iteration-seconds", each);
    }
    if (json_object_size(executors))
        show_executors(job, executors);
    return VXC_OK;
}

static vxc_status run(cli_job *job) {
    benchmark bench = {0};
    json_t *executors = json_object();
    vxc_status status = measure(&bench, job, executors);
    json_decref(executors);
    trial_destroy(&bench.trial);
    return status;
}

static const vxc_option flags[] = {
    {"job", "small|launches|cpu|A|B|C", "small",
     "small is 128^3 voxels from 360 views of 128^2; launches, the same with one view in a batch; "
     "cpu, 256^3 from 360 of 384^2; A, 512^3 from "
     "720 of 512^2; B, 1024^3 from 1440 of 1024^2; C, 2048^3 from 2880 of 2048^2"},
    {"repeat", "N", "3", "Timed runs of each kind, after a warm-up"},
    {"counts", NULL, NULL, "Start from 12-bit counts, not from float32 line integrals"},
    {NULL},
};

const cli_command bench_command = {
    .name = "bench",
    .operands = "",
    .summary = "Time this machine",
    .details =
        "Simulates a scan in memory and times its reconstruction in two ways: host to host, "
        "which includes planning and allocating the volume, and with the plan and the volume "
        "reused. Every result is checked against the phantom. GUPS is voxels times views, in "
        "billions, per second. The job sets the geometry and the sizes; the options below "
        "vary the scan and the reconstruction alike. On a GPU, unless one executor is named, all "
        "three are compared.",
    .examples = "  voxcone bench\n"
                "  voxcone bench --job B --backend cuda --tilt 0.8 --center 514.3\n",
    .flags = flags,
    .uses = VXC_FOR_RECONSTRUCT | VXC_FOR_SIMULATE,
    .refuses = (const char *const[]){TRIAL_REFUSES, "force", "report", NULL},
    .run = run,
};
