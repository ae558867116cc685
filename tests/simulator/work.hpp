/* Work for the device: what is to be done, graphs of it, and the queue in which it waits. */
#pragma once

#include <vector>

#include "core.hpp"

namespace sim {

struct Graph;

/* An update cannot turn one kind into another. */
enum class Kind { MARK, UPLOAD, DOWNLOAD, COPY, CLEAR, KERNEL, HOST, CHILD };

/* It holds copies of its parameters, which were checked when it was made. */
struct Action {
    Kind kind = Kind::MARK;
    std::function<void()> run;
    std::shared_ptr<const Graph> child;
};

CUresult make_copy(Action &action, Kind kind, void *to, const void *from, size_t bytes);
CUresult make_clear(Action &action, void *to, unsigned char value, size_t bytes);
CUresult make_launch(Action &action, const CUDA_KERNEL_NODE_PARAMS &launch);

struct Node {
    Action action;
    std::vector<size_t> before; /* earlier nodes */
    uintptr_t handle = 0;       /* only if it was added by hand */
};

struct Graph {
    std::vector<Node> nodes;
};

extern Handles<Graph> graphs;

struct Operation;
using Ticket = std::shared_ptr<Operation>; /* NULL stands for work that is done */

/* Queues the action, or all the nodes of its child. */
Ticket enqueue(const Action &action, const std::vector<Ticket> &before);

/* Runs the operation and all that it waits for, and by chance some other work. */
void finish(const Ticket &ticket);
void finish_all();

bool is_done(const Ticket &ticket);

/* Of an operation that is done. Time passes only as operations run. */
double milliseconds_at(const Ticket &ticket);

/* Queues the action on a stream, or adds it to that stream's capture. With `last`, it also waits
 * for that operation and then replaces it, and cannot be captured. */
CUresult submit(CUstream stream, const Action &action, Ticket *last = nullptr);

/* Invalidates this thread's open captures, and says whether there were any. */
bool spoil_captures();

} // namespace sim
