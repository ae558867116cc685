/* The option table: the one place where an option is named, typed and described. */
#pragma once

#include <voxcone/options.h>

#include "base/common.h"

typedef enum {
    OPT_PROJECTIONS,
    OPT_LAYOUT,
    OPT_VIEWS,
    OPT_COLUMNS,
    OPT_ROWS,
    OPT_CLOSING_FRAME,
    OPT_ROTATE,
    OPT_FLIP,
    OPT_FLAT,
    OPT_FLAT_AFTER,
    OPT_DARK,
    OPT_WHITE_LEVEL,
    OPT_INPUT_KIND,
    OPT_BIN,
    OPT_RAW_SHAPE,
    OPT_RAW_TYPE,
    OPT_RAW_ORDER,
    OPT_RAW_HEADER,
    OPT_METADATA,
    OPT_BEAM,
    OPT_SOD,
    OPT_SDD,
    OPT_PIXEL_SIZE,
    OPT_CENTER,
    OPT_CENTER_ROW,
    OPT_TILT,
    OPT_AXIS_SHIFT,
    OPT_AXIS_LEAN,
    OPT_VECTORS,
    OPT_ARC,
    OPT_ANGLE_STEP,
    OPT_START_ANGLE,
    OPT_ENDPOINT,
    OPT_ANGLES,
    OPT_ANGLE_UNIT,
    OPT_DIRECTION,
    OPT_VOXEL_SIZE,
    OPT_SIZE,
    OPT_OFFSET,
    OPT_ROI,
    OPT_SLICES,
    OPT_MASK,
    OPT_OUTLIERS,
    OPT_DRIFT,
    OPT_PAGANIN,
    OPT_ENERGY,
    OPT_PROPAGATION_DISTANCE,
    OPT_RINGS,
    OPT_BEAM_HARDENING,
    OPT_SMOOTH,
    OPT_FILTER,
    OPT_CUTOFF,
    OPT_METHOD,
    OPT_ITERATIONS,
    OPT_TV_WEIGHT,
    OPT_START_FROM,
    OPT_VALUE_MAP,
    OPT_OUTPUT_TYPE,
    OPT_OUTPUT_RANGE,
    OPT_REPORT,
    OPT_PHANTOM,
    OPT_VOLUME,
    OPT_PROJECTOR,
    OPT_NOISE,
    OPT_SEED,
    OPT_RANK,
    OPT_INVERSE,
    OPT_REAL,
    OPT_SIGMA,
    OPT_ORDER,
    OPT_AXIS,
    OPT_EDGE,
    OPT_MATRIX,
    OPT_INTERPOLATION,
    OPT_ADDRESS,
    OPT_COLOR,
    OPT_GAMMA,
    OPT_BETA,
    OPT_EPSILON,
    OPT_BACKEND,
    OPT_DEVICES,
    OPT_PRECISION,
    OPT_THREADS,
    OPT_INSTRUCTION_SET,
    OPT_EXECUTOR,
    OPT_LANES,
    OPT_BATCH,
    OPT_DOT,
    OPT_MEMORY,
    OPT_GPU_MEMORY,
    OPT_SLAB_SLICES,
    OPT_SCRATCH,
    OPT_RESUME,
    OPT_PART,
    OPT_WATCH,
    OPT_EXPECT_VIEWS,
    OPT_QUIET_TIME,
    OPT_WATCH_PREVIEW,
    OPT_CONFIG,
    OPT_FORCE,
    OPT_STRICT,
    OPT_COUNT
} vxc_option_id;

/* Choices that several files test for, in the order of their rows. */
enum { VXC_INPUT_COUNTS, VXC_INPUT_ATTENUATION };
enum { VXC_MASK_FOV, VXC_MASK_NONE };
enum { VXC_PRECISION_FAST, VXC_PRECISION_EXACT, VXC_PRECISION_DRAFT };

typedef enum {
    VXC_KIND_NUMBER,
    VXC_KIND_INTEGER,
    VXC_KIND_MAP,    /* two points of a line, as X1:Y1,X2:Y2 */
    VXC_KIND_BYTES,  /* with a unit such as M, which is 2^20 */
    VXC_KIND_SHARE,  /* K/N */
    VXC_KIND_LENGTH, /* mm, or um where it says so */
    VXC_KIND_RANGES, /* half-open, as FIRST:END */
    VXC_KIND_CHOICE, /* one of the words in `argument`; its number is the word's index */
    VXC_KIND_BOOLEAN,
    VXC_KIND_INDICES, /* a list of up to `count`, or `all`, which has no list */
    VXC_KIND_PATH     /* relative to the file that gives it */
} vxc_option_kind;

enum {
    VXC_TAKES_AUTO = 1,
    VXC_TAKES_ARRAY = 2,
    VXC_TAKES_METADATA = 1024,
    VXC_CHANGES_NO_VOXEL = 2048, /* beyond the precision, so a volume's record leaves it out */
    VXC_CHANGES_ROUNDING = 4096, /* and no more, but is recorded */
    VXC_TAKES_LIST = 4,          /* any count of numbers, from a program */
    VXC_NOT_IN_FILES = 8,        /* only the person who runs the job may say this */
    VXC_ONE_FOR_ALL = 16,        /* one number stands for all `count` */
    VXC_TAKES_TWO = 64,          /* two numbers will do too, and leave the rest 0 */
    VXC_TAKES_FEWER = 128,       /* so will any count, and zeros at the end are not shown */
    VXC_ABOVE_LOW = 32           /* `low` itself is not allowed */
};

typedef struct vxc_option_row {
    vxc_option about;
    vxc_option_kind kind;
    int count; /* of numbers or ranges */
    double low, high;
    unsigned flags;
    const char *initial; /* the default as one would type it, if it is a constant */
} vxc_option_row;

extern const vxc_option_row vxc_option_table[OPT_COUNT];
