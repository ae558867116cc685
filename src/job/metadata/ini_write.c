/* Writing a scan's options as a scan.ini. */
#include "job/metadata/metadata.h"

#include <stdlib.h>
#include <string.h>

#include "job/resolve/motion.h"

typedef struct {
    const vxc_output *output;
    const vxc_options *options;
    char folder[VXC_PATH_SIZE]; /* the file's, as an absolute path that ends in a slash */
    vxc_report *report;
} writer;

/* Not realpath, since the path may be a pattern. */
static vxc_status make_absolute(char whole[VXC_PATH_SIZE], const char *path, vxc_report *report) {
    char working[VXC_PATH_SIZE];
    if (!vxc_os_working_folder(working))
        return vxc_cannot_read("the working folder", report);
    return vxc_path_join(whole, working, strcmp(path, ".") == 0 ? "" : path, report);
}

/* A list of scan.ini goes to scan-angles.txt or scan-vectors.txt. */
static vxc_status list_path(char path[VXC_PATH_SIZE], const writer *self, vxc_option_id id) {
    char folder[VXC_PATH_SIZE], stem[VXC_PATH_SIZE], name[VXC_PATH_SIZE];
    vxc_format(name, sizeof name, "%s-%s.txt", vxc_stem(stem, self->output->path), vxc_name(id));
    return vxc_path_join(path, vxc_folder_of(folder, self->output->path), name, self->report);
}

void vxc_print_list(vxc_buffer *text, const vxc_options *options, vxc_option_id id) {
    const vxc_setting *setting = &options->at[id];
    size_t width = (size_t)vxc_list_width(id);
    char number[32];
    for (size_t i = 0; i < setting->list_count; i++)
        vxc_print(text, "%s%c", vxc_format_numbers(number, sizeof number, &setting->list[i], 1),
                  (i + 1) % width ? ' ' : '\n');
}

void vxc_print_setting(vxc_buffer *text, const vxc_options *options, vxc_option_id id) {
    char value[VXC_PATH_SIZE];
    for (const char *c = vxc_setting_text(value, sizeof value, options, id); *c; c++)
        vxc_print(text, *c == ',' ? "%c " : "%c", *c); /* 1,2 might be a decimal comma */
}

/* Paths within the file's folder are relative, so that the folder can be moved. */
static vxc_status print_path(vxc_buffer *file, const writer *self, const char *path) {
    char whole[VXC_PATH_SIZE], slashed[VXC_PATH_SIZE + 1];
    VXC_TRY(make_absolute(whole, path, self->report));
    size_t length = strlen(self->folder);
    const char *text = whole;
    if (strcmp(vxc_format(slashed, sizeof slashed, "%s/", whole), self->folder) == 0)
        text = ".";
    else if (strncmp(whole, self->folder, length) == 0)
        text = whole[length] ? whole + length + strspn(whole + length, "/") : ".";
    char quote = strchr(text, '"') ? '\'' : '"';
    if (strchr(text, quote) || strpbrk(text, "\r\n") || strstr(text, " ;") || strstr(text, "\t;"))
        return vxc_refuse(self->report, "an INI file cannot hold the path %s; rename it", text);
    vxc_print(file, "%c%s%c", quote, text, quote);
    return VXC_OK;
}

/* Whether the option is a key of the file, and not just a comment in it. */
static bool is_key(const vxc_options *options, vxc_option_id id) {
    if (id == OPT_START_ANGLE && options->at[id].level < options->at[OPT_ANGLES].level)
        return false; /* the list replaced it, but on one level they would clash */
    if (id == OPT_SHIFTS && vxc_has_scanner_shifts(options))
        return vxc_is_aligned(options);
    if (id == OPT_METADATA) /* only that file can give vectors that still wait for images */
        return options->at[OPT_VECTORS].level == VXC_LEVEL_DEFAULT;
    return id == OPT_PROJECTIONS || vxc_stated(options, id);
}

