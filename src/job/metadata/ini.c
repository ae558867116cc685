/* scan.ini and recipes. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "formats/listing.h"
#include "formats/text/lines.h"
#include "job/metadata/metadata.h"

enum { LONGEST_LINE = VXC_PATH_SIZE + 254 };

typedef struct {
    vxc_ini ini;
    vxc_options *options;
    vxc_level level;
    int line_of[OPT_COUNT]; /* 0 until the file sets that option */
} parser;

/* Takes off quotes, or else a comment that starts with a blank and #. Works in place. */
static char *bare_value(char *value) {
    char *closing = *value == '"' || *value == '\'' ? strchr(value + 1, *value) : NULL;
    if (closing && strchr("#;", closing[1 + strspn(closing + 1, " \t")])) {
        *closing = '\0';
        return value + 1;
    }
    for (char *c = value; *c; c++)
        if (isblank((unsigned char)c[0]) && c[1] == '#')
            c[1] = '\0';
    return vxc_trim(value);
}

static vxc_status set_option(parser *self, vxc_report *report) {
    const char *file = self->ini.lines.path;
    int line = self->ini.lines.number;
    char where[VXC_MESSAGE_SIZE];
    vxc_format(where, sizeof where, "%s line %d: ", file, line);
    vxc_option_id id;
    VXC_TRY(vxc_option_lookup(&id, self->ini.key, where, report));
    if (vxc_row(id)->flags & VXC_NOT_IN_FILES)
        return vxc_refuse(report, "%sa file cannot set `%s`; give --%s instead", where,
                          vxc_name(id), vxc_name(id));
    const char *value = bare_value(self->ini.value);
    char folder[VXC_PATH_SIZE], path[VXC_PATH_SIZE];
    if (vxc_row(id)->kind == VXC_KIND_PATH && *value) {
        VXC_TRY(vxc_path_join(path, vxc_folder_of(folder, file), value, report));
        value = path;
    }
    vxc_setting setting = {.level = self->level};
    vxc_format(setting.origin, sizeof setting.origin, "%.120s line %d", vxc_base_name(file), line);
    VXC_TRY(vxc_setting_parse(&setting, id, value, where, report));
    const vxc_setting *before = &self->options->at[id];
    bool same = self->line_of[id] && setting.is_auto == before->is_auto &&
                setting.is_metadata == before->is_metadata &&
                (!setting.path || strcmp(setting.path, before->path) == 0);
    for (int i = 0; i < VXC_COUNT(setting.numbers); i++)
        same &= setting.numbers[i] == before->numbers[i];
    if (self->line_of[id] && !same) {
        free(setting.path);
        return vxc_refuse(report, "%s%s is `%.200s` here but `%.200s` on line %d; remove one",
                          where, vxc_name(id), value,
                          vxc_setting_text(folder, sizeof folder, self->options, id),
                          self->line_of[id]);
    }
    self->line_of[id] = line;
    vxc_options_put(self->options, id, &setting);
    return VXC_OK;
}

static vxc_status read_lines(parser *self, vxc_report *report) {
    const vxc_ini *ini = &self->ini;
    const char *path = ini->lines.path;
    bool has_heading = false, has_scan = false;
    while (vxc_ini_next(&self->ini)) {
        int line = ini->lines.number;
        bool in_scan = vxc_compare_words(ini->section, "scan") == 0;
        has_heading |= !ini->key;
        has_scan |= in_scan;
        if (ini->length > LONGEST_LINE)
            return vxc_refuse(report, "%s line %d is longer than %d bytes", path, line,
                              LONGEST_LINE);
        if (ini->malformed)
            return vxc_refuse(report,
                              "%s line %d is not understood; write `key = value` or `[scan]`", path,
                              line);
        if (!has_heading)
            return vxc_refuse(
                report, "%s line %d: `%.80s` is in no [scan] section; put the line [scan] above it",
                path, line, ini->key);
        if (ini->key && in_scan)
            VXC_TRY(set_option(self, report));
    }
    if (!has_scan)
        return vxc_refuse(report, "%s has no [scan] section; put the line [scan] above the options",
                          path);
    return VXC_OK;
}

vxc_status vxc_ini_read(vxc_options *options, const char *path, vxc_level level,
                        vxc_report *report) {
    parser self = {.ini = {.by_hand = true, .section = ""}, .options = options, .level = level};
    VXC_TRY(vxc_lines_open(&self.ini.lines, path, report));
    vxc_status status = read_lines(&self, report);
    vxc_lines_close(&self.ini.lines);
    return status;
}

/* Windows leaves a desktop.ini in folders of pictures. */
static bool is_metadata(const char *path) {
    return vxc_ends_with(path, ".ini") &&
           vxc_compare_words(vxc_base_name(path), "desktop.ini") != 0;
}

/* Finds the folder's scan.ini, or else its only INI file. Leaves `path` alone if it has none. */
static vxc_status find_metadata(char path[VXC_PATH_SIZE], const char *folder, vxc_report *report) {
    vxc_inputs files = {0};
    vxc_status status = vxc_list_files(&files, folder, is_metadata, report);
    const char *chosen = files.count == 1 ? files.paths[0] : NULL;
    for (size_t i = 0; i < files.count; i++)
        if (vxc_compare_words(vxc_base_name(files.paths[i]), "scan.ini") == 0)
            chosen = files.paths[i];
    if (chosen)
        vxc_format(path, VXC_PATH_SIZE, "%s", chosen);
    else if (files.count)
        status = vxc_refuse(report, "%s holds several INI files, such as %s and %s; name the one",
                            folder, vxc_base_name(files.paths[0]), vxc_base_name(files.paths[1]));
    vxc_inputs_free(&files);
    return status;
}

vxc_status vxc_input_read(vxc_options *options, const char *input, vxc_inputs *inputs,
                          bool *described, vxc_report *report) {
    char metadata[VXC_PATH_SIZE] = "", folder[VXC_PATH_SIZE];
    if (vxc_is_folder(input))
        VXC_TRY(find_metadata(metadata, input, report));
    else if (vxc_ends_with(input, ".ini"))
        VXC_TRY(vxc_path_join(metadata, ".", input, report));
    *described = metadata[0] != '\0';
    if (!*described)
        return vxc_options_parse(options, OPT_PROJECTIONS, input, VXC_LEVEL_SCAN, "given", "",
                                 report);
    VXC_TRY(vxc_ini_read(options, metadata, VXC_LEVEL_SCAN, report));
    VXC_TRY(vxc_inputs_add(inputs, metadata, report));
    if (options->at[OPT_PROJECTIONS].path)
        return VXC_OK;
    /* The folder is only a default, since a scanner file may know better. */
    char origin[160];
    vxc_format(origin, sizeof origin, "beside %s", vxc_base_name(metadata));
    return vxc_options_parse(options, OPT_PROJECTIONS, vxc_folder_of(folder, metadata),
                             VXC_LEVEL_DEFAULT, origin, "", report);
}
