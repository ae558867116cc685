/* What DICOM projections say of their scan: the tags of a C-arm (PS3.3 C.8.7.5, and the functional
 * groups of C.8.19.6) and of a radiotherapy image (C.8.8.2). */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "formats/dicom/file.h"
#include "formats/scanners/reading.h"

#define STEADY_SHARE 5e-3 /* of a length; a gantry sags by less */
#define STEADY_DEGREES 0.5
#define LARGEST_STEP 15 /* degrees from view to view */

/* The numbers that a whole scan has one of. */
enum { SOD, SDD, COLUMN_PITCH, ROW_PITCH, LATITUDE, FACTS };

/* Of the tags for each, the first that has a value counts. A spacing gives that of the rows first.
 */
static const struct {
    const char *option;
    int index;
    vxc_dicom_tag tags[3];
} facts[] = {
    [SOD] = {"sod",
             0,
             {DICOM_SOURCE_TO_ISOCENTER, DICOM_RT_SOURCE_TO_AXIS, DICOM_SOURCE_TO_PATIENT}},
    [SDD] = {"sdd", 0, {DICOM_RT_SOURCE_TO_IMAGE, DICOM_SOURCE_TO_DETECTOR}},
    [COLUMN_PITCH] = {"pixel-size",
                      1,
                      {DICOM_IMAGER_PIXEL_SPACING, DICOM_RT_PIXEL_SPACING, DICOM_PIXEL_SPACING}},
    [ROW_PITCH] = {"pixel-size",
                   0,
                   {DICOM_IMAGER_PIXEL_SPACING, DICOM_RT_PIXEL_SPACING, DICOM_PIXEL_SPACING}},
    [LATITUDE] = {"axis-lean"}};

typedef struct {
    double least, most, sum;
    size_t count;
} tally;

typedef struct {
    vxc_reading *reading;
    size_t views;
    tally facts[FACTS], turned;
    vxc_buffer angles; /* unwrapped; NaN where a frame has none */

    /* These are of the first frame. */
    bool has_gantry;
    char across, down; /* where a row and a column lead, as letters of Patient Orientation */
    char intensity[VXC_DICOM_TEXT];
    bool inverted;
} scan;

static void count_in(tally *all, double number) {
    if (isnan(number))
        return;
    all->least = all->count ? fmin(all->least, number) : number;
    all->most = all->count ? fmax(all->most, number) : number;
    all->sum += number;
    all->count++;
}

/* The increment is one step for all frames, or each frame's offset from the stated angle. */
static double positioner_angle(vxc_dicom *file, int frame, vxc_dicom_tag tag,
                               vxc_dicom_tag increment) {
    int count = vxc_dicom_count(file, frame, increment);
    double start = vxc_dicom_number(file, frame, tag, 0, count ? 0 : NAN);
    if (count <= 1)
        return start + frame * vxc_dicom_number(file, frame, increment, 0, 0);
    return start + vxc_dicom_number(file, frame, increment, frame, NAN);
}

static void add_frame(scan *self, vxc_dicom *file, int frame) {
    for (int i = 0; i < LATITUDE; i++) {
        double length = 0;
        for (int k = 0; k < 3 && facts[i].tags[k] && length == 0; k++)
            length = vxc_dicom_number(file, frame, facts[i].tags[k], facts[i].index, 0);
        count_in(&self->facts[i], length != 0 ? length : NAN);
    }
    count_in(&self->facts[LATITUDE],
             positioner_angle(file, frame, DICOM_SECONDARY_ANGLE, DICOM_SECONDARY_INCREMENT));
    double degrees = self->has_gantry ? vxc_dicom_number(file, frame, DICOM_GANTRY_ANGLE, 0, NAN)
                                      : positioner_angle(file, frame, DICOM_PRIMARY_ANGLE,
                                                         DICOM_PRIMARY_INCREMENT);
    double *angle = vxc_reading_append(self->reading, file->path, &self->angles, &self->views, 1);
    if (!angle)
        return;
    *angle = self->views > 1 ? degrees - 360 * round((degrees - angle[-1]) / 360) : degrees;
    count_in(&self->turned, *angle);
}

