/* The iterative methods: their options, their share of a budget, and a plan's run with one. */
#pragma once

#include "api/budget.h"
#include "base/sink.h"

vxc_status vxc_scan_resolve_method(vxc_scan *scan, vxc_report *report);

static inline bool vxc_scan_iterates(const vxc_scan *scan) {
    return scan->solver.method != VXC_FDK;
}

/* As vxc_budget_allot. The partition stays empty. */
vxc_status vxc_method_allot(vxc_allotment *allotment, const vxc_budget *budget, vxc_report *report);

/* Makes the scan's whole volume from a feed's views, and adds to `bad_pixels`. */
vxc_status vxc_method_run(const vxc_budget *budget, const vxc_source *views, vxc_sink *sink,
                          vxc_pool *pool, _Atomic int64_t *bad_pixels, const vxc_run *run,
                          vxc_report *report);
