/* All that the ranks say to each other. An error in MPI itself ends the job, as is its default. */
#ifndef CLI_RANKS_H
#define CLI_RANKS_H

#include "../voxcone/job.h"

/* Starts MPI, and gives this rank's place in the job and on its machine. */
vxc_part ranks_join(int *argc, char ***argv);
void ranks_leave(void);

/* Waits for all ranks, and gives each the same status: a failure if any has failed. Rank 0 gets
 * that rank's error, and the warnings of all. A rank that fails may skip to its last agreement,
 * which then meets whichever the others are at. After a failure this only repeats it. */
vxc_status ranks_agree(cli_job *job, vxc_status status);

/* The warnings that state a count, which ranks_agree gives once with the job's total. */
bool ranks_add_up(const char *code);

/* Every rank must call these. */
void ranks_broadcast(void *bytes, size_t size); /* from rank 0 */
int64_t ranks_sum(int64_t value);
int64_t ranks_most(int64_t value);

/* Whether another rank has asked this one to stop. It does not wait. */
bool ranks_are_stopping(void);

/* Ends a stretch of work on every rank. One that has failed asks the rest to stop. */
void ranks_end_work(bool failed);

#endif
