/* FDK as an operator. Its `adjoint` is the weighted, filtered backprojection of L. A. Feldkamp,
 * L. C. Davis and J. W. Kress, "Practical cone-beam algorithm", J. Opt. Soc. Am. A 1(6), 1984, and
 * its `forward` is the transpose of that.
 *
 * On a GPU, `adjoint` filters its subset while it backprojects the one before; an empty subset does
 * only the latter. Likewise `store` downloads its chunk while it finishes the next, so it is called
 * for the chunks from -1 on. */
#pragma once

#include <stdio.h>

#include "operators/operator.h"

/* Decides how the design will be run. Destroy the operator even after a failure. */
vxc_status vxc_fdk_open(vxc_fdk **fdk, const vxc_backend *backend, const vxc_design *design,
                        const vxc_tuning *tuning, vxc_pool *pool, vxc_report *report);

/* Takes the buffers that `adjoint` needs. The flat field must outlive the operator. */
vxc_status vxc_fdk_allocate(vxc_fdk *fdk, const vxc_flat_field *flat_field, vxc_report *report);

/* Writes, for Graphviz, the commands that a GPU is given for a subset and for a chunk. */
vxc_status vxc_fdk_draw(FILE *file, const vxc_design *design, const vxc_tuning *tuning,
                        vxc_report *report);

/* An FDK starts with its operator, so this also passes NULL on. */
static inline void vxc_fdk_destroy(vxc_fdk *fdk) {
    vxc_operator_destroy((vxc_operator *)fdk);
}
