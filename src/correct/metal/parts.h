/* Telling the metal from the body in trial volumes, which are packed as [z][y][x]. */
#pragma once

#include "correct/metal/prior.h"

/* What a voxel is. */
enum { VXC_IN_BODY, VXC_IN_METAL, VXC_BESIDE_METAL, VXC_ENCLOSED };

typedef struct vxc_metal_parts {
    const vxc_grid *grid;
    uint8_t *kinds; /* of each voxel */
    float *spare;   /* a slice */
    float level;    /* of the body's main material */
    float peak;     /* the highest voxel, or 0 */
    float dense;    /* the highest after smoothing */
} vxc_metal_parts;

/* Sets the three values from the first trial. Voxels above `limit` are not the body. */
void vxc_survey_parts(vxc_metal_parts *parts, const float *voxels, float limit);

/* The threshold for `auto`, or 0 if the sample has no metal. */
double vxc_metal_threshold(const vxc_metal_parts *parts, const float *voxels);

/* Sets the kinds, and gives the prior an even metal of that shape. Returns how many voxels are
 * above the threshold. */
size_t vxc_find_metal(const vxc_metal_parts *parts, const float *voxels, float threshold,
                      const vxc_metal_prior *prior);

/* Gives the prior the body of a trial without the metal. What is within `tolerance` of the main
 * material, as a share, or as near to the air, is taken to be streaks on that. */
void vxc_keep_body(const vxc_metal_parts *parts, const float *voxels, float tolerance,
                   const vxc_metal_prior *prior);

/* Gives the prior the metal, and all that it encloses, of a trial that has it. */
void vxc_keep_metal(const vxc_metal_parts *parts, const float *voxels,
                    const vxc_metal_prior *prior);
