/* Graphs for a runtime whose own would lose work. Commands are captured or added in an order that
 * respects their edges, so issuing them on one stream is right, though nothing overlaps. */
#include <stdlib.h>

#include "device/gpu/hip/hip.h"

static const vxc_driver *inner;
static int no_memory;
static _Thread_local vxc_commands *capturing;

/* Graphs and instances are both vxc_commands, and a node is its command's index plus 1. */
static int append(vxc_commands *list, const vxc_command *commands, int count) {
    for (int i = 0; i < count; i++)
        *vxc_commands_add(list, commands[i].kind, 0, NULL) = commands[i];
    return list->failed ? no_memory : 0;
}

static int create(void **list) {
    *list = calloc(1, sizeof(vxc_commands));
    return *list ? 0 : no_memory;
}

static int destroy(void *list) {
    vxc_commands_free(list);
    free(list);
    return 0;
}

static int issue(void *stream, const vxc_command *command) {
    return capturing ? append(capturing, command, 1) : inner->issue(stream, command);
}

static int stream_wait(void *stream, void *event) {
    return capturing ? 0 : inner->stream_wait(stream, event);
}

static int event_record(void *event, void *stream) {
    return capturing ? 0 : inner->event_record(event, stream);
}

static int capture_begin(void *stream) {
    void *graph = NULL;
    int code = create(&graph);
    capturing = graph;
    return code;
}

static int capture_end(void **graph, void *stream) {
    *graph = capturing;
    capturing = NULL;
    return 0;
}

static int graph_add(void **node, void *graph, void *const *before, int count,
                     const vxc_command *command, void *child) {
    const vxc_commands *list = graph, *inside = child;
    *node = (void *)((uintptr_t)list->count + 1);
    return inside ? append(graph, inside->at, inside->count) : append(graph, command, 1);
}

static int instance_update(void *instance, void *graph) {
    const vxc_commands *from = graph;
    vxc_commands *to = instance;
    to->count = 0;
    return append(to, from->at, from->count);
}

static int instance_update_node(void *instance, void *node, const vxc_command *command) {
    vxc_commands *list = instance;
    list->at[(uintptr_t)node - 1] = *command;
    return 0;
}

static int instantiate(void **instance, void *graph) {
    void *list = NULL;
    int code = create(&list);
    code = code ? code : instance_update(list, graph);
    if (code && list)
        destroy(list);
    *instance = code ? NULL : list;
    return code;
}

static int instance_launch(void *instance, void *stream) {
    const vxc_commands *list = instance;
    int code = 0;
    for (int i = 0; !code && i < list->count; i++)
        code = inner->issue(stream, &list->at[i]);
    return code;
}

void vxc_replay_graphs(vxc_driver *driver, const vxc_driver *issuer, int no_memory_code) {
    inner = issuer;
    no_memory = no_memory_code;
    driver->issue = issue;
    driver->stream_wait = stream_wait;
    driver->event_record = event_record;
    driver->capture_begin = capture_begin;
    driver->capture_end = capture_end;
    driver->graph_create = create;
    driver->graph_destroy = destroy;
    driver->graph_add = graph_add;
    driver->instantiate = instantiate;
    driver->instance_destroy = destroy;
    driver->instance_launch = instance_launch;
    driver->instance_update = instance_update;
    driver->instance_update_node = instance_update_node;
}
