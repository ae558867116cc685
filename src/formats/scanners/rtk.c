/* RTK's geometry XML. It places the detector's plane, and a MetaImage header the pixels in it. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "formats/images/metaimage.h"
#include "formats/listing.h"
#include "formats/scanners/reading.h"

#define ROOT "RTKThreeDCircularGeometry"

enum { SID, SDD, GANTRY, OUT_OF_PLANE, IN_PLANE, SOURCE_X, SOURCE_Y, SHIFT_X, SHIFT_Y, RADIUS };
static const char *const names[] = {"SourceToIsocenterDistance",
                                    "SourceToDetectorDistance",
                                    "GantryAngle",
                                    "OutOfPlaneAngle",
                                    "InPlaneAngle",
                                    "SourceOffsetX",
                                    "SourceOffsetY",
                                    "ProjectionOffsetX",
                                    "ProjectionOffsetY",
                                    "RadiusCylindricalDetector"};

typedef struct {
    vxc_reading *reading;
    double values[VXC_COUNT(names)]; /* each holds until it is set again */
    int lines[VXC_COUNT(names)];
    double matrix[12];
    bool has_matrix, doubted;
    vxc_buffer vectors;
    size_t views;
} geometry;

/* Turns a vector about one of RTK's axes, by the right-hand rule. */
static void turn(double vector[3], int axis, double degrees) {
    double *a = &vector[(axis + 1) % 3], *b = &vector[(axis + 2) % 3];
    double c = cos(degrees * VXC_DEGREE), s = sin(degrees * VXC_DEGREE), first = *a;
    *a = c * first - s * *b;
    *b = s * first + c * *b;
}

/* How far, in mm, Matrix puts a point on the ray to (u, v) from there. */
static double matrix_error(const double matrix[12], const double view[12], double u, double v) {
    double image[] = {matrix[3], matrix[7], matrix[11]};
    for (int i = 0; i < 3; i++) {
        double halfway = (view[i] + view[3 + i] + u * view[6 + i] + v * view[9 + i]) / 2;
        for (int row = 0; row < 3; row++)
            image[row] += matrix[4 * row + i] * halfway;
    }
    return hypot(image[0] / image[2] - u, image[1] / image[2] - v);
}

/* Until `fit`, a view has the plane's origin for its centre, and steps of 1 mm along u and v. */
static void add_view(geometry *self, vxc_field element) {
    const double *value = self->values;
    if (value[RADIUS])
        vxc_reading_refuse(self->reading,
                           "%s line %d: the detector is cylindrical, which is not read from RTK's "
                           "files; if it is bent about the source, describe the scan in a scan.ini "
                           "with `detector curved`",
                           element.path, self->lines[RADIUS]);
    if (value[SID] <= 0)
        vxc_reading_refuse(self->reading, "%s line %d: the projection has no %s above 0; add one",
                           element.path, element.line, names[SID]);
    if (value[SDD] <= 0)
        vxc_reading_refuse(self->reading,
                           "%s line %d: %s is %g, but only cone beams are read from RTK's files; "
                           "describe the scan in a scan.ini",
                           element.path, element.line, names[SDD], value[SDD]);
    double *view =
        vxc_reading_append(self->reading, element.path, &self->vectors, &self->views, 12);
    if (!view)
        return;
    for (int i = SID; self->views == 1 && i <= SDD; i++)
        vxc_reading_set(
            self->reading, i == SID ? "sod" : "sdd",
            (vxc_field){.path = element.path, .key = names[i], .text = "", .line = self->lines[i]},
            value[i]);
    const double at_rest[4][3] = {{value[SOURCE_X], value[SOURCE_Y], value[SID]},
                                  {value[SHIFT_X], value[SHIFT_Y], value[SID] - value[SDD]},
                                  {1, 0, 0},
                                  {0, 1, 0}};
    memcpy(view, at_rest, sizeof at_rest);
    for (double *vector = view; vector < view + 12; vector += 3) {
        turn(vector, 2, value[IN_PLANE]);
        turn(vector, 0, value[OUT_OF_PLANE]);
        turn(vector, 1, value[GANTRY]);
    }
    if (self->has_matrix && !self->doubted) {
        double reach = value[SDD] / 10;
        double error = matrix_error(self->matrix, view, reach, -reach) +
                       matrix_error(self->matrix, view, 0, 0);
        self->doubted = !(error < 1e-3 * reach);
        if (self->doubted)
            vxc_reading_doubt(self->reading,
                              "%s line %d: Matrix is %.3g mm at odds with the projection's other "
                              "values, which are used",
                              element.path, element.line, error);
    }
    self->has_matrix = false;
    for (double *vector = view; vector < view + 12; vector += 3)
        vxc_stand_upright(vector);
}

static void on_begin(void *user, vxc_field element, const char **attributes) {
    geometry *self = user;
    const char *version = vxc_xml_attribute(element, attributes, "version").text;
    if (vxc_compare_words(element.key, ROOT) == 0 && version && vxc_list_index("2|3", version) < 0)
        vxc_reading_refuse(self->reading,
                           "%s is of version %.20s; write it with an RTK that gives version 2 or 3",
                           element.path, version);
}

