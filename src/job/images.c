/* Opening a scan's views, flats and darks, and holding them against the options. */
#include "job/dataset.h"

#include <math.h>

#include "device/backends.h"
#include "device/gpu/resident.h"
#include "job/keeper.h"
#include "job/metadata/metadata.h"
#include "job/resolve/resolve.h"
#include "os/system.h"

vxc_status vxc_wrap_images(vxc_source **source, const vxc_array *array, const char *name,
                           vxc_orientation orientation, vxc_report *report) {
    VXC_TRY(vxc_array_check_anywhere(array, name, report));
    if (array->memory == VXC_MEMORY_HOST)
        VXC_TRY(vxc_source_wrap(source, array, name, report));
    else
        VXC_TRY(vxc_source_on_device(source, vxc_backend_for(array->memory), array, name, report));
    return vxc_source_orient(source, orientation, report);
}

/* Each reader may keep pixels in an eighth of `memory`, and in a quarter of what is free. */
vxc_reader_room vxc_reader_room_of(const vxc_options *options) {
    double cap = vxc_stated(options, OPT_MEMORY) ? vxc_number(options, OPT_MEMORY) : INFINITY;
    return (vxc_reader_room){.memory = (uint64_t)fmin(cap / 8, (double)vxc_memory_available() / 4),
                             .scratch = options->at[OPT_SCRATCH].path};
}

/* Opens the flats or the darks, if there are any. */
static vxc_status open_reference(vxc_source **source, const vxc_options *options, vxc_option_id id,
                                 vxc_inputs *inputs, vxc_report *report) {
    const vxc_setting *setting = &options->at[id];
    if (*source || !vxc_stated(options, id) || vxc_chosen(options, OPT_INPUT_KIND, "attenuation"))
        return VXC_OK;
    vxc_image_request request = {VXC_IMAGES_ALL, id == OPT_DARK ? VXC_ROLE_DARKS : VXC_ROLE_FLATS,
                                 vxc_raw_layout_of(options), vxc_reader_room_of(options)};
    if (!setting->path)
        return vxc_wrap_images(source, &setting->array, vxc_name(id),
                               vxc_resolve_orientation(options), report);
    vxc_inputs views = {0};
    request.is_view = id == OPT_FLAT && vxc_flat_is_carried(options);
    vxc_status status = request.is_view ? vxc_described_series(&views, options, report) : VXC_OK;
    if (status == VXC_OK)
        status = views.count ? vxc_image_file_open(source, views.paths[0], &request, inputs, report)
                             : vxc_keeper_open(options->keeper, source, setting->path, &request,
                                               false, inputs, report);
    vxc_inputs_free(&views);
    VXC_TRY(status);
    if (!*source)
        return vxc_refuse(report, "%s %s%s names no images", vxc_name(id), setting->path,
                          VXC_WHERE(options, id));
    return vxc_source_orient(source, vxc_resolve_orientation(options), report);
}

vxc_status vxc_open_references(vxc_acquisition *scan, const vxc_options *options,
                               vxc_inputs *inputs, vxc_report *report) {
    VXC_TRY(open_reference(&scan->flats, options, OPT_FLAT, inputs, report));
    VXC_TRY(open_reference(&scan->late_flats, options, OPT_FLAT_AFTER, inputs, report));
    return open_reference(&scan->darks, options, OPT_DARK, inputs, report);
}

vxc_status vxc_open_views(vxc_acquisition *scan, const vxc_options *options, vxc_inputs *inputs,
                          vxc_report *report) {
    const char *path = options->at[OPT_PROJECTIONS].path;
    bool listed = options->at[OPT_ANGLES].level > VXC_LEVEL_SCANNER ||
                  options->at[OPT_VECTORS].level > VXC_LEVEL_SCANNER;
    bool sinograms = vxc_chosen(options, OPT_LAYOUT, "sinograms");
    vxc_image_request request = {listed && !sinograms ? VXC_IMAGES_LISTED_VIEWS : VXC_IMAGES_VIEWS,
                                 VXC_ROLE_VIEWS, vxc_raw_layout_of(options),
                                 vxc_reader_room_of(options)};
    return vxc_keeper_open(options->keeper, &scan->views, path, &request, sinograms, inputs,
                           report);
}

void vxc_close_references(vxc_acquisition *scan) {
    vxc_source_destroy(scan->flats);
    vxc_source_destroy(scan->darks);
    vxc_source_destroy(scan->late_flats);
}

static vxc_status check_reference(const vxc_source *source, const vxc_source *views,
                                  const vxc_options *options, vxc_option_id id,
                                  vxc_report *report) {
    const char *path = options->at[id].path;
    if (!source || (source->columns == views->columns && source->rows == views->rows))
        return VXC_OK;
    return vxc_refuse(report,
                      "%s: %s is %d x %d pixels, but the views are %d x %d; take them with the "
                      "same detector settings",
                      vxc_name(id), path ? path : "the array", source->columns, source->rows,
                      views->columns, views->rows);
}

vxc_status vxc_resolve_kind(vxc_acquisition *scan, vxc_options *options, vxc_report *report) {
    static const vxc_option_id for_counts[] = {OPT_FLAT, OPT_FLAT_AFTER, OPT_DARK, OPT_WHITE_LEVEL};
    scan->counts = vxc_chosen(options, OPT_INPUT_KIND, "counts");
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
    VXC_TRY(check_reference(scan->flats, scan->views, options, OPT_FLAT, report));
    VXC_TRY(check_reference(scan->late_flats, scan->views, options, OPT_FLAT_AFTER, report));
    VXC_TRY(check_reference(scan->darks, scan->views, options, OPT_DARK, report));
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

vxc_status vxc_resolve_extents(const vxc_source *views, vxc_options *options, vxc_report *report) {
    static const vxc_option_id ids[] = {OPT_VIEWS, OPT_COLUMNS, OPT_ROWS};
    const int found[] = {views->views, views->columns, views->rows};
    const char *path = options->at[OPT_PROJECTIONS].path;
    for (int i = 0; i < 3; i++) {
        vxc_option_id id = ids[i];
        vxc_options_derive(options, id, "measured", &(double){found[i]});
        if (id == OPT_VIEWS && vxc_integer(options, id) != found[i] &&
            vxc_integer(options, OPT_WATCH))
            return vxc_refuse(report, "views is %d%s, but expect-views makes it %d; correct one",
                              vxc_integer(options, id), VXC_WHERE(options, id), found[i]);
        if (vxc_integer(options, id) != found[i])
            return vxc_refuse(report, "%s is %d%s, but %s has %d; %s", vxc_name(id),
                              vxc_integer(options, id), VXC_WHERE(options, id),
                              path ? path : "the array", found[i],
                              i ? "correct it" : "look for missing or extra files, or correct it");
    }
    return VXC_OK;
}

vxc_status vxc_await_images(const vxc_acquisition *scan, const vxc_run *run, vxc_report *report) {
    const vxc_source *sources[] = {scan->stored, scan->flats, scan->darks, scan->late_flats};
    for (int i = 0; i < VXC_COUNT(sources); i++)
        if (sources[i] && sources[i]->resident.data)
            VXC_TRY(vxc_gpu_await(vxc_backend_for(sources[i]->resident.memory),
                                  sources[i]->resident.device, VXC_RUN_MEMBER(run, stream),
                                  report));
    return VXC_OK;
}
