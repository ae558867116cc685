#include "cores.h"

#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Finds the nearest ancestor that is Open MPI's, since a script may lie between; else the parent.
 */
static pid_t find_launcher(void) {
    static const char *const names[] = {"(prterun)", "(prted)",   "(prte)", "(mpirun)",
                                        "(mpiexec)", "(orterun)", "(orted)"};
    for (pid_t process = getppid(); process > 1;) {
        char text[256];
        snprintf(text, sizeof text, "/proc/%d/stat", process); /* ID (NAME) STATE PARENT ... */
        FILE *file = fopen(text, "re");
        const char *name_end = file && fgets(text, sizeof text, file) ? strrchr(text, ')') : NULL;
        if (file)
            fclose(file);
        for (size_t i = 0; name_end && i < sizeof names / sizeof *names; i++)
            if (strstr(text, names[i]))
                return process;
        process = name_end ? (pid_t)strtol(name_end + strlen(") S"), NULL, 10) : 0;
    }
    return getppid();
}

/* Whether a flag, a parameter's name or a variable of the environment says where ranks are to run.
 */
static bool places_ranks(const char *word) {
    static const char *const flags[] = {"bind-to", "bind-by",   "map-by",  "cpu-list",
                                        "cpu-set", "cpus-per-", "rankfile"};
    static const char *const parameters[] = {"_binding_policy", "_mapping_policy", "_cpu_list",
                                             "_cpu_set", "_rankfile"};
    size_t dashes = strspn(word, "-");
    for (size_t i = 0; dashes && i < sizeof flags / sizeof *flags; i++)
        if (strncmp(word + dashes, flags[i], strlen(flags[i])) == 0)
            return true;
    const char *end = word + strcspn(word, "=");
    for (size_t i = 0; i < sizeof parameters / sizeof *parameters; i++) {
        const char *found = strstr(word, parameters[i]);
        if (found && found + strlen(parameters[i]) == end)
            return true;
    }
    return false;
}

/* Open MPI 4 passes its flags on in the environment. Version 5 does not. */
static bool binding_was_asked_for(pid_t launcher) {
    bool asked = false;
    for (char **variable = environ; *variable; variable++)
        asked |= strstr(*variable, "_MCA_") && places_ranks(*variable);
    char path[64], *word = NULL;
    snprintf(path, sizeof path, "/proc/%d/cmdline", launcher);
    FILE *file = fopen(path, "re");
    for (size_t size = 0; file && getdelim(&word, &size, '\0', file) > 0;)
        asked |= places_ranks(word);
    free(word);
    if (file)
        fclose(file);
    return asked;
}

void cores_unbind(void) {
    pid_t launcher = find_launcher();
    int asked = binding_was_asked_for(launcher); /* only ranks beside mpirun see its flags */
    MPI_Allreduce(MPI_IN_PLACE, &asked, 1, MPI_INT, MPI_LOR, MPI_COMM_WORLD);
    cpu_set_t launchers;
    if (!asked && (getenv("OMPI_MCA_orte_bound_at_launch") || getenv("PRTE_LAUNCHED")) &&
        sched_getaffinity(launcher, sizeof launchers, &launchers) == 0)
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
