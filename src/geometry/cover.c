/* Which heights the passes of a climbing source cover, and whether they leave gaps. */
#include <math.h>

#include "geometry/redundancy.h"

enum { RINGS = 12, RIM_POINTS = 24, PLACES = 32 /* in a turn */ };

/* At the ends of the way a lone pass has all the share at once, however little it sees. So this
 * much of what it sees is not counted on. */
#define END_MARGIN 0.05

/* Follows one line through a point, from the lowest pass to the highest. The passes from
 * either side come at `places` and whole turns after, and see the point at `distances`. `sides` has
 * a bit for each side that counts. */
static vxc_cover follow(const vxc_redundancy *table, const double places[2],
                        const double distances[2], int sides) {
    double overlap = INFINITY, room = INFINITY;
    double bottom = INFINITY, top = -INFINITY, highest = 0, margin = 0;
    for (int pass = -3; places[0] + (pass / 2.0 - 1) * VXC_STRETCHES < table->count; pass++) {
        int side = pass & 1, turns = (pass - side) / 2;
        double place = places[side] + turns * VXC_STRETCHES;
        if (place < 0 || place >= table->count || !(sides >> side & 1))
            continue;
        const vxc_stretch *on = &table->stretches[(int)place];
        double part = place - (int)place, height = on->height + part * on->rise;
        if (!(on->gain + part * on->growth > 0))
            continue;
        double low = height + table->edges[0][0] + table->edges[0][1] * distances[side];
        double high = height + table->edges[1][0] + table->edges[1][1] * distances[side];
        if (top > -INFINITY && height > highest) {
            overlap = fmin(overlap, top - low);
            room = fmin(room, 1 + (top - low) / (height - highest));
        }
        bottom = fmin(bottom, low + END_MARGIN * (high - low));
        if (high > top) {
            top = high;
            highest = height;
            margin = END_MARGIN * (high - low);
        }
    }
    return (vxc_cover){{bottom, top - margin}, overlap, room};
}

/* A beam that leans sees a point far higher from one side than from the other, so the passes do not
 * take turns. Those of one side may cover the line by themselves. */
static void include_line(vxc_cover *cover, const vxc_redundancy *table, const double places[2],
                         const double distances[2]) {
    vxc_cover line = follow(table, places, distances, table->opposite ? 3 : 1);
    for (int side = 0; table->opposite && side < 2 && line.room < cover->room; side++) {
        double room = follow(table, places, distances, 1 << side).room;
        line.room = room < INFINITY ? fmax(line.room, room) : line.room;
    }
    cover->heights[0] = fmax(cover->heights[0], line.heights[0]);
    cover->heights[1] = fmin(cover->heights[1], line.heights[1]);
    cover->overlap = fmin(cover->overlap, line.overlap);
    cover->room = fmin(cover->room, line.room);
}

vxc_cover vxc_cover_of(const vxc_redundancy *table, double radius) {
    vxc_cover cover = {{-INFINITY, INFINITY}, INFINITY, INFINITY};
    /* If all rays slope one way, a point inside the rim can be the first to pass out of view. */
    int rings = table->edges[0][1] * table->edges[1][1] > 0 ? RINGS : 1;
    for (int point = 0; point < rings * RIM_POINTS; point++) {
        int ring = point / RIM_POINTS;
        double out = radius * (rings - ring) / rings;
        double angle = 2 * VXC_PI * point / RIM_POINTS, across = out * sin(angle);
        double depth = table->radius - out * cos(angle);
        double fan = table->radius > 0 ? atan2(across, depth) : 0;
        double lengthening = table->curved ? 1 / cos(fan) : 1;
        const double distances[] = {
            depth * lengthening, (2 * table->radius * cos(fan) * cos(fan) - depth) * lengthening};
        for (int i = 0; i < PLACES; i++) {
            double place = (i + 0.5) * VXC_STRETCHES / PLACES;
            const double places[] = {place,
                                     place + (0.5 - table->sense * fan / VXC_PI) * VXC_STRETCHES};
            include_line(&cover, table, places, distances);
        }
    }
    return cover;
}
