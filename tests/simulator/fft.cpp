/* cuFFT through FFTW, for dense batches whose work area the caller brings.
 *
 * A transform is two operations, and its data passes from one to the other through the work area.
 * So two that share an area without an edge between them give wrong results. */
#include <cufft.h>
#include <fftw3.h>

#include <cstring>

#include "device.hpp"
#include "work.hpp"

using namespace sim;

namespace {

/* One side of one transform of a batch. */
struct Side {
    size_t rows, row_bytes;
    size_t padded_bytes; /* of a row, in place */

    size_t bytes() const {
        return rows * row_bytes;
    }

    size_t pitch(bool in_place) const {
        return in_place ? padded_bytes : row_bytes;
    }
};

using Transform = std::function<void(void *from, void *to)>;

struct Plan {
    bool allocates = true;
    cufftType type = CUFFT_C2C;
    size_t batch = 0; /* until it is made */
    size_t number_bytes = 0;
    Side input = {}, output = {};
    Transform forward, inverse;
    CUstream stream = nullptr;
    char *work = nullptr;
};

} // namespace

static std::map<cufftHandle, std::shared_ptr<Plan>> plans;

static cufftResult translate(CUresult code) {
    if (code == CUDA_ERROR_INVALID_HANDLE)
        return CUFFT_INVALID_PLAN;
    if (code == CUDA_ERROR_INVALID_VALUE)
        return CUFFT_INVALID_VALUE;
    return code ? CUFFT_INTERNAL_ERROR : CUFFT_SUCCESS;
}

static cufftResult with_plan(const char *name, unsigned traits, cufftHandle handle,
                             const std::function<CUresult(Plan &)> &body) {
    return translate(call(name, traits, [&] {
        return plans.count(handle) ? body(*plans[handle])
                                   : misuse("there is no such plan", CUDA_ERROR_INVALID_HANDLE);
    }));
}

/* Handles start from 0, which a caller might take for none. */
cufftResult cufftCreate(cufftHandle *handle) {
    static cufftHandle next;
    return translate(call(__func__, ALLOCATES, [&] {
        plans[ *handle = next++] = std::make_shared<Plan>();
        counts.live++;
        return CUDA_SUCCESS;
    }));
}

cufftResult cufftDestroy(cufftHandle handle) {
    return with_plan(__func__, FREES | WAITS, handle, [&](Plan &) {
        finish_all(); /* as freeing its tables on the device would */
        plans.erase(handle);
        counts.live--;
        return CUDA_SUCCESS;
    });
}

cufftResult cufftSetAutoAllocation(cufftHandle handle, int allocates) {
    return with_plan(__func__, ORDINARY, handle, [&](Plan &plan) {
        plan.allocates = allocates;
        return CUDA_SUCCESS;
    });
}

cufftResult cufftSetStream(cufftHandle handle, cudaStream_t stream) {
    return with_plan(__func__, ORDINARY, handle, [&](Plan &plan) {
        plan.stream = stream;
        return CUDA_SUCCESS;
    });
}

cufftResult cufftSetWorkArea(cufftHandle handle, void *work) {
    return with_plan(__func__, ORDINARY, handle, [&](Plan &plan) {
        plan.work = (char *)work;
        return CUDA_SUCCESS;
    });
}

/* FFTW has the same functions for each precision, under two prefixes. */
// NOLINTBEGIN(bugprone-macro-parentheses)
#define DEFINE_PLANNER(name, prefix, number)                                                  \
    static Transform name(int rank, const int *n, bool real, int sign, void *in, void *out) { \
        using pair = prefix##_complex;                                                        \
        unsigned flags = FFTW_ESTIMATE | FFTW_UNALIGNED;                                      \
        std::shared_ptr<prefix##_plan_s> plan(                                                \
            !real      ? prefix##_plan_dft(rank, n, (pair *)in, (pair *)out, sign, flags)     \
            : sign < 0 ? prefix##_plan_dft_r2c(rank, n, (number *)in, (pair *)out, flags)     \
                       : prefix##_plan_dft_c2r(rank, n, (pair *)in, (number *)out, flags),    \
            prefix##_destroy_plan);                                                           \
        return [=](void *from, void *to) {                                                    \
            if (!real)                                                                        \
                prefix##_execute_dft(plan.get(), (pair *)from, (pair *)to);                   \
            else if (sign < 0)                                                                \
                prefix##_execute_dft_r2c(plan.get(), (number *)from, (pair *)to);             \
            else                                                                              \
                prefix##_execute_dft_c2r(plan.get(), (pair *)from, (number *)to);             \
        };                                                                                    \
    }
// NOLINTEND(bugprone-macro-parentheses)

DEFINE_PLANNER(plan_floats, fftwf, float)
DEFINE_PLANNER(plan_doubles, fftw, double)

static void make(Plan &plan, const std::vector<int> &lengths) {
    bool to_real = plan.type == CUFFT_C2R || plan.type == CUFFT_Z2D;
    bool from_real = plan.type == CUFFT_R2C || plan.type == CUFFT_D2Z, real = to_real || from_real;
    bool doubles = plan.type == CUFFT_Z2Z || plan.type == CUFFT_D2Z || plan.type == CUFFT_Z2D;
    size_t number = plan.number_bytes = doubles ? sizeof(double) : sizeof(float);
    size_t rows = 1, length = lengths.back(), pairs = real ? length / 2 + 1 : length;
    for (size_t axis = 0; axis + 1 < lengths.size(); axis++)
        rows *= lengths[axis];
    const Side complex = {rows, 2 * number * pairs, 2 * number * pairs};
    const Side reals = {rows, number * length, complex.padded_bytes};
    plan.input = from_real ? reals : complex;
    plan.output = to_real ? reals : complex;
    std::vector<char> in(plan.input.bytes()), out(plan.output.bytes());
    auto planner = doubles ? plan_doubles : plan_floats;
    int rank = (int)lengths.size();
    if (!to_real)
        plan.forward = planner(rank, lengths.data(), real, FFTW_FORWARD, in.data(), out.data());
    if (!from_real)
        plan.inverse = planner(rank, lengths.data(), real, FFTW_BACKWARD, in.data(), out.data());
}

