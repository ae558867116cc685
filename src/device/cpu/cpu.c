#include "device/cpu/cpu.h"

#include "core/text.h"
#include "device/cpu/routines.h"
#include "os/system.h"

static vxc_status list(const vxc_backend *backend, vxc_device_entry *entries, int capacity,
                       int *count, vxc_report *report) {
    const vxc_routines *best;
    VXC_TRY(vxc_routines_choose(&best, &(vxc_isa){VXC_ISA_AUTO}, report));
    entries->info =
        (vxc_device_info){.memory = vxc_memory_total(), .processors = vxc_processor_count()};
    vxc_processor_name(entries->name, sizeof entries->name);
    vxc_format(entries->architecture, sizeof entries->architecture, "%s", best->name);
    *count = 1;
    return VXC_OK;
}

/* Their names, each after a space. */
#define BUILT(name, where, usable) where(" " #name)

const vxc_backend vxc_cpu_backend = {.name = "cpu",
                                     .built = &VXC_INSTRUCTION_SETS(BUILT)[1],
                                     .memory = VXC_MEMORY_HOST,
                                     .list = list,
                                     .open_fdk = vxc_cpu_open_fdk,
                                     .open_joseph = vxc_cpu_open_joseph};
