#include "formats/listing.h"

#include <ctype.h>
#include <string.h>

/* Clear words may follow a sample's name. The others could be part of one, so must stand alone. */
static const struct {
    vxc_named named;
    const char *clear, *alone;
} kinds[] = {
    {VXC_NAMED_FLAT, "flat|flats|flatfield|flatfields|openbeam|whitefield|brightfield",
     "white|whites|bright|ff|ob|io|ref|refs|refhst"},
    {VXC_NAMED_DARK, "dark|darks|darkfield|darkfields|darkcurrent", "df|di|dc"},
    {VXC_NAMED_PREVIEW, "preview|previews|thumb|thumbnail|overview", "truth"},
};

static const char passed_over[] = "before|after|pre|post|start|end|avg|mean|image|images|img";

vxc_named vxc_named_as(const char *name) {
    char last[32] = "", pair[64] = "", word[32];
    const char *dot = strrchr(name, '.'), *end = dot ? dot : name + strlen(name);
    int words = 0;
    for (const char *at = name; at < end; at++) {
        int letters = 0;
        while (at + letters < end && isalpha((unsigned char)at[letters]))
            letters++;
        vxc_format(word, sizeof word, "%.*s", letters, at);
        at += letters;
        if (!letters || vxc_list_index(passed_over, word) >= 0)
            continue;
        vxc_format(pair, sizeof pair, "%s%s", last, word); /* as in flat_field */
        memcpy(last, word, sizeof last);
        words++;
    }
    for (int i = 0; words && i < VXC_COUNT(kinds); i++)
        if (vxc_list_index(kinds[i].clear, last) >= 0 ||
            vxc_list_index(kinds[i].clear, pair) >= 0 ||
            (words == 1 && vxc_list_index(kinds[i].alone, last) >= 0))
            return kinds[i].named;
    return VXC_NAMED_OTHER;
}
