#include "io/formats.h"

#include <string.h>

static const vxc_file_format formats[] = {
    {".tif", vxc_tiff_open, vxc_tiff_describe},
    {".tiff", vxc_tiff_open, vxc_tiff_describe},
    {".png", vxc_png_open, NULL},
    {".npy", vxc_npy_open, vxc_npy_describe},
    {".mha", vxc_metaimage_open, NULL},
    {".mhd", vxc_metaimage_open, NULL},
};

const vxc_file_format *vxc_format_of(const char *path) {
    for (int i = 0; i < VXC_COUNT(formats); i++)
        if (vxc_ends_with(path, formats[i].ending))
            return &formats[i];
    return NULL;
}

char *vxc_format_endings(char *text, size_t size, bool volumes) {
    text[0] = '\0';
    for (int i = 0; i < VXC_COUNT(formats); i++) {
        size_t used = strlen(text);
        if (!volumes || formats[i].describe)
            vxc_format(text + used, size - used, "%s%s", used ? ", " : "", formats[i].ending);
    }
    return text;
}
