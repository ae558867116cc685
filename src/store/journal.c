#include "store/journal.h"

#include <stdlib.h>
#include <string.h>

#include "formats/volumes/record.h"
#include "os/system.h"

#define FORMAT "voxcone-resume"
enum { VERSION = 1, LARGEST = 4 << 20, SIGNATURE = 96 };

/* Locks are on bytes of the record: the first stands for itself, the next for the slices. */
enum { RECORD, CLAIMS };

/* A long name is cut, and told from others by a hash of all of it. */
static vxc_status name_in(vxc_journal *self, const char *folder, const char *stem,
                          vxc_report *report) {
    char cut[232], name[256];
    if (strlen(stem) > 200)
        stem = vxc_format(cut, sizeof cut, "%.200s%016llx", stem,
                          (unsigned long long)vxc_hash(0, stem, strlen(stem)));
    VXC_TRY(vxc_path_join(self->path, folder, vxc_format(name, sizeof name, ".%s.resume", stem),
                          report));
    VXC_TRY(vxc_path_join(self->checkpoints, folder,
                          vxc_format(name, sizeof name, ".%s.checkpoints", stem), report));
    return vxc_path_join(self->partial, folder, vxc_format(name, sizeof name, ".%s.partial", stem),
                         report);
}

/* An output folder that exists may be a mount point, or lie where we cannot write, so work goes on
 * inside it; unless the folder is the fruit of a run that died while tidying up. */
vxc_status vxc_journal_locate(vxc_journal *self, const char *output, vxc_report *report) {
    char path[VXC_PATH_SIZE], parent[VXC_PATH_SIZE];
    *self = (vxc_journal){.output = output, .descriptor = -1};
    VXC_TRY(vxc_output_path(path, output, report));
    VXC_TRY(name_in(self, vxc_folder_of(parent, path), vxc_base_name(path), report));
    return vxc_is_folder(path) && !vxc_is_file(self->path) ? name_in(self, path, "voxcone", report)
                                                           : VXC_OK;
}

bool vxc_journal_enter(vxc_journal *self) {
    self->unlocked = !vxc_os_lock(self->descriptor, VXC_OS_LOCK_WAIT, RECORD, 1);
    vxc_os_info opened = vxc_os_stat_open(self->descriptor), named = vxc_os_stat(self->path);
    return opened.kind && named.kind &&
           opened.serial == named.serial; /* overlays vary the device */
}

void vxc_journal_leave(vxc_journal *self) {
    vxc_os_lock(self->descriptor, VXC_OS_UNLOCK, RECORD, 1);
}

bool vxc_journal_claim(vxc_journal *self, vxc_range slices) {
    return self->unlocked || !slices.count ||
           vxc_os_lock(self->descriptor, VXC_OS_LOCK_TRY, CLAIMS + slices.first, slices.count);
}

bool vxc_journal_is_alone(const vxc_journal *self) {
    if (!self->unlocked)
        return !vxc_os_lock(self->descriptor, VXC_OS_LOCK_TEST, CLAIMS, 0);
    const vxc_signer signer = vxc_journal_signer(self);
    return !signer.is_here || signer.process == vxc_process_id() ||
           !vxc_process_lives(signer.process);
}

/* A signature is the last line, "by PROCESS MACHINE", filled up with spaces to a fixed length. */
vxc_signer vxc_journal_signer(const vxc_journal *self) {
    char line[SIGNATURE + 1] = "", *rest, here[sizeof(vxc_signer){0}.machine];
    uint64_t bytes = vxc_os_stat_open(self->descriptor).bytes;
    if (!(self->unlocked || self->local) || bytes < SIGNATURE ||
        !vxc_os_read(self->descriptor, line, SIGNATURE, bytes - SIGNATURE) ||
        strncmp(line, "\nby ", 4) != 0)
        return (vxc_signer){0};
    vxc_signer signer = {.process = (int)strtol(line + 4, &rest, 10)};
    rest += *rest == ' ';
    vxc_format(signer.machine, sizeof signer.machine, "%.*s", (int)strcspn(rest, " \n"), rest);
    vxc_machine_name(here, sizeof here);
    signer.is_here = strcmp(signer.machine, here) == 0;
    return signer;
}