static void on_end(void *user, vxc_field element) {
    geometry *self = user;
    if (vxc_compare_words(element.key, "Projection") == 0)
        add_view(self, element);
    if (vxc_compare_words(element.key, "Matrix") == 0) {
        char text[4096], *rest = NULL;
        vxc_format(text, sizeof text, "%s", element.text);
        for (int i = 0; i < 12; i++) {
            const char *word = strtok_r(i ? NULL : text, " \t\r\n", &rest);
            vxc_field cell = {element.path, element.key, word ? word : "", element.line};
            self->matrix[i] = vxc_field_number(self->reading, cell).number;
        }
        self->has_matrix = true;
    }
    for (int i = 0; i < VXC_COUNT(names); i++)
        if (vxc_compare_words(element.key, names[i]) == 0) {
            self->values[i] = vxc_field_number(self->reading, element).number;
            self->lines[i] = element.line;
        }
}

/* The file does not name its projections, and volumes in the same format often lie beside them. */
static void find_images(vxc_reading *reading, size_t views) {
    vxc_inputs files = {0};
    vxc_reading_try(reading,
                    vxc_list_files(&files, reading->folder, vxc_is_metaimage, reading->report));
    const char *chosen = NULL, *rival = NULL;
    int best = 0;
    for (size_t i = 0; i < files.count; i++) {
        vxc_metaimage header;
        bool sound = vxc_metaimage_read(&header, files.paths[i], NULL) == VXC_OK;
        if (sound && header.size[2] == 1 && files.count > 1)
            continue; /* one of a series */
        bool named = strcasestr(vxc_base_name(files.paths[i]), "proj");
        int rank = 1 + 2 * named + (sound && header.size[2] == (double)views);
        if (rank < best)
            continue;
        rival = rank == best ? chosen : NULL;
        chosen = files.paths[i];
        best = rank;
    }
    if (rival)
        vxc_reading_refuse(reading, "the views of %s may be %s or %s; name them with `projections`",
                           reading->path, vxc_base_name(rival), vxc_base_name(chosen));
    if (chosen && (best > 1 || files.count == 1))
        vxc_reading_set_text(reading, "projections", vxc_field_of(reading->path, "the views"),
                             chosen);
    vxc_inputs_free(&files);
}

static void describe(vxc_reading *reading) {
    geometry self = {.reading = reading};
    vxc_xml_read(reading, ROOT,
                 (vxc_xml_handlers){.begin = on_begin, .end = on_end, .view = "Projection"}, &self);
    if (!self.views)
        vxc_reading_refuse(reading, "%s has no <Projection>; write it again", reading->path);
    vxc_reading_set(reading, "views", vxc_field_of(reading->path, "Projection"),
                    (double)self.views);
    vxc_reading_set_list(reading, "vectors", reading->path, self.vectors);
    if (reading->status == VXC_OK && reading->needs_images)
        find_images(reading, self.views);
}

/* The image's middle, and its steps from column to column and from row to row, in u and v. */
static void place_pixels(double place[3][2], vxc_reading *reading, const vxc_source *views,
                         const char *first) {
    vxc_metaimage header = {.axes = {{1, 0}, {0, 1}}};
    vxc_fact pitch = reading->get(reading, "pixel-size");
    bool placed = first && vxc_is_metaimage(first), given = pitch.by_user;
    if (placed)
        vxc_reading_try(reading, vxc_metaimage_read(&header, first, reading->report));
    else if (!given)
        vxc_reading_refuse(reading,
                           "%s gives no pitch, and the views are not MetaImage files; give "
                           "pixel-size",
                           reading->path);
    const double middle[] = {(views->columns - 1) / 2.0, (views->rows - 1) / 2.0};
    for (int i = 0; i < 2; i++) {
        place[0][i] = header.origin[i];
        for (int axis = 0; axis < 2; axis++) {
            place[0][i] += middle[axis] * header.spacing[axis] * header.axes[axis][i];
            place[1 + axis][i] =
                (given ? pitch.numbers : header.spacing)[axis] * header.axes[axis][i];
        }
    }
    reading->put(reading, "pixel-size", (vxc_fact){0}, "");
}

static void fit(vxc_reading *reading, const vxc_source *views, const char *first) {
    vxc_fact vectors = reading->get(reading, "vectors");
    if (!views)
        return;
    double place[3][2];
    place_pixels(place, reading, views, first);
    for (double *view = vectors.list; view < vectors.list + vectors.count; view += 12)
        for (int i = 0; i < 3; i++) {
            double u = view[6 + i], v = view[9 + i];
            view[3 + i] += place[0][0] * u + place[0][1] * v;
            view[6 + i] = place[1][0] * u + place[1][1] * v;
            view[9 + i] = place[2][0] * u + place[2][1] * v;
        }
    bool floats = views->stored == VXC_FLOAT32 || views->stored == VXC_FLOAT64;
    if (floats && !vxc_reading_has(reading, "input-kind") && !vxc_reading_has(reading, "flat") &&
        !vxc_reading_has(reading, "white-level"))
        vxc_reading_set_text(reading, "input-kind", vxc_field_of(reading->path, "floats"),
                             "attenuation");
}

static bool recognise(const char *start) {
    return strcasestr(start, "<" ROOT);
}

const vxc_file_format vxc_rtk_format = {
    .name = "RTK", .endings = ".xml", .recognise = recognise, .describe = describe, .fit = fit};
