/* A series of views that is being written: which files are there, and which view each one is.
 *
 * Where a series starts, and its step, are certain only once all of it is there. Until then they
 * are guesses that fit the files so far, and a change of guess is made known. */
#pragma once

#include "core/text.h"
#include "formats/images.h"

typedef struct vxc_arrival {
    char *path;
    int view;
    uint64_t stamp; /* changes with the file */
    double changed; /* when that was last seen, by vxc_now() */

    /* For the caller, and zeroed when a file is first seen. */
    bool taken;
    uint64_t tried, accepted; /* its stamps when it was last read, and last found whole */
    uint64_t hash;            /* of the pixels that were taken */
    double retry;
} vxc_arrival;

/* Starts zeroed, but for `expected`. */
typedef struct vxc_arrivals {
    int expected;
    vxc_arrival *files; /* in the order of the views */
    size_t count;
    int counter;          /* as in formats/listing.h */
    uint64_t first, step; /* of the files' numbers */
    uint64_t digest;      /* changes with any image that was listed */
} vxc_arrivals;

void vxc_arrivals_free(vxc_arrivals *arrivals);

/* 0 for a file that is not there. */
uint64_t vxc_file_stamp(const char *path);
uint64_t vxc_files_stamp(const vxc_inputs *files);

/* Takes in a fresh listing, which it reorders. `spoiled` is set if a file that was taken has gone,
 * or has turned out to be another view. */
vxc_status vxc_arrivals_update(vxc_arrivals *arrivals, vxc_inputs *listed, bool *spoiled,
                               vxc_report *report);

/* The name that a view's file would have. There must be a file. */
char *vxc_arrivals_name(char name[VXC_PATH_SIZE], const vxc_arrivals *arrivals, int view);

/* A view that has been read into memory. */
typedef struct vxc_loaded {
    vxc_source *image; /* NULL if the file cannot be read yet */
    void *pixels;
    vxc_type stored;
    int images; /* in the file, of which this is the first */
    uint64_t hash;
    size_t bytes, blank; /* of the pixels; of the zeros that they end with in the file */
} vxc_loaded;

/* Fails for a file that is cut off or changes meanwhile. Free it even then. */
vxc_status vxc_arrival_load(vxc_loaded *loaded, const vxc_arrival *file, const vxc_raw_layout *raw,
                            vxc_report *report);
void vxc_loaded_free(vxc_loaded *loaded);
