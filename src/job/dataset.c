#include "job/dataset.h"

#include <stdlib.h>

#include "formats/format.h"
#include "geometry/constructors.h"
#include "job/metadata/metadata.h"
#include "job/resolve/motion.h"
#include "job/resolve/resolve.h"

/* Frees what even a variant has of its own. */
static void discard(vxc_dataset *self) {
    vxc_settings_free(&self->settings);
    vxc_trajectory_free(&self->scan.trajectory);
    free(self->scan.numbers);
    vxc_source_destroy(self->scan.views);
    free(self);
}

void vxc_dataset_destroy(vxc_dataset *self) {
    if (!self)
        return;
    vxc_dataset *parent = self->parent;
    if (!parent && self->scans) {
        for (int i = 0; i < self->scans; i++)
            vxc_dataset_destroy(self->members[i]);
        free(self->members);
        vxc_inputs_free(&self->inputs);
    } else if (!parent) {
        free(self->scan.recipe.listed.numbers);
        vxc_source_destroy(self->scan.stored);
        vxc_close_references(&self->scan);
        vxc_inputs_free(&self->inputs);
        vxc_request_destroy(self->request);
    }
    discard(self);
    vxc_dataset_destroy(parent);
}

static vxc_status begin(vxc_dataset **dataset, vxc_request *request, vxc_report *report) {
    vxc_dataset *self = *dataset = malloc(sizeof *self);
    if (!self) {
        vxc_request_destroy(request);
        return vxc_no_memory(report);
    }
    *self = (vxc_dataset){
        .request = request, .scanner = request->scanner, .settings.purpose = request->purpose};
    static const vxc_option_id of_stacks[] = {OPT_HEIGHTS, OPT_STACK_SHIFTS, OPT_STACK_TURNS};
    for (const vxc_option_id *id = of_stacks; id < of_stacks + VXC_COUNT(of_stacks); id++)
        if (vxc_stated(request->options, *id))
            return vxc_refuse(
                report,
                "%s%s is for stacked scans, which are several inputs or have `heights`, and "
                "cannot be live or projected; remove it",
                vxc_name(*id), VXC_WHERE(request->options, *id));
    for (size_t i = 0; i < request->inputs.count; i++)
        VXC_TRY(vxc_inputs_add(&self->inputs, request->inputs.paths[i], report));
    return vxc_options_copy(&self->settings.options, request->options, report);
}

/* Reports the options, and destroys a dataset that has failed. */
static vxc_status conclude(vxc_dataset **dataset, vxc_status status, vxc_report *report) {
    const vxc_options *options = *dataset ? (*dataset)->settings.options : NULL;
    if (options)
        vxc_options_publish(options, VXC_FOR_RECONSTRUCT, report);
    if (options && status == VXC_OK)
        status = vxc_check_strict(options, report);
    if (status != VXC_OK) {
        vxc_dataset_destroy(*dataset);
        *dataset = NULL;
    }
    return status;
}

/* A centre that is `auto` starts at the scanner's, if that is on the detector. */
static vxc_status make_circle(vxc_dataset *self, vxc_report *report) {
    vxc_options *options = self->settings.options;
    vxc_setting *center = &options->at[OPT_CENTER];
    double last = self->scan.views->columns - 1, start = center->numbers[0];
    if (center->is_auto && !(self->scanner.starts[0] && start >= 0 && start <= last))
        center->numbers[0] = last / 2;
    VXC_TRY(vxc_resolve_detector(&self->scan.trajectory, options, report));
    vxc_recipe *recipe = &self->scan.recipe;
    recipe->needed = vxc_bench_auto(options) != OPT_COUNT;
    recipe->measures_arc = options->at[OPT_ARC].is_auto;
    VXC_TRY(vxc_listed_angles(&recipe->listed, options, &self->inputs, report));
    return vxc_resolve_angles(&self->scan.trajectory, options, &recipe->listed, report);
}

