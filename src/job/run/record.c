#include "job/run/record.h"

#include <stdlib.h>

#include "core/text.h"
#include "job/resolve/motion.h"
#include "job/stack/members.h"

vxc_volume_header vxc_header_of(const vxc_grid *grid, vxc_type type, const vxc_report *record) {
    vxc_volume_header header = {.type = type, .record = record, .in_pixels = grid->in_pixels};
    for (int axis = 0; axis < 3; axis++) {
        header.size[axis] = grid->size[axis];
        header.voxel[axis] = grid->voxel[axis];
        header.origin[axis] = vxc_grid_position(grid, axis, 0);
    }
    return header;
}

vxc_volume_header vxc_output_header(const vxc_settings *settings, const vxc_grid *grid,
                                    const vxc_report *record) {
    const vxc_options *options = settings->options;
    vxc_volume_header header = vxc_header_of(grid, vxc_stored_type(options), record);
    header.compression = (vxc_compression)vxc_integer(options, OPT_COMPRESSION);
    header.for_imagej = vxc_chosen(options, OPT_TIFF_LAYOUT, "imagej");
    return header;
}

void vxc_publish_choice(const vxc_job *job, vxc_option_id id, int choice, vxc_report *report) {
    const vxc_option_row *row = vxc_row(id);
    char word[32];
    if (!choice || choice == vxc_integer(job->options, id))
        return;
    if (row->kind == VXC_KIND_CHOICE)
        vxc_report_text(report, vxc_name(id),
                        vxc_list_item(word, sizeof word, row->about.argument, choice), "derived");
    else
        vxc_report_number(report, vxc_name(id), choice, "derived");
}

/* Options that cannot change a voxel are left out, so that they change no byte of a file. */
vxc_status vxc_record_make(vxc_report **result, const vxc_job *job, const char *backend,
                           vxc_isa isa, vxc_report *report) {
    vxc_report *record = *result = vxc_report_create();
    if (!record)
        return vxc_no_memory(report);
    vxc_options shown = *job->options; /* which borrows the paths */
    for (vxc_option_id id = 0; id < OPT_COUNT; id++)
        if (vxc_row(id)->flags & VXC_CHANGES_NO_VOXEL)
            shown.at[id].level = VXC_LEVEL_NONE;
    vxc_options_publish(&shown, VXC_FOR_RECONSTRUCT, record);
    for (vxc_option_id id = 0; id < OPT_COUNT; id++)
        vxc_members_publish(job, id, record);
    vxc_members_publish_motion(job, record);
    vxc_motion_publish(job->options, 0, record);
    vxc_report_text(record, vxc_name(OPT_BACKEND), backend, "derived");
    vxc_publish_choice(job, OPT_INSTRUCTION_SET, (int)isa, record);
    vxc_report_text(record, "length-unit", vxc_length_unit(job->grid), "derived");
    vxc_values_publish(&job->settings->values, &shown, record);
    const vxc_volume_header header = vxc_header_of(job->grid, job->settings->values.type, NULL);
    const vxc_value origin = {"origin", NULL, "derived", VXC_VALUE_NUMBERS, 3, header.origin};
    vxc_report_put(record, origin);
    vxc_report_put(report, origin);
    return vxc_check_whole(record, report);
}

vxc_status vxc_dot_write(const vxc_job *job, const vxc_fdk *chosen, vxc_report *report) {
    const vxc_output output = {job->options->at[OPT_DOT].path,
                               job->sharing->joins || vxc_integer(job->options, OPT_FORCE),
                               &job->dataset->inputs};
    if (!output.path)
        return VXC_OK;
    if (!vxc_ends_with(output.path, ".dot") && !vxc_ends_with(output.path, ".gv"))
        return vxc_refuse(report, "dot `%s` is a file for Graphviz; end it with .dot or .gv",
                          output.path);
    if (!chosen)
        return vxc_bytes_write(&output, NULL, 0, report);
    char *text = NULL;
    size_t bytes = 0;
    FILE *file = open_memstream(&text, &bytes);
    if (!file)
        return vxc_no_memory(report);
    vxc_status status =
        vxc_fdk_draw(file, &job->settings->design,
                     chosen->op.works_on_host ? &job->settings->tuning : &chosen->tuning, report);
    if (fclose(file) && status == VXC_OK)
        status = vxc_no_memory(report);
    if (status == VXC_OK)
        status = vxc_bytes_write(&output, text, bytes, report);
    free(text);
    return status;
}
