#include "picture/sheet.h"

#include <math.h>
#include <stdlib.h>

#include "base/text.h"

enum { PAPER = 24, FAINT = 150, INK = 255 };
enum { SMALL_SIDE = 520 }; /* pixels, up to which planes are enlarged by a whole factor */

typedef struct {
    vxc_canvas *canvas;
    double window[2];
    double scale; /* pixels for a unit of length */
    int font;
    int tile[2]; /* pixels that hold any of the planes */
} layout;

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
        int width = vxc_text_width(vxc_format(text, sizeof text, "%d", index), font);
        int x = side ? left - 3 * font : left + at, y = side ? bottom - 1 - at : bottom;
        vxc_canvas_fill(self->canvas, x, y, side ? 3 * font : 1, side ? 1 : 3 * font, FAINT);
        if (at < length - (side ? 14 : 18) * font)
            vxc_canvas_text(self->canvas, side ? x - width - font : x - width / 2,
                            side ? y - 4 * font : y + 4 * font, text, font, FAINT);
    }
    vxc_canvas_text(self->canvas, side ? left - 10 * font : left + length - 5 * font,
                    side ? bottom - length - font : bottom + 4 * font,
                    (char[]){plane->axes[side], '\0'}, font, INK);
}

static void draw_tile(const layout *self, const vxc_plane *plane, int left, int top) {
    int height = pixels_of(self, plane, 1);
    vxc_canvas_text(self->canvas, left, top - VXC_LINE_HEIGHT * self->font, plane->label,
                    self->font, INK);
    draw_values(self, plane, left, top);
    for (int side = 0; side < 2; side++)
        draw_axis(self, plane, side, left, top + height);
}

static void draw_bar(const layout *self, const char *unit, int left, int top) {
    double length = round_down(100 * self->font / self->scale);
    int width = (int)round(length * self->scale);
    char text[48];
    vxc_canvas_fill(self->canvas, left, top + 2 * self->font, width, 3 * self->font, INK);
    vxc_canvas_text(self->canvas, left + width + 4 * self->font, top,
                    vxc_format(text, sizeof text, "%g %s", length, unit), self->font, INK);
}

static void describe_window(char text[96], double window[2], const layout *self,
                            const vxc_sheet *sheet) {
    bool mapped = sheet->map.slope != 0 && (sheet->map.slope != 1 || sheet->map.intercept != 0);
    for (int i = 0; i < 2; i++)
        window[i] = mapped ? vxc_line_at(sheet->map, self->window[i]) : self->window[i];
    vxc_format(text, 96, "Black %.4g, white %.4g%s%s", window[0], window[1], mapped ? "" : " /",
               mapped ? "" : sheet->unit);
}

vxc_status vxc_sheet_draw(vxc_canvas *canvas, double window[2], const vxc_sheet *sheet,
                          vxc_report *report) {
    layout self = {canvas};
    *canvas = (vxc_canvas){0};
    VXC_TRY(vxc_planes_window(self.window, sheet->planes, sheet->count, report));
    choose_scale(&self, sheet);
    char greys[96];
    describe_window(greys, window, &self, sheet);
    const char *note = sheet->note ? sheet->note : "";

    int font = self.font, line = VXC_LINE_HEIGHT * font, margin = 32 * font;
    int columns = sheet->count <= 3 ? sheet->count : (int)ceil(sqrt(sheet->count));
    int widest = self.tile[0];
    for (int i = 0; i < sheet->count; i++)
        widest = VXC_MAX(widest, vxc_text_width(sheet->planes[i].label, font));
    int across = widest + margin, down = self.tile[1] + 3 * line;
    int foot = VXC_DIVIDE_UP(sheet->count, columns) * down + line / 2;
    int words = VXC_MAX(vxc_text_width(note, font), 150 * font + vxc_text_width(greys, font));
    canvas->width = VXC_MAX(columns * across, margin + words) + line;
    canvas->height = foot + (*note ? 5 : 3) * line / 2;
    canvas->pixels = malloc((size_t)canvas->width * (size_t)canvas->height);
    if (!canvas->pixels)
        return vxc_no_memory(report);

    vxc_canvas_fill(canvas, 0, 0, canvas->width, canvas->height, PAPER);
    for (int i = 0; i < sheet->count; i++)
        draw_tile(&self, &sheet->planes[i], margin + i % columns * across,
                  i / columns * down + 3 * line / 2);
    draw_bar(&self, sheet->unit, margin, foot);
    vxc_canvas_text(canvas, margin + 150 * font, foot, greys, font, FAINT);
    vxc_canvas_text(canvas, margin, foot + line + font, note, font, FAINT);
    return VXC_OK;
}
