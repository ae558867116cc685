#include "engine/budget.h"

#include <inttypes.h>

#include "core/text.h"

#define DEVICE_SHARE 0.9
enum { MOST_READS = 4 };

/* Until it is measured, the tilt is taken to be this, so that a cap that passes now passes then. */
#define UNKNOWN_TILT (2 * VXC_DEGREE)

vxc_status vxc_device_room(uint64_t *bytes, const vxc_backend *backend, int device, int processes,
                           vxc_report *report) {
    *bytes = 0;
    if (backend->room)
        VXC_TRY(backend->room(backend, device, bytes, report));
    *bytes /= (uint64_t)processes;
    *bytes = (uint64_t)(DEVICE_SHARE * (double)*bytes);
    return VXC_OK;
}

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

vxc_status vxc_budget_devices(vxc_budget *self, const vxc_device_request *asked,
                              vxc_report *report) {
    vxc_work *work = &self->work;
    const vxc_backend *backend = work->backend;
    vxc_device_entry entries[VXC_MAX_DEVICES];
    int present = 1, count = 1, *devices = work->devices;
    devices[0] = work->tuning.device;
    if (asked->list || asked->all) {
        VXC_TRY(backend->list(backend, entries, VXC_MAX_DEVICES, &present, report));
        count = asked->list ? asked->count : present;
        for (int i = 0; i < count; i++) {
            devices[i] = asked->list ? (int)asked->list[i] : i;
            if (devices[i] >= present)
                return vxc_refuse(report,
                                  "devices%s names device %d, but %s has %d, counted from 0; "
                                  "`voxcone devices` lists them",
                                  asked->where, devices[i], backend->name, present);
        }
    }
    if (!count)
        return vxc_fail(report, VXC_ERROR_DEVICE, "%s has no device", backend->name);
    int users[VXC_MAX_DEVICES] = {0}, uses[VXC_MAX_DEVICES] = {0};
    work->workers = deal_devices(devices, count, &asked->part, users);
    work->tuning.device = devices[0];
    self->device.bytes = UINT64_MAX;
    self->sharers = 1;
    for (int i = 0; i < work->workers; i++) {
        uint64_t room;
        uses[devices[i]]++;
        self->sharers = VXC_MAX(self->sharers, uses[devices[i]]);
        VXC_TRY(vxc_device_room(&room, backend, devices[i],
                                isinf(self->device.stated) ? users[devices[i]] : 1, report));
        if (backend->room)
            self->device.bytes =
                VXC_MIN(self->device.bytes, (uint64_t)fmin((double)room, self->device.stated));
    }
    work->device_budget = self->device.bytes / (uint64_t)self->sharers;
    return VXC_OK;
}

const vxc_cap *vxc_cap_passed(uint64_t *bytes, const vxc_budget *self, vxc_need need) {
    bool device = need.device > self->device.bytes;
    *bytes = device ? need.device : need.host;
    return device ? &self->device : need.host > self->host.bytes ? &self->host : NULL;
}

static vxc_status refuse(const vxc_budget *self, vxc_need need, vxc_report *report) {
    uint64_t least;
    const vxc_cap *cap = vxc_cap_passed(&least, self, need);
    bool capped = cap && cap->stated < (double)least;
    cap = cap ? cap : &self->host;
    if (self->work.tuning.live && !(self->work.to_disk && self->work.rereads))
        return vxc_fail(report, capped ? VXC_ERROR_INPUT : VXC_ERROR_MEMORY,
                        "a live reconstruction holds %s, and needs %" PRIu64
                        "M of %s, but %s %s; make a part with `roi`, or coarser voxels with `bin`",
                        self->work.to_disk ? "all the slices that a view sees" : "the whole volume",
                        VXC_DIVIDE_UP(least, VXC_MEBIBYTE), cap->name,
                        capped ? "the cap is" : "there is only", VXC_BYTES(cap->bytes));
    if (self->thrift && cap == &self->host && least == self->fixed + self->passing)
        return vxc_fail(report, capped ? VXC_ERROR_INPUT : VXC_ERROR_MEMORY,
                        "measuring the scan needs %" PRIu64
                        "M of memory, but %s %s; a smaller `%s` needs less",
                        VXC_DIVIDE_UP(least, VXC_MEBIBYTE), capped ? "the cap is" : "there is only",
                        VXC_BYTES(cap->bytes), self->thrift);
    if (capped)
        return vxc_refuse(report,
                          "%s %s is too small for this job; the least that will do is %" PRIu64 "M",
                          cap->name, cap->text, VXC_DIVIDE_UP(least, VXC_MEBIBYTE));
    return vxc_fail(report, VXC_ERROR_MEMORY,
                    "one slice at a time needs %s of %s, but only %s can be had; make a part "
                    "with `roi`, or coarser voxels with `bin` or `voxel-size`",
                    VXC_BYTES(least), cap == &self->host ? "memory" : "device memory",
                    VXC_BYTES(cap->bytes));
}

