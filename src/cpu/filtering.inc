/* The steps from stored pixels to packed views, as plain loops. Each instruction set's file
 * includes this, so that the compiler vectorises them for it. It first defines transpose_block().
 */
#include "backend/row.h"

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

static int64_t prepare(const vxc_preparation *preparation, const void *pixels, vxc_weights weights,
                       float *scratch, float *image) {
    const vxc_preparation p = *preparation; /* a copy, which stores to the image cannot change */
    int64_t bad = 0;
    for (int row = 0; row < p.rows; row++) {
        float *values = image + (size_t)row * p.columns;
        bad += vxc_row_integrals(values, &p, pixels, row, scratch) *
               vxc_is_counted(&p, p.first_row + row);
        for (int x = 0; x < p.columns; x++)
            values[x] *= vxc_cosine_weight(&weights, p.first_row + row, x);
        if (p.short_scan)
            for (int x = 0; x < p.columns; x++)
                values[x] *= vxc_parker_weight(&weights, p.excess, p.first_row + row, x);
        if (p.offset)
            for (int x = 0; x < p.columns; x++)
                values[x] *= vxc_offset_weight(&weights, p.first_row + row, x);
    }
    return bad;
}

/* Returns a filtered row's measured values, which it puts in `line` if they must be resampled. */
static const float *level_row(const vxc_design *design, const float *image, int row,
                              float *restrict line) {
    int columns = design->measured.detector.columns, last = design->measured_rows.count - 1;
    const float *table = design->rectifier.level;
    row -= design->measured_rows.first;
    if (!table)
        return image + (size_t)row * columns;

    const float *whole = table + (size_t)VXC_SHEAR_WHOLE * columns;
    for (int start = 0, end = 0; start < columns; start = end) {
        /* The shift is monotonic, so a run with one whole part can be found in strides. */
        for (int stride = 64; stride; stride /= 8)
            while (end + stride <= columns && whole[end + stride - 1] == whole[start])
                end += stride;
        const float *taps[VXC_TAPS];
        for (int tap = 0; tap < VXC_TAPS; tap++)
            taps[tap] =
                image + (size_t)VXC_CLAMP(row + (int)whole[start] + tap - 2, 0, last) * columns;
        for (int x = start; x < end; x++) {
            float sum = 0;
            for (size_t tap = 0; tap < VXC_TAPS; tap++)
                sum += taps[tap][x] * table[tap * columns + x];
            line[x] = sum;
        }
    }
    return line;
}

static void pad(const vxc_design *design, const float *image, vxc_range rows, float *scratch,
                float *padded) {
    ptrdiff_t columns = design->measured.detector.columns, length = design->length;
    for (int row = 0; row < rows.count; row += 2) {
        const float *real = level_row(design, image, rows.first + row, scratch);
        const float *imaginary = level_row(
            design, image, rows.first + VXC_MIN(row + 1, rows.count - 1), scratch + columns);
        float *restrict line = padded + row * length;
        for (ptrdiff_t x = 0; x < columns; x++) {
            line[2 * x] = real[x];
            line[2 * x + 1] = imaginary[x];
        }
        const ptrdiff_t ends[] = {columns, (columns + length) / 2, length};
        for (int side = 0; side < 2; side++) {
            int edge = vxc_padded_column((int)ends[side], (int)columns, (int)length);
            float a = real[edge], b = imaginary[edge];
            for (ptrdiff_t x = ends[side]; x < ends[side + 1]; x++) {
                line[2 * x] = a;
                line[2 * x + 1] = b;
            }
        }
    }
    /* Stale rows would be filtered again and again, down to slow subnormal numbers. */
    ptrdiff_t used = VXC_ROUND_UP(rows.count, 2);
    memset(padded + used * length, 0, (size_t)((VXC_BAND - used) * length) * sizeof *padded);
}

static void filter(const vxc_design *design, float *spectra) {
    const float *restrict response = design->response;
    ptrdiff_t length = design->length;
    for (int row = 0; row < VXC_BAND; row += 2)
        for (ptrdiff_t k = 0; k < length; k++) {
            spectra[row * length + 2 * k] *= response[k];
            spectra[row * length + 2 * k + 1] *= response[k];
        }
}

/* Moves one row sideways, onto twice as many columns. `from` has VXC_TAPS zeros at each end. */
static void plumb_row(const vxc_design *design, int row, const float *from, float *restrict to) {
    const vxc_detector *upright = &design->filtered.detector;
    size_t entries = 2 * (size_t)upright->rows;
    const float *table = design->rectifier.plumb + 2 * (size_t)row;
    int whole[2], pairs = upright->columns / 2;
    float weights[2][VXC_TAPS];
    for (int phase = 0; phase < 2; phase++) {
        whole[phase] = (int)table[VXC_SHEAR_WHOLE * entries + phase];
        for (size_t tap = 0; tap < VXC_TAPS; tap++)
            weights[phase][tap] = table[tap * entries + phase];
    }
    int start = VXC_CLAMP(-3 - whole[0], 0, pairs);
    int end = VXC_CLAMP(design->rectifier.width + 2 - whole[0], start, pairs);
    memset(to, 0, (size_t)upright->columns * sizeof *to);
    for (ptrdiff_t x = start; x < end; x++) {
        float even = 0, odd = 0;
        for (int tap = 1; tap < VXC_TAPS - 1; tap++) { /* the outer two weights are 0 */
            even += weights[0][tap] * from[x + whole[0] + tap - 2];
            odd += weights[1][tap] * from[x + whole[1] + tap - 2];
        }
        to[2 * x] = even;
        to[2 * x + 1] = odd;
    }
}

static void pack(const vxc_design *design, const vxc_packed *layout, const float *padded,
                 vxc_range rows, float *scratch, float *view) {
    const vxc_rectifier *rectifier = &design->rectifier;
    ptrdiff_t columns = design->measured.detector.columns, width = layout->columns;
    ptrdiff_t before = rectifier->before, end = rectifier->width - before;
    int measured_rows = design->measured.detector.rows;
    float *margined = scratch + VXC_BAND * width + VXC_TAPS;
    memset(margined - VXC_TAPS, 0, VXC_TAPS * sizeof *margined);
    memset(margined + rectifier->width, 0, VXC_TAPS * sizeof *margined);
    for (int i = 0; i < rows.count; i++) {
        const float *from = padded + (ptrdiff_t)(i & ~1) * design->length + i % 2;
        float *to = scratch + (rows.count - 1 - i) * width;
        float *restrict line = (rectifier->plumb ? margined : to) + before;
        for (ptrdiff_t x = -before; x < 0; x++)
            line[x] = from[2 * (x + design->length)];
        for (ptrdiff_t x = 0; x < end; x++)
            line[x] = from[2 * x];
        if (rectifier->level) {
            const float *shift = rectifier->level + VXC_SHEAR_SHIFT * columns;
            float row = (float)(rows.first + i);
            for (ptrdiff_t x = -before; x < 0; x++)
                line[x] *= vxc_coverage(row + shift[0], measured_rows);
            for (ptrdiff_t x = 0; x < columns; x++)
                line[x] *= vxc_coverage(row + shift[x], measured_rows);
            for (ptrdiff_t x = columns; x < end; x++)
                line[x] *= vxc_coverage(row + shift[columns - 1], measured_rows);
        }
        if (rectifier->plumb)
            plumb_row(design, rows.first + i, line - before, to);
    }
    transpose(view + (layout->bottom - (rows.first + rows.count - 1)), layout->stride, scratch,
              width, rows.count, layout->columns);
}
