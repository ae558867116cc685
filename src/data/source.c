#include "data/source.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "os/system.h"

void vxc_source_destroy(vxc_source *source) {
    if (source)
        source->destroy(source);
}

size_t vxc_source_row_bytes(const vxc_source *source) {
    return (size_t)source->columns * vxc_type_size(vxc_pixel_type(source->stored));
}

vxc_status vxc_source_set_shape(vxc_source *source, const char *name, int64_t views, int64_t rows,
                                int64_t columns, vxc_report *report) {
    if (views < 1 || rows < 1 || columns < 1 || views > VXC_MAX_VIEWS || rows > VXC_MAX_SIDE ||
        columns > VXC_MAX_SIDE)
        return vxc_refuse(report,
                          "%s holds %" PRId64 " images of %" PRId64 " x %" PRId64
                          " pixels; the limits are 1 to %d images, of 1 to %d pixels a side",
                          name, views, columns, rows, VXC_MAX_VIEWS, VXC_MAX_SIDE);
    source->views = (int)views;
    source->rows = (int)rows;
    source->columns = (int)columns;
    return VXC_OK;
}

vxc_status vxc_source_read_floats(const vxc_source *source, int view, float *pixels,
                                  vxc_report *report) {
    VXC_TRY(source->read(source, view, (vxc_range){0, source->rows}, pixels, report));
    vxc_type type = vxc_pixel_type(source->stored);
    if (type != VXC_FLOAT32) /* widen in place, from the end */
        for (int64_t i = (int64_t)source->rows * source->columns - 1; i >= 0; i--)
            pixels[i] = (float)vxc_element(pixels, type, i);
    return VXC_OK;
}

/* Copies rows out of a mapped image, in blocks so that a transposition stays in the cache. */
static void copy_mapped(const vxc_source *source, const char *image, vxc_type type,
                        vxc_pixel_map map, vxc_range rows, char *pixels) {
    int64_t size = (int64_t)vxc_type_size(type);
    size_t pixel_bytes = vxc_type_size(vxc_pixel_type(type));
    if (type == vxc_pixel_type(type) && map.column_step == 1 && map.row_step == source->columns) {
        vxc_copy_past_cache(pixels, image + (map.origin + rows.first * map.row_step) * size,
                            (size_t)rows.count * vxc_source_row_bytes(source));
        return;
    }
    int block = llabs(map.column_step) == 1 ? source->columns : 64;
    for (int column = 0; column < source->columns; column += block)
        for (int row = 0; row < rows.count; row++) {
            int64_t from =
                map.origin + (rows.first + row) * map.row_step + column * map.column_step;
            vxc_copy_pixels(pixels + ((size_t)row * source->columns + column) * pixel_bytes,
                            image + from * size, type, map.column_step,
                            VXC_MIN(block, source->columns - column));
        }
}

/* A source that shows a caller's array, or another source. */
typedef struct {
    vxc_source source;
    vxc_stack
        stack; /* where the pixels lie; over another source, only the map and the view's step */
    const vxc_source *inner;
    vxc_source *owned; /* `inner`, or NULL */
} adapter;

static vxc_status read_memory(const vxc_source *source, int view, vxc_range rows, void *pixels,
                              vxc_report *report) {
    const vxc_stack *stack = &((const adapter *)source)->stack;
    int64_t start = view * stack->view_step * (int64_t)vxc_type_size(source->stored);
    copy_mapped(source, stack->data + start, source->stored, stack->map, rows, pixels);
    return VXC_OK;
}

static void destroy_adapter(vxc_source *source) {
    vxc_source_destroy(((adapter *)source)->owned);
    free(source);
}

static vxc_status make_adapter(vxc_source **source, adapter made, vxc_report *report) {
    adapter *self = malloc(sizeof *self);
    if (!self)
        return vxc_no_memory(report);
    *self = made;
    self->source.destroy = destroy_adapter;
    *source = &self->source;
    return VXC_OK;
}

vxc_status vxc_source_describe(vxc_source *source, vxc_stack *stack, const vxc_array *array,
                               const char *name, vxc_report *report) {
    VXC_TRY(vxc_array_check_anywhere(array, name, report));
    if (array->type >= VXC_COMPLEX64)
        return vxc_refuse(report, "%s: images cannot be %s", name, vxc_type_name(array->type));
    int last = array->rank - 1;
    if (last != 1 && last != 2)
        return vxc_refuse(report, "%s: the array has %d axes; give [view][row][column]", name,
                          array->rank);
    int64_t strides[VXC_MAX_RANK];
    vxc_array_strides(array, strides);
    *stack = (vxc_stack){array->data, strides[0],    {0, strides[last - 1], strides[last]},
                         array->type, array->memory, array->device};
    source->stored = array->type;
    source->piecemeal = true;
    return vxc_source_set_shape(source, name, last == 2 ? array->shape[0] : 1,
                                array->shape[last - 1], array->shape[last], report);
}

