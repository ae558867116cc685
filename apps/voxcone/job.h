/* One run of the program: the command, its arguments, and what it has to say. */
#ifndef CLI_JOB_H
#define CLI_JOB_H

#include <jansson.h>
#include <stdbool.h>

#include <voxcone/voxcone.h>

#include "text.h"

#define TRY(call)                       \
    do {                                \
        vxc_status try_status = (call); \
        if (try_status != VXC_OK)       \
            return try_status;          \
    } while (0)

#define COUNT(array) (sizeof(array) / sizeof *(array))

typedef struct cli_job cli_job;

typedef struct {
    const char *name;
    const char *operands; /* for the usage line */
    const char *summary;
    const char *details;
    const char *examples;
    bool takes_input, needs_output;
    bool takes_stack;           /* several inputs */
    bool output_follows;        /* the output is a second operand, not a flag */
    const vxc_option *flags;    /* the command's own; ends with a NULL name */
    uint32_t uses;              /* which rows of the option table it takes: VXC_FOR_ bits */
    const char *const *refuses; /* the exceptions among those; ends with NULL */
    vxc_status (*run)(cli_job *job);
} cli_command;

typedef struct {
    const char *name;
    const char *value;
    const vxc_option *row; /* NULL for a command's own flag */
} cli_flag;

/* The steps of a reconstruction that the ranks of an MPI job take together. Alone, they are
 * vxc_scan_check_output, vxc_plan_claim and vxc_plan_write. */
typedef struct {
    vxc_status (*check)(cli_job *job, vxc_scan *scan, const char *output);
    vxc_status (*claim)(cli_job *job, vxc_plan *plan, const char *output);
    vxc_status (*write)(cli_job *job, vxc_plan *plan, const char *output);
    bool (*withholds)(const char *code); /* the report's warning, for one about all; may be NULL */
} cli_steps;

struct cli_job {
    const cli_command *command;
    const char *input, *output; /* the operands */
    vxc_input *inputs;          /* `input`, and any more */
    size_t input_count;
    cli_flag *flags; /* in the order typed */
    size_t flag_count;
    bool json, help, version;

    vxc_options *options; /* the flags that are in the option table */
    vxc_report *report;
    vxc_run run;
    cli_steps steps;
    json_t *totals;    /* as text; see job_set_total */
    json_t *results;   /* what the command adds to the JSON object */
    json_t *warnings;  /* all that have been shown */
    const char *about; /* what the warnings are about, if a run has several scans; else NULL */
    char error[1024];  /* the program's own; it takes the place of the report's */
    double started;
};

/* The latest value of a flag, or NULL. A switch has the value "yes". */
const char *job_flag(const cli_job *job, const char *name);

/* Records the first failure that is not the library's, and returns `status`. */
PRINTF(3) vxc_status job_fail(cli_job *job, vxc_status status, const char *format, ...);
vxc_status job_no_memory(cli_job *job);
const char *job_error(const cli_job *job);

/* Prints and keeps the report's warnings that have not been shown yet. */
void job_show_warnings(cli_job *job);

/* The same for one warning. */
void job_warn(cli_job *job, const char *code, const char *message);

/* These add to the object that --json prints. */
void result_text(cli_job *job, const char *name, const char *text);
void result_number(cli_job *job, const char *name, double number);

/* A count over all ranks, which takes the place of the report's value. */
void job_set_total(cli_job *job, const char *name, int64_t count);

/* Starts the report afresh, so that its times are those of the calls that follow. */
vxc_status job_restart_report(cli_job *job);

/* A value of the report; "" or 0 if it has none of that name. */
const char *job_text(const cli_job *job, const char *name);
double job_number(const cli_job *job, const char *name);

/* The seconds that the report has for a stage so far. */
double job_seconds(const cli_job *job, const char *stage);

enum { MAX_REPEAT = 1000 };

/* Reads --repeat. `count` keeps its value if that is not given. */
vxc_status job_repeat(cli_job *job, int *count);

/* A line of the command's result, on standard output unless that is kept for JSON. */
PRINTF(2) void job_say(const cli_job *job, const char *format, ...);

/* Prints to standard error where the time went. */
void job_show_times(const cli_job *job);

/* Seconds on a monotonic clock. */
double now(void);

/* Sorts `times`. */
double median_of(double *times, int count);

size_t element_count(const vxc_array *array);

#endif
