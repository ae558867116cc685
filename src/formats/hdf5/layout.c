#include "formats/hdf5/layout.h"

#ifdef VXC_HAS_HDF5
#include <stdlib.h>
#include <string.h>

enum { ALIGNMENT = -1, INVALID = 3 }; /* the keys of frames that are left out */

/* Keeps the name if there is such a link, and none has been kept yet. */
static void take(char kept[VXC_HDF5_NAME], const vxc_hdf5 *file, const char *name) {
    if (!*kept && vxc_hdf5_has(file, name))
        vxc_format(kept, VXC_HDF5_NAME, "%s", name);
}

typedef struct {
    vxc_hdf5_layout *layout;
    double pixels;              /* of the best detector's frames */
    char broken[VXC_HDF5_NAME]; /* frames that cannot be opened */
    char nxtomo[VXC_HDF5_NAME]; /* an entry that says it is one */
} search;

/* Counters are recorded as detectors too, so the one with the largest frames is taken. */
static void try_detector(search *self, const vxc_hdf5 *file, const char *entry, const char *group) {
    hsize_t shape[H5S_MAX_RANK];
    if (!vxc_hdf5_has(file, VXC_HDF5_CHILD(group, "image_key")) ||
        !vxc_hdf5_has(file, VXC_HDF5_CHILD(group, "data")))
        return;
    int rank = vxc_hdf5_shape(shape, file, VXC_HDF5_CHILD(group, "data"));
    if (rank < 0)
        vxc_format(self->broken, sizeof self->broken, "%s/data", group);
    if (rank != 3 || (double)shape[1] * (double)shape[2] <= self->pixels)
        return;
    self->pixels = (double)shape[1] * (double)shape[2];
    vxc_hdf5_layout *layout = memset(self->layout, 0, sizeof *layout);
    for (int role = 0; role < VXC_COUNT(layout->frames); role++)
        take(layout->frames[role], file, VXC_HDF5_CHILD(group, "data"));
    take(layout->key, file, VXC_HDF5_CHILD(group, "image_key"));
    take(layout->control, file, VXC_HDF5_CHILD(group, "image_key_control"));
    take(layout->control, file, VXC_HDF5_CHILD(entry, "data/image_key_control"));
    take(layout->detector, file, group);
    take(layout->sample, file, VXC_HDF5_CHILD(entry, "sample"));
    take(layout->source, file, VXC_HDF5_CHILD(entry, "instrument/source"));
    take(layout->angles, file, VXC_HDF5_CHILD(entry, "sample/rotation_angle"));
    take(layout->angles, file, VXC_HDF5_CHILD(entry, "data/rotation_angle"));
    /* Diamond's files have no rotation_angle, but list the stage's positions beside the frames. */
    char name[VXC_HDF5_NAME];
    hsize_t frames = shape[0];
    for (int i = 0; !*layout->angles &&
                    vxc_hdf5_member(name, file, VXC_HDF5_CHILD(entry, vxc_base_name(group)), i);
         i++) {
        if (!strcasestr(vxc_base_name(name), "theta") && !strcasestr(vxc_base_name(name), "rot"))
            continue;
        rank = vxc_hdf5_shape(shape, file, name);
        if (rank < 0 || (rank == 1 && shape[0] == frames))
            take(layout->angles, file, name);
    }
}

static void try_entry(search *self, const vxc_hdf5 *file, const char *entry) {
    char instrument[VXC_HDF5_NAME] = "", name[VXC_HDF5_NAME];
    const char *definition = vxc_hdf5_text(name, file, VXC_HDF5_CHILD(entry, "definition"));
    if (vxc_compare_words(definition, "NXtomo") == 0)
        take(self->nxtomo, file, entry);
    take(instrument, file, VXC_HDF5_CHILD(entry, "instrument"));
    for (int i = 0; *instrument && vxc_hdf5_member(name, file, instrument, i); i++)
        try_detector(self, file, entry, name);
    try_detector(self, file, entry, VXC_HDF5_CHILD(entry, "data"));
}

