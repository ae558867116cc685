/* What an HDF5 file says of its scan, as options. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "io/files.h"
#include "io/hdf5_layout.h"
#include "io/hdf5_read.h"

#ifdef VXC_HAS_HDF5
enum { SINOGRAMS = 1 }; /* the index of that choice */

typedef struct {
    vxc_hdf5 file;
    vxc_hdf5_layout layout;
    vxc_options *options;
    vxc_inputs *inputs;
    vxc_report *report;
} reader;

static vxc_setting setting_from(const reader *self, const char *name) {
    vxc_setting setting = {VXC_LEVEL_SCAN};
    vxc_format(setting.origin, sizeof setting.origin, "%.60s %.90s", vxc_base_name(self->file.path),
               name);
    return setting;
}

/* Goes through the option's text, and so through its checks. */
static vxc_status put(reader *self, vxc_option_id id, const char *name, const char *text) {
    char where[VXC_MESSAGE_SIZE];
    vxc_setting setting = setting_from(self, name);
    vxc_format(where, sizeof where, "%s %s: ", self->file.path, name);
    VXC_TRY(vxc_setting_parse(&setting, id, text, where, self->report));
    vxc_options_put(self->options, id, &setting);
    return VXC_OK;
}

static vxc_status take_reference(reader *self, vxc_option_id id, vxc_role role) {
    if (vxc_stated(self->options, id) ||
        vxc_integer(self->options, OPT_INPUT_KIND) == VXC_INPUT_ATTENUATION ||
        (id == OPT_FLAT && vxc_stated(self->options, OPT_WHITE_LEVEL)))
        return VXC_OK;
    const vxc_hdf5_layout *layout = &self->layout;
    vxc_hdf5_frames frames;
    vxc_status status = vxc_hdf5_select(&frames, &self->file, layout, role, self->report);
    free(frames.indices);
    if (status != VXC_OK || !frames.count)
        return status;
    if (!*layout->key)
        VXC_TRY(
            vxc_hdf5_require_values(&self->file, layout->frames[role], self->inputs, self->report));
    return put(self, id, *layout->key ? layout->key : layout->frames[role], self->file.path);
}

static vxc_status take_angle_unit(reader *self, const vxc_table *angles) {
    const char *name = self->layout.angles;
    char text[64];
    const char *units = vxc_hdf5_attribute(text, &self->file, name, "units");
    if (vxc_list_index("deg|degree|degrees|\xC2\xB0", units) >= 0)
        return put(self, OPT_ANGLE_UNIT, name, "deg");
    if (vxc_list_index("rad|radian|radians", units) >= 0)
        return put(self, OPT_ANGLE_UNIT, name, "rad");
    if (*units)
        return vxc_refuse(self->report, "%s gives %s in `%s`; say `angle-unit deg` or `rad`",
                          self->file.path, name, units);
    double least = INFINITY, most = -INFINITY;
    for (size_t i = 0; i < angles->rows; i++) {
        least = fmin(least, angles->numbers[i]);
        most = fmax(most, angles->numbers[i]);
    }
    bool radians = most - least < 7;
    vxc_warn(self->report, "unit-assumed",
             "%s gives %s no units; the angles span %g, so they are taken as %s. If they are not, "
             "say `angle-unit`",
             self->file.path, name, most - least, radians ? "radians" : "degrees");
    return put(self, OPT_ANGLE_UNIT, "has no units; assumed", radians ? "rad" : "deg");
}

/* Leaves the angles of the views, where flats and darks have angles too. */
static vxc_status keep_views(const reader *self, vxc_table *angles, const vxc_hdf5_frames *views) {
    bool sinograms = vxc_integer(self->options, OPT_LAYOUT) == SINOGRAMS;
    size_t count = (size_t)(sinograms ? views->rows : views->count);
    if (!sinograms && angles->rows == (size_t)views->total)
        for (size_t i = 0; i < count; i++)
            angles->numbers[i] = angles->numbers[views->indices[i]];
    else if (angles->rows != count)
        return vxc_refuse(self->report,
                          "%s lists %zu angles in %s, but has %zu views; say `arc`, `angle-step` "
                          "or `angles`",
                          self->file.path, angles->rows, self->layout.angles, count);
    angles->rows = count;
    for (size_t i = 0; i < count; i++)
        if (!(fabs(angles->numbers[i]) < 1e6))
            return vxc_refuse(self->report,
                              "%s: view %zu has the angle %g in %s; say `arc`, `angle-step` or "
                              "`angles`",
                              self->file.path, i, angles->numbers[i], self->layout.angles);
    return VXC_OK;
}

