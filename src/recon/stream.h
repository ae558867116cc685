/* FDK of views that come one by one. A thread adds whatever has come whenever it is free, so its
 * rounds are short while it keeps up, and full when it is behind. */
#pragma once

#include "recon/fdk.h"

typedef struct vxc_stream vxc_stream;

/* The engine has its buffers, holds the whole volume and pairs no views. It and the crew must
 * outlive the stream, which has to be destroyed even after a failure. */
vxc_status vxc_stream_create(vxc_stream **stream, vxc_engine *engine, const vxc_crew *crew,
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
