/* Writing a scan's options as a scan.ini. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "io/ini_write.h"
#include "io/scanner_format.h"

typedef struct {
    const vxc_output *output;
    const vxc_options *options;
    char folder[VXC_PATH_SIZE]; /* the file's, as an absolute path that ends in a slash */
    vxc_report *report;
} writer;

typedef vxc_status (*printer)(FILE *stream, const writer *self, vxc_option_id id);

static vxc_status write_text(const writer *self, const char *path, printer print,
                             vxc_option_id id) {
    char *text = NULL;
    size_t bytes = 0;
    FILE *stream = open_memstream(&text, &bytes);
    if (!stream)
        return vxc_no_memory(self->report);
    vxc_status status = print(stream, self, id);
    bool failed = ferror(stream);
    if ((fclose(stream) != 0 || failed) && status == VXC_OK)
        status = vxc_no_memory(self->report);
    vxc_output output = *self->output;
    output.path = path;
    if (status == VXC_OK)
        status = vxc_bytes_write(&output, text, bytes, self->report);
    free(text);
    return status;
}

/* Not realpath, since the path may be a pattern. */
static vxc_status make_absolute(char whole[VXC_PATH_SIZE], const char *path, vxc_report *report) {
    char working[VXC_PATH_SIZE];
    if (!getcwd(working, sizeof working))
        return vxc_cannot_read("the working folder", report);
    return vxc_path_join(whole, working, strcmp(path, ".") == 0 ? "" : path, report);
}

/* A list of scan.ini goes to scan-angles.txt or scan-vectors.txt. */
static vxc_status list_path(char path[VXC_PATH_SIZE], const writer *self, vxc_option_id id) {
    char folder[VXC_PATH_SIZE], stem[VXC_PATH_SIZE], name[VXC_PATH_SIZE];
    vxc_format(name, sizeof name, "%s-%s.txt", vxc_stem(stem, self->output->path), vxc_name(id));
    return vxc_path_join(path, vxc_folder_of(folder, self->output->path), name, self->report);
}

static vxc_status print_list(FILE *stream, const writer *self, vxc_option_id id) {
    const vxc_setting *setting = &self->options->at[id];
    size_t width = id == OPT_VECTORS ? 12 : 1;
    char text[32];
    for (size_t i = 0; i < setting->list_count; i++)
        fprintf(stream, "%s%c", vxc_format_numbers(text, sizeof text, &setting->list[i], 1),
                (i + 1) % width ? ' ' : '\n');
    return VXC_OK;
}

/* Paths within the file's folder are relative, so that the folder can be moved. */
static vxc_status print_path(FILE *stream, const writer *self, const char *path) {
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
    fprintf(stream, "%c%s%c", quote, text, quote);
    return VXC_OK;
}

static vxc_status print_value(FILE *stream, const writer *self, vxc_option_id id) {
    const vxc_setting *setting = &self->options->at[id];
    char text[VXC_PATH_SIZE];
    if (setting->array.data)
        return vxc_refuse(self->report, "%s is an array in memory; name a file instead",
                          vxc_name(id));
    if (setting->path)
        return print_path(stream, self, setting->path);
    if (setting->list) {
        VXC_TRY(list_path(text, self, id));
        return print_path(stream, self, text);
    }
    for (const char *c = vxc_setting_text(text, sizeof text, self->options, id); *c; c++)
        fprintf(stream, *c == ',' ? "%c " : "%c", *c); /* 1,2 might be a decimal comma */
    return VXC_OK;
}

/* Whether the option is a key of the file, and not just a comment in it. */
static bool is_key(const vxc_options *options, vxc_option_id id) {
    if (id == OPT_START_ANGLE && options->at[id].level < options->at[OPT_ANGLES].level)
        return false;       /* the list replaced it, but on one level they would clash */
    if (id == OPT_METADATA) /* only that file can give vectors that still wait for images */
        return options->at[OPT_VECTORS].level == VXC_LEVEL_DEFAULT;
    return id == OPT_PROJECTIONS || vxc_stated(options, id);
}

static vxc_status print_options(FILE *stream, const writer *self, vxc_option_id first) {
    const char *group = "";
    fputs("# Lengths are in mm and angles in degrees. A line that starts with ; is not in force:\n"
          "# it shows a default, or a value that follows from the others.\n[scan]\n",
          stream);
    for (vxc_option_id id = first; id < OPT_COUNT; id++) {
        const vxc_option_row *row = &vxc_option_table[id];
        const vxc_setting *setting = &self->options->at[id];
        bool key = is_key(self->options, id);
        if (!setting->level || !(row->about.uses & VXC_FOR_RECONSTRUCT) ||
            row->flags & VXC_NOT_IN_FILES || (!key && setting->list))
            continue;
        if (strcmp(group, row->about.group) != 0)
            fprintf(stream, "\n# %s\n", row->about.group);
        group = row->about.group;
        fprintf(stream, "%s%s = ", key ? "" : "; ", vxc_name(id));
        VXC_TRY(print_value(stream, self, id));
        fprintf(stream, "  # %.*s\n", (int)strcspn(setting->origin, "\r\n"), setting->origin);
    }
    return VXC_OK;
}

vxc_status vxc_ini_write(const vxc_output *output, const vxc_options *options, vxc_report *report) {
    if (!vxc_ends_with(output->path, ".ini"))
        return vxc_refuse(report, "%s could not be opened as a scan; end its name in .ini",
                          output->path);
    for (vxc_option_id id = OPT_PIXEL_SIZE; id <= OPT_TILT; id++)
        if (vxc_stated(options, OPT_VECTORS) && vxc_stated(options, id))
            return vxc_refuse(report,
                              "%s corrects the vectors, and within one file it would contradict "
                              "them; write %s without it, and give it as a flag",
                              vxc_name(id), output->path);
    writer self = {output, options, .report = report};
    char path[VXC_PATH_SIZE];
    VXC_TRY(make_absolute(path, output->path, report));
    vxc_format(self.folder, sizeof self.folder, "%.*s", (int)(vxc_base_name(path) - path), path);

    VXC_TRY(write_text(&self, output->path, print_options, 0));
    vxc_status status = VXC_OK;
    for (vxc_option_id id = 0; status == VXC_OK && id < OPT_COUNT; id++) {
        if (!options->at[id].list || options->at[id].path || !is_key(options, id))
            continue;
        status = list_path(path, &self, id);
        if (status == VXC_OK)
            status = write_text(&self, path, print_list, id);
    }
    if (status != VXC_OK) /* it would name a list that is not its own */
        unlink(output->path);
    return status;
}
