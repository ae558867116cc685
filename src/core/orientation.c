#include "core/orientation.h"

vxc_pixel_map vxc_orientation_map(vxc_orientation orientation, int rows, int columns) {
    return vxc_map_orient((vxc_pixel_map){0, columns, 1}, orientation, rows, columns);
}

vxc_pixel_map vxc_map_orient(vxc_pixel_map map, vxc_orientation orientation, int rows,
                             int columns) {
    for (int turn = 0; turn < orientation.turns; turn++) {
        /* A clockwise turn brings the bottom left corner to the top left. */
        map =
            (vxc_pixel_map){map.origin + (rows - 1) * map.row_step, map.column_step, -map.row_step};
        int old_rows = rows;
        rows = columns;
        columns = old_rows;
    }
    if (orientation.flip == VXC_FLIP_COLUMNS) {
        map.origin += (columns - 1) * map.column_step;
        map.column_step = -map.column_step;
    } else if (orientation.flip == VXC_FLIP_ROWS) {
        map.origin += (rows - 1) * map.row_step;
        map.row_step = -map.row_step;
    }
    return map;
}

vxc_orientation vxc_orientation_then(vxc_orientation first, vxc_orientation second) {
    /* Past a quarter turn a flip acts on the other axis, and flipping both axes is a half turn. */
    vxc_flip other = first.flip == VXC_FLIP_ROWS ? VXC_FLIP_COLUMNS : VXC_FLIP_ROWS;
    vxc_flip flip = first.flip && second.turns % 2 ? other : first.flip;
    bool both = flip && second.flip;
    return (vxc_orientation){
        .turns = (first.turns + second.turns + (both && flip != second.flip ? 2 : 0)) % 4,
        .flip = both   ? VXC_FLIP_NONE
                : flip ? flip
                       : second.flip};
}
