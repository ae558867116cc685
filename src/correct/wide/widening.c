/* A ray past the detector's side is given mu times its chord through the outline, with the mu that
 * the outer columns of its row show. That is the cylinder of J. Hsieh and others, Med. Phys. 31(9),
 * 2004, but with its place and size known, not taken from the row's slope. What the last column has
 * beyond that fades out, so that the row has no step. */
#include "correct/wide/widening.h"

#include <stdlib.h>
#include <string.h>

#include "core/vectorised.h"

enum { OUTER_SHARE = 8, EDGE_SHARE = 64, FADE_SHARE = 8 }; /* of the columns, as divisors */
enum { SPARE_COLUMNS = 2 }; /* so that rows end at 0 after `bin` and tilts */
enum { PIECE = 256 };       /* chords at a time */

#define MOST_REACH 10  /* times the field's radius */
#define NEAREST 0.8    /* of the way from the axis to the source */
#define MOST_RISE 1.25 /* of mu, from the edge's to that of the outer columns */

double vxc_widest_reach(const vxc_trajectory *geometry) {
    double reach = fmin(MOST_REACH * vxc_fov_radius(geometry), NEAREST * geometry->circle.sod);
    while (reach > vxc_fov_radius(geometry)) {
        double lacking[2];
        vxc_columns_lacking(lacking, geometry, reach);
        if (geometry->detector.columns + lacking[0] + lacking[1] < VXC_MAX_SIDE / 2.0)
            return reach;
        reach *= 0.9;
    }
    return vxc_fov_radius(geometry);
}

vxc_widening vxc_widening_for(const vxc_trajectory *geometry, vxc_outline outline) {
    vxc_widening widening = {.outline = outline, .geometry = *geometry};
    double lacking[2] = {0}, reach = vxc_outline_reach(&outline);
    if (outline.radius > 0 && reach > vxc_fov_radius(geometry))
        vxc_columns_lacking(lacking, geometry, reach);
    for (int side = 0; side < 2; side++)
        widening.margins[side] = lacking[side] > 0 ? (int)ceil(lacking[side]) + SPARE_COLUMNS : 0;
    return widening;
}

void vxc_widen_problem(vxc_problem *job, const vxc_widening *widening) {
    if (!vxc_widens(widening))
        return;
    memcpy(job->made_up, widening->margins, sizeof job->made_up);
    job->field = vxc_fov_radius(&job->geometry);
    job->geometry.detector.columns += widening->margins[0] + widening->margins[1];
    job->geometry.detector.center[VXC_COLUMN] += widening->margins[0];
}

typedef struct {
    vxc_source source;
    const vxc_source *narrow;
    vxc_widening widening;
} widened;

/* One end of a row. */
typedef struct {
    const vxc_row_rays *rays;
    double radius;
    float *pixel; /* the last measured one */
    int column;   /* of that */
    ptrdiff_t outward;
} row_end;

/* The attenuation that so many of the last columns show. */
static float mu_of(const row_end *end, int count) {
    float chords[PIECE], sum = 0, length = 0;
    ptrdiff_t step = -end->outward * VXC_DIVIDE_UP(count, PIECE);
    count = (int)(count / labs(step));
    vxc_chords(chords, end->rays, end->radius, end->column, (double)step, count);
    for (int i = 0; i < count; i++) {
        sum += end->pixel[i * step];
        length += chords[i];
    }
    return length > 0 ? fmaxf(sum / length, 0) : 0;
}

/* A sample that is not round ends sooner in some views, and the edge's low mu then holds. */
VXC_VECTORISED static void extend(const row_end *end, int columns, int margin) {
    float mu = fminf(mu_of(end, VXC_DIVIDE_UP(columns, OUTER_SHARE)),
                     (float)MOST_RISE * mu_of(end, VXC_DIVIDE_UP(columns, EDGE_SHARE)));
    float chords[PIECE];
    vxc_chords(chords, end->rays, end->radius, end->column, 1, 1);
    float excess = *end->pixel - mu * chords[0];
    float pace = 1 / (float)VXC_MIN(VXC_DIVIDE_UP(columns, FADE_SHARE), margin);
    for (int done = 1; done <= margin; done += PIECE) {
        int count = VXC_MIN(margin + 1 - done, PIECE);
        vxc_chords(chords, end->rays, end->radius, (double)(end->column + end->outward * done),
                   (double)end->outward, count);
        for (int i = 0; i < count; i++) {
            float left = VXC_MAX(1 - (float)(done + i) * pace, 0);
            chords[i] = mu * chords[i] + excess * left * left * (3 - 2 * left);
        }
        for (int i = 0; i < count; i++)
            end->pixel[end->outward * (done + i)] = chords[i];
    }
}

/* The narrow rows are read into the end of the buffer, and then move apart. */
static vxc_status read_widened(const vxc_source *source, int view, vxc_range rows, void *pixels,
                               vxc_report *report) {
    const widened *self = (const widened *)source;
    const vxc_widening *widening = &self->widening;
    int columns = self->narrow->columns;
    float *line = pixels, *narrow = line + (ptrdiff_t)rows.count * (source->columns - columns);
    VXC_TRY(self->narrow->read(self->narrow, view, rows, narrow, report));
    const vxc_pose pose = vxc_view_pose(&widening->geometry, view);
    for (int i = 0; i < rows.count; i++, line += source->columns, narrow += columns) {
        float *first = memmove(line + widening->margins[0], narrow, (size_t)columns * sizeof *line);
        const vxc_row_rays rays = vxc_row_rays_of(&pose, &widening->geometry.detector,
                                                  rows.first + i, widening->outline.center);
        for (int side = 0; side < 2; side++) {
            int last = side * (columns - 1);
            const row_end end = {&rays, widening->outline.radius, first + last, last,
                                 side ? 1 : -1};
            if (widening->margins[side])
                extend(&end, columns, widening->margins[side]);
        }
    }
    return VXC_OK;
}

static void destroy_widened(vxc_source *source) {
    free(source);
}

vxc_status vxc_widened_open(vxc_source **source, const vxc_source *narrow,
                            const vxc_widening *widening, vxc_report *report) {
    widened *self = malloc(sizeof *self);
    if (!self)
        return vxc_no_memory(report);
    *self = (widened){{.views = narrow->views,
                       .rows = narrow->rows,
                       .columns = narrow->columns + widening->margins[0] + widening->margins[1],
                       .stored = VXC_FLOAT32,
                       .read = read_widened,
                       .destroy = destroy_widened,
                       .piecemeal = narrow->piecemeal},
                      narrow,
                      *widening};
    *source = &self->source;
    return VXC_OK;
}
