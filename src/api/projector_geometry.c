/* From a projector's options to its rays and its device. */
#include <stdlib.h>

#include "api/projector.h"

enum { VECTOR_NUMBERS = 12 };

static bool is_honoured(const vxc_options *options, vxc_option_id id) {
    static const char *const groups[] = {"Geometry", "Angles", "Volume", "Computing", "General"};
    const vxc_option *about = &vxc_option_table[id].about;
    if (id == OPT_CENTER || id == OPT_TILT)
        return !options->at[id].is_auto;
    if (id == OPT_INPUT_KIND)
        return vxc_integer(options, id) == VXC_INPUT_ATTENUATION;
    bool honoured = strcmp(about->group, "Images") == 0 && about->uses & VXC_FOR_SIMULATE;
    for (int i = 0; i < VXC_COUNT(groups); i++)
        honoured |= strcmp(about->group, groups[i]) == 0;
    return honoured && id != OPT_DOT;
}

static vxc_status count_views(size_t *views, const vxc_options *options, vxc_report *report) {
    const vxc_setting *vectors = &options->at[OPT_VECTORS];
    vxc_inputs inputs = {0};
    vxc_table table = {NULL, VXC_DIVIDE_UP(vectors->list_count, VECTOR_NUMBERS)};
    vxc_status status = VXC_OK;
    if (vxc_stated(options, OPT_VIEWS))
        table.rows = (size_t)vxc_integer(options, OPT_VIEWS);
    else if (vectors->path)
        status = vxc_table_read(&table, vectors->path, VECTOR_NUMBERS,
                                "the twelve cone_vec numbers of a view", report);
    else if (!table.rows)
        status = vxc_listed_angles(&table, options, &inputs, report);
    *views = table.rows;
    free(table.numbers);
    vxc_inputs_free(&inputs);
    return status;
}

static vxc_status open_scan(vxc_scan **scan, vxc_options *options, vxc_report *report) {
    vxc_options_clear(options, OPT_CONFIG); /* it has been read */
    for (vxc_option_id id = 0; id < OPT_COUNT; id++)
        if (vxc_stated(options, id) && !is_honoured(options, id))
            return vxc_refuse(report, "a projector cannot honour `%s %s`%s; remove it",
                              vxc_name(id), vxc_setting_text((char[256]){0}, 256, options, id),
                              VXC_WHERE(options, id));
    size_t views = 0;
    VXC_TRY(count_views(&views, options, report));
    if (!views || !vxc_stated(options, OPT_COLUMNS) || !vxc_stated(options, OPT_ROWS))
        return vxc_refuse(report, "a projector needs `columns`, `rows`, and one of `views`, "
                                  "`angles` and `vectors`");
    vxc_options_put(
        options, OPT_INPUT_KIND,
        &(vxc_setting){VXC_LEVEL_CALLER, "default", .numbers = {VXC_INPUT_ATTENUATION}});
    if (!vxc_stated(options, OPT_MASK))
        vxc_options_put(options, OPT_MASK,
                        &(vxc_setting){VXC_LEVEL_CALLER, "default", .numbers = {VXC_MASK_NONE}});
    if (!vxc_stated(options, OPT_PRECISION))
        vxc_options_put(
            options, OPT_PRECISION,
            &(vxc_setting){VXC_LEVEL_CALLER, "default", .numbers = {VXC_PRECISION_EXACT}});
    static float unread;
    bool sideways = vxc_resolve_orientation(options).turns % 2;
    const vxc_array shape = vxc_array_3d(&unread, VXC_FLOAT32, (int64_t)views,
                                         vxc_integer(options, sideways ? OPT_COLUMNS : OPT_ROWS),
                                         vxc_integer(options, sideways ? OPT_ROWS : OPT_COLUMNS));
    return vxc_scan_place(scan, &shape, options, report);
}

/* Makes a detector that of the images before they were oriented. Its pitch is 1, and its frames'
 * vectors are one pixel long. */
