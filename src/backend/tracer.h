/* Forward projection of a volume of voxels and its exact adjoint, on any back end. */
#pragma once

#include "backend/algebra.h"
#include "backend/ray.h"
#include "base/pool.h"
#include "model/geometry.h"

/* All that this points to must outlive the tracer. */
typedef struct vxc_tracing {
    const vxc_geometry *geometry;
    const vxc_grid *grid;
    const vxc_range *spans; /* as in vxc_design; NULL masks nothing */
    int device;
    int executor; /* a vxc_executor_kind */
    vxc_pool *pool;
} vxc_tracing;

typedef struct vxc_tracer vxc_tracer;

/* Steps lie between `begin` and `end`. As with an engine, a GPU records them until `submit`, and a
 * failure shows at the next call that returns a status. Arrays are contiguous floats where the back
 * end computes, unless they are called `host`. */
typedef struct vxc_tracer_operations {
    void (*destroy)(vxc_tracer *tracer);

    /* If there is a `stream`, which may be NULL for the default one, the steps follow its work;
     * and unless `end` waits, its later work follows them. `end` is due even after a failure. */
    vxc_status (*begin)(vxc_tracer *tracer, void *const *stream, vxc_report *report);
    vxc_status (*end)(vxc_tracer *tracer, bool wait);

    /* Gives memory that lasts as long as the tracer, or NULL. */
    float *(*take)(vxc_tracer *tracer, size_t floats);

    /* These submit. `put` has read its floats when it returns. Those of `get` are there once all
     * submissions are over. */
    void (*put)(vxc_tracer *tracer, float *to, const float *host, size_t floats);
    void (*get)(vxc_tracer *tracer, float *host, const float *from, size_t floats);

    /* The tracer has a volume of its own, which these fill, or with NULL clear, and give back. Both
     * apply the mask. */
    void (*load)(vxc_tracer *tracer, const float *volume);
    void (*store)(vxc_tracer *tracer, float *volume);

    /* The first projects a volume that has just been loaded, and the second adds to it. `integrals`
     * starts with the first of those views. */
    void (*forward)(vxc_tracer *tracer, vxc_range views, float *integrals);
    void (*adjoint)(vxc_tracer *tracer, vxc_range views, const float *integrals);

    void (*compute)(vxc_tracer *tracer, const vxc_step *step);

    /* Starts what has been recorded, and waits until all but `lag` submissions, 0 or 1, are over. A
     * list that has been submitted before is replayed as a graph. */
    vxc_status (*submit)(vxc_tracer *tracer, int lag);
} vxc_tracer_operations;

/* An implementation starts its own struct with this one. */
struct vxc_tracer {
    const vxc_tracer_operations *operations;
    vxc_tracing job;
    bool works_on_host;
};

void vxc_tracer_destroy(vxc_tracer *tracer);

static inline size_t vxc_tracing_pixels(const vxc_tracing *job) {
    return (size_t)job->geometry->detector.rows * (size_t)job->geometry->detector.columns;
}

/* The size of a tracer's own volume, and its layout in that memory. */
size_t vxc_ray_volume_floats(const vxc_grid *grid);
vxc_status vxc_ray_volume_check(const vxc_grid *grid, vxc_report *report);
vxc_ray_volume vxc_ray_volume_in(float *memory, const vxc_grid *grid);

/* The adjoint of an upright detector transposes about this many floats of views at a time, and
 * looks at most this many rows to either side. */
enum { VXC_TURNED_FLOATS = 64 << 20, VXC_MOST_REACH = 64 };

/* On a GPU, a tracer pins two banks of up to this many floats, and takes at most these bytes of the
 * device beside its own volume. */
enum { VXC_TRACER_BANK_FLOATS = 8 << 20 };
uint64_t vxc_tracer_scratch_bytes(const vxc_geometry *geometry, const vxc_grid *grid);

vxc_rays vxc_rays_of(const vxc_tracing *job, int view);

/* If every column of pixels lies in an upright plane of rays, none of which leads along z, and the
 * volume is well in front of the source: the least that those rays lie apart there, in slices.
 * Otherwise 0. */
double vxc_least_row_spacing(const vxc_tracing *job);
