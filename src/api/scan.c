/* From a scan's options and views to its job. */
#include "api/scan.h"

#include <stdlib.h>

#include "api/corrections.h"
#include "api/method.h"
#include "api/resident.h"
#include "io/discover.h"
#include "io/ini_write.h"
#include "survey/levels.h"

void vxc_scan_destroy(vxc_scan *scan) {
    if (!scan)
        return;
    vxc_report_destroy(scan->asked);
    vxc_levels_free(&scan->levels);
    vxc_corrections_free(&scan->corrections);
    vxc_design_free(&scan->design);
    free(scan->job.geometry.angles);
    free(scan->job.geometry.frames);
    vxc_source_destroy(scan->views);
    vxc_source_destroy(scan->flats);
    vxc_source_destroy(scan->darks);
    vxc_source_destroy(scan->late_flats);
    vxc_inputs_free(&scan->inputs);
    vxc_options_destroy(scan->options);
    free(scan);
}

vxc_status vxc_scan_wrap_views(vxc_source **source, const vxc_scan *scan, const vxc_array *views,
                               vxc_report *report) {
    VXC_TRY(vxc_source_wrap_anywhere(source, views, "views", report));
    VXC_TRY(vxc_source_orient(source, vxc_resolve_orientation(scan->options), report));
    return vxc_source_orient(source, scan->fitted, report);
}

vxc_status vxc_scan_require_views(const vxc_scan *scan, vxc_report *report) {
    if (*scan->scanner.miscount)
        return vxc_refuse(report, "%s", scan->scanner.miscount);
    if (scan->views)
        return VXC_OK;
    if (vxc_integer(scan->options, OPT_WATCH))
        return vxc_refuse(report,
                          "watch%s is for `reconstruct` and vxc_watch; set it to `no` to use the "
                          "views that are there",
                          VXC_WHERE(scan->options, OPT_WATCH));
    return vxc_refuse(report,
                      "%s holds no images%s; name the views with `projections`, and if they are "
                      "raw, give `raw-shape`",
                      scan->options->at[OPT_PROJECTIONS].path,
                      scan->flats || scan->darks ? " but flats and darks" : "");
}

static vxc_status check_reference(const vxc_source *source, const vxc_scan *scan, vxc_option_id id,
                                  vxc_report *report) {
    const char *path = scan->options->at[id].path;
    if (!source || (source->columns == scan->views->columns && source->rows == scan->views->rows))
        return VXC_OK;
    return vxc_refuse(report,
                      "%s: %s is %d x %d pixels, but the views are %d x %d; take them with the "
                      "same detector settings",
                      vxc_name(id), path ? path : "the array", source->columns, source->rows,
                      scan->views->columns, scan->views->rows);
}

static vxc_status resolve_kind(vxc_scan *scan, vxc_report *report) {
    static const vxc_option_id for_counts[] = {OPT_FLAT, OPT_FLAT_AFTER, OPT_DARK, OPT_WHITE_LEVEL};
    vxc_options *options = scan->options;
    scan->counts = vxc_integer(options, OPT_INPUT_KIND) != VXC_INPUT_ATTENUATION;
    for (int i = 0; !scan->counts && i < VXC_COUNT(for_counts); i++) {
        const vxc_setting *setting = &options->at[for_counts[i]];
        if (setting->level >= options->at[OPT_INPUT_KIND].level && !setting->is_auto)
            return vxc_refuse(report,
                              "%s%s is for counts, but input-kind is attenuation; remove one of "
                              "them",
                              vxc_name(for_counts[i]), VXC_WHERE(options, for_counts[i]));
        vxc_options_clear(options, for_counts[i]);
    }
    if (!scan->counts)
        return VXC_OK;
    bool floats = scan->views->stored == VXC_FLOAT32 || scan->views->stored == VXC_FLOAT64;
    if (floats && !vxc_stated(options, OPT_INPUT_KIND) && !vxc_stated(options, OPT_FLAT) &&
        !vxc_stated(options, OPT_WHITE_LEVEL))
        return vxc_refuse(report, "the views are floats, which may be counts or line integrals; "
                                  "say `input-kind counts` or `input-kind attenuation`");
    VXC_TRY(check_reference(scan->flats, scan, OPT_FLAT, report));
    VXC_TRY(check_reference(scan->late_flats, scan, OPT_FLAT_AFTER, report));
    VXC_TRY(check_reference(scan->darks, scan, OPT_DARK, report));
    if (scan->flats && options->at[OPT_WHITE_LEVEL].level > options->at[OPT_FLAT].level)
        vxc_warn(report, "white-level-unused",
                 "white-level is not used, since there is a flat%s; remove that to use it",
                 VXC_WHERE(options, OPT_FLAT));
    if (scan->flats)
        vxc_options_clear(options, OPT_WHITE_LEVEL);
    else if (!vxc_stated(options, OPT_WHITE_LEVEL))
        options->at[OPT_WHITE_LEVEL] = (vxc_setting){VXC_LEVEL_DEFAULT, "default", .is_auto = true};
    return VXC_OK;
}

