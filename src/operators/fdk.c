#include "operators/fdk.h"

#include <stdlib.h>

#include "device/gpu/gpu.h"

static void destroy(vxc_operator *op) {
    vxc_fdk *fdk = (vxc_fdk *)op;
    free(fdk->schedule.views);
    fdk->steps->destroy(fdk);
}

/* Whether steps are recorded for a GPU. They are not on the host, or without the buffers. */
static bool records(const vxc_fdk *fdk) {
    return !fdk->op.works_on_host && fdk->allocated;
}

static vxc_status begin(vxc_operator *op, const vxc_call *call) {
    vxc_fdk *fdk = (vxc_fdk *)op;
    op->call = *call;
    fdk->preparation.seen_first = call->counted_rows.first;
    fdk->preparation.seen = call->counted_rows.count;
    return op->status = records(fdk) ? fdk->steps->begin(fdk) : VXC_OK;
}

static vxc_status end(vxc_operator *op, bool wait) {
    vxc_fdk *fdk = (vxc_fdk *)op;
    vxc_status ended = records(fdk) ? fdk->steps->end(fdk) : VXC_OK;
    return op->status == VXC_OK ? ended : op->status;
}

static vxc_status submit(vxc_operator *op, int lag) {
    vxc_fdk *fdk = (vxc_fdk *)op;
    return op->status == VXC_OK && records(fdk) ? fdk->steps->submit(fdk, lag) : op->status;
}

/* The host backprojects a subset at once. A GPU does so beside the filtering of the next. */
static void hold(vxc_fdk *fdk, vxc_subset subset) {
    fdk->filtered = subset;
    fdk->pending = !fdk->op.works_on_host;
    if (!fdk->pending)
        fdk->steps->backproject(fdk, &subset, VXC_ALL_CHUNKS);
}

static void load(vxc_operator *op, const float *voxels) {
    vxc_fdk *fdk = (vxc_fdk *)op;
    fdk->voxels = voxels;
    fdk->bad_pixels = 0;
    if (!voxels)
        hold(fdk, (vxc_subset){.index = -1});
}

static void forward(vxc_operator *op, vxc_subset subset) {
    vxc_fdk *fdk = (vxc_fdk *)op;
    if (op->status == VXC_OK)
        op->status = fdk->steps->transpose(fdk, subset);
}

static vxc_status filter_batch(void *context, int64_t index, int lane) {
    vxc_fdk *fdk = context;
    const vxc_fdk_steps *step = fdk->steps;
    vxc_batch batch = vxc_batch_of(fdk, &fdk->filtered, (int)index, lane);
    /* A GPU takes empty batches too, so that all its subsets have one shape. */
    if (!batch.slots.count && fdk->op.works_on_host)
        return VXC_OK;

    vxc_range all = fdk->design->filtered_rows;
    step->prepare(fdk, &batch);
    for (int done = 0; done < all.count; done += fdk->band) {
        vxc_range rows = {all.first + done, VXC_MIN(fdk->band, all.count - done)};
        step->pad(fdk, &batch, rows);
        step->transform(fdk, &batch, false);
        step->filter(fdk, &batch);
        step->transform(fdk, &batch, true);
        step->pack(fdk, &batch, rows);
    }
    return VXC_OK;
}

static void adjoint(vxc_operator *op, vxc_subset subset) {
    vxc_fdk *fdk = (vxc_fdk *)op;
    if (fdk->pending)
        fdk->steps->backproject(fdk, &fdk->filtered, VXC_ALL_CHUNKS);
    fdk->pending = false;
    if (!subset.views.count)
        return;
    fdk->filtered = subset;
    if (fdk->steps->upload)
        fdk->steps->upload(fdk, &subset);
    fdk->steps->each_batch(fdk, filter_batch, fdk);
    hold(fdk, subset);
}

static void store(vxc_operator *op, int chunk, vxc_slices slices[2]) {
    vxc_fdk *fdk = (vxc_fdk *)op;
    if (fdk->pending && chunk + 1 < fdk->chunks)
        fdk->steps->backproject(fdk, &fdk->filtered, chunk + 1);
    if (chunk >= 0)
        fdk->steps->download(fdk, chunk, slices);
}

vxc_status vxc_fdk_open(vxc_fdk **fdk, const vxc_backend *backend, const vxc_design *design,
                        const vxc_tuning *tuning, vxc_pool *pool, vxc_report *report) {
    static const vxc_operator_methods methods = {.destroy = destroy,
                                                 .begin = begin,
                                                 .end = end,
                                                 .load = load,
                                                 .forward = forward,
                                                 .adjoint = adjoint,
                                                 .store = store,
                                                 .submit = submit};
    *fdk = NULL;
    vxc_status status = backend->open_fdk(backend, fdk, design, tuning, report);
    if (*fdk) {
        (*fdk)->op.methods = &methods;
        (*fdk)->op.job = (vxc_projecting){
            .geometry = &design->job.geometry, .grid = &design->job.grid, .pool = pool};
    }
    return status;
}

vxc_status vxc_fdk_allocate(vxc_fdk *fdk, const vxc_flat_field *flat_field, vxc_report *report) {
    fdk->preparation = vxc_preparation_of(fdk->design, flat_field);
    fdk->allocated = true;
    return fdk->steps->allocate(fdk, flat_field, report);
}

static vxc_status draw(vxc_fdk *fdk, FILE *file, vxc_report *report) {
    const vxc_subset first = {
        .views = {0, VXC_MIN(vxc_subset_capacity(&fdk->schedule), fdk->schedule.slots)},
        .pixels = fdk->staging[0]};
    fputs("digraph voxcone {\n  fontname=\"sans-serif\";\n"
          "  node [style=filled, fontname=\"sans-serif\", fontsize=11];\n",
          file);
    load(&fdk->op, NULL);
    adjoint(&fdk->op, first);
    VXC_TRY(vxc_sketch_draw(fdk, file, "round",
                            "Each round: filter it, and backproject earlier views", report));
    fdk->steps->backproject(fdk, &first, VXC_MIN(1, fdk->chunks - 1));
    fdk->steps->download(fdk, 0, (vxc_slices[2]){0});
    VXC_TRY(vxc_sketch_draw(fdk, file, "part", "Then each part of the volume, and the one before",
                            report));
    fputs("}\n", file);
    return VXC_OK;
}

vxc_status vxc_fdk_draw(FILE *file, const vxc_design *design, const vxc_tuning *tuning,
                        vxc_report *report) {
    vxc_fdk *fdk;
    vxc_status status = vxc_fdk_open(&fdk, &vxc_sketch_backend, design, tuning, NULL, report);
    if (status == VXC_OK)
        status = draw(fdk, file, report);
    vxc_fdk_destroy(fdk);
    return status;
}
