/* What the checks know of a scan's pixels: a few numbers from each of a few views. All levels are
 * line integrals, and all pixels are those before binning. */
#pragma once

#include "core/pool.h"
#include "data/source.h"
#include "device/backend.h"

/* Views are taken at even steps, and then the two at each end of the scan. */
enum { VXC_SPREAD_VIEWS = 12 };
enum { VXC_FIRST = VXC_SPREAD_VIEWS, VXC_SECOND, VXC_LAST_BUT_ONE, VXC_LAST, VXC_SAMPLE_VIEWS };
enum { VXC_SAMPLE_BANDS = 16, VXC_SAMPLE_STRIPS = 64 };

/* A probe is a few readings side by side, at the same place in each view. */
enum { VXC_PROBES = 1024, VXC_PROBE_WIDTH = 5 };

/* The highest reading that many pixels share. */
typedef struct vxc_plateau {
    float reading;
    float share;     /* of the pixels that have it */
    float noise;     /* of the readings below it, from fourth differences */
    float whiteness; /* 1 if that is noise indeed, and less if it is the sample's detail */
} vxc_plateau;

typedef struct vxc_thumbnail {
    int view; /* -1 until it is taken */
    float cells[VXC_SAMPLE_BANDS][VXC_SAMPLE_STRIPS];
    float edges[VXC_SAMPLE_BANDS][2]; /* the first and the last few columns */
    float noise;                      /* of one pixel in the brighter parts */
    vxc_plateau top;
    float probes[VXC_PROBES][VXC_PROBE_WIDTH]; /* as stored */
    float *rows, *columns;                     /* the mean of each */
} vxc_thumbnail;

typedef struct vxc_sample {
    int views, rows, columns;  /* of the scan */
    int bands, strips, probes; /* that are in use */
    vxc_thumbnail thumbnails[VXC_SAMPLE_VIEWS];
} vxc_sample;

/* Free it with free(). */
vxc_status vxc_sample_create(vxc_sample **sample, const vxc_source *views, vxc_report *report);
uint64_t vxc_sample_bytes(const vxc_source *views);

/* The index in a view of a probe's first pixel. It rises from each probe to the next. */
size_t vxc_probe_place(const vxc_sample *sample, int probe);

/* The deviation of noise, from the sizes of some differences that have been scaled to keep it. It
 * reorders them, and gives 0 if they are few. */
float vxc_quiet_noise(float *sizes, size_t count);

/* Those sizes of a probe's second and fourth differences. A smooth sample adds more to the former.
 */
static inline float vxc_crook(const float v[VXC_PROBE_WIDTH], int fourth) {
    return fourth ? fabsf(v[0] - 4 * v[1] + 6 * v[2] - 4 * v[3] + v[4]) / sqrtf(70)
                  : fabsf(v[1] - 2 * v[2] + v[3]) / sqrtf(6);
}

/* Reads this view if the sample wants it. Several threads may take different views at once. */
vxc_status vxc_sample_take(vxc_sample *sample, const vxc_source *views, int view,
                           const vxc_flat_field *flat_field, vxc_report *report);

/* Reads all views that it wants. */
vxc_status vxc_sample_read(vxc_sample *sample, const vxc_source *views,
                           const vxc_flat_field *flat_field, vxc_pool *pool, vxc_report *report);

/* What the views have in common. */
typedef struct vxc_overview {
    double air[VXC_SPREAD_VIEWS];      /* the level of each view's brightest part */
    double usual_air, air_error;       /* their median, and its standard error */
    double contrast;                   /* from there to the darkest cells */
    double noise;                      /* of one pixel */
    double profile[VXC_SAMPLE_STRIPS]; /* the mean of each strip, less each view's air */
    bool level;                        /* the brightest part is a plateau, as air is */
} vxc_overview;

vxc_overview vxc_overview_of(const vxc_sample *sample);

/* The pixels in a cell, and in an edge of a band. */
double vxc_cell_pixels(const vxc_sample *sample);
double vxc_edge_pixels(const vxc_sample *sample);