vxc_status vxc_journal_sign(const vxc_journal *self, bool present, vxc_report *report) {
    char line[SIGNATURE + 1], here[sizeof(vxc_signer){0}.machine];
    uint64_t end = self->state_offset + (uint64_t)self->slices + 1;
    if (!self->unlocked && !self->local)
        return VXC_OK;
    if (!present)
        return vxc_written(vxc_os_resize(self->descriptor, end + 1), self->output, report);
    vxc_machine_name(here, sizeof here);
    vxc_format(line, sizeof line, "\nby %010d %-*s\n", vxc_process_id(), SIGNATURE - 16, here);
    return vxc_write_at(self->descriptor, line, SIGNATURE, end, self->output, report);
}

vxc_status vxc_journal_open(vxc_journal *self, vxc_report *report) {
    for (;;) {
        self->descriptor = vxc_os_open(self->path, VXC_OS_UPDATE_OR_CREATE);
        if (self->descriptor < 0)
            return vxc_cannot_write(vxc_is_file(self->path) ? self->path : self->output, report);
        self->local = vxc_os_local_locks(self->descriptor);
        if (vxc_journal_enter(self))
            return VXC_OK;
        vxc_journal_close(self); /* a run has just ended, and its folder may have appeared */
        VXC_TRY(vxc_journal_locate(self, self->output, report));
    }
}

static void forget(vxc_journal *self) {
    json_decref(self->header);
    free(self->state);
    self->header = NULL;
    self->state = NULL;
}

void vxc_journal_close(vxc_journal *self) {
    if (self->descriptor >= 0)
        vxc_os_close(self->descriptor);
    self->descriptor = -1;
    forget(self);
}

static vxc_status refuse_damaged(const vxc_journal *self, vxc_report *report) {
    return vxc_refuse(report, "the record %s is damaged; remove it to start afresh", self->path);
}

vxc_status vxc_journal_refresh(vxc_journal *self, vxc_report *report) {
    size_t bytes = (size_t)self->slices + 1;
    static const char known[] = {VXC_JOURNAL_WRITING, VXC_JOURNAL_SEALED, VXC_JOURNAL_CLEARED};
    if (!vxc_os_read(self->descriptor, self->state, bytes, self->state_offset) ||
        !memchr(known, *self->state, sizeof known) ||
        strspn(self->state + 1, *self->state == VXC_JOURNAL_WRITING ? "01" : "1") != bytes - 1)
        return refuse_damaged(self, report);
    return VXC_OK;
}

/* 0 if there is none. Unlike json_unpack, this needs no memory. */
static int whole_number(const json_t *object, const char *key) {
    json_int_t number = json_integer_value(json_object_get(object, key));
    return (int)VXC_CLAMP(number, 0, INT32_MAX);
}

static vxc_status parse(vxc_journal *self, const char *text, size_t bytes, vxc_report *report) {
    const char *end = memchr(text, '\n', bytes);
    json_error_t error = {0};
    self->header = end ? json_loadb(text, (size_t)(end - text), 0, &error) : NULL;
    if (end && !self->header && !*error.text) /* Jansson has words only for bad text */
        return vxc_no_memory(report);
    const char *format = json_string_value(json_object_get(self->header, "format"));
    int version = whole_number(self->header, "version");
    if (!format || strcmp(format, FORMAT) != 0 || version < 1)
        return refuse_damaged(self, report);
    if (version > VERSION)
        return vxc_refuse(report,
                          "the record %s has version %d, from a later Voxcone; use that, or remove "
                          "the record to start afresh",
                          self->path, version);
    self->slices = whole_number(self->header, "slices");
    if (self->slices < 1 || self->slices > VXC_MAX_SIDE)
        return refuse_damaged(self, report);
    self->state_offset = (uint64_t)(end + 1 - text);
    self->state = calloc((size_t)self->slices + 2, 1);
    return self->state ? vxc_journal_refresh(self, report) : vxc_no_memory(report);
}

