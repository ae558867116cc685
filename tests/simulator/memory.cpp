/* Device memory, pinned memory, and copies. Each allocation is a heap block of just its size. */
#include <cstdlib>
#include <cstring>

#include "device.hpp"
#include "work.hpp"

using namespace sim;

using Ranges = std::map<uintptr_t, size_t>;

static Ranges blocks, pinned;
static size_t used;

static bool contains(const Ranges &ranges, const void *start, size_t bytes) {
    auto range = ranges.upper_bound((uintptr_t)start);
    if (range == ranges.begin())
        return false;
    --range;
    return bytes <= range->second && (uintptr_t)start - range->first <= range->second - bytes;
}

static bool touches(const Ranges &ranges, const void *start, size_t bytes) {
    auto next = ranges.lower_bound((uintptr_t)start);
    return contains(ranges, start, 1) ||
           (next != ranges.end() && next->first - (uintptr_t)start < bytes);
}

CUresult sim::check_device_memory(const void *start, size_t bytes) {
    return require(contains(blocks, start, bytes), "the range is not within a device allocation");
}

static CUresult check_host_memory(const void *start, size_t bytes) {
    SIM_TRY(require(start && !touches(blocks, start, bytes), "the range is not host memory"));
    return require(contains(pinned, start, bytes) || !touches(pinned, start, bytes),
                   "the range is only partly pinned");
}

CUresult cuMemGetInfo(size_t *available, size_t *total) {
    return call(__func__, ORDINARY, [&] {
        *total = total_memory();
        *available = *total > used ? *total - used : 0;
        return CUDA_SUCCESS;
    });
}

CUresult cuMemAlloc(CUdeviceptr *address, size_t bytes) {
    return call(__func__, ALLOCATES, [&] {
        void *block = nullptr;
        SIM_TRY(require(bytes, "the size is 0"));
        if (bytes > total_memory() || used > total_memory() - bytes ||
            posix_memalign(&block, TEXTURE_ALIGNMENT, bytes))
            return CUDA_ERROR_OUT_OF_MEMORY;
        scribble(block, bytes);
        blocks[ *address = (uintptr_t)block] = bytes;
        used += bytes;
        counts.live++;
        return CUDA_SUCCESS;
    });
}

/* This and unpinning wait for the whole device, as the real ones do. */
CUresult cuMemFree(CUdeviceptr address) {
    return call(__func__, FREES | WAITS, [&] {
        SIM_TRY(require(blocks.count(address), "this was not allocated"));
        finish_all();
        used -= blocks[address];
        blocks.erase(address);
        free((void *)address);
        counts.live--;
        return CUDA_SUCCESS;
    });
}

CUresult cuMemHostRegister(void *start, size_t bytes, unsigned flags) {
    return call(__func__, ALLOCATES, [&] {
        SIM_TRY(require(bytes && !touches(pinned, start, bytes), "it is empty, or pinned already"));
        SIM_TRY(check_host_memory(start, bytes));
        SIM_TRY((CUresult)settings.no_pinning);
        pinned[(uintptr_t)start] = bytes;
        counts.live++;
        return CUDA_SUCCESS;
    });
}

CUresult cuMemHostUnregister(void *start) {
    return call(__func__, FREES | WAITS, [&] {
        SIM_TRY(require(pinned.erase((uintptr_t)start), "this was not pinned"));
        finish_all();
        counts.live--;
        return CUDA_SUCCESS;
    });
}

/* Pageable memory is read as late as pinned memory, since a driver does not promise otherwise. */
CUresult sim::make_copy(Action &action, Kind kind, void *to, const void *from, size_t bytes) {
    SIM_TRY((kind == Kind::UPLOAD ? check_host_memory : check_device_memory)(from, bytes));
    SIM_TRY((kind == Kind::DOWNLOAD ? check_host_memory : check_device_memory)(to, bytes));
    SIM_TRY(require(!touches({{(uintptr_t)to, bytes}}, from, bytes), "the ranges overlap"));
    action = {kind, [=] { memcpy(to, from, bytes); }};
    return CUDA_SUCCESS;
}

CUresult sim::make_clear(Action &action, void *to, unsigned char value, size_t bytes) {
    action = {Kind::CLEAR, [=] { memset(to, value, bytes); }};
    return check_device_memory(to, bytes);
}

static CUresult copy(const char *name, Kind kind, void *to, const void *from, size_t bytes,
                     CUstream stream) {
    return call(name, ORDINARY, [&] {
        Action action;
        SIM_TRY(make_copy(action, kind, to, from, bytes));
        return submit(stream, action);
    });
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void *from, size_t bytes, CUstream stream) {
    return copy(__func__, Kind::UPLOAD, (void *)to, from, bytes, stream);
}

CUresult cuMemcpyDtoHAsync(void *to, CUdeviceptr from, size_t bytes, CUstream stream) {
    return copy(__func__, Kind::DOWNLOAD, to, (void *)from, bytes, stream);
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
    return copy(__func__, Kind::COPY, (void *)to, (void *)from, bytes, stream);
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t bytes, CUstream stream) {
    return call(__func__, ORDINARY, [&] {
        Action action;
        SIM_TRY(make_clear(action, (void *)to, value, bytes));
        return submit(stream, action);
    });
}
