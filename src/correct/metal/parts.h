/* Telling the metal from the body in trial volumes, which are packed as [z][y][x]. */
#pragma once

#include "correct/metal/prior.h"

/* What a voxel is. */
enum { VXC_IN_BODY, VXC_IN_METAL, VXC_BESIDE_METAL, VXC_ENCLOSED };

enum { VXC_OCTAVES = 16, VXC_BINS_AN_OCTAVE = 64, VXC_BINS = VXC_OCTAVES * VXC_BINS_AN_OCTAVE };

/* Counts of the positive values, in bins of equal ratio below `top`. */
typedef struct vxc_metal_histogram {
    double counts[VXC_BINS], top;
    double negative; /* the sum of the others */
} vxc_metal_histogram;

typedef struct vxc_metal_parts {
    const vxc_grid *grid;
    uint8_t *kinds;             /* of each voxel */
    float *spare;               /* a slice */
    float level;                /* of the body's main material */
    float peak;                 /* the highest voxel, or 0 */
    float dense;                /* the highest after smoothing */
    vxc_metal_histogram values; /* after smoothing */
} vxc_metal_parts;

/* Sets the values from a trial. Voxels above `limit` are not the body. */
void vxc_survey_parts(vxc_metal_parts *parts, const float *voxels, float limit);

/* The threshold for `auto`, or 0 if the sample has no metal. */
double vxc_metal_threshold(const vxc_metal_parts *parts, const float *voxels);

/* Whether the main material is only foam, and nothing stands out as metal from what that holds. */
bool vxc_is_in_holder(const vxc_metal_parts *parts);

/* Sets the kinds, and gives the prior an even metal of that shape. Returns how many voxels are
 * above the threshold. */
size_t vxc_find_metal(const vxc_metal_parts *parts, const float *voxels, float threshold,
                      const vxc_metal_prior *prior);

/* Whether a trial without the metal has parts that are clearly denser than the main material. */
bool vxc_has_dense(const vxc_metal_parts *parts, const float *voxels);

/* Gives the prior, as its whole body, what those have beyond the main material. */
void vxc_keep_dense(const vxc_metal_parts *parts, const float *unhardened, const float *bridged,
                    float threshold, const vxc_metal_prior *prior);

/* Gives the prior the body of a trial without the metal. What is within `tolerance` of the main
 * material, as a share, or as near to the air, is taken to be streaks on that. */
void vxc_keep_body(const vxc_metal_parts *parts, const float *voxels, float tolerance,
                   const vxc_metal_prior *prior);

/* Gives the prior the metal, and all that it encloses, of a trial that has it. */
void vxc_keep_metal(const vxc_metal_parts *parts, const float *voxels,
                    const vxc_metal_prior *prior);
