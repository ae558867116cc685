/* The part of a vxc_driver that reads the same for every vendor, once their functions have our
 * names. An adapter includes this after it has defined:
 *
 *   api          its functions, under the names used here
 *   the types    stream_t, event_t, graph_t, node_t, instance_t, module_t, function_t, address_t,
 *                host_node_t, texture_t, fft_t, fft_length_t
 *   constants    STREAM_FLAGS, UNTIMED_EVENT, CAPTURE_MODE, OUT_OF_MEMORY, FFT_LIBRARY, FFT_FOLDER,
 *                FFT_OUT_OF_MEMORY, FFT_TYPES, PIN_REFUSALS and ALLOW_SHARED
 *   functions    start_driver, explain_driver, describe, enter, leave, texture_create,
 *                set_node, add_clear and instance_update
 *   the list FFT, kernel_image, and the struct `state`, whose `problem` start_driver fills */

/* The FFT libraries number their errors from 1 too. */
enum { FFT_CODES = 1 << 20 };

static int fft_code(int result) {
    return result ? FFT_CODES + result : 0;
}

static const char *load(void) {
    static vxc_once once = VXC_ONCE_INIT;
    vxc_call_once(&once, start_driver);
    return *state.problem ? state.problem : NULL;
}

static char fft_problem[256];

static void start_fft(void) {
    static const vxc_symbol fft_symbols[] = {FFT(VXC_SYMBOL_ENTRY)};
    void *library = vxc_library_open(FFT_LIBRARY, FFT_FOLDER);
    const char *missing =
        library ? vxc_library_bind(library, fft_symbols, VXC_COUNT(fft_symbols)) : NULL;
    if (!library || missing)
        vxc_format(fft_problem, sizeof fft_problem,
                   "the FFT library " FFT_LIBRARY " %s%s; install it, or add its folder to "
                   "LD_LIBRARY_PATH",
                   library ? "lacks " : "cannot be opened", library ? missing : "");
}

static const char *load_fft(void) {
    static vxc_once once = VXC_ONCE_INIT;
    vxc_call_once(&once, start_fft);
    return *fft_problem ? fft_problem : NULL;
}

static bool is_out_of_memory(int code) {
    return code == OUT_OF_MEMORY || code == fft_code(FFT_OUT_OF_MEMORY);
}

static const char *explain(int code) {
    static _Thread_local char text[64];
    if (code < FFT_CODES)
        return explain_driver(code);
    return vxc_format(text, sizeof text, "error %d of " FFT_LIBRARY "%s", code - FFT_CODES,
                      is_out_of_memory(code) ? ", out of memory" : "");
}

static int count(int *devices) {
    return api.device_count(devices);
}

static int free_memory(size_t *bytes) {
    size_t total = 0;
    return api.memory_info(bytes, &total);
}

static int load_module(void **module) {
    return api.module_load((module_t *)module, kernel_image);
}

static int find_kernel(void **function, void *module, const char *name) {
    return api.module_function((function_t *)function, module, name);
}

static int allocate(void **memory, size_t bytes) {
    address_t address = 0;
    int code = api.allocate(&address, bytes);
    *memory = (void *)address;
    return code;
}

static int release(void *memory) {
    return api.release((address_t)memory);
}

static int pin(void *memory, size_t bytes) {
    static const int refusals[] = PIN_REFUSALS;
    int code = api.pin(memory, bytes, 0);
    for (int i = 0; i < VXC_COUNT(refusals); i++)
        code = code == refusals[i] ? VXC_PIN_REFUSED : code;
    return code;
}

static int unpin(void *memory) {
    return api.unpin(memory);
}

static int texture_destroy(uint64_t texture) {
    return api.texture_destroy((texture_t)(uintptr_t)texture);
}

/* A cuFFT handle is a number, which may be 0, so plans are handles plus 1. */
static fft_t fft_handle(void *plan) {
    return (fft_t)((uintptr_t)plan - 1);
}

static int fft_destroy(void *plan) {
    return fft_code(api.fft_destroy(fft_handle(plan)));
}

/* A plan's type is 3 for doubles, plus 1 for real to complex or 2 for complex to real. */
static int fft_create(void **plan, int *type, size_t *work_bytes, const vxc_fft_shape *shape) {
    static const int types[] = FFT_TYPES;
    fft_t handle = 0;
    fft_length_t lengths[3];
    for (int axis = 0; axis < shape->rank; axis++)
        lengths[axis] = (fft_length_t)shape->lengths[axis];
    *type = 3 * shape->doubles + (shape->real ? 1 + shape->inverse : 0);
    int code = api.fft_create(&handle);
    if (code)
        return fft_code(code);
    code = api.fft_auto_allocation(handle, 0);
    if (!code)
        code = api.fft_plan(handle, shape->rank, lengths, NULL, 1, 0, NULL, 1, 0, types[*type],
                            (fft_length_t)shape->batch, work_bytes);
    if (code)
        api.fft_destroy(handle);
    else
        *plan = (void *)((uintptr_t)handle + 1);
    return fft_code(code);
}

