/* The blur, one axis after another, in tiles that fit the cache.
 *
 * An axis that is too long for a tile, or has too few lines to fill one, is cut into segments. One
 * pass sums up each segment, a short scan turns the sums into the states at the seams, and a second
 * pass filters. The cuts follow from the shape alone, so the number of threads changes no bit. */
#include "device/cpu/operations.h"

#include <complex.h>
#ifdef __SSE__
#include <xmmintrin.h>
#endif

enum {
    SPAN = 128,            /* the most samples in a segment of an axis that is cut */
    TILE_FLOATS = 1 << 16, /* what a tile of columns aims to hold */
    LONGEST_COLUMN = 512,  /* that is not cut, in samples */
    LONGEST_ROW = 1 << 14, /* that is not cut, in floats */
    TASK_FLOATS = 1 << 16, /* small tiles are handed out several at a time */
    SCAN_COLUMNS = 256,
    FLUSH = 0x8040, /* subnormal results and operands, in MXCSR */
    POWERS = 4 * SPAN
};

_Static_assert(VXC_SEAM == 8, "a seam holds either the samples or four complex states");

typedef struct {
    vxc_blur_axis axis;
    int64_t outer;
    int tile_segments, tile_columns;
    int64_t across, tiles, tiles_per_task;
    int64_t seam_floats, worker_floats;
    float *scratch;
    double complex leap[2]; /* the poles to the power of the span */
    void (*visit)(const vxc_blur_axis *axis, const vxc_blur_tile *tile);
} pass;

static pass plan_pass(const vxc_blur_job *job, int index) {
    int64_t outer = 1, length = job->shape[index], inner = job->colours;
    for (int i = 0; i < index; i++)
        outer *= job->shape[i];
    for (int i = index + 1; i < job->rank; i++)
        inner *= job->shape[i];
    bool transposed = inner < VXC_BLUR_LANES;
    bool whole = transposed ? length <= SPAN ||
                                  (length * inner <= LONGEST_ROW && outer >= VXC_BLUR_LANES / 2)
                            : length <= LONGEST_COLUMN;
    int64_t segments = whole ? 1 : VXC_DIVIDE_UP(length, SPAN);
    int span = (int)(whole ? length : VXC_ROUND_UP(VXC_DIVIDE_UP(length, segments), 8));
    int widest = VXC_ROUND_UP(TILE_FLOATS / VXC_MAX(span, SPAN), VXC_BLUR_LANES);

    pass p = {.outer = outer,
              .tile_segments = transposed ? VXC_BLUR_LANES : 1,
              .tile_columns = (int)VXC_MIN(inner, widest)};
    /* An odd number of cache lines spreads a tile's columns over all the cache's sets. */
    int stride = VXC_BLUR_LANES *
                 (transposed ? (int)inner : VXC_DIVIDE_UP(p.tile_columns, VXC_BLUR_LANES) | 1);
    p.axis = (vxc_blur_axis){
        &job->filters[index], job->clamp, {length, inner, segments, span}, transposed, stride};
    p.across = VXC_DIVIDE_UP(inner, p.tile_columns);
    p.tiles = VXC_DIVIDE_UP(outer * segments, p.tile_segments) * p.across;
    p.tiles_per_task = VXC_MAX(TASK_FLOATS / (span * stride), 1);
    p.seam_floats = whole ? 0 : outer * segments * VXC_SEAM * inner;
    p.worker_floats = (int64_t)(span + VXC_SEAM) * (stride + VXC_BLUR_LANES);
    return p;
}

size_t vxc_cpu_blur_workspace(const vxc_cpu *cpu, const vxc_blur_job *job) {
    int64_t most = 0;
    for (int i = 0; i < job->rank; i++) {
        pass p = plan_pass(job, i);
        most = VXC_MAX(most, POWERS + vxc_pool_size(cpu->pool) * p.worker_floats + p.seam_floats);
    }
    return (size_t)most * sizeof(float);
}

/* States that decay over a run of zeros end as subnormals, which many x86 processors are a hundred
 * times slower with. This sets whether they are flushed, and returns the setting before. */
static unsigned set_subnormals(unsigned flags) {
#ifdef __SSE__
    unsigned before = _mm_getcsr();
    _mm_setcsr((before & ~(unsigned)FLUSH) | flags);
    flags = before & FLUSH;
#endif
    return flags;
}

static vxc_status visit_tiles(void *context, int64_t task, int worker) {
    const pass *p = context;
    const vxc_cut *cut = &p->axis.cut;
    vxc_blur_tile tile = {.samples = p->scratch + worker * p->worker_floats};
    tile.seams = tile.samples + cut->span * p->axis.stride;
    tile.spare = tile.seams + VXC_SEAM * p->axis.stride;
    unsigned mode = set_subnormals(FLUSH);
    int64_t end = VXC_MIN((task + 1) * p->tiles_per_task, p->tiles);
    for (int64_t i = task * p->tiles_per_task; i < end; i++) {
        tile.first_segment = i / p->across * p->tile_segments;
        tile.first_column = i % p->across * p->tile_columns;
        tile.segments =
            (int)VXC_MIN(p->tile_segments, p->outer * cut->segments - tile.first_segment);
        tile.columns = (int)VXC_MIN(p->tile_columns, cut->inner - tile.first_column);
        p->visit(&p->axis, &tile);
    }
    set_subnormals(mode);
    return VXC_OK;
}

