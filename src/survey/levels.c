#include "survey/levels.h"

#include <stdlib.h>

static vxc_status average(float *mean, const vxc_source *images, const char *stage,
                          const vxc_run *run, vxc_report *report) {
    if (images->views == 1)
        return vxc_source_read_floats(images, 0, mean, report);
    size_t count = (size_t)images->rows * (size_t)images->columns;
    double *sums = calloc(count, sizeof *sums);
    vxc_status status = sums ? VXC_OK : vxc_no_memory(report);
    for (int image = 0; status == VXC_OK && image < images->views; image++) {
        status = vxc_source_read_floats(images, image, mean, report);
        for (size_t i = 0; status == VXC_OK && i < count; i++)
            sums[i] += mean[i];
        if (status == VXC_OK)
            status = vxc_tick(run, stage, image + 1, images->views, report);
    }
    for (size_t i = 0; status == VXC_OK && i < count; i++)
        mean[i] = (float)(sums[i] / images->views);
    free(sums);
    return status;
}

vxc_status vxc_levels_make(vxc_levels *levels, const vxc_source *views, const vxc_source *flats,
                           const vxc_source *darks, double white, const vxc_run *run,
                           vxc_report *report) {
    *levels = (vxc_levels){.counts = true, .uniform_gain = flats ? 1 : (float)(1 / white)};
    size_t count = (size_t)views->rows * (size_t)views->columns;
    double brightest = flats || darks ? 0 : white;
    if (flats || darks) {
        levels->dark = calloc(count, sizeof(float));
        levels->gain = calloc(count, sizeof(float));
        if (!levels->dark || !levels->gain)
            return vxc_no_memory(report);
    }
    if (darks)
        VXC_TRY(average(levels->dark, darks, "darks", run, report));
    if (flats)
        VXC_TRY(average(levels->gain, flats, "flats", run, report));

    /* A gain of 0 makes every reading of a dead pixel bad. */
    size_t working = 0;
    for (size_t i = 0; levels->gain && i < count; i++) {
        double span = (flats ? levels->gain[i] : white) - levels->dark[i];
        bool works = span > 1e-30 && span < 1e30;
        levels->gain[i] = works ? (float)(1 / span) : 0;
        brightest = works && span > brightest ? span : brightest;
        working += works;
    }
    if (levels->gain && !working)
        return vxc_refuse(report,
                          "the %s is nowhere brighter than the dark; check that `flat`, "
                          "`white-level` and `dark` are the right ones",
                          flats ? "flat" : "white level");
    /* Half a count; floats have no such unit, so for them as if the beam filled 16 bits. */
    levels->least_count =
        vxc_pixel_type(views->stored) == VXC_FLOAT32 ? (float)(brightest / 131072) : 0.5F;
    return VXC_OK;
}

vxc_status vxc_levels_check(const vxc_levels *levels, const vxc_design *design,
                            const vxc_source *views, vxc_report *report) {
    vxc_preparation preparation = vxc_preparation_of(design, levels);
    void *pixels = malloc(vxc_design_view_bytes(design));
    if (!pixels)
        return vxc_no_memory(report);
    vxc_status status = views->read(views, 0, design->stored_rows, pixels, report);
    size_t sampled = 0, bright = 0;
    for (int row = 0, bad = 0; status == VXC_OK && row < preparation.rows; row += 7)
        for (int column = 0; column < preparation.columns; column++, sampled++)
            bright += vxc_binned(&preparation, pixels, row, column, &bad) > 1.5F;
    if (10 * bright > sampled)
        vxc_warn(report, "too-bright",
                 "%.0f%% of the first view is over 1.5 times as bright as the open beam, so values "
                 "will be too low; check `flat` or `white-level`",
                 100.0 * (double)bright / (double)sampled);
    free(pixels);
    return status;
}

void vxc_levels_free(vxc_levels *levels) {
    free(levels->dark);
    free(levels->gain);
    *levels = (vxc_levels){0};
}
