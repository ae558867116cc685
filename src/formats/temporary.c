#include "formats/temporary.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "os/system.h"

enum { NAME_BYTES = 100 /* of the output's, in a hidden one */, MOST_ATTEMPTS = 100 };

static vxc_status keep_clear_of_inputs(const vxc_output *output, vxc_os_info existing,
                                       vxc_report *report) {
    bool is_folder = existing.kind == VXC_OS_FOLDER;
    for (size_t i = 0; output->inputs && i < output->inputs->count; i++) {
        char folder[VXC_PATH_SIZE];
        const char *input = output->inputs->paths[i];
        /* The input may be a link, which is at risk both where it lies and where it leads. */
        if (is_folder ? vxc_lies_in(input, existing) ||
                            vxc_lies_in(vxc_folder_of(folder, input), existing)
                      : vxc_os_same(vxc_os_stat(input), existing))
            return vxc_refuse(report, "the output %s %s the input %s; choose another output",
                              output->path, is_folder ? "contains" : "is", input);
    }
    return VXC_OK;
}

static vxc_status refuse_existing(const char *path, vxc_report *report) {
    return vxc_refuse(report, "%s exists already; give --force to replace it", path);
}

/* Room is checked but not reserved: some file systems reserve by writing every block. */
static vxc_status require_room(const vxc_temporary *self, const vxc_output *output, uint64_t bytes,
                               vxc_report *report) {
    uint64_t room = output->state == VXC_OUTPUT_NEW ? vxc_os_free_bytes(self->hidden) : UINT64_MAX;
    if (bytes > output->taken && bytes - output->taken > room)
        return vxc_fail(report, VXC_ERROR_OUTPUT,
                        "no room for %s: it needs %s, and the disk has %s of free space",
                        self->path, VXC_BYTES(bytes), VXC_BYTES(room + output->taken));
    room = output->state == VXC_OUTPUT_NEW && vxc_os_is_in_memory(self->hidden)
               ? vxc_memory_available()
               : UINT64_MAX;
    if (bytes > output->taken && bytes - output->taken > room)
        return vxc_fail(report, VXC_ERROR_OUTPUT,
                        "no room for %s: it needs %s on a tmpfs, which is memory, and only %s of "
                        "that is free; write it to a disk",
                        self->path, VXC_BYTES(bytes), VXC_BYTES(room + output->taken));
    return VXC_OK;
}

/* Writing past this limit would end the process with a signal. */
vxc_status vxc_require_allowance(const char *path, uint64_t bytes, vxc_report *report) {
    if (bytes > vxc_os_file_limit())
        return vxc_fail(report, VXC_ERROR_OUTPUT,
                        "no room for %s: it needs %s, and `ulimit -f` allows files of %s", path,
                        VXC_BYTES(bytes), VXC_BYTES(vxc_os_file_limit()));
    return VXC_OK;
}

/* Unlike mkstemp and mkdtemp, this gives the output the rights that the user's umask asks for. */
static bool open_hidden(vxc_temporary *self, const char *path, bool create) {
    if (create && self->is_ours && !vxc_os_make_folder(path))
        return false;
    vxc_os_mode mode = create ? VXC_OS_UPDATE_NEW : VXC_OS_UPDATE;
    self->descriptor = vxc_os_open(path, self->is_ours ? VXC_OS_HOLD_FOLDER : mode);
    if (self->descriptor >= 0 || (create && self->is_ours))
        vxc_format(self->hidden, sizeof self->hidden, "%s", path);
    return self->descriptor >= 0;
}

static bool still_names(const char *path, int descriptor) {
    vxc_os_info named = vxc_os_stat_link(path); /* overlays vary the device */
    return named.kind && named.serial == vxc_os_stat_open(descriptor).serial;
}

/* Marks a new hidden entry as in use. Fails if another process has just taken it for abandoned. */
static bool keep(vxc_temporary *self) {
    self->keeper = vxc_os_open(self->hidden, VXC_OS_READ);
    if (self->keeper < 0) /* a umask may forbid reading, and then nobody else can open it either */
        return errno != ENOENT;
    return vxc_os_use_file(self->keeper) != VXC_OS_IN_USE &&
           still_names(self->hidden, self->descriptor);
}

