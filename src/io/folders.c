#include "io/folders.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool vxc_visit(const void *context, int parent, const char *path, vxc_visitor visit) {
    int descriptor = openat(parent, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *folder = descriptor < 0 ? NULL : fdopendir(descriptor);
    if (!folder) {
        if (descriptor >= 0)
            close(descriptor);
        return false;
    }
    bool fine = true;
    for (const struct dirent *entry; fine && (entry = readdir(folder));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            fine = visit(context, dirfd(folder), entry->d_name);
    int error = errno;
    closedir(folder);
    errno = error;
    return fine;
}

bool vxc_is_subfolder(int folder, const char *name) {
    struct stat about;
    return fstatat(folder, name, &about, AT_SYMLINK_NOFOLLOW) == 0 && S_ISDIR(about.st_mode);
}

static bool remove_any(const void *context, int folder, const char *name) {
    bool nested = vxc_is_subfolder(folder, name) && vxc_visit(NULL, folder, name, remove_any);
    unlinkat(folder, name, nested ? AT_REMOVEDIR : 0);
    return true;
}

void vxc_remove_tree(const char *path) {
    remove_any(NULL, AT_FDCWD, path);
}

static bool add_bytes(const void *total, int folder, const char *name) {
    struct stat about;
    if (fstatat(folder, name, &about, AT_SYMLINK_NOFOLLOW) != 0)
        return true;
    **(uint64_t *const *)total += (uint64_t)about.st_blocks * 512;
    return !S_ISDIR(about.st_mode) || vxc_visit(total, folder, name, add_bytes);
}

uint64_t vxc_tree_bytes(const char *path) {
    uint64_t bytes = 0, *total = &bytes;
    add_bytes(&total, AT_FDCWD, path);
    return bytes;
}
