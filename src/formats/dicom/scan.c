/* What DICOM projections say of their scan: the tags of a C-arm (PS3.3 C.8.7.5, and the functional
 * groups of C.8.19.6) and of a radiotherapy image (C.8.8.2). */
#include <math.h>
#include <string.h>

#include "formats/dicom/file.h"
#include "formats/scanners/headers.h"

#define STILL_DEGREES 0.5
#define LARGEST_STEP 15 /* degrees from view to view */

/* Of the tags for a length, the first that has a value counts. */
typedef vxc_dicom_tag choices[3];
static const choices sod_tags = {DICOM_SOURCE_TO_ISOCENTER, DICOM_RT_SOURCE_TO_AXIS,
                                 DICOM_SOURCE_TO_PATIENT},
                     sdd_tags = {DICOM_RT_SOURCE_TO_IMAGE, DICOM_SOURCE_TO_DETECTOR},
                     pitch_tags = {DICOM_IMAGER_PIXEL_SPACING, DICOM_RT_PIXEL_SPACING,
                                   DICOM_PIXEL_SPACING};

typedef struct {
    vxc_reading *reading;
    vxc_headers headers;
    double first, last; /* angles, unwrapped; NaN until a frame has one */
    bool turns;         /* or else the arm is fixed, and the sample may turn before it */

    /* These are of the first frame. */
    bool has_gantry;
    char across, down; /* where a row and a column lead, as letters of Patient Orientation */
    char intensity[VXC_DICOM_TEXT];
    bool inverted;
} scan;

