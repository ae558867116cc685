/* A strip's bands cross the volume together, a few slices at a time, so that they find their voxels
 * in the cache. */
#include "core/vectorised.h"
#include "device/cpu/tracing.h"

enum { SHEAF = 8 /* slices */, BUNDLE = 128 /* bands */ };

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

static void trace_lead(const pass *self, int view, vxc_range columns, vxc_range slices) {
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

static void trace_columns(const vxc_column_pass *all, int view, vxc_range columns,
                          vxc_range slices) {
    for (int lead = all->leads[0]; lead <= all->leads[1]; lead++) {
        int count = VXC_MIN(slices.count, all->of->volume.size[lead] - slices.first);
        trace_lead(&(pass){all->of, all->subset, all->adjoint, lead}, view, columns,
                   (vxc_range){slices.first, count});
    }
}

void vxc_trace_bands(const vxc_tracing *tracing, vxc_subset subset, bool adjoint) {
    vxc_run_column_pass((vxc_column_pass){tracing, subset, adjoint, {VXC_X, VXC_Y}, trace_columns});
    vxc_trace_rays(tracing, subset, adjoint, VXC_Z);
}
