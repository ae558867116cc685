#include "calibrate/strips.h"

#include <stdlib.h>

enum {
    PAIRED_VIEWS = 256, /* at most, of those whose rays are measured twice */
    OTHER_VIEWS = 40,   /* of the rest: they show what is fixed, and the centre of mass's path */
    OTHER_PIXELS = 2 << 20, /* more of them are kept while they stay within this */
    MOST_COLUMNS = 1280,
    PIXELS = 48 << 20, /* of the paired views; to stay within that, rows are skipped */
    EXTRA_SLOTS = 1 + 2 * VXC_END_VIEWS
};

typedef struct {
    vxc_strips *strips;
    const vxc_source *source;
    const vxc_flat_field *levels;
    int view_of[VXC_MOST_KEPT + EXTRA_SLOTS]; /* for each slot; -1 for the mean */
    int row_step[VXC_MOST_KEPT + EXTRA_SLOTS];
    int first_slot; /* of this round */
    vxc_report *report;
} reading;

static int by_angle(const void *left, const void *right) {
    const vxc_stop *a = left, *b = right;
    return a->angle != b->angle ? (a->angle > b->angle) - (a->angle < b->angle) : a->view - b->view;
}

int vxc_sort_stops(vxc_stop *stops, int count) {
    int kept = 1;
    qsort(stops, (size_t)count, sizeof *stops, by_angle);
    for (int i = 1; i < count; i++)
        if (stops[i].angle > stops[kept - 1].angle)
            stops[kept++] = stops[i];
    return kept;
}

/* Lists the views by their place in one turn, from 0. */
static int list_stops(vxc_stop *stops, const vxc_design *design) {
    int views = design->job.geometry.views;
    double start = INFINITY;
    for (int view = 0; view < views; view++)
        start = fmin(start, design->orbit.views[view].position);
    for (int view = 0; view < views; view++)
        stops[view] = (vxc_stop){design->orbit.views[view].position - start, view};
    return vxc_sort_stops(stops, views);
}

/* In a short scan, only the views near its two ends see the same rays. */
static void keep_views(reading *job, const vxc_stop *stops, int count,
                       const vxc_trajectory *geometry) {
    vxc_strips *strips = job->strips;
    const vxc_detector *detector = &geometry->detector;
    double span = stops[count - 1].angle, step = span / VXC_MAX(count - 1, 1);
    double width = detector->columns * detector->pitch[VXC_COLUMN];
    double side = width / 2 / geometry->circle.sdd,
           fan = 2 * (detector->curved ? side : atan(side));
    double near = strips->full ? span : fmax(span - VXC_PI + fan, 0) + 2.5 * step;
    int paired = 0;
    for (int i = 0; i < count; i++)
        paired += fmin(stops[i].angle, span - stops[i].angle) <= near;
    int room = OTHER_VIEWS + VXC_MAX(PAIRED_VIEWS - paired, 0);
    int others = (int)VXC_CLAMP(OTHER_PIXELS / ((double)detector->columns * detector->rows),
                                OTHER_VIEWS, room);
    const int strides[] = {VXC_DIVIDE_UP(count, others), VXC_DIVIDE_UP(paired, PAIRED_VIEWS)};
    double share = (double)detector->columns * detector->rows / PIXELS;
    const double skips[] = {4 * OTHER_VIEWS * share, paired * share / strides[1]};
    for (int i = 0; i < count; i++) {
        bool is_paired = fmin(stops[i].angle, span - stops[i].angle) <= near;
        if (i % strides[is_paired] && (strips->full || i < count - 1))
            continue;
        if (strips->views == VXC_MOST_KEPT)
            break;
        strips->angles[strips->views] = stops[i].angle;
        job->row_step[strips->views] = (int)fmin(skips[is_paired], (strips->height - 1) / 4) + 1;
        job->view_of[strips->views++] = stops[i].view;
    }
    strips->angles[strips->views] = 2 * VXC_PI;
    strips->widest = 4 * step * strides[1];
    double lack = VXC_PI - span;
    strips->beyond = 1e-5 + (lack > 0 && lack < fmax(3 * step, VXC_DEGREE) ? lack / 2 : 0);
    for (int bucket = 0, view = 0; bucket < VXC_ANGLE_BUCKETS; bucket++) {
        while (strips->angles[view + 1] <= bucket * 2 * VXC_PI / VXC_ANGLE_BUCKETS)
            view++;
        strips->before[bucket] = (int16_t)view;
    }
}

