/* How an option is declared, and the value that a module is handed for one. */
#pragma once

#include <voxcone/options.h>

#include "os/common.h"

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
    VXC_KIND_VIEWS,   /* a list of I and A:B:STEP, which is kept as text */
    VXC_KIND_CODES,   /* a list of warnings, likewise */
    VXC_KIND_PATH     /* relative to the file that gives it */
} vxc_option_kind;

enum {
    VXC_TAKES_AUTO = 1 << 0,
    VXC_TAKES_ARRAY = 1 << 1,
    VXC_TAKES_METADATA = 1 << 2,
    VXC_TAKES_LIST = 1 << 3,        /* any count of numbers, from a program */
    VXC_TAKES_TWO = 1 << 4,         /* two numbers will do too, and leave the rest 0 */
    VXC_TAKES_FEWER = 1 << 5,       /* so will any count, and zeros at the end are not shown */
    VXC_ONE_FOR_ALL = 1 << 6,       /* one number stands for all `count` */
    VXC_ABOVE_LOW = 1 << 7,         /* `low` itself is not allowed */
    VXC_NOT_IN_FILES = 1 << 8,      /* only the person who runs the job may say this */
    VXC_CHANGES_NO_VOXEL = 1 << 9,  /* beyond the precision, so a volume's record leaves it out */
    VXC_CHANGES_ROUNDING = 1 << 10, /* and no more, but is recorded */
    VXC_TAKES_START = 1 << 11,      /* `auto:VALUE`; plain `auto` starts at a lower level's value */
    VXC_IS_LIST = 1 << 20,          /* of up to `count` numbers, which are kept as a list */
    VXC_TAKES_NONE = 1 << 21,       /* which is the number 0 */
};

/* The aspects of a job. An option changes some of them, and a measurement depends on some. */
enum {
    VXC_OF_IMAGES = 1 << 0,     /* which pixels are read, and what they mean */
    VXC_OF_FLAT_FIELD = 1 << 1, /* what turns counts into transmissions */
    VXC_OF_INTEGRALS = 1 << 2,  /* what is then done to the line integrals */
    VXC_OF_GEOMETRY = 1 << 3,
    VXC_OF_ANGLES = 1 << 4,
    VXC_OF_VOLUME = 1 << 5,
    VXC_OF_METHOD = 1 << 6,
    VXC_OF_OUTPUT = 1 << 7,
    VXC_OF_BACKEND = 1 << 8,
};

enum { VXC_OPTION_NUMBERS = 6 }; /* the most that a value has, but for a list */

typedef struct vxc_option_row {
    vxc_option about; /* name, argument, default in words, help, heading in the help, uses */
    vxc_option_kind kind;
    int count; /* of numbers or ranges */
    double low, high;
    unsigned flags;
    const char *initial; /* the default as one would type it, if it is a constant */
    unsigned changes;    /* VXC_OF_ bits */
    unsigned depends;    /* the bits that its `auto` is measured from; 0 stands for all */
} vxc_option_row;

/* The members of a row that give its kind and its limits. */
#define VXC_TYPED(type, n, least, most) .kind = (type), .count = (n), .low = (least), .high = (most)
#define VXC_NUMBERS(count, low, high) VXC_TYPED(VXC_KIND_NUMBER, count, low, high)
#define VXC_INTEGERS(count, low, high) VXC_TYPED(VXC_KIND_INTEGER, count, low, high)
#define VXC_LENGTHS(count, low) VXC_TYPED(VXC_KIND_LENGTH, count, low, 1e9)
#define VXC_CHOICE VXC_TYPED(VXC_KIND_CHOICE, 1, 0, 0)
#define VXC_BOOLEAN VXC_TYPED(VXC_KIND_BOOLEAN, 1, 0, 1)
#define VXC_PATH VXC_TYPED(VXC_KIND_PATH, 0, 0, 0)

typedef struct vxc_option_value {
    bool stated;            /* by a person or a file, as opposed to a default */
    bool is_auto, was_auto; /* the latter if its numbers were measured by another run or rank */
    bool derived;  /* set by a module that fills in a missing value, so that it is reported */
    char word[24]; /* of a choice */
    double numbers[VXC_OPTION_NUMBERS]; /* a boolean is 0 or 1, and a choice its index */
    char where[168];                    /* for messages: " (scan.ini line 4)", or "" */
} vxc_option_value;
