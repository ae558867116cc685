#include "io/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/draft.h"
#include "io/folders.h"
#include "io/record.h"

#define FORMAT "voxcone-resume"
enum { VERSION = 1, LARGEST = 4 << 20 };

/* Locks are on bytes of the record: the first stands for the turn, and the next for the slices. */
enum { TURN, CLAIMS };

/* A long name is cut, and told from others by a hash of all of it. */
static vxc_status name_in(vxc_journal *self, const char *folder, const char *stem,
                          vxc_report *report) {
    char cut[232], name[256];
    if (strlen(stem) > 200)
        stem = vxc_format(cut, sizeof cut, "%.200s%016llx", stem,
                          (unsigned long long)vxc_hash(0, stem, strlen(stem)));
    VXC_TRY(vxc_path_join(self->path, folder, vxc_format(name, sizeof name, ".%s.resume", stem),
                          report));
    return vxc_path_join(self->partial, folder, vxc_format(name, sizeof name, ".%s.partial", stem),
                         report);
}

/* An output folder that exists may be a mount point, or lie where we cannot write, so work goes on
 * inside it; unless the folder is the fruit of a run that died while tidying up. */
vxc_status vxc_journal_locate(vxc_journal *self, const char *output, vxc_report *report) {
    char path[VXC_PATH_SIZE], parent[VXC_PATH_SIZE];
    *self = (vxc_journal){output, .descriptor = -1};
    VXC_TRY(vxc_output_path(path, output, report));
    VXC_TRY(name_in(self, vxc_folder_of(parent, path), vxc_base_name(path), report));
    return vxc_is_folder(path) && !vxc_is_file(self->path) ? name_in(self, path, "voxcone", report)
                                                           : VXC_OK;
}

/* A `count` of 0 means all that follow. */
static int lock(const vxc_journal *self, int command, short type, int first, int count) {
    struct flock range = {.l_type = type, .l_whence = SEEK_SET, .l_start = first, .l_len = count};
    int result;
    while ((result = fcntl(self->descriptor, command, &range)) != 0 && errno == EINTR) {
    }
    return result ? -1 : command == F_OFD_GETLK && range.l_type != F_UNLCK;
}

bool vxc_journal_enter(vxc_journal *self) {
    struct stat open, named;
    self->unlocked = lock(self, F_OFD_SETLKW, F_WRLCK, TURN, 1) != 0;
    return fstat(self->descriptor, &open) == 0 && stat(self->path, &named) == 0 &&
           open.st_ino == named.st_ino;
}

void vxc_journal_leave(vxc_journal *self) {
    lock(self, F_OFD_SETLK, F_UNLCK, TURN, 1);
}

bool vxc_journal_claim(vxc_journal *self, vxc_range slices) {
    return self->unlocked || !slices.count ||
           lock(self, F_OFD_SETLK, F_WRLCK, CLAIMS + slices.first, slices.count) == 0;
}

bool vxc_journal_is_alone(const vxc_journal *self) {
    return lock(self, F_OFD_GETLK, F_WRLCK, CLAIMS, 0) <= 0;
}

