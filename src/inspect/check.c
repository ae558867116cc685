#include "inspect/check.h"

vxc_status vxc_run_checks(vxc_evidence evidence, const vxc_subject *subject, vxc_report *report) {
#define ADDRESS(check) &(check),
    static const vxc_check *const checks[] = {VXC_CHECK_LIST(ADDRESS)};
    for (int i = 0; i < VXC_COUNT(checks); i++)
        if (checks[i]->looks_at == evidence)
            VXC_TRY(checks[i]->look(subject, report));
    return VXC_OK;
}
