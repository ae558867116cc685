/* Which of a folder's images are the views, and whether any view is missing.
 *
 * A field is a run of digits in a path. A family is the paths that differ only in their fields. */
#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "io/files.h"
#include "io/listing.h"
#include "io/names.h"

enum { EVERY_FIELD = -1, NO_FIELD = -2 };

static const char *field_at(const char *path, int field) {
    for (path += strcspn(path, VXC_DIGITS); field > 0; field--) {
        path += strspn(path, VXC_DIGITS);
        path += strcspn(path, VXC_DIGITS);
    }
    return path;
}

static uint64_t number_at(const char *path, int field) {
    return strtoull(field_at(path, field), NULL, 10);
}

/* Orders paths by all but the digits of one field, or of every field. */
static int compare_families(const char *a, const char *b, int counter) {
    int order = 0;
    for (int field = 0; !order && (*a || *b);) {
        size_t a_digits = strspn(a, VXC_DIGITS), b_digits = strspn(b, VXC_DIGITS);
        if (a_digits && b_digits) {
            if (counter != EVERY_FIELD && field != counter)
                order = strncmp(a, b, VXC_MAX(a_digits, b_digits));
            a += a_digits;
            b += b_digits;
            field++;
        } else {
            order = tolower((unsigned char)*a++) - tolower((unsigned char)*b++);
        }
    }
    return order;
}

static int compare_members(const void *left, const void *right, void *counter) {
    const char *a = *(char *const *)left, *b = *(char *const *)right;
    int order = compare_families(a, b, *(const int *)counter);
    return order ? order : vxc_compare_numbered(a, b);
}

static void swap(char **a, char **b) {
    char *first = *a;
    *a = *b;
    *b = first;
}

/* Moves the largest family to the front, in order, and makes `count` its size. A tie is refused,
 * unless `where` is NULL. */
static vxc_status keep_largest(char **paths, size_t *count, int counter, const char *where,
                               vxc_report *report) {
    qsort_r(paths, *count, sizeof *paths, compare_members, &counter);
    size_t best = 0, most = 0, rival = 0;
    for (size_t start = 0, end = 1; start < *count; start = end++) {
        while (end < *count && compare_families(paths[start], paths[end], counter) == 0)
            end++;
        if (end - start == most)
            rival = start;
        if (end - start > most) {
            best = rival = start;
            most = end - start;
        }
    }
    if (rival != best && where)
        return vxc_refuse(report,
                          "%s holds no one series of views: %s and %s belong to different ones of "
                          "equal length. Set `projections` to a file, or to a pattern that matches "
                          "only the views, which must be numbered",
                          where, vxc_base_name(paths[best]), vxc_base_name(paths[rival]));
    for (size_t i = 0; i < most; i++)
        swap(&paths[i], &paths[best + i]);
    *count = most;
    return VXC_OK;
}

/* The field that counts a family's members: of those that always grow, the one with the fewest
 * numbers left out. Others may hold an angle or a time. `last_varying` is for when there is none.
 */
static int find_counter(char *const *paths, size_t count, int *last_varying) {
    int counter = NO_FIELD;
    uint64_t least_span = UINT64_MAX;
    for (int field = 0; *field_at(paths[0], field); field++) {
        uint64_t first = number_at(paths[0], field), previous = first;
        bool grows = true;
        for (size_t i = 1; i < count; i++) {
            uint64_t number = number_at(paths[i], field);
            grows &= number > previous;
            if (number != previous)
                *last_varying = field;
            previous = number;
        }
        if (grows && previous - first < least_span) {
            least_span = previous - first;
            counter = field;
        }
    }
    return counter;
}

static vxc_status refuse_repeats(char *const *paths, size_t count, vxc_report *report) {
    for (size_t i = 1; i < count; i++)
        if (vxc_compare_numbered(paths[i - 1], paths[i]) == 0)
            return vxc_refuse(report, "%s and %s have the same number; remove one of them",
                              paths[i - 1], vxc_base_name(paths[i]));
    return VXC_OK;
}

static vxc_status check_holes(char *const *paths, size_t count, int counter, bool holes_warn,
                              vxc_report *report) {
    uint64_t stride = UINT64_MAX, missing = 0;
    for (size_t i = 1; i < count; i++) {
        uint64_t step = number_at(paths[i], counter) - number_at(paths[i - 1], counter);
        stride = VXC_CLAMP(step, 1, stride);
    }
    const char *before = NULL;
    for (size_t i = 1; i < count; i++) {
        uint64_t step = number_at(paths[i], counter) - number_at(paths[i - 1], counter);
        if (step > stride) {
            missing += (step - 1) / stride;
            before = before ? before : paths[i - 1];
        }
    }
    if (!before)
        return VXC_OK;

    char hole[VXC_MESSAGE_SIZE], others[64] = "";
    const char *digits = field_at(before, counter);
    int width = (int)strspn(digits, VXC_DIGITS);
    if (missing > 1)
        vxc_format(others, sizeof others, ", with %" PRIu64 " more,", missing - 1);
    vxc_format(hole, sizeof hole, "%.*s%0*" PRIu64 "%s%s is missing from a series of %zu files",
               (int)(digits - before), before, width, number_at(before, counter) + stride,
               digits + width, others, count);
    if (!holes_warn)
        return vxc_refuse(report, "%s; restore it, or list the angles of the others in `angles`",
                          hole);
    vxc_warn(report, "numbering-gap", "%s; the listed angles go to the files that are there", hole);
    return VXC_OK;
}