static void let_go(vxc_temporary *self) {
    if (self->keeper >= 0)
        vxc_os_close(self->keeper);
    self->keeper = -1;
    self->hidden[0] = '\0';
}

/* The process in a hidden name of this output, .NAME.PROCESS-ATTEMPT.partial; 0 for any other. */
static int maker_of(const vxc_temporary *self, const char *name) {
    char start[NAME_BYTES + 3], process[10] = "";
    vxc_format(start, sizeof start, ".%.*s.", NAME_BYTES, vxc_base_name(self->path));
    int end = 0;
    if (strncmp(name, start, strlen(start)) == 0)
        sscanf(name += strlen(start), "%9[0-9]-%*[0-9].partial%n", process, &end);
    return end && !name[end] ? (int)strtol(process, NULL, 10) : 0;
}

/* Its lock tells whether an entry is in use. The process's number counts only without locks, since
 * it may be of another machine, and a container gives every run the same. */
static bool remove_if_abandoned(void *self, const char *path) {
    int maker = maker_of(self, vxc_base_name(path));
    int descriptor = maker ? vxc_os_open(path, VXC_OS_READ) : -1;
    if (descriptor < 0)
        return true;
    vxc_os_use use = vxc_os_use_file(descriptor);
    if ((use == VXC_OS_NO_LOCKS ? !vxc_process_lives(maker) : use == VXC_OS_ALONE) &&
        still_names(path, descriptor))
        vxc_remove_tree(path);
    vxc_os_close(descriptor);
    return true;
}

static vxc_status create_hidden(vxc_temporary *self, const vxc_output *output, const char *folder,
                                vxc_report *report) {
    self->lasts = output->partial;
    if (output->partial)
        return open_hidden(self, output->partial, output->state == VXC_OUTPUT_NEW) ||
                       (errno == ENOENT && output->state == VXC_OUTPUT_WHOLE)
                   ? VXC_OK
                   : vxc_cannot_write(output->partial, report);
    for (int attempt = 0;; attempt++) {
        char name[256], path[VXC_PATH_SIZE];
        vxc_format(name, sizeof name, ".%.*s.%d-%d.partial", NAME_BYTES, vxc_base_name(self->path),
                   vxc_process_id(), attempt);
        VXC_TRY(vxc_path_join(path, folder, name, report));
        bool made = open_hidden(self, path, true);
        if (made && keep(self))
            return VXC_OK;
        bool swept = made || (*self->hidden && errno == ENOENT);
        if (swept ? attempt >= MOST_ATTEMPTS : errno != EEXIST)
            return vxc_cannot_write(self->path, report);
        vxc_temporary_discard(self);
    }
}

char *vxc_companion_path(char path[VXC_PATH_SIZE], const char *partial) {
    return vxc_format(path, VXC_PATH_SIZE, "%.*s.second", (int)(strrchr(partial, '.') - partial),
                      partial);
}

vxc_status vxc_output_path(char path[VXC_PATH_SIZE], const char *output, vxc_report *report) {
    if (!output || !*output)
        return vxc_refuse(report, "the output has no name");
    VXC_TRY(vxc_path_join(path, ".", output, report));
    for (size_t end = strlen(path) - 1; end && path[end] == '/'; end--)
        path[end] = '\0';
    return VXC_OK;
}

