#include "formats/text/lines.h"

#include <stdlib.h>
#include <string.h>

vxc_lines vxc_lines_in(char *text, const char *path) {
    return (vxc_lines){.path = path,
                       .next = text + (strncmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0)};
}

static vxc_status load(vxc_lines *lines, const vxc_file *file, vxc_report *report) {
    if (file->bytes > VXC_MAX_TEXT_BYTES)
        return vxc_refuse(report, "%s is too large for a text file: it has %s, and the limit is %s",
                          file->path, VXC_BYTES(file->bytes), VXC_BYTES(VXC_MAX_TEXT_BYTES));
    VXC_TRY(vxc_file_load(&lines->text, file, SIZE_MAX, report));
    char *text = lines->text;
    if (strncmp(text, "\xFF\xFE", 2) == 0 || strncmp(text, "\xFE\xFF", 2) == 0)
        return vxc_refuse(report, "%s is in UTF-16; save it as UTF-8", file->path);
    if (strlen(text) != file->bytes)
        return vxc_refuse(report, "%s is not plain text, or is in UTF-16; save it as UTF-8",
                          file->path);
    lines->next = vxc_lines_in(text, file->path).next;
    return VXC_OK;
}

vxc_status vxc_lines_open(vxc_lines *lines, const char *path, vxc_report *report) {
    *lines = (vxc_lines){.path = path};
    vxc_file file;
    VXC_TRY(vxc_file_open(&file, path, report));
    vxc_status status = load(lines, &file, report);
    vxc_file_close(&file);
    if (status != VXC_OK)
        vxc_lines_close(lines);
    return status;
}

void vxc_lines_close(vxc_lines *lines) {
    free(lines->text);
    lines->text = lines->next = NULL;
}

char *vxc_lines_next(vxc_lines *lines) {
    char *line = lines->next, *end = line + strcspn(line, "\r\n");
    if (!*line)
        return NULL;
    lines->next = end + (end[0] == '\r' && end[1] == '\n' ? 2 : *end != '\0');
    lines->number++;
    *end = '\0';
    return vxc_trim(line);
}

bool vxc_ini_next(vxc_ini *ini) {
    char *line;
    do
        line = vxc_lines_next(&ini->lines);
    while (line && (!*line || *line == ';' || *line == '#'));
    if (!line)
        return false;
    ini->length = strlen(line);
    for (char *c = line; ini->by_hand && *c; c++)
        if ((c[0] == ' ' || c[0] == '\t') && c[1] == ';')
            c[1] = '\0';

    bool heading = *line == '[';
    char *end = line + strcspn(line, heading ? "]" : ini->by_hand ? "=:" : "=");
    ini->malformed = !*end;
    *end = '\0';
    ini->key = heading || ini->malformed ? NULL : vxc_trim(line);
    ini->value = ini->key ? vxc_trim(end + 1) : NULL;
    if (heading)
        ini->section = vxc_trim(line + 1);
    return true;
}
