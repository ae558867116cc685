/* The simulator itself, through the adapter: its answers are right, and its checks can fail. */
#include <complex.h>
#include <math.h>
#include <string.h>

#include "device/gpu/driver.h"
#include "probes.h"
#include "support.h"

#define assert_ok(call) assert_int_equal(call, 0)
#define assert_misuse(call)                              \
    do {                                                 \
        int64_t before = counted().misuses;              \
        assert_int_not_equal(call, 0);                   \
        assert_int_equal(counted().misuses, before + 1); \
    } while (0)

enum { BYTES = 8192 };

static const vxc_driver *driver;
static void *module, *stream, *blocks[3];
static int token;

static int enter(void **state) {
    configure((sim_settings){0});
    driver = vxc_cuda_driver();
    assert_null(driver->load());
    assert_null(driver->load_fft());
    assert_ok(driver->enter(0, &token));
    for (int i = 0; i < COUNT(blocks); i++)
        assert_ok(driver->allocate(&blocks[i], BYTES));
    return driver->load_module(&module) || driver->stream_create(&stream);
}

static int leave(void **state) {
    for (int i = 0; i < COUNT(blocks); i++)
        assert_ok(driver->release(blocks[i]));
    return driver->stream_destroy(stream) || driver->leave(token) || counted().live;
}

static int move(vxc_command_kind kind, void *to, const void *from, size_t bytes) {
    return driver->issue(stream, &(vxc_command){kind, .reads = {{from, bytes}}, {{to, bytes}}});
}

static vxc_command probe(const char *name, unsigned threads, probe_arguments arguments) {
    vxc_command command = {VXC_KERNEL, .kernel = {.grid = {1, 1, 1}, .block = {threads, 1, 1}}};
    assert_ok(driver->find_kernel(&command.kernel.function, module, name));
    arguments.data = blocks[0];
    memcpy(command.kernel.arguments, &arguments, sizeof arguments);
    return command;
}

/* Takes the data to the first block, and after the command brings it back from `result`. */
static void run(const vxc_command *command, void *data, size_t bytes, const void *result) {
    assert_ok(move(VXC_UPLOAD, blocks[0], data, bytes));
    assert_ok(driver->issue(stream, command));
    assert_ok(move(VXC_DOWNLOAD, data, result, bytes));
    assert_ok(driver->stream_finish(stream));
}

static void barriers_hold_and_are_missed(void **state) {
    enum { BLOCKS = 16, ALL = BLOCKS * PROBE_THREADS };
    for (int careless = 0; careless < 2; careless++) {
        float values[ALL], sum = 0;
        for (int i = 0; i < ALL; i++)
            values[i] = (float)i;
        vxc_command command =
            probe("probe_barriers", PROBE_THREADS / 4, (probe_arguments){.careless = careless});
        command.kernel.block[1] = 4;
        command.kernel.grid[0] = BLOCKS;
        command.kernel.shared_bytes = PROBE_THREADS * sizeof(float);
        run(&command, values, sizeof values, blocks[0]);
        int wrong = 0;
        for (int i = ALL - 1; i >= 0; i--) {
            sum = (float)i + ((i + 1) % PROBE_THREADS ? sum : 0);
            wrong += values[i] != sum;
        }
        assert_int_equal(wrong > 0, careless);
    }
}

static void halves_round_to_even(void **state) {
    float values[] = {1 + 0x1p-11F, 1 + 0x3p-11F, -65519, 65520, 0x1p-25F, 0x3p-25F, 0x7ffp-25F};
    const float expected[] = {1, 1 + 0x1p-9F, -65504, INFINITY, 0, 0x1p-23F, 0x1p-14F};
    vxc_command command = probe("probe_halves", COUNT(values), (probe_arguments){0});
    run(&command, values, sizeof values, blocks[0]);
    assert_memory_equal(values, expected, sizeof values);
}

