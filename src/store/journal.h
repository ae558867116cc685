/* The record of an output in the making: what is being made, and which slices are on the disk.
 * docs/large.md gives its format.
 *
 * A process locks the record to use it, and claims the slices that it makes. Both are locks on
 * the open file, so they end with the process, however it ends. Where locks are missing or
 * stay within a machine, it also signs the record, so that others can tell that it may be at work.
 */
#pragma once

#include <jansson.h>

#include "core/files.h"

/* How far an output has come, as the record spells it. */
enum {
    VXC_JOURNAL_WRITING = 'w',
    VXC_JOURNAL_SEALED = 's', /* the partial output is whole, and on the disk */
    VXC_JOURNAL_CLEARED = 'c' /* an older output is out of its way too */
};

typedef struct vxc_journal {
    const char *output; /* borrowed, for messages */
    char path[VXC_PATH_SIZE], partial[VXC_PATH_SIZE];
    char checkpoints[VXC_PATH_SIZE]; /* a folder, which goes with the partial output */
    int descriptor;                  /* -1 if it is closed */
    bool unlocked;                   /* the file system has no locks */
    const char *local; /* the mount's option that keeps them within a machine, or NULL */

    /* These are NULL until a record has been read or started. */
    json_t *header;
    char *state; /* the progress, then '0' or '1' for each slice */
    int slices;
    uint64_t state_offset;
} vxc_journal;

/* Finds the record's place, and opens nothing. The journal has to be closed even so. */
vxc_status vxc_journal_locate(vxc_journal *journal, const char *output, vxc_report *report);

/* Opens the record, which is created empty if there is none, and locks it. */
vxc_status vxc_journal_open(vxc_journal *journal, vxc_report *report);
void vxc_journal_close(vxc_journal *journal);

/* Waits for the lock. Returns false if the record has been removed meanwhile. */
bool vxc_journal_enter(vxc_journal *journal);
void vxc_journal_leave(vxc_journal *journal);

/* Each is false if another process has claimed one of the slices. */
bool vxc_journal_claim(vxc_journal *journal, vxc_range slices);
bool vxc_journal_is_alone(const vxc_journal *journal);

/* Without locks, or with `local` ones: the process that has signed the record, or 0. */
typedef struct vxc_signer {
    int process;
    bool is_here;
    char machine[72];
} vxc_signer;
vxc_signer vxc_journal_signer(const vxc_journal *journal);

/* Signs a record that has been read or started, or takes the signature off. */
vxc_status vxc_journal_sign(const vxc_journal *journal, bool present, vxc_report *report);

/* The rest need the lock. Reading an empty record leaves the header NULL. */
vxc_status vxc_journal_read(vxc_journal *journal, vxc_report *report);
vxc_status vxc_journal_refresh(vxc_journal *journal, vxc_report *report);

/* Empties the record, and then removes the partial output. */
vxc_status vxc_journal_reset(vxc_journal *journal, vxc_report *report);

/* Fills an empty record, and takes over `header`. */
vxc_status vxc_journal_start(vxc_journal *journal, json_t *header, int slices, vxc_report *report);

/* Writes the record anew, after a change to its header. No other process may have it open for work.
 */
vxc_status vxc_journal_rewrite(vxc_journal *journal, vxc_report *report);

/* What these say must be on the disk already. They are there too once the record is synced. */
vxc_status vxc_journal_mark(vxc_journal *journal, vxc_range slices, vxc_report *report);
vxc_status vxc_journal_advance(vxc_journal *journal, char progress, vxc_report *report);
vxc_status vxc_journal_sync(const vxc_journal *journal, vxc_report *report);

/* Removes whatever is left of the partial output, and then the record. */
void vxc_journal_remove(vxc_journal *journal);

int vxc_journal_finished_slices(const vxc_journal *journal);