/* A scan is an entry at the top, or a subentry of one. */
static vxc_status find_nexus(vxc_hdf5_layout *layout, const vxc_hdf5 *file, vxc_report *report) {
    char entry[VXC_HDF5_NAME], inner[VXC_HDF5_NAME], broken[VXC_HDF5_NAME] = "";
    char nxtomo[VXC_HDF5_NAME] = "";
    for (int i = 0; vxc_hdf5_member(entry, file, "", i); i++) {
        vxc_hdf5_layout found = {0};
        search self = {.layout = &found, .pixels = 1};
        for (int j = 0; vxc_hdf5_member(inner, file, entry, j); j++)
            try_entry(&self, file, inner);
        try_entry(&self, file, entry);
        if (*found.key && *layout->key) {
            vxc_warn(report, "several-scans", "%s holds several scans; %s is read, and not %s",
                     file->path, layout->frames[0], found.frames[0]);
            break;
        }
        if (*found.key)
            *layout = found;
        take(broken, file, self.broken);
        take(nxtomo, file, self.nxtomo);
    }
    hid_t dataset;
    if (!*layout->key && *broken) {
        VXC_TRY(vxc_hdf5_dataset(&dataset, file, broken, H5P_DEFAULT, report));
        H5Dclose(dataset);
    }
    if (!*layout->key && *nxtomo)
        return vxc_refuse(report,
                          "%s: %s is NXtomo, but has no stack with an image_key to tell views from "
                          "flats and darks; add instrument/detector/image_key beside the data",
                          file->path, nxtomo);
    return VXC_OK;
}

typedef struct {
    const vxc_hdf5 *file;
    char names[2][VXC_HDF5_NAME];
    int count;
} stacks;

static herr_t note_stack(hid_t group, const char *name, const H5L_info_t *link, void *user) {
    stacks *self = user;
    hsize_t shape[H5S_MAX_RANK];
    if (link->type != H5L_TYPE_SOFT && vxc_hdf5_shape(shape, self->file, name) == 3)
        vxc_format(self->names[self->count++], VXC_HDF5_NAME, "/%s", name);
    return self->count == 2;
}

vxc_status vxc_hdf5_find(vxc_hdf5_layout *layout, const vxc_hdf5 *file, vxc_report *report) {
    *layout = (vxc_hdf5_layout){0};
    if (vxc_hdf5_has(file, "/exchange/data")) {
        take(layout->frames[VXC_ROLE_VIEWS], file, "/exchange/data");
        take(layout->frames[VXC_ROLE_FLATS], file, "/exchange/data_white");
        take(layout->frames[VXC_ROLE_DARKS], file, "/exchange/data_dark");
        take(layout->dark_value, file, "/process/acquisition/dark_fields/dark_field_value");
        take(layout->angles, file, "/exchange/theta");
        layout->in_metres = true;
        take(layout->detector, file, "/measurement/instrument/detector");
        take(layout->source, file, "/measurement/instrument/source");
        return VXC_OK;
    }
    VXC_TRY(find_nexus(layout, file, report));
    if (*layout->key)
        return VXC_OK;
    stacks found = {.file = file};
    if (H5Lvisit(file->id, H5_INDEX_NAME, H5_ITER_INC, note_stack, &found) < 0)
        return vxc_hdf5_damaged(file->path, report);
    if (found.count > 1)
        return vxc_refuse(report,
                          "%s is neither Data Exchange nor NXtomo, and holds several stacks, such "
                          "as %s and %s; link the views as /exchange/data",
                          file->path, found.names[0], found.names[1]);
    if (!found.count)
        return vxc_refuse(report,
                          "%s holds no stack of images; store the views as /exchange/data, or copy "
                          "the files that it links to along with it",
                          file->path);
    take(layout->frames[VXC_ROLE_VIEWS], file, found.names[0]);
    return VXC_OK;
}

