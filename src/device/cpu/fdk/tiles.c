/* Backprojection of a subset of views, into a tile of the volume at a time. */
#include <stdlib.h>
#include <string.h>

#include "device/cpu/fdk/state.h"

static int depth_for(int slices) {
    return (int)vxc_stride_for(VXC_MIN(slices, VXC_TILE_Z));
}

/* A lane holds a tile's sums, its bundles, its part of a mesh, and then the nodes of its lattice.
 */
static size_t sum_floats(const vxc_design *design, int side) {
    return (size_t)side * (size_t)side * (size_t)depth_for(design->job.grid.size[VXC_Z]);
}

static size_t bundle_bytes(int side) {
    return VXC_ROUND_UP((size_t)side * (size_t)side / VXC_BUNDLE * sizeof(vxc_bundle),
                        sizeof(vxc_column));
}

/* Lays the room out from `start`, unless that is NULL, and returns its bytes. */
static size_t lay_mesh_room(vxc_mesh_room *room, char *start, const vxc_cpu_fdk *self) {
    const vxc_sectors *sectors = &self->fdk.design->sectors;
    if (!sectors->deepest)
        return 0;
    /* Two rays are in use while a bundle of the next nodes is summed. */
    int ring = 2 << ilogb(2 * sectors->deepest + VXC_BUNDLE - 1);
    size_t columns = (size_t)self->side * (size_t)self->side;
    size_t nodes = (size_t)ring * (size_t)self->joined.stride * sizeof(float);
    size_t rays = nodes + columns * sizeof *room->columns;
    size_t order = rays + (size_t)sectors->widest * sizeof *room->rays;
    if (start)
        *room = (vxc_mesh_room){(vxc_meshed *)(start + nodes), (uint16_t *)(start + order),
                                (vxc_mesh_ray_part *)(start + rays), (float *)start, ring};
    return VXC_ROUND_UP(order + columns * sizeof *room->order, sizeof(vxc_column));
}

static int lattice_nodes(const vxc_cpu_fdk *self) {
    int along = self->side / self->cell + 1;
    return self->cell > 1 ? along * along : 1;
}

static int64_t tile_count(const vxc_cpu_fdk *self) {
    return (int64_t)self->tiles[VXC_X] * self->tiles[VXC_Y] * self->tiles[VXC_Z];
}

static vxc_status clear_slice(void *context, int64_t index, int worker) {
    const vxc_cpu_fdk *self = context;
    size_t voxels = vxc_slice_voxels(&self->fdk.design->job.grid);
    memset(self->fdk.op.call.host_block + (size_t)index * voxels, 0, voxels * sizeof(float));
    return vxc_cpu_tick(self, 0, worker);
}

/* Lines through a tile that go along `axis`, and meanwhile so many voxels across it. They are taken
 * in pieces of that length. */
typedef struct {
    int axis, drift, length;
} heading;

/* Returns whether the column at that place in the tile is wanted. */
static bool add_column(vxc_bundle *bundles, int taken, const vxc_tile *tile, const vxc_range *spans,
                       const int at[2]) {
    int x = tile->first[VXC_X] + at[VXC_X], y = tile->first[VXC_Y] + at[VXC_Y];
    if (x < spans[y].first || x >= spans[y].first + spans[y].count)
        return false;
    vxc_bundle *bundle = &bundles[taken / VXC_BUNDLE];
    int i = taken % VXC_BUNDLE;
    bundle->x[i] = vxc_grid_position(tile->grid, VXC_X, x);
    bundle->y[i] = vxc_grid_position(tile->grid, VXC_Y, y);
    bundle->places[VXC_X][i] = (float)(x - vxc_anchor(tile, VXC_X));
    bundle->places[VXC_Y][i] = (float)(y - vxc_anchor(tile, VXC_Y));
    bundle->sums[i] = tile->sums + (ptrdiff_t)(at[VXC_Y] * tile->side + at[VXC_X]) * tile->depth;
    bundle->count = i + 1;
    return true;
}

