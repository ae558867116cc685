#include "core.hpp"

#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <random>

#include "work.hpp"

namespace sim {

static int64_t variable(const char *name) {
    const char *text = getenv(name);
    return text ? strtoll(text, nullptr, 10) : 0;
}

sim_settings settings = {
    variable("VOXCONE_SIM_SEED"),           variable("VOXCONE_SIM_FAIL_CALL"),
    variable("VOXCONE_SIM_DROP_EDGE"),      variable("VOXCONE_SIM_REFUSE_UPDATES"),
    variable("VOXCONE_SIM_DRIVER_VERSION"), variable("VOXCONE_SIM_NO_DEVICE"),
    variable("VOXCONE_SIM_ARCHITECTURE"),   variable("VOXCONE_SIM_MEMORY"),
    variable("VOXCONE_SIM_NO_TEXTURES"),    variable("VOXCONE_SIM_NO_FILTERING"),
    variable("VOXCONE_SIM_NO_PINNING"),     variable("VOXCONE_SIM_TRACE")};
sim_counts counts;

static std::recursive_mutex lock;
static std::mt19937_64 generator(settings.seed);
static const char *running; /* the call that holds the lock */

__attribute__((destructor)) static void report_leaks() {
    if (counts.live)
        fprintf(stderr, "simulator: %" PRId64 " resources were never freed\n", counts.live);
}

void complain(const char *what) {
    fprintf(stderr, "simulator: %s: %s\n", running, what);
    counts.misuses++;
}

static CUresult admit(unsigned traits) {
    if (!(traits & NO_CONTEXT) && !current_context())
        return misuse("no context is current", CUDA_ERROR_INVALID_CONTEXT);
    if (traits & (ALLOCATES | WAITS) && spoil_captures())
        return misuse("not allowed during a capture", CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    counts.allocations += (traits & ALLOCATES) != 0;
    return CUDA_SUCCESS;
}

CUresult call(const char *name, unsigned traits, const std::function<CUresult()> &body) {
    std::lock_guard<std::recursive_mutex> guard(lock);
    if (running)
        return misuse("a host function has called the driver", CUDA_ERROR_NOT_PERMITTED);
    running = name;
    if (settings.trace)
        fprintf(stderr, "driver: %s\n", name);
    bool fails = ++counts.calls == settings.fail_call;
    counts.failed = fails ? name : counts.failed;
    CUresult result = admit(traits);
    if (!result && (!fails || traits & FREES))
        result = body();
    running = nullptr;
    return fails ? INJECTED : result;
}

size_t random_below(size_t count) {
    return generator() % count;
}

void scribble(void *memory, size_t bytes) {
    memset(memory, random_below(2) ? 0xff : 0x7f, bytes);
}

bool drops_edge() {
    return ++counts.edges == settings.drop_edge;
}

} // namespace sim

using namespace sim;

void sim_configure(const sim_settings *wanted) {
    std::lock_guard<std::recursive_mutex> guard(lock);
    settings = *wanted;
    counts = {counts.live};
    generator.seed(settings.seed);
}

void sim_count(sim_counts *result) {
    std::lock_guard<std::recursive_mutex> guard(lock);
    *result = counts;
}

CUresult cuGetErrorString(CUresult code, const char **text) {
    static const struct {
        CUresult code;
        const char *text;
    } texts[] = {{CUDA_SUCCESS, "no error"},
                 {INJECTED, SIM_FAILURE},
                 {CUDA_ERROR_INVALID_VALUE, "invalid argument"},
                 {CUDA_ERROR_OUT_OF_MEMORY, "out of memory"},
                 {CUDA_ERROR_NOT_INITIALIZED, "initialization error"},
                 {CUDA_ERROR_NO_DEVICE, "no CUDA-capable device is detected"},
                 {CUDA_ERROR_INVALID_DEVICE, "invalid device ordinal"},
                 {CUDA_ERROR_NO_BINARY_FOR_GPU, "no kernel image is available for the device"},
                 {CUDA_ERROR_INVALID_CONTEXT, "invalid device context"},
                 {CUDA_ERROR_INVALID_HANDLE, "invalid resource handle"},
                 {CUDA_ERROR_NOT_FOUND, "named symbol not found"},
                 {CUDA_ERROR_NOT_READY, "device not ready"},
                 {CUDA_ERROR_NOT_PERMITTED, "operation not permitted"},
                 {CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, "not permitted during a capture"},
                 {CUDA_ERROR_STREAM_CAPTURE_INVALIDATED, "an earlier error has spoilt the capture"},
                 {CUDA_ERROR_STREAM_CAPTURE_UNJOINED, "the capture has unjoined work"},
                 {CUDA_ERROR_STREAM_CAPTURE_ISOLATION, "an edge would cross a capture's border"},
                 {CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE, "the graph update was not performed"}};
    *text = nullptr;
    for (const auto &entry : texts)
        if (entry.code == code)
            *text = entry.text;
    return *text ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}
