/* One ray at a time. Vectors first work out the places and the weights of a stretch of its samples.
 * Each sample is then two pairs of voxels along z, which make one short vector. */
#include "core/vectorised.h"
#include "device/cpu/tracing.h"

enum { STRETCH = 64 /* samples */, LANES = 16, STRIP = 8 /* columns in a task */ };

typedef struct {
    const vxc_tracing *of;
    vxc_subset subset;
    bool adjoint;
    int leads[2]; /* the first and the last axis whose rays are taken */
} ray_pass;

typedef float quad __attribute__((vector_size(16)));
typedef double pairs __attribute__((vector_size(16)));
typedef double loose_pair __attribute__((aligned(4), may_alias));

typedef struct {
    ptrdiff_t cells[STRETCH];
    _Alignas(64) float weights[STRETCH][4];
} stretch;

/* As vxc_ray_cell does. It goes on to a whole number of vectors. */
VXC_PIXEL_FUNCTION void lay_out(stretch *to, const vxc_ray *ray, int first, int count) {
    for (int done = 0; done < count; done += LANES)
        for (int lane = 0; lane < LANES; lane++) {
            int i = done + lane, k = first + i;
            float across = ray->start[0] + (float)k * ray->step[0];
            float up = ray->start[1] + (float)k * ray->step[1];
            int column = (int)(across + VXC_RAY_MARGIN) - VXC_RAY_MARGIN;
            int z = (int)(up + VXC_RAY_MARGIN) - VXC_RAY_MARGIN;
            float far = across - (float)column, high = up - (float)z, low = 1 - high;
            to->cells[i] = (ptrdiff_t)k * ray->stride + (ptrdiff_t)column * ray->strides[0] + z;
            to->weights[i][0] = low - far * low;
            to->weights[i][1] = high - far * high;
            to->weights[i][2] = far * low;
            to->weights[i][3] = far * high;
        }
}

VXC_PIXEL_FUNCTION quad voxels_at(const float *near, const float *far, ptrdiff_t cell) {
    return (quad)(pairs){*(const loose_pair *)(near + cell), *(const loose_pair *)(far + cell)};
}

VXC_PIXEL_FUNCTION float sum_along(vxc_ray ray, const float *near) {
    const float *far = near + ray.strides[0];
    quad even = {0}, odd = {0};
    for (int first = ray.first; first < ray.end; first += STRETCH) {
        stretch at;
        int count = VXC_MIN(STRETCH, ray.end - first);
        lay_out(&at, &ray, first, count);
        const quad *weights = (const quad *)at.weights;
        for (int i = 0; i + 1 < count; i += 2) {
            even += weights[i] * voxels_at(near, far, at.cells[i]);
            odd += weights[i + 1] * voxels_at(near, far, at.cells[i + 1]);
        }
        if (count % 2)
            even += weights[count - 1] * voxels_at(near, far, at.cells[count - 1]);
    }
    even += odd;
    return (even[0] + even[1] + (even[2] + even[3])) * ray.pace;
}

VXC_PIXEL_FUNCTION void spread_along(vxc_ray ray, float *near, float value) {
    float *far = near + ray.strides[0];
    value *= ray.pace;
    for (int first = ray.first; first < ray.end; first += STRETCH) {
        stretch at;
        int count = VXC_MIN(STRETCH, ray.end - first);
        lay_out(&at, &ray, first, count);
        for (int i = 0; i < count; i++) {
            ptrdiff_t cell = at.cells[i];
            const pairs sums =
                (pairs)(voxels_at(near, far, cell) + value * *(const quad *)at.weights[i]);
            *(loose_pair *)(near + cell) = sums[0];
            *(loose_pair *)(far + cell) = sums[1];
        }
    }
}

