/* Sharing a machine's cores among its ranks. */
#ifndef CLI_CORES_H
#define CLI_CORES_H

#include <mpi.h>

/* Unasked, mpirun binds a rank to one core or socket, which suits programs of one thread. This
 * gives the rank the launcher's cores again. A binding that was asked for stays. Every rank calls
 * it, before it starts threads. */
void cores_unbind(void);

/* This rank's share of its cores, at least 1, where others of `machine` may use them too. */
int cores_share(MPI_Comm machine);

#endif
