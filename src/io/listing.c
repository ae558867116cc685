#include "io/listing.h"

#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/files.h"

vxc_status vxc_inputs_add(vxc_inputs *inputs, const char *path, vxc_report *report) {
    if (!inputs)
        return VXC_OK;
    if (inputs->count == inputs->capacity) {
        size_t capacity = 2 * inputs->capacity + 16;
        char **paths = realloc(inputs->paths, capacity * sizeof *paths);
        if (!paths)
            return vxc_no_memory(report);
        inputs->paths = paths;
        inputs->capacity = capacity;
    }
    char *copy = strdup(path);
    if (!copy)
        return vxc_no_memory(report);
    inputs->paths[inputs->count++] = copy;
    return VXC_OK;
}

void vxc_inputs_free(vxc_inputs *inputs) {
    if (!inputs)
        return;
    for (size_t i = 0; i < inputs->count; i++)
        free(inputs->paths[i]);
    free(inputs->paths);
    *inputs = (vxc_inputs){0};
}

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

/* The length of the longest start of the path that is a folder as it stands, with its slash. */
static size_t literal_length(const char *path) {
    char start[VXC_PATH_SIZE];
    size_t length = strlen(path);
    while (length && (path[length - 1] != '/' ||
                      !vxc_is_folder(vxc_format(start, sizeof start, "%.*s", (int)length, path))))
        length--;
    return length;
}

/* Escapes the first `literal` characters, and lets the ending match in any letter case. The
 * pattern takes up to four characters for each one of the path. */
static void make_pattern(char *pattern, const char *path, size_t literal) {
    const char *ending = strrchr(path + literal, '.');
    if (ending && strpbrk(ending, "[]\\/"))
        ending = NULL;
    for (const char *c = path; *c; c++) {
        if (c < path + literal && strchr("*?[\\", *c))
            *pattern++ = '\\';
        if (ending && c > ending && isalpha((unsigned char)*c)) {
            *pattern++ = '[';
            *pattern++ = (char)tolower((unsigned char)*c);
            *pattern++ = (char)toupper((unsigned char)*c);
            *pattern++ = ']';
        } else {
            *pattern++ = *c;
        }
    }
    *pattern = '\0';
}

static vxc_status whole_pattern(char whole[VXC_PATH_SIZE], const char *path, vxc_report *report) {
    return vxc_is_folder(path) ? vxc_path_join(whole, path, "*", report)
                               : vxc_path_join(whole, ".", path, report);
}

vxc_status vxc_list_files(vxc_inputs *files, const char *path, bool (*wanted)(const char *path),
                          vxc_report *report) {
    char whole[VXC_PATH_SIZE], folder[VXC_PATH_SIZE], pattern[4 * VXC_PATH_SIZE];
    VXC_TRY(whole_pattern(whole, path, report));
    size_t literal = literal_length(whole);
    if (!strpbrk(whole + literal, "*?[")) {
        errno = ENOENT;
        return vxc_cannot_read(path, report);
    }
    if (access(vxc_format(folder, sizeof folder, "%.*s.", (int)literal, whole), R_OK | X_OK) != 0)
        return vxc_cannot_read(path, report);
    make_pattern(pattern, whole, literal);

    /* GLOB_MARK ends folders with a slash, so that none is taken for a file by its ending. */
    glob_t found = {0};
    vxc_status status = glob(pattern, GLOB_NOSORT | GLOB_MARK, NULL, &found) == GLOB_NOSPACE
                            ? vxc_no_memory(report)
                            : VXC_OK;
    for (size_t i = 0; status == VXC_OK && i < found.gl_pathc; i++)
        if (wanted(found.gl_pathv[i]))
            status = vxc_inputs_add(files, found.gl_pathv[i], report);
    globfree(&found);
    if (files->count)
        qsort(files->paths, files->count, sizeof *files->paths, compare_paths);
    return status;
}

bool vxc_would_list(char listed[VXC_PATH_SIZE], const char *path, const vxc_inputs *files,
                    const char *added) {
    char whole[VXC_PATH_SIZE], folder[VXC_PATH_SIZE], pattern[4 * VXC_PATH_SIZE];
    struct stat target, about;
    if (vxc_is_file(path) || whole_pattern(whole, path, NULL) != VXC_OK ||
        stat(vxc_folder_of(folder, added), &target) != 0)
        return false;
    make_pattern(pattern, whole, literal_length(whole));
    if (fnmatch(vxc_base_name(pattern), vxc_base_name(added), FNM_PERIOD) != 0)
        return false;
    for (size_t i = 0; i < files->count; i++) {
        const char *file = files->paths[i];
        vxc_format(listed, VXC_PATH_SIZE, "%.*s%s", (int)(vxc_base_name(file) - file), file,
                   vxc_base_name(added));
        if (stat(vxc_folder_of(folder, file), &about) == 0 && about.st_dev == target.st_dev &&
            about.st_ino == target.st_ino)
            return true;
    }
    return false;
}
