/* Voxcone: cone-beam CT reconstruction. This header includes all the others. */
#ifndef VOXCONE_VOXCONE_H
#define VOXCONE_VOXCONE_H

#include <voxcone/array.h>
#include <voxcone/core.h>
#include <voxcone/devices.h>
#include <voxcone/explore.h>
#include <voxcone/live.h>
#include <voxcone/operations.h>
#include <voxcone/options.h>
#include <voxcone/parts.h>
#include <voxcone/preview.h>
#include <voxcone/projector.h>
#include <voxcone/reconstruct.h>
#include <voxcone/report.h>
#include <voxcone/simulate.h>
#include <voxcone/stack.h>

#endif
