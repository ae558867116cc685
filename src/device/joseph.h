/* What the back ends share of Joseph's projector and its exact adjoint. P. M. Joseph, "An improved
 * algorithm for reprojecting rays through pixel images", IEEE Trans. Med. Imaging 1(3), 1982. */
#pragma once

#include "device/operator.h"
#include "device/ray.h"

/* The size of a projector's own volume, and its layout in that memory. */
size_t vxc_ray_volume_floats(const vxc_grid *grid);
vxc_status vxc_ray_volume_check(const vxc_grid *grid, vxc_report *report);
vxc_ray_volume vxc_ray_volume_in(float *memory, const vxc_grid *grid);

/* A GPU's adjoint transposes about this many floats of views at a time, and
 * looks at most this many rows to either side. */
enum { VXC_TURNED_FLOATS = 64 << 20, VXC_MOST_REACH = 64 };

/* On a GPU, a projector pins two staging buffers of up to this many floats, and takes at most these
 * bytes of the device beside its own volume. */
enum { VXC_STAGING_FLOATS = 8 << 20 };
uint64_t vxc_joseph_scratch_bytes(const vxc_trajectory *geometry, const vxc_grid *grid);

vxc_rays vxc_rays_of(const vxc_projecting *job, int view);

/* If every column of pixels lies in an upright plane of rays, none of which leads along z, and the
 * volume is well in front of the source: the least that those rays lie apart there, in slices.
 * Otherwise 0. */
double vxc_least_row_spacing(const vxc_projecting *job);

/* About how many views go by while a scan climbs by its detector's height; all, if it does not. */
double vxc_views_abreast(const vxc_trajectory *geometry);

/* The slices that some views may touch. There is at least one. */
vxc_range vxc_slices_crossed(const vxc_projecting *job, vxc_range views);
