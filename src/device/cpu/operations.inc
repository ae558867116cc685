/* The inner loops of the array operations. Each instruction set's file includes this after
 * filtering.inc, so that the compiler vectorises them for it. */
#include "device/cpu/batchnorm.inc"
#include "device/cpu/blur.inc"
#include "device/cpu/resample.inc"

static const vxc_array_routines array_routines = {summarise_tile, blur_tile, resample_run,
                                                  add_moments, normalise_strip};