/* Goes a line after another. Returns the number of bundles. */
static int bundle_up(vxc_bundle *bundles, const vxc_tile *tile, const vxc_range *spans,
                     heading way) {
    int taken = 0, axis = way.axis, at[2], drifts[VXC_TILE];
    for (int i = 0; i < tile->side; i++)
        drifts[i] = (i * abs(way.drift) + tile->side / 2) / tile->side * (way.drift < 0 ? -1 : 1);
    const int lines[] = {-VXC_MAX(way.drift, 0), tile->size[!axis] - VXC_MIN(way.drift, 0)};
    for (int start = 0; start < tile->size[axis]; start += way.length)
        for (int line = lines[0], end = VXC_MIN(start + way.length, tile->size[axis]);
             line < lines[1]; line++)
            for (at[axis] = start; at[axis] < end; at[axis]++) {
                at[!axis] = line + drifts[at[axis]];
                if (at[!axis] >= 0 && at[!axis] < tile->size[!axis])
                    taken += add_column(bundles, taken, tile, spans, at);
            }
    vxc_bundle *last = &bundles[taken / VXC_BUNDLE];
    for (int i = taken % VXC_BUNDLE; i && i < VXC_BUNDLE; i++) {
        last->x[i] = last->x[0];
        last->y[i] = last->y[0];
        last->places[VXC_X][i] = last->places[VXC_X][0];
        last->places[VXC_Y][i] = last->places[VXC_Y][0];
    }
    return VXC_DIVIDE_UP(taken, VXC_BUNDLE);
}

/* Follows the ray through the tile's middle. In a thin tile that would not pay, and compact
 * bundles go along the nearer axis. */
static heading heading_of(const vxc_tile *tile, const vxc_projection *p) {
    double middle[3] = {0}, across[2];
    for (int axis = VXC_X; axis <= VXC_Y; axis++)
        middle[axis] = vxc_grid_position(tile->grid, axis, tile->first[axis] + tile->side / 2.0);
    double u = vxc_dot(p->u, middle) + p->u[3], w = vxc_dot(p->w, middle) + p->w[3];
    for (int axis = VXC_X; axis <= VXC_Y; axis++)
        across[axis] = (p->u[axis] * w - p->w[axis] * u) * tile->grid->voxel[axis];
    int axis = fabs(across[VXC_X]) < fabs(across[VXC_Y]) ? VXC_X : VXC_Y;
    if (tile->size[VXC_Z] <= 2 * VXC_LINE)
        return (heading){!axis, 0, 4};
    return (heading){
        axis, across[!axis] != 0 ? (int)lround(-across[axis] / across[!axis] * tile->side) : 0,
        tile->side};
}

static vxc_tile tile_at(const vxc_cpu_fdk *self, int64_t index) {
    vxc_tile tile = {.grid = &self->fdk.design->job.grid, .side = self->side};
    for (int axis = 0; axis < 3; index /= self->tiles[axis++]) {
        int side = axis == VXC_Z ? VXC_TILE_Z : self->side;
        tile.first[axis] = (int)(index % self->tiles[axis]) * side;
        tile.size[axis] = VXC_MIN(side, tile.grid->size[axis] - tile.first[axis]);
    }
    tile.depth = depth_for(tile.size[VXC_Z]);
    return tile;
}

static bool are_alike(const vxc_view *a, const vxc_view *b) {
    return a->sector == b->sector && !a->unit == !b->unit;
}

/* How many views of the subset, from this one on, a tile can take together. */
static int group_at(const vxc_cpu_fdk *self, int first) {
    const vxc_view *views = self->views + first;
    int most = VXC_MIN(views->sector ? VXC_SECTOR_GROUP : VXC_GROUP, self->slots.count - first),
        count = 1;
    while (count < most && are_alike(&views[count], views) &&
           (views->sector || vxc_share_alike(self->fdk.design, views->term, views[count].term)))
        count++;
    return count;
}

/* Whether a leg may have a share of a tile. What it sees is convex, but for a curved detector's
 * slight bulge, so the corners tell. */
