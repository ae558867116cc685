/* All the numbers that a reconstruction needs, whichever back end carries it out. */
#pragma once

#include "core/array.h"
#include "geometry/orbit.h"
#include "geometry/redundancy.h"
#include "geometry/shortcuts/gridding.h"
#include "geometry/shortcuts/rectify.h"
#include "geometry/shortcuts/sectors.h"

/* What is asked for. */
typedef struct vxc_problem {
    vxc_trajectory geometry; /* unbinned */
    vxc_type pixel_type;
    int bin;
    vxc_grid grid;
    bool mask, exact;
    vxc_window window;
    double cutoff;
    bool may_merge; /* see geometry/shortcuts/merging.h */
    vxc_plate plate;

    /* Columns at each side that were not measured but made up, and if there are any, the radius of
     * the field of view without them. */
    int made_up[2];
    double field;
} vxc_problem;

/* An offset detector sees the rays on one side of the axis once in a turn, and only those in a band
 * about the axis, the overlap, twice. */
typedef struct vxc_overlap {
    int side; /* as vxc_offset_side() gives it; with 0, so is all the rest */

    /* A ray that runs d toward the axis, n sideways and h up is in the overlap if |n| is under
     * base * d + slope * h. For a parallel ray d is 1, and n and h are its place. */
    double base, slope;

    double narrowest; /* its half width, in columns, at the top or the bottom; may be negative */

    /* Columns before the first and after the last that voxels fall on. The ramp spreads each
     * weighted row over them, so filtered rows must keep them. */
    int margins[2];
} vxc_overlap;

vxc_overlap vxc_overlap_of(const vxc_trajectory *geometry);

/* Sets `inside` and `overlap` of a view's weights. */
void vxc_overlap_weigh(vxc_weights *weights, const vxc_overlap *overlap,
                       const vxc_trajectory *geometry, int view);

typedef struct vxc_design {
    vxc_problem job;
    vxc_trajectory measured; /* after binning */
    vxc_trajectory filtered; /* after rectifying too: what is backprojected */
    vxc_rectifier rectifier;
    vxc_orbit orbit;
    vxc_overlap overlap;
    vxc_climbing climb; /* all 0 for a circle */

    /* Shortcuts that a back end is free to take. */
    vxc_sectors sectors;
    vxc_sectors wide_sectors; /* without meshes, if those have made the others narrower */
    vxc_gridding gridding;

    /* What holds in every filtered view. Each of these includes the one before. */
    bool square;  /* the detector is parallel to the axis */
    bool upright; /* so are its columns */
    bool level;   /* the plane z = 0 falls on the central row, of a flat detector */

    /* Only these views, and these rows of each, reach the volume. */
    vxc_range views;
    vxc_range stored_rows, measured_rows, filtered_rows;

    /* The slices of the whole volume that the job's grid holds, one run after the other. Two runs
     * may need no rows between their own: after the `first` rows, `count` are then left out, and
     * the ranges above count only the rest. */
    vxc_slab slab;
    vxc_range measured_gap, filtered_gap;

    int length;      /* of a padded row */
    float *response; /* of the ramp, and if the scan climbs, then of the Hilbert filter */

    vxc_range *spans; /* for each y, the voxels along x that are not masked */
    double radius;    /* that they reach */
    bool blind;       /* every voxel is masked, or above or below the detector */
} vxc_design;

/* The job's angles must outlive the design. After a failure it still has to be freed. */
vxc_status vxc_design_make(vxc_design *design, const vxc_problem *job, vxc_report *report);
void vxc_design_free(vxc_design *design);

/* Gives the design of a slab. It borrows from the whole one, and is not freed. */
void vxc_design_narrow(vxc_design *part, const vxc_design *whole, const vxc_slab *slab);

/* The stored rows before the gap, if any, and those after it. */
void vxc_design_stored_runs(const vxc_design *design, vxc_range runs[2]);

/* The slices that are measured from all sides, as far as the design's voxels reach. */
vxc_range vxc_design_complete(const vxc_design *design);

/* The slices that one view sees of the axis. */
int vxc_design_seen(const vxc_design *design);

