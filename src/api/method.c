#include "api/method.h"

#include <inttypes.h>

#include "api/footprint.h"
#include "api/pictures.h"
#include "api/projector.h"
#include "api/record.h"
#include "base/system.h"
#include "prepare/integrals.h"
#include "recon/iterative.h"
#include "recon/team.h"

enum { FROM_FDK, FROM_ZERO };
enum { MEBIBYTE = 1 << 20, READ_VIEWS = 64 /* between reports of progress */ };

/* Only stopping keeps SIRT and CGLS from fitting the noise. From zero they find coarse detail
 * first, and reach that of a pixel after about this many steps. */
static double default_iterations(const vxc_scan *scan, vxc_method method) {
    double columns = (double)scan->views->columns / scan->job.bin;
    return method == VXC_TV ? 100 : ceil(method == VXC_SIRT ? columns / 2 : sqrt(columns));
}

vxc_status vxc_scan_resolve_method(vxc_scan *scan, vxc_report *report) {
    vxc_options *options = scan->options;
    vxc_method method = (vxc_method)vxc_integer(options, OPT_METHOD);
    for (vxc_option_id id = OPT_ITERATIONS; id <= OPT_START_FROM; id++) {
        if (id == OPT_TV_WEIGHT ? method == VXC_TV : method != VXC_FDK)
            continue;
        if (vxc_stated(options, id) && options->at[id].level >= options->at[OPT_METHOD].level)
            return vxc_refuse(report, "%s%s is for `method %s`; add that, or remove it",
                              vxc_name(id), VXC_WHERE(options, id),
                              id == OPT_TV_WEIGHT ? "tv" : "sirt`, `cgls` or `tv");
        vxc_options_clear(options, id);
    }
    if (method == VXC_FDK)
        return VXC_OK;
    vxc_options_derive(options, OPT_ITERATIONS, "default",
                       &(double){default_iterations(scan, method)});
    vxc_options_derive(options, OPT_START_FROM, "default",
                       &(double){method == VXC_TV ? FROM_FDK : FROM_ZERO});
    if (method == VXC_TV)
        vxc_options_derive(options, OPT_TV_WEIGHT, "default", &(double){1});
    scan->solver = (vxc_solver){method, vxc_integer(options, OPT_ITERATIONS),
                                vxc_number(options, OPT_TV_WEIGHT)};
    scan->unfiltered = true;
    return VXC_OK;
}

static vxc_status make_domain(vxc_domain *domain, const vxc_scan *scan, int edges,
                              vxc_report *report) {
    vxc_grid box = scan->job.grid;
    int corner[3];
    vxc_scan_corner(scan, corner);
    for (int axis = 0; axis < 3; axis++) {
        box.first[axis] -= corner[axis];
        box.size[axis] = (int)scan->options->at[OPT_SIZE].numbers[axis];
    }
    VXC_TRY(vxc_domain_make(domain, &scan->design, &box, edges, report));
    return vxc_ray_volume_check(&domain->job.grid, report);
}

/* The FDK that a solver starts from. It is over before the solver takes its memory. */
typedef struct {
    vxc_design design;
    vxc_work work;
    vxc_partition partition;
} first_guess;

static vxc_status plan_guess(first_guess *guess, const vxc_budget *budget, const vxc_domain *domain,
                             uint64_t host, vxc_report *report) {
    guess->work = budget->work;
    guess->work.design = &guess->design;
    guess->work.in_place = true;
    guess->work.host_budget = host;
    VXC_TRY(vxc_design_make(&guess->design, &domain->job, report));
    return vxc_partition_make(&guess->partition, &guess->work, report);
}

static void free_guess(first_guess *guess) {
    vxc_partition_free(&guess->partition);
    vxc_design_free(&guess->design);
}

/* The host's bytes that are taken throughout. */
static uint64_t held_bytes(const vxc_budget *budget, const vxc_domain *domain) {
    const vxc_scan *scan = budget->scan;
    return budget->fixed + vxc_volume_bytes(&domain->job.grid) +
           vxc_domain_pixels(domain) * sizeof(float) +
           vxc_corrected_needs(&scan->corrections, scan->views, domain->rows).full_budget;
}