/* Compares the views with what the options expect of them. */
static vxc_status resolve_extents(vxc_scan *scan, vxc_report *report) {
    const int found[] = {scan->views->views, scan->views->columns, scan->views->rows};
    const char *path = scan->options->at[OPT_PROJECTIONS].path;
    for (int i = 0; i < 3; i++) {
        vxc_option_id id = OPT_VIEWS + i;
        vxc_options_derive(scan->options, id, "measured", &(double){found[i]});
        if (id == OPT_VIEWS && vxc_integer(scan->options, id) != found[i] &&
            vxc_integer(scan->options, OPT_WATCH))
            return vxc_refuse(report, "views is %d%s, but expect-views makes it %d; correct one",
                              vxc_integer(scan->options, id), VXC_WHERE(scan->options, id),
                              found[i]);
        if (vxc_integer(scan->options, id) != found[i])
            return vxc_refuse(report, "%s is %d%s, but %s has %d; %s", vxc_name(id),
                              vxc_integer(scan->options, id), VXC_WHERE(scan->options, id),
                              path ? path : "the array", found[i],
                              i ? "correct it" : "look for missing or extra files, or correct it");
    }
    vxc_geometry *geometry = &scan->job.geometry;
    geometry->views = found[0];
    geometry->detector.columns = found[1];
    geometry->detector.rows = found[2];
    return VXC_OK;
}

/* The centre and the tilt stay `auto`, and their numbers are where the search starts. */
static vxc_status resolve_detector(vxc_geometry *geometry, vxc_options *options,
                                   vxc_report *report) {
    vxc_setting *center = &options->at[OPT_CENTER];
    bool awaited = center->is_auto;
    center->is_auto = false;
    vxc_status status = vxc_resolve_detector(geometry, options, report);
    center->is_auto = awaited;
    return status;
}

static void start_center(vxc_scan *scan) {
    vxc_setting *center = &scan->options->at[OPT_CENTER];
    double last = scan->views->columns - 1, start = center->numbers[0];
    if (center->is_auto && !(scan->scanner.starts[0] && start >= 0 && start <= last))
        center->numbers[0] = last / 2;
}

static vxc_status resolve_geometry(vxc_scan *scan, vxc_report *report) {
    vxc_geometry *geometry = &scan->job.geometry;
    vxc_options *options = scan->options;
    if (vxc_stated(options, OPT_VECTORS))
        return vxc_resolve_vectors(geometry, &scan->fitted, options, &scan->inputs, report);
    start_center(scan);
    VXC_TRY(resolve_detector(geometry, options, report));
    vxc_table listed = {0};
    vxc_status status = vxc_listed_angles(&listed, options, &scan->inputs, report);
    if (status == VXC_OK)
        status = vxc_resolve_angles(geometry, options, &listed, report);
    free(listed.numbers);
    return status;
}

void vxc_scan_check_design(const vxc_scan *scan, vxc_report *report) {
    const vxc_options *options = scan->options;
    const vxc_job *job = &scan->job;
    /* Opposite views cancel most of that error, unless the detector is offset. */
    double steep = (scan->design.overlap.side ? 0.15 : 3) * VXC_DEGREE;
    if (!scan->unfiltered && job->exact && fabs(job->geometry.detector.tilt) > steep)
        vxc_warn(
            report, "steep-tilt",
            "`precision exact` filters along the detector's rows, and with a tilt of %g degrees "
            "values may be off by 1%% or more; `precision fast` levels the rows first",
            vxc_number(options, OPT_TILT));
    if (scan->design.blind)
        vxc_warn(report, "empty-volume",
                 "no voxel is both in the field of view, of radius %g %s, and level with the "
                 "detector, so the volume is all zeros; check offset, roi, center and center-row",
                 vxc_fov_radius(&scan->design.measured), vxc_length_unit(&job->grid));
    if (!scan->unfiltered)
        vxc_orbit_check(&scan->design.orbit, &scan->design.measured, report);
}

static vxc_status make_design(vxc_scan *scan, vxc_report *report) {
    const vxc_job *job = &scan->job;
    VXC_TRY(vxc_design_make(&scan->design, job, report));
    if (!vxc_scan_awaits_axis(scan))
        vxc_scan_check_design(scan, report);

    const int *size = job->grid.size;
    const double shape[] = {size[VXC_Z], size[VXC_Y], size[VXC_X]};
    vxc_report_put(report, (vxc_value){"shape", NULL, "derived", VXC_VALUE_NUMBERS, 3, shape});
    vxc_report_number(report, "fov-radius", vxc_fov_radius(&scan->design.measured), "derived");
    return VXC_OK;
}

/* Forgets a box that was derived for another centre. */
static vxc_status resolve_grid(vxc_scan *scan, const vxc_geometry *geometry, vxc_report *report) {
    static const vxc_option_id derived[] = {OPT_SIZE, OPT_OFFSET};
    for (int i = 0; i < VXC_COUNT(derived); i++)
        if (!vxc_stated(scan->options, derived[i]))
            vxc_options_put(scan->options, derived[i], &(vxc_setting){0});
    return vxc_resolve_grid(&scan->job.grid, scan->options, geometry, report);
}

