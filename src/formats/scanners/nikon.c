/* Nikon's .xtekct, and the angle files beside it. */
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "formats/scanners/reading.h"

#define SECTION "XTekCT"

/* After a header, each line starts with an index and the angle. */
static size_t read_angles(vxc_reading *reading, const char *path, vxc_buffer *angles) {
    vxc_lines lines;
    size_t count = 0;
    if (!vxc_reading_lines(reading, &lines, path))
        return 0;
    int header = vxc_ends_with(path, ".txt") ? 3 : 0; /* one of these lines may hold numbers */
    for (char *line; reading->status == VXC_OK && (line = vxc_lines_next(&lines));) {
        if (!*line || lines.number <= header || (!count && !isdigit((unsigned char)*line)))
            continue;
        char *text = line + strspn(line, VXC_DIGITS);
        size_t gap = strspn(text, " \t:;");
        if (gap)
            text[gap + strcspn(text + gap, " \t:;")] = '\0';
        vxc_field field = {
            .path = path, .key = "the angle", .text = gap ? text + gap : "", .line = lines.number};
        double *angle = vxc_reading_append(reading, path, angles, &count, 1);
        if (angle)
            *angle = vxc_field_number(reading, field).number;
    }
    vxc_lines_close(&lines);
    return count;
}

static bool find_angle_file(char path[VXC_PATH_SIZE], const vxc_reading *reading,
                            const char *name) {
    char stem[VXC_PATH_SIZE], file[VXC_PATH_SIZE];
    const char *starts[] = {vxc_stem(stem, reading->path), name, ""};
    const char *ends[] = {".ang", "_ctdata.txt"};
    for (int end = 0; end < VXC_COUNT(ends); end++)
        for (int start = 0; start < VXC_COUNT(starts); start++)
            if (vxc_find_entry(path, reading->folder,
                               vxc_format(file, sizeof file, "%s%s", starts[start], ends[end])))
                return true;
    return false;
}

/* Returns whether an angle file gave the angles. */
static bool list_angles(const vxc_keys *keys, const char *name, double start, double step) {
    vxc_reading *reading = keys->reading;
    vxc_field use = vxc_keys_text(keys, "CTPro", "AngleFile_Use");
    if (!use.text)
        use = vxc_keys_text(keys, SECTION, "AngleFile_Use");
    if (use.text && !vxc_field_is_on(use) && !reading->as_stored)
        return false;
    char path[VXC_PATH_SIZE];
    if (!find_angle_file(path, reading, name)) {
        if (vxc_field_is_on(use))
            vxc_reading_doubt(reading,
                              "%s line %d: AngleFile_Use is %.20s, but no .ang or _ctdata.txt "
                              "lies beside it, so AngularStep is used; copy that file too",
                              use.path, use.line, use.text);
        return false;
    }
    vxc_buffer list = {0};
    size_t count = read_angles(reading, path, &list);
    double *angles = (double *)list.data, furthest = 0;
    size_t views = (size_t)vxc_reading_number(reading, "views");
    if (!angles || (count != views && count != views + 1)) {
        vxc_reading_doubt(reading, "%s lists %zu angles, but %s has %zu views; AngularStep is used",
                          path, count, vxc_base_name(reading->path), views);
        free(angles);
        return false;
    }
    for (size_t i = 0; i < views; i++)
        furthest = fmax(furthest, fabs(remainder(angles[i] - angles[0] - step * (double)i, 360)));
    if (furthest > fabs(step))
        vxc_reading_doubt(reading,
                          "the angles in %s, which are used, are up to %g degrees from steps of "
                          "AngularStep; say `angle-step %.10g` to use those",
                          path, furthest, step);
    /* A list counts either from InitialAngle or from the stage's zero, as its first angle shows. */
    bool relative = fabs(remainder(angles[0], 360)) < fabs(remainder(angles[0] - start, 360));
    for (size_t i = 0; relative && !reading->as_stored && i < views; i++)
        angles[i] += start;
    list.bytes = views * sizeof *angles;
    vxc_reading_set_list(reading, "angles", path, list);
    vxc_reading_set_text(reading, "angle-unit", vxc_field_of(path, "the unit"), "deg");
    return true;
}

