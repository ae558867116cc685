/* The steps from stored pixels to packed views, as plain loops. Each instruction set's file
 * includes this, so that the compiler vectorises them for it. It first defines transpose_block().
 */
#include "device/cpu/fdk/ramp.inc"
#include "device/row.h"

/* Copies from[i * from_step + j] to to[j * to_step + i], for i below `rows` and j below `columns`.
 */
static inline void transpose(float *to, ptrdiff_t to_step, const float *from, ptrdiff_t from_step,
                             int rows, int columns) {
    for (int i = 0; i < rows; i += 8)
        for (int j = 0; j < columns; j += 8)
            if (i + 8 <= rows && j + 8 <= columns)
                transpose_block(to + j * to_step + i, to_step, from + i * from_step + j, from_step);
            else
                for (int a = i; a < VXC_MIN(i + 8, rows); a++)
                    for (int b = j; b < VXC_MIN(j + 8, columns); b++)
                        to[b * to_step + a] = from[a * from_step + b];
}

/* Each loop has constants where vxc_pixel_weight would branch. */
static inline void weigh_curved(float *values, const vxc_preparation *p, vxc_weights weights,
                                float row) {
    weights.curved = 1;
    for (int x = 0, count = p->short_scan ? p->columns : 0; x < count; x++)
        values[x] *= vxc_pixel_weight(&weights, 1, 0, p->excess, row, (float)x);
    for (int x = 0, count = p->offset ? p->columns : 0; x < count; x++)
        values[x] *= vxc_pixel_weight(&weights, 0, 1, 0, row, (float)x);
    for (int x = 0, count = p->short_scan || p->offset ? 0 : p->columns; x < count; x++)
        values[x] *= vxc_pixel_weight(&weights, 0, 0, 0, row, (float)x);
}

static int64_t prepare(const vxc_preparation *preparation, const void *pixels, vxc_weights weights,
                       float *scratch, float *image) {
    const vxc_preparation p = *preparation; /* a copy, which stores to the image cannot change */
    int64_t bad = 0;
    for (int row = 0; row < p.rows; row++) {
        float *values = image + (size_t)row * p.columns;
        bad += vxc_row_integrals(values, &p, pixels, row, scratch) *
               vxc_is_counted(&p, p.first_row + row);
        float y = (float)(p.first_row + row);
        if (weights.curved) {
            weigh_curved(values, &p, weights, y);
            continue;
        }
        for (int x = 0; x < p.columns; x++)
            values[x] *= vxc_cosine_weight(&weights, y, (float)x);
        if (p.short_scan)
            for (int x = 0; x < p.columns; x++)
                values[x] *= vxc_parker_weight(&weights, p.excess, y, (float)x);
        if (p.offset)
            for (int x = 0; x < p.columns; x++)
                values[x] *= vxc_offset_weight(&weights, y, (float)x);
    }
    return bad;
}

/* Moves each column up or down, so that the rows are level. */
static void level_rows(const vxc_design *design, const float *image, vxc_range rows, float *lines) {
    int columns = design->measured.detector.columns, last = design->measured_rows.count - 1;
    const float *table = design->rectifier.level;
    const float *whole = table + (size_t)VXC_SHEAR_WHOLE * columns;
    for (int start = 0, end = 0; start < columns; start = end) {
        /* The shift is monotonic, so a run with one whole part can be found in strides. */
        for (int stride = 64; stride; stride /= 8)
            while (end + stride <= columns && whole[end + stride - 1] == whole[start])
                end += stride;
        const float *taps[VXC_BAND + VXC_TAPS];
        int top = rows.first - design->measured_rows.first + (int)whole[start] - 2;
        for (int i = 0; i < rows.count + VXC_TAPS; i++)
            taps[i] = image + (size_t)VXC_CLAMP(top + i, 0, last) * columns;
        /* The last vector reaches into the next run, which then takes its place. */
        for (ptrdiff_t x = start; x < end; x += WIDTH) {
            vector weights[VXC_TAPS] = {0};
            for (ptrdiff_t tap = 0; tap < VXC_TAPS; tap++)
                if (columns >= WIDTH) /* then the table's later rows have room for it */
                    weights[tap] = VECTOR(table[tap * columns + x]);
                else
                    memcpy(&weights[tap], table + tap * columns + x,
                           (size_t)VXC_MIN(end - x, WIDTH) * sizeof *table);
            for (ptrdiff_t row = 0; row < rows.count; row++) {
                vector sum = {0};
                for (ptrdiff_t tap = 0; tap < VXC_TAPS; tap++)
                    sum += VECTOR(taps[row + tap][x]) * weights[tap];
                VECTOR(lines[row * (columns + VXC_BAND) + x]) = sum;
            }
        }
    }
}

