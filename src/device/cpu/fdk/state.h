/* FDK on the CPU. Each thread filters a view at a time, in steps.c. The filtered views then reach
 * the volume a tile at a time, in tiles.c, or by way of their spectra, in fourier.c. */
#pragma once

#include "device/cpu/routines.h"
#include "os/system.h"

/* A thread's scratch memory, as offsets in floats. What adds views to the volume overlays all that
 * comes before `view`; that and the rest have margins which must stay zeros. */
typedef struct vxc_lane_layout {
    size_t band, image, rows, view, upright, columns, total;
} vxc_lane_layout;

typedef struct vxc_cpu_fdk vxc_cpu_fdk;

/* A way from filtered views to voxels. */
typedef struct vxc_summation {
    /* Sets `kept_floats`, `work_floats` and `stages`, once there is a schedule. */
    void (*measure)(vxc_cpu_fdk *self);
    vxc_status (*allocate)(vxc_cpu_fdk *self, vxc_report *report); /* may be NULL */

    /* Takes the view of a batch, after each band of rows has been packed. */
    void (*keep)(vxc_cpu_fdk *self, const vxc_batch *batch, vxc_range rows);

    /* Is called when all of a trip has been kept. Subset -1 starts the block afresh. */
    void (*add)(vxc_cpu_fdk *self, const vxc_subset *subset);
} vxc_summation;

extern const vxc_summation vxc_by_tiles, vxc_by_spectra;

/* Whether the second is the quicker, and may have the memory that it needs. */
bool vxc_suits_spectra(const vxc_design *design, const vxc_tuning *tuning);
void vxc_fourier_free(vxc_fourier *fourier);

struct vxc_cpu_fdk {
    vxc_fdk fdk;
    const vxc_routines *routines;
    const vxc_summation *summation;
    vxc_packed layout, joined; /* of views as they are filtered, and of those in sectors */
    ptrdiff_t slot_floats;     /* which holds either */
    vxc_lane_layout lane;
    size_t staging_bytes;
    size_t kept_floats, work_floats; /* that the summation needs: once, and in each lane */
    bool stages; /* views are packed in their lanes, and not straight into their slots of `kept` */

    vxc_pages memory;
    float *kept, *lanes;
    vxc_joining *joinings; /* for each lane */

    /* Views are read and filtered in subsets, and reach the volume in trips of one or two. */
    int trip;          /* the most views in one */
    vxc_view *views;   /* of the trip in hand */
    int held;          /* those that came before the present subset */
    vxc_range slots;   /* of all of them, in the schedule */
    vxc_ramp ramps[2]; /* the second for Hilbert terms */

    int side, tiles[3]; /* a tile's voxels along x and y, and the tiles along each axis */
    int cell;           /* of a lattice */
    bool blank;         /* the block holds only zeros */

    vxc_fourier fourier;
};

static inline float *vxc_lane_scratch(const vxc_cpu_fdk *self, int lane, size_t offset) {
    return self->lanes + (size_t)lane * self->lane.total + offset;
}

static inline vxc_view *vxc_view_of(const vxc_cpu_fdk *self, const vxc_batch *batch) {
    return &self->views[self->held + batch->slots.first];
}

/* Row 0 of column 0, where a batch's view is kept with that layout. */
static inline float *vxc_kept_cells(const vxc_cpu_fdk *self, const vxc_batch *batch,
                                    const vxc_packed *layout) {
    ptrdiff_t slot = vxc_view_of(self, batch) - self->views;
    return self->kept + slot * self->slot_floats + VXC_MARGIN + layout->stride;
}

static inline bool vxc_is_last_band(const vxc_design *design, vxc_range rows) {
    return rows.first + rows.count >= design->filtered_rows.first + design->filtered_rows.count;
}

/* Views that are in sectors; see joining.c. The first gives their layout, which is all 0 if there
 * are none. The second takes one as vxc_summation's `keep` does. */
vxc_packed vxc_joined_layout(const vxc_design *design, const vxc_packed *packed);
void vxc_keep_joined(vxc_cpu_fdk *self, const vxc_batch *batch, vxc_range rows);

/* Unless the operator has failed already. The time counts for that stage. */
void vxc_cpu_run(vxc_cpu_fdk *self, const char *stage, int64_t count, vxc_task task, void *context);

/* A subset can take minutes, so worker 0 reports between tasks what `fraction` of it is done. */
vxc_status vxc_cpu_tick(const vxc_cpu_fdk *self, double fraction, int worker);
