/* Whole arrays, to and from files. */
#include <stdlib.h>

#include "core/text.h"
#include "formats/images.h"
#include "job/options/options.h"

vxc_status vxc_array_load(vxc_array *array, const char *path, vxc_options *options,
                          vxc_report *report) {
    vxc_report_begin(report);
    vxc_colour colour;
    VXC_TRY(vxc_whole_read(array, &colour, path, report));
    if (!options || options->at[OPT_COLOR].level > VXC_LEVEL_SCAN)
        return VXC_OK;
    vxc_setting setting = {0};
    if (colour != VXC_COLOUR_UNSTATED) {
        setting = (vxc_setting){VXC_LEVEL_SCAN, .numbers = {colour == VXC_COLOUR_YES}};
        vxc_format(setting.origin, sizeof setting.origin, "%s", path);
    }
    vxc_options_put(options, OPT_COLOR, &setting);
    return VXC_OK;
}

void vxc_array_free(vxc_array *array) {
    if (!array)
        return;
    free(array->data);
    *array = (vxc_array){0};
}

static vxc_status write_array(const vxc_array *array, const char *path, const vxc_inputs *inputs,
                              const vxc_options *options, vxc_report *report) {
    const vxc_output output = {path, options && vxc_integer(options, OPT_FORCE), inputs};
    vxc_colour colour = VXC_COLOUR_UNSTATED;
    if (options && vxc_stated(options, OPT_COLOR))
        colour = vxc_integer(options, OPT_COLOR) ? VXC_COLOUR_YES : VXC_COLOUR_NO;
    double voxel[3] = {0};
    for (int axis = 0; options && vxc_stated(options, OPT_VOXEL_SIZE) && axis < 3; axis++)
        voxel[axis] = options->at[OPT_VOXEL_SIZE].numbers[axis];
    return vxc_whole_write(&output, array, colour, voxel, report);
}

vxc_status vxc_array_save(const vxc_array *array, const char *path, const vxc_options *options,
                          vxc_report *report) {
    vxc_report_begin(report);
    VXC_TRY(vxc_array_check(array, path, report));
    return write_array(array, path, NULL, options, report);
}

vxc_status vxc_array_can_save(const vxc_array *array, const char *path, const char *const *inputs,
                              const vxc_options *options, vxc_report *report) {
    vxc_report_begin(report);
    vxc_array outline = *array;
    outline.data = NULL;
    vxc_inputs kept = {(char **)inputs};
    while (inputs && inputs[kept.count])
        kept.count++;
    return write_array(&outline, path, &kept, options, report);
}
