/* What an HDF5 file says of its scan. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "formats/hdf5/layout.h"

#ifdef VXC_HAS_HDF5
typedef struct {
    vxc_hdf5 file;
    vxc_hdf5_layout layout;
    vxc_reading *reading;
    vxc_report *report;
} reader;

/* `name` is the dataset that the fact comes from. */
static vxc_status put_fact(const reader *self, const char *option, const char *name,
                           vxc_fact fact) {
    char where[VXC_MESSAGE_SIZE], origin[160];
    fact.origin =
        vxc_format(origin, sizeof origin, "%.60s %.90s", vxc_base_name(self->file.path), name);
    vxc_format(where, sizeof where, "%s %s: ", self->file.path, name);
    return self->reading->put(self->reading, option, fact, where);
}

#define put(self, option, name, value) put_fact(self, option, name, (vxc_fact){.text = (value)})

static vxc_status require_values(const reader *self, const char *name) {
    vxc_hdf5_storage storage = {.inputs = self->reading->inputs};
    return vxc_hdf5_require_values(&self->file, name, &storage, self->report);
}

/* The file then gives one dark image of that value. */
static vxc_status take_dark_value(const reader *self) {
    const char *name = self->layout.dark_value;
    double value = *name ? vxc_hdf5_number(&self->file, name) : 0;
    if (!isfinite(value))
        vxc_warn(self->report, "metadata-unused",
                 "%s: %s is not one number, so no dark is subtracted; give `dark`", self->file.path,
                 name);
    return isfinite(value) && value != 0 ? put(self, "dark", name, self->file.path) : VXC_OK;
}

static vxc_status take_reference(reader *self, const char *option, vxc_role role) {
    if (vxc_reading_has(self->reading, option) ||
        vxc_reading_is(self->reading, "input-kind", "attenuation") ||
        (role == VXC_ROLE_FLATS && vxc_reading_has(self->reading, "white-level")))
        return VXC_OK;
    const vxc_hdf5_layout *layout = &self->layout;
    vxc_hdf5_frames frames;
    vxc_status status = vxc_hdf5_select(&frames, &self->file, layout, role, self->report);
    free(frames.indices);
    VXC_TRY(status);
    if (!frames.count)
        return role == VXC_ROLE_DARKS ? take_dark_value(self) : VXC_OK;
    if (!*layout->key)
        VXC_TRY(require_values(self, layout->frames[role]));
    return put(self, option, *layout->key ? layout->key : layout->frames[role], self->file.path);
}

static vxc_status take_angle_unit(reader *self, const vxc_table *angles) {
    const char *name = self->layout.angles;
    char text[VXC_HDF5_NAME];
    const char *units = vxc_hdf5_attribute(text, &self->file, name, "units");
    double degrees = vxc_hdf5_angle_unit(units);
    if (degrees != 0)
        return put(self, "angle-unit", name, degrees == 1 ? "deg" : "rad");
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
    return put(self, "angle-unit", "has no units; assumed", radians ? "rad" : "deg");
}

/* Leaves the angles of the views, where flats and darks have angles too. */
static vxc_status keep_views(const reader *self, vxc_table *angles, const vxc_hdf5_frames *views) {
    bool sinograms = vxc_reading_is(self->reading, "layout", "sinograms");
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
    const char *name = self->layout.angles;
    if (!*name || vxc_reading_has(self->reading, "arc") ||
        vxc_reading_has(self->reading, "angle-step") || vxc_reading_has(self->reading, "angles") ||
        vxc_reading_has(self->reading, "vectors"))
        return VXC_OK;
    VXC_TRY(require_values(self, name));
    vxc_hdf5_frames views;
    vxc_table angles = {0};
    vxc_status status =
        vxc_hdf5_select(&views, &self->file, &self->layout, VXC_ROLE_VIEWS, self->report);
    if (status == VXC_OK && views.count)
        status = vxc_hdf5_numbers(&angles, &self->file, name, self->report);
    if (status == VXC_OK && views.count)
        status = keep_views(self, &angles, &views);
    if (status == VXC_OK && views.count && !vxc_reading_has(self->reading, "angle-unit"))
        status = take_angle_unit(self, &angles);
    if (status == VXC_OK && angles.rows) {
        const double ends[] = {angles.numbers[0], angles.numbers[angles.rows - 1]};
        vxc_report_put(self->report,
                       (vxc_value){"angle-range", .origin = "first and last, as stored",
                                   .kind = VXC_VALUE_NUMBERS, .count = 2, .numbers = ends});
    }
    put_fact(self, "angles", name, (vxc_fact){.list = angles.numbers, .count = angles.rows});
    free(views.indices);
    return status;
}

typedef struct {
    double mm; /* 0 if the file does not say */
    char name[VXC_HDF5_NAME];
} length;

