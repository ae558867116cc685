/* `shifts`, `rolls` and `angle-errors`: tables with a line for each stored view. Whether they were
 * given, measured or recorded, the options hold them as lists. */
#pragma once

#include "core/files.h"
#include "geometry/motion.h"
#include "job/acquisition.h"
#include "job/options/options.h"

typedef struct vxc_motion_table {
    vxc_option_id id;
    const char *key;  /* in reports and records */
    int first, width; /* among the freedoms */
    double unit;
    const char *line;
} vxc_motion_table;

enum { VXC_MOTION_TABLES = 3 };
extern const vxc_motion_table vxc_motion_tables[VXC_MOTION_TABLES];

/* Reads the tables that are in files, and checks all against the number of views. */
vxc_status vxc_motion_read(vxc_options *options, int views, vxc_inputs *inputs, vxc_report *report);

bool vxc_has_motion(const vxc_options *options);

/* Whether an option is a table that the calibration has found. */
bool vxc_motion_was_found(const vxc_options *options, vxc_option_id id);

static inline bool vxc_is_aligned(const vxc_options *options) {
    return vxc_motion_was_found(options, OPT_SHIFTS);
}

/* A scanner's own shifts lack their signs, which have to be measured. */
static inline bool vxc_has_scanner_shifts(const vxc_options *options) {
    return options->at[OPT_SHIFTS].level == VXC_LEVEL_SCANNER;
}

/* How many of the tables are the calibration's to find. */
static inline int vxc_tables_sought(const vxc_options *options) {
    if (vxc_chosen(options, OPT_ALIGN, "poses"))
        return VXC_MOTION_TABLES;
    return vxc_chosen(options, OPT_ALIGN, "shifts") || vxc_has_scanner_shifts(options);
}

static inline bool vxc_awaits_alignment(const vxc_options *options) {
    return vxc_tables_sought(options) && !vxc_is_aligned(options);
}

/* The move of each view that is used, in the images as the scan has oriented them. Free it. It is
 * NULL if memory is exhausted. */
vxc_move *vxc_moves_of(const vxc_options *options, const vxc_acquisition *scan);

/* Puts such moves into the tables that are sought, as measured. Other views keep their lines. */
vxc_status vxc_moves_put(vxc_options *options, const vxc_acquisition *scan, const vxc_move *moves,
                         vxc_report *report);

/* A table's key for scan `member` of a stack, from 1; or with 0, for a lone scan. */
const char *vxc_motion_key(char key[64], const vxc_motion_table *table, int member);

/* Reports the tables that have been found, and takes over those of a lone scan's report. */
void vxc_motion_publish(const vxc_options *options, int member, vxc_report *report);
vxc_status vxc_motion_adopt(vxc_options *options, const vxc_acquisition *scan,
                            const vxc_report *record, vxc_report *report);

/* Takes over one table, whose numbers need not be aligned in memory. */
vxc_status vxc_table_adopt(vxc_options *options, vxc_option_id id, const void *numbers,
                           size_t count, vxc_report *report);
