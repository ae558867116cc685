#include "sections.h"

#include <stdlib.h>

enum { GAP = 8, BINS = 256 };

typedef struct {
    const float *data; /* the bottom left voxel */
    int64_t width, height, across, up;
} section;

static float value_at(const section *cut, int64_t column, int64_t row) {
    return cut->data[column * cut->across + row * cut->up];
}

/* White is twice the median of the matter, so that a dense shell does not leave the inside dark. */
static float white_value(const section *cut) {
    int64_t count = cut->width * cut->height, bins[BINS] = {0}, matter = 0;
    float largest = 0;
    for (int64_t i = 0; i < count; i++) {
        float value = value_at(cut, i % cut->width, i / cut->width);
        largest = value > largest ? value : largest;
    }
    for (int64_t i = 0; i < count; i++) {
        float value = value_at(cut, i % cut->width, i / cut->width);
        if (value > largest / 16) {
            bins[(int)(value / largest * (BINS - 1))]++;
            matter++;
        }
    }
    int median = 0;
    for (int64_t below = bins[0]; 2 * below < matter;)
        below += bins[++median];
    float white = 2 * largest * (float)(median + 1) / BINS;
    return white < largest ? white : largest;
}

static void draw(const section *cut, float white, uint8_t *bottom_left, int64_t pitch) {
    for (int64_t row = 0; row < cut->height; row++)
        for (int64_t column = 0; column < cut->width; column++) {
            float grey = 255 * value_at(cut, column, row) / white;
            bottom_left[column - row * pitch] = grey >= 255 ? 255 : grey > 0 ? (uint8_t)grey : 0;
        }
}

vxc_array draw_sections(const vxc_array *volume) {
    int64_t nz = volume->shape[0], ny = volume->shape[1], nx = volume->shape[2];
    const float *data = volume->data;
    const section cuts[] = {
        {data + nz / 2 * ny * nx, nx, ny, 1, nx},
        {data + ny / 2 * nx, nx, nz, 1, ny * nx},
        {data + nx / 2, ny, nz, nx, ny * nx},
    };
    int64_t width = nx + GAP + nx + GAP + ny, height = ny > nz ? ny : nz, left = 0;
    uint8_t *pixels = calloc((size_t)height, (size_t)width);
    float white = white_value(&cuts[0]);
    for (size_t i = 0; pixels && i < COUNT(cuts); i++) {
        int64_t bottom = (height + cuts[i].height) / 2 - 1;
        draw(&cuts[i], white, pixels + bottom * width + left, width);
        left += cuts[i].width + GAP;
    }
    return (vxc_array){pixels, VXC_UINT8, 2, {height, width}};
}
