/* The choice among instruction sets. */
#include "cpu/routines.h"

#define NAME(name, where, usable) [VXC_ISA_##name] = #name,
#define ROUTINES(name, where, usable) \
    where([VXC_ISA_##name] = (usable) ? &vxc_routines_##name : NULL, )

const vxc_routines *vxc_routines_for(vxc_isa *isa) {
    const vxc_routines *const usable[VXC_ISAS] = {VXC_INSTRUCTION_SETS(ROUTINES)};
    if (*isa == VXC_ISA_AUTO)
        while (!usable[*isa])
            ++*isa;
    return usable[*isa];
}

vxc_status vxc_isa_settle(vxc_isa *isa, vxc_report *report) {
    static const char *const names[] = {VXC_INSTRUCTION_SETS(NAME)};
    if (vxc_routines_for(isa))
        return VXC_OK;
    return vxc_fail(report, VXC_ERROR_DEVICE,
                    "this processor lacks %s; leave instruction-set at auto", names[*isa]);
}
