#include "job/resolve/poses.h"

#include "geometry/constructors.h"

const vxc_option_id vxc_bench_options[] = {OPT_CENTER_ROW, OPT_AXIS_LEAN, OPT_SDD, OPT_ARC,
                                           OPT_FEED,       OPT_CENTER,    OPT_TILT};

vxc_option_id vxc_bench_auto(const vxc_options *options) {
    for (int i = 0; i < VXC_BENCH_OPTIONS; i++)
        if (options->at[vxc_bench_options[i]].is_auto)
            return vxc_bench_options[i];
    return OPT_COUNT;
}

/* A step becomes the start, since the two cannot both stay. */
static vxc_status start_arc(vxc_options *options, int views, vxc_report *report) {
    vxc_setting *arc = &options->at[OPT_ARC];
    if (vxc_stated(options, OPT_ANGLES))
        return vxc_refuse(report,
                          "`arc auto`%s is for even steps, but angles%s lists each view's own; "
                          "remove the list, or say `arc auto:DEGREES` on the command line",
                          VXC_WHERE(options, OPT_ARC), VXC_WHERE(options, OPT_ANGLES));
    if (arc->has_start)
        return VXC_OK;
    if (vxc_stated(options, OPT_ANGLE_STEP))
        arc->numbers[0] = vxc_number(options, OPT_ANGLE_STEP) *
                          VXC_MAX(views - vxc_integer(options, OPT_ENDPOINT), 1);
    else if (vxc_is_parallel(options))
        return vxc_refuse(report,
                          "`arc auto`%s has nowhere to start, since a parallel beam may cover 180 "
                          "degrees or 360; say `arc auto:DEGREES`",
                          VXC_WHERE(options, OPT_ARC));
    else
        arc->numbers[0] = 360;
    return VXC_OK;
}

vxc_status vxc_bench_start(vxc_options *options, const vxc_trajectory *geometry,
                           vxc_report *report) {
    vxc_option_id first = vxc_bench_auto(options);
    if (first != OPT_COUNT && vxc_stated(options, OPT_VECTORS))
        return vxc_refuse(report,
                          "`%s auto`%s is for a circle or a helix that is given by its distances "
                          "and angles, and not by vectors%s; give only one of them",
                          vxc_name(first), VXC_WHERE(options, first),
                          VXC_WHERE(options, OPT_VECTORS));
    vxc_setting *row = &options->at[OPT_CENTER_ROW];
    if (row->is_auto && !row->has_start)
        row->numbers[0] = (geometry->detector.rows - 1) / 2.0;
    return options->at[OPT_ARC].is_auto ? start_arc(options, geometry->views, report) : VXC_OK;
}

static void forget_derived(vxc_options *options) {
    for (vxc_option_id id = 0; id < OPT_COUNT; id++) {
        bool follows = id == OPT_VOXEL_SIZE || (id >= OPT_STAGES && id <= OPT_STAGES_END);
        if (follows && strcmp(options->at[id].origin, "derived") == 0 && !vxc_stated(options, id))
            vxc_options_clear(options, id);
    }
}

vxc_status vxc_poses_remake(vxc_trajectory *poses, vxc_options *options, const vxc_recipe *recipe,
                            vxc_report *report) {
    vxc_trajectory all = recipe->stored, chosen = {0};
    forget_derived(options);
    if (recipe->measures_arc)
        vxc_options_clear(options, OPT_ANGLE_STEP);
    vxc_status status = vxc_resolve_detector(&all, options, report);
    if (status == VXC_OK)
        status = vxc_resolve_angles(&all, options, &recipe->listed, report);
    bool selects = recipe->count < all.views;
    if (status == VXC_OK && selects)
        status = vxc_trajectory_select(&chosen, all, recipe->chosen, recipe->count, report);
    if (status == VXC_OK)
        status = vxc_trajectory_thin(poses, selects ? &chosen : &all, recipe->stride, report);
    vxc_trajectory_free(&chosen);
    vxc_trajectory_free(&all);
    return status;
}
