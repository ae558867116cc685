/* A CTSimU scan has two files: the scenario, with the geometry, and the metadata, which names the
 * images and the scenario. Either leads to the other. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "formats/ctsimu/scenario.h"
#include "geometry/grid.h"

static bool is_scenario(const vxc_scenario *file) {
    return vxc_scenario_find(file->root, "geometry");
}

static void set_number(vxc_scenario *file, const char *option, const char *key, double number) {
    vxc_reading_set(file->reading, option, vxc_field_of(file->path, key), number);
}

/* Sets an option to the files that a name such as view_%04d.tif stands for. */
static void set_images(vxc_scenario *metadata, const char *option, const char *key) {
    const char *named = vxc_scenario_text(metadata->root, key);
    char path[VXC_PATH_SIZE], pattern[2 * VXC_PATH_SIZE + 8];
    if (!*named)
        return;
    vxc_scenario_locate(path, metadata, named);
    const char *name = vxc_base_name(path), *counter = strrchr(name, '%');
    const char *rest = counter ? counter + 1 + strspn(counter + 1, VXC_DIGITS) : "";
    char *end = pattern;
    for (const char *c = path; *rest == 'd' && *c; c++) {
        if (c >= name && strchr("*?[\\", *c))
            *end++ = '\\';
        if (c == counter)
            end = stpcpy(end, "[0-9]*");
        else if (c < counter || c > rest)
            *end++ = *c;
    }
    *end = '\0';
    vxc_reading_set_text(metadata->reading, option, vxc_field_of(metadata->path, key),
                         *pattern ? pattern : path);
}

#define PROJECTIONS "output/projections/"

static double projections_number(vxc_scenario *metadata, const char *key, vxc_quantity quantity) {
    return vxc_scenario_number(metadata, metadata->root, key, quantity, 0);
}

static void take_raw_layout(vxc_scenario *metadata, const double size[2]) {
    vxc_reading *reading = metadata->reading;
    vxc_field from = vxc_field_of(metadata->path, "output/projections");
    const char *order = vxc_scenario_text(metadata->root, PROJECTIONS "byteorder");
    vxc_reading_set_text(reading, "raw-shape", from,
                         vxc_format((char[64]){0}, 64, "%.15g, %.15g", size[0], size[1]));
    vxc_reading_set_text(reading, "raw-type", from,
                         vxc_scenario_text(metadata->root, PROJECTIONS "datatype"));
    vxc_reading_set_text(reading, "raw-order", from, *order ? order : "little");
    double each = projections_number(metadata, PROJECTIONS "headersize/image", VXC_SCENARIO_PLAIN);
    if (each != 0 && !strchr(vxc_scenario_text(metadata->root, PROJECTIONS "filename"), '%'))
        vxc_reading_refuse(reading,
                           "%s puts a header before each image of one raw file, which is not "
                           "supported; save the views as a series",
                           metadata->path);
    set_number(metadata, "raw-header", "headersize",
               each +
                   projections_number(metadata, PROJECTIONS "headersize/file", VXC_SCENARIO_PLAIN));
}

/* What the metadata says of the images beats the scenario. Their pitch serves only without one. */
static void take_images(vxc_scenario *metadata, bool has_scenario) {
    vxc_reading *reading = metadata->reading;
    const json_t *root = metadata->root;
    const double size[] = {
        projections_number(metadata, PROJECTIONS "dimensions/x", VXC_SCENARIO_PLAIN),
        projections_number(metadata, PROJECTIONS "dimensions/y", VXC_SCENARIO_PLAIN)};
    const double pitch[] = {
        projections_number(metadata, PROJECTIONS "pixelsize/x", VXC_SCENARIO_LENGTH),
        projections_number(metadata, PROJECTIONS "pixelsize/y", VXC_SCENARIO_LENGTH)};
    if (!has_scenario && pitch[0] > 0 && pitch[1] > 0)
        vxc_reading_set_pitch(reading, vxc_field_of(metadata->path, "pixelsize"), pitch[0],
                              pitch[1]);
    set_images(metadata, "projections", PROJECTIONS "filename");
    if (vxc_ends_with(vxc_scenario_text(root, PROJECTIONS "filename"), ".raw"))
        take_raw_layout(metadata, size);

    bool flattened = vxc_scenario_flag(root, PROJECTIONS "flat_field/projections_corrected", false);
    bool darkened = vxc_scenario_flag(root, PROJECTIONS "dark_field/projections_corrected", false);
    double white = projections_number(metadata, PROJECTIONS "max_intensity", VXC_SCENARIO_PLAIN);
    if (white > 0)
        set_number(metadata, "white-level", "max_intensity", white);
    if (flattened) /* to a scale that no file states */
        vxc_reading_set_text(reading, "white-level", vxc_field_of(metadata->path, "flat_field"),
                             "auto");
    if (!flattened && !vxc_reading_user_has(reading, "white-level") &&
        projections_number(metadata, PROJECTIONS "flat_field/number", VXC_SCENARIO_PLAIN) > 0)
        set_images(metadata, "flat", PROJECTIONS "flat_field/filename");
    if (!flattened && !darkened &&
        projections_number(metadata, PROJECTIONS "dark_field/number", VXC_SCENARIO_PLAIN) > 0)
        set_images(metadata, "dark", PROJECTIONS "dark_field/filename");
}