static void textures_filter_and_address(void **state) {
    const float image[2][8] = {{1, 2, 4, 8}, {16, 32, 64, 128}};
    const struct {
        vxc_address_mode address;
        bool linear;
        float x, y, expected;
    } cases[] = {{VXC_CLAMP_TO_EDGE, false, 1.99F, 1, 32},
                 {VXC_CLAMP_TO_EDGE, true, 1, 1, 12.75F},
                 {VXC_CLAMP_TO_EDGE, true, 0.8F, 0.5F, 1 + 77.F / 256},
                 {VXC_CLAMP_TO_EDGE, true, 9, -3, 8},
                 {VXC_BORDER, true, 0, 0.5F, 0.5F},
                 {VXC_BORDER, false, 4, 0.5F, 0},
                 {VXC_WRAP, true, 0, 0.25F, 4.5F},
                 {VXC_WRAP, false, -0.3F, 1.25F, 4},
                 {VXC_MIRROR, true, 1, 0.25F, 8},
                 {VXC_MIRROR, false, -0.3F, 1.25F, 32}};
    assert_ok(move(VXC_UPLOAD, blocks[1], image, sizeof image));
    for (int i = 0; i < COUNT(cases); i++) {
        const vxc_texture description = {blocks[1],       sizeof *image,   4, 2, 1, false,
                                         cases[i].linear, cases[i].address};
        uint64_t texture = 0;
        float point[] = {cases[i].x, cases[i].y};
        assert_ok(driver->texture_create(&texture, &description));
        vxc_command command = probe("probe_texture", 1, (probe_arguments){.texture = texture});
        run(&command, point, sizeof point, blocks[0]);
        assert_ok(driver->texture_destroy(texture));
        if (point[0] != cases[i].expected)
            fail_msg("case %d gives %g", i, point[0]);
    }
}

/* Transforms `numbers` on the device, in the shape's precision. */
static void transform(double *numbers, const vxc_fft_shape *shape, bool in_place) {
    float floats[BYTES / sizeof(double)];
    vxc_command command = {VXC_TRANSFORM, .reads = {{blocks[0]}},
                           .writes = {{blocks[!in_place]}, {blocks[2]}},
                           .transform.inverse = shape->inverse};
    assert_ok(driver->fft_create(&command.transform.plan, &command.transform.type,
                                 &command.writes[1].bytes, shape));
    for (int i = 0; i < COUNT(floats); i++)
        floats[i] = (float)numbers[i];
    run(&command, shape->doubles ? (void *)numbers : floats, shape->doubles ? BYTES : sizeof floats,
        blocks[!in_place]);
    for (int i = 0; !shape->doubles && i < COUNT(floats); i++)
        numbers[i] = floats[i];
    assert_ok(driver->fft_destroy(command.transform.plan));
}

/* An impulse one step along every axis of the second transform has a spectrum of known phases. */
static void check_transform(vxc_fft_shape shape, bool in_place) {
    int length = (int)shape.lengths[shape.rank - 1], rows = 1, impulse_row = 0;
    int pairs = shape.real ? length / 2 + 1 : length, step = shape.real ? 1 : 2;
    int pitch = shape.real && !in_place ? length : 2 * pairs;
    for (int axis = 0; axis < shape.rank - 1; axis++) {
        rows *= (int)shape.lengths[axis];
        impulse_row = impulse_row * (int)shape.lengths[axis] + 1;
    }
    int impulse = (rows + impulse_row) * pitch + step;
    double numbers[BYTES / sizeof(double)] = {0}, error = shape.doubles ? 1e-13 : 1e-5;
    numbers[impulse] = 1;
    transform(numbers, &shape, in_place);
    for (int i = 0; i < 2 * rows * pairs; i++) {
        double turns = (double)(i % pairs) / length;
        for (int axis = shape.rank - 2, row = i / pairs; axis >= 0; axis--) {
            turns += (double)(row % shape.lengths[axis]) / (double)shape.lengths[axis];
            row /= (int)shape.lengths[axis];
        }
        double complex expected = i < rows * pairs ? 0 : cexp(-2 * M_PI * I * turns);
        assert_true(cabs(numbers[2 * i] + I * numbers[2 * i + 1] - expected) < error);
    }
    shape.inverse = true;
    transform(numbers, &shape, in_place);
    for (int i = 0; i < 2 * rows * pitch; i++)
        if (i % pitch < step * length)
            assert_true(fabs(numbers[i] / (rows * length) - (i == impulse)) < error);
}

