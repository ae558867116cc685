#include "prepare/corrections.h"

#include <stdlib.h>

#include "prepare/chain.h"
#include "prepare/first_pass.h"
#include "prepare/stage.h"

#define ROW(id, stage, option, choice) [id] = &(stage),
const vxc_stage *const vxc_stages[VXC_STAGES] = {VXC_CORRECTIONS(ROW)};

const vxc_levels vxc_corrected_levels = {.uniform_gain = 1};

bool vxc_corrections_any(const vxc_corrections *corrections) {
    bool any = false;
    for (int stage = 0; stage < VXC_STAGES; stage++)
        any |= corrections->on[stage];
    return any;
}

vxc_corrections vxc_corrections_before(const vxc_corrections *corrections, vxc_stage_id stage) {
    vxc_corrections before = *corrections;
    for (; stage < VXC_STAGES; stage++)
        before.on[stage] = false;
    return before;
}

/* Those that follow a stage, and read what it has made. */
static vxc_corrections corrections_after(const vxc_corrections *corrections, int stage) {
    vxc_corrections after = *corrections;
    after.bin = 1;
    for (; stage >= 0; stage--)
        after.on[stage] = false;
    return after;
}

size_t vxc_table_floats(const vxc_corrections *corrections, vxc_stage_id stage) {
    return corrections->on[stage] && vxc_stages[stage]->table_floats
               ? vxc_stages[stage]->table_floats(corrections)
               : 0;
}

void vxc_corrections_free(vxc_corrections *corrections) {
    for (int stage = 0; stage < VXC_STAGES; stage++) {
        free(corrections->found.tables[stage]);
        corrections->found.tables[stage] = NULL;
    }
}

/* VXC_STAGES if there is none. */
static vxc_stage_id first_pass_of(const vxc_corrections *corrections) {
    vxc_stage_id stage = 0;
    while (stage < VXC_STAGES && !(corrections->on[stage] && vxc_stages[stage]->first_pass))
        stage++;
    return stage;
}

vxc_status vxc_corrected_open(vxc_source **source, const vxc_correcting *from, vxc_range rows,
                              const vxc_run *run, vxc_report *report) {
    vxc_stage_id stage = first_pass_of(from->corrections);
    const vxc_corrections before = vxc_corrections_before(from->corrections, stage);
    if (stage == VXC_STAGES)
        return vxc_chain_open(source, from->views, from->levels, &before, rows, NULL, report);

    const vxc_corrections after = corrections_after(from->corrections, (int)stage);
    vxc_source *early = NULL, *kept = NULL;
    VXC_TRY(vxc_chain_open(&early, from->views, from->levels, &before, rows, NULL, report));
    vxc_status status = vxc_first_pass(&kept, early, vxc_stages[stage], from,
                                       vxc_chain_reach(&after, rows), run, report);
    int64_t bad = vxc_chain_bad_pixels(early);
    vxc_source_destroy(early);
    VXC_TRY(status);
    VXC_TRY(vxc_chain_open(source, kept, &vxc_corrected_levels, &after, rows, kept, report));
    vxc_chain_add_bad_pixels(*source, bad);
    return VXC_OK;
}

int64_t vxc_corrected_bad_pixels(const vxc_source *source) {
    return vxc_chain_bad_pixels(source);
}

vxc_corrected_bytes vxc_corrected_needs(const vxc_corrections *corrections, const vxc_source *views,
                                        vxc_range rows) {
    vxc_corrected_bytes needs = {0};
    if (!vxc_corrections_any(corrections))
        return needs;
    for (vxc_stage_id stage = 0; stage < VXC_STAGES; stage++)
        needs.tables += vxc_table_floats(corrections, stage) * sizeof(float);
    vxc_stage_id stage = first_pass_of(corrections);
    if (stage < VXC_STAGES) {
        const vxc_corrections after = corrections_after(corrections, (int)stage);
        needs.reader = vxc_chain_bytes(&after, (size_t)after.columns * sizeof(float), rows);
        rows = vxc_chain_reach(&after, rows);
        vxc_first_pass_needs(&needs, vxc_stages[stage], corrections, rows);
    }
    const vxc_corrections before = vxc_corrections_before(corrections, stage);
    uint64_t early = vxc_chain_bytes(&before, vxc_source_row_bytes(views), rows);
    needs.reader = VXC_MAX(needs.reader, early);
    return needs;
}

vxc_design vxc_corrected_design(const vxc_design *stored) {
    vxc_design design = *stored;
    design.job.geometry = design.measured;
    design.job.pixel_type = VXC_FLOAT32;
    design.job.bin = 1;
    design.stored_rows = design.measured_rows;
    return design;
}
