/* A stack's calibration: each member's, and then their places. */
#include "job/stack/stack.h"

#include <stdlib.h>

#include "job/run/record.h"
#include "job/stack/members.h"
#include "job/stack/register.h"

/* Gives a member's stages the numbers that another member has found for `auto`. */
static vxc_status share_stages(vxc_settings *settings, const vxc_job *member,
                               const vxc_calibration *other, vxc_report *report) {
    VXC_TRY(vxc_settings_begin(settings, member->settings, report));
    for (vxc_option_id id = OPT_STAGES; other && id <= OPT_STAGES_END; id++) {
        const vxc_setting *found = &other->settings.options->at[id];
        if (!settings->options->at[id].is_auto || !vxc_is_shared_by_scans(id) ||
            !vxc_was_measured(other->settings.options, id))
            continue;
        VXC_TRY(
            vxc_option_adopt(settings->options, id, found->numbers, vxc_row(id)->count, report));
        memcpy(settings->options->at[id].origin, found->origin, sizeof found->origin);
    }
    return vxc_settings_resolve(settings, &member->dataset->scan, report);
}

/* The middle scan comes first, since the ends often hold little but air or a holder. */
static vxc_status measure_members(vxc_calibration *made, const vxc_job *stack,
                                  const vxc_calibration *like, bool skips_stages,
                                  const vxc_run *run, vxc_report *report) {
    int count = stack->dataset->scans, middle = (count - 1) / 2;
    for (int done = 0; done < count; done++) {
        int i = (middle + done) % count;
        vxc_sharing sharing;
        vxc_job member = vxc_member_job(&sharing, stack, i);
        const vxc_shortcuts shortcuts = {like ? &like->members[i]->flat_field : NULL, skips_stages};
        vxc_settings settings = {0};
        vxc_report *own = vxc_report_create();
        vxc_status status =
            own ? share_stages(&settings, &member, made->members[middle], own) : VXC_ERROR_MEMORY;
        member.settings = &settings;
        member.options = settings.options;
        if (status == VXC_OK)
            status = vxc_calibration_measure(&made->members[i], &member, shortcuts, run, own);
        vxc_settings_free(&settings);
        VXC_TRY(vxc_member_conclude(own, status, member.dataset->request->input, i, report));
        VXC_TRY(vxc_check_strict(stack->options, report));
    }
    return VXC_OK;
}

vxc_status vxc_stack_measure(vxc_calibration **calibration, const vxc_job *job,
                             const vxc_calibration *like, bool skips_stages, const vxc_run *run,
                             vxc_report *report) {
    const vxc_dataset *stack = job->dataset;
    if (!stack->scans)
        return vxc_calibration_measure(
            calibration, job, (vxc_shortcuts){like ? &like->flat_field : NULL, skips_stages}, run,
            report);
    vxc_calibration *made = calloc(1, sizeof *made);
    if (!made)
        return vxc_no_memory(report);
    vxc_job so_far = *job;
    so_far.calibration = made;
    vxc_status status = vxc_settings_begin(&made->settings, job->settings, report);
    if (status == VXC_OK) /* registering needs the stages' tables */
        status = measure_members(made, job, like, skips_stages && !vxc_registration_bytes(job, job),
                                 run, report);
    if (status == VXC_OK)
        status = vxc_stack_register(made->settings.options, &so_far, run, report);
    if (status == VXC_OK)
        status = vxc_stack_assemble(made, stack, report);
    if (status == VXC_OK)
        *calibration = made;
    else
        vxc_calibration_destroy(made);
    return status;
}

/* From the lowest slice that the lowest scan sees whole to the highest scan's highest. */
static void publish_complete(const vxc_job *job, vxc_report *report) {
    vxc_place places[VXC_MAX_SCANS];
    vxc_places_of(places, job->settings);
    double ends[] = {INFINITY, -INFINITY};
    for (int i = 0; i < job->dataset->scans; i++) {
        vxc_design placed = vxc_member_job(&(vxc_sharing){0}, job, i).settings->design;
        placed.job.grid = *job->grid;
        placed.job.grid.center[VXC_Z] -= places[i].shift[VXC_Z];
        placed.radius = job->settings->design.radius;
        vxc_range seen = vxc_design_complete(&placed);
        ends[0] = seen.count ? fmin(ends[0], seen.first) : ends[0];
        ends[1] = seen.count ? fmax(ends[1], seen.first + seen.count) : ends[1];
    }
    vxc_report_put(report, (vxc_value){"complete-slices", NULL, "derived", VXC_VALUE_NUMBERS, 2,
                                       ends[0] < ends[1] ? ends : (double[2]){0}});
}

vxc_status vxc_stack_publish(const vxc_job *job, vxc_report *report) {
    for (vxc_option_id id = 0; id < OPT_COUNT; id++)
        vxc_members_publish(job, id, report);
    vxc_members_publish_motion(job, report);
    if (job->dataset->scans)
        publish_complete(job, report);
    return vxc_calibration_publish(job, report);
}

