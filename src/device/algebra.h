/* The solvers' steps over whole vectors. CPU loops and GPU kernels share this code.
 *
 * A step may sum two terms over its elements, in parts that depend only on its shape, and then
 * apply a rule to the sums. What the rules find stays where the vectors are. */
#pragma once

#include "device/pixel.h"

/* Each writes u and v, and reads a and b; k are constants. After a semicolon come the sums. */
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
    DO(VXC_DIVERGENCE) /* with x = max(u - a (v - div b), 0): v = 2 x - u, u = x */
// clang-format on

#define VXC_STEP_NAME(kind) kind,
enum { VXC_EACH_STEP(VXC_STEP_NAME) };

enum {
    VXC_NO_RULE,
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
    float *u, *v;
    const float *a, *b;
    float k[3];
    int size[3];     /* the first axis is the fastest */
    float slopes[3]; /* what a difference along each axis counts for in a gradient */
    int parts;
    vxc_scalars *scalars;
    float *notes;
} vxc_step;

/* A line runs along the first axis. */
typedef struct vxc_step_line {
    size_t start;
    size_t ahead[2]; /* to the next element along the other axes, or 0 at their ends */
} vxc_step_line;

VXC_PIXEL_FUNCTION size_t vxc_step_lines(const vxc_step *s) {
    return (size_t)s->size[1] * (size_t)s->size[2];
}

VXC_PIXEL_FUNCTION vxc_step_line vxc_step_line_at(const vxc_step *s, size_t line) {
    size_t width = (size_t)s->size[0], height = (size_t)s->size[1];
    vxc_step_line result = {
        line * width,
        {(line + 1) % height ? width : 0, line + height < vxc_step_lines(s) ? width * height : 0}};
    return result;
}

VXC_PIXEL_FUNCTION void vxc_step_gradient(const vxc_step *s, vxc_step_line line, int x) {
    size_t i = line.start + (size_t)x, count = vxc_step_lines(s) * (size_t)s->size[0];
    const size_t ahead[] = {(size_t)(x + 1 < s->size[0]), line.ahead[0], line.ahead[1]};
    float field[3], square = 0, per_most = 1 / s->k[1];
    for (int axis = 0; axis < 3; axis++) {
        field[axis] = s->u[(size_t)axis * count + i] +
                      s->k[0] * s->slopes[axis] * (s->a[i + ahead[axis]] - s->a[i]);
        square += (field[axis] * per_most) * (field[axis] * per_most);
    }
    float shrink = square > 1 ? 1 / sqrtf(square) : 1;
    for (int axis = 0; axis < 3; axis++)
        s->u[(size_t)axis * count + i] = field[axis] * shrink;
}

/* A gradient is 0 at the end of its axis, so looking back into the line before does no harm. */
VXC_PIXEL_FUNCTION float vxc_step_divergence(const vxc_step *s, size_t i) {
    size_t stride = 1, count = vxc_step_lines(s) * (size_t)s->size[0];
    float sum = 0;
    for (int axis = 0; axis < 3; stride *= (size_t)s->size[axis++]) {
        const float *field = s->b + (size_t)axis * count;
        sum += s->slopes[axis] * (field[i] - (i >= stride ? field[i - stride] : 0));
    }
    return sum;
}

/* `kind` is the step's, and is to be a constant. */
VXC_PIXEL_FUNCTION void vxc_step_at(const vxc_step *s, int kind, vxc_step_line line, int x,
                                    double sums[2]) {
    size_t i = line.start + (size_t)x;
    float *u = s->u, *v = s->v, term = 0;
    const float *a = s->a, *b = s->b, *k = s->k;
    if (kind == VXC_FILL) {
        u[i] = k[0];
    } else if (kind == VXC_INVERT) {
        u[i] = k[0] / ((u[i] > k[1] ? u[i] : k[1]) + k[2]);
    } else if (kind == VXC_PRODUCTS || kind == VXC_MAGNITUDES) {
        term = kind == VXC_PRODUCTS ? a[i] : fabsf(a[i]);
        sums[1] += (double)term * (b ? b[i] : 1);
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
        vxc_step_gradient(s, line, x);
    } else {
        float old = u[i], next = old - a[i] * (v[i] - vxc_step_divergence(s, i));
        u[i] = next = next > 0 ? next : 0;
        v[i] = 2 * next - old;
    }
    if (kind == VXC_PRODUCTS || kind == VXC_MAGNITUDES || kind == VXC_MISFIT ||
        kind == VXC_ADVANCE || kind == VXC_DUAL)
        sums[0] += (double)term * term;
}

/* Once all the parts' sums are there. */
VXC_PIXEL_FUNCTION void vxc_step_conclude(const vxc_step *s) {
    vxc_scalars *at = s->scalars;
    double first = 0, second = 0;
    for (int part = 0; part < s->parts; part++) {
        first += at->parts[part][0];
        second += at->parts[part][1];
    }
    if (s->rule == VXC_RATIO) {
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
