/* From the inputs to a stack's dataset. */
#include "job/stack/stack.h"

#include <stdlib.h>

#include "job/run/record.h"
#include "job/stack/members.h"

/* These describe the stack, and are kept from its members. */
static const vxc_option_id of_stack[] = {OPT_HEIGHTS,    OPT_STACK_SHIFTS, OPT_STACK_TURNS,
                                         OPT_VOXEL_SIZE, OPT_SIZE,         OPT_OFFSET,
                                         OPT_ROI,        OPT_SLICES};

typedef struct {
    vxc_input inputs[VXC_MAX_SCANS];
    int count;
    vxc_inputs parts;   /* the files of a scanner's stack, if one input stood for them */
    vxc_options *given; /* for every member */
    vxc_options *own;   /* what the first member's request says of the stack */
    vxc_dataset **members;
    vxc_report *report;
} opening;

static vxc_status make_request(vxc_request **request, const vxc_input *input,
                               const vxc_options *given, vxc_report *report) {
    vxc_options *options = vxc_options_create();
    /* The request repeats any warning. */
    bool ready = options && vxc_options_overlay(options, given, NULL) == VXC_OK &&
                 vxc_options_overlay(options, input->options, NULL) == VXC_OK;
    vxc_status status =
        ready ? vxc_request_make(request, VXC_TO_RECONSTRUCT, input->path, options, report)
              : vxc_no_memory(report);
    vxc_options_destroy(options);
    return status;
}

/* What an INI file says beside a scanner's file holds for all of that scanner's parts. */
static vxc_status find_parts(opening *self, const vxc_request *request) {
    const vxc_file_format *format = request->scanner.format;
    if (format && format->list_parts)
        VXC_TRY(format->list_parts(&self->parts, request->scanner.path, self->report));
    else if (!request->described && vxc_is_folder(request->input))
        VXC_TRY(vxc_scanner_parts_below(&self->parts, request->input, self->report));
    if (self->parts.count > VXC_MAX_SCANS)
        return vxc_refuse(self->report,
                          "%s is of %zu scans, and at most %d can be joined; name some",
                          request->input, self->parts.count, VXC_MAX_SCANS);
    for (size_t i = 0; i < self->parts.count; i++)
        self->inputs[i] = (vxc_input){self->parts.paths[i], .options = self->inputs[0].options};
    self->count = VXC_MAX((int)self->parts.count, 1);
    vxc_options shared = *request->options; /* which borrows the paths */
    for (vxc_option_id id = 0; id < OPT_COUNT; id++)
        if (shared.at[id].level != VXC_LEVEL_SCAN || id == OPT_PROJECTIONS || id == OPT_METADATA)
            shared.at[id].level = VXC_LEVEL_NONE;
    if (!self->parts.count)
        return VXC_OK;
    vxc_options_clear(self->given, OPT_METADATA);
    return vxc_options_overlay(self->given, &shared, NULL) == VXC_OK ? VXC_OK
                                                                     : vxc_no_memory(self->report);
}

static vxc_status check_member(const opening *self, const vxc_dataset *member, vxc_report *report) {
    if (vxc_integer(member->settings.options, OPT_WATCH))
        return vxc_refuse(
            report,
            "stacked scans cannot be watched; remove `watch`, and join them when all are there");
    VXC_TRY(vxc_dataset_require_views(member, report));
    for (vxc_dataset *const *other = self->members; *other != member; other++)
        if (*member->request->input &&
            strcmp((*other)->request->input, member->request->input) == 0 &&
            vxc_identity_digest(*other) == vxc_identity_digest(member))
            return vxc_refuse(report, "this input is named twice; name each scan once");
    if (vxc_climbs(&member->scan.trajectory))
        return vxc_refuse(report, "only scans that go round a circle can be stacked, and this one "
                                  "climbs; reconstruct it by itself, without `heights`");
    if (member->settings.options->at[OPT_FEED].is_auto)
        return vxc_refuse(report,
                          "only scans that go round a circle can be stacked; remove `feed auto`");
    if (member->settings.problem.grid.in_pixels !=
        self->members[0]->settings.problem.grid.in_pixels)
        return vxc_refuse(report, "only some of the scans have a pixel-size; give it for all");
    return VXC_OK;
}

/* That is how a shell hands over a pattern. */
static bool is_one_image(const vxc_request *request) {
    const vxc_image_request how = {.raw = vxc_raw_layout_of(request->options)};
    vxc_source *images = NULL;
    if (!request->described && vxc_is_file(request->input) &&
        !vxc_chosen(request->options, OPT_LAYOUT, "sinograms"))
        vxc_image_file_open(&images, request->input, &how, NULL, NULL);
    bool one = images && images->views == 1;
    vxc_source_destroy(images);
    return one;
}

