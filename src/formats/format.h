/* The interface of a file format. A format is one constant of type vxc_file_format, which fills in
 * the members for what it can do, and one line in formats/registry.c. */
#pragma once

#include "data/source.h"
#include "formats/temporary.h"
#include "formats/tiles.h"

typedef struct vxc_file_format vxc_file_format;
typedef struct vxc_reading vxc_reading; /* see formats/scanners/reading.h */

/* Which frames to take from a file that has several kinds. The numbers are NXtomo's keys. */
typedef enum { VXC_ROLE_VIEWS, VXC_ROLE_FLATS, VXC_ROLE_DARKS } vxc_role;

/* A file of images that has been opened. It holds no descriptor: each read opens the file anew, so
 * that a series may have any length and threads share nothing. */
typedef struct vxc_image_file {
    vxc_source source; /* `open` sets the shape, the stored type and any voxel size */
    const vxc_file_format *format;
    const char *path;
    vxc_role role;
    bool is_view;   /* whatever the role: the flat that is wanted is the one that a view carries */
    bool is_volume; /* its images are a finished volume's slices */
    vxc_reader_room room;
    bool as_floats;     /* as other files of its series are, if the format `rescales` */
    vxc_inputs *inputs; /* `open` adds any further file that will be read; may be NULL */

    uint64_t offset;             /* of the first pixel, if the images are packed */
    bool swapped;                /* their byte order is not the host's */
    vxc_orientation orientation; /* turns the stored images upright */
    vxc_blocks blocks;           /* has a `read` if the images must be read many at a time */
    void *state;                 /* the format's own, from malloc; it is freed with the file */

    /* Optional: gives the bytes of packed images, if the file does not hold them as they are. */
    vxc_status (*fetch)(const struct vxc_image_file *image, void *data, size_t bytes,
                        uint64_t offset, vxc_report *report);
} vxc_image_file;

/* Whether an array's last axis holds colours. */
typedef enum { VXC_COLOUR_NO, VXC_COLOUR_YES, VXC_COLOUR_UNSTATED } vxc_colour;

/* An array that is loaded or saved whole. */
typedef struct vxc_stored_array {
    vxc_array array;
    vxc_colour colour;
    double voxel[3]; /* mm along x, y and z, or 0 */
} vxc_stored_array;

/* A volume that is being written. */
typedef struct vxc_volume_file {
    vxc_sink sink;
    const vxc_file_format *format;
    vxc_volume_header header; /* with its type stated */
    size_t slice_bytes;

    vxc_temporary file;      /* or folder */
    vxc_temporary companion; /* the second file of a pair, which appears last; or a scratch file */
    vxc_buffer head;         /* the bytes before the voxels */
    size_t range_at;         /* where `head` has room for the range of the values, or 0 */
    uint64_t offset;         /* of the first voxel, if the slices are packed in `file` */
    void *state;             /* the format's own, from malloc; it is freed with the volume */
} vxc_volume_file;

enum { VXC_SIGNATURE_BYTES = 256 };

struct vxc_file_format {
    const char *name;    /* for reports, if it has `describe` or `reopen` */
    const char *endings; /* such as ".tif|.tiff", with the usual one first */

    /* Optional: tells its files from others with such an ending, by their first 16 KiB. Zeros
     * follow those bytes. */
    bool (*recognise)(const char *start);

    /* Optional: knows its files by their first VXC_SIGNATURE_BYTES, if no format has their ending.
     */
    bool (*signature)(const char *start);

    /* Images. `open` checks the header and fills in `image`. `read` gives rows of one image, as
     * vxc_pixel_type(stored), to several threads at once; without it the images are packed from
     * `offset` on. `close` is for a state that needs more than free(). */
    vxc_status (*open)(vxc_image_file *image, const vxc_file *file, vxc_report *report);
    vxc_status (*read)(const vxc_image_file *image, int view, vxc_range rows, void *pixels,
                       vxc_report *report);
    void (*close)(vxc_image_file *image);
    bool rescales;          /* a file's header may turn its integers into floats; see `as_floats` */
    uint64_t library_bytes; /* the memory of a library that is loaded to read it */

    /* Optional, for series whose headers number them. It moves the views among the first *count
     * files to the front, in order, and sets *count; or sets it to 0, and the names decide. */
    vxc_status (*arrange)(vxc_inputs *files, size_t *count, bool holes_warn, vxc_report *report);

    /* Whole arrays. `load` may give the array strides, and its caller frees the data even after a
     * failure. `encode` makes the file, or returns false if the array is not what the format
     * `holds`, and then adds nothing; an array without data is only checked. If the format is
     * `packed`, `encode` makes just the bytes before the elements. */
    vxc_status (*load)(vxc_stored_array *stored, const vxc_file *file, vxc_report *report);
    bool (*encode)(vxc_buffer *bytes, const vxc_stored_array *stored);
    const char *holds;
    bool packed;

    /* Volumes. `create` starts the temporary outputs. `write` stores a slice, for several threads
     * at once; without it the slices are packed from `offset` on. `finish` adds all that is not
     * voxels, and may be called again by a resumed run; without it `head` is written. */
    vxc_status (*create)(vxc_volume_file *volume, const vxc_output *output, vxc_report *report);
    vxc_status (*write)(const vxc_volume_file *volume, int slice, const void *voxels,
                        vxc_report *report);
    vxc_status (*finish)(vxc_volume_file *volume, vxc_report *report);

