/* Paths, and reading and writing bytes at an offset. */
#pragma once

#include "core/report.h"
#include "core/text.h"
#include "os/files.h"

#define VXC_DIGITS "0123456789"

enum { VXC_BIG_ENDIAN = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ };

/* The part of a path after its last slash. */
const char *vxc_base_name(const char *path);

/* A file's name without its folder and ending. */
char *vxc_stem(char stem[VXC_PATH_SIZE], const char *path);

/* The folder that holds a file; "." if the path names none. */
char *vxc_folder_of(char folder[VXC_PATH_SIZE], const char *path);

/* The path of `name` as seen from `folder`. */
vxc_status vxc_path_join(char path[VXC_PATH_SIZE], const char *folder, const char *name,
                         vxc_report *report);

bool vxc_is_folder(const char *path);
bool vxc_is_file(const char *path);

/* Whether the path, with its links followed, is the target or lies at any depth in it. */
bool vxc_lies_in(const char *path, vxc_os_info target);

/* The files that a job reads, so that its output can be kept clear of them. */
typedef struct vxc_inputs {
    char **paths;
    size_t count, capacity;
} vxc_inputs;

vxc_status vxc_inputs_add(vxc_inputs *inputs, const char *path, vxc_report *report);
void vxc_inputs_free(vxc_inputs *inputs);

/* An ordinary file that is open for reading. */
typedef struct vxc_file {
    const char *path; /* borrowed */
    int descriptor;
    uint64_t bytes;
} vxc_file;

vxc_status vxc_file_open(vxc_file *file, const char *path, vxc_report *report);
#define vxc_file_close(file) vxc_os_close((file)->descriptor)
vxc_status vxc_file_read(const vxc_file *file, void *data, size_t bytes, uint64_t offset,
                         vxc_report *report);

/* Refuses the file as cut off unless it holds that many bytes from that offset. */
vxc_status vxc_file_require(const vxc_file *file, uint64_t offset, uint64_t bytes,
                            vxc_report *report);

/* Reads a file, or its first `most` bytes, and adds a NUL. Free *data, also after a failure. */
vxc_status vxc_file_load(char **data, const vxc_file *file, size_t most, vxc_report *report);

/* Opens a file, reads from it, and closes it. */
vxc_status vxc_read_at(const char *path, void *data, size_t bytes, uint64_t offset,
                       vxc_report *report);

/* `name` is what the message calls the file. */
vxc_status vxc_write_at(int descriptor, const void *data, size_t bytes, uint64_t offset,
                        const char *name, vxc_report *report);

/* Removes a file, or a folder with all that is in it, as far as it can. It follows no link. */
void vxc_remove_tree(const char *path);

/* These put errno into words. */
vxc_status vxc_cannot_read(const char *path, vxc_report *report);
vxc_status vxc_cannot_write(const char *path, vxc_report *report);

/* Passes on the result of a call of os/files.h that changes the file `name`. */
#define vxc_written(done, name, report) ((done) ? VXC_OK : vxc_cannot_write(name, report))
