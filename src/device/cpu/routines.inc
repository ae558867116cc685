/* The table of routines, for each instruction set's file to include after its own few. */
#include <stdlib.h>

#include "device/cpu/fans.inc"

#include "device/cpu/fdk/filtering.inc"

#include "device/cpu/fdk/backprojection.inc"

#include "device/cpu/fdk/words.inc"

#include "device/cpu/fdk/straightening.inc"

#include "device/cpu/fdk/stretching.inc"

#include "device/cpu/fdk/sectors.inc"

#include "device/cpu/fdk/mesh.inc"

#include "device/cpu/fdk/fourier.inc"

#include "device/cpu/operations.inc"

#define ROUTINES                                                                                  \
    .prepare = prepare, .pad = pad, .transform = transform, .filter = filter, .pack = pack,       \
    .add_views = add_views, .load = load, .store = store, .arrays = &array_routines,              \
    .project_column = project_column, .spread_column = spread_column, .join_sector = join_sector, \
    .add_sector = add_sector, .take_spectra = take_spectra, .grid_stripe = grid_stripe,           \
    .finish_rows = finish_rows, .project_skewed = project_skewed, .spread_skewed = spread_skewed,     \
    .straighten = straighten, .add_mesh = add_mesh
