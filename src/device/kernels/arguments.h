/* What the host gives the kernels. Each takes one struct, by value. */
#pragma once

#include "device/convert.h"
#include "device/operations.h"
#include "device/spread.h"

/* Blocks of the per-pixel kernels; the rows that a thread of `prepare` takes, and the columns of
 * `pack`. */
enum { VXC_BLOCK_X = 64, VXC_BLOCK_Y = 4, VXC_PREPARE_ROWS = 8, VXC_PACK_COLUMNS = 8 };

/* A block of the backprojector has VXC_COLUMNS squared threads, each with a column of levels. A
 * level is a slice, or with mirroring a slice and its mirror image. Where a texel is full, the
 * threads lie in two tiers, on half as many columns, which keeps their fetches closer. */
enum { VXC_COLUMNS = 16, VXC_MERGE_THREADS = 128, VXC_WINDOW_LEVELS = 16 };
#define VXC_THREAD_LEVELS(texture, sides) ((texture) ? 8 : 8 / (sides))
#define VXC_TIERS(texture, channels) ((texture) && (channels) == 4 ? 2 : 1)

/* The shear tables of geometry/shortcuts/rectify.h, whose other rows are the weights. */
enum { VXC_KERNEL_TAPS = 6, VXC_KERNEL_SHIFT = 6, VXC_KERNEL_WHOLE = 7 };

/* What a layer also has on a curved detector, or in a scan that climbs. */
typedef struct __attribute__((aligned(16))) vxc_layer_extra {
    vxc_leg leg;
    int run; /* layers from this one on that are known to have that leg */
    vxc_curve curve;
} vxc_layer_extra;

/* One slot of a round. The matrix is a vxc_projection, for positions counted in voxels. */
typedef struct __attribute__((aligned(16))) vxc_slot {
    float u[4], v[4], w[4];
    vxc_weights weights;
    int present, view;
    int index, layer; /* its places in the schedule, and in the ring */
    vxc_layer_extra extra;
} vxc_slot;

/* What the backprojector needs to know of one layer. */
typedef struct __attribute__((aligned(16))) vxc_layer {
    float u[4], v[4], w[4]; /* of its first view */
    float scales[2];        /* that restore each view's half floats */
    uint64_t texture;
} vxc_layer;

/* Filtered views as the backprojector reads them. A layer is an image whose texels hold one view,
 * or two partners, from the bottom up. With `mirror`, it starts just below the source's plane,
 * and each value is followed by the one as far on the other side of it. One texel of zeros comes
 * before every row and column, and two after. With `twin`, each value is followed by the one so
 * many rows above it instead. */
typedef struct vxc_layers {
    char *data;
    vxc_layer *table;
    vxc_layer_extra *extras; /* NULL for a flat detector on a circle */
    uint64_t pitch, stride;  /* bytes in a row, and in a layer */
    int ring;                /* their number */
    int columns, rows;
    int upper, lower; /* the detector rows in the layer's row 0 */
    int mirror, paired;
    int twin, unused;
    int halves; /* half floats, scaled by the view's peak; else floats */
} vxc_layers;

/* The windows of geometry/shortcuts/merging.h. A page holds those of one group and one band of
 * levels: for each row of tiles a row of windows, and with partners another for the tiles' images.
 */
typedef struct vxc_windows {
    vxc_layer *table; /* for each page, the view that stands for the group */
    int tile, size[2];
    int group;
} vxc_windows;

/* Brings the stored rows of a batch from the caller's array on the device. */
typedef struct vxc_gather_arguments {
    const char *from;
    int64_t steps[3]; /* of views, rows and columns, in bytes */
    vxc_number_type from_type, to_type;
    const vxc_slot *slots;
    char *pixels;
    int views, rows, columns;
    int first_row, gap_at, gap;
} vxc_gather_arguments;

typedef struct vxc_deliver_arguments {
    const float *from;
    float *to;
    int64_t count;
    double slope, intercept;
} vxc_deliver_arguments;

typedef struct vxc_prepare_arguments {
    vxc_preparation preparation;
    const char *pixels;
    int64_t view_bytes;
    const vxc_slot *slots;
    float *images;
    unsigned *peaks; /* for each view, the exponent bits of its largest value */
    unsigned long long *bad;
    int views;
    int in_place; /* the pixels are those of all views, and not of the batch */
} vxc_prepare_arguments;

/* Two filtered rows make one complex row of `length`. */
typedef struct vxc_rows {
    float *data;
    const float *level, *plumb;
    int length, pairs;       /* the latter in each view */
    int first, count;        /* of the filtered rows */
    int gap_at, gap;         /* among them, as in vxc_design */
    int columns;             /* as measured */
    int measured, rectified; /* rows of the two whole detectors */
    int views;
    int before, width; /* as in vxc_rectifier */
} vxc_rows;

typedef struct vxc_pad_arguments {
    vxc_rows rows;
    const float *images;
    int image_first, image_rows, image_gap;
    int unused;
} vxc_pad_arguments;

typedef struct vxc_filter_arguments {
    vxc_rows rows;
    const float *response;
    float sharpening; /* the gain grows by this times the square of the frequency's index */

    /* A Hilbert term has the second half of the response, times i. Without slots all views are
     * alike: this is 0 for the ramp, and -1 for the Hilbert filter's transpose. */
    int hilbert;
    const vxc_slot *slots;
} vxc_filter_arguments;

