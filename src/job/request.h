/* The first of a job's four values: what was asked. No image has been opened for it. */
#pragma once

#include "job/metadata/metadata.h"

typedef enum {
    VXC_TO_RECONSTRUCT,
    VXC_TO_RECONSTRUCT_LIVE, /* from views that are yet to come */
    VXC_TO_PROJECT           /* the views are never read, and only their geometry counts */
} vxc_purpose;

typedef struct vxc_request {
    vxc_purpose purpose;
    char input[VXC_PATH_SIZE]; /* as it was named; "" for views in memory */
    vxc_options *options;      /* the caller's, over those of the files */
    vxc_inputs inputs;         /* the files that they came from */
    vxc_scanner scanner;
    bool described; /* by a scan.ini or a scanner's file */
} vxc_request;

/* `input` is NULL for views in memory, and `given` may be NULL. */
vxc_status vxc_request_make(vxc_request **request, vxc_purpose purpose, const char *input,
                            const vxc_options *given, vxc_report *report);
void vxc_request_destroy(vxc_request *request);

/* Lays the `config` file, and then the caller's own options, over `options`. */
vxc_status vxc_options_layer(vxc_options *options, const vxc_options *given, vxc_inputs *inputs,
                             vxc_report *report);
