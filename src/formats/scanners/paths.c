/* Finding here the files that a scanner's computer named. */
#include <stdlib.h>
#include <string.h>

#include "formats/scanners/reading.h"
#include "os/system.h"

size_t vxc_number_start(const char *stem) {
    size_t start = strlen(stem);
    while (start && strchr(VXC_DIGITS, stem[start - 1]))
        start--;
    return start;
}

/* What follows `start` in a name, or NULL. Scanners write Latin-1, and a copy to another system
 * may have spelt the names of their images in UTF-8. */
static const char *after(const char *name, const char *start) {
    if (vxc_compare_start(name, start, strlen(start)) == 0)
        return name + strlen(start);
    const char *c = start;
    while (*c && (unsigned char)*c < 0x80)
        c++;
    char *utf8 = *c ? vxc_to_utf8(start, "ISO-8859-1") : NULL;
    const char *rest =
        utf8 && vxc_compare_start(name, utf8, strlen(utf8)) == 0 ? name + strlen(utf8) : NULL;
    free(utf8);
    return rest;
}

bool vxc_is_named(const char *entry, const char *name) {
    const char *rest = after(entry, name);
    return rest && !*rest;
}

/* A search among the entries of a folder. */
typedef struct {
    const char *wanted;
    int digits, rank; /* that are wanted after it; of the best entry so far */
    char found[256];
} search;

static bool try_entry(void *context, const char *path) {
    search *self = context;
    const char *name = vxc_base_name(path);
    if (vxc_is_named(name, self->wanted) && (!*self->found || strcmp(name, self->wanted) == 0))
        vxc_format(self->found, sizeof self->found, "%s", name);
    return true;
}

bool vxc_find_entry(char path[VXC_PATH_SIZE], const char *folder, const char *name) {
    search self = {.wanted = name};
    if (strcmp(name, ".") == 0 || strcmp(name, "..") == 0) /* which a visit leaves out */
        return vxc_path_join(path, folder, name, NULL) == VXC_OK;
    vxc_os_visit(folder, try_entry, &self);
    return *self.found && vxc_path_join(path, folder, self.found, NULL) == VXC_OK;
}

void vxc_find_folder(char folder[VXC_PATH_SIZE], const char *base, const char *named) {
    char parts[VXC_PATH_SIZE], next[VXC_PATH_SIZE], *rest = NULL;
    vxc_format(parts, sizeof parts, "%s", named ? named : "");
    bool absolute = strspn(parts, "/\\") || strchr(parts, ':');
    vxc_format(folder, VXC_PATH_SIZE, "%s", base);
    for (char *part = strtok_r(parts, "/\\", &rest), *following; part; part = following) {
        following = strtok_r(NULL, "/\\", &rest);
        if (absolute && following)
            continue;
        bool there = vxc_find_entry(next, folder, part) && vxc_is_folder(next);
        vxc_format(folder, VXC_PATH_SIZE, "%s", there ? next : base);
        if (!there)
            return;
    }
}

/* Looks for an image that is called a prefix and a number. Of several, the one that has the wanted
 * digits wins, then the one spelt as the prefix is, then the first. */
static bool try_view(void *context, const char *path) {
    search *self = context;
    const char *name = vxc_base_name(path), *number = after(name, self->wanted);
    int digits = number ? (int)strspn(number, VXC_DIGITS) : 0;
    if (!digits || number + digits != strrchr(name, '.') || !vxc_recognise(path, VXC_USE_IMAGES) ||
        vxc_container_of(path))
        return true;
    int rank =
        1 + 2 * (digits == self->digits) + (strncmp(name, self->wanted, strlen(self->wanted)) == 0);
    if (rank > self->rank || (rank == self->rank && strcmp(name, self->found) < 0))
        vxc_format(self->found, sizeof self->found, "%s", name);
    self->rank = VXC_MAX(self->rank, rank);
    return true;
}

bool vxc_has_views(const char *folder, const char *prefix) {
    search self = {.wanted = prefix};
    vxc_os_visit(folder, try_view, &self);
    return self.rank > 0;
}

bool vxc_find_views(vxc_reading *reading, vxc_field from, const char *folder, const char *prefix,
                    int digits) {
    search self = {.wanted = prefix, .digits = digits};
    char *example = self.found, pattern[5 * sizeof self.found + 16], path[VXC_PATH_SIZE];
    vxc_os_visit(folder, try_view, &self);
    bool found = self.rank > 0;
    if (!found)
        vxc_format(example, sizeof self.found, "%.240s.tif", prefix);
    const char *ending = strrchr(example, '.'), *number = found ? after(example, prefix) : ending;
    if (!number)
        return vxc_reading_try(reading, vxc_no_memory(reading->report));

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
        vxc_reading_set_text(reading, "projections", from, path);
    return found;
}
