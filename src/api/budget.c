#include "api/budget.h"

#include <inttypes.h>
#include <string.h>

#include "api/footprint.h"
#include "api/method.h"
#include "api/record.h"
#include "base/text.h"

enum { MEBIBYTE = 1 << 20 };

#define DEVICE_SHARE 0.9 /* of its free memory */

/* Until it is measured, the tilt is taken to be this, so that a cap that passes now passes then. */
#define UNKNOWN_TILT (2 * VXC_DEGREE)

/* Deals the devices out among the parts on this machine, and keeps this part's. `users` receives
 * the number of parts on each card. */
static int deal_devices(int *devices, int count, const vxc_part *part, int *users) {
    int parts = VXC_MAX(part->local_count, 1), all[VXC_MAX_DEVICES], kept = 0;
    int last[VXC_MAX_DEVICES] = {0}; /* the latest part on each card, from 1 */
    memcpy(all, devices, (size_t)count * sizeof *all);
    for (int index = 0; index < parts; index++)
        for (int i = index % count; i < count; i += parts) {
            users[all[i]] += last[all[i]] != index + 1;
            last[all[i]] = index + 1;
            if (index == part->local_index)
                devices[kept++] = all[i];
        }
    return kept;
}

static vxc_status choose_devices(vxc_budget *self, vxc_report *report) {
    const vxc_backend *backend = self->work.backend;
    const vxc_setting *setting = &self->scan->options->at[OPT_DEVICES];
    vxc_device_entry entries[VXC_MAX_DEVICES];
    int present = 1, workers = 1;
    self->devices[0] = self->scan->tuning.device;
    if (vxc_stated(self->scan->options, OPT_DEVICES) || self->scan->part.count) {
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
    if (!workers)
        return vxc_fail(report, VXC_ERROR_DEVICE, "%s has no device", backend->name);
    int users[VXC_MAX_DEVICES] = {0};
    workers = self->work.workers = deal_devices(self->devices, workers, &self->scan->part, users);
    self->work.tuning.device = self->devices[0];
    self->device = UINT64_MAX;
    self->sharers = 1;
    int uses[VXC_MAX_DEVICES] = {0};
    for (int i = 0; i < workers; i++) {
        uint64_t room = 0;
        uses[self->devices[i]]++;
        self->sharers = VXC_MAX(self->sharers, uses[self->devices[i]]);
        if (!backend->room)
            continue;
        VXC_TRY(backend->room(backend, self->devices[i], &room, report));
        if (!vxc_stated(self->scan->options, OPT_GPU_MEMORY))
            room /= (uint64_t)users[self->devices[i]];
        room = vxc_capped(self->scan->options, OPT_GPU_MEMORY, DEVICE_SHARE * (double)room);
        self->device = VXC_MIN(self->device, room);
    }
    return VXC_OK;
}

vxc_status vxc_budget_make(vxc_budget *self, const vxc_scan *scan, const vxc_backend *backend,
                           vxc_report *report) {
    *self = (vxc_budget){scan,
                         scan->design,
                         &scan->levels,
                         {&self->design, backend, scan->tuning},
                         .host = vxc_host_cap(scan)};
    if (vxc_corrections_any(&scan->corrections)) {
        self->design = vxc_corrected_design(&scan->design);
        self->levels = &vxc_corrected_levels;
    }
    vxc_work *work = &self->work;
    VXC_TRY(choose_devices(self, report));
    self->threads = vxc_affordable_threads(scan);
    work->tuning.threads = VXC_DIVIDE_UP(self->threads, VXC_MAX(work->workers, 1));
    self->fixed = vxc_scan_bytes(scan, work->workers * work->tuning.threads);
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
    return vxc_refuse(report,
                      "%s %s%s is too small for this job; the least that will do is %" PRIu64 "M",
                      vxc_name(id), vxc_setting_text(text, sizeof text, options, id),
                      VXC_WHERE(options, id), VXC_DIVIDE_UP(least, MEBIBYTE));
}

static uint64_t host_need(const vxc_budget *self, const vxc_allotment *run) {
    return self->fixed + (run->kept ? run->first_pass : 0) +
           (uint64_t)self->work.workers * run->partition.need.host +
           (uint64_t)run->spool_slots * vxc_stored_slice_bytes(self->scan);
}

/* The CPU computes far more slowly than the system takes slices, and needs none. */
static int spool_slots(const vxc_budget *self, const vxc_allotment *run) {
    const vxc_partition *partition = &run->partition;
    if (partition->engine.works_on_host || partition->count <= self->work.workers)
        return 0;
    uint64_t room = (self->host - host_need(self, run)) / vxc_stored_slice_bytes(self->scan);
    return (int)VXC_MIN(room, (uint64_t)partition->thickest * (uint64_t)self->work.workers);
}

static void publish(const vxc_budget *self, const vxc_allotment *run, vxc_report *report) {
    const vxc_partition *partition = &run->partition;
    const vxc_scan *scan = self->scan;
    const vxc_engine *engine = &partition->engine;
    vxc_publish_choice(scan, OPT_INSTRUCTION_SET, (int)engine->tuning.isa, report);
    vxc_publish_choice(scan, OPT_EXECUTOR, (int)engine->tuning.executor, report);
    vxc_publish_choice(scan, OPT_LANES, engine->tuning.lanes, report);
    vxc_publish_choice(scan, OPT_BATCH, engine->tuning.batch, report);
    vxc_publish_choice(scan, OPT_THREADS, self->threads, report);
    if (!vxc_stated(scan->options, OPT_MEMORY))
        vxc_report_number(report, vxc_name(OPT_MEMORY), (double)self->host, "derived");
    if (!vxc_stated(scan->options, OPT_GPU_MEMORY) && !engine->works_on_host)
        vxc_report_number(report, vxc_name(OPT_GPU_MEMORY), (double)self->device, "derived");
    double devices[VXC_MAX_DEVICES];
    for (int i = 0; i < self->work.workers; i++)
        devices[i] = self->devices[i];
    if (!scan->options->at[OPT_DEVICES].list || scan->part.count)
        vxc_report_put(report, (vxc_value){vxc_name(OPT_DEVICES), NULL, "derived",
                                           VXC_VALUE_NUMBERS, self->work.workers, devices});
    vxc_report_text(report, "device", engine->device, "derived");
    vxc_report_number(report, "slabs", partition->count, "derived");
    vxc_report_number(report, vxc_name(OPT_SLAB_SLICES), partition->thickest, "derived");
    vxc_report_number(report, "rows-read", (double)partition->rows, "derived");
    vxc_report_number(report, "batches", (double)partition->batches, "derived");
    vxc_report_number(report, "host-memory", (double)host_need(self, run), "derived");
    vxc_report_number(report, "device-memory",
                      (double)((uint64_t)self->sharers * partition->need.device), "derived");
}

/* The rows from the first wanted slice's to the last's. */
static vxc_range rows_for(const vxc_work *work) {
    int first = 0, end = work->design->job.grid.size[VXC_Z];
    while (work->wanted && first + 1 < end && !work->wanted[first])
        first++;
    while (work->wanted && first + 1 < end && !work->wanted[end - 1])
        end--;
    vxc_design part;
    vxc_design_narrow(&part, work->design, &(vxc_slab){{{first, end - first}}});
    return part.measured_rows;
}

static vxc_status cut(vxc_allotment *run, const vxc_budget *self, vxc_work *work,
                      vxc_report *report) {
    uint64_t taken = self->fixed + (run->kept ? run->first_pass : 0);
    work->host_budget = (self->host - VXC_MIN(taken, self->host)) / (uint64_t)work->workers;
    vxc_partition_free(&run->partition);
    return vxc_partition_make(&run->partition, work, report);
}

static vxc_status allot(vxc_allotment *run, const vxc_budget *self, vxc_work *work,
                        vxc_report *report) {
    const vxc_scan *scan = self->scan;
    run->rows = rows_for(work);
    vxc_corrected_bytes needs = vxc_corrected_needs(&scan->corrections, scan->views, run->rows);
    uint64_t room = self->host - VXC_MIN(self->fixed, self->host);
    bool can_file = needs.least_budget < needs.full_budget;
    run->first_pass = needs.full_budget;
    run->kept = !can_file || needs.full_budget <= room / 2;
    if (run->kept) {
        run->first_pass +=
            can_file ? VXC_MIN(room / 8, needs.least_budget * (uint64_t)work->tuning.threads) : 0;
        VXC_TRY(cut(run, self, work, report));
    }
    if (can_file && !run->partition.fits) {
        run->kept = false;
        run->first_pass = VXC_MIN(room, needs.full_budget - 1);
        VXC_TRY(cut(run, self, work, report));
    }

    uint64_t apart = VXC_MAX(vxc_passing_bytes(scan, work->to_disk), needs.least_budget);
    if (run->partition.fits && self->fixed + apart <= self->host) {
        run->spool_slots = work->to_disk ? spool_slots(self, run) : 0;
        publish(self, run, report);
        return VXC_OK;
    }
    if (run->partition.need.device > work->device_budget)
        return refuse_cap(scan->options, OPT_GPU_MEMORY, self->device,
                          (uint64_t)self->sharers * run->partition.need.device, report);
    uint64_t least = VXC_MAX(run->partition.fits ? 0 : host_need(self, run), self->fixed + apart);
    return refuse_cap(scan->options, OPT_MEMORY, self->host, least, report);
}

vxc_status vxc_budget_allot(vxc_allotment *run, const vxc_budget *self, const bool *wanted,
                            vxc_destination destination, vxc_report *report) {
    *run = (vxc_allotment){0};
    if (vxc_scan_iterates(self->scan))
        return vxc_method_allot(run, self, report);
    vxc_work work = self->work;
    work.wanted = wanted;
    work.in_place = destination == VXC_TO_FLOATS;
    work.to_disk = destination == VXC_TO_DISK;
    if (!self->scan->options->at[OPT_TILT].is_auto)
        return allot(run, self, &work, report);
    vxc_job job = self->design.job;
    job.geometry.detector.tilt = fmax(fabs(job.geometry.detector.tilt), UNKNOWN_TILT);
    vxc_design tilted;
    work.design = &tilted;
    vxc_status status = vxc_design_make(&tilted, &job, report);
    if (status == VXC_OK)
        status = allot(run, self, &work, report);
    vxc_design_free(&tilted);
    return status;
}
