/* scan.ini and recipes, through inih. */
#include <ctype.h>
#include <ini.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "io/lines.h"
#include "io/listing.h"
#include "io/metadata.h"

typedef struct {
    vxc_lines lines;
    vxc_options *options;
    vxc_level level;
    vxc_report *report;
    vxc_status status;
    bool in_scan, has_scan;
    int line_of[OPT_COUNT]; /* 0 until the file sets that option */
} parser;

/* inih's usual 200 bytes are too few for a long path. */
static void allow_long_lines(void) {
#ifdef VXC_INI_MAX_LINE
    ini_max_line = VXC_MAX(ini_max_line, VXC_PATH_SIZE + 256);
#endif
}

/* Gives inih trimmed lines, since it takes an indented one to continue the value above. It does
 * not tell of sections without keys, so they are noted here. */
static char *give_line(char *buffer, int size, void *user) {
    parser *self = user;
    const char *line = self->status == VXC_OK ? vxc_lines_next(&self->lines) : NULL;
    if (!line)
        return NULL;
    if (*line == ';' || *line == '#')
        line = "";
    if (strlen(line) + 2 > (size_t)size) {
        self->status = vxc_refuse(self->report, "%s line %d is longer than %d bytes",
                                  self->lines.path, self->lines.number, size - 2);
        return NULL;
    }
    if (*line == '[') {
        char name[64];
        vxc_format(name, sizeof name, "%.*s", (int)strcspn(line + 1, "]"), line + 1);
        self->in_scan = strcasecmp(vxc_trim(name), "scan") == 0;
        self->has_scan |= self->in_scan;
    }
    return vxc_format(buffer, (size_t)size, "%s\n", line);
}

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

static bool same_value(const vxc_setting *a, const vxc_setting *b) {
    bool same = a->is_auto == b->is_auto && a->is_metadata == b->is_metadata &&
                (!a->path || strcmp(a->path, b->path) == 0);
    for (int i = 0; i < VXC_COUNT(a->numbers); i++)
        same &= a->numbers[i] == b->numbers[i];
    return same;
}

static vxc_status set_option(parser *self, const char *section, const char *key,
                             const char *value) {
    const char *file = self->lines.path;
    int line = self->lines.number;
    vxc_report *report = self->report;
    char where[VXC_MESSAGE_SIZE], text[VXC_PATH_SIZE + 256];
    vxc_format(where, sizeof where, "%s line %d: ", file, line);
    if (!*section)
        return vxc_refuse(report, "%s`%.80s` is in no [scan] section; put the line [scan] above it",
                          where, key);
    if (!self->in_scan)
        return VXC_OK;

    vxc_option_id id;
    VXC_TRY(vxc_option_lookup(&id, key, where, report));
    if (vxc_option_table[id].flags & VXC_NOT_IN_FILES)
        return vxc_refuse(report, "%sa file cannot set `%s`; give --%s instead", where,
                          vxc_name(id), vxc_name(id));
    value = bare_value(vxc_format(text, sizeof text, "%s", value));
    char folder[VXC_PATH_SIZE], path[VXC_PATH_SIZE];
    if (vxc_option_table[id].kind == VXC_KIND_PATH && *value) {
        VXC_TRY(vxc_path_join(path, vxc_folder_of(folder, file), value, report));
        value = path;
    }
    vxc_setting setting = {.level = self->level};
    vxc_format(setting.origin, sizeof setting.origin, "%.120s line %d", vxc_base_name(file), line);
    VXC_TRY(vxc_setting_parse(&setting, id, value, where, report));
    if (self->line_of[id] && !same_value(&setting, &self->options->at[id])) {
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

static int on_key(void *user, const char *section, const char *key, const char *value) {
    parser *self = user;
    self->status = set_option(self, section, key, value ? value : "");
    return 1;
}

vxc_status vxc_ini_read(vxc_options *options, const char *path, vxc_level level,
                        vxc_report *report) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, allow_long_lines);
    parser self = {.options = options, .level = level, .report = report};
    VXC_TRY(vxc_lines_open(&self.lines, path, report));
    int bad_line = ini_parse_stream(give_line, &self, on_key, &self);
    vxc_lines_close(&self.lines);
    VXC_TRY(self.status);
    if (bad_line < 0)
        return vxc_no_memory(report);
    if (bad_line)
        return vxc_refuse(report, "%s line %d is not understood; write `key = value` or `[scan]`",
                          path, bad_line);
    if (!self.has_scan)
        return vxc_refuse(report, "%s has no [scan] section; put the line [scan] above the options",
                          path);
    return VXC_OK;
}

/* Windows leaves a desktop.ini in folders of pictures. */
static bool is_metadata(const char *path) {
    return vxc_ends_with(path, ".ini") && strcasecmp(vxc_base_name(path), "desktop.ini") != 0;
}

/* Finds the folder's scan.ini, or else its only INI file. Leaves `path` alone if it has none. */
static vxc_status find_metadata(char path[VXC_PATH_SIZE], const char *folder, vxc_report *report) {
    vxc_inputs files = {0};
    vxc_status status = vxc_list_files(&files, folder, is_metadata, report);
    const char *chosen = files.count == 1 ? files.paths[0] : NULL;
    for (size_t i = 0; i < files.count; i++)
        if (strcasecmp(vxc_base_name(files.paths[i]), "scan.ini") == 0)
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
    if (*described) {
        VXC_TRY(vxc_ini_read(options, metadata, VXC_LEVEL_SCAN, report));
        VXC_TRY(vxc_inputs_add(inputs, metadata, report));
        if (options->at[OPT_PROJECTIONS].path)
            return VXC_OK;
    }
    vxc_setting setting = {.level = VXC_LEVEL_SCAN, .origin = "given"};
    if (*described) {
        setting.level = VXC_LEVEL_DEFAULT; /* a scanner file may know better */
        vxc_format(setting.origin, sizeof setting.origin, "beside %s", vxc_base_name(metadata));
    }
    VXC_TRY(vxc_setting_parse(&setting, OPT_PROJECTIONS,
                              *described ? vxc_folder_of(folder, metadata) : input, "", report));
    vxc_options_put(options, OPT_PROJECTIONS, &setting);
    return VXC_OK;
}