static bool reaches(const vxc_leg *leg, const vxc_tile *tile) {
    if (!tile->lattice)
        return true;
    double low = INFINITY, high = -INFINITY, at[3][2];
    for (int axis = 0; axis < 3; axis++)
        for (int end = 0; end < 2; end++)
            at[axis][end] = vxc_grid_position(tile->grid, axis,
                                              tile->first[axis] + (end ? tile->size[axis] : -1));
    for (int corner = 0; corner < 4; corner++) {
        const vxc_sight sight =
            vxc_leg_sight(tile->lattice->redundancy, leg, (float)at[VXC_X][corner & 1],
                          (float)at[VXC_Y][corner >> 1]);
        low = fmin(low, sight.low);
        high = fmax(high, sight.high);
    }
    return low < at[VXC_Z][1] && high > at[VXC_Z][0];
}

static void add_to_tile(const vxc_cpu_fdk *self, int64_t index, float *scratch) {
    const vxc_routines *routines = self->routines;
    vxc_tile tile = tile_at(self, index);
    tile.sums = scratch;
    tile.columns = scratch + self->lane.columns + VXC_MARGIN;
    vxc_bundle *bundles = (vxc_bundle *)(scratch + sum_floats(self->fdk.design, self->side));
    tile.pitch = vxc_stride_for(self->joined.rows + VXC_MARGIN);
    char *room = (char *)bundles + bundle_bytes(self->side);
    room += lay_mesh_room(&tile.mesh, room, self);
    vxc_lattice lattice = {.redundancy = &self->fdk.design->climb.redundancy,
                           .cell = self->cell,
                           .nodes = (vxc_shares *)room};
    if (vxc_climbs(&self->fdk.design->measured))
        tile.lattice = &lattice;
    bool reached = false;
    for (int slot = 0; !reached && slot < self->slots.count; slot += group_at(self, slot))
        reached = reaches(&self->views[slot].leg, &tile);
    if (!reached)
        return;
    heading way = heading_of(&tile, &self->views->projection);
    tile.bundles = bundles;
    tile.count = bundle_up(bundles, &tile, self->fdk.design->spans, way);
    if (!tile.count)
        return;

    /* Floats go on from the volume's sums, so that their bits do not depend on the subsets. Those
     * of sectors and of words do anyway, so they visit the volume only once. */
    bool adding = self->stages && !self->blank;
    if (self->blank || adding)
        memset(scratch, 0, (size_t)tile.size[VXC_Y] * tile.side * tile.depth * sizeof *scratch);
    else
        routines->load(&tile, self->fdk.op.call.host_block);

    /* Columns of voxels follow a group's rays, so that each finds most of its cells in the cache.
     */
    for (int done = 0, count; done < self->slots.count; done += count) {
        const vxc_view *views = self->views + done;
        count = group_at(self, done);
        if (!reaches(&views->leg, &tile))
            continue;
        for (int node = 0; tile.lattice && node < lattice_nodes(self); node++)
            tile.lattice->nodes[node].known = false;
        lattice.leg = &views->leg;
        if (views->sector && views->sector->mesh.deepest) {
            routines->add_mesh(&tile, &self->joined, views, count);
            continue;
        }
        const heading rays = heading_of(&tile, &views[count / 2].projection);
        if (rays.axis != way.axis || rays.drift != way.drift)
            bundle_up(bundles, &tile, self->fdk.design->spans, way = rays);
        tile.along = way.axis;
        if (views->sector)
            routines->add_sector(&tile, &self->joined, views, count);
        else if (views->unit)
            routines->add_int16(&tile, &self->layout, views, count,
                                VXC_MIN(VXC_GROUP, self->slots.count - done - count));
        else
            routines->add_views(&tile, &self->layout, views, count);
    }
    routines->store(&tile, self->fdk.op.call.host_block, adding);
}

static vxc_status backproject_tile(void *context, int64_t index, int worker) {
    const vxc_cpu_fdk *self = context;
    add_to_tile(self, index, vxc_lane_scratch(self, worker, 0));
    return vxc_cpu_tick(self, (double)index / (double)tile_count(self), worker);
}

/* Brings each sector's views together, and otherwise keeps their order. */
static void gather_sectors(vxc_view *views, int count) {
    for (int next = 1; next < count; next++)
        for (int i = next; views[next - 1].sector && i < count; i++)
            if (are_alike(&views[i], &views[next - 1])) {
                const vxc_view found = views[i];
                memmove(views + next + 1, views + next, (size_t)(i - next) * sizeof *views);
                views[next] = found;
                break;
            }
}

