#include "job/steadied.h"

#include <stdlib.h>

static vxc_status undo(vxc_steadied *self, const vxc_trajectory *still, const vxc_move *moves) {
    vxc_move *turns = calloc((size_t)still->views, sizeof *turns);
    if (!turns)
        return vxc_no_memory(self->reader.report);
    for (int view = 0; view < still->views; view++)
        turns[view].by[VXC_TURN] = moves[view].by[VXC_TURN];
    vxc_status status = vxc_trajectory_move(&self->geometry, still, turns, self->reader.report);
    free(turns);
    VXC_TRY(status);
    VXC_TRY(vxc_steady_open(&self->views, &self->reader, &still->detector, moves));
    self->reader.views = self->views;
    self->reader.levels = &vxc_no_flat_field;
    return VXC_OK;
}

vxc_status vxc_steadied_open(vxc_steadied *self, const vxc_settings *settings,
                             const vxc_move *moves, const vxc_reader *reader) {
    *self = (vxc_steadied){&settings->design, *reader};
    if (!moves && !settings->moved.views)
        return VXC_OK;
    self->design = &self->own;
    if (moves)
        VXC_TRY(undo(self, &settings->still, moves));
    vxc_problem problem = settings->problem;
    problem.geometry = moves ? self->geometry : settings->still;
    return vxc_design_make(&self->own, &problem, reader->report);
}

void vxc_steadied_close(vxc_steadied *self) {
    vxc_source_destroy(self->views);
    vxc_design_free(&self->own);
    vxc_trajectory_free(&self->geometry);
}
