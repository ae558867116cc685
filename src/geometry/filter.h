/* The ramp filter, and the Hilbert filter. */
#pragma once

#include <math.h>

#include "core/report.h"

#define VXC_WINDOW_NAMES "ram-lak|shepp-logan|cosine|hamming|hann"
typedef enum { VXC_RAM_LAK, VXC_SHEPP_LOGAN, VXC_COSINE, VXC_HAMMING, VXC_HANN } vxc_window;

/* The length to which rows are padded: at least twice their own, and quick to transform. */
int vxc_padded_length(int columns);

typedef struct vxc_filter {
    int length;
    vxc_window window;
    double cutoff;
    double turn; /* from one sample to the next on a curved detector, in radians; else 0 */
} vxc_filter;

/* Fills `response` with the gain at each of the `length` frequencies, for a pitch of 1. It includes
 * the 1 / length of the inverse transform. The ramp's is real and even. The Hilbert filter's is
 * odd, and is to be multiplied by i. */
vxc_status vxc_filter_response(float *response, const vxc_filter *filter, bool hilbert,
                               vxc_report *report);

static inline double vxc_sinc(double x) {
    return x == 0 ? 1 : sin(VXC_PI * x) / (VXC_PI * x);
}
