/* RX Solutions' unireconstruction.xml, and the geom.csv beside it. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "formats/images.h"
#include "formats/scanners/reading.h"

typedef struct {
    vxc_reading *reading;
    vxc_field voxel; /* the first in the file, which is a pixel as seen at the axis */
    vxc_field turns;
} description;

static vxc_field take(vxc_reading *reading, vxc_field element, const char **attributes,
                      const char *name) {
    vxc_field field = vxc_field_number(reading, vxc_xml_attribute(element, attributes, name));
    field.text = field.text ? "" : NULL; /* so that the field outlasts the element */
    return field;
}

static void on_element(void *user, vxc_field element, const char **attributes) {
    description *self = user;
    vxc_reading *reading = self->reading;
    if (vxc_compare_words(element.key, "geometry") == 0) {
        vxc_field sod = take(reading, element, attributes, "sod");
        vxc_field sdd = take(reading, element, attributes, "sdd");
        vxc_reading_set(reading, "sod", sod, sod.number);
        vxc_reading_set(reading, "sdd", sdd, sdd.number);
    } else if (vxc_compare_words(element.key, "profile") == 0) {
        vxc_field views = take(reading, element, attributes, "images");
        vxc_reading_set(reading, "views", views, views.number);
        self->turns = take(reading, element, attributes, "turns");
    } else if (vxc_compare_words(element.key, "voxelSize") == 0 && !self->voxel.text) {
        self->voxel = take(reading, element, attributes, "X");
    }
    char name[32];
    int shown = vxc_list_index("correction|ring_filter|beam|spot", element.key);
    if (shown < 0)
        return;
    char text[256] = "";
    for (; *attributes; attributes += 2)
        if (*attributes[1] && strcmp(attributes[1], "0") != 0)
            vxc_append(text, sizeof text, " ", "%s=%.40s", attributes[0], attributes[1]);
    element.text = *text ? text : NULL;
    vxc_reading_show(
        reading, vxc_list_item(name, sizeof name, "alignment|rings|beam-hardening|drift", shown),
        element);
}

/* The row holds the source, the detector's centre, and the middles of its top and right edges.
 * The view's steps span the whole detector until `fit` knows its pixels. */
static void read_row(vxc_reading *reading, vxc_field row, char *cells, double view[12]) {
    double points[4][3];
    for (int i = 0; i < 12; i++) {
        const char *cell = strsep(&cells, ";");
        row.text = cell ? cell : "";
        points[i / 3][i % 3] = vxc_field_number(reading, row).number;
    }
    for (int i = 0; i < 4; i++)
        vxc_stand_upright(points[i]);
    for (int i = 0; i < 3; i++) {
        view[i] = points[0][i];
        view[3 + i] = points[1][i];
        view[6 + i] = 2 * (points[3][i] - points[1][i]);
        view[9 + i] = 2 * (points[1][i] - points[2][i]);
    }
}

/* `first` is the first image's path on the scanner's computer. The images that are named like it
 * go to `files`, unless the user has named others. */
static void find_images(vxc_reading *reading, vxc_field row, char *first, vxc_inputs *files) {
    char folder[VXC_PATH_SIZE], prefix[VXC_PATH_SIZE];
    prefix[vxc_number_start(vxc_stem(prefix, first))] = '\0';
    first[vxc_base_name(first) - first] = '\0';
    vxc_find_folder(folder, reading->folder, *first ? first : "Proj");
    row.text = prefix;
    if (!vxc_find_views(reading, row, folder, prefix, 0) &&
        !vxc_find_views(reading, row, reading->folder, prefix, 0))
        vxc_reading_set_text(reading, "projections", row, folder);
    else if (reading->needs_images && reading->status == VXC_OK)
        vxc_reading_try(reading, vxc_images_list(files, reading->get(reading, "projections").text,
                                                 &(vxc_raw_layout){0}, reading->report));
}

/* Rows and images are paired by their order. `file` is the row's partner, or NULL if that is not
 * known, and `last` is the number in the row before. */
static void check_name(vxc_reading *reading, vxc_field row, const char *stem, const char *file,
                       long *last) {
    char found[VXC_PATH_SIZE];
    const char *digits = stem + vxc_number_start(stem);
    long number = *digits ? strtol(digits, NULL, 10) : -1;
    if (file && !vxc_is_named(vxc_stem(found, file), stem))
        vxc_reading_refuse(reading,
                           "%s line %d is for %s, but the image in that place is %s; look for "
                           "missing or renamed files, and keep the rows in the images' order",
                           row.path, row.line, stem, vxc_base_name(file));
    if (*digits && number <= *last)
        vxc_reading_refuse(reading,
                           "%s line %d is for %s, but follows image %ld; put the rows in the "
                           "images' order",
                           row.path, row.line, stem, *last);
    *last = number;
}

