/* Opening an explorer, and keeping what an earlier one has measured. */
#include "job/explore/explorer.h"

#include <stdlib.h>
#include <string.h>

#include "job/resolve/resolve.h"
#include "os/system.h"

void vxc_explorer_destroy(vxc_explorer *self) {
    if (!self)
        return;
    free(self->solved);
    vxc_panel_free(&self->corrected);
    vxc_panel_free(&self->whole);
    for (vxc_option_id id = 0; id < OPT_COUNT; id++)
        vxc_report_destroy(self->found[id]);
    vxc_report_destroy(self->record);
    vxc_report_destroy(self->doubts);
    vxc_options_destroy(self->options);
    vxc_source_destroy(self->volume);
    vxc_keeper_release(self->keeper);
    for (size_t i = 0; i < self->count; i++)
        free((char *)self->inputs[i].path);
    free(self->inputs);
    free(self);
}

/* With the room that these options leave; NULL if memory is exhausted. */
static vxc_keeper *keeper_for(const vxc_options *options) {
    return vxc_keeper_create(vxc_stated(options, OPT_MEMORY) ? 0 : vxc_memory_available() / 2);
}

vxc_status vxc_require_scan(const vxc_explorer *self, vxc_report *report) {
    return self->volume ? vxc_refuse(report, "a finished volume has no views and no options")
                        : VXC_OK;
}

static bool are_same(const vxc_options *a, const vxc_options *b, vxc_option_id id) {
    if (!vxc_stated(a, id) || !vxc_stated(b, id))
        return vxc_stated(a, id) == vxc_stated(b, id);
    const vxc_setting *one = &a->at[id], *other = &b->at[id];
    char texts[2][VXC_PATH_SIZE];
    return one->array.data == other->array.data && one->list_count == other->list_count &&
           (!one->list || memcmp(one->list, other->list, one->list_count * sizeof(double)) == 0) &&
           strcmp(vxc_setting_text(texts[0], sizeof *texts, a, id),
                  vxc_setting_text(texts[1], sizeof *texts, b, id)) == 0;
}

static bool still_holds(vxc_option_id id, unsigned changed) {
    unsigned depends = vxc_row(id)->depends;
    return !(changed & (depends ? depends : ~(unsigned)(VXC_OF_OUTPUT | VXC_OF_BACKEND)));
}

static vxc_status copy_values(vxc_report **to, const vxc_report *from, vxc_report *report) {
    *to = *to ? *to : vxc_report_create();
    vxc_report_add_values(*to, from);
    return vxc_check_whole(*to, report);
}

/* Whether a warning's code starts with the name of an option that differs, as `center-assumed`
 * does.
 */
static bool is_answered(const char *code, const vxc_options *now, const vxc_options *before) {
    for (vxc_option_id id = 0; id < OPT_COUNT; id++)
        if (!are_same(now, before, id) && strncmp(code, vxc_name(id), strlen(vxc_name(id))) == 0)
            return true;
    return false;
}

static vxc_status inherit(vxc_explorer *self, const vxc_explorer *like, vxc_report *report) {
    unsigned changed = 0;
    for (vxc_option_id id = 0; id < OPT_COUNT; id++)
        changed |= are_same(self->options, like->options, id) ? 0 : vxc_row(id)->changes;
    for (vxc_option_id id = 0; id < OPT_COUNT; id++)
        if (like->found[id] && are_same(self->options, like->options, id) &&
            still_holds(id, changed)) {
            VXC_TRY(copy_values(&self->found[id], like->found[id], report));
            VXC_TRY(copy_values(&self->record, like->found[id], report));
        }
    const vxc_warning *doubt;
    for (size_t i = 0;
         still_holds(OPT_CENTER, changed) && (doubt = vxc_report_warning(like->doubts, i)); i++)
        if (!is_answered(doubt->code, self->options, like->options))
            vxc_warn(self->doubts, doubt->code, "%s", doubt->message);
    return VXC_OK;
}

