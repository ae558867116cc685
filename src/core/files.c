#include "core/files.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

const char *vxc_base_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

char *vxc_stem(char stem[VXC_PATH_SIZE], const char *path) {
    char *dot = strrchr(vxc_format(stem, VXC_PATH_SIZE, "%s", vxc_base_name(path)), '.');
    if (dot)
        *dot = '\0';
    return stem;
}

char *vxc_folder_of(char folder[VXC_PATH_SIZE], const char *path) {
    int length = (int)(vxc_base_name(path) - path);
    if (!length)
        return vxc_format(folder, VXC_PATH_SIZE, ".");
    return vxc_format(folder, VXC_PATH_SIZE, "%.*s", VXC_MAX(length - 1, 1), path);
}

bool vxc_lies_in(const char *path, vxc_os_info target) {
    char real[VXC_PATH_SIZE];
    bool exists = vxc_os_real_path(real, path), found = false;
    for (char *slash; exists && !found && (slash = strrchr(real, '/')); *slash = '\0')
        found = vxc_os_same(vxc_os_stat(real), target);
    return found;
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
    return vxc_os_stat(path).kind == VXC_OS_FOLDER;
}

bool vxc_is_file(const char *path) {
    return vxc_os_stat(path).kind == VXC_OS_FILE;
}

vxc_status vxc_inputs_add(vxc_inputs *inputs, const char *path, vxc_report *report) {
    if (!inputs)
        return VXC_OK;
    if (inputs->count == inputs->capacity) {
        size_t capacity = 2 * inputs->capacity + 16;
        char **paths = realloc(inputs->paths, capacity * sizeof *paths);
        if (!paths)
            return vxc_no_memory(report);
        inputs->paths = paths;
        inputs->capacity = capacity;
    }
    char *copy = strdup(path);
    if (!copy)
        return vxc_no_memory(report);
    inputs->paths[inputs->count++] = copy;
    return VXC_OK;
}

void vxc_inputs_free(vxc_inputs *inputs) {
    if (!inputs)
        return;
    for (size_t i = 0; i < inputs->count; i++)
        free(inputs->paths[i]);
    free(inputs->paths);
    *inputs = (vxc_inputs){0};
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
    int descriptor = vxc_os_open(path, VXC_OS_READ);
    if (descriptor < 0)
        return vxc_cannot_read(path, report);
    vxc_os_info info = vxc_os_stat_open(descriptor);
    *file = (vxc_file){.path = path, .descriptor = descriptor, .bytes = info.bytes};
    if (info.kind == VXC_OS_FILE)
        return VXC_OK;
    vxc_file_close(file);
    return vxc_refuse(report, "%s is not an ordinary file", path);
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
    if (vxc_os_read(file->descriptor, data, bytes, offset))
        return VXC_OK;
    return errno ? vxc_cannot_read(file->path, report)
                 : vxc_refuse(report, "%s was cut off while it was being read", file->path);
}

vxc_status vxc_file_load(char **data, const vxc_file *file, size_t most, vxc_report *report) {
    size_t bytes = VXC_MIN(file->bytes, most);
    *data = calloc(bytes + 1, 1);
    return *data ? vxc_file_read(file, *data, bytes, 0, report) : vxc_no_memory(report);
}

vxc_status vxc_read_at(const char *path, void *data, size_t bytes, uint64_t offset,
                       vxc_report *report) {
    vxc_file file;
    VXC_TRY(vxc_file_open(&file, path, report));
    vxc_status status = vxc_file_read(&file, data, bytes, offset, report);
    vxc_file_close(&file);
    return status;
}

vxc_status vxc_write_at(int descriptor, const void *data, size_t bytes, uint64_t offset,
                        const char *name, vxc_report *report) {
    return vxc_written(vxc_os_write(descriptor, data, bytes, offset), name, report);
}

static bool remove_any(void *context, const char *path) {
    if (vxc_os_stat_link(path).kind == VXC_OS_FOLDER)
        vxc_os_visit(path, remove_any, NULL);
    vxc_os_remove(path);
    return true;
}

void vxc_remove_tree(const char *path) {
    remove_any(NULL, path);
}
