#include "formats/scanners/headers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { WIDTH = sizeof(vxc_view_header) / sizeof(double) };
#define COLUMN_OF(member) (offsetof(vxc_view_header, member) / sizeof(double))

#define STILL 0.01       /* pixels; views that all move less are not shifted */
#define MOST_CHANGE 5e-3 /* of a length during a scan, as a share of it */
#define MOST_NOD 0.5     /* degrees by which the lean may change */

void vxc_headers_add(vxc_reading *reading, vxc_headers *headers, vxc_view_header view) {
    double *place =
        vxc_reading_append(reading, reading->path, &headers->list, &headers->views, WIDTH);
    if (place)
        memcpy(place, &view, sizeof view);
}

void vxc_headers_offer(vxc_reading *reading, const char *option, const char *text) {
    if (reading->status != VXC_OK || vxc_reading_has(reading, option))
        return;
    char where[VXC_MESSAGE_SIZE];
    vxc_fact fact = {.text = text, .origin = vxc_base_name(reading->path)};
    reading->status =
        reading->put(reading, option, fact, vxc_format(where, sizeof where, "%s: ", reading->path));
}

static void offer_number(vxc_reading *reading, const char *option, double number) {
    vxc_headers_offer(reading, option, vxc_format((char[32]){0}, 32, "%.9g", number));
}

typedef struct {
    double mean, least, most;
    size_t known;
} summary;

static summary summarise(const vxc_headers *headers, size_t column) {
    summary found = {0, INFINITY, -INFINITY, 0};
    for (size_t i = 0; i < headers->views; i++) {
        double value = ((const double *)headers->list.data)[i * WIDTH + column];
        found.mean += value / (double)headers->views;
        found.least = fmin(found.least, value);
        found.most = fmax(found.most, value);
        found.known += isfinite(value) != 0;
    }
    return found;
}

/* Whether every view has the value. If only some do, the scan is refused. */
static bool all_have(vxc_reading *reading, const vxc_headers *headers, size_t column,
                     const char *option) {
    size_t known = summarise(headers, column).known, view = 0;
    if (!known || known == headers->views)
        return known;
    while (isfinite(((const double *)headers->list.data)[view * WIDTH + column]))
        view++;
    vxc_reading_refuse(
        reading,
        "in the scan of %s, view %zu lacks what the others give for `%s`; give that option",
        reading->path, view, option);
    return false;
}

/* `width` numbers of each view, from that column on. */
static void offer_list(vxc_reading *reading, const vxc_headers *headers, const char *option,
                       size_t column, size_t width) {
    vxc_buffer list = {0};
    for (size_t i = 0; i < headers->views; i++)
        vxc_buffer_add(&list, (const double *)headers->list.data + i * WIDTH + column,
                       width * sizeof(double));
    if (list.failed)
        vxc_reading_try(reading, vxc_no_memory(reading->report));
    vxc_reading_set_list(reading, option, reading->path, list);
}

bool vxc_headers_need_angles(vxc_reading *reading) {
    return !vxc_reading_has(reading, "arc") && !vxc_reading_has(reading, "angle-step") &&
           !vxc_reading_has(reading, "angles") && !vxc_reading_has(reading, "vectors");
}

static void take_angles(vxc_reading *reading, const vxc_headers *headers) {
    if (headers->reversed)
        vxc_headers_offer(reading, "direction", "reversed");
    if (!vxc_headers_need_angles(reading) ||
        !all_have(reading, headers, COLUMN_OF(angle), "angles"))
        return;
    summary angles = summarise(headers, COLUMN_OF(angle));
    if (headers->views > 1 && angles.least == angles.most)
        vxc_reading_refuse(
            reading,
            "in the scan of %s, every view has the angle %g; name a scan that turns, or say "
            "`arc`, `angle-step` or `angles`",
            reading->path, angles.least);
    vxc_headers_offer(reading, "angle-unit", "deg");
    offer_list(reading, headers, "angles", COLUMN_OF(angle), 1);
}

/* The mean over the views; NAN if none has the value, or its option is given. */
static double steady(vxc_reading *reading, const vxc_headers *headers, size_t column,
                     const char *option) {
    if (vxc_reading_has(reading, option) || !all_have(reading, headers, column, option))
        return NAN;
    summary found = summarise(headers, column);
    bool is_lean = column == COLUMN_OF(lean);
    if (found.most - found.least > (is_lean ? MOST_NOD : MOST_CHANGE * fabs(found.mean)))
        vxc_reading_refuse(
            reading,
            "in the scan of %s, %s changes from %g to %g %s during the scan; give `vectors`, or "
            "`%s` to hold it still",
            reading->path, option, found.least, found.most, is_lean ? "degrees" : "mm", option);
    return found.mean;
}