static inline void repeat(vxc_column *to, const vxc_column *end, const vxc_column column) {
    vxc_column copy;
    memcpy(copy, column, sizeof copy);
    for (; to < end; to++)
        memcpy(to, copy, sizeof copy);
}

/* Column 0 goes `before` into the band, so that all that is kept comes first. Rows past the last
 * are zeros. */
static void pad(const vxc_design *design, const float *image, vxc_range rows, float *scratch,
                vxc_column *band) {
    ptrdiff_t columns = design->measured.detector.columns, length = design->length, pitch = columns;
    const float *lines = image + (rows.first - design->measured_rows.first) * columns;
    if (design->rectifier.level) {
        level_rows(design, image, rows, scratch);
        lines = scratch;
        pitch += VXC_BAND;
    }
    vxc_column *first = band + design->rectifier.before, *end = first + columns;
    vxc_column *turn = first + (columns + length) / 2;
    if (rows.count < VXC_BAND)
        memset(first, 0, (size_t)columns * sizeof *first);
    transpose(*first + VXC_BAND - rows.count, VXC_BAND, lines + (rows.count - 1) * pitch, -pitch,
              rows.count, (int)columns);
    repeat(band, first, *first);
    repeat(end, turn, end[-1]);
    repeat(turn, band + length, *first);
}

/* Moves the rows sideways, onto the even or the odd ones of twice as many columns. `band` has
 * VXC_TAPS columns of zeros at each end. */
static void plumb_rows(const vxc_design *design, const vxc_column *band, vxc_range rows, int phase,
                       float *to, ptrdiff_t stride) {
    const vxc_detector *upright = &design->filtered.detector;
    ptrdiff_t entries = 2 * (ptrdiff_t)upright->rows, pairs = upright->columns / 2;
    const float *table = design->rectifier.plumb + 2 * (ptrdiff_t)rows.first + phase;
    const float *wholes = table + VXC_SHEAR_WHOLE * entries;
    to += phase * stride;
    for (ptrdiff_t x = 0; x < pairs; x++)
        memset(to + 2 * x * stride, 0, sizeof *band);
    /* Rows that move by the same whole number of columns go together. */
    for (ptrdiff_t row = 0; row < rows.count;) {
        vxc_column weights[VXC_TAPS] = {0};
        int whole = (int)wholes[2 * row];
        for (; row < rows.count && (int)wholes[2 * row] == whole; row++)
            for (ptrdiff_t tap = 0; tap < VXC_TAPS; tap++)
                weights[tap][VXC_BAND - 1 - row] = table[tap * entries + 2 * row];
        ptrdiff_t end = VXC_MIN(design->rectifier.width + 1 - whole, pairs);
        for (ptrdiff_t x = VXC_MAX(-2 - whole, 0); x < end; x++)
            for (int i = 0; i < VXC_BAND; i += WIDTH) {
                vector sum = VECTOR(to[2 * x * stride + i]);
                for (int tap = 1; tap < VXC_TAPS - 1; tap++) /* the outer two weights are 0 */
                    sum += VECTOR(weights[tap][i]) * VECTOR(band[x + whole + tap - 2][i]);
                VECTOR(to[2 * x * stride + i]) = sum;
            }
    }
}

static void pack(const vxc_design *design, const vxc_packed *layout, vxc_column *band,
                 vxc_range rows, float *view) {
    const vxc_rectifier *rectifier = &design->rectifier;
    const vxc_detector *measured = &design->measured.detector;
    int lowest = rows.first + VXC_BAND - 1;
    if (rectifier->level) {
        const float *shifts = rectifier->level + (ptrdiff_t)VXC_SHEAR_SHIFT * measured->columns;
        for (int x = 0; x < rectifier->width; x++) {
            float shift = shifts[VXC_CLAMP(x - rectifier->before, 0, measured->columns - 1)];
            if ((float)rows.first + shift < 1 ||
                (float)lowest + shift > (float)(measured->rows - 2))
                for (int i = 0; i < VXC_BAND; i++)
                    band[x][i] *= vxc_coverage((float)(lowest - i) + shift, measured->rows);
        }
    }
    view += layout->bottom - lowest;
    if (!rectifier->plumb) {
        for (ptrdiff_t x = 0; x < layout->columns; x++)
            memcpy(view + x * layout->stride, band[x], sizeof *band);
        return;
    }
    memset(band - VXC_TAPS, 0, VXC_TAPS * sizeof *band);
    memset(band + rectifier->width, 0, VXC_TAPS * sizeof *band);
    for (int phase = 0; phase < 2; phase++)
        plumb_rows(design, band, rows, phase, view, layout->stride);
}
