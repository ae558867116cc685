#include "api/live_options.h"

#include "api/resolve.h"
#include "api/values.h"
#include "io/files.h"

enum { DRIFT_AIR = 1, SINOGRAMS = 1 }; /* indices of those choices */

#define QUIET_SECONDS 60.0

vxc_status vxc_live_check_options(vxc_options *options, vxc_report *report) {
    static const char whole[] = "needs the whole scan first";
    static const char pieces[] = "is for a volume that is made in slabs";
    static const char later[] = "remove it, or reconstruct once the scan is over";
    VXC_TRY(vxc_values_resolve(&(vxc_values){0}, options, report));
    const vxc_setting *at = options->at;
    const struct {
        vxc_option_id id;
        bool asked;
        const char *why, *remedy;
    } rules[] = {
        {OPT_CENTER, at[OPT_CENTER].is_auto, whole, "give a number"},
        {OPT_TILT, at[OPT_TILT].is_auto, whole, "give a number, or leave it at 0"},
        {OPT_METHOD, vxc_integer(options, OPT_METHOD) != 0, whole, later},
        {OPT_RINGS, vxc_integer(options, OPT_RINGS) != 0, whole, later},
        {OPT_DRIFT, vxc_integer(options, OPT_DRIFT) == DRIFT_AIR, whole, later},
        {OPT_BEAM_HARDENING, at[OPT_BEAM_HARDENING].is_auto, whole, "give its coefficients"},
        {OPT_OUTPUT_RANGE, at[OPT_OUTPUT_RANGE].is_auto, whole, "give LO,HI"},
        {OPT_LAYOUT, vxc_integer(options, OPT_LAYOUT) == SINOGRAMS, whole, later},
        {OPT_REPORT, vxc_stated(options, OPT_REPORT), "reads the whole scan again", later},
        {OPT_DOT, vxc_stated(options, OPT_DOT), "draws the pipeline for a whole scan", later},
        {OPT_PART, vxc_stated(options, OPT_PART), pieces, later},
        {OPT_RESUME, vxc_integer(options, OPT_RESUME) != 0, pieces, later},
        {OPT_SLAB_SLICES, vxc_integer(options, OPT_SLAB_SLICES) != 0, pieces, later},
    };
    char text[256];
    for (int i = 0; i < VXC_COUNT(rules); i++)
        if (rules[i].asked)
            return vxc_refuse(report, "`%s %s`%s %s, so a live reconstruction cannot have it; %s",
                              vxc_name(rules[i].id),
                              vxc_setting_text(text, sizeof text, options, rules[i].id),
                              VXC_WHERE(options, rules[i].id), rules[i].why, rules[i].remedy);
    return VXC_OK;
}

vxc_status vxc_live_fix_axis(vxc_options *options, vxc_report *report) {
    if (options->at[OPT_VECTORS].level)
        return VXC_OK;
    if (!vxc_stated(options, OPT_CENTER) || options->at[OPT_CENTER].is_auto)
        return vxc_refuse(report, "a live reconstruction needs `center`, since measuring it takes "
                                  "the whole scan; `voxcone calibrate` finds it in an earlier one");
    if (options->at[OPT_TILT].is_auto)
        options->at[OPT_TILT] = (vxc_setting){VXC_LEVEL_DEFAULT, "default"};
    return VXC_OK;
}

vxc_status vxc_resolve_watch(vxc_options *options, vxc_report *report) {
    static const vxc_option_id own[] = {OPT_EXPECT_VIEWS, OPT_QUIET_TIME, OPT_WATCH_PREVIEW};
    bool watching = vxc_integer(options, OPT_WATCH);
    for (int i = 0; !watching && i < VXC_COUNT(own); i++)
        if (options->at[own[i]].level == VXC_LEVEL_CALLER)
            return vxc_refuse(report, "%s is for `watch`; add that, or remove it",
                              vxc_name(own[i]));
    if (!watching)
        return VXC_OK;
    const char *path = options->at[OPT_PROJECTIONS].path;
    if (vxc_is_file(path))
        return vxc_refuse(report,
                          "`watch` needs a folder or a pattern, with a numbered file for each "
                          "view, but %s is one file",
                          path);
    if (vxc_stated(options, OPT_VIEWS))
        vxc_options_derive(options, OPT_EXPECT_VIEWS, "derived", options->at[OPT_VIEWS].numbers);
    if (!options->at[OPT_EXPECT_VIEWS].level)
        return vxc_refuse(report, "`watch` needs `expect-views`, the number of views to wait for");
    vxc_options_derive(options, OPT_QUIET_TIME, "default", &(double){QUIET_SECONDS});
    return VXC_OK;
}