/* Makes the trajectory and the settings, once all images are open, turned and flipped. */
static vxc_status resolve(vxc_dataset *self, vxc_report *report) {
    vxc_options *options = self->settings.options;
    vxc_acquisition *scan = &self->scan;
    VXC_TRY(vxc_resolve_extents(scan->views, options, report));
    scan->trajectory =
        (vxc_trajectory){.views = scan->views->views,
                         .detector = {.columns = scan->views->columns, .rows = scan->views->rows}};
    scan->recipe.stored = scan->trajectory;
    VXC_TRY(vxc_bench_start(options, &scan->trajectory, report));
    vxc_orientation fitted = {0};
    if (vxc_stated(options, OPT_VECTORS))
        VXC_TRY(vxc_resolve_vectors(&scan->trajectory, &fitted, options, &self->inputs, report));
    else
        VXC_TRY(make_circle(self, report));
    VXC_TRY(vxc_resolve_kind(scan, options, report));
    vxc_source **sources[] = {&scan->views, &scan->flats, &scan->darks, &scan->late_flats};
    for (int i = 0; i < VXC_COUNT(sources); i++)
        if (*sources[i])
            VXC_TRY(vxc_source_orient(sources[i], fitted, report));
    scan->orientation = vxc_orientation_then(vxc_resolve_orientation(options), fitted);
    scan->fitted = fitted;
    VXC_TRY(vxc_motion_read(options, scan->views->views, &self->inputs, report));
    VXC_TRY(vxc_resolve_selection(scan, options, report));
    VXC_TRY(vxc_settings_resolve(&self->settings, scan, report));
    return vxc_awaits_geometry(&self->settings) ? VXC_OK
                                                : vxc_settings_check(&self->settings, report);
}

static vxc_status resolve_files(vxc_dataset *self, vxc_report *report) {
    vxc_options *options = self->settings.options;
    vxc_acquisition *scan = &self->scan;
    VXC_TRY(vxc_source_orient(&scan->views, vxc_resolve_orientation(options), report));
    if (scan->flats)
        vxc_report_number(report, "flats", scan->flats->views, "counted");
    if (scan->darks)
        vxc_report_number(report, "darks", scan->darks->views, "counted");
    const char *path = options->at[OPT_PROJECTIONS].path;
    const vxc_file_format *container = path ? vxc_container_of(path) : NULL;
    if (container)
        vxc_presume_parallel(
            options, vxc_format((char[64]){0}, 64, "%s without distances", container->name));
    return resolve(self, report);
}

/* For files, what nobody has stated is measured. */
static void default_to_auto(vxc_options *options, const vxc_scanner *scanner) {
    for (int i = 0; i < 2 && !options->at[OPT_VECTORS].level; i++) {
        vxc_option_id id = i ? OPT_TILT : OPT_CENTER;
        if (!vxc_stated(options, id) && !scanner->trusted[i] && !scanner->starts[i])
            options->at[id] = (vxc_setting){VXC_LEVEL_DEFAULT, "default", .is_auto = true};
    }
}

/* Checks what can be checked with no views. */
static vxc_status open_empty(vxc_dataset *self, vxc_report *report) {
    vxc_options *options = self->settings.options;
    VXC_TRY(vxc_scanner_match(&self->scanner, options, NULL, NULL, report));
    if (vxc_integer(options, OPT_WATCH))
        VXC_TRY(vxc_live_fix_axis(options, report));
    else
        default_to_auto(options, &self->scanner);
    return options->at[OPT_VECTORS].level ? VXC_OK : vxc_check_distances(options, report);
}

static vxc_status open_files(vxc_dataset *self, vxc_report *report) {
    vxc_options *options = self->settings.options;
    vxc_acquisition *scan = &self->scan;
    if (vxc_integer(options, OPT_WATCH))
        return open_empty(self, report);
    /* These come first, so that their files are kept out of the views. If they cannot be opened,
     * that matters only if there are views, and is then said by a second try. */
    bool referenced = vxc_open_references(scan, options, &self->inputs, NULL) == VXC_OK;
    size_t first_view = self->inputs.count;
    VXC_TRY(vxc_open_views(scan, options, &self->inputs, report));
    self->view_files = (vxc_range){(int)first_view, (int)(self->inputs.count - first_view)};
    if (!scan->views && self->request->described) {
        vxc_warn(report, "no-images", "%s holds no images%s", options->at[OPT_PROJECTIONS].path,
                 options->at[OPT_DOT].path ? ", so there is no pipeline for `dot` to draw" : "");
        return open_empty(self, report);
    }
    VXC_TRY(vxc_dataset_require_views(self, report));
    VXC_TRY(vxc_scanner_match(&self->scanner, options, scan->views, self->inputs.paths[first_view],
                              report));
    default_to_auto(options, &self->scanner);
    if (!referenced)
        VXC_TRY(vxc_open_references(scan, options, &self->inputs, report));
    return resolve_files(self, report);
}

