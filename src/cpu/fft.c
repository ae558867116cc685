#include "cpu/fft.h"

#include <fftw3.h>
#include <pthread.h>

/* Only execution is thread-safe in FFTW. */
static pthread_mutex_t planner = PTHREAD_MUTEX_INITIALIZER;

vxc_status vxc_cpu_fft_create(vxc_cpu_fft **fft, int length, int count, bool inverse, float *from,
                              float *to, vxc_report *report) {
    /* A measured plan would depend on timing, and its rounding would differ from run to run. */
    pthread_mutex_lock(&planner);
    *fft = (vxc_cpu_fft *)fftwf_plan_many_dft(
        1, &length, count, (fftwf_complex *)from, NULL, 1, length, (fftwf_complex *)to, NULL, 1,
        length, inverse ? FFTW_BACKWARD : FFTW_FORWARD, FFTW_ESTIMATE | FFTW_DESTROY_INPUT);
    pthread_mutex_unlock(&planner);
    return *fft ? VXC_OK : vxc_no_memory(report);
}

void vxc_cpu_fft_execute(const vxc_cpu_fft *fft, float *from, float *to) {
    fftwf_execute_dft((fftwf_plan)fft, (fftwf_complex *)from, (fftwf_complex *)to);
}

void vxc_cpu_fft_destroy(vxc_cpu_fft *fft) {
    pthread_mutex_lock(&planner);
    fftwf_destroy_plan((fftwf_plan)fft);
    pthread_mutex_unlock(&planner);
}
