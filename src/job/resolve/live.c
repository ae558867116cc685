#include "job/resolve/resolve.h"

#include "job/resolve/motion.h"

#include "core/files.h"
#include "job/settings.h"

#define QUIET_SECONDS 60.0

vxc_status vxc_live_check_options(vxc_options *options, vxc_report *report) {
    static const char whole[] = "needs the whole scan first";
    static const char pieces[] = "is for a volume that is made in slabs";
    static const char later[] = "remove it, or reconstruct once the scan is over";
    VXC_TRY(vxc_values_resolve(&(vxc_values){0}, options, report));
    const vxc_setting *at = options->at;
    vxc_option_id stage = vxc_stages_whole_scan(options);
    bool measured = stage != OPT_COUNT && at[stage].is_auto;
    vxc_option_id bench = vxc_bench_auto(options);
    const struct {
        vxc_option_id id;
        bool asked;
        const char *why, *remedy;
    } rules[] = {
        {OPT_CENTER, at[OPT_CENTER].is_auto, whole, "give a number"},
        {OPT_TILT, at[OPT_TILT].is_auto, whole, "give a number, or leave it at 0"},
        {bench, bench != OPT_COUNT, whole, "give the number that `calibrate` finds in a like scan"},
        {OPT_ALIGN, !vxc_chosen(options, OPT_ALIGN, "none"), whole, later},
        {OPT_METHOD, !vxc_chosen(options, OPT_METHOD, "fdk"), whole, later},
        {stage, stage != OPT_COUNT, whole, measured ? "give its numbers" : later},
        {OPT_SAMPLE_DIAMETER, at[OPT_SAMPLE_DIAMETER].is_auto, whole, "give a number"},
        {OPT_SAMPLE_X, at[OPT_SAMPLE_X].is_auto, whole, "give a number, or leave it at 0"},
        {OPT_SAMPLE_Y, at[OPT_SAMPLE_Y].is_auto, whole, "give a number, or leave it at 0"},
        {OPT_OUTPUT_RANGE, at[OPT_OUTPUT_RANGE].is_auto, whole, "give LO,HI"},
        {OPT_LAYOUT, vxc_chosen(options, OPT_LAYOUT, "sinograms"), whole, later},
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
    if (vxc_has_scanner_shifts(options)) {
        vxc_warn(report, "shifts-unused",
                 "the shifts in %s are not applied, since measuring their signs takes the whole "
                 "scan; give them as `shifts`, or reconstruct once the scan is over",
                 options->at[OPT_SHIFTS].origin);
        vxc_options_clear(options, OPT_SHIFTS);
    }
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