static void read_views(vxc_reading *reading, const char *path) {
    vxc_lines lines;
    if (!vxc_reading_lines(reading, &lines, path))
        return;
    vxc_buffer vectors = {0};
    vxc_inputs files = {0};
    long last = -1;
    size_t views = 0;
    /* The lines that hold something. Counting is quick, and takes no memory. */
    size_t header = 2, filled = 0;
    for (const char *text = lines.next; *(text += strspn(text, "; \t\r\n")); filled++)
        text += strcspn(text, "\r\n");
    vxc_reading_limit(reading, path, filled - VXC_MIN(filled, header));
    for (char *line; reading->status == VXC_OK && (line = vxc_lines_next(&lines));) {
        if (!line[strspn(line, "; \t")] || (header && header--))
            continue;
        vxc_field row = {.path = path, .key = "a coordinate", .line = lines.number};
        char *name = vxc_trim(strsep(&line, ";")), stem[VXC_PATH_SIZE];
        for (char *c = name; *c; c++)
            *c = *c == '\\' ? '/' : *c;
        vxc_stem(stem, name);
        double *view = vxc_reading_append(reading, path, &vectors, &views, 12);
        if (view)
            read_row(reading, row, line, view);
        if (views == 1)
            find_images(reading, row, name, &files);
        if (view)
            check_name(reading, row, stem, views <= files.count ? files.paths[views - 1] : NULL,
                       &last);
    }
    vxc_inputs_free(&files);
    vxc_lines_close(&lines);
    int stated = (int)vxc_reading_number(reading, "views");
    if (views < (size_t)stated)
        vxc_reading_refuse(reading,
                           "%s is cut off: it has %zu views, and %s says %d; copy it again", path,
                           views, vxc_base_name(reading->path), stated);
    if (views > (size_t)stated) {
        vxc_reading_doubt(reading, "%s has %zu views, which are used, but %s says %d", path, views,
                          vxc_base_name(reading->path), stated);
        vxc_reading_set(reading, "views", vxc_field_of(path, "the views"), (double)views);
    }
    vxc_reading_set_list(reading, "vectors", path, vectors);
}

static void describe(vxc_reading *reading) {
    description self = {.reading = reading};
    vxc_xml_read(reading, "unireconstruction", (vxc_xml_handlers){.begin = on_element}, &self);
    if (!vxc_reading_has(reading, "sod") || !vxc_reading_has(reading, "sdd") ||
        !vxc_reading_has(reading, "views"))
        vxc_reading_refuse(reading,
                           "%s lacks sod or sdd in <geometry>, or images in <profile>; name the "
                           "file that the scanner wrote",
                           reading->path);
    if (reading->status != VXC_OK)
        return;
    double pitch =
        self.voxel.number * vxc_reading_number(reading, "sdd") / vxc_reading_number(reading, "sod");
    vxc_reading_set_pitch(reading, self.voxel, pitch, pitch);

    char path[VXC_PATH_SIZE];
    if (vxc_find_entry(path, reading->folder, "geom.csv")) {
        read_views(reading, path);
        return;
    }
    vxc_warn(
        reading->report, "geometry-assumed",
        "there is no geom.csv beside %s, so the scan is taken to be a circle, with a pixel for "
        "each voxel; copy that file too",
        reading->path);
    vxc_reading_set(reading, "arc", self.turns, 360 * self.turns.number);
    vxc_find_folder(path, reading->folder, "Proj");
    vxc_reading_set_text(reading, "projections", vxc_field_of(reading->path, "Proj"), path);
}

static double length_of(const double vector[3]) {
    return hypot(hypot(vector[0], vector[1]), vector[2]);
}

static void fit(vxc_reading *reading, const vxc_source *views, const char *first) {
    vxc_fact vectors = reading->get(reading, "vectors");
    bool turned = vxc_reading_is(reading, "rotate", "90|270");
    const double spans[] = {length_of(vectors.list + 6), length_of(vectors.list + 9)};
    double pixels[2];
    for (int i = 0; i < 2; i++) {
        double pitch = reading->get(reading, "pixel-size").numbers[i];
        pixels[i] = pitch ? fmin(fmax(round(spans[i] / pitch), 1), VXC_MAX_SIDE) : 1;
        if (views)
            pixels[i] = i != turned ? views->rows : views->columns;
        else if (pitch)
            reading->put(reading, i ? "rows" : "columns",
                         (vxc_fact){.is_estimate = true, .numbers = {pixels[i]}}, "");
    }
    if (views && fabs(spans[0] / pixels[0] * pixels[1] / spans[1] - 1) > 0.01)
        vxc_warn(reading->report, "metadata-mismatch",
                 "%s gives a detector of %.5g x %.5g mm, on which %g x %g pixels are not square; "
                 "use the images as the scanner wrote them, uncropped",
                 vectors.origin, spans[0], spans[1], pixels[0], pixels[1]);
    for (size_t i = 0; i < vectors.count; i++)
        if (i % 12 >= 6)
            vectors.list[i] /= pixels[i % 12 >= 9];
}

static bool recognise(const char *start) {
    return strcasestr(start, "<unireconstruction");
}

const vxc_file_format vxc_rx_solutions_format = {.name = "RX Solutions",
                                                 .endings = ".xml",
                                                 .recognise = recognise,
                                                 .describe = describe,
                                                 .fit = fit};
