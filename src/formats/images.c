#include "formats/images.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "formats/listing.h"

#define RAW_ENDINGS ".raw|.bin|.dat|.img|.prj"

typedef struct {
    vxc_source *source;
    int first_view; /* in the series */
} member;

typedef struct {
    vxc_source source;
    size_t count;
    member members[];
} series;

static vxc_status read_file(const vxc_source *source, int view, vxc_range rows, void *pixels,
                            vxc_report *report) {
    const vxc_image_file *image = (const vxc_image_file *)source;
    if (image->format && image->format->read)
        return image->format->read(image, view, rows, pixels, report);
    return vxc_read_packed(image, image->offset + view * vxc_image_bytes(source), rows, pixels,
                           report);
}

static void destroy_file(vxc_source *source) {
    vxc_image_file *image = (vxc_image_file *)source;
    if (image->state && image->format->close)
        image->format->close(image);
    free(image->state);
    free(image);
}

/* A file in no format holds a header, and then any whole number of images. */
static vxc_status open_raw(vxc_image_file *image, const vxc_file *file, const vxc_raw_layout *raw,
                           vxc_report *report) {
    if (!raw->type)
        return vxc_refuse(report, "%s is raw, so the type of its pixels is unknown; say `raw-type`",
                          file->path);
    uint64_t image_bytes = (uint64_t)raw->rows * raw->columns * vxc_type_size(raw->type);
    if (file->bytes < raw->header + image_bytes || (file->bytes - raw->header) % image_bytes)
        return vxc_refuse(report,
                          "%s has %" PRIu64 " bytes, which is not a header of %" PRIu64
                          " and whole images of %" PRIu64 " (%d x %d pixels of %s); check "
                          "raw-shape, raw-type and raw-header, or copy it again",
                          file->path, file->bytes, raw->header, image_bytes, raw->columns,
                          raw->rows, vxc_type_name(raw->type));
    image->source.stored = raw->type;
    image->offset = raw->header;
    image->swapped = raw->big_endian != VXC_BIG_ENDIAN;
    int64_t views = (int64_t)((file->bytes - raw->header) / image_bytes);
    return vxc_open_packed(image, file, views, raw->rows, raw->columns, report);
}

static vxc_status open_file(vxc_image_file *image, const vxc_raw_layout *raw, vxc_report *report) {
    char endings[256];
    if (!image->format && !raw->columns)
        return vxc_refuse(report,
                          "%s is not in a known image format; the known endings are %s. For bare "
                          "pixels, give `raw-shape` and `raw-type`",
                          image->path, vxc_format_endings(endings, VXC_USE_IMAGES, " and "));
    if (image->format && image->format->reopen)
        return image->format->reopen(image, report);
    vxc_file file;
    VXC_TRY(vxc_file_open(&file, image->path, report));
    vxc_status status = !file.bytes ? vxc_refuse(report, "%s is empty; copy it again", file.path)
                        : image->format ? image->format->open(image, &file, report)
                                        : open_raw(image, &file, raw, report);
    vxc_file_close(&file);
    return status;
}

static vxc_format_use use_of(const char *path, const vxc_image_request *request) {
    return request->choice == VXC_IMAGES_SLICES && vxc_format_of(path, VXC_USE_FINISHED)
               ? VXC_USE_FINISHED
               : VXC_USE_IMAGES;
}

