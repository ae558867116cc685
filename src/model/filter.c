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

static double tent(double x) {
    return fmax(1 - fabs(x), 0);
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

/* Lanczos-3, less a share of its own second difference. A shift loses what lies above Nyquist, most
 * of all half way between samples, and that share is fitted to give a sharp edge its width back. */
void vxc_shift_weights(double weights[VXC_TAPS], double fraction) {
    double sum = 0, sharpening = 0.2 * fraction * (1 - fraction);
    for (int tap = 0; tap < VXC_TAPS; tap++) {
        double x = tap - 2 - fraction;
        weights[tap] = sinc(x) * sinc(x / 3);
        sum += weights[tap];
    }
    for (int tap = 0; tap < VXC_TAPS; tap++) {
        double x = tap - 2 - fraction;
        weights[tap] = weights[tap] / sum + sharpening * (2 * tent(x) - tent(x - 1) - tent(x + 1));
    }
}

/* Samples the broken line through the old samples, which is what the backprojector would have read.
 * Joining the new samples by lines again blurs by d (1/2 - d), at a distance d from the nearest old
 * sample; a second difference takes that back. A factor of 2 would cancel the variance, and 2.5
 * fits sharp edges better. */
void vxc_refine_weights(double weights[VXC_TAPS], double fraction) {
    double d = fmod(fraction, 0.5), sharpening = 2.5 * d * (0.5 - d);
    for (int tap = 0; tap < VXC_TAPS; tap++) {
        double x = tap - 2 - fraction;
        weights[tap] = tent(x) + sharpening * (2 * tent(x) - tent(x - 0.5) - tent(x + 0.5));
    }
}
