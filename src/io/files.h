/* Paths, and reading and writing bytes at an offset. */
#pragma once

#include "base/text.h"

#define VXC_DIGITS "0123456789"

enum { VXC_BIG_ENDIAN = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ };

/* The part of a path after its last slash. */
const char *vxc_base_name(const char *path);

/* The folder that holds a file; "." if the path names none. */
char *vxc_folder_of(char folder[VXC_PATH_SIZE], const char *path);

/* The path of `name` as seen from `folder`. */
vxc_status vxc_path_join(char path[VXC_PATH_SIZE], const char *folder, const char *name,
                         vxc_report *report);

bool vxc_is_folder(const char *path);
bool vxc_is_file(const char *path);

/* An ordinary file that is open for reading. The caller closes `descriptor`. */
typedef struct vxc_file {
    const char *path; /* borrowed */
    int descriptor;
    uint64_t bytes;
} vxc_file;

vxc_status vxc_file_open(vxc_file *file, const char *path, vxc_report *report);
vxc_status vxc_file_read(const vxc_file *file, void *data, size_t bytes, uint64_t offset,
                         vxc_report *report);

/* Refuses the file as cut off unless it holds that many bytes from that offset. */
vxc_status vxc_file_require(const vxc_file *file, uint64_t offset, uint64_t bytes,
                            vxc_report *report);

/* `name` is what the message calls the file. */
vxc_status vxc_write_at(int descriptor, const void *data, size_t bytes, uint64_t offset,
                        const char *name, vxc_report *report);

/* Waits until a file is on the disk, or with `everything` all of its file system. */
vxc_status vxc_sync(int descriptor, bool everything, const char *name, vxc_report *report);

/* These put errno into words. */
vxc_status vxc_cannot_read(const char *path, vxc_report *report);
vxc_status vxc_cannot_write(const char *path, vxc_report *report);
