/* A strip's bands cross the volume together, a few slices at a time, so that they find their voxels
 * in the cache. */
#include "core/vectorised.h"
#include "device/cpu/tracing.h"

enum { SHEAF = 8 /* slices */, STRIP = 8 /* columns */, BUNDLE = 128 /* bands */ };

typedef struct {
    const vxc_tracing *of;
    vxc_subset subset;
    bool adjoint;
    int lead; /* of the rays that are taken */
} pass;

typedef struct {
    vxc_ray_band band;
    vxc_range slices; /* that any of its rays has a sample in */
    float paces[VXC_BAND_RAYS];
    float *pixel; /* its first ray's */
} traced;

typedef struct {
    traced bands[BUNDLE];
    int count;
    ptrdiff_t rise; /* from a ray's pixel to the next one's */
} bundle;

bool vxc_bands_suit(const vxc_projecting *job) {
    const vxc_rays rays = vxc_rays_of(job, 0);
    float level = hypotf(rays.right[VXC_X], rays.right[VXC_Y]), rise = fabsf(rays.up[VXC_Z]);
    return rays.turn[1] == 0 && fabsf(rays.right[VXC_Z]) < 0.3F * level && rise > 0.3F &&
           rise < 1.7F &&
           fabsf(rays.forward[VXC_Z]) < 0.7F * hypotf(rays.forward[VXC_X], rays.forward[VXC_Y]);
}

/* Rays past the detector's last row only keep the band in shape. Those that lead along z go alone.
 */
VXC_VECTORISED static void lay_band(traced *to, const pass *self, const vxc_rays *rays, int column,
                                    int row, ptrdiff_t rise, vxc_range slices) {
    const vxc_ray_volume *volume = &self->of->volume;
    vxc_ray_band *band = &to->band;
    int lead = band->lead = self->lead, first = INT32_MAX, end = 0;
    int rows = self->of->job->geometry->detector.rows;
    float ways[VXC_BAND_RAYS];
    for (int i = 0; i<VXC_BAND_RAYS; i++, row += rise> 0 ? 1 : -1) {
        const vxc_line_3d line = vxc_pixel_line(rays, row, column);
        ways[i] = line.along[lead];
        for (int k = 0; k < 2; k++) {
            int axis = k ? VXC_Z : 1 - lead;
            band->step[k][i] = line.along[axis] / ways[i];
            band->start[k][i] = fmaf(-line.at[lead], band->step[k][i], line.at[axis]);
        }
        band->own[i] = row >= 0 && row < rows && vxc_leading_axis(line.along) == lead;
        band->values[i] = 0;
        if (!band->own[i])
            continue;
        const vxc_ray ray = vxc_ray_of(volume, line);
        first = ray.first < ray.end ? VXC_MIN(first, ray.first) : first;
        end = VXC_MAX(end, ray.end);
        to->paces[i] = ray.pace;
        band->values[i] = self->adjoint ? ray.pace * to->pixel[i * rise] : 0;
    }
    enum { LAST = VXC_BAND_RAYS - 1 };
    band->alike = (ways[0] > 0) == (ways[LAST] > 0);
    for (int k = 0; k < 2; k++)
        band->alike &= fabsf(band->step[k][0]) < 2 && fabsf(band->step[k][LAST]) < 2;
    first = VXC_MAX(first, slices.first);
    to->slices = (vxc_range){first, VXC_MAX(VXC_MIN(end, slices.first + slices.count) - first, 0)};
}

static void trace_bundle(bundle *some, const pass *self, vxc_range slices) {
    const vxc_tracing *of = self->of;
    for (int sheaf = slices.first; sheaf < slices.first + slices.count; sheaf += SHEAF)
        for (traced *one = some->bands; one < some->bands + some->count; one++) {
            int first = VXC_MAX(one->slices.first, sheaf);
            int end = VXC_MIN(one->slices.first + one->slices.count, sheaf + SHEAF);
            if (first < end)
                (self->adjoint ? of->routines->spread_band : of->routines->project_band)(
                    &of->volume, &one->band, (vxc_range){first, end - first});
        }
    for (traced *one = some->bands; !self->adjoint && one < some->bands + some->count; one++)
        for (int i = 0; i < VXC_BAND_RAYS; i++)
            if (one->band.own[i])
                one->pixel[i * some->rise] = one->band.values[i] * one->paces[i];
    some->count = 0;
}

