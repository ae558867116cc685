/* Whole arrays, to and from files. */
#include <stdlib.h>

#include "api/resolve.h"
#include "base/text.h"
#include "io/outputs.h"

static vxc_status read_all(vxc_array *array, const vxc_source *source, vxc_report *report) {
    size_t bytes = vxc_source_row_bytes(source) * (size_t)source->rows;
    *array = vxc_array_3d(malloc(bytes * (size_t)source->views), vxc_pixel_type(source->stored),
                          source->views, source->rows, source->columns);
    if (!array->data)
        return vxc_no_memory(report);
    for (int view = 0; view < source->views; view++)
        VXC_TRY(source->read(source, view, (vxc_range){0, source->rows},
                             (char *)array->data + bytes * (size_t)view, report));
    return VXC_OK;
}

vxc_status vxc_array_load(vxc_array *array, const char *path, vxc_report *report) {
    vxc_report_begin(report);
    *array = (vxc_array){0};
    vxc_source *source = NULL;
    VXC_TRY(vxc_images_open(&source, path, VXC_IMAGES_ALL, NULL, report));
    if (!source)
        return vxc_refuse(report, "%s holds no images", path);
    vxc_status status = read_all(array, source, report);
    vxc_source_destroy(source);
    if (status != VXC_OK)
        vxc_array_free(array);
    return status;
}

void vxc_array_free(vxc_array *array) {
    if (!array)
        return;
    free(array->data);
    *array = (vxc_array){0};
}

vxc_status vxc_array_save(const vxc_array *array, const char *path, const vxc_options *options,
                          vxc_report *report) {
    vxc_report_begin(report);
    VXC_TRY(vxc_array_check(array, path, report));
    const vxc_output output = {path, options && vxc_integer(options, OPT_FORCE)};
    bool picture = vxc_ends_with(path, ".png");
    const int64_t shape[] = {picture ? 1 : array->shape[0], array->shape[1], array->shape[2]};
    VXC_TRY(vxc_array_require(array, path, picture ? VXC_UINT8 : VXC_FLOAT32, shape, report));
    vxc_source extents = {0};
    VXC_TRY(vxc_source_set_shape(&extents, path, shape[0], shape[1], shape[2], report));
    if (picture)
        return vxc_picture_write(&output, array->data, extents.rows, extents.columns, report);

    vxc_volume_header header = {{extents.columns, extents.rows, extents.views}, {1, 1, 1}};
    for (int axis = 0; options && vxc_stated(options, OPT_VOXEL_SIZE) && axis < 3; axis++)
        header.voxel[axis] = options->at[OPT_VOXEL_SIZE].numbers[axis];
    vxc_sink *sink = NULL;
    vxc_status status = vxc_sink_create(&sink, &output, &header, report);
    for (int z = 0; status == VXC_OK && z < extents.views; z++)
        status = sink->write(sink, z, (const float *)array->data + (size_t)z * sink->slice_voxels,
                             report);
    if (status == VXC_OK)
        status = sink->finish(sink, report);
    vxc_sink_destroy(sink);
    return status;
}
