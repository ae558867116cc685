/* Small things in an open HDF5 file: links, text and lists of numbers. All need the lock. */
#pragma once

#include "io/hdf5_lock.h"
#include "io/metadata.h"

#ifdef VXC_HAS_HDF5
enum { VXC_HDF5_NAME = 512 };

/* An open file, with its path for messages. */
typedef struct vxc_hdf5 {
    hid_t id;
    const char *path; /* borrowed */
} vxc_hdf5;

/* Close with H5Fclose. */
vxc_status vxc_hdf5_open(vxc_hdf5 *file, const char *path, vxc_report *report);

/* Whether there is a link of that name, wherever it leads. */
bool vxc_hdf5_has(const vxc_hdf5 *file, const char *name);

/* The full name of a group's member, by its place in the alphabet. False after the last. */
bool vxc_hdf5_member(char name[VXC_HDF5_NAME], const vxc_hdf5 *file, const char *group, int index);

/* Opens a dataset, to be closed with H5Dclose, or names the linked file that is missing. */
vxc_status vxc_hdf5_dataset(hid_t *dataset, const vxc_hdf5 *file, const char *name, hid_t access,
                            vxc_report *report);

/* The dataset's rank, or -1 if it cannot be opened. */
int vxc_hdf5_shape(hsize_t shape[H5S_MAX_RANK], const vxc_hdf5 *file, const char *name);

/* A dataset's attribute of text, or "". */
char *vxc_hdf5_attribute(char text[64], const vxc_hdf5 *file, const char *name,
                         const char *attribute);

/* Whether there is such a dataset, and it holds that word. */
bool vxc_hdf5_says(const vxc_hdf5 *file, const char *name, const char *word);

/* Reads a number, or a list with at most one for each frame. Free the table's numbers. */
vxc_status vxc_hdf5_numbers(vxc_table *table, const vxc_hdf5 *file, const char *name,
                            vxc_report *report);

/* Refuses a dataset whose values were not all written, which would be read as zeros, or that needs
 * a missing filter. Adds the files that hold it to `inputs`, which may be NULL. */
vxc_status vxc_hdf5_require_values(const vxc_hdf5 *file, const char *name, vxc_inputs *inputs,
                                   vxc_report *report);

/* Puts the library's last error into words. */
vxc_status vxc_hdf5_damaged(const char *path, vxc_report *report);
#endif