static void read_alignment(const vxc_keys *keys, double magnification, const double pitch[2]) {
    vxc_reading *reading = keys->reading;
    vxc_field top = vxc_keys_number(keys, SECTION, "CentreOfRotationTop");
    vxc_field bottom = vxc_keys_number(keys, SECTION, "CentreOfRotationBottom");
    vxc_field object = vxc_keys_number(keys, SECTION, "ObjectOffsetX");
    vxc_field across = vxc_keys_number(keys, SECTION, "DetectorOffsetX");
    vxc_field along = vxc_keys_number(keys, SECTION, "DetectorOffsetY");
    vxc_field roll = vxc_keys_number(keys, SECTION, "ObjectRoll");
    vxc_field ends = top.number ? top : bottom, axis = object.number ? object : ends;

    double shift = object.number ? object.number * magnification : (top.number + bottom.number) / 2;
    /* A detector that lies toward the higher stored columns meets the axis at a lower one. */
    shift += reading->as_stored ? across.number : -across.number;
    vxc_reading_set_shift(reading, "center", axis.number ? axis : across, shift / pitch[0]);
    vxc_reading_set_shift(reading, "center-row", along, along.number / pitch[1]);
    double height = vxc_reading_number(reading, "rows") * pitch[1];
    if (roll.number)
        vxc_reading_set(reading, "tilt", roll, -roll.number);
    else if (top.number != bottom.number)
        vxc_reading_set(reading, "tilt", ends,
                        atan2(top.number - bottom.number, height) / VXC_DEGREE);
    vxc_keys_take_nonzero(keys, "axis-lean", SECTION, "ObjectTilt", -1);
}

static void check_region(const vxc_keys *keys, const char *option, char axis) {
    char start[16], pixels[16];
    vxc_format(start, sizeof start, "RegionStart%c", axis);
    vxc_format(pixels, sizeof pixels, "RegionPixels%c", axis);
    double end = vxc_keys_number(keys, SECTION, start).number +
                 vxc_keys_number(keys, SECTION, pixels).number;
    double extent = vxc_reading_number(keys->reading, option);
    if (end > extent)
        vxc_reading_doubt(
            keys->reading,
            "%s: DetectorPixels%c is %g, but %s and %s reach to %g; check the images' "
            "%s",
            keys->lines.path, axis, extent, start, pixels, end, option);
}

/* Shows the values of several keys as one. */
static void show_joined(const vxc_keys *keys, const char *name, const char *list) {
    char key[32], text[256] = "";
    vxc_field shown = {.path = keys->lines.path};
    for (int i = 0; *vxc_list_item(key, sizeof key, list, i); i++) {
        vxc_field field = vxc_keys_text(keys, SECTION, key);
        if (field.text)
            shown.text = vxc_append(text, sizeof text, " ", "%s=%.24s", key, field.text);
        shown.line = shown.line ? shown.line : field.line;
    }
    vxc_reading_show(keys->reading, name, shown);
}

/* `stem` is room for the file's own name, which serves if it states none. */
static vxc_field image_name(char stem[VXC_PATH_SIZE], const vxc_keys *keys) {
    vxc_field name = vxc_keys_text(keys, SECTION, "InputName");
    if (!name.text)
        name = vxc_keys_text(keys, SECTION, "Name");
    if (!name.text)
        name.text = vxc_stem(stem, keys->lines.path);
    return name;
}

/* Gives the folder and the prefix of the images that are called `name`. */
static void locate_images(char folder[VXC_PATH_SIZE], char prefix[VXC_PATH_SIZE],
                          const vxc_keys *keys, const char *name) {
    const char *separator = vxc_keys_text(keys, SECTION, "InputSeparator").text;
    vxc_find_folder(folder, keys->reading->folder,
                    vxc_keys_text(keys, SECTION, "InputFolderName").text);
    vxc_format(prefix, VXC_PATH_SIZE, "%s%s", name, separator ? separator : "_");

    /* A later reconstruction may call itself Name_01, and has no images of its own. */
    char scan[VXC_PATH_SIZE], shorter[VXC_PATH_SIZE], found[VXC_PATH_SIZE];
    size_t number = vxc_number_start(name);
    if (number < 2 || name[number - 1] != '_' || !name[number] || vxc_has_views(folder, prefix))
        return;
    vxc_format(scan, sizeof scan, "%.*s.xtekct", (int)number - 1, name);
    vxc_format(shorter, sizeof shorter, "%.*s%s", (int)number - 1, name, prefix + strlen(name));
    if (vxc_has_views(folder, shorter) || vxc_find_entry(found, keys->reading->folder, scan))
        memcpy(prefix, shorter, sizeof shorter);
}