static vxc_status choose_views(reading *job, const vxc_design *design) {
    const vxc_trajectory *geometry = &design->job.geometry;
    vxc_stop *stops = malloc((size_t)geometry->views * sizeof *stops);
    if (!stops)
        return vxc_no_memory(job->report);
    keep_views(job, stops, list_stops(stops, design), geometry);
    free(stops);
    job->view_of[job->strips->views] = -1;
    for (int i = 0; i < VXC_END_VIEWS; i++) {
        job->view_of[vxc_end_slot(job->strips, 0, i)] = VXC_MIN(i, geometry->views - 1);
        job->view_of[vxc_end_slot(job->strips, 1, i)] = VXC_MAX(geometry->views - 1 - i, 0);
    }
    return VXC_OK;
}

/* `row` has room for the detector's columns, and is left with the strips'. */
static void read_row(float *row, const vxc_strips *strips, const vxc_preparation *p,
                     const void *pixels, int y) {
    for (int x = 0, bad = 0; x < p->columns; x++)
        row[x] = vxc_binned(p, pixels, y, x, &bad);
    for (int x = 0, end = p->counts ? p->columns : 0; x < end; x++)
        row[x] = -vxc_log(row[x]);
    for (int x = 0; strips->bin > 1 && x < strips->columns; x++) {
        float sum = 0;
        for (int part = 0; part < strips->bin; part++)
            sum += row[x * strips->bin + part];
        row[x] = sum / (float)strips->bin;
    }
}

static double weight_of(const vxc_strips *strips, int strip, int row) {
    double away = (row - strips->first_row) / strips->height - strip;
    return fabs(away) < 3 ? exp(-pow(away / VXC_STRIP_SIGMA, 2) / 2) : 0;
}

static void find_centroids(vxc_strips *strips, int rows) {
    for (int strip = 0; strip < strips->count; strip++) {
        double total = 0, moment = 0;
        for (int row = 0; row < rows; row++) {
            total += weight_of(strips, strip, row);
            moment += weight_of(strips, strip, row) * row;
        }
        strips->rows[strip] = moment / total;
    }
}

/* Which rows are skipped differs from view to view, or that too would be a pattern. */
static void fill_slot(const reading *job, int slot, const void *pixels, float *row) {
    const vxc_strips *strips = job->strips;
    const vxc_source *source = job->source;
    vxc_preparation p = vxc_preparation_for(job->levels, source->stored, source->columns, 1,
                                            (vxc_range){0, source->rows});
    p.bin = 1; /* which the compiler can use */
    float totals[VXC_MOST_STRIPS] = {0};
    int step = VXC_MAX(job->row_step[slot], 1), columns = strips->columns;
    for (int y = (int)(fmod(slot * slot * 0.618034, 1) * step); y < source->rows; y += step) {
        read_row(row, strips, &p, pixels, y);
        for (int k = 0; k < strips->count; k++) {
            float weight = (float)weight_of(strips, k, y), *line = vxc_strip(strips, slot, k) + 1;
            if (weight == 0)
                continue;
            totals[k] += weight;
            for (int x = 0; x < columns; x++)
                line[x] += weight * row[x];
        }
    }
    for (int k = 0; k < strips->count; k++)
        for (int x = 1; x <= columns; x++)
            vxc_strip(strips, slot, k)[x] /= totals[k];
}

/* One read for each view, since a compressed or turned image costs as much in part as whole. */
static vxc_status read_slot(void *context, int64_t index, int worker) {
    const reading *job = context;
    const vxc_source *source = job->source;
    int slot = job->first_slot + (int)index;
    if (job->view_of[slot] < 0)
        return VXC_OK;
    vxc_range rows = {0, source->rows};
    void *pixels = malloc((size_t)rows.count * vxc_source_row_bytes(source));
    float *row = calloc((size_t)source->columns, sizeof *row);
    vxc_status status = pixels && row
                            ? source->read(source, job->view_of[slot], rows, pixels, job->report)
                            : vxc_no_memory(job->report);
    if (status == VXC_OK)
        fill_slot(job, slot, pixels, row);
    free(row);
    free(pixels);
    return status;
}

