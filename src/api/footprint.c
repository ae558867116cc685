#include "api/footprint.h"

#include "base/system.h"
#include "survey/coarse.h"
#include "survey/tables.h"

enum {
    MEBIBYTE = 1 << 20,
    PROGRAM_BYTES = 16 * MEBIBYTE, /* code, libraries and their tables */
    VIEW_BYTES = 512,              /* a view's name, geometry and weight */
    THREAD_BYTES = 128 << 10,      /* its stack and heap */
    TAP_BYTES = 14 * MEBIBYTE,     /* the sections for `report` */
    PAGE_BYTES = 64 * MEBIBYTE     /* and its making */
};

#define HOST_SHARE 0.8 /* of the free memory */

uint64_t vxc_capped(const vxc_options *options, vxc_option_id id, double room) {
    return (uint64_t)(vxc_stated(options, id) ? fmin(vxc_number(options, id), room) : room);
}

uint64_t vxc_host_cap(const vxc_scan *scan) {
    int sharers = vxc_stated(scan->options, OPT_MEMORY) ? 1 : VXC_MAX(scan->part.local_count, 1);
    return vxc_capped(scan->options, OPT_MEMORY,
                      HOST_SHARE * (double)vxc_memory_available() / sharers);
}

uint64_t vxc_stored_slice_bytes(const vxc_scan *scan) {
    return vxc_slice_voxels(&scan->job.grid) * vxc_type_size(scan->values.type);
}

/* Of a view as floats. */
static uint64_t image_bytes(const vxc_scan *scan) {
    return (uint64_t)scan->views->rows * (uint64_t)scan->views->columns * sizeof(float);
}

static vxc_corrected_bytes correcting(const vxc_scan *scan) {
    return vxc_corrected_needs(&scan->corrections, scan->views,
                               (vxc_range){0, scan->corrections.rows});
}

/* A reader of files may have to decode a whole image, and then turn it. A writer may convert a
 * slice. */
static uint64_t thread_bytes(const vxc_scan *scan) {
    uint64_t stored = vxc_source_row_bytes(scan->views) * (size_t)scan->views->rows;
    return THREAD_BYTES + 2 * stored + correcting(scan).reader +
           (vxc_values_are_plain(&scan->values) ? 0 : vxc_stored_slice_bytes(scan));
}

uint64_t vxc_scan_bytes(const vxc_scan *scan, int threads) {
    return PROGRAM_BYTES + (uint64_t)VIEW_BYTES * (uint64_t)scan->views->views +
           (scan->flats || scan->darks ? 2 * image_bytes(scan) : 0) + correcting(scan).tables +
           (scan->options->at[OPT_REPORT].path ? TAP_BYTES : 0) +
           (uint64_t)threads * thread_bytes(scan);
}

static bool makes_coarse_pass(const vxc_scan *scan) {
    return scan->options->at[OPT_OUTPUT_RANGE].is_auto ||
           scan->options->at[OPT_BEAM_HARDENING].is_auto;
}

/* Its steps take turns. Most hold an image for each thread; averaging flats holds three. */
static uint64_t survey_bytes(const vxc_scan *scan, int threads) {
    const vxc_corrections *corrections = &scan->corrections;
    if (scan->surveyed)
        return 0;
    uint64_t images = (uint64_t)VXC_MAX(threads + 1, 3) * image_bytes(scan);
    bool reads = scan->counts || vxc_corrections_any(corrections);
    uint64_t bytes = reads ? images : 0;
    if (corrections->on[VXC_DRIFT])
        bytes += (uint64_t)corrections->views * VXC_DRIFT_VIEW_BYTES;
    if (vxc_scan_awaits_axis(scan))
        bytes = VXC_MAX(bytes, images + vxc_strips_bytes(scan->views));
    if (makes_coarse_pass(scan))
        bytes =
            VXC_MAX(bytes, vxc_coarse_bytes(&scan->job, threads) + correcting(scan).least_budget);
    return bytes;
}

/* A pyramid is made from two slices at a time. */
static uint64_t passing_bytes(const vxc_scan *scan, int threads, bool to_disk) {
    uint64_t page =
        scan->options->at[OPT_REPORT].path ? PAGE_BYTES + (uint64_t)threads * image_bytes(scan) : 0;
    uint64_t finish = VXC_MAX(to_disk ? 3 * vxc_stored_slice_bytes(scan) : 0, page);
    return VXC_MAX(survey_bytes(scan, threads), finish);
}

uint64_t vxc_passing_bytes(const vxc_scan *scan, bool to_disk) {
    return passing_bytes(scan, vxc_affordable_threads(scan), to_disk);
}

/* Threads past the first share half of what a run with one would leave, so that the least cap has
 * only one. Each also works on a view, and on a tile of voxels. */
int vxc_affordable_threads(const vxc_scan *scan) {
    if (!scan->threads_are_auto)
        return scan->tuning.threads;
    uint64_t each = thread_bytes(scan) + image_bytes(scan) + 2 * (uint64_t)MEBIBYTE;
    uint64_t slab =
        2 * vxc_slice_voxels(&scan->job.grid) * sizeof(float) + 2 * image_bytes(scan) + each;
    uint64_t lone = vxc_scan_bytes(scan, 1) + VXC_MAX(passing_bytes(scan, 1, true), slab);
    uint64_t cap = vxc_host_cap(scan), more = (cap - VXC_MIN(lone, cap)) / 2 / each;
    return (int)VXC_MIN(1 + more, (uint64_t)scan->tuning.threads);
}

uint64_t vxc_coarse_first_pass_budget(const vxc_scan *scan) {
    int threads = vxc_affordable_threads(scan);
    uint64_t cap = vxc_host_cap(scan);
    return cap -
           VXC_MIN(cap, vxc_scan_bytes(scan, threads) + vxc_coarse_bytes(&scan->job, threads));
}