static vxc_status open_member(opening *self, int index, vxc_report *report) {
    const vxc_input *input = &self->inputs[index];
    vxc_request *request = NULL;
    VXC_TRY(make_request(&request, input, self->given, report));
    for (const vxc_option_id *id = of_stack; id < of_stack + VXC_COUNT(of_stack); id++) {
        if (index == 0) {
            vxc_options_put(self->own, *id, &request->options->at[*id]);
            request->options->at[*id] = (vxc_setting){0};
        }
        vxc_options_clear(request->options, *id);
    }
    if (self->count > 1 && is_one_image(request)) {
        vxc_request_destroy(request);
        return vxc_refuse(report, "this is one image, but each of several inputs must be a whole "
                                  "scan; put a pattern in quotes");
    }
    VXC_TRY(vxc_dataset_make(&self->members[index], request, input->views, report));
    return check_member(self, self->members[index], report);
}

/* Which way a scanner counts its heights is settled with the calibration. */
static vxc_status read_heights(const opening *self, vxc_options *options) {
    double heights[VXC_MAX_SCANS];
    bool known = true;
    for (int i = 0; i < self->count; i++) {
        const vxc_stacking *first = &self->members[0]->scanner.stacking;
        const vxc_stacking *own = &self->members[i]->scanner.stacking;
        if (!own->is_part || self->count == 1)
            return vxc_refuse(
                self->report,
                "heights is `metadata`, but %s is not one of a SkyScan's connected "
                "scans or of a Waygate's multiscan; give the heights in mm, or `auto`",
                VXC_MEMBER_NAME(self->inputs[i].path, i));
        known &= own->has_position || own->step != 0;
        heights[i] = own->has_position ? first->position - own->position : i * own->step;
        heights[i] = round(heights[i] * 1e9) / 1e9 + 0;
        known &= i == 0 || heights[i] != heights[i - 1];
    }
    vxc_setting *setting = &options->at[OPT_HEIGHTS];
    if (!known) {
        *setting = (vxc_setting){VXC_LEVEL_DEFAULT, "the files give none", .is_auto = true};
        return VXC_OK;
    }
    VXC_TRY(vxc_places_put(options, OPT_HEIGHTS, heights, self->count,
                           self->members[0]->scanner.format->name, self->report));
    setting->is_metadata = true;
    return VXC_OK;
}

/* A lone 0 stands for as many as are needed. */
static vxc_status resolve_places(const opening *self, vxc_options *options) {
    for (int i = 0; i < VXC_PLACE_OPTIONS; i++) {
        vxc_option_id id = vxc_place_options[i];
        vxc_setting *setting = &options->at[id];
        int needed = vxc_place_numbers(id, self->count);
        if (!setting->level)
            *setting = (vxc_setting){VXC_LEVEL_DEFAULT, "default", .is_auto = true};
        if (id != OPT_HEIGHTS && setting->list && setting->list_count == 1 &&
            setting->list[0] == 0) {
            free(setting->list);
            setting->list = calloc(setting->list_count = (size_t)needed, sizeof *setting->list);
            if (!setting->list)
                return vxc_no_memory(self->report);
        }
        if (setting->list && setting->list_count != (size_t)needed)
            return vxc_refuse(self->report,
                              "%s%s has %zu numbers, but %d %s %d; give %s for each, or `auto`",
                              vxc_name(id), VXC_WHERE(options, id), setting->list_count,
                              self->count, self->count > 1 ? "scans need" : "scan needs", needed,
                              id == OPT_STACK_SHIFTS ? "X,Y" : "one");
    }
    return options->at[OPT_HEIGHTS].is_metadata ? read_heights(self, options) : VXC_OK;
}

static vxc_status resolve_stack(const opening *self, vxc_dataset *stack) {
    vxc_settings *settings = &stack->settings;
    for (int i = 0; i < self->count; i++)
        // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): every member has been opened
        for (size_t file = 0; file < stack->members[i]->inputs.count; file++)
            VXC_TRY(vxc_inputs_add(&stack->inputs, stack->members[i]->inputs.paths[file],
                                   self->report));
    vxc_settings first = *settings;
    vxc_status status = vxc_settings_begin(settings, &first, self->report);
    vxc_settings_free(&first);
    VXC_TRY(status);
    vxc_options_clear(settings->options, OPT_VOXEL_SIZE);
    if (vxc_options_overlay(settings->options, self->own, NULL) != VXC_OK)
        return vxc_no_memory(self->report);
    VXC_TRY(resolve_places(self, settings->options));
    settings->scans = self->count;
    for (int i = 0; i < self->count; i++) {
        const vxc_trajectory *geometry = &stack->members[i]->settings.problem.geometry;
        const vxc_detector *detector = &geometry->detector;
        double row = vxc_at_axis(&geometry->circle, detector->pitch[VXC_ROW]);
        settings->spans[i][1] = geometry->circle.height + (detector->center[VXC_ROW] + 0.5) * row;
        settings->spans[i][0] = settings->spans[i][1] - detector->rows * row;
    }
    return vxc_settings_resolve(settings, &stack->scan, self->report);
}

