#include <stdlib.h>

#include "survey/tables.h"

vxc_status vxc_measure_flat(float *mean, const vxc_source *views, vxc_range images,
                            const vxc_run *run, vxc_report *report) {
    size_t count = (size_t)views->rows * (size_t)views->columns;
    float *image = malloc(count * sizeof *image);
    vxc_status status = image ? VXC_OK : vxc_no_memory(report);
    memset(mean, 0, count * sizeof *mean);
    for (int done = 0; status == VXC_OK && done < images.count; done++) {
        status = vxc_source_read_floats(views, images.first + done, image, report);
        for (size_t i = 0; status == VXC_OK && i < count; i++)
            mean[i] += expf(-image[i]) / (float)images.count;
        if (status == VXC_OK)
            status = vxc_tick(run, "flats", done + 1, images.count, report);
    }
    free(image);
    return status;
}
