#ifndef CLI_SECTIONS_H
#define CLI_SECTIONS_H

#include "job.h"

/* Draws the three middle sections of a contiguous float32 volume side by side: x-y, x-z and y-z,
 * with the second coordinate growing upward. The caller frees the uint8 picture's data, which is
 * NULL if memory is exhausted. */
vxc_array draw_sections(const vxc_array *volume);

#endif
