/* Code that is loaded at run time, so that one binary serves machines without a GPU. */
#pragma once

#include "os/common.h"

/* Two steps, so that a name which is a macro for a versioned symbol is expanded first. */
#define VXC_QUOTE(name) VXC_QUOTE_EXPANDED(name)
#define VXC_QUOTE_EXPANDED(name) #name

/* For lists of the form X(member, function): a struct's members, and their vxc_symbols. */
#define VXC_SYMBOL_MEMBER(member, function) __typeof__(function) *(member);
#define VXC_SYMBOL_ENTRY(member, function) {VXC_QUOTE(function), (void **)&api.member},

/* Defines `name` as the bytes of a file. */
#define VXC_EMBED(name, path)                                                                     \
    __asm__(".pushsection .rodata\n.balign 4096\n" #name ":\n.incbin \"" path "\"\n.popsection"); \
    extern const char(name)[] __attribute__((visibility("hidden")))

typedef struct vxc_symbol {
    const char *name;
    void **address;
} vxc_symbol;

/* Opens the library wherever the system finds it, or else in `folder`. It is never closed. */
void *vxc_library_open(const char *name, const char *folder);

/* Opens a module of our own: beside the file that holds this code, in the folder of libraries that
 * is installed with that program, or else wherever the system finds it. */
void *vxc_module_open(const char *name);

/* Returns NULL, or the name of the first symbol that is missing. */
const char *vxc_library_bind(void *library, const vxc_symbol *symbols, int count);

/* NULL if it is missing. */
void *vxc_library_symbol(void *library, const char *name);

/* Why this thread's last opening failed, or NULL. */
const char *vxc_library_error(void);
