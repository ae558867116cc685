/* Reading TIFF files: as grey views, with one on each page, or whole with their colours. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "formats/images/tiff_page.h"
#include "formats/volumes/record.h"

/* Offsets in the file. */
typedef struct {
    uint64_t directory;
    uint64_t plain; /* of pixels that need no decoding, or 0 */
} page_place;

/* A file whose pages are being listed. The list becomes the image file's state. */
typedef struct {
    vxc_image_file *image;
    vxc_buffer pages; /* a page_place for each view */
    bool min_is_white;
    uint16_t orientation;
    char description[8192]; /* the start of the first page's */
} page_list;

static vxc_status require_alike(const vxc_image_file *image, const vxc_tiff_page *page, int view,
                                vxc_report *report) {
    const vxc_source *source = &image->source;
    if (page->rows == (uint32_t)source->rows && page->columns == (uint32_t)source->columns &&
        page->type == source->stored)
        return VXC_OK;
    return vxc_refuse(report,
                      "page %d of %s has %u x %u pixels of %s, but page 0 has %d x %d of %s; "
                      "write the stack again with all pages alike",
                      view, image->path, page->columns, page->rows, vxc_type_name(page->type),
                      source->columns, source->rows, vxc_type_name(source->stored));
}

static vxc_status read_tiff(const vxc_image_file *image, int view, vxc_range rows, void *pixels,
                            vxc_report *report) {
    const page_place *pages = image->state;
    if (pages[view].plain)
        return vxc_read_packed(image, pages[view].plain, rows, pixels, report);
    vxc_file file;
    VXC_TRY(vxc_file_open(&file, image->path, report));
    vxc_tiff handle;
    vxc_tiff_page page;
    vxc_status status = vxc_tiff_begin(&handle, &file, pages[view].directory, report);
    if (status == VXC_OK)
        status = vxc_tiff_inspect(&page, &handle, report);
    if (status == VXC_OK) /* the file may have been replaced */
        status = require_alike(image, &page, view, report);
    if (status == VXC_OK)
        status = vxc_tiff_decode(&handle, &page, rows, pixels, report);
    if (handle.tiff)
        TIFFClose(handle.tiff);
    vxc_file_close(&file);
    return status;
}

static vxc_status append(page_list *self, page_place place, vxc_report *report) {
    vxc_source *source = &self->image->source;
    if (!vxc_buffer_add(&self->pages, &place, sizeof place))
        return vxc_no_memory(report);
    self->image->state = self->pages.data;
    return vxc_source_set_shape(source, self->image->path, source->views + 1, source->rows,
                                source->columns, report);
}

static vxc_status add_view(page_list *self, const vxc_tiff *handle, vxc_report *report) {
    vxc_source *source = &self->image->source;
    vxc_tiff_page page;
    VXC_TRY(vxc_tiff_inspect(&page, handle, report));
    if (!source->views) {
        source->rows = (int)page.rows;
        source->columns = (int)page.columns;
        source->stored = page.type;
        self->orientation = page.orientation;
    }
    if (page.orientation != self->orientation)
        return vxc_refuse(report,
                          "page %d of %s has orientation %d, but page 0 has %d; write the stack "
                          "again with all pages alike",
                          source->views, handle->file->path, page.orientation, self->orientation);
    self->min_is_white |= page.min_is_white;
    VXC_TRY(require_alike(self->image, &page, source->views, report));
    page_place place = {.directory = TIFFCurrentDirOffset(handle->tiff)};
    VXC_TRY(vxc_tiff_locate(&place.plain, handle, &page, report));
    return append(self, place, report);
}

/* The current page's description, or "". */
static const char *description_of(TIFF *tiff) {
    const char *description = NULL;
    return TIFFGetField(tiff, TIFFTAG_IMAGEDESCRIPTION, &description) ? description : "";
}

