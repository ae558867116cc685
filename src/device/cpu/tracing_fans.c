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
    size_t stride;          /* from one fan's values to the next */
    float *values, *places; /* the latter are the t of skewed fans */
    bool adjoint;
    int lead, width, patches;
    int sheaf, splits; /* forward: the one in hand, and into how many tasks a patch's views go */
} pass;

/* A skewed fan takes the room of two. Whether fans are skewed may not be known when that is
 * planned. */
static int views_of_room(const vxc_projecting *job) {
    return VXC_CLAMP(job->most_views ? job->most_views : job->geometry->views, 2, GROUP);
}

static size_t fan_stride(const vxc_projecting *job) {
    return (size_t)VXC_ROUND_UP(job->geometry->detector.rows, VXC_LINE) + VXC_FAN_MARGIN;
}

static size_t table_floats(const vxc_projecting *job) {
    size_t fans = (size_t)views_of_room(job) * (size_t)job->geometry->detector.columns;
    return VXC_ROUND_UP(fans * sizeof(vxc_fan) / sizeof(float), VXC_LINE);
}

static size_t floats_for(const vxc_projecting *job, int views) {
    return (size_t)views * (size_t)job->geometry->detector.columns * fan_stride(job);
}

size_t vxc_fans_floats(const vxc_projecting *job) {
    return table_floats(job) + VXC_FAN_MARGIN + floats_for(job, views_of_room(job));
}

/* They are taken up to a tilt of 12 degrees and a lean of 45, near which single rays are as quick,
 * and for rows that are from a fifth of a voxel to four apart. Only speed is at stake, so the first
 * view stands for all. */
bool vxc_skewed_fans_suit(const vxc_projecting *job) {
    const vxc_rays rays = vxc_rays_of(job, 0);
    float level = hypotf(rays.right[VXC_X], rays.right[VXC_Y]), rise = fabsf(rays.up[VXC_Z]);
    return rays.turn[1] == 0 && fabsf(rays.right[VXC_Z]) < 0.22F * level && rise > 0.2F &&
           rise < 4 &&
           fabsf(rays.forward[VXC_Z]) < hypotf(rays.forward[VXC_X], rays.forward[VXC_Y]);
}

/* Some neighbouring columns of one view. */
typedef struct {
    vxc_rays rays;
    int left, count;
    size_t first; /* among the group's fans */
    float *pixels;
} strip;

static strip strip_at(const pass *self, int64_t index) {
    int strips = VXC_DIVIDE_UP(self->columns, STRIP);
    int view = (int)(index / strips), left = (int)(index % strips) * STRIP;
    return (strip){.rays = vxc_rays_of(self->of->job, self->group.views.first + view),
                   .left = left,
                   .count = VXC_MIN(STRIP, self->columns - left),
                   .first = (size_t)view * (size_t)self->columns + (size_t)left,
                   .pixels = (float *)self->group.pixels +
                             (size_t)view * vxc_view_floats(self->of->job) + left};
}

static float *values_of(const pass *self, size_t fan) {
    return self->values + fan * self->stride;
}

static float *places_of(const pass *self, size_t fan) {
    return self->of->skewed ? self->places + fan * self->stride : NULL;
}

static float *row_of(const pass *self, const strip *some, int i) {
    return some->pixels +
           (ptrdiff_t)vxc_row_from_bottom(&some->rays, self->rows, i) * self->columns;
}

static vxc_column_rays rays_of(const pass *self, const strip *some, int k) {
    return (vxc_column_rays){&self->of->volume, &some->rays, self->rows, some->left + k,
                             self->lead};
}

static bool has_rays(const pass *self, const strip *some) {
    for (int k = 0; k < some->count; k++)
        if (self->of->fans[some->first + (size_t)k].end)
            return true;
    return false;
}

static void weigh_strip(const pass *self, const strip *some) {
    for (int k = 0; k < some->count; k++) {
        const vxc_column_rays rays = rays_of(self, some, k);
        size_t fan = some->first + (size_t)k;
        vxc_fan_weigh(values_of(self, fan), &self->of->fans[fan], places_of(self, fan), &rays);
    }
}

