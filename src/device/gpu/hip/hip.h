/* What the files of the HIP back end share. None of it needs HIP's headers. */
#pragma once

#include "device/gpu/driver.h"

/* hip.c, as compiled for each major version. NULL if that runtime cannot be opened. */
const vxc_driver *vxc_hip5_driver(void);
const vxc_driver *vxc_hip6_driver(void);
const vxc_driver *vxc_hip7_driver(void);

/* Whether the device that has been entered filters pitched half floats to the right values. */
bool vxc_textures_work(const vxc_driver *driver);

/* Gives `driver` graphs that are lists of commands, which `issuer` issues in order on one stream.
 * A process can do this for one driver. `no_memory_code` is its code for having none. */
void vxc_replay_graphs(vxc_driver *driver, const vxc_driver *issuer, int no_memory_code);
