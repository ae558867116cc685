/* The CPU code that `instruction-set` chooses among, the best first. */
#pragma once

#ifdef __x86_64__
#define VXC_ON_X86(...) __VA_ARGS__
#else
#define VXC_ON_X86(...)
#endif
#define VXC_ANYWHERE(...) __VA_ARGS__

#define VXC_HAS __builtin_cpu_supports

/* Each line names the table vxc_routines_NAME, where it is built, and what the processor needs. */
#define VXC_INSTRUCTION_SETS(SET)                                                                \
    SET(avx512, VXC_ON_X86,                                                                      \
        VXC_HAS("avx512f") && VXC_HAS("avx512dq") && VXC_HAS("avx512vl") && VXC_HAS("avx512bw")) \
    SET(avx2, VXC_ON_X86, VXC_HAS("avx2") && VXC_HAS("fma"))                                     \
    SET(portable, VXC_ANYWHERE, true)

/* In the order of the option's choices. */
#define VXC_ISA_ID(name, where, usable) VXC_ISA_##name,
typedef enum { VXC_ISA_AUTO, VXC_INSTRUCTION_SETS(VXC_ISA_ID) VXC_ISAS } vxc_isa;

#define VXC_ISA_CHOICE(name, where, usable) "|" #name
#define VXC_ISA_CHOICES "auto" VXC_INSTRUCTION_SETS(VXC_ISA_CHOICE)