static float median_near(const float *line, int columns, int column, int radius) {
    float sorted[9] = {0};
    for (int i = 0; i <= 2 * radius; i++) {
        float value = line[VXC_CLAMP(column + i - radius, 0, columns - 1)];
        int at = i;
        for (; at > 0 && sorted[at - 1] > value; at--)
            sorted[at] = sorted[at - 1];
        sorted[at] = value;
    }
    return sorted[radius];
}

/* What is narrow in the mean of these slots. */
static void find_narrow(float *narrow, const vxc_strips *strips, int strip, vxc_range slots) {
    int columns = strips->columns;
    float mean[MOST_COLUMNS] = {0};
    for (int slot = slots.first; slot < slots.first + slots.count; slot++) {
        const float *sums = vxc_strip(strips, slot, strip);
        for (int x = 0; x < columns; x++)
            mean[x] += sums[x + 1] - sums[x];
    }
    for (int x = 0; x < columns; x++)
        narrow[x] =
            (mean[x] - median_near(mean, columns, x, columns < 256 ? 2 : 4)) / (float)slots.count;
}

/* As running sums. A plate that is edge on leaves a ridge in the mean, and to take that out would
 * print it on every view. So a short scan's stripes are the median of those in parts of its arc,
 * and must show in all parts but one. */
static void find_stripes(float *stripes, const vxc_strips *strips, int strip) {
    enum { PARTS = 5 };
    float narrow[PARTS][MOST_COLUMNS], sum = 0;
    int views = strips->views, parts = strips->full || views < 2 * PARTS ? 1 : PARTS;
    for (int part = 0; part < parts; part++) {
        int first = part * views / parts;
        find_narrow(narrow[part], strips, strip,
                    parts == 1
                        ? (vxc_range){.first = views, .count = 1}
                        : (vxc_range){.first = first, .count = (part + 1) * views / parts - first});
    }
    for (int x = 0; x < strips->columns; x++) {
        float found[PARTS];
        for (int part = 0; part < parts; part++)
            found[part] = narrow[part][x];
        float stripe = median_near(found, parts, parts / 2, parts / 2);
        int lacking = 0;
        for (int part = 0; part < parts; part++)
            lacking += found[part] * stripe < stripe * stripe / 3;
        stripes[x] = sum += lacking < 2 ? stripe : 0;
    }
}

void vxc_strips_destripe(vxc_strips *strips) {
    int columns = strips->columns;
    float stripes[MOST_COLUMNS];
    for (int strip = 0; strip < strips->count; strip++) {
        find_stripes(stripes, strips, strip);
        for (int slot = 0; slot <= strips->views; slot++) {
            float *line = vxc_strip(strips, slot, strip) + 1;
            for (int x = 0; x < columns; x++)
                line[x] -= stripes[x];
        }
    }
}

void vxc_strips_steady(vxc_strips *strips) {
    const float *mean = vxc_strip(strips, strips->views, 0);
    for (int slot = 0; slot < strips->views; slot++)
        for (int i = 0; i < strips->count * (strips->columns + 1); i++)
            vxc_strip(strips, slot, 0)[i] -= mean[i];
}

/* The mean of a full turn is symmetric about the axis, if each view counts for its arc. */
static double share_of(const vxc_strips *strips, int view) {
    const double *angles = strips->angles;
    double before = view ? angles[view - 1] : angles[strips->views - 1] - 2 * VXC_PI;
    return strips->full ? (angles[view + 1] - before) / (4 * VXC_PI) : 1.0 / strips->views;
}

/* Makes a strip's mean over the views, and its running sums. */
static vxc_status finish_strip(void *context, int64_t strip, int worker) {
    const vxc_strips *strips = context;
    float *mean = vxc_strip(strips, strips->views, (int)strip) + 1;
    for (int view = 0; view < strips->views; view++) {
        const float *line = vxc_strip(strips, view, (int)strip) + 1;
        float share = (float)share_of(strips, view);
        for (int x = 0; x < strips->columns; x++)
            mean[x] += share * line[x];
    }
    for (int slot = 0; slot < strips->views + EXTRA_SLOTS; slot++) {
        float *line = vxc_strip(strips, slot, (int)strip) + 1;
        double sum = 0;
        for (int x = 0; x < strips->columns; x++) {
            sum += line[x] - strips->level;
            line[x] = (float)sum;
        }
    }
    return VXC_OK;
}

