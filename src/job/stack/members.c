#include "job/stack/members.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "job/resolve/motion.h"

const vxc_option_id vxc_place_options[] = {OPT_HEIGHTS, OPT_STACK_SHIFTS, OPT_STACK_TURNS};

void vxc_places_of(vxc_place places[VXC_MAX_SCANS], const vxc_settings *stack) {
    const double *shifts = stack->options->at[OPT_STACK_SHIFTS].list;
    const double *turns = stack->options->at[OPT_STACK_TURNS].list;
    double heights[VXC_MAX_SCANS];
    vxc_stack_heights(heights, stack);
    for (ptrdiff_t i = 0; i < stack->scans; i++)
        places[i] =
            (vxc_place){{shifts ? shifts[2 * i] : 0, shifts ? shifts[2 * i + 1] : 0, heights[i]},
                        turns ? turns[i] * VXC_DEGREE : 0};
}

vxc_status vxc_places_put(vxc_options *options, vxc_option_id id, const double *numbers, int count,
                          const char *origin, vxc_report *report) {
    if (!options->at[id].is_auto && !options->at[id].is_metadata)
        return VXC_OK;
    vxc_setting setting = {.level = VXC_LEVEL_DEFAULT,
                           .list = malloc((size_t)count * sizeof *numbers),
                           .list_count = (size_t)count};
    if (!setting.list)
        return vxc_no_memory(report);
    memcpy(setting.list, numbers, (size_t)count * sizeof *numbers);
    vxc_format(setting.origin, sizeof setting.origin, "%s", origin);
    vxc_options_put(options, id, &setting);
    return VXC_OK;
}

vxc_job vxc_member_job(vxc_sharing *sharing, const vxc_job *stack, int index) {
    const vxc_dataset *dataset = stack->dataset;
    *sharing = *stack->sharing;
    for (int i = 0; i < dataset->scans; i++) {
        const vxc_job other = vxc_job_of(dataset->members[i], NULL, NULL);
        sharing->beside += i == index ? 0 : vxc_scan_bytes(&other);
    }
    return vxc_job_of(dataset->members[index],
                      stack->calibration ? stack->calibration->members[index] : NULL, sharing);
}

const char *vxc_member_name(char text[32], const char *input, int index) {
    return input && *input ? input : vxc_format(text, 32, "scan %d", index + 1);
}

vxc_status vxc_member_conclude(vxc_report *own, vxc_status status, const char *input, int index,
                               vxc_report *report) {
    const char *name = VXC_MEMBER_NAME(input, index);
    const vxc_warning *warning;
    const vxc_timing *timing;
    const vxc_value *value;
    for (size_t i = 0; (warning = vxc_report_warning(own, i)); i++)
        if (strcmp(warning->code, "bad-pixels") != 0) /* the stack gives their sum */
            vxc_warn(report, warning->code, "%s: %s", name, warning->message);
    for (size_t i = 0; (timing = vxc_report_timing(own, i)); i++)
        vxc_report_time(report, timing->stage, timing->seconds);
    for (size_t i = 0; (value = vxc_report_value(own, i)); i++)
        if (!vxc_report_find(report, value->name))
            vxc_report_put(report, *value);
    if (!own)
        status = vxc_no_memory(report);
    else if (status == VXC_CANCELLED)
        vxc_report_set_error(report, "%s", vxc_report_error(own));
    else if (status != VXC_OK && *vxc_report_error(own))
        vxc_report_set_error(report, "%s: %s", name, vxc_report_error(own));
    vxc_report_destroy(own);
    return status;
}

#define BY_SCAN(id) vxc_format((char[64]){0}, 64, "%s-by-scan", vxc_name(id))

bool vxc_is_shared_by_scans(vxc_option_id id) {
    return id >= OPT_STAGES && id <= OPT_STAGES_END && vxc_row(id)->depends;
}

