/* The header of a MetaImage file: a .mha with its pixels, or a .mhd beside them. */
#pragma once

#include "core/files.h"
#include "data/source.h"

typedef struct vxc_metaimage {
    double size[3], spacing[3], origin[3]; /* columns first; from the first pixel's centre */
    double axes[2][2];                     /* the directions in which columns and rows grow */
    vxc_type type;
    bool swapped;
    char data[VXC_PATH_SIZE]; /* the file that holds the pixels, and was found long enough */
    uint64_t offset;
} vxc_metaimage;

bool vxc_is_metaimage(const char *path);
vxc_status vxc_metaimage_read(vxc_metaimage *header, const char *path, vxc_report *report);