/* Does nothing if the length is known already, or the group has no such member. */
static vxc_status read_length(length *found, const reader *self, const char *group,
                              const char *member, const char *option) {
    char name[VXC_HDF5_NAME], text[VXC_HDF5_NAME];
    vxc_format(name, sizeof name, "%s/%s", group, member);
    if (found->mm != 0 || !*group || !vxc_hdf5_has(&self->file, name))
        return VXC_OK;
    vxc_table values;
    vxc_status status = vxc_hdf5_numbers(&values, &self->file, name, NULL);
    double first = status == VXC_OK ? values.numbers[0] : vxc_hdf5_number(&self->file, name);
    double spread = 0;
    for (size_t i = 0; status == VXC_OK && i < values.rows; i++)
        spread = fmax(spread, fabs(values.numbers[i] - first));
    free(values.numbers);
    if (status == VXC_ERROR_MEMORY)
        return vxc_no_memory(self->report);
    if (status != VXC_OK && isnan(first))
        vxc_warn(self->report, "metadata-unused",
                 "%s: %s is `%.80s`, which is not a number, so it is passed over; give `%s`",
                 self->file.path, name, vxc_hdf5_text(text, &self->file, name), option);
    if (first == 0 || isnan(first))
        return VXC_OK;
    if (spread > 1e-3 * fabs(first))
        return vxc_refuse(self->report, "%s: %s changes by %g during the scan; give `%s`",
                          self->file.path, name, spread, option);
    const char *units = vxc_hdf5_attribute(text, &self->file, name, "units");
    const char *usual = self->layout.in_metres ? "m" : "mm";
    found->mm = fabs(first) * vxc_unit_length(*units ? units : usual);
    /* Not all who write Data Exchange keep to its metres, and then the length is absurd. */
    double longest = strcmp(option, "pixel-size") == 0 ? 5 : 2e4;
    if (!*units && (!self->layout.in_metres || found->mm > longest))
        vxc_warn(self->report, "unit-assumed",
                 "%s gives %s no units, so %g is taken as %s; if it is not, give `%s`",
                 self->file.path, name, first, usual, option);
    if (found->mm == 0)
        return vxc_refuse(self->report, "%s gives %s in `%s`, which is not a known unit; give `%s`",
                          self->file.path, name, units, option);
    memcpy(found->name, name, sizeof name);
    return VXC_OK;
}

/* A pitch at the sample counts any lens, so it beats the camera's. It also counts a cone beam's
 * magnification, which `pixel-size` does not. */
static vxc_status take_pitch(reader *self) {
    const vxc_hdf5_layout *layout = &self->layout;
    vxc_reading *reading = self->reading;
    const struct {
        const char *group, *x, *y;
        bool at_sample;
    } places[] = {{layout->sample, "x_pixel_size", "y_pixel_size", true},
                  {layout->detector, "actual_pixel_size_x", "actual_pixel_size_y", true},
                  {layout->detector, "x_pixel_size", "y_pixel_size", false},
                  {layout->detector, "pixel_size_x", "pixel_size_y", false}};
    bool cone = vxc_reading_has(reading, "sod") && vxc_reading_has(reading, "sdd") &&
                !vxc_reading_is(reading, "beam", "parallel");
    for (int i = 0; i < VXC_COUNT(places) && !vxc_reading_has(reading, "pixel-size"); i++) {
        length x = {0}, y = {0};
        VXC_TRY(read_length(&x, self, places[i].group, places[i].x, "pixel-size"));
        VXC_TRY(read_length(&y, self, places[i].group, places[i].y, "pixel-size"));
        double scale = cone && places[i].at_sample
                           ? vxc_reading_number(reading, "sdd") / vxc_reading_number(reading, "sod")
                           : 1;
        char text[64];
        vxc_format(text, sizeof text, "%.9g, %.9g", scale * x.mm,
                   scale * (y.mm != 0 ? y.mm : x.mm));
        if (x.mm != 0)
            VXC_TRY(put(self, "pixel-size", x.name, text));
    }
    return VXC_OK;
}

/* The file measures both distances from the sample. */
static vxc_status take_distances(reader *self) {
    length source = {0}, detector = {0};
    char text[32];
    if (vxc_reading_has(self->reading, "sod") && vxc_reading_has(self->reading, "sdd"))
        return VXC_OK;
    VXC_TRY(read_length(&source, self, self->layout.source, "distance", "sod"));
    if (source.mm != 0 && !vxc_reading_has(self->reading, "sod"))
        VXC_TRY(put(self, "sod", source.name, vxc_format(text, sizeof text, "%.9g", source.mm)));
    if (vxc_reading_has(self->reading, "sdd") || !vxc_reading_has(self->reading, "sod"))
        return VXC_OK;
    VXC_TRY(read_length(&detector, self, self->layout.detector, "distance", "sdd"));
    double sdd =
        detector.mm + (source.mm != 0 ? source.mm : vxc_reading_number(self->reading, "sod"));
    vxc_format(text, sizeof text, "%.9g", sdd);
    return detector.mm != 0 ? put(self, "sdd", detector.name, text) : VXC_OK;
}

static vxc_status take_all(reader *self) {
    VXC_TRY(vxc_hdf5_find(&self->layout, &self->file, self->report));
    const char *views = self->layout.frames[VXC_ROLE_VIEWS];
    vxc_report_text(self->report, "dataset", views, vxc_base_name(self->file.path));
    VXC_TRY(require_values(self, views));
    VXC_TRY(take_reference(self, "flat", VXC_ROLE_FLATS));
    VXC_TRY(take_reference(self, "dark", VXC_ROLE_DARKS));
    VXC_TRY(take_angles(self));
    if (vxc_reading_has(self->reading, "vectors"))
        return VXC_OK;
    if (*self->layout.detector)
        self->reading->mounting =
            vxc_hdf5_mounting(&self->file, self->layout.detector, self->report);
    VXC_TRY(take_distances(self));
    return take_pitch(self);
}

void vxc_hdf5_describe(vxc_reading *reading) {
    reader self = {.reading = reading, .report = reading->report};
    vxc_hdf5_lock();
    if (vxc_reading_try(reading, vxc_hdf5_open(&self.file, reading->path, self.report))) {
        reading->status = take_all(&self);
        H5Fclose(self.file.id);
    }
    vxc_hdf5_unlock();
}
#else
void vxc_hdf5_describe(vxc_reading *reading) {
    reading->status = vxc_hdf5_missing(reading->path, reading->report);
}
#endif
