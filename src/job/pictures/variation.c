#include "job/pictures/pictures.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/text.h"

bool vxc_keeps_measured(vxc_option_id varied, vxc_option_id id) {
    unsigned depends = vxc_row(id)->depends;
    return id != varied && depends && !(depends & vxc_row(varied)->changes);
}

static vxc_status add(vxc_variation *self, const char *text, vxc_report *report) {
    if (self->count == VXC_MAX_TILES)
        return vxc_refuse(report, "vary lists over %d values of %s; give fewer", VXC_MAX_TILES,
                          vxc_name(self->id));
    double slice;
    char range[64];
    const char *cursor = text;
    if (self->id == OPT_SLICES && vxc_scan_number(&cursor, &slice) && !*cursor)
        text = vxc_format(range, sizeof range, "%.12g:%.12g", slice, slice + 1);
    vxc_setting setting = {VXC_LEVEL_CALLER};
    vxc_status status = vxc_setting_parse(&setting, self->id, text, "vary: ", report);
    free(setting.path);
    free(setting.list);
    VXC_TRY(status);
    self->values[self->count] = strdup(text);
    return self->values[self->count++] ? VXC_OK : vxc_no_memory(report);
}

static vxc_status add_range(vxc_variation *self, const char *text, vxc_report *report) {
    double numbers[3];
    const char *cursor = text, *name = vxc_name(self->id);
    for (int i = 0; i < 3; i++)
        if (!vxc_scan_number(&cursor, &numbers[i]) || *cursor++ != (i < 2 ? ':' : '\0'))
            return vxc_refuse(report,
                              "vary: `%s` is not a range for %s; give FIRST:LAST:STEP, such as "
                              "500:520:2, or a list with commas",
                              text, name);
    double first = numbers[0], step = numbers[2];
    double steps = step ? floor((numbers[1] - first) / step + 1e-6) : -1;
    if (steps < 0)
        return vxc_refuse(report,
                          "vary: steps of %g never lead %s from %g to %g; give FIRST:LAST:STEP",
                          step, name, first, numbers[1]);
    if (steps >= VXC_MAX_TILES)
        return vxc_refuse(report,
                          "vary: %s=%s has %.6g values, and a sheet holds %d; take larger steps",
                          name, text, steps + 1, VXC_MAX_TILES);
    for (int i = 0; i <= (int)steps; i++) {
        char value[32];
        double number = first + i * step;
        number = fabs(number) < 1e-9 * fabs(step) ? 0 : number; /* as in -0.3 + 3 * 0.1 */
        VXC_TRY(add(self, vxc_format(value, sizeof value, "%.12g", number), report));
    }
    return VXC_OK;
}

static vxc_status add_list(vxc_variation *self, const char *text, vxc_report *report) {
    char *copy = strdup(text), *rest = copy;
    vxc_status status = copy ? VXC_OK : vxc_no_memory(report);
    bool may_end = strchr(text, ';'); /* with a semicolon, as one value that has commas must */
    while (status == VXC_OK && rest && (*rest || !may_end)) {
        const char *item = vxc_trim(strsep(&rest, strchr(text, ';') ? ";" : ","));
        status = *item ? add(self, item, report)
                       : vxc_refuse(report, "vary: the list `%s` for %s lacks a value", text,
                                    vxc_name(self->id));
    }
    free(copy);
    return status;
}

vxc_status vxc_variation_parse(vxc_variation *self, const char *name, const char *text,
                               vxc_report *report) {
    *self = (vxc_variation){0};
    if (!name || !text)
        return vxc_refuse(report, "vary needs an option and its values");
    VXC_TRY(vxc_option_lookup(&self->id, name, "vary: ", report));
    const vxc_option_row *row = vxc_row(self->id);
    if (!(row->about.uses & VXC_FOR_RECONSTRUCT) || row->changes & VXC_OF_OUTPUT ||
        (row->flags & VXC_NOT_IN_FILES && self->id != OPT_CONFIG))
        return vxc_refuse(report, "vary: %s does not change how a slice looks; name another option",
                          row->about.name);
    bool range = !vxc_is_text(row->kind) && strchr(text, ':') && !strpbrk(text, ",;");
    return (range ? add_range : add_list)(self, text, report);
}

void vxc_variation_free(vxc_variation *variation) {
    for (int i = 0; i < variation->count; i++)
        free(variation->values[i]);
}
