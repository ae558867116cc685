#include "api/budget.h"

#include <inttypes.h>

#include "api/record.h"
#include "base/system.h"
#include "base/text.h"

enum {
    MEBIBYTE = 1 << 20,
    PROGRAM_BYTES = 16 * MEBIBYTE, /* code, libraries and their tables */
    VIEW_BYTES = 512,              /* a view's name, geometry and weight */
    THREAD_BYTES = 128 << 10       /* its stack and heap */
};

/* Without a cap, this much of the free memory is taken. */
#define HOST_SHARE 0.8
#define DEVICE_SHARE 0.9

/* Until it is measured, the tilt is taken to be this, so that a cap that passes now passes then. */
#define UNKNOWN_TILT (2 * VXC_DEGREE)

static uint64_t capped(const vxc_options *options, vxc_option_id id, double room) {
    return (uint64_t)(vxc_stated(options, id) ? fmin(vxc_number(options, id), room) : room);
}

uint64_t vxc_host_cap(const vxc_scan *scan) {
    return capped(scan->options, OPT_MEMORY, HOST_SHARE * (double)vxc_memory_available());
}

static uint64_t slice_bytes(const vxc_scan *scan) {
    return vxc_slice_voxels(&scan->job.grid) * vxc_type_size(scan->values.type);
}

/* A reader may have to decode a whole image, and then turn it. A writer may convert a slice. */
static uint64_t thread_bytes(const vxc_scan *scan) {
    return THREAD_BYTES + 2 * vxc_source_row_bytes(scan->views) * (size_t)scan->views->rows +
           (vxc_values_are_plain(&scan->values) ? 0 : slice_bytes(scan));
}

static uint64_t pixels_of(const vxc_scan *scan) {
    return (uint64_t)scan->views->rows * (uint64_t)scan->views->columns;
}

uint64_t vxc_scan_bytes(const vxc_scan *scan, int threads) {
    uint64_t levels = scan->flats || scan->darks ? 2 * sizeof(float) * pixels_of(scan) : 0;
    return PROGRAM_BYTES + (uint64_t)VIEW_BYTES * (uint64_t)scan->views->views + levels +
           (uint64_t)threads * thread_bytes(scan);
}

/* Threads get a third of the cap at most. Each also works on a view, and on a tile of voxels. */
int vxc_affordable_threads(const vxc_scan *scan) {
    uint64_t each = thread_bytes(scan) + pixels_of(scan) * sizeof(float) + MEBIBYTE;
    if (vxc_stated(scan->options, OPT_THREADS) && !scan->threads_are_auto)
        return scan->tuning.threads;
    return (int)VXC_CLAMP(vxc_host_cap(scan) / 3 / each, 1, (uint64_t)scan->tuning.threads);
}

static vxc_status choose_devices(vxc_budget *self, vxc_report *report) {
    const vxc_backend *backend = self->work.backend;
    const vxc_setting *setting = &self->scan->options->at[OPT_DEVICES];
    vxc_device_entry entries[VXC_MAX_DEVICES];
    int present = 1, workers = 1;
    self->devices[0] = self->scan->tuning.device;
    if (vxc_stated(self->scan->options, OPT_DEVICES)) {
        VXC_TRY(backend->list(backend, entries, VXC_MAX_DEVICES, &present, report));
        workers = setting->list ? (int)setting->list_count : present;
        for (int i = 0; i < workers; i++) {
            self->devices[i] = setting->list ? (int)setting->list[i] : i;
            if (self->devices[i] >= present)
                return vxc_refuse(report,
                                  "devices%s names device %d, but %s has %d, counted from 0; "
                                  "`voxcone devices` lists them",
                                  VXC_WHERE(self->scan->options, OPT_DEVICES), self->devices[i],
                                  backend->name, present);
        }
    }
    self->work.workers = workers;
    self->work.tuning.device = self->devices[0];
    self->device = UINT64_MAX;
    int uses[VXC_MAX_DEVICES] = {0};
    for (int i = 0; i < workers; i++) {
        uint64_t room = 0;
        uses[self->devices[i]]++;
        self->sharers = VXC_MAX(self->sharers, uses[self->devices[i]]);
        if (!backend->room)
            continue;
        VXC_TRY(backend->room(backend, self->devices[i], &room, report));
        room = capped(self->scan->options, OPT_GPU_MEMORY, DEVICE_SHARE * (double)room);
        self->device = VXC_MIN(self->device, room);
    }
    return VXC_OK;
}

vxc_status vxc_budget_make(vxc_budget *self, const vxc_scan *scan, const vxc_backend *backend,
                           vxc_report *report) {
    *self = (vxc_budget){scan, {&scan->design, backend, scan->tuning}, .host = vxc_host_cap(scan)};
    vxc_work *work = &self->work;
    VXC_TRY(choose_devices(self, report));
    work->tuning.threads = VXC_DIVIDE_UP(vxc_affordable_threads(scan), work->workers);
    self->fixed = vxc_scan_bytes(scan, work->workers * work->tuning.threads);
    work->host_budget = (self->host - VXC_MIN(self->fixed, self->host)) / (uint64_t)work->workers;
    work->device_budget = self->device / (uint64_t)self->sharers;
    return VXC_OK;
}

