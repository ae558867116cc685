/* The two passes of a batch normalisation over a strip. */

static inline void add_rows(const float *from, int64_t stride, int rows, int width,
                            const float *origin, double *restrict sums, double *restrict squares) {
    for (int i = 0; i < width; i++) {
        double sum = sums[i], square = squares[i];
        for (int row = 0; row < rows; row++) {
            double difference = (double)from[row * stride + i] - origin[i];
            sum += difference;
            square += difference * difference;
        }
        sums[i] = sum;
        squares[i] = square;
    }
}

static void add_moments(const vxc_strip *strip, const float *origin, double *sums,
                        double *squares) {
    enum { TOGETHER = 4 }; /* rows for each load and store of the sums */
    int64_t row = 0, stride = strip->stride;
    for (; row + TOGETHER <= strip->rows; row += TOGETHER)
        add_rows(strip->from + row * stride, stride, TOGETHER, strip->width, origin, sums, squares);
    for (; row < strip->rows; row++)
        add_rows(strip->from + row * stride, stride, 1, strip->width, origin, sums, squares);
}

static void normalise_strip(const vxc_strip *strip, const vxc_scaling *restrict scaling,
                            float *to) {
    for (int64_t row = 0; row < strip->rows; row++) {
        const float *x = strip->from + row * strip->stride;
        float *y = to + row * strip->stride;
        for (int i = 0; i < strip->width; i++)
            y[i] = (x[i] - scaling->centre[i]) * scaling->scale[i] + scaling->shift[i];
    }
}