vxc_status vxc_journal_open(vxc_journal *self, vxc_report *report) {
    for (;;) {
        self->descriptor = open(self->path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
        if (self->descriptor < 0)
            return vxc_cannot_write(vxc_is_file(self->path) ? self->path : self->output, report);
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
        close(self->descriptor);
    self->descriptor = -1;
    forget(self);
}

static vxc_status refuse_damaged(const vxc_journal *self, vxc_report *report) {
    return vxc_refuse(report, "the record %s is damaged; remove it to start afresh", self->path);
}

vxc_status vxc_journal_refresh(vxc_journal *self, vxc_report *report) {
    size_t bytes = (size_t)self->slices + 1;
    static const char stages[] = {VXC_STAGE_WRITING, VXC_STAGE_SEALED, VXC_STAGE_CLEARED};
    if (pread(self->descriptor, self->state, bytes, (off_t)self->state_offset) != (ssize_t)bytes ||
        !memchr(stages, *self->state, sizeof stages) ||
        strspn(self->state + 1, *self->state == VXC_STAGE_WRITING ? "01" : "1") != bytes - 1)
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
    struct stat about;
    if (fstat(self->descriptor, &about) != 0)
        return vxc_cannot_read(self->path, report);
    if (!about.st_size)
        return VXC_OK;
    const vxc_file file = {self->path, self->descriptor, VXC_MIN(about.st_size, LARGEST)};
    char *text = malloc(file.bytes);
    vxc_status status =
        text ? vxc_file_read(&file, text, file.bytes, 0, report) : vxc_no_memory(report);
    if (status == VXC_OK)
        status = parse(self, text, file.bytes, report);
    free(text);
    if (status != VXC_OK)
        forget(self);
    return status;
}

static void remove_partial(const vxc_journal *self) {
    char companion[VXC_PATH_SIZE];
    vxc_remove_tree(self->partial);
    vxc_remove_tree(vxc_companion_path(companion, self->partial));
}

/* After a power cut, old marks must not come back beside new data. */
vxc_status vxc_journal_reset(vxc_journal *self, vxc_report *report) {
    forget(self);
    if (lseek(self->descriptor, 0, SEEK_END) != 0) {
        if (ftruncate(self->descriptor, 0) != 0)
            return vxc_cannot_write(self->path, report);
        VXC_TRY(vxc_journal_sync(self, report));
    }
    remove_partial(self);
    return VXC_OK;
}

vxc_status vxc_journal_start(vxc_journal *self, json_t *header, int slices, vxc_report *report) {
    self->header =
        json_pack("{s:s, s:i, s:i}", "format", FORMAT, "version", VERSION, "slices", slices);
    self->slices = slices;
    self->state = calloc((size_t)slices + 2, 1);
    char *line = json_object_update_new(self->header, header) == 0
                     ? vxc_json_dump(self->header, JSON_ENSURE_ASCII | JSON_COMPACT)
                     : NULL;
    char *text = NULL;
    int bytes = -1;
    if (line && self->state) {
        memset(self->state, '0', (size_t)slices + 1);
        *self->state = VXC_STAGE_WRITING;
        self->state_offset = strlen(line) + 1;
        bytes = asprintf(&text, "%s\n%s\n", line, self->state);
    }
    free(line);
    vxc_status status = bytes < 0 ? vxc_no_memory(report)
                                  : vxc_require_allowance(self->output, (uint64_t)bytes, report);
    if (status == VXC_OK)
        status = vxc_write_at(self->descriptor, text, (size_t)bytes, 0, self->output, report);
    if (bytes >= 0)
        free(text);
    if (status != VXC_OK)
        vxc_journal_reset(self, NULL);
    return status;
}

static vxc_status set(vxc_journal *self, int first, int count, char letter, vxc_report *report) {
    memset(self->state + first, letter, (size_t)count);
    return vxc_write_at(self->descriptor, self->state + first, (size_t)count,
                        self->state_offset + (uint64_t)first, self->output, report);
}

vxc_status vxc_journal_mark(vxc_journal *self, vxc_range slices, vxc_report *report) {
    return set(self, 1 + slices.first, slices.count, '1', report);
}

vxc_status vxc_journal_set_stage(vxc_journal *self, char stage, vxc_report *report) {
    return set(self, 0, 1, stage, report);
}

vxc_status vxc_journal_sync(const vxc_journal *self, vxc_report *report) {
    return vxc_sync(self->descriptor, false, self->output, report);
}

void vxc_journal_remove(vxc_journal *self) {
    remove_partial(self);
    unlink(self->path);
}

int vxc_journal_finished_slices(const vxc_journal *self) {
    int count = 0;
    for (int slice = 0; self->state && slice < self->slices; slice++)
        count += self->state[1 + slice] == '1';
    return count;
}
