/* Backprojection of a sector's views together; see geometry/shortcuts/sectors.h. A column of voxels
 * first sums the views, and then reads its heights from that one sum. */
#include "device/cpu/fdk/heights.inc"
#include "device/cpu/fdk/summing.inc"

static void add_sector(const vxc_tile *tile, const vxc_packed *layout, const vxc_view *views,
                       int count) {
    const ptrdiff_t stride = layout->stride;
    aim aims[VXC_SECTOR_GROUP];
    for (int view = 0; view < count; view++)
        aims[view] = aim_of(tile, layout, &views[view], views->cells);
    const aim *middle = &aims[count / 2];
    float onward = middle->u[!tile->along] * middle->w[2] - middle->w[!tile->along] * middle->u[2];
    shadows all = {.cells = views->cells,
                   .stride = stride,
                   .pitch = tile->pitch,
                   .ahead = {.sense = onward > 0 ? 1 : -1, .turns = VXC_BUNDLE},
                   .count = count,
                   .slices = tile->size[VXC_Z]};

    for (const vxc_bundle *columns = tile->bundles; columns < tile->bundles + tile->count;
         columns++) {
        ladders heights;
        find_ladders(&heights, columns, tile, layout, views->sector);
        if (heights.rows[0] >= heights.rows[1])
            continue;
        for (int view = 0; columns == tile->bundles && all.slices <= VXC_LINE && view < count;
             view++)
            fetch_shadow(&aims[view], tile, all.cells + heights.rows[0], stride);
        all.sums = columns->sums;
        if (!sum_views(tile->columns, &all, columns, aims, heights.rows, views->unit, false))
            continue;
        for (int i = 0; i < columns->count; i++) {
            fetch_some(&all.ahead);
            if (heights.start[i] < heights.end[i])
                add_heights(tile, columns, i, tile->columns + i * tile->pitch, heights.lowest[i],
                            heights.step[i], heights.start[i], heights.end[i]);
        }
    }
}
