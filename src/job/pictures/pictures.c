#include "job/pictures/pictures.h"

#include <stdlib.h>

#include <voxcone/preview.h>

#include "core/array.h"
#include "core/text.h"
#include "formats/images.h"

enum { LONGEST_SIDE = 1024 };

vxc_status vxc_sheet_write(const vxc_output *output, const vxc_sheet *sheet, vxc_report *report) {
    if (!output->path || !vxc_ends_with(output->path, ".png"))
        return vxc_refuse(report, "the picture `%s` is a PNG file; end its name with .png",
                          output->path ? output->path : "");
    if (!sheet)
        return vxc_bytes_write(output, NULL, 0, report);
    vxc_canvas canvas;
    double window[2];
    VXC_TRY(vxc_sheet_draw(&canvas, window, sheet, report));
    vxc_report_put(report, (vxc_value){"window", NULL, "derived", VXC_VALUE_NUMBERS, 2, window});
    const vxc_array picture = {canvas.pixels, VXC_UINT8, 2, {canvas.height, canvas.width}};
    vxc_status status = vxc_whole_write(output, &picture, VXC_COLOUR_NO, (double[3]){0}, report);
    free(canvas.pixels);
    return status;
}

vxc_status vxc_preview_volume(const vxc_array *volume, const vxc_options *options, const char *path,
                              vxc_report *report) {
    vxc_report_begin(report);
    VXC_TRY(vxc_array_check(volume, "volume", report));
    VXC_TRY(vxc_array_require(volume, "volume", VXC_FLOAT32, volume->shape, report));
    bool scaled = options && vxc_stated(options, OPT_VOXEL_SIZE);
    vxc_grid grid = {0};
    for (int axis = 0; axis < 3; axis++) {
        if (volume->shape[2 - axis] > VXC_MAX_SIDE)
            return vxc_refuse(report, "volume: a side is over %d voxels long", VXC_MAX_SIDE);
        grid.size[axis] = (int)volume->shape[2 - axis];
        grid.voxel[axis] = scaled ? options->at[OPT_VOXEL_SIZE].numbers[axis] : 1;
    }
    vxc_tap *tap;
    VXC_TRY(vxc_tap_create(&tap, &grid, (int[3]){0}, LONGEST_SIDE, report));
    for (int z = 0; z < grid.size[VXC_Z]; z++)
        vxc_tap_see(tap, z, (const float *)volume->data + z * vxc_slice_voxels(&grid));
    vxc_plane sections[3];
    vxc_status status = vxc_tap_sections(tap, sections, report);
    const vxc_output output = {path, options && vxc_integer(options, OPT_FORCE)};
    if (status == VXC_OK)
        status = vxc_sheet_write(&output, &(vxc_sheet){sections, 3, scaled ? "mm" : "px"}, report);
    vxc_planes_free(sections, 3);
    vxc_tap_destroy(tap);
    return status;
}
