/* The threads of a block, and its barriers.
 *
 * Threads run one after another in a plain loop. The first to reach a barrier leads: from within
 * that barrier it runs each later thread, on a fiber, until that one waits too or has ended. So a
 * kernel without barriers pays nothing for them. Half the blocks take their threads backwards,
 * which shows a missing barrier whichever way the data flows. */
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include <cstdlib>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/common_interface_defs.h>
#endif

#include "device.hpp"
#include "runtime.hpp"

using namespace sim;

namespace {

enum : size_t { STACK_BYTES = 256 << 10 };

struct Fiber {
    ucontext_t start;
    void *place[5]; /* where it goes on, for __builtin_longjmp; null until it has started */
    const void *stack;
    size_t stack_bytes;
    bool waiting; /* at a barrier */
};

struct Block {
    const Kernel *kernel;
    const void *arguments;
    unsigned count, next; /* threads; those before `next` have started */
    bool backwards;
    unsigned first_fiber;
};

} // namespace

static Block block;
static Fiber leader, fibers[MOST_THREADS];
static Fiber *current = &leader;

/* Tells ASan that a switch has ended. It answers with the stack that was left. */
static void arrive(void *fake_stack) {
#ifdef __SANITIZE_ADDRESS__
    bool from_leader = current != &leader;
    __sanitizer_finish_switch_fiber(fake_stack, from_leader ? &leader.stack : nullptr,
                                    from_leader ? &leader.stack_bytes : nullptr);
#endif
}

/* With instrumentation, a call that does not return would have ASan forget the stack's red zones.
 */
__attribute__((noinline, no_sanitize("address"))) static void go_to(Fiber *fiber) {
    if (fiber->place[1])
        __builtin_longjmp(fiber->place, 1);
    setcontext(&fiber->start);
}

/* swapcontext would make system calls, which take longer than the kernels' work. */
__attribute__((noinline, no_sanitize("address"))) static void switch_to(Fiber *next) {
    void *fake_stack = nullptr;
    if (!__builtin_setjmp(current->place)) {
        current = next;
#ifdef __SANITIZE_ADDRESS__
        __sanitizer_start_switch_fiber(&fake_stack, next->stack, next->stack_bytes);
#endif
        go_to(next);
    }
    arrive(fake_stack);
}

/* A fiber never ends, but serves one thread of each block. */
static void serve() {
    arrive(nullptr);
    for (;;) {
        block.kernel->run(block.arguments);
        switch_to(&leader);
    }
}

static void prepare(Fiber &fiber) {
    void *stack = mmap(nullptr, STACK_BYTES, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    if (stack == MAP_FAILED || mprotect(stack, getpagesize(), PROT_NONE))
        abort();
    fiber.stack = stack;
    fiber.stack_bytes = STACK_BYTES;
    getcontext(&fiber.start);
    fiber.start.uc_stack = {stack, 0, STACK_BYTES};
    makecontext(&fiber.start, serve, 0);
}

static void become(unsigned turn) {
    unsigned at = block.backwards ? block.count - 1 - turn : turn, row = at / blockDim.x;
    threadIdx = {at % blockDim.x, row % blockDim.y, row / blockDim.y};
}

/* Takes each thread after the leader to its next barrier or its end. Says whether any waits. */
static bool advance_fibers() {
    bool any = false;
    for (unsigned turn = block.first_fiber; turn < block.count; turn++) {
        Fiber &fiber = fibers[turn];
        if (turn < block.next && !fiber.waiting)
            continue;
        if (!fiber.stack)
            prepare(fiber);
        fiber.waiting = false;
        become(turn);
        switch_to(&fiber);
        any |= fiber.waiting;
    }
    block.next = block.count;
    return any;
}

void sim::barrier() {
    if (current != &leader) {
        current->waiting = true;
        switch_to(&leader);
        return;
    }
    Index own = threadIdx;
    block.first_fiber = std::min(block.first_fiber, block.next);
    advance_fibers();
    threadIdx = own;
}

void sim::run_block(const Kernel &kernel, const void *arguments) {
    unsigned count = blockDim.x * blockDim.y * blockDim.z;
    block = {&kernel, arguments, count, 0, random_below(2) == 1, count};
    while (block.next < count) {
        become(block.next++);
        kernel.run(arguments);
    }
    for (bool waiting = true; waiting;)
        waiting = advance_fibers();
}
