/* Writing to a report. Any thread may call these, and the report may be NULL. */
#pragma once

#include <voxcone/report.h>

#include "os/common.h"

/* Returns from a function that has nothing to clean up, if `call` fails. */
#define VXC_TRY(call)              \
    do {                           \
        vxc_status tried = (call); \
        if (tried != VXC_OK)       \
            return tried;          \
    } while (0)

/* Records the message, unless the current call has one already, and yields `status`. */
#define vxc_fail(report, status, ...) (vxc_report_set_error(report, __VA_ARGS__), (status))
#define vxc_refuse(report, ...) vxc_fail(report, VXC_ERROR_INPUT, __VA_ARGS__)
#define vxc_no_memory(report) vxc_fail(report, VXC_ERROR_MEMORY, "out of memory")

void vxc_report_set_error(vxc_report *report, const char *format, ...) VXC_PRINTF(2);

/* Forgets the last error. Every public call starts with this. */
void vxc_report_begin(vxc_report *report);

/* `code` and `stage` must be literals. A warning that is there already is not repeated. */
void vxc_warn(vxc_report *report, const char *code, const char *format, ...) VXC_PRINTF(3);
bool vxc_has_warned(const vxc_report *report, const char *code);
void vxc_report_time(vxc_report *report, const char *stage, double seconds);

/* Adds a copy of the value, or replaces the one of that name. Numbers need no `text`. */
void vxc_report_put(vxc_report *report, vxc_value value);
void vxc_report_number(vxc_report *report, const char *name, double number, const char *origin);
void vxc_report_text(vxc_report *report, const char *name, const char *text, const char *origin);

/* Each adds all of that kind that `from` has. */
void vxc_report_add_values(vxc_report *report, const vxc_report *from);
void vxc_report_add_warnings(vxc_report *report, const vxc_report *from);

/* A value is left out if memory is exhausted. This fails if one has been, or `values` is
 * NULL: call it on any report whose values go into a result. */
vxc_status vxc_check_whole(const vxc_report *values, vxc_report *report);

/* A member of a vxc_run, or 0 if there is no run or its caller's version lacks the member. */
#define VXC_RUN_MEMBER(run, member) \
    ((run) && (run)->size > offsetof(vxc_run, member) ? (run)->member : 0)

/* Calls the progress callback, if there is one. Fails if it asks to stop. */
vxc_status vxc_tick(const vxc_run *run, const char *stage, int64_t done, int64_t total,
                    vxc_report *report);
