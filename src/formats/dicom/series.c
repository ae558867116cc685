/* Finding the series among DICOM files, whose names often mean nothing. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "formats/dicom/file.h"

typedef struct {
    char *path;
    uint64_t series; /* a hash of its UID */
    double number;   /* -INFINITY if it has none */
    double frames;   /* 0 in a report, which has no pixels */
} instance;

/* A file of another series need not be one that can be read. One without a series may be a view
 * that is cut off. */
static vxc_status identify(instance *one, char *path, vxc_report *report) {
    vxc_dicom file;
    bool has_series = false;
    *one = (instance){.path = path};
    if (vxc_dicom_parse(&file, path, report) == VXC_OK) {
        const char *uid = VXC_DICOM_WORD(&file, 0, DICOM_SERIES_UID, 0);
        has_series = *uid;
        one->series = vxc_hash(0, uid, strlen(uid));
        one->number = vxc_dicom_number(&file, 0, DICOM_INSTANCE_NUMBER, 0, -INFINITY);
        one->frames = file.pixels.present ? vxc_dicom_number(&file, 0, DICOM_FRAMES, 0, 1) : 0;
    }
    VXC_TRY(vxc_dicom_close(&file));
    if (!has_series)
        vxc_dicom_open(&file, path, report);
    return vxc_dicom_close(&file);
}

static int compare(const void *left, const void *right) {
    const instance *a = left, *b = right;
    if (a->series != b->series)
        return a->series < b->series ? -1 : 1;
    return (a->number > b->number) - (a->number < b->number);
}

static vxc_status check_holes(const instance *series, size_t count, bool holes_warn,
                              vxc_report *report) {
    double step = INFINITY;
    for (size_t i = 1; i < count; i++)
        step = fmin(step, series[i].number - series[i - 1].number);
    for (const instance *one = series; one + 1 < series + count; one++) {
        if (one[1].number - one->number == step)
            continue;
        char hole[VXC_MESSAGE_SIZE];
        vxc_format(hole, sizeof hole,
                   "Instance Number %.0f, after %s, is missing from a series of %zu files",
                   one->number + step, one->path, count);
        if (!holes_warn)
            return vxc_refuse(report,
                              "%s; restore it, or list the angles of the others in `angles`", hole);
        vxc_warn(report, "numbering-gap", "%s; the listed angles go to the files that are there",
                 hole);
        break;
    }
    return VXC_OK;
}

/* Takes the series with the most frames, unless its numbers do not tell its files apart. */
static vxc_status choose(vxc_inputs *files, size_t *chosen, instance *all, size_t count,
                         bool holes_warn, vxc_report *report) {
    qsort(all, count, sizeof *all, compare);
    size_t best = 0, members = 0, rival = 0;
    double most = 0;
    for (size_t start = 0, end = 0; start < count; start = end) {
        double frames = 0;
        while (end < count && all[end].series == all[start].series)
            frames += all[end++].frames;
        rival = frames >= most ? start : rival;
        if (frames > most) {
            best = start;
            members = end - start;
            most = frames;
        }
    }
    bool distinct = most > 1;
    for (size_t i = best + 1; i < best + members; i++)
        distinct &= isfinite(all[i - 1].number) && all[i].number > all[i - 1].number;
    if (!distinct)
        return VXC_OK;
    if (rival != best)
        return vxc_refuse(report,
                          "%s and %s belong to different DICOM series of equal length; set "
                          "`projections` to a folder or a pattern with only one",
                          all[best].path, vxc_base_name(all[rival].path));
    for (size_t i = 0; i < count; i++)
        files->paths[i] = all[(best + i) % count].path;
    *chosen = members;
    return check_holes(all + best, members, holes_warn, report);
}

vxc_status vxc_dicom_arrange(vxc_inputs *files, size_t *count, bool holes_warn,
                             vxc_report *report) {
    size_t candidates = *count;
    instance *all = malloc(candidates * sizeof *all);
    vxc_status status = all ? VXC_OK : vxc_no_memory(report);
    *count = 0;
    for (size_t i = 0; status == VXC_OK && i < candidates; i++)
        status = identify(&all[i], files->paths[i], report);
    if (status == VXC_OK)
        status = choose(files, count, all, candidates, holes_warn, report);
    free(all);
    return status;
}
