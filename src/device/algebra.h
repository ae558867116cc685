/* The solvers' steps over whole vectors. CPU loops and GPU kernels share this code.
 *
 * A step may sum two terms over its elements, in parts that depend only on its shape, and then
 * apply a rule to the sums. What the rules find stays where the vectors are. */
#pragma once

#include "device/pixel.h"

/* Each writes u, v and w, and reads a, b and c; k are constants. After a semicolon come the sums.
 */
// clang-format off
#define VXC_EACH_STEP(DO)                                                                          \
    DO(VXC_FILL)       /* u = k0 */                                                                \
    DO(VXC_INVERT)     /* u = k0 / (max(u, k1) + k2) */                                            \
    DO(VXC_PRODUCTS)   /* ; a a, a b */                                                            \
    DO(VXC_MAGNITUDES) /* ; a a, |a| b, where a missing b is 1 */                                  \
    DO(VXC_MISFIT)     /* u = (a - u) b, likewise; (a - u)^2 */                                    \
    DO(VXC_ADD)        /* u += a b */                                                              \
    DO(VXC_ADVANCE)    /* u += k0 alpha a; u u */                                                  \
    DO(VXC_REDIRECT)   /* u = a + beta u */                                                        \
    DO(VXC_DUAL)       /* with r = k0 b (u - a): u = (v + 2 r) / (1 + k0), v = u - r; (u - a)^2 */ \
    DO(VXC_GRADIENT)   /* u += k0 grad a, shortened to k1 at most; u is three vectors */           \
    DO(VXC_DIVERGENCE) /* with x = max(u - a (v - div b), 0): v = 2 x - u, u = x */                \
    DO(VXC_SCRAMBLE)   /* u = k0 + noise from 0 to 1 that depends only on the index */             \
    DO(VXC_WEIGH)      /* see vxc_step_weigh; (u - a)^2 */                                         \
    DO(VXC_FILTER)     /* u = b (a convolved along each line with the taps c), v += u */           \
    DO(VXC_DESCEND)    /* w += v, u -= k0 (w + k1 v), v = max(u + k0 div b, 0) */                  \
    DO(VXC_SETTLE)     /* u = max(u + k0 div b, 0) */                                              \
    DO(VXC_FOLLOW)     /* u = a; (a - the old u)^2, a a */
// clang-format on

#define VXC_STEP_NAME(kind) kind,
enum { VXC_EACH_STEP(VXC_STEP_NAME) VXC_STEP_KINDS };

enum {
    VXC_NO_RULE,
    VXC_ROOTS,    /* notes[0] and notes[1] are the roots of the two sums */
    VXC_RATIO,    /* notes[0] is the first sum over the second */
    VXC_RESIDUAL, /* the first sum is a residual's square, and its root is the next note */
    VXC_ALPHA,    /* from q q and q r, the step that leaves the least of r - alpha q */
    VXC_BETA      /* the first sum over its value last time */
};

enum { VXC_MOST_PARTS = 1024, VXC_PART_ELEMENTS = 16384, VXC_STEP_WIDTH = 64, VXC_STEP_LINES = 4 };

/* It starts as zeros. */
typedef struct vxc_scalars {
    double parts[VXC_MOST_PARTS][2];
    double first_square, square, gamma;
    float alpha, beta;
    int noted;
} vxc_scalars;

typedef struct vxc_step {
    int kind, rule;
    float *u, *v, *w;
    const float *a, *b, *c;
    float k[4];
    int size[3];     /* the first axis is the fastest */
    float slopes[3]; /* what a difference along each axis counts for in a gradient */
    int parts;
    vxc_scalars *scalars;
    float *notes;
} vxc_step;

/* For lines of n elements, tap n - 1 is the middle one. Spare ones follow the last. */
VXC_PIXEL_FUNCTION size_t vxc_step_taps(int n) {
    return 2 * (size_t)n + VXC_STEP_WIDTH;
}

/* A line runs along the first axis. */
typedef struct vxc_step_line {
    size_t start;
    size_t ahead[2];  /* to the next element along the other axes, or 0 at their ends */
    size_t behind[2]; /* likewise to the one before */
    float has[2];     /* 1 if there is one before, else 0 */
} vxc_step_line;

VXC_PIXEL_FUNCTION size_t vxc_step_lines(const vxc_step *s) {
    return (size_t)s->size[1] * (size_t)s->size[2];
}

VXC_PIXEL_FUNCTION int vxc_step_parts(const vxc_step *s) {
    size_t parts = (vxc_step_lines(s) * (size_t)s->size[0] - 1) / VXC_PART_ELEMENTS + 1;
    return parts < VXC_MOST_PARTS ? (int)parts : VXC_MOST_PARTS;
}

