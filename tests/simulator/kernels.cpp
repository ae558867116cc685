/* The library's kernels, and a few that test the simulator itself. */
#include "language.hpp"

#include "kernels/module.cu"
#include "probes.cuh"
