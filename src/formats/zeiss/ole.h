/* The streams of an OLE compound file, through libolecf. One thread may use a file at a time. */
#pragma once

#include "core/files.h"

typedef struct vxc_ole vxc_ole;

/* `path` is borrowed. Close the file also after a failure. */
vxc_status vxc_ole_open(vxc_ole **ole, const char *path, vxc_report *report);
void vxc_ole_close(vxc_ole *ole);

/* Streams have names such as "ImageInfo/Angles", in any letter case. One that is missing has no
 * bytes. */
uint64_t vxc_ole_bytes(vxc_ole *ole, const char *name);
vxc_status vxc_ole_read(vxc_ole *ole, const char *name, void *data, size_t bytes, uint64_t offset,
                        vxc_report *report);
