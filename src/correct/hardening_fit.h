/* Finding the polynomial that undoes beam hardening, and whether it does more good than harm. */
#pragma once

#include "correct/trial.h"

enum { VXC_POWERS = 3 };           /* of the line integral: p, p^2 and p^3 */
enum { VXC_FIT_SLICES = 18 };      /* the most that a fit takes */
enum { VXC_FIT_VOXEL_BYTES = 10 }; /* that it works in, with room to sort */

typedef enum {
    VXC_HARDENING_FITTED, /* also if there is nothing to correct */
    VXC_NO_EVEN_MATERIAL,
    VXC_NOT_HARDENING, /* the material is uneven, but no polynomial that hardening allows helps */
    VXC_WORSE_BANDS,
} vxc_hardening_verdict;

typedef struct vxc_hardening_fit {
    vxc_hardening_verdict verdict;
    double terms[VXC_POWERS]; /* the first is 1; the rest are 0 unless they are fitted */
} vxc_hardening_fit;

/* `volumes` are the same square slices, made from each power. Voxels that are 0 in the first do
 * not count. `thickest` is the highest line integral of the scan. */
vxc_status vxc_fit_hardening(vxc_hardening_fit *result, const vxc_trial_volume volumes[VXC_POWERS],
                             double thickest, vxc_report *report);