static vxc_status print_options(vxc_buffer *file, const writer *self) {
    const char *group = "";
    vxc_print(
        file,
        "# Lengths are in mm and angles in degrees. A line that starts with ; is not in force:\n"
        "# it shows a default, or a value that follows from the others.\n[scan]\n");
    for (vxc_option_id id = 0; id < OPT_COUNT; id++) {
        const vxc_option_row *row = vxc_row(id);
        const vxc_setting *setting = &self->options->at[id];
        bool key = is_key(self->options, id);
        if (!setting->level || !(row->about.uses & VXC_FOR_RECONSTRUCT) ||
            row->flags & VXC_NOT_IN_FILES || (!key && setting->list))
            continue;
        if (strcmp(group, row->about.group) != 0)
            vxc_print(file, "\n# %s\n", row->about.group);
        group = row->about.group;
        vxc_print(file, "%s%s = ", key ? "" : "; ", vxc_name(id));
        char list[VXC_PATH_SIZE];
        if (setting->array.data)
            return vxc_refuse(self->report, "%s is an array in memory; name a file instead",
                              vxc_name(id));
        if (setting->list && !setting->path)
            VXC_TRY(list_path(list, self, id));
        if (setting->list || setting->path)
            VXC_TRY(print_path(file, self, setting->path ? setting->path : list));
        else
            vxc_print_setting(file, self->options, id);
        vxc_print(file, "  # %.*s\n", (int)strcspn(setting->origin, "\r\n"), setting->origin);
    }
    return VXC_OK;
}

/* Whether the option goes into a file of its own, now or once it has been measured. */
static bool goes_beside(const vxc_options *options, vxc_option_id id, bool once_measured) {
    for (int k = 0; once_measured && k < vxc_tables_sought(options); k++)
        if (vxc_motion_tables[k].id == id)
            return true;
    return options->at[id].list && !options->at[id].path && is_key(options, id);
}

static vxc_status write_list(const writer *self, vxc_option_id id, bool dry_run) {
    char path[VXC_PATH_SIZE];
    VXC_TRY(list_path(path, self, id));
    vxc_output output = *self->output;
    output.path = path;
    vxc_buffer text = {0};
    vxc_print_list(&text, self->options, id);
    return vxc_file_write(&output, &text, NULL, 0, dry_run, self->report);
}

vxc_status vxc_ini_write(const vxc_output *output, const vxc_options *options, bool dry_run,
                         vxc_report *report) {
    if (!vxc_ends_with(output->path, ".ini"))
        return vxc_refuse(report, "%s could not be opened as a scan; end its name in .ini",
                          output->path);
    writer self = {.output = output, .options = options, .report = report};
    /* Nothing is replaced unless all can be. */
    VXC_TRY(vxc_bytes_write(output, NULL, 0, report));
    for (vxc_option_id id = 0; id < OPT_COUNT; id++)
        if (goes_beside(options, id, dry_run))
            VXC_TRY(write_list(&self, id, true));
    if (dry_run)
        return VXC_OK;
    char path[VXC_PATH_SIZE];
    VXC_TRY(make_absolute(path, output->path, report));
    vxc_format(self.folder, sizeof self.folder, "%.*s", (int)(vxc_base_name(path) - path), path);

    vxc_buffer text = {0};
    vxc_status status = print_options(&text, &self);
    if (status != VXC_OK) {
        free(text.data);
        return status;
    }
    VXC_TRY(vxc_file_write(output, &text, NULL, 0, false, report));
    for (vxc_option_id id = 0; status == VXC_OK && id < OPT_COUNT; id++)
        if (goes_beside(options, id, false))
            status = write_list(&self, id, false);
    if (status != VXC_OK) /* it would name a list that is not its own */
        vxc_os_remove(output->path);
    else if (vxc_has_scanner_shifts(options) && !vxc_is_aligned(options))
        vxc_warn(report, "shifts-unused",
                 "the shifts in %s are left out of %s, since their signs have to be measured; "
                 "`calibrate --write-ini` keeps them",
                 options->at[OPT_SHIFTS].origin, output->path);
    return status;
}