vxc_status vxc_image_file_open(vxc_source **source, const char *path,
                               const vxc_image_request *request, vxc_inputs *inputs,
                               vxc_report *report) {
    size_t path_bytes = strlen(path) + 1;
    vxc_image_file *image = malloc(sizeof *image + path_bytes);
    if (!image)
        return vxc_no_memory(report);
    *image = (vxc_image_file){.source = {.read = read_file, .destroy = destroy_file},
                              .format = vxc_format_of(path, use_of(path, request)),
                              .path = memcpy(image + 1, path, path_bytes),
                              .role = request->role,
                              .is_view = request->is_view,
                              .is_volume = request->choice == VXC_IMAGES_SLICES,
                              .room = request->room,
                              .as_floats = request->as_floats,
                              .inputs = inputs};

    vxc_source *opened = &image->source;
    vxc_status status = open_file(image, &request->raw, report);
    if (status == VXC_OK && image->blocks.read)
        status = vxc_source_tile(&opened, image->blocks, image->room, report);
    if (status == VXC_OK)
        status = vxc_source_orient(&opened, image->orientation, report);
    if (status != VXC_OK) {
        vxc_source_destroy(opened);
        return status;
    }
    int sideways = image->orientation.turns % 2;
    const double *voxel = image->source.voxel;
    memcpy(opened->voxel, (double[]){voxel[sideways], voxel[!sideways], voxel[2]},
           sizeof opened->voxel);
    *source = opened;
    return VXC_OK;
}

static vxc_status read_series(const vxc_source *source, int view, vxc_range rows, void *pixels,
                              vxc_report *report) {
    const series *self = (const series *)source;
    size_t low = 0, high = self->count;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        if (self->members[middle].first_view <= view)
            low = middle;
        else
            high = middle;
    }
    const member *file = &self->members[low];
    return file->source->read(file->source, view - file->first_view, rows, pixels, report);
}

static void destroy_series(vxc_source *source) {
    series *self = (series *)source;
    for (size_t i = 0; i < self->count; i++)
        vxc_source_destroy(self->members[i].source);
    free(self);
}

static bool alike(const vxc_source *a, const vxc_source *b) {
    return a->rows == b->rows && a->columns == b->columns && a->stored == b->stored;
}

/* A lone file may know which flats follow the views. Among several, the names tell. */
static vxc_range find_late(const series *self, char *const *paths) {
    vxc_range late = {0, 0};
    for (size_t i = 0; i < self->count; i++) {
        const char *name = vxc_base_name(paths[i]);
        const member *file = &self->members[i];
        if (!strcasestr(name, "after") && !strcasestr(name, "post"))
            continue;
        if (late.count && late.first + late.count != file->first_view)
            return (vxc_range){0, 0};
        late = (vxc_range){file->first_view - late.count, late.count + file->source->views};
    }
    bool at_an_end = late.first == 0 || late.first + late.count == self->source.views;
    return self->count == 1 ? self->members[0].source->late : at_an_end ? late : (vxc_range){0, 0};
}

/* Of files that are each rescaled in their own way, some may happen to stay integers. */
static vxc_status match_rescaled(series *self, char *const *paths, vxc_image_request each,
                                 vxc_report *report) {
    for (size_t i = 0; i < self->count; i++)
        each.as_floats |= self->members[i].source->stored == VXC_FLOAT32;
    for (size_t i = 0; each.as_floats && i < self->count; i++) {
        vxc_source *integers = self->members[i].source;
        if (integers->stored == VXC_FLOAT32)
            continue;
        VXC_TRY(vxc_image_file_open(&self->members[i].source, paths[i], &each, NULL, report));
        vxc_source_destroy(integers);
    }
    return VXC_OK;
}