vxc_status vxc_journal_read(vxc_journal *self, vxc_report *report) {
    forget(self);
    vxc_os_info info = vxc_os_stat_open(self->descriptor);
    if (!info.kind)
        return vxc_cannot_read(self->path, report);
    if (!info.bytes)
        return VXC_OK;
    const vxc_file file = {.path = self->path, .descriptor = self->descriptor, .bytes = info.bytes};
    char *text;
    vxc_status status = vxc_file_load(&text, &file, LARGEST, report);
    if (status == VXC_OK)
        status = parse(self, text, VXC_MIN(file.bytes, LARGEST), report);
    free(text);
    if (status != VXC_OK)
        forget(self);
    return status;
}

static void remove_partial(const vxc_journal *self) {
    char companion[VXC_PATH_SIZE];
    vxc_remove_tree(self->checkpoints);
    vxc_remove_tree(self->partial);
    vxc_remove_tree(vxc_companion_path(companion, self->partial));
}

/* After a power cut, old marks must not come back beside new data. */
vxc_status vxc_journal_reset(vxc_journal *self, vxc_report *report) {
    forget(self);
    if (vxc_os_stat_open(self->descriptor).bytes) {
        VXC_TRY(vxc_written(vxc_os_resize(self->descriptor, 0), self->path, report));
        VXC_TRY(vxc_journal_sync(self, report));
    }
    remove_partial(self);
    return VXC_OK;
}

static vxc_status write_out(vxc_journal *self, bool failed, vxc_report *report) {
    vxc_buffer text = {.failed = failed};
    vxc_print_json(&text, json_incref(self->header), JSON_ENSURE_ASCII | JSON_COMPACT);
    if (self->state) {
        vxc_print(&text, "\n");
        self->state_offset = text.bytes;
        vxc_buffer_add(&text, self->state, (size_t)self->slices + 1);
        vxc_print(&text, "\n");
    }
    vxc_status status = text.failed ? vxc_no_memory(report)
                                    : vxc_require_allowance(self->output, text.bytes, report);
    if (status == VXC_OK)
        status = vxc_write_at(self->descriptor, text.data, text.bytes, 0, self->output, report);
    free(text.data);
    if (status != VXC_OK)
        vxc_journal_reset(self, NULL);
    return status;
}

vxc_status vxc_journal_start(vxc_journal *self, json_t *header, int slices, vxc_report *report) {
    self->header =
        json_pack("{s:s, s:i, s:i}", "format", FORMAT, "version", VERSION, "slices", slices);
    self->slices = slices;
    self->state = calloc((size_t)slices + 2, 1);
    if (self->state) {
        memset(self->state, '0', (size_t)slices + 1);
        *self->state = VXC_JOURNAL_WRITING;
    }
    return write_out(self, json_object_update_new(self->header, header) != 0 || !self->state,
                     report);
}

/* A kill meanwhile leaves an empty or a damaged record, but never wrong marks. */
vxc_status vxc_journal_rewrite(vxc_journal *self, vxc_report *report) {
    VXC_TRY(vxc_written(vxc_os_resize(self->descriptor, 0), self->path, report));
    VXC_TRY(vxc_journal_sync(self, report));
    VXC_TRY(write_out(self, false, report));
    return vxc_journal_sync(self, report);
}

static vxc_status set(vxc_journal *self, int first, int count, char letter, vxc_report *report) {
    memset(self->state + first, letter, (size_t)count);
    return vxc_write_at(self->descriptor, self->state + first, (size_t)count,
                        self->state_offset + (uint64_t)first, self->output, report);
}

vxc_status vxc_journal_mark(vxc_journal *self, vxc_range slices, vxc_report *report) {
    return set(self, 1 + slices.first, slices.count, '1', report);
}

vxc_status vxc_journal_advance(vxc_journal *self, char progress, vxc_report *report) {
    return set(self, 0, 1, progress, report);
}

vxc_status vxc_journal_sync(const vxc_journal *self, vxc_report *report) {
    return vxc_written(vxc_os_sync(self->descriptor, false), self->output, report);
}

void vxc_journal_remove(vxc_journal *self) {
    remove_partial(self);
    vxc_os_remove(self->path);
}

int vxc_journal_finished_slices(const vxc_journal *self) {
    int count = 0;
    for (int slice = 0; self->state && slice < self->slices; slice++)
        count += self->state[1 + slice] == '1';
    return count;
}
