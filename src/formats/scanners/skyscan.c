/* Bruker SkyScan's .log. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "formats/scanners/reading.h"

#define SECTION "Acquisition"
#define LATER "Reconstruction"

/* Takes an ending such as ~01 off a name, and returns its number, or -1. */
static int cut_part(char *name) {
    char *tilde = strrchr(name, '~');
    size_t digits = tilde ? strspn(tilde + 1, VXC_DIGITS) : 0;
    if (!digits || digits > 3 || tilde[1 + digits + strspn(tilde + 1 + digits, "_")])
        return -1;
    *tilde = '\0';
    return (int)strtol(tilde + 1, NULL, 10);
}

/* The name that all the logs of a scan share. Returns the part that this one is for, or -1. */
static int scan_name(char name[VXC_PATH_SIZE], const char *path) {
    if (vxc_ends_with(vxc_stem(name, path), "_rec"))
        name[strlen(name) - strlen("_rec")] = '\0';
    int part = cut_part(name);
    while (vxc_ends_with(name, "_"))
        name[strlen(name) - 1] = '\0';
    return part;
}

static bool same_scan(const char *a, const char *b) {
    char first[VXC_PATH_SIZE], second[VXC_PATH_SIZE];
    scan_name(first, a);
    scan_name(second, b);
    return vxc_compare_words(first, second) == 0;
}

static bool says(const vxc_keys *keys, const char *key, const char *word) {
    const char *text = vxc_keys_text(keys, SECTION, key).text;
    return text && vxc_compare_words(text, word) == 0;
}

static void read_pitch(const vxc_keys *keys, double magnification) {
    vxc_field image = vxc_keys_need(keys, SECTION, "Image Pixel Size (um)");
    vxc_field camera = vxc_keys_number(keys, "System", "Camera Pixel Size (um)");
    const char *binning = vxc_keys_text(keys, SECTION, "Camera binning").text;
    double pitch = image.number * magnification, bin = 0;
    vxc_reading_set_pitch(keys->reading, image, pitch / 1000, pitch / 1000);
    double rounding = 0.005 * magnification; /* some logs have only two decimals */
    if (camera.text && binning && vxc_scan_number(&binning, &bin) &&
        fabs(camera.number * bin - pitch) > 0.01 * pitch + rounding)
        vxc_reading_doubt(
            keys->reading,
            "%s: Image Pixel Size gives a pitch of %.5g um, which is used, but Camera "
            "Pixel Size and binning give %.5g um; check the scale",
            image.path, pitch, camera.number * bin);
}

static void read_angles(const vxc_keys *keys, double views) {
    vxc_reading *reading = keys->reading;
    vxc_field step = vxc_keys_need(keys, SECTION, "Rotation Step (deg)");
    vxc_field start = vxc_keys_number(keys, SECTION, "Scanning Start Angle");
    double sense = says(keys, "Rotation Direction", "CW") ? -1 : 1;
    vxc_reading_set(reading, "angle-step", step, sense * step.number);
    vxc_reading_set(reading, "start-angle", start, sense * start.number);
    if (says(keys, "Use 360 Rotation", "YES") && (views + 1.5) * fabs(step.number) < 360)
        vxc_reading_doubt(reading,
                          "%s: Use 360 Rotation is YES, but %g files in steps of %g cover only %g "
                          "degrees; check angle-step",
                          step.path, views, step.number, views * step.number);
    vxc_field path = vxc_keys_text(keys, SECTION, "Scanning Trajectory");
    if (path.text && (strcasestr(path.text, "spiral") || strcasestr(path.text, "helical")) &&
        !vxc_reading_user_has(reading, "feed") && !vxc_reading_user_has(reading, "vectors"))
        vxc_reading_refuse(reading,
                           "%s line %d: the trajectory is %.40s, but its rise is not read from the "
                           "log; give `feed`, in mm for each turn",
                           path.path, path.line, path.text);
}

static void read_alignment(const vxc_keys *keys, int part, double rows) {
    char key[48];
    vxc_format(key, sizeof key, "Sub-scan post alignment [%d]", part);
    vxc_field shift = vxc_keys_number(keys, LATER, key);
    if (!shift.text)
        shift = vxc_keys_number(keys, LATER, "Postalignment");
    vxc_field line = vxc_keys_number(keys, SECTION, "Optical Axis (line)");
    vxc_reading_set_shift(keys->reading, "center", shift, shift.number);
    vxc_reading_set_shift(keys->reading, "center-row", line, line.number - (rows - 1) / 2);
    if (line.text) { /* readers disagree on the edge that it counts from */
        char other[32];
        keys->reading->either_edge = fabs(rows - 1 - 2 * line.number) >= 2;
        line.text = vxc_format(other, sizeof other, "%g", rows - 1 - line.number);
        vxc_reading_show(keys->reading, "center-row-from-bottom", line);
    }
    vxc_keys_take_nonzero(keys, "tilt", SECTION, "Image Rotation", 1);
}

/* A reconstruction's log may lie in a folder below the views. */
static void find_images(const vxc_keys *keys, vxc_field prefix) {
    vxc_reading *reading = keys->reading;
    char above[VXC_PATH_SIZE];
    int digits =
        (int)fmin(fabs(vxc_keys_number(keys, SECTION, "Filename Index Length").number), 20);
    if (!vxc_find_views(reading, prefix, reading->folder, prefix.text, digits) &&
        vxc_ends_with(reading->path, "_rec.log") &&
        vxc_path_join(above, reading->folder, "..", NULL) == VXC_OK) {
        vxc_find_views(reading, prefix, above, prefix.text, digits);
        vxc_skyscan_shifts(reading, above, prefix.text);
    }
    vxc_skyscan_shifts(reading, reading->folder, prefix.text);
}