VXC_PIXEL_FUNCTION vxc_step_line vxc_step_line_at(const vxc_step *s, size_t line) {
    size_t width = (size_t)s->size[0], height = (size_t)s->size[1], y = line % height;
    vxc_step_line result = {
        line * width,
        {y + 1 < height ? width : 0, line + height < vxc_step_lines(s) ? width * height : 0},
        {y ? width : 0, line >= height ? width * height : 0},
        {y ? 1.F : 0.F, line >= height ? 1.F : 0.F}};
    return result;
}

/* An element of a line. With a `reach` of 1, the ones before and after it in memory may be read,
 * even if they are not its neighbours. That spares a CPU's loops their branches. */
typedef struct vxc_step_place {
    vxc_step_line line;
    int x;
    size_t reach;
} vxc_step_place;

VXC_PIXEL_FUNCTION void vxc_step_gradient(const vxc_step *s, vxc_step_place at) {
    size_t i = at.line.start + (size_t)at.x, count = vxc_step_lines(s) * (size_t)s->size[0];
    float *u = s->u, here = s->a[i], per_most = 1 / s->k[1];
    int inner = at.x + 1 < s->size[0];
    float next = s->a[i + (at.reach ? 1 : (size_t)inner)];
    float x = u[i] + (float)inner * s->k[0] * s->slopes[0] * (next - here);
    float y = u[count + i] + s->k[0] * s->slopes[1] * (s->a[i + at.line.ahead[0]] - here);
    float z = u[2 * count + i] + s->k[0] * s->slopes[2] * (s->a[i + at.line.ahead[1]] - here);
    float square = (x * per_most) * (x * per_most) + (y * per_most) * (y * per_most) +
                   (z * per_most) * (z * per_most);
    float shrink = 1 / sqrtf(square > 1 ? square : 1);
    u[i] = x * shrink;
    u[count + i] = y * shrink;
    u[2 * count + i] = z * shrink;
}

VXC_PIXEL_FUNCTION float vxc_step_divergence(const vxc_step *s, vxc_step_place at) {
    size_t i = at.line.start + (size_t)at.x, count = vxc_step_lines(s) * (size_t)s->size[0];
    const float *x = s->b, *y = x + count, *z = y + count;
    int inner = at.x > 0;
    return s->slopes[0] * (x[i] - (float)inner * x[i - (at.reach ? 1 : (size_t)inner)]) +
           s->slopes[1] * (y[i] - at.line.has[0] * y[i - at.line.behind[0]]) +
           s->slopes[2] * (z[i] - at.line.has[1] * z[i - at.line.behind[1]]);
}

VXC_PIXEL_FUNCTION float vxc_at_least(float x, float least) {
    return x > least ? x : least;
}

/* exp(x) for x from -16 to 16, to a few percent at those ends, and the same on every device. */
VXC_PIXEL_FUNCTION float vxc_rough_exp(float x) {
    x = -vxc_at_least(-vxc_at_least(x, -16), -16) * (1.F / 64);
    x = 1 + x * (1 + x * (0.5F + x * (1.F / 6)));
    x = (x * x) * (x * x);
    x = (x * x) * (x * x);
    return (x * x) * (x * x);
}

#define VXC_NO_RAY 1e30F /* a measurement that VXC_WEIGH gives no weight */

/* u is a projection, a the measurement, and b the dual variable. c, if there is one, has been taken
 * off the measurement. The ray's variance r = exp(k0 (c + (u + a) / 2) + k1) + k2 is taken midway,
 * which makes (u - a) / r the slope of Poisson's likelihood to the third order, so that dark pixels
 * bring no bias. Then v = sqrt(min(k3 / r, 1)), and u = v (u - a - r b). */
VXC_PIXEL_FUNCTION float vxc_step_weigh(const vxc_step *s, size_t i) {
    float counts = s->a[i] < VXC_NO_RAY / 2 ? 1.F : 0.F, misfit = counts * (s->u[i] - s->a[i]);
    float level = s->a[i] + 0.5F * misfit + (s->c ? s->c[i] : 0);
    float variance = vxc_rough_exp(s->k[0] * level + s->k[1]) + s->k[2];
    float scale = counts * sqrtf(s->k[3] / vxc_at_least(variance, s->k[3]));
    s->v[i] = scale;
    s->u[i] = scale * (misfit - variance * s->b[i]);
    return misfit;
}

VXC_PIXEL_FUNCTION void vxc_step_filtered(const vxc_step *s, size_t i, float sum) {
    s->v[i] += s->u[i] = s->b[i] * sum;
}

VXC_PIXEL_FUNCTION float vxc_step_noise(size_t i) {
    uint32_t bits = (uint32_t)i * 0x9E3779B1U;
    bits = (bits ^ bits >> 15) * 0x85EBCA77U;
    bits = (bits ^ bits >> 13) * 0xC2B2AE3DU;
    return (float)(int32_t)(bits >> 8) * (1.F / (1 << 24));
}

