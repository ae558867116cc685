/* What the tests of the array operations share. */
#pragma once

#include <complex.h>
#include <stdbool.h>

#include "harness.h"

typedef vxc_status (*creator)(vxc_operation **, const vxc_array *, const vxc_options *,
                              vxc_report *);

/* Lengths, up to the first 0. */
typedef int64_t shape[VXC_MAX_RANK];

/* Formats into a buffer that lasts to the end of the caller's block. */
#define TEXT(...) formatted((char[256]){0}, __VA_ARGS__)
const char *formatted(char text[256], const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Every array made here is contiguous, and lives until `release_arrays`, the tests' teardown. A
 * blank one has all bits set, which is NaN in floats. */
vxc_array blank(vxc_type type, const shape lengths);
vxc_array converted(const vxc_array *array, vxc_type type);
vxc_array noise(vxc_type type, const shape lengths, double low, double high, uint64_t seed);
int release_arrays(void **state);

#define OPERATION_TEST(test) cmocka_unit_test_teardown(test, release_arrays)

size_t bytes_of(const vxc_array *array);

/* Elements count in C's order, whatever the strides. */
void *element_address(const vxc_array *array, size_t index);
double complex element(const vxc_array *array, size_t index);
void set_element(const vxc_array *array, size_t index, double complex value);

vxc_options *options_on(const target *on, const char *settings);
vxc_operation *plan_on(const target *on, creator create, const vxc_array *input,
                       const char *settings);
vxc_array blank_output(const vxc_operation *operation);
void execute(vxc_operation *operation, const vxc_array *input, const vxc_array *output,
             const vxc_run *run);

/* Plans, executes, and checks that the input is left as it was. */
vxc_array result_of(const target *on, creator create, const vxc_array *input, const char *settings);

/* These fail, naming `what`, unless the shapes agree and so do the values: in relative L2 norm,
 * each within `limit`, or in every bit. */
void assert_close(const vxc_array *actual, const vxc_array *expected, double limit,
                  const char *what);
void assert_each_close(const vxc_array *actual, const vxc_array *expected, double limit,
                       const char *what);
void assert_same_bits(const vxc_array *actual, const vxc_array *expected, const char *what);
void assert_blank(const vxc_array *array);

/* f(2x - 3y) = 2 f(x) - 3 f(y), for noise. */
void assert_linear(const target *on, creator create, vxc_type type, const shape lengths,
                   const char *settings, double limit);
