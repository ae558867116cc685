/* A scan simulated in memory, to be reconstructed and compared with its phantom. */
#ifndef CLI_TRIAL_H
#define CLI_TRIAL_H

#include "job.h"

/* A cube of voxels, seen by a square detector of 1 mm pixels at a magnification of 2. */
typedef struct {
    const char *name;
    int voxels, views, pixels;
    double voxel_size; /* mm */
} trial_size;

typedef struct {
    vxc_simulation *simulation;
    vxc_options *options; /* for the reconstruction */
    vxc_array views, volume;
} trial;

typedef struct {
    double relative; /* L2 norm of the difference over that of the truth */
    double coarse; /* the same for sums over blocks of voxels, which blur and noise hardly change */
    double mean;   /* the same for their means, in the middle slice, where FDK is exact */
} trial_error;

/* Options that would part the reconstruction from the simulation. */
#define TRIAL_REFUSES                                                                              \
    "projections", "layout", "closing-frame", "raw-shape", "raw-type", "raw-order", "raw-header",  \
        "metadata", "vectors", "flat", "flat-after", "dark", "white-level", "input-kind", "roi",   \
        "slices", "config", "dot", "volume", "value-map", "output-type", "output-range", "resume", \
        "checkpoint", "part", "watch", "expect-views", "quiet-time", "watch-preview"

/* Simulates views of that type, with the job's flags laid over `size`. The volume gets its shape
 * but no memory. Destroy the trial even if this fails. */
vxc_status trial_create(trial *self, cli_job *job, const trial_size *size, vxc_type type);
void trial_destroy(trial *self);

/* From views in memory to a new volume in memory: allocates, plans, runs and frees the plan. */
vxc_status trial_reconstruct(trial *self, cli_job *job, const vxc_run *run, double *seconds);

/* Compares the volume with the phantom, where that is not empty, and adds the result to the job's.
 * The views are freed first, to make room for the truth. */
vxc_status trial_compare(trial *self, cli_job *job, trial_error *error);

/* Voxels times views, in billions, per second. */
double trial_gups(const trial *self, double seconds);

/* Prints the sizes and the hardware. */
void trial_describe(const trial *self, const cli_job *job);

#endif
