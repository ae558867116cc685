/* The FDK pipeline, on any back end. */
#pragma once

#include "backend/backend.h"
#include "base/sink.h"
#include "base/source.h"

/* Reading and computing overlap, so each has its own threads. */
typedef struct vxc_crew {
    vxc_pool *readers, *workers;
} vxc_crew;

/* The crew has to be destroyed even after a failure. */
vxc_status vxc_crew_create(vxc_crew *crew, int threads, vxc_report *report);
void vxc_crew_destroy(vxc_crew *crew);

/* Reconstructs the engine's slab into a sink for the whole volume, which it leaves unfinished.
 * Views or a volume on a device must be on a GPU engine's own, and ready for use. */
vxc_status vxc_fdk_run(vxc_engine *engine, const vxc_crew *crew, const vxc_source *source,
                       vxc_sink *sink, const vxc_run *run, vxc_report *report);

/* Takes the steps that bring a round from its bank and filter it, without submitting them. */
void vxc_fdk_filter(vxc_engine *engine, int round);

/* Takes the steps of one round, or of one part of the volume, without submitting them. */
void vxc_fdk_record(vxc_engine *engine, bool part);