static vxc_status open_strip(void *context, int64_t index, int worker) {
    const pass *self = context;
    const strip some = strip_at(self, index);
    for (int k = 0; k < some.count; k++) {
        const vxc_column_rays rays = rays_of(self, &some, k);
        size_t at = some.first + (size_t)k;
        vxc_fan *fan = &self->of->fans[at];
        *fan = self->of->skewed ? vxc_skewed_fan(&rays) : vxc_upright_fan(&rays);
        if (self->of->skewed && fan->end)
            vxc_fan_places(places_of(self, at), fan, (int)self->stride);
    }
    if (!has_rays(self, &some))
        return VXC_OK;
    float *values = values_of(self, some.first);
    memset(values, 0, (size_t)some.count * self->stride * sizeof *values);
    if (!self->adjoint)
        return VXC_OK;
    for (int i = 0; i < self->rows; i++) {
        const float *row = row_of(self, &some, i);
        for (int k = 0; k < some.count; k++)
            values[(size_t)k * self->stride + (size_t)i] = row[k];
    }
    weigh_strip(self, &some);
    return VXC_OK;
}

/* The pixels have been cleared, and each has a ray along one axis only. */
static vxc_status close_strip(void *context, int64_t index, int worker) {
    const pass *self = context;
    const strip some = strip_at(self, index);
    if (!has_rays(self, &some))
        return VXC_OK;
    weigh_strip(self, &some);
    const float *values = values_of(self, some.first);
    for (int i = 0; i < self->rows; i++) {
        float *row = row_of(self, &some, i);
        for (int k = 0; k < some.count; k++)
            row[k] += values[(size_t)k * self->stride + (size_t)i];
    }
    return VXC_OK;
}

static void cross_slices(const pass *self, size_t index, vxc_range slices) {
    const vxc_tracing *of = self->of;
    const vxc_routines *routines = of->routines;
    const vxc_fan *fan = &of->fans[index];
    float *values = values_of(self, index), *places = places_of(self, index);
    if (places && self->adjoint)
        routines->spread_skewed(&of->volume, fan, slices, places, values);
    else if (places)
        routines->project_skewed(&of->volume, fan, slices, places, values);
    else if (self->adjoint)
        routines->spread_column(&of->volume, fan, slices, values);
    else
        routines->project_column(&of->volume, fan, slices, values);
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
        if (!fan->end || !(place >= low && place < high))
            continue;
        int start = VXC_MAX(fan->floor.first, first);
        cross_slices(self, i, (vxc_range){start, VXC_MIN(fan->floor.end, first + SHEAF) - start});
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
    int sheaves = VXC_DIVIDE_UP(size[self->lead], SHEAF);
    self->width = VXC_MAX(PATCH_FLOATS / SHEAF / VXC_MIN(size[VXC_Z], 2 * self->rows), SHEAF / 2);
    self->patches = VXC_DIVIDE_UP(size[1 - self->lead], self->width);
    self->splits =
        VXC_MIN(VXC_DIVIDE_UP(2 * vxc_pool_size(pool), self->patches), self->group.views.count);
    if (self->adjoint)
        vxc_pool_run(pool, sheaves, spread_sheaf, self);
    for (self->sheaf = 0; !self->adjoint && self->sheaf < sheaves; self->sheaf++)
        vxc_pool_run(pool, (int64_t)self->patches * self->splits, project_patch, self);
}

static vxc_status clear_view(void *context, int64_t view, int worker) {
    const pass *self = context;
    size_t floats = vxc_view_floats(self->of->job);
    memset((float *)self->group.pixels + (size_t)view * floats, 0, floats * sizeof(float));
    return VXC_OK;
}

static void trace_group(pass *self) {
    vxc_pool *pool = self->of->job->pool;
    int64_t strips = (int64_t)self->group.views.count * VXC_DIVIDE_UP(self->columns, STRIP);
    if (!self->adjoint)
        vxc_pool_run(pool, self->group.views.count, clear_view, self);
    for (self->lead = VXC_X; self->lead <= VXC_Y; self->lead++) {
        vxc_pool_run(pool, strips, open_strip, self);
        cross_volume(self);
        if (!self->adjoint)
            vxc_pool_run(pool, strips, close_strip, self);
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
    int group = views_of_room(job) / (1 + tracing->skewed);
    self.places = self.values + floats_for(job, group);
    for (int done = 0; done < subset.views.count; done += group) {
        self.group = (vxc_subset){
            .views = {subset.views.first + done, VXC_MIN(group, subset.views.count - done)},
            .pixels = (float *)subset.pixels + (size_t)done * vxc_view_floats(job)};
        trace_group(&self);
    }
}
