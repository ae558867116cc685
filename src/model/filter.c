#include "model/filter.h"

#include <math.h>
#include <stdlib.h>

int vxc_padded_length(int columns) {
    for (int power = 4;; power *= 2)
        for (int factor = 4; factor <= 6; factor++)
            if (power * factor >= 2 * columns)
                return power * factor;
}

static double sinc(double x) {
    return x == 0 ? 1 : sin(VXC_PI * x) / (VXC_PI * x);
}

/* `x` runs from 0 to 1 at the cutoff. */
static double window_gain(vxc_window window, double x) {
    switch (window) {
    case VXC_SHEPP_LOGAN:
        return sinc(x / 2);
    case VXC_COSINE:
        return cos(VXC_PI * x / 2);
    case VXC_HAMMING:
        return 0.54 + 0.46 * cos(VXC_PI * x);
    case VXC_HANN:
        return 0.5 + 0.5 * cos(VXC_PI * x);
    default:
        return 1;
    }
}

/* The ramp is the transform of its samples in real space: 1/4 at 0, and -1 / (pi n)^2 at odd n.
 * Sampling |f| instead would zero the mean of every padded row, and cup the volume. */
vxc_status vxc_ramp_response(float *response, int length, vxc_window window, double cutoff,
                             vxc_report *report) {
    int half = length / 2;
    double *cosine = calloc((size_t)length + (size_t)half, sizeof *cosine);
    if (!cosine)
        return vxc_no_memory(report);
    double *tap = cosine + length;
    for (int i = 0; i < length; i++)
        cosine[i] = cos(VXC_PI * i / half);
    for (int n = 1; n < half; n += 2)
        tap[n] = 2 / (VXC_PI * n * VXC_PI * n);

    for (int k = 0; k <= half; k++) {
        double ramp = 0.25, x = k / (half * cutoff);
        for (int n = 1, phase = k; n < half; n += 2) {
            ramp -= tap[n] * cosine[phase];
            phase += 2 * k;
            phase -= phase >= length ? length : 0;
        }
        response[k] = response[(length - k) % length] =
            x > 1 + 1e-12 ? 0 : (float)(ramp * window_gain(window, x) / length);
    }
    free(cosine);
    return VXC_OK;
}

void vxc_shift_weights(double weights[VXC_TAPS], double fraction) {
    double sum = 0;
    for (int tap = 0; tap < VXC_TAPS; tap++) {
        double x = tap - 2 - fraction;
        weights[tap] = sinc(x) * sinc(x / 3);
        sum += weights[tap];
    }
    for (int tap = 0; tap < VXC_TAPS; tap++)
        weights[tap] /= sum;
}
