/* Counts what the library's own code and Jansson take from the system, and refuses it on demand. */
#pragma once

#include <stdbool.h>

typedef struct ledger {
    long blocks;  /* of the heap, and mappings, that are held */
    long threads; /* started and not joined */
    long files;   /* the process's open descriptors */
    long driver;  /* live objects of the simulated driver, if that is loaded */
} ledger;

ledger ledger_read(void);

/* Fails the test, naming `what`, unless all is as it was. */
void assert_balanced(ledger before, const char *what);

/* From now on, refuses the request with this number, counted from 1; with `lasting`, also all that
 * follow it. */
void ledger_refuse(long request, bool lasting);

/* From now on, counts the requests, and notes which come by a chain of calls that is new. */
void ledger_survey(void);
long ledger_requests(void);
bool ledger_was_new(long request);

/* Ends either. Returns the function that was refused first, or NULL if there were too few requests.
 */
const char *ledger_relent(void);

/* The entries of a folder such as /proc/self/task. */
long count_entries(const char *path);
