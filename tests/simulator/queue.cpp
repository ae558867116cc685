/* The order in which work runs. Picking evenly among ready operations would keep all the lanes in
 * step, and hide a missing edge between distant ones. So this picks any operation, and runs it as
 * early as its edges allow. */
#include <algorithm>

#include "work.hpp"

namespace sim {

struct Operation {
    std::function<void()> run;
    std::vector<Ticket> before;
    int64_t finished = 0; /* its place among all that have run, from 1 */
};

static std::vector<Ticket> pending;
static int64_t clock;

bool is_done(const Ticket &ticket) {
    return !ticket || ticket->finished;
}

double milliseconds_at(const Ticket &ticket) {
    return 1e-3 * (double)ticket->finished;
}

Ticket enqueue(const Action &action, const std::vector<Ticket> &before) {
    std::vector<Ticket> parts;
    for (size_t i = 0; action.child && i < action.child->nodes.size(); i++) {
        const Node &node = action.child->nodes[i];
        std::vector<Ticket> edges = before;
        for (size_t earlier : node.before)
            edges.push_back(parts[earlier]);
        parts.push_back(enqueue(node.action, edges));
    }
    pending.push_back(
        std::make_shared<Operation>(Operation{action.run, parts.empty() ? before : parts}));
    return pending.back();
}

static Ticket take_any(std::vector<Ticket> &tickets) {
    std::swap(tickets[random_below(tickets.size())], tickets.back());
    Ticket ticket = std::move(tickets.back());
    tickets.pop_back();
    return ticket;
}

static void run_with_ancestors(const Ticket &goal) {
    for (std::vector<Ticket> path = {goal}; !path.empty();) {
        Ticket last = path.back();
        if (is_done(last)) {
            path.pop_back();
        } else if (!last->before.empty()) {
            path.push_back(take_any(last->before));
        } else {
            if (last->run)
                last->run();
            last->run = nullptr;
            last->finished = ++clock;
        }
    }
}

void finish(const Ticket &ticket) {
    std::vector<Ticket> goals = {ticket};
    for (size_t extra = random_below(3); extra && !pending.empty(); extra--)
        goals.push_back(pending[random_below(pending.size())]);
    while (!goals.empty())
        run_with_ancestors(take_any(goals));
    pending.erase(std::remove_if(pending.begin(), pending.end(), is_done), pending.end());
}

void finish_all() {
    while (!pending.empty())
        run_with_ancestors(take_any(pending));
}

} // namespace sim
