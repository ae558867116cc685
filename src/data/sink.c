#include "data/sink.h"

void vxc_sink_destroy(vxc_sink *sink) {
    if (sink)
        sink->destroy(sink);
}

vxc_sink vxc_sink_in_memory(float *volume, size_t slice_voxels) {
    return (vxc_sink){.slice_voxels = slice_voxels, .memory = volume};
}

typedef struct {
    vxc_sink *sink;
    int first;
    const float *voxels;
    vxc_report *report;
} write_job;

static vxc_status write_slice(void *context, int64_t index, int worker) {
    const write_job *job = context;
    return job->sink->write(job->sink, job->first + (int)index,
                            job->voxels + (size_t)index * job->sink->slice_voxels, job->report);
}

vxc_status vxc_sink_write(vxc_sink *sink, vxc_range slices, const float *voxels, vxc_pool *pool,
                          vxc_report *report) {
    if (sink->write)
        return vxc_pool_run(pool, slices.count, write_slice,
                            &(write_job){sink, slices.first, voxels, report});
    float *target = sink->memory + (size_t)slices.first * sink->slice_voxels;
    if (target != voxels)
        vxc_pool_copy(pool, target, voxels,
                      (size_t)slices.count * sink->slice_voxels * sizeof(float));
    return VXC_OK;
}
