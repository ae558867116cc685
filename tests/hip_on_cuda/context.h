/* HIP has a current device where CUDA has a stack of contexts. Each forwarded call pushes that
 * device's context and pops it again, so that none is left on a thread. */
#pragma once

#pragma GCC visibility push(default)
int hip_on_cuda_enter(void);
int hip_on_cuda_leave(int code); /* returns `code` */
#pragma GCC visibility pop

#define IN_CONTEXT(call, failure) (hip_on_cuda_enter() ? (int)(failure) : hip_on_cuda_leave(call))