/* The stream is set every time: on a stream that is not being captured, the work would run at once
 * and be missing from the graph. */
static int transform(void *stream, const vxc_command *command) {
    fft_t plan = fft_handle(command->transform.plan);
    void *from = (void *)command->reads[0].start, *to = (void *)command->writes[0].start;
    int sign = command->transform.inverse ? 1 : -1, code = api.fft_stream(plan, stream);
    if (!code && command->writes[1].bytes)
        code = api.fft_work(plan, (void *)command->writes[1].start);
    if (code)
        return code;
    switch (command->transform.type) {
    case 0:
        return api.fft_c2c(plan, from, to, sign);
    case 1:
        return api.fft_r2c(plan, from, to);
    case 2:
        return api.fft_c2r(plan, from, to);
    case 3:
        return api.fft_z2z(plan, from, to, sign);
    case 4:
        return api.fft_d2z(plan, from, to);
    default:
        return api.fft_z2d(plan, from, to);
    }
}

static int issue(void *stream, const vxc_command *command) {
    void *from = (void *)command->reads[0].start, *to = (void *)command->writes[0].start;
    size_t bytes = command->writes[0].bytes;
    const unsigned *grid = command->kernel.grid, *block = command->kernel.block;
    void *arguments[] = {(void *)command->kernel.arguments};
    switch (command->kind) {
    case VXC_UPLOAD:
        return api.upload((address_t)to, from, bytes, stream);
    case VXC_DOWNLOAD:
        return api.download(to, (address_t)from, bytes, stream);
    case VXC_COPY:
        return api.copy((address_t)to, (address_t)from, bytes, stream);
    case VXC_CLEAR:
        return api.clear((address_t)to, 0, bytes, stream);
    case VXC_KERNEL:
        return api.launch(command->kernel.function, grid[0], grid[1], grid[2], block[0], block[1],
                          block[2], (unsigned)command->kernel.shared_bytes, stream, arguments,
                          NULL);
    case VXC_TRANSFORM:
        return fft_code(transform(stream, command));
    default:
        return api.call_host(stream, command->callback.function, command->callback.data);
    }
}

static int stream_create(void **stream) {
    return api.stream_create((stream_t *)stream, STREAM_FLAGS);
}

static int stream_destroy(void *stream) {
    return api.stream_destroy(stream);
}

static int stream_wait(void *stream, void *event) {
    return api.stream_wait(stream, event, 0);
}

static int stream_finish(void *stream) {
    return api.stream_finish(stream);
}

static int event_create(void **event, bool timed) {
    return api.event_create((event_t *)event, timed ? 0 : UNTIMED_EVENT);
}

static int event_destroy(void *event) {
    return api.event_destroy(event);
}

static int event_record(void *event, void *stream) {
    return api.event_record(event, stream);
}

static int event_finish(void *event) {
    return api.event_finish(event);
}

static int event_elapsed(float *milliseconds, void *start, void *end) {
    return api.event_elapsed(milliseconds, start, end);
}

static int capture_begin(void *stream) {
    return api.capture_begin(stream, CAPTURE_MODE);
}

static int capture_end(void **graph, void *stream) {
    return api.capture_end(stream, (graph_t *)graph);
}

static int graph_create(void **graph) {
    return api.graph_create((graph_t *)graph, 0);
}

static int graph_destroy(void *graph) {
    return api.graph_destroy(graph);
}

static int graph_add(void **node, void *graph, void *const *earlier, int edges,
                     const vxc_command *command, void *child) {
    const node_t *before = edges ? (const node_t *)earlier : NULL;
    if (child)
        return api.add_child((node_t *)node, graph, before, (size_t)edges, child);
    if (command->kind == VXC_CLEAR)
        return add_clear((node_t *)node, graph, before, (size_t)edges, command->writes[0]);
    if (command->kind == VXC_CALLBACK)
        return api.add_host((node_t *)node, graph, before, (size_t)edges,
                            &(host_node_t){command->callback.function, command->callback.data});
    return set_node((node_t *)node, graph, before, (size_t)edges, NULL, command);
}

static int instantiate(void **instance, void *graph) {
    return api.instantiate((instance_t *)instance, graph, 0);
}

static int instance_destroy(void *instance) {
    return api.instance_destroy(instance);
}

static int instance_launch(void *instance, void *stream) {
    return api.instance_launch(instance, stream);
}

static int instance_update_node(void *instance, void *node, const vxc_command *command) {
    return set_node((node_t *)&node, NULL, NULL, 0, instance, command);
}

// clang-format off
static const vxc_driver driver = {
    BUILT, load, load_fft, &state.present, explain, is_out_of_memory, count, describe, enter, leave,
    free_memory, load_module, find_kernel, ALLOW_SHARED,
    allocate, release, pin, unpin, texture_create, texture_destroy, fft_create, fft_destroy,
    stream_create, stream_destroy, stream_wait, stream_finish, issue,
    event_create, event_destroy, event_record, event_finish, event_elapsed,
    capture_begin, capture_end, graph_create, graph_destroy, graph_add,
    instantiate, instance_destroy, instance_launch, instance_update, instance_update_node};
// clang-format on