/* `kind` is the step's, and is to be a constant. Its terms are added to `first` and `second`. */
VXC_PIXEL_FUNCTION void vxc_step_at(const vxc_step *s, int kind, vxc_step_place at, double *first,
                                    double *second) {
    size_t i = at.line.start + (size_t)at.x;
    float *u = s->u, *v = s->v, term = 0;
    const float *a = s->a, *b = s->b, *k = s->k;
    if (kind == VXC_FILL) {
        u[i] = k[0];
    } else if (kind == VXC_INVERT) {
        u[i] = k[0] / (vxc_at_least(u[i], k[1]) + k[2]);
    } else if (kind == VXC_PRODUCTS || kind == VXC_MAGNITUDES) {
        term = kind == VXC_PRODUCTS ? a[i] : fabsf(a[i]);
        *second += (double)term * (b ? b[i] : 1);
    } else if (kind == VXC_MISFIT) {
        term = a[i] - u[i];
        u[i] = b ? term * b[i] : term;
    } else if (kind == VXC_ADD) {
        u[i] += a[i] * b[i];
    } else if (kind == VXC_ADVANCE) {
        term = u[i] += k[0] * s->scalars->alpha * a[i];
    } else if (kind == VXC_REDIRECT) {
        u[i] = a[i] + s->scalars->beta * u[i];
    } else if (kind == VXC_DUAL) {
        term = u[i] - a[i];
        float push = k[0] * b[i] * term, dual = (v[i] + 2 * push) / (1 + k[0]);
        u[i] = dual;
        v[i] = dual - push;
    } else if (kind == VXC_GRADIENT) {
        vxc_step_gradient(s, at);
    } else if (kind == VXC_DIVERGENCE) {
        float old = u[i];
        float next = u[i] = vxc_at_least(old - a[i] * (v[i] - vxc_step_divergence(s, at)), 0);
        v[i] = 2 * next - old;
    } else if (kind == VXC_SCRAMBLE) {
        u[i] = k[0] + vxc_step_noise(i);
    } else if (kind == VXC_WEIGH) {
        term = vxc_step_weigh(s, i);
    } else if (kind == VXC_FILTER) {
        float sum = 0;
        for (int x = 0; x < s->size[0]; x++)
            sum += a[at.line.start + (size_t)x] * s->c[at.x - x + s->size[0] - 1];
        vxc_step_filtered(s, i, sum);
    } else if (kind == VXC_DESCEND) {
        float push = v[i], slope = s->w[i] + push, moved = u[i] - k[0] * (slope + k[1] * push);
        v[i] = vxc_at_least(moved + k[0] * vxc_step_divergence(s, at), 0);
        s->w[i] = slope;
        u[i] = moved;
    } else if (kind == VXC_SETTLE) {
        u[i] = vxc_at_least(u[i] + k[0] * vxc_step_divergence(s, at), 0);
    } else {
        term = a[i] - u[i];
        u[i] = a[i];
        *second += (double)a[i] * a[i];
    }
    if (kind == VXC_PRODUCTS || kind == VXC_MAGNITUDES || kind == VXC_MISFIT ||
        kind == VXC_ADVANCE || kind == VXC_DUAL || kind == VXC_WEIGH || kind == VXC_FOLLOW)
        *first += (double)term * term;
}

/* Once all the parts' sums are there. */
VXC_PIXEL_FUNCTION void vxc_step_conclude(const vxc_step *s) {
    vxc_scalars *at = s->scalars;
    double first = 0, second = 0;
    for (int part = 0; part < s->parts; part++) {
        first += at->parts[part][0];
        second += at->parts[part][1];
    }
    if (s->rule == VXC_ROOTS) {
        s->notes[0] = (float)sqrt(first);
        s->notes[1] = (float)sqrt(second);
    } else if (s->rule == VXC_RATIO) {
        s->notes[0] = second > 0 ? (float)(first / second) : 0;
    } else if (s->rule == VXC_RESIDUAL) {
        at->first_square = at->noted ? at->first_square : first;
        at->square = first;
        s->notes[at->noted++] = (float)sqrt(first);
    } else if (s->rule == VXC_ALPHA) {
        /* A gain that rounding could undo is declined, and the directions start afresh. */
        int gains = first > 0 && second / first * second > 4e-7 * at->square &&
                    at->square > 1e-12 * at->first_square;
        at->alpha = gains ? (float)(second / first) : 0;
        at->gamma = gains ? at->gamma : 0;
    } else {
        at->beta = at->gamma > 0 ? (float)(first / at->gamma) : 0;
        at->gamma = first;
    }
}
