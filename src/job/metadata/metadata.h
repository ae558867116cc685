/* Options from files and folders, and back to a scan.ini. */
#pragma once

#include "formats/images.h"
#include "formats/scanners/reading.h"
#include "formats/text/table.h"
#include "job/options/options.h"

/* Reads the [scan] section of an INI file into fresh `options`, as settings of that level. Paths
 * are made relative to the file, and each origin names the file and the line. */
vxc_status vxc_ini_read(vxc_options *options, const char *path, vxc_level level,
                        vxc_report *report);

/* Reads what INPUT says into fresh `options`, at VXC_LEVEL_SCAN. INPUT is a scan.ini, a folder that
 * holds one INI file, or images. Afterwards `projections` is set: by the file, or else to the
 * file's folder, or to INPUT itself. A metadata file is added to `inputs`, and `described` tells
 * whether there was one. */
vxc_status vxc_input_read(vxc_options *options, const char *input, vxc_inputs *inputs,
                          bool *described, vxc_report *report);

/* Sets an option from text, with the checks of a typed value. `where` starts their messages. */
vxc_status vxc_options_parse(vxc_options *options, vxc_option_id id, const char *text,
                             vxc_level level, const char *origin, const char *where,
                             vxc_report *report);

/* A reading whose facts become options of that level. */
typedef struct vxc_facts {
    vxc_reading reading;
    vxc_options *options;
    const vxc_options *above; /* what the user has said, if `options` does not hold that yet */
    vxc_level level;
    char text[256]; /* of the fact that was last asked for */
} vxc_facts;

/* Returns the reading to hand to a format. */
vxc_reading *vxc_facts_begin(vxc_facts *facts, const char *path, vxc_options *options,
                             vxc_level level, vxc_inputs *inputs, vxc_report *report);

/* The option by which a user has settled how the images lie, or OPT_COUNT. In release 0.1 no file
 * turned or mirrored them, so whoever has set one means it for the images as they are stored. */
vxc_option_id vxc_own_orientation(const vxc_options *options, vxc_orientation mounting);

/* Sets `rotate` and `flip` to what the reading found, at that level; or warns that it does not. */
void vxc_take_mounting(vxc_options *options, const vxc_reading *reading, vxc_level level);

/* The layout of raw files that the options give. */
vxc_raw_layout vxc_raw_layout_of(const vxc_options *options);

/* Narrows a folder in `projections` to the subfolder or the HDF5 file that holds the views, and
 * adds the flats and darks that are named as such, and all that an HDF5 file knows. Flats and darks
 * that it does not take, beside the views or beside INPUT, draw a warning. */
vxc_status vxc_discover(vxc_options *options, const char *input, vxc_inputs *inputs,
                        vxc_report *report);

/* Lists the files of the views if their headers hold geometry, and otherwise none. A series that is
 * at fault gives none either, and is refused when it is opened. */
vxc_status vxc_described_series(vxc_inputs *files, const vxc_options *options, vxc_report *report);

/* Whether `flat` names the views themselves, and so the flat that they carry. */
bool vxc_flat_is_carried(const vxc_options *options);

/* Writes a scan.ini. What is stated becomes a key, and what is derived a comment, each with its
 * origin. Lists of angles, vectors or moves go to text files beside it. A dry run checks that it
 * could, also for the moves that are still to be measured. */
vxc_status vxc_ini_write(const vxc_output *output, const vxc_options *options, bool dry_run,
                         vxc_report *report);

/* Print an option's value as an INI file holds it, and its list with one view on each line. */
void vxc_print_setting(vxc_buffer *text, const vxc_options *options, vxc_option_id id);
void vxc_print_list(vxc_buffer *text, const vxc_options *options, vxc_option_id id);

/* What is kept of a scanner's file while a scan is opened. A zeroed one stands for no file. */
typedef struct vxc_scanner {
    const vxc_file_format *format;
    char path[VXC_PATH_SIZE];
    char miscount[VXC_MESSAGE_SIZE]; /* why the views must not be reconstructed, or "" */

    /* For the centre and the tilt: that option is `metadata`; the file's value starts a search. */
    bool trusted[2], starts[2];
    bool overcounts; /* the file may state one view more than there is */
    vxc_stacking stacking;
} vxc_scanner;

/* Lays a scanner file under `options`, and then sets `described`. It is the one that `metadata`
 * names, or INPUT, or the one in that folder unless an INI file has `described` the scan. */
vxc_status vxc_scanner_read(vxc_scanner *scanner, vxc_options *options, const char *input,
                            bool *described, vxc_inputs *inputs, vxc_report *report);

/* Lists the stacked scans that lie in the subfolders of a folder, if there are any. */
vxc_status vxc_scanner_parts_below(vxc_inputs *parts, const char *folder, vxc_report *report);

/* Compares the file with the stored views, completes what depends on them, and drops a closing
 * frame. `views` is NULL if there are no images; `first` is their first file. */
vxc_status vxc_scanner_match(vxc_scanner *scanner, vxc_options *options, vxc_source *views,
                             const char *first, vxc_report *report);

/* Refuses options that need a scanner file, where there is none. */
vxc_status vxc_scanner_absent(const vxc_options *options, vxc_report *report);
