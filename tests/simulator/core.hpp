/* What every simulated call goes through: one lock, the checks, and failure on demand. */
#pragma once

#include <cuda.h>

#include <functional>
#include <map>
#include <memory>

#include "control.h"

#define SIM_TRY(expression)                   \
    do {                                      \
        if (CUresult problem_ = (expression)) \
            return problem_;                  \
    } while (0)

namespace sim {

extern sim_settings settings;
extern sim_counts counts;

constexpr CUresult INJECTED = CUDA_ERROR_ECC_UNCORRECTABLE;

enum Trait : unsigned {
    ORDINARY = 0,
    NO_CONTEXT = 1, /* needs none to be current */
    ALLOCATES = 2,  /* neither this nor the next may happen during a capture */
    WAITS = 4,
    FREES = 8 /* takes effect even when made to fail, since a caller could do no more */
};

CUresult call(const char *name, unsigned traits, const std::function<CUresult()> &body);

/* Prints and counts a fault of the caller's. */
void complain(const char *what);

inline CUresult misuse(const char *what, CUresult code = CUDA_ERROR_INVALID_VALUE) {
    complain(what);
    return code;
}

inline CUresult require(bool condition, const char *otherwise) {
    return condition ? CUDA_SUCCESS : misuse(otherwise);
}

/* Seeded, from 0 to count - 1. */
size_t random_below(size_t count);

/* Fills memory with what reads as NaN or as a huge number. */
void scribble(void *memory, size_t bytes);

/* Counts an edge, and says whether it is the one to be dropped. */
bool drops_edge();

/* NULL if this thread has none. */
CUcontext current_context();

/* Owns the objects of one kind, whose handles are their addresses. */
template <class T> class Handles {
  public:
    T *add(T object = T()) {
        auto owned = std::make_unique<T>(std::move(object));
        T *handle = owned.get();
        objects[handle] = std::move(owned);
        counts.live++;
        return handle;
    }

    CUresult find(T *&object, const void *handle) const {
        auto found = objects.find(handle);
        if (found == objects.end())
            return misuse("the handle is unknown, or destroyed", CUDA_ERROR_INVALID_HANDLE);
        object = found->second.get();
        return CUDA_SUCCESS;
    }

    CUresult remove(const void *handle) {
        T *object = nullptr;
        SIM_TRY(find(object, handle));
        objects.erase(handle);
        counts.live--;
        return CUDA_SUCCESS;
    }

  private:
    std::map<const void *, std::unique_ptr<T>> objects;
};

} // namespace sim
