/* Finding the air in the sampled views, and how dark the sample is beside it. */
#include "core/quantile.h"
#include "inspect/sample.h"

#define LEAST_PLATEAU 0.08 /* of the cells */

/* Air is at the brighter side, unless the sample fills both and leaves some above or below. */
static float air_of(float *contrast, float *plateau, const vxc_sample *sample,
                    const vxc_thumbnail *view) {
    float cells[VXC_SAMPLE_BANDS * VXC_SAMPLE_STRIPS], edges[2][VXC_SAMPLE_BANDS];
    size_t count = 0, bands = (size_t)sample->bands, near = 0;
    for (size_t band = 0; band < bands; band++) {
        for (int strip = 0; strip < sample->strips; strip++)
            cells[count++] = view->cells[band][strip];
        edges[0][band] = view->edges[band][0];
        edges[1][band] = view->edges[band][1];
    }
    float noise = view->noise / (float)sqrt(vxc_cell_pixels(sample));
    float air = fminf(fminf(vxc_quantile(edges[0], bands, 0.5), vxc_quantile(edges[1], bands, 0.5)),
                      vxc_quantile(cells, count, 0.03) + 2.5F * noise);
    *contrast = fmaxf(cells[count - 1 - count / 100] - 2 * noise - air, 0);
    while (near < count && cells[near] <= air + 0.02F * fminf(*contrast, 1) + noise)
        near++;
    *plateau = (float)near / (float)count;
    return air;
}

/* Noise makes any cells look level. The profile has far less, and falls toward a side that has no
 * air. */
static bool has_level_side(const vxc_sample *sample, const vxc_overview *all) {
    int last = sample->strips - 1, inward = VXC_MIN(sample->strips / 24 + 1, last);
    double noise = all->noise / sqrt(vxc_cell_pixels(sample) * sample->bands * VXC_SPREAD_VIEWS);
    double slope = fmin(all->profile[inward] - all->profile[0],
                        all->profile[last - inward] - all->profile[last]);
    return slope < 0.01 * all->contrast + 3 * noise;
}

vxc_overview vxc_overview_of(const vxc_sample *sample) {
    enum { VIEWS = VXC_SPREAD_VIEWS };
    vxc_overview all = {0};
    float airs[VIEWS], contrasts[VIEWS], plateaus[VIEWS], noises[VIEWS];
    for (int i = 0; i < VIEWS; i++) {
        const vxc_thumbnail *view = &sample->thumbnails[i];
        all.air[i] = airs[i] = air_of(&contrasts[i], &plateaus[i], sample, view);
        noises[i] = view->noise;
        for (int band = 0; band < sample->bands; band++)
            for (int strip = 0; strip < sample->strips; strip++)
                all.profile[strip] +=
                    (view->cells[band][strip] - all.air[i]) / VIEWS / sample->bands;
    }
    all.usual_air = vxc_quantile(airs, VIEWS, 0.5);
    all.contrast = vxc_quantile(contrasts, VIEWS, 0.5);
    all.noise = vxc_quantile(noises, VIEWS, 0.5);
    bool clear = all.noise / sqrt(vxc_cell_pixels(sample)) < 0.01 * all.contrast;
    all.level = vxc_quantile(plateaus, VIEWS, 0.5) >= LEAST_PLATEAU &&
                (clear || has_level_side(sample, &all));
    /* The range of a dozen normal values is 3.3 deviations, and their median's error 0.35. A beam
     * that fades widens the range too, but not the steps from one view to the next. */
    double steps = 0;
    for (int i = 1; i < VIEWS; i++)
        steps += pow(all.air[i] - all.air[i - 1], 2) / (2 * (VIEWS - 1));
    all.air_error = 0.35 * fmin((airs[VIEWS - 1] - airs[0]) / 3.3, 1.2 * sqrt(steps));
    return all;
}
