/* Graphs that are built node by node, their instances, and updates. */
#include <algorithm>

#include "work.hpp"

using namespace sim;

namespace {

struct Instance {
    Graph graph;
    const Graph *source;
    Ticket last; /* launches of one instance never overlap */
};

using Maker = std::function<CUresult(Action &)>;

} // namespace

Handles<Graph> sim::graphs;
static Handles<Instance> instances;

static CUresult find_node(size_t &index, const Graph &graph, CUgraphNode handle) {
    auto found = std::find_if(graph.nodes.begin(), graph.nodes.end(), [&](const Node &node) {
        return handle && node.handle == (uintptr_t)handle;
    });
    index = found - graph.nodes.begin();
    return require(found != graph.nodes.end(), "the node is not of this graph");
}

static CUresult add_node(const char *name, CUgraphNode *result, CUgraph handle,
                         const CUgraphNode *before, size_t edges, const Maker &make) {
    static uintptr_t made;
    return call(name, ORDINARY, [&] {
        Graph *graph = nullptr;
        Node node;
        SIM_TRY(graphs.find(graph, handle));
        SIM_TRY(make(node.action));
        for (size_t i = 0, index = 0; i < edges; i++) {
            SIM_TRY(find_node(index, *graph, before[i]));
            SIM_TRY(require(!std::count(before, before + i, before[i]), "an edge is given twice"));
            if (!drops_edge())
                node.before.push_back(index);
        }
        *result = (CUgraphNode)(node.handle = ++made);
        graph->nodes.push_back(std::move(node));
        return CUDA_SUCCESS;
    });
}

static CUresult check_context(CUcontext context) {
    return require(context == current_context(), "the node does not name the context");
}

static CUresult make_node_copy(Action &action, const CUDA_MEMCPY3D &copy, CUcontext context) {
    SIM_TRY(check_context(context));
    bool up = copy.srcMemoryType == CU_MEMORYTYPE_HOST;
    bool down = copy.dstMemoryType == CU_MEMORYTYPE_HOST;
    SIM_TRY(require(copy.Height == 1 && copy.Depth == 1 && !(up && down) &&
                        !(copy.srcXInBytes | copy.srcY | copy.srcZ) &&
                        !(copy.dstXInBytes | copy.dstY | copy.dstZ),
                    "only plain copies of one row are simulated"));
    SIM_TRY(require(copy.WidthInBytes, "a node cannot copy nothing"));
    Kind kind = up ? Kind::UPLOAD : down ? Kind::DOWNLOAD : Kind::COPY;
    return make_copy(action, kind, down ? copy.dstHost : (void *)copy.dstDevice,
                     up ? copy.srcHost : (void *)copy.srcDevice, copy.WidthInBytes);
}

CUresult cuGraphCreate(CUgraph *graph, unsigned flags) {
    return call(__func__, ORDINARY, [&] {
        *graph = (CUgraph)graphs.add();
        return CUDA_SUCCESS;
    });
}

CUresult cuGraphDestroy(CUgraph graph) {
    return call(__func__, FREES, [&] { return graphs.remove(graph); });
}

CUresult cuGraphAddKernelNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *before,
                              size_t edges, const CUDA_KERNEL_NODE_PARAMS *launch) {
    return add_node(__func__, node, graph, before, edges,
                    [&](Action &action) { return make_launch(action, *launch); });
}

CUresult cuGraphAddMemcpyNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *before,
                              size_t edges, const CUDA_MEMCPY3D *copy, CUcontext context) {
    return add_node(__func__, node, graph, before, edges,
                    [&](Action &action) { return make_node_copy(action, *copy, context); });
}

CUresult cuGraphAddMemsetNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *before,
                              size_t edges, const CUDA_MEMSET_NODE_PARAMS *clear,
                              CUcontext context) {
    return add_node(__func__, node, graph, before, edges, [&](Action &action) {
        SIM_TRY(check_context(context));
        SIM_TRY(require(clear->elementSize == 1 && clear->height == 1,
                        "only one row of bytes is simulated"));
        SIM_TRY(require(clear->width, "a node cannot set nothing"));
        return make_clear(action, (void *)clear->dst, clear->value, clear->width);
    });
}

