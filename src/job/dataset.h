/* The second of a job's four values: the images, their trajectory, and all that follows from their
 * headers. No pixel has been read for it. */
#pragma once

#include "job/settings.h"

typedef struct vxc_dataset {
    struct vxc_dataset *parent; /* of a variant, which borrows all that it does not change */
    vxc_request *request;
    vxc_inputs inputs;    /* the request's files, and then the images */
    vxc_range view_files; /* among those */
    vxc_scanner scanner;  /* the request's, held against the images */
    vxc_acquisition scan;
    vxc_settings settings; /* without views, only the options */

    /* A stack's own scans, which its variants share. Its request and its images are the first's. */
    int scans;
    struct vxc_dataset **members;
} vxc_dataset;

/* Makes a request, opens its files or without an `input` wraps the views, and reports options. */
vxc_status vxc_dataset_open(vxc_dataset **dataset, vxc_purpose purpose, const char *input,
                            const vxc_array *views, const vxc_options *given, vxc_report *report);

/* The same for a request, which it takes over. */
vxc_status vxc_dataset_make(vxc_dataset **dataset, vxc_request *request, const vxc_array *views,
                            vxc_report *report);

/* The same for views that are yet to come. It takes over the request, and a source that stands for
 * the views. `first` is their first file, or NULL. */
vxc_status vxc_dataset_await(vxc_dataset **dataset, vxc_request *request, vxc_source *views,
                             const char *first, vxc_report *report);
void vxc_dataset_destroy(vxc_dataset *dataset);

/* How a variant differs from its dataset. */
typedef struct vxc_variant {
    unsigned without;         /* it lacks the options that change these aspects, but for `strict` */
    const vxc_report *record; /* a volume's, whose numbers stand in for `auto` */
    const vxc_grid *box;      /* stands in for the one that the options give */
    bool middle_slice;        /* it has only that slice of the volume */
    bool sketch;              /* see vxc_settings */
    int stride;               /* it has only every such view; 0 for all */
} vxc_variant;

/* Replaces *dataset by a variant that owns it. */
vxc_status vxc_dataset_vary(vxc_dataset **dataset, vxc_variant variant, vxc_report *report);

/* The dataset as it was opened, before any option was adopted or varied. */
static inline const vxc_dataset *vxc_dataset_as_opened(const vxc_dataset *dataset) {
    while (dataset->parent)
        dataset = dataset->parent;
    return dataset;
}

/* Fails, and says why, if the dataset lacks its images, or some of them. */
vxc_status vxc_dataset_require_views(const vxc_dataset *dataset, vxc_report *report);

/* Refuses an output that the next run would take for one of the images. */
vxc_status vxc_dataset_keep_apart(const vxc_dataset *dataset, const char *output,
                                  vxc_report *report);

/* Without settings it only checks that it could. */
vxc_status vxc_dataset_write_ini(const vxc_dataset *dataset, const vxc_settings *settings,
                                 const char *path, vxc_report *report);

/* An image or a stack in the caller's memory, on the host or on a device. */
vxc_status vxc_wrap_images(vxc_source **source, const vxc_array *array, const char *name,
                           vxc_orientation orientation, vxc_report *report);

/* Leaves the views NULL if there are none. They are not oriented yet. */
vxc_status vxc_open_views(vxc_acquisition *scan, const vxc_options *options, vxc_inputs *inputs,
                          vxc_report *report);

/* Opens those flats and darks that the options name, and that are not open yet. */
vxc_status vxc_open_references(vxc_acquisition *scan, const vxc_options *options,
                               vxc_inputs *inputs, vxc_report *report);
void vxc_close_references(vxc_acquisition *scan);

/* Checks the extents, and settles whether the pixels are counts and what their open beam is. */
vxc_status vxc_resolve_extents(const vxc_source *views, vxc_options *options, vxc_report *report);
vxc_status vxc_resolve_kind(vxc_acquisition *scan, vxc_options *options, vxc_report *report);

/* Waits until those images that are on a device can be read. */
vxc_status vxc_await_images(const vxc_acquisition *scan, const vxc_run *run, vxc_report *report);

/* Keeps the views that `use-views` and `skip-views` choose, with their poses. */
vxc_status vxc_resolve_selection(vxc_acquisition *scan, const vxc_options *options,
                                 vxc_report *report);
