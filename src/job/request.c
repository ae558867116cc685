#include "job/request.h"

#include <stdlib.h>
#include <string.h>

#include "core/text.h"
#include "job/resolve/resolve.h"

vxc_status vxc_options_layer(vxc_options *options, const vxc_options *given, vxc_inputs *inputs,
                             vxc_report *report) {
    const char *path = given ? given->at[OPT_CONFIG].path : NULL;
    if (path) {
        VXC_TRY(vxc_inputs_add(inputs, path, report));
        vxc_options *recipe = vxc_options_create();
        if (!recipe)
            return vxc_no_memory(report);
        vxc_status status = vxc_ini_read(recipe, path, VXC_LEVEL_CONFIG, report);
        if (status == VXC_OK)
            status = vxc_options_overlay(options, recipe, report);
        vxc_options_destroy(recipe);
        VXC_TRY(status);
    }
    return vxc_options_overlay(options, given, report);
}

/* Whether the views that a path or a pattern names are among those of another. */
static bool is_among(const char *views, const char *others) {
    char folder[VXC_PATH_SIZE];
    const char *home = vxc_is_folder(views) ? views : vxc_folder_of(folder, views);
    if (vxc_is_folder(others))
        return vxc_lies_in(home, vxc_os_stat(others));
    const vxc_os_info place = vxc_os_stat(home);
    return vxc_os_same(place, vxc_os_stat(vxc_folder_of(folder, others))) &&
           (home == views || strcmp(vxc_base_name(views), vxc_base_name(others)) == 0);
}

/* The settings that were saved for one scan name its views, and are easily taken for a recipe. */
static void warn_of_other_views(const vxc_options *options, const char *own, const char *input,
                                vxc_report *report) {
    const vxc_setting *views = &options->at[OPT_PROJECTIONS];
    if (views->level == VXC_LEVEL_CONFIG && !is_among(views->path, own))
        vxc_warn(
            report, "input-overridden",
            "%s names the views %s, which take the place of those of %s. To use it for other "
            "scans, remove `projections` from it, and whatever else is one scan's own, such as "
            "its flats and its centre",
            options->at[OPT_CONFIG].path, views->path, input);
}

static vxc_status for_files(vxc_request *self, const char *input, const vxc_options *given,
                            vxc_report *report) {
    vxc_options *options = self->options;
    if (!*input)
        return vxc_refuse(report, "no input is named");
    vxc_format(self->input, sizeof self->input, "%s", input);
    VXC_TRY(vxc_input_read(options, input, &self->inputs, &self->described, report));
    char own[VXC_PATH_SIZE];
    vxc_format(own, sizeof own, "%s", options->at[OPT_PROJECTIONS].path);
    VXC_TRY(vxc_options_layer(options, given, &self->inputs, report));
    warn_of_other_views(options, own, input, report);
    if (vxc_integer(options, OPT_WATCH)) /* before a scanner's file can stand in for an `auto` */
        VXC_TRY(vxc_live_check_options(options, report));
    VXC_TRY(
        vxc_scanner_read(&self->scanner, options, input, &self->described, &self->inputs, report));
    VXC_TRY(vxc_discover(options, input, &self->inputs, report));
    return vxc_resolve_watch(options, report);
}

static vxc_status for_memory(vxc_request *self, const vxc_options *given, vxc_report *report) {
    vxc_options *options = self->options;
    VXC_TRY(vxc_options_layer(options, given, &self->inputs, report));
    if (vxc_integer(options, OPT_CLOSING_FRAME))
        return vxc_refuse(report, "closing-frame is for files; leave that view out of the array");
    if (vxc_stated(options, OPT_PROJECTIONS))
        return vxc_refuse(report, "the views are in memory, so `projections` cannot name others");
    if (vxc_chosen(options, OPT_LAYOUT, "sinograms"))
        return vxc_refuse(report, "`layout sinograms` is for files; for an array in memory, swap "
                                  "its first two shapes and strides");
    if (vxc_integer(options, OPT_WATCH))
        return vxc_refuse(report, "`watch` is for files, and the views are in memory; remove it");
    VXC_TRY(vxc_scanner_absent(options, report));
    return self->purpose == VXC_TO_RECONSTRUCT_LIVE ? vxc_live_check_options(options, report)
                                                    : VXC_OK;
}

vxc_status vxc_request_make(vxc_request **request, vxc_purpose purpose, const char *input,
                            const vxc_options *given, vxc_report *report) {
    vxc_request *self = *request = malloc(sizeof *self);
    if (!self)
        return vxc_no_memory(report);
    *self = (vxc_request){.purpose = purpose, .options = vxc_options_create()};
    vxc_status status = !self->options ? vxc_no_memory(report)
                        : input        ? for_files(self, input, given, report)
                                       : for_memory(self, given, report);
    if (status == VXC_OK)
        return VXC_OK;
    if (self->options) /* they help to find what is wrong */
        vxc_options_publish(self->options, VXC_FOR_RECONSTRUCT, report);
    vxc_request_destroy(self);
    *request = NULL;
    return status;
}

void vxc_request_destroy(vxc_request *request) {
    if (!request)
        return;
    vxc_options_destroy(request->options);
    vxc_inputs_free(&request->inputs);
    free(request);
}
