#ifndef CLI_HELP_H
#define CLI_HELP_H

#include "job.h"

/* Describes the job's command, or the program if it has none. With --json, as data. */
void show_help(cli_job *job);

#endif
