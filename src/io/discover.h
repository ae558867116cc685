/* Finding what the options leave unsaid, in the folder or the HDF5 file that holds the views. */
#pragma once

#include "io/metadata.h"

/* The layout of raw files that the options give. */
vxc_raw_layout vxc_raw_layout_of(const vxc_options *options);

/* Narrows a folder in `projections` to the subfolder or the HDF5 file that holds the views, and
 * adds the flats and darks that are named as such, and all that an HDF5 file knows. */
vxc_status vxc_discover(vxc_options *options, vxc_inputs *inputs, vxc_report *report);