bool vxc_is_each_scans_own(vxc_option_id id) {
    const vxc_option_row *row = vxc_row(id);
    return row->flags & VXC_TAKES_AUTO && row->count == 1 && !vxc_is_shared_by_scans(id) &&
           !(row->flags & (VXC_CHANGES_NO_VOXEL | VXC_CHANGES_ROUNDING));
}

void vxc_members_publish(const vxc_job *stack, vxc_option_id id, vxc_report *report) {
    double numbers[VXC_MAX_SCANS];
    const char *origin = NULL;
    for (int i = 0; vxc_is_each_scans_own(id) && i < stack->dataset->scans; i++) {
        const vxc_options *options = stack->calibration->members[i]->settings.options;
        numbers[i] = vxc_number(options, id);
        if (vxc_was_measured(options, id) || strcmp(options->at[id].origin, "recorded") == 0)
            origin = options->at[id].origin;
    }
    if (origin)
        vxc_report_put(report, (vxc_value){BY_SCAN(id), NULL, origin, VXC_VALUE_NUMBERS,
                                           stack->dataset->scans, numbers});
}

void vxc_members_publish_motion(const vxc_job *stack, vxc_report *report) {
    for (int i = 0; i < stack->dataset->scans; i++)
        vxc_motion_publish(stack->calibration->members[i]->settings.options, i + 1, report);
}

void vxc_member_recall(vxc_report *own, const vxc_report *record, int index) {
    for (int k = 0; k < VXC_MOTION_TABLES; k++) {
        const vxc_motion_table *table = &vxc_motion_tables[k];
        const vxc_value *its =
            vxc_report_find(record, vxc_motion_key((char[64]){0}, table, index + 1));
        if (its)
            vxc_report_put(own,
                           (vxc_value){table->key, "", "", its->kind, its->count, its->numbers});
    }
    for (vxc_option_id id = 0; id < OPT_COUNT; id++) {
        const vxc_value *shared = vxc_report_find(record, vxc_name(id));
        const vxc_value *each = vxc_report_find(record, BY_SCAN(id));
        if (shared && (vxc_is_shared_by_scans(id) || id == OPT_OUTPUT_RANGE))
            vxc_report_put(own, *shared);
        if (each && index < each->count &&
            (each->numbers[index] != 0 || !(vxc_row(id)->flags & VXC_ABOVE_LOW)))
            vxc_report_number(own, vxc_name(id), each->numbers[index], "recorded");
    }
}

/* The stack's range holds those of all members. */
static void cover_members(vxc_calibration *made, int scans) {
    double ends[] = {INFINITY, -INFINITY};
    for (int i = 0; i < 2 * scans; i++) {
        const vxc_values *values = &made->members[i / 2]->settings.values;
        double mu = (values->range[i % 2] - values->map.intercept) / values->map.slope;
        if (!values->has_range)
            continue;
        ends[0] = fmin(ends[0], mu);
        ends[1] = fmax(ends[1], mu);
    }
    if (ends[0] < ends[1])
        vxc_values_cover(&made->settings.values, ends);
}

vxc_status vxc_stack_assemble(vxc_calibration *made, const vxc_dataset *stack, vxc_report *report) {
    const vxc_calibration *first = made->members[0];
    vxc_options *options = made->settings.options;
    for (vxc_option_id id = 0; id < OPT_COUNT; id++) {
        const vxc_setting *measured = &first->settings.options->at[id];
        if ((options->at[id].is_auto || options->at[id].or_mirrored) && measured->level &&
            !measured->list && !measured->path && id != OPT_OUTPUT_RANGE)
            vxc_options_put(options, id, measured);
    }
    made->flat_field = first->flat_field;
    made->has_axis = first->has_axis;
    made->axis = first->axis;
    made->bench = first->bench;
    VXC_TRY(vxc_settings_resolve(&made->settings, &stack->scan, report));
    if (options->at[OPT_OUTPUT_RANGE].is_auto)
        cover_members(made, stack->scans);
    return VXC_OK;
}
