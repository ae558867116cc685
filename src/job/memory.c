/* The host memory that a scan takes beside its engines and slabs, and how much it may. */
#include "job/job.h"

#include "calibrate/axis.h"
#include "calibrate/bench.h"
#include "correct/trial.h"
#include "formats/volumes/chunks.h"
#include "inspect/sample.h"
#include "job/alignment.h"
#include "job/resolve/motion.h"
#include "os/system.h"

enum {
    PROGRAM_BYTES = 16 * VXC_MEBIBYTE, /* code, libraries and their tables */
    VIEW_BYTES = 704,                  /* a view's name, geometry, weight and verdict */
    MOVE_BYTES = 768,                  /* its moved poses, and its lines in tables and records */
    THREAD_BYTES = 128 << 10,          /* its stack and heap */
    PICTURE_BYTES = 6 * VXC_MEBIBYTE,  /* small sections, and their drawing */
    TAP_BYTES = 14 * VXC_MEBIBYTE,     /* the sections for `report` */
    PAGE_BYTES = 64 * VXC_MEBIBYTE     /* and its making */
};

#define HOST_SHARE 0.8 /* of the free memory */

uint64_t vxc_host_cap(const vxc_job *job, uint64_t taken) {
    double files = (double)taken * VXC_MAX(job->sharing->part.local_count, 1);
    double room = HOST_SHARE * fmax((double)vxc_memory_available() - files, 0);
    return (uint64_t)(vxc_stated(job->options, OPT_MEMORY)
                          ? fmin(vxc_number(job->options, OPT_MEMORY), room)
                          : room / VXC_MAX(job->sharing->part.local_count, 1));
}

uint64_t vxc_stored_slice_bytes(const vxc_job *job) {
    return vxc_slice_voxels(job->grid) * vxc_type_size(job->settings->values.type);
}

/* Of a view as floats. */
static uint64_t image_bytes(const vxc_job *job) {
    return (uint64_t)job->views->rows * (uint64_t)job->views->columns * sizeof(float);
}

static vxc_corrected_bytes correcting(const vxc_job *job) {
    return vxc_corrected_needs(&job->settings->corrections, job->views,
                               (vxc_range){0, job->settings->corrections.rows});
}

/* A reader of files may have to decode a whole image, and then turn it. A writer may convert a
 * slice, and compress it. */
static uint64_t thread_bytes(const vxc_job *job) {
    uint64_t stored = vxc_source_row_bytes(job->views) * (size_t)job->views->rows;
    return THREAD_BYTES + 2 * stored + correcting(job).reader +
           (vxc_integer(job->options, OPT_COMPRESSION) ? VXC_COMPRESSOR_BYTES : 0) +
           (vxc_values_are_plain(&job->settings->values) ? 0 : vxc_stored_slice_bytes(job));
}

/* What the readers of files keep of their decoded pixels. */
static uint64_t reader_bytes(const vxc_job *job) {
    const vxc_acquisition *scan = &job->dataset->scan;
    const vxc_source *sources[] = {scan->views, scan->flats, scan->darks, scan->late_flats};
    uint64_t bytes = 0;
    for (int i = 0; i < VXC_COUNT(sources); i++)
        bytes += sources[i] ? sources[i]->held : 0;
    return bytes;
}

uint64_t vxc_scan_bytes(const vxc_job *job) {
    bool moves = vxc_has_motion(job->options) || vxc_tables_sought(job->options);
    return reader_bytes(job) +
           (uint64_t)(VIEW_BYTES + moves * MOVE_BYTES) * (uint64_t)job->views->views +
           (job->dataset->scan.flats || job->dataset->scan.darks ? 2 * image_bytes(job) : 0) +
           correcting(job).tables;
}

uint64_t vxc_fixed_bytes(const vxc_job *job, int threads) {
    return PROGRAM_BYTES + vxc_scan_bytes(job) + job->sharing->beside +
           (job->options->at[OPT_REPORT].path ? TAP_BYTES : 0) +
           (job->sharing->picture ? PICTURE_BYTES : 0) + (uint64_t)threads * thread_bytes(job);
}