static void read_keys(const vxc_keys *keys) {
    vxc_reading *reading = keys->reading;
    double sod = vxc_keys_take(keys, "sod", SECTION, "SrcToObject");
    double sdd = vxc_keys_take(keys, "sdd", SECTION, "SrcToDetector");
    vxc_keys_take(keys, "columns", SECTION, "DetectorPixelsX");
    vxc_keys_take(keys, "rows", SECTION, "DetectorPixelsY");
    vxc_field width = vxc_keys_need(keys, SECTION, "DetectorPixelSizeX");
    const double pitch[] = {width.number,
                            vxc_keys_need(keys, SECTION, "DetectorPixelSizeY").number};
    vxc_reading_set_pitch(reading, width, pitch[0], pitch[1]);
    vxc_keys_take(keys, "views", SECTION, "Projections");
    vxc_field step = vxc_keys_need(keys, SECTION, "AngularStep");
    vxc_field start = vxc_keys_number(keys, SECTION, "InitialAngle");
    vxc_keys_take_nonzero(keys, "white-level", SECTION, "WhiteLevel", 1);
    if (reading->status != VXC_OK)
        return;

    char stem[VXC_PATH_SIZE];
    vxc_field name = image_name(stem, keys);
    if (!list_angles(keys, name.text, start.number, step.number)) {
        vxc_reading_set(reading, "angle-step", step, step.number);
        vxc_reading_set(reading, "start-angle", start, start.number);
    }
    char folder[VXC_PATH_SIZE], prefix[VXC_PATH_SIZE];
    locate_images(folder, prefix, keys, name.text);
    if (!vxc_find_views(reading, name, folder, prefix, 0))
        vxc_reading_set_text(reading, "projections", name, folder);
    read_alignment(keys, sdd / sod, pitch);
    check_region(keys, "columns", 'X');
    check_region(keys, "rows", 'Y');
    vxc_field units = vxc_keys_text(keys, SECTION, "Units");
    if (units.text && vxc_compare_words(units.text, "mm") != 0)
        vxc_reading_doubt(reading, "%s: Units is `%.20s`, but lengths are read as mm; check them",
                          reading->path, units.text);
    show_joined(keys, "volume", "VoxelsX|VoxelsY|VoxelsZ|VoxelSizeX");
    show_joined(keys, "beam-hardening", "CoefX0|CoefX1|CoefX2|CoefX3|CoefX4|Scale");
    show_joined(keys, "scatter", "Scattering");
    show_joined(keys, "filter", "FilterType|CutOffFrequency|MedianFilterKernelSize");
}

static void describe(vxc_reading *reading) {
    reading->mounting.flip = VXC_FLIP_COLUMNS; /* as in CIL's geometry for these scanners */
    vxc_keys_read(reading, read_keys);
}

/* Each later reconstruction leaves a file of its own, for the same images. */
static bool same_scan(const char *a, const char *b) {
    char folders[2][VXC_PATH_SIZE], prefixes[2][VXC_PATH_SIZE], stem[VXC_PATH_SIZE];
    for (int i = 0; i < 2; i++) {
        vxc_reading reading = {.path = i ? b : a};
        vxc_folder_of(reading.folder, reading.path);
        vxc_keys keys;
        vxc_keys_open(&keys, &reading, reading.path);
        locate_images(folders[i], prefixes[i], &keys, image_name(stem, &keys).text);
        vxc_keys_close(&keys);
    }
    return strcmp(folders[0], folders[1]) == 0 && vxc_compare_words(prefixes[0], prefixes[1]) == 0;
}

const vxc_file_format vxc_nikon_format = {.name = "Nikon",
                                          .endings = ".xtekct",
                                          .describe = describe,
                                          .same_scan = same_scan,
                                          .numbered = true,
                                          .first_number = 1};
