/* Images that stay open from one dataset to the next, with their pixels in memory if they fit. */
#pragma once

#include "formats/images.h"

typedef struct vxc_keeper vxc_keeper;

/* It keeps up to so many bytes of pixels. Returns NULL if memory is exhausted. */
vxc_keeper *vxc_keeper_create(uint64_t bytes);

/* A keeper lasts until its maker and all who share it have released it. */
vxc_keeper *vxc_keeper_share(vxc_keeper *keeper);
void vxc_keeper_release(vxc_keeper *keeper);

/* As vxc_images_request, and then for `sinograms` as vxc_source_from_sinograms. With a keeper,
 * which must outlive the source, only the first such call opens any file. */
vxc_status vxc_keeper_open(vxc_keeper *keeper, vxc_source **source, const char *path,
                           const vxc_image_request *request, bool sinograms, vxc_inputs *inputs,
                           vxc_report *report);
