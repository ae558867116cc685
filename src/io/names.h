/* What the name of a file or a folder says of the images in it. */
#pragma once

typedef enum { VXC_NAMED_OTHER, VXC_NAMED_FLAT, VXC_NAMED_DARK, VXC_NAMED_PREVIEW } vxc_named;

/* `name` has no folder before it, and may have an ending. */
vxc_named vxc_named_as(const char *name);
