/* What the tests of the public interface share. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <voxcone/voxcone.h>

#include "reference.h"

#define COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))

/* Fails the test with the report's message, unless the call succeeds. */
#define assert_done(call, report)                     \
    do {                                              \
        if ((call) != VXC_OK)                         \
            fail_msg("%s", vxc_report_error(report)); \
    } while (0)

/* A way to compute: a back end with one instruction set or executor. */
typedef struct target {
    const char *name;
    const char *settings;
    double exact_error, fast_error; /* allowed against the reference, for each `precision` */
} target;

/* Runs the tests once for each target, which is their state. VOXCONE_TARGETS may list the names of
 * the targets to run; those must then be available. */
int run_on_targets(const struct CMUnitTest *tests, int count);

/* The same with one executor for each GPU vendor, for what does not depend on them. */
int run_on_devices(const struct CMUnitTest *tests, int count);

/* The test's target. Skips the test if this machine cannot run it. */
const target *usable_target(void **state);

/* Sets options written as "name=value name=value". */
void apply(vxc_options *options, const char *settings);

/* The options that describe a scan of line integrals to the library. */
vxc_options *options_for(const reference_scan *scan, const char *settings);

void *allocate(size_t count, size_t size);

/* Seeded, and uniform from 0 to 1. */
double uniform(uint64_t *seed);

/* White noise from -1 to 1, which is the hardest input for interpolation. Free its data. */
vxc_array noise_views(const reference_scan *scan, uint64_t seed);

size_t elements(const vxc_array *array);

/* Returns a volume whose data is to be freed. The report may be NULL. */
vxc_array reconstruct(const vxc_array *views, const vxc_options *options, vxc_report *report);

/* The norm of the difference, over the norm of `expected`, which must not be 0. */
double relative_error(const float *actual, const double *expected, size_t count);
double *widened(const vxc_array *floats);