static vxc_status take_angles(reader *self) {
    vxc_options *options = self->options;
    const char *name = self->layout.angles;
    if (!*name || vxc_stated(options, OPT_ARC) || vxc_stated(options, OPT_ANGLE_STEP) ||
        vxc_stated(options, OPT_ANGLES) || vxc_stated(options, OPT_VECTORS))
        return VXC_OK;
    VXC_TRY(vxc_hdf5_require_values(&self->file, name, self->inputs, self->report));
    vxc_hdf5_frames views;
    vxc_table angles = {0};
    vxc_status status =
        vxc_hdf5_select(&views, &self->file, &self->layout, VXC_ROLE_VIEWS, self->report);
    if (status == VXC_OK && views.count)
        status = vxc_hdf5_numbers(&angles, &self->file, name, self->report);
    if (status == VXC_OK && views.count)
        status = keep_views(self, &angles, &views);
    if (status == VXC_OK && views.count && !vxc_stated(options, OPT_ANGLE_UNIT))
        status = take_angle_unit(self, &angles);
    if (status == VXC_OK && angles.rows) {
        const double ends[] = {angles.numbers[0], angles.numbers[angles.rows - 1]};
        vxc_report_put(self->report, (vxc_value){"angle-range", NULL, "first and last, as stored",
                                                 VXC_VALUE_NUMBERS, 2, ends});
    }
    vxc_setting setting = setting_from(self, name);
    setting.list = angles.numbers;
    setting.list_count = angles.rows;
    vxc_options_put(options, OPT_ANGLES, &setting);
    free(views.indices);
    return status;
}

/* In mm; 0 if the unit is unknown. */
static double length_unit(const char *units) {
    static const struct {
        const char *names;
        double mm;
    } known[] = {
        {"m|meter|meters|metre|metres", 1e3},
        {"cm", 10},
        {"mm|millimeter|millimeters|millimetre|millimetres", 1},
        {"um|\xC2\xB5m|\xCE\xBCm|\xB5m|micron|microns|micrometer|micrometers|micrometre|"
         "micrometres",
         1e-3},
        {"nm", 1e-6},
    };
    for (int i = 0; i < VXC_COUNT(known); i++)
        if (vxc_list_index(known[i].names, units) >= 0)
            return known[i].mm;
    return 0;
}

typedef struct {
    double mm; /* 0 if the file does not say */
    char name[VXC_HDF5_NAME];
} length;

/* Does nothing if the length is known already, or the group has no such member. */
static vxc_status read_length(length *found, const reader *self, const char *group,
                              const char *member, vxc_option_id id) {
    char name[VXC_HDF5_NAME], text[64];
    vxc_format(name, sizeof name, "%s/%s", group, member);
    if (found->mm != 0 || !*group || !vxc_hdf5_has(&self->file, name))
        return VXC_OK;
    vxc_table values;
    vxc_status status = vxc_hdf5_numbers(&values, &self->file, name, self->report);
    double first = status == VXC_OK ? values.numbers[0] : 0, spread = 0;
    for (size_t i = 0; status == VXC_OK && i < values.rows; i++)
        spread = fmax(spread, fabs(values.numbers[i] - first));
    free(values.numbers);
    if (status != VXC_OK || first == 0 || isnan(first))
        return status;
    if (spread > 1e-3 * fabs(first))
        return vxc_refuse(self->report, "%s: %s changes by %g during the scan; give `%s`",
                          self->file.path, name, spread, vxc_name(id));
    const char *units = vxc_hdf5_attribute(text, &self->file, name, "units");
    if (!*units)
        vxc_warn(self->report, "unit-assumed",
                 "%s gives %s no units, so %g is taken as mm; if it is not, give `%s`",
                 self->file.path, name, first, vxc_name(id));
    found->mm = fabs(first) * (*units ? length_unit(units) : 1);
    if (found->mm == 0)
        return vxc_refuse(self->report, "%s gives %s in `%s`, which is not a known unit; give `%s`",
                          self->file.path, name, units, vxc_name(id));
    memcpy(found->name, name, sizeof name);
    return VXC_OK;
}

