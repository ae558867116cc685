/* Pictures of a scan's line integrals, before any correction. */
#pragma once

#include "backend/backend.h"
#include "base/source.h"
#include "picture/plane.h"

/* The first view, binned to at most `longest` pixels a side. Free it, also after a failure. */
vxc_status vxc_picture_projection(vxc_plane *plane, const vxc_source *views,
                                  const vxc_levels *levels, int longest, vxc_report *report);

/* One row of at most `most_views` evenly spaced views, the first at the bottom. Free it likewise.
 */
vxc_status vxc_picture_sinogram(vxc_plane *plane, const vxc_source *views, const vxc_levels *levels,
                                int row, int longest, int most_views, vxc_pool *pool,
                                vxc_report *report);
