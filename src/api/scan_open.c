/* Finding a scan's options, views, flats and darks: in files, in memory, or yet to come. */
#include <stdlib.h>

#include "api/identity.h"
#include "api/live_options.h"
#include "api/resident.h"
#include "api/scan.h"
#include "io/discover.h"
#include "io/hdf5_read.h"
#include "io/sinograms.h"

enum { SINOGRAMS = 1 }; /* the index of that choice */

/* Opens the flats or the darks, if there are any. */
static vxc_status open_reference(vxc_source **source, vxc_scan *scan, vxc_option_id id,
                                 vxc_report *report) {
    const vxc_setting *setting = &scan->options->at[id];
    const char *name = setting->path ? setting->path : "the array";
    if (*source || !vxc_stated(scan->options, id) ||
        vxc_integer(scan->options, OPT_INPUT_KIND) == VXC_INPUT_ATTENUATION)
        return VXC_OK;
    vxc_image_request request = {VXC_IMAGES_ALL, id == OPT_DARK ? VXC_ROLE_DARKS : VXC_ROLE_FLATS,
                                 vxc_raw_layout_of(scan->options)};
    if (setting->path)
        VXC_TRY(vxc_images_request(source, setting->path, &request, &scan->inputs, report));
    else
        VXC_TRY(vxc_source_wrap_anywhere(source, &setting->array, vxc_name(id), report));
    if (!*source)
        return vxc_refuse(report, "%s %s%s names no images", vxc_name(id), name,
                          VXC_WHERE(scan->options, id));
    return vxc_source_orient(source, vxc_resolve_orientation(scan->options), report);
}

vxc_status vxc_scan_open_references(vxc_scan *scan, vxc_report *report) {
    VXC_TRY(open_reference(&scan->flats, scan, OPT_FLAT, report));
    VXC_TRY(open_reference(&scan->late_flats, scan, OPT_FLAT_AFTER, report));
    return open_reference(&scan->darks, scan, OPT_DARK, report);
}

static vxc_status open_views(vxc_scan *scan, vxc_report *report) {
    const vxc_options *options = scan->options;
    const char *path = options->at[OPT_PROJECTIONS].path;
    bool listed = options->at[OPT_ANGLES].level > VXC_LEVEL_SCANNER ||
                  options->at[OPT_VECTORS].level > VXC_LEVEL_SCANNER;
    bool sinograms = vxc_integer(options, OPT_LAYOUT) == SINOGRAMS;
    vxc_image_request request = {listed && !sinograms ? VXC_IMAGES_LISTED_VIEWS : VXC_IMAGES_VIEWS,
                                 VXC_ROLE_VIEWS, vxc_raw_layout_of(options)};
    VXC_TRY(vxc_images_request(&scan->views, path, &request, &scan->inputs, report));
    return scan->views && sinograms ? vxc_source_from_sinograms(&scan->views, path, report)
                                    : VXC_OK;
}

static void count_references(const vxc_scan *scan, vxc_report *report) {
    if (scan->flats)
        vxc_report_number(report, "flats", scan->flats->views, "counted");
    if (scan->darks)
        vxc_report_number(report, "darks", scan->darks->views, "counted");
}

/* For files, what nobody has stated is measured. */
static void default_to_auto(vxc_scan *scan) {
    for (int i = 0; i < 2 && !scan->options->at[OPT_VECTORS].level; i++) {
        vxc_option_id id = i ? OPT_TILT : OPT_CENTER;
        if (!vxc_stated(scan->options, id) && !scan->scanner.trusted[i] && !scan->scanner.starts[i])
            scan->options->at[id] = (vxc_setting){VXC_LEVEL_DEFAULT, "default", .is_auto = true};
    }
}

static vxc_status read_options(vxc_scan *scan, const char *input, const vxc_options *given,
                               bool *described, vxc_report *report) {
    vxc_options *options = scan->options;
    if (!input || !*input)
        return vxc_refuse(report, "no input is named");
    vxc_format(scan->input, sizeof scan->input, "%s", input);
    VXC_TRY(vxc_input_read(options, input, &scan->inputs, described, report));
    VXC_TRY(vxc_resolve_levels(options, given, &scan->inputs, report));
    if (vxc_integer(options, OPT_WATCH)) /* before a scanner's file can stand in for an `auto` */
        VXC_TRY(vxc_live_check_options(options, report));
    VXC_TRY(vxc_scanner_read(&scan->scanner, options, input, described, &scan->inputs, report));
    VXC_TRY(vxc_discover(options, &scan->inputs, report));
    return vxc_resolve_watch(options, report);
}

static vxc_status resolve_files(vxc_scan *scan, vxc_report *report) {
    VXC_TRY(vxc_source_orient(&scan->views, vxc_resolve_orientation(scan->options), report));
    count_references(scan, report);
    const char *path = scan->options->at[OPT_PROJECTIONS].path;
    if (path && vxc_is_hdf5(path))
        vxc_presume_parallel(scan->options, "HDF5 without distances");
    return vxc_scan_resolve(scan, report);
}

/* Checks what can be checked before any view has come. */
static vxc_status open_watched(vxc_scan *scan, vxc_report *report) {
    vxc_options *options = scan->options;
    VXC_TRY(vxc_scanner_match(&scan->scanner, options, NULL, NULL, report));
    VXC_TRY(vxc_live_fix_axis(options, report));
    return options->at[OPT_VECTORS].level ? VXC_OK : vxc_check_distances(options, report);
}