/* The rows from the first wanted slice's to the last's. */
static vxc_range rows_for(const vxc_work *work) {
    int first = 0, end = work->design.job.grid.size[VXC_Z];
    while (work->wanted && first + 1 < end && !work->wanted[first])
        first++;
    while (work->wanted && first + 1 < end && !work->wanted[end - 1])
        end--;
    vxc_design part;
    vxc_slab_design(&part, work, &(vxc_slab){{{first, end - first}}});
    return part.measured_rows;
}

/* Cuts the slabs within what is left beside `held` bytes. */
static vxc_status cut(vxc_allotment *run, const vxc_budget *self, vxc_work work, uint64_t held,
                      vxc_report *report) {
    work.host_budget = vxc_host_room(self, held) / (uint64_t)work.workers;
    vxc_partition_free(&run->partition);
    VXC_TRY(vxc_partition_make(&run->partition, &work, report));
    run->need = (vxc_need){self->fixed + held + (uint64_t)work.workers * run->partition.need.host,
                           (uint64_t)self->sharers * run->partition.need.device};
    run->has_work = run->partition.count;
    return VXC_OK;
}

/* A lone device holds all the rows if they take under half its room. Otherwise each slab holds its
 * own, unless that leaves slabs so thin that they would read each row many times. */
static vxc_status cut_holding(vxc_allotment *run, const vxc_budget *self, vxc_work work,
                              vxc_report *report) {
    const vxc_range all[2] = {run->rows};
    const vxc_need whole = work.holding.of(work.holding.context, all, &work.tuning);
    if (work.workers == 1 && whole.device <= work.device_budget / 2)
        work.held_rows = run->rows;
    run->kept = true;
    VXC_TRY(cut(run, self, work, 0, report));
    vxc_partition *partition = &run->partition;
    partition->fits &=
        work.held_rows.count || partition->rows <= (int64_t)MOST_READS * run->rows.count;
    return VXC_OK;
}

/* Cuts the slabs for views that the host corrects. */
static vxc_status cut_beside(vxc_allotment *run, const vxc_budget *self, vxc_work work,
                             vxc_first_pass pass, vxc_report *report) {
    vxc_partition *partition = &run->partition;
    work.holding.of = NULL;
    uint64_t room = vxc_host_room(self, 0);
    bool can_file = pass.least < pass.full;
    run->kept = !can_file || pass.full <= room / 2;
    if (run->kept) {
        run->first_pass =
            pass.full +
            (can_file ? VXC_MIN(room / 8, pass.least * (uint64_t)work.tuning.threads) : 0);
        VXC_TRY(cut(run, self, work, run->first_pass, report));
    }
    if (can_file && !partition->fits) {
        run->kept = false;
        run->first_pass = VXC_MIN(room, pass.full - 1);
        VXC_TRY(cut(run, self, work, 0, report));
    }
    return VXC_OK;
}

static vxc_status allot(vxc_allotment *run, const vxc_budget *self, const vxc_work *work,
                        vxc_report *report) {
    const vxc_partition *partition = &run->partition;
    run->rows = rows_for(work);
    if (work->tuning.live) { /* it has no first pass, and holds its slabs while the rest passes */
        VXC_TRY(cut(run, self, *work, self->passing, report));
        return partition->fits ? VXC_OK : refuse(self, run->need, report);
    }
    vxc_first_pass pass = {0};
    if (work->holding.of)
        VXC_TRY(cut_holding(run, self, *work, report));
    if (!partition->fits) {
        pass = self->first_pass(self->context, run->rows);
        VXC_TRY(cut_beside(run, self, *work, pass, report));
    }
    uint64_t apart = self->fixed + VXC_MAX(self->passing, pass.least);
    if (!partition->fits || apart > self->host.bytes) {
        run->need.host = VXC_MAX(partition->fits ? 0 : run->need.host, apart);
        return refuse(self, run->need, report);
    }

    /* The CPU computes far more slowly than the system takes slices, and needs no spool. */
    if (work->to_disk && !partition->choices.op.works_on_host && partition->count > work->workers)
        run->spool_slots = (int)VXC_MIN((self->host.bytes - run->need.host) / self->slice_bytes,
                                        (uint64_t)partition->thickest * (uint64_t)work->workers);
    run->need.host =
        VXC_MAX(run->need.host + (uint64_t)run->spool_slots * self->slice_bytes, apart);
    return VXC_OK;
}

vxc_status vxc_allot_slabs(vxc_allotment *run, const vxc_budget *self, vxc_report *report) {
    if (!self->tilt_is_unknown)
        return allot(run, self, &self->work, report);
    vxc_work tilted = self->work;
    vxc_problem job = tilted.design.job;
    job.geometry.detector.tilt = fmax(fabs(job.geometry.detector.tilt), UNKNOWN_TILT);
    vxc_status status = vxc_design_make(&tilted.design, &job, report);
    if (status == VXC_OK)
        status = allot(run, self, &tilted, report);
    vxc_design_free(&tilted.design);
    return status;
}
