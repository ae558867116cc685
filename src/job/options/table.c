#include "job/options/options.h"

#include "data/sink.h"

#include "correct/corrections.h"
#include "device/instruction_sets.h"
#include "device/operations.h"

#define READ VXC_FOR_RECONSTRUCT
#define MAKE VXC_FOR_SIMULATE
#define BOTH (VXC_FOR_RECONSTRUCT | VXC_FOR_SIMULATE)
#define ARRAYS (VXC_FOR_FFT | VXC_FOR_BLUR | VXC_FOR_RESAMPLE | VXC_FOR_BATCHNORM)

#define RANGES(count) VXC_TYPED(VXC_KIND_RANGES, count, 0, VXC_MAX_SIDE)
#define BYTES VXC_TYPED(VXC_KIND_BYTES, 1, 1, 1e18)

static const vxc_option_row table[OPT_COUNT] = {
#define OPTION(id, ...) [id] = {__VA_ARGS__},
#define STAGE_OPTIONS
#include "job/options/table.inc"
};

const vxc_option_row *vxc_row(vxc_option_id id) {
    static const vxc_option_row empty = {.about.name = ""};
    int index = (int)id - OPT_STAGES;
    if (id < OPT_STAGES || id > OPT_STAGES_END)
        return &table[id];
    const vxc_option_row *row =
        &vxc_stage_kinds[index / VXC_STAGE_OPTIONS]->options[index % VXC_STAGE_OPTIONS];
    return row->about.help ? row : &empty;
}
