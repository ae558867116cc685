/* Batches of complex transforms, through FFTW. */
#pragma once

#include "base/report.h"

typedef struct vxc_cpu_fft vxc_cpu_fft;

/* Any thread may execute the plan, on other arrays that are aligned as these are. */
vxc_status vxc_cpu_fft_create(vxc_cpu_fft **fft, int length, int count, bool inverse, float *from,
                              float *to, vxc_report *report);
void vxc_cpu_fft_execute(const vxc_cpu_fft *fft, float *from, float *to);
void vxc_cpu_fft_destroy(vxc_cpu_fft *fft);