static bool needs_angles(vxc_reading *reading) {
    return !vxc_reading_has(reading, "arc") && !vxc_reading_has(reading, "angle-step") &&
           !vxc_reading_has(reading, "angles") && !vxc_reading_has(reading, "vectors");
}

/* Some scanners list the step to each frame where the standard has its offset from the first. */
static void check_increments(vxc_reading *reading, vxc_dicom *file) {
    int count = vxc_dicom_count(file, 0, DICOM_PRIMARY_INCREMENT);
    if (count < 2 || !needs_angles(reading))
        return;
    tally listed = {0};
    for (int i = 0; count == file->frames && i < count; i++)
        count_in(&listed, vxc_dicom_number(file, 0, DICOM_PRIMARY_INCREMENT, i, NAN));
    if (count != file->frames)
        vxc_reading_refuse(reading,
                           "%s lists %d increments of the angle for %d frames; say `arc`, "
                           "`angle-step` or `angles`",
                           file->path, count, file->frames);
    else if (fmax(-listed.least, listed.most) <= LARGEST_STEP && fabs(listed.sum) > 180)
        vxc_reading_refuse(
            reading,
            "%s lists increments of the angle from %g to %g degrees, which look like "
            "steps, and not like the standard's offsets from the first frame; if they "
            "are, say `angle-step %.6g`, or list the `angles`",
            file->path, listed.least, listed.most, listed.sum / count);
}

static void add_file(scan *self, const char *path) {
    vxc_reading *reading = self->reading;
    vxc_dicom file;
    if (vxc_dicom_open(&file, path, reading->report) == VXC_OK && !self->views) {
        self->has_gantry = vxc_dicom_count(&file, 0, DICOM_GANTRY_ANGLE);
        self->across = *VXC_DICOM_WORD(&file, 0, DICOM_PATIENT_ORIENTATION, 0);
        self->down = *VXC_DICOM_WORD(&file, 0, DICOM_PATIENT_ORIENTATION, 1);
        vxc_dicom_text(self->intensity, &file, 0, DICOM_INTENSITY, 0);
        self->inverted = vxc_dicom_number(&file, 0, DICOM_INTENSITY_SIGN, 0, 1) < 0;
    }
    if (file.status == VXC_OK)
        check_increments(reading, &file);
    for (int frame = 0; frame < file.frames && file.status == VXC_OK && reading->status == VXC_OK;
         frame++)
        add_frame(self, &file, frame);
    vxc_reading_try(reading, vxc_dicom_close(&file));
}

static void put(const scan *self, const char *option, const char *text) {
    vxc_reading *reading = self->reading;
    char origin[160], where[VXC_MESSAGE_SIZE];
    vxc_format(origin, sizeof origin, "DICOM tags of %.120s", vxc_base_name(reading->path));
    vxc_format(where, sizeof where, "the DICOM tags of %s: ", reading->path);
    if (reading->status == VXC_OK)
        reading->status =
            reading->put(reading, option, (vxc_fact){.text = text, .origin = origin}, where);
}

/* The mean over the frames; NaN if none has it, or its option is given. */
static double steady(const scan *self, int fact) {
    const tally *all = &self->facts[fact];
    if (!all->count || vxc_reading_has(self->reading, facts[fact].option))
        return NAN;
    double mean = all->least == all->most ? all->least : all->sum / (double)all->count;
    if (all->most - all->least > (fact == LATITUDE ? STEADY_DEGREES : STEADY_SHARE * fabs(mean)))
        vxc_reading_refuse(
            self->reading,
            "in the scan of %s, the tags for `%s` go from %g to %g; give that option, "
            "or `vectors`",
            self->reading->path, facts[fact].option, all->least, all->most);
    return mean;
}

