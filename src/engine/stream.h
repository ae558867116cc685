/* Streams views through an operator into one block, and the block into a sink.
 *
 * One thread reads views into a queue while another adds them. If the views are all there, the
 * caller adds and a helper thread reads. If they are live, the caller reads each as it comes and
 * the helper adds, in subsets that are short while it keeps up and full when it is behind. */
#pragma once

#include "operators/fdk.h"

/* Reading and computing overlap, so each has its own threads. */
typedef struct vxc_threads {
    vxc_pool *readers, *workers;
} vxc_threads;

/* They have to be destroyed even after a failure. */
vxc_status vxc_threads_create(vxc_threads *threads, int count, vxc_report *report);
void vxc_threads_destroy(vxc_threads *threads);

/* Reconstructs the operator's block into a sink for the whole volume, which it leaves unfinished.
 * Views or a volume on a device must be on the operator's own, and ready for use. Bad pixels in the
 * `counted` rows are not counted again. */
vxc_status vxc_stream_run(vxc_fdk *fdk, const vxc_threads *threads, const vxc_source *source,
                          vxc_sink *sink, vxc_range counted, const vxc_run *run,
                          vxc_report *report);

/* A live run, whose operator and threads must outlive it. Destroy it even after a failure. */
typedef struct vxc_stream vxc_stream;
vxc_status vxc_stream_create(vxc_stream **stream, vxc_fdk *fdk, const vxc_threads *threads,
                             const vxc_run *run, vxc_report *report);
void vxc_stream_destroy(vxc_stream *stream);

/* Reads views that it has not had yet, and sets `added[view]` for each that it has taken. */
vxc_status vxc_stream_add(vxc_stream *stream, const vxc_source *source, const int *views, int count,
                          bool *added, const vxc_run *run, vxc_report *report);

/* Waits until all those are in the volume. `idle_since`, by vxc_now(), is when they were. */
vxc_status vxc_stream_settle(vxc_stream *stream, double *idle_since, const vxc_run *run,
                             vxc_report *report);

/* Gives a sink the sum of all those. Progress shows as `stage`. More views may follow. */
vxc_status vxc_stream_give(vxc_stream *stream, vxc_sink *sink, const char *stage,
                           const vxc_run *run, vxc_report *report);