static vxc_status wrap(vxc_dataset *self, const vxc_array *views, vxc_report *report) {
    const vxc_options *options = self->settings.options;
    VXC_TRY(vxc_wrap_images(&self->scan.views, views, "views", vxc_resolve_orientation(options),
                            report));
    VXC_TRY(vxc_open_references(&self->scan, options, &self->inputs, report));
    return resolve(self, report);
}

vxc_status vxc_dataset_open(vxc_dataset **dataset, vxc_purpose purpose, const char *input,
                            const vxc_array *views, const vxc_options *given, vxc_report *report) {
    vxc_request *request;
    VXC_TRY(vxc_request_make(&request, purpose, input, given, report));
    return vxc_dataset_make(dataset, request, views, report);
}

vxc_status vxc_dataset_make(vxc_dataset **dataset, vxc_request *request, const vxc_array *views,
                            vxc_report *report) {
    bool in_files = *request->input;
    vxc_status status = begin(dataset, request, report);
    if (status == VXC_OK)
        status = in_files ? open_files(*dataset, report) : wrap(*dataset, views, report);
    return conclude(dataset, status, report);
}

static vxc_status await(vxc_dataset *self, const char *first, vxc_report *report) {
    vxc_options *options = self->settings.options;
    VXC_TRY(vxc_scanner_match(&self->scanner, options, self->scan.views, first, report));
    VXC_TRY(vxc_live_fix_axis(options, report));
    VXC_TRY(vxc_open_references(&self->scan, options, &self->inputs, report));
    VXC_TRY(resolve_files(self, report));
    return vxc_dataset_require_views(self, report);
}

vxc_status vxc_dataset_await(vxc_dataset **dataset, vxc_request *request, vxc_source *views,
                             const char *first, vxc_report *report) {
    vxc_status status = begin(dataset, request, report);
    if (!*dataset) {
        vxc_source_destroy(views);
        return status;
    }
    (*dataset)->scan.views = views;
    return conclude(dataset, status == VXC_OK ? await(*dataset, first, report) : status, report);
}

/* The slice is put into the options, since a measured centre makes the grid anew from them. */
static void crop_to_middle(vxc_options *options, const vxc_settings *whole) {
    int corner[3];
    vxc_volume_corner(whole, corner);
    int slice = corner[VXC_Z] + whole->problem.grid.size[VXC_Z] / 2;
    const vxc_setting slices = {VXC_LEVEL_CALLER, "derived", .numbers = {slice, slice + 1}};
    vxc_options_put(options, OPT_SLICES, &slices);
    memcpy(options->at[OPT_ROI].numbers + 4, slices.numbers, 2 * sizeof(double));
}

static vxc_status vary(vxc_dataset *self, vxc_variant variant, vxc_report *report) {
    const vxc_dataset *parent = self->parent;
    VXC_TRY(vxc_settings_begin(&self->settings, &parent->settings, report));
    vxc_options *options = self->settings.options;
    for (vxc_option_id id = 0; id < OPT_COUNT; id++) {
        const vxc_value *value = vxc_report_find(variant.record, vxc_name(id));
        if (value && value->kind == VXC_VALUE_NUMBERS)
            VXC_TRY(vxc_option_adopt(options, id, value->numbers, value->count, report));
        if (vxc_row(id)->changes & variant.without && id != OPT_STRICT && id != OPT_ALLOW)
            vxc_options_clear(options, id);
    }
    VXC_TRY(vxc_motion_adopt(options, &self->scan, variant.record, report));
    if (variant.box)
        self->settings.box = *variant.box;
    self->settings.sketch |= variant.sketch;
    if (variant.middle_slice)
        crop_to_middle(options, &parent->settings);
    int stride = VXC_MAX(variant.stride, 1);
    self->scan.recipe.stride *= stride;
    VXC_TRY(vxc_source_thin(&self->scan.views, parent->scan.views, stride, report));
    self->scan.numbers = malloc((size_t)self->scan.views->views * sizeof(int));
    if (!self->scan.numbers)
        return vxc_no_memory(report);
    for (int view = 0; view < self->scan.views->views; view++)
        self->scan.numbers[view] = parent->scan.numbers[(ptrdiff_t)view * stride];
    VXC_TRY(vxc_trajectory_thin(&self->scan.trajectory, &parent->scan.trajectory, stride, report));
    VXC_TRY(vxc_settings_resolve(&self->settings, &self->scan, report));
    bool is_settled =
        vxc_awaits_geometry(&parent->settings) && !vxc_awaits_geometry(&self->settings);
    return is_settled ? vxc_settings_check(&self->settings, report) : VXC_OK;
}