static void take_lengths(const scan *self) {
    char text[64];
    for (int fact = SOD; fact <= SDD && !vxc_reading_is(self->reading, "beam", "parallel");
         fact++) {
        double length = steady(self, fact);
        if (!isnan(length))
            put(self, facts[fact].option, vxc_format(text, sizeof text, "%.12g", length));
    }
    const double pitch[] = {steady(self, COLUMN_PITCH), steady(self, ROW_PITCH)};
    bool sideways = vxc_reading_is(self->reading, "rotate", "90|270");
    if (!isnan(pitch[0]) && !isnan(pitch[1]))
        put(self, "pixel-size",
            vxc_format(text, sizeof text, "%.12g, %.12g", pitch[sideways], pitch[!sideways]));
}

/* A C-arm's angle places the detector: before the chest at 0, and at the patient's left at 90
 * degrees. With x to the left and y to the back, our angle is half a turn more. Returns false if
 * the tags do not show from which side the images are seen. */
static bool turn_upright(const scan *self, double first) {
    double t = (first + 180) * VXC_DEGREE;
    double along = self->across == 'L'   ? cos(t)
                   : self->across == 'R' ? -cos(t)
                   : self->across == 'P' ? sin(t)
                   : self->across == 'A' ? -sin(t)
                                         : 0; /* how far a row leads the way that ours do */
    if (fabs(along) < 0.5 || (self->down != 'F' && self->down != 'H'))
        return false;
    bool mirrored = along < 0, inverted = self->down == 'H';
    if (vxc_reading_has(self->reading, "flip") || vxc_reading_has(self->reading, "rotate"))
        return true;
    if (mirrored && inverted)
        put(self, "rotate", "180");
    else if (mirrored || inverted)
        put(self, "flip", mirrored ? "columns" : "rows");
    return true;
}

/* Angles that hardly change are those of a fixed arm, before which the sample may turn. */
static void take_angles(scan *self) {
    vxc_reading *reading = self->reading;
    const tally *turned = &self->turned;
    double *angles = (double *)self->angles.data;
    if (!angles || !needs_angles(reading) || turned->most - turned->least <= STEADY_DEGREES)
        return;
    if (turned->count != self->views)
        vxc_reading_refuse(reading,
                           "in the scan of %s, view %zu has no angle; say `arc`, `angle-step` or "
                           "`angles`",
                           reading->path, turned->count);
    double latitude = steady(self, LATITUDE);
    if (!self->has_gantry && turn_upright(self, angles[0]))
        for (size_t i = 0; i < self->views; i++)
            angles[i] += 180;
    else if (!self->has_gantry && !vxc_reading_has(reading, "flip"))
        vxc_warn(reading->report, "geometry-assumed",
                 "%s has no Patient Orientation that shows from which side it is seen, so it is "
                 "taken as the source sees it. A C-arm usually stores the other side, which needs "
                 "`flip columns`; reversing the direction instead would mirror the volume",
                 reading->path);
    if (fabs(latitude) > 0) /* the detector is toward the head, so the top leans from the source */
        put(self, "axis-lean", vxc_format((char[32]){0}, 32, "%.12g", -latitude));
    put(self, "angle-unit", "deg");
    vxc_reading_set_list(reading, "angles", reading->path, self->angles);
    self->angles = (vxc_buffer){0};
}

static void take_kind(const scan *self) {
    if (!*self->intensity || vxc_reading_has(self->reading, "input-kind"))
        return;
    if (strcmp(self->intensity, "LIN") == 0 && !self->inverted)
        put(self, "input-kind", "counts");
    else
        vxc_reading_refuse(self->reading,
                           "the values of %s are not in proportion to the beam's intensity: their "
                           "Pixel Intensity Relationship is %.16s%s. Export linear images, or say "
                           "`input-kind attenuation` if they are line integrals, or `counts`",
                           self->reading->path, self->intensity,
                           self->inverted ? ", with the sign -1" : "");
}

void vxc_dicom_describe(vxc_reading *reading, const vxc_inputs *files) {
    scan self = {.reading = reading};
    for (size_t i = 0; i < files->count && reading->status == VXC_OK; i++)
        add_file(&self, files->paths[i]);
    take_kind(&self);
    if (reading->status == VXC_OK && !vxc_reading_has(reading, "vectors")) {
        take_lengths(&self);
        take_angles(&self);
    }
    free(self.angles.data);
}
