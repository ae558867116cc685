/* A tap watches a volume's slices go by, and keeps three sections and a histogram of them. */
#pragma once

#include "data/sink.h"
#include "present/plane.h"

typedef struct vxc_tap vxc_tap;

/* `corner` is as for vxc_section_of. No section has more than `longest` values a side, so the tap
 * holds at most 12 * longest^2 bytes, and 1 MiB besides. */
vxc_status vxc_tap_create(vxc_tap **tap, const vxc_grid *grid, const int corner[3], int longest,
                          vxc_report *report);
void vxc_tap_destroy(vxc_tap *tap);

/* Shows the tap a slice of its grid. Several threads may do so at once, in any order, and may read
 * the tap meanwhile. */
void vxc_tap_see(vxc_tap *tap, int slice, const float *voxels);

/* A sink for floats that shows each slice to the tap and passes it on to `target`, whose memory it
 * shares. It needs neither finishing nor destroying. Without a tap, this returns `target`. */
vxc_sink *vxc_tap_before(vxc_tap *tap, vxc_sink *target);

/* How many different slices it has seen. */
int vxc_tap_seen(vxc_tap *tap);

/* Copies the middle sections across z, y and x, with NaN for slices that it has not seen. If the
 * middle slice is one of those, another stands in, as its label says. Free them, also after a
 * failure. */
vxc_status vxc_tap_sections(vxc_tap *tap, vxc_plane sections[3], vxc_report *report);

/* Gives the share of the voxels in each of `count` equal bins, and the range that the bins span,
 * which leaves out the rarest extremes. Zeros are taken to be masked, and are not counted. */
void vxc_tap_histogram(vxc_tap *tap, double *shares, int count, double range[2]);
