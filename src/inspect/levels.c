/* How bright the strips of a frame are, above the dark level. */
#include "core/quantile.h"
#include "inspect/watch.h"

enum { LINE_PIXELS = 8 }; /* of each strip, at most */

#define DARK_NOISE 0.02F /* of the dark level; all frames that are below this have one level */

static int line_row(const watch *self, int line) {
    return (2 * line + 1) * self->source.rows / (2 * LINES);
}

static vxc_preparation stored_as(const watch *self) {
    return (vxc_preparation){.pixel_bytes =
                                 (int)vxc_type_size(vxc_pixel_type(self->source.stored))};
}

/* Of the good readings in a strip of so many rows, or NaN. A single row is only sampled. */
static float mean_of(const watch *self, const vxc_preparation *p, const void *pixels, int first,
                     int rows, int strip) {
    int columns = self->source.columns, left = strip * columns / self->strips;
    int right = (strip + 1) * columns / self->strips;
    float sum = 0, good = 0;
    for (int row = first; row < first + rows; row++)
        for (int x = left; x < (rows > 1 ? right : VXC_MIN(right, left + LINE_PIXELS)); x++) {
            float value = vxc_stored(p, pixels, (size_t)row * (size_t)columns + (size_t)x);
            sum += vxc_is_good(0, value) ? value : 0;
            good += (float)vxc_is_good(0, value);
        }
    return good ? sum / good : NAN;
}

static float level_of(const watch *self, float mean, float dark) {
    if (!self->counts)
        return isnan(mean) ? BLACK : mean;
    return mean > dark ? -logf(mean - dark) : BLACK;
}

void vxc_note_dark(watch *self, const float *image) {
    const vxc_preparation p = {.pixel_bytes = sizeof *image};
    for (int line = 0; image && line <= LINES; line++) {
        vxc_range rows = line < LINES ? (vxc_range){line_row(self, line), 1} : self->band;
        for (int strip = 0; strip < self->strips; strip++) {
            float mean = mean_of(self, &p, image, rows.first, rows.count, strip);
            self->dark[line][strip] = isnan(mean) ? 0 : mean;
        }
    }
}

void vxc_note_lines(watch *self, int view, vxc_range rows, const void *pixels) {
    const vxc_preparation p = stored_as(self);
    if (!self->steady || (self->live && self->admitted < 2))
        return;
    for (int line = 0; line < LINES; line++) {
        int row = line_row(self, line) - rows.first, lit = 0, unlit = 0;
        if (row < 0 || row >= rows.count)
            continue;
        for (int strip = 0; strip < self->strips; strip++) {
            float mean = mean_of(self, &p, pixels, row, 1, strip);
            float depth = level_of(self, mean, self->dark[line][strip]) - self->usual;
            lit += depth < UNLIT / 2;
            unlit += depth > UNLIT;
        }
        self->frames[view].lit |= (unsigned)(4 * lit >= self->strips) << line;
        self->frames[view].unlit |= (unsigned)(unlit == self->strips) << line;
    }
}

static uint64_t stirred(uint64_t bits) {
    bits *= 0x9E3779B97F4A7C15U;
    return bits ^ bits >> 32;
}

frame vxc_describe_frame(const watch *self, const void *band) {
    const vxc_preparation p = stored_as(self);
    const unsigned char *bytes = band;
    size_t size = (size_t)self->band.count * vxc_source_row_bytes(&self->source);
    frame made = {0};
    uint64_t bits = 0;
    size_t whole = size - size % sizeof bits;
    memcpy(&bits, bytes + whole, size - whole);
    made.hash = stirred(bits);
    for (size_t at = 0; at < whole; at += sizeof bits) {
        memcpy(&bits, bytes + at, sizeof bits);
        made.hash = stirred(made.hash ^ bits);
    }
    float sorted[STRIPS], pedestal = 0;
    for (int strip = 0; strip < self->strips; strip++) {
        float mean = mean_of(self, &p, band, 0, self->band.count, strip);
        sorted[strip] = made.strips[strip] = level_of(self, mean, self->dark[LINES][strip]);
        pedestal += self->dark[LINES][strip] / (float)self->strips;
    }
    vxc_quantile(sorted, (size_t)self->strips, 0);
    made.level =
        fminf(sorted[self->strips > 4], pedestal > 0 ? -logf(DARK_NOISE * pedestal) : INFINITY);
    return made;
}

bool vxc_is_suspect(const watch *self, int view) {
    return fabsf(self->frames[view].level - self->usual) > self->limit;
}

bool vxc_beam_jumps(const watch *self, const frame *good, const frame *next) {
    float sorted[STRIPS], changes[STRIPS];
    size_t count = 0;
    vxc_quantile(memcpy(sorted, good->strips, sizeof sorted), (size_t)self->strips, 0);
    for (int i = 0; i < self->strips; i++)
        if (good->strips[i] <= sorted[VXC_MIN(AIRY_STRIPS, self->strips) - 1])
            changes[count++] =
                (next->strips[i] - good->strips[i]) * (next->level > good->level ? 1.F : -1.F);
    return vxc_quantile(changes, count, 0.4) > 0.6F * self->limit;
}