vxc_status vxc_source_wrap(vxc_source **source, const vxc_array *array, const char *name,
                           vxc_report *report) {
    VXC_TRY(vxc_array_check(array, name, report));
    adapter made = {.source = {.read = read_memory}};
    VXC_TRY(vxc_source_describe(&made.source, &made.stack, array, name, report));
    return make_adapter(source, made, report);
}

static vxc_status read_oriented(const vxc_source *source, int view, vxc_range rows, void *pixels,
                                vxc_report *report) {
    const adapter *self = (const adapter *)source;
    const vxc_source *inner = self->inner;
    /* Opposite corners of the wanted rows bound the stored rows that hold them. */
    vxc_pixel_map map = self->stack.map;
    int64_t a = map.origin + rows.first * map.row_step;
    int64_t b = a + (rows.count - 1) * map.row_step + (source->columns - 1) * map.column_step;
    vxc_range stored = {(int)(VXC_MIN(a, b) / inner->columns), 0};
    stored.count = (int)(VXC_MAX(a, b) / inner->columns) - stored.first + 1;
    map.origin -= (int64_t)stored.first * inner->columns;

    char *image = malloc((size_t)stored.count * vxc_source_row_bytes(inner));
    if (!image)
        return vxc_no_memory(report);
    vxc_status status = inner->read(inner, view, stored, image, report);
    if (status == VXC_OK)
        copy_mapped(source, image, vxc_pixel_type(source->stored), map, rows, pixels);
    free(image);
    return status;
}

vxc_status vxc_source_orient(vxc_source **source, vxc_orientation orientation, vxc_report *report) {
    if (!orientation.turns && orientation.flip == VXC_FLIP_NONE)
        return VXC_OK;
    vxc_source *inner = *source;
    adapter made = {.source = {inner->views, inner->rows, inner->columns, inner->stored,
                               read_oriented, .late = inner->late, .held = inner->held,
                               .resident = inner->resident},
                    .inner = inner,
                    .owned = inner};
    if (orientation.turns % 2) {
        made.source.rows = inner->columns;
        made.source.columns = inner->rows;
    }
    made.stack.map = vxc_orientation_map(orientation, inner->rows, inner->columns);
    made.source.resident.map =
        vxc_map_orient(inner->resident.map, orientation, inner->rows, inner->columns);
    return make_adapter(source, made, report);
}

typedef struct {
    vxc_source source;
    const vxc_source *all;
    int indices[];
} selection;

static vxc_status read_selected(const vxc_source *source, int view, vxc_range rows, void *pixels,
                                vxc_report *report) {
    const selection *self = (const selection *)source;
    return self->all->read(self->all, self->indices[view], rows, pixels, report);
}

static void destroy_selection(vxc_source *source) {
    free(source);
}

vxc_status vxc_source_select(vxc_source **source, const vxc_source *all, const int *indices,
                             int count, vxc_report *report) {
    selection *self = malloc(sizeof *self + (size_t)count * sizeof *indices);
    if (!self)
        return vxc_no_memory(report);
    *self = (selection){.source = *all, .all = all};
    memcpy(self->indices, indices, (size_t)count * sizeof *indices);
    vxc_source *made = *source = &self->source;
    made->views = count;
    made->read = read_selected;
    made->destroy = destroy_selection;
    made->late = (vxc_range){0};
    int step = count > 1 ? indices[1] - indices[0] : 1;
    bool even = count > 0;
    for (int i = 0; i < count; i++) {
        even &= indices[i] == indices[0] + i * step;
        made->late.first += indices[i] < all->late.first;
        made->late.count +=
            indices[i] >= all->late.first && indices[i] < all->late.first + all->late.count;
    }
    /* Views on a device stay there if one step leads from each to the next. */
    vxc_stack *stack = &made->resident;
    stack->data = even && stack->data ? stack->data + indices[0] * stack->view_step *
                                                          (int64_t)vxc_type_size(stack->type)
                                      : NULL;
    stack->view_step *= step;
    return VXC_OK;
}

vxc_status vxc_source_thin(vxc_source **source, const vxc_source *all, int stride,
                           vxc_report *report) {
    int count = VXC_DIVIDE_UP(all->views, stride),
        *indices = malloc((size_t)count * sizeof *indices);
    for (int i = 0; indices && i < count; i++)
        indices[i] = i * stride;
    vxc_status status =
        indices ? vxc_source_select(source, all, indices, count, report) : vxc_no_memory(report);
    free(indices);
    if (status == VXC_OK) /* a trial on the CPU reads them */
        (*source)->resident = (vxc_stack){0};
    return status;
}
