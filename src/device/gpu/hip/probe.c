/* Tries a device's textures. Some AMD cards have none, some refuse to filter, and the runtime may
 * take a pitch other than the one it was given, so only a fetch can tell. */
#include <math.h>
#include <string.h>

#include "device/gpu/hip/hip.h"
#include "device/kernels/arguments.h"

/* The pitches are 1, 2 and 3 times the alignment. The image follows the kernel's results. */
enum { WIDTH = 70, HEIGHT = 3, MOST_PITCH = 3 * VXC_PITCH_ALIGNMENT };
enum { IMAGE_AT = VXC_TEXTURE_ALIGNMENT, IMAGE_BYTES = HEIGHT * MOST_PITCH };

/* From 1024 to 2047, half floats are the integers in order. */
enum { FIRST_VALUE = 1024, FIRST_HALF = 0x6400 };

typedef struct {
    const vxc_driver *driver;
    void *kernel, *stream, *memory;
} bench;

/* A plane, which interpolation reproduces. */
static float ramp(float x, float y, int channel) {
    return 4 * x + 300 * y + 16 * (float)channel;
}

static bool move(const bench *on, vxc_command_kind kind, void *to, const void *from, size_t bytes) {
    const vxc_command command = {kind, .reads = {{from, bytes}}, .writes = {{to, bytes}}};
    return !on->driver->issue(on->stream, &command);
}

static bool filters(const bench *on, int channels) {
    const float x = WIDTH - 1.75F, y = HEIGHT - 1.5F;
    size_t pitch = VXC_ROUND_UP(sizeof(uint16_t) * WIDTH * channels, VXC_PITCH_ALIGNMENT);
    uint16_t halves[IMAGE_BYTES / sizeof(uint16_t)] = {0};
    for (int row = 0; row < HEIGHT; row++)
        for (int column = 0; column < WIDTH; column++)
            for (int channel = 0; channel < channels; channel++)
                halves[row * (pitch / sizeof *halves) + column * channels + channel] =
                    (uint16_t)(FIRST_HALF + ramp((float)column, (float)row, channel));

    const vxc_texture image = {(char *)on->memory + IMAGE_AT,
                               pitch,
                               WIDTH,
                               HEIGHT,
                               channels,
                               .halves = true,
                               .linear = true,
                               .address = VXC_CLAMP_TO_EDGE};
    vxc_probe_arguments arguments = {.values = on->memory, x + 0.5F, y + 0.5F, channels};
    if (on->driver->texture_create(&arguments.texture, &image))
        return false;
    vxc_command launch = {VXC_KERNEL, .kernel = {on->kernel, {1, 1, 1}, {1, 1, 1}}};
    memcpy(launch.kernel.arguments, &arguments, sizeof arguments);

    /* As in the pipeline, the texels are written after the texture has been made. */
    float values[4] = {0};
    bool right = move(on, VXC_UPLOAD, image.data, halves, sizeof halves) &&
                 !on->driver->issue(on->stream, &launch) &&
                 move(on, VXC_DOWNLOAD, values, on->memory, sizeof(float) * channels);
    right &= !on->driver->stream_finish(on->stream);
    on->driver->texture_destroy(arguments.texture);
    for (int channel = 0; channel < channels; channel++)
        right &= fabsf(values[channel] - (FIRST_VALUE + ramp(x, y, channel))) < 0.5F;
    return right;
}

bool vxc_textures_work(const vxc_driver *driver) {
    bench on = {driver};
    void *module = NULL;
    bool work =
        !driver->load_module(&module) && !driver->find_kernel(&on.kernel, module, "fetch_once") &&
        !driver->stream_create(&on.stream) && !driver->allocate(&on.memory, IMAGE_AT + IMAGE_BYTES);
    for (int channels = 1; work && channels <= 4; channels *= 2)
        work = filters(&on, channels);
    if (on.memory)
        driver->release(on.memory);
    if (on.stream)
        driver->stream_destroy(on.stream);
    return work;
}
