#include "correct/corrections.h"

#include <stdlib.h>

#include "correct/chain.h"
#include "correct/first_pass.h"

#define ADDRESS(kind) &(kind),
const vxc_stage_kind *const vxc_stage_kinds[VXC_STAGES] = {VXC_STAGE_LIST(ADDRESS)};

const vxc_flat_field vxc_no_flat_field = {.uniform_gain = 1};

bool vxc_turns_on(const vxc_stage_kind *kind, const vxc_option_value *first) {
    return kind->choice
               ? strcmp(first->word, kind->choice) == 0
               : first->stated && (first->numbers[0] != 0 || first->is_auto || first->was_auto);
}

vxc_status vxc_corrections_add(vxc_corrections *corrections, const vxc_stage_kind *kind,
                               vxc_option_value options[VXC_STAGE_OPTIONS],
                               const vxc_stage_scan *scan, vxc_report *report) {
    vxc_stage stage = {.kind = kind,
                       .on = vxc_turns_on(kind, options),
                       .is_auto = options->is_auto,
                       .views = scan->geometry->views,
                       .geometry = *scan->geometry,
                       .numbers = scan->numbers,
                       .rows = corrections->rows,
                       .columns = corrections->columns};
    memcpy(stage.parameters, options->numbers, sizeof stage.parameters);
    if (kind->configure)
        VXC_TRY(kind->configure(&stage, options, scan, report));
    if (stage.on)
        corrections->stages[corrections->count++] = stage;
    return VXC_OK;
}

vxc_stage_needs vxc_corrections_needs(const vxc_corrections *corrections) {
    vxc_stage_needs sum = {0};
    for (int i = 0; i < corrections->count; i++) {
        const vxc_stage_needs *needs = &corrections->stages[i].needs;
        sum.halo += needs->halo;
        sum.table_floats += needs->table_floats;
        sum.spare_floats = VXC_MAX(sum.spare_floats, needs->spare_floats);
        sum.estimate_bytes = VXC_MAX(sum.estimate_bytes, needs->estimate_bytes);
        sum.trials |= needs->trials;
    }
    return sum;
}

vxc_corrections vxc_corrections_before(const vxc_corrections *corrections, int count) {
    vxc_corrections before = *corrections;
    before.count = VXC_MIN(count, before.count);
    return before;
}

vxc_corrections vxc_corrections_after(const vxc_corrections *corrections, int stage) {
    vxc_corrections after = *corrections;
    after.bin = 1;
    after.count -= stage + 1;
    memcpy(after.stages, corrections->stages + stage + 1, (size_t)after.count * sizeof(vxc_stage));
    return after;
}

int vxc_sinogram_stage(const vxc_corrections *corrections) {
    int stage = 0;
    while (stage < corrections->count && !corrections->stages[stage].kind->apply_to_sinogram)
        stage++;
    return stage;
}

void vxc_corrections_prune(vxc_corrections *corrections) {
    int count = 0;
    for (int i = 0; i < corrections->count; i++)
        if (corrections->stages[i].on)
            corrections->stages[count++] = corrections->stages[i];
        else
            free(corrections->stages[i].table);
    corrections->count = count;
}

void vxc_corrections_free(vxc_corrections *corrections) {
    for (int i = 0; i < corrections->count; i++)
        free(corrections->stages[i].table);
    corrections->count = 0;
}

vxc_status vxc_corrected_open(vxc_source **source, const vxc_correcting *from, vxc_range rows,
                              const vxc_run *run, vxc_report *report) {
    int stage = vxc_sinogram_stage(from->corrections);
    const vxc_corrections before = vxc_corrections_before(from->corrections, stage);
    if (stage == from->corrections->count)
        return vxc_chain_open(source, from->views, from->flat_field, &before, rows, NULL, report);

    const vxc_corrections after = vxc_corrections_after(from->corrections, stage);
    vxc_source *early = NULL, *kept = NULL;
    VXC_TRY(vxc_chain_open(&early, from->views, from->flat_field, &before, rows, NULL, report));
    vxc_status status = vxc_first_pass(&kept, early, &from->corrections->stages[stage], from,
                                       vxc_chain_reach(&after, rows), run, report);
    int64_t bad = vxc_chain_bad_pixels(early);
    vxc_source_destroy(early);
    VXC_TRY(status);
    VXC_TRY(vxc_chain_open(source, kept, &vxc_no_flat_field, &after, rows, kept, report));
    vxc_chain_add_bad_pixels(*source, bad);
    return VXC_OK;
}

int64_t vxc_corrected_bad_pixels(const vxc_source *source) {
    return vxc_chain_bad_pixels(source);
}

vxc_corrected_bytes vxc_corrected_needs(const vxc_corrections *corrections, const vxc_source *views,
                                        vxc_range rows) {
    vxc_corrected_bytes needs = {0};
    if (!vxc_corrects(corrections))
        return needs;
    needs.tables = vxc_corrections_needs(corrections).table_floats * sizeof(float);
    int stage = vxc_sinogram_stage(corrections);
    if (stage < corrections->count) {
        const vxc_corrections after = vxc_corrections_after(corrections, stage);
        needs.reader = vxc_chain_bytes(&after, (size_t)after.columns * sizeof(float), rows);
        rows = vxc_chain_reach(&after, rows);
        vxc_first_pass_needs(&needs, &corrections->stages[stage], rows);
    }
    const vxc_corrections before = vxc_corrections_before(corrections, stage);
    uint64_t early = vxc_chain_bytes(&before, vxc_source_row_bytes(views), rows);
    needs.reader = VXC_MAX(needs.reader, early);
    return needs;
}

vxc_problem vxc_corrected_problem(const vxc_problem *job, const vxc_corrections *corrections) {
    vxc_problem corrected = *job;
    corrected.geometry.detector = vxc_detector_binned(&job->geometry.detector, job->bin);
    corrected.pixel_type = VXC_FLOAT32;
    corrected.bin = 1;
    vxc_widen_problem(&corrected, &corrections->widening);
    return corrected;
}

vxc_design vxc_corrected_design(const vxc_design *stored) {
    vxc_design design = *stored;
    design.job.geometry = design.measured;
    design.job.pixel_type = VXC_FLOAT32;
    design.job.bin = 1;
    design.stored_rows = design.measured_rows;
    return design;
}
