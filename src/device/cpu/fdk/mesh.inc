/* Backprojection of a sector's views by way of its mesh; see geometry/shortcuts/mesh.h.
 *
 * A tile's columns of voxels are taken in the order of their rays. The nodes are summed just ahead
 * of them, into a ring, so that they are still in the cache when they are blended. */

/* A tile's part of a mesh. */
typedef struct {
    const vxc_mesh *mesh;
    vxc_mesh_room room; /* whose rays count from the first of `rays` */
    int columns, nodes;
    int rays[2], rows[2]; /* the first of each that is needed, and the end */
} mesh_part;

/* Notes those of a bundle's columns that the views may see. */
static inline void place_bundle(mesh_part *part, const vxc_tile *tile, int bundle,
                                const ladders *heights) {
    enum { LIFT = 1 << 24 }; /* which makes a cast round down */
    const vxc_bundle *columns = &tile->bundles[bundle];
    const double(*to)[3] = part->mesh->to;
    int wholes[2][VXC_BUNDLE];
    float parts[2][VXC_BUNDLE];
    for (int i = 0; i < VXC_BUNDLE; i++) {
        double x = columns->x[i], y = columns->y[i];
        double scale = 1 / (to[2][0] * x + to[2][1] * y + to[2][2]);
        for (int axis = 0; axis < 2; axis++) {
            double place = (to[axis][0] * x + to[axis][1] * y + to[axis][2]) * scale;
            wholes[axis][i] = (int)(clamp(place, -LIFT, LIFT) + LIFT) - LIFT;
            parts[axis][i] = (float)(place - wholes[axis][i]);
        }
    }
    const vxc_range seen = part->mesh->rays;
    vxc_meshed *next = part->room.columns + part->columns;
    int first = part->rays[0], end = part->rays[1];
    for (int i = 0; i < columns->count; i++) {
        int ray = wholes[0][i];
        if (heights->start[i] >= heights->end[i] || ray < seen.first ||
            ray + 1 >= seen.first + seen.count)
            continue;
        *next++ = (vxc_meshed){heights->lowest[i],
                               heights->step[i],
                               parts[0][i],
                               parts[1][i],
                               ray,
                               wholes[1][i],
                               (int16_t)heights->start[i],
                               (int16_t)heights->end[i],
                               (int16_t)bundle,
                               (int16_t)i};
        first = VXC_MIN(first, ray);
        end = VXC_MAX(end, ray + 2);
    }
    part->columns = (int)(next - part->room.columns);
    part->rays[0] = first;
    part->rays[1] = end;
    part->rows[0] = VXC_MIN(part->rows[0], heights->rows[0]);
    part->rows[1] = VXC_MAX(part->rows[1], heights->rows[1]);
}

/* Numbers the nodes that the columns need, a ray after another, and puts those in that order. */
static void order_part(mesh_part *part) {
    const int count = part->rays[1] - part->rays[0], first = part->rays[0];
    const vxc_meshed *columns = part->room.columns;
    vxc_mesh_ray_part *rays = part->room.rays, before = {INT32_MAX, -INT32_MAX};
    for (int i = 0; i < count; i++)
        rays[i] = before;
    for (const vxc_meshed *each = columns; each < columns + part->columns; each++) {
        vxc_mesh_ray_part *ray = &rays[each->ray - first];
        ray->low = VXC_MIN(ray->low, each->level);
        ray->high = VXC_MAX(ray->high, each->level + 1);
        ray->columns++;
    }
    for (int i = 0, taken = 0; i < count; i++) {
        const vxc_mesh_ray_part own = rays[i];
        int low = VXC_MIN(own.low, before.low), high = VXC_MAX(own.high, before.high);
        rays[i] = (vxc_mesh_ray_part){low, high, part->nodes - low, taken};
        part->nodes += high > low ? high + 1 - low : 0;
        taken += own.columns;
        before = own;
    }
    for (int i = 0, end = part->columns; i < end; i++)
        part->room.order[rays[columns[i].ray - first].columns++] = (uint16_t)i;
}

/* Gives the places of a bundle of nodes, from the `first` on. `ray` is at or before that one's, and
 * is moved on. */
static inline void place_nodes(vxc_bundle *nodes, const mesh_part *part, const vxc_tile *tile,
                               int first, int *ray) {
    double at[2][VXC_BUNDLE], corner[2], per_mm[2];
    nodes->count = VXC_MIN(part->nodes - first, VXC_BUNDLE);
    for (int i = 0; i < VXC_BUNDLE; i++) {
        const int node = first + VXC_MIN(i, nodes->count - 1);
        const vxc_mesh_ray_part *own = part->room.rays + *ray;
        for (; own->high < own->low || node - own->origin > own->high; own++)
            ++*ray;
        at[0][i] = part->rays[0] + *ray;
        at[1][i] = node - own->origin;
    }
    for (int axis = VXC_X; axis <= VXC_Y; axis++) {
        corner[axis] = vxc_grid_position(tile->grid, axis, vxc_anchor(tile, axis));
        per_mm[axis] = 1 / tile->grid->voxel[axis];
    }
    const double(*from)[3] = part->mesh->from;
    for (int i = 0; i < VXC_BUNDLE; i++) {
        double scale = 1 / (from[2][0] * at[0][i] + from[2][1] * at[1][i] + from[2][2]);
        for (int axis = VXC_X; axis <= VXC_Y; axis++) {
            double mm =
                (from[axis][0] * at[0][i] + from[axis][1] * at[1][i] + from[axis][2]) * scale;
            nodes->places[axis][i] = (float)((mm - corner[axis]) * per_mm[axis]);
        }
    }
}

