/* The little of a scan that calibration keeps: some views, each averaged into horizontal strips.
 * Strips overlap smoothly, as Gaussians: hard borders would be a pattern with no tilt. */
#pragma once

#include "core/pool.h"
#include "data/source.h"
#include "device/backend.h"

enum { VXC_MOST_STRIPS = 24, VXC_MOST_KEPT = 304, VXC_END_VIEWS = 3, VXC_ANGLE_BUCKETS = 1024 };

#define VXC_STRIP_SIGMA 0.8 /* in strips */

/* A line holds running sums of line integrals, so that a mean over any width costs the same. The
 * slots are the kept views in order of angle, their mean, and the scan's first and last views. */
typedef struct vxc_strips {
    int views, count;
    int columns, bin;             /* each column stands for `bin` of the detector's */
    double first_row, height;     /* the middle of strip 0, and the rows from strip to strip */
    double rows[VXC_MOST_STRIPS]; /* their centroids, which the detector's ends push inward */
    float *sums;                  /* [slot][strip][columns + 1] */
    double level; /* is left out of them, so that they stay small and keep their digits */
    double least; /* smaller differences may be rounding */

    int numbers[VXC_MOST_KEPT]; /* of the kept views in the scan */
    bool full;
    double angles[VXC_MOST_KEPT + 1];  /* from 0; the last is 2 pi */
    double widest;                     /* gap that may be interpolated across */
    double beyond;                     /* how far the end views may be extrapolated */
    int16_t before[VXC_ANGLE_BUCKETS]; /* the last view at or before each part of a turn */
} vxc_strips;

/* Where the views come from, and who reads them. */
typedef struct vxc_reader {
    const vxc_source *views;
    const vxc_flat_field *levels;
    vxc_pool *pool;
    const vxc_run *run;
    vxc_report *report;
} vxc_reader;

typedef struct vxc_stop {
    double angle;
    int view;
} vxc_stop;

/* Sorts by angle, without repeats, and returns the number left. */
int vxc_sort_stops(vxc_stop *stops, int count);

/* The most that calibration holds of these views. */
uint64_t vxc_strips_bytes(const vxc_source *views);

static inline float *vxc_strip(const vxc_strips *strips, int slot, int strip) {
    return strips->sums + ((size_t)slot * strips->count + strip) * (strips->columns + 1);
}

/* The slot of view `index` from the scan's start (end 0) or from its end (1). */
static inline int vxc_end_slot(const vxc_strips *strips, int end, int index) {
    return strips->views + 1 + end * VXC_END_VIEWS + index;
}

/* Free `sums` after any of these, also after a failure. The second keeps just those views, and
 * nothing of their angles. */
vxc_status vxc_strips_read(vxc_strips *strips, const vxc_design *design, const vxc_reader *reader);
vxc_status vxc_strips_read_stops(vxc_strips *strips, const vxc_stop *stops, int count,
                                 const vxc_reader *reader);
vxc_status vxc_strips_merge(vxc_strips *merged, const vxc_strips *strips, int most,
                            vxc_report *report);

/* Takes their mean out of the kept views. */
void vxc_strips_steady(vxc_strips *strips);

/* Takes out of the kept views whatever is narrow and stays in place: a detector's stripes, but also
 * the crest of a round wall. */
void vxc_strips_destripe(vxc_strips *strips);