/* The slices that the thickness of slabs is to be in proportion to. That is all of them, but that a
 * long helix should take no more memory than a shorter one. */
int vxc_design_span(const vxc_design *design);

/* The volume is a sum of terms. Each view gives one, under its own number. Some views of a scan
 * that climbs also give a Hilbert term, whose number is that plus the count of views. */
static inline int vxc_term_view(const vxc_design *design, int term) {
    return term % design->measured.views;
}

/* A view's Hilbert term, or -1. */
static inline int vxc_hilbert_term(const vxc_design *design, int view) {
    const vxc_climb_view *views = design->climb.views;
    return views && views[view].to > views[view].from ? design->measured.views + view : -1;
}

static inline vxc_leg vxc_design_leg(const vxc_design *design, int term) {
    return vxc_climb_leg(&design->climb, vxc_term_view(design, term),
                         term >= design->measured.views);
}

/* Whether two terms have the same shares of all voxels. */
static inline bool vxc_share_alike(const vxc_design *design, int term, int other) {
    const vxc_climb_view *views = design->climb.views;
    return !views || (VXC_MAX(term, other) < design->measured.views &&
                      views[term].place == views[other].place);
}

/* Narrow scans take no time, so no shortcut changes their noise. */
static inline bool vxc_may_resample(const vxc_design *design) {
    enum { LEAST_COLUMNS = 160 };
    return !design->job.exact && design->measured.detector.columns >= LEAST_COLUMNS;
}

/* The sector that a term is in, or NULL. */
static inline const vxc_sector *vxc_sector_of(const vxc_design *design, int term) {
    return term < design->measured.views ? vxc_sector_with(&design->sectors, term) : NULL;
}

/* The rows, counted as the filtered ones are, that the block needs of the views in these sectors.
 */
vxc_range vxc_stretched_rows(const vxc_design *design, const vxc_sectors *sectors);

/* Filtered columns in a measured one. */
static inline int vxc_columns_a_pixel(const vxc_design *design) {
    return design->rectifier.plumb ? 2 : 1;
}

/* A view that is moved sideways gets columns half a pixel apart, as in rectifying. */
static inline int vxc_fineness(const vxc_design *design) {
    return design->upright ? 1 : 2 / vxc_columns_a_pixel(design);
}

/* Across so many columns of voxels, shares may be taken as linear. */
static inline double vxc_even_columns(const vxc_design *design) {
    const double *voxel = design->job.grid.voxel;
    return design->job.exact ? 0 : design->climb.even / VXC_MAX(voxel[VXC_X], voxel[VXC_Y]);
}

static inline size_t vxc_response_floats(const vxc_design *design) {
    return (size_t)design->length << vxc_climbs(&design->measured);
}

vxc_gridding_job vxc_design_gridding(const vxc_design *design);
vxc_weights vxc_design_weights(const vxc_design *design, int term);
vxc_projection vxc_design_projection(const vxc_design *design, int view);

static inline bool vxc_needs_view(const vxc_design *design, int view) {
    return view >= design->views.first && view < design->views.first + design->views.count;
}

/* A view's partner, or -1 if it has none among the views that the design needs. */
static inline int vxc_partner(const vxc_design *design, vxc_pairing pairing, int view) {
    int partner = design->orbit.views[view].partners[pairing];
    return vxc_needs_view(design, partner) ? partner : -1;
}

/* Whether the design needs a view, which comes before its partner or has none. */
static inline bool vxc_leads(const vxc_design *design, vxc_pairing pairing, int view) {
    int partner = vxc_partner(design, pairing, view);
    return vxc_needs_view(design, view) && (partner < 0 || partner > view);
}

/* The radius that `mask fov` keeps. */
static inline double vxc_field_radius(const vxc_design *design) {
    const vxc_plate *plate = &design->job.plate;
    if (design->job.field > 0)
        return design->job.field;
    return plate->thickness > 0 ? plate->radius : vxc_fov_radius(&design->measured);
}

/* The bytes of one view's stored rows. */
size_t vxc_design_view_bytes(const vxc_design *design);
