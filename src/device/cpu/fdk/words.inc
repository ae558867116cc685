/* Choosing the unit in which a view is rounded to 16-bit words. */

/* The most that a view's peak may be of its mean magnitude. Words then hold noise to 2e-3. */
#define MOST_CREST 160

/* The greatest magnitude and the sum of all, in each lane. */
typedef struct {
    integers peaks; /* the bits of magnitudes are in the same order as they */
    vector sums;
} magnitudes;

static inline void note_magnitudes(magnitudes *all, vector values) {
    const integers size = (integers)values & INT32_MAX;
    all->peaks += (size - all->peaks) & (size > all->peaks);
    all->sums += (vector)size;
}

static inline void gather_magnitudes(float *peak, float *sum, const magnitudes *all) {
    for (int i = 0; i < WIDTH; i++) {
        *peak = VXC_MAX(*peak, ((vector)all->peaks)[i]);
        *sum += all->sums[i];
    }
}

/* Returns what a word is to stand for, or 0 if words would be too coarse. They must hold
 * `headroom` times the peak. */
static inline float unit_for(float peak, float sum, const vxc_packed *layout, float headroom) {
    float unit = peak * headroom / (INT16_MAX - 2);
    return unit > 1e-28F && peak * (float)layout->filled <= MOST_CREST * sum ? unit : 0;
}

/* What is added before rounding to words. A round sample gives the same view again and again, and
 * its rounding errors would add up. Steps of the golden ratio spread any run of views evenly over a
 * unit, and zeros stay zeros. */
static inline float dither_of(const vxc_view *view) {
    return (float)remainder(view->term * 0.6180339887498949, 1);
}
