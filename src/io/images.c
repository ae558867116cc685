#include "io/images.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/formats.h"
#include "io/listing.h"

typedef struct {
    vxc_source *source;
    int first_view; /* in the series */
} member;

typedef struct {
    vxc_source source;
    size_t count;
    member members[];
} series;

static vxc_status open_file(vxc_source **source, const char *path, vxc_report *report) {
    const vxc_file_format *format = vxc_format_of(path);
    char endings[128];
    if (!format)
        return vxc_refuse(report, "%s is not in a known image format; the known endings are %s",
                          path, vxc_format_endings(endings, sizeof endings));
    vxc_file file;
    VXC_TRY(vxc_file_open(&file, path, report));
    vxc_status status = file.bytes ? format->open(source, &file, report)
                                   : vxc_refuse(report, "%s is empty; copy it again", path);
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

static vxc_status fill_series(series *self, char *const *paths, vxc_image_choice choice,
                              vxc_report *report) {
    member *members = self->members;
    for (size_t i = 0; i < self->count; i++)
        VXC_TRY(open_file(&members[i].source, paths[i], report));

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
        if (choice != VXC_IMAGES_ALL && file->views != model->views && !remainder)
            return vxc_refuse(report,
                              "%s holds %d images, but %s holds %d; replace it, or give a pattern "
                              "that leaves it out",
                              paths[i], file->views, vxc_base_name(paths[usual]), model->views);
        members[i].first_view = self->source.views;
        VXC_TRY(vxc_source_set_shape(&self->source, "the series", self->source.views + file->views,
                                     model->rows, model->columns, report));
    }
    return VXC_OK;
}

static vxc_status open_series(vxc_source **source, char *const *paths, size_t count,
                              vxc_image_choice choice, vxc_report *report) {
    series *self = calloc(1, sizeof *self + count * sizeof(member));
    if (!self)
        return vxc_no_memory(report);
    self->source = (vxc_source){.read = read_series, .destroy = destroy_series};
    self->count = count;
    vxc_status status = fill_series(self, paths, choice, report);
    if (status == VXC_OK)
        *source = &self->source;
    else
        destroy_series(&self->source);
    return status;
}

static bool is_image(const char *path) {
    return vxc_format_of(path) != NULL;
}

/* Takes out of a listing the files that the job reads for another purpose, such as flats. */
static vxc_status drop_taken(vxc_inputs *files, const vxc_inputs *taken, vxc_report *report) {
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
                              const vxc_inputs *taken, vxc_image_choice choice,
                              vxc_report *report) {
    struct stat about;
    bool exists = stat(path, &about) == 0;
    if (!exists && errno != ENOENT)
        return vxc_cannot_read(path, report);
    VXC_TRY(exists && !S_ISDIR(about.st_mode) ? vxc_inputs_add(files, path, report)
                                              : vxc_list_files(files, path, is_image, report));
    if (taken && files->count > 1 && choice != VXC_IMAGES_ALL)
        VXC_TRY(drop_taken(files, taken, report));
    *count = files->count;
    if (files->count < 2 || choice == VXC_IMAGES_ALL)
        return VXC_OK;
    return vxc_choose_series(files, count, path, choice == VXC_IMAGES_LISTED_VIEWS, report);
}

vxc_status vxc_images_open(vxc_source **source, const char *path, vxc_image_choice choice,
                           vxc_inputs *inputs, vxc_report *report) {
    vxc_inputs files = {0};
    size_t count = 0;
    *source = NULL;
    vxc_status status = find_images(&files, &count, path, inputs, choice, report);
    for (size_t i = 0; status == VXC_OK && i < count; i++)
        status = vxc_inputs_add(inputs, files.paths[i], report);
    if (status == VXC_OK && count)
        status = open_series(source, files.paths, count, choice, report);
    vxc_inputs_free(&files);
    return status;
}
