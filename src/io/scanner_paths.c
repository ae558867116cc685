/* Finding here the files that a scanner's computer named. */
#include <ctype.h>
#include <dirent.h>
#include <string.h>

#include "io/formats.h"
#include "io/scanner_format.h"

char *vxc_stem(char stem[VXC_PATH_SIZE], const char *path) {
    char *dot = strrchr(vxc_format(stem, VXC_PATH_SIZE, "%s", vxc_base_name(path)), '.');
    if (dot)
        *dot = '\0';
    return stem;
}

size_t vxc_number_start(const char *stem) {
    size_t start = strlen(stem);
    while (start && strchr(VXC_DIGITS, stem[start - 1]))
        start--;
    return start;
}

/* What follows `start` in a name, or NULL. Copying may have turned Latin-1 into UTF-8. */
static const char *after(const char *name, const char *start) {
    const unsigned char *a = (const unsigned char *)name, *b = (const unsigned char *)start;
    for (; *b; a++, b++) {
        bool recoded = *b >= 0x80 && a[0] == (0xC0 | *b >> 6) && a[1] == (0x80 | (*b & 0x3F));
        if (recoded && !(a[0] == b[0] && a[1] == b[1]))
            a++;
        else if (tolower(*a) != tolower(*b))
            return NULL;
    }
    return (const char *)a;
}

bool vxc_is_named(const char *entry, const char *name) {
    const char *rest = after(entry, name);
    return rest && !*rest;
}

bool vxc_find_entry(char path[VXC_PATH_SIZE], const char *folder, const char *name) {
    char found[256] = "";
    DIR *listing = opendir(folder);
    if (!listing)
        return false;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        if (vxc_is_named(entry->d_name, name) && (!*found || strcmp(entry->d_name, name) == 0))
            vxc_format(found, sizeof found, "%s", entry->d_name);
    }
    closedir(listing);
    return *found && vxc_path_join(path, folder, found, NULL) == VXC_OK;
}

void vxc_find_folder(char folder[VXC_PATH_SIZE], const vxc_reading *reading, const char *named) {
    char parts[VXC_PATH_SIZE], next[VXC_PATH_SIZE], *rest = NULL;
    vxc_format(parts, sizeof parts, "%s", named ? named : "");
    bool absolute = strspn(parts, "/\\") || strchr(parts, ':');
    vxc_format(folder, VXC_PATH_SIZE, "%s", reading->folder);
    for (char *part = strtok_r(parts, "/\\", &rest), *following; part; part = following) {
        following = strtok_r(NULL, "/\\", &rest);
        if (absolute && following)
            continue;
        bool there = vxc_find_entry(next, folder, part) && vxc_is_folder(next);
        vxc_format(folder, VXC_PATH_SIZE, "%s", there ? next : reading->folder);
        if (!there)
            return;
    }
}

/* The name of an image that is called `prefix` and a number. Of several, the one that has that
 * many digits, then the one spelt as the prefix is, then the first. */
static bool find_example(char example[256], const char *folder, const char *prefix, int digits) {
    int best = 0;
    DIR *listing = opendir(folder);
    if (!listing)
        return false;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        const char *name = entry->d_name, *number = after(name, prefix);
        int found = number ? (int)strspn(number, VXC_DIGITS) : 0;
        if (!found || number + found != strrchr(name, '.') || !vxc_format_of(name))
            continue;
        int rank = 1 + 2 * (found == digits) + (strncmp(name, prefix, strlen(prefix)) == 0);
        if (rank > best || (rank == best && strcmp(name, example) < 0))
            vxc_format(example, 256, "%s", name);
        best = VXC_MAX(best, rank);
    }
    closedir(listing);
    return best > 0;
}

bool vxc_find_views(vxc_reading *reading, vxc_field from, const char *folder, const char *prefix,
                    int digits) {
    char example[256] = "", pattern[5 * sizeof example + 16], path[VXC_PATH_SIZE];
    bool found = find_example(example, folder, prefix, digits);
    if (!found)
        vxc_format(example, sizeof example, "%.240s.tif", prefix);
    const char *ending = strrchr(example, '.'), *number = found ? after(example, prefix) : ending;

    char *end = pattern;
    for (const char *c = example; c < number; c++) {
        if (strchr("*?[\\", *c))
            *end++ = '\\';
        *end++ = *c == '/' ? '?' : *c; /* a prefix never leads to another folder */
    }
    bool exact = digits > 0 && ending - number == digits;
    for (int i = 0; i < (exact ? digits : 1); i++)
        end = stpcpy(end, "[0-9]");
    vxc_format(end, sizeof pattern - (size_t)(end - pattern), "%s%s", exact ? "" : "*", ending);
    if (vxc_reading_try(reading, vxc_path_join(path, folder, pattern, reading->report)))
        vxc_reading_set_text(reading, OPT_PROJECTIONS, from, path);
    return found;
}