static void add(vxc_cpu_fdk *self, const vxc_subset *subset) {
    gather_sectors(self->views, subset->views.count);
    if (subset->index < 0)
        vxc_cpu_run(self, "backproject", self->fdk.design->job.grid.size[VXC_Z], clear_slice, self);
    else
        vxc_cpu_run(self, "backproject", tile_count(self), backproject_tile, self);
    self->blank = subset->index < 0;
}

static bool has_words(const vxc_cpu_fdk *self) {
    const vxc_design *design = self->fdk.design;
    return self->routines->narrow && !design->job.exact && design->upright &&
           self->layout.rows <= VXC_INT16_SIDE && self->layout.columns <= 2 * VXC_INT16_SIDE;
}

/* Whether no voxel spans more rows of this view than words allow. */
static bool has_short_steps(const vxc_design *design, const vxc_projection *p) {
    double nearest = p->w[3] - hypot(p->w[0], p->w[1]) * design->radius;
    double rise = p->v[2] * design->job.grid.voxel[VXC_Z];
    return rise > 0 && rise <= VXC_INT16_STEP * nearest;
}

static void keep(vxc_cpu_fdk *self, const vxc_batch *batch, vxc_range rows) {
    vxc_view *view = vxc_view_of(self, batch);
    if (view->sector)
        vxc_keep_joined(self, batch, rows);
    if (view->sector || !vxc_is_last_band(self->fdk.design, rows))
        return;
    const vxc_packed *layout = &self->layout;
    float *place = vxc_kept_cells(self, batch, layout);
    bool narrows = has_words(self) && has_short_steps(self->fdk.design, &view->projection);
    if (!self->stages || (narrows && self->routines->narrow(view, layout, place)))
        return;
    const ptrdiff_t lead = VXC_MARGIN + layout->stride;
    memcpy(place - lead, view->cells - lead, (size_t)layout->size * sizeof *place);
    view->cells = place;
}

/* Wide tiles read less of each view for a voxel, if there are enough for all threads. Single views
 * visit a tile's sums so often that those must stay in the second-level cache, while for sectors
 * the third will do, which the threads share. */
static int choose_side(const vxc_cpu_fdk *self) {
    enum { SHARED_CACHE = 20 << 20, TILES_EACH = 8 };
    const vxc_design *design = self->fdk.design;
    const vxc_tuning *tuning = &self->fdk.tuning;
    int side = 2 * design->sectors.members > design->measured.views && !tuning->host_views
                   ? VXC_TILE
                   : VXC_TILE / 2;
    double columns = (double)vxc_slice_voxels(&design->job.grid) * self->tiles[VXC_Z];
    if (sum_floats(design, side) * sizeof(float) * (size_t)tuning->threads > SHARED_CACHE)
        side = VXC_TILE / 2;
    while (side > VXC_TILE / 4 && columns < (double)TILES_EACH * tuning->threads * side * side)
        side /= 2;
    return side;
}

static void measure(vxc_cpu_fdk *self) {
    const vxc_design *design = self->fdk.design;
    const int *size = design->job.grid.size;
    self->tiles[VXC_Z] = VXC_DIVIDE_UP(size[VXC_Z], VXC_TILE_Z);
    self->side = choose_side(self);
    for (int axis = VXC_X; axis <= VXC_Y; axis++)
        self->tiles[axis] = VXC_DIVIDE_UP(size[axis], self->side);
    double widest = fmin(vxc_even_columns(design), VXC_MIN(self->side, VXC_MOST_CELL));
    self->cell = widest >= VXC_LEAST_CELL ? 1 << ilogb(widest) : 1;

    self->stages = design->sectors.count > 0 || has_words(self);
    self->kept_floats = (size_t)self->trip * (size_t)self->slot_floats;
    size_t nodes = vxc_climbs(&design->measured) ? (size_t)lattice_nodes(self) : 0;
    self->work_floats =
        sum_floats(design, self->side) +
        (bundle_bytes(self->side) + lay_mesh_room(NULL, NULL, self) + nodes * sizeof(vxc_shares)) /
            sizeof(float);
}

const vxc_summation vxc_by_tiles = {.measure = measure, .keep = keep, .add = add};
