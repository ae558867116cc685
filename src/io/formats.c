#include "io/formats.h"

#include <string.h>

#define ROW(ending, name) {ending, vxc_##name##_open},
static const vxc_file_format formats[] = {VXC_FILE_FORMATS(ROW)};

const vxc_file_format *vxc_format_of(const char *path) {
    for (int i = 0; i < VXC_COUNT(formats); i++)
        if (vxc_ends_with(path, formats[i].ending))
            return &formats[i];
    return NULL;
}

char *vxc_format_endings(char *text, size_t size) {
    text[0] = '\0';
    for (int i = 0; i < VXC_COUNT(formats); i++) {
        size_t used = strlen(text);
        vxc_format(text + used, size - used, "%s%s", used ? ", " : "", formats[i].ending);
    }
    return text;
}