/* The number of images that tifffile says start at this page, if it left out their directories. */
static int tifffile_images(TIFF *tiff, const vxc_source *source) {
    const char *description = description_of(tiff);
    if (!strstr(description, "\"truncated\": true"))
        return 0;
    const char *cursor = strstr(description, "\"shape\": [");
    double images = 1.0, length;
    for (cursor = cursor ? strchr(cursor, '[') : ""; *cursor == '[' || *cursor == ',';) {
        cursor++;
        images *= vxc_scan_number(&cursor, &length) ? length : 0;
    }
    uint16_t samples = 1;
    TIFFGetField(tiff, TIFFTAG_SAMPLESPERPIXEL, &samples);
    return (int)fmin(fmax(images / source->rows / source->columns / samples, 0), VXC_MAX_VIEWS + 1);
}

/* The voxel size, if the file gives it as ImageJ does, in mm or micrometres. */
static void imagej_voxel(double voxel[3], TIFF *tiff) {
    const char *description = description_of(tiff);
    float across = 0, down = 0;
    if (!TIFFGetField(tiff, TIFFTAG_XRESOLUTION, &across) ||
        !TIFFGetField(tiff, TIFFTAG_YRESOLUTION, &down))
        return;
    bool microns = strstr(description, "\nunit=micron") || strstr(description, "\nunit=um") ||
                   strstr(description, "\nunit=\\u00B5m");
    double unit = microns ? 1e-3 : strstr(description, "\nunit=mm") ? 1 : 0, spacing = 0;
    const char *cursor = strstr(description, "\nspacing=");
    if (cursor) {
        cursor = strchr(cursor, '=') + 1;
        vxc_scan_number(&cursor, &spacing);
    }
    const double sizes[] = {unit / across, unit / down, unit * spacing};
    for (int axis = 0; axis < 3; axis++)
        if (!(sizes[axis] > 1e-9 && sizes[axis] < 1e9))
            return;
    /* Resolutions come as floats, which would make a cube's sides differ. */
    for (int axis = 0; axis < 3; axis++)
        voxel[axis] = fabs(sizes[axis] / sizes[2] - 1) < 1e-6 ? sizes[2] : sizes[axis];
}

/* ImageJ and tifffile may give a stack one directory, and put all images after the first. */
static vxc_status add_unlisted(page_list *self, int images, const vxc_file *file,
                               vxc_report *report) {
    const vxc_source *source = &self->image->source;
    if (images < 2)
        return VXC_OK;
    uint64_t start = ((page_place *)self->image->state)[source->views - 1].plain;
    uint64_t bytes = vxc_image_bytes(source);
    if (!start)
        return vxc_refuse(report,
                          "%s says that it holds %d images, but has a page for only the first; "
                          "save it again, with a page for each",
                          file->path, images);
    VXC_TRY(vxc_file_require(file, start, images * bytes, report));
    for (int view = 1; view < images; view++)
        VXC_TRY(append(self, (page_place){.plain = start + view * bytes}, report));
    return VXC_OK;
}

static vxc_status next_page(const vxc_tiff *handle, vxc_report *report) {
    return TIFFReadDirectory(handle->tiff) ? VXC_OK : vxc_tiff_damaged(handle, report);
}

static vxc_status add_views(page_list *self, const vxc_tiff *handle, vxc_report *report) {
    TIFF *tiff = handle->tiff;
    vxc_source *source = &self->image->source;
    /* The number of images that ImageJ says the file holds, or 0. */
    const char *description = description_of(tiff);
    const char *line =
        strncmp(description, "ImageJ=", 7) == 0 ? strstr(description, "\nimages=") : NULL;
    long stated = line ? strtol(strchr(line, '=') + 1, NULL, 10) : 0;
    int images = (int)VXC_CLAMP(stated, 0, VXC_MAX_VIEWS + 1);
    vxc_format(self->description, sizeof self->description, "%s", description);
    imagej_voxel(source->voxel, tiff);
    self->image->swapped = TIFFIsByteSwapped(tiff);
    for (bool last = false; !last;) {
        last = TIFFLastDirectory(tiff);
        if (!vxc_tiff_is_thumbnail(handle) || (last && !source->views)) {
            VXC_TRY(add_view(self, handle, report));
            VXC_TRY(add_unlisted(self, tifffile_images(tiff, source), handle->file, report));
        }
        if (!last)
            VXC_TRY(next_page(handle, report));
    }
    return source->views == 1 ? add_unlisted(self, images, handle->file, report) : VXC_OK;
}