/* Each box estimates its own tables, so here the stages serve only for what is `auto`. */
static vxc_status survey(vxc_panel *panel, const vxc_explorer *self, const vxc_run *run,
                         vxc_report *report) {
    VXC_TRY(vxc_panel_open(panel, NULL, self->inputs, self->count, self->options, self->record,
                           report));
    const vxc_corrections *corrections = &panel->job.settings->corrections;
    bool skips_stages = true;
    for (int i = 0; i < corrections->count; i++)
        skips_stages &= !corrections->stages[i].is_auto;
    return vxc_panel_calibrate(panel, NULL, skips_stages, run, report);
}

/* Sets `any` if something was measured anew. */
static vxc_status remember(vxc_explorer *self, bool *any, vxc_report *report) {
    for (vxc_option_id id = 0; id < OPT_COUNT; id++) {
        if (self->found[id])
            continue;
        self->found[id] = vxc_report_create();
        vxc_record_measured(self->found[id], &self->whole.job, id);
        VXC_TRY(vxc_check_whole(self->found[id], report));
        VXC_TRY(copy_values(&self->record, self->found[id], report));
        if (vxc_report_value(self->found[id], 0)) {
            *any = true;
        } else {
            vxc_report_destroy(self->found[id]);
            self->found[id] = NULL;
        }
    }
    return VXC_OK;
}

/* The warnings that come of measuring are those that a survey with the numbers known lacks. */
static vxc_status find_doubts(vxc_explorer *self, const vxc_run *run, vxc_report *report) {
    vxc_report *known = vxc_report_create();
    vxc_panel again = {0};
    vxc_status status = known ? survey(&again, self, run, known) : vxc_no_memory(report);
    if (known && status != VXC_OK)
        vxc_report_set_error(report, "%s", vxc_report_error(known));
    const vxc_warning *warning;
    for (size_t i = 0; status == VXC_OK && (warning = vxc_report_warning(report, i)); i++)
        if (!vxc_has_warned(known, warning->code))
            vxc_warn(self->doubts, warning->code, "%s", warning->message);
    vxc_panel_free(&again);
    vxc_report_destroy(known);
    return status;
}

static vxc_status copy_inputs(vxc_explorer *self, const vxc_input *inputs, size_t count,
                              vxc_report *report) {
    if (!inputs || !count)
        return vxc_refuse(report, "an explorer needs an input");
    if (!(self->inputs = calloc(count, sizeof *inputs)))
        return vxc_no_memory(report);
    self->count = count;
    for (size_t i = 0; i < count; i++) {
        if (!inputs[i].path || inputs[i].views || inputs[i].options)
            return vxc_refuse(report, "an explorer's input has a path, and nothing else");
        if (!(self->inputs[i].path = strdup(inputs[i].path)))
            return vxc_no_memory(report);
    }
    return VXC_OK;
}

static bool have_same_inputs(const vxc_explorer *a, const vxc_explorer *b) {
    bool same = a->count == b->count;
    for (size_t i = 0; same && i < a->count; i++)
        same = strcmp(a->inputs[i].path, b->inputs[i].path) == 0;
    return same;
}

static vxc_status open_scan(vxc_explorer *self, const vxc_options *given, const vxc_explorer *like,
                            const vxc_run *run, vxc_report *report) {
    self->options = vxc_options_create();
    self->record = vxc_report_create();
    self->doubts = vxc_report_create();
    if (!self->options || !self->record || !self->doubts ||
        vxc_options_overlay(self->options, given, NULL) != VXC_OK)
        return vxc_no_memory(report);
    self->strict = self->options->at[OPT_STRICT];
    vxc_options_put(self->options, OPT_STRICT, &(vxc_setting){VXC_LEVEL_CALLER, "derived"});
    if (like && !have_same_inputs(self, like))
        return vxc_refuse(report, "`like` is not an explorer of the scan %s; pass NULL",
                          self->inputs[0].path);
    self->keeper = like ? vxc_keeper_share(like->keeper) : keeper_for(self->options);
    self->options->keeper = self->keeper;
    if (!self->keeper)
        return vxc_no_memory(report);
    if (like)
        VXC_TRY(inherit(self, like, report));
    VXC_TRY(survey(&self->whole, self, run, report));
    bool measured = false;
    VXC_TRY(remember(self, &measured, report));
    if (measured)
        VXC_TRY(find_doubts(self, run, report));
    vxc_report_add_warnings(report, self->doubts);
    VXC_TRY(vxc_report_view_numbers(self, report));

    int corner[3];
    vxc_volume_corner(self->whole.job.settings, corner);
    self->box = *self->whole.job.grid;
    for (int axis = 0; axis < 3; axis++) {
        int size = (int)self->whole.job.options->at[OPT_SIZE].numbers[axis];
        self->box = vxc_grid_crop(self->box, axis, (vxc_range){-corner[axis], size});
    }
    return VXC_OK;
}

