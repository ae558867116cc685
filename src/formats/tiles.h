/* Views from files that are stored in blocks of many views, such as sinograms. Reading those view
 * by view would decode each block again and again, so each is decoded once and kept. */
#pragma once

#include "data/source.h"

/* What a reader may use to keep decoded pixels. */
typedef struct vxc_reader_room {
    uint64_t memory;     /* bytes */
    const char *scratch; /* the folder for what does not fit; NULL for the system's */
} vxc_reader_room;

/* How a source is stored. Triples are views, rows and columns. */
typedef struct vxc_blocks {
    int size[3]; /* of the least box that is cheap to read */

    /* Fills `pixels` with a box of whole blocks, packed as [view][row][column]. It may take as much
     * memory again while it works. Several threads may call it at once. */
    vxc_status (*read)(const vxc_source *source, const vxc_range box[3], void *pixels,
                       vxc_report *report);
} vxc_blocks;

/* Replaces *source by one that owns it. A tile of blocks is read when it is first needed, and stays
 * in memory if all of them fit the room, or else in a scratch file. */
vxc_status vxc_source_tile(vxc_source **source, vxc_blocks blocks, vxc_reader_room room,
                           vxc_report *report);
