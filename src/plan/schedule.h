/* The order and the grouping of views.
 *
 * Views are filtered in batches, and backprojected in rounds of several batches, so that the volume
 * passes through memory once a round. Every round has as many batches; the last may be empty. */
#pragma once

#include "plan/design.h"

typedef struct vxc_schedule {
    int slots;
    int *views; /* in each slot; -1 stands in for a missing partner */
    int batch;  /* slots in a batch */
    int batches, rounds;

    /* NULL, or the slots of each round, if those and `views` are set as views arrive. Borrowed. */
    const vxc_range *arrived;
} vxc_schedule;

/* Whether a view comes before its partner, or has none. */
static inline bool vxc_leads(const vxc_design *design, vxc_pairing pairing, int view) {
    int partner = design->orbit.views[view].partners[pairing];
    return partner < 0 || partner > view;
}

/* With a pairing, slots 2i and 2i + 1 hold partners. A round has about `round_slots`, and at least
 * a batch for each lane if there are that many. */
vxc_status vxc_schedule_make(vxc_schedule *schedule, const vxc_design *design, vxc_pairing pairing,
                             int batch, int round_slots, int lanes, vxc_report *report);
void vxc_schedule_free(vxc_schedule *schedule);

static inline int vxc_round_capacity(const vxc_schedule *schedule) {
    return schedule->batch * schedule->batches;
}

/* The slots of a round. Round -1 has none. */
vxc_range vxc_round_slots(const vxc_schedule *schedule, int round);
