#include "api/identity.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#include "io/files.h"

/* Defaults are left out, so that a later version may add options. Files count by what they hold,
 * wherever they are named from. The back end may change, as when a run moves to another machine. */
static bool tells_volumes_apart(const vxc_options *options, vxc_option_id id, const char *text) {
    const vxc_option_row *row = &vxc_option_table[id];
    return options->at[id].level != VXC_LEVEL_NONE && row->about.uses & VXC_FOR_RECONSTRUCT &&
           !(row->flags & (VXC_CHANGES_NO_VOXEL | VXC_CHANGES_ROUNDING)) &&
           row->kind != VXC_KIND_PATH && !(row->initial && strcmp(row->initial, text) == 0);
}

vxc_status vxc_identity_begin(vxc_scan *scan, vxc_report *report) {
    scan->asked = vxc_report_create();
    for (vxc_option_id id = 0; scan->asked && id < OPT_COUNT; id++) {
        char buffer[256];
        const char *text = vxc_setting_text(buffer, sizeof buffer, scan->options, id);
        if (tells_volumes_apart(scan->options, id, text))
            vxc_report_text(scan->asked, vxc_name(id), text, "");
    }
    return vxc_check_whole(scan->asked, report);
}

/* An INI file counts by its options alone, so that `memory` can be changed in it. */
static vxc_status digest_files(vxc_report *identity, const vxc_scan *scan, vxc_report *report) {
    const char *recipe = scan->options->at[OPT_CONFIG].path, *newest = "";
    uint64_t hash = 0;
    int64_t latest = INT64_MIN, count = 0;
    for (size_t i = 0; i < scan->inputs.count; i++) {
        const char *path = scan->inputs.paths[i], *name = vxc_base_name(path);
        struct stat about;
        if (vxc_ends_with(path, ".ini") || (recipe && strcmp(path, recipe) == 0))
            continue;
        if (stat(path, &about) != 0)
            return vxc_cannot_read(path, report);
        int64_t changed = about.st_mtim.tv_sec * 1000000000 + about.st_mtim.tv_nsec;
        char facts[320];
        vxc_format(facts, sizeof facts, "%s/%" PRId64 "/%" PRId64, name, (int64_t)about.st_size,
                   changed);
        hash = vxc_hash(hash, facts, strlen(facts));
        newest = changed >= latest ? name : newest;
        latest = VXC_MAX(latest, changed);
        count++;
    }
    char text[400];
    vxc_report_text(identity, "input files",
                    vxc_format(text, sizeof text,
                               "%" PRId64 ", of which %.255s changed last; digest %016" PRIx64,
                               count, newest, hash),
                    "");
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

vxc_status vxc_identity_make(vxc_report **result, const vxc_scan *scan, vxc_report *report) {
    const vxc_options *options = scan->options;
    *result = NULL;
    if (!options->at[OPT_PROJECTIONS].path || options->at[OPT_FLAT].array.data ||
        options->at[OPT_DARK].array.data)
        return vxc_integer(options, OPT_RESUME) || vxc_stated(options, OPT_PART)
                   ? vxc_refuse(report, "`resume` and `part` need views, flats and darks in files, "
                                        "to tell that another run had the same")
                   : VXC_OK;
    vxc_report *identity = *result = vxc_report_create();
    if (!identity)
        return vxc_no_memory(report);
    const vxc_value *value;
    for (size_t i = 0; (value = vxc_report_value(scan->asked, i)); i++)
        vxc_report_put(identity, *value);
    digest_list(identity, options, OPT_ANGLES);
    digest_list(identity, options, OPT_VECTORS);
    VXC_TRY(digest_files(identity, scan, report));
    return vxc_check_whole(identity, report);
}