static vxc_status list_pages(page_list *self, const vxc_file *file, vxc_report *report) {
    vxc_tiff handle;
    VXC_TRY(vxc_tiff_begin(&handle, file, 0, report));
    vxc_status status = add_views(self, &handle, report);
    TIFFClose(handle.tiff);
    return status;
}

static vxc_status open_tiff(vxc_image_file *image, const vxc_file *file, vxc_report *report) {
    static const vxc_orientation upright[] = {
        [ORIENTATION_TOPRIGHT] = {.flip = VXC_FLIP_COLUMNS},
        [ORIENTATION_BOTRIGHT] = {.turns = 2},
        [ORIENTATION_BOTLEFT] = {.flip = VXC_FLIP_ROWS},
        [ORIENTATION_LEFTTOP] = {.turns = 1, .flip = VXC_FLIP_COLUMNS},
        [ORIENTATION_RIGHTTOP] = {.turns = 1},
        [ORIENTATION_RIGHTBOT] = {.turns = 1, .flip = VXC_FLIP_ROWS},
        [ORIENTATION_LEFTBOT] = {.turns = 3}};
    page_list self = {.image = image};
    VXC_TRY(list_pages(&self, file, report));
    image->orientation = upright[self.orientation]; /* libtiff drops any other value */

    /* These warnings name the folder, so that a series gives each of them once. */
    char folder[VXC_PATH_SIZE];
    if (self.min_is_white)
        vxc_warn(report, "min-is-white",
                 "TIFF images in %s are marked MinIsWhite, which is taken to be for display; their "
                 "values are read as stored, so if the open beam is the lowest, invert them first",
                 vxc_folder_of(folder, file->path));
    if (self.orientation != ORIENTATION_TOPLEFT)
        vxc_warn(report, "tiff-orientation",
                 "TIFF images in %s have orientation %d, and are turned or mirrored as that says; "
                 "some viewers show them as stored, so check `center` and `rotate`",
                 vxc_folder_of(folder, file->path), self.orientation);
    return vxc_tiff_check_meaning(image, self.description, report);
}

