#include "os/system.h"

#include <iconv.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

char *vxc_to_utf8(const char *text, const char *encoding) {
    iconv_t converter = iconv_open("UTF-8//IGNORE", encoding);
    if ((intptr_t)converter == -1)
        return NULL;
    size_t left = strlen(text), room = 2 * left;
    char *converted = calloc(room + 1, 1), *to = converted, *from = (char *)text;
    if (converted)
        iconv(converter, &from, &left, &to, &room);
    iconv_close(converter);
    return converted;
}