/* A search holds a merged copy too, of at most half the size. */
uint64_t vxc_strips_bytes(const vxc_source *views) {
    uint64_t lines = (uint64_t)(VXC_MIN(views->views, VXC_MOST_KEPT) + EXTRA_SLOTS) *
                     (uint64_t)VXC_MIN(views->rows, VXC_MOST_STRIPS);
    return lines * (uint64_t)(VXC_MIN(views->columns, MOST_COLUMNS) + 1) * sizeof(float) / 2 * 3;
}

static vxc_status allocate(vxc_strips *strips, vxc_report *report) {
    size_t lines = (size_t)(strips->views + EXTRA_SLOTS) * (size_t)strips->count;
    strips->sums = calloc(lines * (size_t)(strips->columns + 1), sizeof *strips->sums);
    return strips->sums ? VXC_OK : vxc_no_memory(report);
}

static void lay_out(vxc_strips *strips, const vxc_source *views) {
    int height = VXC_DIVIDE_UP(views->rows, VXC_MOST_STRIPS), top = views->rows % height / 2;
    int bin = VXC_DIVIDE_UP(views->columns, MOST_COLUMNS);
    *strips = (vxc_strips){.count = views->rows / height,
                           .columns = views->columns / bin,
                           .bin = bin,
                           .first_row = top + (height - 1) / 2.0,
                           .height = height};
    find_centroids(strips, views->rows);
}

static vxc_status fill(reading *job, const vxc_reader *reader) {
    vxc_strips *strips = job->strips;
    memcpy(strips->numbers, job->view_of, sizeof strips->numbers);
    VXC_TRY(allocate(strips, reader->report));
    int slots = strips->views + EXTRA_SLOTS, round = 8 * vxc_pool_size(reader->pool);
    for (; job->first_slot < slots; job->first_slot += round) {
        int count = VXC_MIN(round, slots - job->first_slot);
        VXC_TRY(vxc_pool_run(reader->pool, count, read_slot, job));
        VXC_TRY(vxc_tick(reader->run, "calibrate", job->first_slot + count, slots, reader->report));
    }
    for (const float *value = strips->sums; value < vxc_strip(strips, 1, 0); value++)
        strips->level += (double)*value / (strips->count * strips->columns);
    VXC_TRY(vxc_pool_run(reader->pool, strips->count, finish_strip, strips));
    float largest = 0; /* GCC 12 for Arm crashes on a loop that takes fmax of widened floats */
    for (const float *sum = strips->sums; sum < vxc_strip(strips, 1, 0); sum++)
        largest = fmaxf(largest, fabsf(*sum));
    strips->least = 1e-6 * largest;
    return VXC_OK;
}

vxc_status vxc_strips_read(vxc_strips *strips, const vxc_design *design, const vxc_reader *reader) {
    lay_out(strips, reader->views);
    strips->full = design->orbit.full;
    reading job = {strips, reader->views, reader->levels, .report = reader->report};
    VXC_TRY(choose_views(&job, design));
    return fill(&job, reader);
}

vxc_status vxc_strips_read_stops(vxc_strips *strips, const vxc_stop *stops, int count,
                                 const vxc_reader *reader) {
    lay_out(strips, reader->views);
    strips->views = count;
    reading job = {strips, reader->views, reader->levels, .report = reader->report};
    double skip = (double)reader->views->columns * reader->views->rows / PIXELS * count;
    for (int slot = 0; slot < count + EXTRA_SLOTS; slot++) {
        job.view_of[slot] = slot < count ? stops[slot].view : -1;
        job.row_step[slot] = (int)fmin(skip, (strips->height - 1) / 4) + 1;
    }
    return fill(&job, reader);
}

vxc_status vxc_strips_merge(vxc_strips *merged, const vxc_strips *strips, int most,
                            vxc_report *report) {
    int group = VXC_DIVIDE_UP(strips->count, most), first = strips->count % group / 2;
    *merged = *strips;
    merged->count /= group;
    merged->first_row += (first + (group - 1) / 2.0) * strips->height;
    merged->height *= group;
    for (int strip = 0; strip < merged->count; strip++)
        merged->rows[strip] = merged->first_row + strip * merged->height;
    VXC_TRY(allocate(merged, report));
    for (int slot = 0; slot <= strips->views; slot++)
        for (int strip = 0; strip < merged->count * group; strip++) {
            const float *from = vxc_strip(strips, slot, first + strip);
            float *to = vxc_strip(merged, slot, strip / group);
            for (int x = 0; x <= strips->columns; x++)
                to[x] += from[x] / (float)group;
        }
    return VXC_OK;
}
