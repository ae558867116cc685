/* An open DICOM file, and what the reader of projections has for the format's members. */
#pragma once

#include "formats/dicom/module.h"
#include "formats/format.h"

typedef struct vxc_dicom {
    const char *path; /* borrowed */
    vxc_dicom_tags *tags;
    vxc_dicom_pixels pixels;
    int frames;
    vxc_report *report;
    vxc_status status; /* the first failure of a call below */
} vxc_dicom;

/* Refuses a file without pixels that can be read. Close it also after a failure; closing returns
 * `status`. */
vxc_status vxc_dicom_open(vxc_dicom *file, const char *path, vxc_report *report);
vxc_status vxc_dicom_close(vxc_dicom *file);

/* Opens a file for its tags alone, and leaves `frames` 0. */
vxc_status vxc_dicom_parse(vxc_dicom *file, const char *path, vxc_report *report);

/* How many values a tag has. */
int vxc_dicom_count(const vxc_dicom *file, int frame, vxc_dicom_tag tag);

/* Value `index` of a tag, or "". The text lives until the end of the block. */
#define VXC_DICOM_WORD(file, frame, tag, index) \
    vxc_dicom_text((char[VXC_DICOM_TEXT]){0}, file, frame, tag, index)
const char *vxc_dicom_text(char text[VXC_DICOM_TEXT], const vxc_dicom *file, int frame,
                           vxc_dicom_tag tag, int index);

/* The same as a number, or `absent`. A value that is no number is a failure. */
double vxc_dicom_number(vxc_dicom *file, int frame, vxc_dicom_tag tag, int index, double absent);

/* As the module's `decode`. */
vxc_status vxc_dicom_decode(const vxc_dicom *file, int frame, void *pixels, size_t bytes);

vxc_status vxc_dicom_arrange(vxc_inputs *files, size_t *count, bool holes_warn, vxc_report *report);
void vxc_dicom_describe(vxc_reading *reading, const vxc_inputs *files);
