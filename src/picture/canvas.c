#include "picture/canvas.h"

#include <string.h>

#include <stb_easy_font.h>

void vxc_canvas_fill(vxc_canvas *canvas, int left, int top, int width, int height, uint8_t grey) {
    int first = VXC_MAX(left, 0), end = VXC_MIN(left + width, canvas->width);
    for (int y = VXC_MAX(top, 0); first < end && y < VXC_MIN(top + height, canvas->height); y++)
        memset(canvas->pixels + (size_t)y * canvas->width + first, grey, (size_t)(end - first));
}

static char printable(char letter) {
    return letter >= ' ' && letter <= '~' ? letter : '?';
}

static int advance(char letter) {
    return stb_easy_font_width((char[]){printable(letter), '\0'});
}

void vxc_canvas_text(vxc_canvas *canvas, int left, int top, const char *text, int scale,
                     uint8_t grey) {
    for (; *text; left += scale * advance(*text++)) {
        float strokes[32][4][4]; /* rectangles, whose corners are x, y, z and a colour */
        int count = stb_easy_font_print(0, 0, (char[]){printable(*text), '\0'}, NULL, strokes,
                                        sizeof strokes);
        for (int i = 0; i < count; i++) {
            const float *from = strokes[i][0], *to = strokes[i][2];
            vxc_canvas_fill(canvas, left + scale * (int)from[0], top + scale * (int)from[1],
                            scale * (int)(to[0] - from[0]), scale * (int)(to[1] - from[1]), grey);
        }
    }
}

int vxc_text_width(const char *text, int scale) {
    int width = 0;
    for (; *text; text++)
        width += scale * advance(*text);
    return width;
}