static vxc_status check_cap(const vxc_options *options, vxc_option_id id, uint64_t cap,
                            uint64_t need, const vxc_grid *grid, vxc_report *report) {
    if (need <= cap)
        return VXC_OK;
    bool capped = vxc_stated(options, id) && vxc_number(options, id) < (double)need;
    return vxc_fail(report, capped ? VXC_ERROR_INPUT : VXC_ERROR_MEMORY,
                    "method %s needs %" PRIu64 "M of %s, but %s %" PRIu64 "M. It solves for all "
                    "that the rays cross at once, up to %d x %d x %d voxels; use `bin`, a larger "
                    "voxel-size, or fewer slices in `size`",
                    vxc_setting_text((char[16]){0}, 16, options, OPT_METHOD),
                    VXC_DIVIDE_UP(need, MEBIBYTE), vxc_name(id),
                    capped ? "the cap is" : "there is only", cap / MEBIBYTE, grid->size[VXC_X],
                    grid->size[VXC_Y], grid->size[VXC_Z]);
}

static vxc_status check_options(const vxc_options *options, vxc_report *report) {
    static const vxc_option_id refused[] = {OPT_PART, OPT_DOT};
    for (int i = 0; i < VXC_COUNT(refused); i++)
        if (vxc_stated(options, refused[i]))
            return vxc_refuse(report, "`%s` is only for `method fdk`; remove it, or the method",
                              vxc_name(refused[i]));
    return VXC_OK;
}

/* Whether the sample leaves the field is not known yet, so this allows for it. */
vxc_status vxc_method_allot(vxc_allotment *run, const vxc_budget *budget, vxc_report *report) {
    const vxc_scan *scan = budget->scan;
    const vxc_work *work = &budget->work;
    vxc_device_entry entry;
    vxc_domain domain;
    VXC_TRY(check_options(scan->options, report));
    VXC_TRY(vxc_lone_device(&(int){0}, &entry, scan, work->backend, "an iterative method", report));
    VXC_TRY(make_domain(&domain, scan, VXC_ALL_EDGES, report));
    uint64_t held = held_bytes(budget, &domain), host, device;
    vxc_iterative_needs(&(vxc_iterative_job){&scan->solver, &domain, work->backend}, &host,
                        &device);
    if (vxc_integer(scan->options, OPT_START_FROM) == FROM_FDK) {
        first_guess guess = {0};
        vxc_status status =
            plan_guess(&guess, budget, &domain, budget->host - VXC_MIN(held, budget->host), report);
        host = VXC_MAX(host, guess.partition.need.host);
        device = VXC_MAX(device, guess.partition.need.device);
        free_guess(&guess);
        VXC_TRY(status);
    }
    host = VXC_MAX(held + host, budget->fixed + vxc_passing_bytes(scan, true));
    const vxc_grid *grid = &domain.job.grid;
    VXC_TRY(check_cap(scan->options, OPT_GPU_MEMORY, budget->device, device, grid, report));
    VXC_TRY(check_cap(scan->options, OPT_MEMORY, budget->host, host, grid, report));
    run->rows = domain.rows;
    run->first_pass = vxc_corrected_needs(&scan->corrections, scan->views, run->rows).full_budget;
    run->kept = true;
    vxc_publish_choice(scan, OPT_THREADS, budget->threads, report);
    vxc_report_number(report, vxc_name(OPT_DEVICES), work->tuning.device, "derived");
    vxc_report_text(report, "device", entry.name, "derived");
    vxc_report_number(report, "host-memory", (double)host, "derived");
    vxc_report_number(report, "device-memory", (double)device, "derived");
    return VXC_OK;
}

typedef struct {
    const vxc_budget *budget;
    const vxc_source *views;
    vxc_pool *pool;
    _Atomic int64_t *bad_pixels;
    const vxc_run *run;
    vxc_report *report;
    vxc_domain domain;
    vxc_pages integrals, volume;
    int first_view; /* of those being read */
} solving;

static vxc_status read_view(void *context, int64_t index, int worker) {
    const solving *self = context;
    int view = self->first_view + (int)index;
    size_t pixels = vxc_domain_pixels(&self->domain) / (size_t)self->views->views;
    int64_t bad = 0;
    vxc_status status = vxc_read_and_count(
        (float *)self->integrals.data + (size_t)view * pixels, &bad, self->views,
        self->budget->levels, self->budget->design.job.bin, view, self->domain.rows, self->report);
    *self->bad_pixels += bad;
    return status;
}

static vxc_status read_views(solving *self) {
    double start = vxc_now();
    int views = self->views->views;
    if (!vxc_pages_take(&self->integrals, vxc_domain_pixels(&self->domain) * sizeof(float)))
        return vxc_no_memory(self->report);
    for (; self->first_view < views; self->first_view += READ_VIEWS) {
        int end = VXC_MIN(self->first_view + READ_VIEWS, views);
        VXC_TRY(vxc_pool_run(self->pool, end - self->first_view, read_view, self));
        VXC_TRY(vxc_tick(self->run, "read", end, views, self->report));
    }
    vxc_report_time(self->report, "read", vxc_now() - start);
    return VXC_OK;
}

