/* `use-views` and `skip-views`. */
#include <stdlib.h>

#include "geometry/constructors.h"
#include "job/dataset.h"

/* Gives `mark` to the views that an option lists. */
static vxc_status mark_listed(int *marks, int mark, int views, const vxc_options *options,
                              vxc_option_id id, vxc_report *report) {
    vxc_steps steps;
    for (const char *cursor = options->at[id].path; cursor && vxc_scan_steps(&cursor, &steps);) {
        int end = steps.end < 0 ? views : steps.end;
        if (end > views || steps.first >= views)
            return vxc_refuse(report,
                              "%s `%.80s`%s goes past the %d views; they count from 0, and a range "
                              "leaves its end out",
                              vxc_name(id), options->at[id].path, VXC_WHERE(options, id), views);
        for (int view = steps.first; view < end; view += steps.step)
            marks[view] = mark;
    }
    return VXC_OK;
}

vxc_status vxc_resolve_selection(vxc_acquisition *scan, const vxc_options *options,
                                 vxc_report *report) {
    int views = scan->stored_views = scan->views->views, used = 0;
    int *numbers = scan->numbers = malloc((size_t)views * sizeof *numbers);
    if (!numbers)
        return vxc_no_memory(report);
    for (int view = 0; view < views; view++)
        numbers[view] = !vxc_stated(options, OPT_USE_VIEWS);
    VXC_TRY(mark_listed(numbers, true, views, options, OPT_USE_VIEWS, report));
    VXC_TRY(mark_listed(numbers, false, views, options, OPT_SKIP_VIEWS, report));
    for (int view = 0; view < views; view++)
        if (numbers[view])
            numbers[used++] = view;
    if (!used)
        return vxc_refuse(report, "skip-views `%.80s`%s leaves none of the views; skip fewer",
                          options->at[OPT_SKIP_VIEWS].path, VXC_WHERE(options, OPT_SKIP_VIEWS));
    scan->recipe.chosen = numbers;
    scan->recipe.count = used;
    scan->recipe.stride = 1;
    scan->stored = scan->views;
    scan->views = NULL;
    VXC_TRY(vxc_source_select(&scan->views, scan->stored, numbers, used, report));
    if (used == views)
        return VXC_OK;
    vxc_trajectory all = scan->trajectory;
    vxc_status status = vxc_trajectory_select(&scan->trajectory, all, numbers, used, report);
    vxc_trajectory_free(&all);
    return status;
}
