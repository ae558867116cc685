#include "job/metadata/scan_folder.h"

#include <string.h>

#include "formats/volumes/record.h"
#include "job/metadata/metadata.h"

#define VIEW_PREFIX "view_"

static bool is_scan_file(const char *name) {
    return vxc_is_numbered(name, VIEW_PREFIX, ".tif") || strcmp(name, "truth.tif") == 0 ||
           strcmp(name, "scan.ini") == 0 || strcmp(name, "angles.txt") == 0;
}

vxc_status vxc_scan_folder_create(vxc_scan_folder *folder, const vxc_output *output, int views,
                                  uint64_t bytes, vxc_report *report) {
    *folder = (vxc_scan_folder){.views = views};
    return vxc_temporary_folder(&folder->file, output, bytes, is_scan_file, false, report);
}

vxc_status vxc_scan_folder_view(vxc_scan_folder *folder, int view, const uint16_t *pixels, int rows,
                                int columns, vxc_report *report) {
    const vxc_volume_header header = {.size = {columns, rows, 1}, .type = VXC_UINT16};
    return vxc_tiff_add_numbered(&folder->file, VIEW_PREFIX, view, folder->views, &header, pixels,
                                 report);
}

vxc_status vxc_scan_folder_truth(vxc_scan_folder *folder, vxc_sink **sink,
                                 const vxc_volume_header *header, vxc_report *report) {
    char path[VXC_PATH_SIZE];
    VXC_TRY(vxc_path_join(path, folder->file.hidden, "truth.tif", report));
    return vxc_sink_create(sink, &(vxc_output){.path = path}, header, report);
}

vxc_status vxc_scan_folder_finish(vxc_scan_folder *folder, const vxc_options *options,
                                  vxc_report *report) {
    vxc_buffer angles = {0}, ini = {0};
    if (options->at[OPT_ANGLES].list) {
        vxc_print_list(&angles, options, OPT_ANGLES);
        VXC_TRY(vxc_temporary_add(&folder->file, "angles.txt", &angles, NULL, 0, report));
    }
    vxc_print(&ini, "[scan]\nprojections = " VIEW_PREFIX "*.tif\n");
    for (vxc_option_id id = 0; id < OPT_COUNT; id++) {
        if (!vxc_stated(options, id) || id == OPT_PROJECTIONS ||
            vxc_row(id)->flags & VXC_NOT_IN_FILES)
            continue;
        const vxc_setting *setting = &options->at[id];
        char whole[VXC_PATH_SIZE];
        if (setting->list) {
            vxc_print(&ini, "%s = angles.txt\n", vxc_name(id));
        } else if (setting->path) { /* which was relative to the working folder, not to this one */
            vxc_print(&ini, "%s = \"%s\"\n", vxc_name(id),
                      vxc_os_real_path(whole, setting->path) ? whole : setting->path);
        } else if (vxc_row(id)->kind != VXC_KIND_PATH) {
            vxc_print(&ini, "%s = ", vxc_name(id));
            vxc_print_setting(&ini, options, id);
            vxc_print(&ini, "\n");
        }
    }
    VXC_TRY(vxc_temporary_add(&folder->file, "scan.ini", &ini, NULL, 0, report));
    return vxc_temporary_commit(&folder->file, report);
}