static vxc_status take_pitch(reader *self) {
    const char *detector = self->layout.detector;
    length x = {0}, y = {0};
    if (vxc_stated(self->options, OPT_PIXEL_SIZE))
        return VXC_OK;
    VXC_TRY(read_length(&x, self, detector, "x_pixel_size", OPT_PIXEL_SIZE));
    VXC_TRY(read_length(&x, self, detector, "pixel_size_x", OPT_PIXEL_SIZE));
    VXC_TRY(read_length(&y, self, detector, "y_pixel_size", OPT_PIXEL_SIZE));
    VXC_TRY(read_length(&y, self, detector, "pixel_size_y", OPT_PIXEL_SIZE));
    char text[64];
    vxc_format(text, sizeof text, "%.9g, %.9g", x.mm, y.mm != 0 ? y.mm : x.mm);
    return x.mm != 0 ? put(self, OPT_PIXEL_SIZE, x.name, text) : VXC_OK;
}

/* The file measures both distances from the sample. */
static vxc_status take_distances(reader *self) {
    vxc_options *options = self->options;
    length source = {0}, detector = {0};
    char text[32];
    if (vxc_stated(options, OPT_SOD) && vxc_stated(options, OPT_SDD))
        return VXC_OK;
    VXC_TRY(read_length(&source, self, self->layout.source, "distance", OPT_SOD));
    if (source.mm != 0 && !vxc_stated(options, OPT_SOD))
        VXC_TRY(put(self, OPT_SOD, source.name, vxc_format(text, sizeof text, "%.9g", source.mm)));
    if (vxc_stated(options, OPT_SDD) || !vxc_stated(options, OPT_SOD))
        return VXC_OK;
    VXC_TRY(read_length(&detector, self, self->layout.detector, "distance", OPT_SDD));
    double sdd = detector.mm + (source.mm != 0 ? source.mm : vxc_number(options, OPT_SOD));
    vxc_format(text, sizeof text, "%.9g", sdd);
    return detector.mm != 0 ? put(self, OPT_SDD, detector.name, text) : VXC_OK;
}

static vxc_status take_all(reader *self) {
    VXC_TRY(vxc_hdf5_find(&self->layout, &self->file, self->report));
    const char *views = self->layout.frames[VXC_ROLE_VIEWS];
    vxc_report_text(self->report, "dataset", views, vxc_base_name(self->file.path));
    VXC_TRY(vxc_hdf5_require_values(&self->file, views, self->inputs, self->report));
    VXC_TRY(take_reference(self, OPT_FLAT, VXC_ROLE_FLATS));
    VXC_TRY(take_reference(self, OPT_DARK, VXC_ROLE_DARKS));
    VXC_TRY(take_angles(self));
    if (vxc_stated(self->options, OPT_VECTORS))
        return VXC_OK;
    VXC_TRY(take_pitch(self));
    return take_distances(self);
}

vxc_status vxc_hdf5_fill_options(vxc_options *options, const char *path, vxc_inputs *inputs,
                                 vxc_report *report) {
    reader self = {.options = options, .inputs = inputs, .report = report};
    vxc_hdf5_lock();
    vxc_status status = vxc_hdf5_open(&self.file, path, report);
    if (status == VXC_OK) {
        status = take_all(&self);
        H5Fclose(self.file.id);
    }
    vxc_hdf5_unlock();
    return status;
}
#else
vxc_status vxc_hdf5_fill_options(vxc_options *options, const char *path, vxc_inputs *inputs,
                                 vxc_report *report) {
    return vxc_hdf5_missing(path, report);
}
#endif
