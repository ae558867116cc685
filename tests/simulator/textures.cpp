/* Textures of floats or half floats over pitched memory, sampled as the CUDA guide describes. */
#include <algorithm>
#include <cmath>

#include "device.hpp"
#include "runtime.hpp"

using namespace sim;

namespace {

struct Axis {
    int size;
    CUaddress_mode mode;
};

struct Texture {
    const char *data;
    size_t pitch;
    Axis x, y;
    int channels;
    bool halves, linear, normalised;
};

/* Two neighbouring texels, each -1 if it is in the border, and the weight of the second. */
struct Taps {
    int at[2];
    float weight;
};

} // namespace

static Handles<Texture> textures;

/* Without normalised coordinates, wrap and mirror become clamp, and nothing says so. */
static Axis make_axis(size_t size, CUaddress_mode mode, bool normalised) {
    return {(int)size,
            normalised || mode == CU_TR_ADDRESS_MODE_BORDER ? mode : CU_TR_ADDRESS_MODE_CLAMP};
}

CUresult cuTexObjectCreate(CUtexObject *object, const CUDA_RESOURCE_DESC *resource,
                           const CUDA_TEXTURE_DESC *sampling, const CUDA_RESOURCE_VIEW_DESC *view) {
    return call(__func__, ALLOCATES, [&] {
        const auto &image = resource->res.pitch2D;
        bool halves = image.format == CU_AD_FORMAT_HALF;
        bool normalised = sampling->flags & CU_TRSF_NORMALIZED_COORDINATES;
        size_t channels = image.numChannels, row = image.width * channels * (halves ? 2 : 4);
        SIM_TRY(require(resource->resType == CU_RESOURCE_TYPE_PITCH2D && !view &&
                            (halves || image.format == CU_AD_FORMAT_FLOAT),
                        "only pitched floats and half floats are simulated"));
        SIM_TRY(require(channels == 1 || channels == 2 || channels == 4,
                        "a texel has 1, 2 or 4 channels"));
        SIM_TRY(require(image.width && image.width <= most_texture_width() && image.height &&
                            image.height <= most_texture_height(),
                        "the image is empty or too large"));
        SIM_TRY(require(image.devPtr % TEXTURE_ALIGNMENT == 0, "the image is misaligned"));
        SIM_TRY(require(image.pitchInBytes % PITCH_ALIGNMENT == 0 && image.pitchInBytes >= row &&
                            image.pitchInBytes <= MOST_PITCH,
                        "the pitch is misaligned, too small or too large"));
        SIM_TRY(check_device_memory((void *)image.devPtr, image.pitchInBytes * image.height));
        *object = (CUtexObject)textures.add(
            {(const char *)image.devPtr, image.pitchInBytes,
             make_axis(image.width, sampling->addressMode[0], normalised),
             make_axis(image.height, sampling->addressMode[1], normalised), (int)channels, halves,
             sampling->filterMode == CU_TR_FILTER_MODE_LINEAR && !settings.no_filtering,
             normalised});
        return CUDA_SUCCESS;
    });
}

CUresult cuTexObjectDestroy(CUtexObject object) {
    return call(__func__, FREES, [&] { return textures.remove((void *)object); });
}

static int address(Axis axis, int64_t index) {
    if (index >= 0 && index < axis.size)
        return (int)index;
    if (axis.mode == CU_TR_ADDRESS_MODE_BORDER)
        return -1;
    if (axis.mode == CU_TR_ADDRESS_MODE_CLAMP)
        return index < 0 ? 0 : axis.size - 1;
    int period = axis.mode == CU_TR_ADDRESS_MODE_WRAP ? axis.size : 2 * axis.size;
    int place = (int)((index % period + period) % period);
    return place < axis.size ? place : period - 1 - place;
}

/* A linear filter's position is rounded to 8 fractional bits. A NaN counts as 0. */
static Taps locate(const Texture &texture, Axis axis, float coordinate) {
    double position = texture.normalised ? (double)coordinate * axis.size : coordinate;
    position = std::isnan(position) ? 0
               : position < -1e15   ? -1e15
               : position > 1e15    ? 1e15
                                    : position;
    auto fixed = (int64_t)std::floor(texture.linear ? position * 256 - 127.5 : position * 256);
    int first = address(axis, fixed >> 8);
    if (!texture.linear)
        return {{first, -1}, 0};
    return {{first, address(axis, (fixed >> 8) + 1)}, (float)(fixed & 255) / 256};
}

/* The handle is not looked up, which would be slow; ASan sees one that was destroyed. A texel of no
 * weight is read all the same, so that garbage beside an image shows. */
void sim::sample(uint64_t handle, float x, float y, float *values, int channels) {
    const Texture &texture = *(const Texture *)handle;
    const Taps across = locate(texture, texture.x, x), down = locate(texture, texture.y, y);
    if (channels != texture.channels) {
        complain("a kernel fetches other channels than its texture has");
        abort();
    }
    /* The product of the two weights keeps only eight bits too. */
    float both = std::floor(256 * across.weight * down.weight + 0.5F) / 256;
    const float weights[2][2] = {{1 - across.weight - down.weight + both, across.weight - both},
                                 {down.weight - both, both}};
    std::fill_n(values, channels, 0.F);
    for (int j = 0; j < 2; j++)
        for (int i = 0; i < 2; i++) {
            if (across.at[i] < 0 || down.at[j] < 0)
                continue;
            const char *row = texture.data + down.at[j] * texture.pitch;
            float weight = weights[j][i];
            for (int c = 0, at = across.at[i] * channels; c < channels; c++, at++) {
                float texel = texture.halves ? from_half(((const uint16_t *)row)[at])
                                             : ((const float *)row)[at];
                values[c] = texture.linear ? values[c] + weight * texel
                                           : texel; /* a point keeps its bits */
            }
        }
}
