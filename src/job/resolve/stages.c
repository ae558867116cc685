#include "job/resolve/resolve.h"

#include "core/text.h"

vxc_option_id vxc_stage_option(const vxc_stage_kind *kind, int index) {
    const char *name = kind->options[index].about.name;
    for (vxc_option_id id = 0; name && id < OPT_COUNT; id++)
        if (strcmp(vxc_name(id), name) == 0)
            return id;
    return OPT_COUNT;
}

static vxc_option_value value_of(const vxc_options *options, vxc_option_id id) {
    if (id == OPT_COUNT)
        return (vxc_option_value){0};
    const vxc_setting *setting = &options->at[id];
    vxc_option_value value = {.stated = vxc_stated(options, id), .is_auto = setting->is_auto};
    value.was_auto = strcmp(setting->origin, "recorded") == 0;
    if (vxc_row(id)->kind == VXC_KIND_CHOICE)
        vxc_setting_text(value.word, sizeof value.word, options, id);
    memcpy(value.numbers, setting->numbers, sizeof value.numbers);
    vxc_format(value.where, sizeof value.where, "%s", VXC_WHERE(options, id));
    return value;
}

vxc_status vxc_stages_configure(vxc_corrections *corrections, vxc_options *options,
                                const vxc_stage_scan *scan, vxc_report *report) {
    const vxc_detector *detector = &scan->geometry->detector;
    *corrections = (vxc_corrections){.rows = detector->rows,
                                     .columns = detector->columns,
                                     .bin = scan->bin,
                                     .scratch = options->at[OPT_SCRATCH].path};
    for (int stage = 0; stage < VXC_STAGES; stage++) {
        const vxc_stage_kind *kind = vxc_stage_kinds[stage];
        vxc_option_value values[VXC_STAGE_OPTIONS];
        for (int i = 0; i < VXC_STAGE_OPTIONS; i++)
            values[i] = value_of(options, vxc_stage_option(kind, i));
        vxc_status status = vxc_corrections_add(corrections, kind, values, scan, report);
        for (int i = 0; i < VXC_STAGE_OPTIONS; i++)
            if (values[i].derived)
                vxc_options_derive(options, vxc_stage_option(kind, i), "derived",
                                   values[i].numbers);
        VXC_TRY(status);
    }
    return VXC_OK;
}

vxc_option_id vxc_stages_whole_scan(const vxc_options *options) {
    for (int stage = 0; stage < VXC_STAGES; stage++) {
        const vxc_stage_kind *kind = vxc_stage_kinds[stage];
        vxc_option_id id = vxc_stage_option(kind, 0);
        const vxc_option_value first = value_of(options, id);
        if (vxc_turns_on(kind, &first) && (kind->passes || first.is_auto))
            return id;
    }
    return OPT_COUNT;
}
