/* Tracing a column of an upright detector at once. Its rays lie in one upright plane, so in each
 * slice across their leading axis they all see one blend of two columns of voxels. */
#pragma once

#include "backend/tracer.h"

bool vxc_suits_columns(const vxc_tracing *job);

void vxc_project_column(const vxc_ray_volume *volume, const vxc_rays *rays,
                        const vxc_detector *detector, int column, float *image);

/* The adjoint, within those slices across `lead`. It does nothing if the rays follow another. */
void vxc_spread_column(const vxc_ray_volume *volume, const vxc_rays *rays,
                       const vxc_detector *detector, int column, const float *image, int lead,
                       vxc_range slices);
