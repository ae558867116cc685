#include "device/cpu/fft.h"

#include <fftw3.h>
#include <stdlib.h>

#include "os/thread.h"

struct vxc_cpu_fft {
    vxc_fft_shape shape;
    void *plan;
};

/* Only execution is thread-safe in FFTW. */
static vxc_mutex planner = VXC_MUTEX_INIT;

#define IN_PRECISION(shape, function, ...)                   \
    ((shape)->doubles ? (void *)fftw_##function(__VA_ARGS__) \
                      : (void *)fftwf_##function(__VA_ARGS__))

/* A measured plan would depend on timing, and its rounding would differ from run to run. An
 * estimated one never touches its arrays, so any two aligned addresses will do for them. */
static void *plan(const vxc_fft_shape *shape, bool in_place, bool may_spoil) {
    static _Alignas(64) char places[2][64];
    void *from = places[0], *to = places[!in_place];
    unsigned flags = FFTW_ESTIMATE | (may_spoil ? FFTW_DESTROY_INPUT : 0);
    fftw_iodim64 axes[3];
    ptrdiff_t full = 1, half = 1; /* strides of the two sides */
    for (int axis = shape->rank - 1; axis >= 0; axis--) {
        ptrdiff_t length = shape->lengths[axis];
        axes[axis] =
            (fftw_iodim64){length, shape->inverse ? half : full, shape->inverse ? full : half};
        half *= shape->real && axis == shape->rank - 1 ? length / 2 + 1 : length;
        full *= length;
    }
    const fftw_iodim64 batch = {shape->batch, shape->inverse ? half : full,
                                shape->inverse ? full : half};
    if (!shape->real)
        return IN_PRECISION(shape, plan_guru64_dft, shape->rank, axes, 1, &batch, from, to,
                            shape->inverse ? FFTW_BACKWARD : FFTW_FORWARD, flags);
    if (shape->inverse)
        return IN_PRECISION(shape, plan_guru64_dft_c2r, shape->rank, axes, 1, &batch, from, to,
                            flags);
    return IN_PRECISION(shape, plan_guru64_dft_r2c, shape->rank, axes, 1, &batch, from, to, flags);
}

vxc_status vxc_cpu_fft_create(vxc_cpu_fft **result, const vxc_fft_shape *shape, bool in_place,
                              bool may_spoil, vxc_report *report) {
    vxc_cpu_fft *fft = malloc(sizeof *fft);
    if (!fft)
        return vxc_no_memory(report);
    vxc_lock(&planner);
    *fft = (vxc_cpu_fft){*shape, plan(shape, in_place, may_spoil)};
    vxc_unlock(&planner);
    if (!fft->plan) {
        free(fft);
        return vxc_fail(report, VXC_ERROR_DEVICE, "FFTW has no plan for this transform");
    }
    *result = fft;
    return VXC_OK;
}

void vxc_cpu_fft_execute(const vxc_cpu_fft *fft, void *from, void *to) {
    const vxc_fft_shape *shape = &fft->shape;
    if (!shape->real && shape->doubles)
        fftw_execute_dft(fft->plan, from, to);
    else if (!shape->real)
        fftwf_execute_dft(fft->plan, from, to);
    else if (shape->inverse && shape->doubles)
        fftw_execute_dft_c2r(fft->plan, from, to);
    else if (shape->inverse)
        fftwf_execute_dft_c2r(fft->plan, from, to);
    else if (shape->doubles)
        fftw_execute_dft_r2c(fft->plan, from, to);
    else
        fftwf_execute_dft_r2c(fft->plan, from, to);
}

void vxc_cpu_fft_destroy(vxc_cpu_fft *fft) {
    if (!fft)
        return;
    vxc_lock(&planner);
    if (fft->shape.doubles)
        fftw_destroy_plan(fft->plan);
    else
        fftwf_destroy_plan(fft->plan);
    vxc_unlock(&planner);
    free(fft);
}
