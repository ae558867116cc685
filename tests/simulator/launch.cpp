/* The module, and launches of its kernels. */
#include <algorithm>
#include <string>

#include "device.hpp"
#include "runtime.hpp"
#include "work.hpp"

using namespace sim;

Index threadIdx, blockIdx, blockDim, gridDim;
void *sim::dynamic_shared;

using Module = std::map<std::string, const Kernel *>;

/* Kernels list themselves before this file's variables need have been made. */
static Module &module() {
    static Module kernels;
    return kernels;
}

Kernel::Kernel(const char *name, unsigned threads, size_t bytes, void (*function)(const void *))
    : most_threads(threads), argument_bytes(bytes), run(function) {
    module()[name] = this;
}

/* A module is not counted as live: it goes with the primary context, which is kept. */
CUresult cuModuleLoadData(CUmodule *handle, const void *image) {
    return call(__func__, ALLOCATES, [&] {
        SIM_TRY(require(image, "there is no image"));
        if (architecture() < 50)
            return CUDA_ERROR_NO_BINARY_FOR_GPU;
        *handle = (CUmodule)&module();
        return CUDA_SUCCESS;
    });
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule handle, const char *name) {
    return call(__func__, ORDINARY, [&] {
        SIM_TRY(require(handle == (CUmodule)&module(), "this is not a module"));
        if (!module().count(name))
            return CUDA_ERROR_NOT_FOUND;
        *function = (CUfunction)module()[name];
        return CUDA_SUCCESS;
    });
}

static std::map<const Kernel *, size_t> allowed_bytes;

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value) {
    return call(__func__, ORDINARY, [&] {
        SIM_TRY(require(attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                        "this attribute is not simulated"));
        SIM_TRY(require(value >= 0 && value <= (int)MOST_ALLOWED_BYTES,
                        "there is not that much shared memory"));
        allowed_bytes[(const Kernel *)function] = value;
        return CUDA_SUCCESS;
    });
}

/* As aligned as any argument or shared value. */
struct alignas(16) Chunk {
    char bytes[16];
};

static void run_grid(const Kernel &kernel, Index grid, Index block, size_t shared_bytes,
                     const void *arguments) {
    dynamic_shared = shared_bytes ? operator new(shared_bytes) : nullptr;
    gridDim = grid;
    blockDim = block;
    size_t count = (size_t)grid.x * grid.y * grid.z;
    bool backwards = random_below(2);
    for (size_t i = 0; i < count; i++) {
        size_t at = backwards ? count - 1 - i : i;
        blockIdx = {unsigned(at % grid.x), unsigned(at / grid.x % grid.y),
                    unsigned(at / grid.x / grid.y)};
        if (shared_bytes)
            scribble(dynamic_shared, shared_bytes);
        run_block(kernel, arguments);
    }
    operator delete(dynamic_shared);
}

static bool is_within(Index size, Index most) {
    return size.x && size.y && size.z && size.x <= most.x && size.y <= most.y && size.z <= most.z;
}

CUresult sim::make_launch(Action &action, const CUDA_KERNEL_NODE_PARAMS &launch) {
    const auto *kernel = (const Kernel *)launch.func;
    Index grid = {launch.gridDimX, launch.gridDimY, launch.gridDimZ};
    Index block = {launch.blockDimX, launch.blockDimY, launch.blockDimZ};
    size_t shared_bytes = launch.sharedMemBytes;
    SIM_TRY(require(std::any_of(module().begin(), module().end(),
                                [&](const auto &entry) { return entry.second == kernel; }),
                    "this is not a kernel"));
    SIM_TRY(require(is_within(grid, {0x7fffffff, 65535, 65535}), "the grid is empty or too large"));
    SIM_TRY(require(is_within(block, {MOST_THREADS, MOST_THREADS, 64}) &&
                        block.x * block.y * block.z <=
                            std::min<size_t>(kernel->most_threads, MOST_THREADS),
                    "the block is empty, or too large for the kernel"));
    SIM_TRY(require(shared_bytes <= std::max<size_t>(MOST_SHARED_BYTES, allowed_bytes[kernel]),
                    "there is not that much shared memory"));
    SIM_TRY(require(launch.kernelParams && !launch.extra, "arguments go in kernelParams"));
    std::vector<Chunk> arguments(kernel->argument_bytes / sizeof(Chunk) + 1);
    memcpy(arguments.data(), launch.kernelParams[0], kernel->argument_bytes);
    action = {Kind::KERNEL,
              [=] { run_grid(*kernel, grid, block, shared_bytes, arguments.data()); }};
    return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        CUstream stream, void **arguments, void **extra) {
    return call(__func__, ORDINARY, [&] {
        Action action;
        SIM_TRY(make_launch(action, {function, grid_x, grid_y, grid_z, block_x, block_y, block_z,
                                     shared_bytes, arguments, extra}));
        return submit(stream, action);
    });
}