/* Whether two names differ only in their numbers, if those may have signs and decimal points. */
static bool same_but_numbers(const char *a, const char *b) {
    for (;; a++, b++) {
        a += strspn(a, VXC_DIGITS ".-");
        b += strspn(b, VXC_DIGITS ".-");
        if (tolower((unsigned char)*a) != tolower((unsigned char)*b) || !*a)
            return !*a && !*b;
    }
}

/* In p_3.2, p_4 and p_4.8 the whole numbers make a family of their own, but are views too. */
static vxc_status refuse_kin(const vxc_inputs *files, size_t count, vxc_report *report) {
    const char *member = vxc_base_name(files->paths[0]);
    for (size_t i = count; i < files->count; i++) {
        const char *name = vxc_base_name(files->paths[i]);
        if (strpbrk(name, VXC_DIGITS) && same_but_numbers(name, member) &&
            compare_families(name, member, EVERY_FIELD) != 0)
            return vxc_refuse(
                report,
                "%s and %s look like views of one scan, but are not numbered alike, so "
                "their order is not known; number the views 0, 1, 2 and so on, or set "
                "`projections` to a pattern that matches only them",
                files->paths[i], member);
    }
    return VXC_OK;
}

static void warn_of_strays(const vxc_inputs *files, size_t count, const char *where,
                           vxc_report *report) {
    enum { MOST_NAMED = 5 };
    bool simulated = strncmp(vxc_base_name(files->paths[0]), "view_", 5) == 0;
    char names[VXC_MESSAGE_SIZE / 2] = "";
    size_t strays = 0;
    for (size_t i = count; i < files->count; i++) {
        const char *name = vxc_base_name(files->paths[i]);
        size_t used = strlen(names);
        if (!(simulated && strcmp(name, "truth.tif") == 0) && strays++ < MOST_NAMED)
            vxc_format(names + used, sizeof names - used, "%s%s", used ? ", " : "", name);
    }
    if (strays)
        vxc_warn(report, "stray-files",
                 "the views in %s are %s%s; passed over %zu other image%s: %s%s", where,
                 vxc_base_name(files->paths[0]), count > 1 ? " onward" : "", strays,
                 strays > 1 ? "s" : "", names, strays > MOST_NAMED ? ", ..." : "");
}

vxc_status vxc_choose_series(vxc_inputs *files, size_t *count, const char *where, bool holes_warn,
                             vxc_report *report) {
    char **paths = files->paths;
    *count = 0;
    for (size_t i = 0; i < files->count; i++)
        if (vxc_named_as(vxc_base_name(paths[i])) == VXC_NAMED_OTHER) /* the rest may be more */
            swap(&paths[(*count)++], &paths[i]);
    if (!*count)
        *count = files->count;

    VXC_TRY(keep_largest(paths, count, EVERY_FIELD, where, report));
    VXC_TRY(refuse_repeats(paths, *count, report));
    int last_varying = 0, counter = find_counter(paths, *count, &last_varying);
    if (counter == NO_FIELD) { /* several series in one family, such as a1_000 and a2_000 */
        counter = last_varying;
        VXC_TRY(keep_largest(paths, count, counter, where, report));
    }
    VXC_TRY(refuse_kin(files, *count, report));
    VXC_TRY(check_holes(paths, *count, counter, holes_warn, report));
    warn_of_strays(files, *count, where, report);
    return VXC_OK;
}

vxc_status vxc_choose_growing_series(vxc_inputs *files, size_t *count, int *counter,
                                     vxc_report *report) {
    char **paths = files->paths;
    *count = 0;
    for (size_t i = 0; i < files->count; i++) {
        const char *name = vxc_base_name(paths[i]);
        if (strpbrk(name, VXC_DIGITS) && vxc_named_as(name) == VXC_NAMED_OTHER)
            swap(&paths[(*count)++], &paths[i]);
    }
    if (!*count)
        return VXC_OK;
    VXC_TRY(keep_largest(paths, count, EVERY_FIELD, NULL, report));
    VXC_TRY(refuse_repeats(paths, *count, report));
    int last_varying = 0;
    if (*count == 1) {
        for (*counter = 0; *field_at(paths[0], *counter + 1);)
            ++*counter;
    } else if ((*counter = find_counter(paths, *count, &last_varying)) == NO_FIELD) {
        *counter = last_varying;
        VXC_TRY(keep_largest(paths, count, *counter, NULL, report));
    }
    return refuse_kin(files, *count, report);
}

uint64_t vxc_series_number(const char *path, int counter) {
    return number_at(path, counter);
}

char *vxc_series_name(char *name, size_t size, const char *member, int counter, uint64_t number) {
    const char *digits = field_at(member, counter);
    const char *start = VXC_MIN(vxc_base_name(member), digits);
    int width = (int)strspn(digits, VXC_DIGITS);
    return vxc_format(name, size, "%.*s%0*" PRIu64 "%s", (int)(digits - start), start, width,
                      number, digits + width);
}
