#include "cores.h"

#include <sched.h>
#include <stdbool.h>
#include <stdlib.h>
#include <unistd.h>

static bool binding_was_asked_for(void) {
    static const char *const settings[] = {
        "OMPI_MCA_hwloc_base_binding_policy", "OMPI_MCA_hwloc_base_cpu_list",
        "OMPI_MCA_hwloc_base_cpu_set", "OMPI_MCA_rmaps_base_mapping_policy",
        "OMPI_MCA_orte_rankfile"};
    for (size_t i = 0; i < sizeof settings / sizeof *settings; i++)
        if (getenv(settings[i]))
            return true;
    return false;
}

void cores_unbind(void) {
    cpu_set_t launchers;
    if (getenv("OMPI_MCA_orte_bound_at_launch") && !binding_was_asked_for() &&
        sched_getaffinity(getppid(), sizeof launchers, &launchers) == 0)
        sched_setaffinity(0, sizeof launchers, &launchers);
}

/* Each core is counted for one of the ranks that may use it, in turn. */
int cores_share(MPI_Comm machine) {
    int mine[CPU_SETSIZE], users[CPU_SETSIZE], through_me[CPU_SETSIZE], share = 0, seen = 0;
    cpu_set_t allowed;
    bool known = sched_getaffinity(0, sizeof allowed, &allowed) == 0;
    long online = sysconf(_SC_NPROCESSORS_ONLN);
    for (int core = 0; core < CPU_SETSIZE; core++)
        mine[core] = known ? CPU_ISSET(core, &allowed) != 0 : core < online;
    MPI_Allreduce(mine, users, CPU_SETSIZE, MPI_INT, MPI_SUM, machine);
    MPI_Scan(mine, through_me, CPU_SETSIZE, MPI_INT, MPI_SUM, machine);
    for (int core = 0; core < CPU_SETSIZE; core++)
        share += mine[core] && seen++ % users[core] == through_me[core] - 1;
    return share ? share : 1;
}
