#include "io/files.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

const char *vxc_base_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

char *vxc_folder_of(char folder[VXC_PATH_SIZE], const char *path) {
    int length = (int)(vxc_base_name(path) - path);
    if (!length)
        return vxc_format(folder, VXC_PATH_SIZE, ".");
    return vxc_format(folder, VXC_PATH_SIZE, "%.*s", VXC_MAX(length - 1, 1), path);
}

vxc_status vxc_path_join(char path[VXC_PATH_SIZE], const char *folder, const char *name,
                         vxc_report *report) {
    if (name[0] == '/' || strcmp(folder, ".") == 0)
        folder = "";
    if (strlen(folder) + strlen(name) + 2 > VXC_PATH_SIZE)
        return vxc_refuse(report, "the path of %.200s in %.200s is too long", name, folder);
    vxc_format(path, VXC_PATH_SIZE, "%s%s%s", folder,
               *folder && !vxc_ends_with(folder, "/") ? "/" : "", name);
    return VXC_OK;
}

bool vxc_is_folder(const char *path) {
    struct stat about;
    return stat(path, &about) == 0 && S_ISDIR(about.st_mode);
}

bool vxc_is_file(const char *path) {
    struct stat about;
    return stat(path, &about) == 0 && S_ISREG(about.st_mode);
}

vxc_status vxc_cannot_read(const char *path, vxc_report *report) {
    if (errno == ENOENT)
        return vxc_refuse(report, "%s does not exist; check the path", path);
    return vxc_refuse(report, "cannot read %s: %s", path, strerror(errno));
}

vxc_status vxc_cannot_write(const char *path, vxc_report *report) {
    if (errno == ENOENT)
        return vxc_fail(report, VXC_ERROR_OUTPUT,
                        "cannot write %s: the folder to hold it does not exist; create that first",
                        path);
    return vxc_fail(report, VXC_ERROR_OUTPUT, "cannot write %s: %s", path, strerror(errno));
}

vxc_status vxc_file_open(vxc_file *file, const char *path, vxc_report *report) {
    /* Without O_NONBLOCK, opening a pipe would wait for a writer. */
    *file = (vxc_file){path, open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK), 0};
    if (file->descriptor < 0)
        return vxc_cannot_read(path, report);
    struct stat about;
    if (fstat(file->descriptor, &about) != 0 || !S_ISREG(about.st_mode)) {
        close(file->descriptor);
        return vxc_refuse(report, "%s is not an ordinary file", path);
    }
    file->bytes = (uint64_t)about.st_size;
    return VXC_OK;
}

vxc_status vxc_file_require(const vxc_file *file, uint64_t offset, uint64_t bytes,
                            vxc_report *report) {
    if (offset <= file->bytes && bytes <= file->bytes - offset)
        return VXC_OK;
    return vxc_refuse(
        report, "%s is cut off: it has %" PRIu64 " bytes and needs %" PRIu64 "; copy it again",
        file->path, file->bytes, offset + bytes);
}

vxc_status vxc_file_read(const vxc_file *file, void *data, size_t bytes, uint64_t offset,
                         vxc_report *report) {
    VXC_TRY(vxc_file_require(file, offset, bytes, report));
    for (size_t done = 0; done < bytes;) {
        ssize_t got =
            pread(file->descriptor, (char *)data + done, bytes - done, (off_t)(offset + done));
        if (got > 0)
            done += (size_t)got;
        else if (got == 0)
            return vxc_refuse(report, "%s was cut off while it was being read", file->path);
        else if (errno != EINTR)
            return vxc_cannot_read(file->path, report);
    }
    return VXC_OK;
}

vxc_status vxc_write_at(int descriptor, const void *data, size_t bytes, uint64_t offset,
                        const char *name, vxc_report *report) {
    for (size_t done = 0; done < bytes;) {
        ssize_t put =
            pwrite(descriptor, (const char *)data + done, bytes - done, (off_t)(offset + done));
        if (put >= 0)
            done += (size_t)put;
        else if (errno != EINTR)
            return vxc_cannot_write(name, report);
    }
    return VXC_OK;
}

vxc_status vxc_sync(int descriptor, bool everything, const char *name, vxc_report *report) {
    bool done = (everything ? syncfs(descriptor) : fdatasync(descriptor)) == 0;
    return done || errno == EINVAL || errno == ENOSYS ? VXC_OK /* it has no such thing */
                                                      : vxc_cannot_write(name, report);
}
