/* A whole TIFF file as an array, with its colours and in its own type. */
#include <stdlib.h>
#include <string.h>

#include "io/array_formats.h"
#include "io/tiff_page.h"

/* Whether a source gives such pages as they are stored. It also knows ImageJ's large stacks. */
static bool suits_source(const vxc_tiff_page *page) {
    return page->samples == 1 && !page->palette && !page->other_colours &&
           page->type == vxc_pixel_type(page->type);
}

static vxc_status read_source(vxc_picture *picture, const vxc_file *file, vxc_report *report) {
    vxc_source *source = NULL;
    VXC_TRY(vxc_tiff_open_stored(&source, file, report));
    size_t bytes = vxc_source_row_bytes(source) * (size_t)source->rows;
    *picture = (vxc_picture){malloc(bytes * (size_t)source->views),
                             source->stored,
                             source->views,
                             source->rows,
                             source->columns,
                             1};
    vxc_status status = picture->data ? VXC_OK : vxc_no_memory(report);
    for (int view = 0; status == VXC_OK && view < source->views; view++)
        status = source->read(source, view, (vxc_range){0, source->rows},
                              (char *)picture->data + bytes * (size_t)view, report);
    vxc_source_destroy(source);
    return status;
}

/* Whether libtiff must turn the page into 8-bit RGB. */
static bool needs_rendering(const vxc_tiff_page *page) {
    return page->palette || page->other_colours || page->bits != 8 * vxc_type_size(page->type);
}

static vxc_status render(uint8_t *to, const vxc_tiff *handle, const vxc_tiff_page *page,
                         vxc_report *report) {
    char reason[1024];
    if (!TIFFRGBAImageOK(handle->tiff, reason))
        return vxc_refuse(report, "%s has colours that cannot be read (%s); save it as RGB",
                          handle->file->path, reason);
    size_t count = (size_t)page->rows * page->columns;
    uint32_t *pixels = malloc(count * sizeof *pixels);
    if (!pixels)
        return vxc_no_memory(report);
    uint16_t as_stored = ORIENTATION_TOPLEFT;
    TIFFGetField(handle->tiff, TIFFTAG_ORIENTATION, &as_stored);
    bool done =
        TIFFReadRGBAImageOriented(handle->tiff, page->columns, page->rows, pixels, as_stored, 1);
    for (size_t i = 0; done && i < 3 * count; i++)
        to[i] = (uint8_t)(pixels[i / 3] >> 8 * (i % 3));
    free(pixels);
    return done ? VXC_OK : vxc_tiff_damaged(handle, report);
}

/* Copies one plane, or all samples if they lie together. `part` is a pixel's bytes in a block. */
static bool copy_plane(char *to, char *block, size_t part, uint16_t plane, TIFF *tiff,
                       const vxc_tiff_page *page) {
    size_t pixel = page->samples * vxc_type_size(page->type), pitch = page->block_columns * part;
    for (uint32_t top = 0; top < page->rows; top += page->block_rows)
        for (uint32_t left = 0; left < page->columns; left += page->block_columns) {
            size_t rows = VXC_MIN(page->block_rows, page->rows - top);
            size_t columns = VXC_MIN(page->block_columns, page->columns - left);
            tmsize_t bytes = (tmsize_t)(pitch * (page->tiled ? page->block_rows : rows));
            tmsize_t got =
                page->tiled
                    ? TIFFReadEncodedTile(tiff, TIFFComputeTile(tiff, left, top, 0, plane), block,
                                          bytes)
                    : TIFFReadEncodedStrip(tiff, TIFFComputeStrip(tiff, top, plane), block, bytes);
            if (got != bytes)
                return false;
            for (size_t row = 0; row < rows; row++)
                for (size_t column = 0; column < columns; column++)
                    memcpy(to + ((top + row) * page->columns + left + column) * pixel +
                               plane * part,
                           block + row * pitch + column * part, part);
        }
    return true;
}

static vxc_status copy_samples(char *to, const vxc_tiff *handle, const vxc_tiff_page *page,
                               vxc_report *report) {
    size_t part = vxc_type_size(page->type) * (page->planar ? 1 : page->samples);
    char *block = malloc(part * page->block_rows * page->block_columns);
    if (!block)
        return vxc_no_memory(report);
    bool done = true;
    for (int plane = 0; done && plane < (page->planar ? page->samples : 1); plane++)
        done = copy_plane(to, block, part, (uint16_t)plane, handle->tiff, page);
    free(block);
    return done ? VXC_OK : vxc_tiff_damaged(handle, report);
}

static vxc_status add_page(vxc_picture *picture, const vxc_tiff *handle, vxc_report *report) {
    vxc_tiff_page page;
    VXC_TRY(vxc_tiff_measure(&page, handle, report));
    bool rendered = needs_rendering(&page);
    const vxc_picture own = {NULL,
                             rendered ? VXC_UINT8 : page.type,
                             0,
                             (int)page.rows,
                             (int)page.columns,
                             rendered ? 3 : page.samples};
    if (!picture->pages)
        *picture = own;
    if (own.type != picture->type || own.rows != picture->rows || own.columns != picture->columns ||
        own.samples != picture->samples)
        return vxc_refuse(report,
                          "page %d of %s differs from page 0 in size or type; write the stack "
                          "again with all pages alike",
                          picture->pages, handle->file->path);
    size_t bytes = vxc_type_size(own.type) * own.rows * own.columns * own.samples;
    char *data = reallocarray(picture->data, (size_t)picture->pages + 1, bytes);
    if (!data)
        return vxc_no_memory(report);
    picture->data = data;
    data += bytes * picture->pages++;
    return rendered ? render((uint8_t *)data, handle, &page, report)
                    : copy_samples(data, handle, &page, report);
}

static vxc_status next_page(const vxc_tiff *handle, vxc_report *report) {
    return TIFFReadDirectory(handle->tiff) ? VXC_OK : vxc_tiff_damaged(handle, report);
}

static vxc_status read_pages(vxc_picture *picture, const vxc_tiff *handle, vxc_report *report) {
    while (vxc_tiff_is_thumbnail(handle) && !TIFFLastDirectory(handle->tiff))
        VXC_TRY(next_page(handle, report));
    vxc_tiff_page first;
    VXC_TRY(vxc_tiff_measure(&first, handle, report));
    if (suits_source(&first))
        return read_source(picture, handle->file, report);
    VXC_TRY(add_page(picture, handle, report));
    while (!TIFFLastDirectory(handle->tiff)) {
        VXC_TRY(next_page(handle, report));
        if (!vxc_tiff_is_thumbnail(handle))
            VXC_TRY(add_page(picture, handle, report));
    }
    if (first.palette)
        vxc_picture_drop_grey(picture);
    return VXC_OK;
}

vxc_status vxc_tiff_load(vxc_array *array, bool *colour, const vxc_file *file, vxc_report *report) {
    vxc_tiff handle;
    vxc_picture picture = {0};
    VXC_TRY(vxc_tiff_begin(&handle, file, 0, report));
    vxc_status status = read_pages(&picture, &handle, report);
    TIFFClose(handle.tiff);
    *array = vxc_picture_array(&picture, colour);
    return status;
}
