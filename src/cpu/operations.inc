/* The inner loops of the array operations. Each instruction set's file includes this after
 * filtering.inc, so that the compiler vectorises them for it. */
#include "cpu/batchnorm.inc"
#include "cpu/blur.inc"
#include "cpu/resample.inc"

static const vxc_array_routines array_routines = {summarise_tile, blur_tile, resample_run,
                                                  add_moments, normalise_strip};