vxc_status vxc_dataset_vary(vxc_dataset **dataset, vxc_variant variant, vxc_report *report) {
    vxc_dataset *self = malloc(sizeof *self);
    if (!self)
        return vxc_no_memory(report);
    *self = **dataset;
    self->parent = *dataset;
    self->scan.views = NULL;
    self->scan.numbers = NULL;
    self->scan.trajectory = (vxc_trajectory){0};
    vxc_status status = vary(self, variant, report);
    if (status == VXC_OK)
        *dataset = self;
    else
        discard(self);
    return status;
}

vxc_status vxc_dataset_require_views(const vxc_dataset *self, vxc_report *report) {
    if (*self->scanner.miscount)
        return vxc_refuse(report, "%s", self->scanner.miscount);
    if (self->scan.views)
        return VXC_OK;
    if (vxc_integer(self->settings.options, OPT_WATCH))
        return vxc_refuse(report,
                          "watch%s is for `reconstruct` and vxc_watch; set it to `no` to use the "
                          "views that are there",
                          VXC_WHERE(self->settings.options, OPT_WATCH));
    return vxc_refuse(report,
                      "%s holds no images%s; name the views with `projections`, and if they are "
                      "raw, give `raw-shape`",
                      self->settings.options->at[OPT_PROJECTIONS].path,
                      self->scan.flats || self->scan.darks ? " but flats and darks" : "");
}

vxc_status vxc_dataset_keep_apart(const vxc_dataset *self, const char *output, vxc_report *report) {
    static const vxc_option_id ids[] = {OPT_PROJECTIONS, OPT_FLAT, OPT_FLAT_AFTER, OPT_DARK};
    for (int i = 0; i < self->scans; i++)
        VXC_TRY(vxc_dataset_keep_apart(self->members[i], output, report));
    for (int i = 0; output && i < VXC_COUNT(ids); i++) {
        const char *path = self->settings.options->at[ids[i]].path;
        const vxc_image_request request = {i ? VXC_IMAGES_ALL : VXC_IMAGES_VIEWS,
                                           .raw = vxc_raw_layout_of(self->settings.options)};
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

vxc_status vxc_dataset_write_ini(const vxc_dataset *self, const vxc_settings *settings,
                                 const char *path, vxc_report *report) {
    if (!path || !*path)
        return vxc_refuse(report, "no INI file is named");
    if (self->scans)
        return vxc_refuse(
            report,
            "an INI file describes one scan, so %s cannot hold a stack; write one for each input",
            path);
    if (*self->scanner.miscount) /* the INI file would describe what is left as a whole scan */
        return vxc_refuse(report, "%s is not written, since %s", path, self->scanner.miscount);
    const vxc_options *options = (settings ? settings : &self->settings)->options;
    /* The first two may stand beside vectors that climb. */
    static const vxc_option_id adjustments[] = {OPT_CENTER, OPT_TILT, OPT_PIXEL_SIZE,
                                                OPT_CENTER_ROW};
    for (int i = vxc_climbs(&self->scan.trajectory) ? 2 : 0; i < VXC_COUNT(adjustments); i++)
        if (vxc_stated(options, OPT_VECTORS) && vxc_stated(options, adjustments[i]))
            return vxc_refuse(report,
                              "%s corrects the vectors, and within one file it would contradict "
                              "them; write %s without it, and give it as a flag",
                              vxc_name(adjustments[i]), path);
    vxc_output output = {path, vxc_integer(self->settings.options, OPT_FORCE), &self->inputs};
    return vxc_ini_write(&output, options, !settings, report);
}
