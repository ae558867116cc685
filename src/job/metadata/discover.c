/* Finding what the options leave unsaid, in the folder or the HDF5 file that holds the views. */

#include <stdlib.h>
#include <string.h>

#include "formats/listing.h"
#include "job/metadata/metadata.h"

static const char view_folders[] = "projections|projection|proj|projs|views|tomo|radios|"
                                   "radiographs|images|raw";

vxc_raw_layout vxc_raw_layout_of(const vxc_options *options) {
    const double *shape = options->at[OPT_RAW_SHAPE].numbers;
    vxc_raw_layout raw = {.columns = (int)shape[0],
                          .rows = (int)shape[1],
                          .big_endian = vxc_chosen(options, OPT_RAW_ORDER, "big"),
                          .header = (uint64_t)vxc_number(options, OPT_RAW_HEADER)};
    for (vxc_type type = VXC_UINT8; type <= VXC_FLOAT64; type++)
        if (vxc_stated(options, OPT_RAW_TYPE) &&
            vxc_chosen(options, OPT_RAW_TYPE, vxc_type_name(type)))
            raw.type = type;
    return raw;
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
    return vxc_options_parse(options, id, path, VXC_LEVEL_SCAN, "found by name", "", report);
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

/* The only file, or the one that ties the others together, if all are containers; else NULL. */
static const char *master_file(const vxc_inputs *views) {
    const char *master = NULL;
    size_t masters = 0;
    for (size_t i = 0; i < views->count; i++) {
        const char *path = views->paths[i];
        const vxc_file_format *format = vxc_container_of(path);
        if (!format)
            return NULL;
        if (views->count == 1 ||
            (format->master_endings && vxc_ends_with(path, format->master_endings))) {
            master = path;
            masters++;
        }
    }
    return masters == 1 ? master : NULL;
}

/* A file that is a whole scan beats a few snapshots beside it, but not a series of images. */
static vxc_status find_whole_scan(const char **found, const vxc_inputs *views, vxc_report *report) {
    enum { MOST_SNAPSHOTS = 15 };
    const char *scans[2] = {NULL, NULL};
    size_t others = 0;
    for (size_t i = 0; i < views->count && others <= MOST_SNAPSHOTS; i++) {
        const vxc_file_format *format = vxc_format_of(views->paths[i], VXC_USE_IMAGES);
        if (format && format->is_whole_scan && format->is_whole_scan(views->paths[i]))
            scans[scans[0] != NULL] = views->paths[i];
        else
            others++;
    }
    if (!scans[0] || others > MOST_SNAPSHOTS)
        return VXC_OK;
    *found = scans[0];
    return scans[1] ? vxc_refuse(report, "%s and %s are a scan each; name the one", scans[0],
                                 vxc_base_name(scans[1]))
                    : VXC_OK;
}

/* Whoever states the open beam's value has corrected the views, or wants no flat. */
static bool needs_no_references(const vxc_options *options) {
    return vxc_stated(options, OPT_WHITE_LEVEL) ||
           vxc_chosen(options, OPT_INPUT_KIND, "attenuation");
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
    const char *master = master_file(&found.named[VXC_NAMED_OTHER]);
    if (status == VXC_OK)
        status = find_whole_scan(&master, &found.named[VXC_NAMED_OTHER], report);
    if (status == VXC_OK && master)
        status = put_path(options, OPT_PROJECTIONS, master, report);
    bool corrected = needs_no_references(options);
    if (status == VXC_OK && !corrected)
        status = put_files(options, OPT_FLAT, &found.named[VXC_NAMED_FLAT], report);
    if (status == VXC_OK && !corrected)
        status = put_files(options, OPT_DARK, &found.named[VXC_NAMED_DARK], report);
    vxc_inputs_free(&subfolders);
    free_contents(&found);
    return status;
}

/* Where the views are named, flats and darks beside them are not taken: they may be another scan's.
 * Those that the user may have forgotten are named. */
static void warn_of_unused(const vxc_options *options, const char *folder, vxc_report *report) {
    const char *views = options->at[OPT_PROJECTIONS].path;
    vxc_raw_layout raw = vxc_raw_layout_of(options);
    vxc_inputs entries = {0};
    vxc_images_list(&entries, folder, &raw, NULL);
    vxc_list_files(&entries, folder, is_subfolder, NULL);
    bool settled[] = {vxc_stated(options, OPT_FLAT), vxc_stated(options, OPT_DARK)};
    for (size_t i = 0; i < entries.count; i++) {
        char *path = entries.paths[i];
        if (is_subfolder(path))
            path[strlen(path) - 1] = '\0';
        vxc_named named = vxc_named_as(vxc_base_name(path));
        bool dark = named == VXC_NAMED_DARK;
        if ((!dark && named != VXC_NAMED_FLAT) || settled[dark] ||
            named == vxc_named_as(vxc_base_name(views)))
            continue;
        vxc_inputs images = {0};
        vxc_images_list(&images, path, &raw, NULL);
        settled[dark] = images.count > 0;
        vxc_inputs_free(&images);
        const char *option = vxc_name(dark ? OPT_DARK : OPT_FLAT);
        if (settled[dark])
            vxc_warn(report, "references-unused",
                     "%s lies beside the views and looks like a %s, but is not used; name it as "
                     "`%s`, or move it if it is not this scan's",
                     path, option, option);
    }
    vxc_inputs_free(&entries);
}

static bool describes_series(const char *path) {
    const vxc_file_format *format = vxc_format_of(path, VXC_USE_IMAGES);
    return format && format->describe_series;
}

bool vxc_flat_is_carried(const vxc_options *options) {
    const char *flat = options->at[OPT_FLAT].path, *views = options->at[OPT_PROJECTIONS].path;
    return flat && views && strcmp(flat, views) == 0;
}

vxc_status vxc_described_series(vxc_inputs *files, const vxc_options *options, vxc_report *report) {
    static const vxc_option_id references[] = {OPT_FLAT, OPT_FLAT_AFTER, OPT_DARK};
    const char *path = options->at[OPT_PROJECTIONS].path;
    const vxc_raw_layout raw = vxc_raw_layout_of(options);
    vxc_inputs taken = {0};
    vxc_status status = path ? vxc_images_list(files, path, &raw, NULL) : VXC_OK;
    size_t first = 0;
    while (first < files->count && !describes_series(files->paths[first]))
        first++;
    bool several = first < files->count && files->count > 1;
    for (int i = vxc_flat_is_carried(options); several && i < VXC_COUNT(references); i++)
        if (status == VXC_OK && options->at[references[i]].path)
            status = vxc_images_list(&taken, options->at[references[i]].path, &raw, NULL);
    if (status == VXC_OK && several)
        status = vxc_drop_taken(files, &taken, NULL);
    vxc_inputs_free(&taken);
    size_t count = files->count;
    if (status == VXC_OK && several && count > 1)
        status = vxc_views_choose(files, &count, path, true, NULL);
    if (status != VXC_OK || !count || !describes_series(files->paths[0]) ||
        !vxc_is_file(files->paths[0]))
        count = 0;
    while (files->count > count)
        free(files->paths[--files->count]);
    return status == VXC_ERROR_MEMORY ? vxc_no_memory(report) : VXC_OK;
}

/* A live run starts before the views are there, so their headers cannot describe it. */
static vxc_status read_headers(vxc_options *options, vxc_inputs *inputs, vxc_report *report) {
    if (vxc_integer(options, OPT_WATCH) || vxc_chosen(options, OPT_LAYOUT, "sinograms"))
        return VXC_OK;
    vxc_inputs files = {0};
    vxc_status status = vxc_described_series(&files, options, report);
    if (status == VXC_OK && files.count) {
        const char *first = files.paths[0];
        vxc_facts facts;
        vxc_reading *reading =
            vxc_facts_begin(&facts, first, options, VXC_LEVEL_SCAN, inputs, report);
        vxc_format_of(first, VXC_USE_IMAGES)->describe_series(reading, &files);
        status = reading->status;
        if (status == VXC_OK && reading->carries_flat && !vxc_stated(options, OPT_FLAT) &&
            !needs_no_references(options))
            status = vxc_options_parse(options, OPT_FLAT, options->at[OPT_PROJECTIONS].path,
                                       VXC_LEVEL_SCAN, vxc_base_name(first), "", report);
    }
    vxc_inputs_free(&files);
    return status;
}

vxc_status vxc_discover(vxc_options *options, const char *input, vxc_inputs *inputs,
                        vxc_report *report) {
    bool searched = vxc_is_folder(options->at[OPT_PROJECTIONS].path);
    if (searched)
        VXC_TRY(search_folder(options, report));
    const char *path = options->at[OPT_PROJECTIONS].path;
    const vxc_file_format *format = vxc_container_of(path);
    if (format && vxc_is_file(path)) {
        vxc_facts facts;
        format->describe(vxc_facts_begin(&facts, path, options, VXC_LEVEL_SCAN, inputs, report));
        VXC_TRY(facts.reading.status);
        /* A default is not written as a key, which would pass for the user's own. */
        vxc_take_mounting(options, &facts.reading, VXC_LEVEL_DEFAULT);
    }
    VXC_TRY(read_headers(options, inputs, report));
    if (needs_no_references(options))
        return VXC_OK;
    char folder[VXC_PATH_SIZE];
    if (!searched)
        warn_of_unused(options, vxc_folder_of(folder, path), report);
    if (vxc_is_folder(input) || vxc_ends_with(input, ".ini"))
        warn_of_unused(options, vxc_is_folder(input) ? input : vxc_folder_of(folder, input),
                       report);
    return VXC_OK;
}
