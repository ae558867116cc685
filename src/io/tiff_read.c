/* A TIFF file as a source, with one view on each page. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "io/formats.h"
#include "io/tiff_page.h"

/* Offsets in the file. */
typedef struct {
    uint64_t directory;
    uint64_t plain; /* of pixels that need no decoding, or 0 */
} page_place;

typedef struct {
    vxc_source source;
    bool swapped, min_is_white;
    uint16_t orientation;
    page_place *pages;
    int capacity;
    char path[];
} tiff_source;

static vxc_status require_alike(const tiff_source *self, const vxc_tiff_page *page, int view,
                                vxc_report *report) {
    const vxc_source *source = &self->source;
    if (page->rows == (uint32_t)source->rows && page->columns == (uint32_t)source->columns &&
        page->type == source->stored)
        return VXC_OK;
    return vxc_refuse(report,
                      "page %d of %s has %u x %u pixels of %s, but page 0 has %d x %d of %s; "
                      "write the stack again with all pages alike",
                      view, self->path, page->columns, page->rows, vxc_type_name(page->type),
                      source->columns, source->rows, vxc_type_name(source->stored));
}

static vxc_status decode_view(const tiff_source *self, const vxc_file *file, int view,
                              vxc_range rows, void *pixels, vxc_report *report) {
    vxc_tiff handle;
    vxc_tiff_page page;
    VXC_TRY(vxc_tiff_begin(&handle, file, self->pages[view].directory, report));
    vxc_status status = vxc_tiff_inspect(&page, &handle, report);
    if (status == VXC_OK) /* the file may have been replaced */
        status = require_alike(self, &page, view, report);
    if (status == VXC_OK)
        status = vxc_tiff_decode(&handle, &page, rows, pixels, report);
    TIFFClose(handle.tiff);
    return status;
}

static vxc_status read_tiff(const vxc_source *source, int view, vxc_range rows, void *pixels,
                            vxc_report *report) {
    const tiff_source *self = (const tiff_source *)source;
    if (self->pages[view].plain)
        return vxc_read_plain_rows(source, self->path, self->pages[view].plain, self->swapped, rows,
                                   pixels, report);
    vxc_file file;
    VXC_TRY(vxc_file_open(&file, self->path, report));
    vxc_status status = decode_view(self, &file, view, rows, pixels, report);
    close(file.descriptor);
    return status;
}

static void destroy_tiff(vxc_source *source) {
    free(((tiff_source *)source)->pages);
    free(source);
}

static vxc_status append(tiff_source *self, page_place place, vxc_report *report) {
    vxc_source *source = &self->source;
    if (source->views == self->capacity) {
        self->capacity = 2 * self->capacity + 1;
        page_place *pages = realloc(self->pages, (size_t)self->capacity * sizeof *pages);
        if (!pages)
            return vxc_no_memory(report);
        self->pages = pages;
    }
    self->pages[source->views] = place;
    return vxc_source_set_shape(source, self->path, source->views + 1, source->rows,
                                source->columns, report);
}

static vxc_status add_page(tiff_source *self, const vxc_tiff *handle, vxc_report *report) {
    vxc_tiff_page page;
    VXC_TRY(vxc_tiff_inspect(&page, handle, report));
    if (!self->source.views) {
        self->source.rows = (int)page.rows;
        self->source.columns = (int)page.columns;
        self->source.stored = page.type;
        self->orientation = page.orientation;
    }
    if (page.orientation != self->orientation)
        return vxc_refuse(report,
                          "page %d of %s has orientation %d, but page 0 has %d; write the stack "
                          "again with all pages alike",
                          self->source.views, self->path, page.orientation, self->orientation);
    self->min_is_white |= page.min_is_white;
    VXC_TRY(require_alike(self, &page, self->source.views, report));
    page_place place = {TIFFCurrentDirOffset(handle->tiff), 0};
    VXC_TRY(vxc_tiff_locate(&place.plain, handle, &page, report));
    return append(self, place, report);
}

/* The number of images that ImageJ says the file holds, or 0. */
static int imagej_images(TIFF *tiff) {
    const char *description = NULL;
    if (!TIFFGetField(tiff, TIFFTAG_IMAGEDESCRIPTION, &description) ||
        strncmp(description, "ImageJ=", 7) != 0)
        return 0;
    const char *line = strstr(description, "\nimages=");
    long images = line ? strtol(strchr(line, '=') + 1, NULL, 10) : 0;
    return (int)VXC_CLAMP(images, 0, VXC_MAX_VIEWS + 1);
}

