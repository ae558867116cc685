/* Runs lists of commands, one list after another, in one of three ways. It knows nothing of CT.
 *
 * streams: each lane is a stream, and events carry the edges between lanes.
 * capture: the same calls are captured into a graph.
 * graph:   a graph is built node by node; an FFT library's work is a captured child.
 *
 * A list that has been seen before is replayed, and one that differs only in its parameters updates
 * its graph. */
#pragma once

#include "device/gpu/device.h"

typedef struct vxc_executor vxc_executor;

/* The device must be entered for all of these, and a failure is its status. Commands may use lanes
 * 0 to `lanes`. */
vxc_executor *vxc_executor_create(vxc_gpu *gpu, vxc_executor_kind kind, int lanes);
void vxc_executor_destroy(vxc_executor *executor);

/* Starts the list, and empties it. Lists with different tags never update each other's graphs, so
 * that lists which take turns are each replayed. At most two may be running. */
void vxc_executor_start(vxc_executor *executor, vxc_commands *list, int tag);

/* Waits until at most `running` lists are left. */
void vxc_executor_wait(vxc_executor *executor, int running);

/* Waits for everything, even after a failure, and reports the times and counts since the last. */
void vxc_executor_finish(vxc_executor *executor);

/* Lane 0, on which every list starts and ends. */
void *vxc_executor_stream(const vxc_executor *executor);
