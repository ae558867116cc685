/* Which rows of the views reach a volume, or a slab of it. */
#include <math.h>

#include "geometry/design.h"

/* The part of first..last that lies within `rows`, or the nearest row if none does. */
static vxc_range clip_rows(double first, double last, int rows) {
    first = VXC_CLAMP(first, 0, rows - 1);
    last = VXC_CLAMP(last, first, rows - 1);
    return (vxc_range){(int)first, (int)(last - first) + 1};
}

typedef struct {
    vxc_range views, filtered, measured;
    bool blind;
} band;

static band band_of(const vxc_design *design, vxc_range slices) {
    const vxc_detector *detector = &design->filtered.detector;
    const vxc_grid block = vxc_grid_crop(design->job.grid, VXC_Z, slices);
    const vxc_footprint needed = vxc_footprint_of(&design->filtered, &block, design->radius);

    /* Rows are transformed in pairs, which must be the same pairs for every crop. */
    int spare = design->sectors.reach || design->wide_sectors.reach ? VXC_STRETCHING_ROWS : 0;
    vxc_range rows =
        clip_rows(floor(needed.top) - 1 - spare, floor(needed.bottom) + 2 + spare, detector->rows);
    rows = clip_rows(rows.first & ~1, (rows.first + rows.count - 1) | 1, detector->rows);

    /* The least and the greatest shift from an upright row to the measured rows that it reads. */
    int reach[2] = {0}, columns = design->measured.detector.columns;
    if (design->rectifier.level) {
        const float *whole = design->rectifier.level + (size_t)VXC_SHEAR_WHOLE * columns;
        reach[0] = (int)fminf(whole[0], whole[columns - 1]) - 2;
        reach[1] = (int)fmaxf(whole[0], whole[columns - 1]) + 3;
    }

    /* One more row each way holds the neighbours that mend a bad pixel. */
    return (band){.views = needed.views,
                  .filtered = rows,
                  .measured =
                      clip_rows(rows.first + reach[0] - 1, rows.first + rows.count + reach[1],
                                design->measured.detector.rows),
                  .blind = needed.bottom <= -1 || needed.top >= detector->rows};
}

static int end_of(vxc_range range) {
    return range.first + range.count;
}

static void join(vxc_range *rows, vxc_range *gap, vxc_range top, vxc_range bottom, bool apart) {
    *gap = apart ? (vxc_range){top.count, bottom.first - end_of(top)} : (vxc_range){0};
    *rows = (vxc_range){top.first, end_of(bottom) - top.first - gap->count};
}

void vxc_design_narrow(vxc_design *part, const vxc_design *whole, const vxc_slab *slab) {
    band bottom = band_of(whole, slab->runs[0]);
    band top = slab->runs[1].count ? band_of(whole, slab->runs[1]) : bottom;
    bool apart = end_of(top.measured) < bottom.measured.first &&
                 end_of(top.filtered) < bottom.filtered.first;
    if (part != whole)
        *part = *whole;
    part->slab = *slab;
    part->views.first = VXC_MIN(top.views.first, bottom.views.first);
    part->views.count = VXC_MAX(end_of(top.views), end_of(bottom.views)) - part->views.first;
    part->job.grid.first[VXC_Z] += slab->runs[0].first;
    part->job.grid.size[VXC_Z] = vxc_slab_slices(slab);
    part->blind |= top.blind && bottom.blind;
    join(&part->filtered_rows, &part->filtered_gap, top.filtered, bottom.filtered, apart);
    join(&part->measured_rows, &part->measured_gap, top.measured, bottom.measured, apart);
    int bin = whole->job.bin;
    part->stored_rows =
        (vxc_range){part->measured_rows.first * bin, part->measured_rows.count * bin};
}

void vxc_design_stored_runs(const vxc_design *design, vxc_range runs[2]) {
    vxc_range rows = design->stored_rows;
    int before = design->measured_gap.first * design->job.bin;
    runs[0] = (vxc_range){rows.first, before};
    runs[1] = (vxc_range){rows.first + before + design->measured_gap.count * design->job.bin,
                          rows.count - before};
}

/* Widens `heights` to those at which a sector sees the block's cylinder. */
static void include_block(double heights[2], const vxc_design *design, const vxc_sector *sector) {
    const vxc_grid *grid = &design->job.grid;
    const double *v = sector->mean.v, *w = sector->mean.w, squared = pow(design->radius, 2);
    for (int end = 0; end < 2; end++) {
        /* The line of one height, (v - h w).p = 0, touches the circle where a h^2 - 2 b h + c = 0.
         */
        double up = v[2] * vxc_grid_position(grid, VXC_Z, end * (grid->size[VXC_Z] - 1)) + v[3];
        double a = w[3] * w[3] - squared * (w[0] * w[0] + w[1] * w[1]);
        double b = up * w[3] - squared * (v[0] * w[0] + v[1] * w[1]);
        double c = up * up - squared * (v[0] * v[0] + v[1] * v[1]);
        double spread = a > 0 ? sqrt(fmax(b * b - a * c, 0)) / a : INFINITY;
        heights[0] = fmin(heights[0], (a > 0 ? b / a : 0) - spread);
        heights[1] = fmax(heights[1], (a > 0 ? b / a : 0) + spread);
    }
}

/* Stretching moves the filtered rows by at most its reach, and the block may need fewer. */
vxc_range vxc_stretched_rows(const vxc_design *design, const vxc_sectors *sectors) {
    double heights[] = {INFINITY, -INFINITY};
    const vxc_sector *last = NULL;
    for (int view = design->views.first; vxc_needs_view(design, view); view++) {
        const vxc_sector *sector = vxc_sector_with(sectors, view);
        if (sector && sector != last)
            include_block(heights, design, last = sector);
    }
    const vxc_range rows = design->filtered_rows;
    double center = design->filtered.detector.center[VXC_ROW];
    int least = rows.first - sectors->reach;
    int most = rows.first + rows.count - 1 + sectors->reach;
    int top = (int)VXC_CLAMP(floor(center - heights[1]) - 1, least, most);
    int bottom = (int)VXC_CLAMP(floor(center - heights[0]) + 2, top, most);
    return (vxc_range){top, bottom + 1 - top};
}
