/* Many scans with one recipe. docs/batch.md says what a user may count on. */
#ifndef CLI_BATCH_H
#define CLI_BATCH_H

#include <stdio.h>

#include "../job.h"

typedef enum {
    SCAN_WAITING,
    SCAN_MADE,
    SCAN_RESUMED,
    SCAN_KEPT,
    SCAN_FAILED,
    SCAN_STOPPED,
    SCAN_OUTCOMES
} scan_outcome;

extern const char *const outcome_names[SCAN_OUTCOMES];

typedef struct {
    const char *input;
    char *name, *output;
    char *receipt, *picture; /* the hidden files beside the output */
    scan_outcome outcome;
    bool drawn;   /* the picture is of this output */
    char *report; /* its entry in `scans`, as text, which is several times smaller; or NULL */

    /* What its plan would take of an idle machine, and the caps on that: host, then device. */
    double needs[2], caps[2];
    bool stated[2];
} batch_scan;

static inline bool scan_is_done(const batch_scan *scan) {
    return scan->outcome == SCAN_MADE || scan->outcome == SCAN_RESUMED ||
           scan->outcome == SCAN_KEPT;
}

typedef struct {
    cli_job *job;
    batch_scan *scans;
    size_t count;
} batch_list;

/* names.c. Gives each input its name and its files, and refuses outputs that are in each other's or
 * an input's way. Free the list, also after a failure. */
vxc_status batch_name(batch_list *list);
void batch_free(batch_list *list);

/* run.c. Gives every scan its outcome, unless a signal stops it. */
vxc_status batch_run(batch_list *list);

/* summary.c. A scan's entry in `scans`, or NULL if memory is exhausted. */
json_t *scan_entry(const batch_scan *scan);

/* A value of an entry, for people; "" if it has none. */
short_text entry_text(const json_t *entry, const char *name);

/* Such as "3 made, 1 failed". */
short_text batch_tally(const batch_list *list);
size_t batch_count(const batch_list *list, scan_outcome outcome);
void batch_print_table(const batch_list *list);

/* index.c. These do nothing without `report`. A failure to write sets errno. */
vxc_status batch_check_index(cli_job *job, bool force);
bool batch_write_index(const batch_list *list);

#endif
