#include "os/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <glob.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>
#include <unistd.h>

static int64_t nanoseconds(struct timespec time) {
    return (int64_t)((uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec);
}

static vxc_os_info info_of(int result, const struct stat *about) {
    if (result != 0)
        return (vxc_os_info){.kind = VXC_OS_NONE};
    return (vxc_os_info){.kind = S_ISREG(about->st_mode)   ? VXC_OS_FILE
                                 : S_ISDIR(about->st_mode) ? VXC_OS_FOLDER
                                 : S_ISLNK(about->st_mode) ? VXC_OS_LINK
                                                           : VXC_OS_OTHER,
                         .device = about->st_dev,
                         .serial = about->st_ino,
                         .bytes = (uint64_t)about->st_size,
                         .modified = nanoseconds(about->st_mtim),
                         .changed = nanoseconds(about->st_ctim)};
}

vxc_os_info vxc_os_stat(const char *path) {
    struct stat about;
    return info_of(stat(path, &about), &about);
}

vxc_os_info vxc_os_stat_link(const char *path) {
    struct stat about;
    return info_of(lstat(path, &about), &about);
}

vxc_os_info vxc_os_stat_open(int descriptor) {
    struct stat about;
    return info_of(fstat(descriptor, &about), &about);
}

bool vxc_os_allows(const char *path, int rights) {
    return access(path, (rights & VXC_OS_MAY_READ ? R_OK : 0) |
                            (rights & VXC_OS_MAY_WRITE ? W_OK : 0) |
                            (rights & VXC_OS_MAY_ENTER ? X_OK : 0)) == 0;
}

int vxc_os_open(const char *path, vxc_os_mode mode) {
    static const int flags[] = {[VXC_OS_READ] = O_RDONLY | O_NONBLOCK,
                                [VXC_OS_WRITE] = O_WRONLY | O_CREAT,
                                [VXC_OS_OVERWRITE] = O_WRONLY | O_CREAT | O_TRUNC,
                                [VXC_OS_UPDATE] = O_RDWR | O_NOFOLLOW,
                                [VXC_OS_UPDATE_OR_CREATE] = O_RDWR | O_NOFOLLOW | O_CREAT,
                                [VXC_OS_UPDATE_NEW] = O_RDWR | O_NOFOLLOW | O_CREAT | O_EXCL,
                                [VXC_OS_HOLD_FOLDER] = O_RDONLY | O_NOFOLLOW | O_DIRECTORY};
    return open(path, flags[mode] | O_CLOEXEC, 0666);
}

static bool remove_if_scratch(void *context, const char *path) {
    if (vxc_os_matches(".voxcone-??????", strrchr(path, '/') + 1) && !vxc_os_stat_link(path).bytes)
        unlink(path);
    return true;
}

/* Where the file needs a name for a moment, a kill can leave it behind, empty. Nobody uses such a
 * name, so all are removed. */
static int open_nameless(const char *folder) {
    char path[VXC_PATH_SIZE + 32];
    int descriptor = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    snprintf(path, sizeof path, "%s/.voxcone-XXXXXX", folder);
    if (descriptor < 0 && (descriptor = mkostemp(path, O_CLOEXEC)) >= 0) {
        unlink(path);
        vxc_os_visit(folder, remove_if_scratch, NULL);
    }
    return descriptor;
}

int vxc_os_open_scratch(const char *folder, uint64_t bytes) {
    int descriptor = open_nameless(folder);
    if (descriptor < 0 || fallocate(descriptor, 0, 0, (off_t)bytes) == 0 || errno == EOPNOTSUPP ||
        errno == EINTR)
        return descriptor;
    close(descriptor);
    return -1;
}

bool vxc_os_close(int descriptor) {
    return close(descriptor) == 0;
}

static bool transfer(bool writing, int descriptor, char *data, size_t bytes, uint64_t offset) {
    for (size_t done = 0; done < bytes;) {
        off_t at = (off_t)(offset + done);
        errno = 0;
        ssize_t moved = writing ? pwrite(descriptor, data + done, bytes - done, at)
                                : pread(descriptor, data + done, bytes - done, at);
        if (moved < 0 ? errno != EINTR : !moved && !writing)
            return false;
        done += (size_t)VXC_MAX(moved, 0);
    }
    return true;
}

bool vxc_os_read(int descriptor, void *data, size_t bytes, uint64_t offset) {
    return transfer(false, descriptor, data, bytes, offset);
}

bool vxc_os_write(int descriptor, const void *data, size_t bytes, uint64_t offset) {
    return transfer(true, descriptor, (char *)data, bytes, offset);
}

bool vxc_os_resize(int descriptor, uint64_t bytes) {
    return ftruncate(descriptor, (off_t)bytes) == 0;
}

void *vxc_os_map(int descriptor, size_t bytes) {
    void *mapped = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    return mapped == MAP_FAILED ? NULL : mapped;
}

void vxc_os_evict(void *mapped, size_t bytes) {
    madvise(mapped, bytes, MADV_DONTNEED);
}

void vxc_os_unmap(void *mapped, size_t bytes) {
    munmap(mapped, bytes);
}

bool vxc_os_sync(int descriptor, bool everything) {
    bool done = (everything ? syncfs(descriptor) : fdatasync(descriptor)) == 0;
    return done || errno == EINVAL || errno == ENOSYS; /* the file system has no such thing */
}

void vxc_os_start_sync(int descriptor) {
    sync_file_range(descriptor, 0, 0, SYNC_FILE_RANGE_WRITE);
}

bool vxc_os_lock(int descriptor, vxc_os_locking action, int first, int count) {
    bool test = action == VXC_OS_LOCK_TEST;
    int command = test ? F_OFD_GETLK : action == VXC_OS_LOCK_WAIT ? F_OFD_SETLKW : F_OFD_SETLK;
    struct flock range = {.l_type = action == VXC_OS_UNLOCK ? F_UNLCK : F_WRLCK,
                          .l_whence = SEEK_SET,
                          .l_start = first,
                          .l_len = count};
    while (fcntl(descriptor, command, &range) != 0)
        if (errno != EINTR)
            return false;
    return !test || range.l_type != F_UNLCK;
}

/* Only a shared lock can be taken on a folder. Its byte lies past all data, since SMB enforces
 * locks. Of two that come at once, at least one sees the other. */
vxc_os_use vxc_os_use_file(int descriptor) {
    struct flock mine = {.l_type = F_RDLCK, .l_start = INT64_C(1) << 62, .l_len = 1}, any = mine;
    any.l_type = F_WRLCK;
    if (fcntl(descriptor, F_OFD_SETLK, &mine) != 0 || fcntl(descriptor, F_OFD_GETLK, &any) != 0)
        return VXC_OS_NO_LOCKS;
    return any.l_type == F_UNLCK ? VXC_OS_ALONE : VXC_OS_IN_USE;
}

/* Such locks succeed, so only the table of mounts can tell. A line of it starts with two numbers
 * and the device, and ends with " - TYPE SOURCE OPTIONS". */
const char *vxc_os_local_locks(int descriptor) {
    static const char *const signs[] = {"localflock",       "nolock", "local_lock=all",
                                        "local_lock=posix", "nobrl",  "fuse.sshfs"};
    dev_t number = vxc_os_stat_open(descriptor).device;
    char device[32], *line = NULL;
    const char *found = NULL;
    snprintf(device, sizeof device, " %u:%u ", major(number), minor(number));
    FILE *file = fopen("/proc/self/mountinfo", "re");
    for (size_t size = 0; file && !found && getline(&line, &size, file) > 0;) {
        char *rest = strstr(line, device) ? strstr(line, " - ") : NULL;
        for (const char *word; (word = strsep(&rest, " ,\n"));)
            for (int i = 0; i < VXC_COUNT(signs); i++)
                found = strcmp(word, signs[i]) == 0 ? signs[i] : found;
    }
    free(line);
    if (file)
        fclose(file);
    return found;
}

bool vxc_os_make_folder(const char *path) {
    return mkdir(path, 0777) == 0;
}

bool vxc_os_remove(const char *path) {
    bool folder = vxc_os_stat_link(path).kind == VXC_OS_FOLDER;
    return unlinkat(AT_FDCWD, path, folder ? AT_REMOVEDIR : 0) == 0;
}

bool vxc_os_visit(const char *folder, vxc_os_visitor visit, void *context) {
    DIR *entries = opendir(folder);
    if (!entries)
        return false;
    bool fine = true;
    for (const struct dirent *entry; fine && (entry = readdir(entries));) {
        char path[VXC_PATH_SIZE];
        errno = ENAMETOOLONG;
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            fine = snprintf(path, sizeof path, "%s/%s", folder, entry->d_name) < VXC_PATH_SIZE &&
                   visit(context, path);
    }
    int error = errno;
    closedir(entries);
    errno = error;
    return fine;
}

bool vxc_os_visit_matches(const char *pattern, vxc_os_visitor visit, void *context) {
    glob_t found = {0};
    bool fine = glob(pattern, GLOB_NOSORT | GLOB_MARK, NULL, &found) != GLOB_NOSPACE;
    for (size_t i = 0; fine && i < found.gl_pathc; i++)
        fine = visit(context, found.gl_pathv[i]);
    globfree(&found);
    return fine;
}

bool vxc_os_matches(const char *pattern, const char *name) {
    return fnmatch(pattern, name, FNM_PERIOD) == 0;
}

static bool add_used_bytes(void *total, const char *path) {
    struct stat about;
    if (lstat(path, &about) != 0)
        return true;
    *(uint64_t *)total += (uint64_t)about.st_blocks * 512;
    return !S_ISDIR(about.st_mode) || vxc_os_visit(path, add_used_bytes, total);
}

uint64_t vxc_os_used_bytes(const char *path) {
    uint64_t total = 0;
    add_used_bytes(&total, path);
    return total;
}

uint64_t vxc_os_free_bytes(const char *path) {
    struct statvfs disk;
    return statvfs(path, &disk) == 0 && disk.f_blocks ? disk.f_bavail * disk.f_frsize : UINT64_MAX;
}

uint64_t vxc_os_file_limit(void) {
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) == 0 ? limit.rlim_cur : UINT64_MAX;
}

bool vxc_os_real_path(char real[VXC_PATH_SIZE], const char *path) {
    return realpath(path, real);
}

bool vxc_os_working_folder(char folder[VXC_PATH_SIZE]) {
    return getcwd(folder, VXC_PATH_SIZE);
}

bool vxc_os_is_in_memory(const char *path) {
    struct statfs about;
    return statfs(path, &about) == 0 &&
           (about.f_type == TMPFS_MAGIC || about.f_type == RAMFS_MAGIC);
}

const char *vxc_os_scratch_folder(void) {
    const char *named = secure_getenv("TMPDIR"), *folder = named && *named ? named : "/tmp";
    bool moves = vxc_os_is_in_memory(folder) && !vxc_os_is_in_memory("/var/tmp") &&
                 vxc_os_allows("/var/tmp", VXC_OS_MAY_WRITE | VXC_OS_MAY_ENTER);
    return moves ? "/var/tmp" : folder;
}
