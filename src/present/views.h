/* Pictures of a scan's line integrals, before any correction. */
#pragma once

#include "data/source.h"
#include "device/backend.h"
#include "present/plane.h"

/* The first view, binned to at most `longest` pixels a side. Free it, also after a failure. */
vxc_status vxc_picture_projection(vxc_plane *plane, const vxc_source *views,
                                  const vxc_flat_field *levels, int longest, vxc_report *report);

/* One row of at most `most_views` evenly spaced views, from the bottom up. Free it likewise. */
vxc_status vxc_picture_sinogram(vxc_plane *plane, const vxc_source *views,
                                const vxc_flat_field *levels, int row, int longest, int most_views,
                                vxc_pool *pool, vxc_report *report);
