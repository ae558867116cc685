/* A group of views is turned, so that each fan's rays lie together. The volume is then crossed in
 * sheaves of a few slices, and each sheaf in patches that stay in the cache while all the group's
 * fans pass. A fan belongs to the patch that it is in halfway through the sheaf. */
#include "device/cpu/tracing.h"

enum {
    GROUP = 16,              /* views */
    SHEAF = 16,              /* slices */
    PATCH_FLOATS = 64 << 10, /* and half as many again, where fans lean out of it */
    STRIP = 16               /* columns that are turned together */
};

typedef struct {
    const vxc_tracing *of;
    vxc_subset group;
    int columns, rows;
    size_t stride; /* from one fan's values to the next */
    float *values;
    bool adjoint;
    int lead, width, patches;
    int sheaf, splits; /* forward: the one in hand, and into how many tasks a patch's views go */
} pass;

static int group_views(const vxc_projecting *job) {
    return VXC_MIN(GROUP, job->most_views ? job->most_views : job->geometry->views);
}

static size_t fan_stride(const vxc_projecting *job) {
    return (size_t)VXC_ROUND_UP(job->geometry->detector.rows, VXC_LINE) + VXC_FAN_MARGIN;
}

static size_t table_floats(const vxc_projecting *job) {
    size_t fans = (size_t)group_views(job) * (size_t)job->geometry->detector.columns;
    return VXC_ROUND_UP(fans * sizeof(vxc_fan) / sizeof(float), VXC_LINE);
}

size_t vxc_fans_floats(const vxc_projecting *job) {
    return table_floats(job) + VXC_FAN_MARGIN +
           (size_t)group_views(job) * (size_t)job->geometry->detector.columns * fan_stride(job);
}

/* The image's row that is so far from the bottom. */
static size_t row_from_bottom(const vxc_rays *rays, int rows, int i) {
    return (size_t)(rays->up[VXC_Z] > 0 ? rows - 1 - i : i);
}

static vxc_fan fan_of(const vxc_ray_volume *volume, const vxc_rays *rays, int rows, int column) {
    vxc_line_3d track = vxc_pixel_line(rays, 0, column);
    track.at[VXC_Z] = track.along[VXC_Z] = 0;
    vxc_fan fan = {vxc_ray_of(volume, track), rows};
    const vxc_line_3d middle = vxc_ray_line(rays, (float)column - rays->center[0], 0);
    float at = middle.at[fan.floor.lead], per_slice = 1 / middle.along[fan.floor.lead];
    float rise = (rays->center[1] - (float)row_from_bottom(rays, rows, 0)) * rays->up[VXC_Z];
    fan.lowest[1] = (middle.along[VXC_Z] + rays->spread * rise) * per_slice;
    fan.lowest[0] = middle.at[VXC_Z] + rise - at * fan.lowest[1] + VXC_RAY_MARGIN;
    fan.apart[1] = rays->spread * fabsf(rays->up[VXC_Z]) * per_slice;
    fan.apart[0] = fabsf(rays->up[VXC_Z]) - at * fan.apart[1];
    return fan;
}

static void times_paces(float *values, const vxc_fan *fan, float height) {
    float flat = fan->floor.pace / height, lowest = fan->lowest[1], apart = fan->apart[1];
    for (int i = 0, rows = fan->rows; i < rows; i++) {
        float step = lowest + (float)i * apart;
        values[i] *= height * sqrtf(flat * flat + step * step);
    }
}

/* Some neighbouring columns of one view. */
typedef struct {
    vxc_rays rays;
    int left, count;
    vxc_fan *fans;
    float *values, *pixels;
} strip;

static strip strip_at(const pass *self, int64_t index) {
    int strips = VXC_DIVIDE_UP(self->columns, STRIP);
    int view = (int)(index / strips), left = (int)(index % strips) * STRIP;
    size_t first = (size_t)view * (size_t)self->columns + (size_t)left;
    return (strip){vxc_rays_of(self->of->job, self->group.views.first + view),
                   left,
                   VXC_MIN(STRIP, self->columns - left),
                   self->of->fans + first,
                   self->values + first * self->stride,
                   (float *)self->group.pixels + (size_t)view * vxc_view_floats(self->of->job) +
                       left};
}

static vxc_status open_strip(void *context, int64_t index, int worker) {
    const pass *self = context;
    const strip some = strip_at(self, index);
    const vxc_ray_volume *volume = &self->of->volume;
    memset(some.values, 0, (size_t)some.count * self->stride * sizeof(float));
    for (int i = 0; self->adjoint && i < self->rows; i++) {
        const float *row =
            some.pixels + row_from_bottom(&some.rays, self->rows, i) * (size_t)self->columns;
        for (int k = 0; k < some.count; k++)
            some.values[(size_t)k * self->stride + (size_t)i] = row[k];
    }
    for (int k = 0; k < some.count; k++) {
        some.fans[k] = fan_of(volume, &some.rays, self->rows, some.left + k);
        if (self->adjoint)
            times_paces(some.values + (size_t)k * self->stride, &some.fans[k],
                        volume->voxel[VXC_Z]);
    }
    return VXC_OK;
}