static vxc_status fill_series(series *self, char *const *paths, size_t count,
                              const vxc_image_request *request, vxc_inputs *inputs,
                              vxc_report *report) {
    *self = (series){.source = {.read = read_series, .destroy = destroy_series}, .count = count};
    member *members = self->members;
    vxc_image_request each = *request;
    each.room.memory /= count;
    for (size_t i = 0; i < count; i++) {
        VXC_TRY(vxc_image_file_open(&members[i].source, paths[i], &each, inputs, report));
        self->source.held += members[i].source->held;
    }
    const vxc_file_format *format = vxc_format_of(paths[0], VXC_USE_IMAGES);
    if (format && format->rescales)
        VXC_TRY(match_rescaled(self, paths, each, report));
    if (format && request->role == VXC_ROLE_VIEWS)
        self->source.held += format->library_bytes;

    /* The first file may be the odd one, so two that agree outvote it. */
    size_t usual = self->count > 2 && alike(members[1].source, members[2].source) ? 1 : 0;
    const vxc_source *model = members[usual].source;
    self->source.stored = model->stored;
    memcpy(self->source.voxel, model->voxel, sizeof model->voxel);
    self->source.unitless = model->unitless;
    for (size_t i = 0; i < self->count; i++) {
        const vxc_source *file = members[i].source;
        if (!alike(file, model))
            return vxc_refuse(report,
                              "%s has %d x %d pixels of %s, but %s has %d x %d of %s; replace it, "
                              "or give a pattern that leaves it out",
                              paths[i], file->columns, file->rows, vxc_type_name(file->stored),
                              vxc_base_name(paths[usual]), model->columns, model->rows,
                              vxc_type_name(model->stored));
        bool remainder = i + 1 == self->count && file->views < model->views;
        if (request->choice != VXC_IMAGES_ALL && file->views != model->views && !remainder)
            return vxc_refuse(report,
                              "%s holds %d images, but %s holds %d; replace it, or give a pattern "
                              "that leaves it out",
                              paths[i], file->views, vxc_base_name(paths[usual]), model->views);
        members[i].first_view = self->source.views;
        VXC_TRY(vxc_source_set_shape(&self->source, "the series", self->source.views + file->views,
                                     model->rows, model->columns, report));
    }
    if (request->role == VXC_ROLE_FLATS)
        self->source.late = find_late(self, paths);
    char text[VXC_MESSAGE_SIZE];
    vxc_format(text, sizeof text, "%s to %s", vxc_base_name(paths[0]),
               vxc_base_name(paths[count - 1]));
    if (count > 1 && request->choice != VXC_IMAGES_ALL)
        vxc_report_text(report, "series", text, "found");
    return VXC_OK;
}

static bool is_image(const char *path) {
    return vxc_recognise(path, VXC_USE_IMAGES);
}

static bool is_image_or_raw(const char *path) {
    return is_image(path) || vxc_ends_with(path, RAW_ENDINGS);
}

static bool is_not_folder(const char *path) {
    return !vxc_ends_with(path, "/");
}

vxc_status vxc_images_list(vxc_inputs *files, const char *path, const vxc_raw_layout *raw,
                           vxc_report *report) {
    vxc_os_kind kind = vxc_os_stat(path).kind;
    if (!kind && errno != ENOENT)
        return vxc_cannot_read(path, report);
    if (kind && kind != VXC_OS_FOLDER)
        return vxc_inputs_add(files, path, report);
    /* Raw files have endings of all sorts, so any that a pattern matches will do. */
    return vxc_list_files(files, path,
                          !raw->columns ? is_image
                          : kind        ? is_image_or_raw
                                        : is_not_folder,
                          report);
}

vxc_status vxc_drop_taken(vxc_inputs *files, const vxc_inputs *taken, vxc_report *report) {
    vxc_os_info *others = calloc(taken->count + 1, sizeof *others);
    if (!others)
        return vxc_no_memory(report);
    size_t known = taken->count, kept = 0;
    for (size_t i = 0; i < known; i++)
        others[i] = vxc_os_stat(taken->paths[i]);
    for (size_t i = 0; i < files->count; i++) {
        vxc_os_info own = vxc_os_stat(files->paths[i]);
        size_t match = 0;
        while (match < known && !vxc_os_same(others[match], own))
            match++;
        if (match < known)
            free(files->paths[i]);
        else
            files->paths[kept++] = files->paths[i];
    }
    files->count = kept;
    free(others);
    return VXC_OK;
}

