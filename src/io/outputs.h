/* Creating outputs, which appear only when they are whole. */
#pragma once

#include "base/sink.h"
#include "base/text.h"
#include "io/images.h"

typedef enum { VXC_OUTPUT_NEW, VXC_OUTPUT_BEGUN, VXC_OUTPUT_WHOLE } vxc_output_state;

typedef struct vxc_output {
    const char *path;
    bool force;               /* may replace files of the kind that we write */
    const vxc_inputs *inputs; /* which the output may neither be nor contain; may be NULL */
    vxc_pool *pool;           /* for work at the finish; may be NULL */
    const vxc_run *run;       /* is told of that work; may be NULL */
    uint64_t memory;          /* that such work may take; 0 for any amount */
    uint64_t taken;           /* bytes on the disk that count as room for it */

    /* Where it is made, if that is to outlast the sink; and what is there now. A whole one may have
     * been moved away already. */
    const char *partial;
    vxc_output_state state;
} vxc_output;

/* The path without slashes at its end. */
vxc_status vxc_output_path(char path[VXC_PATH_SIZE], const char *output, vxc_report *report);

/* Creates a volume in the format that the path's ending names. All that can be known to
 * fail, such as a lack of rights or of room, fails here. */
vxc_status vxc_sink_create(vxc_sink **sink, const vxc_output *output,
                           const vxc_volume_header *header, vxc_report *report);

/* Writes a file that is whole in memory, or with `data` NULL only checks that it could. */
vxc_status vxc_bytes_write(const vxc_output *output, const void *data, size_t bytes,
                           vxc_report *report);

/* A folder that holds a scan: view_0000.tif onward, truth.tif and scan.ini. */
typedef struct vxc_scan_folder vxc_scan_folder;

/* `bytes` is about how much will be written. */
vxc_status vxc_scan_folder_create(vxc_scan_folder **folder, const vxc_output *output, int views,
                                  uint64_t bytes, vxc_report *report);

/* Several threads may write views at once. */
vxc_status vxc_scan_folder_view(vxc_scan_folder *folder, int view, const uint16_t *pixels, int rows,
                                int columns, vxc_report *report);

/* The caller fills, finishes and destroys this sink before it finishes the folder. */
vxc_status vxc_scan_folder_truth(vxc_scan_folder *folder, vxc_sink **sink,
                                 const vxc_volume_header *header, vxc_report *report);

/* Writes scan.ini, with `projections` and what `options` states, and makes the folder appear.
 * A list of angles in the options goes to angles.txt. */
vxc_status vxc_scan_folder_finish(vxc_scan_folder *folder, const vxc_options *options,
                                  vxc_report *report);
void vxc_scan_folder_destroy(vxc_scan_folder *folder);
