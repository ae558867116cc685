#include "io/images.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/formats.h"
#include "io/hdf5_read.h"
#include "io/listing.h"
#include "io/metaimage.h"
#include "io/names.h"
#include "io/raw.h"

typedef struct {
    vxc_source *source;
    int first_view; /* in the series */
} member;

typedef struct {
    vxc_source source;
    size_t count;
    member members[];
} series;

vxc_status vxc_image_file_open(vxc_source **source, const char *path,
                               const vxc_image_request *request, vxc_report *report) {
    if (vxc_is_hdf5(path))
        return vxc_hdf5_frames_open(source, path, request->role, report);
    const vxc_file_format *format = vxc_format_of(path);
    char endings[128];
    if (!format && !request->raw.columns)
        return vxc_refuse(report,
                          "%s is not in a known image format; the known endings are %s and those "
                          "of HDF5. For bare pixels, give `raw-shape` and `raw-type`",
                          path, vxc_format_endings(endings, sizeof endings));
    vxc_file file;
    VXC_TRY(vxc_file_open(&file, path, report));
    vxc_status status = !file.bytes ? vxc_refuse(report, "%s is empty; copy it again", path)
                        : format    ? format->open(source, &file, report)
                                    : vxc_raw_stack_open(source, &file, &request->raw, report);
    close(file.descriptor);
    return status;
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

static vxc_status fill_series(series *self, char *const *paths, const vxc_image_request *request,
                              vxc_report *report) {
    member *members = self->members;
    for (size_t i = 0; i < self->count; i++)
        VXC_TRY(vxc_image_file_open(&members[i].source, paths[i], request, report));

    /* The first file may be the odd one, so two that agree outvote it. */
    size_t usual = self->count > 2 && alike(members[1].source, members[2].source) ? 1 : 0;
    const vxc_source *model = members[usual].source;
    self->source.stored = model->stored;
    memcpy(self->source.voxel, model->voxel, sizeof model->voxel);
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
    return VXC_OK;
}

static vxc_status open_series(vxc_source **source, char *const *paths, size_t count,
                              const vxc_image_request *request, vxc_report *report) {
    series *self = calloc(1, sizeof *self + count * sizeof(member));
    if (!self)
        return vxc_no_memory(report);
    self->source = (vxc_source){.read = read_series, .destroy = destroy_series};
    self->count = count;
    vxc_status status = fill_series(self, paths, request, report);
    if (status == VXC_OK)
        *source = &self->source;
    else
        destroy_series(&self->source);
    return status;
}

static bool is_image(const char *path) {
    return vxc_format_of(path) || vxc_is_hdf5(path);
}

static bool is_image_or_raw(const char *path) {
    return is_image(path) || vxc_is_raw(path);
}

static bool is_not_folder(const char *path) {
    return !vxc_ends_with(path, "/");
}

vxc_status vxc_images_list(vxc_inputs *files, const char *path, const vxc_raw_layout *raw,
                           vxc_report *report) {
    struct stat about;
    bool exists = stat(path, &about) == 0;
    if (!exists && errno != ENOENT)
        return vxc_cannot_read(path, report);
    if (exists && !S_ISDIR(about.st_mode))
        return vxc_inputs_add(files, path, report);
    /* Raw files have endings of all sorts, so any that a pattern matches will do. */
    return vxc_list_files(files, path,
                          !raw->columns ? is_image
                          : exists      ? is_image_or_raw
                                        : is_not_folder,
                          report);
}

vxc_status vxc_drop_taken(vxc_inputs *files, const vxc_inputs *taken, vxc_report *report) {
    struct stat *others = calloc(taken->count + 1, sizeof *others), own;
    if (!others)
        return vxc_no_memory(report);
    size_t known = 0, kept = 0;
    for (size_t i = 0; i < taken->count; i++)
        known += stat(taken->paths[i], &others[known]) == 0;
    for (size_t i = 0; i < files->count; i++) {
        size_t match = stat(files->paths[i], &own) == 0 ? 0 : known;
        while (match < known &&
               (others[match].st_ino != own.st_ino || others[match].st_dev != own.st_dev))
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

static vxc_status find_images(vxc_inputs *files, size_t *count, const char *path,
                              const vxc_inputs *taken, const vxc_image_request *request,
                              vxc_report *report) {
    vxc_image_choice choice = request->choice;
    VXC_TRY(vxc_images_list(files, path, &request->raw, report));
    if (taken && files->count > 1 && choice != VXC_IMAGES_ALL)
        VXC_TRY(vxc_drop_taken(files, taken, report));
    *count = files->count;
    if (files->count < 2 || choice == VXC_IMAGES_ALL)
        return VXC_OK;
    return vxc_choose_series(files, count, path, choice == VXC_IMAGES_LISTED_VIEWS, report);
}

static void tell_of_series(char *const *paths, size_t count, vxc_report *report) {
    char text[VXC_MESSAGE_SIZE];
    vxc_format(text, sizeof text, "%s to %s", vxc_base_name(paths[0]),
               vxc_base_name(paths[count - 1]));
    vxc_report_text(report, "series", text, "found");
}

/* A MetaImage header may keep its pixels in another file. */
static vxc_status add_data_file(vxc_inputs *inputs, const char *path, vxc_report *report) {
    if (!inputs || !vxc_is_metaimage(path))
        return VXC_OK;
    vxc_metaimage header;
    VXC_TRY(vxc_metaimage_read(&header, path, report));
    return strcmp(header.data, path) == 0 ? VXC_OK : vxc_inputs_add(inputs, header.data, report);
}

vxc_status vxc_images_open(vxc_source **source, const char *path, vxc_image_choice choice,
                           vxc_inputs *inputs, vxc_report *report) {
    return vxc_images_request(source, path, &(vxc_image_request){choice}, inputs, report);
}

vxc_status vxc_images_request(vxc_source **source, const char *path,
                              const vxc_image_request *request, vxc_inputs *inputs,
                              vxc_report *report) {
    vxc_inputs files = {0};
    size_t count = 0;
    *source = NULL;
    vxc_status status = find_images(&files, &count, path, inputs, request, report);
    for (size_t i = 0; status == VXC_OK && i < count; i++)
        status = vxc_inputs_add(inputs, files.paths[i], report);
    for (size_t i = 0; status == VXC_OK && i < count; i++)
        status = add_data_file(inputs, files.paths[i], report);
    if (status == VXC_OK && count)
        status = open_series(source, files.paths, count, request, report);
    if (status == VXC_OK && count > 1 && request->choice != VXC_IMAGES_ALL)
        tell_of_series(files.paths, count, report);
    vxc_inputs_free(&files);
    return status;
}

/* Whether the series is still found, and still without the last file, once that has been added. */
static bool passes_over_last(vxc_inputs *files, const char *path) {
    const char *added = files->paths[files->count - 1];
    size_t count;
    bool passes = vxc_choose_series(files, &count, path, true, NULL) == VXC_OK;
    for (size_t i = 0; passes && i < count; i++)
        passes = files->paths[i] != added;
    return passes;
}

vxc_status vxc_images_disturbed(bool *disturbs, const char *path, const vxc_image_request *request,
                                const char *added, vxc_report *report) {
    *disturbs = false;
    if (!is_image(added) || vxc_is_file(added) || vxc_is_file(path))
        return VXC_OK;
    vxc_inputs files = {0};
    char listed[VXC_PATH_SIZE];
    vxc_status status = vxc_images_list(&files, path, &request->raw, report);
    if (status == VXC_OK && vxc_would_list(listed, path, &files, added)) {
        vxc_named named = vxc_named_as(vxc_base_name(added));
        bool discovered =
            vxc_is_folder(path) && (named == VXC_NAMED_FLAT || named == VXC_NAMED_DARK);
        status = vxc_inputs_add(&files, listed, report);
        *disturbs = status == VXC_OK && (request->choice == VXC_IMAGES_ALL || discovered ||
                                         !passes_over_last(&files, path));
    }
    vxc_inputs_free(&files);
    return status;
}
