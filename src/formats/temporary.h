/* Temporary outputs: a file or a folder is made under a hidden name, and renamed when whole.
 * What a killed process has left under such a name is removed by the next to make that output. */
#pragma once

#include "core/files.h"
#include "data/sink.h"

typedef enum { VXC_OUTPUT_NEW, VXC_OUTPUT_BEGUN, VXC_OUTPUT_WHOLE } vxc_output_state;

typedef struct vxc_uuid {
    uint32_t words[4]; /* the most significant first */
} vxc_uuid;

typedef struct vxc_output {
    const char *path;
    bool force;               /* may replace files of the kind that we write */
    const vxc_inputs *inputs; /* which the output may neither be nor contain; may be NULL */
    vxc_pool *pool;           /* for work at the finish; may be NULL */
    const vxc_run *run;       /* is told of that work; may be NULL */
    uint64_t memory;          /* that such work may take; 0 for any amount */
    uint64_t taken;           /* bytes on the disk that count as room for it */

    /* Where it is made, if that is to outlast the sink; and what is there now. A whole one may have
     * been moved away already. */
    const char *partial;
    vxc_output_state state;
    vxc_uuid uuid; /* drawn at random by the run that began it, and the same for all that go on */
} vxc_output;

/* The path without slashes at its end. */
vxc_status vxc_output_path(char path[VXC_PATH_SIZE], const char *output, vxc_report *report);

/* Whether a file in an output folder is of the kind that we write there. */
typedef bool (*vxc_name_test)(const char *name);

/* A zeroed one may be discarded. */
typedef struct vxc_temporary {
    char path[VXC_PATH_SIZE];
    char hidden[VXC_PATH_SIZE]; /* "" once there is nothing to remove */
    int descriptor;             /* while it is hidden */
    int keeper;                 /* another, which marks one that does not last as in use */
    vxc_name_test is_ours;      /* set for a folder */
    bool nests;                 /* folders in it may be ours too */
    bool merges;                /* the folder exists, and takes the hidden one's entries */
    bool lasts;                 /* discarding leaves it on the disk */
    bool is_scratch;            /* committing removes it */
} vxc_temporary;

/* Makes a file of that length, to be written through `descriptor`. */
vxc_status vxc_temporary_file(vxc_temporary *temporary, const vxc_output *output, uint64_t bytes,
                              vxc_report *report);

/* Makes a folder for about that many bytes. One that exists must be empty unless the output has
 * `force`; committing then replaces the files in it that pass `test`, and leaves the rest. With
 * `nests`, the test also names folders, at any depth; if such a folder holds anything that is not
 * ours, the output is refused. */
vxc_status vxc_temporary_folder(vxc_temporary *temporary, const vxc_output *output, uint64_t bytes,
                                vxc_name_test test, bool nests, vxc_report *report);

/* Fails if the process may not write a file of that length. */
vxc_status vxc_require_allowance(const char *path, uint64_t bytes, vxc_report *report);

/* Writes a file, of a head and then a body, into a folder, and frees the head. Several threads may
 * do so at once. */
vxc_status vxc_temporary_add(const vxc_temporary *folder, const char *name, vxc_buffer *head,
                             const void *body, size_t body_bytes, vxc_report *report);

/* Committing has two steps: what is ours leaves a folder that exists, and the new output moves in.
 * Both do nothing once it is in place. */
vxc_status vxc_temporary_commit(vxc_temporary *temporary, vxc_report *report);
vxc_status vxc_temporary_clear(vxc_temporary *temporary, vxc_report *report);
vxc_status vxc_temporary_place(vxc_temporary *temporary, vxc_report *report);

/* Where the second file of a pair is made, if the first is made at `partial`. */
char *vxc_companion_path(char path[VXC_PATH_SIZE], const char *partial);

/* Removes what has not been committed. */
void vxc_temporary_discard(vxc_temporary *temporary);

/* Writes and commits a file of a head, which it frees, and then a body. Either may be empty. A dry
 * run only checks that it could. */
vxc_status vxc_file_write(const vxc_output *output, vxc_buffer *head, const void *body,
                          size_t body_bytes, bool dry_run, vxc_report *report);

/* The same for one run of bytes. With `data` NULL it is a dry run. */
static inline vxc_status vxc_bytes_write(const vxc_output *output, const void *data, size_t bytes,
                                         vxc_report *report) {
    return vxc_file_write(output, &(vxc_buffer){0}, data, bytes, !data, report);
}
