/* Which of a folder's images are the views, and whether any view is missing.
 *
 * A field is a run of digits in a path. A family is the paths that differ only in their fields. */
#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "formats/listing.h"

enum { EVERY_FIELD = -1, NO_FIELD = -2 };

static const char *field_at(const char *path, int field) {
    for (path += strcspn(path, VXC_DIGITS); field > 0; field--) {
        path += strspn(path, VXC_DIGITS);
        path += strcspn(path, VXC_DIGITS);
    }
    return path;
}

uint64_t vxc_series_number(const char *path, int field) {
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

static int compare_by_field(const void *left, const void *right, void *field) {
    uint64_t a = vxc_series_number(*(char *const *)left, *(const int *)field);
    uint64_t b = vxc_series_number(*(char *const *)right, *(const int *)field);
    return (a > b) - (a < b);
}

/* How a field would number a family's members. */
typedef struct {
    bool distinct, even; /* no two have the same number; all steps are equal */
    uint64_t span;
} numbers;

/* Leaves the paths in the order of that field. */
static numbers sort_by_field(char **paths, size_t count, int field) {
    qsort_r(paths, count, sizeof *paths, compare_by_field, &field);
    numbers found = {.distinct = true, .even = true};
    for (size_t i = 1; i < count; i++) {
        uint64_t step = vxc_series_number(paths[i], field) - vxc_series_number(paths[i - 1], field);
        found.distinct &= step > 0;
        found.even &= found.span == step * (i - 1);
        found.span += step;
    }
    return found;
}

static bool grows(char *const *paths, size_t count, int field) {
    for (size_t i = 1; i < count; i++)
        if (compare_by_field(&paths[i - 1], &paths[i], &field) >= 0)
            return false;
    return true;
}

/* Sorts a family by the field that counts it: of those that differ in every name, the one with the
 * fewest numbers left out. Others may hold an angle, which can wrap or fall, or a time. If there is
 * none, `last_varying` may still tell several series apart. */
static int find_counter(char **paths, size_t count, int *last_varying, vxc_report *report) {
    int counter = NO_FIELD;
    uint64_t least = UINT64_MAX;
    for (int field = 0; *field_at(paths[0], field); field++) {
        numbers found = sort_by_field(paths, count, field);
        if (found.span)
            *last_varying = field;
        if (found.distinct && (found.span < least || count == 1)) { /* a lone file's last field */
            least = found.span;
            counter = field;
        }
    }
    for (int field = 0; counter != NO_FIELD && *field_at(paths[0], field); field++) {
        numbers rival = sort_by_field(paths, count, field);
        bool as_likely = rival.span == least || (rival.even && least >= count);
        if (rival.distinct && as_likely && !grows(paths, count, counter))
            vxc_warn(report, "order-ambiguous",
                     "in names such as %s, either %.*s or %.*s may count the views, and they give "
                     "different orders; the former is used. If that is wrong, rename the files, or "
                     "list their `angles` in that order",
                     vxc_base_name(paths[0]), (int)strspn(field_at(paths[0], counter), VXC_DIGITS),
                     field_at(paths[0], counter),
                     (int)strspn(field_at(paths[0], field), VXC_DIGITS), field_at(paths[0], field));
    }
    if (counter != NO_FIELD)
        sort_by_field(paths, count, counter);
    return counter;
}

static vxc_status check_holes(char *const *paths, size_t count, int counter, bool holes_warn,
                              vxc_report *report) {
    uint64_t stride = UINT64_MAX, missing = 0;
    for (size_t i = 1; i < count; i++) {
        uint64_t step =
            vxc_series_number(paths[i], counter) - vxc_series_number(paths[i - 1], counter);
        stride = VXC_CLAMP(step, 1, stride);
    }
    const char *before = NULL;
    for (size_t i = 1; i < count; i++) {
        uint64_t step =
            vxc_series_number(paths[i], counter) - vxc_series_number(paths[i - 1], counter);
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
               (int)(digits - before), before, width, vxc_series_number(before, counter) + stride,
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
        a += strspn(a, VXC_DIGITS ".+-");
        b += strspn(b, VXC_DIGITS ".+-");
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

/* Narrows the first `count` files to one series, and finds the field that counts it. */
static vxc_status keep_series(vxc_inputs *files, size_t *count, int *counter, const char *where,
                              vxc_report *report) {
    char **paths = files->paths;
    VXC_TRY(keep_largest(paths, count, EVERY_FIELD, where, report));
    for (size_t i = 1; i < *count; i++)
        if (vxc_compare_numbered(paths[i - 1], paths[i]) == 0)
            return vxc_refuse(report, "%s and %s have the same number; remove one of them",
                              paths[i - 1], vxc_base_name(paths[i]));
    int last_varying = 0;
    *counter = find_counter(paths, *count, &last_varying, report);
    if (*counter == NO_FIELD) { /* several series in one family, such as a1_000 and a2_000 */
        *counter = last_varying;
        VXC_TRY(keep_largest(paths, count, *counter, where, report));
    }
    return refuse_kin(files, *count, report);
}

void vxc_warn_of_strays(const vxc_inputs *files, size_t count, const char *where,
                        vxc_report *report) {
    char *const *paths = files->paths;
    enum { MOST_NAMED = 5 };
    bool simulated = strncmp(vxc_base_name(paths[0]), "view_", 5) == 0;
    char names[VXC_MESSAGE_SIZE / 2] = "";
    size_t strays = 0;
    for (size_t i = count; i < files->count; i++) {
        const char *name = vxc_base_name(paths[i]);
        if (!(simulated && strcmp(name, "truth.tif") == 0) && strays++ < MOST_NAMED)
            vxc_append(names, sizeof names, ", ", "%s", name);
    }
    if (strays)
        vxc_warn(report, "stray-files",
                 "the views in %s are %s%s; passed over %zu other image%s: %s%s", where,
                 vxc_base_name(paths[0]), count > 1 ? " onward" : "", strays, strays > 1 ? "s" : "",
                 names, strays > MOST_NAMED ? ", ..." : "");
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

    int counter;
    VXC_TRY(keep_series(files, count, &counter, where, report));
    VXC_TRY(check_holes(paths, *count, counter, holes_warn, report));
    vxc_warn_of_strays(files, *count, where, report);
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
    return *count ? keep_series(files, count, counter, NULL, report) : VXC_OK;
}

char *vxc_series_name(char *name, size_t size, const char *member, int counter, uint64_t number) {
    const char *digits = field_at(member, counter);
    const char *start = VXC_MIN(vxc_base_name(member), digits);
    int width = (int)strspn(digits, VXC_DIGITS);
    return vxc_format(name, size, "%.*s%0*" PRIu64 "%s", (int)(digits - start), start, width,
                      number, digits + width);
}
