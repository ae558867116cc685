/* The scans that the jobs read, in a scratch folder that is the working one. */
#pragma once

#include "harness.h"

enum { VIEWS = 16, ROWS = 6, COLUMNS = 24 };

/* What they all have in common. */
#define GEOMETRY "sod=60 sdd=120 pixel-size=1 arc=360"

/* The views, in counts. They are also in tiff/, with a scan.ini; in png/, beside a flat and a dark;
 * in damaged/, where one has good headers and bad pixels; in views.npy; and in scan.h5. */
extern vxc_array counts;

/* A test's setup and teardown. */
int make_inputs(void **state);
int remove_inputs(void **state);

#define JOB_TEST(test) cmocka_unit_test_setup_teardown(test, make_inputs, remove_inputs)

void remove_tree(const char *path);