/* Finds what kind of entry has the output's name now. */
static vxc_status begin(vxc_temporary *self, vxc_os_kind *existing, const vxc_output *output,
                        vxc_report *report) {
    *self = (vxc_temporary){.descriptor = -1, .keeper = -1};
    VXC_TRY(vxc_output_path(self->path, output->path, report));
    char folder[VXC_PATH_SIZE];
    vxc_os_visit(vxc_folder_of(folder, self->path), remove_if_abandoned, self);
    vxc_os_visit(self->path, remove_if_abandoned, self);
    vxc_os_info info = vxc_os_stat(self->path);
    *existing = info.kind;
    if (info.kind)
        return keep_clear_of_inputs(output, info, report);
    if (errno != ENOENT)
        return vxc_cannot_write(self->path, report);
    if (vxc_os_stat_link(self->path).kind == VXC_OS_LINK)
        return vxc_refuse(report, "%s is a link that leads nowhere; remove it, or name its target",
                          self->path);
    return VXC_OK;
}

vxc_status vxc_temporary_file(vxc_temporary *self, const vxc_output *output, uint64_t bytes,
                              vxc_report *report) {
    vxc_os_kind existing;
    char folder[VXC_PATH_SIZE];
    VXC_TRY(begin(self, &existing, output, report));
    if (existing && existing != VXC_OS_FILE)
        return vxc_refuse(report, "%s exists and is not an ordinary file; choose another output",
                          self->path);
    if (existing && !output->force)
        return refuse_existing(self->path, report);
    if (existing && !vxc_os_allows(self->path, VXC_OS_MAY_WRITE))
        return vxc_cannot_write(self->path, report);
    VXC_TRY(vxc_require_allowance(self->path, bytes, report));
    VXC_TRY(create_hidden(self, output, vxc_folder_of(folder, self->path), report));
    VXC_TRY(require_room(self, output, bytes, report));
    return vxc_written(output->state != VXC_OUTPUT_NEW || vxc_os_resize(self->descriptor, bytes),
                       self->path, report);
}

static bool is_ours(const vxc_temporary *self, const char *path) {
    return self->is_ours(vxc_base_name(path));
}

/* A link to a folder is not one. */
static bool is_subfolder(const char *path) {
    return vxc_os_stat_link(path).kind == VXC_OS_FOLDER;
}

/* The next five visit a folder's entries. Those that test an entry leave their reason in errno. */
static bool is_hidden(void *self, const char *path) {
    errno = ENOTEMPTY;
    return *vxc_base_name(path) == '.' && !is_ours(self, path);
}

static bool is_all_ours(void *self, const char *path) {
    errno = EEXIST;
    return is_ours(self, path) && (!is_subfolder(path) || (vxc_os_allows(path, VXC_OS_MAY_WRITE) &&
                                                           vxc_os_visit(path, is_all_ours, self)));
}

static bool is_replaceable(void *self, const char *path) {
    if (!is_ours(self, path) || !is_subfolder(path))
        return true;
    errno = EISDIR;
    return ((vxc_temporary *)self)->nests && is_all_ours(self, path);
}

static bool remove_if_ours(void *self, const char *path) {
    if (!is_ours(self, path))
        return true;
    errno = EISDIR;
    return (!is_subfolder(path) ||
            (((vxc_temporary *)self)->nests && vxc_os_visit(path, remove_if_ours, self))) &&
           vxc_os_remove(path);
}

static bool move_in(void *folder, const char *path) {
    char to[VXC_PATH_SIZE];
    errno = ENAMETOOLONG;
    return vxc_path_join(to, folder, vxc_base_name(path), NULL) == VXC_OK && rename(path, to) == 0;
}

vxc_status vxc_temporary_folder(vxc_temporary *self, const vxc_output *output, uint64_t bytes,
                                vxc_name_test test, bool nests, vxc_report *report) {
    vxc_os_kind existing;
    char parent[VXC_PATH_SIZE];
    VXC_TRY(begin(self, &existing, output, report));
    self->is_ours = test;
    self->nests = nests;
    self->merges = existing != VXC_OS_NONE;
    if (self->merges && existing != VXC_OS_FOLDER)
        return vxc_refuse(report, "%s exists and is not a folder; choose another output",
                          self->path);
    if (self->merges &&
        !vxc_os_visit(self->path, output->force ? is_replaceable : is_hidden, self)) {
        if (errno != EEXIST)
            return errno == ENOTEMPTY ? refuse_existing(self->path, report)
                                      : vxc_cannot_write(self->path, report);
        return vxc_refuse(report,
                          "the numbered folders in %s hold files that Voxcone does not write, and "
                          "--force leaves those alone; move them, or choose another output",
                          self->path);
    }
    VXC_TRY(create_hidden(self, output,
                          self->merges ? self->path : vxc_folder_of(parent, self->path), report));
    return require_room(self, output, bytes, report);
}

