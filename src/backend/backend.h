/* What a back end provides. The pipeline in recon/ is written in these operations alone. */
#pragma once

#include <voxcone/devices.h>

#include "backend/pixel.h"
#include "backend/spread.h"
#include "backend/tracer.h"
#include "base/instruction_sets.h"
#include "base/pool.h"
#include "base/sink.h"
#include "base/source.h"
#include "plan/schedule.h"
#include "plan/slabs.h"

/* In the order of its option. */
typedef enum { VXC_EXECUTOR_AUTO, VXC_STREAMS, VXC_CAPTURE, VXC_GRAPH } vxc_executor_kind;

/* Hints, of which each back end takes its own. 0 leaves the choice to it. */
typedef struct vxc_tuning {
    int threads; /* never 0 */
    vxc_isa isa;
    vxc_executor_kind executor;
    int lanes, batch, slab;
    int device;
    uint64_t host_views, device_views; /* bytes to aim for, in all the buffers that hold views */
    uint64_t device_spare;             /* bytes that it may take beyond its need, to go faster */
    bool live;                         /* views come in any order, and each is to be added soon */
} vxc_tuning;

/* What turns counts into transmissions, over the whole detector. See vxc_preparation. */
typedef struct vxc_levels {
    bool counts;
    float uniform_gain, least_count;
    float *dark, *gain;
} vxc_levels;

/* For images that hold these rows, counted after binning, and take no weights. */
vxc_preparation vxc_preparation_for(const vxc_levels *levels, vxc_type stored, int stored_columns,
                                    int bin, vxc_range rows);
vxc_preparation vxc_preparation_of(const vxc_design *design, const vxc_levels *levels);

/* Views that are filtered together. They are `slots` of their round, counted from its start. */
typedef struct vxc_batch {
    int round;
    vxc_range slots;
    int lane; /* whose scratch memory it uses */
} vxc_batch;

/* Finished slices in host memory. */
typedef struct vxc_piece {
    vxc_range slices;
    const float *voxels;
} vxc_piece;

enum { VXC_BANKS = 2, VXC_ALL_PARTS = -1 };

typedef struct vxc_engine vxc_engine;

/* A CPU carries out each step as it is called. A GPU records the steps, and starts them at
 * `submit`. Either way a failure shows at the next call that returns a status. */
typedef struct vxc_engine_operations {
    /* Takes the buffers. The levels and the pool must outlive the engine. */
    vxc_status (*allocate)(vxc_engine *engine, const vxc_levels *levels, vxc_pool *pool,
                           vxc_report *report);
    void (*destroy)(vxc_engine *engine);

    /* A run starts and ends; `end` follows even a failure, and leaves nothing running. `volume` is
     * host memory to work in, given only if `works_on_host`. */
    vxc_status (*begin)(vxc_engine *engine, float *volume, const vxc_run *run, vxc_report *report);
    void (*end)(vxc_engine *engine);

    /* Calls `task` for each batch of a round, with its lane as the worker. */
    void (*each_batch)(vxc_engine *engine, vxc_task task, void *context);

    /* Brings a round from its bank to the device. */
    void (*upload)(vxc_engine *engine, int round);

    /* Normalises, bins, takes the logarithm and weights. */
    void (*prepare)(vxc_engine *engine, const vxc_batch *batch);

    /* These work on a band of the filtered rows, two of which make one complex row. */
    void (*pad)(vxc_engine *engine, const vxc_batch *batch, vxc_range rows);
    void (*transform)(vxc_engine *engine, const vxc_batch *batch, bool inverse);
    void (*filter)(vxc_engine *engine, const vxc_batch *batch);
    void (*pack)(vxc_engine *engine, const vxc_batch *batch, vxc_range rows);

    /* Adds a round to one part of the volume, or to all. Round -1 starts the volume. Unless the run
     * is live, work on all the parts may be put off until the last round is added to each. */
    void (*backproject)(vxc_engine *engine, int round, int part);

    /* The pieces are there once this submission is over, and until two more have been made. */
    void (*download)(vxc_engine *engine, int part, vxc_piece pieces[2]);

    /* Starts what has been recorded, and waits until all but `lag` submissions are over. */
    vxc_status (*submit)(vxc_engine *engine, int lag);
} vxc_engine_operations;

