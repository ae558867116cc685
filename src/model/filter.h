/* The ramp filter, and the kernel that shifts views by a fraction of a pixel. */
#pragma once

#include "base/report.h"

/* In the order of the `filter` option. */
typedef enum { VXC_RAM_LAK, VXC_SHEPP_LOGAN, VXC_COSINE, VXC_HAMMING, VXC_HANN } vxc_window;

/* The length to which rows are padded: at least twice their own, and quick to transform. */
int vxc_padded_length(int columns);

/* Fills `response` with the gain at each of the `length` frequencies, for a pitch of 1. It is real
 * and even, and includes the 1 / length of the inverse transform. */
vxc_status vxc_ramp_response(float *response, int length, vxc_window window, double cutoff,
                             vxc_report *report);

enum { VXC_TAPS = 6 };

/* Gives the weights, summing to 1, of samples -2 to 3 for a point `fraction` past sample 0. */
typedef void (*vxc_resampler)(double weights[VXC_TAPS], double fraction);

/* For new samples as far apart as the old. */
void vxc_shift_weights(double weights[VXC_TAPS], double fraction);

/* For new samples half as far apart. */
void vxc_refine_weights(double weights[VXC_TAPS], double fraction);
