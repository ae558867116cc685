#include "plan/schedule.h"

#include <stdlib.h>

vxc_status vxc_schedule_make(vxc_schedule *schedule, const vxc_design *design, vxc_pairing pairing,
                             int batch, int round_slots, int lanes, vxc_report *report) {
    int views = design->measured.views, slots = 0;
    int *order = malloc(2 * (size_t)views * sizeof *order);
    if (!order)
        return vxc_no_memory(report);
    for (int view = 0; view < views; view++) {
        if (!vxc_leads(design, pairing, view))
            continue;
        order[slots++] = view;
        if (pairing)
            order[slots++] = design->orbit.views[view].partners[pairing];
    }

    batch = VXC_MAX(VXC_MIN(batch, slots), 1);
    int total = VXC_MAX(VXC_DIVIDE_UP(slots, batch), 1);
    int rounds = VXC_DIVIDE_UP(total, VXC_MAX(round_slots / batch, 1));
    int batches = VXC_MAX(VXC_DIVIDE_UP(total, rounds), VXC_MIN(lanes, total));
    batches += pairing && batch * batches % 2;
    *schedule = (vxc_schedule){slots, order, batch, batches, VXC_DIVIDE_UP(total, batches)};
    return VXC_OK;
}

void vxc_schedule_free(vxc_schedule *schedule) {
    free(schedule->views);
    schedule->views = NULL;
}

vxc_range vxc_round_slots(const vxc_schedule *schedule, int round) {
    if (round < 0)
        return (vxc_range){0, 0};
    if (schedule->arrived)
        return schedule->arrived[round];
    int first = round * vxc_round_capacity(schedule);
    return (vxc_range){first, VXC_MIN(vxc_round_capacity(schedule), schedule->slots - first)};
}
