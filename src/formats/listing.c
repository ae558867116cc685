#include "formats/listing.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int vxc_compare_numbered(const char *a, const char *b) {
    int order = 0;
    while (!order && (*a || *b)) {
        if (isdigit((unsigned char)*a) && isdigit((unsigned char)*b)) {
            a += strspn(a, "0");
            b += strspn(b, "0");
            size_t a_digits = strspn(a, VXC_DIGITS), b_digits = strspn(b, VXC_DIGITS);
            order = a_digits == b_digits ? memcmp(a, b, a_digits) : (a_digits < b_digits ? -1 : 1);
            a += a_digits;
            b += b_digits;
        } else {
            order = tolower((unsigned char)*a++) - tolower((unsigned char)*b++);
        }
    }
    return order;
}

static int compare_paths(const void *left, const void *right) {
    const char *a = *(char *const *)left, *b = *(char *const *)right;
    int order = vxc_compare_numbered(a, b);
    return order ? order : strcmp(a, b);
}

void vxc_sort_files(vxc_inputs *files) {
    if (files->count)
        qsort(files->paths, files->count, sizeof *files->paths, compare_paths);
}

/* Escapes the longest start of the path that is a folder as it stands, and returns its length. The
 * ending matches in any letter case. The pattern takes four times the path's room. */
static size_t make_pattern(char *pattern, const char *path) {
    size_t literal = strlen(path);
    while (literal &&
           (path[literal - 1] != '/' ||
            !vxc_is_folder(vxc_format(pattern, VXC_PATH_SIZE, "%.*s", (int)literal, path))))
        literal--;
    const char *ending = strrchr(path + literal, '.');
    if (ending && strpbrk(ending, "[]\\/"))
        ending = NULL;
    for (const char *c = path; *c; c++) {
        if (c < path + literal && strchr("*?[\\", *c))
            *pattern++ = '\\';
        unsigned char letter = (unsigned char)*c;
        if (ending && c > ending && isalpha(letter))
            pattern += sprintf(pattern, "[%c%c]", tolower(letter), toupper(letter));
        else
            *pattern++ = *c;
    }
    *pattern = '\0';
    return literal;
}

static vxc_status whole_pattern(char whole[VXC_PATH_SIZE], const char *path, vxc_report *report) {
    return vxc_is_folder(path) ? vxc_path_join(whole, path, "*", report)
                               : vxc_path_join(whole, ".", path, report);
}

typedef struct {
    vxc_inputs *files;
    bool (*wanted)(const char *path);
} selection;

static bool add_if_wanted(void *context, const char *path) {
    const selection *self = context;
    return !self->wanted(path) || vxc_inputs_add(self->files, path, NULL) == VXC_OK;
}

vxc_status vxc_list_files(vxc_inputs *files, const char *path, bool (*wanted)(const char *path),
                          vxc_report *report) {
    char whole[VXC_PATH_SIZE], folder[VXC_PATH_SIZE], pattern[4 * VXC_PATH_SIZE];
    VXC_TRY(whole_pattern(whole, path, report));
    size_t literal = make_pattern(pattern, whole);
    if (!strpbrk(whole + literal, "*?[")) {
        errno = ENOENT;
        return vxc_cannot_read(path, report);
    }
    if (!vxc_os_allows(vxc_format(folder, sizeof folder, "%.*s.", (int)literal, whole),
                       VXC_OS_MAY_READ | VXC_OS_MAY_ENTER))
        return vxc_cannot_read(path, report);
    if (!vxc_os_visit_matches(pattern, add_if_wanted,
                              &(selection){.files = files, .wanted = wanted}))
        return vxc_no_memory(report);
    vxc_sort_files(files);
    return VXC_OK;
}

bool vxc_would_list(char listed[VXC_PATH_SIZE], const char *path, const vxc_inputs *files,
                    const char *added) {
    char whole[VXC_PATH_SIZE], folder[VXC_PATH_SIZE], pattern[4 * VXC_PATH_SIZE];
    vxc_os_info target = vxc_os_stat(vxc_folder_of(folder, added));
    if (vxc_is_file(path) || whole_pattern(whole, path, NULL) != VXC_OK)
        return false;
    make_pattern(pattern, whole);
    if (!vxc_os_matches(vxc_base_name(pattern), vxc_base_name(added)))
        return false;
    for (size_t i = 0; i < files->count; i++) {
        const char *file = files->paths[i];
        vxc_format(listed, VXC_PATH_SIZE, "%.*s%s", (int)(vxc_base_name(file) - file), file,
                   vxc_base_name(added));
        if (vxc_os_same(vxc_os_stat(vxc_folder_of(folder, file)), target))
            return true;
    }
    return false;
}
