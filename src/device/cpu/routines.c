/* The choice among instruction sets. */
#include "device/cpu/routines.h"

#define NAME(name, where, usable) [VXC_ISA_##name] = #name,
#define ROUTINES(name, where, usable) \
    where([VXC_ISA_##name] = (usable) ? &vxc_routines_##name : NULL, )

vxc_status vxc_routines_choose(const vxc_routines **routines, vxc_isa *isa, vxc_report *report) {
    static const char *const names[] = {VXC_INSTRUCTION_SETS(NAME)};
    const vxc_routines *const usable[VXC_ISAS] = {VXC_INSTRUCTION_SETS(ROUTINES)};
    if (*isa == VXC_ISA_AUTO)
        while (!usable[*isa])
            ++*isa;
    *routines = usable[*isa];
    return *routines
               ? VXC_OK
               : vxc_fail(report, VXC_ERROR_DEVICE,
                          "this processor lacks %s; leave instruction-set at auto", names[*isa]);
}