static void turn_back(vxc_geometry *geometry, vxc_orientation orientation) {
    vxc_detector *detector = &geometry->detector;
    if (orientation.flip) {
        int axis = orientation.flip == VXC_FLIP_ROWS ? VXC_ROW : VXC_COLUMN;
        detector->center[axis] =
            (axis == VXC_ROW ? detector->rows : detector->columns) - 1 - detector->center[axis];
        for (int view = 0; view < geometry->views; view++)
            for (int i = 0; i < 3; i++)
                (axis == VXC_ROW ? geometry->frames[view].along
                                 : geometry->frames[view].across)[i] *= -1;
    }
    for (int turn = 0; turn < orientation.turns; turn++) { /* anticlockwise */
        *detector = (vxc_detector){
            detector->rows,
            detector->columns,
            {1, 1},
            {detector->center[VXC_ROW], detector->columns - 1 - detector->center[VXC_COLUMN]}};
        for (int view = 0; view < geometry->views; view++)
            for (int i = 0; i < 3; i++) {
                vxc_frame *frame = &geometry->frames[view];
                double across = frame->across[i];
                frame->across[i] = -frame->along[i];
                frame->along[i] = across;
            }
    }
}

vxc_status vxc_projector_place(vxc_projector *self, const vxc_options *given, vxc_report *report) {
    vxc_options *options = vxc_options_create();
    vxc_inputs inputs = {0};
    vxc_status status =
        options ? vxc_resolve_levels(options, given, &inputs, report) : vxc_no_memory(report);
    if (status == VXC_OK)
        status = open_scan(&self->scan, options, report);
    vxc_inputs_free(&inputs);
    vxc_options_destroy(options);
    VXC_TRY(status);

    vxc_geometry *geometry = &self->geometry;
    *geometry = self->scan->job.geometry;
    self->frames = calloc((size_t)geometry->views, sizeof *self->frames);
    if (!self->frames)
        return vxc_no_memory(report);
    for (int view = 0; view < geometry->views; view++) {
        const vxc_pose pose = vxc_view_pose(geometry, view);
        vxc_frame *frame = &self->frames[view];
        memcpy(frame->source, pose.source, sizeof pose.source);
        memcpy(frame->principal, pose.principal, sizeof pose.principal);
        memcpy(frame->across, pose.right, sizeof pose.right);
        memcpy(frame->along, pose.up, sizeof pose.up);
    }
    geometry->frames = self->frames;
    geometry->detector.pitch[VXC_COLUMN] = geometry->detector.pitch[VXC_ROW] = 1;
    geometry->detector.tilt = 0;
    turn_back(geometry, self->scan->fitted);
    turn_back(geometry, vxc_resolve_orientation(self->scan->options));
    return VXC_OK;
}

vxc_status vxc_lone_device(int *device, vxc_device_entry *entry, const vxc_scan *scan,
                           const vxc_backend *backend, const char *user, vxc_report *report) {
    const vxc_setting *setting = &scan->options->at[OPT_DEVICES];
    vxc_device_entry entries[VXC_MAX_DEVICES];
    int present = 0;
    VXC_TRY(backend->list(backend, entries, VXC_MAX_DEVICES, &present, report));
    *device = setting->list ? (int)setting->list[0] : 0;
    if (vxc_stated(scan->options, OPT_DEVICES) &&
        (setting->list ? (int)setting->list_count : present) > 1)
        return vxc_refuse(report, "devices%s names several, but %s runs on one; name that one",
                          VXC_WHERE(scan->options, OPT_DEVICES), user);
    if (*device >= present)
        return vxc_refuse(report,
                          "devices%s names device %d, but %s has %d, counted from 0; "
                          "`voxcone devices` lists them",
                          VXC_WHERE(scan->options, OPT_DEVICES), *device, backend->name, present);
    *entry = entries[*device];
    return VXC_OK;
}