cufftResult cufftMakePlanMany64(cufftHandle handle, int rank, long long *lengths,
                                long long *in_layout, long long in_stride, long long in_distance,
                                long long *out_layout, long long out_stride, long long out_distance,
                                cufftType type, long long batch, size_t *work_bytes) {
    return with_plan(__func__, ALLOCATES, handle, [&](Plan &plan) {
        SIM_TRY(require(!plan.batch, "the plan has been made already"));
        SIM_TRY(require(!plan.allocates && !in_layout && !out_layout,
                        "only dense batches with the caller's work area are simulated"));
        SIM_TRY(require(rank >= 1 && rank <= 3 && batch >= 1, "the rank or the batch is wrong"));
        for (int axis = 0; axis < rank; axis++)
            SIM_TRY(require(lengths[axis] >= 1 && lengths[axis] <= INT32_MAX, "a length is wrong"));
        plan.type = type;
        plan.batch = batch;
        make(plan, std::vector<int>(lengths, lengths + rank));
        *work_bytes = plan.batch * plan.input.bytes();
        return CUDA_SUCCESS;
    });
}

static void copy_rows(char *to, size_t to_pitch, const char *from, size_t from_pitch, size_t rows,
                      size_t row_bytes) {
    for (size_t row = 0; row < rows; row++)
        memcpy(to + row * to_pitch, from + row * from_pitch, row_bytes);
}

/* A transform to reals spoils its input, as cuFFT's does. */
static void gather(const Plan &plan, char *work, char *from, bool in_place) {
    const Side &side = plan.input;
    copy_rows(work, side.row_bytes, from, side.pitch(in_place), plan.batch * side.rows,
              side.row_bytes);
    if (!plan.forward)
        scribble(from, plan.batch * side.bytes());
}

static void transform(const Plan &plan, char *work, char *to, bool in_place, bool inverse) {
    const Side &side = plan.output;
    std::vector<char> result(side.bytes());
    size_t pitch = side.pitch(in_place);
    for (size_t i = 0; i < plan.batch; i++) {
        (inverse ? plan.inverse : plan.forward)(work + i * plan.input.bytes(), result.data());
        copy_rows(to + i * side.rows * pitch, pitch, result.data(), side.row_bytes, side.rows,
                  side.row_bytes);
    }
    scribble(work, plan.batch * plan.input.bytes());
}

/* A plan must outlive the graphs that have captured it. */
static Action step(cufftHandle handle, const std::function<void(const Plan &)> &body) {
    return {Kind::KERNEL, [=] {
                if (plans.count(handle))
                    body(*plans[handle]);
                else
                    complain("a transform runs after its plan was destroyed");
            }};
}

static cufftResult execute(const char *name, cufftHandle handle, cufftType type, void *from,
                           void *to, int sign) {
    return with_plan(name, ORDINARY, handle, [&](Plan &plan) {
        bool in_place = from == to, inverse = sign == CUFFT_INVERSE;
        char *work = plan.work;
        size_t rows = plan.batch * plan.input.rows;
        SIM_TRY(require(plan.batch && plan.type == type, "the plan is not for this transform"));
        SIM_TRY(require(inverse || sign == CUFFT_FORWARD, "the direction is wrong"));
        SIM_TRY(require(
            ((uintptr_t)from | (uintptr_t)to | (uintptr_t)work) % (2 * plan.number_bytes) == 0,
            "an array is misaligned"));
        SIM_TRY(check_device_memory(from, rows * plan.input.pitch(in_place)));
        SIM_TRY(check_device_memory(to, rows * plan.output.pitch(in_place)));
        SIM_TRY(check_device_memory(work, plan.batch * plan.input.bytes()));
        SIM_TRY(submit(plan.stream, step(handle, [=](const Plan &made) {
                           gather(made, work, (char *)from, in_place);
                       })));
        return submit(plan.stream, step(handle, [=](const Plan &made) {
                          transform(made, work, (char *)to, in_place, inverse);
                      }));
    });
}

cufftResult cufftExecC2C(cufftHandle plan, cufftComplex *from, cufftComplex *to, int sign) {
    return execute(__func__, plan, CUFFT_C2C, from, to, sign);
}

cufftResult cufftExecR2C(cufftHandle plan, cufftReal *from, cufftComplex *to) {
    return execute(__func__, plan, CUFFT_R2C, from, to, CUFFT_FORWARD);
}

cufftResult cufftExecC2R(cufftHandle plan, cufftComplex *from, cufftReal *to) {
    return execute(__func__, plan, CUFFT_C2R, from, to, CUFFT_INVERSE);
}

cufftResult cufftExecZ2Z(cufftHandle plan, cufftDoubleComplex *from, cufftDoubleComplex *to,
                         int sign) {
    return execute(__func__, plan, CUFFT_Z2Z, from, to, sign);
}

cufftResult cufftExecD2Z(cufftHandle plan, cufftDoubleReal *from, cufftDoubleComplex *to) {
    return execute(__func__, plan, CUFFT_D2Z, from, to, CUFFT_FORWARD);
}

cufftResult cufftExecZ2D(cufftHandle plan, cufftDoubleComplex *from, cufftDoubleReal *to) {
    return execute(__func__, plan, CUFFT_Z2D, from, to, CUFFT_INVERSE);
}