    /* As `open`, for a format whose files are volumes and never views, so that one beside a scan is
     * not taken for a part of it. The path may be a folder. */
    vxc_status (*reopen)(vxc_image_file *image, vxc_report *report);
    bool compresses;                   /* it heeds the header's `compression` */
    vxc_compression usual_compression; /* the default of that option */
    vxc_type usual_type;               /* and of `output-type`, unless that is float32 */

    /* Scans. `describe` gives the geometry, the views, the flats and the darks, as options. A
     * format that has `open` too holds the views itself. All the members after `describe` are
     * optional. */
    void (*describe)(vxc_reading *reading);

    /* Completes the `vectors` from `describe`, if their steps depend on the images. `first` is the
     * path of the first image. It and `views` are NULL if there are none. */
    void (*fit)(vxc_reading *reading, const vxc_source *views, const char *first);
    bool (*same_scan)(const char *a, const char *b); /* whether two files describe one scan */

    /* Adds the files of all the stacked scans that this one is of, in order; none if it is alone.
     */
    vxc_status (*list_parts)(vxc_inputs *parts, const char *path, vxc_report *report);
    const char *master_endings; /* of a file that links the others in its folder into one scan */
    bool numbered;              /* the scanner numbers its images from `first_number` */
    int first_number;

    /* Images whose headers hold their geometry have this in place of `describe`. It gives what the
     * user has not, from the files of the views, in order. `reading` is of the first. */
    void (*describe_series)(vxc_reading *reading, const vxc_inputs *files);
    bool (*is_whole_scan)(const char *path); /* optional: such a file is never one of a series */
};

/* For `open`: sets the shape of images that are packed in `file` from `offset` on, and refuses the
 * file if it is too short for them. The stored type must be set. */
vxc_status vxc_open_packed(vxc_image_file *image, const vxc_file *file, int64_t views, int64_t rows,
                           int64_t columns, vxc_report *report);

/* For `reopen`: the same check, once the shape is set. */
vxc_status vxc_require_packed(const vxc_image_file *image, vxc_report *report);

/* Reads bytes by the image's `fetch`, or else from its file. */
vxc_status vxc_fetch(const vxc_image_file *image, void *data, size_t bytes, uint64_t offset,
                     vxc_report *report);

/* Reads rows of the packed image that starts at `offset`. */
vxc_status vxc_read_packed(const vxc_image_file *image, uint64_t offset, vxc_range rows,
                           void *pixels, vxc_report *report);

static inline uint64_t vxc_image_bytes(const vxc_source *source) {
    return (uint64_t)source->rows * source->columns * vxc_type_size(source->stored);
}

/* For `create`, once it has filled `head`: starts a file of that head and then packed slices. */
vxc_status vxc_create_packed(vxc_volume_file *volume, const vxc_output *output, vxc_report *report);
vxc_status vxc_write_packed(const vxc_volume_file *volume, int slice, const void *voxels,
                            vxc_report *report);

#define vxc_refuse_cut_off(partial, report) \
    vxc_refuse(report, "the partial output %s is cut off; remove it to start afresh", partial)

static inline uint64_t vxc_packed_bytes(const vxc_volume_file *volume) {
    return (uint64_t)volume->header.size[2] * volume->slice_bytes;
}

/* Reverses the bytes of each element, in place. */
void vxc_swap_bytes(void *data, size_t element_bytes, size_t count);

/* The number in up to eight bytes, with the least significant first. */
static inline uint64_t vxc_little_endian(const void *data, size_t bytes) {
    uint64_t value = 0;
    while (bytes--)
        value = value << 8 | ((const uint8_t *)data)[bytes];
    return value;
}

/* Stores a number so, and returns the place after it. */
static inline uint8_t *vxc_put_little_endian(uint8_t *at, uint64_t value, size_t bytes) {
    for (size_t i = 0; i < bytes; i++)
        *at++ = (uint8_t)(value >> 8 * i);
    return at;
}

/* The mm in a unit that a file names; 0 if it is unknown. */
double vxc_unit_length(const char *name);

/* For `reopen`: sets a voxel's length along an axis. */
void vxc_set_voxel(vxc_source *source, int axis, double length, const char *unit);

/* In turn, these need `open`; `load` and `encode`; `create`; `reopen`; `describe` but no `open`. */
typedef enum {
    VXC_USE_IMAGES,
    VXC_USE_ARRAY,
    VXC_USE_VOLUME,
    VXC_USE_FINISHED,
    VXC_USE_SCANNER
} vxc_format_use;

/* The format that has the path's ending, in any letter case, and recognises the file; or NULL. */
const vxc_file_format *vxc_recognise(const char *path, vxc_format_use use);

/* For a file that the user has named. If no format recognises it, one with its ending will do: the
 * reader then says what is wrong with the file. */
const vxc_file_format *vxc_format_of(const char *path, vxc_format_use use);

/* The format of a file of images that also describes their scan, as HDF5 does; else NULL. */
const vxc_file_format *vxc_container_of(const char *path);

/* The formats for a use, one by one, with *cursor starting at 0. NULL after the last. */
const vxc_file_format *vxc_next_format(int *cursor, vxc_format_use use);

/* For messages: lists all the endings of images, or the usual one of each other format. Commas
 * separate them, and `last` comes before the last. */
char *vxc_format_endings(char text[256], vxc_format_use use, const char *last);
