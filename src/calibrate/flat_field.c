#include "calibrate/flat_field.h"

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

vxc_status vxc_flat_field_make(vxc_flat_field *field, const vxc_source *views,
                               const vxc_source *flats, const vxc_source *darks, double white,
                               const vxc_run *run, vxc_report *report) {
    *field = (vxc_flat_field){.counts = true, .uniform_gain = flats ? 1 : (float)(1 / white)};
    size_t count = (size_t)views->rows * (size_t)views->columns;
    double brightest = flats || darks ? 0 : white;
    if (flats || darks) {
        field->dark = calloc(count, sizeof(float));
        field->gain = calloc(count, sizeof(float));
        if (!field->dark || !field->gain)
            return vxc_no_memory(report);
    }
    if (darks)
        VXC_TRY(average(field->dark, darks, "darks", run, report));
    if (flats)
        VXC_TRY(average(field->gain, flats, "flats", run, report));

    /* A gain of 0 makes every reading of a dead pixel bad. */
    size_t working = 0;
    for (size_t i = 0; field->gain && i < count; i++) {
        double span = (flats ? field->gain[i] : white) - field->dark[i];
        bool works = span > 1e-30 && span < 1e30;
        field->gain[i] = works ? (float)(1 / span) : 0;
        brightest = works && span > brightest ? span : brightest;
        working += works;
    }
    if (field->gain && !working)
        return vxc_refuse(report,
                          "the %s is nowhere brighter than the dark; check that `flat`, "
                          "`white-level` and `dark` are the right ones",
                          flats ? "flat" : "white level");
    /* Half a count. Small floats have no such unit, so for them as if the beam filled 16 bits. */
    bool scaled = vxc_pixel_type(views->stored) == VXC_FLOAT32 && brightest < 255;
    field->least_count = scaled ? (float)(brightest / 131072) : 0.5F;
    return VXC_OK;
}

void vxc_flat_field_free(vxc_flat_field *field) {
    free(field->dark);
    free(field->gain);
    *field = (vxc_flat_field){0};
}
