#include "device/cpu/algebra.h"

#include "core/vectorised.h"

/* No element of a step depends on what is written for another. */
#ifdef __clang__
#define INDEPENDENT
#else
#define INDEPENDENT _Pragma("GCC ivdep")
#endif

enum { RUN = 256 };

/* Each place in a run has its own sums, so their order is the same with any instruction set. */
typedef double run_sums[2][RUN];

VXC_PIXEL_FUNCTION void do_line(const vxc_step *s, int kind, vxc_step_line line, size_t reach,
                                run_sums sums) {
    for (int first = 0; first < s->size[0]; first += RUN) {
        int count = VXC_MIN(RUN, s->size[0] - first);
        INDEPENDENT
        for (int i = 0; i < count; i++)
            vxc_step_at(s, kind, (vxc_step_place){line, first + i, reach}, sums[0] + i,
                        sums[1] + i);
    }
}

/* The sums of vxc_step_at, for several elements at a time. */
VXC_PIXEL_FUNCTION void filter_line(const vxc_step *s, size_t start) {
    int length = s->size[0];
    for (int first = 0; first < length; first += VXC_STEP_WIDTH) {
        float sums[VXC_STEP_WIDTH] = {0};
        const float *taps = s->c + first + length - 1;
        for (int x = 0; x < length; x++, taps--) {
            float value = s->a[start + (size_t)x];
#pragma GCC unroll 64
            for (int i = 0; i < VXC_STEP_WIDTH; i++)
                sums[i] += value * taps[i];
        }
        int count = VXC_MIN(VXC_STEP_WIDTH, length - first);
        INDEPENDENT
        for (int i = 0; i < count; i++)
            vxc_step_filtered(s, start + (size_t)(first + i), sums[i]);
    }
}

/* Only the first line and the last have nothing beyond one of their ends. */
#define STEP_IF(KIND)                                                         \
    if (s.kind == (KIND) && (KIND) != VXC_FILTER && line && line + 1 < lines) \
        do_line(&s, KIND, at, 1, sums);                                       \
    else if (s.kind == (KIND) && (KIND) != VXC_FILTER)                        \
        do_line(&s, KIND, at, 0, sums);

VXC_VECTORISED static void do_part(const vxc_step *step, size_t part) {
    const vxc_step s = *step; /* a copy, which the stores cannot change */
    size_t lines = vxc_step_lines(&s), end = lines * (part + 1) / (size_t)s.parts;
    run_sums sums = {{0}};
    for (size_t line = lines * part / (size_t)s.parts; line < end; line++) {
        const vxc_step_line at = vxc_step_line_at(&s, line);
        VXC_EACH_STEP(STEP_IF)
        if (s.kind == VXC_FILTER)
            filter_line(&s, at.start);
    }
    for (int k = 0; s.rule != VXC_NO_RULE && k < 2; k++) {
        double total = 0;
        for (int i = 0; i < RUN; i++)
            total += sums[k][i];
        s.scalars->parts[part][k] = total;
    }
}

typedef struct {
    const vxc_step *step;
    int first;
} task_inputs;

static vxc_status compute_part(void *context, int64_t index, int worker) {
    const task_inputs *job = context;
    do_part(job->step, (size_t)(job->first + index));
    return VXC_OK;
}

void vxc_cpu_compute(vxc_pool *pool, const vxc_step *step, vxc_range parts) {
    vxc_pool_run(pool, parts.count, compute_part, &(task_inputs){step, parts.first});
    if (step->rule != VXC_NO_RULE && parts.first + parts.count == step->parts)
        vxc_step_conclude(step);
}
