#include "io/discover.h"

#include <stdlib.h>
#include <string.h>

#include "io/files.h"
#include "io/hdf5_read.h"
#include "io/listing.h"
#include "io/names.h"

enum { BIG = 1 }; /* the index of that choice */

static const char view_folders[] = "projections|projection|proj|projs|views|tomo|radios|"
                                   "radiographs|images|raw";

vxc_raw_layout vxc_raw_layout_of(const vxc_options *options) {
    const double *shape = options->at[OPT_RAW_SHAPE].numbers;
    /* The choices are in the order of the types. */
    vxc_type type =
        vxc_stated(options, OPT_RAW_TYPE) ? VXC_UINT8 + vxc_integer(options, OPT_RAW_TYPE) : 0;
    return (vxc_raw_layout){(int)shape[0], (int)shape[1], type,
                            vxc_integer(options, OPT_RAW_ORDER) == BIG,
                            (uint64_t)vxc_number(options, OPT_RAW_HEADER)};
}

/* A folder's images, by what they are called. */
typedef struct {
    vxc_inputs named[VXC_NAMED_PREVIEW + 1];
} contents;

static void free_contents(contents *self) {
    for (int i = 0; i < VXC_COUNT(self->named); i++)
        vxc_inputs_free(&self->named[i]);
}

/* In a folder that is called flats or darks, all images but previews are that. */
static vxc_status add_images(contents *self, const char *folder, vxc_named called,
                             const vxc_raw_layout *raw, vxc_report *report) {
    vxc_inputs files = {0};
    vxc_status status = vxc_images_list(&files, folder, raw, report);
    for (size_t i = 0; status == VXC_OK && i < files.count; i++) {
        vxc_named named = vxc_named_as(vxc_base_name(files.paths[i]));
        status = vxc_inputs_add(&self->named[named ? named : called], files.paths[i], report);
    }
    vxc_inputs_free(&files);
    return status;
}

static vxc_status put_path(vxc_options *options, vxc_option_id id, const char *path,
                           vxc_report *report) {
    vxc_setting setting = {VXC_LEVEL_SCAN, "found by name"};
    VXC_TRY(vxc_setting_parse(&setting, id, path, "", report));
    vxc_options_put(options, id, &setting);
    return VXC_OK;
}

static bool is_subfolder(const char *path) {
    return vxc_ends_with(path, "/");
}

/* Takes in a subfolder of flats or darks, or one of views that has more than were found so far. */
static vxc_status add_subfolder(contents *self, vxc_options *options, char *path,
                                vxc_report *report) {
    vxc_raw_layout raw = vxc_raw_layout_of(options);
    path[strlen(path) - 1] = '\0';
    vxc_named called = vxc_named_as(vxc_base_name(path));
    if (called == VXC_NAMED_FLAT || called == VXC_NAMED_DARK)
        return add_images(self, path, called, &raw, report);
    if (vxc_list_index(view_folders, vxc_base_name(path)) < 0)
        return VXC_OK;
    contents inner = {0};
    vxc_status status = add_images(&inner, path, VXC_NAMED_OTHER, &raw, report);
    vxc_inputs *views = &self->named[VXC_NAMED_OTHER];
    if (status == VXC_OK && inner.named[VXC_NAMED_OTHER].count > views->count) {
        vxc_inputs_free(views);
        for (int named = 0; named < VXC_COUNT(inner.named); named++)
            for (size_t i = 0; status == VXC_OK && i < inner.named[named].count; i++)
                status = vxc_inputs_add(&self->named[named], inner.named[named].paths[i], report);
        if (status == VXC_OK)
            status = put_path(options, OPT_PROJECTIONS, path, report);
    }
    free_contents(&inner);
    return status;
}

/* Appends what the next parts of the paths, up to a slash, start and end with, around a star.
 * Moves the paths past those parts. Returns whether they differ. */
static bool append_part(char pattern[VXC_PATH_SIZE], const char **rests, size_t count, bool wild) {
    const char *model = rests[0];
    size_t length = strcspn(model, "/"), shortest = length, start = length, end = length;
    bool differ = false;
    for (size_t i = 0; i < count; i++) {
        const char *part = rests[i];
        size_t own = strcspn(part, "/"), front = 0, back = 0;
        shortest = VXC_MIN(shortest, own);
        while (front < shortest && part[front] == model[front])
            front++;
        while (back < shortest && part[own - 1 - back] == model[length - 1 - back])
            back++;
        differ |= own != length || front != length;
        start = VXC_MIN(start, front);
        end = VXC_MIN(end, back);
        rests[i] += own + (part[own] == '/');
    }
    end = VXC_MIN(end, shortest - start);
    size_t used = strlen(pattern);
    vxc_format(pattern + used, VXC_PATH_SIZE - used, "%.*s%s%.*s%s", (int)start, model,
               differ ? "*" : "", (int)end, model + length - end, model[length] ? "/" : "");
    for (size_t i = used; (wild || differ) && pattern[i]; i++)
        if (strchr("[\\", pattern[i]))
            pattern[i] = '?';
    return differ;
}