typedef struct vxc_pack_arguments {
    vxc_rows rows;
    vxc_layers layers;
    const vxc_slot *slots;
    const unsigned *peaks;
    int first_side;
    int columns; /* of a view, in texels */
    int refined; /* has a column half way between each two of the detector's, and beyond each end */
    int start[2], step[2]; /* where each partner's columns lie in the layer */
    int unused;
} vxc_pack_arguments;

typedef struct vxc_backproject_arguments {
    vxc_layers layers;
    vxc_windows windows;
    const int *spans; /* first and count, for each y */
    float *volume;
    int size[3];
    float origin[3];    /* of voxel 0 along x and y, and of level 0, in voxels */
    float principal[2]; /* in a layer's columns and rows */
    int flips[2];       /* whether a voxel's image has x negated, and y */
    int reach[2];       /* the columns along x and y that, with their images, are all */
    int up, down;       /* the slices at level 0 */
    int first_level, end_level;
    int first, count; /* of layers. With `first` 0, the volume starts from zeros */
    int turned;       /* the views look along x more than along y */
    int strip;        /* blocks along x that are launched together, row after row */
} vxc_backproject_arguments;

typedef struct vxc_share_arguments {
    vxc_backproject_arguments pass;
    vxc_redundancy redundancy;
    float voxel[3]; /* mm */
    int blends; /* a block's shares are blended from those at its corners, as they are for twins */
} vxc_share_arguments;

typedef struct vxc_merge_arguments {
    vxc_backproject_arguments pass;
    char *pages;
    uint64_t pitch, stride;
    int size[2];  /* of a page, in texels */
    float aspect; /* the square of a voxel's width over its depth */
    int unused;
} vxc_merge_arguments;

/* For both kernels of the transpose. */
typedef struct vxc_spread_arguments {
    vxc_spread spread;
    const vxc_spread_view *views;
    const int *spans;
    const float *slices; /* from `first_slice` on */
    float *rows, *images;
    int first_slice, count; /* the latter of views */
} vxc_spread_arguments;

typedef struct vxc_probe_arguments {
    uint64_t texture;
    float *values; /* one for each channel */
    float x, y;
    int channels;
    int unused;
} vxc_probe_arguments;

enum {
    VXC_RAY_THREADS = 256,

    /* To transpose an array, a block has this many threads across and along its runs. */
    VXC_TURN_WIDTH = 32,
    VXC_TURN_RUNS = 8,
    VXC_TURN_RUN = 8,

    /* A thread of `gather` has this many voxels across the rays and along z. */
    VXC_GATHER_ACROSS = 4,
    VXC_GATHER_LEVELS = 8,
    VXC_GATHER_THREADS = 128,
    VXC_UPRIGHT_LANES = 32, /* threads of a block along z or a column, at most */
    VXC_UPRIGHT_ROWS = 8,   /* of a thread that projects */
    VXC_OBLIQUE_ROWS = 4    /* that `gather_oblique` reads at a time */
};

typedef struct vxc_turn_volume_arguments {
    vxc_ray_volume turned;
    float *volume;    /* [z][y][x] */
    const int *spans; /* first and count, for each y; or NULL */
} vxc_turn_volume_arguments;

typedef struct vxc_project_arguments {
    vxc_ray_volume volume;
    const vxc_rays *rays; /* of the first view */
    float *integrals;     /* likewise */
    int columns, rows, views;

    /* For `gather`: the views are [column][row] with `margin` zeros around each column, and each
     * pixel is multiplied by its ray's pace. */
    int margin;
    float *turned;
    int reach;     /* rows each way from the nearest, whose rays may touch a voxel; 0 if oblique */
    int lead;      /* only rays that lead along this axis count */
    float per_row; /* 1 / (rows + margin) */
    int first_slice; /* of those that the launch covers */
} vxc_project_arguments;

enum { VXC_ARRAY_BLOCK = 256 };

/* Scales `count` real numbers; or with lengths, copies and scales as many of a half spectrum's
 * complex ones. */
typedef struct vxc_scale_arguments {
    const void *from;
    void *to;
    int64_t count;
    int64_t lengths[3]; /* of the real side, with ones in front */
    double factor;
    int64_t doubles;
} vxc_scale_arguments;

/* A thread of the blur takes a segment of one line, so that even few lines fill a GPU. */
enum { VXC_SEGMENT = 64, VXC_BLUR_BLOCK = 128 };

/* One pass filters the lines of [length][lines], and writes [lines][length]. */
typedef struct vxc_blur_arguments {
    const float *from;
    float *to;
    float *states; /* complex, [segment][forward 0 and 1, backward 0 and 1][line] */
    int64_t length, lines, segments;
    vxc_gaussian filter;
    float leap[2][2]; /* the poles to the power of a segment */
    int clamp;
} vxc_blur_arguments;

enum { VXC_RESAMPLE_X = 64, VXC_RESAMPLE_Y = 4, VXC_RESAMPLE_ROWS = 8 };

typedef struct vxc_resample_arguments {
    vxc_resample_job job;
    const float *from;
    float *to;
    uint64_t texture;
    float scale[2]; /* from pixels to the texture's coordinates */
} vxc_resample_arguments;

/* The values that a thread of the batch normalisation keeps in registers. */
enum { VXC_KEPT = 32 };

typedef struct vxc_batchnorm_arguments {
    vxc_batchnorm_job job;
    const float *from;
    float *to, *mean, *variance;
} vxc_batchnorm_arguments;
