/* Waygate's phoenix .pca. */
#include <math.h>
#include <string.h>

#include "formats/listing.h"
#include "formats/scanners/reading.h"

/* `key` is a pixel index, and `more` is added to it. */
static void read_center(const vxc_keys *keys, const char *option, const char *key, double extent,
                        vxc_field more) {
    vxc_field index = vxc_keys_number(keys, "Geometry", key);
    double shift = index.text ? index.number - (extent - 1) / 2 : 0;
    vxc_reading_set_shift(keys->reading, option, more.number ? more : index, shift + more.number);
}

static void cross_check(const vxc_keys *keys, const char *section, const char *key,
                        const char *formula, double used) {
    vxc_field field = vxc_keys_number(keys, section, key);
    if (field.text && fabs(field.number / used - 1) > 0.005)
        vxc_reading_doubt(keys->reading, "%s line %d: %s is %g, but %s is %g, which is used",
                          field.path, field.line, key, field.number, formula, used);
}

static bool is_stacked(const vxc_keys *keys) {
    vxc_field scans = vxc_keys_text(keys, "Multiscan", "NrScans");
    vxc_field active = vxc_keys_text(keys, "Multiscan", "Active");
    return vxc_field_is_on(active) && !(scans.text && strcmp(scans.text, "1") == 0);
}

static void read_stack(const vxc_keys *keys) {
    vxc_reading *reading = keys->reading;
    vxc_field scans = vxc_keys_text(keys, "Multiscan", "NrScans");
    vxc_field distance = vxc_keys_text(keys, "Multiscan", "Dist");
    reading->stacking.is_part = is_stacked(keys);
    if (reading->stacking.is_part && vxc_reading_user_has(reading, "heights"))
        reading->stacking.step = vxc_field_number(reading, distance).number;
    else if (reading->stacking.is_part)
        vxc_warn(reading->report, "connected-scans",
                 "%s is one of %.20s scans that are stacked %.20s mm apart, and only this one is "
                 "read; to join them, say `heights metadata`",
                 keys->lines.path, scans.text ? scans.text : "several",
                 distance.text ? distance.text : "some");
}

/* What the scans of one multiscan have in common. `scans` is 0 for any other file. */
typedef struct {
    double scans, distance, sod;
} multiscan;

static multiscan multiscan_of(const char *path) {
    vxc_reading reading = {.path = path};
    vxc_keys keys;
    vxc_keys_open(&keys, &reading, path);
    multiscan self = {is_stacked(&keys) ? vxc_keys_number(&keys, "Multiscan", "NrScans").number : 0,
                      vxc_keys_number(&keys, "Multiscan", "Dist").number,
                      vxc_keys_number(&keys, "Geometry", "FOD").number};
    vxc_keys_close(&keys);
    return self;
}

static bool same_scan(const char *a, const char *b) {
    const multiscan first = multiscan_of(a), second = multiscan_of(b);
    return first.scans > 1 && first.scans == second.scans && first.distance == second.distance &&
           fabs(first.sod - second.sod) <= 0.01 * first.sod;
}

static bool is_pca(const char *path) {
    return vxc_ends_with(path, ".pca");
}

/* Its first image has its name and five digits. */
static bool has_own_views(const char *path) {
    char folder[VXC_PATH_SIZE], stem[VXC_PATH_SIZE], name[VXC_PATH_SIZE];
    vxc_format(name, sizeof name, "%s00001.tif", vxc_stem(stem, path));
    return vxc_find_entry(stem, vxc_folder_of(folder, path), name);
}

/* Of files that lie together, one without images of its name speaks for the whole multiscan. */
static vxc_status find_parts(vxc_inputs *parts, const char *path, const char *folder,
                             const char *pattern, double scans, vxc_report *report) {
    char where[VXC_PATH_SIZE];
    vxc_inputs files = {0};
    VXC_TRY(vxc_path_join(where, folder, pattern, report));
    vxc_status status = vxc_list_files(&files, where, is_pca, report);
    for (int strict = 0; strict < 2 && (double)parts->count != scans; strict++) {
        vxc_inputs_free(parts);
        *parts = (vxc_inputs){0};
        for (size_t i = 0; status == VXC_OK && i < files.count; i++) {
            const char *file = files.paths[i];
            if (same_scan(path, file) && (!strict || has_own_views(file)))
                status = vxc_inputs_add(parts, file, report);
        }
    }
    vxc_inputs_free(&files);
    return status;
}

/* The parts' files lie together, or each in a folder of its own, and sort by their numbers. */
static vxc_status list_parts(vxc_inputs *parts, const char *path, vxc_report *report) {
    static const char *const patterns[] = {"*", "*/*", "../*/*"};
    char folder[VXC_PATH_SIZE];
    double scans = multiscan_of(path).scans;
    size_t most = 0;
    for (int i = 0; scans > 1 && i < VXC_COUNT(patterns); i++) {
        VXC_TRY(find_parts(parts, path, vxc_folder_of(folder, path), patterns[i], scans, report));
        if ((double)parts->count == scans)
            return VXC_OK;
        most = VXC_MAX(most, parts->count);
    }
    return scans > 1
               ? vxc_refuse(report,
                            "%s is one of %g stacked scans, but %zu such .pca files with images "
                            "lie beside it or in the next folders; name those to join as "
                            "inputs, in order",
                            path, scans, most)
               : VXC_OK;
}

