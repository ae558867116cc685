#include "io/draft.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "io/folders.h"

static bool is_same(const char *path, const struct stat *other) {
    struct stat about;
    return stat(path, &about) == 0 && about.st_dev == other->st_dev &&
           about.st_ino == other->st_ino;
}

/* Whether the path, with its links followed, is the target or lies at any depth in it. */
static bool lies_in(const char *path, const struct stat *target) {
    char room[PATH_MAX], *real = realpath(path, room); /* an allocation might fail, and say no */
    bool found = false;
    for (char *slash; real && !found && (slash = strrchr(real, '/')); *slash = '\0')
        found = is_same(real, target);
    return found;
}

static vxc_status keep_clear_of_inputs(const vxc_output *output, const struct stat *existing,
                                       vxc_report *report) {
    bool is_folder = S_ISDIR(existing->st_mode);
    for (size_t i = 0; output->inputs && i < output->inputs->count; i++) {
        char folder[VXC_PATH_SIZE];
        const char *input = output->inputs->paths[i];
        /* The input may be a link, which is at risk both where it lies and where it leads. */
        if (is_folder ? lies_in(input, existing) || lies_in(vxc_folder_of(folder, input), existing)
                      : is_same(input, existing))
            return vxc_refuse(report, "the output %s %s the input %s; choose another output",
                              output->path, is_folder ? "contains" : "is", input);
    }
    return VXC_OK;
}

static vxc_status refuse_existing(const char *path, vxc_report *report) {
    return vxc_refuse(report, "%s exists already; give --force to replace it", path);
}

/* Room is checked but not reserved: some file systems reserve by writing every block. */
static vxc_status require_room(const vxc_draft *draft, const vxc_output *output, uint64_t bytes,
                               vxc_report *report) {
    struct statvfs disk;
    if (output->state != VXC_OUTPUT_NEW)
        return VXC_OK;
    if (statvfs(draft->hidden, &disk) != 0 || !disk.f_blocks)
        return VXC_OK; /* this file system does not say */
    uint64_t room = (uint64_t)disk.f_bavail * disk.f_frsize + output->taken;
    if (bytes > room)
        return vxc_fail(report, VXC_ERROR_OUTPUT,
                        "no room for %s: it needs %s, and the disk has %s of free space",
                        draft->path, VXC_BYTES(bytes), VXC_BYTES(room));
    return VXC_OK;
}

/* Writing past this limit would end the process with a signal. */
vxc_status vxc_require_allowance(const char *path, uint64_t bytes, vxc_report *report) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && bytes > limit.rlim_cur)
        return vxc_fail(report, VXC_ERROR_OUTPUT,
                        "no room for %s: it needs %s, and `ulimit -f` allows files of %s", path,
                        VXC_BYTES(bytes), VXC_BYTES(limit.rlim_cur));
    return VXC_OK;
}

/* Unlike mkstemp and mkdtemp, this gives the output the rights that the user's umask asks for. */
static bool open_hidden(vxc_draft *draft, const char *path, bool create) {
    if (create && draft->is_ours && mkdir(path, 0777) != 0)
        return false;
    int flags = draft->is_ours ? O_RDONLY | O_DIRECTORY : O_RDWR | (create ? O_CREAT | O_EXCL : 0);
    draft->descriptor = open(path, flags | O_NOFOLLOW | O_CLOEXEC, 0666);
    if (draft->descriptor >= 0 || (create && draft->is_ours))
        vxc_format(draft->hidden, sizeof draft->hidden, "%s", path);
    return draft->descriptor >= 0;
}