static vxc_status measure(vxc_hdf5_frames *frames, const vxc_hdf5 *file, const char *name,
                          vxc_report *report) {
    hid_t dataset;
    VXC_TRY(vxc_hdf5_dataset(&dataset, file, name, H5P_DEFAULT, report));
    H5Dclose(dataset);
    hsize_t shape[H5S_MAX_RANK];
    int rank = frames->rank = vxc_hdf5_shape(shape, file, name);
    if (rank != 2 && rank != 3)
        return vxc_refuse(report, "%s: %s has %d axes; store it as [view][row][column]", file->path,
                          name, rank);
    /* Data Exchange names the axes, as theta:y:x, or as y:theta:x for sinograms. */
    char text[VXC_HDF5_NAME];
    const char *axes = vxc_hdf5_attribute(text, file, name, "axes"), *last = strrchr(axes, ':');
    if (last && (strcmp(last, ":y") == 0 || strncmp(last, ":theta", 6) == 0))
        return vxc_refuse(report, "%s: %s has the axes %s; store it as theta:y:x or y:theta:x",
                          file->path, name, axes);
    frames->frame_axis = rank == 3 && strncmp(axes, "y:", 2) == 0;
    hsize_t total = rank == 3 ? shape[frames->frame_axis] : 1;
    if (!total)
        return VXC_OK;
    vxc_source extents;
    VXC_TRY(vxc_source_set_shape(&extents, file->path, (int64_t)total,
                                 (int64_t)shape[rank - 2 - frames->frame_axis],
                                 (int64_t)shape[rank - 1], report));
    frames->total = extents.views;
    frames->rows = extents.rows;
    frames->columns = extents.columns;
    return VXC_OK;
}

/* Reads each frame's role. Free the table's numbers, also after a failure. */
static vxc_status read_keys(vxc_table *keys, int total, const vxc_hdf5 *file, const char *name,
                            vxc_report *report) {
    if (!*name)
        return VXC_OK;
    VXC_TRY(vxc_hdf5_numbers(keys, file, name, report));
    if (keys->rows != (size_t)total)
        return vxc_refuse(report, "%s: %s has %zu entries, but there are %d frames; copy it again",
                          file->path, name, keys->rows, total);
    for (int i = 0; i < total; i++) {
        double key = keys->numbers[i];
        if (key != ALIGNMENT && key != 0 && key != 1 && key != 2 && key != INVALID)
            return vxc_refuse(report,
                              "%s: %s is %g for frame %d; make it 0 for a view, 1 for a flat, 2 "
                              "for a dark or 3 to leave it out",
                              file->path, name, key, i);
    }
    return VXC_OK;
}

vxc_status vxc_hdf5_select(vxc_hdf5_frames *frames, const vxc_hdf5 *file,
                           const vxc_hdf5_layout *layout, vxc_role role, vxc_report *report) {
    *frames = (vxc_hdf5_frames){0};
    if (*layout->frames[role])
        VXC_TRY(measure(frames, file, layout->frames[role], report));
    if (!frames->total)
        return VXC_OK;
    frames->indices = malloc((size_t)frames->total * sizeof *frames->indices);
    if (!frames->indices)
        return vxc_no_memory(report);
    vxc_table keys = {0}, control = {0};
    vxc_status status = read_keys(&keys, frames->total, file, layout->key, report);
    if (status == VXC_OK)
        status = read_keys(&control, frames->total, file, layout->control, report);
    for (size_t i = 0; status == VXC_OK && keys.numbers && i < control.rows; i++)
        if (control.numbers[i] == ALIGNMENT || control.numbers[i] == INVALID)
            keys.numbers[i] = INVALID;
    free(control.numbers);
    for (int i = 0; status == VXC_OK && i < frames->total; i++)
        if (!keys.numbers || keys.numbers[i] == role)
            frames->indices[frames->count++] = i;
    for (int i = frames->total - 1;
         status == VXC_OK && keys.numbers && i >= 0 && keys.numbers[i] != VXC_ROLE_VIEWS; i--)
        frames->late += keys.numbers[i] == role;
    free(keys.numbers);
    return status;
}
#endif
