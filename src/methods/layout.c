#include "methods/layout.h"

#include "device/cpu/fan.h"
#include "methods/upright.h"

enum {
    OVERLAP = 8,     /* slices beyond each end of a slab, all of whose rays are used too */
    BORDER = 6,      /* coarse voxels around a region, which take up what those beyond it lack */
    LEAST_SAVING = 2 /* for a region: the cylinder's area over its own */
};

/* Gives the fine box of a region, and the coarse one that it fills. False if it saves too little.
 */
static bool find_region(vxc_grid *fine, vxc_grid *coarse, const vxc_trajectory *geometry) {
    const vxc_detector *detector = &geometry->detector;
    double area = LEAST_SAVING;
    *coarse = *fine;
    for (int axis = 0; axis < 3; axis++) {
        double pitch = detector->pitch[axis == VXC_Z ? VXC_ROW : VXC_COLUMN];
        double ratio = vxc_at_axis(&geometry->circle, pitch) / fine->voxel[axis];
        bool flat = axis == VXC_Z && detector->rows == 1;
        int factor = flat ? 1 : (int)VXC_CLAMP(ratio + 0.25, 1, 64), border = flat ? 0 : BORDER;
        if (axis != VXC_Z && factor == 1)
            return false;
        coarse->size[axis] = VXC_DIVIDE_UP(fine->size[axis], factor) + 2 * border;
        *fine =
            vxc_grid_crop(*fine, axis, (vxc_range){-border * factor, coarse->size[axis] * factor});
        coarse->voxel[axis] *= factor;
        coarse->first[axis] = (fine->first[axis] + (factor - 1) / 2.0) / factor;
        area *= axis == VXC_Z ? 1 : fine->size[axis] * fine->voxel[axis];
    }
    return area < pow(2 * vxc_fov_radius(geometry), 2);
}

/* Cuts off the slices that the whole box's domain lacks. */
static vxc_status keep_to_whole(vxc_domain *domain, const vxc_reconstruction *job, int edges,
                                vxc_report *report) {
    vxc_domain whole;
    VXC_TRY(vxc_domain_make(&whole, &job->budget.work.design, &job->box, edges, report));
    vxc_grid *grid = &domain->job.grid;
    int below = domain->corner[VXC_Z] - whole.corner[VXC_Z], first = VXC_MAX(below, 0);
    int end = VXC_MIN(below + whole.job.grid.size[VXC_Z], grid->size[VXC_Z]);
    *grid = vxc_grid_crop(*grid, VXC_Z, (vxc_range){first, end - first});
    domain->corner[VXC_Z] -= first;
    return VXC_OK;
}

static vxc_status make_domains(vxc_layout *self, const vxc_reconstruction *job, vxc_range slices,
                               int edges, vxc_report *report) {
    const vxc_design *design = &job->budget.work.design;
    const vxc_grid *grid = &design->job.grid;
    vxc_domain *first = &self->levels[0].domain, *second = &self->levels[1].domain;
    bool keeps = vxc_keeps_to_whole(job, slices);
    bool local = job->choice.local && !vxc_is_laminography(&design->measured);
    int own = keeps ? edges | VXC_TOP | VXC_BOTTOM : edges;
    if (!keeps && !local)
        slices = (vxc_range){0, grid->size[VXC_Z]};
    vxc_grid fine = vxc_grid_crop(*grid, VXC_Z, slices), box;
    if (find_region(&fine, &box, &design->measured)) {
        VXC_TRY(vxc_domain_make(first, design, &box, own, report));
        *second = *first;
        second->job.grid = fine;
        for (int axis = 0; axis < 3; axis++) {
            int before = (int)lround(box.first[axis] - first->job.grid.first[axis]);
            self->hole[axis] = (vxc_range){before, box.size[axis]};
            second->corner[axis] = (int)lround(grid->first[axis] - fine.first[axis]);
        }
        self->count = 2;
        self->partial = true;
        return VXC_OK;
    }
    box = job->box;
    if (keeps || local) {
        int low = (int)lround(grid->first[VXC_Z] - box.first[VXC_Z]) + slices.first;
        int end = VXC_MIN(low + slices.count + OVERLAP, box.size[VXC_Z]);
        low = VXC_MAX(low - OVERLAP, 0);
        box = vxc_grid_crop(box, VXC_Z, (vxc_range){low, end - low});
    }
    VXC_TRY(vxc_domain_make(first, design, &box, own, report));
    if (keeps)
        VXC_TRY(keep_to_whole(first, job, edges, report));
    self->count = 1;
    self->partial =
        box.size[VXC_Z] < job->box.size[VXC_Z] || first->views.count < design->measured.views;
    return VXC_OK;
}

