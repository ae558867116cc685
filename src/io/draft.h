/* An output in the making: a file or a folder under a hidden name, which is renamed when whole. */
#pragma once

#include "io/files.h"
#include "io/outputs.h"

/* Whether a file in an output folder is of the kind that we write there. */
typedef bool (*vxc_name_test)(const char *name);

/* A zeroed draft may be discarded. */
typedef struct vxc_draft {
    char path[VXC_PATH_SIZE];
    char hidden[VXC_PATH_SIZE]; /* "" once there is nothing to remove */
    int descriptor;             /* while it is hidden */
    vxc_name_test is_ours;      /* set for a folder */
    bool nests;                 /* folders in it may be ours too */
    bool merges;                /* the folder exists, and takes the hidden one's entries */
    bool lasts;                 /* discarding leaves it on the disk */
} vxc_draft;

/* Makes a file of that length, to be written through `descriptor`. */
vxc_status vxc_draft_file(vxc_draft *draft, const vxc_output *output, uint64_t bytes,
                          vxc_report *report);

/* Makes a folder for about that many bytes. One that exists must be empty unless the output has
 * `force`; committing then replaces the files in it that pass `test`, and leaves the rest. */
vxc_status vxc_draft_folder(vxc_draft *draft, const vxc_output *output, uint64_t bytes,
                            vxc_name_test test, vxc_report *report);

/* The same, where `test` also names folders, at any depth. If such a folder holds anything that
 * is not ours, the output is refused. */
vxc_status vxc_draft_tree(vxc_draft *draft, const vxc_output *output, uint64_t bytes,
                          vxc_name_test test, vxc_report *report);

/* Fails if the process may not write a file of that length. */
vxc_status vxc_require_allowance(const char *path, uint64_t bytes, vxc_report *report);

/* Writes a file into a folder from two runs of bytes. Several threads may do so at once. */
vxc_status vxc_draft_add(const vxc_draft *folder, const char *name, const void *head,
                         size_t head_bytes, const void *body, size_t body_bytes,
                         vxc_report *report);

/* Committing has two steps: what is ours leaves a folder that exists, and the draft moves in. Both
 * do nothing for a draft that is in place. */
vxc_status vxc_draft_commit(vxc_draft *draft, vxc_report *report);
vxc_status vxc_draft_clear(const vxc_draft *draft, vxc_report *report);
vxc_status vxc_draft_place(vxc_draft *draft, vxc_report *report);

/* Where the second file of a pair is made, if the first is made at `partial`. */
char *vxc_companion_path(char path[VXC_PATH_SIZE], const char *partial);

/* Removes what has not been committed. */
void vxc_draft_discard(vxc_draft *draft);

/* The name of TIFF file `index` of `count`, padded so that such names also sort by letter. */
char *vxc_numbered_name(char name[64], const char *prefix, int index, int count);
bool vxc_is_numbered_name(const char *name, const char *prefix);