/* Most steps of a calibration hold an image for each thread; averaging flats holds three. */
static uint64_t images_bytes(const vxc_job *job, int threads) {
    return (uint64_t)VXC_MAX(threads + 1, 3) * image_bytes(job);
}

uint64_t vxc_aligning_bytes(const vxc_job *job, int threads) {
    return !job->calibration && vxc_awaits_alignment(job->options)
               ? 3 * images_bytes(job, threads) + vxc_alignment_bytes(job, threads)
               : 0;
}

static uint64_t trial_bytes(const vxc_job *job, int threads) {
    const vxc_settings *settings = job->settings;
    return VXC_MAX(vxc_trial_bytes(&settings->problem, threads),
                   vxc_widens(&settings->corrections.widening)
                       ? vxc_trial_bytes(&settings->widened.job, threads)
                       : 0);
}

/* Its steps take turns. */
static uint64_t calibration_bytes(const vxc_job *job, int threads) {
    const vxc_corrections *corrections = &job->settings->corrections;
    if (job->calibration)
        return 0;
    uint64_t images = images_bytes(job, threads);
    const vxc_stage_needs needs = vxc_corrections_needs(corrections);
    uint64_t bytes = images + VXC_MAX(needs.estimate_bytes, vxc_sample_bytes(job->views));
    if (vxc_awaits_bench(job->settings))
        bytes = VXC_MAX(bytes, images + vxc_bench_bytes(job->views, threads));
    if (vxc_awaits_axis(job->settings))
        bytes =
            VXC_MAX(bytes, images + vxc_axis_bytes(&job->settings->problem.geometry, job->views));
    bytes = VXC_MAX(bytes, vxc_aligning_bytes(job, threads));
    if (needs.trials || job->options->at[OPT_OUTPUT_RANGE].is_auto)
        bytes = VXC_MAX(bytes, trial_bytes(job, threads) + needs.estimate_bytes +
                                   correcting(job).least_budget);
    return bytes;
}

/* A pyramid is made from two slices at a time. */
uint64_t vxc_passing_bytes(const vxc_job *job, int threads, bool to_disk) {
    uint64_t page =
        job->options->at[OPT_REPORT].path ? PAGE_BYTES + (uint64_t)threads * image_bytes(job) : 0;
    uint64_t finish = VXC_MAX(to_disk ? 3 * vxc_stored_slice_bytes(job) : 0, page);
    return VXC_MAX(calibration_bytes(job, threads), VXC_MAX(finish, job->sharing->passing));
}

/* Threads past the first share half of what a run with one would leave, so that the least cap has
 * only one. Each also works on a view, and on a tile of voxels. */
int vxc_affordable_threads(const vxc_job *job) {
    int most = job->settings->tuning.threads;
    if (vxc_stated(job->options, OPT_THREADS))
        return most;
    const vxc_part *part = &job->sharing->part;
    if (part->threads) { /* the parts on a machine share its quota of time too */
        int quota = vxc_cgroup_processors("") / VXC_MAX(part->local_count, 1);
        most = VXC_CLAMP(quota, 1, VXC_MIN(most, part->threads));
    }
    uint64_t each = thread_bytes(job) + image_bytes(job) + 2 * (uint64_t)VXC_MEBIBYTE;
    uint64_t slab = 2 * vxc_slice_voxels(job->grid) * sizeof(float) + 2 * image_bytes(job) + each;
    uint64_t lone = vxc_fixed_bytes(job, 1) + VXC_MAX(vxc_passing_bytes(job, 1, true), slab);
    uint64_t cap = vxc_host_cap(job, 0), more = (cap - VXC_MIN(lone, cap)) / 2 / each;
    return (int)VXC_MIN(1 + more, (uint64_t)most);
}

uint64_t vxc_trial_budget(const vxc_job *job) {
    int threads = vxc_affordable_threads(job);
    uint64_t cap = vxc_host_cap(job, 0);
    return cap - VXC_MIN(cap, vxc_fixed_bytes(job, threads) + trial_bytes(job, threads));
}