vxc_status vxc_layout_guess(vxc_work *work, const vxc_layout *self, const vxc_domain *domain,
                            const vxc_reconstruction *job, vxc_need room, vxc_report *report) {
    static const vxc_flat_field line_integrals = {.uniform_gain = 1};
    *work = job->budget.work;
    vxc_problem problem = self->partial ? work->design.job : domain->job;
    problem.grid = domain->job.grid;
    problem.mask = true;
    problem.may_merge = false;
    problem.plate = domain->job.plate;
    problem.window = job->choice.window;
    work->flat_field = self->partial ? work->flat_field : &line_integrals;
    work->workers = 1;
    work->wanted = NULL;
    work->to_disk = false;
    work->in_place = !self->filed;
    work->tuning.slab = 0;
    work->host_budget = room.host;
    work->device_budget = room.device;
    return vxc_design_make(&work->design, &problem, report);
}

static bool is_within(vxc_need need, vxc_need room) {
    return need.host <= room.host && need.device <= room.device;
}

static vxc_need larger(vxc_need a, vxc_need b) {
    return (vxc_need){VXC_MAX(a.host, b.host), VXC_MAX(a.device, b.device)};
}

/* The thickest tile that fits, after a window that takes a small share. */
static vxc_need fit_tile(vxc_level *level, bool filed, vxc_need room) {
    const vxc_projecting job = vxc_domain_projecting(&level->domain);
    vxc_tiling *tiling = &level->tiling;
    uint64_t tighter =
        tiling->backend->memory == VXC_MEMORY_HOST ? room.host : VXC_MIN(room.host, room.device);
    uint64_t window = VXC_MIN(tighter / 16 / sizeof(float), VXC_STAGING_FLOATS);
    int slices = job.grid->size[VXC_Z];
    tiling->views =
        (int)VXC_CLAMP(window / vxc_view_floats(&job), 1, (uint64_t)job.geometry->views);
    for (int tiles = 1;; tiles = VXC_DIVIDE_UP(slices, tiling->slices - 1)) {
        tiling->slices = VXC_DIVIDE_UP(slices, tiles);
        const vxc_need need = {vxc_tile_host_bytes(tiling, &job, filed),
                               vxc_tile_device_bytes(tiling, &job)};
        if (is_within(need, room) || (tiling->slices == 1 && tiling->views == 1))
            return need;
        if (tiling->slices == 1) {
            tiling->views = 1;
            tiling->slices = 2;
        }
    }
}

static vxc_need beside(vxc_need room, uint64_t host) {
    return (vxc_need){room.host - VXC_MIN(host, room.host), room.device};
}

/* What the solver takes beside the host's x and b. */
static vxc_need fit_solver(const vxc_layout *self, vxc_level *level, const vxc_reconstruction *job,
                           vxc_need room) {
    const vxc_backend *backend = job->budget.work.backend;
    const vxc_projecting on = vxc_domain_projecting(&level->domain);
    uint64_t pixels = vxc_domain_pixels(&level->domain), own = vxc_ray_volume_floats(on.grid);
    uint64_t small = vxc_solver_small_floats(job->choice.iterations, &on) * sizeof(float);
    uint64_t vectors =
        vxc_solver_floats(job->choice.method->solver, self->subsets, &on) * sizeof(float);
    vxc_need whole = {.host = vectors + small + own * sizeof(float)};
    if (backend->memory == VXC_MEMORY_HOST)
        whole.host += vxc_fans_floats(&on) * sizeof(float);
    else
        whole = (vxc_need){VXC_BUFFERS * VXC_MIN(VXC_MAX(own, pixels), VXC_STAGING_FLOATS) *
                               sizeof(float),
                           whole.host + vxc_volume_bytes(on.grid) +
                               (uint64_t)self->count * pixels * sizeof(float) +
                               vxc_joseph_scratch_bytes(on.geometry, on.grid)};
    level->tiling = (vxc_tiling){.backend = backend, .radius = level->domain.radius};
    level->tiled = self->filed || !is_within(whole, room);
    vectors = small + (self->filed ? 0 : vectors);
    vxc_need tile = fit_tile(level, self->filed, level->tiled ? beside(room, vectors) : whole);
    tile.host += level->tiled ? vectors : 0;
    return level->tiled ? tile : self->count > 1 ? larger(whole, tile) : whole;
}

