#include "device/gpu/executor.h"

#include <stdlib.h>

#include "os/system.h"

enum { KEPT = 8, RUNNING = 2 };

/* A list that has been run, and what was made of it. */
typedef struct {
    vxc_commands list;
    int tag;
    void *graph, *instance;
    void **nodes;
} program;

struct vxc_executor {
    vxc_gpu *gpu;
    vxc_executor_kind kind;
    int lanes;
    void *streams[VXC_MAX_LANES + 1];
    void *borders[VXC_MAX_LANES + 1]; /* events: lane 0's forks the others, and theirs join it */
    struct {
        bool awaited; /* by another lane */
        void *event;
    } * marks; /* for each command */
    int mark_count;

    program programs[KEPT];
    int made;

    void *started[RUNNING], *finished[RUNNING];
    int64_t submitted, retired;
    double device_seconds, host_seconds;
    int instantiations, updates;
};

vxc_executor *vxc_executor_create(vxc_gpu *gpu, vxc_executor_kind kind, int lanes) {
    vxc_executor *self = calloc(1, sizeof *self);
    if (!self) {
        gpu->status = vxc_no_memory(gpu->report);
        return NULL;
    }
    *self = (vxc_executor){gpu, kind, lanes};
    for (int lane = 0; lane <= lanes; lane++)
        if (VXC_GPU(gpu, stream_create, &self->streams[lane]))
            (void)VXC_GPU(gpu, event_create, &self->borders[lane], false);
    for (int i = 0; i < RUNNING; i++)
        if (VXC_GPU(gpu, event_create, &self->started[i], true))
            (void)VXC_GPU(gpu, event_create, &self->finished[i], true);
    return self;
}

void *vxc_executor_stream(const vxc_executor *executor) {
    return executor ? executor->streams[0] : NULL;
}

static void drop(int (*destroy)(void *), void **handle) {
    if (*handle)
        destroy(*handle);
    *handle = NULL;
}

static void forget_graph(vxc_executor *self, program *entry) {
    const vxc_driver *driver = self->gpu->driver;
    if (entry->instance) /* not every driver lets a running graph be destroyed */
        driver->stream_finish(self->streams[0]);
    drop(driver->instance_destroy, &entry->instance);
    drop(driver->graph_destroy, &entry->graph);
    free(entry->nodes);
    entry->nodes = NULL;
}

void vxc_executor_destroy(vxc_executor *self) {
    if (!self)
        return;
    const vxc_driver *driver = self->gpu->driver;
    for (int i = 0; i < KEPT; i++) {
        forget_graph(self, &self->programs[i]);
        vxc_commands_free(&self->programs[i].list);
    }
    for (int i = 0; i < self->mark_count; i++)
        drop(driver->event_destroy, &self->marks[i].event);
    for (int i = 0; i < RUNNING; i++) {
        drop(driver->event_destroy, &self->started[i]);
        drop(driver->event_destroy, &self->finished[i]);
    }
    for (int lane = 0; lane <= self->lanes; lane++) {
        drop(driver->event_destroy, &self->borders[lane]);
        drop(driver->stream_destroy, &self->streams[lane]);
    }
    free(self->marks);
    free(self);
}

/* Marks the commands that another lane waits for, and gives each an event. */
static void provide_events(vxc_executor *self, const vxc_commands *list) {
    if (list->count > self->mark_count) {
        void *marks = realloc(self->marks, (size_t)list->count * sizeof *self->marks);
        if (!marks) {
            self->gpu->status = vxc_no_memory(self->gpu->report);
            return;
        }
        for (self->marks = marks; self->mark_count < list->count; self->mark_count++)
            self->marks[self->mark_count].event = NULL;
    }
    for (int i = 0; i < list->count; i++) {
        self->marks[i].awaited = false;
        for (int edge = list->starts[i]; edge < list->starts[i + 1]; edge++) {
            int earlier = list->before[edge];
            self->marks[earlier].awaited |= list->at[earlier].lane != list->at[i].lane;
            if (self->marks[earlier].awaited && !self->marks[earlier].event)
                (void)VXC_GPU(self->gpu, event_create, &self->marks[earlier].event, false);
        }
    }
}

