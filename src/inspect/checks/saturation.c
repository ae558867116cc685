/* A detector that stops at its highest reading. That shows as a plateau without noise in a view
 * that has noise elsewhere. Once each pixel has been divided by its gain there is no plateau, but
 * the pixels still read the same in every view. */
#include "core/quantile.h"
#include "inspect/check.h"

#define LEAST_SHARE 0.02F /* of the pixels */
#define LEAST_NOISE 2e-3F /* as a share of the open beam */
#define MOST_COLOUR 1.23F /* ratio of the noise at three scales, which a foam's detail exceeds */
enum { FEWEST_PROBES = 64 };

/* Whether the reading is the last of 8 to 16 bits, which may have been shifted up. */
static bool is_full_scale(float reading) {
    float next = exp2f(roundf(log2f(reading + 1)));
    return next >= 256 && reading < next && next - reading <= fmaxf(next / 256, 1);
}

static bool is_clipped(const vxc_plateau *top) {
    /* Rounding to whole counts is white too, with a deviation of 0.29. Any other ceiling than a
     * full scale needs noise like that of photons, which fine detail in a simulation may lack. */
    bool full = is_full_scale(top->reading);
    float least_noise = full ? 0.6F : fminf(0.2F * sqrtf(top->reading), 2e-3F * top->reading);
    return top->share >= LEAST_SHARE &&
           top->noise > fmaxf(least_noise, top->reading >= 16 ? 0.6F : 0) &&
           top->whiteness > (full ? 0.65F : 0.8F);
}

static float brightness(const vxc_subject *subject, int slot, int probe, int x) {
    float reading = subject->sample->thumbnails[slot].probes[probe][x];
    return subject->flat_field->counts ? reading : expf(-reading);
}

/* Gives the highest reading of a probe's middle pixel, and the number of views that have it. */
static int count_ties(float *highest, const vxc_subject *subject, int probe) {
    const vxc_thumbnail *at = subject->sample->thumbnails;
    float sign = subject->flat_field->counts ? 1 : -1;
    int best = 0, ties = 0;
    for (int i = 0; i < VXC_SPREAD_VIEWS; i++)
        best = sign * at[i].probes[probe][2] > sign * at[best].probes[probe][2] ? i : best;
    for (int i = 0; i < VXC_SPREAD_VIEWS; i++)
        ties += at[i].probes[probe][2] == at[best].probes[probe][2];
    *highest = brightness(subject, best, probe, 2);
    return isfinite(*highest) && *highest > 0 ? ties : 0;
}

/* Whether, where no ceiling is met, neighbouring views differ by white noise, as much as photons
 * would give. Their difference is free of the gains, and of most of the sample. */
static bool has_photon_noise(const vxc_subject *subject, const int *ties, float ceiling) {
    float sizes[4][2 * VXC_PROBES];
    size_t count = 0;
    for (int slot = VXC_SPREAD_VIEWS; slot < VXC_SAMPLE_VIEWS; slot += 2)
        for (int k = 0; k < subject->sample->probes; k++) {
            float changes[VXC_PROBE_WIDTH], mean = 0;
            int still = 0;
            for (int x = 0; x < VXC_PROBE_WIDTH; x++) {
                changes[x] = brightness(subject, slot + 1, k, x) - brightness(subject, slot, k, x);
                mean += brightness(subject, slot, k, x) / VXC_PROBE_WIDTH;
                still += changes[x] == 0;
            }
            if (ties[k] != 1 || still > 1 || !(mean > 0.002F * ceiling) ||
                !isfinite(vxc_crook(changes, 1)))
                continue;
            float photons = sqrtf(2 * mean * ceiling);
            sizes[0][count] = vxc_crook(changes, 0) / photons;
            sizes[1][count] = vxc_crook(changes, 1) / photons;
            sizes[2][count] = fabsf(changes[0] - 2 * changes[2] + changes[4]) / sqrtf(6) / photons;
            sizes[3][count++] = vxc_crook(changes, 1) / sqrtf(2);
        }
    float least = INFINITY, most = 0;
    for (int i = 0; i < 3; i++) {
        float noise = vxc_quiet_noise(sizes[i], count);
        least = fminf(noise, least);
        most = fmaxf(noise, most);
    }
    return count >= FEWEST_PROBES && least > LEAST_NOISE && most < MOST_COLOUR * least &&
           (ceiling < 16 || vxc_quiet_noise(sizes[3], count) > 0.8F);
}

/* The share of pixels that never leave their ceiling, or 0. Unlike a mask or a padded border, they
 * are the brightest, and others reach their ceiling in some views only. */
static double frozen_share(const vxc_subject *subject) {
    const vxc_sample *sample = subject->sample;
    float highest[VXC_PROBES], ceilings[VXC_PROBES];
    int ties[VXC_PROBES], frozen = 0, touching = 0, brighter = 0;
    for (int k = 0; k < sample->probes; k++) {
        ties[k] = count_ties(&highest[k], subject, k);
        if (ties[k] == VXC_SPREAD_VIEWS)
            ceilings[frozen++] = highest[k];
        else
            touching += ties[k] >= 3;
    }
    if (sample->views < VXC_SAMPLE_VIEWS || !touching ||
        (float)frozen < LEAST_SHARE * (float)sample->probes)
        return 0;
    float ceiling = vxc_quantile(ceilings, (size_t)frozen, 0.5);
    for (int k = 0; k < sample->probes; k++)
        brighter += ties[k] == 1 && highest[k] > ceiling;
    return 2 * brighter < frozen && has_photon_noise(subject, ties, ceiling)
               ? (double)frozen / sample->probes
               : 0;
}

static vxc_status look(const vxc_subject *subject, vxc_report *report) {
    const vxc_plateau *worst = NULL;
    int clipped = 0;
    for (int i = 0; i < VXC_SPREAD_VIEWS; i++) {
        const vxc_plateau *top = &subject->sample->thumbnails[i].top;
        if (!is_clipped(top))
            continue;
        clipped++;
        worst = worst && worst->share > top->share ? worst : top;
    }
    if (worst && clipped >= (is_full_scale(worst->reading) ? 2 : VXC_SPREAD_VIEWS / 2)) {
        vxc_warn(report, "saturated",
                 "up to %.0f%% of a view's pixels read exactly %g, with no noise, so the detector "
                 "is saturated and thin parts are lost; scan again with less exposure, or give the "
                 "true open beam as `white-level` to keep the thick parts' values",
                 100 * worst->share, worst->reading);
        return VXC_OK;
    }
    double share = frozen_share(subject);
    if (share > 0)
        vxc_warn(
            report, "saturated",
            "%.0f%% of the pixels, and the brightest, read exactly the same in every view while "
            "the rest have noise, so the detector is saturated and thin parts are lost; scan "
            "again with less exposure",
            100 * share);
    return VXC_OK;
}

const vxc_check vxc_saturation_check = {.looks_at = VXC_AT_READINGS, .look = look};