/* FDK is over before the solver takes its memory, and so are reading and writing. */
static vxc_status fit_level(vxc_layout *self, vxc_level *level, const vxc_reconstruction *job,
                            vxc_need room, vxc_report *report) {
    const vxc_projecting on = vxc_domain_projecting(&level->domain);
    const vxc_work *work = &job->budget.work;
    VXC_TRY(vxc_ray_volume_check(on.grid, report));
    uint64_t arrays = vxc_volume_bytes(on.grid) +
                      (uint64_t)self->count * vxc_domain_pixels(&level->domain) * sizeof(float);
    uint64_t image = VXC_MAX(vxc_slice_voxels(on.grid), vxc_view_floats(&on)) * sizeof(float);
    uint64_t passing = (uint64_t)work->tuning.threads * image;
    uint64_t held = self->filed ? passing : arrays;
    vxc_need need = larger(fit_solver(self, level, job, beside(room, self->filed ? 0 : held)),
                           (vxc_need){passing + (self->filed ? held : 0)});
    if (job->choice.from_fdk) {
        vxc_work guess;
        vxc_partition partition = {0};
        vxc_status status =
            vxc_layout_guess(&guess, self, &level->domain, job, beside(room, held), report);
        if (status == VXC_OK)
            status = vxc_partition_make(&partition, &guess, report);
        partition.need.host += self->filed ? held : 0;
        need = larger(need, partition.need);
        vxc_partition_free(&partition);
        vxc_design_free(&guess.design);
        VXC_TRY(status);
    }
    level->guess_room = beside(room, held);
    need.host += self->filed ? 0 : held;
    self->need = larger(self->need, need);
    return VXC_OK;
}

static vxc_status fit_levels(vxc_layout *self, const vxc_reconstruction *job, vxc_need room,
                             vxc_report *report) {
    self->need = (vxc_need){0};
    for (int i = 0; i < self->count; i++)
        VXC_TRY(fit_level(self, &self->levels[i], job, room, report));
    self->fits = is_within(self->need, room);
    return VXC_OK;
}

vxc_status vxc_layout_make(vxc_layout *self, const vxc_reconstruction *job, vxc_range slices,
                           int edges, vxc_need room, vxc_report *report) {
    const vxc_solver *solver = job->choice.method->solver;
    const vxc_design *design = &job->budget.work.design;
    *self = (vxc_layout){0};
    VXC_TRY(make_domains(self, job, slices, edges, report));
    if (solver->weighs && vxc_gains_by_turning(design))
        self->tilted = self->levels[0].domain.job.geometry.detector;
    for (int i = 0; self->tilted.rows && i < self->count; i++)
        self->levels[i].domain.job.geometry.detector.tilt = 0;
    vxc_traits traits;
    vxc_traits_count(&traits, &design->measured, &design->job.grid);
    int most = VXC_MAX(self->levels[0].domain.views.count / 2, 1);
    self->subsets = solver->subsets ? VXC_MIN(solver->subsets(traits.views), most) : 1;
    VXC_TRY(fit_levels(self, job, room, report));
    if (self->fits)
        return VXC_OK;
    vxc_layout filed = *self;
    filed.filed = true;
    VXC_TRY(fit_levels(&filed, job, room, report));
    if (filed.fits || filed.need.host < self->need.host)
        *self = filed;
    return VXC_OK;
}