/* A back end made ready for one design. An implementation starts its own struct with this one. */
struct vxc_engine {
    const vxc_engine_operations *operations;
    const vxc_design *design;
    vxc_schedule schedule;
    vxc_tuning tuning; /* with the choices made */
    char device[128];
    bool works_on_host;
    int band;  /* filtered rows taken at a time; even */
    int parts; /* in which the volume is finished */
    int lag;   /* submissions that may still run when the next is recorded: 0 or 1 */
    int fold;  /* as in plan/slabs.h. Only an engine that has one takes slabs of two runs */
    int grain; /* slabs are quickest with a multiple of this many slices */
    int ample; /* and gain next to nothing from having more than this */
    uint64_t host_bytes, device_bytes; /* the former without the volume */

    /* Round r is read into bank r % VXC_BANKS, one view's stored rows after another's. */
    char *banks[VXC_BANKS];
    _Atomic int
        rounds_taken; /* from their banks in this run, where that is known before `submit` */
    _Atomic int64_t bad_pixels;
    vxc_range seen_rows; /* measured rows whose bad pixels another slab counts */

    /* For one run on a GPU. Views that have data here take the place of the banks. A volume that
     * has is filled by `download`, which then gives no pieces. */
    vxc_stack resident_views;
    vxc_device_volume resident_volume;
};

typedef struct vxc_device_entry {
    vxc_device_info info;
    char name[128], architecture[32];
} vxc_device_entry;

/* The transpose of exact FDK on line integrals. The arrays are contiguous floats, each on the host
 * or on the device. */
typedef struct vxc_transposing {
    const vxc_design *design;
    const vxc_array *volume, *views;
    vxc_pixel_map map; /* of a view as the design sees it, before binning */
    vxc_pool *pool;
    int device;
    uint64_t device_bytes; /* to stay within */
} vxc_transposing;

typedef struct vxc_backend {
    const char *name;
    const char *built;

    /* Whether this machine has the hardware's driver, usable or not. NULL for the CPU. */
    bool (*present)(const struct vxc_backend *backend);

    /* Fills up to `capacity` entries, but for their pointers. Fails if there is no device. */
    vxc_status (*list)(const struct vxc_backend *backend, vxc_device_entry *entries, int capacity,
                       int *count, vxc_report *report);

    /* Decides how the design will be run and what that needs, but takes no large buffer. */
    vxc_status (*open)(const struct vxc_backend *backend, vxc_engine **engine,
                       const vxc_design *design, const vxc_tuning *tuning, vxc_report *report);

    /* Like `open`, this may give something to destroy even if it fails. */
    vxc_status (*open_tracer)(const struct vxc_backend *backend, vxc_tracer **tracer,
                              const vxc_tracing *job, vxc_report *report);

    /* The bytes that are free on a device. NULL for the CPU. */
    vxc_status (*room)(const struct vxc_backend *backend, int device, uint64_t *bytes,
                       vxc_report *report);

    const char *note; /* as in vxc_backend_info, or NULL */

    /* Is over when it returns. */
    vxc_status (*transpose)(const struct vxc_backend *backend, const vxc_transposing *job,
                            const vxc_run *run, vxc_report *report);
} vxc_backend;

void vxc_engine_destroy(vxc_engine *engine);

/* Batch `index` of a round. */
vxc_batch vxc_batch_of(const vxc_engine *engine, int round, int index, int lane);

/* These leave the pointers unset. */
vxc_spread vxc_spread_of(const vxc_transposing *job);
vxc_spread_view vxc_spread_view_of(const vxc_design *design, int view);
