#include "job/run/record.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "core/files.h"
#include "job/calibration.h"
#include "store/partial.h"
#include "store/sources.h"

/* Defaults are left out, so that a later version may add options. Files count by what they hold,
 * wherever they are named from. The back end may change, as when a run moves to another machine. */
static bool tells_volumes_apart(const vxc_options *options, vxc_option_id id, const char *text) {
    const vxc_option_row *row = vxc_row(id);
    return options->at[id].level != VXC_LEVEL_NONE && row->about.uses & VXC_FOR_RECONSTRUCT &&
           !(row->flags & (VXC_CHANGES_NO_VOXEL | VXC_CHANGES_ROUNDING)) &&
           row->kind != VXC_KIND_PATH && !(row->initial && strcmp(row->initial, text) == 0);
}

/* The options as they were when the scan was opened, before any was adopted or measured. */
static const vxc_options *as_asked(const vxc_dataset *dataset) {
    return vxc_dataset_as_opened(dataset)->settings.options;
}

uint64_t vxc_identity_digest(const vxc_dataset *dataset) {
    const vxc_acquisition *scan = &dataset->scan;
    const int facts[] = {
        scan->views->views,  scan->views->rows,   scan->views->columns,    scan->counts,
        scan->flats != NULL, scan->darks != NULL, scan->late_flats != NULL};
    uint64_t hash = vxc_hash(0, facts, sizeof facts);
    for (vxc_option_id id = 0; id < OPT_COUNT; id++) {
        char buffer[256];
        const char *text = vxc_setting_text(buffer, sizeof buffer, as_asked(dataset), id);
        if (tells_volumes_apart(as_asked(dataset), id, text))
            hash = vxc_hash(vxc_hash(hash, &id, sizeof id), text, strlen(text) + 1);
    }
    return hash;
}

/* An INI file counts by its options alone, so that `memory` can be changed in it. */
static vxc_status digest_files(vxc_report *identity, const vxc_job *job, vxc_report *report) {
    const char *recipe = job->options->at[OPT_CONFIG].path, *newest = "";
    uint64_t hash = 0;
    int64_t latest = INT64_MIN, count = 0;
    for (size_t i = 0; i < job->dataset->inputs.count; i++) {
        const char *path = job->dataset->inputs.paths[i], *name = vxc_base_name(path);
        if (vxc_ends_with(path, ".ini") || (recipe && strcmp(path, recipe) == 0))
            continue;
        vxc_os_info info = vxc_os_stat(path);
        if (!info.kind)
            return vxc_cannot_read(path, report);
        int64_t changed = info.modified;
        char facts[320];
        vxc_format(facts, sizeof facts, "%s/%" PRId64 "/%" PRId64, name, (int64_t)info.bytes,
                   changed);
        hash = vxc_hash(hash, facts, strlen(facts));
        newest = changed >= latest ? name : newest;
        latest = VXC_MAX(latest, changed);
        count++;
    }
    char text[400];
    vxc_report_text(identity, VXC_FILES,
                    vxc_format(text, sizeof text,
                               "%" PRId64 ", of which %.255s changed last; digest %016" PRIx64,
                               count, newest, hash),
                    "");
    return VXC_OK;
}

/* Files in two folders may agree in name, size and time, so some of the pixels count too: the
 * middle rows of the first and the last image. */
static vxc_status digest_images(uint64_t *hash, const vxc_source *images, vxc_report *report) {
    int count = VXC_MIN(images->rows, 8);
    const vxc_range rows = {(images->rows - count) / 2, count};
    size_t bytes = (size_t)count * vxc_source_row_bytes(images);
    char *pixels = malloc(bytes);
    vxc_status status = pixels ? VXC_OK : vxc_no_memory(report);
    for (int end = 0; status == VXC_OK && end < VXC_MIN(images->views, 2); end++) {
        status = images->read(images, end * (images->views - 1), rows, pixels, report);
        *hash = status == VXC_OK ? vxc_hash(*hash, pixels, bytes) : 0;
    }
    free(pixels);
    return status;
}