/* Replaces one section's sums, along one direction, by its state on entering each segment. */
static void scan_section(const pass *p, const float *edge, float *seams, int columns, int backward,
                         int section) {
    const vxc_cut *cut = &p->axis.cut;
    const float *rest = p->axis.filter->rest[section];
    const double leap[] = {creal(p->leap[section]), cimag(p->leap[section])};
    double re[SCAN_COLUMNS], im[SCAN_COLUMNS];
    for (int c = 0; c < columns; c++) {
        double beyond = p->axis.clamp ? edge[c] : 0;
        re[c] = rest[0] * beyond;
        im[c] = rest[1] * beyond;
    }
    for (int64_t i = 0; i < cut->segments; i++) {
        int64_t segment = backward ? cut->segments - 1 - i : i;
        float *real = seams + (segment * VXC_SEAM + 4 * backward + 2 * section) * cut->inner;
        float *imaginary = real + cut->inner;
        for (int c = 0; c < columns; c++) {
            double a = re[c], b = im[c];
            re[c] = real[c] + leap[0] * a - leap[1] * b;
            im[c] = imaginary[c] + leap[0] * b + leap[1] * a;
            real[c] = (float)a;
            imaginary[c] = (float)b;
        }
    }
}

/* Keeps the samples around each segment, which filtering in place would overwrite. */
static void copy_neighbours(const pass *p, const float *line, float *seams, int columns) {
    const vxc_cut *cut = &p->axis.cut;
    for (int64_t segment = 0; segment < cut->segments; segment++)
        for (int k = -VXC_SHORT_RADIUS; k < VXC_SHORT_RADIUS; k++, seams += cut->inner) {
            int64_t n = (segment + (k >= 0)) * cut->span + k;
            int64_t nearest = VXC_CLAMP(n, 0, cut->length - 1);
            for (int c = 0; c < columns; c++)
                seams[c] = p->axis.clamp || n == nearest ? line[nearest * cut->inner + c] : 0;
        }
}

static vxc_status join_segments(void *context, int64_t task, int worker) {
    const pass *p = context;
    const vxc_cut *cut = &p->axis.cut;
    int64_t across = VXC_DIVIDE_UP(cut->inner, SCAN_COLUMNS);
    int64_t outer = task / across, first = task % across * SCAN_COLUMNS;
    int columns = (int)VXC_MIN(SCAN_COLUMNS, cut->inner - first);
    const float *line = p->axis.from + outer * cut->length * cut->inner + first;
    float *seams = p->axis.seams + outer * cut->segments * VXC_SEAM * cut->inner + first;
    unsigned mode = set_subnormals(FLUSH);
    if (p->axis.filter->recursive)
        for (int backward = 0; backward < 2; backward++)
            for (int section = 0; section < 2; section++)
                scan_section(p, line + backward * (cut->length - 1) * cut->inner, seams, columns,
                             backward, section);
    else
        copy_neighbours(p, line, seams, columns);
    set_subnormals(mode);
    return VXC_OK;
}

static void raise_poles(pass *p, float *powers) {
    for (int j = 0; j < 2; j++) {
        const float *pole = p->axis.filter->pole[j];
        double complex power = 1;
        for (int n = 0; n < p->axis.cut.span; n++) {
            powers[4 * n + 2 * j] = (float)creal(power);
            powers[4 * n + 2 * j + 1] = (float)cimag(power);
            power *= pole[0] + pole[1] * I;
        }
        p->leap[j] = power;
    }
    p->axis.powers = powers;
}

static void run_pass(const vxc_cpu *cpu, pass *p, float *workspace) {
    int64_t tasks = VXC_DIVIDE_UP(p->tiles, p->tiles_per_task);
    p->scratch = workspace + POWERS;
    p->axis.seams = p->scratch + vxc_pool_size(cpu->pool) * p->worker_floats;
    if (p->axis.cut.segments > 1) {
        if (p->axis.filter->recursive) {
            raise_poles(p, workspace);
            p->visit = cpu->routines->summarise;
            vxc_pool_run(cpu->pool, tasks, visit_tiles, p);
        }
        vxc_pool_run(cpu->pool, p->outer * VXC_DIVIDE_UP(p->axis.cut.inner, SCAN_COLUMNS),
                     join_segments, p);
    }
    p->visit = cpu->routines->blur;
    vxc_pool_run(cpu->pool, tasks, visit_tiles, p);
}

static bool is_identity(const vxc_gaussian *filter) {
    const float *taps = filter->taps + VXC_SHORT_RADIUS;
    return !filter->recursive && taps[0] == 1 && taps[1] == 0;
}

void vxc_cpu_blur(const vxc_cpu *cpu, const vxc_blur_job *job, const float *from, float *to,
                  void *workspace) {
    int64_t count = job->colours;
    for (int i = 0; i < job->rank; i++) {
        count *= job->shape[i];
        if (is_identity(&job->filters[i]))
            continue;
        pass p = plan_pass(job, i);
        p.axis.from = from;
        from = p.axis.to = to;
        run_pass(cpu, &p, workspace);
    }
    if (from != to)
        vxc_pool_copy(cpu->pool, to, from, (size_t)count * sizeof *to);
}
