/* From options to geometry, stages and a back end. What these derive, they also record in
 * the options. */
#pragma once

#include "correct/corrections.h"
#include "device/backends.h"
#include "job/metadata/metadata.h"
#include "methods/method.h"

/* Reads the angles that are listed, if any, as they stand. Free the table's numbers. */
vxc_status vxc_listed_angles(vxc_table *listed, const vxc_options *options, vxc_inputs *inputs,
                             vxc_report *report);

/* Gives the geometry an angle for each of its views. Free them, also after a failure. */
vxc_status vxc_resolve_angles(vxc_trajectory *geometry, vxc_options *options,
                              const vxc_table *listed, vxc_report *report);

/* Makes a geometry, which has its views, columns and rows, from `vectors`. The images must then be
 * given that orientation too. Free its angles and frames, also after a failure. */
vxc_status vxc_resolve_vectors(vxc_trajectory *geometry, vxc_orientation *orientation,
                               vxc_options *options, vxc_inputs *inputs, vxc_report *report);

static inline bool vxc_is_parallel(const vxc_options *options) {
    return vxc_chosen(options, OPT_BEAM, "parallel");
}

/* Makes the beam parallel, unless something says that it is a cone. `origin` says why. */
void vxc_presume_parallel(vxc_options *options, const char *origin);

/* Checks the distances and the pitch, which needs no images. */
vxc_status vxc_check_distances(const vxc_options *options, vxc_report *report);

/* Fills in the rest of a geometry whose detector has its columns and rows. */
vxc_status vxc_resolve_detector(vxc_trajectory *geometry, vxc_options *options, vxc_report *report);

/* What `thickness` says, if it is stated. */
vxc_plate vxc_resolve_plate(const vxc_options *options, const vxc_trajectory *geometry);

vxc_status vxc_resolve_grid(vxc_grid *grid, vxc_options *options, const vxc_trajectory *geometry,
                            vxc_report *report);

vxc_orientation vxc_resolve_orientation(const vxc_options *options);

/* An unreadable source, with the extents that `columns` and `rows` give a stored image. */
vxc_source vxc_stated_views(const vxc_options *options, int views, vxc_type type);

/* NULL for `auto`. */
static inline const vxc_backend *vxc_backend_asked(const vxc_options *options) {
    return vxc_backend_named(vxc_setting_text((char[16]){0}, 16, options, OPT_BACKEND));
}

int vxc_resolve_threads(vxc_options *options);

/* Views that are on a device choose `backend` and `devices`. */
vxc_status vxc_resolve_tuning(vxc_tuning *tuning, vxc_options *options, const vxc_stack *views,
                              vxc_report *report);

/* The one device that `devices` names. `user` says in a refusal what cannot have several. */
vxc_status vxc_lone_device(int *device, vxc_device_entry *entry, const vxc_options *options,
                           const vxc_backend *backend, const char *user, vxc_report *report);

/* Refuses, by name, those that need the whole scan first. */
vxc_status vxc_live_check_options(vxc_options *options, vxc_report *report);

/* Requires a centre, and makes the tilt 0 where it would have been measured. */
vxc_status vxc_live_fix_axis(vxc_options *options, vxc_report *report);

/* With `watch`, gives `expect-views` and `quiet-time` their numbers. */
vxc_status vxc_resolve_watch(vxc_options *options, vxc_report *report);

/* The id of a stage's option, or OPT_COUNT if it has no such. */
vxc_option_id vxc_stage_option(const vxc_stage_kind *kind, int index);

/* Configures all stages. What they derive goes into the options. */
vxc_status vxc_stages_configure(vxc_corrections *corrections, vxc_options *options,
                                const vxc_stage_scan *scan, vxc_report *report);

/* The first option that turns on a stage which needs the whole scan, or OPT_COUNT. */
vxc_option_id vxc_stages_whole_scan(const vxc_options *options);
