/* The images of a scan, and the poses from which they were taken. */
#pragma once

#include "data/source.h"
#include "job/resolve/poses.h"

/* What the scanner made, and from where. The images are oriented. */
typedef struct vxc_acquisition {
    vxc_source *stored; /* all views; NULL until they are resolved */
    vxc_source *views;  /* those that are used; NULL if there are no images */
    int *numbers;       /* of each of those among the stored ones */
    int stored_views;
    vxc_source *flats, *darks, *late_flats;
    vxc_orientation orientation; /* that they have been given: rotate, flip and what vectors need */
    vxc_orientation fitted;      /* the last of those */
    bool counts;                 /* else they hold line integrals */
    vxc_trajectory trajectory;   /* with each `auto` at its start */
    vxc_recipe recipe;
} vxc_acquisition;