vxc_status vxc_views_choose(vxc_inputs *files, size_t *count, const char *where, bool holes_warn,
                            vxc_report *report) {
    /* A format's headers decide only if most of the candidates are its own. */
    const vxc_file_format *format = NULL;
    char **paths = files->paths;
    size_t candidates = 0;
    *count = 0;
    for (size_t i = 0; i < files->count; i++) {
        char *path = paths[i];
        if (vxc_named_as(vxc_base_name(path)) != VXC_NAMED_OTHER)
            continue;
        const vxc_file_format *own = vxc_format_of(path, VXC_USE_IMAGES);
        candidates++;
        if (!own || !own->arrange || (format && own != format))
            continue;
        format = own;
        paths[i] = paths[*count];
        paths[(*count)++] = path;
    }
    if (*count > VXC_MAX(candidates / 2, 1))
        VXC_TRY(format->arrange(files, count, holes_warn, report));
    else
        *count = 0;
    if (*count) {
        vxc_warn_of_strays(files, *count, where, report);
        return VXC_OK;
    }
    if (format)
        vxc_sort_files(files);
    return vxc_choose_series(files, count, where, holes_warn, report);
}

vxc_status vxc_images_open(vxc_source **source, const char *path, vxc_image_choice choice,
                           vxc_inputs *inputs, vxc_report *report) {
    return vxc_images_request(source, path, &(vxc_image_request){.choice = choice}, inputs, report);
}

vxc_status vxc_images_request(vxc_source **source, const char *path,
                              const vxc_image_request *request, vxc_inputs *inputs,
                              vxc_report *report) {
    vxc_inputs files = {0};
    *source = NULL;
    vxc_status status = use_of(path, request) == VXC_USE_FINISHED
                            ? vxc_inputs_add(&files, path, report)
                            : vxc_images_list(&files, path, &request->raw, report);
    bool numbered = request->choice != VXC_IMAGES_ALL;
    if (status == VXC_OK && numbered && inputs && files.count > 1)
        status = vxc_drop_taken(&files, inputs, report);
    size_t count = files.count;
    if (status == VXC_OK && numbered && count > 1)
        status = vxc_views_choose(&files, &count, path, request->choice == VXC_IMAGES_LISTED_VIEWS,
                                  report);
    for (size_t i = 0; status == VXC_OK && i < count; i++)
        status = vxc_inputs_add(inputs, files.paths[i], report);
    series *self =
        status == VXC_OK && count ? calloc(1, sizeof *self + count * sizeof(member)) : NULL;
    if (status == VXC_OK && count)
        status = self ? fill_series(self, files.paths, count, request, inputs, report)
                      : vxc_no_memory(report);
    if (status == VXC_OK)
        *source = (vxc_source *)self;
    else
        vxc_source_destroy((vxc_source *)self);
    vxc_inputs_free(&files);
    return status;
}

vxc_status vxc_images_disturbed(bool *disturbs, const char *path, const vxc_image_request *request,
                                const char *added, vxc_report *report) {
    *disturbs = false;
    const vxc_file_format *written = vxc_format_of(added, VXC_USE_VOLUME);
    if (written && vxc_ends_with(written->endings, "/")) /* it is a folder, whatever its ending */
        return VXC_OK;
    if (!vxc_format_of(added, VXC_USE_IMAGES) || vxc_is_file(added) || vxc_is_file(path))
        return VXC_OK;
    vxc_inputs files = {0};
    char listed[VXC_PATH_SIZE];
    vxc_status status = vxc_images_list(&files, path, &request->raw, report);
    if (status == VXC_OK && vxc_would_list(listed, path, &files, added)) {
        vxc_named named = vxc_named_as(vxc_base_name(added));
        bool discovered =
            vxc_is_folder(path) && (named == VXC_NAMED_FLAT || named == VXC_NAMED_DARK);
        status = vxc_inputs_add(&files, listed, report);
        const char *last = status == VXC_OK ? files.paths[files.count - 1] : NULL;
        size_t count = 0;
        *disturbs = last && (request->choice == VXC_IMAGES_ALL || discovered ||
                             vxc_views_choose(&files, &count, path, true, NULL) != VXC_OK);
        for (size_t i = 0; i < count; i++) /* unless the series passes over the new file */
            *disturbs |= files.paths[i] == last;
    }
    vxc_inputs_free(&files);
    return status;
}
