/* The files in which a SkyScan lists how far each view has drifted. Under some lines of words, each
 * line has a view's number or name, and then x and y in pixels. Their signs are left to the job. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "formats/scanners/reading.h"

static bool parse_line(double pair[2], const char *line) {
    line += strcspn(line, ",;");
    for (int i = 0; i < 2; i++) {
        if (!*line || !strchr(",;", *line))
            return false;
        line += 1 + strspn(line + 1, " \t");
        if (!vxc_scan_number(&line, &pair[i]) || !(fabs(pair[i]) < VXC_MAX_SIDE))
            return false;
    }
    return !line[strspn(line, ",; \t")];
}

/* Gives the reason why the file is not used, or NULL. */
static const char *read_shifts(vxc_reading *reading, const char *path) {
    vxc_lines lines;
    if (vxc_reading_has(reading, "shifts"))
        return "another file has shifts too";
    if (vxc_lines_open(&lines, path, NULL) != VXC_OK)
        return "it cannot be read as text";
    vxc_buffer list = {0};
    size_t views = 0;
    bool clean = true;
    for (char *line; clean && views < VXC_MAX_VIEWS && (line = vxc_lines_next(&lines));) {
        double pair[2];
        bool parsed = parse_line(pair, line);
        clean = parsed || !views || !*line;
        double *place = parsed ? vxc_reading_append(reading, path, &list, &views, 2) : NULL;
        if (place)
            memcpy(place, pair, sizeof pair);
    }
    vxc_lines_close(&lines);
    if (!clean || (double)views + 1 < vxc_reading_number(reading, "views") || !views) {
        free(list.data);
        return "it lacks a line with a number, x and y for each view";
    }
    vxc_reading_try(reading, vxc_inputs_add(reading->inputs, path, reading->report));
    vxc_reading_set_list(reading, "shifts", path, list);
    return NULL;
}

typedef struct {
    vxc_reading *reading;
    const char *prefix;
    int kind; /* that is looked for */
} search;

/* Files of shifts are called as the images are, give or take underscores, and then their kind. */
static bool visit(void *context, const char *path) {
    const search *self = context;
    vxc_reading *reading = self->reading;
    const char *name = vxc_base_name(path);
    size_t length = strlen(self->prefix);
    while (length && self->prefix[length - 1] == '_')
        length--;
    if (vxc_compare_start(name, self->prefix, length) != 0 ||
        vxc_list_index("TS.csv|2DTransform.csv|.csv", name + length + strspn(name + length, "_")) !=
            self->kind)
        return true;
    const char *reason = self->kind < 2 ? read_shifts(reading, path) : "its kind is not known";
    if (reason)
        vxc_warn(reading->report, "shifts-unused",
                 "the shifts in %s are not applied, since %s; `align shifts` measures the motion",
                 path, reason);
    return true;
}

void vxc_skyscan_shifts(vxc_reading *reading, const char *folder, const char *prefix) {
    if (vxc_reading_user_has(reading, "shifts") || vxc_reading_user_has(reading, "align") ||
        vxc_reading_user_has(reading, "vectors"))
        return;
    for (int kind = 0; kind < 3; kind++)
        vxc_os_visit(folder, visit, &(search){reading, prefix, kind});
}