static void issue_on_streams(vxc_executor *self, const vxc_commands *list) {
    vxc_gpu *gpu = self->gpu;
    bool forked[VXC_MAX_LANES + 1] = {true};
    (void)VXC_GPU(gpu, event_record, self->borders[0], self->streams[0]);
    for (int i = 0; i < list->count && gpu->status == VXC_OK; i++) {
        int lane = list->at[i].lane;
        void *stream = self->streams[lane];
        if (!forked[lane])
            forked[lane] = VXC_GPU(gpu, stream_wait, stream, self->borders[0]);
        for (int edge = list->starts[i]; edge < list->starts[i + 1]; edge++)
            if (list->at[list->before[edge]].lane != lane)
                (void)VXC_GPU(gpu, stream_wait, stream, self->marks[list->before[edge]].event);
        if (VXC_GPU(gpu, issue, stream, &list->at[i]) && self->marks[i].awaited)
            (void)VXC_GPU(gpu, event_record, self->marks[i].event, stream);
    }
    for (int lane = 1; lane <= self->lanes; lane++)
        if (forked[lane] && VXC_GPU(gpu, event_record, self->borders[lane], self->streams[lane]))
            (void)VXC_GPU(gpu, stream_wait, self->streams[0], self->borders[lane]);
}

/* Captures a whole list, or with `list` NULL one command. */
static void *capture(vxc_executor *self, const vxc_commands *list, const vxc_command *command) {
    vxc_gpu *gpu = self->gpu;
    void *graph = NULL, *stream = self->streams[0];
    if (!VXC_GPU(gpu, capture_begin, stream))
        return NULL;
    if (list)
        issue_on_streams(self, list);
    else
        (void)VXC_GPU(gpu, issue, stream, command);
    int code = gpu->driver->capture_end(&graph, stream); /* even after a failure */
    if (gpu->status != VXC_OK || !vxc_gpu_check(gpu, "capture_end", code))
        drop(gpu->driver->graph_destroy, &graph);
    return graph;
}

static void build_graph(vxc_executor *self, program *entry, const vxc_commands *list) {
    vxc_gpu *gpu = self->gpu;
    size_t count = (size_t)list->count;
    void **nodes = entry->nodes = calloc(3 * count, sizeof *nodes);
    if (!nodes) {
        gpu->status = vxc_no_memory(gpu->report);
        return;
    }
    void **children = nodes + count, **before = children + count;
    (void)VXC_GPU(gpu, graph_create, &entry->graph);
    for (int i = 0; i < list->count; i++) {
        const vxc_command *command = &list->at[i];
        void *child = NULL;
        if (command->kind == VXC_TRANSFORM) { /* a node takes a copy, so one capture serves many */
            int first = 0;
            while (!vxc_command_equal(&list->at[first], command))
                first++;
            if (first == i)
                children[i] = capture(self, NULL, command);
            child = children[first];
        }
        int edges = list->starts[i + 1] - list->starts[i];
        for (int edge = 0; edge < edges; edge++)
            before[edge] = nodes[list->before[list->starts[i] + edge]];
        (void)VXC_GPU(gpu, graph_add, &nodes[i], entry->graph, before, edges, command, child);
    }
    for (int i = 0; i < list->count; i++)
        drop(gpu->driver->graph_destroy, &children[i]);
}

/* Tries to give an instance the parameters of a list that is like its own. */
static bool update_nodes(const vxc_executor *self, const program *entry, const vxc_commands *list) {
    for (int i = 0; i < list->count; i++) {
        const vxc_command *command = &list->at[i];
        bool settable = command->kind == VXC_KERNEL || command->kind <= VXC_COPY;
        if (!vxc_command_equal(command, &entry->list.at[i]) &&
            (!settable ||
             self->gpu->driver->instance_update_node(entry->instance, entry->nodes[i], command)))
            return false;
    }
    return true;
}

static void compile(vxc_executor *self, program *entry, const vxc_commands *list, bool alike) {
    vxc_gpu *gpu = self->gpu;
    void *captured = self->kind == VXC_CAPTURE ? capture(self, list, NULL) : NULL;
    if (alike && gpu->status == VXC_OK &&
        (captured ? !gpu->driver->instance_update(entry->instance, captured)
                  : update_nodes(self, entry, list))) {
        drop(gpu->driver->graph_destroy, &captured);
        self->updates++;
        return;
    }
    forget_graph(self, entry);
    entry->graph = captured;
    if (self->kind == VXC_GRAPH)
        build_graph(self, entry, list);
    self->instantiations += VXC_GPU(gpu, instantiate, &entry->instance, entry->graph);
}

