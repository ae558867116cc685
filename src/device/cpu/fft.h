/* Batches of transforms, through FFTW. */
#pragma once

#include "device/backend.h"

enum { VXC_FFT_ALIGNMENT = 16 };

typedef struct vxc_cpu_fft vxc_cpu_fft;

/* Only a complex transform can be in place. `may_spoil` lets it overwrite its input, which one from
 * complex to real always does. */
vxc_status vxc_cpu_fft_create(vxc_cpu_fft **fft, const vxc_fft_shape *shape, bool in_place,
                              bool may_spoil, vxc_report *report);

/* Several threads may execute one plan at once. */
void vxc_cpu_fft_execute(const vxc_cpu_fft *fft, void *from, void *to);
void vxc_cpu_fft_destroy(vxc_cpu_fft *fft);
