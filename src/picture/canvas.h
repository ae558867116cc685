/* Drawing in 8-bit grey. Positions are in pixels from the top left, and may lie outside. */
#pragma once

#include "base/common.h"

typedef struct vxc_canvas {
    uint8_t *pixels;
    int width, height;
} vxc_canvas;

/* A line of text is this many times its scale high. */
enum { VXC_LINE_HEIGHT = 12 };

void vxc_canvas_fill(vxc_canvas *canvas, int left, int top, int width, int height, uint8_t grey);

/* Bytes that are not printable ASCII are drawn as question marks. */
void vxc_canvas_text(vxc_canvas *canvas, int left, int top, const char *text, int scale,
                     uint8_t grey);
int vxc_text_width(const char *text, int scale);