/* A crop past the box may yet fit the wider one of an offset detector. */
static vxc_status resolve_first_grid(vxc_scan *scan, vxc_report *report) {
    vxc_geometry offset = scan->job.geometry;
    offset.detector.center[VXC_COLUMN] = -vxc_axis_offset(&offset);
    if (scan->options->at[OPT_CENTER].is_auto &&
        resolve_grid(scan, &scan->job.geometry, NULL) != VXC_OK &&
        resolve_grid(scan, &offset, NULL) == VXC_OK)
        return resolve_grid(scan, &offset, report);
    return resolve_grid(scan, &scan->job.geometry, report);
}

vxc_status vxc_scan_resolve(vxc_scan *scan, vxc_report *report) {
    vxc_options *options = scan->options;
    vxc_job *job = &scan->job;
    VXC_TRY(resolve_extents(scan, report));
    VXC_TRY(resolve_geometry(scan, report));
    VXC_TRY(resolve_first_grid(scan, report));
    VXC_TRY(resolve_kind(scan, report));
    vxc_source **sources[] = {&scan->views, &scan->flats, &scan->darks, &scan->late_flats};
    for (int i = 0; i < VXC_COUNT(sources); i++)
        if (*sources[i])
            VXC_TRY(vxc_source_orient(sources[i], scan->fitted, report));

    job->pixel_type = vxc_pixel_type(scan->views->stored);
    job->bin = vxc_integer(options, OPT_BIN);
    job->mask = vxc_integer(options, OPT_MASK) == VXC_MASK_FOV;
    job->exact = vxc_integer(options, OPT_PRECISION) == VXC_PRECISION_EXACT;
    job->may_merge = vxc_integer(options, OPT_PRECISION) == VXC_PRECISION_DRAFT;
    job->window = (vxc_window)vxc_integer(options, OPT_FILTER);
    job->cutoff = vxc_number(options, OPT_CUTOFF);
    VXC_TRY(vxc_scan_resolve_method(scan, report));
    VXC_TRY(vxc_values_resolve(&scan->values, options, report));
    scan->threads_are_auto = options->at[OPT_THREADS].is_auto;
    scan->tuning = (vxc_tuning){vxc_resolve_threads(options),
                                (vxc_isa)vxc_integer(options, OPT_INSTRUCTION_SET),
                                (vxc_executor_kind)vxc_integer(options, OPT_EXECUTOR),
                                vxc_integer(options, OPT_LANES),
                                vxc_integer(options, OPT_BATCH),
                                vxc_integer(options, OPT_SLAB_SLICES)};
    VXC_TRY(make_design(scan, report));
    return vxc_scan_resolve_corrections(scan, report);
}

vxc_status vxc_scan_settle_axis(vxc_scan *scan, vxc_report *report) {
    VXC_TRY(vxc_resolve_detector(&scan->job.geometry, scan->options, report));
    VXC_TRY(resolve_grid(scan, &scan->job.geometry, report));
    vxc_design_free(&scan->design);
    scan->design = (vxc_design){0};
    VXC_TRY(make_design(scan, report));
    scan->unsettled = false;
    return VXC_OK;
}

vxc_status vxc_scan_keep_apart(const vxc_scan *scan, const char *output, vxc_report *report) {
    static const vxc_option_id ids[] = {OPT_PROJECTIONS, OPT_FLAT, OPT_FLAT_AFTER, OPT_DARK};
    for (int i = 0; output && i < VXC_COUNT(ids); i++) {
        const char *path = scan->options->at[ids[i]].path;
        const vxc_image_request request = {i ? VXC_IMAGES_ALL : VXC_IMAGES_VIEWS,
                                           .raw = vxc_raw_layout_of(scan->options)};
        bool disturbs = false;
        if (path)
            VXC_TRY(vxc_images_disturbed(&disturbs, path, &request, output, report));
        if (disturbs)
            return vxc_refuse(report,
                              "the next run would take the output %s for an image of the scan, "
                              "since %s is %s; choose another name or folder",
                              output, vxc_name(ids[i]), path);
    }
    return VXC_OK;
}

vxc_status vxc_scan_write_ini(const vxc_scan *scan, const char *path, vxc_report *report) {
    vxc_report_begin(report);
    if (!path || !*path)
        return vxc_refuse(report, "no INI file is named");
    if (*scan->scanner.miscount) /* the INI file would describe what is left as a whole scan */
        return vxc_refuse(report, "%s is not written, since %s", path, scan->scanner.miscount);
    vxc_output output = {path, vxc_integer(scan->options, OPT_FORCE), &scan->inputs};
    return vxc_ini_write(&output, scan->options, report);
}

void vxc_scan_volume_shape(const vxc_scan *scan, int64_t shape[3]) {
    for (int axis = 0; axis < 3; axis++)
        shape[axis] = scan->job.grid.size[2 - axis];
}
