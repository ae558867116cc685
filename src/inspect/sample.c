#include "inspect/sample.h"

#include <stdlib.h>

#include "core/quantile.h"
#include "core/vectorised.h"
#include "operators/integrals.h"

enum { PIECE_PIXELS = 1 << 14 }; /* that are read at a time, if the source allows */

/* The share of differences that count as noise, since edges make the rest larger; and the size
 * that so many normal deviates stay under. */
#define QUIET_SHARE 0.3
#define QUIET_SIZE 0.3853F

uint64_t vxc_sample_bytes(const vxc_source *views) {
    return sizeof(vxc_sample) +
           VXC_SAMPLE_VIEWS * (uint64_t)(views->rows + views->columns) * sizeof(float);
}

static uint64_t places_in(const vxc_sample *self) {
    return (uint64_t)self->rows * (uint64_t)VXC_MAX(self->columns - VXC_PROBE_WIDTH + 1, 0);
}

vxc_status vxc_sample_create(vxc_sample **sample, const vxc_source *views, vxc_report *report) {
    vxc_sample *self = *sample = calloc(1, vxc_sample_bytes(views));
    if (!self)
        return vxc_no_memory(report);
    self->views = views->views;
    self->rows = views->rows;
    self->columns = views->columns;
    self->bands = VXC_MIN(views->rows, VXC_SAMPLE_BANDS);
    self->strips = VXC_MIN(views->columns, VXC_SAMPLE_STRIPS);
    self->probes = (int)VXC_MIN(places_in(self), VXC_PROBES);
    float *next = (float *)(self + 1);
    for (int i = 0; i < VXC_SAMPLE_VIEWS; i++, next += views->rows + views->columns) {
        self->thumbnails[i].view = -1;
        self->thumbnails[i].rows = next;
        self->thumbnails[i].columns = next + views->rows;
    }
    return VXC_OK;
}

size_t vxc_probe_place(const vxc_sample *self, int probe) {
    uint64_t k = (uint64_t)probe, first = k * places_in(self) / (uint64_t)self->probes;
    uint64_t room = (k + 1) * places_in(self) / (uint64_t)self->probes - first;
    uint64_t place = first + ((k * 2654435769U & UINT32_MAX) * room >> 32);
    return place +
           (VXC_PROBE_WIDTH - 1) * (place / (uint64_t)(self->columns - VXC_PROBE_WIDTH + 1));
}

float vxc_quiet_noise(float *sizes, size_t count) {
    return count > 8 ? vxc_quantile(sizes, count, QUIET_SHARE) / QUIET_SIZE : 0;
}

static int view_of(const vxc_sample *self, int slot) {
    const int ends[] = {0, 1, self->views - 2, self->views - 1};
    if (slot < VXC_SPREAD_VIEWS)
        return (int)((2 * slot + 1) * (int64_t)self->views / (2 * (int64_t)VXC_SPREAD_VIEWS));
    return VXC_CLAMP(ends[slot - VXC_SPREAD_VIEWS], 0, self->views - 1);
}

static int edge_columns(const vxc_sample *self) {
    return VXC_MAX(self->columns / 128, 1);
}

double vxc_cell_pixels(const vxc_sample *self) {
    return (double)self->rows / self->bands * self->columns / self->strips;
}

double vxc_edge_pixels(const vxc_sample *self) {
    return (double)self->rows / self->bands * edge_columns(self);
}

static float mean_of(const float *values, int first, int end) {
    double sum = 0;
    for (int i = first; i < end; i++)
        sum += values[i];
    return (float)(sum / (end - first));
}

/* Adds a line to the sums, and returns its own sum. */
VXC_VECTORISED static float add_line(float *restrict sums, const float *restrict line, int count) {
    float lanes[16] = {0}, total = 0;
    int x = 0;
    for (; x + 16 <= count; x += 16)
        for (int i = 0; i < 16; i++) {
            sums[x + i] += line[x + i];
            lanes[i] += line[x + i];
        }
    for (; x < count; x++) {
        sums[x] += line[x];
        total += line[x];
    }
    for (int i = 0; i < 16; i++)
        total += lanes[i];
    return total;
}