static void transforms_of_every_kind(void **state) {
    for (int rank = 1; rank <= 3; rank++)
        for (int kind = 0; kind < 8; kind++)
            check_transform(
                (vxc_fft_shape){rank, {4, 5, 6}, 2, .real = kind & 1, .doubles = kind & 2},
                kind & 4);
}

static void work_waits_until_it_is_awaited(void **state) {
    char bytes[4] = {0};
    assert_ok(move(VXC_DOWNLOAD, bytes, blocks[0], sizeof bytes));
    assert_int_equal(bytes[0], 0);
    assert_ok(driver->stream_finish(stream));
    assert_int_not_equal(bytes[0], 0);
}

static void bad_copies_launches_and_textures_are_refused(void **state) {
    char host[64], *device = blocks[0];
    assert_misuse(move(VXC_UPLOAD, device + BYTES - 1, host, 2));
    assert_misuse(move(VXC_UPLOAD, device, blocks[1], 2));
    assert_misuse(move(VXC_DOWNLOAD, host, host + 8, 2));
    assert_misuse(move(VXC_COPY, device, device + 1, 2));
    assert_misuse(move(VXC_CLEAR, host, NULL, 2));

    vxc_command launches[4];
    for (int i = 0; i < COUNT(launches); i++)
        launches[i] = probe("probe_halves", PROBE_THREADS, (probe_arguments){0});
    launches[0].kernel.grid[1] = launches[1].kernel.grid[2] = 65536;
    launches[2].kernel.block[1] = 2;
    launches[3].kernel.shared_bytes = (48 << 10) + 1;
    for (int i = 0; i < COUNT(launches); i++)
        assert_misuse(driver->issue(stream, &launches[i]));

    const vxc_texture images[] = {{device + 256, 64, 4, 4, 1},
                                  {device, 48, 4, 4, 1},
                                  {device, 64, 17, 4, 1},
                                  {device, 64, 4, 4, 3},
                                  {device, 64, 4, BYTES / 64 + 1, 1}};
    for (int i = 0; i < COUNT(images); i++)
        assert_misuse(driver->texture_create(&(uint64_t){0}, &images[i]));

    assert_ok(driver->leave(token));
    assert_misuse(driver->stream_finish(stream));
    assert_ok(driver->enter(0, &token));
}

static void bad_captures_are_refused(void **state) {
    void *graph = NULL, *taken = NULL, *origin = NULL, *event = NULL;
    assert_ok(driver->stream_create(&origin));
    assert_ok(driver->event_create(&event, false));
    assert_ok(driver->capture_begin(origin));
    assert_misuse(driver->allocate(&taken, 8));
    assert_misuse(driver->fft_create(&taken, &(int){0}, &(size_t){0}, &(vxc_fft_shape){1, {8}, 1}));
    assert_int_not_equal(driver->capture_end(&graph, origin), 0);

    assert_ok(driver->capture_begin(origin));
    assert_ok(driver->event_record(event, origin));
    assert_ok(driver->stream_wait(stream, event));
    assert_ok(move(VXC_CLEAR, blocks[0], NULL, 8));
    assert_non_null(strstr(driver->explain(driver->capture_end(&graph, origin)), "unjoined"));
    assert_misuse(driver->stream_wait(stream, event));
    assert_ok(driver->event_destroy(event));
    assert_misuse(driver->event_destroy(event));
    assert_ok(driver->stream_destroy(origin));
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, enter, leave)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(barriers_hold_and_are_missed),   TEST(halves_round_to_even),
        TEST(textures_filter_and_address),    TEST(transforms_of_every_kind),
        TEST(work_waits_until_it_is_awaited), TEST(bad_copies_launches_and_textures_are_refused),
        TEST(bad_captures_are_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