/* Without images, `info` shows these in place of the means of the vectors. */
static void show_first_view(vxc_scenario *file, bool parallel) {
    const double *view = file->reading->get(file->reading, "vectors").list;
    if (file->reading->status != VXC_OK)
        return;
    vxc_reading_set_pitch(file->reading, vxc_field_of(file->path, "pixel_pitch"),
                          sqrt(vxc_dot(view + 6, view + 6)), sqrt(vxc_dot(view + 9, view + 9)));
    if (parallel)
        return;
    set_number(file, "sod", "geometry", hypot(view[0], view[1]));
    set_number(file, "sdd", "geometry", hypot(view[3] - view[0], view[4] - view[1]));
}

static void take_scenario(vxc_scenario *file) {
    vxc_reading *reading = file->reading;
    const json_t *root = file->root;
    const char *type = vxc_scenario_text(root, "geometry/source/type");
    bool parallel = vxc_compare_words(type, "parallel") == 0;
    if (*type && !parallel && vxc_compare_words(type, "cone") != 0)
        vxc_reading_refuse(reading, "%s has a source of the type `%.40s`; use cone or parallel",
                           file->path, type);
    if (parallel)
        vxc_reading_set_text(reading, "beam", vxc_field_of(file->path, "type"), "parallel");
    double binning[2];
    for (int i = 0; i < 2; i++) {
        const char *side = i ? "detector/rows" : "detector/columns";
        binning[i] = vxc_scenario_number(
            file, root, i ? "acquisition/pixel_binning/v" : "acquisition/pixel_binning/u",
            VXC_SCENARIO_PLAIN, 1);
        double pixels = vxc_scenario_number(file, root, side, VXC_SCENARIO_PLAIN, NAN);
        if (binning[i] < 1 || fmod(pixels, binning[i]) != 0)
            vxc_reading_refuse(reading,
                               "%s: %s is %g, which is not a multiple of the binning, %g, so the "
                               "images' middle is unknown; correct one",
                               file->path, side, pixels, binning[i]);
        else
            set_number(file, vxc_base_name(side), side, pixels / binning[i]);
    }
    const char *count = "acquisition/number_of_projections";
    set_number(file, "views", count,
               vxc_scenario_number(file, root, count, VXC_SCENARIO_PLAIN, NAN));
    double white =
        vxc_scenario_number(file, root, "detector/gray_value/imax", VXC_SCENARIO_PLAIN, 0);
    if (white > 0 && !vxc_scenario_find(root, "detector/gray_value/factor/value") &&
        !*vxc_scenario_text(root, "detector/gray_value/intensity_characteristics_file") &&
        !vxc_scenario_flag(root, "acquisition/flat_field/correction", false))
        set_number(file, "white-level", "imax", white);
    if (reading->status != VXC_OK)
        return;
    file->views = (int)vxc_reading_number(reading, "views");
    vxc_scenario_trajectory(file, binning, parallel);
    show_first_view(file, parallel);
    if (file->unknown)
        vxc_reading_show(reading, "unknown-deviations",
                         (vxc_field){.path = file->path,
                                     .text = vxc_format((char[16]){0}, 16, "%d", file->unknown)});
}