/* The files' digest takes them in the order of their roles. This one says where each role ends. */
static vxc_status digest_roles(vxc_report *identity, const vxc_dataset *dataset,
                               vxc_report *report) {
    const vxc_acquisition *scan = &vxc_dataset_as_opened(dataset)->scan;
    const vxc_source *const roles[] = {scan->flats, scan->late_flats, scan->darks};
    int counts[4] = {[3] = scan->views->views};
    uint64_t hash = 0;
    for (int i = 0; i < VXC_COUNT(roles); i++) {
        counts[i] = roles[i] ? roles[i]->views : 0;
        if (roles[i])
            VXC_TRY(digest_images(&hash, roles[i], report));
    }
    char text[160];
    vxc_format(text, sizeof text, "flat %d, flat-after %d, dark %d, views %d; digest %016" PRIx64,
               counts[0], counts[1], counts[2], counts[3], vxc_hash(hash, counts, sizeof counts));
    vxc_report_text(identity, VXC_ROLES, text, "");
    return VXC_OK;
}

static void digest_list(vxc_report *identity, const vxc_options *options, vxc_option_id id) {
    const vxc_setting *setting = &options->at[id];
    char text[32];
    uint64_t hash = vxc_hash(0, setting->list, setting->list_count * sizeof *setting->list);
    if (setting->list)
        vxc_report_text(identity, vxc_name(id),
                        vxc_format(text, sizeof text, "digest %016" PRIx64, hash), "");
}

/* Each scan of a stack may have options of its own. One without an identity leaves it none. */
static vxc_status digest_members(vxc_report **identity, const vxc_job *job, vxc_report *report) {
    for (int i = 0; *identity && i < job->dataset->scans; i++) {
        const vxc_job member = vxc_job_of(job->dataset->members[i], NULL, job->sharing);
        vxc_report *own = NULL;
        vxc_status status = vxc_identity_make(&own, &member, report);
        const vxc_value *value;
        uint64_t hash = 0;
        for (size_t k = 0; (value = vxc_report_value(own, k)); k++)
            hash = vxc_hash(vxc_hash(hash, value->name, strlen(value->name)), value->text,
                            strlen(value->text) + 1);
        vxc_report_text(*identity, vxc_format((char[32]){0}, 32, "scan %d", i + 1),
                        vxc_format((char[32]){0}, 32, "digest %016" PRIx64, hash), "");
        if (!own) {
            vxc_report_destroy(*identity);
            *identity = NULL;
        }
        vxc_report_destroy(own);
        VXC_TRY(status);
    }
    return *identity ? vxc_check_whole(*identity, report) : VXC_OK;
}

vxc_status vxc_identity_make(vxc_report **result, const vxc_job *job, vxc_report *report) {
    const vxc_options *options = as_asked(job->dataset);
    *result = NULL;
    if (!options->at[OPT_PROJECTIONS].path || options->at[OPT_FLAT].array.data ||
        options->at[OPT_DARK].array.data)
        return vxc_integer(options, OPT_RESUME) || vxc_part_of(job).count
                   ? vxc_refuse(report, "`resume` and `part` need views, flats and darks in files, "
                                        "to tell that another run had the same")
                   : VXC_OK;
    vxc_report *identity = *result = vxc_report_create();
    if (!identity)
        return vxc_no_memory(report);
    for (vxc_option_id id = 0; id < OPT_COUNT; id++) {
        char buffer[VXC_MESSAGE_SIZE];
        const char *text = vxc_setting_text(buffer, sizeof buffer, options, id);
        if (tells_volumes_apart(options, id, text))
            vxc_report_text(identity, vxc_name(id), text, "");
    }
    for (vxc_option_id id = 0; id < OPT_COUNT; id++)
        if (vxc_row(id)->flags & VXC_TAKES_LIST)
            digest_list(identity, options, id);
    VXC_TRY(digest_files(identity, job, report));
    VXC_TRY(digest_roles(identity, job->dataset, report));
    return digest_members(result, job, report);
}