vxc_status vxc_stack_inspect(const vxc_job *job, const vxc_run *run, vxc_report *report) {
    for (int i = 0; i < job->dataset->scans; i++) {
        vxc_sharing sharing;
        const vxc_job member = vxc_member_job(&sharing, job, i);
        vxc_report *own = vxc_report_create();
        VXC_TRY(vxc_member_conclude(own, vxc_inspect_frames(&member, run, own),
                                    member.dataset->request->input, i, report));
    }
    return job->dataset->scans ? VXC_OK : vxc_inspect_frames(job, run, report);
}

vxc_status vxc_stack_check(const vxc_job *job, vxc_report *report) {
    for (int i = 0; !job->calibration && i < job->dataset->scans; i++) {
        const vxc_dataset *member = job->dataset->members[i];
        vxc_report *own = vxc_report_create();
        VXC_TRY(vxc_member_conclude(own, vxc_settings_check(&member->settings, own),
                                    member->request->input, i, report));
    }
    if (job->dataset->scans)
        publish_complete(job, report);
    return VXC_OK;
}

vxc_status vxc_stack_calibrate(const vxc_job *job, const char *ini, const vxc_run *run,
                               vxc_report *report) {
    if (ini)
        VXC_TRY(vxc_dataset_write_ini(job->dataset, NULL, ini, report));
    if (!job->dataset->scans)
        return vxc_calibrate_axis(job, ini, run, report);
    vxc_calibration *made = NULL;
    const vxc_job asked = vxc_job_of(job->dataset, NULL, job->sharing);
    VXC_TRY(vxc_stack_measure(&made, &asked, job->calibration, true, run, report));
    const vxc_job measured = vxc_job_of(job->dataset, made, job->sharing);
    vxc_status status = vxc_stack_publish(&measured, report);
    vxc_calibration_destroy(made);
    return status;
}

/* The members' own bytes follow it, in their order. */
typedef struct {
    uint64_t digest; /* of the stack's options, and of the rest of this */
    uint64_t sizes[VXC_MAX_SCANS];
    double places[VXC_PLACE_OPTIONS][2 * VXC_MAX_SCANS];
} head;

static uint64_t digest_head(const head *self, const vxc_dataset *stack) {
    return vxc_hash(vxc_identity_digest(stack), self->sizes, sizeof *self - offsetof(head, sizes));
}

vxc_status vxc_stack_export(const vxc_job *job, void *bytes, size_t *size, vxc_report *report) {
    if (!job->dataset->scans)
        return vxc_calibration_export(job, bytes, size, report);
    head self = {0};
    size_t room = bytes ? *size : 0;
    *size = sizeof self;
    for (int i = 0; i < job->dataset->scans; i++) {
        const vxc_job member = vxc_member_job(&(vxc_sharing){0}, job, i);
        size_t own = 0;
        VXC_TRY(vxc_calibration_export(&member, NULL, &own, report));
        if (*size + own <= room)
            VXC_TRY(vxc_calibration_export(&member, (char *)bytes + *size, &own, report));
        *size += self.sizes[i] = own;
    }
    if (bytes && room < *size)
        return vxc_refuse(report, "the survey takes %zu bytes, but there is room for only %zu",
                          *size, room);
    for (int i = 0; i < VXC_PLACE_OPTIONS; i++) {
        const vxc_setting *setting = &job->options->at[vxc_place_options[i]];
        memcpy(self.places[i], setting->list, setting->list_count * sizeof(double));
    }
    self.digest = digest_head(&self, job->dataset);
    if (bytes)
        memcpy(bytes, &self, sizeof self);
    return VXC_OK;
}

static vxc_status import(vxc_calibration *made, const vxc_dataset *stack, const char *bytes,
                         size_t size, vxc_report *report) {
    head self = {0};
    if (bytes && size >= sizeof self)
        memcpy(&self, bytes, sizeof self);
    uint64_t total = sizeof self;
    for (int i = 0; i < stack->scans; i++)
        total += self.sizes[i];
    if (self.digest != digest_head(&self, stack) || total != size)
        return vxc_refuse(report,
                          "these %zu bytes are not a survey of this stack; give all "
                          "processes the same inputs and options",
                          size);
    VXC_TRY(vxc_settings_begin(&made->settings, &stack->settings, report));
    for (int i = 0; i < VXC_PLACE_OPTIONS; i++)
        VXC_TRY(vxc_places_put(made->settings.options, vxc_place_options[i], self.places[i],
                               vxc_place_numbers(vxc_place_options[i], stack->scans), "recorded",
                               report));
    bytes += sizeof self;
    for (int i = 0; i < stack->scans; bytes += self.sizes[i++]) {
        vxc_report *own = vxc_report_create();
        vxc_status status =
            vxc_stack_import(&made->members[i], stack->members[i], bytes, self.sizes[i], own);
        VXC_TRY(vxc_member_conclude(own, status, stack->members[i]->request->input, i, report));
    }
    return vxc_stack_assemble(made, stack, report);
}

vxc_status vxc_stack_import(vxc_calibration **calibration, const vxc_dataset *dataset,
                            const void *bytes, size_t size, vxc_report *report) {
    vxc_calibration *made = calloc(1, sizeof *made);
    if (!made)
        return vxc_no_memory(report);
    vxc_status status = dataset->scans ? import(made, dataset, bytes, size, report)
                                       : vxc_calibration_import(made, dataset, bytes, size, report);
    if (status == VXC_OK)
        *calibration = made;
    else
        vxc_calibration_destroy(made);
    return status;
}
