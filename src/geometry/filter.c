#include "geometry/filter.h"

#include <stdlib.h>

int vxc_padded_length(int columns) {
    for (int power = 4;; power *= 2)
        for (int factor = 4; factor <= 6; factor++)
            if (power * factor >= 2 * columns)
                return power * factor;
}

/* `x` runs from 0 to 1 at the cutoff. */
static double window_gain(vxc_window window, double x) {
    switch (window) {
    case VXC_SHEPP_LOGAN:
        return vxc_sinc(x / 2);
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
 * Sampling |f| instead would zero the mean of every padded row, and cup the volume. The Hilbert
 * filter has 2 / (pi n) at odd n. On a curved detector, an angle's sine takes the place of n. */
vxc_status vxc_filter_response(float *response, const vxc_filter *filter, bool hilbert,
                               vxc_report *report) {
    int length = filter->length, half = length / 2;
    double *wave = calloc((size_t)length + (size_t)half, sizeof *wave);
    if (!wave)
        return vxc_no_memory(report);
    double *tap = wave + length;
    for (int i = 0; i < length; i++)
        wave[i] = hilbert ? sin(VXC_PI * i / half) : cos(VXC_PI * i / half);
    for (int n = 1; n < half; n += 2) {
        /* Only padding lies as far as the limit. */
        double sine = n * vxc_sinc(fmin(n * filter->turn / VXC_PI, 0.75));
        tap[n] = hilbert ? 4 / (VXC_PI * sine) : 2 / (VXC_PI * sine * VXC_PI * sine);
    }

    for (int k = 0; k <= half; k++) {
        double sum = hilbert ? 0 : 0.25, x = k / (half * filter->cutoff);
        for (int n = 1, phase = k; n < half; n += 2) {
            sum -= tap[n] * wave[phase];
            phase += 2 * k;
            phase -= phase >= length ? length : 0;
        }
        float gain = x > 1 + 1e-12 ? 0 : (float)(sum * window_gain(filter->window, x) / length);
        response[(length - k) % length] = hilbert ? -gain : gain;
        response[k] = gain;
    }
    free(wave);
    return VXC_OK;
}