static bool is_same(const program *entry, const vxc_commands *list) {
    bool same = entry->list.count == list->count;
    for (int i = 0; same && i < list->count; i++)
        same = vxc_command_equal(&entry->list.at[i], &list->at[i]);
    return same;
}

/* Returns the program for a list, having made or updated it if need be. */
static program *program_for(vxc_executor *self, vxc_commands *list, int tag) {
    for (int i = 0; i < KEPT; i++)
        if (is_same(&self->programs[i], list))
            return &self->programs[i];

    vxc_commands_link(list);
    program *entry = NULL;
    for (int i = 0; !list->failed && i < KEPT; i++)
        if (self->programs[i].tag == tag && vxc_commands_alike(&self->programs[i].list, list))
            entry = &self->programs[i];
    bool alike = entry;
    entry = alike ? entry : &self->programs[self->made++ % KEPT];
    entry->tag = tag;
    if (!list->failed && self->kind == VXC_CAPTURE)
        provide_events(self, list);
    if (!list->failed && self->kind != VXC_STREAMS)
        compile(self, entry, list, alike);
    if (!list->failed)
        vxc_commands_copy(&entry->list, list);
    if (list->failed || entry->list.failed)
        self->gpu->status = vxc_no_memory(self->gpu->report);
    if (self->gpu->status != VXC_OK)
        entry->list.count = 0; /* so that it is never taken for a finished program */
    return entry;
}

void vxc_executor_start(vxc_executor *self, vxc_commands *list, int tag) {
    vxc_gpu *gpu = self->gpu;
    double start = vxc_now();
    if (gpu->unpinned) /* only streams are promised to copy such memory */
        self->kind = VXC_STREAMS;
    if (list->failed)
        gpu->status = vxc_no_memory(gpu->report);
    if (list->count && gpu->status == VXC_OK) {
        const program *entry = program_for(self, list, tag);
        int turn = (int)(self->submitted++ % RUNNING);
        if (VXC_GPU(gpu, event_record, self->started[turn], self->streams[0]) &&
            self->kind == VXC_STREAMS) {
            provide_events(self, &entry->list);
            issue_on_streams(self, &entry->list);
        } else {
            (void)VXC_GPU(gpu, instance_launch, entry->instance, self->streams[0]);
        }
        (void)VXC_GPU(gpu, event_record, self->finished[turn], self->streams[0]);
    }
    list->count = 0;
    list->failed = false;
    self->host_seconds += vxc_now() - start;
}

void vxc_executor_wait(vxc_executor *self, int running) {
    for (; self->submitted - self->retired > running; self->retired++) {
        int turn = (int)(self->retired % RUNNING);
        float milliseconds = 0;
        if (VXC_GPU(self->gpu, event_finish, self->finished[turn]) &&
            VXC_GPU(self->gpu, event_elapsed, &milliseconds, self->started[turn],
                    self->finished[turn]))
            self->device_seconds += 1e-3 * milliseconds;
    }
}

void vxc_executor_finish(vxc_executor *self) {
    vxc_gpu *gpu = self->gpu;
    vxc_executor_wait(self, 0);
    /* A failure may have left lanes unjoined. */
    for (int lane = 0; gpu->status != VXC_OK && lane <= self->lanes; lane++)
        if (self->streams[lane])
            gpu->driver->stream_finish(self->streams[lane]);
    vxc_report_time(gpu->report, "device", self->device_seconds);
    vxc_report_time(gpu->report, "submit", self->host_seconds);
    vxc_report_number(gpu->report, "graph-instantiations", self->instantiations, "measured");
    vxc_report_number(gpu->report, "graph-updates", self->updates, "measured");
    if (gpu->unpinned)
        vxc_report_number(gpu->report, "unpinned-memory", (double)gpu->unpinned, "measured");
    self->device_seconds = self->host_seconds = 0;
    self->instantiations = self->updates = 0;
}
