/* Nikon's .xtekct, and the angle files beside it. */
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "io/scanner_keys.h"

#define SECTION "XTekCT"

/* After a header, each line starts with an index and the angle. */
static size_t read_angles(vxc_reading *reading, const char *path, double **angles) {
    vxc_lines lines;
    size_t count = 0;
    if (!vxc_reading_try(reading, vxc_inputs_add(reading->inputs, path, reading->report)) ||
        !vxc_reading_try(reading, vxc_lines_open(&lines, path, reading->report)))
        return 0;
    int header = vxc_ends_with(path, ".txt") ? 3 : 0; /* one of these lines may hold numbers */
    for (char *line; reading->status == VXC_OK && (line = vxc_lines_next(&lines));) {
        if (!*line)
            continue;
        if (lines.number <= header || (!count && !isdigit((unsigned char)*line)))
            continue;
        char *text = line + strspn(line, VXC_DIGITS);
        size_t gap = strspn(text, " \t:;");
        if (gap)
            text[gap + strcspn(text + gap, " \t:;")] = '\0';
        vxc_field field = {path, "the angle", gap ? text + gap : "", lines.number};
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
static bool list_angles(vxc_reading *reading, const char *name, double step) {
    char path[VXC_PATH_SIZE];
    if (!find_angle_file(path, reading, name))
        return false;
    double *angles = NULL, furthest = 0;
    size_t count = read_angles(reading, path, &angles);
    size_t views = (size_t)vxc_integer(reading->options, OPT_VIEWS);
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
    vxc_reading_set_list(reading, OPT_ANGLES, path, angles, views);
    vxc_reading_set_text(reading, OPT_ANGLE_UNIT, (vxc_field){path, "the unit", ""}, "deg");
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
    vxc_field lean = vxc_keys_number(keys, SECTION, "ObjectTilt");
    vxc_field ends = top.number ? top : bottom, axis = object.number ? object : ends;

    double shift = object.number ? object.number * magnification : (top.number + bottom.number) / 2;
    vxc_reading_set_shift(reading, OPT_CENTER, axis.number ? axis : across,
                          (shift + across.number) / pitch[0]);
    vxc_reading_set_shift(reading, OPT_CENTER_ROW, along, along.number / pitch[1]);
    double height = vxc_number(reading->options, OPT_ROWS) * pitch[1];
    if (roll.number)
        vxc_reading_set(reading, OPT_TILT, roll, -roll.number);
    else if (top.number != bottom.number)
        vxc_reading_set(reading, OPT_TILT, ends,
                        atan2(top.number - bottom.number, height) / VXC_DEGREE);
    if (lean.number)
        vxc_reading_set(reading, OPT_AXIS_LEAN, lean, -lean.number);
}

static void check_region(const vxc_keys *keys, vxc_option_id id, char axis) {
    char start[16], pixels[16];
    vxc_format(start, sizeof start, "RegionStart%c", axis);
    vxc_format(pixels, sizeof pixels, "RegionPixels%c", axis);
    double end = vxc_keys_number(keys, SECTION, start).number +
                 vxc_keys_number(keys, SECTION, pixels).number;
    double extent = vxc_number(keys->reading->options, id);
    if (end > extent)
        vxc_reading_doubt(
            keys->reading,
            "%s: DetectorPixels%c is %g, but %s and %s reach to %g; check the images' "
            "%s",
            keys->lines.path, axis, extent, start, pixels, end, vxc_name(id));
}

/* Shows the values of several keys as one. */
static void show_joined(const vxc_keys *keys, const char *name, const char *list) {
    char key[32], text[256] = "";
    vxc_field shown = {keys->lines.path};
    for (int i = 0; *vxc_list_item(key, sizeof key, list, i); i++) {
        vxc_field field = vxc_keys_text(keys, SECTION, key);
        size_t used = strlen(text);
        if (!field.text)
            continue;
        vxc_format(text + used, sizeof text - used, "%s%s=%.24s", used ? " " : "", key, field.text);
        shown = (vxc_field){field.path, name, text, used ? shown.line : field.line};
    }
    vxc_reading_show(keys->reading, name, shown);
}

static void find_images(const vxc_keys *keys, vxc_field name) {
    vxc_reading *reading = keys->reading;
    char folder[VXC_PATH_SIZE], prefix[VXC_PATH_SIZE];
    const char *separator = vxc_keys_text(keys, SECTION, "InputSeparator").text;
    vxc_find_folder(folder, reading, vxc_keys_text(keys, SECTION, "InputFolderName").text);
    vxc_format(prefix, sizeof prefix, "%s%s", name.text, separator ? separator : "_");
    if (!vxc_find_views(reading, name, folder, prefix, 0))
        vxc_reading_set_text(reading, OPT_PROJECTIONS, name, folder);
}

static void read_keys(const vxc_keys *keys) {
    vxc_reading *reading = keys->reading;
    double sod = vxc_keys_take(keys, OPT_SOD, SECTION, "SrcToObject");
    double sdd = vxc_keys_take(keys, OPT_SDD, SECTION, "SrcToDetector");
    vxc_keys_take(keys, OPT_COLUMNS, SECTION, "DetectorPixelsX");
    vxc_keys_take(keys, OPT_ROWS, SECTION, "DetectorPixelsY");
    vxc_field width = vxc_keys_need(keys, SECTION, "DetectorPixelSizeX");
    const double pitch[] = {width.number,
                            vxc_keys_need(keys, SECTION, "DetectorPixelSizeY").number};
    vxc_reading_set_pitch(reading, width, pitch[0], pitch[1]);
    vxc_keys_take(keys, OPT_VIEWS, SECTION, "Projections");
    vxc_field step = vxc_keys_need(keys, SECTION, "AngularStep");
    vxc_field start = vxc_keys_number(keys, SECTION, "InitialAngle");
    vxc_field white = vxc_keys_number(keys, SECTION, "WhiteLevel");
    if (white.number)
        vxc_reading_set(reading, OPT_WHITE_LEVEL, white, white.number);
    if (reading->status != VXC_OK)
        return;

    char stem[VXC_PATH_SIZE];
    vxc_field name = vxc_keys_text(keys, SECTION, "InputName");
    if (!name.text)
        name = vxc_keys_text(keys, SECTION, "Name");
    if (!name.text)
        name.text = vxc_stem(stem, reading->path);
    if (!list_angles(reading, name.text, step.number)) {
        vxc_reading_set(reading, OPT_ANGLE_STEP, step, step.number);
        vxc_reading_set(reading, OPT_START_ANGLE, start, start.number);
    }
    find_images(keys, name);
    read_alignment(keys, sdd / sod, pitch);
    check_region(keys, OPT_COLUMNS, 'X');
    check_region(keys, OPT_ROWS, 'Y');
    vxc_field units = vxc_keys_text(keys, SECTION, "Units");
    if (units.text && strcasecmp(units.text, "mm") != 0)
        vxc_reading_doubt(reading, "%s: Units is `%.20s`, but lengths are read as mm; check them",
                          reading->path, units.text);
    show_joined(keys, "volume", "VoxelsX|VoxelsY|VoxelsZ|VoxelSizeX");
    show_joined(keys, "beam-hardening", "CoefX0|CoefX1|CoefX2|CoefX3|CoefX4|Scale");
    show_joined(keys, "scatter", "Scattering");
    show_joined(keys, "filter", "FilterType|CutOffFrequency|MedianFilterKernelSize");
}

static void read_file(vxc_reading *reading) {
    vxc_keys keys;
    vxc_keys_open(&keys, reading, reading->path);
    read_keys(&keys);
    vxc_keys_close(&keys);
}

const vxc_scanner_format vxc_nikon = {"Nikon",   ".xtekct",        NULL,
                                      read_file, .numbered = true, .first_number = 1};
