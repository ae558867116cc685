#include "api/record.h"

#include "base/text.h"

vxc_volume_header vxc_header_of(const vxc_grid *grid, vxc_type type, const vxc_report *record) {
    vxc_volume_header header = {.type = type, .record = record, .in_pixels = grid->in_pixels};
    for (int axis = 0; axis < 3; axis++) {
        header.size[axis] = grid->size[axis];
        header.voxel[axis] = grid->voxel[axis];
        header.origin[axis] = vxc_grid_position(grid, axis, 0);
    }
    return header;
}

void vxc_publish_choice(const vxc_scan *scan, vxc_option_id id, int choice, vxc_report *report) {
    const vxc_option_row *row = &vxc_option_table[id];
    char word[32];
    if (!choice || choice == vxc_integer(scan->options, id))
        return;
    if (row->kind == VXC_KIND_CHOICE)
        vxc_report_text(report, vxc_name(id),
                        vxc_list_item(word, sizeof word, row->about.argument, choice), "derived");
    else
        vxc_report_number(report, vxc_name(id), choice, "derived");
}

/* Options that cannot change a voxel are left out, so that they change no byte of a file. */
vxc_status vxc_record_make(vxc_report **result, const vxc_scan *scan, const char *backend,
                           vxc_isa isa, vxc_report *report) {
    vxc_report *record = *result = vxc_report_create();
    if (!record)
        return vxc_no_memory(report);
    vxc_options shown = *scan->options; /* which borrows the paths */
    for (vxc_option_id id = 0; id < OPT_COUNT; id++)
        if (vxc_option_table[id].flags & VXC_CHANGES_NO_VOXEL)
            shown.at[id].level = VXC_LEVEL_NONE;
    vxc_options_publish(&shown, VXC_FOR_RECONSTRUCT, record);
    vxc_report_text(record, vxc_name(OPT_BACKEND), backend, "derived");
    vxc_publish_choice(scan, OPT_INSTRUCTION_SET, (int)isa, record);
    vxc_report_text(record, "length-unit", vxc_length_unit(&scan->job.grid), "derived");
    vxc_values_publish(&scan->values, &shown, record);
    const vxc_volume_header header = vxc_header_of(&scan->job.grid, scan->values.type, NULL);
    const vxc_value origin = {"origin", NULL, "derived", VXC_VALUE_NUMBERS, 3, header.origin};
    vxc_report_put(record, origin);
    vxc_report_put(report, origin);
    return vxc_check_whole(record, report);
}
