/* A simulated scan on disk. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/options.h"
#include "io/draft.h"
#include "io/formats.h"

#define VIEW_PREFIX "view_"

struct vxc_scan_folder {
    vxc_draft draft;
    int views;
};

static bool is_scan_file(const char *name) {
    return vxc_is_numbered_name(name, VIEW_PREFIX) || strcmp(name, "truth.tif") == 0 ||
           strcmp(name, "scan.ini") == 0 || strcmp(name, "angles.txt") == 0;
}

vxc_status vxc_scan_folder_create(vxc_scan_folder **folder, const vxc_output *output, int views,
                                  uint64_t bytes, vxc_report *report) {
    *folder = NULL;
    vxc_scan_folder *self = malloc(sizeof *self);
    if (!self)
        return vxc_no_memory(report);
    self->views = views;
    vxc_status status = vxc_draft_folder(&self->draft, output, bytes, is_scan_file, report);
    if (status == VXC_OK)
        *folder = self;
    else
        vxc_scan_folder_destroy(self);
    return status;
}

void vxc_scan_folder_destroy(vxc_scan_folder *folder) {
    if (folder)
        vxc_draft_discard(&folder->draft);
    free(folder);
}

vxc_status vxc_scan_folder_view(vxc_scan_folder *folder, int view, const uint16_t *pixels, int rows,
                                int columns, vxc_report *report) {
    char name[64];
    vxc_preamble preamble;
    vxc_volume_header header = {.size = {columns, rows, 1}};
    VXC_TRY(vxc_tiff_describe(&preamble, &header, VXC_UINT16, report));
    vxc_status status = vxc_draft_add(
        &folder->draft, vxc_numbered_name(name, VIEW_PREFIX, view, folder->views), preamble.data,
        preamble.bytes, pixels, (size_t)rows * columns * sizeof *pixels, report);
    free(preamble.data);
    return status;
}

vxc_status vxc_scan_folder_truth(vxc_scan_folder *folder, vxc_sink **sink,
                                 const vxc_volume_header *header, vxc_report *report) {
    char path[VXC_PATH_SIZE];
    VXC_TRY(vxc_path_join(path, folder->draft.hidden, "truth.tif", report));
    return vxc_sink_create(sink, &(vxc_output){.path = path}, header, report);
}

static void print_angles(FILE *stream, const vxc_options *options) {
    const vxc_setting *angles = &options->at[OPT_ANGLES];
    char text[32];
    for (size_t i = 0; i < angles->list_count; i++)
        fprintf(stream, "%s\n", vxc_format_numbers(text, sizeof text, &angles->list[i], 1));
}

static void print_option(FILE *stream, const vxc_options *options, vxc_option_id id) {
    const vxc_setting *setting = &options->at[id];
    if (setting->list) {
        fprintf(stream, "%s = angles.txt\n", vxc_name(id));
    } else if (setting->path) { /* which was relative to the working folder, not to this one */
        char *whole = realpath(setting->path, NULL);
        fprintf(stream, "%s = \"%s\"\n", vxc_name(id), whole ? whole : setting->path);
        free(whole);
    } else if (vxc_option_table[id].kind != VXC_KIND_PATH) {
        char text[256];
        fprintf(stream, "%s = ", vxc_name(id));
        for (const char *c = vxc_setting_text(text, sizeof text, options, id); *c; c++)
            fprintf(stream, *c == ',' ? "%c " : "%c", *c); /* 1,2 might be a decimal comma */
        fputc('\n', stream);
    }
}

static void print_options(FILE *stream, const vxc_options *options) {
    fputs("[scan]\nprojections = " VIEW_PREFIX "*.tif\n", stream);
    for (vxc_option_id id = 0; id < OPT_COUNT; id++)
        if (vxc_stated(options, id) && id != OPT_PROJECTIONS &&
            !(vxc_option_table[id].flags & VXC_NOT_IN_FILES))
            print_option(stream, options, id);
}

static vxc_status add_text(const vxc_scan_folder *folder, const char *name,
                           void (*print)(FILE *stream, const vxc_options *options),
                           const vxc_options *options, vxc_report *report) {
    char *text = NULL;
    size_t bytes = 0;
    FILE *stream = open_memstream(&text, &bytes);
    if (!stream)
        return vxc_no_memory(report);
    print(stream, options);
    bool failed = ferror(stream);
    vxc_status status = fclose(stream) != 0 || failed
                            ? vxc_no_memory(report)
                            : vxc_draft_add(&folder->draft, name, text, bytes, NULL, 0, report);
    free(text);
    return status;
}

vxc_status vxc_scan_folder_finish(vxc_scan_folder *folder, const vxc_options *options,
                                  vxc_report *report) {
    if (options->at[OPT_ANGLES].list)
        VXC_TRY(add_text(folder, "angles.txt", print_angles, options, report));
    VXC_TRY(add_text(folder, "scan.ini", print_options, options, report));
    return vxc_draft_commit(&folder->draft, report);
}
