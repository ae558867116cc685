/* What a reader of scanner files is, and what it has to work with. */
#pragma once

#include "io/scanner.h"

/* A file that is being read. The first failure stays in `status`, and the calls below then do
 * nothing, so a reader need not test each one. */
typedef struct vxc_reading {
    const char *path;
    char folder[VXC_PATH_SIZE];
    vxc_options *options;
    bool needs_images; /* nothing else names the projections */
    vxc_inputs *inputs;
    vxc_report *report;
    vxc_status status;
} vxc_reading;

typedef struct vxc_scanner_format {
    const char *name, *ending;
    const char *mark; /* text near the start, which tells it from other files with that ending */
    void (*read)(vxc_reading *reading);

    /* May be NULL. Whether two files of a folder stand for one scan. */
    bool (*same_scan)(const char *a, const char *b);

    /* May be NULL. Turns the `vectors` that `read` left, whose steps need the images, into true
     * ones. Here the options are those of every level. `views` and `first` may be NULL. */
    void (*fit)(vxc_reading *reading, const vxc_source *views, const char *first);

    /* Whether the scanner numbers its images from a known number, and that number. */
    bool numbered;
    int first_number;
} vxc_scanner_format;

#define VXC_SCANNER_FORMATS(FORMAT) \
    FORMAT(vxc_nikon)               \
    FORMAT(vxc_skyscan)             \
    FORMAT(vxc_waygate)             \
    FORMAT(vxc_rx_solutions)        \
    FORMAT(vxc_rtk)

#define VXC_DECLARE_SCANNER(name) extern const vxc_scanner_format name;
VXC_SCANNER_FORMATS(VXC_DECLARE_SCANNER)

/* A value of a file. `text` is NULL, and `number` 0, if the file lacks it. */
typedef struct vxc_field {
    const char *path, *key, *text;
    int line;
    double number;
} vxc_field;

#define vxc_reading_refuse(reading, ...)   \
    ((void)((reading)->status == VXC_OK && \
            ((reading)->status = vxc_refuse((reading)->report, __VA_ARGS__))))

/* Warns that a file contradicts itself. */
#define vxc_reading_doubt(reading, ...)                                      \
    ((reading)->status == VXC_OK                                             \
         ? vxc_warn((reading)->report, "metadata-inconsistent", __VA_ARGS__) \
         : (void)0)

/* Keeps the first failure, and tells whether there has been none. */
bool vxc_reading_try(vxc_reading *reading, vxc_status status);

/* Reads the field's text as a number, with a decimal point or comma. */
vxc_field vxc_field_number(vxc_reading *reading, vxc_field field);

/* Sets an option, with the checks of a typed value and the field as its origin. A field that the
 * file lacks sets nothing. */
void vxc_reading_set(vxc_reading *reading, vxc_option_id id, vxc_field from, double number);
void vxc_reading_set_text(vxc_reading *reading, vxc_option_id id, vxc_field from, const char *text);
void vxc_reading_set_pitch(vxc_reading *reading, vxc_field from, double column, double row);

/* Sets `center` or `center-row` to so many pixels past the middle, unless that is 0. */
void vxc_reading_set_shift(vxc_reading *reading, vxc_option_id id, vxc_field from, double pixels);

/* Takes over the list, also after a failure. */
void vxc_reading_set_list(vxc_reading *reading, vxc_option_id id, const char *path, double *list,
                          size_t count);

/* Reports, as `scanner-NAME`, a setting of the vendor's software that is not applied. */
void vxc_reading_show(vxc_reading *reading, const char *name, vxc_field field);

/* Refuses a file that has so many views, if they are past the limit. */
void vxc_reading_limit(vxc_reading *reading, const char *path, size_t views);

/* Makes room in a list for one more view of `width` numbers. Returns that view, or NULL. */
double *vxc_reading_append(vxc_reading *reading, const char *path, double **list, size_t *views,
                           size_t width);

/* Finds an entry of a folder as Windows would: in any letter case. The name may be in Latin-1. */
bool vxc_find_entry(char path[VXC_PATH_SIZE], const char *folder, const char *name);

/* Whether an entry of a folder has that name, as `vxc_find_entry` would see it. */
bool vxc_is_named(const char *entry, const char *name);

/* The folder that a file means by a path of the scanner's computer, or else the file's own. Of an
 * absolute or network path only the last part is used, and is looked for beside the file. */
void vxc_find_folder(char folder[VXC_PATH_SIZE], const vxc_reading *reading, const char *named);

/* Sets `projections` to the images in that folder that are called `prefix` and a number, of so
 * many digits if there are such. Returns false if there are none, and the pattern matches nothing.
 */
bool vxc_find_views(vxc_reading *reading, vxc_field from, const char *folder, const char *prefix,
                    int digits);

/* A file's name without its folder and ending. */
char *vxc_stem(char stem[VXC_PATH_SIZE], const char *path);

/* Where the digits that end a stem begin; at its end if there are none. */
size_t vxc_number_start(const char *stem);

/* From a frame whose axis is y, with the source on z at angle 0, to ours. Works in place. */
static inline void vxc_stand_upright(double vector[3]) {
    double up = vector[1];
    vector[1] = -vector[2];
    vector[2] = up;
}
