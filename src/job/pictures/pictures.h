/* What pictures of a scan need. */
#pragma once

#include "job/calibration.h"
#include "present/sheet.h"
#include "present/tap.h"
#include "store/outputs.h"

static inline const char *vxc_picture_unit(const vxc_grid *grid) {
    return grid->in_pixels ? "px" : "mm";
}

/* Draws a sheet into a PNG file, and reports its `window`. Without a sheet, this only checks that
 * the file can be written. */
vxc_status vxc_sheet_write(const vxc_output *output, const vxc_sheet *sheet, vxc_report *report);

enum { VXC_MAX_TILES = 100 };

/* One option, and the values that a contact sheet gives it. */
typedef struct vxc_variation {
    vxc_option_id id;
    int count;
    char *values[VXC_MAX_TILES]; /* owned; each as one would type it, and valid */
} vxc_variation;

/* Reads a range or a list, as vxc_preview_sheet takes them. Free the result even on failure. */
vxc_status vxc_variation_parse(vxc_variation *variation, const char *name, const char *text,
                               vxc_report *report);
void vxc_variation_free(vxc_variation *variation);

/* Whether what was measured for the option `id` holds for every value of `varied`. */
bool vxc_keeps_measured(vxc_option_id varied, vxc_option_id id);

/* For a job whose views move: a part of the middle slice as if they did not, and as it is. Neither
 * has corrections. */
vxc_status vxc_picture_motion(vxc_plane planes[2], const vxc_job *job, const vxc_source *views,
                              const vxc_threads *threads, vxc_report *report);

/* The HTML page about a run, and the picture of vxc_scan_draw_sections. If neither is asked for,
 * the functions do nothing, and the tap stays NULL. */
typedef struct vxc_page {
    const vxc_job *job;
    const vxc_report *record; /* the plan's */
    const char *volume;       /* its path, or NULL if it is in memory */
    bool replaces;            /* the page of the plan's last run, even without `force` */
    vxc_tap *tap;             /* to be shown the run's slices, in 1/mm */
} vxc_page;

/* Fails if the page could not be written. */
vxc_status vxc_page_check(const vxc_page *page, vxc_report *report);

/* Makes the same check, and creates the tap that gathers the slices. */
vxc_status vxc_page_begin(vxc_page *page, vxc_report *report);

/* Writes the page if `status` is VXC_OK, frees the tap, and passes the status on. `views` are the
 * run's, and the threads are idle. The warnings, values and times are those that the report has. */
vxc_status vxc_page_end(vxc_page *page, vxc_status status, const vxc_source *views,
                        const vxc_threads *threads, vxc_report *report);

/* Prints the command that repeats the run, for a POSIX shell, with measured values in place of
 * `auto`. INPUT and OUTPUT stand for views and a volume in memory; `output` is then NULL. */
void vxc_print_repeat(vxc_buffer *line, const vxc_job *job, const char *output);