/* A detector's offset needs a dark, unless the views have been corrected. */
static void check_dark(vxc_scenario *file, const vxc_scenario *metadata) {
    vxc_reading *reading = file->reading;
    double dark =
        vxc_scenario_number(file, file->root, "detector/gray_value/imin", VXC_SCENARIO_PLAIN, 0);
    if (dark != 0 && !vxc_reading_has(reading, "dark") && !vxc_reading_user_has(reading, "dark") &&
        !vxc_scenario_flag(file->root, "acquisition/dark_field/correction", false) &&
        !vxc_scenario_flag(metadata->root, PROJECTIONS "dark_field/projections_corrected", false))
        vxc_warn(
            reading->report, "metadata-unused",
            "%s gives an imin of %g, but names no dark, so that is not subtracted; give `dark`",
            file->path, dark);
}

static bool find_scenario(char path[VXC_PATH_SIZE], const vxc_scenario *metadata) {
    const char *named =
        vxc_scenario_text(metadata->root, "acquisition_geometry/path_to_CTSimU_JSON");
    if (!*named)
        named = vxc_scenario_text(metadata->root, "output/acquisitionGeometry/path_to_CTSimU_JSON");
    return *named && vxc_scenario_locate(path, metadata, named);
}

/* The simulation names its results after the scenario. Without metadata, the images will do. */
static bool find_metadata(char path[VXC_PATH_SIZE], vxc_reading *reading) {
    char stem[VXC_PATH_SIZE], name[VXC_PATH_SIZE], below[VXC_PATH_SIZE], folders[3][VXC_PATH_SIZE];
    vxc_stem(stem, reading->path);
    vxc_find_folder(folders[0], reading->folder, "projections");
    vxc_find_folder(folders[1], reading->folder,
                    vxc_format(below, sizeof below, "%s/projections", stem));
    vxc_find_folder(folders[2], reading->folder, stem);
    for (int i = 0; i <= VXC_COUNT(folders); i++) {
        const char *folder = i < VXC_COUNT(folders) ? folders[i] : reading->folder;
        if (vxc_find_entry(path, folder, vxc_format(name, sizeof name, "%s_metadata.json", stem)))
            return true;
        if (vxc_has_views(folder, vxc_format(name, sizeof name, "%s_", stem)))
            return !vxc_find_views(reading, vxc_field_of(reading->path, "its name"), folder, name,
                                   0);
    }
    return false;
}

static void describe(vxc_reading *reading) {
    vxc_scenario named, other = {0};
    char path[VXC_PATH_SIZE];
    if (!vxc_scenario_load(&named, reading, reading->path))
        return;
    bool is_named = is_scenario(&named);
    vxc_scenario *scenario = is_named ? &named : &other, *metadata = is_named ? &other : &named;
    if (!is_named && !vxc_scenario_find(named.root, "output/projections"))
        vxc_reading_refuse(reading,
                           "%s is neither a CTSimU scenario nor the metadata of its projections; "
                           "name one of those",
                           reading->path);
    else if (is_named ? find_metadata(path, reading) : find_scenario(path, &named))
        vxc_scenario_load(&other, reading, path);
    else if (!is_named)
        vxc_warn(reading->report, "metadata-unused",
                 "the scenario of %s is not found, so the geometry has to come from options; copy "
                 "it to where path_to_CTSimU_JSON says",
                 reading->path);
    if (scenario->root)
        take_scenario(scenario);
    if (metadata->root)
        take_images(metadata, scenario->root);
    if (scenario->root && reading->status == VXC_OK)
        check_dark(scenario, metadata);
    json_decref(named.root);
    json_decref(other.root);
}

static bool recognise(const char *start) {
    return strstr(start, "\"CTSimU Scenario\"") ||
           (strstr(start, "CTSimU") && strstr(start, "\"projections\""));
}

/* As NAME.json and NAME_metadata.json are. */
static bool same_scan(const char *a, const char *b) {
    char stems[2][VXC_PATH_SIZE];
    size_t length = VXC_MIN(strlen(vxc_stem(stems[0], a)), strlen(vxc_stem(stems[1], b)));
    const char *rest = stems[stems[1][length] != '\0'] + length;
    return strncmp(stems[0], stems[1], length) == 0 &&
           vxc_list_index("_metadata|_recon_metadata", rest) >= 0;
}

const vxc_file_format vxc_ctsimu_format = {.name = "CTSimU",
                                           .endings = ".json",
                                           .recognise = recognise,
                                           .describe = describe,
                                           .same_scan = same_scan};