/* None, if only rays that lead along z are wanted, and the column clearly has none. */
static int rows_to_try(const ray_pass *self, const vxc_rays *rays, int column) {
    int rows = self->of->job->geometry->detector.rows;
    if (self->leads[0] < VXC_Z || rays->turn[1] != 0)
        return rows;
    const vxc_line_3d ends[] = {vxc_pixel_line(rays, 0, column),
                                vxc_pixel_line(rays, rows - 1, column)};
    return vxc_outruns(ends, VXC_X, VXC_Z) || vxc_outruns(ends, VXC_Y, VXC_Z) ? 0 : rows;
}

/* The rays of a column follow each other, since they meet the same lines of the cache. Those that
 * lead along z have no pairs. */
VXC_VECTORISED static void trace_columns(const ray_pass *self, int view, vxc_range columns,
                                         vxc_range slices) {
    const vxc_projecting *job = self->of->job;
    const vxc_detector *detector = &job->geometry->detector;
    const vxc_rays rays = vxc_rays_of(job, self->subset.views.first + view);
    float *image = (float *)self->subset.pixels + (size_t)view * vxc_view_floats(job);
    float *voxels = self->of->volume.voxels;
    for (int column = columns.first; column < columns.first + columns.count; column++)
        for (int row = 0, rows = rows_to_try(self, &rays, column); row < rows; row++) {
            const vxc_line_3d line = vxc_pixel_line(&rays, row, column);
            float *pixel = image + (ptrdiff_t)row * detector->columns + column;
            int lead = vxc_leading_axis(line.along);
            if (lead < self->leads[0] || lead > self->leads[1] || (self->adjoint && *pixel == 0))
                continue;
            vxc_ray ray = vxc_ray_of(&self->of->volume, line);
            ray.first = VXC_MAX(ray.first, slices.first);
            ray.end = VXC_MIN(ray.end, slices.first + slices.count);
            if (!self->adjoint)
                *pixel = lead == VXC_Z ? vxc_ray_sum(&ray, voxels) : sum_along(ray, voxels);
            else if (lead == VXC_Z)
                vxc_ray_spread(&ray, voxels, *pixel);
            else
                spread_along(ray, voxels, *pixel);
        }
}

static vxc_status project_strip(void *context, int64_t index, int worker) {
    const ray_pass *self = context;
    int views = self->subset.views.count, left = (int)(index / views) * STRIP;
    const vxc_range columns = {left,
                               VXC_MIN(STRIP, self->of->job->geometry->detector.columns - left)};
    trace_columns(self, (int)(index % views), columns, (vxc_range){0, INT32_MAX});
    return VXC_OK;
}

/* A task has some slices across one axis to itself, and takes the rays that lead along it. */
static vxc_status spread_into_slices(void *context, int64_t index, int worker) {
    const ray_pass *self = context;
    const vxc_projecting *job = self->of->job;
    int64_t slices = job->grid->size[self->leads[0]], tasks = vxc_pool_size(job->pool);
    int first = (int)(slices * index / tasks), end = (int)(slices * (index + 1) / tasks);
    for (int view = 0; first < end && view < self->subset.views.count; view++)
        trace_columns(self, view, (vxc_range){0, job->geometry->detector.columns},
                      (vxc_range){first, end - first});
    return VXC_OK;
}

void vxc_trace_rays(const vxc_tracing *tracing, vxc_subset subset, bool adjoint, int least_lead) {
    const vxc_projecting *job = tracing->job;
    ray_pass pass = {tracing, subset, adjoint, {least_lead, VXC_Z}};
    if (!adjoint) {
        int strips = VXC_DIVIDE_UP(job->geometry->detector.columns, STRIP);
        vxc_pool_run(job->pool, (int64_t)strips * pass.subset.views.count, project_strip, &pass);
        return;
    }
    for (int lead = least_lead; lead <= VXC_Z; lead++) {
        pass.leads[0] = pass.leads[1] = lead;
        vxc_pool_run(job->pool, vxc_pool_size(job->pool), spread_into_slices, &pass);
    }
}