static vxc_status start_from_fdk(const solving *self) {
    const vxc_budget *budget = self->budget;
    const vxc_job *job = &self->domain.job;
    const vxc_array integrals =
        vxc_array_3d(self->integrals.data, VXC_FLOAT32, job->geometry.views,
                     job->geometry.detector.rows, job->geometry.detector.columns);
    vxc_sink sink = vxc_sink_in_memory(self->volume.data, vxc_slice_voxels(&job->grid));
    first_guess guess = {0};
    vxc_source *views = NULL;
    vxc_team *team = NULL;
    vxc_status status = plan_guess(&guess, budget, &self->domain,
                                   budget->host - held_bytes(budget, &self->domain), self->report);
    if (status == VXC_OK && !guess.partition.fits)
        status = vxc_no_memory(self->report);
    if (status == VXC_OK)
        status = vxc_source_wrap(&views, &integrals, "views", self->report);
    if (status == VXC_OK)
        status = vxc_team_create(&team, &guess.work, budget->devices, &vxc_corrected_levels,
                                 self->report);
    if (status == VXC_OK)
        status = vxc_team_run(team, &(vxc_team_job){&guess.partition, views, &sink}, self->run,
                              self->report);
    vxc_team_destroy(team);
    vxc_source_destroy(views);
    free_guess(&guess);
    return status;
}

/* Moves the scan's own voxels to the front of the volume, and masks them. */
static void crop(const solving *self) {
    const vxc_design *design = &self->budget->scan->design;
    const int *size = design->job.grid.size, *corner = self->domain.corner;
    const int *whole = self->domain.job.grid.size;
    float *voxels = self->volume.data, *to = voxels;
    for (ptrdiff_t z = 0; z < size[VXC_Z]; z++)
        for (ptrdiff_t y = 0; y < size[VXC_Y]; y++, to += size[VXC_X]) {
            ptrdiff_t line = (z + corner[VXC_Z]) * whole[VXC_Y] + y + corner[VXC_Y];
            int first = design->spans[y].first, end = first + design->spans[y].count;
            memmove(to, voxels + line * whole[VXC_X] + corner[VXC_X], (size_t)end * sizeof *to);
            memset(to, 0, (size_t)first * sizeof *to);
            memset(to + end, 0, (size_t)(size[VXC_X] - end) * sizeof *to);
        }
}

static vxc_status solve(solving *self, vxc_sink *sink) {
    const vxc_scan *scan = self->budget->scan;
    const vxc_work *work = &self->budget->work;
    vxc_report *report = self->report;
    VXC_TRY(make_domain(&self->domain, scan, 0, report));
    VXC_TRY(read_views(self));
    int edges = vxc_edges_reached(&self->domain.job.geometry, self->integrals.data);
    VXC_TRY(make_domain(&self->domain, scan, edges, report));
    const vxc_grid *grid = &self->domain.job.grid;
    const double size[] = {grid->size[VXC_X], grid->size[VXC_Y], grid->size[VXC_Z]};
    vxc_report_put(report, (vxc_value){"solved-size", NULL, "derived", VXC_VALUE_NUMBERS, 3, size});
    if (!vxc_pages_take(&self->volume, vxc_volume_bytes(grid)))
        return vxc_no_memory(report);
    if (vxc_integer(scan->options, OPT_START_FROM) == FROM_FDK)
        VXC_TRY(start_from_fdk(self));
    const vxc_iterative_job job = {&scan->solver, &self->domain, work->backend, &work->tuning,
                                   self->pool};
    VXC_TRY(vxc_iterative_run(&job, self->volume.data, self->integrals.data, self->run, report));
    crop(self);
    return vxc_sink_write(sink, (vxc_range){0, scan->job.grid.size[VXC_Z]}, self->volume.data,
                          self->pool, report);
}

vxc_status vxc_method_run(const vxc_budget *budget, const vxc_source *views, vxc_sink *sink,
                          vxc_pool *pool, _Atomic int64_t *bad_pixels, const vxc_run *run,
                          vxc_report *report) {
    solving self = {budget, views, pool, bad_pixels, run, report};
    vxc_status status = solve(&self, sink);
    vxc_pages_free(&self.volume);
    vxc_pages_free(&self.integrals);
    return status;
}
