/* Giving a live reconstruction its views as the caller's arrays. */
#include "job/live/live.h"

#include <inttypes.h>

void vxc_live_volume_shape(const vxc_live *live, int64_t shape[3]) {
    vxc_volume_shape(live->job.settings, shape);
}

vxc_status vxc_live_push(vxc_live *self, int64_t index, const vxc_array *view, const vxc_run *run,
                         vxc_report *report) {
    vxc_report_begin(report);
    const vxc_source *stored = &self->stored;
    if (index < 0 || index >= stored->views)
        return vxc_refuse(report, "there is no view %" PRId64 "; the %d views count from 0", index,
                          stored->views);
    if (self->added[index] && vxc_live_index(self, (int)index) >= 0)
        return vxc_refuse(report, "view %" PRId64 " has been pushed already", index);
    if (vxc_live_demand(self, (int)index).waiting) {
        VXC_TRY(vxc_live_flush(self, run, report)); /* which has work only after a failure */
        char list[VXC_MESSAGE_SIZE / 4];
        if (vxc_live_demand(self, (int)index).waiting)
            return vxc_refuse(report,
                              "there is no room yet for the slices that view %" PRId64
                              " sees; push the earlier views first, or raise `memory` or "
                              "`gpu-memory`. These are missing: %s",
                              index,
                              vxc_format_missing(list, sizeof list, self->added, stored->views));
    }
    vxc_source *image = NULL;
    VXC_TRY(vxc_source_wrap(&image, view, "view", report));
    bool alike = image->views == 1 && image->rows == stored->rows &&
                 image->columns == stored->columns && image->stored == stored->stored;
    vxc_status status =
        alike ? vxc_live_add(self, &(int){(int)index}, &image, 1, run, report)
              : vxc_refuse(report,
                           "view %" PRId64 " must be one %s image of %d rows and %d columns, but "
                           "the array is %s [%d][%d][%d]",
                           index, vxc_type_name(stored->stored), stored->rows, stored->columns,
                           vxc_type_name(image->stored), image->views, image->rows, image->columns);
    vxc_source_destroy(image);
    VXC_TRY(status);
    return vxc_live_flush(self, NULL, report); /* a push that is cancelled must not count */
}

int64_t vxc_live_missing(const vxc_live *self, int64_t *indices, int64_t capacity) {
    for (int view = 0, listed = 0; indices && view < self->stored.views && listed < capacity;
         view++)
        if (!self->added[view])
            indices[listed++] = view;
    return self->job.views->views - self->count;
}