/* Sets the option to a pattern that matches just these files, so that it can be shown and saved. */
static vxc_status put_files(vxc_options *options, vxc_option_id id, const vxc_inputs *files,
                            vxc_report *report) {
    if (!files->count || vxc_stated(options, id))
        return VXC_OK;
    const char **rests = malloc(files->count * sizeof *rests);
    if (!rests)
        return vxc_no_memory(report);
    memcpy(rests, files->paths, files->count * sizeof *rests);
    char pattern[VXC_PATH_SIZE] = "";
    for (bool wild = false; *rests[0];)
        wild |= append_part(pattern, rests, files->count, wild);
    free(rests);

    vxc_raw_layout raw = vxc_raw_layout_of(options);
    vxc_inputs matched = {0};
    vxc_status listed = vxc_images_list(&matched, pattern, &raw, NULL);
    bool exact = listed == VXC_OK && matched.count == files->count;
    for (size_t i = 0; exact && i < files->count; i++)
        exact = strcmp(matched.paths[i], files->paths[i]) == 0;
    vxc_inputs_free(&matched);
    if (listed == VXC_ERROR_MEMORY)
        return vxc_no_memory(report);
    if (!exact)
        return vxc_refuse(report,
                          "%s and %s both look like %ss, but are not named alike; set `%s` to the "
                          "file, folder or pattern to use",
                          files->paths[0], files->paths[files->count - 1], vxc_name(id),
                          vxc_name(id));
    return put_path(options, id, pattern, report);
}

/* The only HDF5 file, or the NeXus file that ties several together; else NULL. */
static const char *master_file(const vxc_inputs *views) {
    const char *nexus = NULL;
    size_t masters = 0;
    for (size_t i = 0; i < views->count; i++) {
        if (!vxc_is_hdf5(views->paths[i]))
            return NULL;
        if (views->count == 1 || vxc_is_nexus(views->paths[i])) {
            nexus = views->paths[i];
            masters++;
        }
    }
    return masters == 1 ? nexus : NULL;
}

static vxc_status adopt(const contents *found, vxc_options *options, vxc_report *report) {
    const char *master = master_file(&found->named[VXC_NAMED_OTHER]);
    if (master)
        VXC_TRY(put_path(options, OPT_PROJECTIONS, master, report));
    /* Whoever states the open beam's value has corrected the views, or wants no flat. */
    if (vxc_stated(options, OPT_WHITE_LEVEL) ||
        vxc_integer(options, OPT_INPUT_KIND) == VXC_INPUT_ATTENUATION)
        return VXC_OK;
    VXC_TRY(put_files(options, OPT_FLAT, &found->named[VXC_NAMED_FLAT], report));
    return put_files(options, OPT_DARK, &found->named[VXC_NAMED_DARK], report);
}

static vxc_status search_folder(vxc_options *options, vxc_report *report) {
    const char *folder = options->at[OPT_PROJECTIONS].path;
    vxc_raw_layout raw = vxc_raw_layout_of(options);
    contents found = {0};
    vxc_inputs subfolders = {0};
    vxc_status status = add_images(&found, folder, VXC_NAMED_OTHER, &raw, report);
    if (status == VXC_OK)
        status = vxc_list_files(&subfolders, folder, is_subfolder, report);
    for (size_t i = 0; status == VXC_OK && i < subfolders.count; i++)
        status = add_subfolder(&found, options, subfolders.paths[i], report);
    if (status == VXC_OK)
        status = adopt(&found, options, report);
    vxc_inputs_free(&subfolders);
    free_contents(&found);
    return status;
}

vxc_status vxc_discover(vxc_options *options, vxc_inputs *inputs, vxc_report *report) {
    if (vxc_is_folder(options->at[OPT_PROJECTIONS].path))
        VXC_TRY(search_folder(options, report));
    const char *path = options->at[OPT_PROJECTIONS].path;
    return vxc_is_hdf5(path) && vxc_is_file(path)
               ? vxc_hdf5_fill_options(options, path, inputs, report)
               : VXC_OK;
}