/* An edge is the brighter of its two outermost blocks, since a detector's border may be dead. */
static void close_band(vxc_thumbnail *to, const vxc_sample *self, int band, int rows, float *sums) {
    int columns = self->columns, width = edge_columns(self), next = VXC_MIN(width, columns - width);
    for (int x = 0; x < columns; x++) {
        to->columns[x] += sums[x] / (float)self->rows;
        sums[x] /= (float)rows;
    }
    for (int strip = 0; strip < self->strips; strip++)
        to->cells[band][strip] =
            mean_of(sums, strip * columns / self->strips, (strip + 1) * columns / self->strips);
    to->edges[band][0] = fminf(mean_of(sums, 0, width), mean_of(sums, next, next + width));
    to->edges[band][1] = fminf(mean_of(sums, columns - width, columns),
                               mean_of(sums, columns - next - width, columns - next));
}

/* Readings from `ceiling` up are left out. With a flat field, the noise is a share of the counts.
 */
static float measure_noise(const vxc_sample *self, const vxc_thumbnail *view, int fourth,
                           float ceiling, const vxc_flat_field *field) {
    float sizes[VXC_PROBES];
    size_t count = 0;
    for (int k = 0; k < self->probes; k++) {
        const float *v = view->probes[k];
        float scale = field ? (v[1] + v[2] + v[3]) / 3 : 1;
        scale -= field && field->dark ? field->dark[vxc_probe_place(self, k) + 2] : 0;
        bool usable = scale > 0;
        for (int i = 0; i < VXC_PROBE_WIDTH; i++)
            usable &= v[i] < ceiling && isfinite(v[i]);
        if (usable)
            sizes[count++] = vxc_crook(v, fourth) / scale;
    }
    return vxc_quiet_noise(sizes, count);
}

/* The reading that is the highest of the most rows. Hot pixels may lie above it. */
static float find_top(const float *readings, int rows, int columns) {
    float tops[VXC_SAMPLE_BANDS] = {0}, best = 0;
    for (int i = 0; i < rows; i++)
        for (int x = 0; x < columns; x++, readings++)
            tops[i] = VXC_MAX(*readings, tops[i]);
    vxc_quantile(tops, (size_t)rows, 0);
    for (int i = 0, run = 0, longest = 0; i < rows; i++) {
        run = i && tops[i] == tops[i - 1] ? run + 1 : 1;
        best = run >= longest ? tops[i] : best;
        longest = VXC_MAX(run, longest);
    }
    return best;
}

/* Unlike the tail of the noise, a plateau holds far more pixels than the next lower reading. */
static vxc_plateau find_plateau(const vxc_sample *self, const vxc_thumbnail *view,
                                const float *readings) {
    int count = self->bands * self->columns, at_top = 0, at_next = 0;
    float top = find_top(readings, self->bands, self->columns), next = -INFINITY;
    for (int i = 0; i < count; i++) {
        at_top += readings[i] == top;
        if (readings[i] < top && readings[i] > next) {
            next = readings[i];
            at_next = 0;
        }
        at_next += readings[i] == next;
    }
    if (at_top < 3 * at_next + 8)
        return (vxc_plateau){0};
    float smooth = measure_noise(self, view, 0, top, NULL);
    float noise = measure_noise(self, view, 1, top, NULL);
    return (vxc_plateau){.reading = top,
                         .share = (float)at_top / (float)count,
                         .noise = noise,
                         .whiteness = smooth > 0 ? noise / smooth : 0};
}

/* A view that is being reduced. Fresh memory is slow, so it passes through a small buffer. */
typedef struct {
    const vxc_sample *sample;
    const vxc_source *views;
    const vxc_flat_field *flat_field;
    vxc_thumbnail *to;
    int view, piece, probed;
    vxc_range held; /* rows in `pixels` */
    float *spare, *line, *sums;
    float *middles; /* the readings of each band's middle row */
    void *pixels;
} reducing;

/* A piece has a row to spare on either side, from which bad readings are mended. */
static vxc_status hold(reducing *job, int row, vxc_report *report) {
    int rows = job->sample->rows, first = VXC_MAX(row - 1, 0);
    if (VXC_MIN(row + 2, rows) <= job->held.first + job->held.count)
        return VXC_OK;
    job->held = (vxc_range){first, VXC_MIN(job->piece, rows - first)};
    return job->views->read(job->views, job->view, job->held, job->pixels, report);
}

