#include "io/lines.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static vxc_status load(vxc_lines *lines, const vxc_file *file, vxc_report *report) {
    if (file->bytes > VXC_MAX_TEXT_BYTES)
        return vxc_refuse(report, "%s is too large for a text file: it has %s, and the limit is %s",
                          file->path, VXC_BYTES(file->bytes), VXC_BYTES(VXC_MAX_TEXT_BYTES));
    char *text = lines->text = malloc(file->bytes + 1);
    if (!text)
        return vxc_no_memory(report);
    VXC_TRY(vxc_file_read(file, text, file->bytes, 0, report));
    text[file->bytes] = '\0';
    if (strncmp(text, "\xFF\xFE", 2) == 0 || strncmp(text, "\xFE\xFF", 2) == 0)
        return vxc_refuse(report, "%s is in UTF-16; save it as UTF-8", file->path);
    if (strlen(text) != file->bytes)
        return vxc_refuse(report, "%s is not plain text, or is in UTF-16; save it as UTF-8",
                          file->path);
    lines->next = text + (strncmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0);
    return VXC_OK;
}

vxc_status vxc_lines_open(vxc_lines *lines, const char *path, vxc_report *report) {
    *lines = (vxc_lines){.path = path};
    vxc_file file;
    VXC_TRY(vxc_file_open(&file, path, report));
    vxc_status status = load(lines, &file, report);
    close(file.descriptor);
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
