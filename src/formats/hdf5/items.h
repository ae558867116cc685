/* The way into the HDF5 library, which is optional and serves one thread at a time, and small
 * things in an open file: links, text and lists of numbers. */
#pragma once

#include "formats/text/table.h"

#ifndef VXC_HAS_HDF5
#define vxc_hdf5_missing(path, report)                                                         \
    vxc_refuse(report,                                                                         \
               "%s is an HDF5 file, but Voxcone was built without HDF5; install that library " \
               "(libhdf5-dev on Debian), and build again",                                     \
               path)
#else
#include <hdf5.h>

/* Every call of the library, or of a function below, goes between these two, which do not nest.
 * Meanwhile it prints no errors; a host program's own handler is put back afterwards. */
void vxc_hdf5_lock(void);
void vxc_hdf5_unlock(void);

/* The deepest cause of the failure of the last call. */
char *vxc_hdf5_cause(char *text, size_t size);

/* For a list of file access properties: some network file systems have no locks. */
void vxc_hdf5_take_no_locks(hid_t access);

/* The library's name for uint8, uint16, int16 or float32. */
hid_t vxc_hdf5_type(vxc_type type);

enum { VXC_HDF5_NAME = 512 };

/* The full name of a group's member. It lives until the end of the block. */
#define VXC_HDF5_CHILD(group, name) \
    vxc_format((char[VXC_HDF5_NAME]){0}, VXC_HDF5_NAME, "%s/%s", group, name)

/* An open file, with its path for messages. */
typedef struct vxc_hdf5 {
    hid_t id;
    const char *path; /* borrowed */
    int depth;        /* how many virtual datasets led here */
} vxc_hdf5;

/* Close with H5Fclose. */
vxc_status vxc_hdf5_open(vxc_hdf5 *file, const char *path, vxc_report *report);

/* Whether there is a link of that name, wherever it leads. */
bool vxc_hdf5_has(const vxc_hdf5 *file, const char *name);

/* Opens a dataset, to be closed with H5Dclose, or names the linked file that is missing. */
vxc_status vxc_hdf5_dataset(hid_t *dataset, const vxc_hdf5 *file, const char *name, hid_t access,
                            vxc_report *report);

/* The dataset's rank, or -1 if it cannot be opened. */
int vxc_hdf5_shape(hsize_t shape[H5S_MAX_RANK], const vxc_hdf5 *file, const char *name);

/* The full name of a group's member, by its place in the alphabet. False after the last. */
bool vxc_hdf5_member(char name[VXC_HDF5_NAME], const vxc_hdf5 *file, const char *group, int index);

/* A dataset's attribute of text, and a dataset of one text; or else "". */
char *vxc_hdf5_attribute(char text[VXC_HDF5_NAME], const vxc_hdf5 *file, const char *name,
                         const char *attribute);
char *vxc_hdf5_text(char text[VXC_HDF5_NAME], const vxc_hdf5 *file, const char *name);

/* The degrees in a unit that a `units` attribute names; 0 if it is unknown. */
double vxc_hdf5_angle_unit(const char *units);

/* Reads a number, or a list with at most one for each frame. Free the table's numbers. */
vxc_status vxc_hdf5_numbers(vxc_table *table, const vxc_hdf5 *file, const char *name,
                            vxc_report *report);

/* One number, which may be written as text or repeated for each frame; or else NaN. */
double vxc_hdf5_number(const vxc_hdf5 *file, const char *name);

/* How the values of a dataset, or of all parts of a virtual one, are stored. Starts zeroed, but
 * for `inputs`. */
typedef struct vxc_hdf5_storage {
    vxc_inputs *inputs; /* receives the files that hold them; may be NULL */
    hsize_t chunk[3];   /* the largest, along the last three axes; 0 if there are no chunks */
    bool filtered;      /* so a chunk is decoded whole */
    int parts;
} vxc_hdf5_storage;

/* Refuses a dataset whose values were not all written, which would be read as zeros, or that needs
 * a missing filter. */
vxc_status vxc_hdf5_require_values(const vxc_hdf5 *file, const char *name, vxc_hdf5_storage *found,
                                   vxc_report *report);

/* Puts the library's last error into words. */
vxc_status vxc_hdf5_damaged(const char *path, vxc_report *report);
#endif
