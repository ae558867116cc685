/* The command line that repeats a run. */
#pragma once

#include <stdio.h>

#include "api/scan.h"

/* Prints it for a POSIX shell, with measured values in place of `auto`. INPUT and OUTPUT stand for
 * views and a volume in memory; `output` is then NULL. */
void vxc_print_repeat(FILE *stream, const vxc_scan *scan, const char *output);