static vxc_status open_files(vxc_scan *scan, const char *input, const vxc_options *given,
                             vxc_report *report) {
    vxc_options *options = scan->options;
    bool described = false;
    VXC_TRY(read_options(scan, input, given, &described, report));
    if (vxc_integer(options, OPT_WATCH))
        return open_watched(scan, report);
    /* These come first, so that their files are kept out of the views. If they cannot be opened,
     * that matters only if there are views, and is then said by a second try. */
    bool referenced = vxc_scan_open_references(scan, NULL) == VXC_OK;
    const char *path = options->at[OPT_PROJECTIONS].path;
    size_t first_view = scan->inputs.count;
    VXC_TRY(open_views(scan, report));
    if (!scan->views && described) {
        vxc_warn(report, "no-images", "%s holds no images%s", path,
                 options->at[OPT_DOT].path ? ", so there is no pipeline for `dot` to draw" : "");
        VXC_TRY(vxc_scanner_match(&scan->scanner, options, NULL, NULL, report));
        default_to_auto(scan);
        return options->at[OPT_VECTORS].level ? VXC_OK : vxc_check_distances(options, report);
    }
    VXC_TRY(vxc_scan_require_views(scan, report));
    VXC_TRY(vxc_scanner_match(&scan->scanner, options, scan->views, scan->inputs.paths[first_view],
                              report));
    default_to_auto(scan);
    if (!referenced)
        VXC_TRY(vxc_scan_open_references(scan, report));
    return resolve_files(scan, report);
}

static vxc_status read_memory_options(vxc_scan *scan, const vxc_options *given,
                                      vxc_report *report) {
    VXC_TRY(vxc_resolve_levels(scan->options, given, &scan->inputs, report));
    if (vxc_integer(scan->options, OPT_CLOSING_FRAME))
        return vxc_refuse(report, "closing-frame is for files; leave that view out of the array");
    if (vxc_stated(scan->options, OPT_PROJECTIONS))
        return vxc_refuse(report, "the views are in memory, so `projections` cannot name others");
    if (vxc_integer(scan->options, OPT_LAYOUT) == SINOGRAMS)
        return vxc_refuse(report, "`layout sinograms` is for files; for an array in memory, swap "
                                  "its first two shapes and strides");
    if (vxc_integer(scan->options, OPT_WATCH))
        return vxc_refuse(report, "`watch` is for files, and the views are in memory; remove it");
    return vxc_scanner_absent(scan->options, report);
}

static vxc_status open_memory(vxc_scan *scan, const vxc_array *views, const vxc_options *given,
                              vxc_report *report) {
    VXC_TRY(read_memory_options(scan, given, report));
    VXC_TRY(vxc_scan_wrap_views(&scan->views, scan, views, report));
    VXC_TRY(vxc_scan_open_references(scan, report));
    VXC_TRY(vxc_scan_resolve(scan, report));
    return vxc_scan_follow_views(scan, report);
}

static vxc_status create(vxc_scan **result, vxc_report *report) {
    vxc_report_begin(report);
    vxc_scan *scan = *result = calloc(1, sizeof *scan);
    if (scan)
        scan->options = vxc_options_create();
    if (scan && scan->options)
        return VXC_OK;
    free(scan);
    *result = NULL;
    return vxc_no_memory(report);
}

/* Reports the options, and destroys a scan that has failed. */
static vxc_status conclude(vxc_scan **result, vxc_status status, vxc_report *report) {
    vxc_scan *scan = *result;
    vxc_options_publish(scan->options, VXC_FOR_RECONSTRUCT, report);
    if (status == VXC_OK)
        status = vxc_identity_begin(scan, report);
    if (status == VXC_OK)
        status = vxc_check_strict(scan->options, report);
    if (status != VXC_OK) {
        vxc_scan_destroy(scan);
        *result = NULL;
    }
    return status;
}

vxc_status vxc_scan_open(vxc_scan **scan, const char *input, const vxc_options *options,
                         vxc_report *report) {
    VXC_TRY(create(scan, report));
    return conclude(scan, open_files(*scan, input, options, report), report);
}

vxc_status vxc_scan_wrap(vxc_scan **scan, const vxc_array *views, const vxc_options *options,
                         vxc_report *report) {
    VXC_TRY(create(scan, report));
    return conclude(scan, open_memory(*scan, views, options, report), report);
}

vxc_status vxc_scan_place(vxc_scan **scan, const vxc_array *views, const vxc_options *options,
                          vxc_report *report) {
    VXC_TRY(create(scan, report));
    (*scan)->unfiltered = true;
    return conclude(scan, open_memory(*scan, views, options, report), report);
}

vxc_status vxc_scan_begin(vxc_scan **scan, const char *input, const vxc_options *options,
                          vxc_report *report) {
    VXC_TRY(create(scan, report));
    if (input)
        return read_options(*scan, input, options, &(bool){false}, report);
    VXC_TRY(read_memory_options(*scan, options, report));
    return vxc_live_check_options((*scan)->options, report);
}

vxc_status vxc_scan_await(vxc_scan *scan, vxc_source *views, const char *first,
                          vxc_report *report) {
    scan->views = views;
    VXC_TRY(vxc_scanner_match(&scan->scanner, scan->options, views, first, report));
    VXC_TRY(vxc_live_fix_axis(scan->options, report));
    VXC_TRY(vxc_scan_open_references(scan, report));
    VXC_TRY(resolve_files(scan, report));
    scan->tuning.live = true;
    vxc_options_publish(scan->options, VXC_FOR_RECONSTRUCT, report);
    return vxc_scan_require_views(scan, report);
}
