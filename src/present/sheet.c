#include "present/sheet.h"

#include <math.h>
#include <stb_easy_font.h>
#include <stdlib.h>
#include <string.h>

#include "core/text.h"

enum { PAPER = 24, FAINT = 150, INK = 255 };
enum { LINE_HEIGHT = 12 }; /* of text, in multiples of its scale */
enum { SMALL_SIDE = 520 }; /* pixels, up to which planes are enlarged by a whole factor */

typedef struct {
    vxc_canvas *canvas;
    double window[2];
    double scale; /* pixels for a unit of length */
    int font;
    int tile[2]; /* pixels that hold any of the planes */
} layout;

/* Positions are in pixels from the top left, and may lie outside. */
static void fill(vxc_canvas *canvas, int left, int top, int width, int height, uint8_t grey) {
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

/* Bytes that are not printable ASCII are drawn as question marks. */
static void draw_text(vxc_canvas *canvas, int left, int top, const char *text, int scale,
                      uint8_t grey) {
    for (; *text; left += scale * advance(*text++)) {
        float strokes[32][4][4]; /* rectangles, whose corners are x, y, z and a colour */
        int count = stb_easy_font_print(0, 0, (char[]){printable(*text), '\0'}, NULL, strokes,
                                        sizeof strokes);
        for (int i = 0; i < count; i++) {
            const float *from = strokes[i][0], *to = strokes[i][2];
            fill(canvas, left + scale * (int)from[0], top + scale * (int)from[1],
                 scale * (int)(to[0] - from[0]), scale * (int)(to[1] - from[1]), grey);
        }
    }
}

static int text_width(const char *text, int scale) {
    int width = 0;
    for (; *text; text++)
        width += scale * advance(*text);
    return width;
}

/* The greatest of 1, 2 and 5 times a power of ten that is not above `most`. */
static double round_down(double most) {
    double power = pow(10, floor(log10(most)));
    return power * (most >= 5 * power ? 5 : most >= 2 * power ? 2 : 1);
}

static int pixels_of(const layout *self, const vxc_plane *plane, int side) {
    return (int)fmax(round(plane->size[side] * plane->pitch[side] * self->scale), 1);
}

/* The finest values get whole pixels, unless very unequal pitches would make that enormous. */
static void choose_scale(layout *self, const vxc_sheet *sheet) {
    double finest = INFINITY, longest = 0, most = SMALL_SIDE;
    for (int i = 0; i < 2 * sheet->count; i++) {
        const vxc_plane *plane = &sheet->planes[i / 2];
        finest = fmin(finest, plane->pitch[i % 2]);
        longest = fmax(longest, plane->pitch[i % 2] * plane->size[i % 2]);
        most = fmax(most, plane->size[i % 2]);
    }
    double zoom = fmax(floor(SMALL_SIDE * finest / longest), 1);
    self->scale = fmin(zoom / finest, 2 * most / longest);
    for (int i = 0; i < 2 * sheet->count; i++)
        self->tile[i % 2] =
            VXC_MAX(self->tile[i % 2], pixels_of(self, &sheet->planes[i / 2], i % 2));
    self->font = VXC_CLAMP(VXC_MAX(self->tile[0], self->tile[1]) / 300, 2, 8);
}

static void draw_values(const layout *self, const vxc_plane *plane, int left, int top) {
    int width = pixels_of(self, plane, 0), height = pixels_of(self, plane, 1);
    double gain = 255 / (self->window[1] - self->window[0]);
    for (int64_t y = 0; y < height; y++) {
        int64_t row = (2 * (height - y) - 1) * plane->size[1] / (2 * height);
        const float *values = plane->values + row * plane->size[0];
        uint8_t *line = self->canvas->pixels + (top + y) * self->canvas->width + left;
        for (int64_t x = 0; x < width; x++) {
            float value = values[(2 * x + 1) * plane->size[0] / (2 * width)];
            double grey = (value - self->window[0]) * gain + 0.5;
            line[x] =
                isnan(grey) ? ((x + y) % 12 < 2 ? FAINT : PAPER) : (uint8_t)VXC_CLAMP(grey, 0, 255);
        }
    }
}

/* Marks round voxel indices along the bottom or the left edge, and names the axis at its end. */
static void draw_axis(const layout *self, const vxc_plane *plane, int side, int left, int bottom) {
    int font = self->font, length = pixels_of(self, plane, side);
    double first = plane->first[side], span = plane->size[side] * plane->step[side];
    int every = (int)round_down(fmax(span / length * 80 * font, 1));
    char text[16];
    for (int index = VXC_ROUND_UP((int)first, every); index < first + span; index += every) {
        int at = (int)((index + 0.5 - first) / span * length);
        int width = text_width(vxc_format(text, sizeof text, "%d", index), font);
        int x = side ? left - 3 * font : left + at, y = side ? bottom - 1 - at : bottom;
        fill(self->canvas, x, y, side ? 3 * font : 1, side ? 1 : 3 * font, FAINT);
        if (at < length - (side ? 14 : 18) * font)
            draw_text(self->canvas, side ? x - width - font : x - width / 2,
                      side ? y - 4 * font : y + 4 * font, text, font, FAINT);
    }
    draw_text(self->canvas, side ? left - 10 * font : left + length - 5 * font,
              side ? bottom - length - font : bottom + 4 * font, (char[]){plane->axes[side], '\0'},
              font, INK);
}

vxc_status vxc_sheet_draw(vxc_canvas *canvas, double window[2], const vxc_sheet *sheet,
                          vxc_report *report) {
    layout self = {canvas};
    *canvas = (vxc_canvas){0};
    VXC_TRY(vxc_planes_window(self.window, sheet->planes, sheet->count, report));
    choose_scale(&self, sheet);
    char greys[96];
    bool mapped = sheet->map.slope != 0 && (sheet->map.slope != 1 || sheet->map.intercept != 0);
    for (int i = 0; i < 2; i++)
        window[i] = mapped ? vxc_line_at(sheet->map, self.window[i]) : self.window[i];
    vxc_format(greys, sizeof greys, "Black %.4g, white %.4g%s%s", window[0], window[1],
               mapped ? "" : " /", mapped ? "" : sheet->unit);
    const char *note = sheet->note ? sheet->note : "";

    int font = self.font, line = LINE_HEIGHT * font, margin = 32 * font;
    int columns = sheet->count <= 3 ? sheet->count : (int)ceil(sqrt(sheet->count));
    int widest = self.tile[0];
    for (int i = 0; i < sheet->count; i++)
        widest = VXC_MAX(widest, text_width(sheet->planes[i].label, font));
    int across = widest + margin, down = self.tile[1] + 3 * line;
    int foot = VXC_DIVIDE_UP(sheet->count, columns) * down + line / 2;
    int words = VXC_MAX(text_width(note, font), 150 * font + text_width(greys, font));
    canvas->width = VXC_MAX(columns * across, margin + words) + line;
    canvas->height = foot + (*note ? 5 : 3) * line / 2;
    canvas->pixels = malloc((size_t)canvas->width * (size_t)canvas->height);
    if (!canvas->pixels)
        return vxc_no_memory(report);

    fill(canvas, 0, 0, canvas->width, canvas->height, PAPER);
    for (int i = 0; i < sheet->count; i++) {
        const vxc_plane *plane = &sheet->planes[i];
        int left = margin + i % columns * across, top = i / columns * down + 3 * line / 2;
        draw_text(canvas, left, top - line, plane->label, font, INK);
        draw_values(&self, plane, left, top);
        for (int side = 0; side < 2; side++)
            draw_axis(&self, plane, side, left, top + pixels_of(&self, plane, 1));
    }
    double length = round_down(100 * font / self.scale);
    int width = (int)round(length * self.scale);
    char text[48];
    fill(canvas, margin, foot + 2 * font, width, 3 * font, INK);
    draw_text(canvas, margin + width + 4 * font, foot,
              vxc_format(text, sizeof text, "%g %s", length, sheet->unit), font, INK);
    draw_text(canvas, margin + 150 * font, foot, greys, font, FAINT);
    draw_text(canvas, margin, foot + line + font, note, font, FAINT);
    return VXC_OK;
}