/* The number of images that tifffile says start at this page, if it left out their directories. */
static int tifffile_images(TIFF *tiff, const vxc_source *source) {
    const char *description = NULL;
    if (!TIFFGetField(tiff, TIFFTAG_IMAGEDESCRIPTION, &description) ||
        !strstr(description, "\"truncated\": true"))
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
    const char *description = NULL;
    float across = 0, down = 0;
    if (!TIFFGetField(tiff, TIFFTAG_IMAGEDESCRIPTION, &description) ||
        !TIFFGetField(tiff, TIFFTAG_XRESOLUTION, &across) ||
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

/* ImageJ and tifffile may give a stack one directory, with the other images right after the first.
 */
static vxc_status add_unlisted(tiff_source *self, int images, const vxc_file *file,
                               vxc_report *report) {
    const vxc_source *source = &self->source;
    if (images < 2)
        return VXC_OK;
    uint64_t start = self->pages[source->views - 1].plain;
    uint64_t bytes = (uint64_t)source->rows * source->columns * vxc_type_size(source->stored);
    if (!start)
        return vxc_refuse(report,
                          "%s says that it holds %d images, but has a page for only the first; "
                          "save it again, with a page for each",
                          file->path, images);
    VXC_TRY(vxc_file_require(file, start, images * bytes, report));
    for (int view = 1; view < images; view++)
        VXC_TRY(append(self, (page_place){0, start + view * bytes}, report));
    return VXC_OK;
}

static vxc_status add_pages(tiff_source *self, const vxc_tiff *handle, vxc_report *report) {
    TIFF *tiff = handle->tiff;
    int images = imagej_images(tiff);
    imagej_voxel(self->source.voxel, tiff);
    self->swapped = TIFFIsByteSwapped(tiff);
    for (bool last = false; !last;) {
        last = TIFFLastDirectory(tiff);
        if (!vxc_tiff_is_thumbnail(handle) || (last && !self->source.views)) {
            VXC_TRY(add_page(self, handle, report));
            VXC_TRY(add_unlisted(self, tifffile_images(tiff, &self->source), handle->file, report));
        }
        if (!last && !TIFFReadDirectory(tiff))
            return vxc_tiff_damaged(handle, report);
    }
    return self->source.views == 1 ? add_unlisted(self, images, handle->file, report) : VXC_OK;
}

vxc_status vxc_tiff_open_stored(vxc_source **source, const vxc_file *file, vxc_report *report) {
    size_t path_bytes = strlen(file->path) + 1;
    tiff_source *self = malloc(sizeof *self + path_bytes);
    if (!self)
        return vxc_no_memory(report);
    *self = (tiff_source){.source = {.read = read_tiff, .destroy = destroy_tiff}};
    memcpy(self->path, file->path, path_bytes);

    vxc_tiff handle;
    vxc_status status = vxc_tiff_begin(&handle, file, 0, report);
    if (status == VXC_OK) {
        status = add_pages(self, &handle, report);
        TIFFClose(handle.tiff);
    }
    if (status == VXC_OK)
        *source = &self->source;
    else
        destroy_tiff(&self->source);
    return status;
}

/* These warnings name the folder, so that a series gives each of them once. */
static void warn_of_tags(const tiff_source *self, vxc_report *report) {
    char folder[VXC_PATH_SIZE];
    if (self->min_is_white)
        vxc_warn(report, "min-is-white",
                 "TIFF images in %s are marked MinIsWhite, which is taken to be for display; their "
                 "values are read as stored, so if the open beam is the lowest, invert them first",
                 vxc_folder_of(folder, self->path));
    if (self->orientation != ORIENTATION_TOPLEFT)
        vxc_warn(report, "tiff-orientation",
                 "TIFF images in %s have orientation %d, and are turned or mirrored as that says; "
                 "some viewers show them as stored, so check `center` and `rotate`",
                 vxc_folder_of(folder, self->path), self->orientation);
}

vxc_status vxc_tiff_open(vxc_source **source, const vxc_file *file, vxc_report *report) {
    /* For the orientations 1 to 8; libtiff drops any other. */
    static const vxc_orientation upright[] = {
        {0}, {0, VXC_FLIP_COLUMNS}, {2}, {0, VXC_FLIP_ROWS}, {1, VXC_FLIP_COLUMNS},
        {1}, {1, VXC_FLIP_ROWS},    {3}};
    vxc_source *opened = NULL;
    VXC_TRY(vxc_tiff_open_stored(&opened, file, report));
    const tiff_source *self = (const tiff_source *)opened;
    warn_of_tags(self, report);
    vxc_orientation orientation = upright[self->orientation - 1];
    vxc_status status = vxc_source_orient(&opened, orientation, report);
    if (status != VXC_OK) {
        vxc_source_destroy(opened);
        return status;
    }
    int sideways = orientation.turns % 2;
    const double *stored = self->source.voxel;
    memcpy(opened->voxel, (double[]){stored[sideways], stored[!sideways], stored[2]},
           sizeof opened->voxel);
    *source = opened;
    return VXC_OK;
}
