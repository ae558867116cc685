/* Geometry from the headers of the views themselves, for a format's `describe_series`. */
#pragma once

#include "formats/scanners/reading.h"

/* Lengths are in mm. What a header does not say is NAN. */
typedef struct vxc_view_header {
    double angle, lean, sod, sdd;
    double pitch[2];
    double ray[2]; /* pixels right and down from the stored image's middle to the central ray */
} vxc_view_header;

typedef struct vxc_headers {
    vxc_buffer list; /* of vxc_view_header */
    size_t views;
    int size[2]; /* the stored columns and rows */
    bool pitch_is_at_axis;
    bool parallel;
    bool stands_still; /* the angles and the lean are a fixed arm's, and not the scan's */
    bool reversed;     /* the angles run against ours */
    bool bottom_up;    /* the first row is the lowest */
    bool places_axis; /* the mean of `ray` is the centre; otherwise `ray` is only the view's move */
} vxc_headers;

void vxc_headers_add(vxc_reading *reading, vxc_headers *headers, vxc_view_header view);

/* Sets the options that the user has not, and frees the list, also after a failure. */
void vxc_headers_finish(vxc_reading *reading, vxc_headers *headers);

/* Whether the views' angles have yet to be given. */
bool vxc_headers_need_angles(vxc_reading *reading);

/* Sets an option from the first file, unless it is stated already. */
void vxc_headers_offer(vxc_reading *reading, const char *option, const char *text);
