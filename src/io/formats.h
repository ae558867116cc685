/* The registry of formats that are read. Those for volumes are in writers.h. */
#pragma once

#include "base/sink.h"
#include "base/source.h"
#include "io/files.h"

/* The bytes of a file that come before its packed pixels. Free `data` with free(). */
typedef struct vxc_preamble {
    unsigned char *data;
    size_t bytes;
} vxc_preamble;

typedef struct vxc_file_format {
    const char *ending;

    /* Checks the file's header. The source opens the file anew for each read, so that a series of
     * any length holds no descriptors and threads share nothing. */
    vxc_status (*open)(vxc_source **source, const vxc_file *file, vxc_report *report);
} vxc_file_format;

/* The format that the path's ending names, in any letter case, or NULL. */
const vxc_file_format *vxc_format_of(const char *path);

/* Lists the endings that can be read. */
char *vxc_format_endings(char *text, size_t size);

/* Each line names the function vxc_NAME_open. */
#define VXC_FILE_FORMATS(FORMAT) \
    FORMAT(".tif", tiff)         \
    FORMAT(".tiff", tiff)        \
    FORMAT(".png", png)          \
    FORMAT(".npy", npy)          \
    FORMAT(".mha", metaimage)    \
    FORMAT(".mhd", metaimage)

#define VXC_DECLARE_OPEN(ending, name) \
    vxc_status vxc_##name##_open(vxc_source **source, const vxc_file *file, vxc_report *report);
VXC_FILE_FORMATS(VXC_DECLARE_OPEN)

/* A voxel size of 0 leaves the scale unstated. */
vxc_status vxc_tiff_describe(vxc_preamble *preamble, const vxc_volume_header *header, vxc_type type,
                             vxc_report *report);

/* The same for pixels of 1 to 4 samples: grey or RGB, perhaps with alpha. */
vxc_status vxc_tiff_describe_samples(vxc_preamble *preamble, const vxc_volume_header *header,
                                     vxc_type type, int samples, vxc_report *report);

/* An NPY file's, for any array in C order. */
vxc_status vxc_npy_describe_array(vxc_preamble *preamble, const vxc_array *array,
                                  vxc_report *report);

/* Reads an array of one axis into memory that the caller frees. */
vxc_status vxc_npy_read_list(double **numbers, size_t *count, const vxc_file *file,
                             vxc_report *report);
