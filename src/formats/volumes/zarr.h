#pragma once

#include "formats/format.h"

vxc_status vxc_zarr_reopen(vxc_image_file *image, vxc_report *report);
