/* How a NeXus file says that its detector is turned or mirrored. The frame is NeXus's: the beam
 * runs along z, y is up, and x lies along the detector's rows. */
#include <math.h>
#include <string.h>

#include "formats/hdf5/layout.h"
#include "geometry/grid.h"

#ifdef VXC_HAS_HDF5
enum { LONGEST_CHAIN = 64 };

#define NEGLIGIBLE_DEGREES 0.01

typedef struct {
    const vxc_hdf5 *file;
    vxc_report *report;
    double axes[2][3];       /* where x and y have been turned to */
    char odd[VXC_HDF5_NAME]; /* a rotation that is no half turn about x, y or z */
} chain;

static bool read_direction(double vector[3], const vxc_hdf5 *file, const char *name) {
    hid_t id = H5Aopen_by_name(file->id, name, "vector", H5P_DEFAULT, H5P_DEFAULT);
    hid_t space = H5Aget_space(id);
    bool done =
        H5Sget_simple_extent_npoints(space) == 3 && H5Aread(id, H5T_NATIVE_DOUBLE, vector) >= 0;
    H5Sclose(space);
    H5Aclose(id);
    double length = done ? hypot(hypot(vector[0], vector[1]), vector[2]) : 0;
    for (int i = 0; done && i < 3; i++)
        vector[i] /= length;
    return length > 0 && isfinite(length);
}

/* Translations move the axis in the image, which the calibration measures. */
static void add_link(chain *self, const char *name) {
    char text[VXC_HDF5_NAME];
    const char *type = vxc_hdf5_attribute(text, self->file, name, "transformation_type");
    if (vxc_compare_words(type, "rotation") != 0)
        return;
    double about[3] = {0}, value = vxc_hdf5_number(self->file, name);
    const char *units = vxc_hdf5_attribute(text, self->file, name, "units");
    double unit = *units                              ? vxc_hdf5_angle_unit(units)
                  : fabs(fabs(value) - VXC_PI) < 1e-3 ? 1 / VXC_DEGREE
                                                      : 1;
    if (value == 0)
        return;
    if (!isfinite(value * unit) || unit == 0 || !read_direction(about, self->file, name)) {
        vxc_warn(self->report, "metadata-unused",
                 "%s: the rotation %s is not applied, since it lacks a constant angle, known units "
                 "or a vector; if the images are turned or mirrored, say `rotate` or `flip`",
                 self->file->path, name);
        return;
    }
    for (int i = 0; i < 2; i++)
        vxc_turn_about(self->axes[i], about, value * unit * VXC_DEGREE);
    bool aligned = fmax(fmax(fabs(about[0]), fabs(about[1])), fabs(about[2])) > 1 - 1e-9;
    if (!aligned || fabs(remainder(value * unit, 180)) > NEGLIGIBLE_DEGREES)
        vxc_format(self->odd, sizeof self->odd, "%s", name);
}

/* A name in `depends_on` is absolute, or else counts from the group of the item that holds it. */
static void follow(chain *self, const char *detector) {
    char name[VXC_HDF5_NAME], before[VXC_HDF5_NAME], text[VXC_HDF5_NAME];
    vxc_format(name, sizeof name, "%s/depends_on", detector);
    const char *next = vxc_hdf5_text(text, self->file, name);
    for (int i = 0; i < LONGEST_CHAIN && *next && strcmp(next, ".") != 0; i++) {
        int group = *next == '/' ? 0 : (int)(vxc_base_name(name) - name);
        vxc_format(name, sizeof name, "%.*s%s", group, strcpy(before, name), next);
        if (!vxc_hdf5_has(self->file, name))
            vxc_warn(self->report, "metadata-unused",
                     "%s: the detector depends on %s, which is missing; if the images are turned "
                     "or mirrored, say `rotate` or `flip`",
                     self->file->path, name);
        add_link(self, name);
        next = vxc_hdf5_attribute(text, self->file, name, "depends_on");
    }
}

vxc_orientation vxc_hdf5_mounting(const vxc_hdf5 *file, const char *detector, vxc_report *report) {
    chain self = {.file = file, .report = report, .axes = {{1, 0, 0}, {0, 1, 0}}};
    char group[VXC_HDF5_NAME], name[VXC_HDF5_NAME];
    vxc_format(group, sizeof group, "%s/transformations", detector);
    if (vxc_hdf5_has(file, VXC_HDF5_CHILD(detector, "depends_on")))
        follow(&self, detector);
    else /* as at the ESRF. Half turns give the same in any order */
        for (int i = 0; vxc_hdf5_member(name, file, group, i); i++)
            add_link(&self, name);

    double x = self.axes[0][0], y = self.axes[1][1], least = fmin(fabs(x), fabs(y));
    bool upright = least > cos(30 * VXC_DEGREE);
    if (least < cos(NEGLIGIBLE_DEGREES * VXC_DEGREE))
        vxc_warn(report, "metadata-unused",
                 "%s: %s leaves the detector turned by %.3g degrees, and only half turns are "
                 "applied; check `rotate`, `flip` and `tilt`",
                 file->path, *self.odd ? self.odd : group, acos(least) / VXC_DEGREE);
    bool columns = upright && x < 0, rows = upright && y < 0;
    if (!vxc_hdf5_has(file, group)) { /* older files have two booleans instead */
        columns |= vxc_hdf5_number(file, VXC_HDF5_CHILD(detector, "x_flipped")) == 1;
        rows |= vxc_hdf5_number(file, VXC_HDF5_CHILD(detector, "y_flipped")) == 1;
    }
    return vxc_orientation_then((vxc_orientation){.flip = columns ? VXC_FLIP_COLUMNS : 0},
                                (vxc_orientation){.flip = rows ? VXC_FLIP_ROWS : 0});
}
#endif