static vxc_status close_strip(void *context, int64_t index, int worker) {
    const pass *self = context;
    const strip some = strip_at(self, index);
    for (int k = 0; k < some.count; k++)
        times_paces(some.values + (size_t)k * self->stride, &some.fans[k],
                    self->of->volume.voxel[VXC_Z]);
    for (int i = 0; i < self->rows; i++) {
        float *row =
            some.pixels + row_from_bottom(&some.rays, self->rows, i) * (size_t)self->columns;
        for (int k = 0; k < some.count; k++)
            row[k] = some.values[(size_t)k * self->stride + (size_t)i];
    }
    return VXC_OK;
}

/* The first patch and the last also have the fans that are beside the volume. */
static void cross_patch(const pass *self, int sheaf, int patch, vxc_range views) {
    const vxc_tracing *of = self->of;
    int first = sheaf * SHEAF;
    float middle = (float)first + 0.5F * SHEAF;
    float low = patch ? (float)(patch * self->width) : -INFINITY;
    float high = patch + 1 < self->patches ? (float)((patch + 1) * self->width) : INFINITY;
    size_t columns = (size_t)self->columns;
    for (size_t i = (size_t)views.first * columns;
         i < (size_t)(views.first + views.count) * columns; i++) {
        const vxc_fan *fan = &of->fans[i];
        float place = fan->floor.start[0] + middle * fan->floor.step[0];
        if (fan->floor.lead != self->lead || !(place >= low && place < high))
            continue;
        int start = VXC_MAX(fan->floor.first, first);
        const vxc_range slices = {start, VXC_MIN(fan->floor.end, first + SHEAF) - start};
        if (self->adjoint)
            of->routines->spread_column(&of->volume, fan, slices, self->values + i * self->stride);
        else
            of->routines->project_column(&of->volume, fan, slices, self->values + i * self->stride);
    }
}

/* No other task has its fans. */
static vxc_status project_patch(void *context, int64_t index, int worker) {
    const pass *self = context;
    int split = (int)(index % self->splits), views = self->group.views.count;
    int first = views * split / self->splits, end = views * (split + 1) / self->splits;
    cross_patch(self, self->sheaf, (int)(index / self->splits), (vxc_range){first, end - first});
    return VXC_OK;
}

/* No other task has its voxels. */
static vxc_status spread_sheaf(void *context, int64_t sheaf, int worker) {
    const pass *self = context;
    for (int patch = 0; patch < self->patches; patch++)
        cross_patch(self, (int)sheaf, patch, (vxc_range){0, self->group.views.count});
    return VXC_OK;
}

static void cross_volume(pass *self) {
    vxc_pool *pool = self->of->job->pool;
    const int *size = self->of->volume.size;
    self->width = VXC_MAX(PATCH_FLOATS / SHEAF / VXC_MIN(size[VXC_Z], 2 * self->rows), SHEAF / 2);
    for (self->lead = 0; self->lead < 2; self->lead++) {
        int sheaves = VXC_DIVIDE_UP(size[self->lead], SHEAF);
        self->patches = VXC_DIVIDE_UP(size[1 - self->lead], self->width);
        self->splits =
            VXC_MIN(VXC_DIVIDE_UP(2 * vxc_pool_size(pool), self->patches), self->group.views.count);
        if (self->adjoint)
            vxc_pool_run(pool, sheaves, spread_sheaf, self);
        for (self->sheaf = 0; !self->adjoint && self->sheaf < sheaves; self->sheaf++)
            vxc_pool_run(pool, (int64_t)self->patches * self->splits, project_patch, self);
    }
}

void vxc_trace_fans(const vxc_tracing *tracing, vxc_subset subset, bool adjoint) {
    const vxc_projecting *job = tracing->job;
    pass self = {.of = tracing,
                 .columns = job->geometry->detector.columns,
                 .rows = job->geometry->detector.rows,
                 .stride = fan_stride(job),
                 .values = (float *)tracing->fans + table_floats(job) + VXC_FAN_MARGIN,
                 .adjoint = adjoint};
    for (int done = 0; done < subset.views.count; done += group_views(job)) {
        self.group =
            (vxc_subset){.views = {subset.views.first + done,
                                   VXC_MIN(group_views(job), subset.views.count - done)},
                         .pixels = (float *)subset.pixels + (size_t)done * vxc_view_floats(job)};
        int64_t strips = (int64_t)self.group.views.count * VXC_DIVIDE_UP(self.columns, STRIP);
        vxc_pool_run(job->pool, strips, open_strip, &self);
        cross_volume(&self);
        if (!adjoint)
            vxc_pool_run(job->pool, strips, close_strip, &self);
    }
}