/* The nodes that have been summed so far. */
typedef struct {
    shadows views;
    const vxc_tile *tile;
    const mesh_part *part;
    float *ring; /* row 0 of its first node */
    int summed, ray;
    aim aims[VXC_SECTOR_GROUP];
    bool words;
} node_sums;

/* A column's four nodes. */
typedef struct {
    const float *nodes[4];
    float weights[4];
} corners;

/* Sums them, if they are not there yet. */
VXC_PIXEL_FUNCTION corners corners_of(const vxc_meshed *column, node_sums *sums) {
    const mesh_part *part = sums->part;
    const vxc_mesh_ray_part *sides = &part->room.rays[column->ray - part->rays[0]];
    const int left = sides[0].origin + column->level, right = sides[1].origin + column->level;
    const int wrap = part->room.ring - 1;
    const ptrdiff_t pitch = sums->views.pitch;
    for (vxc_bundle nodes; sums->summed <= right + 1; sums->summed += VXC_BUNDLE) {
        place_nodes(&nodes, part, sums->tile, sums->summed, &sums->ray);
        sum_views(sums->ring + (sums->summed & wrap) * pitch, &sums->views, &nodes, sums->aims,
                  part->rows, sums->words, true);
    }
    const float far = column->across * column->along;
    return (corners){
        {sums->ring + (left & wrap) * pitch, sums->ring + ((left + 1) & wrap) * pitch,
         sums->ring + (right & wrap) * pitch, sums->ring + ((right + 1) & wrap) * pitch},
        {1 - column->across - column->along + far, column->along - far, column->across - far, far}};
}

/* Blends the rows that a column reads. */
static inline void blend_nodes(float *restrict to, const vxc_meshed *column, const corners at,
                               const int rows[2]) {
    double low = column->lowest + column->start * column->step - 0.01;
    double high = column->lowest + (column->end - 1) * column->step + 2.01;
    int first = VXC_MAX((int)low, rows[0]) & -WIDTH, end = VXC_MIN((int)high, rows[1]);
    for (ptrdiff_t row = first; row < end; row += WIDTH)
        VECTOR(to[row]) =
            at.weights[0] * VECTOR(at.nodes[0][row]) + at.weights[1] * VECTOR(at.nodes[1][row]) +
            at.weights[2] * VECTOR(at.nodes[2][row]) + at.weights[3] * VECTOR(at.nodes[3][row]);
}

/* A column's heights are read once the next has been blended, when its own stores are over. */
static void add_columns(node_sums *sums) {
    const vxc_tile *tile = sums->tile;
    const mesh_part *part = sums->part;
    const vxc_meshed *columns = part->room.columns, *own = NULL;
    const uint16_t *order = part->room.order;
    for (int i = 0, last = part->columns - 1; i <= last + 1; i++) {
        const vxc_meshed *before = own, *soon = &columns[order[VXC_MIN(i + 2, last)]];
        __builtin_prefetch(&columns[order[VXC_MIN(i + 4, last)]]);
        const float *voxels = tile->bundles[soon->bundle].sums[soon->lane];
        for (int z = soon->start & -VXC_LINE; z < soon->end; z += VXC_LINE)
            __builtin_prefetch(voxels + z, 0, 2);
        if (i <= last) {
            own = &columns[order[i]];
            blend_nodes(tile->columns + (i & 1) * tile->pitch, own, corners_of(own, sums),
                        part->rows);
        }
        fetch_some(&sums->views.ahead);
        if (before)
            add_heights(tile, &tile->bundles[before->bundle], before->lane,
                        tile->columns + (~i & 1) * tile->pitch, before->lowest, before->step,
                        before->start, before->end);
    }
}

static void add_mesh(const vxc_tile *tile, const vxc_packed *layout, const vxc_view *views,
                     int count) {
    mesh_part part = {&views->sector->mesh, tile->mesh, .rays = {INT32_MAX, -INT32_MAX},
                      .rows = {layout->rows, 0}};
    for (int bundle = 0; bundle < tile->count; bundle++) {
        ladders heights;
        find_ladders(&heights, &tile->bundles[bundle], tile, layout, views->sector);
        place_bundle(&part, tile, bundle, &heights);
    }
    if (!part.columns || part.rows[0] >= part.rows[1])
        return;
    order_part(&part);

    const int lowest = part.rows[0] & -VXC_LINE;
    node_sums sums = {
        .tile = tile,
        .part = &part,
        .views = {.cells = views->cells,
                  .stride = layout->stride,
                  .pitch = vxc_stride_for(part.rows[1] - lowest),
                  .ahead = {.sense = 1, .turns = VXC_BUNDLE * part.columns / part.nodes},
                  .count = count},
        .ring = part.room.nodes - lowest,
        .words = views->unit != 0};
    for (int view = 0; view < count; view++) {
        sums.aims[view] = aim_of(tile, layout, &views[view], views->cells);
        if (tile->size[VXC_Z] <= VXC_LINE)
            fetch_shadow(&sums.aims[view], tile, views->cells + lowest, layout->stride);
    }
    add_columns(&sums);
}