static void take_steady(vxc_reading *reading, const vxc_headers *headers, size_t column,
                        const char *option) {
    double mean = steady(reading, headers, column, option);
    if (!isnan(mean) && (mean != 0 || column != COLUMN_OF(lean)))
        offer_number(reading, option, mean);
}

/* A pitch at the axis goes with the headers' own distances, unless the user's are all there is. */
static void take_pitch(vxc_reading *reading, const vxc_headers *headers, bool cone, int sideways) {
    double scale = 1;
    if (cone && headers->pitch_is_at_axis) {
        scale = summarise(headers, COLUMN_OF(sdd)).mean / summarise(headers, COLUMN_OF(sod)).mean;
        if (!isfinite(scale))
            scale = vxc_reading_number(reading, "sdd") / vxc_reading_number(reading, "sod");
    }
    char text[64];
    const double pitch[] = {steady(reading, headers, COLUMN_OF(pitch), "pixel-size"),
                            steady(reading, headers, COLUMN_OF(pitch) + 1, "pixel-size")};
    if (pitch[0] > 0 && pitch[1] > 0 && scale > 0 && isfinite(scale))
        vxc_headers_offer(reading, "pixel-size",
                          vxc_format(text, sizeof text, "%.9g, %.9g", scale * pitch[sideways],
                                     scale * pitch[!sideways]));
}

/* From the stored image to the one after `rotate` and `flip`. */
static void orient(double ray[2], vxc_orientation orientation) {
    for (int turn = 0; turn < orientation.turns; turn++)
        memcpy(ray, (const double[]){-ray[1], ray[0]}, 2 * sizeof *ray);
    if (orientation.flip)
        ray[orientation.flip == VXC_FLIP_ROWS] *= -1;
}

static void take_rays(vxc_reading *reading, vxc_headers *headers, vxc_orientation orientation) {
    vxc_view_header *views = (vxc_view_header *)headers->list.data;
    for (size_t i = 0; i < headers->views; i++)
        orient(views[i].ray, orientation);
    double farthest = 0;
    for (int axis = 0; axis < 2; axis++) {
        summary found = summarise(headers, COLUMN_OF(ray) + (size_t)axis);
        double mean = headers->places_axis && found.known == headers->views ? found.mean : 0;
        if (headers->places_axis && found.known == headers->views)
            offer_number(reading, axis ? "center-row" : "center",
                         (headers->size[axis != orientation.turns % 2] - 1) / 2.0 + mean);
        bool wanted = !vxc_reading_has(reading, "shifts") &&
                      all_have(reading, headers, COLUMN_OF(ray) + (size_t)axis, "shifts");
        for (size_t i = 0; i < headers->views; i++) {
            views[i].ray[axis] = wanted ? views[i].ray[axis] - mean : 0;
            farthest = fmax(farthest, fabs(views[i].ray[axis]));
        }
    }
    if (farthest > STILL)
        offer_list(reading, headers, "shifts", COLUMN_OF(ray), 2);
}

static void take_all(vxc_reading *reading, vxc_headers *headers) {
    if (headers->bottom_up && !vxc_reading_has(reading, "rotate"))
        vxc_headers_offer(reading, "flip", "rows");
    const vxc_orientation orientation = {(int)vxc_reading_number(reading, "rotate"),
                                         (vxc_flip)vxc_reading_number(reading, "flip")};
    if (headers->parallel && !vxc_reading_has(reading, "sod") && !vxc_reading_has(reading, "sdd"))
        vxc_headers_offer(reading, "beam", "parallel");
    bool cone = !vxc_reading_is(reading, "beam", "parallel");
    if (!headers->stands_still) {
        take_angles(reading, headers);
        take_steady(reading, headers, COLUMN_OF(lean), "axis-lean");
    }
    if (cone) {
        take_steady(reading, headers, COLUMN_OF(sod), "sod");
        take_steady(reading, headers, COLUMN_OF(sdd), "sdd");
    }
    take_pitch(reading, headers, cone, orientation.turns % 2);
    take_rays(reading, headers, orientation);
}

void vxc_headers_finish(vxc_reading *reading, vxc_headers *headers) {
    if (reading->status == VXC_OK && headers->views && !vxc_reading_has(reading, "vectors"))
        take_all(reading, headers);
    free(headers->list.data);
}
