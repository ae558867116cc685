/* Loops for whichever instruction set the processor has. */
#pragma once

#include <stdint.h> /* which tells the C library */

/* Compiles a function's loops for each instruction set, and picks one when the library is loaded.
 * ISO C mode fuses no multiply and add, so all give the same bits. The function must be static,
 * or GCC exports it from the library. */
#if defined __x86_64__ && defined __GLIBC__ && !defined __clang__ && !defined __SANITIZE_THREAD__
#define VXC_VECTORISED __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define VXC_VECTORISED
#endif
