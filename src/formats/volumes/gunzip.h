/* Reading a volume that is one gzip stream. */
#pragma once

#include "formats/format.h"

/* For `reopen`: sets the image's `fetch` and `state`. Offsets then count in what the file unpacks
 * to, from its byte `start` on. */
vxc_status vxc_gunzip_open(vxc_image_file *image, uint64_t start, vxc_report *report);
void vxc_gunzip_close(vxc_image_file *image);
