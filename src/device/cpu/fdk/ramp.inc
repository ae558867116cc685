/* The transforms of vxc_twiddles, and the filter of vxc_ramp. */

typedef struct {
    vector re, im;
} point;

VXC_PIXEL_FUNCTION point turned(point x, const float by[2]) {
    return (point){x.re * by[0] - x.im * by[1], x.re * by[1] + x.im * by[0]};
}

/* a becomes a + b and b becomes a - b; with `quarter`, b is first multiplied by -i. */
VXC_PIXEL_FUNCTION void cross(point *a, point *b, bool quarter) {
    const point x = *a, y = quarter ? (point){b->im, -b->re} : *b;
    *a = (point){x.re + y.re, x.im + y.im};
    *b = (point){x.re - y.re, x.im - y.im};
}

VXC_PIXEL_FUNCTION point scaled(float times, point x) {
    return (point){times * x.re, times * x.im};
}

VXC_PIXEL_FUNCTION point plus(point x, float times, point y) {
    return (point){x.re + times * y.re, x.im + times * y.im};
}

VXC_PIXEL_FUNCTION void small_transform(point x[5], int radix) {
    if (radix == 2) {
        cross(&x[0], &x[1], false);
    } else if (radix == 3) {
        cross(&x[1], &x[2], false);
        const point sum = x[1];
        x[1] = plus(x[0], -0.5F, sum);
        x[2] = scaled(0.866025404F, x[2]);
        x[0] = plus(x[0], 1, sum);
        cross(&x[1], &x[2], true);
    } else if (radix == 4) {
        cross(&x[0], &x[2], false);
        cross(&x[1], &x[3], false);
        cross(&x[0], &x[1], false);
        cross(&x[2], &x[3], true);
        const point second = x[1];
        x[1] = x[2];
        x[2] = second;
    } else {
        const float cosine[] = {0.309016994F, -0.809016994F}, sine[] = {0.951056516F, 0.587785252F};
        cross(&x[1], &x[4], false);
        cross(&x[2], &x[3], false);
        const point a = x[1], b = x[2], c = x[3], d = x[4];
        x[1] = plus(plus(x[0], cosine[0], a), cosine[1], b);
        x[2] = plus(plus(x[0], cosine[1], a), cosine[0], b);
        x[3] = plus(scaled(sine[1], d), -sine[0], c);
        x[4] = plus(scaled(sine[0], d), sine[1], c);
        x[0] = plus(plus(x[0], 1, a), 1, b);
        cross(&x[1], &x[4], true);
        cross(&x[2], &x[3], true);
    }
}

/* Splits `blocks` transforms into `radix` parts of `part` points each, or joins those. The inverse
 * is the same steps backward, on points whose two parts are swapped. */
VXC_PIXEL_FUNCTION void butterflies(const vxc_twiddles *twiddles, vxc_column *columns, int blocks,
                                    ptrdiff_t part, int radix, bool inverse) {
    const ptrdiff_t pace = twiddles->points / (part * radix);
    for (ptrdiff_t k = 0; k < part; k++) {
        float turns[5][2];
        for (int i = 0; i < radix; i++)
            memcpy(turns[i], twiddles->turns[i * k * pace], sizeof *turns);
        for (ptrdiff_t block = 0; block < blocks; block++)
            for (int row = 0; row < VXC_BAND; row += WIDTH) {
                vxc_column *re = columns + 2 * (block * radix * part + k) + inverse;
                vxc_column *im = inverse ? re - 1 : re + 1;
                point x[5];
                for (int i = 0; i < radix; i++) {
                    x[i] = (point){VECTOR(re[2 * part * i][row]), VECTOR(im[2 * part * i][row])};
                    if (inverse && i && part > 1)
                        x[i] = turned(x[i], turns[i]);
                }
                small_transform(x, radix);
                for (int i = 0; i < radix; i++) {
                    if (!inverse && i && part > 1)
                        x[i] = turned(x[i], turns[i]);
                    VECTOR(re[2 * part * i][row]) = x[i].re;
                    VECTOR(im[2 * part * i][row]) = x[i].im;
                }
            }
    }
}

VXC_PIXEL_FUNCTION void take_stage(const vxc_twiddles *twiddles, vxc_column *columns, int blocks,
                                   int points, bool inverse) {
    int radix = vxc_radix(points);
    if (points == 4)
        butterflies(twiddles, columns, blocks, 1, 4, inverse);
    else if (radix == 4)
        butterflies(twiddles, columns, blocks, points / 4, 4, inverse);
    else if (radix == 2)
        butterflies(twiddles, columns, blocks, points / 2, 2, inverse);
    else if (radix == 3)
        butterflies(twiddles, columns, blocks, points / 3, 3, inverse);
    else
        butterflies(twiddles, columns, blocks, points / 5, 5, inverse);
}

/* Transforms `blocks` runs of `points`. Long ones go one at a time, to stay in the first cache. */
static void transform_runs(const vxc_twiddles *twiddles, vxc_column *columns, int blocks,
                           int points, bool inverse) {
    enum { CACHED = 128 };
    int radix = vxc_radix(points), part = points / radix, apart = points > CACHED ? radix : 1;
    if (!inverse)
        take_stage(twiddles, columns, blocks, points, false);
    for (ptrdiff_t i = 0; part > 1 && i < apart; i++)
        transform_runs(twiddles, columns + 2 * i * part, blocks * radix / apart, part, inverse);
    if (inverse)
        take_stage(twiddles, columns, blocks, points, true);
}

static void transform(const vxc_twiddles *twiddles, vxc_column *columns, bool inverse) {
    transform_runs(twiddles, columns, 1, twiddles->points, inverse);
}

static void filter(const vxc_ramp *ramp, vxc_column *columns) {
    for (ptrdiff_t i = 0; i < ramp->twiddles.points; i++) {
        ptrdiff_t mirror = ramp->gains[i].mirror;
        if (mirror < i)
            continue;
        const vxc_gain g = ramp->gains[i], h = ramp->gains[mirror];
        vxc_column *a = columns + 2 * i, *b = columns + 2 * mirror;
        for (int row = 0; row < VXC_BAND; row += WIDTH) {
            const point x = {VECTOR(a[0][row]), VECTOR(a[1][row])},
                        y = {VECTOR(b[0][row]), VECTOR(b[1][row])};
            VECTOR(a[0][row]) = g.own * x.re + g.other * y.im;
            VECTOR(a[1][row]) = g.own * x.im + g.other * y.re;
            VECTOR(b[0][row]) = h.own * y.re + h.other * x.im;
            VECTOR(b[1][row]) = h.own * y.im + h.other * x.re;
        }
    }
    for (vxc_column *a = columns;
         ramp->hilbert && a < columns + 2 * (ptrdiff_t)ramp->twiddles.points; a += 2)
        for (int row = 0; row < VXC_BAND; row += WIDTH) {
            const vector re = VECTOR(a[0][row]);
            VECTOR(a[0][row]) = -VECTOR(a[1][row]);
            VECTOR(a[1][row]) = re;
        }
}