CUresult cuGraphAddHostNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *before,
                            size_t edges, const CUDA_HOST_NODE_PARAMS *host) {
    return add_node(__func__, node, graph, before, edges, [&](Action &action) {
        action = {Kind::HOST, [copy = *host] { copy.fn(copy.userData); }};
        return CUDA_SUCCESS;
    });
}

static Action whole(const Graph &graph) {
    return {Kind::CHILD, nullptr, std::make_shared<Graph>(graph)};
}

CUresult cuGraphAddChildGraphNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *before,
                                  size_t edges, CUgraph child_handle) {
    return add_node(__func__, node, graph, before, edges, [&](Action &action) {
        Graph *child = nullptr;
        SIM_TRY(graphs.find(child, child_handle));
        action = whole(*child);
        return CUDA_SUCCESS;
    });
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *instance, CUgraph handle,
                                     unsigned long long flags) {
    return call(__func__, ORDINARY, [&] {
        Graph *graph = nullptr;
        SIM_TRY(graphs.find(graph, handle));
        *instance = (CUgraphExec)instances.add({*graph, graph});
        counts.instantiations++;
        return CUDA_SUCCESS;
    });
}

CUresult cuGraphExecDestroy(CUgraphExec instance) {
    return call(__func__, FREES, [&] { return instances.remove(instance); });
}

CUresult cuGraphLaunch(CUgraphExec handle, CUstream stream) {
    return call(__func__, ORDINARY, [&] {
        Instance *instance = nullptr;
        SIM_TRY(instances.find(instance, handle));
        return submit(stream, whole(instance->graph), &instance->last);
    });
}

static bool are_alike(const Graph &a, const Graph &b) {
    return std::equal(a.nodes.begin(), a.nodes.end(), b.nodes.begin(), b.nodes.end(),
                      [](const Node &x, const Node &y) {
                          return x.action.kind == y.action.kind && x.before == y.before &&
                                 (!x.action.child || are_alike(*x.action.child, *y.action.child));
                      });
}

static bool accepts_update(bool possible) {
    bool accepted = possible && !settings.refuse_updates;
    (accepted ? counts.updates : counts.refusals)++;
    return accepted;
}

CUresult cuGraphExecUpdate(CUgraphExec instance_handle, CUgraph graph_handle,
                           CUgraphExecUpdateResultInfo *info) {
    *info = {CU_GRAPH_EXEC_UPDATE_ERROR};
    return call(__func__, ORDINARY, [&] {
        Instance *instance = nullptr;
        Graph *graph = nullptr;
        SIM_TRY(instances.find(instance, instance_handle));
        SIM_TRY(graphs.find(graph, graph_handle));
        if (!accepts_update(are_alike(instance->graph, *graph)))
            return CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE;
        for (size_t i = 0; i < graph->nodes.size(); i++)
            instance->graph.nodes[i].action = graph->nodes[i].action;
        info->result = CU_GRAPH_EXEC_UPDATE_SUCCESS;
        return CUDA_SUCCESS;
    });
}

static CUresult update_node(const char *name, CUgraphExec handle, CUgraphNode node,
                            const Maker &make) {
    return call(name, ORDINARY, [&] {
        Instance *instance = nullptr;
        Graph *source = nullptr;
        size_t index = 0;
        Action action;
        SIM_TRY(instances.find(instance, handle));
        SIM_TRY(graphs.find(source, instance->source)); /* a node dies with its graph */
        SIM_TRY(find_node(index, instance->graph, node));
        SIM_TRY(make(action));
        if (!accepts_update(action.kind == instance->graph.nodes[index].action.kind))
            return CUDA_ERROR_INVALID_VALUE;
        instance->graph.nodes[index].action = action;
        return CUDA_SUCCESS;
    });
}

CUresult cuGraphExecKernelNodeSetParams(CUgraphExec instance, CUgraphNode node,
                                        const CUDA_KERNEL_NODE_PARAMS *launch) {
    return update_node(__func__, instance, node,
                       [&](Action &action) { return make_launch(action, *launch); });
}

CUresult cuGraphExecMemcpyNodeSetParams(CUgraphExec instance, CUgraphNode node,
                                        const CUDA_MEMCPY3D *copy, CUcontext context) {
    return update_node(__func__, instance, node,
                       [&](Action &action) { return make_node_copy(action, *copy, context); });
}
