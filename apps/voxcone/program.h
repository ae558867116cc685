/* The start and the end that voxcone and voxcone-mpi have in common. */
#ifndef CLI_PROGRAM_H
#define CLI_PROGRAM_H

#include "job.h"

cli_job program_begin(void);

/* Does what the job's arguments ask. */
vxc_status program_run(cli_job *job);

/* An empty job, for a command that runs several, and its end. */
cli_job program_job(void);
void program_free(cli_job *job);

/* Says how the job ended, frees it, and gives the exit status. */
int program_end(cli_job *job, vxc_status status);

#endif
