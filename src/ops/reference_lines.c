#include "ops/reference_lines.h"

enum { TASK_COST = 1 << 21, TASKS_PER_TICK = 16 };

typedef struct {
    void (*visit)(void *context, int64_t line, int worker);
    void *context;
    int64_t first, end, per_task;
} round_of_lines;

static vxc_status visit_lines(void *context, int64_t task, int worker) {
    const round_of_lines *round = context;
    int64_t first = round->first + task * round->per_task;
    for (int64_t line = first; line < VXC_MIN(first + round->per_task, round->end); line++)
        round->visit(round->context, line, worker);
    return VXC_OK;
}

vxc_status vxc_each_line(const vxc_reference *with, int64_t lines, int64_t cost,
                         void (*visit)(void *context, int64_t line, int worker), void *context) {
    round_of_lines round = {visit, context, .per_task = VXC_DIVIDE_UP(TASK_COST, cost)};
    int64_t per_round = round.per_task * TASKS_PER_TICK * vxc_pool_size(with->pool);
    for (; round.first < lines; round.first = round.end) {
        VXC_TRY(vxc_tick(with->run, "verify", round.first, lines, with->report));
        round.end = VXC_MIN(round.first + per_round, lines);
        vxc_pool_run(with->pool, VXC_DIVIDE_UP(round.end - round.first, round.per_task),
                     visit_lines, &round);
    }
    return VXC_OK;
}
