/* Waygate's phoenix .pca. */
#include <math.h>

#include "io/scanner_keys.h"

/* `key` is a pixel index, and `more` is added to it. */
static void read_center(const vxc_keys *keys, vxc_option_id id, const char *key, double extent,
                        vxc_field more) {
    vxc_field index = vxc_keys_number(keys, "Geometry", key);
    double shift = index.text ? index.number - (extent - 1) / 2 : 0;
    vxc_reading_set_shift(keys->reading, id, more.number ? more : index, shift + more.number);
}

static void read_angle(const vxc_keys *keys, vxc_option_id id, const char *key) {
    vxc_field angle = vxc_keys_number(keys, "Geometry", key);
    if (angle.number)
        vxc_reading_set(keys->reading, id, angle, angle.number);
}

static void cross_check(const vxc_keys *keys, const char *section, const char *key,
                        const char *formula, double used) {
    vxc_field field = vxc_keys_number(keys, section, key);
    if (field.text && fabs(field.number / used - 1) > 0.005)
        vxc_reading_doubt(keys->reading, "%s line %d: %s is %g, but %s is %g, which is used",
                          field.path, field.line, key, field.number, formula, used);
}

static void read_keys(const vxc_keys *keys) {
    vxc_reading *reading = keys->reading;
    double sod = vxc_keys_take(keys, OPT_SOD, "Geometry", "FOD");
    double sdd = vxc_keys_take(keys, OPT_SDD, "Geometry", "FDD");
    vxc_field voxel = vxc_keys_need(keys, "Geometry", "VoxelSizeX");
    vxc_field height = vxc_keys_number(keys, "Geometry", "VoxelSizeY");
    double views = vxc_keys_take(keys, OPT_VIEWS, "CT", "NumberImages");
    vxc_field sector = vxc_keys_need(keys, "CT", "RotationSector");
    double columns = vxc_keys_take(keys, OPT_COLUMNS, "Image", "DimX");
    double rows = vxc_keys_take(keys, OPT_ROWS, "Image", "DimY");
    vxc_field white = vxc_keys_number(keys, "Image", "FreeRay");
    if (reading->status != VXC_OK)
        return;

    double pitch = voxel.number * sdd / sod;
    vxc_reading_set_pitch(reading, voxel, pitch, height.text ? height.number * sdd / sod : pitch);
    vxc_reading_set(reading, OPT_ANGLE_STEP, sector, sector.number / views);
    if (white.number)
        vxc_reading_set(reading, OPT_WHITE_LEVEL, white, white.number);
    read_center(keys, OPT_CENTER, "cx", columns, vxc_keys_number(keys, "Geometry", "CalibValue"));
    read_center(keys, OPT_CENTER_ROW, "cy", rows, (vxc_field){0});
    read_angle(keys, OPT_TILT, "DetectorRot");
    read_angle(keys, OPT_AXIS_LEAN, "Tilt");
    cross_check(keys, "Geometry", "Magnification", "FDD / FOD", sdd / sod);
    cross_check(keys, "Detector", "PixelsizeX", "VoxelSizeX * FDD / FOD", pitch);
    vxc_reading_show(reading, "beam-hardening", vxc_keys_text(keys, "BHC_Values", "BHC_Param"));

    char stem[VXC_PATH_SIZE];
    vxc_field name = {reading->path, "the name", vxc_stem(stem, reading->path)};
    if (!vxc_find_views(reading, name, reading->folder, stem, 5))
        vxc_reading_set_text(reading, OPT_PROJECTIONS, name, reading->folder);
}

static void read_file(vxc_reading *reading) {
    vxc_keys keys;
    vxc_keys_open(&keys, reading, reading->path);
    read_keys(&keys);
    vxc_keys_close(&keys);
}

const vxc_scanner_format vxc_waygate = {"Waygate", ".pca",           NULL,
                                        read_file, .numbered = true, .first_number = 1};
