/* The library's kernels, and a few that test the simulator itself. */
#include "language.hpp"

#include "device/kernels/module.cu"
#include "probes.cuh"
