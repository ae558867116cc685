/* Files, folders and file locks. A call that fails returns false, or -1, and sets errno. */
#pragma once

#include "os/common.h"

typedef enum { VXC_OS_NONE, VXC_OS_FILE, VXC_OS_FOLDER, VXC_OS_LINK, VXC_OS_OTHER } vxc_os_kind;

typedef struct vxc_os_info {
    vxc_os_kind kind;        /* VXC_OS_NONE if the call failed */
    uint64_t device, serial; /* together they identify the file */
    uint64_t bytes;
    int64_t modified, changed; /* when the contents, and anything about the file, did; in ns */
} vxc_os_info;

/* Of what a path leads to; of the path itself, even if it is a link; and of an open file. */
vxc_os_info vxc_os_stat(const char *path);
vxc_os_info vxc_os_stat_link(const char *path);
vxc_os_info vxc_os_stat_open(int descriptor);

static inline bool vxc_os_same(vxc_os_info a, vxc_os_info b) {
    return a.kind && b.kind && a.device == b.device && a.serial == b.serial;
}

/* Whether this process has all of these rights to a path, or with 0 whether it exists. */
enum { VXC_OS_MAY_ENTER = 1, VXC_OS_MAY_WRITE = 2, VXC_OS_MAY_READ = 4 };
bool vxc_os_allows(const char *path, int rights);

typedef enum {
    VXC_OS_READ,             /* a file or a folder, without waiting for a pipe's writer */
    VXC_OS_WRITE,            /* creates a missing file */
    VXC_OS_OVERWRITE,        /* the same, and empties it */
    VXC_OS_UPDATE,           /* reads and writes. This mode and those below follow no link */
    VXC_OS_UPDATE_OR_CREATE, /* the same, and creates a missing file */
    VXC_OS_UPDATE_NEW,       /* the same, but fails with EEXIST if the file is there */
    VXC_OS_HOLD_FOLDER       /* for vxc_os_sync */
} vxc_os_mode;

/* Each returns a descriptor. A scratch file has no name, and its room is reserved if possible. */
int vxc_os_open(const char *path, vxc_os_mode mode);
int vxc_os_open_scratch(const char *folder, uint64_t bytes);
bool vxc_os_close(int descriptor);

/* These move all the bytes, and threads may share the descriptor. Reading past the end of the file
 * fails with an errno of 0. */
bool vxc_os_read(int descriptor, void *data, size_t bytes, uint64_t offset);
bool vxc_os_write(int descriptor, const void *data, size_t bytes, uint64_t offset);
bool vxc_os_resize(int descriptor, uint64_t bytes);

/* Shows an open file as memory, or returns NULL. Evicting leaves its pages to the system's file
 * cache, so that they no longer count as this process's; they come back when they are touched. */
void *vxc_os_map(int descriptor, size_t bytes);
void vxc_os_evict(void *mapped, size_t bytes);
void vxc_os_unmap(void *mapped, size_t bytes);

/* Waits until a file is on the disk, or with `everything` all of its file system. */
bool vxc_os_sync(int descriptor, bool everything);

/* Sets the disk to work on what has been written, which may take as long. Only a later sync tells
 * whether it is there. */
void vxc_os_start_sync(int descriptor);

/* Advisory locks on bytes of an open file, which end when it is closed. A count of 0 means all
 * that follow. VXC_OS_LOCK_TEST takes no lock, and is true if someone else holds one. */
typedef enum { VXC_OS_LOCK_WAIT, VXC_OS_LOCK_TRY, VXC_OS_LOCK_TEST, VXC_OS_UNLOCK } vxc_os_locking;
bool vxc_os_lock(int descriptor, vxc_os_locking action, int first, int count);

/* Marks an open file or folder as in use until it is closed, and tells whether anyone else has. */
typedef enum { VXC_OS_ALONE, VXC_OS_IN_USE, VXC_OS_NO_LOCKS } vxc_os_use;
vxc_os_use vxc_os_use_file(int descriptor);

/* The option with which an open file's network file system is mounted to keep locks within this
 * machine, or NULL. */
const char *vxc_os_local_locks(int descriptor);

bool vxc_os_make_folder(const char *path);
bool vxc_os_remove(const char *path); /* a file, a link or an empty folder */

/* Each calls `visit` with the path of every entry of a folder, or every match of a shell pattern,
 * in any order, and fails as soon as that does. A match that is a folder ends with a slash. */
typedef bool (*vxc_os_visitor)(void *context, const char *path);
bool vxc_os_visit(const char *folder, vxc_os_visitor visit, void *context);
bool vxc_os_visit_matches(const char *pattern, vxc_os_visitor visit, void *context);
bool vxc_os_matches(const char *pattern, const char *name);

/* The room that a file, or a folder with all in it, takes; the room that is left beside it; and the
 * longest file that this process may write. The last two are UINT64_MAX if no limit is known. */
uint64_t vxc_os_used_bytes(const char *path);
uint64_t vxc_os_free_bytes(const char *path);
uint64_t vxc_os_file_limit(void);

/* The absolute path, with its links followed. */
bool vxc_os_real_path(char real[VXC_PATH_SIZE], const char *path);
bool vxc_os_working_folder(char folder[VXC_PATH_SIZE]);

/* Whether what is written to a path takes memory, as on a tmpfs. */
bool vxc_os_is_in_memory(const char *path);

/* TMPDIR or /tmp, unless that is in memory and /var/tmp is not. */
const char *vxc_os_scratch_folder(void);