/* The stack starts as a variant of its first member, which it owns with the others instead. */
static vxc_status open_stack(opening *self, vxc_dataset **dataset) {
    self->members = calloc((size_t)self->count, sizeof(vxc_dataset *));
    if (!self->members)
        return vxc_no_memory(self->report);
    for (int i = 0; i < self->count; i++) {
        vxc_report *own = vxc_report_create();
        VXC_TRY(vxc_member_conclude(own, own ? open_member(self, i, own) : VXC_OK,
                                    self->inputs[i].path, i, self->report));
    }
    vxc_dataset *stack = self->members[0];
    VXC_TRY(vxc_dataset_vary(&stack, (vxc_variant){0}, self->report));
    stack->parent = NULL;
    stack->inputs = (vxc_inputs){0};
    stack->members = self->members;
    stack->scans = self->count;
    vxc_status status = resolve_stack(self, stack);
    self->members = NULL;
    if (stack->settings.options)
        vxc_options_publish(stack->settings.options, VXC_FOR_RECONSTRUCT, self->report);
    if (status == VXC_OK)
        *dataset = stack;
    else
        vxc_dataset_destroy(stack);
    return status;
}

/* Members' files are read differently if `heights` is stated, so all are given the first's. */
static vxc_status take_heights(opening *self, vxc_request *first, const vxc_options *given) {
    if (vxc_options_overlay(self->given, given, NULL) != VXC_OK)
        return vxc_no_memory(self->report);
    vxc_setting heights = {VXC_LEVEL_SCAN, "default for several inputs", .is_auto = true};
    if (first && vxc_stated(first->options, OPT_HEIGHTS)) {
        heights = first->options->at[OPT_HEIGHTS];
        first->options->at[OPT_HEIGHTS] = (vxc_setting){0};
    }
    if (first || !vxc_stated(self->given, OPT_HEIGHTS))
        vxc_options_put(self->given, OPT_HEIGHTS, &heights);
    return first && self->count == 1 ? find_parts(self, first) : VXC_OK;
}

/* The first input's request tells whether a lone one is a stack. Of several, it fails again later,
 * under its name. */
static vxc_status open_any(opening *self, vxc_dataset **dataset, const vxc_options *given) {
    vxc_request *first = NULL;
    bool lone = self->count == 1;
    vxc_status status = make_request(&first, self->inputs, given, lone ? self->report : NULL);
    if (lone && status != VXC_OK)
        return status;
    if (lone && !vxc_stated(first->options, OPT_HEIGHTS))
        return vxc_dataset_make(dataset, first, self->inputs->views, self->report);
    status =
        status == VXC_ERROR_MEMORY ? vxc_no_memory(self->report) : take_heights(self, first, given);
    vxc_request_destroy(first);
    VXC_TRY(status);
    return open_stack(self, dataset);
}

vxc_status vxc_stack_open(vxc_dataset **dataset, const vxc_input *inputs, size_t count,
                          const vxc_options *given, vxc_report *report) {
    *dataset = NULL;
    if (!inputs || !count)
        return vxc_refuse(report, "no input is named");
    if (count > VXC_MAX_SCANS)
        return vxc_refuse(report,
                          "there are %zu inputs, and at most %d scans can be joined; put a pattern "
                          "in quotes",
                          count, VXC_MAX_SCANS);
    opening self = {.count = (int)count,
                    .given = vxc_options_create(),
                    .own = vxc_options_create(),
                    .report = report};
    memcpy(self.inputs, inputs, count * sizeof *inputs);
    vxc_status status =
        self.given && self.own ? open_any(&self, dataset, given) : vxc_no_memory(report);
    for (int i = 0; self.members && i < self.count; i++)
        vxc_dataset_destroy(self.members[i]);
    free(self.members);
    vxc_inputs_free(&self.parts);
    vxc_options_destroy(self.given);
    vxc_options_destroy(self.own);
    return status;
}

vxc_status vxc_stack_vary(vxc_dataset **dataset, vxc_variant variant, vxc_report *report) {
    const vxc_dataset *stack = *dataset;
    for (int i = 0; i < stack->scans; i++) {
        vxc_report *own = vxc_report_create();
        vxc_member_recall(own, variant.record, i);
        const vxc_variant each = {.without = variant.without,
                                  .record = own,
                                  .sketch = variant.sketch,
                                  .stride = variant.stride};
        vxc_status status = vxc_check_whole(own, own);
        if (status == VXC_OK)
            status = vxc_dataset_vary(&stack->members[i], each, own);
        VXC_TRY(vxc_member_conclude(own, status, stack->members[i]->request->input, i, report));
    }
    return vxc_dataset_vary(dataset, variant, report);
}
