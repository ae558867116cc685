/* What calls have to say: an error, warnings, resolved values, and where the time went.
 *
 * Pass one report to every call of a job. It gathers warnings, values and times until it is
 * destroyed; the error is that of the latest call. Its strings live until the next call that is
 * given the report. A value for which there was no memory is left out. */
#ifndef VOXCONE_REPORT_H
#define VOXCONE_REPORT_H

#include <voxcone/core.h>

typedef struct vxc_warning {
    const char *code; /* stable, such as "arc-too-short" */
    const char *message;
} vxc_warning;

typedef enum vxc_value_kind {
    VXC_VALUE_TEXT,
    VXC_VALUE_NUMBERS,
    VXC_VALUE_BOOLEAN,
    VXC_VALUE_PAIRS /* numbers that go two by two, such as each view's shifts */
} vxc_value_kind;

/* A resolved option, or a fact about the job such as `shape` or `bad-pixels`. */
typedef struct vxc_value {
    const char *name;
    const char *text;   /* always set: the value as one would type it */
    const char *origin; /* for people: a file and line, or a word such as "given" or "measured" */
    vxc_value_kind kind;
    int32_t count;
    const double *numbers; /* `count` numbers; one, 0 or 1, for a boolean */
} vxc_value;

typedef struct vxc_timing {
    const char *stage;
    double seconds;
} vxc_timing;

/* Returns NULL if memory is exhausted. */
VXC_API vxc_report *vxc_report_create(void);
VXC_API void vxc_report_destroy(vxc_report *report);

/* The message of the latest call, or "" if it succeeded. */
VXC_API const char *vxc_report_error(const vxc_report *report);

/* Each returns NULL past the last entry. */
VXC_API const vxc_warning *vxc_report_warning(const vxc_report *report, size_t index);
VXC_API const vxc_value *vxc_report_value(const vxc_report *report, size_t index);
VXC_API const vxc_timing *vxc_report_timing(const vxc_report *report, size_t index);

/* The value of that name, or NULL. */
VXC_API const vxc_value *vxc_report_find(const vxc_report *report, const char *name);

#endif
