/* A library to preload, which kills a run or fails its calls at a chosen point.
 *
 * FAULT is `kill`, `stop`, `fail` or `unreadable`, and FAULT_AT counts from 1 over the calls that
 * change the disk, or for the last over the views that are opened. A failure lasts, as a full disk
 * does. Each counted call is added to the file FAULT_LOG.
 *
 * It can also play another machine. With FAULT_NO_LOCKS, the file system has neither locks nor
 * files without a name. A file under the folder FAULT_ROOT stands in for that of /proc or /sys.
 * With `no-flock`, only that call fails. */
#undef _FILE_OFFSET_BITS
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#pragma GCC visibility push(default)

#define REAL(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

static bool is_fault(const char *kind) {
    const char *fault = getenv("FAULT");
    return fault && strcmp(fault, kind) == 0;
}

static void note(const char *call, int descriptor, const char *name) {
    const char *log = getenv("FAULT_LOG");
    if (!log)
        return;
    char link[64], path[4096] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    if (!name && readlink(link, path, sizeof path - 1) < 0)
        return;
    int file = REAL(open64)(log, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    dprintf(file, "%s %s\n", call, name ? name : path);
    close(file);
}

/* Counts a call, and says whether it is to fail. */
static bool strikes(const char *call, int descriptor, const char *name) {
    static _Atomic long count;
    if (is_fault("unreadable") != (strcmp(call, "open") == 0))
        return false;
    const char *text = getenv("FAULT_AT");
    long at = text ? strtol(text, NULL, 10) : 0, number = ++count;
    note(call, descriptor, name);
    if (at && number >= at && is_fault("kill"))
        raise(SIGKILL);
    if (number == at && is_fault("stop"))
        raise(SIGSTOP);
    if (!at || number < at || is_fault("stop") || strcmp(call, "remove") == 0)
        return false;
    errno = is_fault("fail") ? ENOSPC : EIO;
    return true;
}

static bool lacks(int error) {
    if (getenv("FAULT_NO_LOCKS"))
        errno = error;
    return getenv("FAULT_NO_LOCKS");
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
int open64(const char *path, int flags, ...) {
    va_list arguments;
    va_start(arguments, flags);
    bool nameless = (flags & O_TMPFILE) == O_TMPFILE;
    mode_t mode = flags & O_CREAT || nameless ? va_arg(arguments, mode_t) : 0;
    va_end(arguments);
    if (nameless && lacks(EOPNOTSUPP))
        return -1;
    return strstr(path, "view_") && strikes("open", -1, path) ? -1
                                                              : REAL(open64)(path, flags, mode);
}

FILE *fopen64(const char *path, const char *mode) {
    char other[4096];
    const char *root = getenv("FAULT_ROOT");
    snprintf(other, sizeof other, "%s%s", root ? root : "", path);
    return REAL(fopen64)(*path == '/' && access(other, F_OK) == 0 ? other : path, mode);
}

int fcntl64(int descriptor, int command, ...) {
    va_list arguments;
    va_start(arguments, command);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);
    bool locks = command == F_OFD_GETLK || command == F_OFD_SETLK || command == F_OFD_SETLKW;
    return locks && lacks(ENOLCK) ? -1 : REAL(fcntl64)(descriptor, command, argument);
}

int flock(int descriptor, int operation) {
    if (!is_fault("no-flock") && !lacks(ENOLCK))
        return REAL(flock)(descriptor, operation);
    errno = ENOLCK;
    return -1;
}

ssize_t pwrite64(int descriptor, const void *data, size_t bytes, off64_t offset) {
    return strikes("write", descriptor, NULL) ? -1
                                              : REAL(pwrite64)(descriptor, data, bytes, offset);
}

int ftruncate64(int descriptor, off64_t bytes) {
    return strikes("truncate", descriptor, NULL) ? -1 : REAL(ftruncate64)(descriptor, bytes);
}

/* These two do not wait for the disk, since a kill loses nothing that the system has taken. */
int fdatasync(int descriptor) {
    return strikes("sync", descriptor, NULL) ? -1 : 0;
}

int syncfs(int descriptor) {
    return strikes("sync", descriptor, NULL) ? -1 : 0;
}

int rename(const char *from, const char *to) {
    return strikes("rename", -1, to) ? -1 : REAL(rename)(from, to);
}

int renameat(int from_folder, const char *from, int to_folder, const char *to) {
    return strikes("rename", -1, to) ? -1 : REAL(renameat)(from_folder, from, to_folder, to);
}

int unlink(const char *path) {
    return strikes("remove", -1, path) ? -1 : REAL(unlink)(path);
}

int unlinkat(int folder, const char *name, int flags) {
    return strikes("remove", -1, name) ? -1 : REAL(unlinkat)(folder, name, flags);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
