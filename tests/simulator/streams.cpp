/* Streams, events and capture. The default stream orders only its own work, as it does beside
 * streams that are non-blocking. */
#include <algorithm>
#include <thread>

#include "work.hpp"

using namespace sim;

namespace {

struct Stream;

struct Capture {
    Graph graph;
    Stream *origin;
    std::vector<Stream *> members;
    std::thread::id thread;
    bool spoilt = false;
    bool maimed = false; /* an edge was dropped on purpose, so it need not be joined */
};

/* New work follows `last`, or during a capture the nodes in `tails`. */
struct Stream {
    Ticket last;
    Capture *capture = nullptr;
    std::vector<size_t> tails;
};

struct Event {
    bool timed;
    Ticket ticket;
    bool captured = false;
    std::weak_ptr<Capture> capture;
    std::vector<size_t> tails;
};

} // namespace

static Handles<Stream> streams;
static Handles<Event> events;
static std::map<Capture *, std::shared_ptr<Capture>> captures;

bool sim::spoil_captures() {
    bool any = false;
    for (auto &entry : captures)
        if (entry.first->thread == std::this_thread::get_id())
            any = entry.first->spoilt = true;
    return any;
}

static CUresult find_stream(Stream *&stream, CUstream handle) {
    static Stream legacy;
    stream = &legacy;
    return !handle || handle == CU_STREAM_LEGACY ? CUDA_SUCCESS : streams.find(stream, handle);
}

static CUresult find_usable(Stream *&stream, CUstream handle) {
    SIM_TRY(find_stream(stream, handle));
    return stream->capture && stream->capture->spoilt ? CUDA_ERROR_STREAM_CAPTURE_INVALIDATED
                                                      : CUDA_SUCCESS;
}