static void read_keys(const vxc_keys *keys, const char *prefix, int part) {
    vxc_reading *reading = keys->reading;
    double sod = vxc_keys_take(keys, "sod", SECTION, "Object to Source (mm)");
    double sdd = vxc_keys_take(keys, "sdd", SECTION, "Camera to Source (mm)");
    double views = vxc_keys_take(keys, "views", SECTION, "Number Of Files");
    double rows = vxc_keys_take(keys, "rows", SECTION, "Number Of Rows");
    vxc_keys_take(keys, "columns", SECTION, "Number Of Columns");
    if (reading->status != VXC_OK)
        return;
    const char *model = vxc_keys_text(keys, "System", "Scanner").text;
    reading->overcounts = model && strstr(model, "1172");
    read_pitch(keys, sdd / sod);
    read_angles(keys, views);
    read_alignment(keys, part, rows);
    vxc_keys_take_nonzero(keys, "white-level", SECTION, "Reference Intensity", 1);
    vxc_reading_show(reading, "beam-hardening",
                     vxc_keys_text(keys, LATER, "Beam Hardening Correction (%)"));
    vxc_reading_show(reading, "rings", vxc_keys_text(keys, LATER, "Ring Artifact Correction"));
    vxc_reading_show(reading, "smoothing", vxc_keys_text(keys, LATER, "Smoothing"));
    vxc_field named = vxc_keys_text(keys, SECTION, "Filename Prefix");
    named.text = prefix;
    find_images(keys, named);
}

static void describe(vxc_reading *reading) {
    char prefix[VXC_PATH_SIZE], shared[VXC_PATH_SIZE], name[VXC_PATH_SIZE], own[VXC_PATH_SIZE];
    vxc_keys keys;
    vxc_keys_open(&keys, reading, reading->path);
    const char *stated = vxc_keys_text(&keys, SECTION, "Filename Prefix").text;
    vxc_format(prefix, sizeof prefix, "%s", stated ? stated : vxc_stem(name, reading->path));
    double parts = vxc_keys_number(&keys, SECTION, "Number of connected scans").number;
    int part = -1;
    if (parts > 1) {
        int stated_part = cut_part(vxc_format(shared, sizeof shared, "%s", prefix));
        int named_part = scan_name(name, reading->path);
        part = VXC_MAX(named_part, 0);
        if (part != stated_part)
            vxc_format(prefix, sizeof prefix, "%s~%02d", shared, part);
        int count = (int)fmin(parts, 1000);
        char names[VXC_MESSAGE_SIZE / 2] = "";
        for (int i = 0; i < count; i++)
            if (i != part)
                vxc_append(names, sizeof names, ", ", "%s~%02d.log", shared, i);
        if (!vxc_reading_user_has(reading, "heights"))
            vxc_warn(reading->report, "connected-scans",
                     "%s is of %d connected scans, and only %.200s~%02d is read; to join them, say "
                     "`heights metadata`, or for another, name %s",
                     reading->path, count, shared, part, names);
        /* The overall log stands for the first part's, but a reconstruction's holds more. */
        if (named_part < 0 && !vxc_ends_with(reading->path, "_rec.log") &&
            vxc_find_entry(own, reading->folder, vxc_format(name, sizeof name, "%s.log", prefix))) {
            vxc_keys_close(&keys);
            vxc_reading_try(reading, vxc_inputs_add(reading->inputs, own, reading->report));
            vxc_keys_open(&keys, reading, own);
        }
    }
    read_keys(&keys, prefix, part);
    const char *position = vxc_keys_text(&keys, SECTION, "Scanning position").text;
    reading->stacking.is_part = parts > 1;
    reading->stacking.has_position = position &&
                                     vxc_scan_number(&position, &reading->stacking.position) &&
                                     (!*position || vxc_compare_words(position, "mm") == 0);
    vxc_keys_close(&keys);
}

/* A reconstruction's log may lie in a folder below the parts' own. */
static vxc_status list_parts(vxc_inputs *parts, const char *path, vxc_report *report) {
    char shared[VXC_PATH_SIZE], name[VXC_PATH_SIZE], found[VXC_PATH_SIZE], above[VXC_PATH_SIZE];
    vxc_reading reading = {.path = path, .report = report};
    vxc_keys keys;
    vxc_keys_open(&keys, &reading, path);
    const char *stated = vxc_keys_text(&keys, SECTION, "Filename Prefix").text;
    cut_part(vxc_format(shared, sizeof shared, "%s", stated ? stated : vxc_stem(name, path)));
    int count =
        (int)fmin(vxc_keys_number(&keys, SECTION, "Number of connected scans").number, 1000);
    vxc_keys_close(&keys);
    VXC_TRY(reading.status);
    VXC_TRY(vxc_path_join(above, vxc_folder_of(reading.folder, path), "..", report));
    for (int i = 0; count > 1 && i < count; i++) {
        vxc_format(name, sizeof name, "%s~%02d.log", shared, i);
        if (!vxc_find_entry(found, reading.folder, name) &&
            !(vxc_ends_with(path, "_rec.log") && vxc_find_entry(found, above, name)))
            return vxc_refuse(report,
                              "%s is of %d connected scans, but %s is not beside it; copy that, or "
                              "name the logs to join as inputs",
                              path, count, name);
        VXC_TRY(vxc_inputs_add(parts, found, report));
    }
    return VXC_OK;
}

static bool recognise(const char *start) {
    return strcasestr(start, "Object to Source");
}

const vxc_file_format vxc_skyscan_format = {.name = "SkyScan",
                                            .endings = ".log",
                                            .recognise = recognise,
                                            .describe = describe,
                                            .same_scan = same_scan,
                                            .list_parts = list_parts,
                                            .numbered = true,
                                            .first_number = 0};