static vxc_status open_volume(vxc_explorer *self, const char *path, const vxc_options *options,
                              vxc_report *report) {
    if (!(self->keeper = keeper_for(options)))
        return vxc_no_memory(report);
    const vxc_image_request request = {VXC_IMAGES_SLICES, VXC_ROLE_VIEWS,
                                       vxc_raw_layout_of(options), vxc_reader_room_of(options)};
    const vxc_file_format *format = vxc_format_of(path, VXC_USE_FINISHED);
    if (format)
        vxc_report_text(report, "volume-format", format->name, "found");
    vxc_inputs files = {0};
    vxc_status status =
        vxc_keeper_open(self->keeper, &self->volume, path, &request, false, &files, report);
    vxc_inputs_free(&files);
    VXC_TRY(status);
    const vxc_source *volume = self->volume;
    if (!volume)
        return vxc_refuse(report, "%s holds no slices", path);
    bool typed = vxc_stated(options, OPT_VOXEL_SIZE), known = true;
    const double *voxel = typed ? options->at[OPT_VOXEL_SIZE].numbers : volume->voxel;
    for (int axis = 0; axis < 3; axis++)
        known &= voxel[axis] > 0 && isfinite(voxel[axis]);
    self->box = (vxc_grid){.size = {volume->columns, volume->rows, volume->views},
                           .in_pixels = !known || (!typed && volume->unitless)};
    double size[3];
    for (int axis = 0; axis < 3; axis++) {
        size[axis] = self->box.size[axis];
        self->box.voxel[axis] = known ? voxel[axis] : 1;
    }
    vxc_report_put(report, (vxc_value){"size", NULL, "measured", VXC_VALUE_NUMBERS, 3, size});
    vxc_report_put(
        report, (vxc_value){"voxel-size", NULL, "measured", VXC_VALUE_NUMBERS, 3, self->box.voxel});
    vxc_report_text(report, "length-unit", vxc_length_unit(&self->box), "derived");
    return VXC_OK;
}

static vxc_status begin(vxc_explorer **explorer, vxc_report *report) {
    vxc_report_begin(report);
    *explorer = calloc(1, sizeof **explorer);
    return *explorer ? VXC_OK : vxc_no_memory(report);
}

static vxc_status conclude(vxc_explorer **explorer, vxc_status status) {
    if (status != VXC_OK) {
        vxc_explorer_destroy(*explorer);
        *explorer = NULL;
    }
    return status;
}

vxc_status vxc_explorer_open(vxc_explorer **explorer, const vxc_input *inputs, size_t count,
                             const vxc_options *options, const vxc_explorer *like,
                             const vxc_run *run, vxc_report *report) {
    VXC_TRY(begin(explorer, report));
    vxc_status status = copy_inputs(*explorer, inputs, count, report);
    if (status == VXC_OK)
        status = open_scan(*explorer, options, like, run, report);
    return conclude(explorer, status);
}

vxc_status vxc_explorer_open_volume(vxc_explorer **explorer, const char *path,
                                    const vxc_options *options, vxc_report *report) {
    static const vxc_options none;
    VXC_TRY(begin(explorer, report));
    return conclude(explorer,
                    open_volume(*explorer, path ? path : "", options ? options : &none, report));
}
