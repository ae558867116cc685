/* From options to geometry, for scans and simulations alike. What these derive, they also record in
 * the options. */
#pragma once

#include "io/metadata.h"
#include "model/geometry.h"

/* Lays the `config` file, and then the caller's own options, over `options`. */
vxc_status vxc_resolve_levels(vxc_options *options, const vxc_options *given, vxc_inputs *inputs,
                              vxc_report *report);

/* Reads the angles that are listed, if any, as they stand. Free the table's numbers. */
vxc_status vxc_listed_angles(vxc_table *listed, const vxc_options *options, vxc_inputs *inputs,
                             vxc_report *report);

/* Gives the geometry an angle for each of its views. Free them, also after a failure. */
vxc_status vxc_resolve_angles(vxc_geometry *geometry, vxc_options *options, const vxc_table *listed,
                              vxc_report *report);

/* Makes a geometry, which has its views, columns and rows, from `vectors`. The images must then be
 * given that orientation too. Free its angles and frames, also after a failure. */
vxc_status vxc_resolve_vectors(vxc_geometry *geometry, vxc_orientation *orientation,
                               vxc_options *options, vxc_inputs *inputs, vxc_report *report);

static inline bool vxc_is_parallel(const vxc_options *options) {
    return vxc_integer(options, OPT_BEAM) == 1;
}

/* Makes the beam parallel, unless something says that it is a cone. `origin` says why. */
void vxc_presume_parallel(vxc_options *options, const char *origin);

/* "mm" or "pixel". */
static inline const char *vxc_length_unit(const vxc_grid *grid) {
    return grid->in_pixels ? "pixel" : "mm";
}

/* Checks the distances and the pitch, which needs no images. */
vxc_status vxc_check_distances(const vxc_options *options, vxc_report *report);

/* Fills in the rest of a geometry whose detector has its columns and rows. */
vxc_status vxc_resolve_detector(vxc_geometry *geometry, vxc_options *options, vxc_report *report);

vxc_status vxc_resolve_grid(vxc_grid *grid, vxc_options *options, const vxc_geometry *geometry,
                            vxc_report *report);

vxc_orientation vxc_resolve_orientation(const vxc_options *options);
int vxc_resolve_threads(vxc_options *options);

/* Where an option was said, for messages: " (scan.ini line 4)", or "" if it was given directly. */
#define VXC_WHERE(options, id) vxc_where((char[168]){0}, options, id)
const char *vxc_where(char text[168], const vxc_options *options, vxc_option_id id);
