#include "present/views.h"

#include <stdlib.h>

#include "core/text.h"
#include "operators/integrals.h"

vxc_status vxc_picture_projection(vxc_plane *plane, const vxc_source *views,
                                  const vxc_flat_field *levels, int longest, vxc_report *report) {
    int columns = views->columns, rows = views->rows;
    int step = VXC_DIVIDE_UP(VXC_MAX(columns, rows), longest), height = VXC_DIVIDE_UP(rows, step);
    *plane = (vxc_plane){.size = {VXC_DIVIDE_UP(columns, step), height},
                         .pitch = {1, 1},
                         .step = {step, step},
                         .label = "view 0"};
    VXC_TRY(vxc_plane_take(plane, report));
    float *pixels = malloc((size_t)rows * (size_t)columns * sizeof *pixels);
    if (!pixels)
        return vxc_no_memory(report);
    vxc_status status =
        vxc_read_integrals(pixels, views, levels, 1, 0, (vxc_range){0, rows}, report);
    for (int row = 0; status == VXC_OK && row < height; row++)
        vxc_plane_reduce(plane, height - 1 - row, pixels + (size_t)row * step * columns, columns,
                         rows - row * step);
    free(pixels);
    return status;
}

typedef struct {
    vxc_plane *plane;
    const vxc_source *views;
    const vxc_flat_field *levels;
    int row;
    vxc_report *report;
} sinogram;

static vxc_status read_line(void *context, int64_t index, int worker) {
    const sinogram *self = context;
    float *line = malloc((size_t)self->views->columns * sizeof *line);
    if (!line)
        return vxc_no_memory(self->report);
    int view = (int)index * (int)self->plane->step[1];
    vxc_status status = vxc_read_integrals(line, self->views, self->levels, 1, view,
                                           (vxc_range){self->row, 1}, self->report);
    if (status == VXC_OK)
        vxc_plane_reduce(self->plane, (int)index, line, self->views->columns, 1);
    free(line);
    return status;
}

vxc_status vxc_picture_sinogram(vxc_plane *plane, const vxc_source *views,
                                const vxc_flat_field *levels, int row, int longest, int most_views,
                                vxc_pool *pool, vxc_report *report) {
    int step = VXC_DIVIDE_UP(views->columns, longest);
    int stride = VXC_DIVIDE_UP(views->views, most_views);
    *plane = (vxc_plane){
        .size = {VXC_DIVIDE_UP(views->columns, step), VXC_DIVIDE_UP(views->views, stride)},
        .pitch = {1, 1},
        .step = {step, stride}};
    vxc_format(plane->label, sizeof plane->label, "row %d, in %d of %d views", row, plane->size[1],
               views->views);
    VXC_TRY(vxc_plane_take(plane, report));
    return vxc_pool_run(pool, plane->size[1], read_line,
                        &(sinogram){plane, views, levels, row, report});
}
