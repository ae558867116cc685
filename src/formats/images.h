/* Opening images, from one file of any known format or a series of them; and whole arrays. */
#pragma once

#include "formats/format.h"

/* How the files of a series are chosen and checked. */
typedef enum {
    VXC_IMAGES_VIEWS,        /* one numbered series: strays are passed over, a hole is an error */
    VXC_IMAGES_LISTED_VIEWS, /* the same, but their angles are listed, so a hole only warns */
    VXC_IMAGES_SLICES,       /* a volume: as views, or in a format that has `reopen` */
    VXC_IMAGES_ALL           /* every image that is named, as for flats and darks */
} vxc_image_choice;

/* How files in no known format hold their pixels. They are read only if `columns` is set. */
typedef struct vxc_raw_layout {
    int columns, rows;
    vxc_type type;
    bool big_endian;
    uint64_t header; /* bytes */
} vxc_raw_layout;

typedef struct vxc_image_request {
    vxc_image_choice choice;
    vxc_role role;
    vxc_raw_layout raw;
    vxc_reader_room room; /* for all the files together */
    bool as_floats;       /* see vxc_image_file */
    bool is_view;         /* as in vxc_image_file */
} vxc_image_request;

/* Opens a file, a folder or a pattern, reading and checking every header. A file that does not
 * exist is an error, but a folder or pattern without images gives VXC_OK and a NULL source.
 * The files are added to `inputs`, which may be NULL; a series of views leaves out
 * those that are there already. */
vxc_status vxc_images_open(vxc_source **source, const char *path, vxc_image_choice choice,
                           vxc_inputs *inputs, vxc_report *report);

/* The same, also for flats, darks and raw files. */
vxc_status vxc_images_request(vxc_source **source, const char *path,
                              const vxc_image_request *request, vxc_inputs *inputs,
                              vxc_report *report);

/* Adds the images that a file, a folder or a pattern names, in order, without opening them. */
vxc_status vxc_images_list(vxc_inputs *files, const char *path, const vxc_raw_layout *raw,
                           vxc_report *report);

/* Moves the series of views to the front of a listing, and gives its length. The files' headers
 * decide if they can, and else their names. `where` is the folder or pattern. */
vxc_status vxc_views_choose(vxc_inputs *files, size_t *count, const char *where, bool holes_warn,
                            vxc_report *report);

/* Sets `disturbs` if writing the new file `added` would change which images the folder or pattern
 * gives, or leave that in doubt. One that would be passed over as a stray does not. */
vxc_status vxc_images_disturbed(bool *disturbs, const char *path, const vxc_image_request *request,
                                const char *added, vxc_report *report);

/* Takes out of a listing the files that the job reads for another purpose, such as flats. */
vxc_status vxc_drop_taken(vxc_inputs *files, const vxc_inputs *taken, vxc_report *report);

/* Opens one file, whose name is never taken for a pattern. */
vxc_status vxc_image_file_open(vxc_source **source, const char *path,
                               const vxc_image_request *request, vxc_inputs *inputs,
                               vxc_report *report);

/* Replaces *source, whose images are sinograms from the top row down, by one that owns it. */
vxc_status vxc_source_from_sinograms(vxc_source **source, const char *name, vxc_reader_room room,
                                     vxc_report *report);

/* Reads a file as a contiguous array, whose data the caller frees. */
vxc_status vxc_whole_read(vxc_array *array, vxc_colour *colour, const char *path,
                          vxc_report *report);

/* `voxel` is in mm along x, y and z, or 0. An array without data is a dry run: all that can be
 * known to fail does, and nothing is left. */
vxc_status vxc_whole_write(const vxc_output *output, const vxc_array *array, vxc_colour colour,
                           const double voxel[3], vxc_report *report);

/* Reads an NPY array with so many columns into memory that the caller frees, also after a failure.
 * One column may be an array of one axis. */
vxc_status vxc_npy_read_table(double **numbers, size_t *rows, int columns, const vxc_file *file,
                              vxc_report *report);