/* Cell `index` of a line whose cells are split by tabs, or else by blanks; "" past the last. */
static char *cell_of(char cell[64], const char *line, int index) {
    const char *gaps = strchr(line, '\t') ? "\t" : " ;";
    for (; index > 0; index--) {
        line += strcspn(line, gaps);
        line += strspn(line, gaps);
    }
    return vxc_trim(vxc_format(cell, 64, "%.*s", (int)strcspn(line, gaps), line));
}

/* The .pcp log is a table with a line for each view, whose MeanGV is the open beam. */
static void check_open_beam(vxc_reading *reading, const char *path, double stated) {
    vxc_lines lines;
    if (vxc_lines_open(&lines, path, NULL) != VXC_OK) /* the scan needs nothing from it */
        return;
    char cell[64], *line = NULL;
    int column = -1, count = 0;
    while (column < 0 && (line = vxc_lines_next(&lines)))
        for (int i = 0; i < 64; i++)
            if (vxc_list_index("MeanGV|FreeRay", cell_of(cell, line, i)) >= 0)
                column = i;
    double least = INFINITY, most = 0, squares = 0;
    while (line && (line = vxc_lines_next(&lines))) {
        vxc_field field = {.path = path, .key = "MeanGV", .text = cell_of(cell, line, column)};
        double beam = vxc_field_number(&(vxc_reading){0}, field).number;
        if (beam <= 0)
            continue;
        stated = stated > 0 ? stated : beam;
        least = fmin(least, beam);
        most = fmax(most, beam);
        squares += pow(beam / stated - 1, 2);
        count++;
    }
    vxc_lines_close(&lines);
    if (count && sqrt(squares / count) > 0.01)
        vxc_warn(reading->report, "metadata-unused",
                 "%s gives an open beam of %g to %g in the views, but %g is used for all; say "
                 "`drift air`, or give `white-level`",
                 path, least, most, stated);
}

static void read_keys(const vxc_keys *keys) {
    vxc_reading *reading = keys->reading;
    double sod = vxc_keys_take(keys, "sod", "Geometry", "FOD");
    double sdd = vxc_keys_take(keys, "sdd", "Geometry", "FDD");
    vxc_field voxel = vxc_keys_need(keys, "Geometry", "VoxelSizeX");
    vxc_field height = vxc_keys_number(keys, "Geometry", "VoxelSizeY");
    double views = vxc_keys_take(keys, "views", "CT", "NumberImages");
    vxc_field sector = vxc_keys_need(keys, "CT", "RotationSector");
    double columns = vxc_keys_take(keys, "columns", "Image", "DimX");
    double rows = vxc_keys_take(keys, "rows", "Image", "DimY");
    if (reading->status != VXC_OK)
        return;

    double pitch = voxel.number * sdd / sod;
    vxc_reading_set_pitch(reading, voxel, pitch, height.text ? height.number * sdd / sod : pitch);
    vxc_reading_set(reading, "angle-step", sector, sector.number / views);
    vxc_keys_take_nonzero(keys, "white-level", "Image", "FreeRay", 1);
    read_center(keys, "center", "cx", columns, vxc_keys_number(keys, "Geometry", "CalibValue"));
    read_center(keys, "center-row", "cy", rows, (vxc_field){0});
    vxc_keys_take_nonzero(keys, "tilt", "Geometry", "DetectorRot", 1);
    vxc_keys_take_nonzero(keys, "axis-lean", "Geometry", "Tilt", 1);
    cross_check(keys, "Geometry", "Magnification", "FDD / FOD", sdd / sod);
    cross_check(keys, "Detector", "PixelsizeX", "VoxelSizeX * FDD / FOD", pitch);
    vxc_reading_show(reading, "beam-hardening", vxc_keys_text(keys, "BHC_Values", "BHC_Param"));
    read_stack(keys);

    char stem[VXC_PATH_SIZE], log[VXC_PATH_SIZE], path[VXC_PATH_SIZE];
    vxc_format(log, sizeof log, "%s.pcp", vxc_stem(stem, reading->path));
    if (!vxc_reading_user_has(reading, "drift") && !vxc_reading_user_has(reading, "white-level") &&
        vxc_find_entry(path, reading->folder, log))
        check_open_beam(reading, path, vxc_reading_number(reading, "white-level"));
    vxc_field name = vxc_field_of(reading->path, "the name");
    if (!vxc_find_views(reading, name, reading->folder, stem, 5))
        vxc_reading_set_text(reading, "projections", name, reading->folder);
}

static void describe(vxc_reading *reading) {
    vxc_keys_read(reading, read_keys);
}

const vxc_file_format vxc_waygate_format = {.name = "Waygate",
                                            .endings = ".pca",
                                            .describe = describe,
                                            .same_scan = same_scan,
                                            .list_parts = list_parts,
                                            .numbered = true,
                                            .first_number = 1};