static CUresult find_uncaptured(Stream *&stream, CUstream handle) {
    SIM_TRY(find_stream(stream, handle));
    if (!stream->capture)
        return CUDA_SUCCESS;
    stream->capture->spoilt = true;
    return misuse("the stream is being captured", CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
}

CUresult sim::submit(CUstream handle, const Action &action, Ticket *last) {
    Stream *stream = nullptr;
    SIM_TRY(last ? find_uncaptured(stream, handle) : find_usable(stream, handle));
    if (stream->capture) {
        std::vector<Node> &nodes = stream->capture->graph.nodes;
        nodes.push_back({action, stream->tails});
        stream->tails = {nodes.size() - 1};
    } else if (last) {
        *last = stream->last = enqueue(action, {stream->last, *last});
    } else {
        stream->last = enqueue(action, {stream->last});
    }
    return CUDA_SUCCESS;
}

CUresult cuStreamCreate(CUstream *stream, unsigned flags) {
    return call(__func__, ALLOCATES, [&] {
        *stream = (CUstream)streams.add();
        return CUDA_SUCCESS;
    });
}

CUresult cuStreamDestroy(CUstream handle) {
    return call(__func__, FREES, [&] {
        Stream *stream = nullptr;
        SIM_TRY(find_uncaptured(stream, handle));
        return streams.remove(handle);
    });
}

CUresult cuStreamSynchronize(CUstream handle) {
    return call(__func__, WAITS, [&] {
        Stream *stream = nullptr;
        SIM_TRY(find_uncaptured(stream, handle));
        finish(stream->last);
        return CUDA_SUCCESS;
    });
}

CUresult cuLaunchHostFunc(CUstream stream, CUhostFn function, void *data) {
    return call(__func__, ORDINARY, [&] {
        return submit(stream, {Kind::HOST, [=] { function(data); }});
    });
}

/* Waiting for a captured event draws the stream into the capture. */
static CUresult wait_in_capture(Stream *stream, const Event *event) {
    Capture *capture = event->capture.lock().get();
    if (!capture || (stream->capture && stream->capture != capture))
        return misuse("the event is of another capture, or of none",
                      CUDA_ERROR_STREAM_CAPTURE_ISOLATION);
    if (!stream->capture)
        capture->members.push_back(stream);
    stream->capture = capture;
    if (drops_edge()) {
        capture->maimed = true;
        return CUDA_SUCCESS;
    }
    for (size_t tail : event->tails)
        if (!std::count(stream->tails.begin(), stream->tails.end(), tail))
            stream->tails.push_back(tail);
    return CUDA_SUCCESS;
}

CUresult cuStreamWaitEvent(CUstream stream_handle, CUevent event_handle, unsigned flags) {
    return call(__func__, ORDINARY, [&] {
        Stream *stream = nullptr;
        Event *event = nullptr;
        SIM_TRY(find_usable(stream, stream_handle));
        SIM_TRY(events.find(event, event_handle));
        if (stream->capture || event->captured)
            return wait_in_capture(stream, event);
        if (!drops_edge())
            stream->last = enqueue({}, {stream->last, event->ticket});
        return CUDA_SUCCESS;
    });
}

CUresult cuEventCreate(CUevent *event, unsigned flags) {
    return call(__func__, ALLOCATES, [&] {
        *event = (CUevent)events.add({!(flags & CU_EVENT_DISABLE_TIMING)});
        return CUDA_SUCCESS;
    });
}

CUresult cuEventDestroy(CUevent event) {
    return call(__func__, FREES, [&] { return events.remove(event); });
}

CUresult cuEventRecord(CUevent event_handle, CUstream stream_handle) {
    return call(__func__, ORDINARY, [&] {
        Stream *stream = nullptr;
        Event *event = nullptr;
        SIM_TRY(find_usable(stream, stream_handle));
        SIM_TRY(events.find(event, event_handle));
        if (stream->capture)
            *event = {event->timed, nullptr, true, captures[stream->capture], stream->tails};
        else
            *event = {event->timed, stream->last = enqueue({}, {stream->last})};
        return CUDA_SUCCESS;
    });
}

CUresult cuEventSynchronize(CUevent handle) {
    return call(__func__, WAITS, [&] {
        Event *event = nullptr;
        SIM_TRY(events.find(event, handle));
        SIM_TRY(require(!event->captured, "the event was last recorded in a capture"));
        finish(event->ticket);
        return CUDA_SUCCESS;
    });
}

CUresult cuEventElapsedTime(float *milliseconds, CUevent start_handle, CUevent end_handle) {
    return call(__func__, ORDINARY, [&] {
        Event *start = nullptr, *end = nullptr;
        SIM_TRY(events.find(start, start_handle));
        SIM_TRY(events.find(end, end_handle));
        SIM_TRY(require(start->timed && end->timed && start->ticket && end->ticket,
                        "both events must be timed, and recorded"));
        if (!is_done(start->ticket) || !is_done(end->ticket))
            return CUDA_ERROR_NOT_READY;
        *milliseconds = (float)(milliseconds_at(end->ticket) - milliseconds_at(start->ticket));
        return CUDA_SUCCESS;
    });
}

CUresult cuStreamBeginCapture(CUstream handle, CUstreamCaptureMode mode) {
    return call(__func__, ORDINARY, [&] {
        Stream *stream = nullptr;
        SIM_TRY(find_uncaptured(stream, handle));
        SIM_TRY(require(mode == CU_STREAM_CAPTURE_MODE_THREAD_LOCAL,
                        "only the thread-local mode is simulated"));
        auto capture =
            std::make_shared<Capture>(Capture{{}, stream, {stream}, std::this_thread::get_id()});
        captures[stream->capture = capture.get()] = capture;
        counts.live++;
        return CUDA_SUCCESS;
    });
}

/* Whether the stream that began the capture waits for all of it. */
static bool is_joined(const Capture &capture) {
    std::vector<bool> awaited(capture.graph.nodes.size());
    for (size_t tail : capture.origin->tails)
        awaited[tail] = true;
    for (const Node &node : capture.graph.nodes)
        for (size_t earlier : node.before)
            awaited[earlier] = true;
    return !std::count(awaited.begin(), awaited.end(), false);
}

CUresult cuStreamEndCapture(CUstream handle, CUgraph *graph) {
    *graph = nullptr;
    return call(__func__, FREES, [&] {
        Stream *stream = nullptr;
        SIM_TRY(find_stream(stream, handle));
        Capture *capture = stream->capture;
        if (!capture || capture->origin != stream || capture->thread != std::this_thread::get_id())
            return misuse("this thread began no capture on this stream");
        CUresult result = CUDA_SUCCESS;
        if (capture->spoilt)
            result = CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
        else if (!capture->maimed && !is_joined(*capture))
            result = CUDA_ERROR_STREAM_CAPTURE_UNJOINED;
        else if (counts.calls != settings.fail_call)
            *graph = (CUgraph)graphs.add(std::move(capture->graph));
        for (Stream *member : capture->members)
            *member = {member->last};
        captures.erase(capture);
        counts.live--;
        return result;
    });
}