static void add_row(reducing *job, int row, float *readings) {
    const vxc_sample *self = job->sample;
    const vxc_preparation p =
        vxc_preparation_for(job->flat_field, job->views->stored, self->columns, 1, job->held);
    size_t columns = (size_t)self->columns, start = (size_t)job->held.first * columns;
    vxc_integrate_row(job->line, &p, job->pixels, row - job->held.first, job->spare);
    job->to->rows[row] = add_line(job->sums, job->line, self->columns) / (float)columns;
    for (size_t x = 0; readings && x < columns; x++)
        readings[x] = vxc_stored(&p, job->pixels, (size_t)row * columns - start + x);
    for (; job->probed < self->probes; job->probed++) {
        size_t at = vxc_probe_place(self, job->probed);
        if (at >= (size_t)(row + 1) * columns)
            break;
        for (size_t i = 0; i < VXC_PROBE_WIDTH; i++)
            job->to->probes[job->probed][i] = vxc_stored(&p, job->pixels, at - start + i);
    }
}

static vxc_status reduce(reducing *job, vxc_report *report) {
    const vxc_sample *self = job->sample;
    const vxc_flat_field *field = job->flat_field;
    vxc_thumbnail *to = job->to;
    size_t columns = (size_t)self->columns;
    memset(to->columns, 0, columns * sizeof(float));
    for (int band = 0; band < self->bands; band++) {
        int top = band * self->rows / self->bands, end = (band + 1) * self->rows / self->bands;
        memset(job->sums, 0, columns * sizeof(float));
        for (int row = top; row < end; row++) {
            VXC_TRY(hold(job, row, report));
            add_row(job, row,
                    row == (top + end) / 2 ? job->middles + (size_t)band * columns : NULL);
        }
        close_band(to, self, band, end - top, job->sums);
    }
    to->noise = measure_noise(self, to, 1, INFINITY, field->counts ? field : NULL);
    to->top = field->counts ? find_plateau(self, to, job->middles) : (vxc_plateau){0};
    to->view = job->view;
    return VXC_OK;
}

static vxc_status take(vxc_sample *self, int slot, const vxc_source *views,
                       const vxc_flat_field *flat_field, vxc_report *report) {
    int piece = views->piecemeal ? VXC_MAX(PIECE_PIXELS / self->columns, 8) : self->rows;
    piece = VXC_MIN(piece, self->rows);
    size_t columns = (size_t)self->columns, floats = (4 + (size_t)self->bands) * columns;
    float *memory = malloc(floats * sizeof *memory + (size_t)piece * vxc_source_row_bytes(views));
    if (!memory)
        return vxc_no_memory(report);
    reducing job = {.sample = self,
                    .views = views,
                    .flat_field = flat_field,
                    .to = &self->thumbnails[slot],
                    .view = view_of(self, slot),
                    .piece = piece,
                    .spare = memory,
                    .line = memory + 2 * columns,
                    .sums = memory + 3 * columns,
                    .middles = memory + 4 * columns,
                    .pixels = memory + floats};
    vxc_status status = reduce(&job, report);
    free(memory);
    return status;
}

vxc_status vxc_sample_take(vxc_sample *self, const vxc_source *views, int view,
                           const vxc_flat_field *flat_field, vxc_report *report) {
    for (int slot = 0; slot < VXC_SAMPLE_VIEWS; slot++)
        if (view_of(self, slot) == view)
            VXC_TRY(take(self, slot, views, flat_field, report));
    return VXC_OK;
}

typedef struct {
    vxc_sample *sample;
    const vxc_source *views;
    const vxc_flat_field *flat_field;
    vxc_report *report;
} reading;

static vxc_status take_task(void *context, int64_t slot, int worker) {
    const reading *job = context;
    return take(job->sample, (int)slot, job->views, job->flat_field, job->report);
}

vxc_status vxc_sample_read(vxc_sample *self, const vxc_source *views,
                           const vxc_flat_field *flat_field, vxc_pool *pool, vxc_report *report) {
    return vxc_pool_run(pool, VXC_SAMPLE_VIEWS, take_task,
                        &(reading){self, views, flat_field, report});
}
