/* One fetch, by which the host can tell whether a device's textures work. */
#pragma once

#include "device/kernels/compat.h"

KERNEL(fetch_once, 64, vxc_probe_arguments) {
    if (a.channels == 4)
        *(float4 *)a.values = fetch<float4>(a.texture, a.x, a.y);
    else if (a.channels == 2)
        *(float2 *)a.values = fetch<float2>(a.texture, a.x, a.y);
    else
        *a.values = fetch<float>(a.texture, a.x, a.y);
}