static vxc_status add_file(const vxc_temporary *folder, const char *name, const vxc_buffer *head,
                           const void *body, size_t body_bytes, vxc_report *report) {
    char path[VXC_PATH_SIZE], shown[VXC_PATH_SIZE];
    if (head->failed)
        return vxc_no_memory(report);
    VXC_TRY(vxc_path_join(path, folder->hidden, name, report));
    VXC_TRY(vxc_path_join(shown, folder->path, name, report));
    VXC_TRY(vxc_require_allowance(shown, head->bytes + body_bytes, report));
    int descriptor = vxc_os_open(path, VXC_OS_OVERWRITE);
    if (descriptor < 0)
        return vxc_cannot_write(shown, report);
    bool done = vxc_os_write(descriptor, head->data, head->bytes, 0) &&
                vxc_os_write(descriptor, body, body_bytes, head->bytes);
    return vxc_written(vxc_os_close(descriptor) && done, shown, report);
}

vxc_status vxc_temporary_add(const vxc_temporary *folder, const char *name, vxc_buffer *head,
                             const void *body, size_t body_bytes, vxc_report *report) {
    vxc_status status = add_file(folder, name, head, body, body_bytes, report);
    free(head->data);
    return status;
}

/* Network file systems may tell of a failed write only on closing. */
static bool close_file(vxc_temporary *self) {
    int descriptor = self->descriptor;
    self->descriptor = -1;
    return descriptor < 0 || vxc_os_close(descriptor);
}

vxc_status vxc_temporary_clear(vxc_temporary *self, vxc_report *report) {
    if (!*self->hidden || !self->merges)
        return VXC_OK;
    return vxc_written(vxc_os_visit(self->path, remove_if_ours, self), self->path, report);
}

vxc_status vxc_temporary_place(vxc_temporary *self, vxc_report *report) {
    if (!*self->hidden)
        return VXC_OK;
    if (self->is_scratch) {
        self->lasts = false;
        vxc_temporary_discard(self);
        return VXC_OK;
    }
    bool done =
        close_file(self) && (self->merges ? vxc_os_visit(self->hidden, move_in, self->path) &&
                                                vxc_os_remove(self->hidden)
                                          : rename(self->hidden, self->path) == 0);
    if (!done)
        return vxc_cannot_write(self->path, report);
    let_go(self);
    return VXC_OK;
}

vxc_status vxc_temporary_commit(vxc_temporary *self, vxc_report *report) {
    VXC_TRY(vxc_temporary_clear(self, report));
    return vxc_temporary_place(self, report);
}

void vxc_temporary_discard(vxc_temporary *self) {
    if (!self->hidden[0])
        return;
    close_file(self);
    if (!self->lasts)
        vxc_remove_tree(self->hidden);
    let_go(self);
}

/* The head comes last, so that what a killed process leaves behind opens in no viewer. */
vxc_status vxc_file_write(const vxc_output *output, vxc_buffer *head, const void *body,
                          size_t body_bytes, bool dry_run, vxc_report *report) {
    vxc_temporary file = {0};
    vxc_status status = head->failed
                            ? vxc_no_memory(report)
                            : vxc_temporary_file(&file, output, head->bytes + body_bytes, report);
    if (status == VXC_OK && !dry_run) {
        bool done = vxc_os_write(file.descriptor, body, body_bytes, head->bytes) &&
                    vxc_os_write(file.descriptor, head->data, head->bytes, 0);
        status = done ? vxc_temporary_commit(&file, report) : vxc_cannot_write(file.path, report);
    }
    vxc_temporary_discard(&file);
    free(head->data);
    return status;
}
