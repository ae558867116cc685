/* Planes side by side, at one scale and in one window, with labels, indices and a scale bar. */
#pragma once

#include "data/sink.h"
#include "present/plane.h"

typedef struct vxc_canvas {
    uint8_t *pixels; /* grey */
    int width, height;
} vxc_canvas;

typedef struct vxc_sheet {
    const vxc_plane *planes;
    int count;
    const char *unit; /* of lengths: "mm" or "px" */
    vxc_line map;     /* gives the values that the caption names; zeroed, the planes' own */
    const char *note; /* a line for the caption, or NULL */
} vxc_sheet;

/* Up to three planes make a row, and more a grid. Unknown values are hatched. `window` receives
 * the values of black and white, after the map. The caller frees the canvas's pixels. */
vxc_status vxc_sheet_draw(vxc_canvas *canvas, double window[2], const vxc_sheet *sheet,
                          vxc_report *report);
