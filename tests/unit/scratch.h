/* The folder and the report that each test of the file layer works with. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/report.h"

static vxc_report *report;
static char scratch[64];

/* Each test works in an empty folder. */
static int enter(void **state) {
    report = vxc_report_create();
    return !mkdtemp(strcpy(scratch, "/tmp/voxcone-io-XXXXXX")) || chdir(scratch);
}

static int remove_entry(const char *path, const struct stat *about, int kind, struct FTW *walk) {
    return remove(path);
}

static int leave(void **state) {
    vxc_report_destroy(report);
    return chdir("/") || nftw(scratch, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, enter, leave)

static inline void expect(vxc_status status, vxc_status wanted, const char *words) {
    if (status != wanted || !strstr(vxc_report_error(report), words))
        fail_msg("status %d, `%s`; wanted %d, `%s`", status, vxc_report_error(report), wanted,
                 words);
    vxc_report_begin(report);
}

#define OK(call) expect(call, VXC_OK, "")
#define REFUSED(call, words) expect(call, VXC_ERROR_INPUT, words)