static bool has_lead(const vxc_rays *rays, int column, int rows, int lead) {
    const vxc_line_3d ends[] = {vxc_pixel_line(rays, 0, column),
                                vxc_pixel_line(rays, rows - 1, column)};
    /* Directions are linear along a column, so the other axis leads all through if it does clearly
     * at both ends, and the same way. */
    const float *a = ends[0].along, *b = ends[1].along;
    return !((a[1 - lead] > 0) == (b[1 - lead] > 0) &&
             fabsf(a[1 - lead]) > 1.001F * fabsf(a[lead]) &&
             fabsf(b[1 - lead]) > 1.001F * fabsf(b[lead]));
}

static void trace_columns(const pass *self, int view, vxc_range columns, vxc_range slices) {
    const vxc_projecting *job = self->of->job;
    const vxc_detector *detector = &job->geometry->detector;
    const vxc_rays rays = vxc_rays_of(job, self->subset.views.first + view);
    float *image = (float *)self->subset.pixels + (size_t)view * vxc_view_floats(job);
    bundle some;
    some.count = 0;
    some.rise = rays.up[VXC_Z] > 0 ? -detector->columns : detector->columns;
    for (int column = columns.first; column < columns.first + columns.count; column++) {
        int rows = has_lead(&rays, column, detector->rows, self->lead) ? detector->rows : 0;
        for (int done = 0; done < rows; done += VXC_BAND_RAYS) {
            int row = some.rise > 0 ? done : rows - 1 - done;
            traced *one = &some.bands[some.count++];
            one->pixel = image + (ptrdiff_t)row * detector->columns + column;
            lay_band(one, self, &rays, column, row, some.rise, slices);
            if (some.count == BUNDLE)
                trace_bundle(&some, self, slices);
        }
    }
    trace_bundle(&some, self, slices);
}

static vxc_status project_strip(void *context, int64_t index, int worker) {
    pass self = *(const pass *)context;
    int views = self.subset.views.count, left = (int)(index / views) * STRIP;
    const vxc_range columns = {left,
                               VXC_MIN(STRIP, self.of->job->geometry->detector.columns - left)};
    for (self.lead = 0; self.lead < 2; self.lead++)
        trace_columns(&self, (int)(index % views), columns,
                      (vxc_range){0, self.of->volume.size[self.lead]});
    return VXC_OK;
}

/* A task has some slices across one axis to itself. */
static vxc_status spread_into_slices(void *context, int64_t index, int worker) {
    const pass *self = context;
    const vxc_projecting *job = self->of->job;
    int64_t slices = job->grid->size[self->lead], tasks = vxc_pool_size(job->pool);
    int first = (int)(slices * index / tasks), end = (int)(slices * (index + 1) / tasks);
    for (int view = 0; first < end && view < self->subset.views.count; view++)
        trace_columns(self, view, (vxc_range){0, job->geometry->detector.columns},
                      (vxc_range){first, end - first});
    return VXC_OK;
}

void vxc_trace_bands(const vxc_tracing *tracing, vxc_subset subset, bool adjoint) {
    vxc_pool *pool = tracing->job->pool;
    int strips = VXC_DIVIDE_UP(tracing->job->geometry->detector.columns, STRIP);
    if (!adjoint)
        vxc_pool_run(pool, (int64_t)strips * subset.views.count, project_strip,
                     &(pass){tracing, subset});
    for (int lead = 0; adjoint && lead < 2; lead++)
        vxc_pool_run(pool, vxc_pool_size(pool), spread_into_slices,
                     &(pass){tracing, subset, true, lead});
    vxc_trace_rays(tracing, subset, adjoint, VXC_Z);
}