static vxc_status refuse_cap(const vxc_options *options, vxc_option_id id, uint64_t cap,
                             uint64_t least, vxc_report *report) {
    char text[64];
    if (!vxc_stated(options, id) || vxc_number(options, id) >= (double)least)
        return vxc_fail(report, VXC_ERROR_MEMORY,
                        "one slice at a time needs %s of %s, but only %s can be had; make a part "
                        "with `roi`, or coarser voxels with `bin` or `voxel-size`",
                        VXC_BYTES(least), id == OPT_MEMORY ? "memory" : "device memory",
                        VXC_BYTES(cap));
    return vxc_refuse(report, "%s %s%s is too small for this job; the least that will do is %" PRIu64 "M",
                      vxc_name(id), vxc_setting_text(text, sizeof text, options, id),
                      VXC_WHERE(options, id), VXC_DIVIDE_UP(least, MEBIBYTE));
}

static uint64_t host_need(const vxc_budget *self, const vxc_partition *partition) {
    return self->fixed + (uint64_t)self->work.workers * partition->need.host;
}

int vxc_budget_spool_slots(const vxc_budget *self, const vxc_partition *partition) {
    if (partition->engine.works_on_host || partition->count <= self->work.workers)
        return 0; /* the former computes far more slowly than the system takes slices */
    uint64_t room = (self->host - host_need(self, partition)) / slice_bytes(self->scan);
    return (int)VXC_MIN(room, (uint64_t)partition->thickest * (uint64_t)self->work.workers);
}

static void publish(const vxc_budget *self, const vxc_partition *partition, bool spooled,
                    vxc_report *report) {
    const vxc_scan *scan = self->scan;
    const vxc_engine *engine = &partition->engine;
    vxc_publish_choice(scan, OPT_INSTRUCTION_SET, (int)engine->tuning.isa, report);
    vxc_publish_choice(scan, OPT_EXECUTOR, (int)engine->tuning.executor, report);
    vxc_publish_choice(scan, OPT_LANES, engine->tuning.lanes, report);
    vxc_publish_choice(scan, OPT_BATCH, engine->tuning.batch, report);
    vxc_publish_choice(scan, OPT_THREADS, vxc_affordable_threads(scan), report);
    if (!vxc_stated(scan->options, OPT_MEMORY))
        vxc_report_number(report, vxc_name(OPT_MEMORY), (double)self->host, "derived");
    if (!vxc_stated(scan->options, OPT_GPU_MEMORY) && !engine->works_on_host)
        vxc_report_number(report, vxc_name(OPT_GPU_MEMORY), (double)self->device, "derived");
    vxc_report_text(report, "device", engine->device, "derived");
    vxc_report_number(report, "slabs", partition->count, "derived");
    vxc_report_number(report, "slab-slices", partition->thickest, "derived");
    vxc_report_number(report, "rows-read", (double)partition->rows, "derived");
    vxc_report_number(report, "batches", (double)partition->batches, "derived");
    uint64_t spool = spooled ? vxc_budget_spool_slots(self, partition) * slice_bytes(scan) : 0;
    vxc_report_number(report, "host-memory", (double)(host_need(self, partition) + spool),
                      "derived");
    vxc_report_number(report, "device-memory",
                      (double)((uint64_t)self->sharers * partition->need.device), "derived");
}

/* The scan's design, as it would be with a tilt that has yet to be measured. */
static vxc_status assume_tilt(vxc_design *design, const vxc_scan *scan, vxc_report *report) {
    vxc_job job = scan->design.job;
    job.geometry.detector.tilt = fmax(fabs(job.geometry.detector.tilt), UNKNOWN_TILT);
    return vxc_design_make(design, &job, report);
}

vxc_status vxc_budget_cut(vxc_partition *partition, const vxc_budget *self, const bool *wanted,
                          vxc_destination destination, vxc_report *report) {
    const vxc_scan *scan = self->scan;
    vxc_work work = self->work;
    work.wanted = wanted;
    work.in_place = destination == VXC_TO_FLOATS;
    work.to_disk = destination == VXC_TO_DISK;
    *partition = (vxc_partition){0};
    vxc_design tilted = {0};
    vxc_status status = VXC_OK;
    if (scan->options->at[OPT_TILT].is_auto) {
        status = assume_tilt(&tilted, scan, report);
        work.design = &tilted;
    }
    if (status == VXC_OK)
        status = vxc_partition_make(partition, &work, report);
    vxc_design_free(&tilted);
    VXC_TRY(status);

    /* A pyramid is made from two slices at a time, once the workers' memory is free. */
    uint64_t apart = VXC_MAX(scan->surveyed ? 0 : vxc_survey_bytes(scan),
                             work.to_disk ? 3 * slice_bytes(scan) : 0);
    if (partition->fits && self->fixed + apart <= self->host) {
        publish(self, partition, work.to_disk, report);
        return VXC_OK;
    }
    if (partition->need.device > work.device_budget)
        return refuse_cap(scan->options, OPT_GPU_MEMORY, self->device,
                          (uint64_t)self->sharers * partition->need.device, report);
    uint64_t least = VXC_MAX(partition->fits ? 0 : host_need(self, partition), self->fixed + apart);
    return refuse_cap(scan->options, OPT_MEMORY, self->host, least, report);
}