/* Loads grey pages the way that views are read, since that also knows ImageJ's large stacks. */
static vxc_status read_grey(vxc_picture *picture, const vxc_file *file, vxc_report *report) {
    vxc_image_file image = {.path = file->path};
    const vxc_source *source = &image.source;
    vxc_status status = list_pages(&(page_list){.image = &image}, file, report);
    size_t bytes = vxc_image_bytes(source);
    *picture = (vxc_picture){NULL, source->stored, source->views, source->rows, source->columns, 1};
    if (status == VXC_OK) {
        picture->data = malloc(bytes * source->views);
        status = picture->data ? VXC_OK : vxc_no_memory(report);
    }
    for (int view = 0; status == VXC_OK && view < source->views; view++)
        status = read_tiff(&image, view, (vxc_range){0, source->rows},
                           (char *)picture->data + bytes * view, report);
    free(image.state);
    return status;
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

/* `part` is a pixel's bytes in a block: one plane, or all samples if they lie together. */
static vxc_status copy_samples(char *to, const vxc_tiff *handle, const vxc_tiff_page *page,
                               vxc_report *report) {
    size_t part = vxc_type_size(page->type) * (page->planar ? 1 : page->samples);
    char *block = malloc(part * page->block_rows * page->block_columns);
    if (!block)
        return vxc_no_memory(report);
    size_t pixel = page->samples * vxc_type_size(page->type), pitch = page->block_columns * part;
    bool done = true;
    for (int plane = 0; plane < (page->planar ? page->samples : 1); plane++)
        for (uint32_t top = 0; top < page->rows; top += page->block_rows)
            for (uint32_t left = 0; done && left < page->columns; left += page->block_columns) {
                size_t rows = VXC_MIN(page->block_rows, page->rows - top);
                size_t columns = VXC_MIN(page->block_columns, page->columns - left);
                char *corner = to + ((size_t)top * page->columns + left) * pixel + plane * part;
                done = vxc_tiff_read_block(block, handle, page, top, left, (uint16_t)plane);
                for (size_t row = 0; done && row < rows; row++)
                    for (size_t column = 0; column < columns; column++)
                        memcpy(corner + (row * page->columns + column) * pixel,
                               block + row * pitch + column * part, part);
            }
    free(block);
    return done ? VXC_OK : vxc_tiff_damaged(handle, report);
}

static vxc_status add_page(vxc_picture *picture, const vxc_tiff *handle, vxc_report *report) {
    vxc_tiff_page page;
    VXC_TRY(vxc_tiff_measure(&page, handle, report));
    /* libtiff turns such pages into 8-bit RGB. */
    bool rendered = page.palette || page.other_colours || page.bits != 8 * vxc_type_size(page.type);
    const vxc_picture own = {.type = rendered ? VXC_UINT8 : page.type,
                             .rows = (int)page.rows,
                             .columns = (int)page.columns,
                             .samples = rendered ? 3 : page.samples};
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

static vxc_status read_pages(vxc_picture *picture, bool *palette, const vxc_tiff *handle,
                             vxc_report *report) {
    while (vxc_tiff_is_thumbnail(handle) && !TIFFLastDirectory(handle->tiff))
        VXC_TRY(next_page(handle, report));
    vxc_tiff_page first;
    VXC_TRY(vxc_tiff_measure(&first, handle, report));
    if (first.samples == 1 && !first.palette && !first.other_colours &&
        first.type == vxc_pixel_type(first.type))
        return read_grey(picture, handle->file, report);
    VXC_TRY(add_page(picture, handle, report));
    while (!TIFFLastDirectory(handle->tiff)) {
        VXC_TRY(next_page(handle, report));
        if (!vxc_tiff_is_thumbnail(handle))
            VXC_TRY(add_page(picture, handle, report));
    }
    *palette = first.palette;
    return VXC_OK;
}

static vxc_status load_tiff(vxc_stored_array *stored, const vxc_file *file, vxc_report *report) {
    vxc_tiff handle;
    vxc_picture picture = {0};
    bool palette = false;
    VXC_TRY(vxc_tiff_begin(&handle, file, 0, report));
    vxc_status status = read_pages(&picture, &palette, &handle, report);
    TIFFClose(handle.tiff);
    *stored = vxc_picture_array(&picture, palette);
    return status;
}

static bool encode_tiff(vxc_buffer *head, const vxc_stored_array *stored) {
    vxc_picture picture;
    if (!vxc_array_picture(&picture, stored, VXC_FLOAT64, true))
        return false;
    vxc_volume_header header = {.size = {picture.columns, picture.rows, picture.pages},
                                .type = picture.type};
    memcpy(header.voxel, stored->voxel, sizeof header.voxel);
    vxc_tiff_head(head, &header, picture.samples, false);
    return true;
}

const vxc_file_format vxc_tiff_format = {.endings = ".tif|.tiff",
                                         .open = open_tiff,
                                         .read = read_tiff,
                                         .load = load_tiff,
                                         .encode = encode_tiff,
                                         .holds = "a real image or a stack of them",
                                         .packed = true,
                                         .create = vxc_tiff_create,
                                         .finish = vxc_tiff_finish};