static vxc_status create_hidden(vxc_draft *draft, const vxc_output *output, const char *folder,
                                vxc_report *report) {
    draft->lasts = output->partial;
    if (output->partial)
        return open_hidden(draft, output->partial, output->state == VXC_OUTPUT_NEW) ||
                       (errno == ENOENT && output->state == VXC_OUTPUT_WHOLE)
                   ? VXC_OK
                   : vxc_cannot_write(output->partial, report);
    for (int attempt = 0;; attempt++) {
        char name[256], path[VXC_PATH_SIZE];
        vxc_format(name, sizeof name, ".%.100s.%ld-%d.partial", vxc_base_name(draft->path),
                   (long)getpid(), attempt);
        VXC_TRY(vxc_path_join(path, folder, name, report));
        if (open_hidden(draft, path, true))
            return VXC_OK;
        if (errno != EEXIST)
            return vxc_cannot_write(draft->path, report);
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

/* Starts a draft, and looks at what has its name now. The mode is 0 if there is nothing. */
static vxc_status begin(vxc_draft *draft, struct stat *existing, const vxc_output *output,
                        vxc_report *report) {
    *draft = (vxc_draft){.descriptor = -1};
    VXC_TRY(vxc_output_path(draft->path, output->path, report));
    if (stat(draft->path, existing) == 0)
        return keep_clear_of_inputs(output, existing, report);
    if (errno != ENOENT)
        return vxc_cannot_write(draft->path, report);
    if (lstat(draft->path, existing) == 0 && S_ISLNK(existing->st_mode))
        return vxc_refuse(report, "%s is a link that leads nowhere; remove it, or name its target",
                          draft->path);
    existing->st_mode = 0;
    return VXC_OK;
}

vxc_status vxc_draft_file(vxc_draft *draft, const vxc_output *output, uint64_t bytes,
                          vxc_report *report) {
    struct stat existing;
    char folder[VXC_PATH_SIZE];
    VXC_TRY(begin(draft, &existing, output, report));
    if (existing.st_mode && !S_ISREG(existing.st_mode))
        return vxc_refuse(report, "%s exists and is not an ordinary file; choose another output",
                          draft->path);
    if (existing.st_mode && !output->force)
        return refuse_existing(draft->path, report);
    if (existing.st_mode && access(draft->path, W_OK) != 0)
        return vxc_cannot_write(draft->path, report);
    VXC_TRY(vxc_require_allowance(draft->path, bytes, report));
    VXC_TRY(create_hidden(draft, output, vxc_folder_of(folder, draft->path), report));
    VXC_TRY(require_room(draft, output, bytes, report));
    if (output->state == VXC_OUTPUT_NEW && ftruncate(draft->descriptor, (off_t)bytes) != 0)
        return vxc_cannot_write(draft->path, report);
    return VXC_OK;
}

static bool is_ours(const void *draft, const char *name) {
    return ((const vxc_draft *)draft)->is_ours(name);
}

static bool nests(const void *draft) {
    return ((const vxc_draft *)draft)->nests;
}

static bool is_hidden(const void *draft, int folder, const char *name) {
    errno = ENOTEMPTY;
    return name[0] == '.' && !is_ours(draft, name);
}

static bool is_all_ours(const void *draft, int folder, const char *name) {
    if (!is_ours(draft, name)) {
        errno = EEXIST;
        return false;
    }
    return !vxc_is_subfolder(folder, name) ||
           (faccessat(folder, name, W_OK, 0) == 0 && vxc_visit(draft, folder, name, is_all_ours));
}

static bool is_replaceable(const void *draft, int folder, const char *name) {
    if (!is_ours(draft, name) || !vxc_is_subfolder(folder, name))
        return true;
    errno = EISDIR;
    return nests(draft) && is_all_ours(draft, folder, name);
}

static bool remove_if_ours(const void *draft, int folder, const char *name) {
    if (!is_ours(draft, name))
        return true;
    if (nests(draft) && vxc_is_subfolder(folder, name))
        return vxc_visit(draft, folder, name, remove_if_ours) &&
               unlinkat(folder, name, AT_REMOVEDIR) == 0;
    return unlinkat(folder, name, 0) == 0;
}

static bool move_in(const void *draft, int folder, const char *name) {
    char path[VXC_PATH_SIZE];
    errno = ENAMETOOLONG;
    return vxc_path_join(path, ((const vxc_draft *)draft)->path, name, NULL) == VXC_OK &&
           renameat(folder, name, AT_FDCWD, path) == 0;
}

/* Puts into words the errno that a visit left. */
static vxc_status refuse_folder(const char *path, vxc_report *report) {
    if (errno == EEXIST)
        return vxc_refuse(report,
                          "the numbered folders in %s hold files that Voxcone does not write, and "
                          "--force leaves those alone; move them, or choose another output",
                          path);
    return errno == ENOTEMPTY ? refuse_existing(path, report) : vxc_cannot_write(path, report);
}

static vxc_status begin_folder(vxc_draft *draft, const vxc_output *output, uint64_t bytes,
                               vxc_name_test test, bool deep, vxc_report *report) {
    struct stat existing;
    char parent[VXC_PATH_SIZE];
    VXC_TRY(begin(draft, &existing, output, report));
    draft->is_ours = test;
    draft->nests = deep;
    draft->merges = existing.st_mode != 0;
    if (draft->merges && !S_ISDIR(existing.st_mode))
        return vxc_refuse(report, "%s exists and is not a folder; choose another output",
                          draft->path);
    if (draft->merges &&
        !vxc_visit(draft, AT_FDCWD, draft->path, output->force ? is_replaceable : is_hidden))
        return refuse_folder(draft->path, report);
    VXC_TRY(create_hidden(
        draft, output, draft->merges ? draft->path : vxc_folder_of(parent, draft->path), report));
    return require_room(draft, output, bytes, report);
}

vxc_status vxc_draft_folder(vxc_draft *draft, const vxc_output *output, uint64_t bytes,
                            vxc_name_test test, vxc_report *report) {
    return begin_folder(draft, output, bytes, test, false, report);
}

vxc_status vxc_draft_tree(vxc_draft *draft, const vxc_output *output, uint64_t bytes,
                          vxc_name_test test, vxc_report *report) {
    return begin_folder(draft, output, bytes, test, true, report);
}

vxc_status vxc_draft_add(const vxc_draft *folder, const char *name, const void *head,
                         size_t head_bytes, const void *body, size_t body_bytes,
                         vxc_report *report) {
    char path[VXC_PATH_SIZE], shown[VXC_PATH_SIZE];
    VXC_TRY(vxc_path_join(path, folder->hidden, name, report));
    VXC_TRY(vxc_path_join(shown, folder->path, name, report));
    VXC_TRY(vxc_require_allowance(shown, head_bytes + body_bytes, report));
    int descriptor = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (descriptor < 0)
        return vxc_cannot_write(shown, report);
    vxc_status status = vxc_write_at(descriptor, head, head_bytes, 0, shown, report);
    if (status == VXC_OK)
        status = vxc_write_at(descriptor, body, body_bytes, head_bytes, shown, report);
    if (close(descriptor) != 0 && status == VXC_OK)
        status = vxc_cannot_write(shown, report);
    return status;
}

/* Network file systems may tell of a failed write only on closing. */
static bool close_file(vxc_draft *draft) {
    int descriptor = draft->descriptor;
    draft->descriptor = -1;
    return descriptor < 0 || close(descriptor) == 0;
}

vxc_status vxc_draft_clear(const vxc_draft *draft, vxc_report *report) {
    if (*draft->hidden && draft->merges && !vxc_visit(draft, AT_FDCWD, draft->path, remove_if_ours))
        return vxc_cannot_write(draft->path, report);
    return VXC_OK;
}

vxc_status vxc_draft_place(vxc_draft *draft, vxc_report *report) {
    if (!*draft->hidden)
        return VXC_OK;
    bool done =
        close_file(draft) && (draft->merges ? vxc_visit(draft, AT_FDCWD, draft->hidden, move_in) &&
                                                  rmdir(draft->hidden) == 0
                                            : rename(draft->hidden, draft->path) == 0);
    if (!done)
        return vxc_cannot_write(draft->path, report);
    draft->hidden[0] = '\0';
    return VXC_OK;
}

vxc_status vxc_draft_commit(vxc_draft *draft, vxc_report *report) {
    VXC_TRY(vxc_draft_clear(draft, report));
    return vxc_draft_place(draft, report);
}

void vxc_draft_discard(vxc_draft *draft) {
    if (!draft->hidden[0])
        return;
    close_file(draft);
    if (!draft->lasts)
        vxc_remove_tree(draft->hidden);
    draft->hidden[0] = '\0';
}

char *vxc_numbered_name(char name[64], const char *prefix, int index, int count) {
    int digits = (int)strlen(vxc_format(name, 64, "%04d", count - 1));
    return vxc_format(name, 64, "%s%0*d.tif", prefix, digits, index);
}

bool vxc_is_numbered_name(const char *name, const char *prefix) {
    if (strncmp(name, prefix, strlen(prefix)) != 0)
        return false;
    name += strlen(prefix);
    size_t digits = strspn(name, VXC_DIGITS);
    return digits >= 4 && strcmp(name + digits, ".tif") == 0;
}
