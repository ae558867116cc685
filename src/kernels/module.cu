/* All the kernels, which are compiled into one module for each vendor. */
#include "kernels/backprojection.cuh"
#include "kernels/batchnorm.cuh"
#include "kernels/blur.cuh"
#include "kernels/elements.cuh"
#include "kernels/filtering.cuh"
#include "kernels/probe.cuh"
#include "kernels/projection.cuh"
#include "kernels/resampling.cuh"