static double length_of(vxc_dicom *file, int frame, const choices tags, int index) {
    double length = 0;
    for (int k = 0; k < 3 && tags[k] && length == 0; k++)
        length = vxc_dicom_number(file, frame, tags[k], index, 0);
    return length != 0 ? length : NAN;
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

/* A spacing gives that of the rows first. With the detector toward the head, the top of the axis
 * leans from the source. */
static void add_frame(scan *self, vxc_dicom *file, int frame) {
    double angle = self->has_gantry ? vxc_dicom_number(file, frame, DICOM_GANTRY_ANGLE, 0, NAN)
                                    : positioner_angle(file, frame, DICOM_PRIMARY_ANGLE,
                                                       DICOM_PRIMARY_INCREMENT);
    if (isnan(self->first))
        self->first = self->last = angle;
    if (!isnan(angle))
        self->last = angle -= 360 * round((angle - self->last) / 360);
    self->turns |= fabs(angle - self->first) > STILL_DEGREES;
    vxc_headers_add(self->reading, &self->headers,
                    (vxc_view_header){.angle = angle,
                                      .lean = -positioner_angle(file, frame, DICOM_SECONDARY_ANGLE,
                                                                DICOM_SECONDARY_INCREMENT),
                                      .sod = length_of(file, frame, sod_tags, 0),
                                      .sdd = length_of(file, frame, sdd_tags, 0),
                                      .pitch = {length_of(file, frame, pitch_tags, 1),
                                                length_of(file, frame, pitch_tags, 0)}});
}

/* Some scanners list the step to each frame where the standard has its offset from the first. */
static void check_increments(scan *self, vxc_dicom *file) {
    int count = vxc_dicom_count(file, 0, DICOM_PRIMARY_INCREMENT);
    double least = INFINITY, most = -INFINITY, sum = 0;
    for (int i = 0; count == file->frames && i < count; i++) {
        double increment = vxc_dicom_number(file, 0, DICOM_PRIMARY_INCREMENT, i, 0);
        least = fmin(least, increment);
        most = fmax(most, increment);
        sum += increment;
    }
    bool are_steps = fmax(-least, most) <= LARGEST_STEP && fabs(sum) > 180;
    if (count < 2 || (count == file->frames && !are_steps))
        return;
    self->turns = true;
    if (!vxc_headers_need_angles(self->reading))
        return;
    if (are_steps)
        vxc_reading_refuse(
            self->reading,
            "%s lists increments of the angle from %g to %g degrees, which look like "
            "steps, and not like the standard's offsets from the first frame; if they "
            "are, say `angle-step %.6g`, or list the `angles`",
            file->path, least, most, sum / count);
    else
        vxc_reading_refuse(self->reading,
                           "%s lists %d increments of the angle for %d frames; say `arc`, "
                           "`angle-step` or `angles`",
                           file->path, count, file->frames);
}

static void add_file(scan *self, const char *path) {
    vxc_reading *reading = self->reading;
    vxc_dicom file;
    if (vxc_dicom_open(&file, path, reading->report) == VXC_OK && !self->headers.views) {
        self->has_gantry = vxc_dicom_count(&file, 0, DICOM_GANTRY_ANGLE);
        self->across = *VXC_DICOM_WORD(&file, 0, DICOM_PATIENT_ORIENTATION, 0);
        self->down = *VXC_DICOM_WORD(&file, 0, DICOM_PATIENT_ORIENTATION, 1);
        vxc_dicom_text(self->intensity, &file, 0, DICOM_INTENSITY, 0);
        self->inverted = vxc_dicom_number(&file, 0, DICOM_INTENSITY_SIGN, 0, 1) < 0;
    }
    if (file.status == VXC_OK)
        check_increments(self, &file);
    for (int frame = 0; frame < file.frames && file.status == VXC_OK && reading->status == VXC_OK;
         frame++)
        add_frame(self, &file, frame);
    vxc_reading_try(reading, vxc_dicom_close(&file));
}

/* A C-arm's angle places the detector: before the chest at 0, and at the patient's left at 90
 * degrees. With x to the left and y to the back, our angle is half a turn more. Returns false if
 * the tags do not show from which side the images are seen. */
static bool turn_upright(const scan *self) {
    double t = (self->first + 180) * VXC_DEGREE;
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
        vxc_headers_offer(self->reading, "rotate", "180");
    else if (mirrored || inverted)
        vxc_headers_offer(self->reading, "flip", mirrored ? "columns" : "rows");
    return true;
}

/* The images lie as they do whoever gives the angles. */
static void orient_c_arm(scan *self) {
    vxc_view_header *views = (vxc_view_header *)self->headers.list.data;
    if (turn_upright(self))
        for (size_t i = 0; i < self->headers.views; i++)
            views[i].angle += 180;
    else if (!vxc_reading_has(self->reading, "flip"))
        vxc_warn(self->reading->report, "geometry-assumed",
                 "%s has no Patient Orientation that shows from which side it is seen, so it is "
                 "taken as the source sees it. A C-arm usually stores the other side, which needs "
                 "`flip columns`; reversing the direction instead would mirror the volume",
                 self->reading->path);
}

static void take_kind(const scan *self) {
    if (!*self->intensity || vxc_reading_has(self->reading, "input-kind"))
        return;
    if (strcmp(self->intensity, "LIN") == 0 && !self->inverted)
        vxc_headers_offer(self->reading, "input-kind", "counts");
    else
        vxc_reading_refuse(self->reading,
                           "the values of %s are not in proportion to the beam's intensity: their "
                           "Pixel Intensity Relationship is %.16s%s. Export linear images, or say "
                           "`input-kind attenuation` if they are line integrals, or `counts`",
                           self->reading->path, self->intensity,
                           self->inverted ? ", with the sign -1" : "");
}

void vxc_dicom_describe(vxc_reading *reading, const vxc_inputs *files) {
    scan self = {.reading = reading, .first = NAN, .last = NAN};
    for (size_t i = 0; i < files->count && reading->status == VXC_OK; i++)
        add_file(&self, files->paths[i]);
    take_kind(&self);
    if (reading->status == VXC_OK && self.turns && !self.has_gantry &&
        !vxc_reading_has(reading, "vectors"))
        orient_c_arm(&self);
    self.headers.stands_still = !self.turns;
    vxc_headers_finish(reading, &self.headers);
}
